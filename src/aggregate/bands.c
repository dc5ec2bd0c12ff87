/* Ordering a batch's rows by magnitude, and lifting each band from copies of its columns. */
#include "aggregate/bands.h"

enum {
  NARROW_LIMBS = 8, /* a column of no more gains nothing from bands */
  BAND_LIMBS = 1024 /* a band takes in the next magnitude while its rows have no more in all */
};

static bool is_wide_sum(const Lifted *whole, const Accumulator *accumulator) {
  Vector *vector =
      accumulator->kind == ACCUMULATOR_SUM ? &whole->columns[accumulator->column] : NULL;
  return vector && vector->has_strings && !vector->exact.words &&
         vector_range(vector).count > NARROW_LIMBS;
}

/* A number's magnitude is the limb of its last digit or bit, which is near enough to its first. */
static int last_limb(Number number, bool binary) {
  return number.kind == NUMBER_FINITE && number.digits
             ? limb_of(number.exponent, places_in_limb(binary))
             : 0;
}

/* For each row, the magnitude of its numbers that is furthest from 0. NULL if no sum is wide. */
static int *find_magnitudes(const Lifted *whole) {
  const Aggregation *aggregation = whole->aggregation;
  int *magnitudes = NULL;
  for (uint32_t i = 0; i < aggregation->folded; i++) {
    if (!is_wide_sum(whole, &aggregation->accumulators[i]))
      continue;
    Vector *vector = &whole->columns[aggregation->accumulators[i].column];
    const Number *numbers = vector_numbers(vector, USE_ARITHMETIC);
    if (!magnitudes)
      magnitudes = memset(TAKE(whole->worker, int, whole->count), 0, whole->count * sizeof(int));
    for (size_t row = 0; row < whole->count; row++) {
      int magnitude = last_limb(numbers[row], type_is_float(vector->storage));
      if (magnitude * magnitude > magnitudes[row] * magnitudes[row])
        magnitudes[row] = magnitude;
    }
  }
  return magnitudes;
}

typedef struct {
  uint32_t *rows; /* by magnitude, and then in order */
  uint32_t *ends; /* among them, of each magnitude from the least */
  size_t magnitudes;
} RowOrder;

static RowOrder order_rows(Worker *worker, const int *magnitudes, size_t count) {
  int least = 0, greatest = 0;
  for (size_t row = 0; row < count; row++)
    least = LESSER(least, magnitudes[row]), greatest = GREATER(greatest, magnitudes[row]);
  RowOrder order = {TAKE(worker, uint32_t, count), .magnitudes = (size_t)(greatest - least) + 1};
  size_t size = (order.magnitudes + 1) * sizeof(uint32_t);
  order.ends = memset(arena_take(&worker->scratch, size), 0, size);
  for (size_t row = 0; row < count; row++)
    order.ends[magnitudes[row] - least + 1]++;
  worker->backend->inclusive_sum(worker, order.ends, order.magnitudes);
  for (size_t row = 0; row < count; row++)
    order.rows[order.ends[magnitudes[row] - least]++] = (uint32_t)row;
  return order;
}

/* Gives the magnitude after the band that begins at `first`. */
static size_t band_end(const RowOrder *order, size_t first, size_t start) {
  size_t end = first + 1;
  while (end < order->magnitudes && (order->ends[end] - start) * (end + 1 - first) <= BAND_LIMBS)
    end++;
  return end;
}

static void select_column(Lifted *band, const Lifted *whole, uint32_t column,
                          const uint32_t *rows) {
  if (column == NONE || band->columns[column].worker)
    return;
  Vector *from = &whole->columns[column], *to = &band->columns[column];
  Strings strings = vector_strings(from);
  Span *spans = TAKE(band->worker, Span, band->count);
  for (size_t i = 0; i < band->count; i++)
    spans[i] = string_at(&strings, rows[i]);
  *to = vector_of_strings(band->worker, band->count, from->input, strings_of(spans), from->storage,
                          from->is_ours);
  to->is_checked = from->is_checked, to->column = from->column;
}

static Lifted lift_band(const Lifted *whole, const uint32_t *rows, size_t count) {
  const Aggregation *aggregation = whole->aggregation;
  Worker *worker = whole->worker;
  size_t size = aggregation->plan->input.columns.count * sizeof(Vector);
  worker_charge(worker, size);
  uint8_t *bare = whole->bare ? TAKE(worker, uint8_t, count) : NULL;
  uint32_t *places = TAKE(worker, uint32_t, count), *hashes = TAKE(worker, uint32_t, count);
  Lifted band = {aggregation,
                 worker,
                 memset(arena_take(&worker->host_scratch, size), 0, size),
                 bare,
                 count,
                 .rows = {whole->rows.first, whole->rows.step, places},
                 .is_out_of_order = true};
  for (size_t i = 0; i < count; i++) {
    places[i] = whole->rows.selection ? whole->rows.selection[rows[i]] : rows[i];
    if (bare)
      bare[i] = whole->bare[rows[i]];
    if (aggregation->key_count)
      hashes[i] = whole->keys.hashes[rows[i]];
  }
  if (aggregation->key_count)
    band.keys = (Keys){worker_select(worker, whole->keys.texts, TEXT_WORDS, rows, count), hashes,
                       whole->keys.has_long_texts};
  for (uint32_t i = 0; i < aggregation->folded; i++)
    select_column(&band, whole, aggregation->accumulators[i].column, rows);
  lift_feeds(&band);
  return band;
}

static bool has_fault(Worker *worker) {
  worker_tally(worker);
  return worker->fault != NO_FAULT || worker->has_refused;
}

/* Gives none unless there are several. A fault is left for the whole batch to find, which alone
 * can tell the first. */
static Bands lift_bands(const Lifted *whole, const int *magnitudes) {
  Worker *worker = whole->worker;
  RowOrder order = order_rows(worker, magnitudes, whole->count);
  Bands bands = {TAKE_ON_HOST(worker, Lifted, order.magnitudes), 0};
  for (size_t first = 0, start = 0, end; start < whole->count; start = order.ends[first - 1]) {
    while (order.ends[first] == start)
      first++;
    first = band_end(&order, first, start), end = order.ends[first - 1];
    if (end - start == whole->count)
      return bands;
    bands.each[bands.count++] = lift_band(whole, order.rows + start, end - start);
  }
  if (has_fault(worker))
    worker->fault = NO_FAULT, bands.count = 0;
  return bands;
}

Bands lift_in_bands(const Aggregation *aggregation, Batch *batch, RowNumbers rows) {
  Worker *worker = batch->worker;
  Lifted *whole = TAKE_ON_HOST(worker, Lifted, 1);
  *whole = (Lifted){aggregation,       worker,      batch->columns, batch->rows.bare,
                    batch->rows.count, .rows = rows};
  bool takes_any_order =
      !aggregation->adjacent && !aggregation->ordered && !collection_count(aggregation);
  const int *magnitudes =
      takes_any_order && !worker->backend->is_gpu ? find_magnitudes(whole) : NULL;
  if (magnitudes && !has_fault(worker)) {
    whole->keys = lift_keys(aggregation, batch);
    Bands bands = lift_bands(whole, magnitudes);
    if (bands.count)
      return bands;
  }
  *whole = lift_batch(aggregation, batch, rows);
  return (Bands){whole, 1};
}
