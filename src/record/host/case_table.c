/* Flattens the case pairs of the C.UTF-8 locale into a CaseTable. */
#include "record/host/case_table.h"

#include "base/fatal.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <wctype.h>

enum { DOTTED_CAPITAL_I = 0x130, DOTLESS_SMALL_I = 0x131 };

/* Gives whether any character of the page has a case. As in Unicode's own folding, the two Turkish
 * letters stay apart from I. */
static bool read_page(CasePage *page, wint_t first, locale_t locale) {
  bool any = false;
  for (wint_t code = first; code < first + CASE_PAGE; code++) {
    wint_t upper = towupper_l(code, locale), lower = towlower_l(code, locale);
    wint_t folded = lower == code ? upper : towupper_l(lower, locale);
    int32_t *shifts = page->shifts[code - first];
    shifts[CASE_UPPER] = (int32_t)upper - (int32_t)code;
    shifts[CASE_LOWER] = (int32_t)lower - (int32_t)code;
    shifts[CASE_FOLDED] =
        code == DOTTED_CAPITAL_I || code == DOTLESS_SMALL_I ? 0 : (int32_t)folded - (int32_t)code;
    any |= upper != lower;
  }
  return any;
}

static CaseTable *table;

static void read_table(void) {
  locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  if (!locale)
    fatal("upper and lower case need the locale C.UTF-8: %s", strerror(errno));
  table = allocate(1, sizeof *table + (UINT8_MAX + 1) * sizeof(CasePage));
  uint32_t count = 1;
  for (uint32_t page = 0; page < CASED_CODES / CASE_PAGE && count <= UINT8_MAX; page++)
    if (read_page(&table->pages[count], page * CASE_PAGE, locale))
      table->page_of[page] = (uint8_t)count++;
  table->size = sizeof *table + count * sizeof(CasePage);
  freelocale(locale);
}

const CaseTable *case_table(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_table);
  return table;
}
