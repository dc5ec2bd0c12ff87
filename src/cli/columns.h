/* Columns as the command line names them. */
#pragma once

#include "record/fields/rows.h"

#define LAST_COLUMN UINT32_MAX /* the end of a range such as `3-` */

/* One item of a list such as `city,2-4,"a,b":n`. */
typedef struct {
  const char *name;      /* unquoted; NULL if the item is a number or a range */
  uint32_t first, last;  /* of a number or a range, from 0 */
  const char *modifiers; /* what follows the colon; "" if nothing does */
  const char *spelling;  /* all of the item, which a header may hold as a name; may be NULL */
} ColumnRef;

/* In each of these, `option` is for messages. */

/* Where the item at `text` ends: at the first of `stops` outside its quotes, or at the NUL. */
const char *column_item_end(const char *text, const char *stops, const char *option);

/* What follows the item's last colon is taken as its modifiers if it is made of the `letters`;
 * else it is part of the name. An item in quotes is always a name. */
ColumnRef column_ref_parse(const char *text, size_t size, const char *letters, const char *option);

/* Where the quotes that open at `text` end: just after the closing one. */
const char *quotes_end(const char *text, const char *option);

/* The value of one CSV field. */
const char *unquoted(const char *text, size_t size);
