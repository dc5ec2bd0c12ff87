/* The options for work on shards: --partial, --merge, --resume and --ahead. */
#pragma once

#include "cli/job.h"
#include "cli/keys.h"

/* For job_open: starts the inputs, in the layout of an earlier shard if one is given. */
Inputs *job_start_inputs(Job *job, char *const *files, size_t file_count);

/* The option that makes the job one on shards, for messages; or NULL. */
const char *job_shard_option(const Job *job);

/* After job_finish: refuses what no command can do in shards, and gives the job's part among them.
 * `keys` are the options that bear on keys, and either they or `aggregation` may be NULL. */
Shards job_finish_shards(Job *job, const KeyOptions *keys, const Aggregation *aggregation,
                         bool backward);
