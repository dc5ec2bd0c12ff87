/* The target of -o, which stays as it was until the whole of its replacement is on the disk. */
#pragma once

#include "io/draft.h"

typedef struct {
  Draft draft;       /* what is written: a nameless file, or the target itself if it is a device */
  const char *given; /* the target, as the user named it */
  char *path;        /* the same past any symbolic links; NULL for a device */
  char *directory;   /* where a file can be made beside it, or NULL */
  bool linkable;
  bool is_descriptor; /* the name leads through /proc, as /dev/stderr does */
} Replacement;

/* The draft is a temporary file if the target's own directory cannot take it. */
Replacement replacement_begin(const char *path);

/* Puts the draft, of `size` bytes, in the target's place. */
void replacement_commit(Replacement *replacement, uint64_t size);
