/* Sorted runs of plain words that have left a device's memory, and merging them on that device. */
#pragma once

#include "exec/executor.h"

typedef struct WordRuns WordRuns;

/* Words have `size` bytes. They stay in the host's memory while `pages` lasts. */
WordRuns *word_runs_open(Executor *executor, unsigned size, Budget *pages);
void word_runs_close(WordRuns *runs);

/* Adds words of the device as a run. */
void word_runs_add(WordRuns *runs, const void *words, size_t count);

/* Copies words to the worker's device. They are numbered through all the runs. */
void word_runs_read(const WordRuns *runs, Worker *worker, uint64_t first, size_t count, void *to);

/* Two arrays of the device, each for `count` words. */
typedef struct {
  void *words, *spare;
  size_t count;
} WordRoom;

typedef void WordConsumer(const void *words, size_t count, void *context);

/* Gives the consumer all the words in order, in rounds, and closes the runs. */
void word_runs_merge(WordRuns *runs, WordRoom room, WordConsumer *consume, void *context);
