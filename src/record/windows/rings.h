/* The latest records of each group, for windows that stream. A group has a ring of slots, and its
 * record number p lies in slot p modulo their count. A slot is a state of that one record, without
 * a key, and then a Text for each lag.
 *
 * A short window is folded from its slots. For a longer one, of N records, a group is cut into
 * blocks of N. A window is then the end of one block and the start of the next (van Herk, Gil and
 * Werman). The scan gives the second part; and once a block is complete, each of its slots takes in
 * those after it, to give the first. */
#pragma once

#include "record/accumulators/groups.h"

typedef struct {
  uint64_t count;   /* of the group's records, those of the batch at hand included */
  uint64_t settled; /* the same without those */
  uint64_t first;   /* of its slots */
  uint32_t bits;    /* the length in bits of their count, which is 0 or a power of two */
  uint32_t grower;  /* while it grows, 1 plus the row whose Ring is the larger one */
} Ring;

/* The first LEAST_RING slots are in no ring, and stay empty. */
enum { RING_WORDS = sizeof(Ring) / sizeof(uint64_t), LEAST_RING = 8, SHORT_WINDOW = 8 };

#ifdef __CUDACC__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif

RECORD_HOT uint64_t ring_size(const Ring *ring) { return (uint64_t)1 << ring->bits >> 1; }

RECORD_HOT size_t ring_slot(const Ring *ring, uint64_t position) {
  return ring->first + (position & (ring_size(ring) - 1));
}

/* The records of a batch that one table has. They go by their places, and a batch's arrays by rows.
 */
typedef struct {
  size_t count;
  const uint32_t *rows;   /* of each place; NULL if they are the same */
  const uint32_t *groups; /* likewise; NULL for FIRST_GROUP */
  const uint8_t *bare;    /* such rows have no position */
  const Ring *met;        /* for each row; only the count, which is its position plus 1 */
  Ring *rings;
  States slots;
} Visitors;

typedef struct {
  size_t row;
  Ring *ring; /* NULL for a bare row */
  uint64_t position;
} Visitor;

RECORD_HOT Visitor visitor_at(const Visitors *all, size_t place) {
  size_t row = all->rows ? all->rows[place] : place;
  Visitor visitor = {row, all->rings + (all->groups ? all->groups[place] : (size_t)FIRST_GROUP),
                     all->met[row].count - 1};
  if (UNLIKELY(all->bare && all->bare[row]))
    visitor.ring = NULL;
  return visitor;
}

RECORD_HOT uint64_t *visitor_slot(const Visitors *all, const Visitor *visitor, uint64_t position) {
  return all->slots.words + ring_slot(visitor->ring, position) * all->slots.stride;
}

enum { FOUND_SMALL_RING = 1 << 16, FOUND_WHOLE_BLOCK = 1 << 17 };

/* How many slots have been claimed: for good, and for the batch at hand alone. */
typedef struct {
  uint64_t kept, lent;
} SlotCounts;

/* The last record of each group sees to it that the ring can hold the batch's records and `reach`
 * earlier ones. If not, it claims a larger ring, which it notes in its own row of `met`. One of
 * more than `most_kept` slots is only lent, or input that is sorted by key would have all its
 * records kept. `settled` and `grower` are then the `first` and `bits` of the ring to return to. */
typedef struct {
  Visitors all;
  uint64_t reach; /* 1 or more */
  uint64_t block; /* 0 if there are none */
  uint64_t most_kept;
  Ring *met;
  SlotCounts *counts;
  uint32_t *block_starts, *block_ends; /* flags, by row and by place */
} PlanRings;

RECORD_HOT uint64_t claim_slots(uint64_t *slot_count, uint64_t size) {
#ifdef __CUDACC__
  return atomicAdd((unsigned long long *)slot_count, size);
#else
  return (*slot_count += size) - size;
#endif
}

/* A ring of at least 2 slots. */
RECORD_HOT Ring claim_ring(uint64_t *slot_count, uint64_t least) {
  Ring ring = {0, 0, 0, (uint32_t)(64 - leading_zeros(2 * least - 1)), 0};
  ring.first = LEAST_RING + claim_slots(slot_count, ring_size(&ring));
  return ring;
}

RECORD_HOT void claim_larger(const PlanRings *job, const Ring *ring, uint64_t needed, Ring *noted) {
  Ring larger, home = {0, 0, 0, 0, 0};
  if (needed > job->most_kept) {
    larger = claim_ring(&job->counts->lent, needed);
    home = ring_size(ring) > job->reach ? *ring : claim_ring(&job->counts->kept, job->reach + 1);
  } else {
    /* Many groups never have a third record. */
    uint64_t least = needed > 2 ? LESSER(job->reach + 1, (uint64_t)LEAST_RING) : 2;
    larger = claim_ring(&job->counts->kept, GREATER(needed, least));
  }
  noted->first = larger.first, noted->bits = larger.bits;
  noted->settled = home.first, noted->grower = home.bits;
}

RECORD_HOT void plan_ring(const PlanRings *job, size_t place, StepThread *thread) {
  Visitor visitor = visitor_at(&job->all, place);
  Ring *ring = visitor.ring;
  if (job->block) {
    uint64_t nth = visitor.position % job->block;
    job->block_starts[visitor.row] = ring && !nth;
    job->block_ends[place] = ring && nth + 1 == job->block;
    thread->tally.flags |= job->block_ends[place] ? FOUND_WHOLE_BLOCK : 0;
  }
  if (!ring || visitor.position + 1 != ring->count)
    return;
  uint64_t needed = ring->count - ring->settled + LESSER(ring->settled, job->reach);
  if (LIKELY(needed <= ring_size(ring))) {
    ring->settled = ring->count;
    return;
  }
  claim_larger(job, ring, needed, &job->met[visitor.row]);
  ring->grower = (uint32_t)visitor.row + 1;
  thread->tally.flags |= FOUND_SMALL_RING;
}

/* A group's records share the copying of its slots, and then the last changes the ring. */
typedef enum { RING_COPY, RING_ENTER, RING_COPY_BACK, RING_RETURN } RingMove;

typedef struct {
  Visitors all;
  RingMove move;
  uint64_t reach;
  uint64_t kept; /* slots, after which lie those that are lent */
} MoveRings;

RECORD_HOT void copy_slot(States slots, const Ring *from, const Ring *to, uint64_t position) {
  for (uint32_t k = 0; k < slots.stride; k++)
    slots.words[ring_slot(to, position) * slots.stride + k] =
        slots.words[ring_slot(from, position) * slots.stride + k];
}

RECORD_HOT void move_ring(const MoveRings *job, size_t place, StepThread *thread) {
  (void)thread;
  Visitor visitor = visitor_at(&job->all, place);
  Ring *ring = visitor.ring;
  bool changes = job->move == RING_ENTER || job->move == RING_RETURN;
  if (!ring || (changes && visitor.position + 1 != ring->count) || !ring->grower)
    return;
  Ring larger = job->all.met[ring->grower - 1], home = {0, 0, larger.settled, larger.grower, 0};
  larger.first += home.bits ? job->kept : 0;
  if (job->move == RING_COPY) {
    for (uint64_t at = visitor.position - LESSER(ring->settled, ring_size(ring));
         at < ring->settled; at += ring->count - ring->settled)
      copy_slot(job->all.slots, ring, &larger, at);
  } else if (job->move == RING_ENTER) {
    ring->settled = ring->count, ring->first = larger.first, ring->bits = larger.bits;
    ring->grower = home.bits ? ring->grower : 0;
  } else if (job->move == RING_RETURN) {
    ring->first = home.first, ring->bits = home.bits, ring->grower = 0;
  } else if (visitor.position + job->reach >= ring->count) {
    copy_slot(job->all.slots, ring, &home, visitor.position);
  }
}

/* The parts of a fold, with their offsets in a state. Those in a slot are KEY_WORDS less. */
typedef struct {
  const FoldPart *parts;
  uint32_t count;
} FoldParts;

/* Asks for `count` slots of a later record, from so far before its own. */
RECORD_HOT void prefetch_slots(const Visitors *all, size_t place, uint64_t back, int count) {
#ifndef __CUDACC__
  if (!all->groups || place + LOOKAHEAD >= all->count)
    return;
  Visitor next = visitor_at(all, place + LOOKAHEAD);
  UNROLLED for (int k = 0; k < count; k++) if (next.ring)
      __builtin_prefetch(visitor_slot(all, &next, next.position - back + k), 1);
#endif
}

typedef struct {
  Visitors all;
  FoldParts feeds;
} FillSlots;

RECORD_HOT void fill_slot(const FillSlots *job, size_t place, StepThread *thread) {
  (void)thread;
  prefetch_slots(&job->all, place, 0, 1);
  Visitor visitor = visitor_at(&job->all, place);
  if (!visitor.ring)
    return;
  uint64_t *slot = visitor_slot(&job->all, &visitor, visitor.position);
  for (const FoldPart *part = job->feeds.parts; part < job->feeds.parts + job->feeds.count; part++)
    for (uint32_t word = 0; word < part->words; word++)
      slot[part->offset - KEY_WORDS + word] = part_word(part, word, visitor.row);
}

/* Folds the slots of each record's window into its state: all of them; or where there are blocks,
 * only the first, if that lies in the block before. */
typedef struct {
  Visitors all;
  FoldParts parts;
  uint64_t rows;
  bool exclusive, has_blocks;
  States states;
} FoldSlots;

/* The slots are a fixed number, so that the loops have no branches. */
RECORD_HOT void fold_slot_part(const FoldPart *part, const uint64_t *const *slots, int count,
                               bool goes_on, uint64_t *state) {
  uint32_t offset = part->offset - KEY_WORDS;
  if (!folds_words(part->op)) {
    Pick none = {0, 0, {0, 0}};
    const Pick *best = goes_on ? (const Pick *)state : &none;
    for (int k = 0; k < count; k++)
      if (pick_wins(part->op, part->style, best, (const Pick *)(slots[k] + offset)))
        best = (const Pick *)(slots[k] + offset);
    *(Pick *)state = *best;
    return;
  }
  for (uint32_t word = 0; word < part->words; word++) {
    uint64_t total = goes_on ? state[word] : 0, greatest = total;
    if (part->op == FOLD_ADD) {
      UNROLLED for (int k = 0; k < count; k++) total += slots[k][offset + word];
    } else if (part->op == FOLD_XOR) {
      UNROLLED for (int k = 0; k < count; k++) total ^= slots[k][offset + word];
    } else {
      UNROLLED for (int k = 0; k < count; k++) {
        total |= slots[k][offset + word];
        greatest = GREATER(greatest, slots[k][offset + word]);
      }
    }
    state[word] = part->op == FOLD_TRAITS ? greatest | (total & TRAIT_FLAGS) : total;
  }
}

RECORD_HOT void fold_slots(const FoldSlots *job, size_t place, StepThread *thread) {
  (void)thread;
  const Visitors *all = &job->all;
  prefetch_slots(all, place, job->rows - !job->exclusive, job->has_blocks ? 1 : SHORT_WINDOW);
  Visitor visitor = visitor_at(all, place);
  Ring ring = *(visitor.ring ? visitor.ring : all->rings);
  uint64_t end = visitor.ring ? visitor.position + !job->exclusive : 0;
  uint64_t start = end - LESSER(end, job->rows);
  if (job->has_blocks && visitor.ring)
    end = visitor.position - visitor.position % job->rows;
  const uint64_t *slots[SHORT_WINDOW];
  UNROLLED for (int k = 0; k < SHORT_WINDOW; k++) {
    size_t slot = ring_slot(&ring, start + k) & (0 - (size_t)(start + k < end)); /* or the empty */
    slots[k] = all->slots.words + slot * all->slots.stride;
  }
  uint64_t *state = job->states.words + visitor.row * job->states.stride;
  for (const FoldPart *part = job->parts.parts; part < job->parts.parts + job->parts.count; part++)
    if (job->has_blocks)
      fold_slot_part(part, slots, 1, true, state + part->offset);
    else
      fold_slot_part(part, slots, SHORT_WINDOW, false, state + part->offset);
}

/* Copies the slots of the blocks that end at some places to rows, each block from its last slot to
 * its first, and flags where each starts; or copies such rows back. */
typedef struct {
  Visitors all;
  const uint32_t *places;
  uint64_t block;
  States rows;
  uint32_t *starts; /* NULL on the way back */
} MoveBlocks;

RECORD_HOT void move_block_slot(const MoveBlocks *job, size_t i, StepThread *thread) {
  (void)thread;
  Visitor last = visitor_at(&job->all, job->places[i / job->block]);
  ASSUME(last.ring); /* a bare row ends no block */
  uint64_t *slot = visitor_slot(&job->all, &last, last.position - i % job->block);
  uint64_t *row = job->rows.words + i * job->rows.stride + KEY_WORDS;
  uint64_t *to = job->starts ? row : slot, *from = job->starts ? slot : row;
  for (uint32_t k = 0; k < job->rows.stride - KEY_WORDS; k++)
    to[k] = from[k];
  if (job->starts)
    job->starts[i] = i % job->block == 0;
}

/* Puts each record's value in its slot. */
typedef struct {
  Visitors all;
  uint32_t offset;
  Strings values;
} KeepLags;

RECORD_HOT void keep_lag(const KeepLags *job, size_t place, StepThread *thread) {
  prefetch_slots(&job->all, place, 0, 1);
  Visitor visitor = visitor_at(&job->all, place);
  if (!visitor.ring)
    return;
  Text text = text_of(string_at(&job->values, visitor.row));
  *(Text *)(visitor_slot(&job->all, &visitor, visitor.position) + job->offset) = text;
  thread->tally.flags |= text_is_long(text) ? FOUND_LONG_TEXT : 0;
}

/* Gives each record the value of the one so far before it. */
typedef struct {
  Visitors all;
  uint32_t offset;
  uint64_t distance;
  Text *texts; /* by row */
} TakeLags;

RECORD_HOT void take_lag(const TakeLags *job, size_t place, StepThread *thread) {
  (void)thread;
  prefetch_slots(&job->all, place, job->distance, 1);
  Visitor visitor = visitor_at(&job->all, place);
  Text text = {0, 0};
  if (visitor.ring && visitor.position >= job->distance)
    text = *(Text *)(visitor_slot(&job->all, &visitor, visitor.position - job->distance) +
                     job->offset);
  job->texts[visitor.row] = text;
}

/* As KeepTexts, for the slots that have just been filled. */
typedef struct {
  Visitors all;
  uint32_t offset;
} KeepSlotTexts;

RECORD_HOT void keep_slot_text(const KeepSlotTexts *job, size_t place, Sink *sink,
                               StepThread *thread) {
  Visitor visitor = visitor_at(&job->all, place);
  KeepTexts keeping = {job->all.slots, job->offset, NULL, NULL, 0};
  if (visitor.ring)
    keep_text(&keeping, ring_slot(visitor.ring, visitor.position), sink, thread);
}
