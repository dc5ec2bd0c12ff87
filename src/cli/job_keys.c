/* From the operands of -G and -k to orderings. */
#include "cli/job_keys.h"

#include "base/quote.h"

void job_add_key(Job *job, const char *spelling) {
  Operand key = {0};
  if (starts_expression(spelling)) {
    key = operand_parse(&spelling, "", KEY_MODIFIER_LETTERS, "-k");
  } else {
    KeySpec spec = key_spec_parse(spelling);
    key.column = column_ref_parse(spec.column, strlen(spec.column), "", "-k");
    key.column.modifiers = spec.modifiers, key.column.spelling = spelling;
  }
  job_mention(job, &key);
  buffer_append(&job->keys, &key, sizeof key);
}

static ColumnKey key_of(Job *job, FoundColumn found) {
  Projection *columns = &job->plan.input.columns;
  columns->columns[found.id].is_key = true;
  return (ColumnKey){found.id, column_storage(columns, found.id), found.modifiers, found.spelling,
                     column_is_computed(columns, found.id)};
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
  size_t given = BUFFER_COUNT(job->keys, Operand);
  ColumnKey *keys = group_keys(job, given + implied);
  for (size_t k = 0; k < given; k++)
    keys[count++] = key_of(job, job_column(job, (Operand *)job->keys.bytes + k));
  for (uint32_t k = 0; k < implied; k++) {
    uint32_t id = implied > 1 ? job_column_at(job, k) : job_lone_column(job, "-k COL");
    keys[count++] = key_of(job, (FoundColumn){id, "", .spelling = formatted("%u", k + 1)});
  }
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
