/* The process that keeps the GPU started, and serves the commands that connect to it. */
#pragma once

#include "warm/session.h"

/* Takes up the addresses that commands are likely to use, and gives the window in which the
 * process's mappings will lie from now on. It must come before the GPU is started. */
Region keeper_choose_window(void);

/* Gives false if commands could not be served. */
bool keeper_open(Card *card, const Identity *identity);

/* Accepts commands until `lifeline` is closed at its other end. */
void keeper_serve(int listener, int lifeline);

/* Waits for the commands that are still at work. */
void keeper_close(void);
