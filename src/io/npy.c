#include "io/npy.h"

#include "io/type_names.h"
#include "record/fields/csv.h"

#include <inttypes.h>
#include <stdio.h>

enum { VERSION_1_LEAD_SIZE = 10, MAX_WORD = 24 };

static const char MALFORMED[] = "the NumPy header is malformed";

/* What the header's dictionary holds. */
typedef struct {
  char type[MAX_WORD];
  bool has_order, by_columns, has_shape;
  uint64_t shape[2];
  size_t dimensions;
} Dictionary;

static size_t lead_size(const uint8_t *lead) {
  return lead[sizeof NPY_MAGIC - 1] == 1 ? VERSION_1_LEAD_SIZE : NPY_LEAD_SIZE;
}

uint64_t npy_header_size(const uint8_t *lead) {
  uint64_t size = 0;
  for (size_t at = lead_size(lead); at-- > 8;)
    size = size << 8 | lead[at];
  return lead_size(lead) + size;
}

static void advance(Span *text, size_t size) {
  *text = span_of(text->bytes + size, text->size - size);
}

static bool take(Span *text, const char *token) {
  while (text->size && (text->bytes[0] == ' ' || text->bytes[0] == '\n'))
    advance(text, 1);
  size_t size = strlen(token);
  if (text->size < size || memcmp(text->bytes, token, size) != 0)
    return false;
  advance(text, size);
  return true;
}

static bool take_string(Span *text, char word[MAX_WORD]) {
  if (!take(text, "'") && !take(text, "\""))
    return false;
  const uint8_t *end = memchr(text->bytes, text->bytes[-1], LESSER(text->size, MAX_WORD));
  if (!end)
    return false;
  size_t size = (size_t)(end - text->bytes);
  *(char *)mempcpy(word, text->bytes, size) = '\0';
  advance(text, size + 1);
  return true;
}

static bool take_shape(Span *text, Dictionary *dictionary) {
  dictionary->has_shape = true;
  dictionary->dimensions = 0;
  if (!take(text, "("))
    return false;
  while (!take(text, ")")) {
    uint64_t length = 0;
    if (!text->size || !is_digit(text->bytes[0]))
      return false;
    for (; text->size && is_digit(text->bytes[0]); advance(text, 1))
      if (__builtin_mul_overflow(length, 10, &length) ||
          __builtin_add_overflow(length, text->bytes[0] - '0', &length))
        return false;
    if (dictionary->dimensions < 2)
      dictionary->shape[dictionary->dimensions] = length;
    dictionary->dimensions++;
    take(text, "L"); /* Python 2's long integers */
    take(text, ",");
  }
  return true;
}

static const char *parse_dictionary(Span text, Dictionary *dictionary) {
  if (!take(&text, "{"))
    return MALFORMED;
  while (!take(&text, "}")) {
    char key[MAX_WORD];
    bool is_sound = false;
    if (!take_string(&text, key) || !take(&text, ":"))
      return MALFORMED;
    if (strcmp(key, "descr") == 0) {
      if (take(&text, "["))
        return "the NumPy array has named fields; save it with tofile() and use -B";
      is_sound = take_string(&text, dictionary->type);
    } else if (strcmp(key, "fortran_order") == 0) {
      dictionary->by_columns = take(&text, "True");
      is_sound = dictionary->has_order = dictionary->by_columns || take(&text, "False");
    } else if (strcmp(key, "shape") == 0) {
      is_sound = take_shape(&text, dictionary);
    }
    if (!is_sound)
      return MALFORMED;
    take(&text, ",");
  }
  return dictionary->type[0] && dictionary->has_order && dictionary->has_shape ? NULL : MALFORMED;
}

/* Reads a description such as "<f8": byte order, kind, and size in bytes. */
static const char *parse_type(const char *description, Type *type) {
  char order, kind, rest, name[MAX_WORD] = "";
  unsigned size;
  if (sscanf(description, "%c%c%8u%c", &order, &kind, &size, &rest) == 3 && strchr("<>|=", order)) {
    if (strchr("iuf", kind))
      snprintf(name, sizeof name, "%c%u", kind, 8 * size);
    else if (strchr("SV", kind))
      snprintf(name, sizeof name, "b%u", size);
    else if (kind == 'b' && size == 1)
      strcpy(name, "u8");
  }
  if (!type_from_name(name, type))
    return "the NumPy array is not of integers, floats of up to 64 bits, or bytes";
  if (order == '>' && type_is_numeric(*type) && size > 1)
    return "the NumPy array is big-endian; convert it with astype() first";
  return NULL;
}

const char *npy_header_parse(Span bytes, NpyArray *array) {
  if (bytes.size < sizeof NPY_MAGIC - 1 ||
      memcmp(bytes.bytes, NPY_MAGIC, sizeof NPY_MAGIC - 1) != 0)
    return "not a NumPy file; for packed records use -B";
  if (bytes.size < NPY_LEAD_SIZE || bytes.size < npy_header_size(bytes.bytes))
    return "the NumPy header is cut short";
  uint8_t version = bytes.bytes[sizeof NPY_MAGIC - 1];
  if (version < 1 || version > 3)
    return "the NumPy header is of an unknown version";

  Span text = span_of(bytes.bytes, npy_header_size(bytes.bytes));
  advance(&text, lead_size(bytes.bytes));
  Dictionary dictionary = {.shape = {1, 1}};
  const char *trouble = parse_dictionary(text, &dictionary);
  if (trouble || (trouble = parse_type(dictionary.type, &array->type)))
    return trouble;

  uint64_t rows = dictionary.shape[0], columns = dictionary.shape[1];
  if (dictionary.dimensions < 1 || dictionary.dimensions > 2)
    return "the NumPy array is neither 1-D nor 2-D; reshape it first";
  if (columns < 1 || columns > MAX_COLUMNS)
    return "the NumPy array must have 1 to 65536 columns";
  if (columns * array->type.size > MAX_TABLE_RECORD ||
      rows > INT64_MAX / (columns * array->type.size))
    return "the NumPy array is too large";
  array->rows = rows;
  array->columns = (uint32_t)columns;
  array->is_bool = dictionary.type[1] == 'b';
  array->is_2d = dictionary.dimensions == 2;
  array->by_columns = dictionary.by_columns && rows > 1 && columns > 1;
  return NULL;
}

size_t npy_header_write(char header[NPY_HEADER_SIZE], const NpyArray *array) {
  Type type = array->type;
  char kind = array->is_bool          ? 'b'
              : type_is_float(type)   ? 'f'
              : type_is_signed(type)  ? 'i'
              : type_is_integer(type) ? 'u'
                                      : 'S';
  char width[MAX_WORD] = "";
  if (array->columns > 1 || array->is_2d)
    snprintf(width, sizeof width, " %" PRIu32, array->columns);
  int size =
      snprintf(header, NPY_HEADER_SIZE,
               "%s%c%c%c%c{'descr': '%c%c%" PRIu32 "', 'fortran_order': False, "
               "'shape': (%" PRIu64 ",%s), }",
               NPY_MAGIC, 1, 0, NPY_HEADER_SIZE - VERSION_1_LEAD_SIZE, 0,
               kind == 'S' || type.size == 1 ? '|' : '<', kind, type.size, array->rows, width);
  memset(header + size, ' ', (size_t)(NPY_HEADER_SIZE - size));
  header[NPY_HEADER_SIZE - 1] = '\n';
  return NPY_HEADER_SIZE;
}
