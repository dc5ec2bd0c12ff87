#include "exec/executor.h"

#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/limits.h"
#include "base/threads.h"

#include <stdlib.h>

enum {
  CPU_BATCH = 256 << 10, /* so that a batch's columns stay in the cache */
  CPU_BINARY_ROWS = 8192,
  GPU_BATCH = 8 << 20,            /* so that launches cost little beside the work */
  GPU_LEAST_GOOD_BATCH = 2 << 20, /* on a full card, fewer lanes are better than less than this */
  GPU_LANES = 16,
  GPU_LEAST_LANES = 4, /* so that copies and kernels overlap on few cores */
  LEAST_BATCH = 1 << 10,
  HEADROOM = 16 << 10,
  /* A batch's columns may take this many times its bytes. */
  CPU_EXPANSION = 16,
  GPU_EXPANSION = 32,
  LANES_SHARE = 8, /* the lanes together get one part in this of the memory */
  MAX_THREADS = 1024
};

size_t size_setting(const char *variable, size_t otherwise) {
  const char *text = getenv(variable);
  size_t size = text ? strtoull(text, NULL, 10) : 0;
  return size ? size : otherwise;
}

static size_t buffer_size(const Team *team) {
  return HEADROOM + team->batch_size + team->batch_size / 2;
}

static void touch_buffer(void *context, unsigned index) {
  Team *team = context;
  uint8_t *bytes = team->buffers[index].bytes;
  for (size_t at = 0; at < buffer_size(team); at += 4096)
    bytes[at] = 0;
}

static size_t buffer_stride(const Team *team) {
  return (buffer_size(team) + PADDING + 4095) & -(size_t)4096;
}

Team *team_prepare(const Plan *plan, bool for_gpu, size_t host_memory) {
  Team *team = allocate(1, sizeof *team);
  size_t threads = plan->resources.threads ? plan->resources.threads : usable_cores();
  threads = LESSER(threads, MAX_THREADS);
  size_t batch = for_gpu ? GPU_BATCH : CPU_BATCH, lanes = threads;
  if (for_gpu)
    lanes =
        size_setting("GFILTERS_GPU_LANES", GREATER(LESSER(threads, GPU_LANES), GPU_LEAST_LANES));
  else if (plan->record_size)
    batch = LESSER(batch, CPU_BINARY_ROWS * (size_t)GREATER(plan->record_size, 8));
  size_t share = host_memory / LANES_SHARE / (for_gpu ? 1 : CPU_EXPANSION);
  lanes = LESSER(lanes, share / HEADROOM + 1);
  batch = GREATER(LESSER(batch, share / lanes), LEAST_BATCH);

  *team = (Team){.plan = plan,
                 .lanes = allocate(lanes, sizeof(Lane)),
                 .lane_count = (unsigned)lanes,
                 .wide.threads = (unsigned)LESSER(threads, host_memory / (4 << 20) + 1),
                 .buffers = allocate(lanes, sizeof(ReadBuffer)),
                 .batch_size = LESSER(size_setting("GFILTERS_BATCH", batch), MAX_TABLE_RECORD)};
  if (for_gpu) {
    uint8_t *bytes = cpu_reserve(lanes * buffer_stride(team));
    for (size_t i = 0; i < lanes; i++)
      team->buffers[i].bytes = bytes + i * buffer_stride(team);
  }
  return team;
}

void team_touch(Team *team) { run_threads(team->lane_count, touch_buffer, team); }

void team_abandon(Team *team) {
  cpu_release(team->buffers[0].bytes, team->lane_count * buffer_stride(team));
  free(team->buffers), free(team->lanes), free(team);
}

static const Memory NOTES = {cpu_reserve, cpu_release, 8 << 10, 1 << 20, NULL};

static void open_lane(Team *team, Lane *lane, unsigned index, unsigned threads) {
  *lane = (Lane){.backend = team->backend,
                 .threads = threads,
                 .scratch.memory = &team->backend->memory,
                 .team = team,
                 .notes.memory = &NOTES,
                 .index = index,
                 .fault = NO_FAULT};
  team->backend->open_lane(lane);
}

static void *keep(Team *team, const void *host, size_t size) {
  return host ? lane_upload_to(&team->wide, &team->lasting, host, size) : NULL;
}

/* A number that was given with a point, in the spelling of the input. */
static Span keep_constant(Team *team, const char *text) {
  size_t size = strlen(text);
  char *copy = memcpy(allocate(size + 1, 1), text, size), *point = strchr(copy, '.');
  if (point)
    *point = (char)team->plan->style.decimal;
  Span kept = span_of(keep(team, copy, size), size);
  free(copy);
  return kept;
}

static void keep_plan(Team *team) {
  const Plan *plan = team->plan;
  team->style = keep(team, &plan->style, sizeof plan->style);
  team->plain_style =
      keep(team, &(NumberStyle){.decimal = plan->style.decimal}, sizeof plan->style);
  team->fields = keep(team, plan->fields, plan->field_count * sizeof *plan->fields);
  team->ordering = keep(team, plan->ordering, plan->ordering ? plan->ordering->size : 0);
  team->grouping = keep(team, plan->grouping, plan->grouping ? plan->grouping->size : 0);
  team->header = span_of(keep(team, plan->header.bytes, plan->header.size), plan->header.size);
  size_t initial_size = plan->initial ? strlen(plan->initial) : 0;
  team->initial = span_of(keep(team, plan->initial, initial_size), initial_size);
  team->zeros = keep(team, &(uint64_t){0}, sizeof(uint64_t));
  team->constants = allocate(plan->node_count, sizeof *team->constants);
  for (uint32_t node = 0; node < plan->node_count; node++)
    if (plan->nodes[node].kind == NODE_CONSTANT)
      team->constants[node] = keep_constant(team, plan->nodes[node].constant);
  team->backend->wait(&team->wide);
}

void team_start(Team *team, const Backend *backend, size_t memory) {
  team->backend = backend;
  team->lasting.memory = &backend->memory;
  team->memory = memory - memory / LANES_SHARE;
  if (team->buffers[0].bytes) {
    backend->pin(team->buffers[0].bytes, team->lane_count * buffer_stride(team));
    size_t share = memory / LANES_SHARE / GPU_EXPANSION;
    size_t lanes = GREATER(share / LESSER(team->batch_size, GPU_LEAST_GOOD_BATCH), GPU_LEAST_LANES);
    team->lane_count = (unsigned)LESSER(team->lane_count, lanes);
    team->batch_size = LESSER(team->batch_size, GREATER(share / team->lane_count, LEAST_BATCH));
  }
  team->piece_size = team->batch_size;
  open_lane(team, &team->wide, 0, team->wide.threads);
  keep_plan(team);
}

ReadBuffer *lane_buffer(Lane *lane) {
  Team *team = lane->team;
  ReadBuffer *buffer = &team->buffers[lane->index];
  if (!buffer->bytes)
    buffer->bytes = cpu_reserve(buffer_stride(team));
  buffer->size = HEADROOM + team->piece_size, buffer->headroom = HEADROOM;
  buffer->capacity = buffer_size(team);
  return buffer;
}

void team_note_output(Team *team, size_t piece_size, size_t output_size) {
  if (!team->backend->is_gpu || output_size <= buffer_size(team))
    return;
  size_t fitting = piece_size * (buffer_size(team) / 16 * 15) / output_size;
  team->piece_size = LESSER(team->piece_size, GREATER(fitting, team->batch_size / 16 + 1));
}

typedef struct {
  Team *team;
  void (*work)(Lane *lane, void *context);
  void *context;
} Shift;

static void run_lane(void *context, unsigned index) {
  Shift *shift = context;
  Lane *lane = &shift->team->lanes[index];
  if (!lane->backend)
    open_lane(shift->team, lane, index, 1);
  shift->work(lane, shift->context);
  lane->backend->wait(lane);
}

void team_run(Team *team, size_t lanes, void (*work)(Lane *lane, void *context), void *context) {
  team->backend->wait(&team->wide);
  run_threads((unsigned)LESSER(lanes, team->lane_count), run_lane, &(Shift){team, work, context});
}

typedef struct {
  void (*work)(Lane *lane, size_t part, void *context);
  void *context;
  size_t count;
  atomic_size_t next;
} Parts;

static void run_parts(Lane *lane, void *context) {
  Parts *parts = context;
  for (size_t part; (part = parts->next++) < parts->count;) {
    lane_clear(lane);
    parts->work(lane, part, parts->context);
  }
}

void team_share(Team *team, size_t count, void (*work)(Lane *lane, size_t part, void *context),
                void *context) {
  team_run(team, count, run_parts, &(Parts){.work = work, .context = context, .count = count});
}
