/* Scanning batches: folding each into the states of its groups, and printing every row with the
 * state that it met. The groups may be divided by hash among several tables, at which workers take
 * turns. Every batch visits them all in order, so as many workers can fold at once. */
#pragma once

#include "ops/scan/history.h"
#include "ops/scan/rows.h"

enum { MAX_TABLES = 16 };

typedef struct {
  const ScanPlan *scan;

  unsigned table_count;
  Table *tables[MAX_TABLES];      /* they meet the same feeds, so their states are laid out alike */
  History *histories[MAX_TABLES]; /* for each, under --window or lag; else NULL */
  Sequencer sequencers[MAX_TABLES];
  _Atomic size_t size; /* of all the tables */
} Scanner;

/* On the CPU, with --init and --resume taken in. One that has histories cannot be moved once it has
 * met a batch. */
void scanner_open(Scanner *scanner, const ScanPlan *scan);
void scanner_close(Scanner *scanner);

/* From the CPU to a GPU, where the tables become one. */
void scanner_move(Scanner *scanner, Worker *to);

/* Folds a batch in the turn of `number`, and hands on its rows, up to any bad one. `index` counts
 * the rows that precede it in the direction of the scan. */
void scanner_run(Scanner *scanner, Batch *batch, uint64_t number, uint64_t index, RowTaker *take,
                 void *context);

/* Prints the one row of --offsets' total. A `make` for Ranges. */
Bytes scanner_print_total(Worker *worker, size_t start, size_t count, void *scanner);
