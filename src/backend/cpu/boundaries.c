/* Finds separators and record ends 64 bytes at a time, as masks with a bit for each byte. */
#include "backend/cpu/masks.h"

#ifdef __x86_64__
uint8_t bit_places[BLOCK / 8][256][8];

__attribute__((constructor)) static void list_bit_places(void) {
  for (int k = 0; k < BLOCK / 8; k++)
    for (unsigned byte = 0; byte < 256; byte++)
      for (unsigned rest = byte, nth = 0; rest; rest &= rest - 1)
        bit_places[k][byte][nth++] = (uint8_t)(8 * k + trailing_zeros(rest));
}
#endif

/* The state before a block, as a bit for each that parity can tell. With none it is CSV_PLAIN, or
 * else CSV_AFTER. */
typedef struct {
  uint64_t is_quoted, is_start, is_closed, is_after;
} Quoting;

/* The bytes of a block that lie in quotes, by the state machine. */
RECORD_HOT uint64_t quoted_slowly(const Dialect *dialect, const uint8_t *bytes, size_t at,
                                  size_t size, Quoting *quoting, uint32_t *damage) {
  CsvState state = quoting->is_quoted   ? CSV_QUOTED
                   : quoting->is_start  ? CSV_START
                   : quoting->is_closed ? CSV_CLOSED
                   : quoting->is_after  ? CSV_AFTER
                                        : CSV_PLAIN;
  uint64_t inside = 0;
  for (size_t k = 0; k < BLOCK && at + k < size; k++) {
    CsvState next = csv_next(dialect, state, bytes[at + k]);
    if (csv_is_damage(state, next))
      *damage = LESSER(*damage, (uint32_t)(at + k));
    inside |= (uint64_t)(next == CSV_QUOTED) << k;
    state = next;
  }
  *quoting =
      (Quoting){state == CSV_QUOTED, state == CSV_START, state == CSV_CLOSED, state == CSV_AFTER};
  return inside;
}

/* Whether the parity of quotes gives the same. It does if each that opens follows the end of a
 * field or a quote, and each that closes is followed by one. `bounds` are the bytes that end
 * fields. */
RECORD_HOT bool parity_holds(uint64_t quotes, uint64_t parity, uint64_t bounds, uint64_t spaces,
                             Quoting *quoting) {
  uint64_t closing = quotes & ~parity, ends = bounds & ~parity;
  /* The places where the state is CSV_START or CSV_CLOSED. An addition carries each over spaces. */
  uint64_t starts = ends << 1 | quoting->is_start;
  uint64_t closed = closing << 1 | quoting->is_closed, after_spaces;
  bool ends_in_spaces = __builtin_add_overflow(starts & spaces, spaces, &after_spaces);
  starts |= after_spaces & ~spaces;
  if (quoting->is_after | (quotes & parity & ~(starts | closed)) | (closed & ~(quotes | bounds)))
    return false;
  *quoting = (Quoting){parity >> 63, ends >> 63 | ends_in_spaces, closing >> 63, 0};
  return true;
}

typedef struct {
  const Dialect *dialect;
  const uint8_t *bytes;
  size_t size;
  bool quoted;
  uint32_t *offsets;
} Search;

/* In all but the first, fields have separators and only LF ends a record. */
typedef enum { SHAPE_ANY, SHAPE_PLAIN, SHAPE_QUOTED } Shape;

/* Lists the separators and record ends, and gives how many they are. */
RECORD_HOT size_t list_marks(Search search, Shape shape, Boundaries *marks, Matches *matches,
                             Parity *parity, List *list) {
  Dialect dialect = *search.dialect;
  if (shape != SHAPE_ANY)
    dialect.form = FORM_SPLIT, dialect.terminator = '\n', dialect.ends_at_cr = false;
  bool quoted = shape == SHAPE_ANY ? search.quoted : shape == SHAPE_QUOTED;
  uint32_t *offsets = search.offsets;
  size_t lines = 0, records = 0;
  Quoting quoting = {.is_start = 1};
  marks->damage = UINT32_MAX;
  for (size_t at = 0; at < search.size; at += BLOCK) {
    const uint8_t *block = search.bytes + at;
    uint64_t valid =
        UNLIKELY(search.size - at < BLOCK) ? ((uint64_t)1 << (search.size - at)) - 1 : UINT64_MAX;
    uint64_t line_ends = matches(block, dialect.terminator);
    uint64_t separators = dialect.form == FORM_SPLIT ? matches(block, dialect.separator) : 0;
    uint64_t returns = quoted || dialect.ends_at_cr ? matches(block, '\r') : 0;
    uint64_t feeds = dialect.terminator == '\n' ? line_ends : matches(block, '\n');
    uint64_t paired_returns = returns & (feeds >> 1 | (uint64_t)(block[BLOCK] == '\n') << 63);
    if (dialect.ends_at_cr)
      line_ends |= returns & ~paired_returns;
    line_ends &= valid;
    lines += (size_t)__builtin_popcountll(line_ends);
    uint64_t found = (separators & valid) | line_ends;
    if (quoted) {
      uint64_t quotes = matches(block, '"') & valid, inside = parity(quotes) ^ -quoting.is_quoted;
      /* Before LF, a CR may as well end the field. */
      uint64_t bounds = found | (dialect.terminator == '\n' ? paired_returns : 0);
      uint64_t spaces = (matches(block, ' ') | returns) & ~bounds;
      if (UNLIKELY(!parity_holds(quotes, inside, bounds, spaces, &quoting)))
        inside =
            quoted_slowly(search.dialect, search.bytes, at, search.size, &quoting, &marks->damage);
      found &= ~inside;
      records += (size_t)__builtin_popcountll(line_ends & found);
    }
    offsets = list(offsets, found, (uint32_t)at);
  }
  marks->lines = lines, marks->records = quoted ? records : lines;
  return (size_t)(offsets - search.offsets);
}

/* Besides $ and %, a sign begins with 0xc2 or 0xe2. */
#define NOTE_SPACES_AND_SIGNS(search, marks, width)                                                \
  do {                                                                                             \
    typedef uint8_t Some __attribute__((vector_size(width), aligned(1), may_alias));               \
    Some spaces = {0}, signs = {0}, none = {0};                                                    \
    for (size_t at = 0; at < (search).size; at += (width)) {                                       \
      Some some = *(const Some *)((search).bytes + at);                                            \
      spaces |= (Some)(some == ' ');                                                               \
      signs |= (Some)(((some | 1) == '%') | ((some | 32) == 0xe2));                                \
    }                                                                                              \
    (marks)->may_have_spaces =                                                                     \
        (search).dialect->form == FORM_SPLIT && memcmp(&spaces, &none, width);                     \
    (marks)->lacks_signs = !memcmp(&signs, &none, width);                                          \
  } while (0)

#define DEFINE_FINDER(name, target, width, matches, parity, list)                                  \
  target static size_t name(Search search, Boundaries *marks) {                                    \
    NOTE_SPACES_AND_SIGNS(search, marks, width);                                                   \
    bool is_usual = search.dialect->form == FORM_SPLIT && !search.dialect->ends_at_cr &&           \
                    search.dialect->terminator == '\n';                                            \
    return !is_usual       ? list_marks(search, SHAPE_ANY, marks, matches, parity, list)           \
           : search.quoted ? list_marks(search, SHAPE_QUOTED, marks, matches, parity, list)        \
                           : list_marks(search, SHAPE_PLAIN, marks, matches, parity, list);        \
  }
DEFINE_FINDER(find_portable, , 16, matches_portable, parity_portable, list_portable)
#ifdef __x86_64__
DEFINE_FINDER(find_avx2, FOR_AVX2, 32, matches_avx2, parity_by_product, list_avx2)
DEFINE_FINDER(find_avx512, FOR_AVX512, 64, matches_avx512, parity_by_product, list_avx512)
#endif

static size_t find_marks(Search search, Boundaries *marks) {
#ifdef __x86_64__
  if (cpu_simd() >= SIMD_AVX2)
    return (cpu_simd() == SIMD_AVX512 ? find_avx512 : find_avx2)(search, marks);
#endif
  return find_portable(search, marks);
}

/* Lists the marks that end records. Usually all the records have as many, and then no other mark
 * need be looked at. */
static void list_ends(Search search, size_t count, size_t records, uint32_t *ends) {
  const Dialect dialect = *search.dialect;
  size_t width = count / GREATER(records, 1), done = 0;
  for (size_t k = width - 1;
       done < records && search.bytes[search.offsets[k]] == dialect.terminator; k += width)
    ends[done++] = (uint32_t)k;
  for (size_t k = 0; done < records && k < count; k++) {
    const uint8_t *mark = search.bytes + search.offsets[k];
    *ends = (uint32_t)k;
    ends += csv_ends_record(&dialect, mark[0], mark[1]);
  }
}

/* Room for the most entries that there can be. Only the pages that are written take memory. */
static uint32_t *take_list(Worker *worker, size_t size) {
  uint32_t *list = arena_take(&worker->scratch, (1 + size + BLOCK) * sizeof *list);
  *list = UINT32_MAX;
  return list + 1;
}

Boundaries cpu_find_boundaries(Worker *worker, const Dialect *dialect, const uint8_t *bytes,
                               size_t size, bool quoted) {
  Search search = {dialect, bytes, size, quoted, take_list(worker, size)};
  Boundaries marks = {.offsets = search.offsets};
  size_t count = find_marks(search, &marks);
  if (dialect->form == FORM_SPLIT) {
    uint32_t *ends = take_list(worker, marks.records);
    list_ends(search, count, marks.records, ends);
    marks.ends = ends;
  }
  return marks;
}
