/* Finding and opening the GPU's back end, here or in the keeper of gfilters-warm. */
#pragma once

#include "backend/upkeep.h"
#include "warm/identity.h"

/* Comes first, while no other thread reads the environment. */
void gpu_library_prepare(void);

/* Starts the GPU of this index, unless it is warm. Gives NULL and a reason if it cannot be used. */
const Backend *gpu_library_open(int index, const char **reason);

/* Whether gfilters-warm keeps this GPU started, so that opening it takes next to no time. */
bool gpu_library_is_warm(int index);

/* The `scale` of an open GPU's Budget, which falls while other commands share a warm one. */
size_t gpu_library_scale(void);

/* For the keeper. The first gives false if there is no library; the second starts the GPU. */
bool gpu_library_identify(int index, Identity *identity);
const Backend *gpu_library_keep(int index, const Upkeep **upkeep);
