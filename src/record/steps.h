/* Every step and producer, by the type of its arguments. Each back end makes a loop or a kernel of
 * each line. */
#pragma once

#include "record/accumulators/steps.h"
#include "record/fields/cells.h"
#include "record/fields/dress.h"
#include "record/fields/locate.h"
#include "record/fields/selection.h"
#include "record/fields/survey.h"
#include "record/functions/compare.h"
#include "record/functions/division.h"
#include "record/functions/integers.h"
#include "record/functions/logarithm.h"
#include "record/functions/texts.h"
#include "record/functions/times.h"
#include "record/functions/truth.h"
#include "record/keys/steps.h"
#include "record/numbers/arithmetic.h"
#include "record/numbers/exact_column.h"
#include "record/printing/doubles.h"
#include "record/times/time_operand.h"
#include "record/windows/steps.h"

#define ALL_STEPS(X)                                                                               \
  X(Locate, locate)                                                                                \
  X(ListFlagged, list_flagged)                                                                     \
  X(ReadNumbers, read_number)                                                                      \
  X(ReadTimes, read_time)                                                                          \
  X(Survey, survey)                                                                                \
  X(Spread, spread)                                                                                \
  X(ExactOperation, exact_operate)                                                                 \
  X(RoundToDoubles, round_to_double)                                                               \
  X(RoundResults, round_result)                                                                    \
  X(SpellDoubles, spell_double)                                                                    \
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
  KEY_STEPS(X)                                                                                     \
  ACCUMULATOR_STEPS(X)                                                                             \
  WINDOW_STEPS(X)

#define ALL_PRODUCERS(X)                                                                           \
  X(DressRecords, dress_record)                                                                    \
  X(SelectStrings, select_string)                                                                  \
  X(ChangeCases, change_case)                                                                      \
  X(JoinTexts, join_texts)                                                                         \
  X(SpellTimes, spell_time)                                                                        \
  X(PackCells, pack_cells)                                                                         \
  X(Print, print_row)                                                                              \
  X(PrintSums, print_sum)                                                                          \
  X(PrintWords, print_word)                                                                        \
  X(PrintCounts, print_count)                                                                      \
  KEY_PRODUCERS(X)                                                                                 \
  ACCUMULATOR_PRODUCERS(X)                                                                         \
  WINDOW_PRODUCERS(X)

#define STEP_NAME(Arguments, function) STEP_##Arguments,
typedef enum { ALL_STEPS(STEP_NAME) STEP_COUNT } Step;
typedef enum { ALL_PRODUCERS(STEP_NAME) PRODUCER_COUNT } Producer;
#undef STEP_NAME
