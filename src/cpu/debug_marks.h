/* The lines that gsort --debug writes. */
#ifndef GFILTERS_CPU_DEBUG_MARKS_H
#define GFILTERS_CPU_DEBUG_MARKS_H

#include "record/ordering.h"
#include "record/sink.h"

/* Writes a line, given without its end, and under it a line of marks for each key. */
void debug_put_line(Sink *sink, const Ordering *ordering, Span content);

#endif
