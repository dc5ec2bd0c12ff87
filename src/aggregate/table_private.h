/* What the files of a table share among themselves. */
#pragma once

#include "aggregate/table.h"

void table_make_room(Table *table, Worker *worker, size_t rows);

States table_reserve_states(const Backend *backend, size_t capacity, uint32_t stride);

/* Waits for the worker, and releases the states in favour of these. */
void table_replace_states(Table *table, Worker *worker, States states, size_t capacity);

void table_drop_slots(Table *table);

/* Keys whose long texts last as long as the table that is to hold them. */
Keys keys_of_states(Worker *worker, States states, size_t count);
