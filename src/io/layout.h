/* What the options say about the input, and what its first lines add to that. */
#pragma once

#include "io/head.h"
#include "io/values.h"
#include "record/fields/rows.h"

enum { NO_SEPARATOR = -1 };

typedef enum { HEADER_UNSAID, HEADER_PRESENT, HEADER_ABSENT } HeaderChoice;

/* A column that the command names: `a:r` is the name "a", or else "a:r". */
typedef struct {
  const char *name, *or_else; /* the second may be NULL */
} WantedName;

typedef struct {
  bool gnu_lines;   /* FORM_LINES, where only --skip and --comment apply */
  bool only_checks; /* gsort -c, which words one message differently */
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

  /* What the command wants of the input. */
  WantedName *names;
  uint32_t name_count;
  uint32_t columns_by_number; /* the highest number of a column, from 1; 0 if there is none */
  bool one_value;             /* it uses no column: each record is one value */
  bool streams;               /* it answers as records arrive */
} InputOptions;

typedef struct {
  const char *source_name;
  Dialect dialect;
  bool is_table;
  bool is_empty;         /* there is neither a header nor a record: any column may be asked for */
  uint32_t column_count; /* for lines, that of the first */
  const Field *binary_fields; /* one for each column; NULL for text */
  uint8_t decimal;
  Span line_end; /* of the first line; empty if it has none */

  /* What comes before the first record, as it was read. */
  Span bom, separator_line, leading_lines, header, header_end;

  bool has_header;
  Values names; /* one more or one fewer than the columns, if one side has a trailing separator */
  uint64_t header_line;
  uint64_t better_header_line; /* a later line that has all the wanted names, or 0 */
} Layout;

/* Whether the options say that the input is a table, binary apart. */
bool input_is_table(const InputOptions *options);

bool input_expects_header(const InputOptions *options);

/* Reads the head of `source` as far as its first record, and gives the place of that. `first` is
 * the layout of an earlier input, which this one must agree with, or NULL. Sets the source's
 * dialect and exact_bytes. Ends the process on trouble. */
Place layout_read(Layout *layout, const Layout *first, const InputOptions *options, Head *head,
                  Source *source);

/* Makes it the layout of binary records. */
void layout_set_types(Layout *layout, const Type *types, uint32_t count);

/* How the header differs from that of `first`, or NULL. */
const char *layout_header_difference(const Layout *layout, const Layout *first);

/* A column for a message: its name in quotes, else its number. */
const char *layout_column_name(const Layout *layout, uint32_t column);

/* Checks that every file can be read, and learns the layout from the first that is not empty. */
Inputs *inputs_start(const InputOptions *options, char *const *names, size_t count);

/* The same for files that follow another, whose layout is given. */
Inputs *inputs_start_like(const InputOptions *options, char *const *names, size_t count,
                          const Layout *layout);

const Layout *inputs_layout(const Inputs *inputs);

/* Makes it an error for a line to have more or fewer fields than the first. */
void inputs_demand_width(Inputs *inputs);
