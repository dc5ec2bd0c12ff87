/* Merging runs on a GPU that cannot hold them, a range of keys at a time. */
#pragma once

#include "sort/item_buffer.h"
#include "spill/sequence.h"

/* Whether a round has room, in `memory` bytes of the GPU's, for a few pages of every run. */
bool gpu_merge_fits(const Executor *gpu, size_t memory, PagedSequence *const *runs, size_t count);

/* Gives the consumer what a stable merge would give, in rounds that lie on the GPU. No run is
 * empty. Their pages are released on the way. */
void gpu_merge(Executor *gpu, size_t memory, PagedSequence *const *runs, size_t count,
               Consumer *consume, void *context);
