/* The plan of each operator. */
#pragma once

#include "io/state.h"
#include "plan/aggregation.h"

#define NO_LIMIT UINT64_MAX

/* A job's part in work on shards. All zeros is none. */
typedef struct {
  bool partial;                /* write state in place of results */
  const char *recipe;          /* see StateHead */
  uint32_t version;            /* of the state format, to be written */
  StateFiles *earlier, *later; /* the states of the shards before and after this one, or NULL */
} Shards;

/* The records of its group that a record's results are made of. */
typedef enum {
  FRAME_RUNNING, /* all so far */
  FRAME_ROWS,    /* --window */
  FRAME_RANGE,   /* --range */
  FRAME_WHOLE
} FrameKind;

/* lag or lead. In the aggregation it is a count, which only holds its place. */
typedef struct {
  uint32_t aggregate, column;
  uint64_t distance;
  bool leads;
} Shift;

typedef struct {
  FrameKind frame;
  const Ordering *order; /* -k, or NULL */
  uint64_t rows;         /* of FRAME_ROWS */
  /* Of FRAME_RANGE, whose one key is a time if the width is a duration. */
  bool is_of_times;
  const Constant *width;
  const Shift *shifts;
  uint32_t shift_count;
  uint64_t min_count;
  const uint32_t *counters; /* if that is not 0, the accumulator that counts each result's values */
} Window;

typedef struct {
  const Plan *plan;
  Aggregation aggregation;
  Window window;
  Shards shards;
  bool backward;
  bool writes_total;   /* --offsets: one more row, with the total */
  const char *initial; /* --init, or NULL: valid for every aggregate that takes a number */
  uint32_t reset;      /* the column of --reset, or NONE */
} ScanPlan;

/* Whether results depend on some earlier records, and not just on their total. */
static inline bool scan_needs_history(const ScanPlan *scan) {
  return scan->window.frame == FRAME_ROWS || scan->window.shift_count;
}

/* Whether the window operator does the work, and not a scanner. */
static inline bool scan_needs_all_input(const ScanPlan *scan) {
  const Window *window = &scan->window;
  bool needs =
      window->order || window->frame == FRAME_WHOLE || (scan->backward && scan_needs_history(scan));
  for (uint32_t i = 0; i < window->shift_count; i++)
    needs |= window->shifts[i].leads;
  return needs;
}

/* Also for the totals that gscan --partial writes. */
typedef struct {
  const Plan *plan;
  Aggregation aggregation;
  Shards shards;
  bool merges;              /* the input is the earlier shards' states */
  bool backward;            /* records count from the last, as for gscan -r */
  const Ordering *ordering; /* --order key, or NULL */
  uint64_t limit;           /* --top, or NO_LIMIT */
} ReducePlan;

/* Whether each group is written as soon as the next begins. */
static inline bool reduce_streams(const ReducePlan *reduce) {
  return reduce->aggregation.adjacent && reduce->limit == NO_LIMIT && !reduce->shards.partial &&
         !reduce->merges;
}

/* How sorted runs are kept and merged. All zeros is the default. */
typedef struct {
  const char *compress_program;
  unsigned merge_width;   /* --batch-size; 0: as many as fit */
  bool may_be_disordered; /* they come from the inputs of -m */
} RunOptions;

typedef struct {
  const Plan *plan;
  const Ordering *ordering; /* -G, then the keys */
  uint64_t limit;           /* or NO_LIMIT */
  bool unique, keeps_last, merges;
  bool writes_index, writes_count; /* the results, in this order */
  enum { CHECK_NONE, CHECK_AND_TELL, CHECK_QUIETLY } check;
  bool debug; /* lines only */
  RunOptions runs;
} SortPlan;

typedef struct {
  const Plan *plan;
  const Ordering *ordering; /* -G, then the keys */
  const Aggregate *methods;
  uint32_t method_count;
  uint64_t limit; /* or NO_LIMIT */
  Shards shards;
} RankPlan;

/* Each runs the job and ends the process, with the job's exit status. They are in src/ops. */
_Noreturn void run_scan(const ScanPlan *scan);
_Noreturn void run_reduce(const ReducePlan *reduce);
_Noreturn void run_sort(const SortPlan *sort);
_Noreturn void run_rank(const RankPlan *rank);
_Noreturn void run_join(const Plan *plan); /* of the outputs of shards */
