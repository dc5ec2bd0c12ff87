/* The results that -a asks for, with their operands looked up in the input. */
#pragma once

#include "cli/job.h"

/* Takes one argument of -a, before job_open. */
void job_add_request(Job *job, const char *text);

/* Fills in the plan's nodes and aggregates from every -a, or from `fallback` if there was none. */
void job_set_aggregates(Job *job, const char *fallback);

/* Sets the plan's initial value from the argument of --init, once it suits every aggregate. */
void job_set_initial(Job *job, const char *text);
