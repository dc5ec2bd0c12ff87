/* A record's key: bytes that compare, by span_compare, as the records should. */
#ifndef GFILTERS_RECORD_KEYS_H
#define GFILTERS_RECORD_KEYS_H

#include "record/fault.h"
#include "record/ordering.h"
#include "record/rows.h"
#include "record/sink.h"

typedef struct {
  FaultKind fault;
  uint32_t field;      /* where the fault is */
  uint32_t group_size; /* how many of the key's bytes come from -G */
  bool missing;        /* a key after those of -G has no value */
} KeyNote;

/* Appends a record's key. Keys are equal exactly when records tie, and none is a prefix of another.
 * That of a bare row is above all others. The length does not depend on the sink's room. */
RECORD_HOT KeyNote key_put(Sink *sink, const Ordering *ordering, const Rows *rows, size_t row);

/* Appends the key of a finite, infinite or missing number that was read from `text`. Equal values
 * give equal bytes at any length, and missing ones come last in either direction. */
RECORD_HOT void number_key_put(Sink *sink, Number number, Span text, bool descending);

#endif
