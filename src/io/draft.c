#include "io/draft.h"

#include "base/arena.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Linux has had it since 5.14, and older C libraries lack its name. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
  LENGTH_LEAD = 32 << 20, /* more than the kernel reads ahead */
  WRITE_BACK_STEP = 8 << 20
};

/* One mapping serves all parts: making another would wait for every thread that is filling one. */
static const size_t MAPPED_SIZE = (size_t)1 << 38;

/* These file systems keep the promise of fallocate, and lose no error of a mapped page. */
static bool is_safe_to_map(int fd) {
  struct statfs system;
  return !fstatfs(fd, &system) &&
         (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
          system.f_type == TMPFS_MAGIC);
}

void draft_map(Draft *draft) {
  if (draft->mapped || !is_safe_to_map(draft->file.fd) || madvise(NULL, 0, MADV_POPULATE_WRITE))
    return;
  void *mapped = mmap(NULL, MAPPED_SIZE, PROT_WRITE, MAP_SHARED, draft->file.fd, 0);
  if (mapped == MAP_FAILED)
    return;
  madvise(mapped, MAPPED_SIZE, MADV_HUGEPAGE);
  draft->mapped = mapped;
}

/* Only whole huge pages below the end of the file can be mapped as such, so its length runs ahead.
 * That part is a hole, and takes no room from others. */
bool draft_reserve(Draft *draft, uint64_t offset, size_t size) {
  uint64_t end = whole_pages(offset + size);
  if (!draft->mapped || end > MAPPED_SIZE)
    return false;
  if (end + LENGTH_LEAD > draft->length) {
    if (ftruncate(draft->file.fd, (off_t)(2 * (end + LENGTH_LEAD))))
      return false;
    draft->length = 2 * (end + LENGTH_LEAD);
  }
  return !fallocate(draft->file.fd, 0, (off_t)offset, (off_t)(end - offset));
}

void draft_fill(const Draft *draft, uint64_t offset, const void *bytes, size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = offset % page;
  char *pages = draft->mapped + offset - lead;
  /* Faulting the pages in first turns what would be SIGBUS into an error. */
  if (!madvise(pages, lead + size, MADV_POPULATE_WRITE))
    memcpy(pages + lead, bytes, size);
  else
    file_write_at(draft->file, bytes, size, offset);
  /* The file keeps the pages. The first and last may still be in use for other parts. */
  madvise(pages + page, (lead + size) / page * page - page, MADV_DONTNEED);
}

void draft_advance(const Draft *draft, uint64_t before, uint64_t size) {
  uint64_t start = before - before % WRITE_BACK_STEP, end = size - size % WRITE_BACK_STEP;
  if (start < end)
    sync_file_range(draft->file.fd, (off_t)start, (off_t)(end - start), SYNC_FILE_RANGE_WRITE);
}

void draft_finish(Draft *draft, uint64_t size) {
  if (!draft->mapped)
    return;
  munmap(draft->mapped, MAPPED_SIZE);
  draft->mapped = NULL;
  file_truncate(draft->file, size);
}
