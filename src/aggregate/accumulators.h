/* The accumulators that a job's operations need, each once, and what each takes from a batch. */
#pragma once

#include "exec/vector.h"

typedef struct {
  CellKind kind;
  uint32_t operand; /* or NONE */
  bool numeric;     /* its operand must be numbers */
} Cell;

typedef struct {
  const Plan *plan;
  Type *types; /* of the operands */
  Cell *cells; /* those that fold, then the collections */
  uint32_t count, folded;
  uint32_t founding; /* so many come first that a group's first record decides, of one part each */
  /* For each task, its operation's cell and those that go with it, or NONE. */
  struct TaskCells {
    uint32_t main, terms, squares;
  } * of_task;
  uint32_t first_row;  /* or NONE */
  uint32_t *spellings; /* of each -G column; NULL if a group's key is its spelling */
  bool ordered;        /* some cell must absorb records one after another */
  bool needs_host;     /* for such a cell, or for the keys */
} Cells;

/* For a reduction, also what is needed to write keys and to order groups. */
Cells *cells_plan(const Plan *plan, bool reduces);

/* Whether the value of the one -G column serves as the key, unencoded. */
bool key_is_spelling(const Plan *plan);

/* How a cell's words are folded. */
typedef struct {
  FoldOp op;
  uint32_t words; /* for a sum, besides its limbs */
  bool has_limbs;
} CellShape;
static inline CellShape cell_shape(CellKind kind) {
  static const CellShape SHAPES[CELL_SORTED] = {
      [CELL_ROWS] = {FOLD_ADD, 1, false},
      [CELL_PRESENT] = {FOLD_ADD, 1, false},
      [CELL_TERMS] = {FOLD_ADD, 1, false},
      [CELL_FIRST_ROW] = {FOLD_MAX, 1, false},
      [CELL_SUM] = {FOLD_TRAITS, 1, true},
      [CELL_SQUARES] = {FOLD_TRAITS, 1, true},
      [CELL_AND] = {FOLD_OR, BITS_WORDS, false},
      [CELL_OR] = {FOLD_OR, BITS_WORDS, false},
      [CELL_XOR] = {FOLD_XOR, BITS_WORDS, false},
      [CELL_LEAST] = {FOLD_LEAST, PICK_WORDS, false},
      [CELL_GREATEST] = {FOLD_GREATEST, PICK_WORDS, false},
      [CELL_FIRST] = {FOLD_FIRST, PICK_WORDS, false},
      [CELL_LAST] = {FOLD_LAST, PICK_WORDS, false},
      [CELL_PREVIOUS] = {FOLD_LAST, PICK_WORDS, false},
      [CELL_SPELLING] = {FOLD_FIRST, PICK_WORDS, false},
      [CELL_PRODUCT] = {FOLD_PRODUCT, PRODUCT_WORDS, false},
  };
  return SHAPES[kind];
}

static inline bool cell_is_pick(CellKind kind) {
  return !folds_words(cell_shape(kind).op) && kind != CELL_PRODUCT;
}

/* What one cell absorbs: rows of words, or without any the words `first`, `first + step`... */
typedef struct {
  Column column;
  uint64_t mask, first, step;
  bool has_long_texts;
} Feed;

/* Turning a batch's operands into feeds. */
typedef struct {
  const Cells *cells;
  Lane *lane;
  Operand *operands;
  const uint8_t *bare;
  size_t count;
  uint64_t first, step; /* the records' indexes are `first`, `first + step`... */
  Feed *feeds;          /* the result */
} Lifting;

/* Gives the feeds, those of spellings empty. Faults are left in the lane. */
Feed *cells_lift(Lifting *lifting);

/* Adds the spellings of the keys, which only a batch that founds a group has use for. */
void cells_lift_spellings(const Lifting *lifting);

/* A value that will be rounded, converted or interpolated must be fit for arithmetic. */
NumberUse pick_use(const Plan *plan, const Cell *cell);

/* The style that an operand's numbers are spelt in. */
const NumberStyle *operand_style(const Team *team, uint32_t operand);
