/* Under --limit, dropping items as they are loaded once they can no longer be among the first. */
#pragma once

#include "sort/loader.h"

/* Loads all the input, and spills if what may yet lead does not fit. Gives whether anything was
 * dropped or spilled, so that the items are no longer in the order of the input. */
bool load_top_k(Loader *loader, TopKRule rule);
