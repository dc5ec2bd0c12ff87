/* Judging, while a stream runs on the CPU, whether a GPU should take it over. */
#pragma once

#include "exec/stream.h"

/* May start the GPU, and then sets `awaits_gpu`. Gives the bytes after which to ask again. */
uint64_t handover_consider(Stream *stream, const Executor *executor);

/* Whether the awaited GPU is ready, and enough is left for it. Says so only once. */
bool handover_is_due(Stream *stream);
