/* Keys that need the C library, so that only the CPU can encode them. Any thread may call these. */
#pragma once

#include "record/keys/key_number.h"

/* Text in the order of strcoll, after the key's filters. */
void collated_key_put(Sink *sink, const Ordering *ordering, const Key *key, Span text);

/* The long double that begins the text. `style` is NULL on lines, which follow the locale. */
void general_key_put(Sink *sink, const Ordering *ordering, const NumberStyle *style, Span text,
                     bool descending);

/* Gives false, and writes nothing, unless all of the text is a time. */
bool time_key_put(Sink *sink, const Ordering *ordering, Span text, bool descending);
