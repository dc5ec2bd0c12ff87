/* Columns of exact numbers, and the two steps that fill one: the first reads the numbers and
 * learns which limbs they need, the second spreads them over those limbs. */
#pragma once

#include "record/fields/rows.h"
#include "record/numbers/limbs.h"
#include "record/step.h"

/* A number's traits are one word: these flags, and above them its count of decimals. */
enum {
  TRAIT_PRESENT = 1,
  TRAIT_PLUS_INFINITY = 2,
  TRAIT_MINUS_INFINITY = 4,
  TRAIT_INFINITIES = 6,
  TRAIT_FLAGS = 0xff,
  TRAIT_DECIMALS_SHIFT = 8
};

/* Each row is `stride` words, the first its traits. Those from `first_limb` on fill the range. */
typedef struct {
  uint64_t *words;
  uint32_t stride, first_limb;
  LimbRange range;
} ExactColumn;

RECORD_HOT uint64_t *column_traits(const ExactColumn *column, size_t row) {
  return column->words + row * column->stride;
}

RECORD_HOT int64_t *column_limbs(const ExactColumn *column, size_t row) {
  return (int64_t *)column_traits(column, row) + column->first_limb;
}

RECORD_HOT int traits_decimals(uint64_t traits) { return (int)(traits >> TRAIT_DECIMALS_SHIFT); }

/* The traits of a sum. */
RECORD_HOT uint64_t traits_join(uint64_t a, uint64_t b) {
  return GREATER(a, b) | ((a | b) & TRAIT_FLAGS);
}

enum { PLACE_BIAS = 1 << 16 };

/* Notes the places of a number's last and first digit, or bit. */
RECORD_HOT void tally_places(StepThread *thread, int lowest, int highest) {
  thread->tally.below = GREATER(thread->tally.below, (uint32_t)(PLACE_BIAS - lowest));
  thread->tally.above = GREATER(thread->tally.above, (uint32_t)(PLACE_BIAS + highest));
}

/* The limb that holds a digit or bit. */
RECORD_HOT int limb_of(int place, int places) {
  return (int)((unsigned)(place + PLACE_BIAS * places) / (unsigned)places) - PLACE_BIAS;
}

RECORD_HOT int places_in_limb(bool binary) {
  return binary ? BINARY_LIMB_BITS : DECIMAL_LIMB_DIGITS;
}

/* The limbs that a tally's places need. A decimal range is stretched to the units if it lies near
 * them, where printing is quickest. */
RECORD_FN LimbRange range_of(Tally tally, bool binary) {
  LimbRange range = {0, 0, binary};
  if (!tally.above)
    return range;
  int low = limb_of(PLACE_BIAS - (int)tally.below, places_in_limb(binary));
  int high = limb_of((int)tally.above - PLACE_BIAS, places_in_limb(binary));
  if (!binary && low <= 2 && high >= -2)
    low = LESSER(low, 0), high = GREATER(high, -1);
  range.low = low, range.count = high - low + 1;
  return range;
}

/* The place of a decimal number's first digit. */
RECORD_HOT int leading_place(Number number) {
  return number.exponent + digit_count(number.digits) - 1;
}

RECORD_FN int number_sign(Number number) {
  int size = number.kind == NUMBER_INFINITE ? 2 : number.digits != 0;
  return number.negative ? -size : size;
}

/* Compares decimal numbers of any length, given the texts that they were read from. */
RECORD_COLD int numbers_compare(Number x, Span a, Number y, Span b) {
  int sign = number_sign(x);
  if (sign != number_sign(y) || sign % 2 == 0)
    return sign - number_sign(y);
  if (leading_place(x) != leading_place(y))
    return leading_place(x) < leading_place(y) ? -sign : sign;
  if (!x.dropped && !y.dropped) {
    uint64_t first = x.digits * POWERS_OF_TEN[NUMBER_HELD_DIGITS - digit_count(x.digits)];
    uint64_t second = y.digits * POWERS_OF_TEN[NUMBER_HELD_DIGITS - digit_count(y.digits)];
    return sign * ((first > second) - (first < second));
  }
  for (Digits p = digits_of(a), q = digits_of(b);;) {
    int c = digits_next(&p), d = digits_next(&q);
    if ((c < 0 && d < 0) || GREATER(c, 0) != GREATER(d, 0))
      return sign * (GREATER(c, 0) - GREATER(d, 0));
  }
}

typedef enum {
  USE_COMPARING,  /* any width will do */
  USE_ARITHMETIC, /* within the limits */
  USE_CHECKED     /* for arithmetic, and known to be fit for it */
} NumberUse;

typedef struct {
  Strings values;
  Type type;
  const NumberStyle *style;
  NumberUse use;
  uint32_t field;
  Number *numbers; /* may be NULL, where only the tally is wanted */
} ReadNumbers;

/* Of a finite float other than 0, so that it claims no limb that it leaves empty. */
RECORD_HOT Number without_low_zeros(Number number) {
  int zeros = trailing_zeros(number.digits);
  number.digits >>= zeros, number.exponent += zeros;
  return number;
}

RECORD_HOT void read_number(const ReadNumbers *job, size_t row, StepThread *thread) {
  Number number = number_read(job->style, job->type, string_at(&job->values, row));
  FaultKind fault = FAULT_NONE;
  if (UNLIKELY(number.kind == NUMBER_INVALID))
    fault = number.exponent == EXPONENT_CEILING ? FAULT_NUMBER_TOO_WIDE : FAULT_NOT_A_NUMBER;
  if (LIKELY(number.kind == NUMBER_FINITE) && job->use != USE_COMPARING) {
    if (!type_is_float(job->type)) {
      int leading = leading_place(number);
      if (UNLIKELY(leading > NUMBER_MAX_EXPONENT || leading < -NUMBER_MAX_EXPONENT ||
                   number.dropped > NUMBER_MAX_DIGITS - NUMBER_HELD_DIGITS) &&
          job->use == USE_ARITHMETIC)
        fault = FAULT_NUMBER_TOO_WIDE;
      else if (number.digits)
        tally_places(thread, number.exponent - number.dropped, leading);
    } else if (number.digits) {
      number = without_low_zeros(number);
      tally_places(thread, number.exponent, number.exponent + 63 - leading_zeros(number.digits));
    }
  }
  if (UNLIKELY(fault)) {
    report(thread, row, fault, job->field);
    number.kind = NUMBER_MISSING;
  }
  if (job->numbers)
    job->numbers[row] = number;
}

typedef struct {
  const Number *numbers; /* NULL for binary numbers, which are read from `values` */
  Strings values;        /* else, for the digits of long numbers */
  Type type;
  ExactColumn column;
} Spread;

RECORD_COLD void spread_long(Number number, Span text, int64_t *limbs, int low) {
  Digits digits = digits_of(text);
  int place = leading_place(number) - low * DECIMAL_LIMB_DIGITS;
  for (int digit; (digit = digits_next(&digits)) >= 0; place--)
    limbs[place / DECIMAL_LIMB_DIGITS] +=
        (number.negative ? -digit : digit) * (int64_t)POWERS_OF_TEN[place % DECIMAL_LIMB_DIGITS];
}

/* Writes digits * factor from limb `at` up, and zeros around it. The factor is below the base. */
RECORD_HOT void spread_digits(Number number, uint64_t factor, uint64_t base, int at, int64_t *limbs,
                              int count) {
  int64_t flip = -(int64_t)number.negative;
  uint64_t carry = 0, digits = number.digits;
  for (int k = 0; k < count; k++) {
    uint64_t part = 0;
    if (k >= at && digits | carry) {
      part = digits % base * factor + carry;
      digits /= base;
      carry = part / base;
      part %= base;
    }
    limbs[k] = ((int64_t)part ^ flip) - flip;
  }
}

/* Two decimal limbs hold less than a word does, so one division splits them. */
RECORD_HOT void spread_short(Number number, const ExactColumn *column, size_t row) {
  unsigned shift = (unsigned)(number.exponent - column->range.low * DECIMAL_LIMB_DIGITS);
  int64_t value = (int64_t)(number.digits * POWERS_OF_TEN[LESSER(shift, 18)]);
  int64_t *limbs = column_limbs(column, row), flip = -(int64_t)number.negative;
  limbs[column->range.count - 1] = ((int64_t)((uint64_t)value / DECIMAL_LIMB) ^ flip) - flip;
  limbs[0] = ((int64_t)((uint64_t)value % DECIMAL_LIMB) ^ flip) - flip;
  *column_traits(column, row) = TRAIT_PRESENT | (uint64_t)GREATER(-number.exponent, 0)
                                                    << TRAIT_DECIMALS_SHIFT;
}

RECORD_HOT Number binary_number_at(const Spread *job, size_t row) {
  uint64_t bits = load_prefix(string_at(&job->values, row).bytes, job->type.size);
  Number number = number_from_bits(job->type, bits);
  return type_is_float(job->type) && number.digits ? without_low_zeros(number) : number;
}

RECORD_HOT void spread(const Spread *job, size_t row, StepThread *thread) {
  (void)thread;
  LimbRange range = job->column.range;
  bool is_short = !range.binary && range.count && range.count <= 2;
  if (!job->numbers && is_short) {
    spread_short(integer_from_bits(job->type, load_word(string_at(&job->values, row).bytes)),
                 &job->column, row);
    return;
  }
  Number number = job->numbers ? job->numbers[row] : binary_number_at(job, row);
  if (is_short && LIKELY(number.kind == NUMBER_FINITE)) {
    spread_short(number, &job->column, row);
    return;
  }
  Number held = number;
  int64_t *limbs = column_limbs(&job->column, row);
  uint64_t traits = TRAIT_PRESENT;
  if (UNLIKELY(number.kind != NUMBER_FINITE)) {
    traits |= number.negative ? TRAIT_MINUS_INFINITY : TRAIT_PLUS_INFINITY;
    traits = number.kind == NUMBER_INFINITE ? traits : 0;
    held.digits = 0, held.exponent = 0, held.dropped = 0;
  }
  if (range.binary) {
    int limb = limb_of(held.exponent, BINARY_LIMB_BITS);
    spread_digits(held, (uint64_t)1 << (held.exponent - limb * BINARY_LIMB_BITS),
                  1U << BINARY_LIMB_BITS, limb - range.low, limbs, range.count);
  } else {
    int limb = limb_of(held.exponent, DECIMAL_LIMB_DIGITS);
    traits |= (uint64_t)GREATER(held.dropped - held.exponent, 0) << TRAIT_DECIMALS_SHIFT;
    held.digits = UNLIKELY(held.dropped) ? 0 : held.digits;
    spread_digits(held, POWERS_OF_TEN[held.exponent - limb * DECIMAL_LIMB_DIGITS], DECIMAL_LIMB,
                  limb - range.low, limbs, range.count);
    if (UNLIKELY(held.dropped))
      spread_long(number, string_at(&job->values, row), limbs, range.low);
  }
  *column_traits(&job->column, row) = traits;
}

/* Splits off what a limb holds beyond the base, both parts keeping its sign. */
RECORD_HOT int64_t limb_carry(int64_t *limb, bool binary) {
  int64_t carry = binary ? *limb / (1 << BINARY_LIMB_BITS) : *limb / DECIMAL_LIMB;
  *limb -= carry * (binary ? 1 << BINARY_LIMB_BITS : DECIMAL_LIMB);
  return carry;
}

/* Brings every limb but the top one below the base, and all to one sign, which it returns. */
RECORD_FN int limbs_normalise(int64_t *limbs, LimbRange range) {
  int top = range.count - 1;
  for (int k = 0; k < top; k++)
    limbs[k + 1] += limb_carry(&limbs[k], range.binary);
  while (top >= 0 && !limbs[top])
    top--;
  if (top < 0)
    return 0;
  int64_t sign = limbs[top] < 0 ? -1 : 1;
  for (int k = 0; k < top; k++) {
    if (limbs[k] * sign < 0) {
      limbs[k] += sign * (range.binary ? 1 << BINARY_LIMB_BITS : DECIMAL_LIMB);
      limbs[k + 1] -= sign;
    }
  }
  return (int)sign;
}
