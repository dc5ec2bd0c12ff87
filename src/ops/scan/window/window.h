/* The window operator, for scans whose results depend on records that may come later. It stores the
 * input, sorts the keys and operands of its records, computes their results in that order, and
 * writes the input again with them. */
#pragma once

#include "plan/operators.h"

/* Runs the job, whose output is open, and ends the process. */
_Noreturn void scan_windows(const ScanPlan *scan);
