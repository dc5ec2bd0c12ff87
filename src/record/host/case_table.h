/* Unicode's case pairs, taken from the C library. */
#pragma once

#include "record/text/letter_case.h"

/* The first call makes the table, which lasts. Only one thread may call it at a time. */
const CaseTable *case_table(void);
