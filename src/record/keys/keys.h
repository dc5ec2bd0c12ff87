/* A record's key: bytes that compare, by span_compare, as the records should. */
#pragma once

#include "record/fault.h"
#include "record/fields/rows.h"
#include "record/keys/key_doubt.h"
#include "record/keys/key_lines.h"
#include "record/keys/key_size.h"
#include "record/keys/key_time.h"
#include "record/keys/key_version.h"

#ifndef __CUDACC__
#include "record/host/key_host.h"
#endif

typedef struct {
  FaultKind fault;
  uint32_t field;      /* where the fault is */
  uint32_t group_size; /* how many of the key's bytes come from -G */
  bool missing;        /* a key after those of -G has no value */
} KeyNote;

/* What one column's value came to. */
typedef struct {
  FaultKind fault;
  bool missing;
} ValueNote;

RECORD_HOT Marks marks_of_lines(const Ordering *ordering) {
  Marks marks = {ordering->decimal, ordering->thousands};
  return marks;
}

RECORD_HOT Marks marks_of_style(const NumberStyle *style) {
  Marks marks = {style->decimal, style->thousands_size == 1 ? style->thousands[0] : -1};
  return marks;
}

/* The kinds that lines and tables share. `style` is NULL on lines. */
RECORD_COLD void common_key_put(Sink *sink, const Ordering *ordering, const Key *key,
                                const NumberStyle *style, Span text) {
  if (key->kind == KEY_VERSION) {
    version_key_put(sink, ordering, key, text);
  } else if (key->kind == KEY_RANDOM) {
    random_key_put(sink, ordering, key, text);
  } else if (key->kind == KEY_HUMAN) {
    human_key_put(sink, ordering, key, style ? marks_of_style(style) : marks_of_lines(ordering),
                  without_leading_blanks(ordering, text));
  } else if (key->kind == KEY_MONTH) {
    Month month = month_read(ordering, without_leading_blanks(ordering, text));
    put_byte(sink, (uint8_t)(month.number ^ flip_if(key->descending)));
#ifndef __CUDACC__
  } else if (key->kind == KEY_GENERAL) {
    general_key_put(sink, ordering, style, text, key->descending);
  } else if (key->collates) {
    collated_key_put(sink, ordering, key, text);
#endif
  } else {
    text_key_put(sink, ordering, key, text);
  }
}

RECORD_HOT bool key_is_plain(const Key *key) {
  return !(key->folds | key->collates | key->ignored);
}

RECORD_HOT void line_key_put(Sink *sink, const Ordering *ordering, const Key *key, Span line) {
  Span text = line_key_text(ordering, key, line);
  if (key->kind == KEY_LEADING_NUMBER) {
    text = without_leading_blanks(ordering, text);
    if (short_number_key_put(sink, text, ordering->decimal, key->descending))
      return;
    LeadingNumber found = leading_number_read(marks_of_lines(ordering), text);
    number_key_put(sink, found.number, found.text, key->descending);
  } else if (key->kind != KEY_TEXT || !key_is_plain(key) ||
             !plain_text_put(sink, text, key->descending)) {
    Sink apart = *sink; /* lets the caller's sink stay in registers */
    common_key_put(&apart, ordering, key, NULL, text);
    sink->size = apart.size;
  }
}

/* NaN is all ones, which no number is in either direction. */
RECORD_HOT ValueNote binary_key_put(Sink *sink, const Key *key, Type type, Span value) {
  uint64_t bits = load_prefix(value.bytes, type.size);
  ValueNote note = {FAULT_NONE, binary_is_missing(type, bits)};
  unsigned width = (unsigned)(key->high_bit - key->low_bit);
  uint64_t order = (binary_order(type, bits) ^ flip_if(key->descending)) | flip_if(note.missing);
  put_word(sink, swap_bytes(order >> key->low_bit << (64 - width)), (width + 7) / 8);
  return note;
}

RECORD_HOT void bytes_key_put(Sink *sink, const Key *key, Span value) {
  for (uint32_t at = 0; at < value.size; at += 8)
    put_word(sink, load_word(value.bytes + at) ^ flip_if(key->descending),
             LESSER(value.size - at, 8));
}

/* Judges by the first byte alone. The signs other than $ begin with one of two. */
RECORD_HOT bool may_be_number(const NumberStyle *style, Span value) {
  uint8_t first = value.bytes[0];
  return first <= '9' || first == style->decimal || ((first | 32) == 'i' && value.size <= 8) ||
         (first | 32) == 0xe2;
}

/* Of a value that does not begin as a number does. Jan 2024 is the shortest. */
RECORD_HOT bool may_be_time(Span value) {
  return UNLIKELY(name_beginning(value.bytes) || value.bytes[0] == '[') && value.size >= 8;
}

RECORD_HOT bool tries_number(const Key *key, const NumberStyle *style, Span value) {
  return key->kind == KEY_NUMBER || (key->kind == KEY_UNTYPED && may_be_number(style, value));
}

/* Under a key of no type, gives false for text. */
RECORD_FN bool untyped_value_put(Sink *sink, const Ordering *ordering, const Key *key,
                                 const NumberStyle *style, Span value, FaultKind *fault) {
  bool tries = may_be_number(style, value);
  if (tries) {
    Number number = number_parse(style, value);
    if (number.kind == NUMBER_FINITE || number.kind == NUMBER_INFINITE) {
      number_key_put(sink, number, value, key->descending);
      return true;
    }
  }
  TimeReading reading = time_read(NULL, ordering_zone(ordering), value);
  if (reading.status == TIME_VALID)
    untyped_time_put(sink, reading, value, key->descending);
  else if (reading.status > TIME_INVALID || (tries && looks_like_number(value)))
    *fault = FAULT_AMBIGUOUS_KEY;
  return reading.status == TIME_VALID;
}

/* Under `n`, `g`, `h` or `t`, gives false and writes nothing if the value is not of that type. */
RECORD_FN bool typed_value_put(Sink *sink, const Ordering *ordering, const Key *key,
                               const NumberStyle *style, Span value) {
  if (key->kind == KEY_TIME) {
    TimeReading reading = time_read(ordering_time_format(ordering), ordering_zone(ordering), value);
    if (time_was_read(reading))
      time_key_put(sink, reading, value, key->descending);
    return time_was_read(reading);
  }
  size_t start = sink->size;
  if (key->kind != KEY_NUMBER)
    put_byte(sink, HEAD_TEXT);
  bool is_read = key->kind == KEY_HUMAN && size_key_put(sink, key, style, value);
  if (key->kind != KEY_HUMAN) {
    Number number = number_parse(style, value);
    is_read = number.kind == NUMBER_FINITE || number.kind == NUMBER_INFINITE;
    if (key->kind == KEY_NUMBER && is_read)
      number_key_put(sink, number, value, key->descending);
#ifndef __CUDACC__
    if (key->kind == KEY_GENERAL && (is_read = is_read || is_hexadecimal_number(value)))
      general_key_put(sink, ordering, style, value, key->descending);
#endif
  }
  sink->size = is_read ? sink->size : start;
  return is_read;
}

/* In version 1, `g` and `h` read what they could, as on lines. */
RECORD_HOT bool key_has_type(const Key *key) {
  return key->kind == KEY_NUMBER || key->kind == KEY_TIME ||
         ((key->kind == KEY_GENERAL || key->kind == KEY_HUMAN) && !key->as_version_1);
}

/* In version 1, amounts and times were text to a key of no type. */
RECORD_FN bool was_text_in_version_1(const NumberStyle *style, Span value) {
  Amount amount = amount_of(value);
  return amount.digits.size + (value.bytes[0] == '-' || value.bytes[0] == '+') != value.size ||
         number_parse(style, value).kind > NUMBER_INFINITE;
}

/* A value that is not empty or an --na token, under any key of a table. */
RECORD_COLD ValueNote any_value_key_put(Sink *sink, const Ordering *ordering, const Key *key,
                                        const NumberStyle *style, Span value) {
  ValueNote note = {FAULT_NONE, false};
  if (key_has_type(key)) {
    if (typed_value_put(sink, ordering, key, style, value))
      return note;
    note.missing = number_is_missing(number_parse_any(style, value));
    if (!note.missing)
      note.fault = key->kind == KEY_TIME    ? FAULT_NOT_A_TIME
                   : key->kind == KEY_HUMAN ? FAULT_NOT_A_SIZE
                                            : FAULT_NOT_A_NUMBER;
    put_byte(sink, HEAD_MISSING);
    return note;
  }
  size_t start = sink->size;
  bool is_text = key->kind != KEY_UNTYPED ||
                 !untyped_value_put(sink, ordering, key, style, value, &note.fault);
  if (key->as_version_1 && !is_text && was_text_in_version_1(style, value))
    is_text = true, sink->size = start;
  if (is_text) {
    put_byte(sink, HEAD_TEXT);
    common_key_put(sink, ordering, key, style, value);
  }
  if (key->by_spelling && (key->collates || !is_text))
    text_key_put(sink, ordering, key, value);
  return note;
}

/* Plain numbers, words and ISO times are dealt with here, and the rest out of line. */
RECORD_HOT ValueNote value_key_put(Sink *sink, const Ordering *ordering, const Key *key,
                                   const NumberStyle *style, Span value) {
  ValueNote note = {FAULT_NONE, text_is_missing(style, value)};
  if (UNLIKELY(note.missing)) {
    put_byte(sink, HEAD_MISSING);
    return note;
  }
  size_t start = sink->size;
  TimeReading reading = no_time(TIME_VALID);
  if (tries_number(key, style, value)) {
    bool is_read;
    if (value.size >= 10 && value.bytes[4] == '-' && key->kind == KEY_UNTYPED &&
        !key->as_version_1) {
      is_read = iso_time_read(ordering_zone(ordering), value, &reading.time);
      untyped_time_put(sink, reading, value, key->descending);
    } else {
      is_read = !may_be_in_doubt(style, value) &&
                short_number_key_put(sink, value, style->decimal, key->descending);
    }
    if (LIKELY(is_read) && (!key->by_spelling || (!key->folds && !key->ignored &&
                                                  plain_text_put(sink, value, key->descending))))
      return note;
  } else if (key_is_plain(key) &&
             (key->kind == KEY_TEXT || (key->kind == KEY_UNTYPED && !may_be_time(value)))) {
    put_byte(sink, HEAD_TEXT);
    if (LIKELY(plain_text_put(sink, value, key->descending)))
      return note;
  }
  Sink apart = {sink->bytes, start, sink->room};
  note = any_value_key_put(&apart, ordering, key, style, value);
  sink->size = apart.size;
  return note;
}

/* Appends a record's key. Keys are equal exactly when records tie, and none is a prefix of another.
 * That of a bare row is above all others. The length does not depend on the sink's room, unless
 * there is a `key_limit`. */
RECORD_HOT KeyNote key_put(Sink *sink, const Ordering *ordering, const Rows *rows, size_t row) {
  KeyNote note = {FAULT_NONE, 0, 0, false};
  size_t start = sink->size;
  if (rows->dialect.form == FORM_LINES) {
    Span line = record_content(&rows->dialect, string_at(&rows->records, row));
    for (uint32_t i = 0; i < ordering->key_count; i++) {
      line_key_put(sink, ordering, &ordering->keys[i], line);
      if (UNLIKELY(ordering->key_limit) && sink->size - start >= ordering->key_limit) {
        sink->size = sink->size > sink->room ? sink->size : start + ordering->key_limit;
        break;
      }
    }
    return note;
  }
  if (UNLIKELY(row_is_bare(rows, row))) {
    put_byte(sink, HEAD_BARE);
    note.group_size = ordering->group_count != 0;
    note.missing = true;
    return note;
  }
  for (uint32_t i = 0; i < ordering->key_count; i++) {
    const Key *key = &ordering->keys[i];
    Span value = row_value(rows, key->field, row);
    ValueNote found = {FAULT_NONE, false};
    if (key->kind == KEY_BINARY)
      found = binary_key_put(sink, key, rows->fields[key->field].type, value);
    else if (key->kind == KEY_BYTES)
      bytes_key_put(sink, key, value);
    else
      found =
          value_key_put(sink, ordering, key, key->is_ours ? rows->plain_style : rows->style, value);
    if (UNLIKELY(found.fault) && (!note.fault || found.fault < note.fault))
      note.fault = found.fault, note.field = key->field;
    if (i < ordering->group_count)
      note.group_size = (uint32_t)(sink->size - start);
    else
      note.missing |= found.missing;
  }
  return note;
}
