# The fuzz targets, built in the current folder. tests/fuzz/run uses this.
root := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)
vpath %.c $(root)

CC = clang
# Loops over an empty list add 0 to a null pointer.
SANITIZE = -fsanitize=fuzzer,address,undefined -fno-sanitize=pointer-overflow
CFLAGS = -std=c11 -D_GNU_SOURCE -DPACKAGE_VERSION='""' -I$(root)/src -Wall -Wextra -MMD -MP \
  -O1 -gline-tables-only $(SANITIZE) -fno-sanitize-recover=all

objects = $(patsubst $(root)/%.c,%.o,$(wildcard $(addprefix $(root)/src/,$(1))))
planning = tests/fuzz/command.o $(filter-out src/base/fatal.o, \
  $(call objects,cli/*.c io/*.c io/codec/*.c plan/*.c record/host/*.c base/buffer.c base/quote.c))

tokenizer: src/io/cut.o src/backend/cpu/boundaries.o src/base/arena.o
npy: src/io/npy.o src/io/type_names.o src/base/quote.o tests/fuzz/command.o
times: src/record/host/format_compile.o src/record/host/zone_load.o src/base/quote.o src/base/fatal.o
keys: $(planning) src/cmd/gsort.o
requests: $(planning) src/cmd/gscan.o src/cmd/greduce-by-key.o src/cmd/grank.o
expressions: $(planning) $(call objects,cmd/*.c)

tokenizer numbers times npy keys requests expressions: %: tests/fuzz/%.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcsv -lisal -lzstd -lm -o $@

# Compiling the engine would take longer than a short run does, and these never call it.
npy keys requests expressions: LDFLAGS = -no-pie -Wl,--unresolved-symbols=ignore-all
src/cmd/%.o: CFLAGS += -Dmain=$(subst -,_,$(basename $(@F)))_main -Wno-return-type
src/base/buffer.o src/base/quote.o src/cli/%.o src/io/%.o src/plan/%.o: CFLAGS += -Dfree=free_listed
times: LDFLAGS = -Wl,--defsym=free_listed=free
# This table outlasts a run.
src/record/host/case_table.o: CFLAGS += -Dallocate=calloc

%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c $< -o $@

-include $(wildcard src/*/*.d src/*/*/*.d tests/fuzz/*.d)
