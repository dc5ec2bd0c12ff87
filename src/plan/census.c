/* The rules by which classes of values clash. */
#include "plan/census.h"

#include "base/quote.h"

uint32_t census_wanted(const Census *census) {
  uint32_t seen = census->seen;
  return census->watched & ~seen & ~(seen & CLASS_KINDS ? (uint32_t)CLASS_KINDS : 0);
}

FaultKind census_add(Census *census, uint32_t classes, Span word) {
  uint32_t news = classes & census->watched & ~census->seen, all = census->seen | news;
  if (__builtin_popcount(all & CLASS_SIGNS) > 1)
    return FAULT_SECOND_SIGN;
  if ((all & CLASS_KINDS) == CLASS_KINDS)
    return FAULT_NOT_A_TIME;
  if (news & CLASS_MISSING_WORD)
    memcpy(census->word, word.bytes, LESSER(word.size, sizeof census->word - 1));
  census->seen = all;
  return (all & CLASS_WORDS) == CLASS_WORDS ? FAULT_AMBIGUOUS_WORD : FAULT_NONE;
}

const char *census_trouble(const Census *census, FaultKind fault, const char *holder) {
  static const char *const SIGNS[] = {"", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9", "%"};
  uint32_t seen = census->seen;
  if (fault == FAULT_SECOND_SIGN)
    return formatted("%s has another sign than the %s before it, so the amounts do not compare",
                     holder, SIGNS[seen & CLASS_SIGNS ? trailing_zeros(seen & CLASS_SIGNS) : 0]);
  if (fault == FAULT_NOT_A_TIME)
    return formatted("%s does not go with the %s before it", holder,
                     seen & CLASS_TIME ? "times" : "numbers");
  return formatted("%s stands among other text; if it means no value, use --na %s, and else mark "
                   "the column :s, or in an expression compare it with ''",
                   quoted_string(census->word), shell_quoted(census->word));
}
