/* The vector loops in AVX-512, and two more that write sums as binary numbers. */
#include "backend/cpu/simd.h"

#ifdef __x86_64__
#include "backend/cpu/u64x8.h"

#include "backend/cpu/simd_loops.h"

SimdLoop *avx512_loop(Step step) { return SIMD_LOOPS[step]; }

FOR_AVX512 static size_t print_eight_words(const Print *job, size_t i, size_t end, Sink *sink) {
  ExactColumn column = job->only.column;
  if (job->has_prefix || column.range.low || column.first_limb != 1 || column.range.count < 1 ||
      column.range.count > 2)
    return i;
  double least = job->only.type.kind == TYPE_I64 ? -0x1p62 : 0;
  for (; i + SIMD_RECORDS <= end && sink->size + sizeof(U64s) <= sink->room; i += SIMD_RECORDS) {
    U64s words[8];
    load_rows(column_traits(&column, i), column.stride, words);
    U64s traits = words[0], low = words[1], high = column.range.count > 1 ? words[2] : u64s_of(0);
    /* The words wrap, so doubles say whether the value is well within range. */
    __m512d near =
        _mm512_cvtepi64_pd((__m512i)high) * (double)DECIMAL_LIMB + _mm512_cvtepi64_pd((__m512i)low);
    U64s value = high * DECIMAL_LIMB + low;
    if (any_set((traits ^ TRAIT_PRESENT) | WHERE(near < least) | WHERE(near > 0x1p62) |
                (least ? u64s_of(0) : value >> 63)))
      break;
    memcpy(sink_claim(sink, sizeof value), &value, sizeof value);
  }
  return i;
}

enum { MAX_FLOAT_LIMBS = 7, NORMAL_LIMBS = 1000 / BINARY_LIMB_BITS - 2 };

/* As exact_nearest, for `count` limbs from limb `low` on, well within the normal doubles. */
SIMD_FN U64s nearest_doubles(U64s *limbs, int low, int count) {
  I64s carry = {0};
#pragma GCC unroll 7
  for (int k = 0; k < count; k++)
    carry = (carry + (I64s)limbs[k]) >> BINARY_LIMB_BITS;
  U64s negative = WHERE(carry < 0), leading = {0}, dropped = {0}, rest = {0};
#pragma GCC unroll 7
  for (int k = 0; k < count; k++) {
    leading += (limbs[k] ^ negative) - negative;
    limbs[k] = leading & ((1 << BINARY_LIMB_BITS) - 1);
    leading = (U64s)((I64s)leading >> BINARY_LIMB_BITS);
  }
#pragma GCC unroll 7
  for (int k = count - 1; k >= 0; k--) {
    U64s taken = u64s_least(u64s_leading_zeros(leading), u64s_of(BINARY_LIMB_BITS));
    U64s left = BINARY_LIMB_BITS - taken;
    leading = leading << taken | limbs[k] >> left;
    rest |= limbs[k] & ((u64s_of(1) << left) - 1);
    dropped += left;
  }
  /* If bits were dropped the word is full, and its last bit only breaks a tie. */
  __m512d magnitude = _mm512_cvtepu64_pd((__m512i)(leading | -WHERE(rest != 0)));
  __m512d scale = _mm512_cvtepi64_pd((__m512i)dropped) + (double)low * BINARY_LIMB_BITS;
  return (U64s)_mm512_scalef_pd(magnitude, scale) | negative << 63;
}

SIMD_FN size_t put_eight_doubles(ExactColumn column, int count, size_t i, size_t end, Sink *sink) {
  for (; i + SIMD_RECORDS <= end && sink->size + sizeof(U64s) <= sink->room; i += SIMD_RECORDS) {
    U64s words[8];
    load_rows(column_traits(&column, i), column.stride, words);
    if (any_set(words[0] ^ TRAIT_PRESENT))
      break;
    U64s doubles = nearest_doubles(words + 1, column.range.low, count);
    memcpy(sink_claim(sink, sizeof doubles), &doubles, sizeof doubles);
  }
  return i;
}

FOR_AVX512 static size_t print_eight_doubles(const Print *job, size_t i, size_t end, Sink *sink) {
  const Result *sums = job->results;
  if (job->result_count != 1 || job->has_prefix || job->bare || job->spans || job->kept ||
      sums->kind != RESULT_EXACT || sums->form != EXACT_VALUE || sums->type.kind != TYPE_F64)
    return i;
  ExactColumn column = sums->column;
  LimbRange range = column.range;
  if (!range.binary || column.first_limb != 1 || range.low < -NORMAL_LIMBS ||
      range.low + range.count > NORMAL_LIMBS)
    return i;
  switch (range.count) {
#define CASE(count)                                                                                \
  case count:                                                                                      \
    return put_eight_doubles(column, count, i, end, sink);
    CASE(1)
    CASE(2)
    CASE(3)
    CASE(4)
    CASE(5)
    CASE(6)
    CASE(MAX_FLOAT_LIMBS)
#undef CASE
  default:
    return i;
  }
}

size_t avx512_produce(Producer producer, const void *arguments, size_t begin, size_t end,
                      Sink *sink) {
  if (producer == STEP_PrintWords)
    return print_eight_words(arguments, begin, end, sink);
  if (producer == STEP_Print && ((const Print *)arguments)->style.binary)
    return print_eight_doubles(arguments, begin, end, sink);
  return produce_vectors(producer, arguments, begin, end, sink);
}

#endif
