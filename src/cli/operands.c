/* Telling where an operand ends, and reading it both as a name and as an expression. */
#include "cli/operands.h"

#include "base/quote.h"

/* Reads what follows the closing parenthesis, and gives its end; or NULL if that is no such ending.
 */
static const char *parse_ending(Operand *operand, const char *at, const char *stops,
                                const char *letters) {
  const char *option = operand->expression.option;
  at += strspn(at, " ");
  size_t count = *at == ':' ? strspn(at + 1, letters) : 0;
  operand->modifiers = formatted("%.*s", (int)count, count ? at + 1 : "");
  at += count + (count > 0);
  if (*at == '=' && at[1] && !strchr(stops, '=')) {
    const char *end = column_item_end(at + 1, stops, option);
    operand->alias = unquoted(at + 1, (size_t)(end - at - 1));
    at = end;
  }
  return strchr(stops, *at) ? at : NULL;
}

Operand operand_parse(const char **text, const char *stops, const char *letters,
                      const char *option) {
  Operand operand = {0};
  const char *start = *text + strspn(*text, " "), *end = NULL;
  if (starts_expression(start)) {
    const char *at = start;
    Expression *expression = &operand.expression;
    *expression = expression_parse_enclosed(&at, option);
    operand.text = formatted("%.*s", (int)(at - start), start);
    if (!expression->trouble && !(end = parse_ending(&operand, at, stops, letters)))
      expression->trouble =
          formatted("%s: %s: put the whole expression in parentheses, or a name in double quotes",
                    option, printable(start, strlen(start)));
  }
  *text = end ? end : column_item_end(start, stops, option);
  operand.column = column_ref_parse(start, (size_t)(*text - start), letters, option);
  return operand;
}

void operand_list_parse(Buffer *list, const char *text, const char *letters, const char *option) {
  do {
    Operand operand = operand_parse(&text, ",", letters, option);
    buffer_append(list, &operand, sizeof operand);
  } while (*text++);
}

Operand operand_parse_named(const char **text, const char *option) {
  Operand operand = operand_parse(text, ",=", "", option);
  if (**text == '=') {
    const char *start = *text + 1;
    *text = column_item_end(start, ",", option);
    if (*text == start)
      fatal("%s: a name is missing after \"=\"", option);
    operand.alias = unquoted(start, (size_t)(*text - start));
  }
  return operand;
}
