/* Finding each record's group, and looking after the groups' states. A state starts with its key.
 * The hash table holds numbers of states, 0 in a free slot, and whole keys are compared. */
#pragma once

#include "record/accumulators/fold.h"

enum { KEY_WORDS = 2 };

/* In a slot, with a record's number: that record's key has no state yet. */
#define PENDING 0x80000000U

typedef struct {
  uint64_t *words;
  uint32_t stride;
} States;

RECORD_HOT Text *state_text(States states, size_t row, uint32_t offset) {
  return (Text *)(states.words + row * states.stride + offset);
}

/* A slot's bits under `mask` hold a number. Those above, but for PENDING, hold the same bits of the
 * key's hash, which spares a look at most keys that are not the one sought. */
typedef struct {
  uint32_t *slots;
  uint32_t mask;
  HashSeed seed;
  bool shared; /* among several threads of the CPU */
  bool frozen; /* the states are only read from now on, by any thread */
} Slots;

RECORD_HOT uint32_t hash_tag(const Slots *table, uint32_t hash) {
  return hash & ~table->mask & ~PENDING;
}
RECORD_HOT uint32_t slot_number(const Slots *table, uint32_t held) {
  return held & table->mask & ~PENDING;
}

/* Gives what the slot holds, or 0 if it was free and now holds `value`. */
RECORD_HOT uint32_t slot_claim(const Slots *table, uint32_t at, uint32_t value) {
  uint32_t *slot = &table->slots[at & table->mask];
#ifdef __CUDACC__
  uint32_t held = *slot; /* a stale 0 only costs the exchange */
  return held ? held : atomicCAS(slot, 0, value);
#else
  uint32_t held = __atomic_load_n(slot, __ATOMIC_RELAXED);
  if (UNLIKELY(!held) && !table->shared)
    *slot = value;
  else if (UNLIKELY(!held))
    __atomic_compare_exchange_n(slot, &held, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return held;
#endif
}

typedef struct {
  Strings values; /* unless the keys are `given` */
  States given;
  HashSeed seed;
  Text *keys;
  uint32_t *hashes;
} HashKeys;

RECORD_HOT void hash_key(const HashKeys *job, size_t row, StepThread *thread) {
  Text key =
      job->given.words ? *state_text(job->given, row, 0) : text_of(string_at(&job->values, row));
  thread->tally.flags |= text_is_long(key) ? FOUND_LONG_TEXT : 0;
  job->keys[row] = key;
  job->hashes[row] = text_hash(key, job->seed);
}

typedef struct {
  Slots table;
  States states;
  const Text *keys;
  const uint32_t *hashes;
  size_t lookahead_end; /* records before this have others to prefetch for */
  uint32_t *groups;
  uint32_t *is_new; /* 1 for the one record of each new key that claimed a slot */
} Probe;

#ifndef __CUDACC__
RECORD_HOT void probe_prefetch(const Probe *job, size_t row) {
  const Slots *table = &job->table;
  __builtin_prefetch(&table->slots[job->hashes[row + (size_t)2 * LOOKAHEAD] & table->mask]);
  uint32_t hash = job->hashes[row + LOOKAHEAD], held, at = hash;
  do
    held = __atomic_load_n(&table->slots[at++ & table->mask], __ATOMIC_RELAXED);
  while (UNLIKELY(hash_tag(table, held ^ hash) && held));
  const uint64_t *state = job->states.words + (size_t)slot_number(table, held) * job->states.stride;
  __builtin_prefetch(state, 1);
  __builtin_prefetch(state + job->states.stride - 1, 1);
}
#endif

RECORD_HOT void probe(const Probe *job, size_t row, StepThread *thread) {
#ifndef __CUDACC__
  if (row < job->lookahead_end)
    probe_prefetch(job, row);
#endif
  const Slots *table = &job->table;
  Text key = job->keys[row];
  uint32_t hash = job->hashes[row], held, own = PENDING | (uint32_t)row;
  for (uint32_t at = hash;; at++) {
    held = slot_claim(table, at, own | hash_tag(table, hash));
    uint32_t number = slot_number(table, held);
    if (UNLIKELY(!held) ||
        (LIKELY(!hash_tag(table, held ^ hash)) &&
         text_equal(key, UNLIKELY(held & PENDING) ? job->keys[number]
                                                  : *state_text(job->states, number, 0))))
      break;
  }
  job->groups[row] = held ? held & (table->mask | PENDING) : own;
  job->is_new[row] = !held;
  thread->tally.flags |= held ? 0 : FOUND_NEW_KEY;
}

/* Gives new groups their states. Without slots, each record's group is that of the last founder. */
typedef struct {
  Slots table;
  States states;
  const Text *keys;
  const uint32_t *hashes;
  const uint32_t *new_counts; /* the running count of founders */
  uint32_t last_old;          /* the number of the last state before them */
  uint32_t *groups;
  size_t lookahead_end;
} Settle;

RECORD_HOT void settle(const Settle *job, size_t row, StepThread *thread) {
  (void)thread;
  uint32_t *slots = job->table.slots, own = PENDING | (uint32_t)row;
  PREFETCH_IF(row < job->lookahead_end, &slots[job->hashes[row + LOOKAHEAD] & job->table.mask]);
  uint32_t first = slots ? job->groups[row] : own;
  if (!(first & PENDING))
    return;
  uint32_t group = job->groups[row] = job->last_old + job->new_counts[first & ~PENDING];
  if (job->new_counts[row] == (row ? job->new_counts[row - 1] : 0))
    return;
  uint64_t *state = job->states.words + (size_t)group * job->states.stride;
  for (uint32_t word = KEY_WORDS; word < job->states.stride; word++)
    state[word] = job->states.words[word];
  *(Text *)state = job->keys[row];
  if (!slots)
    return;
  uint32_t at = job->hashes[row], tag = hash_tag(&job->table, at);
  own |= tag, group |= tag;
#ifdef __CUDACC__
  while (atomicCAS(&slots[at & job->table.mask], own, group) != own)
    at++;
#else
  while (__atomic_load_n(&slots[at & job->table.mask], __ATOMIC_RELAXED) != own)
    at++;
  __atomic_store_n(&slots[at & job->table.mask], group, __ATOMIC_RELAXED);
#endif
}

typedef struct {
  Slots table;
  States states;
  size_t count;
} Rehash;

RECORD_HOT void rehash(const Rehash *job, size_t i, StepThread *thread) {
  (void)thread;
  const Slots *table = &job->table;
  size_t group = FIRST_GROUP + i;
  PREFETCH_IF(i + LOOKAHEAD < job->count,
              &table->slots[text_hash(*state_text(job->states, group + LOOKAHEAD, 0), table->seed) &
                            table->mask]);
  uint32_t at = text_hash(*state_text(job->states, group, 0), table->seed);
  for (uint32_t held = hash_tag(table, at) | (uint32_t)group; slot_claim(table, at, held);)
    at++;
}

/* Marks the records whose key differs from the one before, in the direction of the scan. Bare rows
 * take no part. */
typedef struct {
  const Text *keys;
  const uint8_t *bare;
  const Text *previous; /* NULL before the first record */
  bool backward;
  size_t count;
  uint32_t *heads;
  Text *last; /* gets the last key, or `previous` */
} FindKeyChanges;

RECORD_HOT const Text *key_before(const FindKeyChanges *job, size_t place) {
  while (place--) {
    size_t row = job->backward ? job->count - 1 - place : place;
    if (!job->bare || !job->bare[row])
      return &job->keys[row];
  }
  return job->previous;
}

RECORD_HOT void find_key_change(const FindKeyChanges *job, size_t row, StepThread *thread) {
  (void)thread;
  bool head = false;
  if (!job->bare || !job->bare[row]) {
    const Text *before = key_before(job, job->backward ? job->count - 1 - row : row);
    head = !before || !text_equal(*before, job->keys[row]);
  }
  job->heads[row] = head;
  if (row == 0) {
    const Text *last = key_before(job, job->count);
    Text none = {0, 0};
    *job->last = last ? *last : none;
  }
}

/* Copies long texts at one place in the states, and points the states at the copies. With `picks`
 * it does so only where a record has just become its group's pick. */
typedef struct {
  States states;
  uint32_t offset;
  const uint64_t *picks;
  const uint32_t *groups;
  uint32_t pick_stride;
} KeepTexts;

RECORD_HOT void keep_text(const KeepTexts *job, size_t row, Sink *sink, StepThread *thread) {
  size_t state = !job->picks ? row : job->groups ? job->groups[row] : (size_t)FIRST_GROUP;
  Text *text = state_text(job->states, state, job->offset);
  uint64_t serial = job->picks ? ((const Pick *)(job->picks + row * job->pick_stride))->serial : 0;
  if (job->picks && (!serial || serial != ((uint64_t *)text)[-1]))
    return;
  if (!text_is_long(*text))
    return;
  put_span(sink, long_text_span(*text));
  if (produced_at(thread, sink))
    text->head = (uintptr_t)thread->place;
}

/* For Texts whose long strings were copied to another place. */
typedef struct {
  uint64_t *words;
  uint32_t stride;
  uint64_t shift;
} Rebase;

RECORD_HOT void rebase(const Rebase *job, size_t row, StepThread *thread) {
  (void)thread;
  Text *text = (Text *)(job->words + row * job->stride);
  if (text_is_long(*text))
    text->head += job->shift;
}

/* Copies a segment of words in each row. */
typedef struct {
  States from, to;
  uint32_t words;
} CopyWords;

RECORD_HOT void copy_words(const CopyWords *job, size_t row, StepThread *thread) {
  (void)thread;
  for (uint32_t word = 0; word < job->words; word++)
    job->to.words[row * job->to.stride + word] = job->from.words[row * job->from.stride + word];
}

/* Lays states out anew. */
typedef struct {
  States from, to;
  const uint32_t
      *sources; /* for each word of a new state, 1 + its place in the old; or 0 for zero */
} MoveWords;

RECORD_HOT void move_word(const MoveWords *job, size_t row, StepThread *thread) {
  (void)thread;
  const uint64_t *from = job->from.words + row * job->from.stride;
  for (uint32_t word = 0; word < job->to.stride; word++)
    job->to.words[row * job->to.stride + word] =
        job->sources[word] ? from[job->sources[word] - 1] : 0;
}

typedef struct {
  ExactColumn column;
} Normalise;

RECORD_HOT void normalise(const Normalise *job, size_t row, StepThread *thread) {
  (void)thread;
  limbs_normalise(column_limbs(&job->column, row), job->column.range);
}
