/* A quicker loop for Probe. It guesses each record's group without a branch, and leaves to the step
 * only the keys that are new or lie far from their first slot. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/simd.h"

/* How many records ahead it asks for a state, and twice that for a slot. */
enum { LEAD = 32, SLOTS_TRIED = 3 };

/* The state in the first slot whose tag is that of the hash, or FRESH_ROW. */
RECORD_HOT uint32_t guess_group(const Slots *table, uint32_t hash, int tries) {
  uint32_t tag = hash_tag(table, hash), least = UINT32_MAX;
#pragma GCC unroll 3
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

RECORD_HOT void guess_ahead(const Probe *job, size_t row) {
  uint32_t group = job->groups[row] = guess_group(&job->table, job->hashes[row], SLOTS_TRIED);
  const uint64_t *state = job->states.words + (size_t)group * job->states.stride;
  __builtin_prefetch(state, 1), __builtin_prefetch(state + job->states.stride - 1, 1);
}

size_t probe_loop(const void *arguments, size_t row, size_t end, StepThread *thread) {
  const Probe job = *(const Probe *)arguments;
  if (job.table.shared)
    return row;
  if (job.lookahead_end && row + 2 * LEAD < end) {
    for (size_t k = 0; k < LEAD; k++)
      guess_ahead(&job, row + k);
    for (; row + 2 * LEAD < end; row++) {
      __builtin_prefetch(&job.table.slots[job.hashes[row + 2 * LEAD] & job.table.mask]);
      guess_ahead(&job, row + LEAD);
      confirm(&job, arguments, row, job.groups[row], thread);
    }
  }
  for (; row < end; row++)
    confirm(&job, arguments, row, guess_group(&job.table, job.hashes[row], 1), thread);
  return end;
}
