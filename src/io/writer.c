#include "io/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
  PIPE_SIZE = 1 << 20,
  LEAST_LARGE_PIECE = 1 << 20,
  HUGE_PAGE = 2 << 20,
  ESTIMATE_MARGIN = 4,
  GREATEST_GROWTH = 1 << 30,
  GROWTH_LEAD = 32 << 20 /* more than the kernel reads ahead */
};

void writer_open(Writer *writer, File file) {
  *writer = (Writer){.file = file, .is_pipe = fcntl(file.fd, F_GETPIPE_SZ) > 0};
  if (writer->is_pipe)
    fcntl(file.fd, F_SETPIPE_SZ, PIPE_SIZE);
}

/* These file systems keep the promise of fallocate, and lose no error of a mapped page. Nothing
 * may lie beyond our place in the file, since it is cut there in the end. */
static bool is_safe_to_map(int fd) {
  struct stat status;
  struct statfs system;
  return !fstat(fd, &status) && S_ISREG(status.st_mode) &&
         lseek(fd, 0, SEEK_CUR) == status.st_size &&
         !(fcntl(fd, F_GETFL) & (O_APPEND | O_DIRECT | O_DSYNC)) && !fstatfs(fd, &system) &&
         (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
          system.f_type == TMPFS_MAGIC);
}

/* One mapping serves all pieces: making another would wait for every thread that is filling one. */
void writer_begin_mapping(Writer *writer, uint64_t estimate) {
  struct rlimit addresses;
  if (getrlimit(RLIMIT_AS, &addresses) || addresses.rlim_cur != RLIM_INFINITY ||
      !is_safe_to_map(writer->file.fd))
    return;
  char self[64];
  sprintf(self, "/proc/self/fd/%d", writer->file.fd);
  int fd = open(self, O_RDWR | O_CLOEXEC);
  if (fd < 0)
    return;
  writer->reserved = lseek(writer->file.fd, 0, SEEK_CUR);
  writer->growth = (off_t)(estimate < GREATEST_GROWTH ? estimate : GREATEST_GROWTH);
  writer->mapped_size = (size_t)writer->reserved + ESTIMATE_MARGIN * estimate;
  void *mapped = mmap(NULL, writer->mapped_size, PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  if (mapped == MAP_FAILED)
    return;
  madvise(mapped, writer->mapped_size, MADV_HUGEPAGE);
  writer->mapped = mapped;
}

void writer_end_mapping(Writer *writer) {
  if (!writer->mapped)
    return;
  munmap(writer->mapped, writer->mapped_size);
  writer->mapped = NULL;
  while (ftruncate(writer->file.fd, lseek(writer->file.fd, 0, SEEK_CUR)))
    file_write_failed(writer->file);
}

/* Secures the place of the next `size` bytes and moves past it. Gives its offset, or -1. The file
 * grows far ahead, since only whole huge pages below its end can be mapped as such. */
static off_t claim_place(Writer *writer, size_t size) {
  int fd = writer->file.fd;
  off_t start = lseek(fd, 0, SEEK_CUR), end = start + (off_t)size;
  if ((size_t)end > writer->mapped_size)
    return -1;
  if (end + GROWTH_LEAD > writer->reserved) {
    off_t wanted = end + GROWTH_LEAD + writer->growth;
    if (fallocate(fd, 0, start, wanted - start))
      return -1;
    writer->reserved = wanted;
  }
  return lseek(fd, (off_t)size, SEEK_CUR) - (off_t)size;
}

static void fill_place(const Writer *writer, off_t offset, const void *bytes, size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = (size_t)offset % page;
  char *pages = writer->mapped + offset - lead;
  /* Faulting the pages in first turns what would be SIGBUS into an error. */
  if (!madvise(pages, lead + size, MADV_POPULATE_WRITE))
    memcpy(pages + lead, bytes, size);
  else
    file_write_at(writer->file, bytes, size, (uint64_t)offset);
  /* The file keeps the pages. The first and last may still be in use for other pieces. */
  madvise(pages + page, (lead + size) / page * page - page, MADV_DONTNEED);
}

/* Lends pages to a pipe, which spares the copy that its reader would have to wait for. */
static void splice_pages(File file, const char *pages, size_t size) {
  while (size) {
    ssize_t taken = vmsplice(file.fd, &(struct iovec){(void *)pages, size}, 1, 0);
    if (taken < 0 && (errno == ENOSYS || errno == EPERM || errno == EINVAL)) {
      file_write(file, pages, size);
      return;
    }
    if (taken < 0)
      file_write_failed(file);
    else
      pages += taken, size -= (size_t)taken;
  }
}

/* The pipe's reader may splice the pages onward and hold them for ever, so they are new ones,
 * filled before our turn and never written again. */
static bool lend_to_pipe(Writer *writer, uint64_t number, const void *bytes, size_t size,
                         bool last) {
  size_t mapped_size = size + (size_t)2 * HUGE_PAGE;
  char *mapped =
      mmap(NULL, mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    return false;
  madvise(mapped, mapped_size, MADV_HUGEPAGE);
  char *pages = memcpy(mapped + (-(uintptr_t)mapped & (HUGE_PAGE - 1)), bytes, size);
  turn_wait(&writer->turn, number);
  splice_pages(writer->file, pages, size);
  writer->size += size;
  if (last)
    turn_pass(&writer->turn);
  munmap(mapped, mapped_size);
  return true;
}

void writer_put(Writer *writer, uint64_t number, const void *bytes, size_t size, bool last) {
  bool is_large = size >= LEAST_LARGE_PIECE;
  if (is_large && writer->is_pipe && lend_to_pipe(writer, number, bytes, size, last))
    return;
  turn_wait(&writer->turn, number);
  writer->size += size;
  bool maps = is_large && writer->mapped;
  off_t place = maps ? claim_place(writer, size) : -1;
  uint64_t ticket = writer->places_claimed;
  writer->places_claimed += place >= 0;
  if (place < 0) {
    /* Should this write fail, or be the last before an error, nothing before it may be missing. */
    turn_wait(&writer->filled, ticket);
    if (maps)
      writer_end_mapping(writer);
    file_write(writer->file, bytes, size);
  }
  if (last)
    turn_pass(&writer->turn);
  if (place >= 0) {
    fill_place(writer, place, bytes, size);
    turn_wait(&writer->filled, ticket);
    turn_pass(&writer->filled);
  }
}
