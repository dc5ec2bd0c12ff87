#include "cpu/splitters.h"

#include <stdlib.h>

enum { OVERSAMPLING = 4, LEAST_SPLITTERS = 64 };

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
  size_t distinct = 0, count = 2;
  for (size_t k = OVERSAMPLING - 1; k + 1 < sample_size; k += OVERSAMPLING)
    if (!distinct || sample[k] != splitters->sorted[distinct - 1])
      splitters->sorted[distinct++] = sample[k];
  while (count <= distinct)
    count *= 2;
  while (distinct < count)
    splitters->sorted[distinct++] = UINT64_MAX;
  for (size_t width = 1; width < count; width *= 2)
    for (size_t k = 0; k < width; k++)
      splitters->tree[width + k] = splitters->sorted[(2 * k + 1) * (count / width / 2) - 1];
  splitters->count = count;
  splitters->bucket_count = 2 * count;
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
