#include "cli/job_keys.h"

#include "base/quote.h"

void job_add_key(Job *job, const char *spelling) {
  KeySpec spec = key_spec_parse(spelling);
  ColumnRef column = column_ref_parse(spec.column, strlen(spec.column), "", "-k");
  column.modifiers = spec.modifiers;
  column.spelling = spelling;
  job_mention(job, &column);
  column_list_add(&job->keys, column);
}

static ColumnKey key_of(const Job *job, uint32_t field, const char *modifiers,
                        const char *spelling) {
  return (ColumnKey){field, job->plan.fields[field].type, modifiers, spelling};
}

/* The keys of -G, with room for `more`. */
static ColumnKey *group_keys(const Job *job, uint32_t more) {
  ColumnKey *keys = allocate(job->group_count + more, sizeof *keys);
  for (uint32_t k = 0; k < job->group_count; k++)
    keys[k] = key_of(job, job->groups[k].field, job->groups[k].modifiers, job->groups[k].spelling);
  return keys;
}

/* With neither -k nor -G, gsort orders by each column in turn, or by all of a line. */
static uint32_t implied_key_count(const Job *job) {
  if (job->plan.command != COMMAND_SORT || job->mentions_column)
    return job->plan.command == COMMAND_RANK && job->keys.count == 0;
  return job->layout->dialect.width ? job_column_count(job) : 1;
}

const Ordering *job_ordering(Job *job, const KeyOptions *options) {
  uint32_t implied = implied_key_count(job), count = job->group_count;
  ColumnKey *keys = group_keys(job, job->keys.count + implied);
  for (uint32_t k = 0; k < job->keys.count; k++) {
    const ColumnRef *key = &job->keys.items[k];
    keys[count++] = key_of(job, job_field(job, key), job_find(job, key).modifiers, key->spelling);
  }
  for (uint32_t k = 0; k < implied; k++) {
    uint32_t field = implied > 1 ? job_field_at(job, k) : job_lone_field(job, "-k COL");
    keys[count++] = key_of(job, field, "", formatted("%u", k + 1));
  }
  return ordering_of_keys(keys, count, job->group_count, options);
}

void job_set_grouping(Job *job, const KeyOptions *options) {
  if (job->group_count)
    job->plan.grouping = ordering_of_groups(group_keys(job, 0), job->group_count, options);
}
