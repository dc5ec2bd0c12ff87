/* Asking the driver's management library, NVML. It numbers cards otherwise than CUDA does, so any
 * card will do. */
#include "exec/card_memory.h"

#include "exec/executor.h"
#include "exec/gpu_library.h"

#include <dlfcn.h>
#include <glob.h>
#include <sys/stat.h>

static const uint64_t SMALLEST_CARD = (uint64_t)3 << 30;

typedef struct {
  unsigned long long total, free, used;
} NvmlMemory;

/* Each gives 0 for success. */
typedef struct {
  int (*start)(void);
  int (*count_cards)(unsigned *count);
  int (*find_card)(unsigned index, void **card);
  int (*read_memory)(void *card, NvmlMemory *memory);
} Nvml;

static bool bind(void *library, const char *name, void *function) {
  void *symbol = dlsym(library, name);
  memcpy(function, (const void *)&symbol, sizeof symbol);
  return symbol;
}

/* Also true if that cannot be known. Cards are asked one by one, since each takes time. */
static bool any_has_free(uint64_t size) {
  void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  Nvml nvml;
  unsigned count;
  if (!library || !bind(library, "nvmlInit_v2", (void *)&nvml.start) ||
      !bind(library, "nvmlDeviceGetCount_v2", (void *)&nvml.count_cards) ||
      !bind(library, "nvmlDeviceGetHandleByIndex_v2", (void *)&nvml.find_card) ||
      !bind(library, "nvmlDeviceGetMemoryInfo", (void *)&nvml.read_memory) || nvml.start() ||
      nvml.count_cards(&count))
    return true;
  for (unsigned index = 0; index < count; index++) {
    void *card;
    NvmlMemory memory;
    if (nvml.find_card(index, &card) || nvml.read_memory(card, &memory) || memory.free >= size)
      return true;
  }
  return false;
}

/* A card's window on the bus is the power of two that covers its memory, or else is much smaller.
 * Gives false too if no card is listed. */
static bool all_seem_smaller(uint64_t size) {
  glob_t windows;
  bool all = !glob("/sys/bus/pci/drivers/nvidia/*/resource1", 0, NULL, &windows);
  for (size_t i = 0; all && i < windows.gl_pathc; i++) {
    struct stat window;
    all = !stat(windows.gl_pathv[i], &window) && (uint64_t)window.st_size / 2 < size;
  }
  globfree(&windows);
  return all;
}

bool card_may_hold(uint64_t size) {
  size_t given = size_setting("GFILTERS_GPU_MEMORY", 0);
  if (given)
    return size <= given;
  uint64_t free_memory = size / 7 * 8;
  return size <= SMALLEST_CARD || gpu_library_is_warm(0) || !all_seem_smaller(free_memory) ||
         any_has_free(free_memory);
}
