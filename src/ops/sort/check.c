/* Comparing each key with the one before, within batches and then across them in turn. */
#include "ops/sort/check.h"

#include "base/fatal.h"
#include "exec/stats.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  const SortPlan *sort;
  RowItems *made;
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
static _Noreturn void tell_disorder(const SortPlan *sort, const Diagnostic *diagnostic) {
  const Dialect *dialect = &diagnostic->source.dialect;
  Span content = record_content(dialect, diagnostic->record);
  stats_finish();
  if (sort->check == CHECK_QUIETLY)
    leave(EXIT_DISORDER);
  bool as_gnu = dialect->form == FORM_LINES;
  fprintf(stderr, "%s: %s:%ju: disorder", program_invocation_short_name,
          as_gnu ? diagnostic->source.name : printable_name(diagnostic->source.name),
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
  bool strict = check->sort->unique;
  MakeItems job = row_items_plan(check->made, batch);
  if (worker->has_refused)
    return;
  size_t count = batch->rows.count;
  job.items = TAKE(worker, Item, count);
  worker_produce(worker, STEP_MakeItems, &job, count, &worker->scratch, false);
  EACH(worker, CheckOrder, count, job.items, strict);
  Span first = count ? fetch_key(worker, job.items) : (Span){0};
  Span last = count ? fetch_key(worker, job.items + count - 1) : (Span){0};

  sequencer_wait(&check->sequencer, batch->piece.sequence);
  if (count && check->previous.bytes && span_compare(check->previous, first) + strict > 0)
    worker->fault = LESSER(worker->fault, fault_code(0, FAULT_DISORDER, 0));
  batch_check(batch);
  if (batch->diagnostic.kind == FAULT_DISORDER)
    tell_disorder(check->sort, &batch->diagnostic);
  if (batch->diagnostic.kind)
    diagnose(batch->plan, &batch->diagnostic);
  if (count) {
    free((void *)check->previous.bytes);
    check->previous = last;
  }
  if (batch->is_last_slice)
    sequencer_pass(&check->sequencer);
  free((void *)first.bytes);
}

void check_sorted(const SortPlan *sort, RowItems *made, double cost) {
  Executor *sorts_on, *executor = choose_key_executor(made, cost, &sorts_on);
  Check check = {.sort = sort, .made = made};
  Stream stream;
  stream_open(&stream, sort->plan, check_batch, &check);
  stream.eager = true;
  stream_run(&stream, executor);
  stats_finish();
  leave(0);
}
