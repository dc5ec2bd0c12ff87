/* gscan's windows: -k, --window, --range, --whole, --min-count, lag and lead. */
#pragma once

#include "cli/job.h"

typedef struct {
  const char *rows, *range; /* the arguments of --window and --range, or NULL */
  bool whole;
  uint64_t min_count;
} WindowOptions;

/* Plans the window, and refuses what does not go with it. Call it once the job has its aggregates
 * and the scan all its options, before job_finish. */
void job_plan_window(Job *job, ScanPlan *scan, const WindowOptions *options);

/* After job_finish, finishes the scan's aggregation. */
void job_finish_window(const Job *job, ScanPlan *scan);
