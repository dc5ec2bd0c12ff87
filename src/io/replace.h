/* The target of -o, which stays as it was until the whole of its replacement is written. */
#ifndef GFILTERS_IO_REPLACE_H
#define GFILTERS_IO_REPLACE_H

#include "io/file.h"

typedef struct {
  File draft;      /* what is written: a nameless file, or the target itself if it is a device */
  File target;     /* open if it exists as a regular file; else its descriptor is -1 */
  char *path;      /* of the target, past any symbolic links; NULL for a device */
  char *directory; /* where a file can be made beside it, or NULL */
  bool linkable;
} Replacement;

/* The directories take the draft if the target's own cannot. */
Replacement replacement_begin(const char *path, const char *const *directories, size_t count);

/* Puts the draft, of `size` bytes, in the target's place. */
void replacement_commit(Replacement *replacement, uint64_t size);

#endif
