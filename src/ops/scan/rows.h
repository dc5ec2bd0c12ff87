/* The rows that a scan writes: their results, and printing them. */
#pragma once

#include "aggregate/results.h"
#include "io/writer.h"
#include "plan/operators.h"

/* The results of the output's columns after its leading ones, but for lag and lead. */
void scan_results(const ScanPlan *scan, const FinalStates *states, Result *results);

/* Leaves a fault in the tally for any operand of lag or lead that its result cannot hold. */
void check_shifted(const ScanPlan *scan, Vector *columns);

/* Sets the result of lag or lead. The steps that made `values` have tallied the longest. */
void set_shifted(const ScanPlan *scan, Worker *worker, const Shift *shift, const Span *values,
                 size_t count, Result *results);

/* Takes `count` printed rows from row `first` of a batch. After the `last` call for a batch or
 * slice, it has its diagnostic, if any. */
typedef void RowTaker(Batch *batch, size_t first, size_t count, Bytes bytes, bool last,
                      void *context);

/* The parts of a batch's rows, given the results of all the output's columns. */
RowParts batch_row_parts(const Batch *batch, const Result *results);

/* Hands on the rows, up to any bad one. */
void print_batch(Batch *batch, const RowParts *parts, RowTaker *take, void *context);

/* Writes printed rows as piece `number`, and ends the process after those before a bad one. */
void write_batch_rows(Writer *writer, uint64_t number, Batch *batch, Bytes bytes, bool last);
