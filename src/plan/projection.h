/* The columns of a batch: fields of its records, constants, and functions of earlier columns. Each
 * is there once, and is known everywhere by its place in the list. Adding one gives it its type. */
#pragma once

#include "base/buffer.h"
#include "plan/census.h"
#include "plan/functions.h"
#include "record/fields/rows.h"

#define NONE UINT32_MAX /* in place of an index */

/* What a job does with a column, for the advice in messages. */
enum { USED_IN_ARITHMETIC = 1, USED_IN_COMPARING = 2, USED_OTHERWISE = 4 };

typedef struct {
  const Function *function; /* NULL for a field or a constant */
  uint32_t arguments[MAX_ARITY];
  uint32_t constant_offset, constant_size; /* in the projection's `constants` */
  ValueType type;
  bool on_doubles; /* the function takes its arguments as doubles */
  Type widest;     /* which of u64, i64 and f64 holds its values and their sums in binary output */
  bool is_key;     /* an Ordering reads it */
  unsigned uses;
  Census *census;   /* NULL unless classes of its values are watched */
  const char *name; /* for messages: "amount" in quotes, 3, or the expression as it was written */
} Column;

typedef struct {
  bool input_is_binary;
  uint8_t decimal_mark;
  Column *columns;
  Field *fields; /* for each column */
  uint32_t count;
  Buffer constants;    /* spelt with the input's decimal mark */
  uint32_t *field_ids; /* for each field of the input, 1 + its column, or 0 */
} Projection;

/* Each of these gives the column, which may have been there already. */
uint32_t projection_add_field(Projection *projection, Field field, const char *name);

/* `number` is a valid number within the limits, with a point for its mark. Beside binary input, one
 * that is all digits is an integer. */
uint32_t projection_add_number(Projection *projection, const char *number);

uint32_t projection_add_call(Projection *projection, const Function *function,
                             const uint32_t *arguments, const char *name);

/* The column of a field of the input, or NONE. */
uint32_t projection_find_field(const Projection *projection, uint32_t field);

/* Has classes of values watched in a column, if it is a field of text. */
void projection_watch(Projection *projection, uint32_t column, uint32_t classes);

static inline bool column_is_computed(const Projection *projection, uint32_t column) {
  return projection->fields[column].column == COMPUTED;
}

/* How a column's values are stored: as text, or as a binary type. */
static inline Type column_storage(const Projection *projection, uint32_t column) {
  return projection->fields[column].type;
}
