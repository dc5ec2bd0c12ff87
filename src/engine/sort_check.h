#ifndef GFILTERS_ENGINE_SORT_CHECK_H
#define GFILTERS_ENGINE_SORT_CHECK_H

#include "engine/loading.h"

/* Returns if the input is in order, and else ends the process with EXIT_DISORDER. */
void check_sorted(Loading *loading);

#endif
