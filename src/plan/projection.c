/* Adding columns to a projection, each once. */
#include "plan/projection.h"

#include "base/fatal.h"

/* The places in `field_ids`. */
enum { WHOLE_RECORD_SLOT = MAX_COLUMNS, LAST_FIELD_SLOT, SLOT_COUNT };

static uint32_t slot_of(uint32_t field) {
  return field == LAST_FIELD ? LAST_FIELD_SLOT : LESSER(field, WHOLE_RECORD_SLOT);
}

static uint32_t add(Projection *projection, Column column, Field field) {
  uint32_t id = projection->count++;
  projection->columns = reallocate(projection->columns, id + 1, sizeof column);
  projection->fields = reallocate(projection->fields, id + 1, sizeof field);
  projection->columns[id] = column, projection->fields[id] = field;
  return id;
}

uint32_t projection_add_field(Projection *projection, Field field, const char *name) {
  if (!projection->field_ids)
    projection->field_ids = allocate(SLOT_COUNT, sizeof *projection->field_ids);
  uint32_t *known = &projection->field_ids[slot_of(field.column)];
  Column column = {.type = type_is_float(field.type)     ? VALUE_DOUBLE
                           : type_is_integer(field.type) ? VALUE_DECIMAL
                                                         : VALUE_TEXT,
                   .widest = type_is_signed(field.type)    ? I64_TYPE
                             : type_is_integer(field.type) ? U64_TYPE
                                                           : F64_TYPE,
                   .name = name};
  projection->runs_to_end |= field.runs_to_end;
  if (field.runs_to_end)
    return add(projection, column, field);
  if (!*known)
    *known = 1 + add(projection, column, field);
  if (field.column < MAX_COLUMNS)
    projection->reach = GREATER(projection->reach, field.column + 1);
  return *known - 1;
}

uint32_t projection_add_constant(Projection *projection, Column column, Constant constant) {
  for (uint32_t id = 0; id < projection->count; id++) {
    const Column *other = &projection->columns[id];
    if (other->constant && other->type == column.type &&
        span_equal(other->constant->text, constant.text) &&
        other->constant->is_clock == constant.is_clock)
      return id;
  }
  column.constant = memcpy(allocate(1, sizeof constant), &constant, sizeof constant);
  return add(projection, column, (Field){.column = COMPUTED});
}

/* A call with no guard serves under any. */
static bool serves_for(const Call *known, const Call *wanted) {
  return known->step == wanted->step && (known->guard == NONE || known->guard == wanted->guard) &&
         !memcmp(known->arguments, wanted->arguments, sizeof known->arguments) &&
         known->spellings == wanted->spellings && known->format_text == wanted->format_text;
}

uint32_t projection_add_call(Projection *projection, Column column, Call call) {
  for (uint32_t id = call.arguments[0] + 1; id < projection->count; id++)
    if (projection->columns[id].call && serves_for(projection->columns[id].call, &call))
      return id;
  for (uint32_t k = 0; k < call.arity; k++)
    projection->columns[call.arguments[k]].is_argument = true;
  column.call = memcpy(allocate(1, sizeof call), &call, sizeof call);
  return add(
      projection, column,
      (Field){.column = COMPUTED, .type = column.type == VALUE_DOUBLE ? F64_TYPE : TEXT_TYPE});
}

uint32_t projection_located_count(const Projection *projection) {
  uint32_t count = projection->count;
  while (count && column_is_computed(projection, count - 1) &&
         !projection->columns[count - 1].is_key)
    count--;
  return count;
}

uint32_t projection_find_field(const Projection *projection, uint32_t field) {
  return projection->field_ids ? projection->field_ids[slot_of(field)] - 1 : NONE;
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
