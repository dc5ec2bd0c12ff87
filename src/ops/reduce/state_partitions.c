/* Dealing serialized states into partitions, and reading each partition into a table. One whose
 * table would be too large, for the number or the width of its states, is divided again. */
#include "ops/reduce/state_partitions.h"

#include "aggregate/serialized.h"
#include "base/fatal.h"
#include "exec/device.h"
#include "exec/stats.h"
#include "ops/reduce/group_rows.h"
#include "spill/partitions.h"

#include <stdlib.h>

enum {
  LEAST_PARTITIONS = 16,
  MAX_PARTITIONS = 1024, /* beyond which dealing states misses the cache */
  USUAL_CHUNK = 16 << 10,
  USUAL_PARTITION = 4, /* batches' worth of states */
  TABLES_PART = 3,     /* of what is left of the budget, while partitions are finished */
  TABLE_GROWTH = 16,   /* times the bytes of its partition, beyond which it must hold an outlier */
  LEAST_TABLE = 512 << 10,
  LISTING_LEAD = 1024 /* bytes */
};

/* One division of some states. Each has a hash of its own. */
typedef struct {
  SpillPartitions *partitions;
  HashSeed seed;
} Division;

struct StatePartitions {
  const ReducePlan *plan;
  Budget budget;
  Division first;
  _Atomic size_t table_bytes, groups, widest_state; /* of the tables that were added */
};

static Division divide(HashSeed earlier, size_t memory, size_t wanted) {
  HashSeed seed = {{scramble(earlier.words[0] + 1), scramble(earlier.words[1] + 1)}};
  wanted = LESSER(GREATER(wanted, LEAST_PARTITIONS), MAX_PARTITIONS);
  memory = LESSER(memory, wanted * (USUAL_CHUNK + USUAL_CHUNK / 4) * cpu_executor()->worker_count);
  return (Division){partitions_open(memory, wanted), seed};
}

StatePartitions *state_partitions_open(const ReducePlan *plan, const Executor *executor,
                                       uint64_t states, size_t state_size) {
  StatePartitions *all = allocate(1, sizeof *all);
  all->plan = plan, all->budget = budget_take(host_budget(), 1);
  size_t wanted = states * state_size / (USUAL_PARTITION * executor->batch_size);
  all->first = divide(hash_seed(), budget_left(&all->budget), wanted);
  size_t chunks = (size_t)partitions_count(all->first.partitions) * USUAL_CHUNK *
                  GREATER(executor->worker_count, cpu_executor()->worker_count);
  if (budget_left(&all->budget) > 2 * chunks && budget_reserve(&all->budget, chunks))
    partitions_keep(all->first.partitions, &all->budget);
  partitions_admit(all->first.partitions, executor);
  return all;
}

/* Deals the whole states at the start of some bytes in host memory, and gives their size. */
static size_t deal(const Division *division, Worker *worker, Bytes states) {
  unsigned count = partitions_count(division->partitions);
  size_t at = 0;
  for (size_t size; (size = item_size(states.bytes + at)) <= states.size - at; at += size) {
    uint32_t hash = text_hash(text_of(serialized_name(states.bytes + at)), division->seed);
    partitions_add(division->partitions, worker, (uint64_t)hash * count >> 32,
                   span_of(states.bytes + at, size));
  }
  return at;
}

/* The end of a worker's buffer, which no piece of input reaches: half a batch. */
static size_t spare_size(const Worker *worker) { return (worker->buffer_size - HEADROOM) / 3; }

/* The bytes that a worker takes at a time: within a CPU's cache, or enough to repay launches. */
static size_t slice_size(const Worker *worker) {
  return (worker->backend->is_gpu ? 8 : 2) * spare_size(worker);
}

static void deal_from_gpu(const Division *division, Worker *worker, Bytes rest) {
  for (size_t room = spare_size(worker); rest.size;) {
    size_t size = LESSER(room, rest.size);
    uint8_t *copy = size <= spare_size(worker) ? worker->buffer + worker->buffer_size - size
                                               : TAKE_ON_HOST(worker, uint8_t, size);
    worker_download(worker, copy, rest.bytes, size);
    size_t dealt = deal(division, worker, (Bytes){copy, size});
    rest = (Bytes){rest.bytes + dealt, rest.size - dealt};
    room = dealt ? spare_size(worker) : 2 * room + ITEM_HEADER;
  }
}

void state_partitions_add(StatePartitions *all, Worker *worker, const Table *table) {
  size_t groups = table_groups(table), state_size = table_state_size(table, NULL);
  size_t slice = slice_size(worker) / (state_size + table_text_size(table) / (groups + 1)) + 1;
  Scratch outer = worker_set_scratch_aside(worker);
  for (size_t start = 0; start < groups; start += slice) {
    worker_clear(worker);
    Bytes states = serialize_states(table, worker, FIRST_GROUP + start,
                                    LESSER(slice, groups - start), &worker->scratch, NULL);
    if (worker->backend->is_gpu)
      deal_from_gpu(&all->first, worker, states);
    else
      deal(&all->first, worker, states);
  }
  worker_restore_scratch(worker, outer);
  all->table_bytes += table_size(table);
  all->groups += groups;
  if (state_size > all->widest_state)
    all->widest_state = state_size;
}

/* Lists states that lie in host memory, at their places on the worker's device. */
static void list_states(Buffer *list, Worker *worker, Bytes states) {
  const uint8_t *place = worker_view(worker, states.bytes, states.size);
  Item *first = (Item *)buffer_reserve(list, states.size / ITEM_HEADER * sizeof(Item)),
       *end = first;
  for (size_t at = 0; at < states.size; at += item_size(states.bytes + at)) {
    __builtin_prefetch(states.bytes + at + LISTING_LEAD);
    *end++ = place + at;
  }
  list->size += (size_t)(end - first) * sizeof(Item);
}

/* Lists a slice of states. Those for a GPU are gathered in the worker's buffer on their way. */
static const Item *read_states(const SpillPartitions *partitions, Worker *worker,
                               PartitionCursor *cursor, Buffer *list) {
  size_t size = list->size = 0, gathered = 0;
  while (size <= slice_size(worker) && partitions_have_more(partitions, cursor)) {
    Bytes chunk = partitions_read(partitions, worker, cursor);
    size += chunk.size;
    if (!worker->backend->is_gpu || chunk.size > worker->buffer_size) {
      list_states(list, worker, chunk);
      continue;
    }
    if (gathered + chunk.size > worker->buffer_size)
      list_states(list, worker, (Bytes){worker->buffer, gathered}), gathered = 0;
    memcpy(worker->buffer + gathered, chunk.bytes, chunk.size), gathered += chunk.size;
    arena_clear(&worker->host_scratch);
  }
  list_states(list, worker, (Bytes){worker->buffer, gathered});
  return (const Item *)worker_view(worker, list->bytes, list->size);
}

/* Gives false, and leaves the rest, once the table would take more than `limit` bytes. */
static bool read_partition(const SpillPartitions *partitions, size_t partition, Worker *worker,
                           Table *table, size_t limit) {
  Buffer list = {0};
  bool fits = true;
  for (PartitionCursor cursor = partitions_cursor(partitions, partition);
       fits && partitions_have_more(partitions, &cursor);) {
    worker_clear(worker);
    const Item *items = read_states(partitions, worker, &cursor, &list);
    fits = table_import_within(table, worker, items, BUFFER_COUNT(list, Item), false, limit);
  }
  buffer_free(&list);
  return fits;
}

static void close_all(StatePartitions *all) {
  partitions_close(all->first.partitions), budget_close(&all->budget), free(all);
}

typedef struct {
  const StatePartitions *all;
  Table **tables;
} Moving;

static void move_partition(Worker *worker, size_t partition, void *context) {
  const Moving *job = context;
  Table **table = &job->tables[worker->index];
  if (!*table)
    *table = table_open(&job->all->plan->aggregation, worker, false);
  read_partition(job->all->first.partitions, partition, worker, *table, SIZE_MAX);
}

bool state_partitions_move(StatePartitions *all, Executor *executor, Table **tables, size_t room) {
  SpillPartitions *partitions = all->first.partitions;
  partitions_admit(partitions, executor);
  if (GREATER(all->table_bytes, 2 * all->groups * all->widest_state) > room)
    return false;
  partitions_seal(partitions);
  executor_for(executor, partitions_count(partitions), move_partition, &(Moving){all, tables});
  close_all(all);
  return true;
}

typedef struct {
  Executor *executor;
  GroupRows rows;
  Budget budget;
  Table **tables; /* for each worker, or NULL */
} Finisher;

typedef struct {
  Finisher *finisher;
  Division division;
  uint64_t whole_size; /* of the partition that it divides */
  bool *is_left;       /* for each partition, whether it must be divided */
} Finishing;

/* A partition that dividing left whole has hardly more than one group. */
static size_t table_limit(const Finishing *job, uint64_t size) {
  const Executor *executor = job->finisher->executor;
  size_t share = budget_left(&job->finisher->budget) / executor->worker_count;
  size_t usual = GREATER(size, USUAL_PARTITION * executor->batch_size);
  return size == job->whole_size ? SIZE_MAX
                                 : GREATER(LESSER(share, TABLE_GROWTH * usual), LEAST_TABLE);
}

static void finish_partition(Worker *worker, size_t partition, void *context) {
  const Finishing *job = context;
  Finisher *finisher = job->finisher;
  SpillPartitions *partitions = job->division.partitions;
  const ReducePlan *plan = finisher->rows.plan;
  uint64_t size = partitions_size(partitions, partition);
  Table **table = &finisher->tables[worker->index];
  if (!*table)
    *table = table_open(&plan->aggregation, worker, false);
  job->is_left[partition] =
      !read_partition(partitions, partition, worker, *table, table_limit(job, size));
  if (!job->is_left[partition]) {
    partitions_release(partitions, partition);
    Groups groups = {*table, table_groups(*table), NULL};
    size_t slice = slice_size(worker) / group_row_size(plan, *table) + 1;
    for (size_t start = 0; start < groups.count; start += slice) {
      worker_clear(worker);
      group_rows_add(&finisher->rows, &groups, worker, start, LESSER(slice, groups.count - start));
    }
  }
  table_clear(*table, worker);
}

typedef struct {
  const SpillPartitions *from;
  size_t partition;
  Division to;
} Dividing;

static void divide_chain(Worker *worker, size_t filler, void *context) {
  const Dividing *job = context;
  PartitionCursor cursor = {job->partition, (unsigned)filler, .end_worker = (unsigned)filler + 1};
  for (; partitions_have_more(job->from, &cursor); worker_clear(worker))
    deal(&job->to, worker, partitions_read(job->from, worker, &cursor));
}

static void close_tables(Finisher *finisher) {
  for (unsigned i = 0; i < finisher->executor->worker_count; i++)
    table_close(finisher->tables[i]), finisher->tables[i] = NULL;
}

static void finish_division(Finisher *finisher, Division division, uint64_t whole_size) {
  size_t count = partitions_count(division.partitions);
  Finishing job = {finisher, division, whole_size, allocate(count, sizeof(bool))};
  sorter_fill(finisher->rows.sorter, count, finish_partition, &job);
  close_tables(finisher);
  for (size_t partition = 0; partition < count; partition++) {
    if (!job.is_left[partition])
      continue;
    stats_method("hash partitions, divided again");
    uint64_t size = partitions_size(division.partitions, partition);
    Dividing dividing = {division.partitions, partition,
                         divide(division.seed, budget_left(host_budget()),
                                TABLE_GROWTH * size / table_limit(&job, size))};
    executor_for(cpu_executor(), partitions_cursor(division.partitions, partition).end_worker,
                 divide_chain, &dividing);
    partitions_release(division.partitions, partition), partitions_seal(dividing.to.partitions);
    finish_division(finisher, dividing.to, size);
    partitions_close(dividing.to.partitions);
  }
  free(job.is_left);
}

void state_partitions_write(StatePartitions *all, Executor *executor) {
  stats_method("hash partitions"), stats_phase("finish", 0);
  partitions_seal(all->first.partitions), budget_give_back(&all->budget, 1);
  Finisher finisher = {executor, .budget = budget_take(&executor->budget, TABLES_PART),
                       .tables = allocate(executor->worker_count, sizeof(Table *))};
  group_rows_open(&finisher.rows, all->plan, executor);
  finish_division(&finisher, all->first, UINT64_MAX);
  close_all(all), budget_close(&finisher.budget), free(finisher.tables);
  group_rows_write(&finisher.rows);
}
