/* The vector loops that compare a column with a constant, as most conditions do. */
#pragma once

#include "backend/cpu/simd_numbers.h"

/* `greater` and `less` are all ones or zero. */
SIMD_FN void store_comparisons(Truth *truths, Operator kind, U64s greater, U64s less) {
  uint64_t outcomes =
      comparison_holds(kind, -1) | comparison_holds(kind, 0) << 1 | comparison_holds(kind, 1) << 2;
  store_low_bytes(truths, u64s_down(u64s_of(outcomes), 1 - greater + less) & 1);
}

/* As short_numbers_compare, for numbers below 2^32. */
FOR_SIMD static size_t compare_numbers_loop(const void *arguments, size_t i, size_t end,
                                            StepThread *thread) {
  (void)thread;
  const CompareNumbers job = *(const CompareNumbers *)arguments;
  Number constant = job.right.constant;
  if (!job.left.numbers || job.right.numbers || constant.kind || constant.digits >> 32)
    return i;
  uint64_t flip = -(uint64_t)constant.negative;
  FOR_EACH_VECTOR(i, end) {
    NumberVector numbers = load_numbers(job.left.numbers + i);
    U64s places = numbers.decimals + (uint64_t)(int64_t)constant.exponent;
    U64s is_coarser = EXCEEDS(u64s_of(0), places);
    if (any_set(numbers.odd | numbers.digits >> 32 | (places + 8) >> 4))
      break;
    U64s left = halves_product(numbers.digits, u64s_powers_of_ten(-places & is_coarser));
    U64s right = halves_product(u64s_of(constant.digits), u64s_powers_of_ten(places & ~is_coarser));
    left = (left ^ numbers.negative) - numbers.negative, right = (right ^ flip) - flip;
    store_comparisons(job.result + i, job.kind, EXCEEDS(left, right), EXCEEDS(right, left));
  }
  return i;
}

/* As texts_compare, with a constant that fits a word. The first byte that differs decides. */
FOR_SIMD static size_t compare_texts_loop(const void *arguments, size_t i, size_t end,
                                          StepThread *thread) {
  (void)thread;
  const CompareTexts job = *(const CompareTexts *)arguments;
  if (!job.left.spans || job.right.spans || job.right.stride || job.right.size - 1 >= 8)
    return i;
  U64s right = u64s_of(load_prefix(job.right.first, job.right.size)),
       size = u64s_of(job.right.size);
  FOR_EACH_VECTOR(i, end) {
    SpanVector texts = load_spans(job.left.spans + i);
    if (any_set(WHERE(texts.sizes == 0)))
      break;
    U64s left = texts.words[0] & u64s_masks(texts.sizes), differences = left ^ right;
    U64s below = (differences & -differences) - 1;
    U64s decisive = (below >> 7 & EACH_BYTE(1)) * 0xff << 8 | 0xff;
    U64s a = left & decisive, b = right & decisive, same = WHERE(differences == 0);
    store_comparisons(job.result + i, job.kind, WHERE(a > b) | (same & EXCEEDS(texts.sizes, size)),
                      WHERE(a < b) | (same & EXCEEDS(size, texts.sizes)));
  }
  return i;
}
