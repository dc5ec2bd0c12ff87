#include "io/lending.h"

#include "base/arena.h"
#include "base/fatal.h"
#include "base/pages.h"
#include "base/spin.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>

/* Mapping and unmapping would make the threads queue, so a mapping lasts and its pages are dropped.
 */
struct Pages {
  Pages *next;
  char *start;
  size_t size, used;
};

static void free_pages(Pages *pages) {
  host_release(pages->start, pages->size);
  free(pages);
}

static Pages *take_pages(Lender *lender, size_t size) {
  pthread_mutex_lock(&lender->lock);
  Pages *pages = lender->idle;
  lender->idle = pages ? pages->next : NULL;
  pthread_mutex_unlock(&lender->lock);
  if (pages && pages->size - pages->used >= size)
    return pages;
  if (pages && pages->size >= size && !madvise(pages->start, pages->size, MADV_DONTNEED)) {
    pages->used = 0;
    return pages;
  }
  if (pages)
    free_pages(pages);
  spin_make_way();
  pages = allocate(1, sizeof *pages);
  pages->start = host_reserve(pages->size = whole_pages(size));
  return pages;
}

Loan loan_prepare(Lender *lender, const void *bytes, size_t size) {
  Pages *pages = take_pages(lender, size);
  Loan loan = {pages, memcpy(pages->start + pages->used, bytes, size), size};
  pages->used += (size + SMALL_PAGE - 1) & -(size_t)SMALL_PAGE;
  return loan;
}

void loan_write(const Loan *loan, File pipe) {
  for (size_t done = 0; done < loan->size;) {
    struct iovec rest = {(void *)(loan->bytes + done), loan->size - done};
    ssize_t taken = vmsplice(pipe.fd, &rest, 1, 0);
    if (taken < 0 && (errno == ENOSYS || errno == EPERM || errno == EINVAL)) {
      file_write(pipe, rest.iov_base, rest.iov_len);
      return;
    }
    if (taken < 0)
      file_write_failed(pipe);
    else
      done += (size_t)taken;
  }
}

void loan_finish(Lender *lender, const Loan *loan) {
  Pages *pages = loan->pages;
  pthread_mutex_lock(&lender->lock);
  pages->next = lender->idle, lender->idle = pages;
  pthread_mutex_unlock(&lender->lock);
}
