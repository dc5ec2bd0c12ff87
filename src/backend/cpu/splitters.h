/* Dividing words among buckets by a sample of them, so that any distribution divides evenly. Even
 * buckets hold the words between two splitters, and odd ones the words equal to one. */
#pragma once

#include "base/bytes.h"

enum { MAX_SPLITTERS = 4096, CELL_BITS = 14, ABREAST = 8 };

/* The range of the splitters is cut into equal cells, so that a search need only cover one. */
typedef struct {
  size_t bucket_count;
  uint64_t sorted[2 * MAX_SPLITTERS]; /* ends with the greatest word, repeated */
  int shift;                          /* from a word's distance above the first, to its cell */
  uint16_t before[1 << CELL_BITS];    /* how many splitters precede each cell */
  size_t stride; /* of a search's first step; 0 if the cells alone divide well */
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

/* What finding a cell takes, for a loop to keep in registers. */
typedef struct {
  uint64_t first;
  int shift;
  const uint16_t *before;
} Grid;

RECORD_HOT Grid splitters_grid(const Splitters *splitters) {
  return (Grid){splitters->sorted[0], splitters->shift, splitters->before};
}

RECORD_HOT size_t splitters_before_cell(Grid grid, uint64_t word) {
  uint64_t cell = (GREATER(word, grid.first) - grid.first) >> grid.shift;
  return grid.before[LESSER(cell, (1 << CELL_BITS) - 1)];
}

/* Several searches go side by side, as each waits for its own loads. */
RECORD_HOT void splitters_classify(const Splitters *splitters, const uint64_t words[ABREAST],
                                   uint16_t buckets[ABREAST]) {
  const uint64_t *sorted = splitters->sorted;
  size_t less[ABREAST];
#pragma GCC unroll 8
  for (int k = 0; k < ABREAST; k++)
    less[k] = splitters_before_cell(splitters_grid(splitters), words[k]);
  for (size_t stride = splitters->stride; stride; stride /= 2) {
#pragma GCC unroll 8
    for (int k = 0; k < ABREAST; k++)
      less[k] += stride & -(size_t)(words[k] > sorted[less[k] + stride - 1]);
  }
#pragma GCC unroll 8
  for (int k = 0; k < ABREAST; k++)
    buckets[k] = (uint16_t)(2 * less[k] + (splitters->stride && words[k] == sorted[less[k]]));
}

/* Turns each part's count for each bucket into the place of its first word there. */
void counts_to_places(size_t *counts, unsigned parts, size_t bucket_count);
