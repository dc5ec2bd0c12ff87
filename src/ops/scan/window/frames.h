/* The frames of --window and --range among sorted items, and the states that they come to. */
#pragma once

#include "aggregate/table.h"
#include "ops/scan/window/operands.h"

/* Some neighbouring items, of which `start` to `end` are to get results. */
typedef struct {
  Worker *worker;
  const Item *items;
  size_t count, start, end;
  uint64_t position; /* of the first, among all */
  Segments groups;
} View;

typedef struct {
  const Extent *frames; /* one for each item that is to get results */
  uint32_t longest;
  bool reach_start, reach_end; /* of the view, so that they may lack items beyond it */
} Frames;

/* `columns` are those of all the view's items. */
Frames frames_find(const ScanPlan *scan, const View *view, Vector *columns);

/* The state of each of `count` frames. Gives no words if the worker refuses their size. */
Snapshot frames_fold(const Lifted *lifted, const Frames *frames, size_t count);

/* Describes folding the feeds into states of their own layout, but gives the fold no states. */
Fold plan_lone_fold(const Lifted *lifted, Snapshot *layout);
