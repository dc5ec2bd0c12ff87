/* The AVX-512 loops for steps: locating fields, reading numbers, exact arithmetic and hashing. */
#include "backend/cpu/avx512.h"

#ifdef __x86_64__
#include "backend/cpu/u64x8.h"

#define FOR_EACH_X8(i, end) for (; (i) + AVX512_RECORDS <= (end); (i) += AVX512_RECORDS)

/* The mark at one place in each of eight records of `width` marks. */
U64X8_FN U64x8 marks_at(const uint32_t *offsets, size_t width) {
  __m512i places = (__m512i)halves_product(u64x8_places(), u64x8_of(width));
  if (width <= 4)
    return (U64x8)_mm512_maskz_permutex2var_epi32(0x5555, _mm512_loadu_si512(offsets), places,
                                                  _mm512_loadu_si512(offsets + 16));
  if (gathers_quickly())
    return (U64x8)_mm512_cvtepu32_epi64(_mm512_i64gather_epi32(places, offsets, sizeof *offsets));
  __m512i marks = {0};
#pragma GCC unroll 8
  for (unsigned k = 0; k < 8; k++)
    marks = with_word(marks, k, (uintptr_t)(offsets + k * width));
  return (U64x8)marks & UINT32_MAX;
}

FOR_AVX512 static size_t locate_eight(const void *arguments, size_t i, size_t end,
                                      StepThread *thread) {
  (void)thread;
  const Locate job = *(const Locate *)arguments;
  uint32_t width = job.dialect.width;
  bool is_plain = rows_may_be_plain(&job) && !job.chosen && job.dialect.terminator == '\n';
  for (uint32_t field = 0; field < job.field_count; field++)
    is_plain &= job.fields[field].column < width || job.fields[field].column == COMPUTED;
  if (!is_plain || !width)
    return i;
  U64x8 origin = u64x8_of((uintptr_t)job.bytes);
  /* The first record has no bytes before it to look at. */
  for (; i && i + AVX512_RECORDS <= end; i += AVX512_RECORDS) {
    const uint32_t *ends = job.marks.ends + i, *offsets = job.marks.offsets + ends[-1] + 1;
    if (any_set(load_halves(ends) - load_halves(ends - 1) - width))
      break;
    U64x8 last = origin + marks_at(offsets + width - 1, width);
    U64x8 start = u64x8_pick(last, u64x8_places() + 15, origin + offsets[-1]) + 1;
    /* Each record's last two bytes, and the first of the next. */
    U64x8 seam = u64x8_at(last - 1), size = last + 1 - start;
    U64x8 opening =
        u64x8_pick(seam >> 16 & 0xff, u64x8_places() + 15, u64x8_of(job.bytes[offsets[-1] + 1]));
    U64x8 content_end = last + WHERE((seam & 0xffff) == ('\r' | '\n' << 8));
    U64x8 odd = WHERE(opening <= ' ') | WHERE(opening == job.dialect.separator) |
                WHERE(opening == 0xef) | WHERE(size > MAX_TABLE_RECORD) |
                (WHERE(opening == (uint64_t)job.header_opening) &
                 WHERE(content_end - start == job.header.size));
    if (job.dialect.ends_empty)
      odd |= origin + marks_at(offsets + width - 2, width) + 1 - content_end;
    for (uint32_t field = 0; field < job.field_count; field++) {
      uint32_t column = job.fields[field].column;
      if (column == COMPUTED)
        continue;
      U64x8 first = column ? origin + marks_at(offsets + column - 1, width) + 1 : start;
      U64x8 after = column + 1 < width ? origin + marks_at(offsets + column, width) : content_end;
      if (job.marks.may_have_spaces)
        odd |= WHERE((u64x8_at(first) & 0xff) == ' ') | WHERE((u64x8_at(after - 1) & 0xff) == ' ');
      store_spans(job.values + field * job.stride + i, first, after - first);
    }
    if (any_set(odd))
      break;
    store_spans(job.records + i, start, size);
    store_halves(job.kept + i, u64x8_of(1));
    memset(job.bare + i, 0, AVX512_RECORDS);
  }
  return i;
}

/* The second word of a Number. */
enum { KIND_SHIFT = 48, NEGATIVE_SHIFT = 56 };
_Static_assert(offsetof(Number, kind) == 8 + KIND_SHIFT / 8 &&
                   offsetof(Number, negative) == 8 + NEGATIVE_SHIFT / 8 && NUMBER_FINITE == 0,
               "the layout of a Number");

typedef struct {
  U64x8 digits, decimals, negative; /* the last is all ones or zero */
  U64x8 odd;                        /* not 0 for any but a finite number with no exponent */
} NumbersX8;

U64X8_FN NumbersX8 load_numbers(const Number *numbers) {
  U64x8 rest = load_of_pairs(numbers, 1), decimals = -rest & UINT32_MAX;
  return (NumbersX8){load_of_pairs(numbers, 0), decimals, -(rest >> NEGATIVE_SHIFT),
                     (rest >> 32 & 0xffffff) | decimals >> 4};
}

/* As word_digits_value, by multiplying and adding neighbours. */
U64X8_FN U64x8 digits_values(U64x8 words, U64x8 counts) {
  __m512i digits =
      _mm512_sllv_epi64((__m512i)(words & EACH_BYTE(0x0f)), (__m512i)(64 - 8 * counts));
  __m512i pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(10 | 1 << 8));
  U64x8 fours = (U64x8)_mm512_madd_epi16(pairs, _mm512_set1_epi32(100 | 1 << 16));
  return halves_product(fours, u64x8_of(10000)) + (fours >> 32);
}

/* Reads a word's worth of digits with at most one mark, and appends them to the numbers. `marked`
 * says where a mark has been met. */
U64X8_FN void read_word(NumbersX8 *numbers, U64x8 *marked, U64x8 word, U64x8 size, uint8_t mark) {
  U64x8 others = NON_DIGIT_BYTES(word) & u64x8_masks(size);
  U64x8 lowest = others >> 7, before = lowest - 1, has_mark = WHERE(others != 0);
  U64x8 count = size + has_mark;
  numbers->odd |= (others & (others - 1)) | ((word ^ EACH_BYTE(mark)) & ((lowest << 8) - lowest)) |
                  (has_mark & *marked);
  numbers->digits = halves_product(numbers->digits, u64x8_powers_of_ten(count)) +
                    digits_values((word & before) | (word >> 8 & ~before), count);
  numbers->decimals +=
      (count & *marked) + ((count + (u64x8_leading_zeros(others) >> 3) - 7) & has_mark);
  *marked |= has_mark;
}

U64X8_FN void tally_eight(StepThread *thread, U64x8 below, U64x8 above) {
  if (any_set(above))
    tally_places(thread, PLACE_BIAS - (int)_mm512_reduce_max_epu64((__m512i)below),
                 (int)_mm512_reduce_max_epu64((__m512i)above) - PLACE_BIAS);
}

/* Each is digits * 2^exponent, with a full significand unless it is zero. */
typedef struct {
  U64x8 digits, exponent, negative;
  bool odd; /* some are not normal or zero */
} FloatsX8;

U64X8_FN FloatsX8 load_floats(const Strings *values, size_t i, FloatFormat format) {
  uint64_t one = (uint64_t)1 << format.fraction_bits;
  int bias = (1 << (format.exponent_bits - 1)) - 1;
  U64x8 bits = load_fields(values, i), magnitude = bits & (float_sign(format) - 1);
  __mmask8 counts = _mm512_test_epi64_mask((__m512i)magnitude, (__m512i)magnitude);
  return (FloatsX8){(U64x8)_mm512_maskz_mov_epi64(counts, (__m512i)((magnitude & (one - 1)) | one)),
                    (magnitude >> format.fraction_bits) - (uint64_t)(bias + format.fraction_bits),
                    WHERE((bits & float_sign(format)) != 0),
                    _mm512_mask_cmpge_epu64_mask(counts, (__m512i)(magnitude - one),
                                                 (__m512i)u64x8_of(float_infinity(format) - one))};
}

U64X8_FN size_t measure_eight_floats(const ReadNumbers *job, size_t i, size_t end,
                                     StepThread *thread) {
  FloatFormat format = float_format(job->type.kind);
  U64x8 below = u64x8_of(0), above = below;
  FOR_EACH_X8(i, end) {
    FloatsX8 floats = load_floats(&job->values, i, format);
    if (floats.odd)
      break;
    U64x8 counts = WHERE(floats.digits != 0);
    U64x8 lowest = floats.exponent + 63 - u64x8_leading_zeros(floats.digits & -floats.digits);
    below = u64x8_greatest(below, (PLACE_BIAS - lowest) & counts);
    above = u64x8_greatest(
        above, ((uint64_t)(PLACE_BIAS + format.fraction_bits) + floats.exponent) & counts);
  }
  tally_eight(thread, below, above);
  return i;
}

FOR_AVX512 static size_t read_eight(const void *arguments, size_t i, size_t end,
                                    StepThread *thread) {
  const ReadNumbers job = *(const ReadNumbers *)arguments;
  if (!job.numbers)
    return measure_eight_floats(&job, i, end, thread);
  if (!job.values.spans || job.type.kind != TYPE_TEXT || job.style->missing[0])
    return i;
  U64x8 below = u64x8_of(0), above = below;
  FOR_EACH_X8(i, end) {
    SpansX8 text = load_spans(job.values.spans + i);
    U64x8 first = u64x8_at(text.bytes), marked = {0};
    NumbersX8 numbers = {.negative = WHERE((first & 0xff) == '-')};
    /* The sign becomes a leading zero. */
    first ^= numbers.negative & ('-' ^ '0');
    read_word(&numbers, &marked, first, u64x8_least(text.sizes, u64x8_of(8)), job.style->decimal);
    if (any_set(WHERE(text.sizes > 8)))
      read_word(&numbers, &marked, u64x8_at(text.bytes + 8),
                u64x8_greatest(text.sizes, u64x8_of(8)) - 8, job.style->decimal);
    if (job.style->lone_point == POINT_IN_DOUBT)
      numbers.odd |= WHERE(numbers.decimals == 3);
    U64x8 places = text.sizes + marked;
    if (any_set(numbers.odd | WHERE(places > 15) | WHERE((I64x8)(places + numbers.negative) < 1)))
      break;
    store_rows(job.numbers + i,
               (U64x8[4]){numbers.digits,
                          (-numbers.decimals & UINT32_MAX) | -numbers.negative << NEGATIVE_SHIFT},
               2);
    U64x8 counts = WHERE(numbers.digits != 0);
    below = u64x8_greatest(below, (PLACE_BIAS + numbers.decimals) & counts);
    above = u64x8_greatest(
        above, (PLACE_BIAS - 1 + u64x8_digit_counts(numbers.digits) - numbers.decimals) & counts);
  }
  if (job.use != USE_COMPARING)
    tally_eight(thread, below, above);
  return i;
}

U64X8_FN NumbersX8 load_integers(const Spread *job, size_t i) {
  unsigned spare = 64 - 8 * job->type.size;
  U64x8 bits = load_fields(&job->values, i) << spare;
  U64x8 negative = type_is_signed(job->type) ? -(bits >> 63) : u64x8_of(0);
  return (NumbersX8){.digits = ((bits ^ negative) >> spare) - negative, .negative = negative};
}

U64X8_FN size_t spread_eight_floats(const Spread *job, size_t i, size_t end, int count) {
  ExactColumn column = job->column;
  FloatFormat format = float_format(job->type.kind);
  __m512i rows = (__m512i)(u64x8_places() * column.stride);
  bool is_narrow = count == 2 || count == 3;
  FOR_EACH_X8(i, end) {
    FloatsX8 floats = load_floats(&job->values, i, format);
    if (floats.odd)
      break;
    uint64_t *words = column_traits(&column, i);
    U64x8 limbs[4] = {u64x8_of(TRAIT_PRESENT)};
#pragma GCC unroll 3
    for (int k = 0; k < count; k++) {
      /* A shift by what is really a negative count gives 0. */
      U64x8 up = floats.exponent - (uint64_t)((int64_t)(column.range.low + k) * BINARY_LIMB_BITS);
      U64x8 limb = (U64x8)(_mm512_sllv_epi64((__m512i)floats.digits, (__m512i)up) |
                           _mm512_srlv_epi64((__m512i)floats.digits, (__m512i)-up));
      limb = ((limb & ((1 << BINARY_LIMB_BITS) - 1)) ^ floats.negative) - floats.negative;
      if (is_narrow)
        limbs[1 + k] = limb;
      else
        _mm512_i64scatter_epi64(words + 1 + k, rows, (__m512i)limb, sizeof *words);
    }
    if (is_narrow)
      store_rows(words, limbs, 1 + (unsigned)count);
    else
      _mm512_i64scatter_epi64(words, rows, (__m512i)limbs[0], sizeof *words);
  }
  return i;
}

/* Leaves the lowest limb of values below 4 * 10^18, and gives the rest. */
U64X8_FN U64x8 carry_decimal(U64x8 *values) {
  /* A double gives the quotient, or one less. */
  U64x8 high = (U64x8)_mm512_cvttpd_epu64(_mm512_cvtepu64_pd((__m512i)*values) *
                                          (0.99999999999 / DECIMAL_LIMB));
  U64x8 low = *values - halves_product(high, u64x8_of(DECIMAL_LIMB)),
        over = WHERE(low >= DECIMAL_LIMB);
  *values = low - (over & DECIMAL_LIMB);
  return high - over;
}

FOR_AVX512 static size_t spread_eight(const void *arguments, size_t i, size_t end,
                                      StepThread *thread) {
  (void)thread;
  const Spread job = *(const Spread *)arguments;
  LimbRange range = job.column.range;
  if (range.binary && !job.numbers)
    return range.count == 2   ? spread_eight_floats(&job, i, end, 2)
           : range.count == 3 ? spread_eight_floats(&job, i, end, 3)
                              : spread_eight_floats(&job, i, end, range.count);
  if (range.binary || range.count < 1 || range.count > 2 || range.low < -1 || range.low > 0)
    return i;
  FOR_EACH_X8(i, end) {
    NumbersX8 numbers = job.numbers ? load_numbers(job.numbers + i) : load_integers(&job, i);
    U64x8 shift = (uint64_t)(-range.low * DECIMAL_LIMB_DIGITS) - numbers.decimals;
    if (any_set(numbers.odd | shift >> 4))
      break;
    U64x8 low = numbers.digits * u64x8_powers_of_ten(shift), high = carry_decimal(&low);
    U64x8 words[4] = {TRAIT_PRESENT | numbers.decimals << TRAIT_DECIMALS_SHIFT,
                      (low ^ numbers.negative) - numbers.negative,
                      (high ^ numbers.negative) - numbers.negative};
    if (range.count == 1)
      store_rows(column_traits(&job.column, i), words, 2);
    else
      store_rows(column_traits(&job.column, i), words, 3);
  }
  return i;
}

typedef struct {
  U64x8 traits, negative, low, high; /* the limbs without their sign */
} FactorsX8;

U64X8_FN FactorsX8 load_factors(const ExactColumn *column, size_t i) {
  ShortRowsX8 rows = load_short_rows(column, i);
  U64x8 negative = -((rows.low | rows.high) >> 63);
  return (FactorsX8){rows.traits, negative, (rows.low ^ negative) - negative,
                     (rows.high ^ negative) - negative};
}

static bool is_short_decimal(const ExactColumn *column) {
  LimbRange range = column->range;
  return has_short_rows(column) && !range.binary && range.low >= -1 && range.low + range.count <= 2;
}

FOR_AVX512 static size_t multiply_eight(const void *arguments, size_t i, size_t end,
                                        StepThread *thread) {
  const ExactOperation job = *(const ExactOperation *)arguments;
  LimbRange range = job.result.range;
  if (job.kind != OP_MULTIPLY || !is_short_decimal(&job.left) || !is_short_decimal(&job.right))
    return i;
  __m512i rows = (__m512i)(u64x8_places() * job.result.stride);
  bool is_square = column_limbs(&job.left, 0) == column_limbs(&job.right, 0) &&
                   job.left.range.count == job.right.range.count;
  U64x8 used[4] = {0};
  FOR_EACH_X8(i, end) {
    FactorsX8 a = load_factors(&job.left, i);
    FactorsX8 b = is_square ? a : load_factors(&job.right, i);
    /* Any other flag, or 32 decimals or more. */
    if (any_set(((a.traits ^ TRAIT_PRESENT) | (b.traits ^ TRAIT_PRESENT)) &
                ~(uint64_t)(31 << TRAIT_DECIMALS_SHIFT)))
      break;
    U64x8 limbs[4] = {halves_product(a.low, b.low),
                      halves_product(a.low, b.high) + halves_product(a.high, b.low),
                      halves_product(a.high, b.high)};
    U64x8 negative = a.negative ^ b.negative;
    _mm512_i64scatter_epi64(column_traits(&job.result, i), rows,
                            (__m512i)(a.traits + b.traits - TRAIT_PRESENT), sizeof(uint64_t));
    for (int k = 0; k < range.count; k++) {
      if (k < 3)
        limbs[k + 1] += carry_decimal(&limbs[k]);
      used[k] |= limbs[k];
      _mm512_i64scatter_epi64(column_limbs(&job.result, i) + k, rows,
                              (__m512i)((limbs[k] ^ negative) - negative), sizeof(uint64_t));
    }
  }
  for (int k = 0, place = range.low * DECIMAL_LIMB_DIGITS; k < 4; k++, place += DECIMAL_LIMB_DIGITS)
    if (any_set(used[k]))
      tally_places(thread, place, place);
  return i;
}

FOR_AVX512 static size_t recode_eight(const void *arguments, size_t i, size_t end,
                                      StepThread *thread) {
  (void)thread;
  const RecodeWords job = *(const RecodeWords *)arguments;
  if (job.type.size != sizeof(uint64_t))
    return i;
  uint64_t sign = (uint64_t)1 << 63, reversal = flip_if(job.descending),
           is_float = flip_if(type_is_float(job.type));
  uint64_t flipped = is_float || type_is_signed(job.type) ? sign : 0;
  FOR_EACH_X8(i, end) {
    U64x8 words = (U64x8)_mm512_loadu_si512((const uint64_t *)job.from + i);
    if (job.back)
      words ^= reversal;
    else if (is_float && any_set(WHERE(words == sign) |
                                 WHERE((words & ~sign) > float_infinity(float_format(TYPE_F64)))))
      break;
    words ^= flipped | (is_float & (-(words >> 63) ^ flip_if(job.back)));
    _mm512_storeu_si512((uint64_t *)job.to + i, (__m512i)(job.back ? words : words ^ reversal));
  }
  return i;
}

/* As text_of, for short texts. */
U64X8_FN void load_texts(SpansX8 spans, U64x8 words[2]) {
  words[0] = u64x8_at(spans.bytes) & u64x8_masks(spans.sizes);
  words[1] = spans.sizes << 56;
  if (any_set(WHERE(spans.sizes > 8)))
    words[1] |=
        u64x8_at(spans.bytes + 8) & u64x8_masks(u64x8_greatest(spans.sizes, u64x8_of(8)) - 8);
}

FOR_AVX512 static size_t hash_eight(const void *arguments, size_t i, size_t end,
                                    StepThread *thread) {
  const HashKeys job = *(const HashKeys *)arguments;
  if (!job.values.spans)
    return i;
  FOR_EACH_X8(i, end) {
    SpansX8 spans = load_spans(job.values.spans + i);
    U64x8 key[4] = {0}, hash;
    load_texts(spans, key);
    store_rows(job.keys + i, key, 2);
    HASH_WORDS(hash, key[0], key[1], job.seed);
    store_halves(job.hashes + i, hash);
    unsigned long_ones =
        _mm512_cmpgt_epu64_mask((__m512i)spans.sizes, (__m512i)u64x8_of(SHORT_TEXT));
    for (; long_ones; long_ones &= long_ones - 1)
      hash_key(&job, i + (size_t)trailing_zeros(long_ones), thread);
  }
  return i;
}

FOR_AVX512 static size_t pick_eight(const void *arguments, size_t i, size_t end,
                                    StepThread *thread) {
  (void)thread;
  const LiftPicks job = *(const LiftPicks *)arguments;
  if (job.rows.selection)
    return i;
  if (!job.values.spans || !job.numbers)
    return i;
  FOR_EACH_X8(i, end) {
    SpansX8 spans = load_spans(job.values.spans + i);
    NumbersX8 numbers = load_numbers(job.numbers + i);
    if (any_set(numbers.odd | WHERE(spans.sizes > SHORT_TEXT) |
                WHERE(numbers.digits >= POWERS_OF_TEN[ORDER_DIGITS])))
      break;
    U64x8 count = u64x8_digit_counts(numbers.digits);
    U64x8 magnitude = (count - numbers.decimals - 1 + ORDER_PLACES) << ORDER_DIGIT_BITS |
                      numbers.digits * u64x8_powers_of_ten(ORDER_DIGITS - count);
    magnitude &= WHERE(numbers.digits != 0);
    U64x8 pick[4] = {
        ((uint64_t)1 << 63) + (magnitude ^ numbers.negative) - numbers.negative,
        (job.rows.first + i * job.rows.step + PICK_FIRST_RECORD + u64x8_places() * job.rows.step) *
            2};
    load_texts(spans, pick + 2);
    store_rows(job.picks + i, pick, PICK_WORDS);
  }
  return i;
}

Avx512Loop *avx512_loop(Step step) {
  static Avx512Loop *const LOOPS[STEP_COUNT] = {
      [STEP_Locate] = locate_eight,      [STEP_ReadNumbers] = read_eight,
      [STEP_Spread] = spread_eight,      [STEP_ExactOperation] = multiply_eight,
      [STEP_RecodeWords] = recode_eight, [STEP_HashKeys] = hash_eight,
      [STEP_LiftPicks] = pick_eight};
  return cpu_simd() == SIMD_AVX512 ? LOOPS[step] : NULL;
}

#else

Avx512Loop *avx512_loop(Step step) {
  (void)step;
  return NULL;
}

#endif
