/* Running the step that marks the first items of each group. */
#include "sort/top_k.h"

#include "sort/item_buffer.h"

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

/* Counts what the first group had in earlier lists, and with `go_on` notes what the last has. */
static void carry_group(TopK *top, Worker *worker, FlagTopK *job, size_t count, bool go_on) {
  Segments *groups = &job->groups;
  Buffer first = {0};
  if (top->previous.size &&
      (!top->grouped ||
       in_one_group(top->previous.bytes, item_fetch(worker, job->items, 0, &first), true)))
    groups->before = top->group_count;
  buffer_free(&first);
  if (!go_on)
    return;
  item_fetch(worker, job->items, count - 1, &top->previous);
  uint32_t start = 0;
  if (groups->count > 1)
    worker_download(worker, &start, groups->starts + groups->count - 1, sizeof start);
  top->group_count = count - start + (start ? 0 : groups->before);
}

const uint32_t *top_k_choose(TopK *top, Worker *worker, const Item *items, size_t *count,
                             bool go_on) {
  FlagTopK job = plan_flagging(top, worker, items, *count);
  job.groups = (Segments){.count = 1, .items = *count};
  worker_find_segments(worker, items, *count, top->grouped,
                       top->rule == TOP_K_ITEMS ? NULL : &job.ties,
                       top->grouped || top->drops_keyless ? &job.groups : NULL);
  if (*count)
    carry_group(top, worker, &job, *count, go_on);
  return list_chosen(worker, &job, count);
}

const uint32_t *top_k_choose_by_bound(const TopK *top, Worker *worker, const Item *items,
                                      size_t *count, Item bound) {
  FlagTopK job = plan_flagging(top, worker, items, *count);
  job.bound = bound;
  return list_chosen(worker, &job, count);
}
