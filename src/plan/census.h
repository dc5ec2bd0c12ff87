/* What a job has seen so far of the classes of values in a column. Some must not meet there: two
 * signs of amounts, or a word such as NA and other text. And whether min, max and delta take times
 * or numbers follows from the first value. Records and shards add to a census in their order, so
 * the same one is to blame however they were read. */
#pragma once

#include "record/fields/survey.h"

#include <stdatomic.h>

enum { CLASS_KINDS = CLASS_TIME | CLASS_NO_TIME, CLASS_WORDS = CLASS_MISSING_WORD | CLASS_TEXT };

/* The one part of a plan that changes while the job runs. */
typedef struct Census {
  uint32_t watched; /* classes */
  _Atomic uint32_t seen;
  char word[8]; /* the first of CLASS_MISSING_WORD, which has up to four bytes */
} Census;

/* The classes that would be news. Any thread may ask at any time. */
uint32_t census_wanted(const Census *census);

/* Adds those of a value or of a shard, whose missing word is `word`. Gives FAULT_NONE, or how they
 * clash with what was seen. Only one thread may add at a time. */
FaultKind census_add(Census *census, uint32_t classes, Span word);

/* The words for such a fault. `holder` says what brought the classes. */
const char *census_trouble(const Census *census, FaultKind fault, const char *holder);

static inline bool census_has_times(const Census *census) {
  return census && census->seen & CLASS_TIME;
}
