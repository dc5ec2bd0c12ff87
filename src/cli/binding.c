/* Every part of an expression is computed for every row. Where `and`, `or`, `if` or `coalesce` has
 * no need of a part, a guard keeps its faults from counting. */
#include "cli/binding.h"

#include "base/fatal.h"

#include <stdlib.h>

typedef struct {
  const Term *terms;
  Typing *typing;
  uint32_t *columns; /* of each term, or NONE until it is bound */
} Binding;

static Argument bind_term(Binding *binding, uint32_t index, uint32_t guard);

static uint32_t guard_where(Typing *typing, uint32_t outer, Operator test, uint32_t truths) {
  return typing_guard(typing, outer, typing_test(typing, test, truths));
}

/* It is if(A is not null, A, B). */
static uint32_t bind_coalesce(Binding *binding, const Term *term, Callee callee) {
  Typing *typing = binding->typing;
  uint32_t first = bind_term(binding, term->arguments[0], callee.guard).column;
  uint32_t is_missing = typing_test(typing, OP_IS_NULL, first);
  Argument arguments[] = {
      {typing_test(typing, OP_NOT, is_missing), NONE},
      {first, callee.guard},
      bind_term(binding, term->arguments[1], typing_guard(typing, callee.guard, is_missing))};
  callee.function = function_named("if", strlen("if"));
  return typing_call(typing, callee, arguments, MAX_ARITY);
}

static uint32_t bind_call(Binding *binding, const Term *term, uint32_t guard) {
  Typing *typing = binding->typing;
  Callee callee = {term->function, term->comparison, guard, term->spelling};
  Operator step = term->function->step;
  if (term->function->rule == YIELDS_WINNER && step == OP_CHOOSE && term->arity == 2)
    return bind_coalesce(binding, term, callee);
  Argument arguments[MAX_ARITY] = {bind_term(binding, term->arguments[0], guard)};
  uint32_t guards[MAX_ARITY] = {guard, guard, guard};
  if (((step == OP_AND || step == OP_OR) && !term->is_unguarded) || step == OP_CHOOSE) {
    uint32_t truths = arguments[0].column = typing_truth(typing, arguments[0]);
    guards[1] =
        step == OP_CHOOSE
            ? typing_guard(typing, guard, truths)
            : guard_where(typing, guard, step == OP_AND ? OP_IS_NOT_FALSE : OP_IS_NOT_TRUE, truths);
    if (step == OP_CHOOSE)
      guards[2] = guard_where(typing, guard, OP_IS_NOT_TRUE, truths);
  }
  for (uint32_t k = 1; k < term->arity && k < MAX_ARITY; k++)
    arguments[k] = bind_term(binding, term->arguments[k], guards[k]);
  return typing_call(typing, callee, arguments, term->arity);
}

/* A term that several share is always under one guard. */
static Argument bind_term(Binding *binding, uint32_t index, uint32_t guard) {
  const Term *term = &binding->terms[index];
  Typing *typing = binding->typing;
  uint32_t column = binding->columns[index];
  if (column == NONE)
    column = term->kind == TERM_CALL     ? bind_call(binding, term, guard)
             : term->kind == TERM_NUMBER ? typing_number(typing, term->constant)
             : term->kind == TERM_TEXT   ? typing_text(typing, term->constant, term->spelling)
                                         : typing_duration(typing, term->duration, term->spelling);
  return (Argument){binding->columns[index] = column, guard};
}

uint32_t bind_expression(const Expression *expression, Typing *typing, uint32_t guard,
                         ColumnFinder *find, void *context) {
  if (expression->trouble)
    fatal("%s", expression->trouble);
  typing->option = expression->option;
  Binding binding = {expression->terms, typing, allocate(expression->count, sizeof(uint32_t))};
  /* Fields come first, since room for located values runs up to the last of them. */
  for (uint32_t k = 0; k < expression->count; k++)
    binding.columns[k] = expression->terms[k].kind == TERM_COLUMN
                             ? find(&expression->terms[k], typing, context)
                             : NONE;
  uint32_t column = bind_term(&binding, expression->root, guard).column;
  free(binding.columns);
  if (typing->projection->columns[column].type == VALUE_DURATION)
    fatal("%s: a duration needs a time to go with", expression->option);
  return column;
}
