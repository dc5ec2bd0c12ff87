/* What may stand where a column may: a column, a range of them, or an expression. */
#pragma once

#include "base/buffer.h"
#include "cli/expression.h"

/* Text that reads as an expression may also be a name in the header, such as `abs(x)`, and the name
 * wins. So `column` is always set, and an expression's trouble waits until the header is known. */
typedef struct {
  ColumnRef column;
  Expression expression; /* with no terms unless the text starts as one */
  const char *text;      /* of the expression */
  const char *modifiers; /* that follow it */
  const char *alias;     /* what follows those and an `=`, or NULL */
} Operand;

/* Reads the operand at `*text`, which ends at the first of `stops` outside quotes and parentheses,
 * and moves `*text` there. It may end with a colon and some of the `letters`. An expression may end
 * with =NAME, unless `=` is among the stops. `option` is for messages. */
Operand operand_parse(const char **text, const char *stops, const char *letters,
                      const char *option);

/* Appends the Operands of `text`, which commas separate. */
void operand_list_parse(Buffer *list, const char *text, const char *letters, const char *option);

/* Reads one operand of such a list, which may end with =NAME whatever it is. */
Operand operand_parse_named(const char **text, const char *option);
