/* The table of functions. */
#include "plan/functions.h"

#include <string.h>
#include <strings.h>

/* clang-format off */
const Function FUNCTIONS[] = {
  {"<",        "Tt",  YIELDS_TRUTH,         OP_LESS, "two numbers, two times or two texts", NULL},
  {"<",        "tT",  YIELDS_TRUTH,         OP_LESS, NULL, NULL},
  {"<",        "Nn",  YIELDS_TRUTH,         OP_LESS, NULL, NULL},
  {"<",        "nN",  YIELDS_TRUTH,         OP_LESS, NULL, NULL},
  {"<",        "XX",  YIELDS_TRUTH,         OP_LESS, NULL, NULL},
  {"and",      "bb",  YIELDS_TRUTH,         OP_AND, "two conditions", NULL},
  {"or",       "bb",  YIELDS_TRUTH,         OP_OR, "two conditions", NULL},
  {"not",      "b",   YIELDS_TRUTH,         OP_NOT, "a condition", NULL},
  {"is null",  "a",   YIELDS_TRUTH,         OP_IS_NULL, "a value", NULL},
  {"if",       "bTu", YIELDS_TIME,          OP_CHOOSE, "if(CONDITION, VALUE, OTHER)", NULL},
  {"if",       "buT", YIELDS_TIME,          OP_CHOOSE, NULL, NULL},
  {"if",       "bNv", YIELDS_NUMBER,        OP_CHOOSE, NULL, NULL},
  {"if",       "bvN", YIELDS_NUMBER,        OP_CHOOSE, NULL, NULL},
  {"if",       "bss", YIELDS_TEXT,          OP_CHOOSE, NULL, NULL},
  {"coalesce", "aa",  YIELDS_WINNER,        OP_CHOOSE, "coalesce(VALUE, OTHER...)", NULL},

  {"+",        "uD",  YIELDS_TIME,          OP_ADD_DURATION, "two numbers, or a time and a duration such as 90s", NULL},
  {"+",        "nn",  YIELDS_NUMBER,        OP_ADD, NULL, NULL},
  {"-",        "uD",  YIELDS_TIME,          OP_SUBTRACT_DURATION, "two numbers, two times, or a time and a duration such as 90s", NULL},
  {"-",        "Tu",  YIELDS_SIGNED_NUMBER, OP_SUBTRACT_TIMES, NULL, NULL},
  {"-",        "uT",  YIELDS_SIGNED_NUMBER, OP_SUBTRACT_TIMES, NULL, NULL},
  {"-",        "FF",  YIELDS_SIGNED_NUMBER, OP_SUBTRACT_FIELDS, NULL, NULL},
  {"-",        "nn",  YIELDS_SIGNED_NUMBER, OP_SUBTRACT, NULL, NULL},
  {"-",        "n",   YIELDS_SIGNED_NUMBER, OP_NEGATE, NULL, NULL},
  {"*",        "nn",  YIELDS_NUMBER,        OP_MULTIPLY, "two numbers", NULL},
  {"/",        "nn",  YIELDS_DOUBLE,        OP_DIVIDE, "two numbers", NULL},
  {"%",        "nn",  YIELDS_DECIMAL,       OP_REMAINDER, "two numbers", NULL},
  {"&",        "nn",  YIELDS_DECIMAL,       OP_BITWISE_AND, "two integers", NULL},
  {"abs",      "n",   YIELDS_NUMBER,        OP_ABS, "abs(NUMBER)", NULL},
  {"sqrt",     "n",   YIELDS_DOUBLE,        OP_SQRT, "sqrt(NUMBER)", NULL},
  {"ln",       "n",   YIELDS_DOUBLE,        OP_LN, "ln(NUMBER)", NULL},
  {"log10",    "n",   YIELDS_DOUBLE,        OP_LOG10, "log10(NUMBER)", NULL},
  {"exp",      "n",   YIELDS_DOUBLE,        OP_EXP, "exp(NUMBER)", NULL},
  {"floor",    "nn",  YIELDS_DECIMAL,       OP_FLOOR, "floor(NUMBER)", "1"},
  {"ceil",     "nn",  YIELDS_DECIMAL,       OP_CEILING, "ceil(NUMBER)", "1"},
  {"round",    "np",  YIELDS_DECIMAL,       OP_ROUND, "round(NUMBER[, PLACES]), with constant PLACES", "0"},
  {"bin",      "tD",  YIELDS_TIME,          OP_BIN_TIME, "bin(NUMBER, WIDTH) or bin(TIME, DURATION), as in bin(day, 1mo)", NULL},
  {"bin",      "nn",  YIELDS_DECIMAL,       OP_FLOOR, NULL, NULL},
  {"least",    "Tu",  YIELDS_WINNER,        OP_LESS_EQUAL, "least(VALUE, OTHER...), of numbers or of times", NULL},
  {"least",    "uT",  YIELDS_WINNER,        OP_LESS_EQUAL, NULL, NULL},
  {"least",    "vv",  YIELDS_WINNER,        OP_LESS_EQUAL, NULL, NULL},
  {"greatest", "Tu",  YIELDS_WINNER,        OP_GREATER_EQUAL, "greatest(VALUE, OTHER...), of numbers or of times", NULL},
  {"greatest", "uT",  YIELDS_WINNER,        OP_GREATER_EQUAL, NULL, NULL},
  {"greatest", "vv",  YIELDS_WINNER,        OP_GREATER_EQUAL, NULL, NULL},

  {"like",     "ssQ", YIELDS_TRUTH,         OP_LIKE, "TEXT like 'PATTERN' [escape 'C']", "''"},
  {"ilike",    "ffQ", YIELDS_TRUTH,         OP_LIKE, "TEXT ilike 'PATTERN' [escape 'C']", "''"},
  {"length",   "s",   YIELDS_INTEGER,       OP_LENGTH, "length(TEXT)", NULL},
  {"lower",    "s",   YIELDS_TEXT,          OP_LOWER, "lower(TEXT)", NULL},
  {"upper",    "s",   YIELDS_TEXT,          OP_UPPER, "upper(TEXT)", NULL},
  {"substr",   "snn", YIELDS_TEXT,          OP_SUBSTRING, "substr(TEXT, FROM[, LENGTH])", "4294967295"},
  {"split",    "ssn", YIELDS_TEXT,          OP_SPLIT, "split(TEXT, 'SEPARATOR', N)", NULL},
  {"concat",   "ss",  YIELDS_TEXT,          OP_CONCAT, "concat(TEXT, MORE...)", NULL},

  {"time",     "aQ",  YIELDS_TIME,          OP_TO_TIME, "time(VALUE[, 'FORMAT'])", "''"},
  {"epoch",    "t",   YIELDS_SIGNED_NUMBER, OP_EPOCH, "epoch(TIME)", NULL},
  {"year",     "t",   YIELDS_INTEGER,       OP_YEAR, "year(TIME)", NULL},
  {"month",    "t",   YIELDS_INTEGER,       OP_MONTH, "month(TIME)", NULL},
  {"day",      "t",   YIELDS_INTEGER,       OP_DAY, "day(TIME)", NULL},
  {"hour",     "t",   YIELDS_INTEGER,       OP_HOUR, "hour(TIME)", NULL},
  {"minute",   "t",   YIELDS_INTEGER,       OP_MINUTE, "minute(TIME)", NULL},
  {"weekday",  "t",   YIELDS_INTEGER,       OP_WEEKDAY, "weekday(TIME)", NULL},
  {0},
};
/* clang-format on */

const Function *function_named(const char *name, size_t size) {
  for (const Function *function = FUNCTIONS; function->name; function++)
    if (strlen(function->name) == size && !strncasecmp(function->name, name, size))
      return function;
  return NULL;
}
