/* gscan -r with more keys than memory holds. */
#pragma once

#include "ops/scan/scanner.h"
#include "ops/scan/stored_input.h"

/* Scans and writes the input on the CPU, with a scanner that is closed before and after. Gives
 * false, having written nothing, if some result cannot be written. */
bool scan_sorted(Scanner *scanner, StoredInput *input);
