/* grank. Records are sorted by their keys, ranks are written into their payloads, and the payloads
 * are printed in the order of the input. A payload is the record's index, a slot for each rank, and
 * the start of its row. Once memory is full, or among the keys of other shards, it is only the
 * index, and the rows wait apart. */
#include "base/fatal.h"
#include "exec/device.h"
#include "exec/output.h"
#include "ops/rank/rounds.h"
#include "ops/rank/shards.h"
#include "sort/top_k.h"

static const double RANK_COST = 6e-9; /* a core's seconds for a byte of input */

enum { SHARD_ROWS_SHARE = 4 /* of the memory */ };

static void place_slots(Ranking *ranking, const Plan *plan) {
  uint32_t offset = 0;
  ranking->slots = allocate(plan->aggregate_count, sizeof(RankSlot));
  for (uint32_t aggregate = 0; aggregate < plan->aggregate_count; aggregate++) {
    RankMethod method = (RankMethod)(plan->aggregates[aggregate].operation->finish - FINISH_RANK);
    ranking->slots[aggregate] = (RankSlot){method, offset, plan->aggregates[aggregate].parameter};
    offset += (method >= RANK_AVERAGE ? 2 : 1) * sizeof(uint64_t);
  }
  ranking->rank_words = offset / sizeof(uint64_t);
  ranking->loader.form = (MakeItems){.marks_group = plan->ordering->group_count > 0,
                                     .drops_missing = true,
                                     .numbered = true,
                                     .reserved = INDEX_SIZE + offset};
}

static void rank_whole(SortedItems *sorted, void *context) {
  Ranking *ranking = context;
  AssignRanks job = plan_ranks(ranking, sorted);
  worker_each(&sorted->executor->coordinator, STEP_AssignRanks, &job, sorted->count);
  sorted->items = ranking->loader.sorter.in_order;
  write_ranked_items(sorted, ranking);
}

static bool needs_every_record(const Ranking *ranking) {
  bool needs = false;
  for (uint32_t aggregate = 0; aggregate < ranking->loader.plan->aggregate_count; aggregate++) {
    RankMethod method = ranking->slots[aggregate].method;
    needs |= method == RANK_NTILE || method == RANK_PERCENT || method == RANK_CUME;
  }
  return needs;
}

static void set_rows_apart(Ranking *ranking) {
  Loader *loader = &ranking->loader;
  loader->form.reserved = INDEX_SIZE, loader->leaves_rows_out = true;
  loader->sorter.keeps_order = false;
  if (output_has_rows(loader) && !loader->plan->partial) {
    paged_open(&ranking->rows, loader->plan, &loader->sorter.runs->allowance);
    loader->rows = &ranking->rows;
  }
}

static void load_all(Ranking *ranking) {
  Loader *loader = &ranking->loader;
  Sorter *sorter = &loader->sorter;
  while (loader_run(loader)) {
    SortedItems sorted = sorter_sort(sorter), in_order = sorted;
    if (!loader->leaves_rows_out) {
      uint32_t row_start = loader->form.reserved;
      in_order.items = sorter->in_order;
      /* The host must keep room to rank what a GPU leaves with it. */
      sorter->runs->allowance = sorter->runs->allowance / 3 * 2;
      set_rows_apart(ranking);
      if (loader->rows)
        paged_add_payloads(loader->rows, &in_order, row_start);
    }
    sorter_spill(sorter, sorted);
  }
}

void run_rank(const Plan *plan) {
  output_open(plan);
  static Ranking ranking;
  Loader *loader = &ranking.loader;
  Sorter *sorter = &loader->sorter;
  bool has_others = plan->earlier || plan->later, is_shard = has_others || plan->partial;
  if (is_shard)
    choose_executor(plan, 0, 0);
  loader_open(loader, plan, is_shard ? cpu_executor(plan) : NULL, RANK_COST, has_others ? 2 : 1);
  place_slots(&ranking, plan);
  sorter->keeps_order = true;
  if (has_others)
    sorter->runs->allowance = cpu_executor(plan)->memory / SHARD_ROWS_SHARE;
  if (is_shard)
    set_rows_apart(&ranking);
  if (plan->earlier)
    load_shards(loader, plan->earlier, 0);
  bool prunes = plan->limit != NO_LIMIT && !is_shard && !needs_every_record(&ranking);
  bool pruned = prunes && load_top_k(loader, ranking.slots->method == RANK_DENSE ? TOP_K_KEYS
                                                                                 : TOP_K_WITH_TIES);
  if (!prunes)
    load_all(&ranking);
  if (plan->later)
    load_shards(loader, plan->later, 2 * FIRST_BATCH_BLOCK);
  if (plan->partial)
    write_partial(loader);
  else if (sorter->runs->count || has_others || pruned)
    rank_in_rounds(&ranking);
  else
    sorter_finish(sorter, rank_whole, &ranking);
  output_finish();
}
