/* What every operator is given: the records of one piece of input that pass --where, with a typed
 * vector for each column of the plan. */
#pragma once

#include "exec/diagnostic.h"
#include "exec/evaluate.h"
#include "exec/printing.h"
#include "io/reader.h"

typedef struct Batch {
  Worker *worker;
  const Plan *plan;
  const Source *source;
  Piece piece;             /* in host memory */
  const uint8_t *bytes;    /* the piece on the worker's device */
  size_t lines, row_count; /* of the piece, before any row is dropped */

  bool lacks_signs; /* as in its Boundaries */

  const Projection *projection;
  Rows rows;
  Strings located; /* where the records lie in the piece, if `rows` has them dressed; else zeros */
  Vector *columns;
  const uint32_t *selection; /* each row's place among the piece's; NULL if none was dropped */
  struct Batch *unfiltered;  /* this one as the last filter found it, or NULL */
  size_t offset;             /* of this slice among the rows that were kept */

  /* Where the piece starts: among the rows of all inputs, among those of them that were kept, and
   * in the lines of its own input, or for binary in its records. */
  uint64_t first_row, first_kept, first_line;
  bool runs_backward, is_last_slice;
  Diagnostic diagnostic; /* has a kind if the rows stop before a bad record */
} Batch;

/* Finds the rows of the piece, and drops those that fail a filter. `first_line` may be left 0, and
 * added to it and to the diagnostic later. */
void batch_read(Batch *batch);

/* Computes the columns and calls `work`. If their values are so wide that they overfill the
 * worker's scratch, it is called again for each slice of the rows instead, from the first or from
 * the last. Going forward, a slice with a bad record is the last. */
typedef void BatchWork(Batch *batch, void *context);
void batch_run(Batch *batch, bool backward, BatchWork *work, void *context);

/* Work calls this before it does anything that lasts, and returns at once if it gives false: the
 * rows will come again in slices. Else it is batch_check. */
bool batch_accept(Batch *batch);

/* Has the rows come again in slices after all, if they would take `size` bytes of scratch and that
 * is too much. Work then returns at once. */
bool batch_refuse_if_over(Batch *batch, size_t size);

/* Waits for the worker. If it met a fault, cuts the rows there and sets the diagnostic. */
void batch_check(Batch *batch);

/* The index of the first row among all that were kept. It also orders slices. */
static inline uint64_t batch_position(const Batch *batch) {
  return batch->first_kept + batch->offset;
}

/* A row's place among those of the piece. */
uint32_t batch_place(const Batch *batch, size_t row);

/* The rows' indexes in the whole input. */
static inline RowNumbers batch_row_numbers(const Batch *batch) {
  return (RowNumbers){batch->first_row + (batch->selection ? 0 : batch->offset), 1,
                      batch->selection};
}

/* The results of the output's leading columns, which come from the batch. */
void batch_leading_results(Batch *batch, Result *results);
