/* Checking and opening the input files. */
#include "io/inputs.h"

#include "base/quote.h"
#include "io/codec/decoder.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  GREATEST_CLAIM = 1 << 20, /* of a file in /sys */
  USUAL_INFLATION = 4,
  LARGEST_ESTIMATE_BITS = 56
};

typedef struct {
  bool is_file;
  uint64_t size;  /* as stored */
  Source *opened; /* in the search for the layout, and not yet handed out */
} Entry;

struct Inputs {
  InputOptions options;
  char *const *names;
  Entry *entries;
  size_t count;
  uint64_t size;                    /* as stored */
  _Atomic uint64_t compressed_size; /* the part of that which is compressed */
  _Atomic uint64_t stored_seen, content_seen;
  size_t usual_record; /* its size */
  Layout layout;
  SetAside aside;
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
  source->is_file = S_ISREG(status.st_mode);
  if (is_stdin(name))
    inputs->took_stdin = true;
  return source;
}

static const Codec *codec_by_name(const InputOptions *options, const char *name) {
  return options->gnu_lines && !options->decompress ? NULL : codec_of_name(name);
}

/* Text cannot start as compressed data does, but packed records and GNU sort's lines can. */
static const Codec *find_codec(const InputOptions *options, Head *head) {
  const char *name = head->source->name;
  if (!options->decompress && (options->gnu_lines || options->types))
    return codec_by_name(options, name);
  const Codec *codec;
  for (size_t size = 1; head_reach(head, size) && (codec = codec_of_bytes(head->bytes, size));
       size++)
    if (size == codec->magic_size)
      return codec;
  return NULL;
}

/* From here on the source is read in order, and the head starts again on its content. */
static void start_decoding(Source *source, const Codec *codec, Head *head) {
  if (!head_reach(head, 1))
    return;
  if (!codec_of_bytes(head->bytes, 1))
    fatal("%s: the name says %s, but the data is not; to read it as it is, redirect it",
          printable_name(source->name), codec->name);
  if (source->seekable && lseek(source->fd, (off_t)(source->offset + head->size), SEEK_SET) < 0)
    source_fail(source);
  source->seekable = false, source->size = UNKNOWN_SIZE;
  source->decoder = decoder_open(source, codec, head_span(head, 0, head->size));
  head->size = 0, head->at_end = false;
}

static void close_descriptor(Source *source) {
  if (source->decoder)
    decoder_close(source->decoder);
  if (!is_stdin(source->name) && source->fd >= 0)
    close(source->fd);
  source->decoder = NULL;
}

void inputs_close(Source *source, uint64_t bytes_read) {
  if (is_stdin(source->name) && source->seekable)
    lseek(source->fd, (off_t)(source->offset + bytes_read), SEEK_SET);
  close_descriptor(source);
  free(source->head_bytes);
}

/* An array in Fortran order is read at many places at once, so it must lie in a file. */
static void copy_to_file(Source *source, Head *head, size_t start) {
  File file = temporary_file();
  source->offset = source->size = 0;
  for (; head_reach(head, start + 1); head->size = start = 0) {
    file_write(file, head->bytes + start, head->size - start);
    source->size += head->size - start;
  }
  close_descriptor(source);
  source->fd = file.fd, source->seekable = source->is_file = true;
}

static void move_to_records(Source *source, Head *head, Place place) {
  if (source->seekable) {
    source->offset += place.offset;
    source->size -= place.offset;
  } else if (source->column_major_item) {
    copy_to_file(source, head, place.offset);
  } else if (head->bytes) {
    source->ahead = head_span(head, place.offset, head->size);
    source->at_end = head->at_end, source->trouble = head->trouble;
  }
  source->first_line = place.line, source->head_bytes = head->bytes;
  const char *trouble = source->column_major_item ? source_length_trouble(source, source->size) : 0;
  if (trouble)
    fatal("%s", trouble);
}

/* The layout of plain lines needs no head, so that of a file may have yet to be read. */
static bool may_read_on(Head *head, size_t at) {
  enum { VERY_LONG_RECORD = 256 << 10 };
  return head->source->seekable && at < VERY_LONG_RECORD && head_reach(head, at + 1);
}

static size_t usual_record_size(Head *head) {
  const Dialect *dialect = &head->source->dialect;
  if (dialect->form == FORM_BINARY)
    return dialect->width;
  size_t records = 0;
  for (size_t at = 1; at < head->size || (!records && may_read_on(head, at)); at++)
    records += csv_ends_record(dialect, head->bytes[at - 1], head->bytes[at]);
  return head->size ? head->size / GREATER(records, 1) : USUAL_RECORD;
}

/* Opens a file and leaves it at its first record. */
static Source *open_source(Inputs *inputs, size_t index, Layout *layout, const Layout *first) {
  const InputOptions *options = &inputs->options;
  Source *source = open_file(inputs, inputs->names[index]);
  source->is_last = index + 1 == inputs->count;
  Head head = {.source = source, .comments = options->comments};
  const Codec *codec = find_codec(options, &head);
  if (codec)
    start_decoding(source, codec, &head);
  Place place = layout_read(layout, first, options, &head, source);
  if (!first)
    inputs->usual_record = usual_record_size(&head);
  inputs_note_inflation(inputs, head.stored_size, codec ? head.size : 0);
  if (!codec != !codec_by_name(options, source->name))
    inputs->compressed_size += codec ? inputs->entries[index].size : -inputs->entries[index].size;
  move_to_records(source, &head, place);
  return source;
}

/* Gives up the descriptor of an input with no records, of which there may be thousands. */
static void set_aside(Source *source) {
  if (is_stdin(source->name))
    return;
  inputs_close(source, 0);
  *source = (Source){.name = source->name,
                     .fd = -1,
                     .dialect = source->dialect,
                     .is_file = true,
                     .is_last = source->is_last,
                     .at_end = true,
                     .first_line = source->first_line,
                     .exact_bytes = UNKNOWN_SIZE};
}

/* Ends the process unless each input can be read, and adds up their sizes. */
static void check_files(Inputs *inputs) {
  for (char *const *name = inputs->names; name < inputs->names + inputs->count; name++)
    if (!is_stdin(*name) && faccessat(AT_FDCWD, *name, R_OK, AT_EACCESS) != 0)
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
    inputs->entries[name - inputs->names] =
        (Entry){S_ISREG(status.st_mode) && !is_stdin(*name), (uint64_t)status.st_size, NULL};
    if (codec_by_name(&inputs->options, *name))
      inputs->compressed_size += (uint64_t)status.st_size;
  }
}

/* Those opened so far are the input that gave the layout, and empty ones before it. */
static void share_dialect(Inputs *inputs) {
  for (size_t k = 0; k < inputs->count && inputs->entries[k].opened; k++)
    inputs->entries[k].opened->dialect = inputs->layout.dialect;
}

static void find_layout(Inputs *inputs) {
  for (size_t k = 0; k < inputs->count; k++) {
    Layout layout;
    inputs->entries[k].opened = open_source(inputs, k, &layout, NULL);
    if (k == 0 || !layout.is_empty)
      inputs->layout = layout;
    if (!layout.is_empty)
      break;
    set_aside(inputs->entries[k].opened);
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
  inputs->entries = allocate(inputs->count, sizeof(Entry));
  inputs->layout = *layout, inputs->usual_record = USUAL_RECORD;
  inputs->layout.dialect.pads = options->pads;
  check_files(inputs);
  return inputs;
}

Inputs *inputs_start(const InputOptions *options, char *const *names, size_t count) {
  Inputs *inputs = inputs_start_like(options, names, count, &(Layout){0});
  find_layout(inputs);
  return inputs;
}

Source *inputs_open(Inputs *inputs, size_t index) {
  Source *source = inputs->entries[index].opened;
  inputs->entries[index].opened = NULL;
  Layout layout;
  return source ? source : open_source(inputs, index, &layout, &inputs->layout);
}

void inputs_demand_width(Inputs *inputs) {
  Layout *layout = &inputs->layout;
  if (layout->dialect.width == 0)
    layout->dialect.width = layout->column_count;
  share_dialect(inputs);
}

/* The name of an input from `first` on that is the file, or NULL. */
static const char *input_that_is(const Inputs *inputs, size_t first, const struct stat *file) {
  for (size_t k = first; k < inputs->count; k++) {
    const char *name = inputs->names[k];
    struct stat input;
    if (!(is_stdin(name) ? fstat(STDIN_FILENO, &input) : stat(name, &input)) &&
        input.st_dev == file->st_dev && input.st_ino == file->st_ino)
      return name;
  }
  return NULL;
}

const char *inputs_overlap(const Inputs *inputs, int fd) {
  struct stat output;
  if (fstat(fd, &output) || !S_ISREG(output.st_mode))
    return NULL;
  /* An empty file that comes first has ended before anything is written. */
  return input_that_is(inputs, output.st_size == 0, &output);
}

bool inputs_inflate(const Inputs *inputs, const char *path) {
  struct stat status;
  if (stat(path, &status) || !has_true_size(&status))
    return false;
  const char *name = input_that_is(inputs, 0, &status);
  Source source = {.name = name, .fd = name ? open(path, O_RDONLY | O_CLOEXEC) : -1};
  if (source.fd < 0)
    return false;
  Head head = {.source = &source};
  bool inflates = find_codec(&inputs->options, &head);
  close(source.fd), free(head.bytes);
  return inflates;
}

void inputs_note_inflation(Inputs *inputs, uint64_t stored, uint64_t content) {
  inputs->stored_seen += stored;
  inputs->content_seen += content;
}

uint64_t inputs_size(const Inputs *inputs) {
  uint64_t compressed = inputs->compressed_size, stored = inputs->stored_seen;
  if (inputs->size == UNKNOWN_SIZE)
    return UNKNOWN_SIZE;
  uint128 content = stored ? (uint128)compressed * inputs->content_seen / stored
                           : (uint128)compressed * USUAL_INFLATION;
  return inputs->size - compressed + (uint64_t)LESSER(content, 1ULL << LARGEST_ESTIMATE_BITS);
}

size_t inputs_usual_record(const Inputs *inputs) { return inputs->usual_record; }

bool inputs_are_compressed(const Inputs *inputs) {
  return inputs->compressed_size || inputs->stored_seen;
}

bool inputs_is_file(const Inputs *inputs, size_t index) { return inputs->entries[index].is_file; }
size_t inputs_count(const Inputs *inputs) { return inputs->count; }
const Layout *inputs_layout(const Inputs *inputs) { return &inputs->layout; }
const InputOptions *inputs_options(const Inputs *inputs) { return &inputs->options; }
SetAside *inputs_set_aside(Inputs *inputs) { return &inputs->aside; }
