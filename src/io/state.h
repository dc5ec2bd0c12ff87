/* State files: what --partial writes of one shard. Each starts with a head that says what made it;
 * items follow, which the engine reads and writes. A file may hold several, one after another. */
#pragma once

#include "io/frames.h"
#include "io/layout.h"

typedef struct {
  const char *recipe; /* the command and those options that decide what the items mean */
  uint64_t rows;
  Layout layout;
  uint32_t version;
  Span censuses; /* what was seen in its columns; see exec/survey.h */
} StateHead;

/* Ends the recipe of a job whose items would be others in version 1. */
#define RECIPE_OF_VERSION_2 " --partial=2"

/* Writes the head; the items go to the result. */
FrameWriter *state_begin(Writer *writer, const StateHead *head);

typedef struct StateFiles {
  char *const *names;
  size_t count, opened;
  bool row_names;     /* their headers lack the first name; the recipe says if that is so */
  FrameReader frames; /* at the items of the state in hand */
  StateHead head;
  bool awaits_reading;
} StateFiles;

/* Opens the files as far as the first state whose shard was not an empty file. */
StateFiles *states_open(char *const *names, size_t count, bool row_names);

/* The layout of that shard, or NULL if there is none. */
const Layout *states_layout(const StateFiles *states);

/* Moves to the next such state, once all items of the last have been read; false at the end. Ends
 * the process unless it has the recipe and the layout of `expected`. */
bool states_next(StateFiles *states, const StateHead *expected);
