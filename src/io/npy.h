/* The header of a NumPy file. */
#pragma once

#include "record/fields/types.h"

#define NPY_MAGIC "\x93NUMPY"

enum {
  NPY_HEADER_SIZE = 128, /* of those we write */
  NPY_LEAD_SIZE = 12     /* enough to tell the size of a header */
};

typedef struct {
  Type type;
  uint64_t rows;
  uint32_t columns;
  bool is_bool;    /* its type is then u8 */
  bool is_2d;      /* even with one column */
  bool by_columns; /* Fortran order, where that differs from the order by rows */
} NpyArray;

/* The size of a whole header, from its first NPY_LEAD_SIZE bytes. */
uint64_t npy_header_size(const uint8_t *lead);

/* Reads the header at the start of `bytes`. Gives NULL, or what is wrong with it. */
const char *npy_header_parse(Span bytes, NpyArray *array);

/* Gives NPY_HEADER_SIZE. The order is by rows, and the type is not bf16, which NumPy lacks. */
size_t npy_header_write(char header[NPY_HEADER_SIZE], const NpyArray *array);
