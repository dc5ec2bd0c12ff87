/* Keys that need the C library, so that only the CPU can encode them. Any thread may call these. */
#pragma once

#include "record/keys/key_number.h"

/* Text in the order of strcoll, after the key's filters. */
void collated_key_put(Sink *sink, const Ordering *ordering, const Key *key, Span text);

/* The long double that begins the text. `style` is NULL on lines, which follow the locale. */
void general_key_put(Sink *sink, const Ordering *ordering, const NumberStyle *style, Span text,
                     bool descending);

/* Whether all of a column's value is a number in C's hexadecimal form. */
bool is_hexadecimal_number(Span text);
