/* A job, fully resolved: what the command line and the input's first lines came to. The engine
 * reads it and never changes it. Its arrays last as long as the process. */
#pragma once

#include "io/inputs.h"
#include "plan/operations.h"
#include "record/fields/rows.h"
#include "record/numbers/operators.h"

#define NONE UINT32_MAX /* in place of an index */
#define NO_LIMIT UINT64_MAX

typedef struct Ordering Ordering; /* record/keys/ordering.h */

typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } DeviceChoice;
typedef enum { PROGRESS_NEVER, PROGRESS_AUTO, PROGRESS_ALWAYS } ProgressChoice;

/* How the work is done. Nothing here changes the output. */
typedef struct {
  DeviceChoice device;
  int gpu_index;
  unsigned threads; /* 0: every core */
  size_t memory;    /* -S in bytes; 0: what the machine and the process's limits allow */
  const char *compress_program;
  unsigned merge_width; /* --batch-size; 0: as many as fit */
  bool stats;
  ProgressChoice progress;
} Resources;

/* An operand or part of one. Children come before their parent, and no two nodes are the same. */
typedef struct {
  NodeKind kind;
  uint32_t field;       /* NODE_FIELD */
  uint32_t left, right; /* nodes, or NONE */
  const char *constant; /* NODE_CONSTANT: a valid number within the limits, its mark a point */
  const char *spelling; /* as the user wrote it, for messages */
} Node;

/* One result. */
typedef struct {
  const Operation *operation;
  uint32_t node; /* the operand, or NONE */
  bool as_text;  /* the operand is marked `:s` */
  /* pNN: the quantile is parameter / 10^parameter_scale, 0 to 1, with a scale up to 18; median is
   * 5 and 1. ntileN: the parameter is N. */
  uint64_t parameter;
  int parameter_scale;
} Aggregate;

typedef enum { COLUMN_FIELD, COLUMN_AGGREGATE } OutputColumnKind;

typedef struct {
  OutputColumnKind kind; /* greduce-by-key's fields are its keys, in the order of -G */
  uint32_t index;
  Type type;        /* TYPE_TEXT in text output */
  const char *name; /* for messages */
} OutputColumn;

typedef struct {
  const char *path; /* NULL: standard output */
  bool binary;
  bool npy;          /* binary, under a NumPy header; every column has one type */
  uint8_t separator; /* text */
  bool quoting;      /* text that needs quotes may have them */
  char line_end[3];  /* of new rows, and of a last record that has none */
  uint8_t line_end_size;
  int precision; /* -p, or -1 */
  /* Each row starts as the record that was read, and `columns` go in before its line end. */
  bool keeps_record;
  const OutputColumn *columns;
  uint32_t column_count;
  Type npy_type; /* of a NumPy array's elements, and how many there are in a row */
  uint32_t npy_columns;
  Span preamble; /* written first: BOM, leading lines, header */
} OutputPlan;

typedef struct Plan {
  Command command;
  Resources resources;

  Inputs *inputs;
  uint32_t record_size; /* of binary input; else 0 */
  NumberStyle style;
  const Field *fields;            /* those the job reads, each once */
  const char *const *field_names; /* for messages: "amount" in quotes, or 3 */
  uint32_t field_count;
  Span header; /* without its line end; empty unless a row equal to it is an error */

  /* -G, as key bytes that are equal for records of one group: honours -f and `:n`. NULL without
   * -G, and for gsort and grank. */
  const Ordering *grouping;
  const uint32_t *group_fields;
  uint32_t group_count;
  /* gsort and grank: -G, then the keys. greduce-by-key: --order key, over the fields of -G. */
  const Ordering *ordering;

  const Node *nodes;
  uint32_t node_count;
  const Aggregate *aggregates;
  uint32_t aggregate_count;
  OutputPlan output;

  bool runs;      /* gscan, greduce-by-key */
  uint64_t limit; /* --limit and --top, or NO_LIMIT */
  /* Shards. */
  bool partial;       /* write state in place of results */
  const char *recipe; /* see StateHead */
  /* The states of the shards before and after this one, or NULL. Those that greduce-by-key merges
   * count as earlier. */
  struct StateFiles *earlier, *later;
  size_t resume_count; /* of the files that a scan starts from */
  /* gscan */
  bool exclusive, backward;
  bool writes_total; /* --offsets: one more row, with the total; implies `exclusive` */
  const char
      *initial; /* --init, or NULL: valid in `style` for every aggregate that takes a number */
  uint32_t reset_field; /* or NONE */
  /* gsort */
  bool unique, keeps_last, merges; /* greduce-by-key merges too */
  enum { CHECK_NONE, CHECK_AND_TELL, CHECK_QUIETLY } check;
  bool debug; /* lines only */
} Plan;

/* Each runs the job and ends the process, with the job's exit status. */
_Noreturn void run_scan(const Plan *plan);
_Noreturn void run_reduce(const Plan *plan); /* also for the totals of gscan --partial */
_Noreturn void run_sort(const Plan *plan);
_Noreturn void run_rank(const Plan *plan);
_Noreturn void run_join(const Plan *plan); /* of the outputs of shards */
