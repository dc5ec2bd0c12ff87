#include "io/cut.h"

enum { FIRST_CONTEXT = 512, LAST_CONTEXT = 32 << 10 };

/* Moves over bytes `from` to `to` of a piece, which hold no quote. */
static void pass_plain(const Dialect *dialect, const uint8_t *bytes, size_t from, size_t to,
                       size_t size, Cut *cut) {
  if (cut->state == CSV_QUOTED || from == to)
    return;
  const uint8_t *end = memrchr(bytes + from, dialect->terminator, to - from);
  if (end)
    cut->end = (size_t)(end - bytes) + 1;
  size_t after = GREATER(cut->end, from), known = LESSER(to, size - 1);
  if (dialect->ends_at_cr && after < known && (end = memrchr(bytes + after, '\r', known - after)))
    cut->end = (size_t)(end - bytes) + 1;
  if (!dialect->quoting)
    return;
  /* Only spaces carry a state along. */
  size_t at = to - 1;
  while (at > from && csv_is_space(bytes[at]))
    at--;
  for (; at < to; at++)
    cut->state = csv_next(dialect, cut->state, bytes[at]);
}

static Cut walk(const Dialect *dialect, const uint8_t *bytes, size_t at, size_t size, Cut cut) {
  for (const uint8_t *quote; (quote = memchr(bytes + at, '"', size - at));) {
    pass_plain(dialect, bytes, at, (size_t)(quote - bytes), size, &cut);
    cut.state = csv_next(dialect, cut.state, '"');
    at = (size_t)(quote - bytes) + 1;
  }
  pass_plain(dialect, bytes, at, size, size, &cut);
  return cut;
}

Cut cut_from(const Dialect *dialect, const uint8_t *bytes, size_t size, CsvState state) {
  return walk(dialect, bytes, 0, size, (Cut){0, state});
}

Cut cut_plain(const Dialect *dialect, const uint8_t *bytes, size_t size, CsvState state) {
  Cut cut = {0, state};
  pass_plain(dialect, bytes, 0, size, size, &cut);
  return cut;
}

bool cut_by_context(const Dialect *dialect, const uint8_t *bytes, size_t size, Cut *cut) {
  size_t last_quote = (size_t)((const uint8_t *)memrchr(bytes, '"', size) - bytes);
  size_t limit = LESSER(size, last_quote + FIRST_CONTEXT);
  for (size_t context = FIRST_CONTEXT; context <= LAST_CONTEXT; context *= 8) {
    unsigned possible = (1U << CSV_STATES) - 1;
    size_t at = last_quote - LESSER(context, last_quote);
    for (; at < limit && possible & (possible - 1); at++) {
      unsigned next = 0;
      for (unsigned rest = possible; rest; rest &= rest - 1)
        next |= 1U << csv_next(dialect, (CsvState)trailing_zeros(rest), bytes[at]);
      possible = next;
    }
    if (!(possible & (possible - 1)) &&
        (*cut = walk(dialect, bytes, at, size, (Cut){0, (CsvState)trailing_zeros(possible)})).end)
      return true;
  }
  return false;
}
