/* What a process that outlives its jobs needs of a GPU's library, besides the Backend. */
#pragma once

#include "backend/backend.h"

enum { MOST_STREAMS = 64 /* workers beyond so many take turns */ };

/* The library exports one under this name. */
#define UPKEEP_ENTRY "gfilters_upkeep"
typedef struct {
  /* Waits for its work first. */
  void (*close_worker)(Worker *worker);
  void (*unpin)(void *host);
  /* What could be reserved on the card now. */
  size_t (*free_memory)(void);
  /* Lets other processes have the memory that has been released. */
  void (*trim)(void);
} Upkeep;
