/* From the operands of -G and -k to orderings. */
#include "cli/job_keys.h"

#include "base/quote.h"
#include "io/names.h"

/* One -k. */
typedef struct {
  const char *spelling;
  Buffer list; /* of Operands */
} KeyList;

/* All of one -k, as a single key. */
static Operand whole_key(const char *spelling) {
  KeySpec spec = key_spec_parse(spelling);
  Operand key = {.column = column_ref_parse(spec.column, strlen(spec.column), "", "-k")};
  key.column.modifiers = spec.modifiers, key.column.spelling = spelling;
  return key;
}

/* 3,3nr is GNU's way to say one column. */
static bool is_key_list(const char *spelling) {
  return starts_expression(spelling) ||
         (*column_item_end(spelling, ",", "-k") &&
          (!is_digit((uint8_t)*spelling) ||
           spelling[strspn(spelling, "0123456789,." KEY_MODIFIER_LETTERS)]));
}

void job_add_key(Job *job, const char *spelling) {
  Buffer list = {0};
  if (is_key_list(spelling)) {
    operand_list_parse(&list, spelling, KEY_MODIFIER_LETTERS, "-k");
  } else {
    Operand key = whole_key(spelling);
    buffer_append(&list, &key, sizeof key);
  }
  size_t count = BUFFER_COUNT(list, Operand), wanted = job->input.name_count;
  for (size_t k = 0; k < count; k++)
    job_mention(job, (Operand *)list.bytes + k);
  for (; count > 1 && wanted < job->input.name_count; wanted++)
    if (!job->input.names[wanted].or_else)
      job->input.names[wanted].or_else = key_spec_parse(spelling).column;
  buffer_append(&job->keys, &(KeyList){spelling, list}, sizeof(KeyList));
}

/* Appends the FoundColumns of one -k. A name in the header may hold commas. */
static void find_keys(Job *job, const KeyList *keys, Buffer *found) {
  const Values *names = &job->layout->names;
  size_t count = BUFFER_COUNT(keys->list, Operand);
  if (count > 1 && *keys->spelling != '"' &&
      (name_match(names, keys->spelling).count ||
       name_match(names, key_spec_parse(keys->spelling).column).count)) {
    Operand key = whole_key(keys->spelling);
    job_find_all(job, &key, found);
    return;
  }
  for (size_t k = 0; k < count; k++)
    job_find_all(job, (Operand *)keys->list.bytes + k, found);
}

static ColumnKey key_of(Job *job, FoundColumn found) {
  Projection *columns = &job->plan.input.columns;
  columns->columns[found.id].is_key = true;
  return (ColumnKey){
      found.id, column_storage(columns, found.id), found.modifiers, found.spelling,
      column_is_computed(columns, found.id)
          ? memcpy(allocate(1, sizeof(Column)), &columns->columns[found.id], sizeof(Column))
          : NULL};
}

/* The keys of -G, with room for `more`. */
static ColumnKey *group_keys(Job *job, size_t more) {
  ColumnKey *keys = allocate(job->group_count + more, sizeof *keys);
  for (uint32_t k = 0; k < job->group_count; k++)
    keys[k] = key_of(job, job->groups[k]);
  return keys;
}

/* With neither -k nor -G, gsort orders by each column in turn, or by all of a line. */
static uint32_t implied_key_count(const Job *job) {
  if (job->plan.command != COMMAND_SORT || job->keys.size || job->group_count)
    return job->plan.command == COMMAND_RANK && !job->keys.size;
  return job->layout->dialect.width ? job_field_count(job) : 1;
}

static const Ordering *note_uses(Job *job, const Ordering *ordering, const KeyOptions *options) {
  for (const Key *key = ordering->keys; key < ordering->keys + ordering->key_count; key++) {
    if (key->kind == KEY_NUMBER)
      job_use(job, key->field, options->numeric ? USED_IN_COMPARING : USED_OTHERWISE);
    if (key->kind == KEY_NUMBER ||
        ((key->kind == KEY_UNTYPED || key->kind == KEY_GENERAL) && !key->as_version_1))
      projection_watch(&job->plan.input.columns, key->field, CLASS_SIGNS);
    job->marks_time |= key->kind == KEY_TIME;
    job->reads_anew |= options->is_in_state && key_differs_by_version(key);
  }
  return ordering;
}

static KeyOptions completed(const Job *job, const KeyOptions *options, bool is_in_state) {
  KeyOptions own = *options;
  own.times = &job->plan.input.times;
  own.is_in_state = is_in_state, own.as_version_1 = is_in_state && job->as_version_1;
  return own;
}

const Ordering *job_ordering(Job *job, const KeyOptions *options) {
  uint32_t implied = implied_key_count(job), count = job->group_count;
  Buffer found = {0};
  for (size_t k = 0; k < BUFFER_COUNT(job->keys, KeyList); k++)
    find_keys(job, (KeyList *)job->keys.bytes + k, &found);
  job->found_keys = found;
  size_t given = BUFFER_COUNT(found, FoundColumn);
  ColumnKey *keys = group_keys(job, given + implied + options->shuffles_rows);
  for (size_t k = 0; k < given; k++)
    keys[count++] = key_of(job, ((FoundColumn *)found.bytes)[k]);
  for (uint32_t k = 0; k < implied; k++) {
    uint32_t id = implied > 1 ? job_column_at(job, k) : job_lone_column(job, "-k COL");
    keys[count++] = key_of(job, (FoundColumn){id, "", .spelling = formatted("%u", k + 1)});
  }
  if (options->shuffles_rows)
    keys[count++] =
        key_of(job, (FoundColumn){job_column_at(job, WHOLE_RECORD), "", .spelling = "-R"});
  KeyOptions own = completed(job, options, job->plan.command == COMMAND_RANK);
  return note_uses(job, ordering_of_keys(keys, count, job->group_count, &own), &own);
}

Aggregation job_grouping(Job *job, const KeyOptions *options) {
  uint32_t *keys = allocate(job->group_count, sizeof *keys);
  for (uint32_t k = 0; k < job->group_count; k++)
    keys[k] = job->groups[k].id;
  Aggregation aggregation = {&job->plan, .keys = keys, .key_count = job->group_count};
  KeyOptions own = completed(job, options, true);
  if (job->group_count)
    aggregation.grouping =
        note_uses(job, ordering_of_groups(group_keys(job, 0), job->group_count, &own), &own);
  return aggregation;
}
