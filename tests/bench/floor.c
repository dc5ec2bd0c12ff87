/* Moves bytes as fast as the machine allows, and does nothing with them.
 * usage: floor read FILE...      every core reads its share
 *        floor write FILE BYTES  every core fills its share of a mapping
 *        floor pipe BYTES        write(2) to a pipe on standard output
 *        floor splice BYTES      vmsplice(2) to the same */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PIECE = 1 << 20 };

static _Thread_local char piece[PIECE];

static void read_file(const char *path) {
  int fd = open(path, O_RDONLY);
  if (fd < 0)
    err(2, "%s", path);
  off_t size = lseek(fd, 0, SEEK_END);
#pragma omp parallel for schedule(dynamic) if (size > PIECE)
  for (off_t at = 0; at < size; at += PIECE)
    if (pread(fd, piece, PIECE, at) < 0)
      err(2, "%s", path);
  close(fd);
}

static void read_files(char **paths, int count) {
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (int k = 0; k < count; k++)
    read_file(paths[k]);
}

static void write_file(const char *path, off_t size) {
  int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0666);
  if (fd < 0 || fallocate(fd, 0, 0, size))
    err(2, "%s", path);
  char *map = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);
  if (map == MAP_FAILED)
    err(2, "%s", path);
  madvise(map, size, MADV_HUGEPAGE);
#pragma omp parallel for schedule(static)
  for (off_t at = 0; at < size; at += PIECE)
    memset(map + at, 1, size - at < PIECE ? size - at : PIECE);
}

static void fill_pipe(off_t size, bool by_reference) {
  struct iovec whole = {piece, PIECE};
  memset(piece, 1, PIECE);
  fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIECE);
  while (size > 0) {
    ssize_t moved =
        by_reference ? vmsplice(STDOUT_FILENO, &whole, 1, 0) : writev(STDOUT_FILENO, &whole, 1);
    if (moved < 0)
      err(2, "standard output");
    size -= moved;
  }
}

int main(int argc, char **argv) {
  if (argc >= 3 && !strcmp(argv[1], "read"))
    read_files(argv + 2, argc - 2);
  else if (argc == 4 && !strcmp(argv[1], "write"))
    write_file(argv[2], strtoll(argv[3], NULL, 10));
  else if (argc == 3 && (!strcmp(argv[1], "pipe") || !strcmp(argv[1], "splice")))
    fill_pipe(strtoll(argv[2], NULL, 10), !strcmp(argv[1], "splice"));
  else
    errx(2, "usage: floor read FILE... | write FILE BYTES | pipe BYTES | splice BYTES");
  return 0;
}
