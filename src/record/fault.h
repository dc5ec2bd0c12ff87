/* What can be wrong with one record. Of two faults in a record, the lower is reported. */
#pragma once

typedef enum {
  FAULT_NONE,
  /* In the record as a whole. */
  FAULT_RECORD_TOO_LONG,
  FAULT_TEXT_AFTER_QUOTE,
  FAULT_UNCLOSED_QUOTE,
  FAULT_PARTIAL_RECORD,
  FAULT_TOTAL_ROW,  /* the last row looks like a total of the others */
  FAULT_TABS_BELOW, /* the first line has no tab, but one soon after it is split by them */
  FAULT_WRONG_WIDTH,
  FAULT_REPEATED_HEADER,
  /* In one field. */
  FAULT_NO_SUCH_FIELD,   /* a line is too short */
  FAULT_NOT_A_NUMBER,    /* also for a key's `n` */
  FAULT_NUMBER_TOO_WIDE, /* past NUMBER_MAX_DIGITS or NUMBER_MAX_EXPONENT */
  FAULT_NOT_AN_INTEGER,  /* `and`, `or` and `xor` take integers that fit 64 bits */
  FAULT_AMBIGUOUS_KEY,   /* such as 01/02/2024 or 1,234, in a key of no type */
  FAULT_NOT_A_TIME,
  FAULT_TIME_TOO_FINE,   /* in an operand */
  FAULT_SECOND_SIGN,     /* an amount in another currency than the first */
  FAULT_AMBIGUOUS_WORD,  /* NA and other text in one operand */
  FAULT_NOT_A_SIZE,      /* in a key marked `h` */
  FAULT_AMBIGUOUS_VALUE, /* the same as in a key, where two fields are compared */
  FAULT_NOT_AN_INSTANT,  /* neither a time nor seconds, where an expression needs a time */
  FAULT_NOT_IN_FORMAT,   /* that time() was given */
  /* In a computed value. */
  FAULT_DIVISION_BY_ZERO,
  FAULT_UNDEFINED,       /* an operation gave NaN, as inf - inf does */
  FAULT_RESULT_TOO_WIDE, /* an exact intermediate is past the limits on numbers */
  FAULT_RESULT_NOT_AN_INTEGER,
  FAULT_ARGUMENT_NOT_AN_INTEGER,
  FAULT_TIME_OUT_OF_RANGE,
  FAULT_CLOCK_AND_DATE,
  /* In one output column. */
  FAULT_OVERFLOW,         /* a finite result is beyond the largest double */
  FAULT_DOES_NOT_FIT,     /* out of the binary type's range, or a fraction for an integer type */
  FAULT_MISSING_INTEGER,  /* an integer type cannot hold a missing value */
  FAULT_UNDEFINED_RESULT, /* a result is NaN, as the sum of inf and -inf is */
  FAULT_NEEDS_QUOTING,    /* text holds the separator or a line end, and the form has no quoting */
  FAULT_IN_OUTPUT_STAGE,  /* its subject is a number that diagnostic_remember gave */
  /* For gsort -c, which has its own message. */
  FAULT_DISORDER
} FaultKind;
