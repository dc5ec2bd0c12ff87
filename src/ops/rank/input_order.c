#include "ops/rank/input_order.h"

#include "backend/cpu/cpu.h"
#include "exec/device.h"

#include <stdlib.h>

enum {
  WORD = sizeof(uint64_t),
  USUAL_RANGE = 32 << 20, /* bytes of ranks in a bin; the cache holds much of that */
  MAX_BINS = 256
};

static size_t words_size(const RankOrder *order) {
  return (order->end - order->first) * order->ranking->rank_words * WORD + PADDING;
}

void rank_order_open(RankOrder *order, Ranking *ranking, size_t memory, uint64_t first,
                     uint64_t end) {
  *order = (RankOrder){ranking, memory, first, .end = end};
  if (words_size(order) <= memory || end - first < 2) {
    order->words = cpu_reserve(words_size(order));
    return;
  }
  /* Ranges are powers of two, so up to half of the bins may go unused. */
  size_t wanted = 2 * (words_size(order) / LESSER(memory, USUAL_RANGE) + 1);
  bins_open(&order->bins, cpu_team(ranking->loading.plan), memory, LESSER(wanted, MAX_BINS));
  while ((end - first - 1) >> order->shift >= order->bins.count)
    order->shift++;
}

void rank_order_add(RankOrder *order, const Lane *lane, const uint64_t *records, size_t count) {
  size_t stride = order->ranking->rank_words, step = 1 + stride;
  uint64_t *words = order->words, first = order->first;
  for (size_t i = 0; i < count; i++, records += step) {
    if (words) {
      PREFETCH_IF(i + LOOKAHEAD < count, words + (records[LOOKAHEAD * step] - first) * stride);
      for (size_t k = 0; k < stride; k++)
        words[(*records - first) * stride + k] = records[1 + k];
    } else {
      uint8_t *copy =
          bins_claim(&order->bins, lane, (*records - first) >> order->shift, step * WORD);
      put_span(&(Sink){copy, 0, step * WORD}, span_of((const uint8_t *)records, step * WORD));
    }
  }
}

typedef struct {
  const Bins *bins;
  size_t bin;
  RankOrder *to;
} Moving;

static void move_chain(Lane *lane, void *context) {
  const Moving *job = context;
  Buffer buffer = {0};
  for (BinCursor cursor = {job->bin, lane->index, .end_lane = lane->index + 1};
       bins_have_more(job->bins, &cursor);) {
    Bytes records = bins_read(job->bins, &cursor, &buffer);
    rank_order_add(job->to, lane, (const uint64_t *)records.bytes,
                   records.size / WORD / (1 + job->to->ranking->rank_words));
  }
  free(buffer.bytes);
}

void rank_order_write(RankOrder *order) {
  Ranking *ranking = order->ranking;
  Team *team = cpu_team(ranking->loading.plan);
  if (order->words) {
    write_ranked(ranking, team, (Ranks){NULL, order->words, ranking->rank_words},
                 order->end - order->first, 0);
    cpu_release(order->words, words_size(order));
    return;
  }
  bins_seal(&order->bins);
  uint64_t range = (uint64_t)1 << order->shift;
  for (uint64_t bin = 0, first = order->first; first < order->end; bin++, first += range) {
    RankOrder part;
    rank_order_open(&part, ranking, order->memory, first, LESSER(first + range, order->end));
    team_run(team, team->lane_count, move_chain, &(Moving){&order->bins, bin, &part});
    rank_order_write(&part);
  }
  bins_close(&order->bins);
}
