/* Steps over items in sorted order: ties, groups, choosing among them, and ranks. */
#pragma once

#include "record/keys/items.h"
#include "record/numbers/exact_column.h"

/* Segments of neighbours that are equal. */
typedef struct {
  const uint32_t *numbers; /* of each item's segment, from 1; NULL if all are one segment */
  const uint32_t *starts;  /* of each segment, and then the count of items */
  size_t count, items;
  /* The items of the first segment that came earlier, and of the last that are still to come. */
  uint64_t before, after;
} Segments;

RECORD_HOT size_t segment_of(const Segments *segments, size_t i) {
  return segments->numbers ? segments->numbers[i] - 1 : 0;
}

/* Both are places among the items at hand, and may lie outside them. */
RECORD_HOT int64_t segment_start(const Segments *segments, size_t segment) {
  return segment ? (int64_t)segments->starts[segment] : -(int64_t)segments->before;
}

RECORD_HOT int64_t segment_end(const Segments *segments, size_t segment) {
  return segment + 1 < segments->count ? (int64_t)segments->starts[segment + 1]
                                       : (int64_t)(segments->items + segments->after);
}

/* Items with empty keys are a group of their own, even where there are no others. */
RECORD_HOT bool in_one_group(Item a, Item b, bool grouped) {
  return grouped ? span_equal(item_group(a), item_group(b))
                 : !item_key(a).size == !item_key(b).size;
}

/* Marks the items whose key, and whose group, differs from the one before. Either may be NULL. */
typedef struct {
  const Item *items;
  size_t count;
  bool grouped;
  uint32_t *new_keys, *new_groups;
} FindHeads;

RECORD_HOT void find_head(const FindHeads *job, size_t i, StepThread *thread) {
  (void)thread;
  prefetch_item(job->items, i, job->count);
  const Item *item = job->items + i;
  if (job->new_keys)
    job->new_keys[i] = !i || !span_equal(item_key(item[-1]), item_key(item[0]));
  if (job->new_groups)
    job->new_groups[i] = !i || !in_one_group(item[-1], item[0], job->grouped);
}

/* Reports the first item that is less than the one before it, or under `strict` not greater. */
typedef struct {
  const Item *items;
  bool strict;
} CheckOrder;

RECORD_HOT void check_order(const CheckOrder *job, size_t i, StepThread *thread) {
  if (i && item_compare(job->items[i - 1], job->items[i]) + job->strict > 0)
    report(thread, i, FAULT_DISORDER, 0);
}

/* One item for each segment of equal keys, with the length of the segment. */
typedef struct {
  const Item *items;
  Segments ties;
  bool last;
  Item *chosen;
  uint64_t *lengths;
} ChooseUnique;

RECORD_HOT void choose_unique(const ChooseUnique *job, size_t segment, StepThread *thread) {
  (void)thread;
  const Segments *ties = &job->ties;
  job->chosen[segment] =
      job->items[job->last ? ties->starts[segment + 1] - 1 : ties->starts[segment]];
  job->lengths[segment] = (uint64_t)(segment_end(ties, segment) - segment_start(ties, segment));
}

/* What --limit counts. */
typedef enum {
  TOP_K_ITEMS,     /* items */
  TOP_K_WITH_TIES, /* items, and any that tie with the last of them */
  TOP_K_KEYS       /* keys */
} TopKRule;

/* Marks the leading items of each group. With a `bound`, which is the last leader so far, the items
 * need not be sorted. */
typedef struct {
  TopKRule rule;
  uint64_t limit;
  Segments ties, groups;
  const Item *items;
  bool drops_keyless;
  Item bound;
  uint32_t *flags;
} FlagTopK;

RECORD_HOT bool is_within_bound(TopKRule rule, Item item, Item bound) {
  return item_compare(item, bound) < (rule != TOP_K_ITEMS);
}

RECORD_HOT bool is_in_top_k(const FlagTopK *job, size_t i) {
  if (job->bound)
    return is_within_bound(job->rule, job->items[i], job->bound);
  int64_t origin = segment_start(&job->groups, segment_of(&job->groups, i));
  if (job->rule == TOP_K_ITEMS)
    return (uint64_t)((int64_t)i - origin) < job->limit;
  size_t tie = segment_of(&job->ties, i);
  if (job->rule == TOP_K_WITH_TIES)
    return (uint64_t)(segment_start(&job->ties, tie) - origin) < job->limit;
  return tie - segment_of(&job->ties, (size_t)origin) < job->limit;
}

RECORD_HOT void flag_top_k(const FlagTopK *job, size_t i, StepThread *thread) {
  (void)thread;
  job->flags[i] = is_in_top_k(job, i) && (!job->drops_keyless || item_key(job->items[i]).size);
}

/* Copies the rows of words that `places` names. */
typedef struct {
  const uint64_t *from;
  const uint32_t *places;
  size_t count;
  uint32_t stride;
  uint64_t *to;
} SelectRows;

RECORD_HOT void select_row(const SelectRows *job, size_t i, StepThread *thread) {
  (void)thread;
  PREFETCH_IF(i + LOOKAHEAD < job->count,
              job->from + (size_t)job->places[i + LOOKAHEAD] * job->stride);
  for (uint32_t word = 0; word < job->stride; word++)
    job->to[i * job->stride + word] = job->from[(size_t)job->places[i] * job->stride + word];
}

typedef enum {
  RANK_MIN,
  RANK_DENSE,
  RANK_ORDINAL,
  RANK_MAX,
  RANK_NTILE,
  /* These are fractions. */
  RANK_AVERAGE,
  RANK_PERCENT,
  RANK_CUME
} RankMethod;

/* Some records' ranks: in their items' payloads, after the index, or else in rows of words. */
typedef struct {
  const Item *items;
  const uint64_t *words;
  uint32_t stride;
} Ranks;

/* A rank lies at byte `offset` of a record's ranks: 0 for none, else its numerator plus 1; and for
 * a fraction, its denominator in the next word. */
typedef struct {
  RankMethod method;
  uint32_t offset;
  uint64_t tiles;
} RankSlot;

typedef struct {
  const Item *items;
  size_t count;
  Segments ties, groups;
  uint64_t ties_before; /* the whole segments of ties that the first group had earlier */
  const RankSlot *slots;
  uint32_t slot_count;
  size_t first; /* of the items that are ranked */
  /* If not NULL, gets a row for each of those, of its index and its ranks; else the ranks go into
   * its payload. */
  uint64_t *rows;
  uint32_t stride;
} AssignRanks;

/* As SQL's NTILE: tiles differ by at most one row, and the larger come first. */
RECORD_HOT uint64_t tile_of(uint64_t place, uint64_t rows, uint64_t tiles) {
  uint64_t size = rows / tiles, larger = rows % tiles;
  return place < larger * (size + 1) ? place / (size + 1) : (place - larger) / size;
}

RECORD_HOT void assign_rank(const AssignRanks *job, size_t row, StepThread *thread) {
  (void)thread;
  size_t i = job->first + row;
  prefetch_item(job->items, i, job->count);
  Item item = job->items[i];
  uint8_t *ranks = (uint8_t *)item_payload(item).bytes + INDEX_SIZE;
  if (job->rows) {
    uint64_t *words = job->rows + row * job->stride;
    words[0] = load_word(ranks - INDEX_SIZE);
    ranks = (uint8_t *)(words + 1);
    for (uint32_t word = 1; !item_key(item).size && word < job->stride; word++)
      words[word] = 0;
  }
  if (!item_key(item).size)
    return;
  size_t tie = segment_of(&job->ties, i), group = segment_of(&job->groups, i);
  int64_t origin = segment_start(&job->groups, group);
  uint64_t rows = (uint64_t)(segment_end(&job->groups, group) - origin);
  uint64_t place = (uint64_t)((int64_t)i - origin);
  uint64_t less = (uint64_t)(segment_start(&job->ties, tie) - origin);
  uint64_t no_greater = (uint64_t)(segment_end(&job->ties, tie) - origin);
  for (const RankSlot *slot = job->slots; slot < job->slots + job->slot_count; slot++) {
    uint64_t numerator = no_greater, denominator = rows;
    if (slot->method == RANK_MIN)
      numerator = less + 1;
    else if (slot->method == RANK_DENSE)
      numerator =
          1 + (group ? tie - segment_of(&job->ties, (size_t)origin) : tie + job->ties_before);
    else if (slot->method == RANK_ORDINAL)
      numerator = place + 1;
    else if (slot->method == RANK_NTILE)
      numerator = tile_of(place, rows, slot->tiles) + 1;
    else if (slot->method == RANK_AVERAGE)
      numerator = less + 1 + no_greater, denominator = 2;
    else if (slot->method == RANK_PERCENT)
      numerator = less, denominator = GREATER(rows - 1, 1);
    store_bytes(ranks + slot->offset, numerator + 1, 8);
    if (slot->method >= RANK_AVERAGE)
      store_bytes(ranks + slot->offset + 8, denominator, 8);
  }
}

/* A slot's ranks as rows of RANK_WORDS: traits, numerator and denominator. With `flags`, marks
 * those no greater than `limit` instead. */
enum { RANK_WORDS = 3 };

typedef struct {
  Ranks ranks;
  RankSlot slot;
  uint64_t *words;
  uint64_t limit;
  uint32_t *flags;
} ReadRanks;

RECORD_HOT void read_rank(const ReadRanks *job, size_t i, StepThread *thread) {
  (void)thread;
  const Ranks *ranks = &job->ranks;
  const uint8_t *slot = (ranks->items ? item_payload(ranks->items[i]).bytes + INDEX_SIZE
                                      : (const uint8_t *)(ranks->words + i * ranks->stride)) +
                        job->slot.offset;
  uint64_t stored = load_word(slot), numerator = stored - (stored != 0);
  uint64_t denominator = stored && job->slot.method >= RANK_AVERAGE ? load_word(slot + 8) : 1;
  if (job->flags) {
    job->flags[i] = stored && numerator <= (uint128)job->limit * denominator;
    return;
  }
  uint64_t *words = job->words + i * RANK_WORDS;
  words[0] = stored ? TRAIT_PRESENT : 0, words[1] = numerator, words[2] = denominator;
}
