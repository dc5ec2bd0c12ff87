/* Choosing each thread's next task, and putting what they read back in order. A thread claims the
 * next bytes under a lock, fetches them without it, and then waits its turn at the cutter. */
#include "io/reader.h"

#include "base/fatal.h"
#include "base/limits.h"
#include "base/pages.h"
#include "base/sequencer.h"
#include "io/backlog.h"
#include "io/file.h"
#include "io/pipe.h"
#include "io/plain.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

enum {
  DESCRIPTORS_SHARE = 4, /* open inputs take at most one part in this */
  BRIEF_WAIT = 200       /* yields, while another thread gathers blocks of BGZF */
};

/* An input, from when a thread starts to open it until its last piece is cut. */
typedef struct {
  Source *source;      /* NULL until it is open */
  const char *trouble; /* why it could not be */
  uint64_t claimed;
  /* Of a compressed one. */
  Backlog backlog;
  bool is_decoding; /* a thread is in decoder_start */
  bool has_blocks;  /* so that takes little time */
  bool is_decoded;
} Input;

struct Reader {
  Sequencer cutting; /* passes claims in order to the next four */
  Cutter cutter;
  uint64_t sequence, bytes_cut;
  const char *trouble;

  ReaderSetup setup;
  pthread_mutex_t lock; /* over the rest */
  pthread_cond_t changed;
  Input *window; /* input k is at k % window_size */
  size_t window_size;
  size_t oldest, front, next; /* the first not yet closed, wholly claimed, and being opened */
  size_t undecoded;           /* open inputs that have more to inflate */
  uint64_t claims;
  bool has_claimed_trouble;
  _Atomic uint64_t chunks_started;
  _Atomic bool has_failed;
  Pipe pipe;
  bool is_pipe_taken; /* a thread has its turn there, without the lock */
  LinkPool pool;
  _Atomic uint64_t decoding_nanoseconds;
};

/* The next bytes of an input, which one thread is to fetch and cut. */
typedef struct {
  uint64_t number;
  Input *input;
  Intake intake;
  uint64_t offset;
  size_t size;
  Cursor cursor;
  Delivery delivery;
} Claim;

static Input *input_at(const Reader *reader, size_t index) {
  return &reader->window[index % reader->window_size];
}

static size_t choose_window(const ReaderSetup *setup) {
  size_t size = LESSER(setup->end - setup->first, 2 * (size_t)setup->threads);
  if (size > 1)
    size = LESSER(size, usable_descriptors() / DESCRIPTORS_SHARE);
  if (inputs_are_compressed(setup->inputs))
    size = LESSER(size, setup->memory / 2 / DECODER_MEMORY);
  return GREATER(size, 1);
}

Reader *reader_open(const ReaderSetup *setup) {
  Reader *reader = aligned_alloc(_Alignof(Reader), sizeof *reader);
  if (!reader)
    fatal("memory exhausted");
  *reader = (Reader){.cutter = {.options = inputs_options(setup->inputs),
                                .aside = inputs_set_aside(setup->inputs),
                                .line_end = setup->line_end},
                     .setup = *setup,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .window_size = choose_window(setup),
                     .oldest = setup->first,
                     .front = setup->first,
                     .next = setup->first,
                     .pipe.offered = &reader->changed,
                     .pool.arena.memory = &host_memory};
  reader->window = allocate(reader->window_size, sizeof(Input));
  reader->setup.memory -= LESSER(setup->memory, reader->window_size * DECODER_MEMORY);
  return reader;
}

void reader_close(Reader *reader) {
  pipe_close(&reader->pipe);
  arena_free(&reader->pool.arena);
  buffer_free(&reader->cutter.tail);
  free(reader->window), free(reader);
}

/* Opening and inflating. Each is entered and left with the lock, and works without it. */

typedef struct {
  Inputs *inputs;
  size_t index;
  Source *source;
} Opening;

static void open_source(void *context) {
  Opening *opening = context;
  opening->source = inputs_open(opening->inputs, opening->index);
}

static void open_next(Reader *reader) {
  Opening opening = {reader->setup.inputs, reader->next++, NULL};
  Input *input = input_at(reader, opening.index);
  *input = (Input){0};
  pthread_mutex_unlock(&reader->lock);
  const char *trouble = catch_fatal(open_source, &opening);
  pthread_mutex_lock(&reader->lock);
  input->source = opening.source, input->trouble = trouble;
  if (!trouble && input->source->decoder) {
    backlog_open(&input->backlog, input->source);
    input->is_decoded = input->source->at_end;
    reader->undecoded += !input->is_decoded;
  }
}

/* Whether the next input is a file, and so are those that are open. What writes to a pipe may also
 * be writing the files named after it. */
static bool are_files(const Reader *reader) {
  const Inputs *inputs = reader->setup.inputs;
  return inputs_is_file(inputs, reader->next) && inputs_is_file(inputs, reader->oldest);
}

static bool may_open_next(const Reader *reader) {
  return reader->next < reader->setup.end && reader->next < reader->oldest + reader->window_size &&
         are_files(reader);
}

static uint64_t thread_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void decode(Reader *reader, Input *input, Patience patience) {
  const Source *source = input->source;
  Link *link = backlog_extend(&input->backlog, &reader->pool);
  input->is_decoding = true;
  pthread_mutex_unlock(&reader->lock);
  uint64_t start = thread_nanoseconds();
  decoder_start(source->decoder, &link->chunk, reader->setup.eager ? patience : WAIT_FOR_ALL);
  inputs_note_inflation(reader->setup.inputs, link->chunk.stored_size, link->chunk.size);
  pthread_mutex_lock(&reader->lock);
  input->is_decoding = false, input->is_decoded = link->chunk.last;
  reader->undecoded -= input->is_decoded, reader->chunks_started++;
  input->has_blocks = link->chunk.blocks.size > 0;
  if (input->has_blocks) {
    pthread_cond_signal(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    decoder_finish(source, &link->chunk);
    pthread_mutex_lock(&reader->lock);
  }
  backlog_finish(&input->backlog, link);
  reader->decoding_nanoseconds += thread_nanoseconds() - start;
}

/* Choosing what to inflate. */

static bool can_decode(const Input *input) {
  return input->source && input->source->decoder && !input->is_decoded && !input->is_decoding;
}

static size_t lead_of(const Input *input) {
  return input->backlog.ready + input->backlog.pending * DECODED_ROOM;
}

static bool has_spare_memory(const Reader *reader) {
  return reader->pool.used + DECODED_ROOM <= reader->setup.memory;
}

static Input *input_to_decode_ahead(const Reader *reader) {
  for (size_t k = reader->front + 1; reader->undecoded && k < reader->next; k++)
    if (can_decode(input_at(reader, k)))
      return has_spare_memory(reader) ? input_at(reader, k) : NULL;
  return NULL;
}

/* One stream cannot be inflated by more than one thread, so it must not lie idle while it sets the
 * pace. That holds for the front input, and for the last few. */
static Input *input_that_presses(const Reader *reader, Input *front, size_t room) {
  if (reader->setup.threads == 1 || !reader->undecoded || !has_spare_memory(reader))
    return NULL;
  if (can_decode(front) && !front->has_blocks && !backlog_edge(&front->backlog)->paused &&
      lead_of(front) < 4 * GREATER(room, DECODED_ROOM))
    return front;
  bool are_few = reader->next == reader->setup.end && reader->undecoded < reader->setup.threads;
  Input *input = are_few ? input_to_decode_ahead(reader) : NULL;
  return input && !input->has_blocks ? input : NULL;
}

/* For a thread that finds nothing to claim. */
static Input *input_to_decode(const Reader *reader, Input *front, size_t room) {
  size_t most = room + 2 * (size_t)reader->setup.threads * DECODED_ROOM;
  if (can_decode(front) &&
      (lead_of(front) < room || (lead_of(front) < most && has_spare_memory(reader))))
    return front;
  return input_to_decode_ahead(reader);
}

/* Claiming, under the lock. */

static bool claim_decoded(const Reader *reader, Claim *claim, size_t room) {
  Backlog *backlog = &claim->input->backlog;
  const DecodedChunk *edge = backlog_edge(backlog);
  bool is_due = reader->setup.eager && edge->paused && backlog->ready;
  if (backlog->ready < room && !edge->last && !is_due)
    return false;
  claim->size = LESSER(backlog->ready, room);
  claim->cursor = backlog_claim(backlog, claim->size);
  if (edge->last && !backlog->ready)
    claim->intake.trouble = edge->trouble, claim->intake.last = true;
  return true;
}

static void claim_in_file(Claim *claim, size_t room) {
  Source *source = claim->input->source;
  claim->offset = claim->input->claimed;
  if (claim->offset + room >= source->size)
    plain_update_size(source);
  claim->size = LESSER(room, source->size - claim->offset);
  claim->intake.last = claim->offset + claim->size == source->size;
}

static void claim_in_pipe(Reader *reader, Claim *claim, size_t room) {
  Source *source = claim->input->source;
  reader->is_pipe_taken = true;
  pthread_mutex_unlock(&reader->lock);
  if (!claim->input->claimed)
    pipe_begin(&reader->pipe, source);
  pipe_take(&reader->pipe, source, &claim->intake, room, reader->setup.eager, &claim->delivery);
  pthread_mutex_lock(&reader->lock);
  reader->is_pipe_taken = false;
  claim->size = claim->intake.size;
}

static bool try_to_claim(Reader *reader, Claim *claim, size_t room) {
  Input *input = claim->input = input_at(reader, reader->front);
  claim->intake.source = input->source;
  if (!input->source || reader->is_pipe_taken ||
      (input->source->decoder && !claim_decoded(reader, claim, room)))
    return false;
  if (input->source->seekable)
    claim_in_file(claim, room);
  else if (!input->source->decoder)
    claim_in_pipe(reader, claim, room);
  input->claimed += claim->size;
  claim->number = reader->claims++;
  reader->front += claim->intake.last;
  reader->has_claimed_trouble = claim->intake.trouble != NULL;
  return true;
}

static bool must_stop(const Reader *reader) {
  if (reader->has_failed || reader->has_claimed_trouble || reader->front == reader->setup.end)
    return true;
  if (reader->front < reader->next)
    return input_at(reader, reader->front)->trouble != NULL;
  return !are_files(reader);
}

/* Sleeping and waking take longer than gathering blocks does. */
static void await_change(Reader *reader, Input *front, unsigned *yields) {
  if (!front || !front->is_decoding || !front->has_blocks || *yields >= BRIEF_WAIT) {
    pthread_cond_wait(&reader->changed, &reader->lock);
    return;
  }
  uint64_t started = reader->chunks_started;
  pthread_mutex_unlock(&reader->lock);
  while (++*yields < BRIEF_WAIT && reader->chunks_started == started)
    sched_yield();
  pthread_mutex_lock(&reader->lock);
}

/* Does other tasks until there are bytes to claim. A thread that finds a task wakes one more, which
 * may find another. */
static bool claim_next(Reader *reader, Claim *claim, size_t room) {
  bool has_claimed = false;
  pthread_mutex_lock(&reader->lock);
  for (unsigned yields = 0; !has_claimed && !must_stop(reader);) {
    Input *front = reader->front < reader->next ? input_at(reader, reader->front) : NULL;
    Input *input = front ? input_that_presses(reader, front, room) : NULL;
    bool presses = input != NULL;
    Relay *offer = pipe_take_offer(&reader->pipe);
    if (offer) {
      pthread_mutex_unlock(&reader->lock);
      pipe_copy_offer(offer);
      pthread_mutex_lock(&reader->lock);
    } else if (may_open_next(reader)) {
      pthread_cond_signal(&reader->changed);
      open_next(reader);
    } else if (!presses && front && try_to_claim(reader, claim, room)) {
      has_claimed = true;
    } else if (presses || (front && (input = input_to_decode(reader, front, room)))) {
      pthread_cond_signal(&reader->changed);
      decode(reader, input, presses ? WAIT_NEVER : WAIT_FOR_SOME);
      yields = 0;
    } else {
      await_change(reader, front, &yields);
    }
  }
  pthread_cond_signal(&reader->changed);
  pthread_mutex_unlock(&reader->lock);
  return has_claimed;
}

/* Fetching and cutting. */

static void fetch(Reader *reader, Claim *claim) {
  Intake *intake = &claim->intake;
  const Source *source = intake->source;
  if (source->decoder) {
    claim->cursor.link = backlog_copy(claim->cursor, intake->bytes, claim->size);
    intake->size = claim->size;
  }
  pipe_deliver(&reader->pipe, &claim->delivery);
  if (source->seekable)
    plain_read_at(intake, claim->size, claim->offset);
  else
    intake->quoted = has_quote(source, intake->bytes, intake->size);
  cutter_survey(inputs_options(reader->setup.inputs), intake);
}

static void release(Reader *reader, const Claim *claim) {
  Input *input = claim->input;
  bool closes = claim->intake.last, is_compressed = input->source->decoder;
  if (closes)
    inputs_close(input->source, reader->bytes_cut), reader->bytes_cut = 0;
  if (!closes && !is_compressed)
    return;
  pthread_mutex_lock(&reader->lock);
  if (is_compressed)
    backlog_release(&input->backlog, &reader->pool, closes ? NULL : claim->cursor.link);
  reader->oldest += closes;
  pthread_cond_signal(&reader->changed);
  pthread_mutex_unlock(&reader->lock);
}

static void fail(Reader *reader, const char *trouble) {
  reader->trouble = trouble, reader->has_failed = true;
  pthread_mutex_lock(&reader->lock);
  pthread_cond_signal(&reader->changed);
  pthread_mutex_unlock(&reader->lock);
}

static bool cut(Reader *reader, ReadBuffer *buffer, Claim *claim, Piece *piece) {
  Intake *intake = &claim->intake;
  reader->bytes_cut += intake->size;
  if (intake->last && !intake->trouble)
    intake->trouble = source_length_trouble(intake->source, reader->bytes_cut);
  intake->last &= !intake->trouble;
  bool made = cutter_cut(&reader->cutter, buffer, intake, piece);
  piece->sequence = reader->sequence;
  reader->sequence += made;
  if (piece->fault || intake->trouble)
    fail(reader, piece->fault ? NULL : intake->trouble);
  else
    release(reader, claim);
  return made;
}

bool reader_next(Reader *reader, ReadBuffer *buffer, Piece *piece) {
  for (bool made = false; !made;) {
    free(buffer->large);
    buffer->large = NULL;
    Claim claim = {.intake.bytes = buffer->bytes + buffer->headroom};
    if (!claim_next(reader, &claim, buffer->size - buffer->headroom))
      return false;
    fetch(reader, &claim);
    sequencer_wait(&reader->cutting, claim.number);
    made = !reader->has_failed && cut(reader, buffer, &claim, piece);
    sequencer_pass(&reader->cutting);
  }
  return true;
}

const Source *reader_resume(Reader *reader) {
  if (reader->trouble)
    fatal("%s", reader->trouble);
  if (reader->has_failed || reader->front == reader->setup.end)
    return NULL;
  pthread_mutex_lock(&reader->lock);
  if (reader->front == reader->next)
    open_next(reader);
  pthread_mutex_unlock(&reader->lock);
  const Input *input = input_at(reader, reader->front);
  if (input->trouble)
    fatal("%s", input->trouble);
  return input->source;
}

double reader_decoding_seconds(const Reader *reader) {
  return (double)reader->decoding_nanoseconds / 1e9;
}
