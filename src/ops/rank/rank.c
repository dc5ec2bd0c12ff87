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
  ranking->slots = allocate(plan->task_count, sizeof(RankSlot));
  for (uint32_t task = 0; task < plan->task_count; task++) {
    RankMethod method = (RankMethod)(plan->tasks[task].operation->finish - FINISH_RANK);
    ranking->slots[task] = (RankSlot){method, offset, plan->tasks[task].parameter};
    offset += (method >= RANK_AVERAGE ? 2 : 1) * sizeof(uint64_t);
  }
  ranking->rank_words = offset / sizeof(uint64_t);
  ranking->loading.form = (MakeItems){.marks_group = plan->ordering->group_count > 0,
                                      .drops_missing = true,
                                      .numbered = true,
                                      .reserved = INDEX_SIZE + offset};
}

static void rank_whole(Sorted *sorted, void *context) {
  Ranking *ranking = context;
  AssignRanks job = plan_ranks(ranking, sorted);
  lane_each(&sorted->team->wide, STEP_AssignRanks, &job, sorted->count);
  sorted->items = ranking->loading.sorter.in_order;
  write_ranked_items(sorted, ranking);
}

static bool needs_every_record(const Ranking *ranking) {
  bool needs = false;
  for (uint32_t task = 0; task < ranking->loading.plan->task_count; task++) {
    RankMethod method = ranking->slots[task].method;
    needs |= method == RANK_NTILE || method == RANK_PERCENT || method == RANK_CUME;
  }
  return needs;
}

static void set_rows_apart(Ranking *ranking) {
  Loading *loading = &ranking->loading;
  loading->form.reserved = INDEX_SIZE, loading->leaves_rows_out = true;
  loading->sorter.keeps_order = false;
  if (output_has_rows(loading) && !loading->plan->partial) {
    spool_open(&ranking->rows, loading->plan, &loading->sorter.runs->allowance);
    loading->rows = &ranking->rows;
  }
}

static void load_all(Ranking *ranking) {
  Loading *loading = &ranking->loading;
  Sorter *sorter = &loading->sorter;
  while (loading_run(loading)) {
    Sorted sorted = sorter_sort(sorter), in_order = sorted;
    if (!loading->leaves_rows_out) {
      uint32_t row_start = loading->form.reserved;
      in_order.items = sorter->in_order;
      /* The host must keep room to rank what a GPU leaves with it. */
      sorter->runs->allowance = sorter->runs->allowance / 3 * 2;
      set_rows_apart(ranking);
      if (loading->rows)
        spool_add_payloads(loading->rows, &in_order, row_start);
    }
    sorter_spill(sorter, sorted);
  }
}

void run_rank(const Plan *plan) {
  output_open(plan);
  static Ranking ranking;
  Loading *loading = &ranking.loading;
  Sorter *sorter = &loading->sorter;
  bool has_others = plan->earlier || plan->later, is_shard = has_others || plan->partial;
  if (is_shard)
    team_for(plan, 0, 0);
  loading_open(loading, plan, is_shard ? cpu_team(plan) : NULL, RANK_COST, has_others ? 2 : 1);
  place_slots(&ranking, plan);
  sorter->keeps_order = true;
  if (has_others)
    sorter->runs->allowance = cpu_team(plan)->memory / SHARD_ROWS_SHARE;
  if (is_shard)
    set_rows_apart(&ranking);
  if (plan->earlier)
    load_shards(loading, plan->earlier, 0);
  bool prunes = plan->limit != NO_LIMIT && !is_shard && !needs_every_record(&ranking);
  bool pruned =
      prunes && load_leaders(loading, ranking.slots->method == RANK_DENSE ? LEAD_BY_DISTINCT
                                                                          : LEAD_WITH_TIES);
  if (!prunes)
    load_all(&ranking);
  if (plan->later)
    load_shards(loading, plan->later, 2 * FIRST_BATCH_BLOCK);
  if (plan->partial)
    write_partial(loading);
  else if (sorter->runs->count || has_others || pruned)
    rank_in_windows(&ranking);
  else
    sorter_finish(sorter, rank_whole, &ranking);
  output_finish();
}
