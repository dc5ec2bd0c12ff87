/* Opening the input files in turn. */
#include "io/inputs.h"

#include "base/quote.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GREATEST_CLAIM = 1 << 20 /* of a file in /sys */ };

struct Inputs {
  InputOptions options;
  char *const *names;
  size_t count;
  uint64_t size;
  Layout layout;
  Source **opened; /* in the search for the layout, and not yet handed out */
  bool took_stdin;
};

/* Files in /proc claim to be empty, and those in /sys to fill some pages that take no space. */
static bool has_true_size(const struct stat *status) {
  return S_ISREG(status->st_mode) && status->st_size > 0 &&
         (status->st_blocks > 0 || status->st_size > GREATEST_CLAIM);
}

static Source *open_file(Inputs *inputs, const char *name) {
  Source *source = allocate(1, sizeof *source);
  *source = (Source){.name = name,
                     .fd = is_stdin(name) ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC),
                     .size = UNKNOWN_SIZE,
                     .first_line = 1,
                     .exact_bytes = UNKNOWN_SIZE};
  struct stat status;
  if (source->fd < 0)
    file_fail("open failed", name);
  if (fstat(source->fd, &status) != 0)
    file_fail("stat failed", name);
  off_t offset = is_stdin(name) ? lseek(source->fd, 0, SEEK_CUR) : 0;
  if (has_true_size(&status) && offset >= 0) {
    if (is_stdin(name) && inputs->took_stdin)
      offset = status.st_size;
    source->seekable = true;
    source->offset = (uint64_t)offset;
    source->size = (uint64_t)GREATER(status.st_size - offset, 0);
  }
  inputs->took_stdin |= is_stdin(name);
  return source;
}

/* Opens a file and leaves it at its first record. */
static Source *open_source(Inputs *inputs, const char *name, Layout *layout, const Layout *first) {
  Source *source = open_file(inputs, name);
  Head head = {.source = source};
  Place place = layout_read(layout, first, &inputs->options, &head, source);
  source->first_line = place.line, source->head_bytes = head.bytes;
  if (source->seekable) {
    source->offset += place.offset;
    source->size -= place.offset;
  } else if (head.bytes) {
    source->ahead = head_span(&head, place.offset, head.size);
    source->at_end = head.at_end;
  }
  return source;
}

/* Gives up the descriptor of an input with no records, of which there may be thousands. */
static void set_aside(Source *source) {
  if (is_stdin(source->name))
    return;
  close(source->fd), free(source->head_bytes);
  *source = (Source){.name = source->name,
                     .fd = -1,
                     .dialect = source->dialect,
                     .at_end = true,
                     .first_line = source->first_line,
                     .exact_bytes = UNKNOWN_SIZE};
}

/* Ends the process unless each input can be read, and adds up their sizes. */
static void check_files(Inputs *inputs) {
  for (char *const *name = inputs->names; name < inputs->names + inputs->count; name++)
    if (!is_stdin(*name) && euidaccess(*name, R_OK) != 0)
      file_fail(inputs->options.only_checks ? "open failed" : "cannot read", *name);
  for (char *const *name = inputs->names; name < inputs->names + inputs->count; name++) {
    struct stat status;
    errno = EBADF;
    /* job_start leaves an O_PATH descriptor in place of a closed one. */
    if (is_stdin(*name) ? fcntl(STDIN_FILENO, F_GETFL) & O_PATH || fstat(STDIN_FILENO, &status) != 0
                        : stat(*name, &status) != 0)
      file_fail("stat failed", *name);
    errno = EISDIR;
    if (S_ISDIR(status.st_mode))
      file_fail("read failed", *name);
    if (!S_ISREG(status.st_mode))
      inputs->size = UNKNOWN_SIZE;
    else if (inputs->size != UNKNOWN_SIZE)
      inputs->size += (uint64_t)status.st_size;
  }
}

/* Those opened so far are the input that gave the layout, and empty ones before it. */
static void share_dialect(Inputs *inputs) {
  for (size_t k = 0; k < inputs->count && inputs->opened[k]; k++)
    inputs->opened[k]->dialect = inputs->layout.dialect;
}

static void find_layout(Inputs *inputs) {
  for (size_t k = 0; k < inputs->count; k++) {
    Layout layout;
    inputs->opened[k] = open_source(inputs, inputs->names[k], &layout, NULL);
    if (k == 0 || !layout.is_empty)
      inputs->layout = layout;
    if (!layout.is_empty)
      break;
    set_aside(inputs->opened[k]);
  }
  share_dialect(inputs);
}

Inputs *inputs_start_like(const InputOptions *options, char *const *names, size_t count,
                          const Layout *layout) {
  static char *const STDIN_ALONE[] = {"-"};
  Inputs *inputs = allocate(1, sizeof *inputs);
  inputs->options = *options;
  inputs->names = count ? names : STDIN_ALONE;
  inputs->count = GREATER(count, 1);
  inputs->opened = allocate(inputs->count, sizeof(Source *));
  inputs->layout = *layout;
  check_files(inputs);
  return inputs;
}

Inputs *inputs_start(const InputOptions *options, char *const *names, size_t count) {
  Inputs *inputs = inputs_start_like(options, names, count, &(Layout){0});
  find_layout(inputs);
  return inputs;
}

Source *inputs_open(Inputs *inputs, size_t index) {
  Source *source = inputs->opened[index];
  inputs->opened[index] = NULL;
  Layout layout;
  return source ? source : open_source(inputs, inputs->names[index], &layout, &inputs->layout);
}

void inputs_demand_width(Inputs *inputs) {
  Layout *layout = &inputs->layout;
  if (layout->dialect.width == 0)
    layout->dialect.width = layout->column_count;
  share_dialect(inputs);
}

const char *inputs_overlap(const Inputs *inputs, int fd) {
  struct stat output, input;
  if (fstat(fd, &output) || !S_ISREG(output.st_mode))
    return NULL;
  /* An empty file that comes first has ended before anything is written. */
  for (size_t k = output.st_size == 0; k < inputs->count; k++) {
    const char *name = inputs->names[k];
    if (!(is_stdin(name) ? fstat(STDIN_FILENO, &input) : stat(name, &input)) &&
        input.st_dev == output.st_dev && input.st_ino == output.st_ino)
      return name;
  }
  return NULL;
}

size_t inputs_count(const Inputs *inputs) { return inputs->count; }
uint64_t inputs_size(const Inputs *inputs) { return inputs->size; }
const Layout *inputs_layout(const Inputs *inputs) { return &inputs->layout; }
