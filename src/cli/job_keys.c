#include "cli/job_keys.h"

#include "io/quote.h"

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

const Ordering *job_ordering(Job *job, const KeyOptions *options) {
  ColumnKey *keys = group_keys(job, job->keys.count + 1);
  uint32_t count = job->group_count;
  for (const ColumnRef *key = job->keys.items; count < job->group_count + job->keys.count; key++)
    keys[count++] = key_of(job, job_field(job, key), job_find(job, key).modifiers, key->spelling);
  if (job->keys.count == 0 && job->plan.command == COMMAND_RANK)
    keys[count++] = key_of(job, job_lone_field(job, "-k COL"), "", "1");
  return ordering_of_keys(keys, count, job->group_count, options);
}

void job_set_grouping(Job *job, bool folds) {
  if (job->group_count)
    job->plan.grouping = ordering_of_groups(group_keys(job, 0), job->group_count, folds);
}
