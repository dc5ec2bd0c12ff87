/* All the input files of a job, and the layout that they share. */
#pragma once

#include "io/layout.h"

typedef struct Inputs Inputs;

/* Checks that every file can be read, and learns the layout from the first that is not empty. */
Inputs *inputs_start(const InputOptions *options, char *const *names, size_t count);

/* The same for files that follow another, whose layout is given. */
Inputs *inputs_start_like(const InputOptions *options, char *const *names, size_t count,
                          const Layout *layout);

const Layout *inputs_layout(const Inputs *inputs);

/* Makes it an error for a line to have more or fewer fields than the first. */
void inputs_demand_width(Inputs *inputs);

size_t inputs_count(const Inputs *inputs);

/* The bytes in all inputs, or UNKNOWN_SIZE if one is not a regular file. Opens nothing. */
uint64_t inputs_size(const Inputs *inputs);

/* Opens one input, once, and checks its header against the first's. Ends the process on trouble.
 * Several may be open at a time. */
Source *inputs_open(Inputs *inputs, size_t index);

/* The name of an input from which what is written to `fd` could be read back, or NULL. */
const char *inputs_overlap(const Inputs *inputs, int fd);
