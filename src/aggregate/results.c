#include "aggregate/results.h"

#include "exec/printing.h"

/* One result in the making. */
typedef struct {
  const Finishing *all;
  Lane *lane;
  size_t count;
  const Task *task;
  struct TaskCells own;
  const Cell *cell;
  Type operand_type, type;
  int precision;
  uint32_t subject;
} Making;

static States cell_states(const Making *making, uint32_t cell) {
  const Snapshot *snapshot = &making->all->snapshot;
  return (States){snapshot->states.words + snapshot->placings[cell].offset,
                  snapshot->states.stride};
}

static Words cell_word(const Making *making, uint32_t cell, uint32_t word) {
  States states = cell_states(making, cell);
  return (Words){states.words + word, states.stride, 0};
}

static bool is_exclusive(const Making *making) { return making->all->cells->plan->exclusive; }

static Result exact_result(const Making *making, ExactForm form, Column column) {
  return (Result){.kind = RESULT_EXACT,
                  .type = making->type,
                  .form = form,
                  .column = column,
                  .precision = making->precision,
                  .max_digits = EXACT_DIGITS};
}

static Span zero_value(const Making *making) {
  const Team *team = making->lane->team;
  Type type = making->operand_type;
  return span_of(team->zeros, type_is_integer(type) ? type.size : 0);
}

static Operand operand_of_spans(const Making *making, const Span *spans) {
  return operand_of_values(making->lane, making->count, strings_of(spans), making->operand_type,
                           operand_style(making->lane->team, making->cell->operand));
}

/* Values that are absent are empty strings, or if `filled` an integer 0. */
static Operand picked_values(const Making *making, States picks, bool filled) {
  Span *spans = TAKE(making->lane, Span, making->count);
  EACH(making->lane, TextSpans, making->count, picks, offsetof(Pick, text) / sizeof(uint64_t),
       filled ? zero_value(making) : (Span){0}, spans);
  return operand_of_spans(making, spans);
}

/* What a binary number holds where min, max, first or last has no value. */
static void set_filler(const Making *making, Result *result) {
  CellKind kind = making->cell->kind;
  bool extreme = kind == CELL_LEAST || kind == CELL_GREATEST;
  Type type = making->type;
  if (type_is_integer(type)) {
    uint64_t least = type_is_signed(type) ? (uint64_t)1 << (8 * type.size - 1) : 0;
    result->has_filler = true;
    result->filler = !extreme ? 0 : kind == CELL_LEAST ? ~least : least;
  } else if (type_is_float(type) && extreme && is_exclusive(making)) {
    result->has_filler = true;
    result->filler = float_signed_infinity(float_format(type.kind), kind == CELL_LEAST ? 1 : -1);
  }
}

static Result pick_result(const Making *making, States picks) {
  Operand values = picked_values(making, picks, false);
  bool rounds = making->task->operation->takes == TAKES_NUMBER_OR_TEXT && !making->task->as_text;
  Result result = result_of_operand(&values, making->type, rounds ? making->precision : -1);
  set_filler(making, &result);
  return result;
}

static Result delta_result(const Making *making) {
  Lane *lane = making->lane;
  bool zero_first = type_is_integer(making->type) && type_is_integer(making->operand_type);
  Operand previous = picked_values(making, cell_states(making, making->own.main), zero_first);
  Column current = operand_column(&making->all->operands[making->cell->operand]);
  Column before = operand_column(&previous);
  Result result =
      exact_result(making, EXACT_VALUE,
                   operate_exactly(lane, making->count, NODE_SUBTRACT, current, before, NONE));
  result.has_filler = type_is_integer(making->type);
  return result;
}

static Result bits_result(const Making *making) {
  Lane *lane = making->lane;
  Type type = making->operand_type;
  bool is_unsigned = type_is_integer(type) && !type_is_signed(type);
  Column column = {TAKE(lane, uint64_t, 3 * making->count), 3, 1, {0, 2, false}};
  EACH(lane, BitsToLimbs, making->count, cell_states(making, making->own.main),
       making->cell->kind == CELL_AND, is_unsigned ? UINT64_MAX >> (64 - 8 * type.size) : 0,
       column);
  Result result = exact_result(making, EXACT_VALUE, column);
  result.zero_if_empty = is_exclusive(making);
  return result;
}

static Result product_result(const Making *making) {
  Lane *lane = making->lane;
  Span *spans = TAKE(lane, Span, making->count);
  lane->scratch_words = exact_scratch_words((Window){DOUBLE_LOWEST_LIMB, DOUBLE_LIMBS, true},
                                            (Window){0}, making->precision);
  PRODUCE(lane, SpellProducts, making->count, &lane->scratch, cell_states(making, making->own.main),
          is_exclusive(making), making->precision, lane->team->plan->style.decimal, making->subject,
          spans);
  Operand spelt = operand_of_values(lane, making->count, strings_of(spans), (Type){TYPE_TEXT, 0},
                                    lane->team->plain_style);
  return result_of_operand(&spelt, making->type, making->precision);
}

static Column weighted(const Making *making, const Span *spans, const Number *weights) {
  Operand values = operand_of_spans(making, spans);
  Column column = operand_column(&values);
  Column factors = spread_numbers(making->lane, making->count, weights, (Strings){0},
                                  (Window){0, 3, column.window.binary});
  return operate_exactly(making->lane, making->count, NODE_MULTIPLY, column, factors, NONE);
}

static Result quantile_result(const Making *making, const Collected *collected) {
  Lane *lane = making->lane;
  size_t count = making->count;
  BracketQuantiles brackets = {.values = collected->values,
                               .groups = making->all->groups,
                               .numerator = 2 * making->task->parameter,
                               .denominator = 2 * POWERS_OF_TEN[making->task->parameter_scale],
                               .lows = TAKE(lane, Span, count),
                               .highs = TAKE(lane, Span, count),
                               .low_weights = TAKE(lane, Number, count),
                               .high_weights = TAKE(lane, Number, count)};
  lane_each(lane, STEP_BracketQuantiles, &brackets, count);
  Column low = weighted(making, brackets.lows, brackets.low_weights);
  Column high = weighted(making, brackets.highs, brackets.high_weights);
  Result result =
      exact_result(making, EXACT_MEAN, operate_exactly(lane, count, NODE_ADD, low, high, NONE));
  result.counts.constant = brackets.denominator;
  return result;
}

static Result collected_result(const Making *making) {
  Lane *lane = making->lane;
  size_t count = making->count;
  const uint32_t *groups = making->all->groups;
  const Collected *collected =
      &making->all->collected[making->own.main - making->all->cells->folded];
  Finish finish = making->task->operation->finish;
  if (finish == FINISH_QUANTILE)
    return quantile_result(making, collected);
  if (finish == FINISH_MODE)
    return pick_result(
        making,
        (States){lane_select(lane, collected->modes.words, PICK_WORDS, groups, count), PICK_WORDS});
  if (finish == FINISH_DISTINCT) {
    uint64_t *counts = TAKE(lane, uint64_t, count);
    EACH(lane, CountDistinct, count, collected->values, collected->ties, groups, counts);
    return result_of_counts((Words){counts, 1, 0}, making->type);
  }
  Span *spans = TAKE(lane, Span, count);
  PRODUCE(lane, JoinLists, count, &lane->scratch, collected->values, groups, making->operand_type,
          lane->team->plan->style.decimal, making->subject, spans);
  return (Result){.kind = RESULT_STRINGS, .type = making->type, .strings = strings_of(spans)};
}

static Result sum_result(const Making *making, ExactForm form) {
  const Snapshot *snapshot = &making->all->snapshot;
  Result result = exact_result(making, form, snapshot_column(snapshot, making->own.main));
  result.zero_if_empty = form == EXACT_VALUE && is_exclusive(making);
  if (making->own.terms != NONE)
    result.counts = cell_word(making, making->own.terms, 0);
  if (making->own.squares != NONE)
    result.squares = snapshot_column(snapshot, making->own.squares);
  return result;
}

static Result count_result(const Making *making, Finish finish) {
  Result result = result_of_counts(cell_word(making, making->own.main, finish == FINISH_PICK_INDEX),
                                   making->type);
  result.optional = finish != FINISH_COUNT;
  if (finish == FINISH_OFFSET)
    result.flip = UINT64_MAX;
  if (finish == FINISH_PICK_INDEX)
    result.shift = 1, result.bias = -(uint64_t)PICK_FIRST_RECORD;
  return result;
}

static Result make_result(const Making *making) {
  Finish finish = making->task->operation->finish;
  switch (finish) {
  case FINISH_COUNT:
  case FINISH_OFFSET:
  case FINISH_PICK_INDEX:
    return count_result(making, finish);
  case FINISH_SUM:
    return sum_result(making, EXACT_VALUE);
  case FINISH_MEAN:
    return sum_result(making, EXACT_MEAN);
  case FINISH_VARIANCE:
    return sum_result(making, EXACT_VARIANCE);
  case FINISH_DEVIATION:
    return sum_result(making, EXACT_DEVIATION);
  case FINISH_BITS:
    return bits_result(making);
  case FINISH_PICK:
    return pick_result(making, cell_states(making, making->own.main));
  case FINISH_DELTA:
    return delta_result(making);
  case FINISH_PRODUCT:
    return product_result(making);
  default:
    return collected_result(making);
  }
}

Result task_result(const Finishing *finishing, uint32_t task, const OutputColumn *column) {
  const Cells *cells = finishing->cells;
  const OutputPlan *output = &cells->plan->output;
  Making making = {.all = finishing,
                   .lane = finishing->lane,
                   .count = finishing->snapshot.count,
                   .task = &cells->plan->tasks[task],
                   .own = cells->of_task[task],
                   .cell = &cells->cells[cells->of_task[task].main],
                   .precision = column && !output->binary ? output->precision : -1};
  if (making.cell->operand != NONE)
    making.operand_type = cells->types[making.cell->operand];
  if (column)
    making.type = column->type, making.subject = (uint32_t)(column - output->columns);
  Result result = make_result(&making);
  result.subject = making.subject;
  return result;
}

void task_results(const Finishing *finishing, uint32_t first, Result *results) {
  const OutputPlan *output = &finishing->cells->plan->output;
  for (uint32_t i = first; i < output->column_count; i++)
    results[i] = task_result(finishing, output->columns[i].index, &output->columns[i]);
}

Span *group_spellings(const Finishing *finishing, uint32_t column, Span *spans) {
  const Snapshot *snapshot = &finishing->snapshot;
  const uint32_t *cells = finishing->cells->spellings;
  EACH(finishing->lane, TextSpans, snapshot->count, snapshot->states,
       cells ? pick_text_offset(snapshot->placings[cells[column]]) : 0, {0}, spans);
  return spans;
}
