/* Computing the results of sorted items. Each worker takes a part, and looks at as many items on
 * either side of it as its frames reach. So a frame has to fit in memory, but a group need not. */
#pragma once

#include "ops/scan/window/results.h"

/* The first result, in the sorted order, that cannot be made. */
typedef struct {
  uint64_t code;            /* NO_FAULT if there is none; its row means nothing */
  uint64_t position, index; /* of its item and of its record */
} ResultFault;

/* If the store has a sorter, that must be given too. */
ResultFault compute_results(const Operands *operands, Executor *executor, Items sorted,
                            ResultStore *results, Sorter *sorter);
