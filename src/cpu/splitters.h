/* Dividing words among buckets by a sample of them, so that any distribution divides evenly. Even
 * buckets hold the words between two splitters, and odd ones the words equal to one. */
#ifndef GFILTERS_CPU_SPLITTERS_H
#define GFILTERS_CPU_SPLITTERS_H

#include "record/base.h"

enum { MAX_SPLITTERS = 4096, ABREAST = 8 };

typedef struct {
  size_t count; /* a power of two; the last splitter is the greatest word */
  size_t bucket_count;
  uint64_t sorted[MAX_SPLITTERS];
  uint64_t tree[MAX_SPLITTERS]; /* from 1, with the children of k at 2k and 2k + 1 */
} Splitters;

/* For dividing `count` words into buckets of about `bucket_size`. */
size_t splitters_sample_size(size_t count, size_t bucket_size);

/* Which of `count` words to take as sample `k`: evenly spread, but in no rhythm that data has. */
static inline size_t sample_place(size_t k, size_t sample_size, size_t count) {
  return k * count / sample_size + (k * 0x9e3779b97f4a7c15U >> 32) % (count / sample_size);
}

/* Sorts the sample. */
void splitters_choose(Splitters *splitters, uint64_t *sample, size_t sample_size);

static inline bool bucket_is_one_word(size_t bucket) { return bucket & 1; }

/* Several searches go side by side, as each waits for its own loads. */
RECORD_HOT void splitters_classify(const Splitters *splitters, const uint64_t words[ABREAST],
                                   uint16_t buckets[ABREAST]) {
  size_t nodes[ABREAST] = {1, 1, 1, 1, 1, 1, 1, 1};
  for (size_t width = 1; width < splitters->count; width *= 2) {
#pragma GCC unroll 8
    for (int k = 0; k < ABREAST; k++)
      nodes[k] = 2 * nodes[k] + (words[k] > splitters->tree[nodes[k]]);
  }
#pragma GCC unroll 8
  for (int k = 0; k < ABREAST; k++) {
    size_t less = nodes[k] - splitters->count;
    buckets[k] = (uint16_t)(2 * less + (words[k] == splitters->sorted[less]));
  }
}

/* Turns each part's count for each bucket into the place of its first word there. */
void counts_to_places(size_t *counts, unsigned parts, size_t bucket_count);

#endif
