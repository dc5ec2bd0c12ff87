/* A long condition is many small steps, whose launches would cost more than their work. So they
 * wait, and one kernel takes each row through them all. */
#include "step.cuh"

/* Each reads and writes only its own row, and needs no scratch. */
#define FUSED_STEPS(X)                                                                             \
  X(ReadNumbers, read_number)                                                                      \
  X(CompareExact, compare_exact)                                                                   \
  X(CompareNumbers, compare_numbers)                                                               \
  X(CompareTexts, compare_texts)                                                                   \
  X(CompareTimes, compare_times)                                                                   \
  X(MatchPatterns, match_pattern)                                                                  \
  X(FindMissing, find_missing)                                                                     \
  X(CombineTruths, combine_truths)                                                                 \
  X(TruthsToNumbers, truth_to_number)                                                              \
  X(ChooseWords, choose_words)                                                                     \
  X(ChooseExact, choose_exact)                                                                     \
  X(FlagTrue, flag_true)

struct WaitingStep {
  Step step;
  FaultRules rules;
  union {
#define MEMBER(Arguments, function) Arguments of_##function;
    FUSED_STEPS(MEMBER)
  } arguments;
};

/* A kernel's parameters may take 4 KiB. */
constexpr unsigned MOST_WAITING = 4000 / sizeof(WaitingStep);

struct WaitingSteps {
  size_t rows;
  unsigned count;
  WaitingStep steps[MOST_WAITING];
};

namespace {

__global__ void __launch_bounds__(BLOCK)
    fused_kernel(const __grid_constant__ WaitingSteps waiting, Grid grid) {
  StepThread thread = step_thread_of(grid);
  for (size_t i = thread_index(); i < waiting.rows; i += static_cast<size_t>(gridDim.x) * BLOCK) {
    for (const WaitingStep *next = waiting.steps; next < waiting.steps + waiting.count; next++) {
      thread.rules = next->rules;
      switch (next->step) {
#define RUN(Arguments, function)                                                                   \
  case STEP_##Arguments:                                                                           \
    function(&next->arguments.of_##function, i, &thread);                                          \
    break;
        FUSED_STEPS(RUN)
      default:
        break;
      }
    }
  }
  finish_step(grid, thread.tally);
}

/* 0 for a step that is not fused. */
size_t arguments_size(Step step) {
#define SIZE(Arguments, function) step == STEP_##Arguments ? sizeof(Arguments):
  return FUSED_STEPS(SIZE) 0;
}

} // namespace

WaitingSteps *waiting_steps_open() { return new WaitingSteps{}; }
void waiting_steps_close(WaitingSteps *waiting) { delete waiting; }

bool defer_step(Worker *worker, Step step, const void *arguments, size_t count) {
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  WaitingSteps *waiting = device->waiting;
  size_t size = arguments_size(step);
  if (!size || worker->scratch_words)
    return false;
  if (waiting->count == MOST_WAITING || waiting->rows != count)
    launch_waiting_steps(worker);
  WaitingStep *last = &waiting->steps[waiting->count++];
  last->step = step, last->rules = worker->rules;
  memcpy(&last->arguments, arguments, size);
  waiting->rows = count;
  return true;
}

void launch_waiting_steps(Worker *worker) {
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  if (!device->waiting->count)
    return;
  WaitingSteps waiting = *device->waiting;
  device->waiting->count = 0;
  Grid grid = grid_for(worker, waiting.rows, waiting.steps->rules, 0);
  if (waiting.count == 1)
    launch_step(worker, waiting.steps->step, &waiting.steps->arguments, waiting.rows, grid);
  else
    launch(worker, fused_kernel, grid.blocks, waiting, grid);
}
