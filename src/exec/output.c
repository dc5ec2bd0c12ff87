/* Writing rows in order from many workers, to standard output or to the draft of -o. */
#include "exec/output.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/diagnostic.h"
#include "exec/progress.h"
#include "exec/stats.h"
#include "io/npy.h"
#include "io/replace.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum {
  WRITTEN_PIECE = 512 << 10,
  LEAST_ROWS = 16, /* in a range, to repay the steps that each of many columns takes */
  /* Filling a mapping costs more than writing, so it takes this much to gain from it. */
  MAPPING_THREADS = 6,
  MAPPING_SIZE = 16 << 20
};

static struct {
  const Plan *plan;
  Replacement replacement;
  File file;
  Writer writer;
  bool begun;
} output;

void output_open(const Plan *plan) {
  output.plan = plan;
  signal(SIGXFSZ, SIG_IGN);
  /* A closed standard output must not come to mean one of our own files. */
  int mode = fcntl(STDOUT_FILENO, F_GETFL);
  output.file = (File){mode < 0 || (mode & O_ACCMODE) == O_RDONLY ? -1 : STDOUT_FILENO,
                       "standard output", false};
  if (plan->output.path) {
    if (inputs_inflate(plan->input.inputs, plan->output.path))
      fatal("%s: -o would replace a compressed input with plain output; give another name",
            printable_name(plan->output.path));
    output.replacement = replacement_begin(plan->output.path);
    output.file = output.replacement.draft.file;
  }
  /* A NumPy header gives the count of rows, so it is written last, in front of them. */
  if (plan->output.npy)
    writer_open(&output.writer, temporary_file(), NULL);
  else
    writer_open(&output.writer, output.file,
                output.replacement.path ? &output.replacement.draft : NULL);
  stats_start(&plan->resources);
  devices_open(plan);
}

bool output_is_an_input(void) {
  return inputs_overlap(output.plan->input.inputs, output.writer.file.fd);
}

Writer *output_streaming_writer(void) {
  const char *input = inputs_overlap(output.plan->input.inputs, output.writer.file.fd);
  if (input)
    fatal("%s: input file is output file; to replace it, use -o", printable_name(input));
  return output_writer();
}

static void put(const void *bytes, size_t size) {
  if (size)
    writer_put(&output.writer, writer_next(&output.writer), bytes, size, true);
}

static void put_preamble(void) {
  Span preamble = output.plan->output.preamble;
  const SetAside *aside = inputs_set_aside(output.plan->input.inputs);
  size_t top = 0;
  if (aside->place == COMMENTS_ON_TOP) {
    top = output.plan->output.comments_offset;
    put(preamble.bytes, top), put(aside->comments.bytes, aside->comments.size);
  }
  put(preamble.bytes + top, preamble.size - top);
}

static void put_closing_lines(void) {
  const SetAside *aside = inputs_set_aside(output.plan->input.inputs);
  if (aside->place != COMMENTS_ON_TOP)
    put(aside->comments.bytes, aside->comments.size);
  put(aside->footer.bytes, aside->footer.size);
}

Writer *output_writer(void) {
  if (!output.begun) {
    if (!output.replacement.path)
      progress_before_output();
    put_preamble();
  }
  output.begun = true;
  return &output.writer;
}

void write_bytes(Writer *writer, Worker *worker, uint64_t number, Bytes bytes, bool last) {
  do {
    Bytes part = worker_take_part(worker, &bytes);
    writer_put(writer, number, part.bytes, part.size, last && !bytes.size);
  } while (bytes.size);
}

typedef struct {
  Writer *writer;
  const Ranges *ranges;
  size_t rows; /* in a range */
  uint64_t first_number;
} Writing;

static void write_range(Worker *worker, size_t part, void *context) {
  const Writing *writing = context;
  const Ranges *ranges = writing->ranges;
  size_t start = part * writing->rows, count = LESSER(writing->rows, ranges->count - start);
  Bytes bytes = ranges->make(worker, start, count, ranges->context);
  write_bytes(writing->writer, worker, writing->first_number + part, bytes,
              worker->fault == NO_FAULT);
  if (worker->fault != NO_FAULT)
    ranges->fail(worker, start, ranges->context);
  stats_advance(bytes.size);
}

size_t rows_in_a_piece(const Executor *executor, size_t row_size) {
  return executor_piece_size(executor, WRITTEN_PIECE) / row_size + 1;
}

void write_ranges(Writer *writer, Executor *executor, const Ranges *ranges) {
  size_t estimate = ranges->count * ranges->row_size;
  if (writer->draft && executor->coordinator.threads >= MAPPING_THREADS &&
      estimate >= MAPPING_SIZE && executor_piece_size(executor, LARGE_PIECE) >= LARGE_PIECE)
    draft_map(writer->draft);
  size_t wanted = writer_likes_large_pieces(writer) ? LARGE_PIECE : WRITTEN_PIECE;
  size_t size = executor_piece_size(executor, GREATER(wanted, LEAST_ROWS * ranges->row_size));
  size_t rows = size / GREATER(ranges->row_size, 1) + 1;
  Writing writing = {writer, ranges, rows, writer_next(writer)};
  executor_for(executor, part_count(ranges->count, rows), write_range, &writing);
}

void diagnose_result(Worker *worker, size_t start, void *context) {
  (void)start, (void)context;
  Diagnostic diagnostic = diagnostic_of_fault(worker->fault);
  diagnose(output.plan, &diagnostic);
}

static Bytes gather_range(Worker *worker, size_t start, size_t count, void *context) {
  const Gather *all = context;
  return worker_gather(worker, all->items + start, count, all->whole);
}

void write_items(Writer *writer, Executor *executor, const Item *items, size_t count, size_t size,
                 bool whole) {
  write_ranges(writer, executor,
               &(Ranges){.count = count,
                         .row_size = size / GREATER(count, 1) + 1,
                         .make = gather_range,
                         .context = &(Gather){.items = items, .whole = whole}});
}

static uint64_t write_npy(void) {
  NpyArray array = output.plan->output.array;
  char header[NPY_HEADER_SIZE];
  array.rows = output.writer.size / array.type.size / array.columns;
  file_write(output.file, header, npy_header_write(header, &array));
  file_copy(output.writer.file, output.file, output.writer.size);
  file_close(output.writer.file);
  return NPY_HEADER_SIZE + output.writer.size;
}

void output_finish(void) {
  Writer *writer = output_writer();
  put_closing_lines();
  uint64_t size = output.plan->output.npy ? write_npy() : writer->size;
  if (output.plan->output.path)
    replacement_commit(&output.replacement, size);
  else
    file_close(output.file);
  stats_finish();
  leave(0);
}
