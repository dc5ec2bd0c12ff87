/* Refusing input in formats that are not read, with the name of a converter. */
#pragma once

#include "io/head.h"

/* By the first bytes. */
void refuse_foreign_format(Head *head);

/* By the first line. JSON is refused only where a header is wanted, since its lines are lines. */
void refuse_foreign_line(const Head *head, Span line, bool wants_header);
