/* strcoll compares whole texts one level of weights at a time: letters, accents, case, then
 * punctuation. A key holds the levels one after another, each in a short form.
 *
 * The first level, and any where position counts, is coded. The weights of printable ASCII get the
 * even bytes, in order; any other weight is spelt out after the odd byte between its neighbours.
 * The other levels consist mostly of the lowest weight, whose runs are counted. */
#include "record/host/key_collated.h"

#include "record/host/collation.h"
#include "record/host/key_host.h"
#include "record/host/key_scratch.h"

enum { LEVEL_END = 0, LOWEST_WEIGHT = 2, SHORT_RUN = 0x7f };

/* In bytes, with those of a character that has been cut. */
enum { LONGEST_ELEMENT = 260 };

/* Marks an Element that is an ASCII graphic or space character with at most one unit at each level,
 * and one byte at the counted ones. It holds the character in place of the weights' address. */
#define COMMON 0x80000000U

typedef struct {
  bool is_coded, has_position;
  uint32_t known_count;
  uint64_t known[128]; /* the weights with codes of their own, as by pack(), ascending */
  uint8_t common[128]; /* each common character's code, or weight; 0 if it is ignored */
} Level;

/* In nearly every locale the levels are these, and printable ASCII is plain: it has no accent, and
 * counts either at every level or, as punctuation does, at the last alone. */
enum { LETTERS, ACCENTS, CASES, POSITIONS, USUAL_LEVELS };
enum { IS_LETTER = 1, IS_BACKWARD = 2, IS_PLAIN = 4, TRAIT_BITS = 3 };

typedef struct {
  uint8_t traits, letter, letter_case, position;
} Plain;

static struct {
  Collation collation;
  Level levels[MAX_LEVELS];
  Element common[256];  /* 0 for a byte that is not, or that may begin a longer element */
  bool ascii_only[256]; /* the byte is common only if ASCII follows */
  Plain plain[256];
  bool skips_in_runs; /* see arrange() */
} tables;

/* Weights as a number in the same order. No unit is longer than six bytes. */
static uint64_t pack(Span weights) {
  uint64_t packed = 0;
  for (uint32_t at = 0; at < LESSER(weights.size, 8); at++)
    packed |= (uint64_t)weights.bytes[at] << (56 - 8 * at);
  return packed;
}

static uint32_t unit_size(uint8_t first) {
  return first < 0x80 ? 1 : (uint32_t)leading_zeros(~((uint64_t)first << 56));
}

static uint8_t code_of(const Level *level, uint64_t packed) {
  uint32_t low = 0, high = level->known_count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (level->known[middle] < packed)
      low = middle + 1;
    else
      high = middle;
  }
  return (uint8_t)(2 * low + 1 + (low < level->known_count && level->known[low] == packed));
}

static Span weights_of(Element element, uint32_t level) {
  if (element & COMMON) {
    const uint8_t text[] = {(uint8_t)element, 0}, *at = text;
    element = element_read(&tables.collation, &at);
  }
  return element_weights(&tables.collation, element, level);
}

RECORD_HOT void raw_weights_put(Sink *sink, Span weights) {
  for (uint32_t at = 0; at < weights.size; at++)
    put_byte(sink, weights.bytes[at]);
}

/* Without position, an element's units join those of its neighbours, so that ß ties with ss. */
RECORD_HOT void letters_put(Sink *sink, uint32_t index, Element element) {
  const Level *level = &tables.levels[index];
  if (LIKELY(element & COMMON)) {
    uint8_t code = level->common[(uint8_t)element];
    put_word(sink, code, code != 0);
    return;
  }
  Span weights = weights_of(element, index);
  for (uint32_t at = 0; at < weights.size;) {
    Span unit = span_of(weights.bytes + at, unit_size(weights.bytes[at]));
    uint8_t code = code_of(level, pack(unit));
    put_byte(sink, code);
    if (code % 2)
      raw_weights_put(sink, unit);
    at += unit.size;
  }
}

RECORD_HOT void letter_level_put(Sink *sink, uint32_t index, const Element *elements,
                                 size_t count) {
  for (size_t i = 0; i < count; i++)
    letters_put(sink, index, elements[i]);
  put_byte(sink, LEVEL_END);
}

/* With position, elements compare one to one, first by how many ignored ones came just before. */
RECORD_HOT void position_level_put(Sink *sink, uint32_t index, const Element *elements,
                                   size_t count) {
  const Level *level = &tables.levels[index];
  uint64_t ignored = 0;
  for (size_t i = 0; i < count; i++) {
    if (LIKELY((elements[i] & COMMON) && !ignored && level->common[(uint8_t)elements[i]])) {
      put_byte(sink, level->common[(uint8_t)elements[i]]);
      continue;
    }
    Span weights = weights_of(elements[i], index);
    if (weights.size == 0) {
      ignored++;
      continue;
    }
    if (ignored)
      put_big_endian(sink, (uint64_t)0xff << 32 | ignored, 5);
    ignored = 0;
    uint8_t code = code_of(level, pack(weights));
    put_byte(sink, code);
    if (code % 2) {
      raw_weights_put(sink, weights);
      put_byte(sink, LEVEL_END);
    }
  }
  put_byte(sink, LEVEL_END);
}

/* A longer run of the lowest weight comes later if the level ends there, and earlier if a higher
 * weight follows. */
RECORD_HOT void run_put(Sink *sink, uint64_t length, bool ends_level) {
  uint64_t flip = flip_if(!ends_level);
  put_byte(sink, (uint8_t)(LESSER(length, SHORT_RUN) ^ flip));
  if (UNLIKELY(length >= SHORT_RUN))
    put_big_endian(sink, length ^ flip, 5);
}

RECORD_HOT void counted_weight_put(Sink *sink, uint8_t weight, uint64_t *run) {
  *run += weight == LOWEST_WEIGHT;
  if (weight > LOWEST_WEIGHT) {
    run_put(sink, *run, false);
    put_byte(sink, weight);
    *run = 0;
  }
}

RECORD_HOT void counted_level_put(Sink *sink, uint32_t index, const Element *elements,
                                  size_t count) {
  uint64_t run = 0;
  for (size_t i = 0; i < count; i++) {
    if (LIKELY(elements[i] & COMMON)) {
      counted_weight_put(sink, tables.levels[index].common[(uint8_t)elements[i]], &run);
      continue;
    }
    Span weights = weights_of(elements[i], index);
    for (uint32_t at = 0; at < weights.size; at++)
      counted_weight_put(sink, weights.bytes[at], &run);
  }
  run_put(sink, run, true);
}

static bool is_backward(Element element, uint32_t level) {
  return element_rule(&tables.collation, element, level) & RULE_BACKWARD;
}

static bool is_ignored(Element element, uint32_t level) {
  return element & COMMON ? !tables.levels[level].common[(uint8_t)element]
                          : !weights_of(element, level).size;
}

/* Copies the elements in the order that strcoll visits them at one level, and gives their number.
 * A run of backward elements, such as digits and punctuation at the level of accents, is reversed.
 * glibc departs from that in two ways that decide the order of everyday text ("12a" and "1.2a"):
 * it skips the last but one of a run that does not end the text, and it takes all but the last
 * from too early a place if ignored elements precede the run. */
static size_t arrange(Element *out, const Element *elements, size_t count, uint32_t level) {
  size_t size = 0, origin = 0;
  for (size_t start = 0, end; start < count; start = end + 1) {
    for (end = start; end < count && is_backward(elements[end], level);)
      end++;
    if (end > start) {
      out[size++] = elements[end - 1];
      size_t skipped = tables.skips_in_runs && end < count;
      const Element *run = elements + (tables.skips_in_runs ? origin : start);
      for (size_t left = end - start - 1; left > skipped; left--)
        out[size++] = run[left - 1 - skipped];
    }
    if (end < count) {
      out[size++] = elements[end];
      if (end > start || !is_ignored(elements[end], level))
        origin = end + 1;
    }
  }
  return size;
}

RECORD_HOT Element next_element(const uint8_t **text) {
  const uint8_t *at = *text;
  Element element = tables.common[*at];
  if (LIKELY(element && !(tables.ascii_only[*at] & at[1] >> 7)))
    at++;
  else
    element = element_read(&tables.collation, &at);
  *text = at;
  return element;
}

/* Writes the text up to its next NUL, and gives the place of that. There is room in `elements` for
 * twice as many as the text has bytes. */
static const uint8_t *string_put(Sink *sink, const uint8_t *text, Element *elements) {
  size_t count = 0;
  uint64_t rule_sets = 0; /* a bit for each in use; those from 63 on share the last */
  while (*text) {
    Element element = next_element(&text);
    elements[count++] = element;
    rule_sets |= (uint64_t)1 << LESSER((element & ~COMMON) >> RULE_SET_SHIFT, 63);
  }
  Sink out = *sink;
  for (uint32_t index = 0; index < tables.collation.level_count; index++) {
    bool any_backward = rule_sets >> 63;
    for (uint64_t left = rule_sets; left && !any_backward; left &= left - 1)
      any_backward = is_backward((Element)trailing_zeros(left) << RULE_SET_SHIFT, index);
    const Element *visited = any_backward ? elements + count : elements;
    size_t size = any_backward ? arrange(elements + count, elements, count, index) : count;
    if (tables.levels[index].has_position)
      position_level_put(&out, index, visited, size);
    else if (tables.levels[index].is_coded)
      letter_level_put(&out, index, visited, size);
    else
      counted_level_put(&out, index, visited, size);
  }
  sink->size = out.size;
  return text;
}

/* The same key as string_put's, in one pass. Gives false unless every character is plain. There is
 * room at `spare` for eight times the text's size. */
static bool plain_string_put(Sink *sink, const uint8_t *text, size_t size, uint8_t *spare) {
  /* The traits of three characters in a row, of which arrange() skips the first. */
  enum {
    SKIPPED = (IS_LETTER | IS_BACKWARD) << 2 * TRAIT_BITS | IS_BACKWARD << TRAIT_BITS,
    SKIPPED_MASK = SKIPPED | IS_BACKWARD
  };
  uint8_t *letters = spare, *positions = spare + size;
  Sink cases = {spare + 2 * size, 0, 6 * size};
  size_t letter_count = 0, skipped = 0, run_start = 0;
  unsigned recent = 0;
  for (size_t at = 0; at < size; at++) {
    const Plain *plain = &tables.plain[text[at]];
    unsigned traits = plain->traits;
    if (UNLIKELY(plain->letter_case > LOWEST_WEIGHT)) {
      run_put(&cases, letter_count - run_start, false);
      put_byte(&cases, plain->letter_case);
      run_start = letter_count + 1;
    } else if (UNLIKELY(!traits)) {
      return false;
    }
    letters[letter_count] = plain->letter;
    positions[at] = plain->position;
    letter_count += traits & IS_LETTER;
    recent = recent << TRAIT_BITS | traits;
    skipped += (recent & SKIPPED_MASK) == SKIPPED;
  }
  put_span(sink, span_of(letters, letter_count));
  put_byte(sink, LEVEL_END);
  run_put(sink, letter_count - (tables.skips_in_runs ? skipped : 0), true);
  put_span(sink, span_of(cases.bytes, cases.size));
  run_put(sink, letter_count - run_start, true);
  put_span(sink, span_of(positions, size));
  put_byte(sink, LEVEL_END);
  return true;
}

/* Writes text that a NUL follows. The parts between its own NULs are compared in turn. */
static void strings_put(Sink *sink, const uint8_t *text, size_t size) {
  KeyScratch scratch;
  Element *elements = key_scratch_start(&scratch, 2 * size * sizeof *elements);
  for (const uint8_t *start = text, *end = text + size; text <= end; text++) {
    bool is_plain =
        text == start && size && plain_string_put(sink, text, size, (uint8_t *)elements);
    text = is_plain ? end : string_put(sink, text, elements);
    put_byte(sink, text < end);
  }
  key_scratch_end(&scratch);
}

/* Writes the letters of the elements that start before `stop`, if they come to `limit` bytes. Else
 * gives false. */
static bool first_letters_put(Sink *sink, const uint8_t *text, const uint8_t *stop, size_t limit) {
  size_t start = sink->size;
  while (text < stop && *text && sink->size - start < limit) {
    Element element = next_element(&text);
    if (is_backward(element, LETTERS))
      break;
    letters_put(sink, LETTERS, element);
  }
  bool is_enough = sink->size - start >= limit;
  sink->size = is_enough ? sink->size : start;
  return is_enough;
}

/* The text as it is compared, followed by a NUL. */
static Span comparable_copy(KeyScratch *scratch, const Ordering *ordering, const Key *key,
                            Span text) {
  /* Folding can make a character of two bytes one of three. */
  uint8_t *copy = key_scratch_start(scratch, (size_t)text.size + text.size / 2 + 1);
  size_t size = 0;
  if (key->folds || key->ignored) {
    for (FoldedBytes bytes = folded_bytes(text); folded_bytes_remain(&bytes);) {
      copy[size] = folded_bytes_next(&bytes, ordering, key);
      size += !(ordering->classes[copy[size]] & key->ignored);
    }
  } else {
    memcpy(copy, text.bytes, size = text.size);
  }
  copy[size] = '\0';
  return span_of(copy, size);
}

/* Writes at least `key_limit` bytes of the key's start, if the text's start is enough for that. */
static bool key_start_put(Sink *sink, const Ordering *ordering, const Key *key, Span text) {
  size_t limit = ordering->key_limit, size = LESSER(text.size, 2 * limit + LONGEST_ELEMENT);
  if (!limit || text.size < limit || tables.levels[LETTERS].has_position)
    return false;
  KeyScratch scratch;
  Span copy = comparable_copy(&scratch, ordering, key, span_of(text.bytes, size));
  size_t doubtful = size < text.size ? LESSER(copy.size, LONGEST_ELEMENT) : 0;
  bool is_enough = first_letters_put(sink, copy.bytes, copy.bytes + copy.size - doubtful, limit);
  key_scratch_end(&scratch);
  return is_enough;
}

void collated_key_put(Sink *sink, const Ordering *ordering, const Key *key, Span text) {
  size_t start = sink->size;
  if (!key_start_put(sink, ordering, key, text)) {
    KeyScratch scratch;
    Span copy = comparable_copy(&scratch, ordering, key, text);
    strings_put(sink, copy.bytes, copy.size);
    key_scratch_end(&scratch);
  }
  if (key->descending && sink->size <= sink->room)
    for (uint8_t *at = sink->bytes + start, *end = sink->bytes + sink->size; at < end; at++)
      *at = (uint8_t) ~*at;
}

static void common_character_add(uint8_t byte) {
  const uint8_t text[] = {byte, 0}, *at = text;
  Element element = element_read(&tables.collation, &at);
  for (uint32_t index = 0; index < tables.collation.level_count; index++) {
    Span weights = weights_of(element, index);
    if (weights.size > 1 &&
        (!tables.levels[index].is_coded || weights.size > unit_size(weights.bytes[0])))
      return;
  }
  tables.common[byte] = COMMON | element >> RULE_SET_SHIFT << RULE_SET_SHIFT | byte;
  tables.ascii_only[byte] = tables.collation.by_first_byte[byte] < 0;
}

static void level_prepare(Level *level, uint32_t index) {
  uint64_t packed[128] = {0};
  for (uint8_t byte = 0; byte < 128; byte++) {
    if (tables.common[byte])
      packed[byte] = pack(weights_of(tables.common[byte], index));
    uint8_t code = code_of(level, packed[byte]);
    if (packed[byte] && code % 2) {
      uint64_t *place = level->known + code / 2;
      memmove(place + 1, place, (level->known_count++ - code / 2U) * sizeof *place);
      *place = packed[byte];
    }
  }
  for (uint8_t byte = 0; byte < 128; byte++)
    if (packed[byte])
      level->common[byte] = level->is_coded ? code_of(level, packed[byte]) : packed[byte] >> 56;
}

static bool has_usual_levels(void) {
  const Level *levels = tables.levels;
  return tables.collation.level_count == USUAL_LEVELS && !levels[LETTERS].has_position &&
         !levels[ACCENTS].is_coded && !levels[CASES].is_coded && levels[POSITIONS].has_position;
}

static void plain_character_add(uint8_t byte) {
  Element element = tables.common[byte];
  Plain plain = {IS_PLAIN, tables.levels[LETTERS].common[byte], tables.levels[CASES].common[byte],
                 tables.levels[POSITIONS].common[byte]};
  uint8_t accent = tables.levels[ACCENTS].common[byte];
  bool backward = is_backward(element, ACCENTS);
  if (!plain.position || is_backward(element, LETTERS) || is_backward(element, CASES) ||
      is_backward(element, POSITIONS))
    return;
  plain.traits |= (plain.letter ? IS_LETTER : 0) | (backward ? IS_BACKWARD : 0);
  if (plain.letter ? accent == LOWEST_WEIGHT && plain.letter_case
                   : !accent && !plain.letter_case && backward)
    tables.plain[byte] = plain;
}

/* Whether the keys of two short texts compare as strcoll says. */
static bool agrees_with_strcoll(const char *first, const char *second) {
  uint8_t keys[2][1024 + PADDING] = {{0}};
  Sink a = {keys[0], 0, 1024}, b = {keys[1], 0, 1024};
  strings_put(&a, (const uint8_t *)first, strlen(first));
  strings_put(&b, (const uint8_t *)second, strlen(second));
  int ours = memcmp(keys[0], keys[1], sizeof keys[0]), theirs = strcoll(first, second);
  return (ours < 0) == (theirs < 0) && (ours > 0) == (theirs > 0);
}

/* The tables are private to the C library, which may change their layout or how it reads them.
 * The pairs differ in letters, case, punctuation, accents, contractions, expansions and scripts.
 * strcoll takes any bytes, so they serve in other encodings than UTF-8 too. */
static void prove_against_strcoll(void) {
  static const char *const PAIRS[][2] = {
      {"a", "B"},     {"Z", "y"},      {"ab", "aB"}, {"9", "a"}, {"a-c", "ab"},
      {"a b", "a_b"}, {"12a", "1.2a"}, {"é", "f"},   {"é", "E"}, {"côte", "coté"},
      {"ch", "cz"},   {"aßa", "assb"}, {"ω", "Α"},   {"я", "Б"}, {"\xe9", "\xc0"},
  };
  for (size_t i = 0; i < sizeof PAIRS / sizeof *PAIRS; i++)
    if (!agrees_with_strcoll(PAIRS[i][0], PAIRS[i][1]))
      fatal("cannot follow this C library's collation; to sort by bytes, set LC_ALL=C and give no "
            "--locale");
}

bool collated_keys_prepare(void) {
  memset(&tables, 0, sizeof tables);
  tables.collation = collation_load();
  uint32_t level_count = tables.collation.level_count;
  if (level_count == 0)
    return false;
  if (level_count > MAX_LEVELS)
    fatal("the locale collates at %u levels, and the limit is %d", level_count, MAX_LEVELS);
  for (uint32_t index = 0; index < level_count; index++) {
    Level *level = &tables.levels[index];
    level->has_position = element_rule(&tables.collation, 0, index) & RULE_POSITION;
    level->is_coded = index == 0 || level->has_position;
  }
  for (int byte = '\t'; byte <= '~'; byte++)
    if ((byte <= '\r' || byte >= ' ') && stands_alone(&tables.collation, (uint8_t)byte))
      common_character_add((uint8_t)byte);
  for (uint32_t index = 0; index < level_count; index++)
    level_prepare(&tables.levels[index], index);
  if (has_usual_levels())
    for (uint8_t byte = 0; byte < 128; byte++)
      plain_character_add(byte);
  tables.skips_in_runs = true;
  tables.skips_in_runs = agrees_with_strcoll("12a", "1.2a");
  prove_against_strcoll();
  return true;
}
