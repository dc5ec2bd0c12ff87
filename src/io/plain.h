/* Reading an input that is not compressed: a file at any place, or a pipe in order. */
#pragma once

#include "io/cutter.h"

/* Reads `size` bytes from `offset` among the source's records. Any thread may, at any time. */
void plain_read_at(Intake *intake, size_t size, uint64_t offset);

/* Learns whether a file has grown since it was opened. */
void plain_update_size(Source *source);

/* What is kept between the reads of a pipe. Starts as all zeros. */
typedef struct {
  uint64_t bytes_read;
  bool may_relay;
  int relay[2]; /* zeros until it is made */
} Pipe;

void pipe_begin(Pipe *pipe, const Source *source);
void pipe_end(Pipe *pipe);

/* Reads `room` bytes; fewer at the end, or if `eager` when the pipe pauses. */
void pipe_read(Pipe *pipe, Source *source, Intake *intake, size_t room, bool eager);
