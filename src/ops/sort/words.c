#include "ops/sort/words.h"

#include "exec/output.h"
#include "exec/stats.h"

typedef struct {
  Loading *loading;
  Team *team;
  RecodeWords recoding;
  uint8_t *words;
  size_t room;   /* in bytes */
  size_t margin; /* what the batches in hand may add */
  _Atomic bool odd;
  size_t converted; /* bytes of the words that have become items */
} WordSort;

static bool is_word_sort(const Plan *plan) {
  const Key *key = plan->ordering->keys;
  if (plan->ordering->key_count != 1 || key->kind != KEY_BINARY || !plan->output.keeps_record ||
      plan->task_count || plan->unique || plan->limit != NO_LIMIT)
    return false;
  uint32_t size = plan->fields[key->field].type.size;
  return size >= 4 && size == plan->record_size && key->high_bit - key->low_bit == 8 * (int)size;
}

static void load_words(Batch *batch, void *context) {
  WordSort *job = context;
  Lane *lane = batch->lane;
  RecodeWords recoding = job->recoding;
  size_t offset = batch->first_row * recoding.type.size;
  recoding.from = batch->bytes, recoding.to = job->words + offset;
  lane_each(lane, STEP_RecodeWords, &recoding, batch->rows.count);
  if (lane_tally(lane).flags & FOUND_ODD_FLOAT)
    job->odd = true;
  Complaint complaint;
  if (batch_has_fault(batch, &complaint))
    stream_fail(&job->loading->stream, batch, &complaint);
  if (job->odd || offset + 2 * job->margin > job->room)
    stream_pause(&job->loading->stream);
}

static Bytes decode(Lane *lane, size_t start, size_t count, void *context) {
  const WordSort *job = context;
  RecodeWords recoding = job->recoding;
  size_t size = recoding.type.size;
  recoding.back = true;
  recoding.from = job->words + start * size, recoding.to = TAKE(lane, uint8_t, count * size);
  lane_each(lane, STEP_RecodeWords, &recoding, count);
  return (Bytes){recoding.to, count * size};
}

static void grow(WordSort *job, size_t room) {
  Lane *lane = &job->team->wide;
  job->words = job->words
                   ? lane_enlarge(lane, job->words, job->room, job->loading->stream.bytes, room)
                   : lane->backend->memory.reserve(room);
  job->room = room;
}

static size_t part_size(const WordSort *job) { return (job->team->batch_size + 7) / 8 * 8; }

static void convert_part(Lane *lane, size_t part, void *context) {
  WordSort *job = context;
  Piles *piles = &job->loading->sorter.piles;
  uint32_t size = job->recoding.type.size;
  size_t offset = job->converted + part * part_size(job);
  size_t count = LESSER(part_size(job), job->loading->stream.bytes - offset) / size;
  Rows rows = {.dialect = {.form = FORM_BINARY, .width = size},
               .style = lane->team->style,
               .fields = lane->team->fields,
               .records = {NULL, decode(lane, offset / size, count, job).bytes, size, size},
               .count = count};
  Block block = {piles_take_list(piles, lane, count), count, offset / size};
  Bytes bytes =
      make_items(job->loading, lane, &rows, 0, piles_arena(piles, lane), block.items, false);
  piles_add(piles, lane, block, bytes.size);
}

static void leave_to_sorter(WordSort *job) {
  Sorter *sorter = &job->loading->sorter;
  size_t size = job->loading->stream.bytes, step = part_size(job) * job->team->lane_count;
  sorter->share *= 2;
  for (; job->converted < size; job->converted += step) {
    team_share(job->team, (LESSER(step, size - job->converted) - 1) / part_size(job) + 1,
               convert_part, job);
    sorter_make_room(sorter);
  }
  sorter->share /= 2;
  job->team->backend->memory.release(job->words, job->room);
  job->loading->stream.work = load_batch, job->loading->stream.job = job->loading;
}

bool sort_as_words(Loading *loading) {
  const Plan *plan = loading->plan;
  if (!is_word_sort(plan))
    return false;
  Team *team = loading->sorter.piles.team;
  const Key *key = plan->ordering->keys;
  WordSort job = {
      .loading = loading,
      .team = team,
      .recoding = {.type = plan->fields[key->field].type, .descending = key->descending},
      .margin = (team->lane_count + (size_t)1) * (team->batch_size + sizeof(uint64_t))};
  uint64_t known = inputs_size(plan->inputs);
  size_t room = (known == UNKNOWN_SIZE ? 0 : known) + 4 * job.margin, most = team->memory / 5 * 2;
  if (room > most)
    return false;
  loading->stream.work = load_words, loading->stream.job = &job;
  bool more;
  do {
    grow(&job, room);
    room = LESSER(4 * room, most);
    more = stream_run(&loading->stream, team);
  } while (more && !job.odd && room >= job.room + job.margin);
  if (more || job.odd) {
    leave_to_sorter(&job);
    return false;
  }
  meter_phase("sort", 0);
  size_t size = job.recoding.type.size, count = loading->stream.rows;
  if (count)
    job.words = team->backend->sort_words(
        &team->wide, job.words, TAKE(&team->wide, uint8_t, count * size), count, (unsigned)size);
  meter_phase("write", count * size);
  write_ranges(output_writer(), team, &(Ranges){count, size, decode, NULL, &job});
  return true;
}
