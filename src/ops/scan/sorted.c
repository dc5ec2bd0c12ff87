/* Scanning backward by sorting. The records are sorted by key, and within a key from the last to
 * the first. One state then serves each key in turn, and a second sort puts the rows back in the
 * order of the input. */
#include "ops/scan/sorted.h"

#include "exec/device.h"
#include "exec/output.h"
#include "sort/sorter.h"

typedef struct {
  Scanner *scanner;
  StoredInput *input;
  Sorter *by_key, *by_index;
  _Atomic bool has_fault;
  /* The round at hand, and how many parts and rows came before it. */
  ItemList round;
  size_t part_size;
  uint64_t parts_before, rows_before;
} SortedScan;

static void add_records(Batch *batch, void *context) {
  SortedScan *job = context;
  Worker *worker = batch->worker;
  ScanBatch unused;
  if (!scanner_prepare(job->scanner, batch, 0, &unused))
    return;
  if (batch->diagnostic.kind)
    diagnostic_offer(&job->input->failure, batch->piece.sequence, &batch->diagnostic);
  size_t count = batch->rows.count;
  MakeItems made = {job->scanner->scan->aggregation.grouping,
                    batch->rows,
                    batch->rows.records,
                    .numbered = true,
                    .first_index = batch_position(batch),
                    .reserved = INDEX_SIZE};
  item_buffer_produce(sorter_items(job->by_key), worker, STEP_MakeItems, &made, &made.items, count,
                      ~made.first_index);
  for (size_t i = 0; i < count / 2; i++) {
    Item item = made.items[i];
    made.items[i] = made.items[count - 1 - i], made.items[count - 1 - i] = item;
  }
}

static void add_piece(Worker *worker, size_t number, void *context) {
  SortedScan *job = context;
  Batch batch = input_load(job->input, worker, job->input->count - 1 - number);
  batch_run(&batch, true, add_records, job);
}

/* Some of a round's records, as one piece. */
typedef struct {
  SortedScan *job;
  size_t number;
} Part;

static void add_rows(Batch *batch, size_t first, size_t count, Bytes bytes, const Span *spans,
                     bool last, void *context) {
  (void)bytes, (void)last;
  SortedScan *job = ((Part *)context)->job;
  Worker *worker = batch->worker;
  ItemBuffer *buffer = sorter_items(job->by_index);
  const Item *records =
      job->round.items + ((Part *)context)->number * job->part_size + batch->offset + first;
  Item *items = item_buffer_take_list(buffer, worker, count);
  uint64_t key[1 + PADDING / sizeof(uint64_t)] = {0};
  size_t size = 0;
  for (size_t i = 0; i < count; size += item_size(items[i++])) {
    key[0] = swap_bytes(load_word(item_payload(records[i]).bytes));
    items[i] = item_make(item_buffer_arena(buffer, worker), span_of((uint8_t *)key, INDEX_SIZE),
                         span_of((uint8_t *)key, 0), spans[i]);
  }
  item_buffer_add(buffer, worker, items, count, size, 0);
  if (batch->diagnostic.kind)
    job->has_fault = true;
}

static void scan_slice(Batch *batch, void *context) {
  const Part *part = context;
  SortedScan *job = part->job;
  scanner_run(job->scanner, batch, job->parts_before + part->number, batch_position(batch), true,
              add_rows, context);
}

static void scan_part(Worker *worker, size_t number, void *context) {
  SortedScan *job = context;
  const Plan *plan = job->input->plan;
  size_t start = number * job->part_size, end = LESSER(start + job->part_size, job->round.count);
  Buffer piece = {0};
  for (size_t i = start; i < end; i++) {
    Span payload = item_payload(job->round.items[i]);
    buffer_append(&piece, payload.bytes + INDEX_SIZE, payload.size - INDEX_SIZE);
  }
  *buffer_reserve(&piece, 1) = 0;
  Source source = {.dialect = inputs_layout(plan->input.inputs)->dialect};
  Batch batch = {worker,
                 plan,
                 &source,
                 {.bytes = piece.bytes,
                  .size = piece.size,
                  .quoted = source.dialect.quoting,
                  .commented = inputs_options(plan->input.inputs)->comments.size},
                 .first_kept = job->rows_before + start};
  batch_read(&batch);
  batch_run(&batch, false, scan_slice, &(Part){job, number});
  buffer_free(&piece);
}

static void scan_round(ItemList *round, void *context) {
  SortedScan *job = context;
  job->round = *round;
  job->part_size = round->executor->batch_size / usual_item_size(round) + 1;
  size_t parts = part_count(round->count, job->part_size);
  sorter_fill(job->by_index, parts, scan_part, job);
  job->parts_before += parts, job->rows_before += round->count;
}

static void write_rows(ItemList *rows, void *context) {
  (void)context;
  write_items(output_writer(), rows->executor, rows->items, rows->count, rows->size, false);
}

bool scan_sorted(Scanner *scanner, StoredInput *input) {
  SorterOptions options = {.parts = 1, .stays = true};
  SortedScan job = {scanner, input, .by_key = sorter_open(cpu_executor(), options)};
  scanner_open(scanner, scanner->scan, true, false);
  sorter_fill(job.by_key, input->count, add_piece, &job);
  if (input->failure.diagnostic.kind < FAULT_OVERFLOW)
    diagnose_first(input->plan, &input->failure);
  sorter_make_way(job.by_key);
  job.by_index = sorter_open(cpu_executor(), options);
  sorter_finish(job.by_key, scan_round, &job);
  sorter_close(job.by_key), scanner_close(scanner);
  if (!job.has_fault)
    sorter_finish(job.by_index, write_rows, NULL);
  sorter_close(job.by_index);
  return !job.has_fault;
}
