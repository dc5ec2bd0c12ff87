/* What GNU sort --debug says about the options before it reads a line. */
#pragma once

#include "cli/gnu_keys.h"

/* The keys must have inherited. `has_locale` says that the environment's locale could be set. */
void gnu_warnings_print(const LineKeys *keys, bool has_locale);
