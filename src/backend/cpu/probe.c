/* A quicker loop for Probe. It guesses each record's group without a branch, and leaves to the step
 * only the keys that are new or lie far from their first slot. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/simd.h"

enum { SLOTS_TRIED = 4 };

/* The state in the first slot whose tag is that of the hash, or FRESH_ROW. */
RECORD_HOT uint32_t guess_group(const Slots *table, uint32_t hash, int tries) {
  uint32_t tag = hash_tag(table, hash), least = UINT32_MAX;
#pragma GCC unroll 4
  for (int k = 0; k < tries; k++)
    least = LESSER(least, (table->slots[(hash + (uint32_t)k) & table->mask] ^ tag) - FIRST_GROUP);
  return (least + FIRST_GROUP) & -(uint32_t)(least < (table->mask & ~PENDING));
}

RECORD_COLD void probe_apart(const Probe *job, size_t row, StepThread *thread) {
  Probe unhurried = *job;
  unhurried.lookahead_end = 0;
  probe(&unhurried, row, thread);
}

/* `job` is the loop's own copy of the arguments. */
RECORD_HOT void confirm(const Probe *job, const void *arguments, size_t row, uint32_t guess,
                        StepThread *thread) {
  job->groups[row] = guess, job->is_new[row] = 0;
  if (UNLIKELY(guess == FRESH_ROW ||
               !text_equal(job->keys[row], *state_text(job->states, guess, 0))))
    probe_apart(arguments, row, thread);
}

RECORD_HOT void prefetch_slots_tried(const Slots *table, uint32_t hash) {
  __builtin_prefetch(&table->slots[hash & table->mask]);
  __builtin_prefetch(&table->slots[(hash + SLOTS_TRIED - 1) & table->mask]);
}

RECORD_HOT void guess_ahead(const Probe *job, size_t row) {
  uint32_t group = job->groups[row] = guess_group(&job->table, job->hashes[row], SLOTS_TRIED);
  const uint64_t *state = job->states.words + (size_t)group * job->states.stride;
  if (job->table.frozen)
    __builtin_prefetch(state), __builtin_prefetch(state + KEY_WORDS - 1);
  else
    prefetch_state(state, job->states.stride);
}

/* Fetching any address is harmless, as that of a short key would be. */
RECORD_HOT void prefetch_long_key(const Probe *job, size_t row) {
  Span key = long_text_span(*state_text(job->states, job->groups[row], 0));
  __builtin_prefetch(key.bytes), __builtin_prefetch(key.bytes + key.size - 1);
}

size_t probe_loop(const void *arguments, size_t row, size_t end, StepThread *thread) {
  const Probe job = *(const Probe *)arguments;
  if (job.table.shared)
    return row;
  /* A record's slot is fetched, later its state, and later still its key is compared. */
  for (size_t next = row, lead = FAR_LOOKAHEAD; job.lookahead_end && row < end; next++) {
    if (next < end)
      prefetch_slots_tried(&job.table, job.hashes[next]);
    if (next - lead - row < end - row)
      guess_ahead(&job, next - lead);
    if (next != row + 2 * lead)
      continue;
    if (UNLIKELY(text_is_long(job.keys[row])) && row + LOOKAHEAD < end)
      prefetch_long_key(&job, row + LOOKAHEAD);
    confirm(&job, arguments, row, job.groups[row], thread), row++;
  }
  for (; row < end; row++)
    confirm(&job, arguments, row, guess_group(&job.table, job.hashes[row], 1), thread);
  return end;
}
