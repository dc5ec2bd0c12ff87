/* Judging, while a stream runs on the CPU, whether a GPU should take it over. */
#pragma once

#include "exec/executor.h"

/* What a job says of its costs, each in a core's seconds for a byte. */
typedef struct {
  double estimate; /* 0 if the job cannot move half-way */
  /* If the job can tell from its first batch that it costs more, the most that it may cost, and
   * what it then finds. That spares timing the CPU, and moving all that it would leave. */
  double worst, found;
  /* The work that follows the reading, as a multiple of it. Workers may revise this. */
  _Atomic double later_work;
} Costs;

/* How far a stream has come. */
typedef struct {
  const Costs *costs;
  uint64_t bytes, size;    /* read, and in all; the second may be UNKNOWN_SIZE */
  bool writes;             /* as it reads */
  double decoding_seconds; /* of the processor's, which a GPU would not take over */
} Outlook;

/* Starts as all zeros. */
typedef struct {
  bool awaits_gpu;
  /* Since when the workers are being timed. */
  uint64_t bytes;
  double processor_seconds, wall_seconds;
} Handover;

/* Asks that one worker take one batch, for the job to look at. */
enum { FIRST_BATCH_ONLY = 1 };

/* May start the GPU. Gives the bytes after which to ask again. */
uint64_t handover_consider(Handover *handover, const Outlook *outlook);

/* Whether the awaited GPU is ready, and enough is left for it. Says so only once. */
bool handover_is_due(Handover *handover, const Outlook *outlook);
