/* A sort of plain words: sampled buckets, then a radix sort of each in the cache. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/splitters.h"
#include "base/buffer.h"
#include "base/fatal.h"
#include "base/threads.h"

#include <stdatomic.h>
#include <stdlib.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BUCKET = 1 << 16, FEW = 32, MAX_DIGIT_BITS = 11, LINE = 256, AHEAD = 4096 /* bytes */ };

RECORD_HOT uint64_t get(const void *words, size_t i, unsigned size) {
  return size == 8 ? ((const uint64_t *)words)[i] : ((const uint32_t *)words)[i];
}

RECORD_HOT void set(void *words, size_t i, uint64_t word, unsigned size) {
  if (size == 8)
    ((uint64_t *)words)[i] = word;
  else
    ((uint32_t *)words)[i] = (uint32_t)word;
}

RECORD_HOT void insertion_sort(void *to, const void *from, size_t count, unsigned size) {
  for (size_t i = 0; i < count; i++) {
    uint64_t word = get(from, i, size);
    size_t at = i;
    for (; at && get(to, at - 1, size) > word; at--)
      set(to, at, get(to, at - 1, size), size);
    set(to, at, word, size);
  }
}

static void sort_bucket(void *words, void *spare, size_t count, unsigned size);

/* Two passes order the words by the highest digits in which they differ. That leaves few out of
 * place for insertion, unless many share both digits; those are sorted in the same way first. */
RECORD_HOT void radix_sort(void *words, void *spare, size_t count, unsigned size) {
  uint64_t least = UINT64_MAX, greatest = 0;
  for (size_t i = 0; i < count; i++) {
    __builtin_prefetch((const uint8_t *)words + i * size + AHEAD);
    least = LESSER(least, get(words, i, size));
    greatest = GREATER(greatest, get(words, i, size));
  }
  if (least == greatest)
    return;
  int bits = LESSER((69 - leading_zeros(count)) / 2, MAX_DIGIT_BITS);
  int shift = GREATER(64 - leading_zeros(greatest - least) - 2 * bits, 0);
  size_t places[2][1 << MAX_DIGIT_BITS], mask = ((size_t)1 << bits) - 1;
  memset(places[0], 0, sizeof(size_t) << bits), memset(places[1], 0, sizeof(size_t) << bits);
  for (size_t i = 0; i < count; i++) {
    uint64_t digits = (get(words, i, size) - least) >> shift;
    places[0][digits & mask]++, places[1][digits >> bits]++;
  }
  counts_to_places(places[0], 1, mask + 1), counts_to_places(places[1], 1, mask + 1);
  for (size_t i = 0; i < count; i++) {
    uint64_t word = get(words, i, size);
    set(spare, places[0][(word - least) >> shift & mask]++, word, size);
  }
  for (size_t i = 0; i < count; i++) {
    uint64_t word = get(spare, i, size);
    set(words, places[1][(word - least) >> shift >> bits]++, word, size);
  }
  if (!shift)
    return;
  for (size_t start = 0; start + FEW < count; start += FEW / 2) {
    uint64_t digits = (get(words, start, size) - least) >> shift;
    size_t end = start + FEW;
    if ((get(words, end, size) - least) >> shift != digits)
      continue;
    while (start && (get(words, start - 1, size) - least) >> shift == digits)
      start--;
    while (end < count && (get(words, end, size) - least) >> shift == digits)
      end++;
    sort_bucket((uint8_t *)words + start * size, spare, end - start, size);
    start = end - FEW / 2;
  }
  insertion_sort(words, words, count, size);
}

static void sort_bucket(void *words, void *spare, size_t count, unsigned size) {
  if (count <= FEW)
    insertion_sort(words, words, count, size);
  else if (size == 8)
    radix_sort(words, spare, count, 8);
  else
    radix_sort(words, spare, count, 4);
}

typedef struct {
  uint8_t *words, *spare;
  uint16_t *buckets;
  size_t count;
  unsigned size, parts;
  Splitters splitters;
  size_t *places;
  Buffer *spaces; /* each thread's room to sort a bucket in */
} Split;

/* Where cells alone divide the words, finding a bucket again is quicker than keeping it. */
RECORD_HOT size_t bucket_of_cell(Grid grid, const uint8_t *words, size_t i, unsigned size) {
  __builtin_prefetch(words + i * size + AHEAD);
  return splitters_before_cell(grid, get(words, i, size));
}

RECORD_HOT void count_words(const Split *split, unsigned part, unsigned size) {
  const Grid grid = splitters_grid(&split->splitters);
  size_t end = part_start(split->count, split->parts, part + 1);
  uint32_t counts[MAX_SPLITTERS]; /* narrower than the totals, to stay in the first cache */
  size_t *totals = split->places + part * split->splitters.bucket_count;
  for (size_t at = part_start(split->count, split->parts, part); at < end;) {
    memset(counts, 0, sizeof counts);
    for (size_t stop = LESSER(end, at + UINT32_MAX); at < stop; at++)
      counts[bucket_of_cell(grid, split->words, at, size)]++;
    for (size_t bucket = 0; bucket < split->splitters.bucket_count; bucket++)
      totals[bucket] += counts[bucket];
  }
}

static void count_part(void *context, unsigned part) {
  if (((Split *)context)->size == 8)
    count_words(context, part, 8);
  else
    count_words(context, part, 4);
}

static void classify_part(void *context, unsigned part) {
  Split *split = context;
  size_t end = part_start(split->count, split->parts, part + 1);
  size_t *counts = split->places + part * split->splitters.bucket_count;
  for (size_t at = part_start(split->count, split->parts, part); at < end; at += ABREAST) {
    uint64_t words[ABREAST];
    uint16_t buckets[ABREAST];
    for (size_t k = 0; k < ABREAST; k++)
      words[k] = get(split->words, LESSER(at + k, end - 1), split->size);
    splitters_classify(&split->splitters, words, buckets);
    for (size_t k = 0; k < ABREAST && at + k < end; k++)
      counts[split->buckets[at + k] = buckets[k]]++;
  }
}

/* Writes whole lines of the cache without first reading them. */
RECORD_HOT void stream_line(uint8_t *to, const uint8_t *from) {
#ifdef __SSE2__
  for (int at = 0; at < LINE; at += 16)
    _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
#else
  memcpy(to, from, LINE);
#endif
}

/* Writes those of the places from `start` to `end` that lie in the line of the last. */
static void write_last_line(uint8_t *to, const uint8_t *line, size_t start, size_t end,
                            unsigned size) {
  if (start == end)
    return;
  size_t first = GREATER((end - 1) * size / LINE * LINE, start * size);
  memcpy(to + first, line + first % LINE, end * size - first);
}

/* Words gather in a line for each bucket, since thousands of places are more than the processor can
 * write to at once. `spare` is aligned to a line. */
RECORD_HOT void scatter_words(Split *split, unsigned part, unsigned size) {
  size_t bucket_count = split->splitters.bucket_count, per_line = LINE / size;
  size_t *places = split->places + part * bucket_count;
  size_t *starts =
      memcpy(allocate(bucket_count, sizeof *starts), places, bucket_count * sizeof *starts);
  uint8_t *words = split->words, *spare = split->spare, *lines = allocate(bucket_count, LINE);
  const uint16_t *buckets = split->buckets;
  const Grid grid = splitters_grid(&split->splitters);
  size_t end = part_start(split->count, split->parts, part + 1);
  for (size_t i = part_start(split->count, split->parts, part); i < end; i++) {
    size_t bucket = buckets ? buckets[i] : bucket_of_cell(grid, words, i, size);
    size_t place = places[bucket]++;
    uint8_t *line = lines + bucket * LINE;
    /* A full line leaves when the next word comes, as reading it at once would stall. */
    if (place % per_line == 0 && LIKELY(place >= starts[bucket] + per_line))
      stream_line(spare + (place - per_line) * size, line);
    else if (place % per_line == 0)
      write_last_line(spare, line, starts[bucket], place, size);
    set(line, place % per_line, get(words, i, size), size);
  }
  for (size_t bucket = 0; bucket < bucket_count; bucket++)
    write_last_line(spare, lines + bucket * LINE, starts[bucket], places[bucket], size);
  atomic_thread_fence(memory_order_seq_cst);
  free(starts), free(lines);
}

static void scatter_part(void *context, unsigned part) {
  if (((Split *)context)->size == 8)
    scatter_words(context, part, 8);
  else
    scatter_words(context, part, 4);
}

static bool sort_one_bucket(void *context, size_t bucket, unsigned thread) {
  Split *split = context;
  const size_t *ends = split->places + (split->parts - 1) * split->splitters.bucket_count;
  size_t start = bucket ? ends[bucket - 1] : 0, count = ends[bucket] - start;
  if (!split->buckets || !bucket_is_one_word(bucket))
    sort_bucket(split->spare + start * split->size,
                buffer_reserve(&split->spaces[thread], count * split->size), count, split->size);
  return true;
}

void *cpu_sort_words(Worker *worker, void *words, void *spare, size_t count, unsigned size) {
  if (count <= BUCKET) {
    sort_bucket(words, spare, count, size);
    return words;
  }
  Split *split = allocate(1, sizeof *split);
  split->words = words, split->spare = spare, split->count = count, split->size = size;
  split->parts = cpu_threads_for(worker, count / 4);
  size_t sample_size = splitters_sample_size(count, BUCKET);
  uint64_t *sample = allocate(sample_size, sizeof *sample);
  for (size_t k = 0; k < sample_size; k++)
    sample[k] = get(words, sample_place(k, sample_size, count), size);
  splitters_choose(&split->splitters, sample, sample_size);
  size_t kept = split->splitters.stride ? count * sizeof(uint16_t) : 0;
  if (!kept)
    split->splitters.bucket_count /= 2; /* none is for a single word */
  split->places = allocate(split->parts * split->splitters.bucket_count, sizeof(size_t));
  split->buckets = kept ? host_reserve(kept) : NULL;
  run_threads(split->parts, kept ? classify_part : count_part, split);
  counts_to_places(split->places, split->parts, split->splitters.bucket_count);
  run_threads(split->parts, scatter_part, split);
  split->spaces = allocate(split->parts, sizeof(Buffer));
  parallel_for(split->parts, split->splitters.bucket_count, sort_one_bucket, split);
  for (unsigned part = 0; part < split->parts; part++)
    buffer_free(&split->spaces[part]);
  host_release(split->buckets, kept);
  free(sample), free(split->spaces), free(split->places), free(split);
  return spare;
}
