/* A thread serves each channel, with a worker of the real back end. */
#include "warm/session.h"

#include "base/buffer.h"
#include "base/fatal.h"
#include "base/spin.h"
#include "warm/socket.h"

#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <stdlib.h>

typedef struct Session Session;

typedef struct {
  Session *session;
  Channel *channel;
  pthread_t thread;
  Worker worker; /* whose scratch is for calls that leave no result there */
  Buffer fold_parts;
} Server;

struct Session {
  Card *card;
  Memory memory; /* the card's, but noted in the ledger */
  pthread_mutex_t lock;
  void *ledger; /* a tree of the Regions that are reserved */
  _Atomic bool has_ended;
  Server servers[SEAT_CHANNELS];
};

static _Thread_local Session *current;

static int compare_starts(const void *a, const void *b) {
  const uint8_t *first = ((const Region *)a)->start, *second = ((const Region *)b)->start;
  return (first > second) - (first < second);
}

static void *reserve(size_t size) {
  Card *card = current->card;
  Region *region = allocate(1, sizeof *region);
  *region = (Region){card->backend->memory->reserve(size), size};
  if (!region_holds(card->window, region->start, size))
    fatal("GPU: its memory has addresses that commands could take for their own");
  card->reserved += size;
  pthread_mutex_lock(&current->lock);
  if (!tsearch(region, &current->ledger, compare_starts))
    fatal("memory exhausted");
  pthread_mutex_unlock(&current->lock);
  return region->start;
}

static void release_region(void *entry) {
  Region *region = entry;
  current->card->backend->memory->release(region->start, region->size);
  current->card->reserved -= region->size;
  free(region);
}

static void release(void *memory, size_t size) {
  pthread_mutex_lock(&current->lock);
  Region *region = *(Region **)tfind(&(Region){memory, size}, &current->ledger, compare_starts);
  tdelete(region, &current->ledger, compare_starts);
  pthread_mutex_unlock(&current->lock);
  release_region(region);
}

/* Makes a call whose results lie in the command's arenas, and hands it their new chunks. */
static void make_borrowing(Server *server, Call *call) {
  Request *request = &call->request;
  Worker *worker = &server->worker;
  Arena own = worker->scratch, other;
  Arena *arenas[] = {&worker->scratch, &other};
  unsigned count = request->loan_count > 1 ? 2 : 1;
  for (unsigned i = 0; i < count; i++) {
    const ArenaLoan *loan = &request->loans[i];
    *arenas[i] = (Arena){own.memory, .at = loan->at, .end = loan->end, .reserved = loan->reserved};
  }
  if (request->kind == CALL_PRODUCE)
    call->result.bytes = worker->backend->produce(worker, request->which, &call->parcel,
                                                  request->count, arenas[count - 1], request->flag);
  else
    call->result.boundaries = worker->backend->find_boundaries(
        worker, &call->parcel.dialect, request->from, request->count, request->flag);
  Region *chunk = server->channel->stage.chunks;
  for (unsigned i = 0; i < count; i++) {
    ArenaLoan *loan = &request->loans[i];
    loan->at = arenas[i]->at, loan->end = arenas[i]->end;
    for (; (chunk->start = arena_drop_chunk(arenas[i], &chunk->size)); chunk++)
      loan->added++;
  }
  worker->scratch = own;
}

static void start_server(Server *server);

static void make_call(Server *server, Call *call) {
  const Request *request = &call->request;
  Worker *worker = &server->worker;
  const Backend *backend = worker->backend;
  worker->scratch_words = request->scratch_words, worker->rules = request->rules;
  switch (request->kind) {
  case CALL_OPEN_WORKER:
    start_server(&current->servers[request->which]);
    break;
  case CALL_RESERVE:
    call->result.memory = reserve(request->count);
    break;
  case CALL_RELEASE:
    release(request->to, request->count);
    break;
  case CALL_COPY:
    backend->copy(worker, request->to, request->from, request->count);
    break;
  case CALL_COPY_PARCEL:
    backend->copy(worker, request->to, &call->parcel, request->count);
    break;
  case CALL_CLEAR:
    backend->clear(worker, request->to, request->count);
    break;
  case CALL_TAKE_TALLY:
    call->result.tally = backend->take_tally(worker);
    arena_free(&worker->scratch);
    break;
  case CALL_WAIT:
    backend->wait(worker);
    arena_free(&worker->scratch);
    break;
  case CALL_FIND_BOUNDARIES:
  case CALL_PRODUCE:
    make_borrowing(server, call);
    break;
  case CALL_EACH:
    backend->each(worker, request->which, &call->parcel, request->count);
    break;
  case CALL_ADD_FOLD_PARTS:
    buffer_append(&server->fold_parts, &call->parcel, request->count);
    break;
  case CALL_FOLD:
    call->parcel.fold.parts = server->fold_parts.bytes;
    backend->fold(worker, &call->parcel.fold);
    server->fold_parts.size = 0;
    break;
  case CALL_INCLUSIVE_SUM:
    call->result.sum = backend->inclusive_sum(worker, request->to, request->count);
    break;
  case CALL_SORT:
    backend->sort(worker, request->to, request->count);
    break;
  case CALL_SORT_WORDS:
    call->result.memory = backend->sort_words(worker, (void *)request->from, request->to,
                                              request->count, request->which);
    break;
  }
}

/* A worker and its server take turns, so they share a core: neither then has to wake another core,
 * or takes one from a worker that is reading. This fails harmlessly for a core that is not ours. */
static void move_to_core(int core) {
  if (core == sched_getcpu())
    return;
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET((size_t)core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

static void make_calls(Server *server) {
  Channel *channel = server->channel;
  for (;;) {
    uint32_t next = channel->done.value;
    while (!counter_wait(&channel->sent, next + 1, NULL))
      continue;
    if (current->has_ended)
      return;
    if (server != current->servers)
      move_to_core(channel->core);
    make_call(server, &channel->calls[next % CHANNEL_DEPTH]);
    counter_advance(&channel->done);
  }
}

static void *serve(void *context) {
  Server *server = context;
  Worker *worker = &server->worker;
  current = server->session;
  spin_set_patience(NO_PATIENCE);
  if (server == current->servers) {
    make_calls(server);
    return NULL;
  }
  worker->backend->open_worker(worker);
  make_calls(server);
  current->card->upkeep->close_worker(worker);
  arena_free(&worker->scratch), buffer_free(&server->fold_parts);
  return NULL;
}

static void start_server(Server *server) {
  server->session = current;
  server->worker =
      (Worker){.backend = current->card->backend, .threads = 1, .scratch.memory = &current->memory};
  if (pthread_create(&server->thread, NULL, serve, server))
    fatal("cannot start a thread");
}

void session_run(Card *card, Seat *seat, int socket) {
  Session session = {card, *card->backend->memory, .lock = PTHREAD_MUTEX_INITIALIZER};
  session.memory.reserve = reserve, session.memory.release = release;
  for (unsigned i = 0; i < SEAT_CHANNELS; i++)
    session.servers[i].channel = &seat->channels[i];
  current = &session;
  start_server(session.servers);
  socket_has_news(socket, -1);
  session.has_ended = true;
  /* The first starts the others, so it is ended first. */
  for (Server *server = session.servers; server < session.servers + SEAT_CHANNELS; server++) {
    counter_advance(&server->channel->sent);
    if (server->session)
      pthread_join(server->thread, NULL);
    server->channel->done.value = server->channel->sent.value;
  }
  tdestroy(session.ledger, release_region);
  current = NULL;
}
