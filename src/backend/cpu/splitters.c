/* Choosing splitters from a sample, and indexing them by cells. */
#include "backend/cpu/splitters.h"

#include <stdlib.h>

enum { OVERSAMPLING = 4, LEAST_SPLITTERS = 64, FULLEST_CELL = 10 };

size_t splitters_sample_size(size_t count, size_t bucket_size) {
  size_t splitters = LEAST_SPLITTERS;
  while (splitters < MAX_SPLITTERS && splitters * bucket_size < count)
    splitters *= 2;
  return splitters * OVERSAMPLING;
}

static int compare_words(const void *a, const void *b) {
  uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
  return (x > y) - (x < y);
}

void splitters_choose(Splitters *splitters, uint64_t *sample, size_t sample_size) {
  qsort(sample, sample_size, sizeof *sample, compare_words);
  uint64_t *sorted = splitters->sorted;
  size_t count = 0, fullest = 0;
  for (size_t k = OVERSAMPLING - 1; k + 1 < sample_size; k += OVERSAMPLING)
    if (!count || sample[k] != sorted[count - 1])
      sorted[count++] = sample[k];
  splitters->bucket_count = 2 * (count + 1);
  splitters->shift =
      GREATER(64 - leading_zeros((sorted[count - 1] - sorted[0]) | 1) - CELL_BITS, 0);
  for (size_t cell = 0, passed = 0; cell < 1 << CELL_BITS; cell++) {
    splitters->before[cell] = (uint16_t)passed;
    while (passed < count && (sorted[passed] - sorted[0]) >> splitters->shift == cell)
      passed++;
    fullest = GREATER(fullest, passed - splitters->before[cell]);
  }
  bool is_even = fullest <= FULLEST_CELL && count + 1 == sample_size / OVERSAMPLING;
  splitters->stride = is_even ? 0 : (size_t)1 << (63 - leading_zeros(fullest));
  for (size_t k = count; k <= 2 * count; k++)
    sorted[k] = UINT64_MAX;
}

void counts_to_places(size_t *counts, unsigned parts, size_t bucket_count) {
  size_t total = 0;
  for (size_t bucket = 0; bucket < bucket_count; bucket++) {
    for (size_t *count = counts + bucket; count < counts + parts * bucket_count;
         count += bucket_count) {
      size_t size = *count;
      *count = total;
      total += size;
    }
  }
}
