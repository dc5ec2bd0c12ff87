/* Running the step that marks the first items of each group. */
#include "sort/top_k.h"

static FlagTopK plan_flagging(const TopK *top, Worker *worker, const Item *items, size_t count) {
  return (FlagTopK){.rule = top->rule,
                    .limit = top->limit,
                    .items = items,
                    .drops_keyless = top->drops_keyless,
                    .flags = TAKE(worker, uint32_t, count)};
}

static const uint32_t *list_chosen(Worker *worker, const FlagTopK *job, size_t *count) {
  worker_each(worker, STEP_FlagTopK, job, *count);
  return worker_list_flagged(worker, job->flags, *count, count);
}

const uint32_t *top_k_choose(TopK *top, Worker *worker, const Item *items, size_t *count,
                             bool go_on) {
  FlagTopK job = plan_flagging(top, worker, items, *count);
  job.groups = (Segments){.count = 1, .items = *count};
  worker_find_segments(worker, items, *count, top->grouped,
                       top->rule == TOP_K_ITEMS ? NULL : &job.ties,
                       top->grouped || top->drops_keyless ? &job.groups : NULL);
  if (*count && top->previous.bytes &&
      (!top->grouped || in_one_group(top->previous.bytes, items[0], true)))
    job.groups.before = top->group_count;
  if (*count && go_on) {
    buffer_set(&top->previous, items[*count - 1], item_size(items[*count - 1]));
    top->group_count =
        (uint64_t)((int64_t)*count - segment_start(&job.groups, job.groups.count - 1));
  }
  return list_chosen(worker, &job, count);
}

const uint32_t *top_k_choose_by_bound(const TopK *top, Worker *worker, const Item *items,
                                      size_t *count, Item bound) {
  FlagTopK job = plan_flagging(top, worker, items, *count);
  job.bound = bound;
  return list_chosen(worker, &job, count);
}
