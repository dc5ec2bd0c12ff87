/* A quicker loop for FoldSlots, where a short window has only sums and counts. It takes four words
 * of a slot at a time. */
#include "backend/cpu/simd.h"

#ifdef __x86_64__
#include "backend/cpu/u64x4.h"

enum { WORDS = sizeof(U64s) / sizeof(uint64_t), MOST_WORDS = 64 };

typedef const uint64_t *WindowSlots[SHORT_WINDOW];

/* Sets the words that hold traits to all ones. Gives false unless all the others are added. */
static bool mark_traits(const FoldParts *parts, uint64_t *is_traits) {
  for (const FoldPart *part = parts->parts; part < parts->parts + parts->count; part++) {
    if (part->op != FOLD_ADD && part->op != FOLD_TRAITS)
      return false;
    is_traits[part->offset] = flip_if(part->op == FOLD_TRAITS);
  }
  return true;
}

/* A window that is not full is made up with the empty slot. */
SIMD_FN void fetch_window(const FoldSlots *job, size_t place, WindowSlots slots) {
  Visitor visitor = visitor_at(&job->all, place);
  ASSUME(visitor.ring); /* no row is bare */
  const Ring ring = *visitor.ring;
  uint64_t end = visitor.position + !job->exclusive;
  for (uint64_t k = 0; k < job->rows; k++) {
    size_t slot = ring_slot(&ring, end - 1 - k) & flip_if(k < end);
    __builtin_prefetch(slots[k] = job->all.slots.words + slot * job->all.slots.stride);
  }
}

/* Those from word `at` of a state. */
SIMD_FN void fold_words(const FoldSlots *job, WindowSlots slots, size_t at,
                        const uint64_t *is_traits, uint64_t *state) {
  U64s sums = {0}, flags = {0}, greatest = {0}, mask;
  for (uint64_t k = 0; k < job->rows; k++) {
    U64s words;
    memcpy(&words, slots[k] + at - KEY_WORDS, sizeof words);
    sums += words, flags |= words, greatest = u64s_greatest(greatest, words);
  }
  memcpy(&mask, is_traits + at, sizeof mask);
  sums ^= (sums ^ (greatest | (flags & TRAIT_FLAGS))) & mask;
  _mm256_maskstore_epi64((long long *)state + at,
                         (__m256i)EXCEEDS(u64s_of(job->states.stride - at), u64s_places()),
                         (__m256i)sums);
}

FOR_SIMD size_t window_sums_loop(const void *arguments, size_t begin, size_t end,
                                 StepThread *thread) {
  (void)thread;
  const FoldSlots job = *(const FoldSlots *)arguments;
  size_t stride = job.states.stride;
  uint64_t is_traits[MOST_WORDS + WORDS] = {0};
  if (job.has_blocks || job.all.bare || stride > MOST_WORDS || !mark_traits(&job.parts, is_traits))
    return begin;
  WindowSlots fetched[FAR_LOOKAHEAD];
  for (size_t place = begin; place < LESSER(begin + FAR_LOOKAHEAD, end); place++)
    fetch_window(&job, place, fetched[place % FAR_LOOKAHEAD]);
  for (size_t place = begin; place < end; place++) {
    const uint64_t **slots = fetched[place % FAR_LOOKAHEAD];
    uint64_t *state = job.states.words + visitor_at(&job.all, place).row * stride;
    for (size_t at = KEY_WORDS; at < stride; at += WORDS)
      fold_words(&job, slots, at, is_traits, state);
    if (place + FAR_LOOKAHEAD < end)
      fetch_window(&job, place + FAR_LOOKAHEAD, slots);
  }
  return end;
}
#endif
