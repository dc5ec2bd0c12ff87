/* What every job has: its resources, its input and its output. plan/operators.h adds what each
 * operator needs. The engine reads plans and never changes them, and they last as long as the
 * process. */
#pragma once

#include "io/inputs.h"
#include "plan/operations.h"
#include "plan/projection.h"
#include "record/times/time_operand.h"

typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } DeviceChoice;
typedef enum { PROGRESS_NEVER, PROGRESS_AUTO, PROGRESS_ALWAYS } ProgressChoice;

/* How the work is done. Nothing here changes the output. */
typedef struct {
  DeviceChoice device;
  int gpu_index;
  unsigned threads; /* 0: every core */
  size_t memory;    /* -S in bytes; 0: what the machine and the process's limits allow */
  bool stats;
  ProgressChoice progress;
} Resources;

/* How times are read. */
typedef struct {
  const char *format;    /* --time-format, for what is marked `:t`; or NULL */
  const char *zone_name; /* --time-zone, or NULL */
  const Zone *zone;      /* in host memory; NULL for UTC */
  /* Of operands that are times: those marked `:t`, and the others. */
  const TimeStyle *marked_style, *style;
} TimeOptions;

/* One --where. It has columns of its own, so that a dropped record is read no further. */
typedef struct {
  Projection columns;
  uint32_t condition;
} Filter;

/* How records become batches. */
typedef struct {
  Inputs *inputs;
  uint32_t record_size; /* of binary input; else 0 */
  NumberStyle style;
  NumberStyle plain_style; /* of numbers that we spelt: no --na, no --thousands */
  NumberStyle text_style;  /* of operands that may be any text, and are not marked `:s` */
  TimeOptions times;
  Span header;     /* without its line end; empty unless a row equal to it is an error */
  bool skips_bare; /* a row of bare separators is no row */
  Filter *filters;
  uint32_t filter_count;
  Projection columns; /* of the rows that pass them */
} InputPlan;

typedef struct {
  uint32_t source;  /* a column of the batch, or an aggregate; see OutputPlan */
  Type type;        /* TYPE_TEXT in text output */
  const char *name; /* for messages */
} OutputColumn;

/* Computed columns, --having and --select. The fields of its projection are the columns that the
 * operator gives, by their places. */
typedef struct {
  Projection projection;
  uint32_t having;             /* a column of truths there, or NONE */
  const OutputColumn *written; /* their sources are there too; NULL if there is no such stage */
  uint32_t written_count;
} OutputStage;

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
  const OutputColumn *columns; /* that the operator gives; those of the stage follow them */
  uint32_t column_count;
  uint32_t leading_count; /* so many come from the batch, or are keys of -G; the rest are results */
  NpyArray array;         /* all but its rows */
  Span preamble;          /* written first: BOM, leading lines, header */
  uint32_t comments_offset; /* where in it the comments go, if they go on top */
  OutputStage stage;
} OutputPlan;

static inline bool output_has_stage(const OutputPlan *output) { return output->stage.written; }

typedef struct {
  Command command;
  Resources resources;
  InputPlan input;
  OutputPlan output;
} Plan;
