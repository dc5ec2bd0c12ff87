/* gsort's command line: GNU sort's, with the options for tables added. */
#pragma once

#include "cli/gnu_arguments.h"
#include "cli/gnu_keys.h"
#include "cli/job.h"
#include "cli/keys.h"

/* What a key means is known only once every option has been seen. */
typedef struct {
  const char *spelling;
  LineKey obsolescent; /* if that has is_obsolescent set, the key was written +POS -POS */
} WrittenKey;

/* What the options say. */
typedef struct {
  SortPlan plan;
  FileList files;
  WrittenKey *keys;
  uint32_t key_count;
  Modifiers modifiers; /* from -n, -r and the like */
  KeyOptions key_options;
  int check; /* 'c', 'C' or 0 */
  bool stable, says_keep;
} SortOptions;

SortOptions sort_options_parse(Job *job, int argc, char **argv);
