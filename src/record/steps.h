/* Every step and producer, by the type of its arguments. Each back end makes a loop or a kernel of
 * each line. */
#pragma once

#include "record/accumulators/finish.h"
#include "record/accumulators/serialized.h"
#include "record/accumulators/statistics.h"
#include "record/fields/cells.h"
#include "record/fields/dress.h"
#include "record/fields/selection.h"
#include "record/fields/survey.h"
#include "record/functions/compare.h"
#include "record/functions/division.h"
#include "record/functions/logarithm.h"
#include "record/functions/texts.h"
#include "record/functions/times.h"
#include "record/functions/truth.h"
#include "record/keys/words.h"

#define ALL_STEPS(X)                                                                               \
  X(Locate, locate)                                                                                \
  X(ListFlagged, list_flagged)                                                                     \
  X(ReadNumbers, read_number)                                                                      \
  X(ReadTimes, read_time)                                                                          \
  X(Survey, survey)                                                                                \
  X(Spread, spread)                                                                                \
  X(ExactOperation, exact_operate)                                                                 \
  X(RoundToDoubles, round_to_double)                                                               \
  X(DoubleOperation, double_operate)                                                               \
  X(ExactDivision, exact_divide)                                                                   \
  X(BitwiseAnd, bitwise_and)                                                                       \
  X(Logarithms, take_logarithm)                                                                    \
  X(ReadCounts, read_count)                                                                        \
  X(CompareExact, compare_exact)                                                                   \
  X(CompareNumbers, compare_numbers)                                                               \
  X(CompareTexts, compare_texts)                                                                   \
  X(CompareTimes, compare_times)                                                                   \
  X(CompareUntyped, compare_untyped)                                                               \
  X(CombineTruths, combine_truths)                                                                 \
  X(TruthsToNumbers, truth_to_number)                                                              \
  X(FindMissing, find_missing)                                                                     \
  X(ChooseWords, choose_words)                                                                     \
  X(ChooseExact, choose_exact)                                                                     \
  X(ReadTexts, read_text)                                                                          \
  X(MeasureTexts, measure_text)                                                                    \
  X(TakeSubstrings, take_substring)                                                                \
  X(SplitTexts, split_text)                                                                        \
  X(MatchPatterns, match_pattern)                                                                  \
  X(ParseTimes, parse_time)                                                                        \
  X(MoveTimes, move_time)                                                                          \
  X(TakeTimeParts, take_time_part)                                                                 \
  X(FindTimePairs, find_time_pair)                                                                 \
  X(UnpackCells, unpack_cells)                                                                     \
  X(FlagTrue, flag_true)                                                                           \
  X(ComposeSelections, compose_selection)                                                          \
  X(ListStrings, list_string)                                                                      \
  X(ListRowNumbers, list_row_number)                                                               \
  X(LiftPresence, lift_presence)                                                                   \
  X(LiftPicks, lift_pick)                                                                          \
  X(LiftBits, lift_bits)                                                                           \
  X(LiftFactors, lift_factor)                                                                      \
  X(LiftResets, lift_reset)                                                                        \
  X(HashKeys, hash_key)                                                                            \
  X(Probe, probe)                                                                                  \
  X(Settle, settle)                                                                                \
  X(Rehash, rehash)                                                                                \
  X(FindKeyChanges, find_key_change)                                                               \
  X(MergeStates, merge_state)                                                                      \
  X(CopyWords, copy_words)                                                                         \
  X(Normalise, normalise)                                                                          \
  X(TextSpans, text_span_at)                                                                       \
  X(BitsToLimbs, bits_to_limbs)                                                                    \
  X(PayloadSpans, payload_span)                                                                    \
  X(Rebase, rebase)                                                                                \
  X(FindHeads, find_head)                                                                          \
  X(CheckOrder, check_order)                                                                       \
  X(ChooseUnique, choose_unique)                                                                   \
  X(FlagTopK, flag_top_k)                                                                          \
  X(SelectRows, select_row)                                                                        \
  X(AssignRanks, assign_rank)                                                                      \
  X(ReadRanks, read_rank)                                                                          \
  X(Renumber, renumber)                                                                            \
  X(Collection, find_group_start)                                                                  \
  X(BracketQuantiles, bracket_quantile)                                                            \
  X(KeepPaired, keep_paired)                                                                       \
  X(CarrySums, carry_sum)                                                                          \
  X(SearchHalves, search_half)                                                                     \
  X(FetchSearched, fetch_searched)                                                                 \
  X(CountDistinct, count_distinct)                                                                 \
  X(LiftModes, lift_mode)                                                                          \
  X(ListGroups, list_group)                                                                        \
  X(RecodeWords, recode_word)

#define ALL_PRODUCERS(X)                                                                           \
  X(DressRecords, dress_record)                                                                    \
  X(SelectStrings, select_string)                                                                  \
  X(ChangeCases, change_case)                                                                      \
  X(JoinTexts, join_texts)                                                                         \
  X(SpellTimes, spell_time)                                                                        \
  X(PackCells, pack_cells)                                                                         \
  X(MakeKeys, make_key)                                                                            \
  X(MakeItems, make_item)                                                                          \
  X(KeyByIndex, key_by_index)                                                                      \
  X(Gather, gather)                                                                                \
  X(WrapStrings, wrap_string)                                                                      \
  X(KeepTexts, keep_text)                                                                          \
  X(Collect, collect)                                                                              \
  X(SerializeStates, serialize_state)                                                              \
  X(SerializeValues, serialize_value)                                                              \
  X(OrderGroups, order_group)                                                                      \
  X(ListFirsts, list_first)                                                                        \
  X(JoinLists, join_list)                                                                          \
  X(SpellProducts, spell_product)                                                                  \
  X(Print, print_row)                                                                              \
  X(PrintSums, print_sum)                                                                          \
  X(PrintWords, print_word)                                                                        \
  X(PrintCounts, print_count)

#define STEP_NAME(Arguments, function) STEP_##Arguments,
typedef enum { ALL_STEPS(STEP_NAME) STEP_COUNT } Step;
typedef enum { ALL_PRODUCERS(STEP_NAME) PRODUCER_COUNT } Producer;
#undef STEP_NAME
