/* Seeded benchmark inputs. usage: gen KIND ROWS [SEED] > FILE
 * The bytes depend on the arguments alone, not on the number of threads. */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 1 << 16, ORDER_COLUMNS = 6, WIDE_COLUMNS = 200, PREFIX_BYTES = 1024 };

enum kind {
  /* CSV with the header id,account,city,amount,qty,ts */
  ORDERS, /* a million accounts, 400 cities */
  QUOTED, /* text is quoted, and holds separators and quotes */
  WIDE,   /* padded to 200 columns */
  FLOATS, /* amounts have 17 digits */
  HOT,    /* one account has nine rows in ten */
  EQUAL,  /* one account, one amount */
  RUNS,   /* accounts come in runs; qty is 1 in one row of a hundred, else 0 */
  DATED,  /* ts is in ISO 8601 */
  /* CSV with a header of its own */
  H2O, /* shaped as the group-by table of db-benchmark */
  /* lines */
  BRC,      /* station;temperature, 413 stations */
  LOG,      /* URLs */
  PREFIX,   /* URLs after a shared kilobyte */
  VERSIONS, /* package names with version numbers */
  NUMBERS,  /* numbers with exponents */
  NAMES,    /* pairs of words with capitals and accents, many repeated */
  /* little-endian binary */
  U64,
  F64,
  KINDS
};

static const char *const kind_names[KINDS] = {
    "orders", "quoted", "wide",   "floats",   "hot",     "equal", "runs", "dated", "h2o",
    "brc",    "log",    "prefix", "versions", "numbers", "names", "u64",  "f64"};

static uint64_t mix(uint64_t z) {
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ z >> 27) * 0x94d049bb133111ebull;
  return z ^ z >> 31;
}

static uint64_t next(uint64_t *state) { return mix(*state += 0x9e3779b97f4a7c15ull); }

/* Each writer below appends at p and returns the new end. */

static char *digits(char *p, uint64_t value, int width) {
  char reversed[20];
  int n = 0;
  do
    reversed[n++] = (char)('0' + value % 10);
  while (value /= 10);
  while (n < width)
    reversed[n++] = '0';
  while (n)
    *p++ = reversed[--n];
  return p;
}

static char *fixed(char *p, int64_t value, int64_t scale, int places) {
  if (value < 0)
    *p++ = '-', value = -value;
  p = digits(p, value / scale, 1), *p++ = '.';
  return digits(p, value % scale, places);
}

static char *word(char *p, uint64_t id) {
  uint64_t state = mix(id + 1);
  for (uint64_t n = 4 + next(&state) % 10; n--;)
    *p++ = (char)('a' + next(&state) % 26);
  return p;
}

static char *name(char *p, uint64_t id) {
  char *end = word(p, id);
  if (id % 2)
    *p += 'A' - 'a';
  return id % 7 ? end : stpcpy(end, "\xc3\xa9");
}

static char *account(char *p, enum kind kind, uint64_t row, uint64_t random) {
  uint64_t number = random % 1000000;
  if (kind == EQUAL || (kind == HOT && (random >> 32) % 10))
    number = 0;
  else if (kind == RUNS)
    number = row / 97;
  *p++ = 'A';
  return digits(p, number, 7);
}

static char *amount(char *p, enum kind kind, uint64_t random) {
  const int64_t e14 = 100000000000000;
  if (kind == FLOATS)
    return fixed(p, 100 * e14 + (int64_t)(random % (900 * e14)), e14, 14);
  return fixed(p, kind == EQUAL ? 1999 : (int64_t)(random % 10000000) - 2000000, 100, 2);
}

/* Months of 28 days will do, and spare the threads the C library's lock. */
static char *timestamp(char *p, uint64_t seconds) {
  uint64_t days = seconds / 86400;
  p = digits(p, 1965 + days / 336, 4), *p++ = '-';
  p = digits(p, 1 + days / 28 % 12, 2), *p++ = '-';
  p = digits(p, 1 + days % 28, 2), *p++ = 'T';
  p = digits(p, seconds / 3600 % 24, 2), *p++ = ':';
  p = digits(p, seconds / 60 % 60, 2), *p++ = ':';
  return digits(p, seconds % 60, 2);
}

static char *order(char *p, enum kind kind, uint64_t row, uint64_t *state) {
  p = digits(p, row, 1), *p++ = ',';
  if (kind == QUOTED) {
    *p++ = '"', p = account(p, kind, row, next(state)), p = stpcpy(p, "\",\"");
    uint64_t city = next(state) % 400;
    p = word(p, city), p = stpcpy(p, city % 4 ? ", north\"," : " \"\"old\"\"\",");
  } else {
    p = account(p, kind, row, next(state)), *p++ = ',';
    p = word(p, next(state) % 400), *p++ = ',';
  }
  p = amount(p, kind, next(state)), *p++ = ',';
  uint64_t quantity = 1 + next(state) % 99;
  p = digits(p, kind == RUNS ? quantity == 1 : quantity, 1), *p++ = ',';
  uint64_t seconds = 1700000000 + next(state) % 90000000;
  p = kind == DATED ? timestamp(p, seconds) : digits(p, seconds, 1);
  for (int column = ORDER_COLUMNS; kind == WIDE && column < WIDE_COLUMNS; column++)
    *p++ = ',', p = digits(p, next(state) % 1000, 1);
  return p;
}

static char *h2o_row(char *p, uint64_t *state) {
  const struct {
    const char *prefix;
    uint64_t values;
    int width;
  } columns[] = {{"id", 100, 3}, {"id", 100, 3},   {"id", 1000000, 10}, {"", 100, 1},
                 {"", 100, 1},   {"", 1000000, 1}, {"", 5, 1},          {"", 15, 1}};
  for (size_t at = 0; at < sizeof columns / sizeof *columns; at++) {
    p = stpcpy(p, columns[at].prefix);
    p = digits(p, 1 + next(state) % columns[at].values, columns[at].width), *p++ = ',';
  }
  return fixed(p, (int64_t)(next(state) % 100000000), 1000000, 6);
}

static char *url(char *p, uint64_t *state) {
  p = stpcpy(p, "https://www."), p = word(p, next(state) % 50), p = stpcpy(p, ".example/");
  p = word(p, next(state) % 2000), *p++ = '/';
  return digits(p, next(state) % 100000, 1);
}

static char *record(char *p, enum kind kind, uint64_t row, uint64_t *state) {
  switch (kind) {
  case H2O:
    p = h2o_row(p, state);
    break;
  case BRC:
    p = word(p, next(state) % 413), *p++ = ';';
    p = fixed(p, (int64_t)(next(state) % 1999) - 999, 10, 1);
    break;
  case LOG:
    p = url(p, state);
    break;
  case PREFIX:
    memset(p, 'x', PREFIX_BYTES);
    p = url(p + PREFIX_BYTES, state);
    break;
  case VERSIONS:
    p = word(p, next(state) % 2000);
    for (int part = 0; part < 3; part++)
      *p++ = part ? '.' : '-', p = digits(p, next(state) % 120, 1);
    p = stpcpy(p, ".tar.gz");
    break;
  case NUMBERS:
    p = fixed(p, (int64_t)(next(state) % 2000000000) - 1000000000, 100000000, 8);
    p = stpcpy(p, next(state) % 2 ? "e+" : "e-"), p = digits(p, next(state) % 30, 2);
    break;
  case NAMES:
    p = name(p, next(state) % 5000), *p++ = ' ', p = name(p, next(state) % 2000);
    break;
  case U64: {
    uint64_t value = next(state);
    return mempcpy(p, &value, sizeof value);
  }
  case F64: {
    double value = (double)(next(state) >> 11) * 0x1p-43;
    return mempcpy(p, &value, sizeof value);
  }
  default:
    p = order(p, kind, row, state);
  }
  *p++ = '\n';
  return p;
}

static void write_header(enum kind kind) {
  fputs("id,account,city,amount,qty,ts", stdout);
  for (int column = ORDER_COLUMNS; kind == WIDE && column < WIDE_COLUMNS; column++)
    printf(",c%d", column + 1);
  putchar('\n');
}

static enum kind kind_named(const char *name) {
  for (int kind = 0; kind < KINDS; kind++)
    if (!strcmp(name, kind_names[kind]))
      return kind;
  errx(2, "unknown kind: %s", name);
}

int main(int argc, char **argv) {
  if (argc < 3)
    errx(2, "usage: gen KIND ROWS [SEED]");
  enum kind kind = kind_named(argv[1]);
  uint64_t rows = (uint64_t)strtod(argv[2], NULL);
  uint64_t seed = argc > 3 ? strtoull(argv[3], NULL, 10) : 1;
  size_t longest_record = kind == WIDE || kind == PREFIX ? 1200 : 128;
  if (kind <= DATED)
    write_header(kind);
  else if (kind == H2O)
    puts("id1,id2,id3,id4,id5,id6,v1,v2,v3");
#pragma omp parallel
  {
    char *block = malloc(BLOCK_ROWS * longest_record);
    if (!block)
      err(2, "malloc");
#pragma omp for ordered schedule(static, 1)
    for (uint64_t first = 0; first < rows; first += BLOCK_ROWS) {
      uint64_t state = mix(mix(seed) + first);
      char *p = block;
      for (uint64_t row = first; row < rows && row < first + BLOCK_ROWS; row++)
        p = record(p, kind, row, &state);
#pragma omp ordered
      if (!fwrite(block, p - block, 1, stdout))
        err(2, "write");
    }
    free(block);
  }
  if (fclose(stdout))
    err(2, "write");
  return 0;
}
