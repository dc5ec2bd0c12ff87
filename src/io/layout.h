/* The form of the input, as the options and its first lines show it. */
#pragma once

#include "io/head.h"
#include "io/input_options.h"
#include "io/npy.h"
#include "io/values.h"
#include "record/fields/rows.h"

typedef struct {
  const char *source_name;
  Dialect dialect;
  bool is_table;
  bool is_empty;         /* there is neither a header nor a record: any column may be asked for */
  uint32_t column_count; /* for lines, that of the first */
  const Field *binary_fields;  /* one for each column; NULL for text */
  NpyArray array;              /* of --npy */
  uint8_t decimal, lone_point; /* as in NumberStyle */
  Span line_end;               /* of the first line; empty if it has none */

  /* What comes before the first record, as it was read. */
  Span bom, separator_line, leading_lines, header, header_end;

  bool has_header;
  Values names; /* one more or one fewer than the columns, if one side has a trailing separator */
  uint64_t header_line;
  uint64_t better_header_line; /* a later line that has all the wanted names, or 0 */
} Layout;

/* Reads the head of `source` as far as its first record, and gives the place of that. `first` is
 * the layout of an earlier input, which this one must agree with, or NULL. Sets the source's
 * dialect and exact_bytes. Ends the process on trouble. */
Place layout_read(Layout *layout, const Layout *first, const InputOptions *options, Head *head,
                  Source *source);

/* Makes it the layout of binary records. */
void layout_set_types(Layout *layout, const Type *types, uint32_t count);

/* How the header differs from that of `first`, or NULL. */
const char *layout_header_difference(const Layout *layout, const Layout *first);

/* The header without its quotes, if a row that repeats it is an error; else empty. */
Span layout_bare_header(const Layout *layout);

/* A column for a message: its name in quotes, else its number. */
const char *layout_column_name(const Layout *layout, uint32_t column);
