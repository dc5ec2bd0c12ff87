/* gsort's keys, for lines, tables and binary records, are refused in one line or give an ordering
 * under which records can be encoded. */
#include "command.h"

#include "record/keys/keys.h"

enum { VALUE_ROOM = 64 };

Main gsort_main;

static const char *const OPTIONS[] = {
    "--key=", "--key=", "--key=", "--group=", "--bits=", "--time-format=",
    "-b",     "-d",     "-f",     "-g",       "-h",      "-i",
    "-M",     "-n",     "-r",     "-u",       "-V",      NULL};

static const char VALUES[][VALUE_ROOM + PADDING] = {"\n", " -1.5e3 ,b\t2K,, Feb v1.10~rc\n",
                                                    "2024-01-31\n", "007\n", "1,234.50\n"};

static bool has_computed_key(const SortPlan *sort) {
  bool has = false;
  for (uint32_t k = 0; k < sort->ordering->key_count; k++)
    has |= column_is_computed(&sort->plan->input.columns, sort->ordering->keys[k].field);
  return has;
}

/* The value serves as a line, as each field, or as a binary record. */
static void check_key(const SortPlan *sort, Dialect dialect, const char *value) {
  const InputPlan *input = &sort->plan->input;
  Span record = span_of((const uint8_t *)value, strlen(value));
  Span field = span_of(record.bytes, record.size - 1);
  Rows rows = {.dialect = dialect,
               .style = &input->style,
               .plain_style = &input->plain_style,
               .fields = input->columns.fields,
               .records = {.first = record.bytes, .size = record.size},
               .values = input->record_size && !has_computed_key(sort) ? NULL : &field};
  Sink measure = {0};
  key_put(&measure, sort->ordering, &rows, 0);
  Sink sink = {malloc(measure.size + PADDING), 0, measure.size};
  key_put(&sink, sort->ordering, &rows, 0);
  CHECK(sink.size == measure.size);
  free(sink.bytes);
}

void run_sort(const SortPlan *sort) {
  const InputPlan *input = &sort->plan->input;
  const Ordering *ordering = sort->ordering;
  Dialect dialect = inputs_open(input->inputs, 0)->dialect;
  CHECK(ordering->size >= sizeof *ordering + ordering->key_count * sizeof(Key));
  CHECK(ordering->group_count <= ordering->key_count);
  for (const Key *key = ordering->keys; key < ordering->keys + ordering->key_count; key++) {
    CHECK(dialect.form == FORM_LINES || key->field < input->columns.count);
    if (key->kind == KEY_BINARY)
      CHECK(key->low_bit < key->high_bit &&
            key->high_bit <= 8 * input->columns.fields[key->field].type.size);
  }
  for (size_t k = 0; k < sizeof VALUES / sizeof *VALUES; k++)
    check_key(sort, dialect, VALUES[k]);
  finish_command(sort->plan, sort->writes_index + sort->writes_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  run_command(gsort_main, OPTIONS, data, size);
  return 0;
}
