/* Finding a column by its name. */
#pragma once

#include "io/values.h"

typedef struct {
  uint32_t count;         /* of the columns that fit */
  uint32_t column, rival; /* the first two of them */
} NameMatch;

/* The columns named exactly so; if there are none, those that differ in case or outer spaces. */
NameMatch name_match(const Values *names, const char *name);

/* The name that the fewest edits turn into `name`, or NULL if every one is far from it. */
const Span *name_nearest(const Values *names, const char *name);
