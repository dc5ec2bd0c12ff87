/* The names of binary types, such as u32 and b10. */
#pragma once

#include "record/fields/types.h"

#define TYPE_NAME_LIST "i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64"

/* Says whether `name` is that of a type. */
bool type_from_name(const char *name, Type *type);

const char *type_name(Type type);

static inline bool type_equal(Type a, Type b) { return a.kind == b.kind && a.size == b.size; }
