/* Starting the GPU, at once or on another thread, and leaving it. It is tried only once. */
#pragma once

#include "exec/executor.h"
#include "plan/plan.h"

typedef enum { GPU_UNTRIED, GPU_STARTING, GPU_TRIED } GpuState;

typedef struct {
  const Resources *resources;
  unsigned threads;
  Budget *host;
} GpuRequest;

GpuState gpu_state(void);

void gpu_start(GpuRequest request);
void gpu_start_on_a_thread(GpuRequest request);
void gpu_await_start(void);

/* The GPU's executor, or NULL until it is ready. */
Executor *gpu_if_ready(void);

/* Why a GPU that was tried is not ready. */
const char *gpu_refusal(void);

/* Bytes a second to the GPU, as measured once it is ready; else 0. */
double gpu_bus_rate(void);
