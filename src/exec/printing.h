/* Turning an operator's results into the bytes of the output's rows. */
#pragma once

#include "exec/spelling.h"

/* Rows `first` to `end` in the form of the output. After a fault, which stays in the worker, only
 * those before it. Unless `first` is 0, no fault may be waiting in the tally. */
Bytes print_rows(Worker *worker, size_t first, size_t end, const RowParts *parts);

/* How many rows to print at a time, to keep within the worker's scratch. */
size_t rows_to_print(const Worker *worker, const RowParts *parts);

/* The rows as a string each. Faults are left in the tally. */
Strings spell_rows(Worker *worker, size_t count, RowParts parts);

PrintStyle output_style(const Plan *plan);
