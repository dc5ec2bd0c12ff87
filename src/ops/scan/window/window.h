/* The window operator, for scans whose results depend on records that may come later. It stores the
 * input, sorts the keys and operands of its records, computes their results in that order, and
 * writes the input again with them. */
#pragma once

#include "ops/scan/stored_input.h"
#include "plan/operators.h"

/* Runs the job, whose output is open, and ends the process. */
_Noreturn void scan_windows(const ScanPlan *scan);

/* Scans and writes, on the CPU, input that has been stored in `spill`. Ends the process if a record
 * is bad. Gives false, having written nothing, if some result cannot be written. */
bool scan_stored_input(const ScanPlan *scan, StoredInput *input, SpillStore *spill);
