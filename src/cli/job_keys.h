/* The keys of -G and -k, looked up in the input. */
#pragma once

#include "cli/job.h"
#include "cli/keys.h"

/* Takes one argument of -k, before job_open. */
void job_add_key(Job *job, const char *spelling);

/* The order of -G's columns and then the keys. */
const Ordering *job_ordering(Job *job, const KeyOptions *options);

/* An aggregation with the groups of -G, if it was given, and as yet no aggregates. */
Aggregation job_grouping(Job *job, const KeyOptions *options);
