#include "io/type_names.h"

#include "base/quote.h"
#include "record/fields/csv.h"

#include <stdlib.h>

static const struct {
  const char *name;
  uint32_t size;
} NUMERIC_TYPES[] = {[TYPE_I8] = {"i8", 1},   [TYPE_I16] = {"i16", 2},   [TYPE_I32] = {"i32", 4},
                     [TYPE_I64] = {"i64", 8}, [TYPE_U8] = {"u8", 1},     [TYPE_U16] = {"u16", 2},
                     [TYPE_U32] = {"u32", 4}, [TYPE_U64] = {"u64", 8},   [TYPE_F16] = {"f16", 2},
                     [TYPE_F32] = {"f32", 4}, [TYPE_BF16] = {"bf16", 2}, [TYPE_F64] = {"f64", 8}};

bool type_from_name(const char *name, Type *type) {
  for (TypeKind kind = TYPE_I8; kind <= TYPE_F64; kind++)
    if (strcmp(name, NUMERIC_TYPES[kind].name) == 0) {
      *type = (Type){kind, NUMERIC_TYPES[kind].size};
      return true;
    }
  if (name[0] != 'b' || !is_digit((uint8_t)name[1]))
    return false;
  char *end;
  unsigned long size = strtoul(name + 1, &end, 10);
  *type = (Type){TYPE_BYTES, (uint32_t)size};
  return !*end && size > 0 && size <= MAX_TABLE_RECORD;
}

const char *type_name(Type type) {
  if (type_is_numeric(type))
    return NUMERIC_TYPES[type.kind].name;
  return type.kind == TYPE_BYTES ? formatted("b%u", type.size) : "text";
}
