/* The form of the tokenizer target's input, for the unit test that makes its own. */
#ifndef GFILTERS_TESTS_FUZZ_TOKENIZER_H
#define GFILTERS_TESTS_FUZZ_TOKENIZER_H

#include "fuzz.h"

enum { TOKENIZER_CHOICES = 3 };

#endif
