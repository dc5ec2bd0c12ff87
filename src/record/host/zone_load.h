/* Time zones, taken from the system's zone data. */
#pragma once

#include "record/times/zone.h"

/* The zone of a name such as Europe/Paris, which lasts; NULL for "UTC". Ends the process
 * if there is none. It sets TZ for a moment, so call it before any other thread starts. */
const Zone *zone_load(const char *name);
