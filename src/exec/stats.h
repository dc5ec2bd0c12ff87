/* What --stats and --progress report. Any thread may count. */
#pragma once

#include "plan/plan.h"

void meter_start(const Resources *resources);

/* Begins a phase that will handle `total` bytes: 0 or UNKNOWN_SIZE if that is not known. Phases of
 * one name add up. `name` must last. */
void meter_phase(const char *name, uint64_t total);

/* What was last given to meter_phase, to go on with it after another. */
typedef struct {
  const char *name;
  uint64_t total;
} Phase;
Phase meter_present_phase(void);

/* Bytes handled in this phase. */
void meter_advance(uint64_t bytes);

/* A batch of input, or with no rows and bytes a sort. */
void meter_batch(bool on_gpu, uint64_t rows, uint64_t bytes);
void meter_spill(uint64_t bytes);
void meter_device(const char *card);

void meter_finish(void);
