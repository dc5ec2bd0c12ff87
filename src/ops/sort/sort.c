/* gsort. Rows become items, which are sorted, merged or checked, and their payloads are written. */
#include "exec/output.h"
#include "ops/sort/check.h"
#include "ops/sort/merge_inputs.h"
#include "ops/sort/output.h"
#include "ops/sort/prefixes.h"
#include "ops/sort/words.h"

/* A core's seconds for a byte of input. */
static const double SORT_COST = 4.2e-9, BINARY_COST = 5.5e-9, FILTER_COST = 0.8e-9;

enum { FEW_RECORDS = 1 << 16 };

static double estimate_cost(const SortPlan *sort) {
  if (sort->debug)
    return 0;
  if (sort->check || (sort->limit < FEW_RECORDS && !sort->ordering->group_count))
    return FILTER_COST;
  return sort->plan->input.record_size ? BINARY_COST : SORT_COST;
}

static void sort_input(const SortPlan *sort, RowItems made, SortOutput *output) {
  static Loader loader;
  TopK top = {sort->unique ? TOP_K_KEYS : TOP_K_ITEMS, sort->limit,
              .grouped = sort->ordering->group_count};
  loader_open(&loader, made, estimate_cost(sort),
              (SorterOptions){.parts = 1, .merges_on_gpu = true, .runs = sort->runs}, top);
  if (sort_as_words(sort, &loader))
    return;
  prefixes_try(&loader);
  if (sort->limit != NO_LIMIT)
    loader_keep_top(&loader);
  else
    while (loader_run(&loader))
      sorter_spill(loader.sorter, sorter_sort(loader.sorter));
  output->made = &loader.made;
  prefixes_finish(sort, &loader, write_sorted, output);
}

void run_sort(const SortPlan *sort) {
  output_open(sort->plan);
  bool grouped = sort->ordering->group_count;
  RowItems made = {sort->plan, sort->ordering, sort->writes_index,
                   .form.marks_group = sort->limit != NO_LIMIT && grouped};
  SortOutput output = {sort, &made, .top = {TOP_K_ITEMS, sort->limit, .grouped = grouped}};
  if (sort->check)
    check_sorted(sort, &made, estimate_cost(sort));
  /* An index counts through the inputs in turn, so they cannot be read side by side; and the
   * comments that go on top are known only at the end. */
  if (sort->merges && !sort->writes_index &&
      inputs_set_aside(sort->plan->input.inputs)->place == COMMENTS_DROPPED)
    merge_inputs(sort, &made, write_sorted, &output);
  else
    sort_input(sort, made, &output);
  output_finish();
}
