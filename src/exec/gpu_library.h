/* Finding and opening the GPU's back end. */
#pragma once

#include "backend/backend.h"

/* Starts the GPU of this index. Gives NULL and a reason if it cannot be used. */
const Backend *gpu_library_open(int index, const char **reason);

/* Whether gfilters-warm keeps this GPU started, so that opening it takes next to no time. */
bool gpu_library_is_warm(int index);
