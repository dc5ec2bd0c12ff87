/* Each function of the Backend queues a call. Only those that give a result wait for the keeper. */
#include "warm/remote.h"

#include "base/budget.h"
#include "base/fatal.h"
#include "warm/socket.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

/* What a worker's `device` points to. */
typedef struct {
  Channel *channel;
  bool is_busy; /* since the last wait */
  bool has_run; /* steps, since the tally was taken */
} Line;

static struct {
  int socket, seat_file;
  Greeting greeting;
  Seat *seat;
  Region buffers;       /* where the seat's are mapped here */
  pthread_mutex_t lock; /* of the first line */
  Line lines[SEAT_CHANNELS];
  unsigned line_count;
} keeper = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Waits until no more than so many calls are pending. */
static void await_calls(Channel *channel, uint32_t pending) {
  static const struct timespec BETWEEN_LOOKS = {.tv_nsec = 50000000};
  while (!counter_wait(&channel->done, channel->sent.value - pending, &BETWEEN_LOOKS))
    if (socket_has_news(keeper.socket, 0))
      fatal("GPU: gfilters-warm has lost the card; the command can be run again");
}

static Call *post(Line *line, Request request, const void *parcel, size_t size) {
  Channel *channel = line->channel;
  await_calls(channel, CHANNEL_DEPTH - 1);
  Call *call = &channel->calls[channel->sent.value % CHANNEL_DEPTH];
  call->request = request;
  if (size)
    memcpy(&call->parcel, parcel, size);
  channel->core = sched_getcpu();
  counter_advance(&channel->sent);
  line->is_busy = true;
  return call;
}

/* The call holds its result until the next is made. */
static const Call *ask(Line *line, Request request, const void *parcel, size_t size) {
  const Call *call = post(line, request, parcel, size);
  await_calls(line->channel, 0);
  return call;
}

static void *reserve(size_t size) {
  pthread_mutex_lock(&keeper.lock);
  void *memory = ask(keeper.lines, (Request){CALL_RESERVE, .count = size}, NULL, 0)->result.memory;
  pthread_mutex_unlock(&keeper.lock);
  return memory;
}

static void release(void *memory, size_t size) {
  pthread_mutex_lock(&keeper.lock);
  post(keeper.lines, (Request){CALL_RELEASE, .to = memory, .count = size}, NULL, 0);
  pthread_mutex_unlock(&keeper.lock);
}

static void open_worker(Worker *worker) {
  pthread_mutex_lock(&keeper.lock);
  unsigned index = keeper.line_count++;
  if (index >= SEAT_CHANNELS)
    fatal("GPU: too many workers for gfilters-warm");
  keeper.lines[index].channel = &keeper.seat->channels[index];
  worker->device = &keeper.lines[index];
  post(keeper.lines, (Request){CALL_OPEN_WORKER, .which = index}, NULL, 0);
  pthread_mutex_unlock(&keeper.lock);
}

/* What the seat does not cover is copied by way of the stage. */
static void pin(void *host, size_t size) {
  size_t page = (size_t)getpagesize();
  if (keeper.buffers.size || (uintptr_t)host % page || size < LARGE_PAGE)
    return;
  size = LESSER(size / page * page, keeper.seat->in_keeper.size - seat_head_size());
  if (mmap(host, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, keeper.seat_file,
           (off_t)seat_head_size()) == MAP_FAILED)
    fatal("memory exhausted");
  madvise(host, size, MADV_HUGEPAGE);
  keeper.buffers = (Region){host, size};
}

static void wait_for_worker(Worker *worker) {
  Line *line = worker->device;
  if (line->is_busy)
    ask(line, (Request){.kind = CALL_WAIT}, NULL, 0);
  line->is_busy = false;
}

static Tally take_tally(Worker *worker) {
  Line *line = worker->device;
  Tally tally = {0};
  if (line->is_busy || line->has_run)
    tally = ask(line, (Request){.kind = CALL_TAKE_TALLY}, NULL, 0)->result.tally;
  line->is_busy = line->has_run = false;
  return tally;
}

static bool is_on_device(const void *memory) {
  return region_holds(keeper.greeting.window, memory, 0);
}

static bool is_shared(const void *memory, size_t size) {
  return is_on_device(memory) || region_holds(keeper.buffers, memory, size);
}

/* The keeper's address for memory that is shared, or on a stage. */
static void *in_keeper(const void *memory) {
  const uint8_t *bytes = memory;
  uint8_t *head = (uint8_t *)keeper.seat, *seat = keeper.seat->in_keeper.start;
  if (region_holds(keeper.buffers, bytes, 0))
    return seat + seat_head_size() + (bytes - keeper.buffers.start);
  return is_on_device(bytes) ? (void *)bytes : seat + (bytes - head);
}

static void copy_in_keeper(Worker *worker, void *to, const void *from, size_t size) {
  post(worker->device,
       (Request){CALL_COPY, .to = in_keeper(to), .from = in_keeper(from), .count = size}, NULL, 0);
  if (!is_on_device(to) || !is_on_device(from))
    wait_for_worker(worker);
}

static void copy_by_stage(Worker *worker, uint8_t *to, const uint8_t *from, size_t size) {
  uint8_t *stage = ((Line *)worker->device)->channel->stage.bytes;
  for (size_t at = 0; at < size; at += STAGE_SIZE) {
    size_t part = LESSER(size - at, STAGE_SIZE);
    if (is_on_device(from))
      copy_in_keeper(worker, stage, from + at, part);
    else
      memcpy(stage, from + at, part);
    if (is_on_device(to))
      copy_in_keeper(worker, to + at, stage, part);
    else
      memcpy(to + at, stage, part);
  }
}

static void copy(Worker *worker, void *to, const void *from, size_t size) {
  if (!size)
    return;
  if (is_on_device(to) && !is_on_device(from) && size <= PARCEL_SIZE)
    post(worker->device, (Request){CALL_COPY_PARCEL, .to = to, .count = size}, from, size);
  else if (is_shared(to, size) && is_shared(from, size))
    copy_in_keeper(worker, to, from, size);
  else
    copy_by_stage(worker, to, from, size);
}

static void clear(Worker *worker, void *memory, size_t size) {
  post(worker->device, (Request){CALL_CLEAR, .to = memory, .count = size}, NULL, 0);
}

/* For a call that leaves results in the scratch, or in `arena`, which may be the same. */
static const Call *ask_lending(Worker *worker, Arena *arena, Request request, const void *parcel,
                               size_t size) {
  Line *line = worker->device;
  Arena *arenas[] = {&worker->scratch, arena};
  unsigned count = request.loan_count = arena == &worker->scratch ? 1 : 2;
  for (unsigned i = 0; i < count; i++)
    request.loans[i] = (ArenaLoan){arenas[i]->at, arenas[i]->end, arenas[i]->reserved, 0};
  const Call *call = ask(line, request, parcel, size);
  const Region *chunks = line->channel->stage.chunks;
  for (unsigned i = 0; i < count; i++) {
    const ArenaLoan *loan = &call->request.loans[i];
    for (size_t k = loan->added; k--;)
      arena_add_chunk(arenas[i], chunks[k].start, chunks[k].size);
    chunks += loan->added;
    arenas[i]->at = loan->at, arenas[i]->end = loan->end;
  }
  return call;
}

static Boundaries find_boundaries(Worker *worker, const Dialect *dialect, const uint8_t *bytes,
                                  size_t size, bool quoted) {
  Request request = {CALL_FIND_BOUNDARIES, .from = bytes, .count = size, .flag = quoted};
  return ask_lending(worker, &worker->scratch, request, dialect, sizeof *dialect)
      ->result.boundaries;
}

static Request step_request(Worker *worker, CallKind kind, unsigned step, size_t count) {
  ((Line *)worker->device)->has_run = true;
  return (Request){kind, step, .count = count, .scratch_words = worker->scratch_words,
                   .rules = worker->rules};
}

#define SIZE_OF(Arguments, function) sizeof(Arguments),

static void each(Worker *worker, Step step, const void *arguments, size_t count) {
  static const size_t SIZES[] = {ALL_STEPS(SIZE_OF)};
  post(worker->device, step_request(worker, CALL_EACH, step, count), arguments, SIZES[step]);
}

static Bytes produce(Worker *worker, Producer producer, const void *arguments, size_t count,
                     Arena *arena, bool joined) {
  static const size_t SIZES[] = {ALL_PRODUCERS(SIZE_OF)};
  Request request = step_request(worker, CALL_PRODUCE, producer, count);
  request.flag = joined;
  return ask_lending(worker, arena, request, arguments, SIZES[producer])->result.bytes;
}

static void fold(Worker *worker, const Fold *job) {
  enum { PARTS_IN_PARCEL = PARCEL_SIZE / sizeof(FoldPart) };
  for (size_t first = 0; first < job->part_count; first += PARTS_IN_PARCEL) {
    size_t size = LESSER(job->part_count - first, PARTS_IN_PARCEL) * sizeof(FoldPart);
    post(worker->device, (Request){CALL_ADD_FOLD_PARTS, .count = size}, job->parts + first, size);
  }
  post(worker->device, step_request(worker, CALL_FOLD, 0, 0), job, sizeof *job);
}

static uint32_t inclusive_sum(Worker *worker, uint32_t *values, size_t count) {
  Request request = {CALL_INCLUSIVE_SUM, .to = values, .count = count};
  return ask(worker->device, request, NULL, 0)->result.sum;
}

/* It waits, as the other back ends do. */
static void sort(Worker *worker, Item *items, size_t count) {
  post(worker->device, (Request){CALL_SORT, .to = items, .count = count}, NULL, 0);
  wait_for_worker(worker);
}

static void *sort_words(Worker *worker, void *words, void *spare, size_t count, unsigned size) {
  Request request = {CALL_SORT_WORDS, size, .to = spare, .from = words, .count = count};
  return ask(worker->device, request, NULL, 0)->result.memory;
}

static bool keep_clear(Region window) {
  void *mapped = mmap(window.start, window.size, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped != window.start && mapped != MAP_FAILED)
    munmap(mapped, window.size);
  return mapped == window.start;
}

bool remote_connect(const char *path, const Identity *identity) {
  keeper.socket = socket_connect(path);
  if (keeper.socket < 0)
    return false;
  if (socket_receive(keeper.socket, &keeper.greeting, sizeof keeper.greeting) &&
      !memcmp(&keeper.greeting.identity, identity, sizeof *identity) &&
      keep_clear(keeper.greeting.window))
    return true;
  close(keeper.socket);
  return false;
}

static bool take_seat(void) {
  if (!socket_send(keeper.socket, "", 1) ||
      (keeper.seat_file = socket_receive_file(keeper.socket)) < 0)
    return false;
  void *seat = mmap(NULL, sizeof(Seat), PROT_READ | PROT_WRITE, MAP_SHARED, keeper.seat_file, 0);
  keeper.seat = seat == MAP_FAILED ? NULL : seat;
  return keeper.seat;
}

const Backend *remote_open(void) {
  if (!take_seat()) {
    close(keeper.socket);
    return NULL;
  }
  keeper.lines[keeper.line_count++].channel = keeper.seat->channels;
  const Greeting *greeting = &keeper.greeting;
  static Memory memory;
  static Backend backend;
  memory = (Memory){reserve, release, greeting->least_chunk, greeting->greatest_chunk, NULL, false};
  backend = (Backend){.name = greeting->name,
                      .is_gpu = true,
                      .memory = &memory,
                      .free_memory = keeper.seat->free_memory,
                      .is_integrated = greeting->is_integrated,
                      .sort_overhead = greeting->sort_overhead,
                      .open_worker = open_worker,
                      .pin = pin,
                      .copy = copy,
                      .clear = clear,
                      .take_tally = take_tally,
                      .wait = wait_for_worker,
                      .find_boundaries = find_boundaries,
                      .each = each,
                      .produce = produce,
                      .fold = fold,
                      .inclusive_sum = inclusive_sum,
                      .sort = sort,
                      .sort_words = sort_words};
  return &backend;
}

size_t remote_scale(void) {
  const Seat *seat = keeper.seat;
  size_t share = seat ? seat->share : 0;
  return seat && share < seat->free_memory ? share * BUDGET_WHOLE / seat->free_memory
                                           : BUDGET_WHOLE;
}
