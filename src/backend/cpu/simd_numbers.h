/* The vector loops that read numbers, and spread them over limbs. */
#pragma once

#define FOR_EACH_VECTOR(i, end) for (; (i) + SIMD_RECORDS <= (end); (i) += SIMD_RECORDS)

/* As first_word_mask. */
SIMD_FN U64s u64s_masks(U64s sizes) { return ~u64s_up(u64s_of(UINT64_MAX), sizes * 8); }

/* As digit_count, for values below 10^15. */
SIMD_FN U64s u64s_digit_counts(U64s values) {
  U64s estimate = halves_product(u64s_bit_counts(values | 1), u64s_of(1233)) >> 12;
  return estimate - WHERE((I64s)(values | 1) >= (I64s)u64s_powers_of_ten(estimate));
}

SIMD_FN U64s load_words(const void *first) {
  U64s words;
  memcpy(&words, first, sizeof words);
  return words;
}

SIMD_FN U64s load_spaced_words(const void *first, size_t stride) {
  return u64s_at(u64s_places() * (stride * sizeof(uint64_t)) + (uintptr_t)first);
}

/* As limb_at. */
SIMD_FN U64s load_limbs(const ExactColumn *column, size_t i, int place) {
  int k = place - column->range.low;
  return k >= 0 && k < column->range.count
             ? load_spaced_words(column_limbs(column, i) + k, column->stride)
             : u64s_of(0);
}

/* Some strings: their sizes, and their first 16 bytes with whatever follows a shorter one. */
typedef struct {
  U64s sizes, words[2];
} SpanVector;

SIMD_FN SpanVector load_spans(const Span *spans) {
  SpanVector text = {.sizes = load_sizes(spans)};
  load_span_words(spans, 0, text.words);
  return text;
}

/* Binary numbers, with anything above them in their words. */
SIMD_FN U64s load_fields(const Strings *strings, size_t i) {
  const uint8_t *first = strings->first + i * strings->stride;
  if (strings->stride == sizeof(uint64_t))
    return load_words(first);
  if (strings->stride == sizeof(uint32_t))
    return load_halves((const uint32_t *)first);
  return u64s_at((uintptr_t)first + u64s_places() * strings->stride);
}

/* The second word of a Number. */
enum { KIND_SHIFT = 48, NEGATIVE_SHIFT = 56 };
_Static_assert(offsetof(Number, kind) == 8 + KIND_SHIFT / 8 &&
                   offsetof(Number, negative) == 8 + NEGATIVE_SHIFT / 8 && NUMBER_FINITE == 0 &&
                   NUMBER_MISSING == 2 && NUMBER_MISSING_WORD == 3,
               "the layout of a Number");

typedef struct {
  U64s digits, decimals, negative; /* the last is all ones or zero */
  U64s odd;                        /* not 0 for any but a finite number with no exponent */
  U64s missing;                    /* all ones for those of them that are missing, and else 0 */
} NumberVector;

SIMD_FN NumberVector load_numbers(const Number *numbers) {
  U64s digits = load_of_pairs(numbers, 0), rest = load_of_pairs(numbers, 1);
  U64s decimals = -rest & UINT32_MAX, either_kind = rest | (uint64_t)1 << KIND_SHIFT;
  return (NumberVector){
      digits, decimals, -(rest >> NEGATIVE_SHIFT), (rest >> 32 & 0xffffff) | decimals >> 4,
      WHERE((digits | (either_kind ^ (uint64_t)NUMBER_MISSING_WORD << KIND_SHIFT)) == 0)};
}

/* The values of the first `counts` bytes, 0 to 8, which are 0 to 9 each. */
SIMD_FN U64s digits_values(U64s digits, U64s counts) {
  U64s fours = u64s_join_digits(u64s_up(digits, 64 - 8 * counts));
  return halves_product(fours, u64s_of(10000)) + (fours >> 32);
}

/* Up to eight bytes of a number, which are digits with at most one mark unless `odd` is set. */
typedef struct {
  U64s value, count, decimals; /* of the digits; the last are those after the mark */
  U64s has_mark, odd;
} NumberPart;

SIMD_FN NumberPart read_part(U64s word, U64s size, uint8_t mark) {
  U64s digits = (word ^ EACH_BYTE('0')) & u64s_masks(size);
  U64s marks = WHERE((U8s)digits == (uint8_t)(mark ^ '0'));
  U64s lowest = marks & EACH_BYTE(1), before = lowest - 1, has_mark = ~WHERE(marks == 0);
  U64s joined = (digits & before) | (digits >> 8 & ~before), count = size + has_mark;
  return (NumberPart){digits_values(joined, count), count,
                      (count - u64s_byte_sums(before & EACH_BYTE(1))) & has_mark, has_mark,
                      (WHERE((U8s)digits <= 9) ^ ~marks) | (lowest & before)};
}

/* The product needs whole words once there are more than 32 bits. */
SIMD_FN void append_part(NumberPart *number, NumberPart part, bool is_wide) {
  U64s power = u64s_powers_of_ten(part.count);
  number->value =
      (is_wide ? number->value * power : halves_product(number->value, power)) + part.value;
  number->count += part.count;
  number->decimals += (part.count & number->has_mark) + part.decimals;
  number->odd |= part.odd | (part.has_mark & number->has_mark);
  number->has_mark |= part.has_mark;
}

SIMD_FN void tally_vector(StepThread *thread, U64s below, U64s above) {
  for (unsigned k = 0; k < SIMD_RECORDS; k++)
    if (above[k])
      tally_places(thread, PLACE_BIAS - (int)below[k], (int)above[k] - PLACE_BIAS);
}

/* Each is digits * 2^exponent, with a full significand unless it is zero. */
typedef struct {
  U64s digits, exponent, negative;
  bool odd; /* some are not normal or zero */
} FloatVector;

SIMD_FN FloatVector load_floats(const Strings *values, size_t i, FloatFormat format) {
  uint64_t one = (uint64_t)1 << format.fraction_bits;
  int bias = (1 << (format.exponent_bits - 1)) - 1;
  U64s bits = load_fields(values, i), magnitude = bits & (float_sign(format) - 1);
  U64s counts = WHERE(magnitude != 0);
  U64s odd =
      EXCEEDS(u64s_of(one), magnitude) | EXCEEDS(magnitude, u64s_of(float_infinity(format) - 1));
  return (FloatVector){((magnitude & (one - 1)) | one) & counts,
                       (magnitude >> format.fraction_bits) -
                           (uint64_t)(bias + format.fraction_bits),
                       WHERE((bits & float_sign(format)) != 0), any_set(odd & counts)};
}

SIMD_FN size_t measure_floats(const ReadNumbers *job, size_t i, size_t end, StepThread *thread) {
  FloatFormat format = float_format(job->type.kind);
  U64s below = u64s_of(0), above = below;
  FOR_EACH_VECTOR(i, end) {
    FloatVector floats = load_floats(&job->values, i, format);
    if (floats.odd)
      break;
    U64s counts = WHERE(floats.digits != 0);
    U64s lowest = floats.exponent - 1 + u64s_bit_counts(floats.digits & -floats.digits);
    below = u64s_greatest(below, (PLACE_BIAS - lowest) & counts);
    above = u64s_greatest(above, ((uint64_t)(PLACE_BIAS + format.fraction_bits) + floats.exponent) &
                                     counts);
  }
  tally_vector(thread, below, above);
  return i;
}

/* The size of a text's word `place`, from 0. */
SIMD_FN U64s size_in_word(U64s sizes, uint64_t place) {
  return u64s_least(u64s_greatest(sizes, u64s_of(8 * place)) - 8 * place, u64s_of(8));
}

/* Up to NUMBER_HELD_DIGITS digits after any leading zeros, in three words. */
typedef struct {
  NumberPart whole;
  U64s negative;
  U64s leading, later_digits; /* the value of the first two words, and the digits of the third */
} NumberText;

SIMD_FN void read_third_word(NumberText *number, const Span *spans, U64s sizes, uint8_t mark) {
  U64s words[2];
  load_span_words(spans, 8, words);
  NumberPart third = read_part(words[1], size_in_word(sizes, 2), mark);
  third.odd |=
      (EXCEEDS(sizes, u64s_of(16)) & WHERE(number->leading == 0)) | EXCEEDS(sizes, u64s_of(24)) |
      EXCEEDS(u64s_digit_counts(number->leading) + third.count, u64s_of(NUMBER_HELD_DIGITS));
  append_part(&number->whole, third, true);
  number->later_digits = third.count;
}

/* All but the last `unread` bytes of each. */
SIMD_FN NumberText read_numbers(const Span *spans, U64s unread, uint8_t mark) {
  SpanVector text = load_spans(spans);
  text.sizes -= unread;
  NumberText number = {.negative = WHERE((text.words[0] & 0xff) == '-')};
  /* The sign becomes a leading zero. */
  number.whole = read_part(text.words[0] ^ (number.negative & ('-' ^ '0')),
                           u64s_least(text.sizes, u64s_of(8)), mark);
  number.whole.odd |= EXCEEDS(u64s_of(1), number.whole.count + number.negative);
  number.leading = number.whole.value;
  if (!any_set(EXCEEDS(text.sizes, u64s_of(8))))
    return number;
  append_part(&number.whole, read_part(text.words[1], size_in_word(text.sizes, 1), mark), false);
  number.leading = number.whole.value;
  number.whole.odd |= EXCEEDS(number.leading, u64s_of(POWERS_OF_TEN[15] - 1));
  if (any_set(EXCEEDS(text.sizes, u64s_of(16))))
    read_third_word(&number, spans, text.sizes, mark);
  return number;
}

/* What ends a number from its `e` on, if it has one: a sign perhaps, and up to three digits. */
typedef struct {
  U64s value, size, odd;
} Exponents;

SIMD_FN Exponents read_exponents(const Span *spans, uint8_t mark) {
  U64s sizes = u64s_least(load_sizes(spans), u64s_of(8)), last;
  for (unsigned k = 0; k < SIMD_RECORDS; k++)
    last[k] = load_word(spans[k].bytes + GREATER(spans[k].size, 8) - 8);
  U64s letters = WHERE((U8s)(last | EACH_BYTE('e' ^ 'E')) == 'e') & u64s_masks(sizes);
  U64s before = u64s_least(u64s_byte_sums((letters - 1) & ~letters & EACH_BYTE(1)), sizes);
  U64s is_there = ~WHERE(letters == 0), count = (sizes - before - 1) & is_there;
  U64s rest = u64s_down(last, 8 * before + 8) & u64s_masks(count);
  U64s minus = WHERE((rest & 0xff) == '-'), plus = WHERE((rest & 0xff) == '+');
  NumberPart part = read_part(rest ^ (minus & ('-' ^ '0')) ^ (plus & ('+' ^ '0')), count, mark);
  U64s digits = count + minus + plus;
  return (Exponents){(part.value ^ minus) - minus, sizes - before,
                     part.odd | part.has_mark | (is_there & WHERE(digits - 1 > 2))};
}

/* The NumberKind of those that are empty or NA, and else 0. */
SIMD_FN U64s read_missing(const Span *spans) {
  SpanVector text = load_spans(spans);
  return (WHERE(text.sizes == 0) & NUMBER_MISSING) |
         (WHERE(text.sizes == 2) & WHERE((text.words[0] & 0xffff) == ('N' | 'A' << 8)) &
          NUMBER_MISSING_WORD);
}

/* What read_texts looks for besides plain numbers. That takes time, so it stops after a stint in
 * which it has found none. */
typedef enum { FIND_NO_MORE, FIND_MISSING, FIND_EXPONENTS_TOO } Finding;

SIMD_FN size_t read_texts(const ReadNumbers *job, size_t i, size_t end, StepThread *thread,
                          Finding finding) {
  enum { STINT = 32 };
  U64s below = u64s_of(0), above = below;
  uint8_t mark = job->style->decimal;
  bool is_in_doubt = job->style->lone_point == POINT_IN_DOUBT;
  size_t until = finding ? LESSER(i + STINT, end) : end;
  FOR_EACH_VECTOR(i, until) {
    const Span *spans = job->values.spans + i;
    Exponents exponents =
        finding == FIND_EXPONENTS_TOO ? read_exponents(spans, mark) : (Exponents){{0}, {0}, {0}};
    U64s kinds = finding ? read_missing(spans) : u64s_of(0), is_there = WHERE(kinds == 0);
    NumberText text =
        read_numbers(spans, exponents.size + (WHERE(kinds == NUMBER_MISSING_WORD) & 2), mark);
    NumberPart number = text.whole;
    if (is_in_doubt)
      number.odd |= WHERE(number.decimals == 3);
    if (any_set((number.odd | exponents.odd) & is_there))
      break;
    if (finding && any_set(finding == FIND_MISSING ? kinds : exponents.size))
      until = LESSER(i + STINT, end);
    number.decimals -= exponents.value, text.negative &= is_there;
    store_rows(job->numbers + i,
               (U64s[4]){number.value, (-number.decimals & UINT32_MAX) | kinds << KIND_SHIFT |
                                           -text.negative << NEGATIVE_SHIFT},
               2);
    U64s counts = WHERE(number.value != 0), place = PLACE_BIAS - 1 - number.decimals;
    below = u64s_greatest(below, (PLACE_BIAS + number.decimals) & counts);
    /* Digits are slow to count, and are no more than were written. */
    if (any_set(EXCEEDS(place + number.count + text.negative, above)))
      above = u64s_greatest(above,
                            (place + u64s_digit_counts(text.leading) + text.later_digits) & counts);
  }
  if (job->use != USE_COMPARING)
    tally_vector(thread, below, above);
  return i;
}

FOR_SIMD static size_t read_loop(const void *arguments, size_t i, size_t end, StepThread *thread) {
  const ReadNumbers job = *(const ReadNumbers *)arguments;
  if (!job.numbers)
    return measure_floats(&job, i, end, thread);
  if (!job.values.spans || job.type.kind != TYPE_TEXT || job.style->missing[0])
    return i;
  for (;;) {
    size_t stop = read_texts(&job, i, end, thread, FIND_NO_MORE);
    i = read_texts(&job, stop, end, thread, FIND_MISSING);
    if (i == stop)
      i = read_texts(&job, stop, end, thread, FIND_EXPONENTS_TOO);
    if (i == stop)
      return i;
  }
}

SIMD_FN NumberVector load_integers(const Spread *job, size_t i) {
  unsigned spare = 64 - 8 * job->type.size;
  U64s bits = load_fields(&job->values, i) << spare;
  U64s negative = type_is_signed(job->type) ? -(bits >> 63) : u64s_of(0);
  return (NumberVector){.digits = ((bits ^ negative) >> spare) - negative, .negative = negative};
}

SIMD_FN size_t spread_floats(const Spread *job, size_t i, size_t end, int count) {
  ExactColumn column = job->column;
  FloatFormat format = float_format(job->type.kind);
  bool is_narrow = count == 2 || count == 3;
  FOR_EACH_VECTOR(i, end) {
    FloatVector floats = load_floats(&job->values, i, format);
    if (floats.odd)
      break;
    uint64_t *words = column_traits(&column, i);
    U64s limbs[4] = {u64s_of(TRAIT_PRESENT)};
#pragma GCC unroll 3
    for (int k = 0; k < count; k++) {
      U64s up = floats.exponent - (uint64_t)((int64_t)(column.range.low + k) * BINARY_LIMB_BITS);
      U64s limb = u64s_up(floats.digits, up) | u64s_down(floats.digits, -up);
      limb = ((limb & ((1 << BINARY_LIMB_BITS) - 1)) ^ floats.negative) - floats.negative;
      if (is_narrow)
        limbs[1 + k] = limb;
      else
        store_spaced_words(words + 1 + k, column.stride, limb);
    }
    if (is_narrow)
      store_rows(words, limbs, 1 + (unsigned)count);
    else
      store_spaced_words(words, column.stride, limbs[0]);
  }
  return i;
}

/* Leaves the remainders of values below 2^31, and gives the quotients. The divisor is 2 or more. */
SIMD_FN U64s divide(U64s *values, uint32_t divisor) {
  int shift = 31 + 64 - leading_zeros(divisor - 1);
  U64s quotients = halves_product(*values, u64s_of(((uint64_t)1 << shift) / divisor + 1)) >> shift;
  *values -= halves_product(quotients, u64s_of(divisor));
  return quotients;
}

/* Leaves the remainders, and gives the quotients, which must be below 2^32. The divisor is from
 * 2^11 to 2^32. */
SIMD_FN U64s divide_wide(U64s *values, uint32_t divisor) {
  /* A double gives the quotient, or one less. */
  U64s high = u64s_scaled(*values, 0.99999999999 / divisor);
  U64s low = *values - halves_product(high, u64s_of(divisor));
  U64s over = EXCEEDS(low, u64s_of(divisor - 1));
  *values = low - (over & divisor);
  return high - over;
}

/* Over `count` limbs, 1 or 2. */
SIMD_FN size_t spread_decimals(const Spread *job, size_t i, size_t end, unsigned count) {
  FOR_EACH_VECTOR(i, end) {
    NumberVector numbers = job->numbers ? load_numbers(job->numbers + i) : load_integers(job, i);
    U64s shift = (uint64_t)(-job->column.range.low * DECIMAL_LIMB_DIGITS) - numbers.decimals;
    if (any_set((numbers.odd & ~numbers.missing) | shift >> 4))
      break;
    U64s power = u64s_powers_of_ten(shift);
    U64s low = count == 1 ? halves_product(numbers.digits, power) : numbers.digits * power;
    U64s high = count == 1 ? u64s_of(0) : divide_wide(&low, DECIMAL_LIMB);
    store_rows(
        column_traits(&job->column, i),
        (U64s[4]){(TRAIT_PRESENT & ~numbers.missing) | numbers.decimals << TRAIT_DECIMALS_SHIFT,
                  (low ^ numbers.negative) - numbers.negative,
                  (high ^ numbers.negative) - numbers.negative},
        1 + count);
  }
  return i;
}

FOR_SIMD static size_t spread_loop(const void *arguments, size_t i, size_t end,
                                   StepThread *thread) {
  (void)thread;
  const Spread job = *(const Spread *)arguments;
  LimbRange range = job.column.range;
  if (range.binary && !job.numbers)
    return range.count == 2   ? spread_floats(&job, i, end, 2)
           : range.count == 3 ? spread_floats(&job, i, end, 3)
                              : spread_floats(&job, i, end, range.count);
  if (range.binary || range.low < -1 || range.low > 0)
    return i;
  return range.count == 1   ? spread_decimals(&job, i, end, 1)
         : range.count == 2 ? spread_decimals(&job, i, end, 2)
                            : i;
}
