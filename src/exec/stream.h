/* Feeds the inputs to an executor's workers, a batch at a time. */
#pragma once

#include "base/sequencer.h"
#include "exec/batch.h"
#include "exec/handover.h"

typedef struct {
  const Plan *plan;
  BatchWork *work;
  void *job;
  bool skips_survey; /* other streams read beside it, so records come in no one order */
  bool eager;        /* results are wanted as soon as their input has come */
  bool is_raw;       /* `work` gets whole batches without their columns */
  Costs costs; /* with an estimate, a GPU may be started, and stream_run pauses when it is ready */

  size_t next_input, end_input; /* those that the reader has yet to be given */
  Reader *reader;               /* NULL before the first batch and after the last */
  Sequencer counting;
  uint64_t rows, kept_rows, next_line, bytes;
  _Atomic bool pausing;
  _Atomic bool resting; /* the workers stop so that stream_run can think again */
  uint64_t pause_at;    /* the bytes after which they do */
  Handover handover;
  FirstDiagnostic failure;
} Stream;

/* A stream over all the plan's inputs. */
void stream_open(Stream *stream, const Plan *plan, BatchWork *work, void *job);

/* Has the executor work until the inputs end, and gives false; or until stream_pause or a GPU's
 * arrival, and gives true. Ends the process if a batch has failed. */
bool stream_run(Stream *stream, Executor *executor);

/* As stream_run, but no further than an input whose opening may wait or fail, and perhaps less far.
 * stream_source must have given a source. */
void stream_run_files(Stream *stream, Executor *executor);

/* Makes stream_run return once the batches in hand are done. */
void stream_pause(Stream *stream);

/* The input of the next batch, which it opens if need be; NULL after the last. */
const Source *stream_source(Stream *stream);

/* Calls `work` for the next batch only, on one worker. Gives false at the end. */
bool stream_step(Stream *stream, Executor *executor, Worker *worker);

/* If the batch has a diagnostic, has stream_run end the process with that or an earlier one. */
void stream_check(Stream *stream, const Batch *batch);
