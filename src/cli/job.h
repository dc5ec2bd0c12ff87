/* A plan in the making. Every main goes through the same steps:
 *
 *   job_start
 *   options_take (cli/options.h), for each shared option
 *   job_add_key (cli/job_keys.h) and job_add_request (cli/job_aggregates.h), for each -k and -a
 *   job_mention, for each other column
 *   job_open (cli/job_input.h), which learns the layout of the first input
 *   job_ordering, job_set_aggregates, job_column and the like, to find the columns
 *   job_finish (cli/job_output.h), and job_finish_shards (cli/job_shards.h)
 *
 * Each ends the process on trouble. This file looks up columns. */
#pragma once

#include "cli/binding.h"
#include "cli/gnu_arguments.h"
#include "cli/requests.h"
#include "plan/operators.h"

typedef enum { TO_SAME, TO_CSV, TO_TSV, TO_RAW, TO_NPY } OutputForm;

/* A column of the batch that an operand stands for. */
typedef struct {
  uint32_t id;
  const char *modifiers; /* "" if there are none */
  const char *spelling;  /* of the operand */
  Span name;             /* in a header; empty if it has none */
  bool is_expression;
} FoundColumn;

/* One -a '(EXPR)=NAME'. */
typedef struct {
  Operand operand;
  uint32_t column; /* of the output stage, or NONE until it is bound */
  uint32_t requests_before, aggregates_before, names_before;
} Computed;

#define KEY_MODIFIER_LETTERS "bdfghiMnRrstV"

typedef struct {
  Plan plan;
  const char *help; /* the command's own part of --help */

  /* From the options. */
  InputOptions input;   /* input.separator is -t */
  Buffer group_list;    /* the Operands of -G */
  Buffer keys;          /* of -k */
  Buffer requests;      /* of -a */
  Buffer computed;      /* the others of -a */
  Buffer conditions;    /* the Expressions of --where */
  Buffer havings;       /* and of --having */
  Buffer selection;     /* the Operands of --select */
  bool mentions_column; /* other than in a condition or in --select */
  bool needs_fields;    /* for one of those */
  bool orders_groups;   /* by each key in turn */
  bool has_device;
  bool marks_time; /* a key or an operand has `:t`, or an expression reads a time */
  /* Values are read as version 1 of the state format has them: by --partial=1, or to go with the
   * first state. */
  bool as_version_1;
  bool reads_anew; /* that would make other state */
  OutputForm to;
  const Type *out_types;
  uint32_t out_type_count;
  /* The first shared option seen that GNU sort's lines have no use for, such as "--na". */
  const char *table_option;
  bool joins, merges;      /* --join, and greduce-by-key's --merge */
  FileList like;           /* --like */
  FileList earlier, later; /* --resume and --ahead */
  Shards shards;

  /* From job_open. */
  const Layout *layout; /* layout->dialect.form tells what is being read */
  const FoundColumn *groups;
  uint32_t group_count;
  Buffer found_keys;    /* the FoundColumns of -k, from job_ordering */
  bool follows_a_shard; /* that has written the header */

  /* The results. */
  Aggregate *aggregates;
  const char **result_names; /* in the header */
  uint32_t aggregate_count;
  bool hides_aggregate; /* the only one is there because an operator needs one */
  Buffer named;         /* the RowColumns of keys and results, which the output stage may name */
  Buffer stage_reads;   /* the batch's columns that it is given */
} Job;

void job_start(Job *job, Command command, const char *help);

/* These tell job_open of columns that will be looked up, since a name implies a header. */
void job_mention(Job *job, const Operand *operand);
void job_add_condition(Job *job, const char *text);

/* The same, but for the names that `is_other` claims, if it is given. They say whether any column
 * is left. A header that lacks a name will do if it has `or_else`. */
typedef bool NameTest(const Job *job, const char *name);
bool job_want(Job *job, const Operand *operand, NameTest *is_other);
bool job_want_terms(Job *job, const Expression *expression, const char *or_else,
                    NameTest *is_other);

/* The number of fields, if every record has as many; of the first line, for lines. */
uint32_t job_field_count(const Job *job);

/* The batch's column for a field, counted from 0, or for WHOLE_RECORD. */
uint32_t job_column_at(Job *job, uint32_t field);

/* Likewise for the only value of a record. If there are several, the message asks for `option`. */
uint32_t job_lone_column(Job *job, const char *option);

/* Appends the FoundColumns that an operand stands for. */
void job_find_all(Job *job, const Operand *operand, Buffer *found);

/* The same for -G. On lines, an open range runs to the end of each. */
void job_find_keys(Job *job, const Operand *operand, Buffer *found);

/* Whether it is a range such as `3-`, on lines that may differ in their number of fields. */
bool job_is_open_on_lines(const Job *job, const Operand *operand);

/* As job_find_all, where there must be just one. */
FoundColumn job_column(Job *job, const Operand *operand);

/* The range of fields that an item stands for, and the modifiers that are no part of a name. */
ColumnRef job_find_fields(const Job *job, const ColumnRef *column);

/* A field's name in the header; empty if it has none. */
Span job_field_name(const Job *job, uint32_t field);

/* Whether an operand is an expression, and not a name in the header that looks like one. */
bool job_is_expression(const Job *job, const Operand *operand);

/* Where there is no header, double quotes hold text. */
static inline bool job_takes_as_text(const Job *job, const Term *term) {
  return term->may_be_text && !job->layout->has_header;
}

/* Adds an expression to a projection, as bind_expression does, and gives its column. `find` gets
 * the job as its context; NULL finds the record's fields. */
uint32_t job_bind(Job *job, Projection *projection, const Expression *expression, uint32_t guard,
                  bool as_condition, ColumnFinder *find);

/* Notes what is done with one of the batch's columns, and gives how its values are stored. */
Type job_use(Job *job, uint32_t column, unsigned use);
