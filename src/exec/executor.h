/* A device's lanes, with its copy of what steps need from the plan. */
#pragma once

#include "backend/worker.h"
#include "io/reader.h"
#include "plan/plan.h"

typedef struct Team {
  const Plan *plan;
  const Backend *backend;
  Lane *lanes; /* each for one thread, which takes whole batches */
  unsigned lane_count;
  Lane wide;           /* for work on all the data at once, while no other lane is busy */
  ReadBuffer *buffers; /* a lane's host memory, for input and output */
  size_t batch_size;
  _Atomic size_t piece_size; /* read at a time; at most the batch size */
  size_t memory;             /* that a job may fill on this device */

  /* In the device's memory. */
  Arena lasting;
  const NumberStyle *style;
  const NumberStyle *plain_style; /* of numbers that we spelt: no --na, no --thousands */
  const Field *fields;
  const Ordering *ordering, *grouping;
  Span header, initial;
  Span *constants;      /* in host memory, for each node that is one */
  const uint8_t *zeros; /* eight bytes */
} Team;

/* Sizes the lanes and their buffers. */
Team *team_prepare(const Plan *plan, bool for_gpu, size_t host_memory);

/* Makes a GPU team's buffers resident, which is most of the cost of pinning them. */
void team_touch(Team *team);

/* Frees a GPU team that was never started. */
void team_abandon(Team *team);

/* Puts a prepared team on its device. */
void team_start(Team *team, const Backend *backend, size_t memory);

/* Runs `work` on the first `lanes` lanes side by side. */
void team_run(Team *team, size_t lanes, void (*work)(Lane *lane, void *context), void *context);

/* Runs `work` for each of `count` parts, on cleared lanes; they start in order. */
void team_share(Team *team, size_t count, void (*work)(Lane *lane, size_t part, void *context),
                void *context);

/* The lane's host memory. */
ReadBuffer *lane_buffer(Lane *lane);

/* Notes how much output a piece gave. A GPU's lanes then read no more than their buffers can take
 * back, since what does not fit is fetched while all other lanes wait to write. */
void team_note_output(Team *team, size_t piece_size, size_t output_size);

/* Whether so many CPU lanes share a job that extra work is worth it, to keep their turns short. */
static inline bool lane_has_many_peers(const Lane *lane) {
  return !lane->backend->is_gpu && lane->team->lane_count > 2;
}

/* A size from the environment, or `otherwise`. */
size_t size_setting(const char *variable, size_t otherwise);
