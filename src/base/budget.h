/* How much of a device's memory may be filled. Whatever grows takes a part of the device's budget
 * for its own, or reserves bytes from a part, and spills or shrinks when that is spent. Parts come
 * out of what is left, so together they never exceed the whole. */
#pragma once

#include "base/bytes.h"

enum { BUDGET_WHOLE = 1 << 16 };

typedef struct Budget {
  struct Budget *parent;   /* NULL for a whole device's */
  size_t size;             /* as it was taken */
  _Atomic size_t reserved; /* by parts and by budget_reserve */
  /* How much of it may still be used, out of BUDGET_WHOLE, now that other processes have taken some
   * of the device's memory. NULL for all. */
  size_t (*scale)(void);
} Budget;

/* The host's whole budget: a safe part of what is available, and at most `limit`. */
Budget budget_of_host(size_t limit);

/* Takes one of `parts` equal parts of what is left, until budget_close. */
Budget budget_take(Budget *parent, unsigned parts);

/* Returns to its parent one of `parts` equal parts of what is left. */
void budget_give_back(Budget *budget, unsigned parts);

/* All zeros is a closed budget, and may be closed again. */
void budget_close(Budget *budget);

/* The bytes that are not reserved. Any thread may call these three. */
size_t budget_left(const Budget *budget);

/* Reserves nothing, and gives false, unless so much is left. */
bool budget_reserve(Budget *budget, size_t size);
void budget_release(Budget *budget, size_t size);
