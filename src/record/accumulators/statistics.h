/* The steps that only cov, corr, skew, kurt, mad and distinct need. */
#pragma once

#include "record/accumulators/collected.h"

/* The decimal limbs that hold any number of a binary range exactly. */
RECORD_FN LimbRange decimal_range_of(LimbRange binary) {
  int low = limb_of(LESSER(binary.low, 0) * BINARY_LIMB_BITS, DECIMAL_LIMB_DIGITS);
  int high = GREATER(binary.low + binary.count, 0);
  LimbRange range = {low, high + high / 256 + 1 - low, false};
  return range;
}

/* Horner's rule, for the fraction and then for the whole part. `limbs` start as zeros. */
RECORD_FN void binary_to_decimal(const ExactColumn *from, size_t row, int64_t *limbs,
                                 LimbRange range) {
  const int64_t base = 1 << BINARY_LIMB_BITS;
  for (int place = from->range.low; place < 0; place++) {
    int64_t rest = limb_at(from, row, place);
    for (int k = -range.low; k-- > 0; rest %= base) {
      rest = rest * DECIMAL_LIMB + limbs[k];
      limbs[k] = rest / base;
    }
  }
  for (int place = from->range.low + from->range.count; place-- > 0;) {
    int64_t carry = limb_at(from, row, place);
    for (int k = -range.low; k < range.count; k++) {
      limbs[k] = limbs[k] * base + carry;
      carry = limb_carry(&limbs[k], false);
    }
  }
}

/* Copies the numbers that have a partner, and makes the others missing. The copy has their range,
 * or its decimal_range_of. */
typedef struct {
  ExactColumn from, partners, to;
} KeepPaired;

RECORD_HOT void keep_paired(const KeepPaired *job, size_t row, StepThread *thread) {
  (void)thread;
  bool is_paired = *column_traits(&job->partners, row) & TRAIT_PRESENT;
  bool converts = job->from.range.binary != job->to.range.binary;
  int64_t *limbs = column_limbs(&job->to, row);
  for (int k = 0; k < job->to.range.count; k++)
    limbs[k] = is_paired && !converts ? column_limbs(&job->from, row)[k] : 0;
  if (is_paired && converts)
    binary_to_decimal(&job->from, row, limbs, job->to.range);
  *column_traits(&job->to, row) = is_paired ? *column_traits(&job->from, row) : 0;
}

/* Copies sums to a range that has room for their carries, as normal limbs. */
typedef struct {
  ExactColumn from, to;
  bool are_counts; /* `from` has one limb, and no traits */
} CarrySums;

RECORD_HOT void carry_sum(const CarrySums *job, size_t row, StepThread *thread) {
  (void)thread;
  int64_t *limbs = column_limbs(&job->to, row);
  for (int k = 0; k < job->to.range.count; k++)
    limbs[k] = limb_at(&job->from, row, job->to.range.low + k);
  limbs_normalise(limbs, job->to.range);
  *column_traits(&job->to, row) =
      job->are_counts ? (uint64_t)TRAIT_PRESENT : *column_traits(&job->from, row);
}

/* The half of a group's sorted values that lies nearest to their median is a row of neighbours. A
 * binary search finds where it starts. */
typedef struct {
  uint64_t low, high; /* it starts from one to the other */
  uint64_t places[2]; /* the values to weigh next; once low is high, its first and last */
} HalfSearch;

/* Starts each search, or takes it one step on. */
typedef struct {
  Collection values;
  const uint32_t *groups;
  uint64_t whole_count; /* as in BracketQuantiles */
  bool is_larger;       /* of an even count, the half has one value more */
  ExactColumn balances; /* the two values weighed, less twice the median; at the start, no words */
  HalfSearch *searches;
} SearchHalves;

RECORD_HOT void search_half(const SearchHalves *job, size_t i, StepThread *thread) {
  const uint32_t *start = job->values.starts + job->groups[i];
  uint64_t count = job->whole_count ? job->whole_count : start[1] - start[0];
  uint64_t size = LESSER((count + 1 + job->is_larger) / 2, count);
  HalfSearch *search = &job->searches[i];
  if (!job->balances.words)
    search->low = 0, search->high = count - size;
  else if (search->low < search->high && column_sign(&job->balances, i) < 0)
    search->low = search->places[0] + 1;
  else
    search->high = search->places[0];
  bool is_open = search->low < search->high;
  search->places[0] = (search->low + search->high) / 2;
  search->places[1] = search->places[0] + size - !is_open;
  thread->tally.flags |= is_open ? FOUND_OPEN_SEARCH : 0;
}

/* The two values that each search asks for, or empty strings if its group has none. */
typedef struct {
  Collection values;
  const uint32_t *groups;
  const HalfSearch *searches;
  Span *lows, *highs;
} FetchSearched;

RECORD_HOT void fetch_searched(const FetchSearched *job, size_t i, StepThread *thread) {
  (void)thread;
  const uint32_t *start = job->values.starts + job->groups[i];
  job->lows[i] = job->highs[i] = span_of((const uint8_t *)start, 0);
  if (start[0] < start[1]) {
    job->lows[i] = item_payload(job->values.items[start[0] + job->searches[i].places[0]]);
    job->highs[i] = item_payload(job->values.items[start[0] + job->searches[i].places[1]]);
  }
}

/* For each segment of equal values, an item that sorts by its group and then by its first record,
 * with the value for its payload. */
typedef struct {
  const Item *items;
  const uint32_t *starts; /* of the segments */
  bool are_serialized;    /* and so of one group, whose number they lack */
  Item *firsts;
} ListFirsts;

RECORD_HOT void list_first(const ListFirsts *job, size_t segment, Sink *sink, StepThread *thread) {
  Item item = job->items[job->starts[segment]];
  Span value = item_payload(item);
  value.size -= 8;
  uint32_t group = job->are_serialized ? (uint32_t)FIRST_GROUP : item_group_number(item);
  size_t start = item_begin(sink);
  put_word(sink, group_number_bytes(group), GROUP_NUMBER_SIZE);
  put_word(sink, swap_bytes(load_word(value.bytes + value.size)), 8);
  put_span(sink, value);
  item_end(sink, start, GROUP_NUMBER_SIZE + 8, value.size, thread, &job->firsts[segment]);
}
