/* A temporary file that is written once and then read once, perhaps through --compress-program. */
#ifndef GFILTERS_IO_SPILL_H
#define GFILTERS_IO_SPILL_H

#include "io/file.h"

#include <sys/types.h>

typedef struct {
  File store;
  File end; /* to write to or read from: the store, or a pipe to the program */
  const char *program;
  pid_t child;
  bool reading;
} Spill;

/* Takes over `store`. `program` may be NULL. */
Spill spill_begin(File store, const char *program);
void spill_end_writing(Spill *spill);

/* Fills `room` unless the file ends first. */
size_t spill_read(Spill *spill, void *bytes, size_t room);

void spill_close(Spill *spill);

#endif
