#include "cpu/express.h"

#ifdef __x86_64__
#include "cpu/eight.h"

#define FOR_EIGHTS(i, end) for (; (i) + EXPRESS_RECORDS <= (end); (i) += EXPRESS_RECORDS)

/* The mark at one place in each of eight records of equal width. */
EIGHT_FN Eight marks_at(const uint32_t *offsets, __m256i records) {
  return (Eight)_mm512_cvtepu32_epi64(_mm256_i32gather_epi32((const int *)offsets, records, 4));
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
  __m256i records = _mm512_cvtepi64_epi32((__m512i)(eight_places() * width));
  Eight origin = eight_of((uintptr_t)job.bytes);
  /* The first record has no bytes before it to look at. */
  for (; i && i + EXPRESS_RECORDS <= end; i += EXPRESS_RECORDS) {
    const uint32_t *ends = job.marks.ends + i, *offsets = job.marks.offsets + ends[-1] + 1;
    if (any_set(load_halves(ends) - load_halves(ends - 1) - width))
      break;
    Eight last = origin + marks_at(offsets + width - 1, records);
    Eight start = eight_pick(last, eight_places() + 15, origin + offsets[-1]) + 1;
    Eight opening = eight_at(start) & 0xff, size = last + 1 - start;
    Eight content_end = last + WHERE((eight_at(last - 1) & 0xffff) == ('\r' | '\n' << 8));
    Eight odd = WHERE(opening <= ' ') | WHERE(opening == job.dialect.separator) |
                WHERE(opening == 0xef) | WHERE(size > MAX_TABLE_RECORD) |
                (WHERE(opening == (uint64_t)job.header_opening) &
                 WHERE(content_end - start == job.header.size));
    if (job.dialect.ends_empty)
      odd |= origin + marks_at(offsets + width - 2, records) + 1 - content_end;
    for (uint32_t field = 0; field < job.field_count; field++) {
      uint32_t column = job.fields[field].column;
      Eight first = column ? origin + marks_at(offsets + column - 1, records) + 1 : start;
      Eight after = column + 1 < width ? origin + marks_at(offsets + column, records) : content_end;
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

/* Floats of 4 or 8 bytes that are normal or zero. */
EIGHT_FN size_t read_eight_floats(const ReadNumbers *job, size_t i, size_t end, Worker *worker) {
  FloatFormat format = float_format(job->type.kind);
  uint64_t one = (uint64_t)1 << format.fraction_bits;
  int bias = (1 << (format.exponent_bits - 1)) - 1;
  Eight below = eight_of(0), above = below;
  FOR_EIGHTS(i, end) {
    Eight bits = load_fields(&job->values, i), magnitude = bits & (float_sign(format) - 1);
    Eight counts = WHERE(magnitude != 0), digits = ((magnitude & (one - 1)) | one) & counts;
    if (any_set(WHERE(magnitude - one >= float_infinity(format) - one) & counts))
      break;
    Eight leading = (magnitude >> format.fraction_bits) - (uint64_t)bias;
    Eight zeros = (63 - eight_leading_zeros(digits & -digits)) & counts;
    Eight exponent = (leading - (uint64_t)format.fraction_bits + zeros) & counts;
    store_rows(job->numbers + i,
               (Eight[4]){digits >> zeros,
                          (exponent & UINT32_MAX) | -WHERE((bits & float_sign(format)) != 0)
                                                        << NEGATIVE_SHIFT},
               2);
    below = eight_greatest(below, (WINDOW_BIAS - exponent) & counts);
    above = eight_greatest(above, (WINDOW_BIAS + leading) & counts);
  }
  tally_eight(worker, below, above);
  return i;
}

FOR_AVX512 static size_t read_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  const ReadNumbers job = *(const ReadNumbers *)arguments;
  if (!job.values.spans && job.type.kind >= TYPE_F32 && job.use != USE_COMPARING)
    return read_eight_floats(&job, i, end, worker);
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

EIGHT_FN size_t spread_eight_floats(const Spread *job, size_t i, size_t end) {
  Column column = job->column;
  __m512i rows = (__m512i)(eight_places() * column.stride);
  FOR_EIGHTS(i, end) {
    Eight digits = load_of_pairs(job->numbers + i, 0), rest = load_of_pairs(job->numbers + i, 1);
    if (any_set(rest >> KIND_SHIFT & 0xff))
      break;
    Eight negative = -(rest >> NEGATIVE_SHIFT), exponent = (Eight)((SignedEight)(rest << 32) >> 32);
    uint64_t *words = column_traits(&column, i);
    Eight limbs[4] = {eight_of(TRAIT_PRESENT)};
    for (int k = 0; k < column.window.count; k++) {
      /* A shift by what is really a negative count gives 0. */
      Eight up = exponent - (uint64_t)((int64_t)(column.window.low + k) * BINARY_LIMB_BITS);
      Eight limb = (Eight)(_mm512_sllv_epi64((__m512i)digits, (__m512i)up) |
                           _mm512_srlv_epi64((__m512i)digits, (__m512i)-up));
      limb = ((limb & ((1 << BINARY_LIMB_BITS) - 1)) ^ negative) - negative;
      if (column.stride == 4)
        limbs[1 + k] = limb;
      else
        _mm512_i64scatter_epi64(words + 1 + k, rows, (__m512i)limb, sizeof *words);
    }
    if (column.stride == 4)
      store_rows(words, limbs, 4);
    else
      _mm512_i64scatter_epi64(words, rows, (__m512i)limbs[0], sizeof *words);
  }
  return i;
}

FOR_AVX512 static size_t spread_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  (void)worker;
  const Spread job = *(const Spread *)arguments;
  Window window = job.column.window;
  if (window.binary)
    return spread_eight_floats(&job, i, end);
  if (window.count < 1 || window.count > 2 || window.low < -1 || window.low > 0)
    return i;
  FOR_EIGHTS(i, end) {
    EightNumbers numbers = job.numbers ? load_numbers(job.numbers + i) : load_integers(&job, i);
    Eight shift = (uint64_t)(-window.low * DECIMAL_LIMB_DIGITS) - numbers.decimals;
    if (any_set(numbers.odd | shift >> 4))
      break;
    /* A double gives the quotient, or one less. */
    Eight value = numbers.digits * eight_powers_of_ten(shift);
    Eight high = (Eight)_mm512_cvttpd_epu64(_mm512_cvtepu64_pd((__m512i)value) *
                                            (0.99999999999 / DECIMAL_LIMB));
    Eight low = value - halves_product(high, eight_of(DECIMAL_LIMB)),
          over = WHERE(low >= DECIMAL_LIMB);
    low -= over & DECIMAL_LIMB, high -= over;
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

/* As text_of, for short texts. */
EIGHT_FN void load_texts(EightSpans spans, Eight words[2]) {
  words[0] = eight_at(spans.bytes) & eight_masks(spans.sizes);
  words[1] = spans.sizes << 56;
  if (any_set(WHERE(spans.sizes > 8)))
    words[1] |=
        eight_at(spans.bytes + 8) & eight_masks(eight_greatest(spans.sizes, eight_of(8)) - 8);
}

FOR_AVX512 static size_t hash_eight(const void *arguments, size_t i, size_t end, Worker *worker) {
  (void)worker;
  const HashKeys job = *(const HashKeys *)arguments;
  if (!job.values.spans)
    return i;
  FOR_EIGHTS(i, end) {
    EightSpans spans = load_spans(job.values.spans + i);
    if (any_set(WHERE(spans.sizes > SHORT_TEXT)))
      break;
    Eight key[4] = {0}, hash;
    load_texts(spans, key);
    store_rows(job.keys + i, key, 2);
    HASH_WORDS(hash, key[0], key[1], job.seed);
    store_halves(job.hashes + i, hash);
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

FOR_AVX512 static size_t print_eight_words(const Print *job, size_t i, size_t end, Sink *sink) {
  Column column = job->only.column;
  if (job->has_prefix || column.window.low || column.window.count < 1 || column.window.count > 2)
    return i;
  Eight rows = eight_places() * column.stride * sizeof(uint64_t);
  double least = job->only.type.kind == TYPE_I64 ? -0x1p62 : 0;
  for (; i + EXPRESS_RECORDS <= end && sink->size + sizeof(Eight) <= sink->room;
       i += EXPRESS_RECORDS) {
    Eight limbs = rows + (uintptr_t)column_limbs(&column, i), low = eight_at(limbs);
    Eight high = column.window.count == 2 ? eight_at(limbs + sizeof(uint64_t)) : eight_of(0);
    Eight traits = eight_at(rows + (uintptr_t)column_traits(&column, i));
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
  Eight rows = eight_places() * column.stride * sizeof(uint64_t), limbs[MAX_FLOAT_LIMBS];
  for (; i + EXPRESS_RECORDS <= end && sink->size + sizeof(Eight) <= sink->room;
       i += EXPRESS_RECORDS) {
    if (any_set(eight_at(rows + (uintptr_t)column_traits(&column, i)) ^ TRAIT_PRESENT))
      break;
    for (int k = 0; k < window.count; k++)
      limbs[k] = eight_at(rows + (uintptr_t)(column_limbs(&column, i) + k));
    Eight doubles = nearest_doubles(limbs, window);
    memcpy(sink_claim(sink, sizeof doubles), &doubles, sizeof doubles);
  }
  return i;
}

ExpressLoop *express_loop(Step step) {
  static ExpressLoop *const LOOPS[STEP_COUNT] = {[STEP_Locate] = locate_eight,
                                                 [STEP_ReadNumbers] = read_eight,
                                                 [STEP_Spread] = spread_eight,
                                                 [STEP_HashKeys] = hash_eight,
                                                 [STEP_LiftPicks] = pick_eight};
  return cpu_simd() == SIMD_AVX512 ? LOOPS[step] : NULL;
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

ExpressLoop *express_loop(Step step) {
  (void)step;
  return NULL;
}

size_t express_produce(Producer producer, const void *arguments, size_t begin, size_t end,
                       Sink *sink) {
  (void)producer, (void)arguments, (void)end, (void)sink;
  return begin;
}

#endif
