/* A plan in the making. Every main goes through the same steps:
 *
 *   job_start
 *   options_take (cli/options.h), for each shared option; job_add_key (cli/job_keys.h), for each
 * -k; job_add_request (cli/job_aggregates.h), for each -a; job_mention, for each other column
 *   job_open (cli/job_input.h), which learns the layout of the first input
 *   job_ordering, job_set_aggregates, job_column and the like, to find the columns
 *   job_finish (cli/job_output.h), and job_finish_shards (cli/job_shards.h)
 *
 * Each ends the process on trouble. This file looks up columns. */
#pragma once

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

#define KEY_MODIFIER_LETTERS "bdfghiMnRrstV"

typedef struct {
  Plan plan;
  const char *help; /* the command's own part of --help */

  /* From the options. */
  InputOptions input;      /* input.separator is -t */
  Buffer group_list, keys; /* the Operands of -G and -k */
  Buffer requests;         /* of -a */
  Buffer conditions;       /* the Expressions of --where */
  bool mentions_column;    /* other than in a condition */
  bool has_device;
  bool marks_time; /* a key or an operand has `:t` */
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
  char *like;              /* --like */
  FileList earlier, later; /* --resume and --ahead */
  Shards shards;

  /* From job_open. */
  const Layout *layout; /* layout->dialect.form tells what is being read */
  const FoundColumn *groups;
  uint32_t group_count;
  bool follows_a_shard; /* that has written the header */

  /* The results. */
  Aggregate *aggregates;
  const char **result_names; /* in the header */
  uint32_t aggregate_count;
} Job;

void job_start(Job *job, Command command, const char *help);

/* These tell job_open of columns that will be looked up, since a name implies a header. */
void job_mention(Job *job, const Operand *operand);
void job_add_condition(Job *job, const char *text);

/* The number of fields, if every record has as many; of the first line, for lines. */
uint32_t job_field_count(const Job *job);

/* The batch's column for a field, counted from 0, or for WHOLE_RECORD. */
uint32_t job_column_at(Job *job, uint32_t field);

/* Likewise for the only value of a record. If there are several, the message asks for `option`. */
uint32_t job_lone_column(Job *job, const char *option);

/* Appends the FoundColumns that an operand stands for. */
void job_find_all(Job *job, const Operand *operand, Buffer *found);

/* The same where there must be just one. */
FoundColumn job_column(Job *job, const Operand *operand);

/* Adds an expression's columns to a projection, and gives the last. */
uint32_t job_add_expression(const Job *job, Projection *projection, const Expression *expression);

/* Notes what is done with one of the batch's columns, and gives how its values are stored. */
Type job_use(Job *job, uint32_t column, unsigned use);
