/* gsort -c and -C. */
#include "ops/sort/check.h"

#include "base/fatal.h"
#include "exec/stats.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  Loading *loading;
  Turn turn;
  Span previous; /* the last key of the batch before, in host memory */
} Check;

static Span fetch_key(Lane *lane, const Item *place) {
  Item item;
  uint32_t size;
  lane_download(lane, (void *)&item, place, sizeof item);
  lane_download(lane, &size, item, sizeof size);
  return lane_fetch(lane, span_of(item + ITEM_HEADER, size));
}

/* As in GNU sort, a line is shown as it is, for scripts that read it. */
static _Noreturn void tell_disorder(const Plan *plan, const Complaint *complaint) {
  const Dialect *dialect = &complaint->source->dialect;
  Span content = record_content(dialect, complaint->record);
  meter_finish();
  if (plan->check == CHECK_QUIETLY)
    leave(EXIT_DISORDER);
  bool as_gnu = dialect->form == FORM_LINES;
  fprintf(stderr, "%s: %s:%ju: disorder", program_invocation_short_name,
          as_gnu ? complaint->source->name : printable_name(complaint->source->name),
          (uintmax_t)complaint->line);
  if (as_gnu) {
    fputs(": ", stderr);
    fwrite(content.bytes, 1, complaint->record.size, stderr);
  } else if (dialect->form == FORM_BINARY) {
    fputc('\n', stderr);
  } else {
    fprintf(stderr, ": %s\n", printable(content.bytes, content.size));
  }
  leave(EXIT_DISORDER);
}

static void check_batch(Batch *batch, void *context) {
  Check *check = context;
  Lane *lane = batch->lane;
  const Plan *plan = check->loading->plan;
  size_t count = batch->rows.count;
  Item *items = TAKE(lane, Item, count);
  make_items(check->loading, lane, &batch->rows, batch->first_row, &lane->scratch, items, false);
  EACH(lane, CheckOrder, count, items, plan->unique);
  Span first = count ? fetch_key(lane, items) : (Span){0};
  Span last = count ? fetch_key(lane, items + count - 1) : (Span){0};

  turn_wait(&check->turn, batch->piece.sequence);
  if (count && check->previous.bytes && span_compare(check->previous, first) + plan->unique > 0)
    lane->fault = LESSER(lane->fault, fault_code(0, FAULT_DISORDER, 0));
  Complaint complaint;
  if (batch_has_fault(batch, &complaint)) {
    if (complaint.kind == FAULT_DISORDER)
      tell_disorder(plan, &complaint);
    complain(plan, &complaint);
  }
  if (count) {
    free((void *)check->previous.bytes);
    check->previous = last;
  }
  turn_pass(&check->turn);
  free((void *)first.bytes);
}

void check_sorted(Loading *loading) {
  Check check = {.loading = loading};
  loading->stream.work = check_batch, loading->stream.job = &check;
  loading->stream.eager = true;
  stream_run(&loading->stream, loading->sorter.piles.team);
}
