/* Any bytes, as a NumPy header, are refused with a reason or give an array within the limits, which
 * is read back the same from the header that we would write. */
#include "fuzz.h"

#include "io/npy.h"
#include "record/fields/csv.h"

static void check_header(const uint8_t *bytes, size_t size) {
  NpyArray array, again;
  const char *trouble = npy_header_parse(span_of(bytes, size), &array);
  if (trouble) {
    CHECK(*trouble);
    return;
  }
  uint64_t width = (uint64_t)array.columns * array.type.size;
  CHECK(npy_header_size(bytes) <= size && array.type.kind != TYPE_TEXT);
  CHECK(array.columns <= MAX_COLUMNS && width >= 1 && width <= MAX_TABLE_RECORD);
  CHECK(array.rows <= INT64_MAX / width);

  char header[NPY_HEADER_SIZE];
  size = npy_header_write(header, &array);
  CHECK(!npy_header_parse(span_of((const uint8_t *)header, size), &again));
  CHECK(again.type.kind == array.type.kind && again.type.size == array.type.size);
  CHECK(again.rows == array.rows && again.columns == array.columns);
  CHECK(again.is_bool == array.is_bool && again.is_2d == array.is_2d);
}

/* The input is also tried as the dictionary of a header that is sound so far. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  check_header(data, size);
  uint8_t lead[NPY_LEAD_SIZE] = NPY_MAGIC "\2", *header = malloc(sizeof lead + size);
  for (int k = 0; k < 4; k++)
    lead[8 + k] = (uint8_t)(size >> 8 * k);
  memcpy(mempcpy(header, lead, sizeof lead), data, size);
  check_header(header, sizeof lead + size);
  free(header);
  return 0;
}
