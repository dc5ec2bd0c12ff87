/* gsort of binary records that are nothing but one key of 4 or 8 bytes. */
#pragma once

#include "sort/loader.h"

/* Sorts and writes the input, and says so. If the job is of another kind, or the input turns out
 * too large or to hold a NaN or -0, what was read is left to the sorter instead. */
bool sort_as_words(const SortPlan *sort, Loader *loader);
