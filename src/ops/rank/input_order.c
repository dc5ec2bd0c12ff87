/* Placing ranks by their indexes, in an array or first in partitions by range. */
#include "ops/rank/input_order.h"

#include "base/pages.h"
#include "exec/device.h"

enum {
  WORD = sizeof(uint64_t),
  USUAL_RANGE = 32 << 20, /* bytes of ranks in a partition; the cache holds much of that */
  MAX_PARTITIONS = 256
};

static size_t words_size(const RankOrder *order) {
  return (order->end - order->first) * order->ranking->rank_words * WORD + PADDING;
}

void rank_order_open(RankOrder *order, Ranking *ranking, size_t memory, uint64_t first,
                     uint64_t end) {
  *order = (RankOrder){ranking, memory, first, .end = end};
  if (words_size(order) <= memory || end - first < 2) {
    order->words = host_reserve(words_size(order));
    return;
  }
  /* Ranges are powers of two, so up to half of the partitions may go unused. */
  size_t wanted = 2 * (words_size(order) / LESSER(memory, USUAL_RANGE) + 1);
  order->partitions = partitions_open(memory, LESSER(wanted, MAX_PARTITIONS));
  while ((end - first - 1) >> order->shift >= partitions_count(order->partitions))
    order->shift++;
}

void rank_order_add(RankOrder *order, Worker *worker, const uint64_t *records, size_t count) {
  size_t stride = order->ranking->rank_words, step = 1 + stride;
  uint64_t *words = order->words, first = order->first;
  for (size_t i = 0; i < count; i++, records += step) {
    if (words) {
      PREFETCH_IF(i + LOOKAHEAD < count, words + (records[LOOKAHEAD * step] - first) * stride);
      for (size_t k = 0; k < stride; k++)
        words[(*records - first) * stride + k] = records[1 + k];
    } else {
      partitions_add(order->partitions, worker, (*records - first) >> order->shift,
                     span_of((const uint8_t *)records, step * WORD));
    }
  }
}

typedef struct {
  const SpillPartitions *partitions;
  size_t partition;
  RankOrder *to;
} Moving;

static void move_chain(Worker *worker, void *context) {
  const Moving *job = context;
  for (PartitionCursor cursor = {job->partition, worker->index, .end_worker = worker->index + 1};
       partitions_have_more(job->partitions, &cursor);) {
    worker_clear(worker);
    Bytes records = partitions_read(job->partitions, worker, &cursor);
    rank_order_add(job->to, worker, (const uint64_t *)records.bytes,
                   records.size / WORD / (1 + job->to->ranking->rank_words));
  }
}

void rank_order_write(RankOrder *order) {
  Ranking *ranking = order->ranking;
  Executor *executor = cpu_executor();
  if (order->words) {
    write_ranked(ranking, executor, (Ranks){NULL, order->words, ranking->rank_words},
                 order->end - order->first, 0);
    host_release(order->words, words_size(order));
    return;
  }
  partitions_seal(order->partitions);
  uint64_t range = (uint64_t)1 << order->shift;
  for (uint64_t partition = 0, first = order->first; first < order->end;
       partition++, first += range) {
    RankOrder part;
    rank_order_open(&part, ranking, order->memory, first, LESSER(first + range, order->end));
    executor_run(executor, executor->worker_count, move_chain,
                 &(Moving){order->partitions, partition, &part});
    rank_order_write(&part);
  }
  partitions_close(order->partitions);
}
