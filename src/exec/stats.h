/* What --stats and --progress report. Any thread may count. */
#pragma once

#include "plan/plan.h"

void stats_start(const Resources *resources);

/* Begins a phase that will handle `total` bytes: 0 or UNKNOWN_SIZE if that is not known. Phases of
 * one name add up. `name` must last. */
void stats_phase(const char *name, uint64_t total);

/* What was last given to stats_phase, to go on with it after another. */
typedef struct {
  const char *name;
  uint64_t total;
} Phase;
Phase stats_present_phase(void);

/* Bytes handled in this phase. */
void stats_advance(uint64_t bytes);

/* A batch of input, or with no rows and bytes a sort. */
void stats_batch(bool on_gpu, uint64_t rows, uint64_t bytes);
void stats_spill(uint64_t bytes);
void stats_device(const char *card);

/* Names the method that the job has come to, such as "hash partitions". `name` must last. */
void stats_method(const char *name);

void stats_finish(void);
