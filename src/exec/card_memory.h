/* How much memory a GPU has, without starting CUDA. */
#pragma once

#include "base/bytes.h"

/* False only if it is known that no GPU's budget would reach `size`. Asking the driver adds some
 * 40 ms to a job, so that is done only where the answer is in doubt. */
bool card_may_hold(uint64_t size);
