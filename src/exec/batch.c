/* Finding a piece's rows, filtering them, and slicing them when they are too wide. */
#include "exec/batch.h"

#include "base/fatal.h"

enum { WHOLE_REST = 0xffffff /* the subject of a fault in what follows a piece's records */ };

static Span record_in_piece(const Batch *batch, size_t row) {
  return worker_string_at(batch->worker,
                          batch->located.spans ? &batch->located : &batch->rows.records, row);
}

uint32_t batch_place(const Batch *batch, size_t row) {
  uint32_t place = (uint32_t)(batch->offset + row);
  if (batch->selection)
    worker_download(batch->worker, &place, batch->selection + row, sizeof place);
  return place;
}

/* The lines or binary records before a row, or before what follows the piece's records. */
static uint64_t lines_before(const Batch *batch, size_t row, bool is_rest) {
  const Dialect *dialect = &batch->source->dialect;
  if (is_rest)
    return batch->lines;
  if (dialect->form == FORM_BINARY)
    return batch_place(batch, row);
  ptrdiff_t offset = record_in_piece(batch, row).bytes - batch->bytes;
  uint64_t lines = 0;
  const uint8_t *bytes = batch->piece.bytes;
  if (!bytes) /* it has been kept on the device alone */
    bytes = worker_fetch(batch->worker, span_of(batch->bytes, batch->piece.size + 1)).bytes;
  for (const uint8_t *at = bytes; at < bytes + offset; at++)
    lines += csv_ends_record(dialect, at[0], at[1]);
  return lines;
}

static void note_fault(Batch *batch) {
  Worker *worker = batch->worker;
  if (worker->fault == NO_FAULT)
    return;
  size_t row = fault_row(worker->fault);
  Diagnostic *diagnostic = &batch->diagnostic;
  *diagnostic = diagnostic_of_fault(worker->fault);
  bool is_rest = diagnostic->subject == WHOLE_REST;
  const Source *source = batch->source; /* the rest of which is the reader's, and changes */
  diagnostic->source =
      (Source){.name = source->name, .dialect = source->dialect, .first_line = source->first_line};
  diagnostic->projection = batch->projection;
  diagnostic->line = batch->first_line + lines_before(batch, row, is_rest);
  Span rest = batch->piece.rest;
  diagnostic->record =
      is_rest ? span_of(memcpy(allocate(rest.size, 1), rest.bytes, rest.size), rest.size)
              : worker_fetch(worker, record_in_piece(batch, row));
  if (diagnostic->kind >= FAULT_NO_SUCH_FIELD && diagnostic->kind < FAULT_DIVISION_BY_ZERO) {
    Strings values = batch->columns
                         ? vector_strings(&batch->columns[diagnostic->subject])
                         : field_strings(batch->projection, &batch->rows, diagnostic->subject);
    diagnostic->value = worker_fetch(worker, worker_string_at(worker, &values, row));
  }
  batch->rows.count = row;
  worker->fault = NO_FAULT;
}

void batch_check(Batch *batch) {
  worker_tally(batch->worker);
  note_fault(batch);
  batch->is_last_slice |= batch->diagnostic.kind && !batch->runs_backward;
}

bool batch_accept(Batch *batch) {
  batch->worker->may_refuse = false;
  if (!batch->worker->has_refused)
    batch_check(batch);
  return !batch->worker->has_refused;
}

bool batch_refuse_if_over(Batch *batch, size_t size) {
  return batch->worker->has_refused = batch->rows.count > 1 && size > batch->worker->scratch_limit;
}

static Batch slice_of(const Batch *batch, size_t start, size_t count) {
  Batch slice = *batch;
  Rows *rows = &slice.rows;
  slice.offset = start, rows->count = count;
  rows->records = strings_from(rows->records, start);
  slice.located = strings_from(slice.located, start);
  rows->values += rows->values ? start : 0, rows->bare += rows->bare ? start : 0;
  slice.selection += slice.selection ? start : 0;
  if (start + count < batch->rows.count)
    slice.diagnostic = (Diagnostic){0};
  return slice;
}

static bool try_slice(Batch *slice, BatchWork *work, void *context) {
  Worker *worker = slice->worker;
  worker->may_refuse = slice->rows.count > 1, worker->scratch_charged = 0;
  slice->columns = evaluate(worker, &slice->plan->input, slice->projection, &slice->rows);
  work(slice, context);
  worker->may_refuse = false;
  return !worker->has_refused;
}

void batch_run(Batch *batch, bool backward, BatchWork *work, void *context) {
  Worker *worker = batch->worker;
  size_t count = batch->rows.count;
  batch->runs_backward = backward, batch->is_last_slice = true;
  Batch slice = *batch;
  if (try_slice(&slice, work, context))
    return;
  Scratch outer = worker_set_scratch_aside(worker);
  for (size_t done = 0, size = (count + 1) / 2;;) {
    worker_clear(worker);
    size = LESSER(size, count - done);
    slice = slice_of(batch, backward ? count - done - size : done, size);
    slice.is_last_slice = done + size == count;
    if (!try_slice(&slice, work, context))
      size = (size + 1) / 2;
    else if (done += size, slice.is_last_slice)
      break;
  }
  worker_restore_scratch(worker, outer);
}

/* A piece while its rows are found and filtered. */
typedef struct {
  Batch *batch;
  Boundaries marks;
  Span comments;          /* their prefixes, on the device, if the piece may have any */
  const uint32_t *chosen; /* the record of each row; NULL for all */
  uint32_t *flags;        /* 1 for each record that is a row, or each row that passes a filter */
  uint32_t condition;
} Reading;

static Tally locate_text(Reading *reading) {
  Batch *batch = reading->batch;
  Worker *worker = batch->worker;
  const InputPlan *input = &batch->plan->input;
  Rows *rows = &batch->rows;
  size_t count = rows->stride = rows->count;
  Locate locate = {.dialect = rows->dialect,
                   .marks = reading->marks,
                   .bytes = batch->bytes,
                   .chosen = reading->chosen,
                   .fields = rows->fields,
                   .field_count = projection_located_count(batch->projection),
                   .comments = reading->comments,
                   .header =
                       span_of(worker_constant(worker, input->header.bytes, input->header.size),
                               input->header.size),
                   .header_opening = input->header.size ? input->header.bytes[0] : -1,
                   .skips_bare = input->skips_bare,
                   .stride = count,
                   .records = TAKE(worker, Span, count)};
  if (locate.dialect.form != FORM_LINES) {
    locate.unescaped = batch->piece.quoted ? TAKE(worker, uint8_t, batch->piece.size) : NULL;
    locate.values = TAKE(worker, Span, count * locate.field_count);
    locate.bare = TAKE(worker, uint8_t, count);
    locate.joined =
        batch->projection->runs_to_end ? TAKE(worker, uint8_t, batch->piece.size) : NULL;
  }
  if (locate.dialect.form == FORM_BLANKS) {
    locate.reach = batch->projection->reach;
    locate.field_ids =
        worker_constant(worker, batch->projection->field_ids, locate.reach * sizeof(uint32_t));
  }
  if (locate.dialect.form != FORM_LINES || locate.comments.size)
    locate.kept = reading->flags = TAKE(worker, uint32_t, count);
  worker_each(worker, STEP_Locate, &locate, count);
  Tally tally = locate.kept ? worker_tally(worker) : (Tally){0};
  rows->records = strings_of(locate.records), rows->values = locate.values;
  rows->bare = tally.flags & FOUND_BARE ? locate.bare : NULL;
  return tally;
}

/* Finds the values that a projection needs, in the rows that are left. */
static void locate_fields(Reading *reading, const Projection *projection) {
  Batch *batch = reading->batch;
  Worker *worker = batch->worker;
  Rows *rows = &batch->rows;
  size_t count = rows->count;
  bool is_first = !batch->projection;
  batch->projection = projection;
  *rows = rows_for(worker, &batch->plan->input, projection, batch->source->dialect);
  rows->count = count;
  if (rows->dialect.form == FORM_BINARY) {
    rows->records = (Strings){NULL, batch->bytes, rows->dialect.width, rows->dialect.width};
    if (reading->chosen && count)
      rows->records.first = worker_produce(worker, STEP_SelectStrings,
                                           &(SelectStrings){rows->records, reading->chosen}, count,
                                           &worker->scratch, true)
                                .bytes;
  } else if (locate_text(reading).flags & FOUND_SKIPPED) {
    worker->fault = NO_FAULT;
    reading->chosen = worker_list_flagged(worker, reading->flags, count, &rows->count);
    locate_text(reading);
  }
  if (is_first) {
    batch->row_count = rows->count;
    if (batch->piece.fault)
      worker->fault =
          LESSER(worker->fault, fault_code(rows->count, batch->piece.fault, WHOLE_REST));
  }
  note_fault(batch);
}

static void flag_passing(Batch *slice, void *context) {
  Reading *reading = context;
  Worker *worker = slice->worker;
  EACH(worker, FlagTrue, slice->rows.count, slice->columns[reading->condition].truths,
       reading->flags + slice->offset);
  if (batch_accept(slice) && slice->diagnostic.kind) {
    reading->batch->diagnostic = slice->diagnostic;
    reading->batch->rows.count = slice->offset + slice->rows.count;
  }
}

static const uint32_t *compose(Worker *worker, const uint32_t *earlier, const uint32_t *later,
                               size_t count) {
  uint32_t *places = TAKE(worker, uint32_t, earlier ? count : 0);
  EACH(worker, ComposeSelections, earlier ? count : 0, earlier, later, places);
  return earlier ? places : later;
}

static void apply_filter(Reading *reading, const Filter *filter) {
  Batch *batch = reading->batch;
  Worker *worker = batch->worker;
  locate_fields(reading, &filter->columns);
  reading->flags = TAKE(worker, uint32_t, batch->rows.count);
  reading->condition = filter->condition;
  batch_run(batch, false, flag_passing, reading);
  batch->unfiltered = memcpy(TAKE_ON_HOST(worker, Batch, 1), batch, sizeof *batch);
  batch->unfiltered->diagnostic = (Diagnostic){0};
  const uint32_t *places =
      worker_list_flagged(worker, reading->flags, batch->rows.count, &batch->rows.count);
  reading->chosen = compose(worker, reading->chosen, places, batch->rows.count);
  batch->selection = compose(worker, batch->selection, places, batch->rows.count);
}

static void find_records(Reading *reading) {
  const Batch *batch = reading->batch;
  Worker *worker = batch->worker;
  const Piece *piece = &batch->piece;
  const uint8_t *bytes = batch->bytes;
  Lines lines = {&batch->source->dialect, inputs_options(batch->plan->input.inputs)->comments,
                 piece->bytes, piece->size};
  if (piece->commented) {
    reading->comments = span_of(worker_constant(worker, lines.comments.bytes, lines.comments.size),
                                lines.comments.size);
    uint8_t *copy = piece->quoted ? TAKE_ON_HOST(worker, uint8_t, piece->size + 1) : NULL;
    if (copy && copy_without_comment_quotes(&lines, copy))
      copy[piece->size] = 0, bytes = worker_view(worker, copy, piece->size + 1);
  }
  reading->marks =
      worker->backend->find_boundaries(worker, lines.dialect, bytes, piece->size, piece->quoted);
}

static void dress_records(const Reading *reading) {
  Batch *batch = reading->batch;
  Worker *worker = batch->worker;
  const OutputPlan *output = &batch->plan->output;
  DressRecords job = {batch->source->dialect, reading->marks, batch->bytes,
                      .chosen = reading->chosen};
  if (job.dialect.pads && job.dialect.form == FORM_SPLIT && output->keeps_record &&
      (output->column_count || output_has_stage(output)))
    job.width = job.dialect.width;
  if (inputs_set_aside(batch->plan->input.inputs)->place == COMMENTS_IN_PLACE)
    job.comments = reading->comments;
  if ((!job.width && !job.comments.size) || !batch->rows.count)
    return;
  job.records = TAKE(worker, Span, batch->rows.count);
  worker_produce(worker, STEP_DressRecords, &job, batch->rows.count, &worker->scratch, false);
  batch->located = batch->rows.records, batch->rows.records = strings_of(job.records);
}

void batch_read(Batch *batch) {
  Worker *worker = batch->worker;
  const InputPlan *input = &batch->plan->input;
  const Dialect *dialect = &batch->source->dialect;
  const Piece *piece = &batch->piece;
  Reading reading = {.batch = batch};
  if (!batch->bytes)
    batch->bytes = worker_view(worker, piece->bytes, piece->size + 1);
  if (dialect->form == FORM_BINARY)
    reading.marks.records = reading.marks.lines = piece->size / dialect->width;
  else if (piece->size)
    find_records(&reading);
  batch->lacks_signs = reading.marks.lacks_signs;
  batch->lines = reading.marks.lines, batch->rows.count = reading.marks.records;
  for (uint32_t i = 0; i < input->filter_count; i++)
    apply_filter(&reading, &input->filters[i]);
  locate_fields(&reading, &input->columns);
  dress_records(&reading);
}

void batch_leading_results(Batch *batch, Result *results) {
  const OutputPlan *output = &batch->plan->output;
  for (uint32_t i = 0; i < output->leading_count; i++) {
    results[i] =
        vector_result(&batch->columns[output->columns[i].source], output->columns[i].type, -1);
    results[i].subject = i;
  }
}
