#include "command.h"

#include "base/fatal.h"
#include "cli/expression.h"

#include <getopt.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 8, MAX_BLOCKS = 1 << 20, LONG_LIST = 4096 };

static const struct {
  const char *option, *text;
} SAMPLES[] = {{"--device=cpu", "a b c\n1 2 3\n"},
               {"-t,", "a,b,c\n1,2,3\n"},
               {"-H", "a,b,\"x,y\",B ,2024,a:r,1-2,\xc3\xa9,\n1,2,3,4,5,6,7,8,9\n"},
               {"--csv", "a;b;A\r\n1,5;2;x\r\n"},
               {"--no-header", "1\t2\n"},
               {"-Bu8,i32,f64,b3", "0123456789abcdef"},
               {"-H", ""}};

static jmp_buf way_out;

/* The commands free little, so what they allocate is listed, to be freed after each run. */
static void *blocks[MAX_BLOCKS];
static size_t block_count;

static void forget(const void *memory) {
  for (size_t k = block_count; memory && k-- > 0;)
    if (blocks[k] == memory) {
      blocks[k] = blocks[--block_count];
      return;
    }
}

/* fuzz.mk gives free this name in the sources. */
void free_listed(void *memory) {
  forget(memory);
  free(memory);
}

/* A long list gets room to grow in, since ASan's realloc always copies. */
void *reallocate(void *memory, size_t count, size_t size) {
  size_t bytes = count * size + PADDING;
  bool grows = memory && bytes > LONG_LIST;
  if (grows && malloc_usable_size(memory) >= bytes)
    return memory;
  forget(memory);
  CHECK(block_count < MAX_BLOCKS);
  return blocks[block_count++] = realloc(memory, grows ? 2 * bytes : bytes);
}

void *allocate(size_t count, size_t size) {
  return memset(reallocate(NULL, count, size), 0, count * size + PADDING);
}

void leave(int status) {
  CHECK(status == EXIT_TROUBLE);
  longjmp(way_out, 1);
}

/* A message is one line, whatever the user wrote. */
void fatal(const char *format, ...) {
  char message[BUFSIZ];
  va_list arguments;
  va_start(arguments, format);
  CHECK(vsnprintf(message, sizeof message, format, arguments) > 0);
  va_end(arguments);
  for (const char *at = message; *at; at++)
    CHECK((uint8_t)*at >= ' ' && *at != '\x7f');
  leave(EXIT_TROUBLE);
}

static void check_constant(const InputPlan *input, const Column *column) {
  if (column->type != VALUE_DECIMAL)
    return;
  Number number = number_parse_any(&input->plain_style, column->constant->text);
  CHECK(number.kind <= NUMBER_INFINITE && number_is_within_limits(number));
}

/* What exec/call.c takes on trust. */
static void check_call(const Column *columns, uint32_t id) {
  const Call *call = columns[id].call;
  Operator step = call->step;
  CHECK(call->arity > 0 && call->arity <= MAX_ARITY);
  CHECK(call->guard == NONE || (call->guard < id && columns[call->guard].type == VALUE_TRUTH));
  for (uint32_t k = 0; k < call->arity; k++) {
    CHECK(call->arguments[k] < id);
    const Column *argument = &columns[call->arguments[k]];
    ValueType type = argument->type;
    CHECK((type == VALUE_DURATION) == (k && step >= OP_BIN_TIME && step <= OP_SUBTRACT_DURATION));
    if ((step >= OP_AND && step <= OP_IS_NOT_TRUE) || (step == OP_CHOOSE && !k))
      CHECK(type == VALUE_TRUTH);
    else if (step == OP_CHOOSE || step >= OP_LESS)
      CHECK((type == VALUE_TIME) == (columns[call->arguments[1]].type == VALUE_TIME));
    else if (step >= OP_BIN_TIME && step != OP_SUBTRACT_FIELDS)
      CHECK(type == VALUE_TIME || type == VALUE_DURATION);
    else if (step <= OP_TO_NUMBER)
      CHECK(type != VALUE_TIME);
    CHECK(argument->constant || !(type == VALUE_DURATION || (step == OP_LIKE && k == 2)));
  }
}

static void check_projection(const InputPlan *input, const Projection *projection) {
  for (uint32_t id = 0; id < projection->count; id++) {
    const Column *column = &projection->columns[id];
    const Field *field = &projection->fields[id];
    CHECK(column->name && (field->column == COMPUTED) == (column->call || column->constant));
    if (column->constant)
      check_constant(input, column);
    if (column->call)
      check_call(projection->columns, id);
    if (input->record_size && field->column != COMPUTED)
      CHECK(field->offset + field->type.size <= input->record_size);
  }
}

static void check_condition(const Projection *projection, uint32_t id) {
  CHECK(id < projection->count && projection->columns[id].type == VALUE_TRUTH);
}

static void check_stage(const Plan *plan) {
  const OutputStage *stage = &plan->output.stage;
  const Projection *projection = &stage->projection;
  check_projection(&plan->input, projection);
  for (const Field *field = projection->fields; field < projection->fields + projection->count;
       field++)
    CHECK(field->column == COMPUTED || field->column < plan->output.column_count);
  for (uint32_t k = 0; k < stage->written_count; k++)
    CHECK(stage->written[k].name && stage->written[k].source < projection->count);
  if (stage->having != NONE)
    check_condition(projection, stage->having);
}

void finish_command(const Plan *plan, uint32_t result_count) {
  const OutputPlan *output = &plan->output;
  const InputPlan *input = &plan->input;
  for (uint32_t k = 0; k < output->column_count; k++)
    CHECK(output->columns[k].name &&
          output->columns[k].source <
              (k < output->leading_count ? input->columns.count : result_count));
  check_projection(input, &input->columns);
  for (const Filter *filter = input->filters; filter < input->filters + input->filter_count;
       filter++) {
    check_projection(input, &filter->columns);
    check_condition(&filter->columns, filter->condition);
  }
  if (output_has_stage(output))
    check_stage(plan);
  longjmp(way_out, 1);
}

static void set_input(const char *text) {
  int fd = memfd_create("sample", 0);
  CHECK(fd > STDIN_FILENO && pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text));
  CHECK(dup2(fd, STDIN_FILENO) == STDIN_FILENO && !close(fd));
}

static int list_arguments(char **argv, const char *const *options, const char *at,
                          const char *end) {
  size_t option_count = 1;
  while (options[option_count])
    option_count++;
  int argc = 0;
  for (; at < end && argc < MAX_ARGUMENTS; argc++) {
    const char *option = options[(uint8_t)*at++ % option_count];
    size_t size = strchr(option, '=') ? strnlen(at, (size_t)(end - at)) : 0;
    /* Without padding, as real arguments are. */
    blocks[block_count++] = argv[argc] = calloc(strlen(option) + size + 1, 1);
    memcpy(stpcpy(argv[argc], option), at, size);
    at += size + (size > 0);
  }
  return argc;
}

void run_command(Main *command, const char *const *options, const uint8_t *data, size_t size) {
  if (!size)
    return;
  size_t sample = data[0] % (sizeof SAMPLES / sizeof *SAMPLES);
  set_input(SAMPLES[sample].text);
  char *argv[MAX_ARGUMENTS + 3] = {"fuzz", (char *)SAMPLES[sample].option};
  int argc =
      2 + list_arguments(argv + 2, options, (const char *)data + 1, (const char *)data + size);
  optind = 0;
  if (!setjmp(way_out))
    command(argc, argv);
  while (block_count)
    free(blocks[--block_count]);
}
