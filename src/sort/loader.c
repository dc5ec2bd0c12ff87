#include "sort/loader.h"

#include "exec/device.h"
#include "exec/printing.h"

enum { USUAL_RECORD = 50 };

static const double SORTING_WORK = 1.5; /* with writing, as a multiple of reading */

static bool is_held(const Plan *plan, const OutputColumn *column) {
  return column->kind == COLUMN_FIELD ||
         plan->tasks[column->index].operation->finish == FINISH_INDEX;
}

void loading_open(Loading *loading, const Plan *plan, Team *team, double cost, unsigned share) {
  uint64_t size = inputs_size(plan->inputs);
  bool stays = team != NULL, on_host = plan->ordering->needs_host;
  Team *chosen = team                              ? team
                 : size == UNKNOWN_SIZE || on_host ? team_for(plan, 0, 0)
                                                   : team_for(plan, cost * (double)size, 2 * size);
  /* Merging runs takes longer than the GPU saves, if the host could hold everything. */
  if (plan->resources.device == DEVICE_AUTO && !team && size != UNKNOWN_SIZE &&
      chosen->memory / 2 < size && cpu_team(plan)->memory / 2 > size)
    chosen = cpu_team(plan), stays = true;
  *loading = (Loading){.plan = plan, .pause_count = SIZE_MAX};
  sorter_open(&loading->sorter, on_host ? cpu_team(plan) : chosen, share);
  loading->sorter.stays = stays;
  if (on_host && chosen->backend->is_gpu)
    loading->sorter.destined = chosen;
  stream_open(&loading->stream, plan, load_batch, loading);
  const OutputPlan *output = &plan->output;
  while (loading->held_columns < output->column_count &&
         is_held(plan, &output->columns[loading->held_columns]))
    loading->held_columns++;
}

static Strings payloads_of(const Loading *loading, Lane *lane, const Rows *rows,
                           uint64_t first_row) {
  const Plan *plan = loading->plan;
  if (!loading->held_columns)
    return plan->output.keeps_record ? rows->records : (Strings){.first = lane->team->zeros};
  Operand *operands = TAKE_ON_HOST(lane, Operand, operand_count(plan));
  Result *results = TAKE_ON_HOST(lane, Result, loading->held_columns);
  operands_evaluate(lane, rows, operands);
  for (uint32_t i = field_results(operands, plan, results); i < loading->held_columns; i++) {
    results[i] = result_of_counts((Words){.constant = first_row}, plan->output.columns[i].type);
    results[i].step = 1, results[i].subject = i;
  }
  return spell_rows(lane, rows->count,
                    &(RowParts){.prefixes = plan->output.keeps_record ? &rows->records : NULL,
                                .prefix_dialect = &rows->dialect,
                                .results = results,
                                .result_count = loading->held_columns});
}

Bytes make_items(const Loading *loading, Lane *lane, const Rows *rows, uint64_t first_row,
                 Arena *arena, Item *items, bool joined) {
  MakeItems job = loading->form;
  job.ordering = lane->team->ordering, job.rows = *rows;
  job.payloads = payloads_of(loading, lane, rows, first_row);
  job.payload_is_record = loading->plan->output.keeps_record && !loading->held_columns;
  if (loading->rows)
    spool_put(loading->rows, lane, first_row, job.payloads, rows->count);
  if (loading->leaves_rows_out)
    job.payloads = (Strings){.first = lane->team->zeros}, job.payload_is_record = false;
  job.first_index = first_row, job.items = items;
  return lane_produce(lane, STEP_MakeItems, &job, rows->count, arena, joined);
}

static void add_leaders(Loading *loading, Lane *lane, Block block) {
  uint32_t *flags = TAKE(lane, uint32_t, block.count);
  EACH(lane, FlagLeaders, block.count, .rule = loading->rule, .items = block.items,
       .drops_keyless = loading->form.drops_missing, .bound = loading->bound, .flags = flags);
  size_t count;
  const uint32_t *places = lane_list_flagged(lane, flags, block.count, &count);
  piles_add_copies(&loading->sorter.piles, lane, lane_select(lane, block.items, 1, places, count),
                   count, block.sequence);
}

void load_batch(Batch *batch, void *context) {
  Loading *loading = context;
  Lane *lane = batch->lane;
  Piles *piles = &loading->sorter.piles;
  size_t count = batch->rows.count;
  if (batch->piece.sequence == 0)
    loading->dialect = batch->rows.dialect;
  Block block = {loading->bound ? TAKE(lane, Item, count) : piles_take_list(piles, lane, count),
                 count, FIRST_BATCH_BLOCK + batch->piece.sequence};
  Bytes bytes =
      make_items(loading, lane, &batch->rows, batch->first_row,
                 loading->bound ? &lane->scratch : piles_arena(piles, lane), block.items, false);
  Complaint complaint;
  if (batch_has_fault(batch, &complaint))
    stream_fail(&loading->stream, batch, &complaint);
  else if (loading->bound)
    add_leaders(loading, lane, block);
  else
    piles_add(piles, lane, block, bytes.size);
  if (sorter_is_full(&loading->sorter) || piles->count >= loading->pause_count)
    stream_pause(&loading->stream);
}

bool loading_run(Loading *loading) {
  Sorter *sorter = &loading->sorter;
  Stream *stream = &loading->stream;
  bool may_move = !sorter->stays && !loading->plan->ordering->needs_host && !sorter->runs->count;
  stream->cost = may_move ? sorting_seconds(1.0 / USUAL_RECORD) : 0;
  stream->later_work = SORTING_WORK;
  while (stream_run(stream, sorter->piles.team)) {
    if (stream->pausing)
      return true;
    if (may_move)
      sorter_move(sorter, gpu_if_ready());
  }
  return false;
}
