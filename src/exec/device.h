/* The choice between the CPU and a GPU. */
#pragma once

#include "exec/executor.h"
#include "plan/plan.h"

/* Starts the CPU's executor, and sets the host's budget. It comes before the rest. */
void devices_open(const Plan *plan);

Executor *cpu_executor(void);

static inline Budget *host_budget(void) { return &cpu_executor()->budget; }

/* The bytes of that budget which are reserved for input that is inflated ahead. */
size_t memory_for_reading(void);

/* The executor for work that takes one core `seconds` and moves `bytes` to or from the device: the
 * GPU's if the user asked for it, or if it pays and can be started. */
Executor *choose_executor(double seconds, uint64_t bytes);

/* The same for one pass over the input, at `cost` seconds a byte, that moves each byte `crossings`
 * times. A cost of 0 is for work that only the CPU can do. */
Executor *choose_stream_executor(double cost, unsigned crossings);

/* Whether work that has been given this executor may go to the CPU instead, if that is better. */
bool may_prefer_cpu(const Executor *executor);

/* Whether `auto` has yet to try the GPU. */
bool gpu_may_join(void);

/* Whether it should for such work, perhaps while it has to wait anyway. */
bool gpu_would_pay(double seconds, uint64_t bytes, bool start_is_hidden);

/* Starts the GPU on another thread, for choose_executor to find. */
void gpu_start_ahead(void);

/* The executor that gpu_start_ahead has made ready by now, or NULL. */
Executor *gpu_if_ready(void);
