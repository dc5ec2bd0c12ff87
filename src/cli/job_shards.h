/* The options for work on shards: --partial, --merge, --resume and --ahead. */
#pragma once

#include "cli/job.h"
#include "cli/keys.h"

/* For job_open: starts the inputs, in the layout of an earlier shard if one is given. */
Inputs *job_start_inputs(Job *job, char *const *files, size_t file_count);

/* After job_finish: refuses what cannot be done in shards, and gives the plan. `keys` are the
 * options that bear on keys, or NULL. */
const Plan *job_finish_shards(Job *job, const KeyOptions *keys);
