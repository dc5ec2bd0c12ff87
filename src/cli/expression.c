/* A parser by recursive descent. After trouble it acts as if the text had ended. */
#include "cli/expression.h"

#include "base/quote.h"
#include "io/names.h"
#include "plan/operations.h"

#include <stdlib.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define ENDS_A_NAME BLANKS "()+-*/<>=!,\""
#define ENDS_A_WORD ENDS_A_NAME "%&|"

typedef struct {
  const char *whole, *at;
  int depth;
  const Values *names; /* of the header, if it is known */
  bool has_long_names; /* every word is taken to run on over % & | */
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
  const char *at = parser->at, *hint = "";
  if (*at == '~' || (*at == '!' && at[1] == '~'))
    hint = "; to match text, write like '%PART%'";
  else if (*at == '^' || (*at == '*' && at > parser->whole && at[-1] == '*'))
    hint = "; for a power, multiply or write exp(N * ln(X))";
  else if (*at == '?')
    hint = "; write if(CONDITION, VALUE, OTHER)";
  else if (is_letter((uint8_t)*at) && at > parser->whole && at[-1] == ' ')
    hint = "; text goes in single quotes, and a name with spaces in double quotes";
  reject(parser, formatted("expected %s %s%s", expected,
                           *at ? formatted("before %s", quoted_string(at)) : "at the end", hint));
}

static const char *next_token(Parser *parser) { return parser->at += strspn(parser->at, BLANKS); }

/* Takes a symbol, or a whole word in either case. */
static bool take(Parser *parser, const char *token) {
  size_t size = strlen(token);
  const char *at = next_token(parser);
  if (strncasecmp(at, token, size) != 0 ||
      (is_letter((uint8_t)*token) && !strchr(ENDS_A_WORD "'$", at[size])))
    return false;
  parser->at += size;
  return true;
}

static void expect(Parser *parser, const char *token, const char *expected) {
  if (!take(parser, token))
    reject_here(parser, expected);
}

/* ---- Terms ---- */

/* Adds the term that was read from `start` up to here. Long spellings are cut short. */
static uint32_t add_term(Parser *parser, const char *start, Term term) {
  enum { LONGEST_SPELLING = 1000 };
  Expression *expression = &parser->expression;
  Span text = trim_spaces(span_of((const uint8_t *)start, (size_t)(parser->at - start)));
  term.spelling = printable(text.bytes, LESSER(text.size, LONGEST_SPELLING));
  expression->terms = reallocate(expression->terms, expression->count + 1, sizeof term);
  expression->terms[expression->count] = term;
  return expression->count++;
}

static Term call_of(const char *name, uint32_t arity, uint32_t first, uint32_t second) {
  return (Term){TERM_CALL, function_named(name, strlen(name)), .arity = arity,
                .arguments = {first, second}};
}

/* Double quotes may hold text wherever it is not arithmetic that takes them. */
static uint32_t add_call(Parser *parser, const char *start, Term call) {
  for (uint32_t k = 0; k < call.arity && call.function->parameters[0] != 'n'; k++) {
    Term *argument = &parser->expression.terms[call.arguments[k]];
    argument->may_be_text = argument->kind == TERM_COLUMN && *argument->spelling == '"' &&
                            !strchr("+-", *call.function->name);
  }
  return add_term(parser, start, call);
}

static uint32_t add_comparison(Parser *parser, const char *start, Operator kind, uint32_t left,
                               uint32_t right) {
  Term call = call_of("<", 2, left, right);
  call.comparison = kind;
  return add_call(parser, start, call);
}

static void go_deeper(Parser *parser) {
  if (++parser->depth > MAX_NESTING)
    reject(parser, formatted("nested more than %d deep", MAX_NESTING));
}

static uint32_t parse_disjunction(Parser *parser);

static uint32_t parse_nested(Parser *parser) {
  go_deeper(parser);
  uint32_t term = parse_disjunction(parser);
  parser->depth--;
  return term;
}

/* ---- Operands ---- */

bool number_is_within_limits(Number number) {
  return NUMBER_HELD_DIGITS + number.dropped <= NUMBER_MAX_DIGITS &&
         abs(number.exponent - number.dropped) <= NUMBER_MAX_EXPONENT;
}

static bool is_in_header(const Parser *parser, const char *word) {
  return parser->names && name_match(parser->names, word).count;
}

/* A word runs on over the sign of an exponent. */
static const char *word_at(const char *start, const char *ends) {
  const char *end = start + strcspn(start, ends);
  size_t mantissa = strspn(start, "0123456789.");
  if (mantissa && start + mantissa + 1 == end && ascii_upper((uint8_t)end[-1]) == 'E' &&
      (*end == '+' || *end == '-') && is_digit((uint8_t)end[1]))
    end += 1 + strcspn(end + 1, ends);
  return formatted("%.*s", (int)(end - start), start);
}

/* Reads such as 5m. Only an operator or a comma comes before one. */
static bool read_duration(Parser *parser, const char *start, const char *word, Duration *duration) {
  static const char *const UNITS[] = {"ms", "s", "m", "h", "d", "w", "mo", "q", "y"};
  while (start > parser->whole && strchr(BLANKS, start[-1]))
    start--;
  if (!is_digit((uint8_t)*word) || start == parser->whole || strchr("(*/", start[-1]))
    return false;
  char *unit;
  *duration = (Duration){strtoll(word, &unit, 10), UNIT_MILLISECOND};
  while (strcmp(unit, UNITS[duration->unit]) != 0)
    if (duration->unit++ == UNIT_YEAR)
      return false;
  int64_t longest = (int64_t)10000 * 365 * DAY;
  if (duration->count > (duration->unit >= UNIT_MONTH ? 10000 * 12 / unit_months(duration->unit)
                         : duration->unit             ? longest / unit_seconds(duration->unit)
                                                      : longest * 1000))
    reject(parser, formatted("%s is longer than 10000 years", quoted_string(word)));
  return true;
}

static const char *function_list(void) {
  const char *list = "", *last = "";
  for (const Function *each = FUNCTIONS; each->name; last = each++->name)
    if (strcmp(each->name, last) != 0 && strchr(each->usage ? each->usage : "", '('))
      list = formatted("%s %s", list, each->name);
  return list;
}

static const Function *called_function(const char *name, size_t size) {
  const Function *function = function_named(name, size);
  return function && strchr(function->usage, '(') ? function : NULL;
}

static const char *advice_on_function(const char *name) {
  for (const Operation *each = OPERATIONS; each->name; each++)
    if (each->commands & COMMAND_REDUCE && !strcasecmp(each->name, name))
      return formatted("over records, write -a %s:COL=NAME and use NAME; within one, there are%s",
                       each->name, function_list());
  return formatted("there are%s", function_list());
}

/* A row may have parameters that are not for users, as floor() has its multiple. */
static uint32_t most_arguments(const Function *function) {
  uint32_t count = 1;
  for (const char *at = function->usage; *at != ')'; at++)
    count += *at == ',';
  return count;
}

/* A function that takes any number of values takes them two at a time. */
static uint32_t parse_call(Parser *parser, const char *start, const char *name) {
  Term call = {TERM_CALL, called_function(name, strlen(name)), .arity = 0};
  if (!call.function) {
    reject(parser,
           formatted("unknown function %s; %s", quoted_string(name), advice_on_function(name)));
    return add_term(parser, start, (Term){TERM_NUMBER, .constant = "0"});
  }
  bool takes_more = strstr(call.function->usage, "...");
  do {
    if (takes_more && call.arity == 2)
      call.arguments[0] = add_call(parser, start, call), call.arity = 1;
    if (call.arity == most_arguments(call.function))
      reject(parser, formatted("expected %s", call.function->usage));
    else
      call.arguments[call.arity++] = parse_nested(parser);
  } while (take(parser, ","));
  expect(parser, ")", "an operator or \")\"");
  return add_call(parser, start, call);
}

/* The decimal digits of a word such as 0x904; or else the word. */
static const char *without_hexadecimal(const char *word) {
  size_t digits = strncasecmp(word, "0x", 2) ? 0 : strspn(word + 2, "0123456789abcdefABCDEF");
  return digits && digits <= 16 && !word[2 + digits] ? formatted("%llu", strtoull(word, NULL, 16))
                                                     : word;
}

/* A constant, a call, `$N`, or a name. */
static uint32_t parse_word(Parser *parser) {
  const char *start = parser->at, *longer = word_at(start, ENDS_A_NAME);
  bool is_longer = parser->has_long_names || is_in_header(parser, longer);
  const char *word = is_longer ? longer : word_at(start, ENDS_A_WORD);
  if (!*word)
    reject_here(parser, "a column, a number or 'text'");
  else
    parser->at += strlen(word);
  bool is_name = is_in_header(parser, word);
  Term term = {TERM_NUMBER, .constant = is_name ? word : without_hexadecimal(word)};
  Number number = numeral_parse('.', (Span){0}, span_of_string(term.constant));
  if (number.kind == NUMBER_FINITE && !number_is_within_limits(number))
    reject(parser, formatted("%s is past the limits of %d digits and an exponent of %d",
                             quoted_string(word), NUMBER_MAX_DIGITS, NUMBER_MAX_EXPONENT));
  if (number.kind == NUMBER_FINITE || strcmp(word, "inf") == 0)
    return add_term(parser, start, term);
  if (take(parser, "("))
    return parse_call(parser, start, word);

  if (!is_name && (!strcasecmp(word, "true") || !strcasecmp(word, "false")))
    term.constant = strlen(word) == strlen("true") ? "1" : "0";
  else if (!is_name && !strcasecmp(word, "null"))
    term = (Term){TERM_TEXT, .constant = ""};
  else if (!is_name && read_duration(parser, start, word, &term.duration))
    term.kind = TERM_DURATION;
  else
    term = (Term){TERM_COLUMN, .column = {.name = word, .modifiers = ""}, .longer_name = longer};
  if (word[0] == '$' && word[1] && !is_name)
    term.column = strcmp(word, "$NF") == 0
                      ? column_ref_parse(word, strlen(word), "", parser->expression.option)
                      : column_ref_parse(word + 1, strlen(word + 1), "", parser->expression.option);
  return add_term(parser, start, term);
}

/* What lies between a pair of the quote at hand, in which a doubled one stands for itself. */
static const char *take_quoted(Parser *parser) {
  const char *start = parser->at;
  char *text = formatted("%s", start), *end = text;
  for (const char *at = start + 1; *at; *end++ = *at++) {
    if (*at == *start && *++at != *start) {
      *end = '\0', parser->at = at;
      return text;
    }
  }
  reject(parser, formatted("the quote is never closed in %s", printable(start, strlen(start))));
  return text;
}

static uint32_t parse_operand(Parser *parser) {
  const char *start = next_token(parser);
  if (take(parser, "(")) {
    uint32_t term = parse_nested(parser);
    expect(parser, ")", "an operator or \")\"");
    return term;
  }
  if (take(parser, "-") || take(parser, "+") || take(parser, "!")) {
    go_deeper(parser);
    uint32_t operand = parse_operand(parser);
    parser->depth--;
    return *start == '+'
               ? operand
               : add_call(parser, start, call_of(*start == '-' ? "-" : "not", 1, operand, 0));
  }
  if (*start != '"' && *start != '\'')
    return parse_word(parser);
  const char *text = take_quoted(parser);
  return add_term(parser, start,
                  (Term){*start == '"' ? TERM_COLUMN : TERM_TEXT, .constant = text,
                         .column = {.name = text, .modifiers = ""}});
}

/* ---- Operators ---- */

/* `levels` has the operators of each level, from the loosest, and then NULL. */
static uint32_t parse_arithmetic(Parser *parser, const char *const *levels) {
  if (!*levels)
    return parse_operand(parser);
  const char *start = next_token(parser), *at;
  uint32_t left = parse_arithmetic(parser, levels + 1);
  while (*(at = next_token(parser)) && strchr(*levels, *at) && strncmp(at, "&&", 2) != 0) {
    parser->at++;
    uint32_t right = parse_arithmetic(parser, levels + 1);
    left = add_call(parser, start, call_of(formatted("%c", *at), 2, left, right));
  }
  return left;
}

static uint32_t parse_value(Parser *parser) {
  static const char *const LEVELS[] = {"&", "+-", "*/%", NULL};
  return parse_arithmetic(parser, LEVELS);
}

static bool take_comparison(Parser *parser, Operator *kind) {
  static const struct {
    const char *symbol;
    Operator kind;
  } SYMBOLS[] = {{"<=", OP_LESS_EQUAL}, {">=", OP_GREATER_EQUAL}, {"==", OP_EQUAL},
                 {"!=", OP_NOT_EQUAL},  {"<>", OP_NOT_EQUAL},     {"<", OP_LESS},
                 {">", OP_GREATER},     {"=", OP_EQUAL}};
  for (size_t k = 0; k < sizeof SYMBOLS / sizeof *SYMBOLS; k++)
    if (*kind = SYMBOLS[k].kind, take(parser, SYMBOLS[k].symbol))
      return true;
  return false;
}

/* The parts of `in` and `between` all read one value, so none guards another. */
static uint32_t add_unguarded(Parser *parser, const char *start, const char *name, uint32_t left,
                              uint32_t right) {
  Term call = call_of(name, 2, left, right);
  call.is_unguarded = true;
  return add_call(parser, start, call);
}

static uint32_t parse_list(Parser *parser, const char *start, uint32_t value) {
  expect(parser, "(", "a list in parentheses");
  uint32_t any = add_comparison(parser, start, OP_EQUAL, value, parse_nested(parser));
  while (take(parser, ","))
    any = add_unguarded(parser, start, "or", any,
                        add_comparison(parser, start, OP_EQUAL, value, parse_nested(parser)));
  expect(parser, ")", "\",\" or \")\"");
  return any;
}

static uint32_t parse_between(Parser *parser, const char *start, uint32_t value) {
  uint32_t above = add_comparison(parser, start, OP_GREATER_EQUAL, value, parse_value(parser));
  expect(parser, "and", "\"and\"");
  uint32_t below = add_comparison(parser, start, OP_LESS_EQUAL, value, parse_value(parser));
  return add_unguarded(parser, start, "and", above, below);
}

static uint32_t parse_pattern(Parser *parser, const char *start, const char *name, uint32_t value) {
  Term call = call_of(name, 2, value, parse_value(parser));
  if (take(parser, "escape"))
    call.arguments[call.arity++] = parse_operand(parser);
  return add_call(parser, start, call);
}

static uint32_t parse_comparison(Parser *parser) {
  const char *start = next_token(parser);
  uint32_t term = parse_value(parser);
  Operator kind;
  if (take_comparison(parser, &kind)) {
    term = add_comparison(parser, start, kind, term, parse_value(parser));
    if (take_comparison(parser, &kind))
      reject(parser, "comparisons do not chain; write a < b and b < c");
    return term;
  }
  bool asks_if_null = take(parser, "is"), is_negated = take(parser, "not");
  if (asks_if_null) {
    expect(parser, "null", "\"null\"");
    term = add_call(parser, start, call_of("is null", 1, term, 0));
  } else if (take(parser, "in")) {
    term = parse_list(parser, start, term);
  } else if (take(parser, "between")) {
    term = parse_between(parser, start, term);
  } else if (take(parser, "like")) {
    term = parse_pattern(parser, start, "like", term);
  } else if (take(parser, "ilike")) {
    term = parse_pattern(parser, start, "ilike", term);
  } else if (is_negated) {
    reject_here(parser, "in, between, like or ilike");
  }
  return is_negated ? add_call(parser, start, call_of("not", 1, term, 0)) : term;
}

/* Before an operator, "not" is a name. Before a sign, only the header can tell. */
static uint32_t parse_negation(Parser *parser) {
  const char *start = next_token(parser);
  if (!take(parser, "not") || take(parser, "!=") ||
      strchr(is_in_header(parser, "not") ? "*/<>=),+-" : "*/<>=),", *next_token(parser))) {
    parser->at = start;
    return parse_comparison(parser);
  }
  go_deeper(parser);
  uint32_t operand = parse_negation(parser);
  parser->depth--;
  return add_call(parser, start, call_of("not", 1, operand, 0));
}

static uint32_t parse_conjunction(Parser *parser) {
  const char *start = next_token(parser);
  uint32_t left = parse_negation(parser);
  while (take(parser, "and") || take(parser, "&&"))
    left = add_call(parser, start, call_of("and", 2, left, parse_negation(parser)));
  return left;
}

static uint32_t parse_disjunction(Parser *parser) {
  const char *start = next_token(parser);
  uint32_t left = parse_conjunction(parser);
  while (take(parser, "or") || take(parser, "||"))
    left = add_call(parser, start, call_of("or", 2, left, parse_conjunction(parser)));
  return left;
}

/* ---- Whole expressions ---- */

static void parse(Parser *parser, bool is_enclosed) {
  Expression *expression = &parser->expression;
  parser->at = parser->whole;
  expression->root = is_enclosed ? parse_operand(parser) : parse_disjunction(parser);
  if (!is_enclosed && *next_token(parser))
    reject_here(parser, "an operator");
  expression->text = formatted("%.*s", (int)(parser->at - parser->whole), parser->whole);
}

/* What can be read only with names such as growth% waits for the header to tell. */
static Parser parse_without_names(const char *text, const char *option, bool is_enclosed) {
  Parser first = {text, .expression.option = option}, second = first;
  parse(&first, is_enclosed);
  if (!first.expression.trouble)
    return first;
  second.has_long_names = true;
  parse(&second, is_enclosed);
  return second.expression.trouble ? first : second;
}

Expression expression_parse(const char *text, const char *option) {
  return parse_without_names(text, option, false).expression;
}

bool starts_expression(const char *text) {
  size_t size = strcspn(text, ENDS_A_WORD);
  return text[size] == '(' && (!size || called_function(text, size));
}

Expression expression_parse_enclosed(const char **text, const char *option) {
  Parser parser = parse_without_names(*text, option, true);
  *text = parser.at;
  return parser.expression;
}

Expression expression_with_names(const Expression *expression, const Values *names) {
  Parser parser = {expression->text, .names = names, .expression.option = expression->option};
  if (expression->trouble)
    return *expression;
  parse(&parser, false);
  return parser.expression;
}
