/* A list of inflated chunks, which are finished in any order and claimed in order. */
#include "io/backlog.h"

void backlog_open(Backlog *backlog, const Source *source) {
  Link *link = &backlog->opening;
  *backlog = (Backlog){.opening = {.chunk = {.bytes = (uint8_t *)source->ahead.bytes,
                                             .size = source->ahead.size,
                                             .paused = !source->is_file,
                                             .last = source->at_end,
                                             .trouble = source->trouble},
                                   .is_finished = true},
                       .first = link,
                       .last = link,
                       .last_ready = link,
                       .unclaimed = {link, 0},
                       .ready = source->ahead.size};
}

Link *backlog_extend(Backlog *backlog, LinkPool *pool) {
  Link *link = pool->spare;
  if (link)
    pool->spare = link->next;
  else
    link = arena_take(&pool->arena, sizeof *link + DECODED_ROOM);
  pool->used += DECODED_ROOM;
  *link = (Link){.chunk.bytes = (uint8_t *)(link + 1), .is_pooled = true};
  backlog->pending++;
  return backlog->last = backlog->last->next = link;
}

void backlog_finish(Backlog *backlog, Link *link) {
  link->is_finished = true;
  for (Link *next;
       !backlog_edge(backlog)->last && (next = backlog->last_ready->next) && next->is_finished;) {
    backlog->last_ready = next;
    backlog->ready += next->chunk.size, backlog->pending--;
  }
}

/* Moves over `size` bytes, and copies them unless `bytes` is NULL. Stays in the link of the last
 * byte, since the next may not exist yet. */
static Cursor advance(Cursor cursor, uint8_t *bytes, size_t size) {
  for (size_t done = 0, part; done < size; done += part, cursor.offset += part) {
    if (cursor.offset == cursor.link->chunk.size)
      cursor = (Cursor){cursor.link->next, 0};
    part = LESSER(size - done, cursor.link->chunk.size - cursor.offset);
    if (bytes && part)
      memcpy(bytes + done, cursor.link->chunk.bytes + cursor.offset, part);
  }
  return cursor;
}

Cursor backlog_claim(Backlog *backlog, size_t size) {
  Cursor start = backlog->unclaimed;
  backlog->unclaimed = advance(start, NULL, size);
  backlog->ready -= size;
  return start;
}

Link *backlog_copy(Cursor start, uint8_t *bytes, size_t size) {
  return advance(start, bytes, size).link;
}

void backlog_release(Backlog *backlog, LinkPool *pool, const Link *kept) {
  for (Link *link; (link = backlog->first) != kept;) {
    backlog->first = link->next;
    if (link->is_pooled) {
      link->next = pool->spare, pool->spare = link;
      pool->used -= DECODED_ROOM;
    }
  }
}
