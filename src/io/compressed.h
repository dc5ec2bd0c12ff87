/* A temporary file that is written once and then read once, through --compress-program. */
#pragma once

#include "io/file.h"

#include <sys/types.h>

typedef struct {
  File store;
  File end; /* to write to or read from: a pipe to the program */
  const char *program;
  pid_t child;
  bool reading;
} Compressed;

/* Takes over `store`. If the program cannot be run, it warns and gives false. */
bool compressed_begin(Compressed *file, File store, const char *program);
void compressed_end_writing(Compressed *file);

/* Fills `room`, unless the file ends first and is then closed. */
size_t compressed_read(Compressed *file, void *bytes, size_t room);
