/* Turning results into the bytes of rows. */
#pragma once

#include "backend/worker.h"
#include "plan/plan.h"

Result result_of_counts(Words counts, Type type);

/* One result on its own, unquoted, as a string for each row. */
Strings spell_result(Worker *worker, size_t count, const Result *result, uint8_t decimal_mark);

/* What rows are made of: a prefix, if there is one, and results in host memory. */
typedef struct {
  const Plan *plan;
  const Strings *prefixes;
  const Dialect *prefix_dialect; /* NULL for rows that we printed */
  const Result *results;
  uint32_t result_count;
  const uint8_t *bare;
  Span *spans; /* if not NULL, gets each row's string, and the rows need not lie side by side */
} RowParts;

/* Rows `first` to `end` in the form of the output. After a fault, which stays in the worker, only
 * those before it. */
Bytes print_rows(Worker *worker, size_t first, size_t end, const RowParts *parts);

/* How many rows to print at a time, to keep within the worker's scratch. */
size_t rows_to_print(const Worker *worker, const RowParts *parts);

/* The rows as a string each. Faults are left in the tally. */
Strings spell_rows(Worker *worker, size_t count, RowParts parts);

PrintStyle output_style(const Plan *plan);
