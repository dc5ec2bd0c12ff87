/* The lines that gsort --debug writes. */
#pragma once

#include "record/keys/ordering.h"
#include "record/printing/sink.h"

/* Writes a line, given without its end, and under it a line of marks for each key. */
void debug_put_line(Sink *sink, const Ordering *ordering, Span content);
