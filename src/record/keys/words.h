/* Binary records that are nothing but their key sort as plain words, with no items. */
#pragma once

#include "record/fields/types.h"
#include "record/step.h"

/* Turns numbers of 4 or 8 bytes into unsigned words of the same order, or back. */
typedef struct {
  const void *from;
  void *to;
  Type type;
  bool descending, back;
} RecodeWords;

/* A piece may begin at any address, but its copy on a GPU is aligned. */
RECORD_HOT uint64_t word_to_recode(const void *words, size_t i, bool is_wide) {
#ifdef __CUDACC__
  return is_wide ? ((const uint64_t *)words)[i] : ((const uint32_t *)words)[i];
#else
  uint32_t half;
  if (is_wide)
    return load_word((const uint8_t *)words + i * sizeof(uint64_t));
  memcpy(&half, (const uint8_t *)words + i * sizeof half, sizeof half);
  return half;
#endif
}

RECORD_HOT void recode_word(const RecodeWords *job, size_t i, StepThread *thread) {
  bool is_wide = job->type.size == 8, is_float = type_is_float(job->type);
  uint64_t word = word_to_recode(job->from, i, is_wide);
  uint64_t sign = (uint64_t)1 << (8 * job->type.size - 1), all = sign | (sign - 1);
  uint64_t reversal = job->descending ? all : 0;
  if (job->back)
    word ^= reversal;
  else if (is_float && (word == sign || binary_is_missing(job->type, word)))
    thread->tally.flags |= FOUND_ODD_FLOAT;
  if (is_float)
    word ^= ((word & sign) != 0) != job->back ? all : sign;
  else if (type_is_signed(job->type))
    word ^= sign;
  if (!job->back)
    word ^= reversal;
  if (is_wide)
    ((uint64_t *)job->to)[i] = word;
  else
    ((uint32_t *)job->to)[i] = (uint32_t)word;
}
