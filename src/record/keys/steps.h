/* The steps and producers of keys, for record/steps.h. */
#pragma once

#include "record/keys/items.h"
#include "record/keys/keying.h"
#include "record/keys/sorted.h"
#include "record/keys/words.h"

#define KEY_STEPS(X)                                                                               \
  X(PayloadSpans, payload_span)                                                                    \
  X(FindHeads, find_head)                                                                          \
  X(CheckOrder, check_order)                                                                       \
  X(ChooseUnique, choose_unique)                                                                   \
  X(FlagTopK, flag_top_k)                                                                          \
  X(SelectRows, select_row)                                                                        \
  X(AssignRanks, assign_rank)                                                                      \
  X(ReadRanks, read_rank)                                                                          \
  X(RecodeWords, recode_word)

#define KEY_PRODUCERS(X)                                                                           \
  X(MakeKeys, make_key)                                                                            \
  X(MakeItems, make_item)                                                                          \
  X(KeyByIndex, key_by_index)                                                                      \
  X(Gather, gather)                                                                                \
  X(WrapStrings, wrap_string)
