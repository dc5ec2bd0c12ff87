/* One input, opened and read as far as its first record. */
#pragma once

#include "record/fields/csv.h"

#define UNKNOWN_SIZE UINT64_MAX

typedef struct {
  const char *name; /* as given; "-" for standard input */
  int fd;
  Dialect dialect; /* line ends may differ from file to file */
  bool is_file;    /* reading it never waits for another process */
  bool is_last;    /* of the job's inputs */
  /* A regular file with a true size is read with pread from `offset`. Anything else is read with
   * read, or by its decoder, after `ahead`, which holds bytes already taken from it. */
  bool seekable;
  struct Decoder *decoder; /* NULL unless it is compressed */
  uint64_t offset;
  uint64_t size; /* from `offset` to the end, or UNKNOWN_SIZE */
  Span ahead;
  void *head_bytes;           /* that `ahead` lies in */
  bool at_end;                /* nothing follows `ahead` */
  const char *trouble;        /* why not, if the decoder failed there */
  uint64_t first_line;        /* the line that the first record starts on, from 1 */
  uint64_t exact_bytes;       /* what a NumPy header promises, or UNKNOWN_SIZE */
  uint32_t column_major_item; /* the size of an array's items if it is in Fortran order; else 0 */
} Source;

static inline bool is_stdin(const char *name) { return strcmp(name, "-") == 0; }

/* Whether a read would wait, after a moment's grace. */
bool source_has_paused(const Source *source);

/* The message for a source whose records came to `size` bytes, or NULL if that is right. */
const char *source_length_trouble(const Source *source, uint64_t size);

/* One read(2) that outlasts interruptions and a non-blocking descriptor; 0 at the end. Ends the
 * process on an error. */
size_t source_read(const Source *source, void *bytes, size_t room);

/* These end the process with the message for errno. */
_Noreturn void file_fail(const char *action, const char *name);
_Noreturn void source_fail(const Source *source);
