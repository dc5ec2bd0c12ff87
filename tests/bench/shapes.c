/* Writes a table of a given shape, for sweep.py: the columns k, t and v1, v2...
 * usage: shapes ROWS GROUPS KEY_WIDTH COLUMNS HOT_PERCENT VALUES EXPONENTS SORTED
 * HOT_PERCENT of the rows have one key. A column has VALUES amounts, each scaled by one of
 * EXPONENTS negative powers of ten. With SORTED 1, keys and amounts ascend. t always does. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t below(uint64_t limit) {
  static uint64_t state;
  uint64_t z = state += 0x9e3779b97f4a7c15U;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return (z ^ z >> 31) % limit;
}

int main(int argc, char **argv) {
  enum { ROWS, GROUPS, KEY_WIDTH, COLUMNS, HOT_PERCENT, VALUES, EXPONENTS, SORTED, COUNT };
  uint64_t shape[COUNT];
  if (argc != 1 + COUNT)
    errx(2, "usage: shapes ROWS GROUPS KEY_WIDTH COLUMNS HOT_PERCENT VALUES EXPONENTS SORTED");
  for (int i = 0; i < COUNT; i++)
    shape[i] = strtoull(argv[1 + i], NULL, 10);
  printf("k,t");
  for (uint64_t column = 1; column <= shape[COLUMNS]; column++)
    printf(",v%" PRIu64, column);
  for (uint64_t row = 0; row < shape[ROWS]; row++) {
    uint64_t key = shape[SORTED] ? row * shape[GROUPS] / shape[ROWS] : below(shape[GROUPS]);
    printf("\nk%0*" PRIu64 ",%" PRIu64, (int)shape[KEY_WIDTH] - 1,
           below(100) < shape[HOT_PERCENT] ? 0 : key, 1000000000 + row);
    for (uint64_t column = 0; column < shape[COLUMNS]; column++) {
      uint64_t value = shape[SORTED] ? row * shape[VALUES] / shape[ROWS] : below(shape[VALUES]);
      printf(",%" PRIu64 ".%02" PRIu64, 10000 + value / 100, value % 100);
      if (shape[EXPONENTS] > 1)
        printf("e-%" PRIu64, below(shape[EXPONENTS]));
    }
  }
  return puts("") < 0 || fflush(stdout);
}
