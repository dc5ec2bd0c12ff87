/* Results that are printed as doubles, in two steps of their own. Apart from the rest of their rows
 * they suit a CPU's vectors, and a GPU works them out once, where a producer would twice. */
#pragma once

#include "record/printing/print.h"

/* Exact results as the nearest doubles, as they would be written in binary. */
typedef struct {
  Result result;
  double *doubles;
} RoundResults;

RECORD_HOT void round_result(const RoundResults *job, size_t row, StepThread *thread) {
  PrintStyle style;
  memset(&style, 0, sizeof style);
  uint64_t bits[1 + PADDING / sizeof(uint64_t)];
  Sink sink = {(uint8_t *)bits, 0, sizeof *bits};
  ASSUME(job->result.type.kind == TYPE_F64 && job->result.type.size == sizeof *bits);
  FaultKind fault = put_exact(&sink, &style, &job->result, row, thread);
  if (UNLIKELY(fault)) {
    report(thread, row, fault, job->result.subject);
    bits[0] = float_nan(float_format(TYPE_F64));
  }
  job->doubles[row] = double_from_bits(bits[0]);
}

enum { DOUBLE_ROOM = 32 /* bytes, for any spelling */ };

/* Spells each double somewhere in its own room. NaN is an empty string. */
typedef struct {
  const uint8_t *doubles; /* perhaps not aligned */
  uint8_t decimal;
  uint8_t *rooms;
  Span *spans;
} SpellDoubles;

RECORD_HOT void spell_double(const SpellDoubles *job, size_t row, StepThread *thread) {
  (void)thread;
  const Type type = {TYPE_F64, sizeof(double)};
  Sink sink = {job->rooms + row * DOUBLE_ROOM, 0, DOUBLE_ROOM};
  uint64_t bits = load_word(job->doubles + row * sizeof(double));
  if (!binary_is_missing(type, bits))
    float_put_shortest(&sink, bits, float_format(TYPE_F64), job->decimal);
  job->spans[row] = span_of(sink.bytes, sink.size);
}
