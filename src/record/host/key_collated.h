/* Keys in the order of the locale. */
#pragma once

#include <stdbool.h>

/* Prepares collated_key_put for the current LC_COLLATE, before any thread starts. Gives false if
 * that locale's order is that of bytes, and is fatal if sample keys are not in strcoll's order. */
bool collated_keys_prepare(void);
