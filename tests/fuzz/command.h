/* Runs a command's main as far as its plan, again and again in one process. command.c takes the
 * place of base/fatal.c, and the target that of the engine. */
#ifndef GFILTERS_TESTS_FUZZ_COMMAND_H
#define GFILTERS_TESTS_FUZZ_COMMAND_H

#include "fuzz.h"

#include "plan/operators.h"

typedef int Main(int argc, char **argv);

/* The first byte of `data` chooses a sample input. Then come arguments, each up to a NUL, whose
 * first byte chooses one of the `options`; if that holds `=`, the rest is appended to it. */
void run_command(Main *command, const char *const *options, const uint8_t *data, size_t size);

/* Checks what every plan promises, and goes back to run_command. */
_Noreturn void finish_command(const Plan *plan, uint32_t result_count);

#endif
