/* Taking the host's memory from the kernel. */
#include "base/pages.h"

#include "base/fatal.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* Under another allocator, such as tcmalloc, the first malloc_trim is what sets up glibc's heap,
 * and two threads that do so together crash. */
__attribute__((constructor)) static void set_up_heap(void) { malloc_trim(0); }

void *host_reserve(size_t size) {
  if (size < LARGE_PAGE)
    return reallocate(NULL, size, 1);
  size = whole_pages(size);
  uint8_t *mapped =
      mmap(NULL, size + LARGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    fatal("memory exhausted");
  size_t lead = -(uintptr_t)mapped & (LARGE_PAGE - 1);
  if (lead)
    munmap(mapped, lead);
  munmap(mapped + lead + size, LARGE_PAGE - lead);
  madvise(mapped + lead, size, MADV_HUGEPAGE);
  return mapped + lead;
}

void host_release(void *memory, size_t size) {
  if (size < LARGE_PAGE)
    free(memory);
  else
    munmap(memory, whole_pages(size));
}

void host_populate(void *page) { madvise(page, LARGE_PAGE, MADV_POPULATE_WRITE); }

static void *enlarge(void *memory, size_t size, size_t new_size) {
  if (size < LARGE_PAGE) {
    void *larger = memcpy(host_reserve(new_size), memory, size);
    free(memory);
    return larger;
  }
  memory = mremap(memory, whole_pages(size), whole_pages(new_size), MREMAP_MAYMOVE);
  if (memory == MAP_FAILED)
    fatal("memory exhausted");
  return memory;
}

Memory host_memory = {host_reserve, host_release, 128 << 10, 32 << 20, enlarge, true};
const Memory host_scratch_memory = {host_reserve, host_release, 8 << 10, 1 << 20, NULL, true};

void host_fit_chunks(size_t greatest_chunk) {
  /* Small chunks are taken again and again, and fresh pages cost more than filling them does. */
  mallopt(M_MMAP_THRESHOLD, LARGE_PAGE);
  mallopt(M_TOP_PAD, (int)LESSER(greatest_chunk, LARGE_PAGE / 8));
  mallopt(M_TRIM_THRESHOLD, (int)LESSER(4 * greatest_chunk, (size_t)32 * LARGE_PAGE));
  host_memory.greatest_chunk = LESSER(host_memory.greatest_chunk, greatest_chunk);
  host_memory.least_chunk = LESSER(host_memory.least_chunk, greatest_chunk);
}
