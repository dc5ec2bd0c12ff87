/* Feeds the inputs to an executor's workers, a batch of rows at a time. */
#pragma once

#include "exec/diagnostic.h"
#include "exec/executor.h"

typedef struct {
  Worker *worker;
  const Source *source;
  Piece piece;          /* in host memory */
  const uint8_t *bytes; /* the piece on the worker's device */
  Rows rows;
  size_t lines;
  uint64_t first_row;  /* among the rows of all inputs */
  uint64_t first_line; /* in its own input; for binary, the index there */
} Batch;

typedef struct Stream {
  const Plan *plan;
  void (*work)(Batch *batch, void *job);
  void *job;
  bool eager;      /* results are wanted as soon as their input has come */
  bool skips_bare; /* rows of bare separators */
  /* An estimate of a core's seconds for a byte, for a job that can move to the GPU half-way; else
   * 0. The GPU is started once it looks like paying, and stream_run pauses when it is ready. */
  double cost;
  /* The work that follows the reading, as a multiple of it. Workers may revise this. */
  _Atomic double later_work;

  size_t next_input, end_input;
  Reader reader;
  Sequencer counting;
  uint64_t rows, next_line, bytes;
  _Atomic bool pausing;
  _Atomic bool resting; /* the workers stop so that stream_run can think again */
  uint64_t pause_at;    /* the bytes after which they do */
  bool awaits_gpu;
  struct {
    uint64_t bytes;
    double seconds;
  } timed_from;

  pthread_mutex_t diagnosing;
  uint64_t diagnostic_sequence;
  Diagnostic diagnostic;
} Stream;

/* A stream over all the plan's inputs. */
void stream_open(Stream *stream, const Plan *plan, void (*work)(Batch *batch, void *job),
                 void *job);

/* Has the executor work until the inputs end, and gives false; or until stream_pause, and gives
 * true. Ends the process if a batch has failed. */
bool stream_run(Stream *stream, Executor *executor);

/* Makes stream_run return once the batches in hand are done. */
void stream_pause(Stream *stream);

/* Opens the next input if none is open, and gives it; NULL after the last. */
const Source *stream_source(Stream *stream);

/* Calls `work` for the next batch only, on one worker. Gives false at the end. */
bool stream_step(Stream *stream, Worker *worker);

/* Finds the rows of a piece. Faults are left in the worker. */
void batch_locate(Batch *batch, bool skips_bare);

/* The values of one field. */
Strings field_values(const Plan *plan, const Rows *rows, uint32_t field);

/* Whether the batch has a fault, for certain. If so, it is cut to the rows before that, and
 * `diagnostic` tells of it. */
bool batch_has_fault(Batch *batch, Diagnostic *diagnostic);

/* Has stream_run end the process with the diagnostic, unless an earlier batch has one too. */
void stream_fail(Stream *stream, const Batch *batch, const Diagnostic *diagnostic);
