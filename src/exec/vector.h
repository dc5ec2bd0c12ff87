/* The values of one column of a batch, in whichever forms are asked of it. Each is made once. */
#pragma once

#include "exec/column_steps.h"
#include "exec/spelling.h"

/* It starts as strings, exact numbers, doubles, truths or times. A value that is missing is an
 * empty string, a number without TRAIT_PRESENT, NaN, TRUTH_UNKNOWN, or a time of NO_SECONDS. */
typedef struct Vector {
  Worker *worker;
  size_t count;
  const InputPlan *input;
  Type storage;    /* of the strings */
  bool is_ours;    /* we spelt them, in the plain style */
  bool is_checked; /* they are known to be within the limits on numbers */
  uint32_t column; /* to blame for a value that is no number */

  bool has_strings, has_range;
  Strings strings;
  const Number *numbers;
  ExactColumn exact;
  const double *doubles;
  const Truth *truths;
  const Time *times;
  TimeCut cut; /* of the times */

  const TimeStyle *time_style; /* if set, the numbers are the seconds of the times in the strings */
  struct Vector *as_times;
} Vector;

/* For strings that have been checked, as those of a group's state have. */
Vector vector_of_strings(Worker *worker, size_t count, const InputPlan *input, Strings strings,
                         Type storage, bool is_ours);

/* These have the worker, count and input of `like`. The limbs need be normal only if they are to be
 * operated on. */
Vector vector_of_exact(const Vector *like, ExactColumn exact);
Vector vector_of_doubles(const Vector *like, const double *doubles);

/* The same strings, read as times for their numbers. With a NULL style, the vector itself. */
Vector *vector_as_times(Vector *vector, const TimeStyle *style);

Strings vector_strings(Vector *vector);
const Number *vector_numbers(Vector *vector, NumberUse use);
ExactColumn vector_exact(Vector *vector);
const double *vector_doubles(Vector *vector);

/* The limbs that the strings need as exact numbers, before those are made. */
LimbRange vector_range(Vector *vector);

/* These get such forms ready along with those of other columns. The vector is unfit for use until
 * the steps are finished. The second does nothing unless the first has been done for arithmetic. */
void vector_ask_numbers(Vector *vector, NumberUse use, ColumnSteps *steps);
void vector_ask_exact(Vector *vector, ColumnSteps *steps);

/* Of a vector that has them, or whose strings are times that we spelt. */
const Time *vector_times(Vector *vector);

/* Any values as times. `format` is in host memory, or NULL. */
const Time *read_times(Vector *vector, const TimeFormat *format, TimeSpellings spellings);

/* The values as the functions on text take them: binary numbers are spelt, and any that is missing
 * is empty. */
Strings vector_texts(Vector *vector);

/* One of the strings, as a copy in host memory. */
Span vector_fetch(Vector *vector, size_t row);

static inline const Zone *time_zone_on(Worker *worker, const InputPlan *input) {
  return worker_constant(worker, input->times.zone,
                         input->times.zone ? input->times.zone->size : 0);
}

/* The device's copy of the input's style of numbers, or of the plain one. */
const NumberStyle *number_style(Worker *worker, const InputPlan *input, bool is_ours);

static inline const NumberStyle *time_style_on(Worker *worker, const TimeStyle *style) {
  return worker_constant(worker, style, style->size);
}

static inline const NumberStyle *vector_style(const Vector *vector) {
  if (vector->time_style)
    return time_style_on(vector->worker, vector->time_style);
  return number_style(vector->worker, vector->input, vector->is_ours);
}

/* The values as a result of `type`. As text with no `precision`, they stay as spelt. */
Result vector_result(Vector *vector, Type type, int precision);

/* Room for exact numbers, which is charged to the worker. */
ExactColumn take_exact(Worker *worker, size_t count, LimbRange range);

/* Numbers as limbs over a range that holds them all. */
ExactColumn spread_numbers(Worker *worker, size_t count, const Number *numbers, Strings strings,
                           LimbRange range);

/* The least range that holds both. */
LimbRange ranges_covered(LimbRange a, LimbRange b);

/* Exact arithmetic on numbers of one radix. A fault blames `column`; with NONE there are none. */
ExactColumn operate_exactly(Worker *worker, size_t count, Operator kind, ExactColumn left,
                            ExactColumn right, uint32_t column);

/* Multiplies likewise, with no faults. `*product` is ready once the steps are finished. */
void ask_product(ColumnSteps *steps, ExactColumn left, ExactColumn right, ExactColumn *product);
