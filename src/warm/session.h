/* The keeper's side: making one command's calls, and freeing what it leaves. */
#pragma once

#include "backend/upkeep.h"
#include "warm/protocol.h"

/* The GPU as the keeper has opened it. */
typedef struct {
  const Backend *backend;
  const Upkeep *upkeep;
  Region window;
  _Atomic size_t reserved; /* by all sessions */
} Card;

/* Serves the seat until the socket closes. The seat can then be given to another command. */
void session_run(Card *card, Seat *seat, int socket);
