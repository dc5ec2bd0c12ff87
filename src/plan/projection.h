/* The columns of a batch: fields of its records, constants, and functions of earlier columns. Each
 * is there once, and is known everywhere by its place in the list. */
#pragma once

#include "base/buffer.h"
#include "plan/census.h"
#include "plan/functions.h"
#include "record/fields/rows.h"
#include "record/functions/times.h"

#define NONE UINT32_MAX /* in place of an index */

/* What a job does with a column, for the advice in messages. */
enum { USED_IN_ARITHMETIC = 1, USED_IN_COMPARING = 2, USED_OTHERWISE = 4, USED_IN_RANGE = 8 };

/* A function of earlier columns. */
typedef struct {
  Operator step;
  uint32_t arity, arguments[MAX_ARITY];
  uint32_t guard;  /* the column of truths outside which it has no faults, or NONE */
  bool on_doubles; /* it takes its arguments as doubles */
  /* For OP_TO_TIME. */
  TimeSpellings spellings;
  const char *format_text;
  const TimeFormat *format;
} Call;

typedef struct {
  Span text;         /* padded; a number is spelt with the input's decimal mark */
  ExactColumn exact; /* if it is a number: one row, which serves for all */
  Time time;         /* if it is one */
  bool is_clock;     /* a time of day with no date */
  Duration duration; /* if it is one */
} Constant;

typedef struct {
  const Call *call;         /* NULL for a field or a constant */
  const Constant *constant; /* NULL for a field or a call */
  ValueType type;
  TimeCut cut;      /* how a time is printed */
  bool is_ours;     /* we spelt it, so --na and --thousands do not apply */
  bool is_integer;  /* like a count, which -p leaves alone */
  Type widest;      /* which of u64, i64 and f64 holds its values and their sums in binary output */
  bool is_key;      /* an Ordering reads it */
  bool is_argument; /* of a call */
  unsigned uses;
  Census *census;   /* NULL unless classes of its values are watched */
  const char *name; /* for messages: "amount" in quotes, 3, or the expression as it was written */
} Column;

typedef struct {
  bool runs_to_end; /* one of its fields does */
  Column *columns;
  Field *fields; /* for each column */
  uint32_t count;
  uint32_t *field_ids; /* for each field of the input, 1 + its column, or 0 */
  uint32_t reach;      /* the fields of the input up to the last that has a column there */
} Projection;

/* Each of these gives the column, which may have been there already. */
uint32_t projection_add_field(Projection *projection, Field field, const char *name);
uint32_t projection_add_constant(Projection *projection, Column column, Constant constant);
uint32_t projection_add_call(Projection *projection, Column column, Call call);

/* The column of a field of the input, or NONE. */
uint32_t projection_find_field(const Projection *projection, uint32_t field);

/* How many of the first columns it takes to have every field and every key among them. */
uint32_t projection_located_count(const Projection *projection);

/* Has classes of values watched in a column, if it is a field of text. */
void projection_watch(Projection *projection, uint32_t column, uint32_t classes);

static inline bool column_is_computed(const Projection *projection, uint32_t column) {
  return projection->fields[column].column == COMPUTED;
}

static inline bool column_is_number(const Column *column) {
  return column->type == VALUE_DECIMAL || column->type == VALUE_DOUBLE ||
         column->type == VALUE_TRUTH;
}

/* How a column's values are stored: as text, or as a binary type. */
static inline Type column_storage(const Projection *projection, uint32_t column) {
  return projection->fields[column].type;
}
