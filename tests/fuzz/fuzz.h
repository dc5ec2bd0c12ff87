/* What the fuzz targets share. */
#ifndef GFILTERS_TESTS_FUZZ_H
#define GFILTERS_TESTS_FUZZ_H

#include "base/bytes.h"

#include <stdio.h>
#include <stdlib.h>

/* Checks one input, and aborts if a promise is broken. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0                                                                           \
               : (printf("%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), fflush(stdout), \
                  abort()))

/* A copy to free, whose padding repeats `lure`: bytes that would matter if they were read. */
static inline uint8_t *padded_copy(const uint8_t *bytes, size_t size, const char *lure) {
  uint8_t *copy = calloc(size + PADDING, 1);
  for (size_t at = 0; at < size + PADDING; at++)
    copy[at] = at < size ? bytes[at] : (uint8_t)lure[at % strlen(lure)];
  return copy;
}

#endif
