/* Running the producer that turns results into bytes. */
#pragma once

#include "backend/worker.h"
#include "plan/plan.h"

/* What rows are made of: a prefix, if there is one, and results in host memory. */
typedef struct {
  const Plan *plan;
  const Strings *prefixes;
  const Dialect *prefix_dialect; /* NULL for rows that we printed */
  const Result *results;
  uint32_t result_count;
  const uint8_t *bare;
  Span *spans; /* if not NULL, gets each row's string, and the rows need not lie side by side */
  const Result *arguments; /* the results as expressions take them, if that differs; else NULL */
  /* From the output stage. */
  bool is_staged;
  const Truth *kept; /* a row that it does not call true has no bytes; may be NULL */
} RowParts;

Result result_of_counts(Words counts, Type type);

/* The first `count` rows, with their results as they are. Faults are left in the tally. */
Bytes spell_parts(Worker *worker, size_t count, const RowParts *parts, PrintStyle style);

/* Exact results that are printed as doubles, as strings that are those doubles side by side. A
 * missing one is NaN, or the filler. */
Result round_result_to_doubles(Worker *worker, size_t count, Result result);

static inline bool result_is_doubles(const Result *result) {
  return result->kind == RESULT_STRINGS && result->strings_type.kind == TYPE_F64 &&
         !result->strings.spans && result->strings.stride == sizeof(double);
}

/* One result on its own, unquoted, as a string for each row. */
Strings spell_result(Worker *worker, size_t count, const Result *result, uint8_t decimal_mark);
