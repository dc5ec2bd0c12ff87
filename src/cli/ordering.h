/* Making an Ordering from keys and the current locale. */
#pragma once

#include "record/keys/ordering.h"

/* Makes the locale that --locale names the current one. */
void locale_enter(const char *name);

/* An ordering with no keys yet and room for `capacity`. */
Ordering *ordering_start(uint32_t capacity);

/* Copies a block to the end of an ordering, which may move, and gives how far into it that is. */
uint32_t ordering_append(Ordering **ordering, const void *block, size_t size);

/* Completes an ordering whose keys are in place. The seed of any random key is read from the file
 * `random_source`, or from the system if that is NULL. */
void ordering_finish(Ordering *ordering, const char *random_source);
