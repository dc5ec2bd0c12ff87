#include "exec/gpu_library.h"

#include "base/fatal.h"
#include "base/quote.h"

#include <dlfcn.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef BACKEND_DIR
#define BACKEND_DIR "../lib/gfilters"
#endif
#define BACKEND_FILE "gfilters-cuda.so"

static void fail_on_gpu(const char *what, const char *why) { fatal("GPU: %s: %s", what, why); }

/* The library lies beside the commands in the build tree, and in BACKEND_DIR from them once they
 * are installed. */
static void *load_library(void) {
  const char *given = getenv("GFILTERS_BACKEND");
  if (given && *given)
    return dlopen(given, RTLD_NOW);
  char self[PATH_MAX] = "", path[2 * PATH_MAX];
  const char *directory =
      readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? dirname(self) : "";
  snprintf(path, sizeof path, "%s/" BACKEND_FILE, directory);
  if (access(path, F_OK))
    snprintf(path, sizeof path, "%s/" BACKEND_DIR "/" BACKEND_FILE, directory);
  return dlopen(path, RTLD_NOW);
}

const Backend *gpu_library_open(int index, const char **reason) {
  void *library = load_library(), *entry = library ? dlsym(library, BACKEND_ENTRY) : NULL;
  if (!entry) {
    *reason = printable_name(dlerror());
    return NULL;
  }
  OpenBackend *open;
  memcpy(&open, &entry, sizeof open);
  return open(&(BackendRequest){BACKEND_INTERFACE, index, fail_on_gpu}, reason);
}

bool gpu_library_is_warm(int index) {
  const char *directory = getenv("GFILTERS_WARM");
  return !index && directory && !access(directory, X_OK);
}
