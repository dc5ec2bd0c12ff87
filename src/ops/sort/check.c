/* gsort -c and -C. */
#include "ops/sort/check.h"

#include "base/fatal.h"
#include "exec/stats.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  Loader *loader;
  Sequencer sequencer;
  Span previous; /* the last key of the batch before, in host memory */
} Check;

static Span fetch_key(Worker *worker, const Item *place) {
  Item item;
  uint32_t size;
  worker_download(worker, (void *)&item, place, sizeof item);
  worker_download(worker, &size, item, sizeof size);
  return worker_fetch(worker, span_of(item + ITEM_HEADER, size));
}

/* As in GNU sort, a line is shown as it is, for scripts that read it. */
static _Noreturn void tell_disorder(const Plan *plan, const Diagnostic *diagnostic) {
  const Dialect *dialect = &diagnostic->source->dialect;
  Span content = record_content(dialect, diagnostic->record);
  stats_finish();
  if (plan->check == CHECK_QUIETLY)
    leave(EXIT_DISORDER);
  bool as_gnu = dialect->form == FORM_LINES;
  fprintf(stderr, "%s: %s:%ju: disorder", program_invocation_short_name,
          as_gnu ? diagnostic->source->name : printable_name(diagnostic->source->name),
          (uintmax_t)diagnostic->line);
  if (as_gnu) {
    fputs(": ", stderr);
    fwrite(content.bytes, 1, diagnostic->record.size, stderr);
  } else if (dialect->form == FORM_BINARY) {
    fputc('\n', stderr);
  } else {
    fprintf(stderr, ": %s\n", printable(content.bytes, content.size));
  }
  leave(EXIT_DISORDER);
}

static void check_batch(Batch *batch, void *context) {
  Check *check = context;
  Worker *worker = batch->worker;
  const Plan *plan = check->loader->plan;
  size_t count = batch->rows.count;
  Item *items = TAKE(worker, Item, count);
  make_items(check->loader, worker, &batch->rows, batch->first_row, &worker->scratch, items, false);
  EACH(worker, CheckOrder, count, items, plan->unique);
  Span first = count ? fetch_key(worker, items) : (Span){0};
  Span last = count ? fetch_key(worker, items + count - 1) : (Span){0};

  sequencer_wait(&check->sequencer, batch->piece.sequence);
  if (count && check->previous.bytes && span_compare(check->previous, first) + plan->unique > 0)
    worker->fault = LESSER(worker->fault, fault_code(0, FAULT_DISORDER, 0));
  Diagnostic diagnostic;
  if (batch_has_fault(batch, &diagnostic)) {
    if (diagnostic.kind == FAULT_DISORDER)
      tell_disorder(plan, &diagnostic);
    diagnose(plan, &diagnostic);
  }
  if (count) {
    free((void *)check->previous.bytes);
    check->previous = last;
  }
  sequencer_pass(&check->sequencer);
  free((void *)first.bytes);
}

void check_sorted(Loader *loader) {
  Check check = {.loader = loader};
  loader->stream.work = check_batch, loader->stream.job = &check;
  loader->stream.eager = true;
  stream_run(&loader->stream, loader->sorter.item_buffer.executor);
}
