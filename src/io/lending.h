/* Pages to lend to a pipe, which spares a copy that its reader would have to wait for. That reader
 * may splice them onward and hold them for ever, so no byte of them is ever written twice. */
#pragma once

#include "io/file.h"

#include <pthread.h>

/* New memory, which one thread at a time fills further. */
typedef struct Pages Pages;

typedef struct {
  pthread_mutex_t lock;
  Pages *idle;
} Lender;

typedef struct {
  Pages *pages;
  const char *bytes;
  size_t size;
} Loan;

/* Copies the bytes. Threads do this side by side. */
Loan loan_prepare(Lender *lender, const void *bytes, size_t size);

void loan_write(const Loan *loan, File pipe);

void loan_finish(Lender *lender, const Loan *loan);
