#include "io/state.h"

#include "base/quote.h"
#include "io/type_names.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* More rows than this would overflow the serial of a Pick. */
static const uint64_t MAX_ROWS = (uint64_t)1 << 60;

/* One list of the head's fields serves to write it and to read it. Exactly one of these is set. */
typedef struct {
  FrameWriter *to;
  FrameReader *from;
} Transfer;

static void transfer(Transfer way, void *bytes, size_t size) {
  if (way.to)
    frames_put(way.to, bytes, size);
  else if (frames_get(way.from, bytes, size) < size)
    frames_refuse(way.from);
}

static void transfer_flag(Transfer way, bool *flag) {
  uint8_t byte = *flag;
  transfer(way, &byte, 1);
  *flag = byte;
}

/* Memory is taken as the bytes come, whatever size is claimed. */
static void transfer_span(Transfer way, Span *span) {
  uint32_t size = span->size;
  transfer(way, &size, sizeof size);
  if (way.to) {
    frames_put(way.to, span->bytes, size);
    return;
  }
  uint8_t *bytes = allocate(1, 1);
  for (size_t at = 0, part; at < size; at += part) {
    part = LESSER(size - at, GREATER(at, FRAME_ROOM));
    bytes = reallocate(bytes, at + part + 1, 1);
    transfer(way, bytes + at, part);
  }
  bytes[size] = 0;
  *span = span_of(bytes, size);
}

static void transfer_string(Transfer way, const char **string) {
  Span span = span_of_string(way.to ? *string : "");
  transfer_span(way, &span);
  *string = (const char *)span.bytes;
}

static void transfer_types(Transfer way, Layout *layout) {
  uint32_t count = layout->column_count;
  if (way.from && (!count || count > MAX_COLUMNS))
    frames_refuse(way.from);
  Type *types = allocate(count, sizeof *types);
  uint64_t size = 0;
  for (uint32_t k = 0; k < count; size += types[k++].size) {
    const char *name = way.to ? type_name(layout->binary_fields[k].type) : NULL;
    transfer_string(way, &name);
    if (!type_from_name(name, &types[k]) || size + types[k].size > MAX_TABLE_RECORD)
      frames_refuse(way.from);
  }
  layout_set_types(layout, types, count);
}

static void transfer_text(Transfer way, Layout *layout) {
  Dialect *dialect = &layout->dialect;
  bool splits = dialect->form == FORM_SPLIT, has_width = dialect->width;
  bool *flags[] = {
      &layout->is_empty, &layout->is_table, &layout->has_header,   &splits,
      &has_width,        &dialect->quoting, &dialect->keeps_blank, &dialect->ends_at_cr};
  for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
    transfer_flag(way, flags[i]);
  dialect->form = splits ? FORM_SPLIT : FORM_BLANKS;
  dialect->width = has_width ? layout->column_count : 0;
  transfer(way, &dialect->separator, 1);
  transfer(way, &dialect->terminator, 1);
  transfer(way, &layout->decimal, 1);
  transfer(way, &layout->header_line, sizeof layout->header_line);
  Span *spans[] = {&layout->line_end,
                   &layout->bom,
                   &layout->separator_line,
                   &layout->leading_lines,
                   &layout->header,
                   &layout->header_end,
                   NULL};
  for (Span **span = spans; *span; span++)
    transfer_span(way, *span);
}

static void transfer_head(Transfer way, StateHead *head) {
  Layout *layout = &head->layout;
  bool is_binary = layout->binary_fields;
  transfer_string(way, &head->recipe);
  transfer(way, &head->rows, sizeof head->rows);
  transfer(way, &layout->column_count, sizeof layout->column_count);
  transfer_flag(way, &is_binary);
  (is_binary ? transfer_types : transfer_text)(way, layout);
  if (head->version > 1) {
    transfer(way, &layout->lone_point, 1);
    transfer_span(way, &head->censuses);
  }
}

FrameWriter *state_begin(Writer *writer, const StateHead *head) {
  FrameWriter *frames = frames_begin(writer, head->version);
  StateHead copy = *head;
  transfer_head((Transfer){.to = frames}, &copy);
  return frames;
}

static bool is_sound(const StateHead *head) {
  const Layout *layout = &head->layout;
  uint64_t columns = layout->column_count, names = layout->names.width;
  return head->rows <= MAX_ROWS && layout->line_end.size <= 2 && layout->decimal &&
         layout->lone_point <= POINT_GROUPS && (layout->is_empty ? !head->rows : columns > 0) &&
         (!layout->has_header ||
          (names <= MAX_COLUMNS + 1 && names <= columns + 1 && columns <= names + 1));
}

static void read_head(StateFiles *states) {
  StateHead *head = &states->head;
  Layout *layout = &head->layout;
  *head = (StateHead){.layout = {.source_name = states->frames.source.name, .decimal = '.'},
                      .version = states->frames.version};
  transfer_head((Transfer){.from = &states->frames}, head);
  if (layout->has_header)
    layout->names = values_split(&layout->dialect, layout->header);
  if (layout->has_header && states->row_names && layout->names.width < layout->column_count)
    values_prepend_empty(&layout->names);
  if (!is_sound(head) || (layout->is_empty && frames_get(&states->frames, &(uint8_t){0}, 1)))
    frames_refuse(&states->frames);
}

static bool next_container(StateFiles *states) {
  Source *source = &states->frames.source;
  if (source->name && frames_next(&states->frames))
    return true;
  if (source->name && source->fd != STDIN_FILENO)
    close(source->fd);
  source->name = NULL;
  if (states->opened == states->count)
    return false;
  source->name = states->names[states->opened++];
  source->fd = strcmp(source->name, "-") ? open(source->name, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
  if (source->fd < 0) {
    const char *cause = strerror(errno);
    fatal("cannot read: %s: %s", shell_quoted(source->name), cause);
  }
  if (!frames_next(&states->frames))
    fatal("%s: the state is truncated: the file is empty", printable_name(source->name));
  return true;
}

static bool advance(StateFiles *states) {
  while (next_container(states)) {
    read_head(states);
    if (!states->head.layout.is_empty)
      return true;
  }
  return false;
}

StateFiles *states_open(char *const *names, size_t count, bool row_names) {
  StateFiles *states = allocate(1, sizeof *states);
  states->names = names, states->count = count, states->row_names = row_names;
  states->awaits_reading = advance(states);
  return states;
}

const Layout *states_layout(const StateFiles *states) {
  return states->awaits_reading ? &states->head.layout : NULL;
}

static bool has_same_types(const Layout *a, const Layout *b) {
  bool same = !a->binary_fields == !b->binary_fields;
  for (uint32_t k = 0; same && a->binary_fields && k < a->column_count; k++)
    same = a->column_count == b->column_count &&
           type_equal(a->binary_fields[k].type, b->binary_fields[k].type);
  return same;
}

/* What a shard's own first row decides does not matter if it had no rows. */
static const char *difference(const StateHead *head, const Layout *expected) {
  const Layout *layout = &head->layout;
  const Dialect *dialect = &layout->dialect;
  if (!has_same_types(layout, expected))
    return "it has other types";
  if (layout->has_header != expected->has_header)
    return "only one has a header";
  const char *names = layout->has_header ? layout_header_difference(layout, expected) : NULL;
  if (names || !head->rows)
    return names;
  if (layout->decimal != expected->decimal)
    return "it was read with another decimal mark; give every shard --decimal or --like";
  if (dialect->form != expected->dialect.form ||
      dialect->separator != expected->dialect.separator ||
      dialect->quoting != expected->dialect.quoting)
    return "it was split into fields in another way; give every shard --like";
  if (dialect->width != expected->dialect.width)
    return "its rows have another width";
  return NULL;
}

static bool differs_by_version(const StateHead *older, const StateHead *newer) {
  size_t size = strlen(older->recipe);
  return older->version == 1 && strncmp(newer->recipe, older->recipe, size) == 0 &&
         strcmp(newer->recipe + size, RECIPE_OF_VERSION_2) == 0;
}

bool states_next(StateFiles *states, const StateHead *expected) {
  if (!states->awaits_reading && !advance(states))
    return false;
  states->awaits_reading = false;
  const StateHead *head = &states->head;
  const char *name = printable_name(head->layout.source_name);
  const char *trouble = difference(head, &expected->layout);
  if (trouble)
    fatal("%s: the shard differs from that of %s: %s", name,
          printable_name(expected->layout.source_name), trouble);
  if (differs_by_version(head, expected) || differs_by_version(expected, head))
    fatal("%s: the states are of versions 1 and 2, which read these values differently; make the "
          "newer ones with --partial=1, or the older ones again",
          name);
  if (strcmp(head->recipe, expected->recipe) != 0)
    fatal("%s: the state was made with other options: by %s, and not %s", name,
          printable_name(head->recipe), printable_name(expected->recipe));
  return true;
}
