/* Reading a file that is not compressed, at any place. */
#pragma once

#include "io/cutter.h"

/* Reads `size` bytes from `offset` among the source's records. Any thread may, at any time. */
void plain_read_at(Intake *intake, size_t size, uint64_t offset);

/* Learns whether a file has grown since it was opened. */
void plain_update_size(Source *source);
