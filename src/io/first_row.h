/* The first row of a table: where it lies beneath any title, and what separates its fields. */
#pragma once

#include "io/head.h"
#include "io/input_options.h"
#include "io/values.h"

typedef struct {
  HeadRecord record;
  Dialect dialect; /* FORM_BLANKS if the table has no separator; its width is not set */
  Values values;
  uint64_t better_line; /* where the wanted names are, if this row lacks them; else 0 */
} FirstRow;

/* `line_ends` is a dialect that says only how lines end. Ends the process if the row is damaged or
 * two separators are plausible. */
FirstRow first_row_find(Head *head, Place start, const InputOptions *options,
                        const Dialect *line_ends, bool is_header);

/* The record at `start`, whatever its separator. */
HeadRecord first_row_record(Head *head, Place start, const InputOptions *options,
                            const Dialect *line_ends);

/* The values of the next row that has any, which `place` moves past. At the end of the input,
 * there is a width of 0. */
Values next_row(Head *head, Place *place, const Dialect *dialect);

/* Whether a value reads as a number with that decimal mark. */
bool is_number_with(const NumberStyle *style, uint8_t decimal, Span value);

/* Whether any value does, with either usual mark. */
bool holds_number(const NumberStyle *style, const Values *values);
