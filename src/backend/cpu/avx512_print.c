/* The express loops that write sums as binary numbers. */
#include "backend/cpu/avx512.h"

#ifdef __x86_64__
#include "backend/cpu/u64x8.h"

FOR_AVX512 static size_t print_eight_words(const Print *job, size_t i, size_t end, Sink *sink) {
  Column column = job->only.column;
  if (job->has_prefix || column.window.low || !has_short_rows(&column))
    return i;
  double least = job->only.type.kind == TYPE_I64 ? -0x1p62 : 0;
  for (; i + EXPRESS_RECORDS <= end && sink->size + sizeof(Eight) <= sink->room;
       i += EXPRESS_RECORDS) {
    EightShortRows rows = load_short_rows(&column, i);
    /* The words wrap, so doubles say whether the value is well within range. */
    __m512d near = _mm512_cvtepi64_pd((__m512i)rows.high) * (double)DECIMAL_LIMB +
                   _mm512_cvtepi64_pd((__m512i)rows.low);
    Eight value = rows.high * DECIMAL_LIMB + rows.low;
    if (any_set((rows.traits ^ TRAIT_PRESENT) | WHERE(near < least) | WHERE(near > 0x1p62) |
                (least ? eight_of(0) : value >> 63)))
      break;
    memcpy(sink_claim(sink, sizeof value), &value, sizeof value);
  }
  return i;
}

enum { MAX_FLOAT_LIMBS = 7, NORMAL_LIMBS = 1000 / BINARY_LIMB_BITS - 2 };

/* As exact_nearest, for `count` limbs from limb `low` on, well within the normal doubles. */
EIGHT_FN Eight nearest_doubles(Eight *limbs, int low, int count) {
  SignedEight carry = {0};
#pragma GCC unroll 7
  for (int k = 0; k < count; k++)
    carry = (carry + (SignedEight)limbs[k]) >> BINARY_LIMB_BITS;
  Eight negative = WHERE(carry < 0), leading = {0}, dropped = {0}, rest = {0};
#pragma GCC unroll 7
  for (int k = 0; k < count; k++) {
    leading += (limbs[k] ^ negative) - negative;
    limbs[k] = leading & ((1 << BINARY_LIMB_BITS) - 1);
    leading = (Eight)((SignedEight)leading >> BINARY_LIMB_BITS);
  }
#pragma GCC unroll 7
  for (int k = count - 1; k >= 0; k--) {
    Eight taken = eight_least(eight_leading_zeros(leading), eight_of(BINARY_LIMB_BITS));
    Eight left = BINARY_LIMB_BITS - taken;
    leading = leading << taken | limbs[k] >> left;
    rest |= limbs[k] & ((eight_of(1) << left) - 1);
    dropped += left;
  }
  /* If bits were dropped the word is full, and its last bit only breaks a tie. */
  __m512d magnitude = _mm512_cvtepu64_pd((__m512i)(leading | -WHERE(rest != 0)));
  __m512d scale = _mm512_cvtepi64_pd((__m512i)dropped) + (double)low * BINARY_LIMB_BITS;
  return (Eight)_mm512_scalef_pd(magnitude, scale) | negative << 63;
}

EIGHT_FN size_t put_eight_doubles(Column column, int count, size_t i, size_t end, Sink *sink) {
  for (; i + EXPRESS_RECORDS <= end && sink->size + sizeof(Eight) <= sink->room;
       i += EXPRESS_RECORDS) {
    Eight words[8];
    load_rows(column_traits(&column, i), column.stride, words);
    if (any_set(words[0] ^ TRAIT_PRESENT))
      break;
    Eight doubles = nearest_doubles(words + 1, column.window.low, count);
    memcpy(sink_claim(sink, sizeof doubles), &doubles, sizeof doubles);
  }
  return i;
}

FOR_AVX512 static size_t print_eight_doubles(const Print *job, size_t i, size_t end, Sink *sink) {
  const Result *sums = job->results;
  if (job->result_count != 1 || job->has_prefix || job->bare || job->spans ||
      sums->kind != RESULT_EXACT || sums->form != EXACT_VALUE || sums->type.kind != TYPE_F64)
    return i;
  Column column = sums->column;
  Window window = column.window;
  if (!window.binary || column.first_limb != 1 || window.low < -NORMAL_LIMBS ||
      window.low + window.count > NORMAL_LIMBS)
    return i;
  switch (window.count) {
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

size_t express_produce(Producer producer, const void *arguments, size_t begin, size_t end,
                       Sink *sink) {
  if (cpu_simd() != SIMD_AVX512)
    return begin;
  return producer == STEP_PrintWords ? print_eight_words(arguments, begin, end, sink)
         : producer == STEP_Print    ? print_eight_doubles(arguments, begin, end, sink)
                                     : begin;
}

#else

size_t express_produce(Producer producer, const void *arguments, size_t begin, size_t end,
                       Sink *sink) {
  (void)producer, (void)arguments, (void)end, (void)sink;
  return begin;
}

#endif
