/* What is written of an external aggregate: its groups' rows, or with --partial their state. */
#pragma once

#include "ops/reduce/external_aggregate.h"

/* `rows` is how many records the groups came from. Closes the external aggregate. */
void external_write(ExternalAggregate *external, uint64_t rows);
