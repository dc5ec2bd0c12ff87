/* Checks the cutting of pieces, the finding of boundaries at each SIMD level and the locating of
 * values against the state machine run byte by byte, and against libcsv where the dialects agree.
 * An input is TOKENIZER_CHOICES bytes, which choose a dialect and a piece, and then the text. */
#include "tokenizer.h"

#include "backend/cpu/cpu.h"
#include "io/cut.h"

#include <csv.h>

enum { FIELDS = 4 };

static Simd simd;

/* In place of the back end's, which chooses once for the whole process. */
Simd cpu_simd(void) { return simd; }

static Simd best_simd(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return __builtin_cpu_supports("avx512vbmi2") ? SIMD_AVX512 : SIMD_AVX2;
#endif
  return SIMD_PORTABLE;
}

static void release(void *memory, size_t size) { (void)size, free(memory); }

/* Each piece is a chunk of its own, so that a sanitizer sees an overrun. */
static const Memory HEAP = {.reserve = malloc, .release = release};
static Worker worker = {.scratch.memory = &HEAP};
#define NEW(Type, count) ((Type *)arena_take(&worker.scratch, (count) * sizeof(Type)))

/* A text as the state machine reads it. */
typedef struct {
  Dialect dialect;
  const uint8_t *bytes;
  size_t size;
  uint8_t *states;          /* before each byte, and after the last */
  uint32_t *offsets, *ends; /* as in Boundaries */
  Span *values;             /* of the field that each offset ends */
  size_t records, lines;    /* the lines are those of whole records */
  size_t whole;             /* the size of those records */
  uint32_t damage;
} Sample;

static Dialect dialect_of(const uint8_t *choices) {
  static const Form FORMS[] = {FORM_LINES, FORM_BLANKS, FORM_SPLIT};
  unsigned kind = choices[0] & 7;
  Dialect dialect = {.form = FORMS[LESSER(kind, 2)],
                     .separator = (uint8_t) ",,,,;\t| "[choices[0] >> 3 & 7],
                     .terminator = choices[0] >> 6 == 3 ? '\0' : '\n',
                     .quoting = kind > 2,
                     .keeps_blank = choices[1] & 1,
                     .width = choices[1] >> 1 & 3};
  dialect.ends_at_cr = choices[0] >> 6 == 2 && dialect.form != FORM_LINES;
  return dialect;
}

static bool ends_record(const Sample *text, size_t at) {
  return text->states[at] != CSV_QUOTED &&
         csv_ends_record(&text->dialect, text->bytes[at], text->bytes[at + 1]);
}

/* Where the bytes from `start` to the mark at `end` stop, without the CR of a CRLF. */
static size_t before_return(const Sample *text, size_t start, size_t end) {
  return end - (end > start && text->bytes[end] == '\n' && text->bytes[end - 1] == '\r' &&
                ends_record(text, end));
}

static Span value_between(const Sample *text, size_t start, size_t end) {
  uint8_t *value = NEW(uint8_t, end - start);
  size_t size = 0;
  bool quoted = false;
  for (size_t at = start; at < end; at++) {
    bool inside = text->states[at + 1] == CSV_QUOTED;
    if (inside && quoted)
      value[size++] = text->bytes[at];
    quoted |= inside;
  }
  return quoted
             ? span_of(value, size)
             : trim_spaces(span_of(text->bytes + start, before_return(text, start, end) - start));
}

static void read_slowly(Sample *text) {
  const Dialect *dialect = &text->dialect;
  text->states = NEW(uint8_t, text->size + 1);
  text->offsets = NEW(uint32_t, text->size), text->ends = NEW(uint32_t, text->size);
  text->values = NEW(Span, text->size);
  text->states[0] = CSV_START;
  uint32_t damage = text->damage = UINT32_MAX;
  for (uint32_t at = 0, start = 0, marks = 0, lines = 0; at < text->size; at++) {
    uint8_t byte = text->bytes[at];
    CsvState state = text->states[at];
    text->states[at + 1] = dialect->quoting ? csv_next(dialect, state, byte) : CSV_START;
    if (csv_is_damage(state, text->states[at + 1]))
      damage = LESSER(damage, at);
    lines += csv_ends_record(dialect, byte, text->bytes[at + 1]);
    if (ends_record(text, at)) {
      text->ends[text->records++] = marks;
      text->whole = at + 1, text->lines = lines, text->damage = damage;
    } else if (dialect->form != FORM_SPLIT || state == CSV_QUOTED || byte != dialect->separator) {
      continue;
    }
    text->values[marks] = value_between(text, start, at);
    text->offsets[marks++] = at;
    start = at + 1;
  }
}

static uint32_t first_mark(const Sample *text, size_t record) {
  return record ? text->ends[record - 1] + 1 : 0;
}

static uint32_t field_start(const Sample *text, size_t mark) {
  return mark ? text->offsets[mark - 1] + 1 : 0;
}

static void check_cut(const Sample *text, size_t from, size_t to) {
  const Dialect *dialect = &text->dialect;
  size_t size = to - from, end = 0;
  for (size_t at = from; at < to; at++)
    if (ends_record(text, at) && (at + 1 < to || text->bytes[at] != '\r'))
      end = at + 1 - from;
  uint8_t *piece = padded_copy(text->bytes + from, size, "\n\"");
  bool quoted = dialect->quoting && memchr(piece, '"', size);
  Cut cut = (quoted ? cut_from : cut_plain)(dialect, piece, size, text->states[from]);
  CHECK(cut.end == end && cut.state == text->states[to]);
  if (quoted && cut_by_context(dialect, piece, size, &cut))
    CHECK(cut.end == end && cut.state == text->states[to]);
  free(piece);
}

static Boundaries check_boundaries(const Sample *text, const uint8_t *bytes, bool quoted) {
  Boundaries marks = cpu_find_boundaries(&worker, &text->dialect, bytes, text->whole, quoted);
  CHECK(marks.records == text->records && marks.lines == text->lines);
  CHECK(marks.damage == text->damage);
  CHECK(!memcmp(marks.offsets, text->offsets, first_mark(text, text->records) * sizeof(uint32_t)));
  CHECK(!marks.ends || !memcmp(marks.ends, text->ends, text->records * sizeof(uint32_t)));
  return marks;
}

static bool same_bytes(Span a, Span b) {
  return a.size == b.size && !memcmp(a.bytes, b.bytes, a.size);
}

/* Gives how many runs of other than blanks there are, and the first FIELDS of them. */
static uint32_t split_on_blanks(Span content, Span words[FIELDS]) {
  uint32_t count = 0;
  for (const uint8_t *at = content.bytes; at < content.bytes + content.size; at++) {
    if (is_blank(*at))
      continue;
    count += at == content.bytes || is_blank(at[-1]);
    if (count <= FIELDS)
      words[count - 1] = span_of(at - words[count - 1].size, words[count - 1].size + 1);
  }
  return count;
}

static void check_row(const Sample *text, const Locate *job, size_t row) {
  const Dialect *dialect = &text->dialect;
  StepThread thread = {0};
  locate(job, row, &thread);
  uint32_t first = first_mark(text, row), last = text->ends[row];
  uint32_t start = field_start(text, first), end = text->offsets[last];
  CHECK(job->records[row].bytes == job->bytes + start && job->records[row].size == end + 1 - start);
  /* Only the first damage is known, and the job ends there. */
  if (dialect->form == FORM_LINES || text->damage < start)
    return;

  Span words[FIELDS] = {0};
  uint32_t word_count =
      split_on_blanks(span_of(text->bytes + start, before_return(text, start, end) - start), words);
  bool is_split = dialect->form == FORM_SPLIT, blank = first == last && !word_count;
  bool bare = first < last;
  for (uint32_t mark = first; mark <= last; mark++)
    bare &= !text->values[mark].size;
  uint32_t width = is_split ? last - first + 1 : word_count;
  FaultKind fault = text->damage <= end                                   ? FAULT_TEXT_AFTER_QUOTE
                    : !blank && dialect->width && dialect->width != width ? FAULT_WRONG_WIDTH
                    : !blank && !bare && width < job->field_count         ? FAULT_NO_SUCH_FIELD
                                                                          : FAULT_NONE;
  CHECK(fault == (thread.tally.fault ? fault_kind(~thread.tally.fault) : FAULT_NONE));
  if (fault)
    return;
  CHECK(job->bare[row] == bare && job->kept[row] == (!blank || dialect->keeps_blank));
  for (uint32_t field = 0; field < job->field_count; field++) {
    Span value = job->values[field * job->stride + row];
    CHECK(field < width ? same_bytes(value, is_split ? text->values[first + field] : words[field])
                        : !value.size);
  }
}

static void check_records(const Sample *text, uint32_t field_count) {
  static const Field COLUMNS[FIELDS] = {{.column = 0}, {.column = 1}, {.column = 2}, {.column = 3}};
  static const uint32_t FIELD_IDS[FIELDS] = {1, 2, 3, 4};
  uint8_t *bytes = padded_copy(text->bytes, text->whole + 1, "\",\n;\r");
  bool quoted = text->dialect.quoting && memchr(bytes, '"', text->whole);
  Locate job = {.dialect = text->dialect,
                .bytes = bytes,
                .unescaped = quoted ? NEW(uint8_t, text->whole) : NULL,
                .fields = COLUMNS,
                .field_count = field_count,
                .field_ids = FIELD_IDS,
                .reach = field_count,
                .stride = text->records,
                .records = NEW(Span, text->records),
                .values = NEW(Span, text->records * field_count),
                .bare = NEW(uint8_t, text->records),
                .kept = NEW(uint32_t, text->records)};
  for (simd = SIMD_PORTABLE; simd <= best_simd(); simd++) {
    job.marks = check_boundaries(text, bytes, text->dialect.quoting);
    if (quoted != text->dialect.quoting)
      check_boundaries(text, bytes, quoted);
  }
  for (size_t row = 0; row < text->records; row++)
    check_row(text, &job, row);
  free(bytes);
}

/* How far libcsv has come. */
typedef struct {
  const Sample *text;
  size_t record, mark;
} Peer;

/* libcsv gives nothing for a line of spaces. */
static void pass_blank_lines(Peer *peer) {
  const Sample *text = peer->text;
  while (peer->record < text->records && text->ends[peer->record] == peer->mark) {
    size_t first = first_mark(text, peer->record), start = field_start(text, first);
    if (first != peer->mark ||
        start + strspn((const char *)text->bytes + start, " \r") < text->offsets[first])
      return;
    peer->record++, peer->mark++;
  }
}

static void take_field(void *bytes, size_t size, void *context) {
  Peer *peer = context;
  pass_blank_lines(peer);
  CHECK(peer->record < peer->text->records && peer->mark <= peer->text->ends[peer->record]);
  Span value = peer->text->values[peer->mark++];
  CHECK(size ? same_bytes(span_of(bytes, size), value) : !value.size);
}

static void take_record(int end, void *context) {
  Peer *peer = context;
  CHECK(end >= 0 && peer->mark == peer->text->ends[peer->record++] + 1);
}

static int is_only_space(unsigned char byte) { return byte == ' '; }

/* libcsv ends a record at any CR, has no other terminator, and reads on after damage. */
static bool libcsv_agrees(const Sample *text) {
  const Dialect *dialect = &text->dialect;
  for (size_t at = 0; at < text->whole && !dialect->ends_at_cr; at++)
    if (text->bytes[at] == '\r' && text->states[at] != CSV_QUOTED && text->bytes[at + 1] != '\n')
      return false;
  return dialect->quoting && dialect->terminator == '\n' && dialect->separator != ' ' &&
         text->damage == UINT32_MAX;
}

static void check_with_libcsv(const Sample *text) {
  struct csv_parser parser;
  Peer peer = {.text = text};
  CHECK(!csv_init(&parser, 0));
  csv_set_delim(&parser, text->dialect.separator);
  csv_set_space_func(&parser, is_only_space);
  CHECK(csv_parse(&parser, text->bytes, text->whole, take_field, take_record, &peer) ==
        text->whole);
  pass_blank_lines(&peer);
  CHECK(peer.record == text->records);
  csv_free(&parser);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size <= TOKENIZER_CHOICES)
    return 0;
  Sample text = {.dialect = dialect_of(data), .size = size - TOKENIZER_CHOICES};
  uint8_t *bytes = NEW(uint8_t, text.size + 1);
  text.bytes = memcpy(bytes, data + TOKENIZER_CHOICES, text.size);
  bytes[text.size] = 0;
  read_slowly(&text);

  size_t middle = text.size * data[2] / 255;
  check_cut(&text, 0, text.size);
  check_cut(&text, 0, middle);
  check_cut(&text, middle, text.size);
  if (text.records)
    check_records(&text, 1 + (data[1] >> 3) % FIELDS);
  if (libcsv_agrees(&text))
    check_with_libcsv(&text);
  arena_free(&worker.scratch);
  return 0;
}
