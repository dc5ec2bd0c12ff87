/* The keeper's seats. Making one takes longer than a small job, so they are used again. */
#pragma once

#include "warm/session.h"

typedef struct Place {
  struct Place *next;
  Seat *seat;
  int fd; /* of the seat's file */
} Place;

/* Makes the few that are always ready. Gives false if there can be none. */
bool seats_open(Card *card);

/* Gives NULL if no more can be had. Both divide the card anew among the seats that are taken. */
Place *seat_take(void);
void seat_give_back(Place *place);

/* Frees all the empty seats but those few. */
void seats_trim(void);

/* Waits until none is taken. None can be taken after that. */
void seats_close(void);
