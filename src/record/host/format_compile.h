/* From the text of a time format to its steps. */
#pragma once

#include "record/times/time_format.h"

/* Fills `format`, with the names of the current locale. Gives NULL, or why the text is refused. */
const char *time_format_compile(TimeFormat *format, const char *text);
