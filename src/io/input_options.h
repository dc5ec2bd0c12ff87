/* What the command line says about the input. */
#pragma once

#include "record/numbers/number.h"

enum { NO_SEPARATOR = -1 };

typedef enum { HEADER_UNSAID, HEADER_PRESENT, HEADER_ABSENT } HeaderChoice;

/* A column that the command names: `a:r` is the name "a", or else "a:r". */
typedef struct {
  const char *name, *or_else; /* the second may be NULL */
} WantedName;

typedef struct {
  bool gnu_lines;   /* FORM_LINES, where only --skip, --skip-last and --comment apply */
  bool only_checks; /* gsort -c, which words one message differently */
  bool csv, tsv;
  HeaderChoice header;
  int separator; /* -t, or NO_SEPARATOR */
  uint8_t terminator;
  bool on_blanks; /* -W */
  Span comments;  /* see is_comment */
  uint64_t skip, skip_last;
  bool has_skip_last;
  bool pads, row_names;
  bool decompress;   /* whatever starts as gzip or zstd does */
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
  bool is_sorted;             /* so a row's place says nothing of what it is */
} InputOptions;

/* Whether the options say that the input is a table, binary apart. */
static inline bool input_is_table(const InputOptions *options) {
  return options->csv || options->tsv || options->header != HEADER_UNSAID || options->name_count ||
         options->separator != NO_SEPARATOR || options->row_names;
}

static inline bool input_expects_header(const InputOptions *options) {
  return options->header == HEADER_UNSAID
             ? options->csv || options->tsv || options->name_count || options->row_names
             : options->header == HEADER_PRESENT;
}
