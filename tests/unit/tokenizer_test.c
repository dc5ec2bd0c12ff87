/* Runs the tokenizer's fuzz target on seeded tables, some sound and some damaged. */
#include "../fuzz/tokenizer.h"
#include "seeded.h"

enum { ROUNDS = 20000, ROOM = 1 << 16 };

static uint8_t input[ROOM];
static size_t size;

static void add(const char *text) {
  while (*text && size < ROOM)
    input[size++] = (uint8_t)*text++;
}

static void add_any(const char *bytes, int most) {
  for (int count = random_between(0, most); count > 0; count--)
    add((char[]){bytes[random_between(0, (int)strlen(bytes) - 1)], 0});
}

static void add_field(int longest) {
  add_any(" ", one_in(6) ? longest : 0);
  if (one_in(2)) {
    add_any("aaaaaaaaaaaaaaa1 \t\xe9", longest);
    add(one_in(20) ? "5\"" : "");
    return;
  }
  add("\"");
  for (int parts = random_between(0, 2); parts >= 0; parts--) {
    add_any(one_in(3) ? "a,;|\t \r\n" : "a", longest);
    add(parts ? "\"\"" : "\"");
  }
  add_any(" ", one_in(10) ? 2 : 0);
}

static void add_table(void) {
  static const char *const LINE_ENDS[] = {"\n", "\r\n", "\r"};
  const char *separators = one_in(2) ? "," : ",;\t| ", *line_end = LINE_ENDS[random_between(0, 2)];
  int longest = one_in(50) ? 700 : one_in(4) ? 70 : 6, width = random_between(1, 4);
  for (int rows = random_between(1, 20); rows > 0; rows--) {
    for (int field = one_in(10); field < width; field++) {
      add_field(longest);
      add_any(separators, one_in(20));
      add(field + 1 < width ? "," : "");
    }
    add(line_end);
  }
}

int main(void) {
  for (int round = 0; round < ROUNDS; round++) {
    for (size = 0; size < TOKENIZER_CHOICES; size++)
      input[size] = (uint8_t)random_word();
    add_table();
    for (int flaws = one_in(3) ? random_between(1, 9) : 0; flaws > 0; flaws--)
      input[random_word() % size] = (uint8_t) "\"\" \r\n,"[random_between(0, 6)];
    LLVMFuzzerTestOneInput(input, size);
  }
  return 0;
}
