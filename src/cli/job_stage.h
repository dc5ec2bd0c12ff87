/* The output stage of a job: its computed columns, --having and --select. */
#pragma once

#include "cli/job.h"

/* One column of the rows that are written. */
typedef struct {
  enum { FROM_FIELD, FROM_BATCH, FROM_AGGREGATE, FROM_STAGE, FROM_COMPUTED } from;
  uint32_t index; /* there; FROM_COMPUTED becomes FROM_STAGE once it is bound */
  Span name;      /* in the header */
} RowColumn;

void job_add_having(Job *job, const char *text);
void job_add_selection(Job *job, const char *text);

static inline bool job_has_stage(const Job *job) {
  return job->computed.size || job->havings.size || job->selection.size;
}

/* For job_open: mentions those of their columns that can only be the input's. */
void job_mention_stage(Job *job);

/* For job_finish, in this order. The first appends the RowColumns of the results, computed ones
 * among them, and plans --having. The second gives those of --select. */
void job_list_results(Job *job, Buffer *row);
Buffer job_list_selected(Job *job);

/* Makes the output's columns those that the stage reads, and has it write these. */
void job_finish_stage(Job *job, const RowColumn *row, const OutputColumn *columns, uint32_t count);
