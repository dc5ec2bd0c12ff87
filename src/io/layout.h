/* What the options say about the input, and what its first lines add to that. */
#ifndef GFILTERS_IO_LAYOUT_H
#define GFILTERS_IO_LAYOUT_H

#include "io/source.h"
#include "record/number.h"

enum { NO_SEPARATOR = -1 };

typedef enum { HEADER_UNSAID, HEADER_PRESENT, HEADER_ABSENT } HeaderChoice;

typedef struct {
  bool gnu_lines; /* FORM_LINES, with nothing looked at */
  bool csv, tsv;
  HeaderChoice header;
  int separator; /* -t, or NO_SEPARATOR */
  uint8_t terminator;
  const char *comment;
  uint64_t skip;
  const Type *types; /* -B */
  uint32_t type_count;
  bool npy;
  NumberStyle style; /* with a decimal mark of 0 if the input is to show it */
  /* The columns that the command names. */
  const char **names;
  uint32_t name_count;
  bool one_value; /* the command uses no column: each record is one value */
} InputOptions;

typedef struct {
  Dialect dialect;
  bool is_table;
  bool is_empty; /* there is neither a header nor a record, so any column may be asked for */
  uint32_t column_count; /* for lines, that of the first */
  const Type *types;     /* binary: one for each column */
  const Span *names;     /* one for each column, or NULL without a header */
  uint8_t decimal;
  /* What comes before the first record, as it was read. */
  Span bom, separator_line, leading_lines;
  Span header, header_end;
  uint64_t header_line;
  Span line_end; /* of the first line */
} Layout;

/* Checks that every file can be read, and learns the layout from the first that is not empty. */
Inputs *inputs_start(const InputOptions *options, char *const *names, size_t count);

const Layout *inputs_layout(const Inputs *inputs);

/* The name of the input that gave the layout. */
const char *inputs_layout_name(const Inputs *inputs);

#endif
