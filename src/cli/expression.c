/* A parser by recursive descent. After trouble it acts as if the text had ended. */
#include "cli/expression.h"

#include "base/quote.h"

#include <stdlib.h>

#define ENDS_A_WORD " \t\n()+-*/<>=!,\""

typedef struct {
  const char *whole, *at;
  int depth;
  Expression expression;
} Parser;

static void reject(Parser *parser, const char *trouble) {
  Expression *expression = &parser->expression;
  if (!expression->trouble)
    expression->trouble = formatted("%s: %s: %s", expression->option,
                                    printable(parser->whole, strlen(parser->whole)), trouble);
  parser->at += strlen(parser->at);
}

static void reject_here(Parser *parser, const char *expected) {
  reject(parser,
         formatted("expected %s %s", expected,
                   *parser->at ? formatted("before %s", quoted_string(parser->at)) : "at the end"));
}

static const char *next_token(Parser *parser) { return parser->at += strspn(parser->at, " \t\n"); }

static bool take(Parser *parser, const char *symbol) {
  if (strncmp(next_token(parser), symbol, strlen(symbol)) != 0)
    return false;
  parser->at += strlen(symbol);
  return true;
}

/* Adds the term that was read from `start` up to here. */
static uint32_t add_term(Parser *parser, const char *start, Term term) {
  Expression *expression = &parser->expression;
  Span text = trim_spaces(span_of((const uint8_t *)start, (size_t)(parser->at - start)));
  term.spelling = printable(text.bytes, text.size);
  expression->terms = reallocate(expression->terms, expression->count + 1, sizeof term);
  expression->terms[expression->count] = term;
  return expression->count++;
}

static uint32_t add_name(Parser *parser, const char *start, const char *name) {
  return add_term(parser, start, (Term){.column = {.name = name, .modifiers = ""}});
}

/* Takes the symbol of an operator that stands so, if one is next. */
static const Function *take_operator(Parser *parser, Notation notation) {
  for (const Function *function = FUNCTIONS; function->name; function++)
    if (function->notation == notation && take(parser, function->name))
      return function;
  return NULL;
}

static const Function *function_named(const char *name, size_t size) {
  for (const Function *function = FUNCTIONS; function->name; function++)
    if (function->notation == AS_CALL && strlen(function->name) == size &&
        !strncmp(function->name, name, size))
      return function;
  return NULL;
}

bool number_is_within_limits(Number number) {
  return NUMBER_HELD_DIGITS + number.dropped <= NUMBER_MAX_DIGITS &&
         abs(number.exponent - number.dropped) <= NUMBER_MAX_EXPONENT;
}

static void go_deeper(Parser *parser) {
  if (++parser->depth > MAX_NESTING)
    reject(parser, formatted("nested more than %d deep", MAX_NESTING));
}

static uint32_t parse_level(Parser *parser, Notation level);

/* What follows an opening parenthesis, and the closing one. */
static uint32_t parse_enclosed(Parser *parser) {
  go_deeper(parser);
  uint32_t term = parse_level(parser, AS_COMPARISON);
  if (!take(parser, ")"))
    reject_here(parser, "an operator or \")\"");
  parser->depth--;
  return term;
}

/* A word runs on over the sign of an exponent. */
static const char *take_word(Parser *parser) {
  const char *start = parser->at, *end = start + strcspn(start, ENDS_A_WORD);
  if (end == start)
    reject_here(parser, "a column or a number");
  size_t mantissa = strspn(start, "0123456789.");
  if (mantissa && start + mantissa + 1 == end && ascii_upper((uint8_t)end[-1]) == 'E' &&
      (*end == '+' || *end == '-') && is_digit((uint8_t)end[1]))
    end += 1 + strcspn(end + 1, ENDS_A_WORD);
  parser->at = end;
  return formatted("%.*s", (int)(end - start), start);
}

/* A constant, a function with its argument, `$N`, or a name. */
static uint32_t parse_word(Parser *parser) {
  const char *start = parser->at, *word = take_word(parser);
  Number number = numeral_parse('.', (Span){0}, span_of_string(word));
  if (number.kind == NUMBER_FINITE || strcmp(word, "inf") == 0) {
    if (number.kind == NUMBER_FINITE && !number_is_within_limits(number))
      reject(parser, formatted("%s is past the limits of %d digits and an exponent of %d",
                               quoted_string(word), NUMBER_MAX_DIGITS, NUMBER_MAX_EXPONENT));
    return add_term(parser, start, (Term){.constant = word});
  }
  if (take(parser, "(")) {
    const Function *function = function_named(word, strlen(word));
    if (!function)
      reject(parser, formatted("unknown function %s; there are abs and sqrt", quoted_string(word)));
    return add_term(parser, start, (Term){function, .arguments = {parse_enclosed(parser)}});
  }
  if (word[0] == '$' && word[1])
    return add_term(parser, start,
                    (Term){.column = column_ref_parse(word + 1, strlen(word + 1), "",
                                                      parser->expression.option)});
  return add_name(parser, start, word);
}

static uint32_t parse_operand(Parser *parser) {
  const char *start = next_token(parser);
  if (take(parser, "("))
    return parse_enclosed(parser);
  const Function *prefix = take_operator(parser, AS_PREFIX);
  if (prefix || take(parser, "+")) {
    go_deeper(parser);
    uint32_t operand = parse_operand(parser);
    parser->depth--;
    return prefix ? add_term(parser, start, (Term){prefix, .arguments = {operand}}) : operand;
  }
  if (*start != '"')
    return parse_word(parser);
  parser->at = quotes_end(start, parser->expression.option);
  return add_name(parser, start, unquoted(start, (size_t)(parser->at - start)));
}

static uint32_t parse_level(Parser *parser, Notation level) {
  if (level == AS_PREFIX)
    return parse_operand(parser);
  const char *start = next_token(parser);
  uint32_t left = parse_level(parser, level + 1);
  const Function *function;
  for (bool is_first = true; (function = take_operator(parser, level)); is_first = false) {
    if (level == AS_COMPARISON && !is_first)
      reject(parser, "comparisons do not chain; write (a<b)*(b<c)");
    uint32_t right = parse_level(parser, level + 1);
    left = add_term(parser, start, (Term){function, .arguments = {left, right}});
  }
  return left;
}

Expression expression_parse(const char *text, const char *option) {
  Parser parser = {.whole = text, .at = text, .expression.option = option};
  parse_level(&parser, AS_COMPARISON);
  if (*next_token(&parser))
    reject_here(&parser, "an operator");
  if (parser.expression.trouble)
    fatal("%s", parser.expression.trouble);
  return parser.expression;
}

bool starts_expression(const char *text) {
  size_t size = strcspn(text, ENDS_A_WORD);
  return text[size] == '(' && (!size || function_named(text, size));
}

Expression expression_parse_enclosed(const char **text, const char *option) {
  Parser parser = {.whole = *text, .at = *text, .expression.option = option};
  parse_operand(&parser);
  *text = parser.at;
  return parser.expression;
}
