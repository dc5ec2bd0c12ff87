/* Sorts any number of items: on one device if they fit there, else in runs that are merged. */
#pragma once

#include "sort/item_buffer.h"
#include "sort/runs.h"

typedef struct {
  ItemBuffer item_buffer; /* where workers add items */
  ItemBuffer uploaded;    /* the same items, if they were made on the CPU and are sorted on a GPU */
  Runs *runs;
  unsigned share;     /* it has one part in this of each device's memory */
  bool stays;         /* on the device where the items are made */
  Executor *destined; /* the GPU, if the user wants it to sort items that the CPU makes */
  bool keeps_order;
  Item *in_order; /* if keeps_order: the last sort's items as they were added */
} Sorter;

void sorter_open(Sorter *sorter, Executor *executor, unsigned share);

/* The bytes that its items take while they are sorted where they are. */
size_t sorter_memory(const Sorter *sorter);

/* Whether it is time to spill. Any worker may ask. */
bool sorter_is_full(const Sorter *sorter);

/* Sorts the items that are in memory. They last until the sorter is cleared. */
SortedItems sorter_sort(Sorter *sorter);
void sorter_clear(Sorter *sorter);

/* Takes the items from the CPU to a GPU, where the rest will be made, if they fit there. They come
 * before any block whose sequence is not 0. */
void sorter_move(Sorter *sorter, Executor *executor);

/* Writes what sorter_sort gave as a run, and clears. */
void sorter_spill(Sorter *sorter, SortedItems sorted);

/* Sorts and spills, if it is full. */
void sorter_make_room(Sorter *sorter);

/* Has the workers do `count` parts that add to the sorter, which spills whenever it is full. */
void sorter_share(Sorter *sorter, size_t count,
                  void (*work)(Worker *worker, size_t part, void *context), void *context);

/* Gives the consumer all the items in order. If nothing was spilled they are one round, and stay.
 */
void sorter_finish(Sorter *sorter, Consumer *consume, void *context);

/* A core's seconds to sort and gather so many items, for the choice of device. */
static inline double sorting_seconds(double items) { return items * 100e-9; }
