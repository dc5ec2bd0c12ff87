/* Comparing each key with the one before, within batches and then across them in turn. */
#include "ops/sort/check.h"

#include "base/fatal.h"
#include "exec/stats.h"
#include "ops/sort/prefixes.h"

#include <errno.h>
#include <stdio.h>

enum { KEY_PREFIX = 64 /* bytes of a collated key that are made at first */ };

typedef struct {
  const SortPlan *sort;
  RowItems *made;
  Sequencer sequencer;
  Buffer previous; /* the last item of the batch before */
} Check;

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

/* Both are in host memory. */
static bool is_disorder(const Check *check, Worker *worker, Item a, Item b) {
  int order = check->made->ordering->key_limit ? compare_cut_items(check->made, worker, a, b)
                                               : item_compare(a, b);
  return order + check->sort->unique > 0;
}

static void note_disorder(Worker *worker, size_t row) {
  worker->fault = LESSER(worker->fault, fault_code(row, FAULT_DISORDER, 0));
}

static void check_batch(Batch *batch, void *context) {
  Check *check = context;
  Worker *worker = batch->worker;
  MakeItems job = row_items_plan(check->made, batch);
  if (worker->has_refused)
    return;
  size_t count = batch->rows.count;
  job.items = TAKE(worker, Item, count);
  worker_produce(worker, STEP_MakeItems, &job, count, &worker->scratch, false);
  bool is_cut = check->made->ordering->key_limit;
  if (!is_cut)
    EACH(worker, CheckOrder, count, job.items, check->sort->unique);
  for (size_t row = 1; is_cut && row < count; row++)
    if (is_disorder(check, worker, job.items[row - 1], job.items[row]))
      note_disorder(worker, row);
  Buffer first = {0}, last = {0};
  if (count)
    item_fetch(worker, job.items, 0, &first), item_fetch(worker, job.items, count - 1, &last);

  sequencer_wait(&check->sequencer, batch->piece.sequence);
  if (count && check->previous.size &&
      is_disorder(check, worker, check->previous.bytes, first.bytes))
    note_disorder(worker, 0);
  batch_check(batch);
  if (batch->diagnostic.kind == FAULT_DISORDER)
    tell_disorder(check->sort, &batch->diagnostic);
  if (batch->diagnostic.kind)
    diagnose(batch->plan, &batch->diagnostic);
  if (count)
    buffer_free(&check->previous), check->previous = last;
  if (batch->is_last_slice)
    sequencer_pass(&check->sequencer);
  buffer_free(&first);
}

void check_sorted(const SortPlan *sort, RowItems *made, double cost) {
  Executor *sorts_on, *executor = choose_key_executor(made, cost, &sorts_on);
  if (keys_may_be_cut(made))
    made->ordering = ordering_cut_at(made->ordering, KEY_PREFIX);
  Check check = {.sort = sort, .made = made};
  Stream stream;
  stream_open(&stream, sort->plan, check_batch, &check);
  stream.eager = true;
  stream_run(&stream, executor);
  stats_finish();
  leave(0);
}
