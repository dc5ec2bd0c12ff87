/* The steps and producers of windows, for record/steps.h. */
#pragma once

#include "record/windows/frames.h"
#include "record/windows/items.h"
#include "record/windows/results.h"
#include "record/windows/rings.h"

/* clang-format off */
#define WINDOW_STEPS(X) \
  X(UnpackPayloads, unpack_payload) \
  X(ShiftCells, shift_cell) \
  X(FlagHeads, flag_head) \
  X(PlacesToRows, place_to_row) \
  X(ListInstants, list_instant) \
  X(ListMagnitudes, list_magnitude) \
  X(FindFrames, find_frames) \
  X(SubtractPrefixes, subtract_prefixes) \
  X(ChooseInBlocks, choose_in_block) \
  X(ChooseInFrames, choose_in_frame) \
  X(DemandCount, demand_count) \
  X(PlaceResults, place_result) \
  X(StringsToTexts, string_to_text) \
  X(CountLines, count_lines) \
  X(PlanRings, plan_ring) \
  X(MoveRings, move_ring) \
  X(FillSlots, fill_slot) \
  X(FoldSlots, fold_slots) \
  X(MoveBlocks, move_block_slot) \
  X(KeepLags, keep_lag) \
  X(TakeLags, take_lag)

#define WINDOW_PRODUCERS(X) \
  X(MakeWindowItems, make_window_item) \
  X(MakeResultItems, make_result_item) \
  X(KeepSlotTexts, keep_slot_text)
/* clang-format on */
