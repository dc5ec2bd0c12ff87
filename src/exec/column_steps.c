/* Gathering the arguments of steps, and handing out their tallies. */
#include "exec/column_steps.h"

static const struct {
  Step for_one, for_many;
  size_t size;
} FORMS[] = {
#define FORM(Arguments, function)                                                                  \
  {STEP_##Arguments, STEP_##Arguments##OfColumns, sizeof(Arguments)},
    COLUMN_STEPS(FORM)
#undef FORM
};

void column_step(ColumnSteps *steps, ColumnStep step, const void *arguments,
                 TallyReceiver receiver) {
  Worker *worker = steps->worker;
  if (column_steps_wait(steps)) {
    buffer_append(&steps->waiting[step].arguments, arguments, FORMS[step].size);
    buffer_append(&steps->waiting[step].receivers, &receiver, sizeof receiver);
    return;
  }
  worker_each(worker, FORMS[step].for_one, arguments, steps->rows);
  if (receiver.take)
    receiver.take(receiver.target, worker_tally(worker));
}

static void run_waiting(ColumnSteps *steps, ColumnStep step) {
  Worker *worker = steps->worker;
  Buffer *arguments = &steps->waiting[step].arguments, *receivers = &steps->waiting[step].receivers;
  size_t count = BUFFER_COUNT(*receivers, TallyReceiver);
  OfColumns job = {worker_upload(worker, arguments->bytes, arguments->size), steps->rows,
                   TAKE(worker, Tally, count)};
  worker->backend->clear(worker, job.tallies, count * sizeof(Tally));
  worker_each(worker, FORMS[step].for_many, &job, count * steps->rows);
  Tally *tallies = TAKE_ON_HOST(worker, Tally, count);
  worker_download(worker, tallies, job.tallies, count * sizeof(Tally));
  const TallyReceiver *receiver = receivers->bytes;
  for (size_t i = 0; i < count; i++)
    if (receiver[i].take)
      receiver[i].take(receiver[i].target, tallies[i]);
  buffer_free(arguments), buffer_free(receivers);
}

void column_steps_finish(ColumnSteps *steps) {
  for (ColumnStep step = 0; step < COLUMN_STEP_COUNT; step++)
    if (steps->waiting[step].receivers.size)
      run_waiting(steps, step);
}
