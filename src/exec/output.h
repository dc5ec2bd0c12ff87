/* The job's output, from its preamble to the exit. */
#pragma once

#include "exec/executor.h"
#include "io/writer.h"
#include "plan/plan.h"

/* Begins every job: opens the output, and starts the statistics and the CPU's executor. */
void output_open(const Plan *plan);

/* The writer, with the preamble written. Call it when no worker is busy. */
Writer *output_writer(void);

/* The same for a job that writes while it reads. Ends the process if the output is an input. */
Writer *output_streaming_writer(void);

/* Whether what is written could be read back from an input. */
bool output_is_an_input(void);

/* Writes bytes of the worker's device as piece `number`, through the worker's buffer if need be. */
void write_bytes(Writer *writer, Worker *worker, uint64_t number, Bytes bytes, bool last);

/* Has the executor write `count` rows of about `row_size` bytes, each worker a range at a time.
 * `make` gives a range's bytes. If it leaves a fault in the worker, they are the rows before that,
 * and `fail` is called once they are written. */
typedef struct {
  size_t count, row_size;
  Bytes (*make)(Worker *worker, size_t start, size_t count, void *context);
  void (*fail)(Worker *worker, size_t start, void *context);
  void *context;
} Ranges;
void write_ranges(Writer *writer, Executor *executor, const Ranges *ranges);

/* How many such rows a worker should write to a file at a time. */
size_t rows_in_a_piece(const Executor *executor, size_t row_size);

/* A `fail` for faults that belong to no one record or group. */
_Noreturn void diagnose_result(Worker *worker, size_t start, void *context);

/* Writes items whole, or their payloads, which come to about `size` bytes. */
void write_items(Writer *writer, Executor *executor, const Item *items, size_t count, size_t size,
                 bool whole);

/* Completes the output and ends the process. */
_Noreturn void output_finish(void);
