/* Columns as the command line names them. */
#ifndef GFILTERS_CLI_COLUMNS_H
#define GFILTERS_CLI_COLUMNS_H

#include "record/rows.h"

/* One item of a list such as `city,2-4,"a,b":n`. */
typedef struct {
  const char *name;      /* unquoted; NULL if the item is a number or a range */
  uint32_t first, last;  /* of a number or a range, from 0 */
  const char *modifiers; /* what follows the colon; "" if nothing does */
  const char *spelling;  /* all of the item, which a header may hold as a name; may be NULL */
} ColumnRef;

typedef struct {
  ColumnRef *items;
  uint32_t count;
} ColumnList;

/* Appends the items of `text`. What follows an item's last colon is taken as its modifiers if it
 * is made of the `letters`; else it is part of the name. A quoted item is always a name. `option`
 * is for messages. */
void column_list_parse(ColumnList *list, const char *text, const char *letters, const char *option);

#endif
