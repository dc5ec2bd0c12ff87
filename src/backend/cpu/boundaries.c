/* Finds separators and record ends 64 bytes at a time, as masks with a bit for each byte. */
#include "backend/cpu/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { BLOCK = 64 };

/* Every 64-bit processor that matters has vectors of this size. */
typedef uint8_t Sixteen __attribute__((vector_size(16), aligned(1), may_alias));

/* A bit for each byte, which is all ones or zero. */
RECORD_HOT uint64_t mask_of(Sixteen bytes) {
#ifdef __x86_64__
  return (uint32_t)_mm_movemask_epi8((__m128i)bytes);
#else
  uint64_t halves[2], gathering = 0x0002040810204081U;
  memcpy(halves, &bytes, sizeof halves);
  return (halves[0] & EACH_BYTE(0x80)) * gathering >> 56 |
         (halves[1] & EACH_BYTE(0x80)) * gathering >> 56 << 8;
#endif
}

RECORD_HOT uint64_t matches_portable(const uint8_t *block, uint8_t byte) {
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (int at = 0; at < BLOCK; at += 16)
    mask |= mask_of((Sixteen)(*(const Sixteen *)(block + at) == byte)) << at;
  return mask;
}

/* Appends `base` plus the place of each bit, and may write up to BLOCK entries more. */
RECORD_HOT uint32_t *list_portable(uint32_t *list, uint64_t mask, uint32_t base) {
  uint32_t *end = list + __builtin_popcountll(mask);
  do {
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++, mask &= mask - 1)
      *list++ = base + (uint32_t)trailing_zeros(mask | (uint64_t)1 << 63);
  } while (mask);
  return end;
}

#ifdef __x86_64__
FOR_AVX2 static inline uint64_t matches_avx2(const uint8_t *block, uint8_t byte) {
  __m256i wanted = _mm256_set1_epi8((char)byte);
  __m256i low = _mm256_loadu_si256((const __m256i *)block);
  __m256i high = _mm256_loadu_si256((const __m256i *)block + 1);
  return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) |
         (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) << 32;
}

/* For each byte of a mask and each value that it may have, the places of its bits. */
static uint8_t bit_places[BLOCK / 8][256][8];

__attribute__((constructor)) static void list_bit_places(void) {
  for (int k = 0; k < BLOCK / 8; k++)
    for (unsigned byte = 0; byte < 256; byte++)
      for (unsigned rest = byte, nth = 0; rest; rest &= rest - 1)
        bit_places[k][byte][nth++] = (uint8_t)(8 * k + trailing_zeros(rest));
}

/* It has no branch, as the number of marks in a block follows no pattern. */
FOR_AVX2 static inline uint32_t *list_avx2(uint32_t *list, uint64_t mask, uint32_t base) {
  __m256i first = _mm256_set1_epi32((int)base);
#pragma GCC unroll 8
  for (int k = 0; k < BLOCK / 8; k++, mask >>= 8) {
    uint64_t byte = mask & 0xff;
    __m256i places = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bit_places[k][byte]));
    _mm256_storeu_si256((__m256i *)list, places | first);
    list += __builtin_popcountll(byte);
  }
  return list;
}

FOR_AVX512 static inline uint64_t matches_avx512(const uint8_t *block, uint8_t byte) {
  return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8((char)byte));
}

FOR_AVX512 static inline uint32_t *list_avx512(uint32_t *list, uint64_t mask, uint32_t base) {
  uint32_t *end = list + __builtin_popcountll(mask);
  __m512i places = _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928,
                                    0x2726252423222120, 0x1f1e1d1c1b1a1918, 0x1716151413121110,
                                    0x0f0e0d0c0b0a0908, 0x0706050403020100);
  places = _mm512_maskz_compress_epi8(mask, places);
  do {
    __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
    _mm512_storeu_si512(list, _mm512_add_epi32(wide, _mm512_set1_epi32((int)base)));
    places = _mm512_alignr_epi32(places, places, 4);
  } while ((list += 16) < end);
  return end;
}
#endif

typedef struct {
  CsvState state;
  uint32_t damage;
} Quoting;

/* The bytes of a block that lie in quotes, by the state machine. */
static uint64_t quoted_slowly(const Dialect *dialect, const uint8_t *bytes, size_t at, size_t size,
                              Quoting *quoting) {
  uint64_t inside = 0;
  for (size_t k = 0; k < BLOCK && at + k < size; k++) {
    CsvState next = csv_next(dialect, quoting->state, bytes[at + k]);
    if (csv_is_damage(quoting->state, next))
      quoting->damage = LESSER(quoting->damage, (uint32_t)(at + k));
    inside |= (uint64_t)(next == CSV_QUOTED) << k;
    quoting->state = next;
  }
  return inside;
}

/* The same by the parity of quotes, which holds if each that opens follows the end of a field or a
 * quote, and each that closes is followed by one. `bounds` are the bytes that end fields. */
RECORD_HOT bool quoted_by_parity(uint64_t quotes, uint64_t bounds, uint64_t spaces,
                                 Quoting *quoting, uint64_t *inside) {
  CsvState state = quoting->state;
  uint64_t parity = quotes;
  for (int shift = 1; shift < BLOCK; shift *= 2)
    parity ^= parity << shift;
  parity ^= -(uint64_t)(state == CSV_QUOTED);
  uint64_t closing = quotes & ~parity;
  /* The places where the state is CSV_START or CSV_CLOSED. An addition carries each over spaces. */
  uint64_t starts = (bounds & ~parity) << 1 | (state == CSV_START);
  uint64_t closed = closing << 1 | (state == CSV_CLOSED), after_spaces;
  bool ends_in_spaces = __builtin_add_overflow(starts & spaces, spaces, &after_spaces);
  starts |= after_spaces & ~spaces;
  if (state == CSV_AFTER || quotes & parity & ~(starts | closed) || closed & ~(quotes | bounds))
    return false;
  *inside = parity;
  quoting->state = parity >> 63                     ? CSV_QUOTED
                   : closing >> 63                  ? CSV_CLOSED
                   : bounds >> 63 || ends_in_spaces ? CSV_START
                                                    : CSV_PLAIN;
  return true;
}

typedef uint64_t Matches(const uint8_t *block, uint8_t byte);
typedef uint32_t *List(uint32_t *list, uint64_t mask, uint32_t base);

typedef struct {
  const Dialect *dialect;
  const uint8_t *bytes;
  size_t size;
  bool quoted;
  uint32_t *offsets;
} Search;

/* Lists the separators and record ends, and gives how many they are. Where `is_plain`, fields have
 * separators and no quotes, and CR ends no record. */
RECORD_HOT size_t list_marks(Search search, bool is_plain, Boundaries *marks, Matches *matches,
                             List *list) {
  const Dialect dialect = *search.dialect;
  bool quoted = !is_plain && search.quoted, ends_at_cr = !is_plain && dialect.ends_at_cr;
  uint32_t *offsets = search.offsets;
  size_t lines = 0, records = 0;
  Quoting quoting = {CSV_START, UINT32_MAX};
  for (size_t at = 0; at < search.size; at += BLOCK) {
    const uint8_t *block = search.bytes + at;
    uint64_t valid =
        UNLIKELY(search.size - at < BLOCK) ? ((uint64_t)1 << (search.size - at)) - 1 : UINT64_MAX;
    uint64_t line_ends = matches(block, dialect.terminator);
    uint64_t separators =
        is_plain || dialect.form == FORM_SPLIT ? matches(block, dialect.separator) : 0;
    uint64_t returns = quoted || ends_at_cr ? matches(block, '\r') : 0;
    uint64_t paired_returns = returns ? returns & matches(block + 1, '\n') : 0;
    if (ends_at_cr)
      line_ends |= returns & ~paired_returns;
    line_ends &= valid;
    lines += (size_t)__builtin_popcountll(line_ends);
    uint64_t found = (separators & valid) | line_ends;
    if (quoted) {
      uint64_t quotes = matches(block, '"') & valid, inside;
      /* Before LF, a CR may as well end the field. */
      uint64_t bounds = found | (dialect.terminator == '\n' ? paired_returns : 0);
      uint64_t spaces = (matches(block, ' ') | returns) & ~bounds;
      if (!quoted_by_parity(quotes, bounds, spaces, &quoting, &inside))
        inside = quoted_slowly(search.dialect, search.bytes, at, search.size, &quoting);
      found &= ~inside;
      records += (size_t)__builtin_popcountll(line_ends & found);
    }
    offsets = list(offsets, found, (uint32_t)at);
  }
  marks->lines = lines, marks->records = quoted ? records : lines, marks->damage = quoting.damage;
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

#define DEFINE_FINDER(name, target, width, matches, list)                                          \
  target static size_t name(Search search, Boundaries *marks) {                                    \
    NOTE_SPACES_AND_SIGNS(search, marks, width);                                                   \
    return search.dialect->form == FORM_SPLIT && !search.quoted && !search.dialect->ends_at_cr     \
               ? list_marks(search, true, marks, matches, list)                                    \
               : list_marks(search, false, marks, matches, list);                                  \
  }
DEFINE_FINDER(find_portable, , 16, matches_portable, list_portable)
#ifdef __x86_64__
DEFINE_FINDER(find_avx2, FOR_AVX2, 32, matches_avx2, list_avx2)
DEFINE_FINDER(find_avx512, FOR_AVX512, 64, matches_avx512, list_avx512)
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
