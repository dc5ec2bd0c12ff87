/* The types of a field: text, or one of the binary ones. */
#pragma once

#include "base/bytes.h"

typedef enum {
  TYPE_TEXT,
  TYPE_BYTES,
  TYPE_I8,
  TYPE_I16,
  TYPE_I32,
  TYPE_I64,
  TYPE_U8,
  TYPE_U16,
  TYPE_U32,
  TYPE_U64,
  TYPE_F16,
  TYPE_BF16,
  TYPE_F32,
  TYPE_F64
} TypeKind;

typedef struct {
  TypeKind kind;
  uint32_t size; /* in bytes; 0 for text */
} Type;

#ifndef __CUDACC__
RECORD_TABLE Type TEXT_TYPE = {TYPE_TEXT, 0}, I64_TYPE = {TYPE_I64, 8}, U64_TYPE = {TYPE_U64, 8},
                  F64_TYPE = {TYPE_F64, 8};
#endif

RECORD_HOT bool type_is_signed(Type type) { return type.kind >= TYPE_I8 && type.kind <= TYPE_I64; }
RECORD_HOT bool type_is_integer(Type type) { return type.kind >= TYPE_I8 && type.kind <= TYPE_U64; }
RECORD_HOT bool type_is_float(Type type) { return type.kind >= TYPE_F16; }
RECORD_HOT bool type_is_numeric(Type type) { return type.kind >= TYPE_I8; }

/* An IEEE 754 layout: sign, then exponent, then fraction. */
typedef struct {
  int exponent_bits, fraction_bits;
} FloatFormat;

RECORD_HOT FloatFormat float_format(TypeKind kind) {
  FloatFormat format;
  format.exponent_bits = kind == TYPE_F64 ? 11 : kind == TYPE_F16 ? 5 : 8;
  format.fraction_bits = kind == TYPE_F64 ? 52 : kind == TYPE_F32 ? 23 : kind == TYPE_F16 ? 10 : 7;
  return format;
}

RECORD_HOT uint64_t float_infinity(FloatFormat format) {
  return (((uint64_t)1 << format.exponent_bits) - 1) << format.fraction_bits;
}

RECORD_HOT uint64_t float_sign(FloatFormat format) {
  return (uint64_t)1 << (format.exponent_bits + format.fraction_bits);
}

RECORD_HOT bool binary_is_missing(Type type, uint64_t bits) {
  FloatFormat format = float_format(type.kind);
  return type_is_float(type) && (bits & ~float_sign(format)) > float_infinity(format);
}

/* Maps the bits of a binary number, not NaN, to an unsigned integer of the same size and order. */
RECORD_HOT uint64_t binary_order(Type type, uint64_t bits) {
  uint64_t sign = (uint64_t)1 << (8 * type.size - 1);
  if (type_is_float(type))
    return bits & sign ? sign - (bits ^ sign) : sign + bits;
  return type_is_signed(type) ? bits ^ sign : bits;
}

/* A field of type bN is text, up to any zeros that pad it. */
RECORD_HOT Span without_padding(Type type, Span value) {
  while (type.kind == TYPE_BYTES && value.size && !value.bytes[value.size - 1])
    value.size--;
  return value;
}
