/* The choice between the CPU and a GPU. */
#pragma once

#include "exec/gpu_start.h"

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

/* The same for a stream that can move to the GPU half-way. It begins on the CPU, where it is timed
 * and where it can work while CUDA starts. */
Executor *choose_first_executor(double cost, unsigned crossings);

/* The same for a job that holds its records: it takes so much of a GPU's budget for each byte of
 * input and for each record. Gives NULL instead if `auto` finds that the job would outgrow the
 * card, but not the host's memory. */
Executor *choose_holding_executor(double cost, unsigned crossings, unsigned for_a_byte,
                                  size_t for_a_record);

/* The executor for such a job then, if a GPU would merge its own runs. */
Executor *choose_spilling_executor(double cost);

/* Whether `auto` has yet to try the GPU, or is still starting it. */
bool gpu_may_join(void);

typedef struct {
  double seconds; /* of one core */
  uint64_t bytes; /* to or from the device */
} Work;

/* An estimate. */
double gpu_start_seconds(void);

/* Whether a GPU that has started is quicker at work of `cost` seconds a byte. */
bool gpu_outpaces(double cost);

/* Whether a GPU could shorten the work, at best. */
bool gpu_might_pay(Work work);

/* Whether the tests have asked for the GPU to join, however small the job. */
bool gpu_is_forced_in(void);

/* Starts the GPU on another thread, for choose_executor to find. Gives false if it has been
 * tried before. */
bool gpu_start_ahead(void);

/* The same, if that shortens work which the CPU gets on with meanwhile. */
bool gpu_start_ahead_for(Work work);
