/* The options of all four commands. A main lists them for getopt_long beside its own, and hands
 * each one it does not know to `options_take`. */
#pragma once

#include "cli/job.h"

#include <getopt.h>

enum {
  OPTION_HELP = 256,
  OPTION_VERSION,
  OPTION_BUFFER_SIZE,
  OPTION_PARALLEL,
  OPTION_CSV,
  OPTION_TSV,
  OPTION_NO_HEADER,
  OPTION_COMMENT,
  OPTION_SKIP,
  OPTION_SKIP_LAST,
  OPTION_PAD,
  OPTION_ROW_NAMES,
  OPTION_DECOMPRESS,
  OPTION_NPY,
  OPTION_TO,
  OPTION_OUT_TYPE,
  OPTION_NA,
  OPTION_DECIMAL,
  OPTION_THOUSANDS,
  OPTION_TIME_FORMAT,
  OPTION_TIME_ZONE,
  OPTION_DEVICE,
  OPTION_STATS,
  OPTION_PROGRESS,
  OPTION_LIKE,
  OPTION_PARTIAL,
  OPTION_RESUME,
  OPTION_AHEAD,
  OPTION_JOIN,
  OPTION_WHERE,
  OPTION_HAVING,
  OPTION_SELECT,
  OPTION_OWN /* a command numbers its own long options from here */
};

#define SHARED_SHORT_OPTIONS "B:G:Ho:p:S:t:T:Wz"

/* clang-format off */
#define LONG_OPTIONS_FROM_GNU                                                                      \
  {"buffer-size", required_argument, NULL, OPTION_BUFFER_SIZE},                                    \
  {"field-separator", required_argument, NULL, 't'},                                               \
  {"help", no_argument, NULL, OPTION_HELP},                                                        \
  {"output", required_argument, NULL, 'o'},                                                        \
  {"parallel", required_argument, NULL, OPTION_PARALLEL},                                          \
  {"temporary-directory", required_argument, NULL, 'T'},                                           \
  {"version", no_argument, NULL, OPTION_VERSION},                                                  \
  {"zero-terminated", no_argument, NULL, 'z'}

#define LONG_OPTIONS_BEYOND_GNU                                                                    \
  {"binary", required_argument, NULL, 'B'},                                                        \
  {"comment", required_argument, NULL, OPTION_COMMENT},                                            \
  {"csv", no_argument, NULL, OPTION_CSV},                                                          \
  {"decimal", required_argument, NULL, OPTION_DECIMAL},                                            \
  {"dec", required_argument, NULL, OPTION_DECIMAL}, /* as before --decompress */                   \
  {"decompress", no_argument, NULL, OPTION_DECOMPRESS},                                            \
  {"device", required_argument, NULL, OPTION_DEVICE},                                              \
  {"group", required_argument, NULL, 'G'},                                                         \
  {"header", no_argument, NULL, 'H'},                                                              \
  {"like", required_argument, NULL, OPTION_LIKE},                                                  \
  {"na", required_argument, NULL, OPTION_NA},                                                      \
  {"no-header", no_argument, NULL, OPTION_NO_HEADER},                                              \
  {"npy", no_argument, NULL, OPTION_NPY},                                                          \
  {"out-type", required_argument, NULL, OPTION_OUT_TYPE},                                          \
  {"pad", no_argument, NULL, OPTION_PAD},                                                          \
  {"partial", optional_argument, NULL, OPTION_PARTIAL},                                                  \
  {"precision", required_argument, NULL, 'p'},                                                     \
  {"progress", optional_argument, NULL, OPTION_PROGRESS},                                          \
  {"row-names", no_argument, NULL, OPTION_ROW_NAMES},                                              \
  {"select", required_argument, NULL, OPTION_SELECT},                                              \
  {"skip", required_argument, NULL, OPTION_SKIP},                                                  \
  {"sk", required_argument, NULL, OPTION_SKIP}, /* these two as before --skip-last */              \
  {"ski", required_argument, NULL, OPTION_SKIP},                                                   \
  {"skip-last", required_argument, NULL, OPTION_SKIP_LAST},                                        \
  {"stats", no_argument, NULL, OPTION_STATS},                                                      \
  {"thousands", required_argument, NULL, OPTION_THOUSANDS},                                        \
  {"time-format", required_argument, NULL, OPTION_TIME_FORMAT},                                    \
  {"time-zone", required_argument, NULL, OPTION_TIME_ZONE},                                        \
  /* These were short for --time-format before there was --time-zone. */                           \
  {"ti", required_argument, NULL, OPTION_TIME_FORMAT},                                             \
  {"tim", required_argument, NULL, OPTION_TIME_FORMAT},                                            \
  {"time", required_argument, NULL, OPTION_TIME_FORMAT},                                           \
  {"time-", required_argument, NULL, OPTION_TIME_FORMAT},                                          \
  {"to", required_argument, NULL, OPTION_TO},                                                      \
  {"tsv", no_argument, NULL, OPTION_TSV},                                                          \
  {"where", required_argument, NULL, OPTION_WHERE},                                                \
  {"whitespace", no_argument, NULL, 'W'}

/* For gscan and grank. */
#define SHARD_LONG_OPTIONS                                                                         \
  {"ahead", required_argument, NULL, OPTION_AHEAD},                                                \
  {"join", no_argument, NULL, OPTION_JOIN},                                                        \
  {"resume", required_argument, NULL, OPTION_RESUME}
/* clang-format on */

/* For all but gsort. */
#define SHARED_LONG_OPTIONS                                                                        \
  LONG_OPTIONS_FROM_GNU, LONG_OPTIONS_BEYOND_GNU, {                                                \
    "having", required_argument, NULL, OPTION_HAVING                                               \
  }

/* Takes one result of getopt_long: a shared option, or '?' after getopt's own message. --help
 * prints job->help and then the shared options. Ends the process on a bad argument. */
void options_take(Job *job, int option, const char *argument);

/* For job_open: refuses shared options that contradict each other, and fills in defaults. */
void options_finish(Job *job);

const char *command_name(Command command);

/* Refuses two options that were both given. */
void options_exclude(bool both_given, const char *option, const char *other);

/* Writes "Try 'NAME --help' for more information." and leaves with EXIT_TROUBLE. */
_Noreturn void options_fail(void);

/* The whole number, from 0, that an option such as "--limit" was given. */
uint64_t option_count(const char *option, const char *argument);

/* What --time-format was given, compiled with the names of the current locale. */
const TimeFormat *option_time_format(const char *argument);

/* The index of the argument among `choices`, which end with NULL. It may be abbreviated. */
size_t option_choice(const char *option, const char *argument, const char *const *choices);
