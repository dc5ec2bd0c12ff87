#include "cli/expression.h"

#include "base/quote.h"

#include <stdlib.h>

#define ENDS_A_WORD " \t\n()+-*/<>=!,\""

typedef enum { LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_OPERAND } Level;

/* A longer symbol comes before its own beginning. */
static const struct {
  const char *symbol;
  NodeKind kind;
  Level level;
} INFIXES[] = {{"<=", NODE_LESS_EQUAL, LEVEL_COMPARISON},
               {">=", NODE_GREATER_EQUAL, LEVEL_COMPARISON},
               {"==", NODE_EQUAL, LEVEL_COMPARISON},
               {"!=", NODE_NOT_EQUAL, LEVEL_COMPARISON},
               {"<>", NODE_NOT_EQUAL, LEVEL_COMPARISON},
               {"<", NODE_LESS, LEVEL_COMPARISON},
               {">", NODE_GREATER, LEVEL_COMPARISON},
               {"=", NODE_EQUAL, LEVEL_COMPARISON},
               {"+", NODE_ADD, LEVEL_SUM},
               {"-", NODE_SUBTRACT, LEVEL_SUM},
               {"*", NODE_MULTIPLY, LEVEL_PRODUCT},
               {"/", NODE_DIVIDE, LEVEL_PRODUCT}};

typedef struct {
  const char *whole, *at;
  int depth;
  Expression expression;
} Parser;

static _Noreturn void reject(const Parser *parser, const char *trouble) {
  fatal("-a: %s: %s", printable(parser->whole, strlen(parser->whole)), trouble);
}

static _Noreturn void reject_here(const Parser *parser, const char *expected) {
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
static uint32_t add_term(Parser *parser, const char *start, NodeKind kind, uint32_t left,
                         uint32_t right) {
  Expression *expression = &parser->expression;
  Span text = trim_spaces(span_of((const uint8_t *)start, (size_t)(parser->at - start)));
  expression->terms = reallocate(expression->terms, expression->count + 1, sizeof(Term));
  expression->terms[expression->count] =
      (Term){.node = {.kind = kind,
                      .field = NONE,
                      .left = left,
                      .right = right,
                      .spelling = printable(text.bytes, text.size)}};
  return expression->count++;
}

static uint32_t add_column(Parser *parser, const char *start, ColumnRef column) {
  uint32_t term = add_term(parser, start, NODE_FIELD, NONE, NONE);
  parser->expression.terms[term].column = column;
  return term;
}

static uint32_t add_name(Parser *parser, const char *start, const char *name) {
  return add_column(parser, start, (ColumnRef){.name = name, .modifiers = ""});
}

bool number_is_within_limits(Number number) {
  return NUMBER_HELD_DIGITS + number.dropped <= NUMBER_MAX_DIGITS &&
         abs(number.exponent - number.dropped) <= NUMBER_MAX_EXPONENT;
}

static void go_deeper(Parser *parser) {
  if (++parser->depth > MAX_NESTING)
    reject(parser, formatted("nested more than %d deep", MAX_NESTING));
}

static uint32_t parse_level(Parser *parser, Level level);

/* What follows an opening parenthesis, and the closing one. */
static uint32_t parse_enclosed(Parser *parser) {
  go_deeper(parser);
  uint32_t term = parse_level(parser, LEVEL_COMPARISON);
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
  Number number = number_parse_any(&(NumberStyle){.decimal = '.'}, span_of_string(word));
  if (number.kind == NUMBER_FINITE || strcmp(word, "inf") == 0) {
    if (!number_is_within_limits(number))
      reject(parser, formatted("%s is past the limits of %d digits and an exponent of %d",
                               quoted_string(word), NUMBER_MAX_DIGITS, NUMBER_MAX_EXPONENT));
    uint32_t term = add_term(parser, start, NODE_CONSTANT, NONE, NONE);
    parser->expression.terms[term].node.constant = word;
    return term;
  }
  if (take(parser, "(")) {
    bool is_abs = strcmp(word, "abs") == 0;
    if (!is_abs && strcmp(word, "sqrt") != 0)
      reject(parser, formatted("unknown function %s; there are abs and sqrt", quoted_string(word)));
    uint32_t argument = parse_enclosed(parser);
    return add_term(parser, start, is_abs ? NODE_ABS : NODE_SQRT, argument, NONE);
  }
  if (word[0] == '$' && word[1])
    return add_column(parser, start, column_ref_parse(word + 1, strlen(word + 1), "", "-a"));
  return add_name(parser, start, word);
}

static uint32_t parse_operand(Parser *parser) {
  const char *start = next_token(parser);
  if (take(parser, "("))
    return parse_enclosed(parser);
  if (take(parser, "-") || take(parser, "+")) {
    go_deeper(parser);
    uint32_t operand = parse_operand(parser);
    parser->depth--;
    return *start == '-' ? add_term(parser, start, NODE_NEGATE, operand, NONE) : operand;
  }
  if (*start != '"')
    return parse_word(parser);
  parser->at = quotes_end(start, "-a");
  return add_name(parser, start, unquoted(start, (size_t)(parser->at - start)));
}

static bool take_infix(Parser *parser, Level level, NodeKind *kind) {
  for (size_t k = 0; k < sizeof INFIXES / sizeof *INFIXES; k++)
    if (INFIXES[k].level == level && take(parser, INFIXES[k].symbol)) {
      *kind = INFIXES[k].kind;
      return true;
    }
  return false;
}

static uint32_t parse_level(Parser *parser, Level level) {
  if (level == LEVEL_OPERAND)
    return parse_operand(parser);
  const char *start = next_token(parser);
  uint32_t left = parse_level(parser, level + 1);
  NodeKind kind;
  for (bool is_first = true; take_infix(parser, level, &kind); is_first = false) {
    if (level == LEVEL_COMPARISON && !is_first)
      reject(parser, "comparisons do not chain; write (a<b)*(b<c)");
    uint32_t right = parse_level(parser, level + 1);
    left = add_term(parser, start, kind, left, right);
  }
  return left;
}

Expression expression_parse(const char **text) {
  Parser parser = {.whole = *text, .at = *text + 1};
  parse_enclosed(&parser);
  *text = parser.at;
  return parser.expression;
}
