/* Long lines under a locale are sorted by the first bytes of their keys, since making a whole key
 * costs far more than reading the line. Only those that then tie get whole keys. */
#pragma once

#include "sort/loader.h"

/* Whether the keys collate, and can be made again from the payloads. */
bool keys_may_be_cut(const RowItems *made);

/* A copy that cuts keys at `limit` bytes, for the caller to free. */
Ordering *ordering_cut_at(const Ordering *ordering, size_t limit);

/* Compares two items that the CPU has made for some RowItems, as their whole keys would. */
int compare_cut_items(const void *row_items, Worker *worker, Item a, Item b);

/* Loads the first batch if the job may be such a one, and has the loader cut its keys if it is. */
void prefixes_try(Loader *loader);

/* As sorter_finish for the loader's sorter, with the order and the ties of whole keys. */
void prefixes_finish(const SortPlan *sort, Loader *loader, Consumer *consume, void *context);
