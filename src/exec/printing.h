/* Turning results into the bytes of rows. */
#pragma once

#include "exec/vector.h"

/* An operand's values as a result of `type`. As text with no `precision`, they stay as spelt. */
Result result_of_vector(Vector *vector, Type type, int precision);

Result result_of_counts(Words counts, Type type);

/* One result on its own, unquoted, as a string for each row. */
Strings spell_result(Worker *worker, size_t count, const Result *result);

/* A row's parts: a prefix, if there is one, and results in host memory. */
typedef struct {
  const Strings *prefixes;
  const Dialect *prefix_dialect; /* NULL for rows that we printed */
  const Result *results;
  uint32_t result_count;
  const uint8_t *bare;
} RowParts;

/* The rows in the form of the output, side by side. After a fault, which stays in the worker, only
 * those before it. */
Bytes print_rows(Worker *worker, size_t count, const RowParts *parts);

/* The same as a string for each row. Faults are left in the tally. */
Strings spell_rows(Worker *worker, size_t count, const RowParts *parts);

/* The results of the output's leading columns that are fields; gives how many there are. */
uint32_t field_results(Vector *vectors, const Plan *plan, Result *results);
