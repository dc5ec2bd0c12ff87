/* All the input files of a job, and the layout that they share. */
#pragma once

#include "base/buffer.h"
#include "io/layout.h"

typedef struct Inputs Inputs;

enum { USUAL_RECORD = 50 /* bytes */ };

typedef enum {
  COMMENTS_DROPPED,
  COMMENTS_IN_PLACE, /* each goes with the row beneath it */
  COMMENTS_ON_TOP,
  COMMENTS_BELOW /* of a sorted shard, where those on top would count as its leading lines */
} CommentPlace;

/* Lines among the records or after them that are no records, for the output to have again. */
typedef struct {
  CommentPlace place;
  bool keeps_footer;
  Buffer comments; /* all of them; or if in place, those that have no row beneath them */
  Buffer footer;   /* of the last input */
} SetAside;

/* Checks that every file can be read, and learns the layout from the first that is not empty. */
Inputs *inputs_start(const InputOptions *options, char *const *names, size_t count);

/* The same for files that follow another, whose layout is given. */
Inputs *inputs_start_like(const InputOptions *options, char *const *names, size_t count,
                          const Layout *layout);

const Layout *inputs_layout(const Inputs *inputs);
const InputOptions *inputs_options(const Inputs *inputs);
SetAside *inputs_set_aside(Inputs *inputs);

/* Makes it an error for a line to have more or fewer fields than the first. */
void inputs_demand_width(Inputs *inputs);

size_t inputs_count(const Inputs *inputs);

/* The bytes in all inputs, or UNKNOWN_SIZE if one is not a regular file. Opens nothing. For
 * compressed files it is an estimate of their content, which improves as they are inflated. */
uint64_t inputs_size(const Inputs *inputs);

/* The bytes of a record, going by the start of the first input. */
size_t inputs_usual_record(const Inputs *inputs);

/* Whether any is known to be compressed, or its name says so. */
bool inputs_are_compressed(const Inputs *inputs);

/* Tells that so many stored bytes gave so many of content. Any thread may. */
void inputs_note_inflation(Inputs *inputs, uint64_t stored, uint64_t content);

/* Whether an input is a regular file that has a name, and so can be opened at any time. */
bool inputs_is_file(const Inputs *inputs, size_t index);

/* Opens one input, once, and checks its header against the first's. Ends the process on trouble.
 * Threads may open several files at once. */
Source *inputs_open(Inputs *inputs, size_t index);

/* The source stays, for messages. A redirected standard input is left after the bytes that were
 * read. */
void inputs_close(Source *source, uint64_t bytes_read);

/* The name of an input from which what is written to `fd` could be read back, or NULL. */
const char *inputs_overlap(const Inputs *inputs, int fd);

/* Whether the file at `path` is an input, and is read as a compressed one. */
bool inputs_inflate(const Inputs *inputs, const char *path);
