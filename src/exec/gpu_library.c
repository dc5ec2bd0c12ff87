#include "exec/gpu_library.h"

#include "base/fatal.h"
#include "base/quote.h"
#include "warm/remote.h"

#include <dlfcn.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef BACKEND_DIR
#define BACKEND_DIR "../lib/gfilters"
#endif
#define BACKEND_FILE "gfilters-cuda.so"

typedef char Path[2 * PATH_MAX];

static void fail_on_gpu(const char *what, const char *why) { fatal("GPU: %s: %s", what, why); }

/* The library lies beside the commands in the build tree, and in BACKEND_DIR from them once they
 * are installed. */
static const char *find_library(Path path) {
  const char *given = getenv("GFILTERS_BACKEND");
  if (given && *given)
    return given;
  char self[PATH_MAX] = "";
  const char *directory =
      readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? dirname(self) : "";
  snprintf(path, sizeof(Path), "%s/" BACKEND_FILE, directory);
  if (access(path, F_OK))
    snprintf(path, sizeof(Path), "%s/" BACKEND_DIR "/" BACKEND_FILE, directory);
  return path;
}

static void *library_entry(const char *name) {
  void *library = dlopen(find_library((Path){0}), RTLD_NOW);
  return library ? dlsym(library, name) : NULL;
}

static const Backend *start_here(int index, const char **reason) {
  void *entry = library_entry(BACKEND_ENTRY);
  if (!entry) {
    *reason = printable_name(dlerror());
    return NULL;
  }
  OpenBackend *open;
  memcpy(&open, &entry, sizeof open);
  return open(&(BackendRequest){BACKEND_INTERFACE, index, fail_on_gpu}, reason);
}

static const char *setting(const char *variable) {
  const char *value = getenv(variable);
  return value ? value : "unset";
}

/* The last variable is set by compute-sanitizer, which must find CUDA in the process itself. */
bool gpu_library_identify(int index, Identity *identity) {
  struct stat file;
  if (stat(find_library((Path){0}), &file))
    return false;
  *identity = (Identity){0};
  return snprintf(identity->text, sizeof identity->text,
                  PACKAGE_VERSION " %zu %zu, file %ju %ju %jd, card %d of %s by %s, under %s",
                  BACKEND_INTERFACE, sizeof(Seat), (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                  (intmax_t)file.st_mtime, index, setting("CUDA_VISIBLE_DEVICES"),
                  setting("CUDA_DEVICE_ORDER"),
                  setting("NVTX_INJECTION64_PATH")) < (int)sizeof identity->text;
}

/* A process uses one GPU, so it asks once. */
bool gpu_library_is_warm(int index) {
  static enum { UNASKED, COLD, WARM } state;
  if (state == UNASKED) {
    const char *path = getenv(WARM_VARIABLE);
    Identity identity;
    state = path && gpu_library_identify(index, &identity) && remote_connect(path, &identity)
                ? WARM
                : COLD;
  }
  return state == WARM;
}

/* Each connection adds to the start, and workers overlap no better on more. */
void gpu_library_prepare(void) { setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", false); }

const Backend *gpu_library_open(int index, const char **reason) {
  const Backend *backend = gpu_library_is_warm(index) ? remote_open() : NULL;
  return backend ? backend : start_here(index, reason);
}

size_t gpu_library_scale(void) { return remote_scale(); }

const Backend *gpu_library_keep(int index, const Upkeep **upkeep) {
  gpu_library_prepare();
  *upkeep = library_entry(UPKEEP_ENTRY);
  return *upkeep ? start_here(index, &(const char *){NULL}) : NULL;
}
