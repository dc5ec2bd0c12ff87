/* The express loops that write sums as binary numbers. */
#include "cpu/express.h"

#ifdef __x86_64__
#include "cpu/eight.h"

FOR_AVX512 static size_t print_eight_words(const Print *job, size_t i, size_t end, Sink *sink) {
  Column column = job->only.column;
  if (job->has_prefix || column.window.low || column.window.count < 1 || column.window.count > 2)
    return i;
  double least = job->only.type.kind == TYPE_I64 ? -0x1p62 : 0;
  for (; i + EXPRESS_RECORDS <= end && sink->size + sizeof(Eight) <= sink->room;
       i += EXPRESS_RECORDS) {
    Eight low = load_limbs(&column, i, 0), high = load_limbs(&column, i, 1);
    Eight traits = load_traits(&column, i);
    /* The words wrap, so doubles say whether the value is well within range. */
    __m512d near =
        _mm512_cvtepi64_pd((__m512i)high) * (double)DECIMAL_LIMB + _mm512_cvtepi64_pd((__m512i)low);
    Eight value = high * DECIMAL_LIMB + low;
    if (any_set((traits ^ TRAIT_PRESENT) | WHERE(near < least) | WHERE(near > 0x1p62) |
                (least ? eight_of(0) : value >> 63)))
      break;
    memcpy(sink_claim(sink, sizeof value), &value, sizeof value);
  }
  return i;
}

enum { MAX_FLOAT_LIMBS = 8, NORMAL_LIMBS = 1000 / BINARY_LIMB_BITS - 2 };

/* As exact_nearest, for sums whose window lies well within the normal doubles. */
EIGHT_FN Eight nearest_doubles(Eight limbs[MAX_FLOAT_LIMBS], Window window) {
  SignedEight carry = {0};
  for (int k = 0; k < window.count; k++)
    carry = (carry + (SignedEight)limbs[k]) >> BINARY_LIMB_BITS;
  Eight negative = WHERE(carry < 0), leading = {0}, dropped = {0}, rest = {0};
  for (int k = 0; k < window.count; k++) {
    leading += (limbs[k] ^ negative) - negative;
    limbs[k] = leading & ((1 << BINARY_LIMB_BITS) - 1);
    leading = (Eight)((SignedEight)leading >> BINARY_LIMB_BITS);
  }
  for (int k = window.count; k--;) {
    Eight taken = eight_least(eight_leading_zeros(leading), eight_of(BINARY_LIMB_BITS));
    Eight left = BINARY_LIMB_BITS - taken;
    leading = leading << taken | limbs[k] >> left;
    rest |= limbs[k] & ((eight_of(1) << left) - 1);
    dropped += left;
  }
  /* If bits were dropped the word is full, and its last bit only breaks a tie. */
  __m512d magnitude = _mm512_cvtepu64_pd((__m512i)(leading | -WHERE(rest != 0)));
  __m512d scale = _mm512_cvtepi64_pd((__m512i)dropped) + (double)window.low * BINARY_LIMB_BITS;
  return (Eight)_mm512_scalef_pd(magnitude, scale) | negative << 63;
}

FOR_AVX512 static size_t print_eight_doubles(const Print *job, size_t i, size_t end, Sink *sink) {
  const Result *sums = job->results;
  if (job->result_count != 1 || job->has_prefix || job->bare || job->spans ||
      sums->kind != RESULT_EXACT || sums->form != EXACT_VALUE || sums->type.kind != TYPE_F64)
    return i;
  Column column = sums->column;
  Window window = column.window;
  if (!window.binary || window.count > MAX_FLOAT_LIMBS || window.low < -NORMAL_LIMBS ||
      window.low + window.count > NORMAL_LIMBS)
    return i;
  Eight limbs[MAX_FLOAT_LIMBS];
  for (; i + EXPRESS_RECORDS <= end && sink->size + sizeof(Eight) <= sink->room;
       i += EXPRESS_RECORDS) {
    if (any_set(load_traits(&column, i) ^ TRAIT_PRESENT))
      break;
    for (int k = 0; k < window.count; k++)
      limbs[k] = load_limbs(&column, i, k);
    Eight doubles = nearest_doubles(limbs, window);
    memcpy(sink_claim(sink, sizeof doubles), &doubles, sizeof doubles);
  }
  return i;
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
