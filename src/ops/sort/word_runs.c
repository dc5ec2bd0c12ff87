/* A round of a merge chooses blocks of the runs in the order of their first words until the room is
 * full, and sorts what they hold before the first word that it leaves out. */
#include "ops/sort/word_runs.h"

#include "base/fatal.h"
#include "spill/sequence.h"

#include <stdlib.h>

enum {
  PAGE = LARGE_PAGE - 2 * PADDING, /* bytes */
  BLOCKS_FOR_A_RUN = 4,            /* in a round */
  LEAST_BLOCK = 1024,              /* words */
  MAX_WIDTH = 256
};

struct WordRuns {
  Executor *executor;
  unsigned size;
  Budget *pages;
  PagedSequence *paged;
  Buffer ends; /* of the runs, after a 0 */
};

static void end_run(WordRuns *runs) {
  buffer_append(&runs->ends, &(uint64_t){paged_count(runs->paged)}, sizeof(uint64_t));
}

static size_t run_count(const WordRuns *runs) { return BUFFER_COUNT(runs->ends, uint64_t) - 1; }

WordRuns *word_runs_open(Executor *executor, unsigned size, Budget *pages) {
  WordRuns *runs = allocate(1, sizeof *runs);
  *runs = (WordRuns){executor, size, pages, .paged = paged_open(spill_open(pages), false)};
  end_run(runs);
  return runs;
}

void word_runs_close(WordRuns *runs) {
  paged_close(runs->paged), buffer_free(&runs->ends), free(runs);
}

typedef struct {
  WordRuns *runs;
  const uint8_t *words;
  uint64_t first;
  size_t count;
} Adding;

static void add_page(Worker *worker, size_t page, void *context) {
  const Adding *job = context;
  size_t size = job->runs->size, start = page * (PAGE / size);
  size_t count = LESSER(PAGE / size, job->count - start);
  paged_put(job->runs->paged, worker, job->first + start, count, (Bytes){0},
            (Bytes){job->words + start * size, count * size}, false);
}

static void extend_run(const void *words, size_t count, void *context) {
  WordRuns *runs = context;
  executor_for(runs->executor, part_count(count, PAGE / runs->size), add_page,
               &(Adding){runs, words, paged_count(runs->paged), count});
}

void word_runs_add(WordRuns *runs, const void *words, size_t count) {
  extend_run(words, count, runs), end_run(runs);
}

void word_runs_read(const WordRuns *runs, Worker *worker, uint64_t first, size_t count, void *to) {
  if (!worker->backend->is_gpu) {
    paged_read(runs->paged, first, count, to);
    return;
  }
  for (size_t done = 0, part; done < count; done += part) {
    part = LESSER(count - done, worker->buffer_size / runs->size);
    paged_read(runs->paged, first + done, part, worker->buffer);
    worker->backend->copy(worker, (uint8_t *)to + done * runs->size, worker->buffer,
                          part * runs->size);
  }
}

static uint64_t read_word(const WordRuns *runs, uint64_t place) {
  uint64_t word = 0;
  paged_read(runs->paged, place, 1, &word);
  return word;
}

/* A place in a run. The round takes its words from `at` to before `next`. */
typedef struct {
  uint64_t at, next, end;
  uint64_t next_word;
  size_t place; /* of those in the round */
} Cursor;

typedef struct {
  const WordRuns *runs;
  WordRoom room;
  Cursor *cursors, *end;
  size_t block;
  uint64_t bound;
} Merge;

static void move_next(const Merge *merge, Cursor *cursor, uint64_t next) {
  cursor->next = LESSER(next, cursor->end);
  if (cursor->next < cursor->end)
    cursor->next_word = read_word(merge->runs, cursor->next);
}

/* Gives false if those are all that is left. */
static bool choose_blocks(Merge *merge) {
  for (Cursor *cursor = merge->cursors; cursor < merge->end; cursor++)
    move_next(merge, cursor, cursor->at);
  for (size_t used = merge->block;; used += merge->block) {
    Cursor *least = NULL;
    for (Cursor *cursor = merge->cursors; cursor < merge->end; cursor++)
      if (cursor->next < cursor->end && (!least || cursor->next_word < least->next_word))
        least = cursor;
    merge->bound = least ? least->next_word : UINT64_MAX;
    if (!least || used > merge->room.count)
      return least;
    move_next(merge, least, least->next + merge->block);
  }
}

/* Only the last of a run's chosen blocks can reach beyond the bound. */
static void cut_at_bound(Worker *worker, size_t index, void *context) {
  (void)worker;
  const Merge *merge = context;
  Cursor *cursor = &merge->cursors[index];
  for (uint64_t low = cursor->next - LESSER(merge->block, cursor->next - cursor->at);
       low < cursor->next;) {
    uint64_t middle = (low + cursor->next) / 2;
    if (read_word(merge->runs, middle) <= merge->bound)
      low = middle + 1;
    else
      cursor->next = middle;
  }
}

/* Fills one page's worth of the round, from whichever runs have their places there. */
static void read_part(Worker *worker, size_t part, void *context) {
  const Merge *merge = context;
  size_t size = merge->runs->size, start = part * (PAGE / size), end = start + PAGE / size;
  for (const Cursor *cursor = merge->cursors; cursor < merge->end; cursor++) {
    size_t from = GREATER(start, cursor->place);
    size_t to = LESSER(end, cursor->place + (cursor->next - cursor->at));
    if (from < to)
      word_runs_read(merge->runs, worker, cursor->at + (from - cursor->place), to - from,
                     (uint8_t *)merge->room.words + from * size);
  }
}

static void merge_some(const WordRuns *runs, size_t first, size_t count, WordRoom room,
                       WordConsumer *consume, void *context) {
  Executor *executor = runs->executor;
  const uint64_t *ends = (const uint64_t *)runs->ends.bytes + first;
  Merge merge = {runs, room, allocate(count, sizeof(Cursor)),
                 .block = GREATER(room.count / count / BLOCKS_FOR_A_RUN, 1)};
  merge.end = merge.cursors + count;
  for (size_t i = 0; i < count; i++)
    merge.cursors[i] = (Cursor){.at = ends[i], .end = ends[i + 1]};
  for (bool more = true; more;) {
    more = choose_blocks(&merge);
    executor_for(executor, count, cut_at_bound, &merge);
    size_t total = 0;
    for (Cursor *cursor = merge.cursors; cursor < merge.end; cursor++)
      cursor->place = total, total += cursor->next - cursor->at;
    executor_for(executor, part_count(total, PAGE / runs->size), read_part, &merge);
    for (Cursor *cursor = merge.cursors; cursor < merge.end; cursor++)
      cursor->at = cursor->next;
    worker_clear(&executor->coordinator);
    consume(executor->backend->sort_words(&executor->coordinator, room.words, room.spare, total,
                                          runs->size),
            total, context);
  }
  free(merge.cursors);
}

void word_runs_merge(WordRuns *runs, WordRoom room, WordConsumer *consume, void *context) {
  size_t width = GREATER(LESSER(room.count / BLOCKS_FOR_A_RUN / LEAST_BLOCK, MAX_WIDTH), 2);
  while (run_count(runs) > width) {
    WordRuns *longer = word_runs_open(runs->executor, runs->size, runs->pages);
    for (size_t first = 0; first < run_count(runs); first += width) {
      merge_some(runs, first, LESSER(width, run_count(runs) - first), room, extend_run, longer);
      end_run(longer);
    }
    word_runs_close(runs), runs = longer;
  }
  merge_some(runs, 0, run_count(runs), room, consume, context);
  word_runs_close(runs);
}
