/* What a job writes: its form, its columns and their types, and what comes before the first row. */
#pragma once

#include "cli/job.h"

typedef enum {
  WRITE_RECORDS, /* each record, followed by the results, if any */
  WRITE_RESULTS, /* the results alone */
  WRITE_GROUPS   /* the columns of -G, then the results */
} Written;

/* Works out plan.output. */
void job_finish(Job *job, Written written);
