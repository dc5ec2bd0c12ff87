#include "backend/cpu/avx512.h"

#ifdef __x86_64__
#include "backend/cpu/u64x8.h"

#define FOR_EIGHTS(i, end) for (; (i) + EXPRESS_RECORDS <= (end); (i) += EXPRESS_RECORDS)

/* The mark at one place in each of eight records of `width` marks. */
EIGHT_FN Eight marks_at(const uint32_t *offsets, size_t width) {
  __m512i places = (__m512i)halves_product(eight_places(), eight_of(width));
  if (width <= 4)
    return (Eight)_mm512_maskz_permutex2var_epi32(0x5555, _mm512_loadu_si512(offsets), places,
                                                  _mm512_loadu_si512(offsets + 16));
  if (gathers_quickly())
    return (Eight)_mm512_cvtepu32_epi64(_mm512_i64gather_epi32(places, offsets, sizeof *offsets));
  __m512i marks = {0};
#pragma GCC unroll 8
  for (unsigned k = 0; k < 8; k++)
    marks = with_word(marks, k, (uintptr_t)(offsets + k * width));
  return (Eight)marks & UINT32_MAX;
}

FOR_AVX512 static size_t locate_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  (void)worker;
  const Locate job = *(const Locate *)arguments;
  uint32_t width = job.dialect.width;
  bool is_plain = job.marks.ends && !job.unescaped && !job.chosen && job.dialect.terminator == '\n';
  for (uint32_t field = 0; field < job.field_count; field++)
    is_plain &= job.fields[field].column < width;
  if (!is_plain || !width)
    return i;
  Eight origin = eight_of((uintptr_t)job.bytes);
  /* The first record has no bytes before it to look at. */
  for (; i && i + EXPRESS_RECORDS <= end; i += EXPRESS_RECORDS) {
    const uint32_t *ends = job.marks.ends + i, *offsets = job.marks.offsets + ends[-1] + 1;
    if (any_set(load_halves(ends) - load_halves(ends - 1) - width))
      break;
    Eight last = origin + marks_at(offsets + width - 1, width);
    Eight start = eight_pick(last, eight_places() + 15, origin + offsets[-1]) + 1;
    /* Each record's last two bytes, and the first of the next. */
    Eight seam = eight_at(last - 1), size = last + 1 - start;
    Eight opening =
        eight_pick(seam >> 16 & 0xff, eight_places() + 15, eight_of(job.bytes[offsets[-1] + 1]));
    Eight content_end = last + WHERE((seam & 0xffff) == ('\r' | '\n' << 8));
    Eight odd = WHERE(opening <= ' ') | WHERE(opening == job.dialect.separator) |
                WHERE(opening == 0xef) | WHERE(size > MAX_TABLE_RECORD) |
                (WHERE(opening == (uint64_t)job.header_opening) &
                 WHERE(content_end - start == job.header.size));
    if (job.dialect.ends_empty)
      odd |= origin + marks_at(offsets + width - 2, width) + 1 - content_end;
    for (uint32_t field = 0; field < job.field_count; field++) {
      uint32_t column = job.fields[field].column;
      Eight first = column ? origin + marks_at(offsets + column - 1, width) + 1 : start;
      Eight after = column + 1 < width ? origin + marks_at(offsets + column, width) : content_end;
      if (job.marks.may_have_spaces)
        odd |= WHERE((eight_at(first) & 0xff) == ' ') | WHERE((eight_at(after - 1) & 0xff) == ' ');
      store_spans(job.values + field * job.stride + i, first, after - first);
    }
    if (any_set(odd))
      break;
    store_spans(job.records + i, start, size);
    store_halves(job.kept + i, eight_of(1));
    memset(job.bare + i, 0, EXPRESS_RECORDS);
  }
  return i;
}

/* The second word of a Number. */
enum { KIND_SHIFT = 48, NEGATIVE_SHIFT = 56 };
_Static_assert(offsetof(Number, kind) == 8 + KIND_SHIFT / 8 &&
                   offsetof(Number, negative) == 8 + NEGATIVE_SHIFT / 8 && NUMBER_FINITE == 0,
               "the layout of a Number");

typedef struct {
  Eight digits, decimals, negative; /* the last is all ones or zero */
  Eight odd;                        /* not 0 for any but a finite number with no exponent */
} EightNumbers;

EIGHT_FN EightNumbers load_numbers(const Number *numbers) {
  Eight rest = load_of_pairs(numbers, 1), decimals = -rest & UINT32_MAX;
  return (EightNumbers){load_of_pairs(numbers, 0), decimals, -(rest >> NEGATIVE_SHIFT),
                        (rest >> 32 & 0xffffff) | decimals >> 4};
}

/* As word_digits_value, by multiplying and adding neighbours. */
EIGHT_FN Eight digits_values(Eight words, Eight counts) {
  __m512i digits =
      _mm512_sllv_epi64((__m512i)(words & EACH_BYTE(0x0f)), (__m512i)(64 - 8 * counts));
  __m512i pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(10 | 1 << 8));
  Eight fours = (Eight)_mm512_madd_epi16(pairs, _mm512_set1_epi32(100 | 1 << 16));
  return halves_product(fours, eight_of(10000)) + (fours >> 32);
}

/* Reads a word's worth of digits with at most one mark, and appends them to the numbers. `marked`
 * says where a mark has been met. */
EIGHT_FN void read_word(EightNumbers *numbers, Eight *marked, Eight word, Eight size,
                        uint8_t mark) {
  Eight others = NON_DIGIT_BYTES(word) & eight_masks(size);
  Eight lowest = others >> 7, before = lowest - 1, has_mark = WHERE(others != 0);
  Eight count = size + has_mark;
  numbers->odd |= (others & (others - 1)) | ((word ^ EACH_BYTE(mark)) & ((lowest << 8) - lowest)) |
                  (has_mark & *marked);
  numbers->digits = halves_product(numbers->digits, eight_powers_of_ten(count)) +
                    digits_values((word & before) | (word >> 8 & ~before), count);
  numbers->decimals +=
      (count & *marked) + ((count + (eight_leading_zeros(others) >> 3) - 7) & has_mark);
  *marked |= has_mark;
}

EIGHT_FN void tally_eight(Worker *worker, Eight below, Eight above) {
  if (any_set(above))
    tally_places(worker, WINDOW_BIAS - (int)_mm512_reduce_max_epu64((__m512i)below),
                 (int)_mm512_reduce_max_epu64((__m512i)above) - WINDOW_BIAS);
}

/* Each is digits * 2^exponent, with a full significand unless it is zero. */
typedef struct {
  Eight digits, exponent, negative;
  bool odd; /* some are not normal or zero */
} EightFloats;

EIGHT_FN EightFloats load_floats(const Strings *values, size_t i, FloatFormat format) {
  uint64_t one = (uint64_t)1 << format.fraction_bits;
  int bias = (1 << (format.exponent_bits - 1)) - 1;
  Eight bits = load_fields(values, i), magnitude = bits & (float_sign(format) - 1);
  __mmask8 counts = _mm512_test_epi64_mask((__m512i)magnitude, (__m512i)magnitude);
  return (EightFloats){
      (Eight)_mm512_maskz_mov_epi64(counts, (__m512i)((magnitude & (one - 1)) | one)),
      (magnitude >> format.fraction_bits) - (uint64_t)(bias + format.fraction_bits),
      WHERE((bits & float_sign(format)) != 0),
      _mm512_mask_cmpge_epu64_mask(counts, (__m512i)(magnitude - one),
                                   (__m512i)eight_of(float_infinity(format) - one))};
}

EIGHT_FN size_t measure_eight_floats(const ReadNumbers *job, size_t i, size_t end, Worker *worker) {
  FloatFormat format = float_format(job->type.kind);
  Eight below = eight_of(0), above = below;
  FOR_EIGHTS(i, end) {
    EightFloats floats = load_floats(&job->values, i, format);
    if (floats.odd)
      break;
    Eight counts = WHERE(floats.digits != 0);
    Eight lowest = floats.exponent + 63 - eight_leading_zeros(floats.digits & -floats.digits);
    below = eight_greatest(below, (WINDOW_BIAS - lowest) & counts);
    above = eight_greatest(
        above, ((uint64_t)(WINDOW_BIAS + format.fraction_bits) + floats.exponent) & counts);
  }
  tally_eight(worker, below, above);
  return i;
}

FOR_AVX512 static size_t read_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  const ReadNumbers job = *(const ReadNumbers *)arguments;
  if (!job.numbers)
    return measure_eight_floats(&job, i, end, worker);
  if (!job.values.spans || job.type.kind != TYPE_TEXT || job.style->missing[0])
    return i;
  Eight below = eight_of(0), above = below;
  FOR_EIGHTS(i, end) {
    EightSpans text = load_spans(job.values.spans + i);
    Eight first = eight_at(text.bytes), marked = {0};
    EightNumbers numbers = {.negative = WHERE((first & 0xff) == '-')};
    /* The sign becomes a leading zero. */
    first ^= numbers.negative & ('-' ^ '0');
    read_word(&numbers, &marked, first, eight_least(text.sizes, eight_of(8)), job.style->decimal);
    if (any_set(WHERE(text.sizes > 8)))
      read_word(&numbers, &marked, eight_at(text.bytes + 8),
                eight_greatest(text.sizes, eight_of(8)) - 8, job.style->decimal);
    Eight places = text.sizes + marked;
    if (any_set(numbers.odd | WHERE(places > 15) |
                WHERE((SignedEight)(places + numbers.negative) < 1)))
      break;
    store_rows(job.numbers + i,
               (Eight[4]){numbers.digits,
                          (-numbers.decimals & UINT32_MAX) | -numbers.negative << NEGATIVE_SHIFT},
               2);
    Eight counts = WHERE(numbers.digits != 0);
    below = eight_greatest(below, (WINDOW_BIAS + numbers.decimals) & counts);
    above = eight_greatest(
        above, (WINDOW_BIAS - 1 + eight_digit_counts(numbers.digits) - numbers.decimals) & counts);
  }
  if (job.use != USE_COMPARING)
    tally_eight(worker, below, above);
  return i;
}

EIGHT_FN EightNumbers load_integers(const Spread *job, size_t i) {
  unsigned spare = 64 - 8 * job->type.size;
  Eight bits = load_fields(&job->values, i) << spare;
  Eight negative = type_is_signed(job->type) ? -(bits >> 63) : eight_of(0);
  return (EightNumbers){.digits = ((bits ^ negative) >> spare) - negative, .negative = negative};
}

EIGHT_FN size_t spread_eight_floats(const Spread *job, size_t i, size_t end, int count) {
  Column column = job->column;
  FloatFormat format = float_format(job->type.kind);
  __m512i rows = (__m512i)(eight_places() * column.stride);
  bool is_narrow = count == 2 || count == 3;
  FOR_EIGHTS(i, end) {
    EightFloats floats = load_floats(&job->values, i, format);
    if (floats.odd)
      break;
    uint64_t *words = column_traits(&column, i);
    Eight limbs[4] = {eight_of(TRAIT_PRESENT)};
#pragma GCC unroll 3
    for (int k = 0; k < count; k++) {
      /* A shift by what is really a negative count gives 0. */
      Eight up = floats.exponent - (uint64_t)((int64_t)(column.window.low + k) * BINARY_LIMB_BITS);
      Eight limb = (Eight)(_mm512_sllv_epi64((__m512i)floats.digits, (__m512i)up) |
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
EIGHT_FN Eight carry_decimal(Eight *values) {
  /* A double gives the quotient, or one less. */
  Eight high = (Eight)_mm512_cvttpd_epu64(_mm512_cvtepu64_pd((__m512i)*values) *
                                          (0.99999999999 / DECIMAL_LIMB));
  Eight low = *values - halves_product(high, eight_of(DECIMAL_LIMB)),
        over = WHERE(low >= DECIMAL_LIMB);
  *values = low - (over & DECIMAL_LIMB);
  return high - over;
}

FOR_AVX512 static size_t spread_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  (void)worker;
  const Spread job = *(const Spread *)arguments;
  Window window = job.column.window;
  if (window.binary && !job.numbers)
    return window.count == 2   ? spread_eight_floats(&job, i, end, 2)
           : window.count == 3 ? spread_eight_floats(&job, i, end, 3)
                               : spread_eight_floats(&job, i, end, window.count);
  if (window.binary || window.count < 1 || window.count > 2 || window.low < -1 || window.low > 0)
    return i;
  FOR_EIGHTS(i, end) {
    EightNumbers numbers = job.numbers ? load_numbers(job.numbers + i) : load_integers(&job, i);
    Eight shift = (uint64_t)(-window.low * DECIMAL_LIMB_DIGITS) - numbers.decimals;
    if (any_set(numbers.odd | shift >> 4))
      break;
    Eight low = numbers.digits * eight_powers_of_ten(shift), high = carry_decimal(&low);
    Eight words[4] = {TRAIT_PRESENT | numbers.decimals << TRAIT_DECIMALS_SHIFT,
                      (low ^ numbers.negative) - numbers.negative,
                      (high ^ numbers.negative) - numbers.negative};
    if (window.count == 1)
      store_rows(column_traits(&job.column, i), words, 2);
    else
      store_rows(column_traits(&job.column, i), words, 3);
  }
  return i;
}

typedef struct {
  Eight traits, negative, low, high; /* the limbs without their sign */
} EightFactors;

EIGHT_FN EightFactors load_factors(const Column *column, size_t i) {
  EightShortRows rows = load_short_rows(column, i);
  Eight negative = -((rows.low | rows.high) >> 63);
  return (EightFactors){rows.traits, negative, (rows.low ^ negative) - negative,
                        (rows.high ^ negative) - negative};
}

static bool is_short_decimal(const Column *column) {
  Window window = column->window;
  return has_short_rows(column) && !window.binary && window.low >= -1 &&
         window.low + window.count <= 2;
}

FOR_AVX512 static size_t multiply_eight(const void *arguments, size_t i, size_t end,
                                        Worker *worker) {
  const ExactOperation job = *(const ExactOperation *)arguments;
  Window window = job.result.window;
  if (job.kind != NODE_MULTIPLY || !is_short_decimal(&job.left) || !is_short_decimal(&job.right))
    return i;
  __m512i rows = (__m512i)(eight_places() * job.result.stride);
  bool is_square = column_limbs(&job.left, 0) == column_limbs(&job.right, 0) &&
                   job.left.window.count == job.right.window.count;
  Eight used[4] = {0};
  FOR_EIGHTS(i, end) {
    EightFactors a = load_factors(&job.left, i);
    EightFactors b = is_square ? a : load_factors(&job.right, i);
    /* Any other flag, or 32 decimals or more. */
    if (any_set(((a.traits ^ TRAIT_PRESENT) | (b.traits ^ TRAIT_PRESENT)) &
                ~(uint64_t)(31 << TRAIT_DECIMALS_SHIFT)))
      break;
    Eight limbs[4] = {halves_product(a.low, b.low),
                      halves_product(a.low, b.high) + halves_product(a.high, b.low),
                      halves_product(a.high, b.high)};
    Eight negative = a.negative ^ b.negative;
    _mm512_i64scatter_epi64(column_traits(&job.result, i), rows,
                            (__m512i)(a.traits + b.traits - TRAIT_PRESENT), sizeof(uint64_t));
    for (int k = 0; k < window.count; k++) {
      if (k < 3)
        limbs[k + 1] += carry_decimal(&limbs[k]);
      used[k] |= limbs[k];
      _mm512_i64scatter_epi64(column_limbs(&job.result, i) + k, rows,
                              (__m512i)((limbs[k] ^ negative) - negative), sizeof(uint64_t));
    }
  }
  for (int k = 0, place = window.low * DECIMAL_LIMB_DIGITS; k < 4;
       k++, place += DECIMAL_LIMB_DIGITS)
    if (any_set(used[k]))
      tally_places(worker, place, place);
  return i;
}

FOR_AVX512 static size_t recode_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  (void)worker;
  const RecodeWords job = *(const RecodeWords *)arguments;
  if (job.type.size != sizeof(uint64_t))
    return i;
  uint64_t sign = (uint64_t)1 << 63, reversal = flip_if(job.descending),
           is_float = flip_if(type_is_float(job.type));
  uint64_t flipped = is_float || type_is_signed(job.type) ? sign : 0;
  FOR_EIGHTS(i, end) {
    Eight words = (Eight)_mm512_loadu_si512((const uint64_t *)job.from + i);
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
EIGHT_FN void load_texts(EightSpans spans, Eight words[2]) {
  words[0] = eight_at(spans.bytes) & eight_masks(spans.sizes);
  words[1] = spans.sizes << 56;
  if (any_set(WHERE(spans.sizes > 8)))
    words[1] |=
        eight_at(spans.bytes + 8) & eight_masks(eight_greatest(spans.sizes, eight_of(8)) - 8);
}

FOR_AVX512 static size_t hash_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  const HashKeys job = *(const HashKeys *)arguments;
  if (!job.values.spans)
    return i;
  FOR_EIGHTS(i, end) {
    EightSpans spans = load_spans(job.values.spans + i);
    Eight key[4] = {0}, hash;
    load_texts(spans, key);
    store_rows(job.keys + i, key, 2);
    HASH_WORDS(hash, key[0], key[1], job.seed);
    store_halves(job.hashes + i, hash);
    unsigned long_ones =
        _mm512_cmpgt_epu64_mask((__m512i)spans.sizes, (__m512i)eight_of(SHORT_TEXT));
    for (; long_ones; long_ones &= long_ones - 1)
      hash_key(&job, i + (size_t)trailing_zeros(long_ones), worker);
  }
  return i;
}

FOR_AVX512 static size_t pick_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  (void)worker;
  const LiftPicks job = *(const LiftPicks *)arguments;
  if (!job.values.spans || !job.numbers)
    return i;
  FOR_EIGHTS(i, end) {
    EightSpans spans = load_spans(job.values.spans + i);
    EightNumbers numbers = load_numbers(job.numbers + i);
    if (any_set(numbers.odd | WHERE(spans.sizes > SHORT_TEXT) |
                WHERE(numbers.digits >= POWERS_OF_TEN[ORDER_DIGITS])))
      break;
    Eight count = eight_digit_counts(numbers.digits);
    Eight magnitude = (count - numbers.decimals - 1 + ORDER_PLACES) << ORDER_DIGIT_BITS |
                      numbers.digits * eight_powers_of_ten(ORDER_DIGITS - count);
    magnitude &= WHERE(numbers.digits != 0);
    Eight pick[4] = {((uint64_t)1 << 63) + (magnitude ^ numbers.negative) - numbers.negative,
                     (job.first + i * job.step + PICK_FIRST_RECORD + eight_places() * job.step) *
                         2};
    load_texts(spans, pick + 2);
    store_rows(job.picks + i, pick, PICK_WORDS);
  }
  return i;
}

ExpressLoop *express_loop(Step step) {
  static ExpressLoop *const LOOPS[STEP_COUNT] = {
      [STEP_Locate] = locate_eight,      [STEP_ReadNumbers] = read_eight,
      [STEP_Spread] = spread_eight,      [STEP_ExactOperation] = multiply_eight,
      [STEP_RecodeWords] = recode_eight, [STEP_HashKeys] = hash_eight,
      [STEP_LiftPicks] = pick_eight};
  return cpu_simd() == SIMD_AVX512 ? LOOPS[step] : NULL;
}

#else

ExpressLoop *express_loop(Step step) {
  (void)step;
  return NULL;
}

#endif
