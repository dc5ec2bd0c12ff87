/* Text for messages. No result is ever freed. */
#pragma once

#include "base/bytes.h"
#include "base/fatal.h"

char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* As a shell would need it typed; GNU's tools write file names so. */
const char *shell_quoted(const char *text);

/* Between the locale's quotation marks, as GNU's tools write a bad argument. */
const char *locale_quoted(const char *text);

static inline Span span_of_string(const char *text) {
  return span_of((const uint8_t *)text, strlen(text));
}

static inline const char *quoted_span(Span text) { return quoted(text.bytes, text.size); }
static inline const char *quoted_string(const char *text) { return quoted(text, strlen(text)); }
static inline const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

/* Takes the first character off text that is not empty. A byte that starts no UTF-8 sequence
 * stands for itself. */
uint32_t take_character(Span *text);
