/* Files that we write: checked writes, and temporary files that never have a name. */
#ifndef GFILTERS_IO_FILE_H
#define GFILTERS_IO_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int fd;
  const char *name;  /* for messages, ready to print */
  bool must_be_read; /* a reader that leaves early is trouble to speak of */
} File;

/* Each ends the process on trouble; a write to a closed pipe does so quietly. */
void file_write(File file, const void *bytes, size_t size);
void file_write_at(File file, const void *bytes, size_t size, uint64_t offset);
void file_read_at(File file, void *bytes, size_t size, uint64_t offset);
void file_close(File file);

/* Writes the first `size` bytes of `from` at the position of `to`. */
void file_copy(File from, File to, uint64_t size);

/* For a write that failed with errno. Returns only if it is worth trying again. */
void file_write_failed(File file);

/* A new file in `directory` for reading and writing, or -1. `*linkable` says whether linkat can
 * give it a name. */
int open_nameless(const char *directory, bool *linkable);

/* A nameless file in the next of the directories in turn. */
File temporary_file(const char *const *directories, size_t count);

#endif
