#include "cli/job_aggregates.h"

#include "base/quote.h"
#include "io/type_names.h"

void job_add_request(Job *job, const char *text) {
  Request request = request_parse(job->plan.command, text);
  for (const Method *method = request.methods; method < request.methods + request.method_count;
       method++)
    if (request.operand_count && method->aggregate.operation->takes == TAKES_NOTHING)
      fatal("-a: %s takes no column; %s", method->spelling,
            job->plan.command == COMMAND_RANK ? "-k says what to rank by"
                                              : "give it an -a of its own");
  for (uint32_t k = 0; k < request.operand_count; k++) {
    const Expression *expression = &request.operands[k].expression;
    if (expression->count == 0)
      job_mention(job, &request.operands[k].column);
    for (uint32_t term = 0; term < expression->count; term++)
      if (expression->terms[term].node.kind == NODE_FIELD)
        job_mention(job, &expression->terms[term].column);
  }
  job->requests = reallocate(job->requests, job->request_count + 1, sizeof request);
  job->requests[job->request_count++] = request;
}

static bool is_same_node(const Node *a, const Node *b) {
  return a->kind == b->kind && a->field == b->field && a->left == b->left && a->right == b->right &&
         (a->kind != NODE_CONSTANT || strcmp(a->constant, b->constant) == 0);
}

static uint32_t add_node(Plan *plan, Node node) {
  for (uint32_t k = node.left == NONE ? 0 : node.left + 1; k < plan->node_count; k++)
    if (is_same_node(&plan->nodes[k], &node))
      return k;
  Node *nodes = reallocate((Node *)plan->nodes, plan->node_count + 1, sizeof node);
  nodes[plan->node_count] = node;
  plan->nodes = nodes;
  return plan->node_count++;
}

static uint32_t add_field_node(Plan *plan, uint32_t field) {
  return add_node(plan, (Node){NODE_FIELD, field, NONE, NONE, NULL, plan->field_names[field]});
}

static _Noreturn void reject_type(const Plan *plan, const char *user, const char *need,
                                  uint32_t field) {
  fatal("-a: %s needs %s, but column %s is %s", user, need, plan->field_names[field],
        type_name(plan->fields[field].type));
}

static uint32_t add_expression(Job *job, const Expression *expression) {
  Plan *plan = &job->plan;
  uint32_t *node_of = allocate(expression->count, sizeof *node_of);
  for (uint32_t k = 0; k < expression->count; k++) {
    Node node = expression->terms[k].node;
    if (node.kind == NODE_FIELD) {
      node.field = job_field(job, &expression->terms[k].column);
      if (plan->fields[node.field].type.kind == TYPE_BYTES)
        reject_type(plan, "an expression", "numbers", node.field);
    }
    node.left = node.left == NONE ? NONE : node_of[node.left];
    node.right = node.right == NONE ? NONE : node_of[node.right];
    node_of[k] = add_node(plan, node);
  }
  return node_of[expression->count - 1];
}

static void append_aggregate(Job *job, Aggregate aggregate, const char *name) {
  Plan *plan = &job->plan;
  if (plan->aggregate_count == MAX_COLUMNS)
    fatal("-a: there are more results than the limit of %d columns", MAX_COLUMNS);
  Aggregate *aggregates =
      reallocate((Aggregate *)plan->aggregates, plan->aggregate_count + 1, sizeof aggregate);
  job->aggregate_names = reallocate(job->aggregate_names, plan->aggregate_count + 1, sizeof name);
  job->aggregate_names[plan->aggregate_count] = name;
  aggregates[plan->aggregate_count++] = aggregate;
  plan->aggregates = aggregates;
}

void job_add_aggregate(Job *job, const char *operation, const char *name) {
  append_aggregate(job, request_parse(job->plan.command, operation).methods[0].aggregate, name);
}

static void add_field_aggregate(Job *job, const Method *method, uint32_t field, bool as_text,
                                const char *name) {
  Plan *plan = &job->plan;
  Aggregate aggregate = method->aggregate;
  Takes takes = aggregate.operation->takes;
  Type type = plan->fields[field].type;
  if (as_text && takes == TAKES_NUMBER)
    fatal("-a: %s needs numbers, so column %s cannot be marked :s", method->spelling,
          plan->field_names[field]);
  if (as_text && type_is_numeric(type))
    reject_type(plan, ":s", "text", field);
  if (type.kind == TYPE_BYTES && takes == TAKES_NUMBER)
    reject_type(plan, method->spelling, "numbers", field);
  if (type_is_float(type) && aggregate.operation->gives == GIVES_BITS)
    reject_type(plan, method->spelling, "integers", field);
  aggregate.as_text = takes == TAKES_NUMBER_OR_TEXT && (as_text || type.kind == TYPE_BYTES);
  aggregate.node = add_field_node(plan, field);
  append_aggregate(job, aggregate, name);
}

static void add_without_operand(Job *job, const Method *method) {
  const char *name = method->spelling;
  if (job->plan.command == COMMAND_RANK)
    name = strcmp(name, "min") == 0 ? "rank" : formatted("rank_%s", name);
  Takes takes = method->aggregate.operation->takes;
  if (takes == TAKES_NOTHING || takes == TAKES_ANYTHING_OR_NOTHING)
    append_aggregate(job, method->aggregate, name);
  else
    add_field_aggregate(job, method, job_lone_field(job, formatted("-a %s:COL", name)), false,
                        name);
}

static void add_with_operand(Job *job, const Request *request, const WrittenOperand *operand) {
  const Method *end = request->methods + request->method_count;
  if (operand->expression.count) {
    uint32_t node = add_expression(job, &operand->expression);
    for (const Method *method = request->methods; method < end; method++) {
      Aggregate aggregate = method->aggregate;
      aggregate.node = node;
      append_aggregate(job, aggregate, method->spelling);
    }
    return;
  }
  ColumnRef found = job_find(job, &operand->column);
  const Values *names = &job->layout->names;
  for (uint32_t column = found.first; column <= found.last; column++) {
    uint32_t field = job_field_at(job, column);
    const char *stem = column < names->count && names->at[column].size
                           ? (const char *)names->at[column].bytes
                           : formatted("%u", column + 1);
    for (const Method *method = request->methods; method < end; method++)
      add_field_aggregate(job, method, field, *found.modifiers,
                          formatted("%s_%s", stem, method->spelling));
  }
}

/* Names the results from `first` on: one takes all the text, and several a list. */
static void rename_aggregates(Job *job, uint32_t first, const char *text) {
  uint32_t count = job->plan.aggregate_count - first;
  const char *at = text;
  for (uint32_t k = 0; k < count; k++) {
    const char *end = column_item_end(at, count == 1 ? "" : ",", "-a");
    if ((*end == '\0') != (k + 1 == count))
      fatal("-a: =%s: there are %u results; give each a name, with commas between",
            printable(text, strlen(text)), count);
    job->aggregate_names[first + k] = unquoted(at, (size_t)(end - at));
    at = end + 1;
  }
}

void job_set_aggregates(Job *job, const char *fallback) {
  if (job->request_count == 0)
    job_add_request(job, fallback);
  for (const Request *request = job->requests; request < job->requests + job->request_count;
       request++) {
    uint32_t first = job->plan.aggregate_count;
    for (uint32_t k = 0; k < request->method_count && !request->operand_count; k++)
      add_without_operand(job, &request->methods[k]);
    for (uint32_t k = 0; k < request->operand_count; k++)
      add_with_operand(job, request, &request->operands[k]);
    if (request->names && !job->layout->is_empty)
      rename_aggregates(job, first, request->names);
  }
}

/* Whether a finite number is an integer from -`most_below` to 2^64 - 1. */
static bool is_integer_within(Number number, Span text, uint64_t most_below) {
  Digits digits = digits_of(text);
  uint128 magnitude = 0;
  int whole_digits = number.digits ? digit_count(number.digits) + number.exponent : 0;
  for (int k = 0; k < whole_digits && magnitude <= UINT64_MAX; k++) {
    int digit = digits_next(&digits);
    magnitude = magnitude * 10 + (unsigned)GREATER(digit, 0);
  }
  for (int digit; (digit = digits_next(&digits)) >= 0;)
    if (digit)
      return false;
  return magnitude <= (number.negative ? most_below : UINT64_MAX);
}

void job_set_initial(Job *job, const char *text) {
  Plan *plan = &job->plan;
  char *initial = formatted("%s", text), *point = strchr(initial, '.');
  Number number = number_parse_any(&plan->style, span_of_string(initial));
  /* A point serves in an option even where the input has decimal commas. */
  if (number.kind == NUMBER_INVALID && point) {
    *point = (char)plan->style.decimal;
    number = number_parse_any(&plan->style, span_of_string(initial));
    if (number.kind == NUMBER_INVALID)
      *point = '.';
  }
  plan->initial = initial;

  for (const Aggregate *aggregate = plan->aggregates;
       aggregate < plan->aggregates + plan->aggregate_count; aggregate++) {
    const Operation *operation = aggregate->operation;
    const Node *node = aggregate->node == NONE ? NULL : &plan->nodes[aggregate->node];
    bool counts = operation->gives == GIVES_COUNT, is_finite = number.kind == NUMBER_FINITE;
    bool is_of_text =
        node && node->kind == NODE_FIELD && !type_is_numeric(plan->fields[node->field].type);
    const char *need = NULL;
    if (!counts && is_of_text && (aggregate->as_text || operation->takes == TAKES_ANYTHING))
      continue;
    if (counts && !(is_finite && is_integer_within(number, span_of_string(initial), 0)))
      need = "a whole number from 0";
    else if (operation->gives == GIVES_BITS &&
             !(is_finite && is_integer_within(number, span_of_string(initial), (uint64_t)1 << 63)))
      need = "an integer that fits 64 bits";
    else if (!is_finite && number.kind != NUMBER_INFINITE)
      need = "a number";
    else if (!number_is_within_limits(number))
      need = formatted("a number of up to %d digits, with an exponent within %d", NUMBER_MAX_DIGITS,
                       NUMBER_MAX_EXPONENT);
    if (need)
      fatal("--init: %s needs %s, not %s", operation->name, need, quoted_string(text));
  }
}
