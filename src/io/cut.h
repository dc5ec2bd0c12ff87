/* Where the last whole record in a piece of text ends. */
#pragma once

#include "record/fields/csv.h"

typedef struct {
  size_t end;     /* just after the last record; 0 if none ends here */
  CsvState state; /* after the piece's last byte */
} Cut;

/* Walks a piece that starts in `state`. A CR in the last byte is not taken for an end. */
Cut cut_from(const Dialect *dialect, const uint8_t *bytes, size_t size, CsvState state);

/* Finds the cut of a piece that holds quotes without knowing how it starts, if the text near its
 * last quote can be read only one way. It nearly always can. */
bool cut_by_context(const Dialect *dialect, const uint8_t *bytes, size_t size, Cut *cut);

/* As cut_from, for a piece that is known to hold no quote. */
Cut cut_plain(const Dialect *dialect, const uint8_t *bytes, size_t size, CsvState state);
