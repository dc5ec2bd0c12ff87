/* The rows of a grank that spills. They wait in the order of the input, so that only keys and ranks
 * go through the two sorts. All on the CPU. */
#ifndef GFILTERS_ENGINE_ROWS_APART_H
#define GFILTERS_ENGINE_ROWS_APART_H

#include "engine/sorter.h"

typedef struct {
  bool is_open;
  NewRun file; /* of items with no key */
  Cursor cursor;
} RowsApart;

/* Sorts and spills a sorter that keeps order, with only the first `kept` bytes of each payload. The
 * rest of each is a row. */
void rows_apart_spill(RowsApart *rows, Sorter *sorter, uint32_t kept);

/* The next rows, at least one and at most `most`, as payloads. They last until the next call. */
Sorted rows_apart_take(RowsApart *rows, Team *team, size_t most);

#endif
