/* A command's side: the Backend whose calls the keeper makes. */
#pragma once

#include "warm/protocol.h"

/* Gives whether a keeper of this identity answers at `path`. It then holds nothing for us yet. */
bool remote_connect(const char *path, const Identity *identity);

/* Once connected. NULL if the keeper has gone since, or has no room. Its `pin` replaces the pages
 * that it is given, so that what they held is lost. */
const Backend *remote_open(void);

/* How much of the Backend's `free_memory` is still our share, out of BUDGET_WHOLE. All of it if
 * none is open. */
size_t remote_scale(void);
