#include "ops/scan/initial.h"

#include "base/fatal.h"
#include "exec/printing.h"
#include "io/type_names.h"

static const Type TEXT = {TYPE_TEXT, 0}, COUNT = {TYPE_U64, sizeof(uint64_t)};

/* The value as a column of one row. */
static Operand initial_as(Lane *lane, Type type) {
  const Team *team = lane->team;
  Strings values = {NULL, team->initial.bytes, 0, team->initial.size};
  Operand text = operand_of_values(lane, 1, values, TEXT, team->style);
  if (type.kind == TYPE_TEXT)
    return text;
  Result converted = result_of_operand(&text, type, -1);
  values = spell_result(lane, 1, &converted);
  lane_tally(lane);
  if (lane->fault != NO_FAULT)
    fatal("--init: %s does not fit %s", quoted(team->plan->initial, team->initial.size),
          type_name(type));
  return operand_of_values(lane, 1, values, type, team->style);
}

/* The lane is the CPU's, so its results can be read in place. */
void table_start_from_initial(Table *table, Lane *lane) {
  const Cells *cells = table->cells;
  Operand *operands = TAKE_ON_HOST(lane, Operand, operand_count(cells->plan));
  for (const Cell *cell = cells->cells; cell < cells->cells + cells->folded; cell++)
    if (cell->operand != NONE)
      operands[cell->operand] = initial_as(lane, TEXT);
  for (const Cell *cell = cells->cells; cell < cells->cells + cells->folded; cell++)
    if (cell->operand != NONE && cell->kind != CELL_PRESENT &&
        (type_is_float(cells->types[cell->operand]) || cell_is_pick(cell->kind)))
      operands[cell->operand] = initial_as(lane, cells->types[cell->operand]);
  Feed *feeds = cells_lift(&(Lifting){cells, lane, operands, .count = 1, .first = UINT64_MAX});
  lane_tally(lane);
  if (lane->fault != NO_FAULT)
    fatal("--init: %s is not a value that every operation takes",
          quoted(cells->plan->initial, lane->team->initial.size));
  for (uint32_t cell = 0; cell < cells->folded; cell++) {
    if (cells->cells[cell].kind == CELL_ROWS || cells->cells[cell].kind == CELL_PRESENT) {
      Operand count = initial_as(lane, COUNT);
      feeds[cell] = (Feed){.first = load_word(string_at(&count.values, 0).bytes)};
    }
  }
  for (uint32_t row = FRESH_ROW; row < table->rows; row++) {
    Fold fold = table_plan_fold(table, lane, feeds, 1);
    fold.groups = &row;
    table_fold(table, lane, feeds, &fold);
  }
}
