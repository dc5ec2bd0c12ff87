/* The steps and producers of accumulators, for record/steps.h. */
#pragma once

#include "record/accumulators/collected.h"
#include "record/accumulators/columns.h"
#include "record/accumulators/finish.h"
#include "record/accumulators/fold.h"
#include "record/accumulators/groups.h"
#include "record/accumulators/lift.h"
#include "record/accumulators/product.h"
#include "record/accumulators/serialized.h"
#include "record/accumulators/statistics.h"

#define ACCUMULATOR_STEPS(X)                                                                       \
  X(LiftPresence, lift_presence)                                                                   \
  X(LiftPicks, lift_pick)                                                                          \
  X(LiftBits, lift_bits)                                                                           \
  X(LiftFactors, lift_factor)                                                                      \
  X(LiftResets, lift_reset)                                                                        \
  X(SurveyOfColumns, survey_of_columns)                                                            \
  X(ReadNumbersOfColumns, read_number_of_columns)                                                  \
  X(SpreadOfColumns, spread_of_columns)                                                            \
  X(ExactOperationOfColumns, exact_operate_of_columns)                                             \
  X(LiftPresenceOfColumns, lift_presence_of_columns)                                               \
  X(LiftPicksOfColumns, lift_pick_of_columns)                                                      \
  X(HashKeys, hash_key)                                                                            \
  X(Probe, probe)                                                                                  \
  X(Settle, settle)                                                                                \
  X(Rehash, rehash)                                                                                \
  X(FindKeyChanges, find_key_change)                                                               \
  X(MergeStates, merge_state)                                                                      \
  X(CopyWords, copy_words)                                                                         \
  X(MoveWords, move_word)                                                                          \
  X(Normalise, normalise)                                                                          \
  X(DeserializeStates, deserialize_state)                                                          \
  X(SplitKeys, split_key)                                                                          \
  X(TextSpans, text_span_at)                                                                       \
  X(BitsToLimbs, bits_to_limbs)                                                                    \
  X(Rebase, rebase)                                                                                \
  X(TransposeItems, transpose_item)                                                                \
  X(Renumber, renumber)                                                                            \
  X(Collection, find_group_start)                                                                  \
  X(BracketQuantiles, bracket_quantile)                                                            \
  X(KeepPaired, keep_paired)                                                                       \
  X(CarrySums, carry_sum)                                                                          \
  X(SearchHalves, search_half)                                                                     \
  X(FetchSearched, fetch_searched)                                                                 \
  X(CountDistinct, count_distinct)                                                                 \
  X(LiftModes, lift_mode)                                                                          \
  X(ListGroups, list_group)

#define ACCUMULATOR_PRODUCERS(X)                                                                   \
  X(JoinKeys, join_key)                                                                            \
  X(KeepTexts, keep_text)                                                                          \
  X(Collect, collect)                                                                              \
  X(CollectAll, collect_all)                                                                       \
  X(SerializeStates, serialize_state)                                                              \
  X(SerializeValues, serialize_value)                                                              \
  X(OrderGroups, order_group)                                                                      \
  X(ListFirsts, list_first)                                                                        \
  X(JoinLists, join_list)                                                                          \
  X(SpellProducts, spell_product)
