/* Where each record came from, for the message about a row that fails once it has its ranks. */
#pragma once

#include "exec/batch.h"

typedef struct Origins Origins;

/* Takes a small part of the host's budget. */
Origins *origins_open(void);

/* Workers may add at the same time. */
void origins_add(Origins *origins, const Batch *batch);

/* Gives the diagnostic the source and line of a record, by its index among those that were kept. */
void origins_find(const Origins *origins, Worker *worker, uint64_t index, Diagnostic *diagnostic);
