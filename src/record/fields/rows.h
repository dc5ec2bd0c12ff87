/* A batch of records, with the values of the fields that a job reads. */
#pragma once

#include "record/fields/csv.h"
#include "record/numbers/number.h"

/* The column of a field that is the whole record, without its line end and outer blanks. */
#define WHOLE_RECORD UINT32_MAX

/* The same of a column that is in no record, being a constant or the result of a function. */
#define COMPUTED (UINT32_MAX - 1)

/* The same of a line's last field. */
#define LAST_FIELD (UINT32_MAX - 2)

/* Where the values of one of a batch's columns come from, and how they are stored. */
typedef struct {
  uint32_t column; /* from 0 */
  uint32_t offset; /* in a binary record */
  Type type;
  /* Of an open range of keys, on lines that differ in length. */
  bool is_optional; /* a line may end before it */
  bool runs_to_end; /* the fields after it are part of its value */
} Field;

/* Strings by number: each where its span says, or without spans evenly spaced and of one size. */
typedef struct {
  const Span *spans;
  const uint8_t *first;
  uint32_t stride, size;
} Strings;

RECORD_HOT Span string_at(const Strings *strings, size_t i) {
  return strings->spans ? strings->spans[i]
                        : span_of(strings->first + i * strings->stride, strings->size);
}

typedef struct {
  Dialect dialect;
  const NumberStyle *style, *plain_style; /* the second is that of computed values */
  const Field *fields;                    /* one for each column */
  Strings records;                        /* with their line ends */
  const Span *values;  /* `stride` for each column, trimmed and unquoted; NULL if all are binary */
  const uint8_t *bare; /* marks rows of bare separators; NULL if there are none */
  size_t count, stride;
} Rows;

RECORD_HOT Span row_value(const Rows *rows, uint32_t field, size_t row) {
  if (rows->values)
    return rows->values[field * rows->stride + row];
  return span_of(rows->records.first + row * rows->records.stride + rows->fields[field].offset,
                 rows->fields[field].type.size);
}

RECORD_HOT bool row_is_bare(const Rows *rows, size_t row) { return rows->bare && rows->bare[row]; }

/* The indexes of a batch's rows in the whole input, counted up or down from `first`. */
typedef struct {
  uint64_t first, step;
  const uint32_t *selection; /* the steps to each row; NULL unless some were filtered out */
} RowNumbers;

RECORD_HOT uint64_t row_number(const RowNumbers *numbers, size_t row) {
  return numbers->first + (numbers->selection ? numbers->selection[row] : row) * numbers->step;
}
