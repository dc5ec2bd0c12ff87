#pragma once

#include "sort/loader.h"

/* Returns if the input is in order, and else ends the process with EXIT_DISORDER. */
void check_sorted(Loader *loader);
