/* Finding and opening the GPU's back end. */
#pragma once

#include "backend/backend.h"

/* Starts the GPU of this index. Gives NULL and a reason if it cannot be used. */
const Backend *gpu_library_open(int index, const char **reason);
