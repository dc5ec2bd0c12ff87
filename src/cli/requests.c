#include "cli/requests.h"

#include "base/quote.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_QUANTILE_SCALE = 18 };

static bool is_named(const Operation *operation, const char *name) {
  return strcmp(operation->name, name) == 0;
}

static const char *parameter_form(const Operation *operation) {
  return is_named(operation, "p")                                      ? "NN"
         : is_named(operation, "ntile") || operation_shifts(operation) ? "N"
                                                                       : "";
}

static bool is_spelt(const Operation *operation, const char *spelling) {
  size_t size = strlen(operation->name);
  return strncmp(spelling, operation->name, size) == 0 &&
         (spelling[size] ? *parameter_form(operation) && is_digit((uint8_t)spelling[size])
                         : !*parameter_form(operation) || operation_shifts(operation));
}

/* What other tools call our operations, each name between spaces. */
static const struct {
  const char *ours, *theirs;
} OTHER_NAMES[] = {
    {"count", " n len size cumcount "},
    {"sum", " total cumsum "},
    {"prod", " product cumprod "},
    {"min", " minimum cummin rank "},
    {"max", " maximum cummax "},
    {"mean", " avg average "},
    {"var", " variance svar var_samp "},
    {"sd", " std stdev stddev sstdev stddev_samp "},
    {"pvar", " varp var_pop pvariance "},
    {"psd", " stdevp pstdev stddev_pop "},
    {"skew", " skewness pskew "},
    {"kurt", " kurtosis pkurt "},
    {"cov", " covar covariance scov covar_samp "},
    {"corr", " cor correl correlation pearson ppearson spearson "},
    {"p25", " q1 "},
    {"median", " q2 "},
    {"p75", " q3 "},
    {"p95", " perc percentile quantile percentile_cont "},
    {"mad", " madraw "},
    {"delta", " diff "},
    {"lag", " shift prev previous "},
    {"lead", " next "},
    {"nunique", " countunique count_distinct distinct_count n_distinct n_unique "},
    {"list", " collapse group_concat string_agg listagg array_agg "},
    {"distinct", " unique uniq "},
    {"argmin", " idxmin "},
    {"argmax", " idxmax "},
    {"median,count,mean,sd,min,max", " desc describe summary "},
    {"average", " avg mean "},
    {"dense", " dense_rank "},
    {"ordinal", " row_number first "},
    {"percent", " percent_rank "},
    {"cume", " cume_dist "},
};

static const Operation *find_operation(Command command, const char *spelling) {
  /* Whether gscan has --whole, which takes those of a reduction, is not yet known. */
  unsigned commands = command == COMMAND_SCAN ? COMMAND_SCAN | COMMAND_REDUCE : command;
  for (const Operation *operation = OPERATIONS; operation->name; operation++)
    if (operation->commands & commands && is_spelt(operation, spelling))
      return operation;
  return NULL;
}

/* What to write in this command for another tool's name, or for ours in capitals; or NULL. */
static const char *our_name(Command command, const char *spelling) {
  char *lower = formatted("%s", spelling);
  for (char *at = lower; *at; at++)
    *at = *at >= 'A' && *at <= 'Z' ? (char)(*at - 'A' + 'a') : *at;
  if (find_operation(command, lower))
    return lower;
  const char *word = formatted(" %s ", lower);
  for (size_t i = 0; i < sizeof OTHER_NAMES / sizeof *OTHER_NAMES; i++) {
    const char *ours = OTHER_NAMES[i].ours;
    if (strstr(OTHER_NAMES[i].theirs, word) &&
        find_operation(command, formatted("%.*s", (int)strcspn(ours, ","), ours)))
      return ours;
  }
  return NULL;
}

static _Noreturn void reject_operation(Command command, const char *spelling) {
  const char *list = "";
  if (strpbrk(spelling, "(*/+<>"))
    fatal("-a: %s is no operation; write sum:COL, sum:(EXPR), or for a computed column (EXPR)=NAME",
          quoted_string(spelling));
  if (command != COMMAND_RANK && (!strcmp(spelling, "rank") || !strcmp(spelling, "dense_rank")))
    fatal("-a: unknown operation %s; grank gives ranks", quoted_string(spelling));
  const char *noun = command == COMMAND_RANK ? "method" : "operation";
  const char *ours = our_name(command, spelling);
  if (ours)
    fatal("-a: unknown %s %s; write %s", noun, quoted_string(spelling),
          printable(ours, strlen(ours)));
  for (const Operation *each = OPERATIONS; each->name; each++)
    if (each->commands & command)
      list = formatted("%s %s%s", list, each->name, parameter_form(each));
  fatal("-a: unknown %s %s; there are%s", noun, quoted_string(spelling), list);
}

static void parse_percentage(Aggregate *aggregate, const char *spelling) {
  bool in_fraction = false;
  const char *at = spelling + 1;
  aggregate->parameter_scale = 2;
  for (; aggregate->parameter <= POWERS_OF_TEN[aggregate->parameter_scale]; at++) {
    if (*at == '.' && !in_fraction && at[1]) {
      in_fraction = true;
    } else if (is_digit((uint8_t)*at) && aggregate->parameter_scale < MAX_QUANTILE_SCALE) {
      aggregate->parameter = aggregate->parameter * 10 + (uint64_t)(*at - '0');
      aggregate->parameter_scale += in_fraction;
    } else if (!*at) {
      return;
    } else {
      break;
    }
  }
  fatal("-a: %s is not a percentile from p0 to p100, with up to %d decimals",
        quoted_string(spelling), MAX_QUANTILE_SCALE - 2);
}

/* It is 1 if the name has none. */
static void parse_count(Aggregate *aggregate, const char *spelling, const char *things) {
  const char *name = aggregate->operation->name, *digits = spelling + strlen(name);
  char *end;
  errno = 0;
  aggregate->parameter = strtoull(*digits ? digits : "1", &end, 10);
  if (*end || errno || aggregate->parameter == 0)
    fatal("-a: %s needs a whole number of %s from 1, as in %s4", quoted_string(spelling), things,
          name);
}

static Method parse_method(Command command, const char *spelling) {
  const Operation *operation = find_operation(command, spelling);
  if (!operation)
    reject_operation(command, spelling);
  Aggregate aggregate = {.operation = operation, .column = NONE};
  if (is_named(operation, "median"))
    aggregate.parameter = 5, aggregate.parameter_scale = 1;
  else if (is_named(operation, "p"))
    parse_percentage(&aggregate, spelling);
  else if (is_named(operation, "ntile"))
    parse_count(&aggregate, spelling, "tiles");
  else if (operation_shifts(operation))
    parse_count(&aggregate, spelling, "records");
  return (Method){aggregate, spelling};
}

/* Here a parenthesis always starts an expression, so its trouble need not wait. */
static Operand parse_operand(const char **text) {
  Operand operand = operand_parse(text, ",=", "st", "-a");
  if (operand.expression.trouble && *operand.text == '(')
    fatal("%s", operand.expression.trouble);
  return operand;
}

Request request_parse(Command command, const char *text) {
  Request request = {0};
  const char *at = text;
  for (;; at++) {
    size_t size = strcspn(at, ",:=");
    request.methods = reallocate(request.methods, request.method_count + 1, sizeof(Method));
    request.methods[request.method_count++] = parse_method(command, unquoted(at, size));
    at += size;
    if (*at != ',')
      break;
  }
  while (*at && *at != '=') {
    at++;
    request.operands = reallocate(request.operands, request.operand_count + 1, sizeof(Operand));
    request.operands[request.operand_count++] = parse_operand(&at);
  }
  if (*at == '=' && !at[1])
    fatal("-a: %s: a name is missing after \"=\"", printable(text, strlen(text)));
  request.names = *at ? at + 1 : NULL;
  return request;
}
