/* Estimating the rows and the distinct keys of a job. Each worker's table comes to hold most of the
 * keys, so it shrinks the data only if they are few beside that worker's rows. */
#include "ops/reduce/table_limit.h"

enum {
  CACHED_TABLE = 512 << 10,
  SMALL_JOB = 8 << 20, /* bytes of distinct states, which are never worth partitioning */
  LEAST_SHRINKING = 3,
  USUAL_LIMBS = 3,
  PIPE_ROWS = 4 << 20, /* for each worker, until the pipe has given more */
  PIPE_GROWTH = 4,
  MAX_GROUPS = 1 << 30 /* in all the tables, which may be merged */
};

uint64_t expected_rows(const Batch *batch) {
  uint64_t size = inputs_size(batch->plan->input.inputs);
  uint64_t kept = batch_position(batch) + batch->rows.count;
  if (size == UNKNOWN_SIZE)
    return GREATER(PIPE_GROWTH * kept, (uint64_t)PIPE_ROWS * batch->worker->peers);
  double rows = (double)size / (double)(batch->piece.size + 1) * (double)batch->row_count;
  double passing = (double)kept / (double)(batch->first_row + batch->row_count + 1);
  return GREATER((uint64_t)(rows * passing), kept);
}

/* The more keys a word has seen, the nearer it is to the top. This is right to about a sixteenth.
 */
static double count_keys(KeySketch *sketch, const uint32_t *hashes, size_t count) {
  for (size_t i = 0; i < count; i++)
    raise_shared(&sketch->greatest[hashes[i] % SKETCH_WORDS], hashes[i]);
  uint64_t gaps = 1, used = 0;
  for (size_t i = 0; i < SKETCH_WORDS; i++) {
    uint32_t greatest = __atomic_load_n(&sketch->greatest[i], __ATOMIC_RELAXED);
    gaps += ~greatest, used += greatest != 0;
  }
  if (used < SKETCH_WORDS / 2)
    return (double)used;
  return (double)SKETCH_WORDS * SKETCH_WORDS * UINT32_MAX / (double)gaps;
}

/* About the size of a state in a partition, where a sum has only its own limbs. */
static size_t narrow_state_size(const Aggregation *aggregation) {
  size_t words = KEY_WORDS;
  for (uint32_t i = 0; i < aggregation->folded; i++) {
    AccumulatorShape shape = accumulator_shape(aggregation->accumulators[i].kind);
    words += shape.words + (shape.has_limbs ? USUAL_LIMBS : 0);
  }
  return words * sizeof(uint64_t);
}

bool table_is_spent(KeySketch *sketch, const Table *table, const Batch *batch, const Lifted *lifted,
                    size_t share) {
  const Worker *worker = batch->worker;
  size_t groups = table_groups(table), state_size = table_state_size(table, lifted->feeds);
  size_t size = table_size_with(table, lifted->count, state_size);
  if (size > share || groups > MAX_GROUPS / worker->peers)
    return groups;
  /* A GPU hides the wait for its memory, and partitions would have to cross the bus twice. Narrow
   * states that the batch may add take no more than the batch does. */
  size_t narrow_size = LESSER(narrow_state_size(lifted->aggregation), state_size);
  if (worker->backend->is_gpu || size - lifted->count * narrow_size <= CACHED_TABLE)
    return false;
  /* A state of many columns misses the cache no less often in a partition. */
  if (narrow_size >= SMALL_PAGE)
    return false;
  double held = count_keys(sketch, lifted->keys.hashes, lifted->count) * (double)state_size;
  size_t dealt = expected_rows(batch) / worker->peers * narrow_size;
  return groups && held > SMALL_JOB && held * LEAST_SHRINKING > (double)dealt;
}
