/* The long texts of a table: dropping those out of use, and taking the rest to another device. */
#include "aggregate/table_private.h"

enum { LEAST_GARBAGE = 4 << 20 };

/* The offset of each Text in a state, the key's first; gives how many there are. */
static uint32_t find_texts(const Table *table, Worker *worker, uint32_t **offsets) {
  uint32_t count = 1;
  *offsets = TAKE_ON_HOST(worker, uint32_t, 1 + table->aggregation->folded);
  **offsets = 0;
  for (uint32_t accumulator = 0; accumulator < table->aggregation->folded; accumulator++)
    if (accumulator_is_pick(table->aggregation->accumulators[accumulator].kind))
      (*offsets)[count++] = pick_text_offset(table->placings[accumulator]);
  return count;
}

/* Copies the texts in use to a new arena, which starts with `room` bytes in one piece. */
static uint8_t *copy_texts(Table *table, Worker *worker, size_t room) {
  worker->backend->wait(worker);
  arena_free(&table->old_texts);
  arena_adopt(&table->old_texts, &table->texts);
  arena_make_room(&table->texts, room);
  uint8_t *start = table->texts.at;
  uint32_t *offsets, count = find_texts(table, worker, &offsets);
  for (uint32_t i = 0; i < count; i++)
    PRODUCE(worker, KeepTexts, table->rows, &table->texts, table->states, .offset = offsets[i]);
  table->texts_in_use = arena_used(&table->texts);
  table->batches_since_copying = 0;
  return start;
}

void table_tidy(Table *table, Worker *worker) {
  size_t threshold = 2 * table->texts_in_use + table->rows * sizeof(Text) + LEAST_GARBAGE;
  if (++table->batches_since_copying > worker->peers && arena_used(&table->texts) > threshold)
    copy_texts(table, worker, 0);
}

static size_t long_size(Text text) { return text_is_long(text) ? long_text_span(text).size : 0; }

void table_move(Table *table, Worker *from, Worker *to) {
  uint32_t *offsets, count = find_texts(table, from, &offsets);
  /* Groups may share the texts of the fresh row, and each gets its own copy. */
  size_t shared = 0;
  for (uint32_t i = 0; i < count && !from->backend->is_gpu; i++)
    shared += table->rows * long_size(*state_text(table->states, FRESH_ROW, offsets[i]));
  unsigned threads = from->threads;
  from->threads = 1;
  uint8_t *texts =
      copy_texts(table, from, arena_used(&table->texts) + shared + count * ARENA_SLACK);
  from->threads = threads;

  Worker *carrier = from->backend->is_gpu ? from : to;
  Arena arena = {.memory = to->backend->memory};
  uint8_t *moved = worker_upload_to(carrier, &arena, texts, (size_t)(table->texts.at - texts));
  States states = {to->backend->memory->reserve(table->reserved), table->states.stride};
  carrier->backend->copy(carrier, states.words, table->states.words,
                         table->rows * states.stride * sizeof(uint64_t));
  table_replace_states(table, carrier, states, table->reserved);
  for (uint32_t i = 0; i < count; i++)
    EACH(to, Rebase, table->rows, states.words + offsets[i], states.stride,
         (uintptr_t)moved - (uintptr_t)texts);
  to->backend->wait(to);
  table_drop_slots(table);
  arena_free(&table->texts), arena_free(&table->old_texts);
  table->backend = to->backend;
  table->texts = arena, table->old_texts.memory = arena.memory;
}
