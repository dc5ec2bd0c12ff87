/* gscan -r, which scans from the last record to the first. */
#pragma once

#include "exec/executor.h"
#include "ops/scan/scanner.h"

/* Reads all the input, and scans and writes it. */
void scan_backward(Scanner *scanner, Executor *executor);
