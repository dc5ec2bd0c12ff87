/* What greduce-by-key writes of a table: a row for each group, in the order asked for. */
#pragma once

#include "aggregate/results.h"
#include "exec/diagnostic.h"
#include "sort/sorter.h"

/* A table that has had all its records. */
typedef struct {
  const Table *table;
  const Collected *collected;
} Groups;

/* Prepares one collecting accumulator's items, which are sorted, for the results that read them. */
Collected collected_prepare(Worker *worker, const Table *table, uint32_t accumulator,
                            const Item *items, size_t count);

/* The rows of some states. If `diagnostic` gets a kind, only those before the one it tells of. */
Bytes print_groups(const Finishing *finishing, Diagnostic *diagnostic);

void write_groups(Executor *executor, const Groups *groups);

/* Some of the groups, in the table's own order. */
Finishing groups_finishing(const Groups *groups, Worker *worker, size_t start, size_t count);

/* The rows of groups that are finished a few at a time on the CPU, until they can be written as
 * write_groups would write them. It takes a third of the memory. */
typedef struct {
  Sorter sorter;
  _Atomic bool has_faults;
  uint64_t written;
} GroupRows;

void group_rows_open(GroupRows *rows, Executor *executor);
void group_rows_add(GroupRows *rows, const Finishing *finishing);
void group_rows_write(GroupRows *rows);
