/* A fixed sequence of random numbers, and sinks over a buffer, for the unit tests. */
#ifndef GFILTERS_TESTS_SEEDED_H
#define GFILTERS_TESTS_SEEDED_H

#include "record/printing/sink.h"

/* SplitMix64. */
static inline uint64_t random_word(void) {
  static uint64_t state = 1;
  uint64_t word = state += 0x9e3779b97f4a7c15U;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9U;
  word = (word ^ word >> 27) * 0x94d049bb133111ebU;
  return word ^ word >> 31;
}

/* Both ends are included. */
static inline int random_between(int least, int greatest) {
  return least + (int)(random_word() % (uint64_t)(greatest - least + 1));
}

static inline bool one_in(int count) { return random_between(1, count) == 1; }

/* Every length from 1 to 64 bits is as likely. */
static inline uint64_t random_magnitude(void) {
  uint64_t word = random_word() | (uint64_t)1 << 63;
  return word >> random_between(0, 63);
}

enum { TEXT_ROOM = 1 << 16 };

/* Each call reuses one buffer. */
static inline Sink text_sink(void) {
  static uint8_t bytes[TEXT_ROOM + PADDING];
  return (Sink){bytes, 0, TEXT_ROOM};
}

static inline const char *sink_text(Sink sink) {
  sink.bytes[LESSER(sink.size, sink.room)] = 0;
  return (const char *)sink.bytes;
}

#endif
