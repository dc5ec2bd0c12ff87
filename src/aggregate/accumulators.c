#include "aggregate/accumulators.h"

#include "base/fatal.h"

static uint32_t add_cell(Cells *cells, Cell cell) {
  for (uint32_t i = 0; i < cells->count; i++)
    if (cells->cells[i].kind == cell.kind && cells->cells[i].operand == cell.operand &&
        cells->cells[i].numeric == cell.numeric)
      return i;
  if (cell.kind == CELL_PRODUCT)
    cells->ordered = cells->needs_host = true;
  cells->cells[cells->count] = cell;
  return cells->count++;
}

/* Whether a task's values are read as numbers, be it only to be written or compared as such. */
static bool takes_numbers(const Plan *plan, uint32_t index) {
  const Task *task = &plan->tasks[index];
  const Operation *operation = task->operation;
  if (operation->takes == TAKES_NUMBER ||
      (operation->takes == TAKES_NUMBER_OR_TEXT && !task->as_text))
    return true;
  bool needed = operation->gives == GIVES_OPERAND && index == 0 && plan->limit != NO_LIMIT;
  for (uint32_t i = 0; i < plan->output.column_count; i++) {
    const OutputColumn *column = &plan->output.columns[i];
    needed |= column->kind == COLUMN_TASK && column->index == index &&
              operation->gives == GIVES_OPERAND && type_is_numeric(column->type);
  }
  return needed;
}

static void add_task(Cells *cells, uint32_t index) {
  const Task *task = &cells->plan->tasks[index];
  Finish finish = task->operation->finish;
  Cell cell = {task->operation->cell, task->node, takes_numbers(cells->plan, index)};
  if (cell.kind == CELL_PRESENT && task->node == NONE)
    cell.kind = CELL_ROWS;
  struct TaskCells *own = &cells->of_task[index];
  *own = (struct TaskCells){add_cell(cells, cell), NONE, NONE};
  if (finish == FINISH_MEAN || finish == FINISH_VARIANCE || finish == FINISH_DEVIATION)
    own->terms = add_cell(cells, (Cell){CELL_TERMS, task->node, true});
  if (finish == FINISH_VARIANCE || finish == FINISH_DEVIATION)
    own->squares = add_cell(cells, (Cell){CELL_SQUARES, task->node, true});
}

Cells *cells_plan(const Plan *plan, bool reduces) {
  Cells *cells = allocate(1, sizeof *cells);
  *cells =
      (Cells){.plan = plan,
              .types = operand_types(plan),
              .cells = allocate(3 * (size_t)plan->task_count + plan->group_count + 1, sizeof(Cell)),
              .of_task = allocate(plan->task_count, sizeof *cells->of_task),
              .first_row = NONE};
  cells->needs_host = (plan->grouping && plan->grouping->needs_host) ||
                      (plan->ordering && plan->ordering->needs_host);
  if (reduces && plan->group_count)
    cells->first_row = add_cell(cells, (Cell){CELL_FIRST_ROW, NONE, false});
  if (reduces && plan->grouping && !key_is_spelling(plan)) {
    cells->spellings = allocate(plan->group_count, sizeof *cells->spellings);
    for (uint32_t i = 0; i < plan->group_count; i++)
      cells->spellings[i] = add_cell(
          cells, (Cell){CELL_SPELLING, operand_of_field(plan, plan->group_fields[i]), false});
  }
  cells->founding = cells->count;
  for (int collects = 0; collects < 2; collects++) {
    cells->folded = cells->count;
    for (uint32_t task = 0; task < plan->task_count; task++)
      if ((plan->tasks[task].operation->cell >= CELL_SORTED) == collects)
        add_task(cells, task);
  }
  return cells;
}

bool key_is_spelling(const Plan *plan) {
  const Key *key = plan->grouping->keys;
  Type type = plan->fields[key->field].type;
  return plan->group_count == 1 && !key->folds && !type_is_float(type) &&
         (type.kind != TYPE_TEXT || (key->kind == KEY_TEXT && !plan->style.missing[0]));
}

const NumberStyle *operand_style(const Team *team, uint32_t operand) {
  const Plan *plan = team->plan;
  return operand >= plan->node_count || plan->nodes[operand].kind == NODE_FIELD ? team->style
                                                                                : team->plain_style;
}

static Feed feed_of(const void *words, uint32_t stride) {
  return (Feed){.column = {.words = (uint64_t *)words, .stride = stride}, .mask = UINT64_MAX};
}

NumberUse pick_use(const Plan *plan, const Cell *cell) {
  return plan->output.binary || plan->output.precision >= 0 || cell->kind == CELL_SORTED
             ? USE_ARITHMETIC
             : USE_COMPARING;
}

static Feed lift_picks(const Lifting *lifting, const Cell *cell) {
  for (const Cell *other = lifting->cells->cells; other < cell; other++)
    if (cell_is_pick(other->kind) && other->operand == cell->operand &&
        other->numeric == cell->numeric &&
        (other->kind == CELL_SPELLING) == (cell->kind == CELL_SPELLING))
      return lifting->feeds[other - lifting->cells->cells];
  Lane *lane = lifting->lane;
  Operand *operand = &lifting->operands[cell->operand];
  LiftPicks job = {.values = operand_values(operand),
                   .type = operand->type,
                   .style = cell->kind == CELL_SPELLING ? NULL : operand->style,
                   .first = lifting->first,
                   .step = lifting->step,
                   .picks = TAKE(lane, Pick, lifting->count)};
  if (cell->numeric && operand->type.kind == TYPE_TEXT)
    job.numbers = operand_numbers(operand, pick_use(lifting->cells->plan, cell));
  lane_each(lane, STEP_LiftPicks, &job, lifting->count);
  Feed feed = feed_of(job.picks, PICK_WORDS);
  feed.has_long_texts = lane_tally(lane).flags & FOUND_LONG_TEXT;
  return feed;
}

static Feed lift_integers(const Lifting *lifting, const Cell *cell, Operand *operand) {
  Lane *lane = lifting->lane;
  const Plan *plan = lifting->cells->plan;
  bool is_field = plan->nodes[cell->operand].kind == NODE_FIELD;
  Column column = operand_column(operand);
  uint64_t *words = TAKE(lane, uint64_t, lifting->count * BITS_WORDS);
  lane->scratch_words = exact_scratch_words(column.window, (Window){0}, -1);
  EACH(lane, LiftBits, lifting->count, column, cell->kind == CELL_AND,
       is_field ? FAULT_NOT_AN_INTEGER : FAULT_RESULT_NOT_AN_INTEGER,
       is_field ? operand->field : cell->operand, words);
  return feed_of(words, BITS_WORDS);
}

static Feed lift_cell(const Lifting *lifting, const Cell *cell) {
  Lane *lane = lifting->lane;
  size_t count = lifting->count;
  Operand *operand = cell->operand == NONE ? NULL : &lifting->operands[cell->operand];
  if (cell->kind == CELL_FIRST_ROW)
    return (Feed){.first = ~lifting->first, .step = -lifting->step};
  if (cell->kind == CELL_ROWS && !lifting->bare)
    return (Feed){.first = 1};
  if (!operand || cell->kind == CELL_PRESENT) {
    LiftPresence job = {.bare = lifting->bare, .ones = TAKE(lane, uint64_t, count)};
    if (operand)
      job.values = operand_values(operand), job.type = operand->type, job.style = operand->style;
    lane_each(lane, STEP_LiftPresence, &job, count);
    return feed_of(job.ones, 1);
  }
  if (cell->kind == CELL_PREVIOUS)
    operand_column(operand);
  if (cell_is_pick(cell->kind))
    return lift_picks(lifting, cell);
  if (cell_shape(cell->kind).words == BITS_WORDS && cell->kind != CELL_PRODUCT)
    return lift_integers(lifting, cell, operand);
  if (cell->kind == CELL_PRODUCT) {
    const double *doubles = operand_doubles(operand);
    Product *factors = TAKE(lane, Product, count);
    EACH(lane, LiftFactors, count, type_is_float(operand->type) ? (Column){0} : operand->column,
         doubles, factors);
    return feed_of(factors, PRODUCT_WORDS);
  }
  Column column = operand_column(operand);
  if (cell->kind == CELL_SQUARES)
    column = operate_exactly(lane, count, NODE_MULTIPLY, column, column, NONE);
  return (Feed){.column = column, .mask = cell->kind == CELL_TERMS ? TRAIT_PRESENT : UINT64_MAX};
}

Feed *cells_lift(Lifting *lifting) {
  const Cells *cells = lifting->cells;
  Feed *feeds = lifting->feeds = TAKE_ON_HOST(lifting->lane, Feed, cells->folded);
  /* Picks go last, to find the numbers that arithmetic has read. */
  for (int picks = 0; picks < 2; picks++)
    for (const Cell *cell = cells->cells; cell < cells->cells + cells->folded; cell++)
      if (cell_is_pick(cell->kind) == picks)
        feeds[cell - cells->cells] =
            cell->kind == CELL_SPELLING ? (Feed){0} : lift_cell(lifting, cell);
  return feeds;
}

void cells_lift_spellings(const Lifting *lifting) {
  const Cells *cells = lifting->cells;
  for (uint32_t i = 0; i < cells->founding; i++)
    if (cells->cells[i].kind == CELL_SPELLING)
      lifting->feeds[i] = lift_picks(lifting, &cells->cells[i]);
}
