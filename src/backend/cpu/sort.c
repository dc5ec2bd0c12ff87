/* A stable sort of items. Sampled keys split them into buckets that fit the cache, and each bucket
 * is radix sorted there, seven bytes of key at a time. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/splitters.h"
#include "base/buffer.h"
#include "base/fatal.h"
#include "base/threads.h"

#include <stdlib.h>

enum {
  WIDTH = 7,          /* bytes of key in a word */
  IN_CACHE = 1 << 17, /* items that are sorted without splitting */
  BUCKET = 1 << 14,   /* items that a split aims at */
  FEW = 24,           /* items that insertion sorts */
  MAX_DIGIT_BITS = 14,
  MAX_DIGITS = 13 /* in a word, as that of more than FEW items has five bits */
};

/* An item, with the next bytes of its key as a word. */
typedef struct {
  uint64_t word;
  Item item;
} Pair;

/* Items whose keys agree in their first `depth` bytes. */
typedef struct {
  size_t start, count, depth;
} Range;

static void push(Buffer *stack, Range range) { buffer_append(stack, &range, sizeof range); }
static Range pop(Buffer *stack) {
  return ((Range *)stack->bytes)[(stack->size -= sizeof(Range)) / sizeof(Range)];
}

/* How far the key of `item` agrees with `model`, from `depth` up to `limit`. */
RECORD_HOT size_t agreement(Span model, Item item, size_t depth, size_t limit) {
  Span key = item_key(item);
  return depth +
         common_prefix(model.bytes + depth, key.bytes + depth, LESSER(limit, key.size) - depth);
}

RECORD_HOT void prefetch_key(Item item, size_t depth) {
  __builtin_prefetch(item), __builtin_prefetch(item + ITEM_HEADER + depth + WIDTH);
}

RECORD_HOT void insertion_sort(Pair *to, const Pair *from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    Pair pair = from[i];
    size_t at = i;
    for (; at && to[at - 1].word > pair.word; at--)
      to[at] = to[at - 1];
    to[at] = pair;
  }
}

static int digit_bits(size_t count) { return LESSER(64 - leading_zeros(count), MAX_DIGIT_BITS); }

/* Sorts by word, from the highest bits of a word's distance above the least. `ends` has room for
 * the values of MAX_DIGITS digits. */
static void sort_pairs(Pair *pairs, Pair *spare, size_t count, uint32_t *ends) {
  uint64_t least = UINT64_MAX, greatest = 0;
  for (size_t i = 0; i < count; i++)
    least = LESSER(least, pairs[i].word), greatest = GREATER(greatest, pairs[i].word);
  if (least == greatest)
    return;
  int bits = digit_bits(count);
  int shift = GREATER(64 - leading_zeros(greatest - least) - bits, 0);
  uint32_t mask = (1U << bits) - 1, total = 0, largest = 0;
  memset(ends, 0, sizeof *ends << bits);
  for (size_t i = 0; i < count; i++)
    ends[(pairs[i].word - least) >> shift]++;
  for (uint32_t digit = 0; digit <= mask; digit++) {
    uint32_t size = ends[digit];
    largest = GREATER(largest, size);
    ends[digit] = total;
    total += size;
  }
  for (size_t i = 0; i < count; i++)
    spare[ends[(pairs[i].word - least) >> shift]++] = pairs[i];
  for (uint32_t digit = 0, start = 0; largest > FEW && digit <= mask; start = ends[digit++])
    if (ends[digit] - start > FEW)
      sort_pairs(spare + start, pairs + start, ends[digit] - start, ends + mask + 1);
  insertion_sort(pairs, spare, count);
}

/* Loads each pair's word from where their keys first differ, and gives that depth. */
static size_t load_words(Pair *pairs, size_t count, size_t depth) {
  for (size_t i = 0; i < LESSER(count, FAR_LOOKAHEAD); i++)
    prefetch_key(pairs[i].item, depth);
  Span model = item_key(pairs[0].item);
  size_t guess = agreement(model, pairs[count - 1].item, depth, model.size);
  guess = agreement(model, pairs[count / 2].item, depth, guess);
  for (size_t i = 1; i < LESSER(count, 4); i++)
    guess = agreement(model, pairs[i].item, depth, guess);
  for (size_t common = guess;; guess = common) {
    for (size_t i = 0; i < count; i++) {
      if (i + FAR_LOOKAHEAD < count)
        prefetch_key(pairs[i + FAR_LOOKAHEAD].item, guess);
      if (common > depth)
        common = agreement(model, pairs[i].item, depth, common);
      pairs[i].word = key_word(item_key(pairs[i].item), common, WIDTH);
    }
    if (common == guess)
      return common;
  }
}

/* The same for a few pairs. Their keys are in the cache, so it is branches that cost. */
static size_t load_few_words(Pair *pairs, size_t count, size_t depth) {
  const uint8_t *model = item_key(pairs[0].item).bytes;
  for (size_t agreed = 8; agreed == 8; depth += agreed) {
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
      Span key = item_key(pairs[i].item);
      differences |= (load_word(key.bytes + depth) ^ load_word(model + depth)) |
                     ~first_word_mask(key.size - depth);
    }
    agreed = differences ? (size_t)trailing_zeros(differences) / 8 : 8;
  }
  for (size_t i = 0; i < count; i++)
    pairs[i].word = key_word(item_key(pairs[i].item), depth, WIDTH);
  return depth;
}

/* Puts each pair after all that precede it, which takes no branch. */
static void sort_few(Pair *pairs, size_t count) {
  Pair given[FEW];
  uint8_t places[FEW];
  for (size_t i = 0; i < count; i++) {
    given[i] = pairs[i];
    size_t place = i;
    for (size_t k = 0; k < i; k++) {
      bool follows = given[k].word > given[i].word;
      places[k] += follows, place -= follows;
    }
    places[i] = (uint8_t)place;
  }
  for (size_t i = 0; i < count; i++)
    pairs[places[i]] = given[i];
}

/* One thread's room for sorting in the cache. */
typedef struct {
  Pair *pairs;
  uint32_t *ends;
  size_t room;
  Buffer ties;
} Workspace;

/* With `has_words`, `to` holds the items' words at `depth`, which spares fetching most keys. */
static void sort_in_cache(Workspace *space, const Item *from, Item *to, size_t count, size_t depth,
                          bool has_words) {
  if (space->room < count) {
    free(space->pairs), free(space->ends);
    space->room = LESSER(count + count / 2, IN_CACHE);
    space->pairs = reallocate(NULL, 2 * space->room, sizeof(Pair));
    space->ends = reallocate(NULL, MAX_DIGITS << digit_bits(space->room), sizeof(uint32_t));
  }
  for (size_t i = 0; i < count; i++)
    space->pairs[i] = (Pair){load_word((const uint8_t *)(to + i)), from[i]};
  if (count > 1)
    push(&space->ties, (Range){0, count, depth});
  for (; space->ties.size; has_words = false) {
    Range range = pop(&space->ties);
    Pair *pairs = space->pairs + range.start;
    /* Ties are mostly taken from the last, so those before these come next. */
    for (size_t i = range.start - LESSER(range.start, LOOKAHEAD),
                end = LESSER(i + range.count, range.start);
         i < end; i++)
      prefetch_key(space->pairs[i].item, range.depth);
    if (!has_words)
      depth = (range.count <= FEW ? load_few_words : load_words)(pairs, range.count, range.depth);
    if (range.count <= FEW)
      sort_few(pairs, range.count);
    else
      sort_pairs(pairs, space->pairs + count, range.count, space->ends);
    for (size_t start = 0, end; start < range.count; start = end) {
      uint64_t word = pairs[start].word;
      for (end = start + 1; end < range.count && pairs[end].word == word;)
        end++;
      if (end - start > 1 && key_goes_on(word, WIDTH))
        push(&space->ties, (Range){range.start + start, end - start, depth + WIDTH});
    }
  }
  for (size_t i = 0; i < count; i++)
    to[i] = space->pairs[i].item;
}

/* The splitting of one range. Each array starts at the range's first item. */
typedef struct {
  Item *items, *spare;
  uint64_t *words;
  bool keeps_words; /* for the buckets' sorts to start from */
  uint16_t *buckets;
  Range range;
  size_t depth; /* of the words: as far as the keys seem to agree */
  unsigned parts;
  size_t *agreed; /* by each part, as far as they do */
  Splitters splitters;
  size_t *places; /* for each part and bucket */
  Workspace *spaces;
} Split;

static void classify_part(void *context, unsigned part) {
  Split *split = context;
  Span model = item_key(split->items[0]);
  size_t end = part_start(split->range.count, split->parts, part + 1), common = split->depth;
  size_t *counts = split->places + (size_t)part * split->splitters.bucket_count;
  for (size_t at = part_start(split->range.count, split->parts, part); at < end; at += ABREAST) {
    uint64_t words[ABREAST] = {0};
    uint16_t buckets[ABREAST];
    size_t count = LESSER(end - at, ABREAST);
    for (size_t k = 0; k < count; k++) {
      if (at + k + FAR_LOOKAHEAD < end)
        prefetch_key(split->items[at + k + FAR_LOOKAHEAD], common);
      if (common > split->range.depth)
        common = agreement(model, split->items[at + k], split->range.depth, common);
      words[k] = key_word(item_key(split->items[at + k]), common, WIDTH);
    }
    splitters_classify(&split->splitters, words, buckets);
    for (size_t k = 0; k < count; k++)
      counts[split->buckets[at + k] = buckets[k]]++;
    for (size_t k = 0; split->keeps_words && k < count; k++)
      split->words[at + k] = words[k];
  }
  split->agreed[part] = common;
}

/* Moves items, or words, to the places of their buckets. */
typedef struct {
  const Split *split;
  const void *from;
  void *to;
  size_t *places;
} Scatter;

_Static_assert(sizeof(Item) == sizeof(uint64_t), "a word can take the place of an item");

static void scatter_part(void *context, unsigned part) {
  const Scatter job = *(const Scatter *)context;
  const Split *split = job.split;
  size_t *places = job.places + (size_t)part * split->splitters.bucket_count;
  size_t end = part_start(split->range.count, split->parts, part + 1);
  for (size_t i = part_start(split->range.count, split->parts, part); i < end; i++) {
    uint64_t *place = (uint64_t *)job.to + places[split->buckets[i]]++;
    __builtin_prefetch(place + 8, 1);
    memcpy(place, (const uint64_t *)job.from + i, sizeof *place);
  }
}

/* Leaves the items by bucket in `spare`, and any words at the same places in `items`. */
static void scatter(Split *split) {
  size_t count = split->parts * split->splitters.bucket_count;
  counts_to_places(split->places, split->parts, split->splitters.bucket_count);
  size_t size = split->keeps_words ? count * sizeof(size_t) : 0;
  size_t *places = memcpy(reallocate(NULL, size, 1), split->places, size);
  run_threads(split->parts, scatter_part,
              &(Scatter){split, (const void *)split->items, (void *)split->spare, split->places});
  if (split->keeps_words)
    run_threads(split->parts, scatter_part,
                &(Scatter){split, split->words, (void *)split->items, places});
  free(places);
}

/* A bucket after scattering; its count is 0 if it needs no sorting. */
static Range bucket_range(const Split *split, size_t bucket, size_t *size) {
  const size_t *ends = split->places + (size_t)(split->parts - 1) * split->splitters.bucket_count;
  Range range = {bucket ? ends[bucket - 1] : 0, 0, split->depth};
  range.count = *size = ends[bucket] - range.start;
  if (bucket_is_one_word(bucket)) {
    range.depth += WIDTH;
    if (!key_goes_on(split->splitters.sorted[bucket / 2], WIDTH))
      range.count = 0;
  }
  return range;
}

static bool sort_if_small(void *context, size_t bucket, unsigned thread) {
  Split *split = context;
  size_t size;
  Range range = bucket_range(split, bucket, &size);
  if (range.count && range.count <= IN_CACHE)
    sort_in_cache(&split->spaces[thread], split->spare + range.start, split->items + range.start,
                  range.count, range.depth, split->keeps_words && !bucket_is_one_word(bucket));
  else
    memcpy(split->items + range.start, split->spare + range.start, size * sizeof(Item));
  return true;
}

/* Whether most of `count` keys differ or end within their words, going by a sorted sample. */
static bool words_decide(const uint64_t *sample, size_t sample_size, size_t count) {
  size_t ties = 0;
  for (size_t k = 1; k < sample_size; k++)
    ties += sample[k] == sample[k - 1] && key_goes_on(sample[k], WIDTH);
  return ties * count < sample_size * sample_size;
}

static void classify(Split *split) {
  size_t count = split->range.count, sample_size = splitters_sample_size(count, BUCKET);
  uint64_t *sample = allocate(sample_size, sizeof *sample);
  Span model = item_key(split->items[0]);
  size_t common = model.size;
  for (size_t k = 0; k < sample_size; k++)
    common = agreement(model, split->items[sample_place(k, sample_size, count)], split->range.depth,
                       common);
  do {
    split->depth = common;
    for (size_t k = 0; k < sample_size; k++)
      sample[k] =
          key_word(item_key(split->items[sample_place(k, sample_size, count)]), common, WIDTH);
    splitters_choose(&split->splitters, sample, sample_size);
    split->keeps_words = words_decide(sample, sample_size, count);
    free(split->places);
    split->places = allocate(split->parts * split->splitters.bucket_count, sizeof(size_t));
    run_threads(split->parts, classify_part, split);
    for (unsigned part = 0; part < split->parts; part++)
      common = LESSER(common, split->agreed[part]);
  } while (common < split->depth);
  free(sample);
}

typedef struct {
  Item *items, *spare;
  uint64_t *words;
  uint16_t *buckets;
  Workspace *spaces;
  Buffer small; /* ranges that one thread each will sort */
} Sort;

/* Splits a range, sorts its small buckets, and pushes the others. */
static void split_range(Sort *sort, Range range, unsigned parts, Workspace *spaces, Buffer *large) {
  Split *split = allocate(1, sizeof *split);
  split->items = sort->items + range.start, split->spare = sort->spare + range.start;
  split->words = sort->words + range.start, split->buckets = sort->buckets + range.start;
  split->range = range, split->parts = parts, split->spaces = spaces;
  split->agreed = allocate(parts, sizeof *split->agreed);
  classify(split);
  scatter(split);
  parallel_for(parts, split->splitters.bucket_count, sort_if_small, split);
  for (size_t bucket = 0, size; bucket < split->splitters.bucket_count; bucket++) {
    Range rest = bucket_range(split, bucket, &size);
    rest.start += range.start;
    if (rest.count > IN_CACHE)
      push(large, rest);
  }
  free(split->places), free(split->agreed), free(split);
}

static bool sort_small_range(void *context, size_t index, unsigned thread) {
  Sort *sort = context;
  Buffer own = {0};
  for (push(&own, ((Range *)sort->small.bytes)[index]); own.size;)
    split_range(sort, pop(&own), 1, &sort->spaces[thread], &own);
  buffer_free(&own);
  return true;
}

void cpu_sort(Worker *worker, Item *items, size_t count) {
  unsigned threads = cpu_threads_for(worker, count / 2);
  Sort sort = {.items = items, .spaces = allocate(threads, sizeof(Workspace))};
  if (count <= 2 * BUCKET) {
    sort_in_cache(sort.spaces, items, items, count, 0, false);
  } else {
    size_t size = count * (sizeof(Item) + sizeof(uint64_t) + sizeof(uint16_t));
    sort.spare = host_reserve(size);
    sort.words = (uint64_t *)(sort.spare + count);
    sort.buckets = (uint16_t *)(sort.words + count);
    Buffer large = {0};
    for (push(&large, (Range){0, count, 0}); large.size;) {
      Range range = pop(&large);
      if (range.count * threads * 2 > count)
        split_range(&sort, range, threads, sort.spaces, &large);
      else
        push(&sort.small, range);
    }
    parallel_for(threads, BUFFER_COUNT(sort.small, Range), sort_small_range, &sort);
    buffer_free(&large), buffer_free(&sort.small);
    host_release((void *)sort.spare, size);
  }
  for (unsigned i = 0; i < threads; i++)
    free(sort.spaces[i].pairs), free(sort.spaces[i].ends), buffer_free(&sort.spaces[i].ties);
  free(sort.spaces);
}
