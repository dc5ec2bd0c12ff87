/* Files that we write: checked writes, and temporary files that never have a name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  int fd;
  const char *name;  /* for messages, ready to print */
  bool must_be_read; /* a reader that leaves early is trouble to speak of */
} File;

/* Each ends the process on trouble; a write to a closed pipe does so quietly. */
void file_write(File file, const void *bytes, size_t size);
void file_write_at(File file, const void *bytes, size_t size, uint64_t offset);
void file_read_at(File file, void *bytes, size_t size, uint64_t offset);
void file_truncate(File file, uint64_t size);
void file_close(File file);

/* Waits until the contents are on the disk. */
void file_sync(File file);

/* Whether two descriptors lead to one regular file. */
bool is_same_file(int fd, int other);

enum { PIPE_SIZE = 1 << 20 };

/* Asks for a pipe to hold at least PIPE_SIZE. Gives what it holds then, or -1 if it is no pipe. */
int pipe_widen(int fd);

/* Writes the first `size` bytes of `from` at the position of `to`. */
void file_copy(File from, File to, uint64_t size);

/* For a write that failed with errno. Returns only if it is worth trying again. */
void file_write_failed(File file);

/* A new file in `directory` for reading and writing, or -1. `*linkable` says whether linkat can
 * give it a name; only then does it have the `mode`. */
int open_nameless(const char *directory, mode_t mode, bool *linkable);

/* Adds a directory for temporary files. With none, they go in $TMPDIR or /tmp. */
void temporary_directory_add(const char *path);

/* A nameless file in the next of those directories in turn. */
File temporary_file(void);
