/* How a command finds the keeper of gfilters-warm, and knows it for its own. */
#pragma once

#define WARM_VARIABLE "GFILTERS_WARM" /* names the socket */

/* The build and the card, in words. A command ignores a keeper whose identity is not its own. */
typedef struct {
  char text[1024];
} Identity;
