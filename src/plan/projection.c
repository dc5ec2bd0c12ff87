/* Adding columns to a projection, and the one place where they get their types. */
#include "plan/projection.h"

#include "base/fatal.h"

static uint32_t add(Projection *projection, Column column, Field field) {
  uint32_t id = projection->count++;
  projection->columns = reallocate(projection->columns, id + 1, sizeof column);
  projection->fields = reallocate(projection->fields, id + 1, sizeof field);
  projection->columns[id] = column, projection->fields[id] = field;
  return id;
}

uint32_t projection_add_field(Projection *projection, Field field, const char *name) {
  if (!projection->field_ids)
    projection->field_ids = allocate(MAX_COLUMNS + 1, sizeof *projection->field_ids);
  uint32_t *known = &projection->field_ids[LESSER(field.column, MAX_COLUMNS)];
  Column column = {.type = type_is_float(field.type)     ? VALUE_DOUBLE
                           : type_is_integer(field.type) ? VALUE_DECIMAL
                                                         : VALUE_TEXT,
                   .widest = type_is_signed(field.type)    ? I64_TYPE
                             : type_is_integer(field.type) ? U64_TYPE
                                                           : F64_TYPE,
                   .name = name};
  if (!*known)
    *known = 1 + add(projection, column, field);
  return *known - 1;
}

uint32_t projection_add_number(Projection *projection, const char *number) {
  for (uint32_t id = 0; id < projection->count; id++)
    if (projection->columns[id].constant_size && strcmp(projection->columns[id].name, number) == 0)
      return id;
  Column column = {.constant_offset = (uint32_t)projection->constants.size,
                   .constant_size = (uint32_t)strlen(number),
                   .type = VALUE_DECIMAL,
                   .widest = projection->input_is_binary && !number[strspn(number, "0123456789")]
                                 ? U64_TYPE
                                 : F64_TYPE,
                   .name = number};
  for (const char *at = number; *at; at++)
    buffer_append(&projection->constants, *at == '.' ? (const char *)&projection->decimal_mark : at,
                  1);
  return add(projection, column, (Field){.column = COMPUTED});
}

static void give_type(Column *column, const Projection *projection) {
  TypeRule rule = column->function->rule;
  bool is_whole = true, is_signed = rule == GIVES_SIGNED_NUMBER;
  column->on_doubles = rule == GIVES_INEXACT;
  for (uint32_t k = 0; k < column->function->arity; k++) {
    const Column *argument = &projection->columns[column->arguments[k]];
    column->on_doubles |= argument->type == VALUE_DOUBLE;
    is_whole &= type_is_integer(argument->widest);
    is_signed |= type_is_signed(argument->widest);
  }
  column->type = rule == GIVES_TRUTH  ? VALUE_TRUTH
                 : column->on_doubles ? VALUE_DOUBLE
                                      : VALUE_DECIMAL;
  column->widest = column->on_doubles || !is_whole ? F64_TYPE : is_signed ? I64_TYPE : U64_TYPE;
  if (rule == GIVES_TRUTH && projection->input_is_binary)
    column->widest = U64_TYPE;
}

uint32_t projection_add_call(Projection *projection, const Function *function,
                             const uint32_t *arguments, const char *name) {
  Column column = {.function = function, .name = name};
  memcpy(column.arguments, arguments, function->arity * sizeof *arguments);
  for (uint32_t id = arguments[0] + 1; id < projection->count; id++) {
    const Column *other = &projection->columns[id];
    if (other->function && other->function->step == function->step &&
        !memcmp(other->arguments, column.arguments, sizeof column.arguments))
      return id;
  }
  for (uint32_t k = 0; k < function->arity; k++)
    projection->columns[arguments[k]].uses |= USED_IN_ARITHMETIC;
  give_type(&column, projection);
  return add(
      projection, column,
      (Field){.column = COMPUTED, .type = column.type == VALUE_DOUBLE ? F64_TYPE : TEXT_TYPE});
}

uint32_t projection_find_field(const Projection *projection, uint32_t field) {
  return projection->field_ids ? projection->field_ids[LESSER(field, MAX_COLUMNS)] - 1 : NONE;
}

void projection_watch(Projection *projection, uint32_t column, uint32_t classes) {
  Census **census = &projection->columns[column].census;
  if (column_is_computed(projection, column) ||
      column_storage(projection, column).kind != TYPE_TEXT)
    return;
  if (!*census)
    *census = allocate(1, sizeof **census);
  (*census)->watched |= classes;
}
