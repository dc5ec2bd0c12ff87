/* The results that -a asks for, with their operands looked up in the input. */
#pragma once

#include "cli/job.h"

/* Takes one argument of -a, before job_open. */
void job_add_request(Job *job, const char *text);

/* Fills in the job's aggregates from every -a, or from `fallback` if there was none. */
void job_set_aggregates(Job *job, const char *fallback);

/* Adds a result that has no operand and is named after its operation, as gsort's "count" is. */
void job_add_aggregate(Job *job, const char *operation);

/* The argument of --init as the input would spell it. It must suit every aggregate. */
const char *job_initial(const Job *job, const char *text);
