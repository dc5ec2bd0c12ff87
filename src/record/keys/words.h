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

RECORD_HOT void recode_word(const RecodeWords *job, size_t i, StepThread *thread) {
  bool is_wide = job->type.size == 8, is_float = type_is_float(job->type);
  uint64_t word = is_wide ? ((const uint64_t *)job->from)[i] : ((const uint32_t *)job->from)[i];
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
