/* A Plan in the making. Every main goes through the same steps:
 *
 *   job_start
 *   options_take, for each shared option; job_add_key (cli/job_keys.h), for each -k;
 *   job_add_request (cli/job_aggregates.h), for each -a; job_mention, for each other column
 *   that its own options name
 *   job_open, which learns the layout of the first input
 *   job_ordering, job_set_aggregates, job_field and the like, to fill in the plan
 *   job_finish, and job_finish_shards (cli/job_shards.h)
 *
 * Each ends the process on trouble. */
#pragma once

#include "cli/gnu_arguments.h"
#include "cli/requests.h"
#include "io/layout.h"
#include "plan/plan.h"

typedef enum { TO_SAME, TO_CSV, TO_TSV, TO_RAW, TO_NPY } OutputForm;

/* A column of -G, with ranges spelt out. */
typedef struct {
  uint32_t field;
  const char *modifiers; /* among KEY_MODIFIER_LETTERS; "" if there are none */
  const char *spelling;
} GroupColumn;

#define KEY_MODIFIER_LETTERS "bdfghiMnRrstV"

typedef struct Job {
  Plan plan;
  const char *help; /* the command's own part of --help */

  /* From the options. */
  InputOptions input; /* input.separator is -t */
  ColumnList group_list;
  ColumnList keys;   /* -k */
  Request *requests; /* -a */
  uint32_t request_count;
  bool mentions_column, has_device;
  OutputForm to;
  const Type *out_types;
  uint32_t out_type_count;
  /* The first shared option seen that GNU sort's lines have no use for, such as "--na". */
  const char *table_option;
  bool joins;              /* --join */
  char *like;              /* --like */
  FileList earlier, later; /* --resume and --ahead */

  /* From job_open. */
  const Layout *layout; /* layout->dialect.form tells what is being read */
  const GroupColumn *groups;
  uint32_t group_count;
  bool follows_a_shard; /* that has written the header */

  uint32_t *field_numbers;      /* for each column, 1 + its index in plan.fields, or 0 */
  const char **aggregate_names; /* in the header; one for each of plan.aggregates */
} Job;

void job_start(Job *job, Command command, const char *help);

/* Tells job_open of a column that will be looked up, since a name implies a header. */
void job_mention(Job *job, const ColumnRef *column);

/* Whether the options so far leave gsort reading lines as GNU sort does: nothing says table or
 * binary, no column is named, and there is no -G and no --to. */
bool job_reads_gnu_lines(const Job *job);

/* Checks that every file can be read, with none meaning standard input; opens the first; and looks
 * up the columns of -G. Sets plan.inputs and plan.style. */
void job_open(Job *job, char *const *files, size_t file_count);

/* The number of columns, if every record has as many; of the first line, for lines. */
uint32_t job_column_count(const Job *job);

/* The index in plan.fields of a column, counted from 0, or of WHOLE_RECORD. */
uint32_t job_field_at(Job *job, uint32_t column);

/* Likewise for a name or a number. */
uint32_t job_field(Job *job, const ColumnRef *column);

/* Likewise for the only value of a record. If there are several, the message asks for `option`. */
uint32_t job_lone_field(Job *job, const char *option);

/* The range of columns that an item stands for, and the modifiers that are no part of a name. */
ColumnRef job_find(const Job *job, const ColumnRef *column);

/* Adds a result that has no operand, such as gsort's "count" or "index", under that header. */
void job_add_aggregate(Job *job, const char *operation, const char *name);

typedef enum {
  WRITE_RECORDS, /* each record, followed by the results, if any */
  WRITE_RESULTS, /* the results alone */
  WRITE_GROUPS   /* the columns of -G, then the results */
} Written;

/* Works out plan.output. */
const Plan *job_finish(Job *job, Written written);
