/* grank. Records are sorted by their keys, ranks are written into their payloads, and the payloads
 * are printed in the order of the input. A payload is the record's index, a slot for each rank, and
 * the start of its row. Once memory is full, or among the keys of other shards, it is only the
 * index, and the rows wait apart. */
#include "base/fatal.h"
#include "exec/device.h"
#include "exec/output.h"
#include "ops/rank/rounds.h"
#include "ops/rank/shards.h"

static const double RANK_COST = 6e-9; /* a core's seconds for a byte of input */

enum { SHARD_ROWS_PART = 4 /* of the memory */ };

static void place_slots(Ranking *ranking) {
  const RankPlan *rank = ranking->rank;
  ranking->slots = allocate(rank->method_count, sizeof(RankSlot));
  for (uint32_t i = 0; i < rank->method_count; i++) {
    RankMethod method = (RankMethod)(rank->methods[i].operation->finish - FINISH_RANK);
    ranking->slots[i] =
        (RankSlot){method, ranking->rank_words * sizeof(uint64_t), rank->methods[i].parameter};
    ranking->rank_words += method >= RANK_AVERAGE ? 2 : 1;
  }
}

static void rank_whole(ItemList *sorted, void *context) {
  Ranking *ranking = context;
  AssignRanks job = plan_ranks(ranking, sorted);
  worker_each(&sorted->executor->coordinator, STEP_AssignRanks, &job, sorted->count);
  sorted->items = sorter_first_order(ranking->loader.sorter);
  write_ranked_items(sorted, ranking);
}

static bool needs_every_record(const Ranking *ranking) {
  bool needs = false;
  for (uint32_t i = 0; i < ranking->rank->method_count; i++) {
    RankMethod method = ranking->slots[i].method;
    needs |= method == RANK_NTILE || method == RANK_PERCENT || method == RANK_CUME;
  }
  return needs;
}

static void set_rows_apart(Ranking *ranking, Budget *budget) {
  Loader *loader = &ranking->loader;
  loader->made.form.reserved = INDEX_SIZE, loader->leaves_rows_out = true;
  if (output_has_rows(loader) && !ranking->rank->shards.partial)
    loader->rows = paged_open(spill_open(budget), false);
}

static void load_all(Ranking *ranking) {
  Loader *loader = &ranking->loader;
  while (loader_run(loader)) {
    ItemList sorted = sorter_sort(loader->sorter), in_order = sorted;
    if (!loader->leaves_rows_out) {
      uint32_t row_start = loader->made.form.reserved;
      in_order.items = sorter_first_order(loader->sorter);
      set_rows_apart(ranking, sorter_page_budget(loader->sorter));
      if (loader->rows)
        paged_add_payloads(loader->rows, &in_order, row_start);
    }
    sorter_spill(loader->sorter, sorted);
  }
}

static void load_with_origins(Batch *batch, void *context) {
  Ranking *ranking = context;
  load_batch(batch, &ranking->loader);
  if (!batch->worker->has_refused)
    origins_add(ranking->origins, batch);
}

static void open_loader(Ranking *ranking, bool is_shard) {
  const RankPlan *rank = ranking->rank;
  bool grouped = rank->ordering->group_count, prunes = !is_shard && !needs_every_record(ranking);
  RowItems made = {rank->plan, rank->ordering,
                   .form = {.marks_group = grouped,
                            .drops_missing = true,
                            .numbered = true,
                            .reserved = INDEX_SIZE + ranking->rank_words * sizeof(uint64_t)}};
  TopK top = {ranking->slots->method == RANK_DENSE ? TOP_K_KEYS : TOP_K_WITH_TIES,
              prunes ? rank->limit : NO_LIMIT, grouped, .drops_keyless = true};
  bool merges_on_gpu = top.limit == NO_LIMIT && !looks_ahead(ranking);
  if (output_has_stage(&rank->plan->output) && !rank->shards.partial)
    ranking->origins = origins_open();
  loader_open(&ranking->loader, made, is_shard ? 0 : RANK_COST,
              (SorterOptions){.parts = 1, .keeps_order = !is_shard, .merges_on_gpu = merges_on_gpu},
              top);
  if (ranking->origins)
    ranking->loader.stream.work = load_with_origins, ranking->loader.stream.job = ranking;
}

void run_rank(const RankPlan *rank) {
  output_open(rank->plan);
  static Ranking ranking;
  static Budget rows_budget;
  Loader *loader = &ranking.loader;
  const Shards *shards = &rank->shards;
  bool has_others = shards->earlier || shards->later, pruned = false;
  ranking.rank = rank;
  place_slots(&ranking);
  if (has_others)
    rows_budget = budget_take(host_budget(), SHARD_ROWS_PART);
  open_loader(&ranking, has_others || shards->partial);
  if (has_others || shards->partial)
    set_rows_apart(&ranking, &rows_budget);
  if (shards->earlier)
    load_shards(&ranking, shards->earlier, 0);
  if (loader->top.limit != NO_LIMIT)
    pruned = loader_keep_top(loader);
  else
    load_all(&ranking);
  if (shards->later)
    load_shards(&ranking, shards->later, UINT64_MAX / 2);
  if (shards->partial)
    write_partial(&ranking);
  else if (sorter_has_spilled(loader->sorter) || has_others || pruned)
    rank_in_rounds(&ranking);
  else
    sorter_finish(loader->sorter, rank_whole, &ranking);
  output_finish();
}
