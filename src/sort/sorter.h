/* Sorts any number of items: on one device if they fit there, else in runs that are merged. */
#pragma once

#include "plan/operators.h"
#include "sort/item_buffer.h"

typedef struct Sorter Sorter;

typedef struct {
  unsigned parts;     /* it takes 1/parts of what is left of each device's budget */
  bool stays;         /* on the device where the items are made */
  Executor *sorts_on; /* the GPU, if the user wants it to sort items that the CPU makes */
  bool keeps_order;   /* see sorter_first_order */
  bool is_pruned;     /* it keeps room for sorter_keep */
  bool merges_on_gpu; /* its consumer can take rounds that lie there */
  RunOptions runs;
} SorterOptions;

/* The executor's workers will add the items. */
Sorter *sorter_open(Executor *executor, SorterOptions options);
void sorter_close(Sorter *sorter);

Executor *sorter_executor(const Sorter *sorter);

/* Where workers add. It changes only when the sorter is moved or pruned. */
ItemBuffer *sorter_items(Sorter *sorter);

bool sorter_has_spilled(const Sorter *sorter);

/* Whether it is time to spill. Any worker may ask. */
bool sorter_is_full(const Sorter *sorter);

/* What is left of this is the sorter's room on its device, so others may reserve from it. */
Budget *sorter_budget(Sorter *sorter);

/* The host's memory that keeps what leaves a GPU from going to disk. Others may use it too. */
Budget *sorter_page_budget(Sorter *sorter);

/* Sorts the items in memory. If more are to be added, one of the next three must follow. */
ItemList sorter_sort(Sorter *sorter);

/* Writes them as a run, and frees them. */
void sorter_spill(Sorter *sorter, ItemList sorted);

/* Leaves them as they are, before any that are still to come. */
void sorter_put_back(Sorter *sorter, ItemList sorted);

/* Replaces them with copies of some of them, in order, which it gives. */
const Item *sorter_keep(Sorter *sorter, const Item *items, size_t count);

/* Under `keeps_order`, the items of the last sort as they were added, if it was the first. */
Item *sorter_first_order(const Sorter *sorter);

/* Sorts and spills, if it is full. */
void sorter_make_room(Sorter *sorter);

/* Has the workers do `count` parts that add to the sorter, which spills whenever it is full. */
void sorter_fill(Sorter *sorter, size_t count, PartWork *work, void *context);

/* Takes the items from the CPU to a GPU, where the rest will be made, if they fit there. */
void sorter_move_if_fits(Sorter *sorter, Executor *gpu);

/* Has items that the CPU makes be sorted there. Gives false if the user wants the GPU for that. */
bool sorter_stay_on_cpu(Sorter *sorter);

/* Has another executor make the rest. The items so far become a run. */
void sorter_switch(Sorter *sorter, Executor *executor);

/* After the last item, for a consumer that needs host memory of its own: gives at least half of
 * what is left back to the host's budget, spilling if need be. The items then come on the CPU,
 * unless a GPU is to merge them. */
void sorter_make_way(Sorter *sorter);

/* Gives the consumer all the items in order. If nothing was spilled they are one list, and stay.
 * Else they come in rounds: on the CPU, or under `merges_on_gpu` where they were last sorted. */
void sorter_finish(Sorter *sorter, Consumer *consume, void *context);

/* A core's seconds to sort and gather so many items, for the choice of device. */
static inline double sorting_seconds(double items) { return items * 100e-9; }
