/* The choice between the CPU and a GPU. */
#pragma once

#include "exec/executor.h"

Executor *cpu_executor(const Plan *plan);

/* The executor for work that takes one core `seconds` and moves `bytes` to or from the device: the
 * GPU's if the user asked for it, or if it pays and can be started. */
Executor *choose_executor(const Plan *plan, double seconds, uint64_t bytes);

/* The same for one pass over the input, at `cost` seconds a byte, that moves each byte `crossings`
 * times. A cost of 0 is for work that only the CPU can do. */
Executor *choose_stream_executor(const Plan *plan, double cost, unsigned crossings);

/* Whether `auto` has yet to try the GPU. */
bool gpu_may_join(const Plan *plan);

/* Whether it should for such work, perhaps while it has to wait anyway. */
bool gpu_would_pay(const Plan *plan, double seconds, uint64_t bytes, bool start_is_hidden);

/* Starts the GPU on another thread, for choose_executor to find. */
void gpu_start_ahead(const Plan *plan);

/* The executor that gpu_start_ahead has made ready by now, or NULL. */
Executor *gpu_if_ready(void);
