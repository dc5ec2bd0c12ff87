/* Opening a job's input, and planning how its records become batches. */
#pragma once

#include "cli/job.h"

/* Whether the options so far leave gsort reading lines as GNU sort does: nothing says table or
 * binary, no column is named, and there is no -G, --where or --to. */
bool job_reads_gnu_lines(const Job *job);

/* Checks that every file can be read, with none meaning standard input; opens the first; and looks
 * up the columns of --where and -G. */
void job_open(Job *job, char *const *files, size_t file_count);

/* For job_finish, once every column has its uses: settles how their values are read. */
void job_finish_input(Job *job);
