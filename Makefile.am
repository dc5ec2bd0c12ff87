# Needs GNU make. `make lint` reports tracked files that this file does not list.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -DBACKEND_DIR='"$(backend_from_bindir)"'
# A fused multiply and add rounds once, so results would differ between devices.
AM_CFLAGS = -std=c11 -ffp-contract=off -pthread -Wall -Wextra $(PREFETCH_FLAGS)
AM_NVCCFLAGS = -std=c++17 -fmad=false -I$(srcdir)/src -Xcompiler -fPIC,-fvisibility=hidden
if WERROR
AM_CFLAGS += -Werror
AM_NVCCFLAGS += -Werror all-warnings
endif

# The commands

bin_PROGRAMS = gscan greduce-by-key gsort grank gfilters-warm
gscan_SOURCES = src/cmd/gscan.c
greduce_by_key_SOURCES = src/cmd/greduce-by-key.c
gsort_SOURCES = src/cmd/gsort.c
grank_SOURCES = src/cmd/grank.c
gfilters_warm_SOURCES = src/cmd/gfilters-warm.c
dist_bin_SCRIPTS = src/cmd/gfilters-cluster

command_libs = libgfilters.a $(CSV_LIBS) -lisal -lzstd -lm -ldl
gscan_LDADD = $(command_libs)
greduce_by_key_LDADD = $(command_libs)
gsort_LDADD = $(command_libs)
grank_LDADD = $(command_libs)
gfilters_warm_LDADD = libgfilters.a -lm -ldl

noinst_LIBRARIES = libgfilters.a
libgfilters_a_SOURCES = $(base) $(record) $(backend) $(warm) $(io) $(plan) $(exec) \
  $(spill) $(sort) $(aggregate) $(ops) $(cli)
# The tests' stand-in for a GPU is a shared object made of the same code.
libgfilters_a_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden

base = \
  src/base/arena.c \
  src/base/arena.h \
  src/base/budget.c \
  src/base/budget.h \
  src/base/buffer.c \
  src/base/buffer.h \
  src/base/bytes.h \
  src/base/cgroup.c \
  src/base/cgroup.h \
  src/base/character.h \
  src/base/fatal.c \
  src/base/fatal.h \
  src/base/limits.c \
  src/base/limits.h \
  src/base/pages.c \
  src/base/pages.h \
  src/base/quote.c \
  src/base/quote.h \
  src/base/sequencer.c \
  src/base/sequencer.h \
  src/base/spin.c \
  src/base/spin.h \
  src/base/teardown.c \
  src/base/teardown.h \
  src/base/threads.c \
  src/base/threads.h

record = \
  src/record/accumulators/collected.h \
  src/record/accumulators/columns.h \
  src/record/accumulators/finish.h \
  src/record/accumulators/fold.h \
  src/record/accumulators/groups.h \
  src/record/accumulators/lift.h \
  src/record/accumulators/product.h \
  src/record/accumulators/serialized.h \
  src/record/accumulators/statistics.h \
  src/record/accumulators/steps.h \
  src/record/accumulators/text.h \
  src/record/fault.h \
  src/record/fields/cells.h \
  src/record/fields/csv.h \
  src/record/fields/dress.h \
  src/record/fields/locate.h \
  src/record/fields/rows.h \
  src/record/fields/selection.h \
  src/record/fields/survey.h \
  src/record/fields/types.h \
  src/record/functions/compare.h \
  src/record/functions/division.h \
  src/record/functions/integers.h \
  src/record/functions/logarithm.h \
  src/record/functions/texts.h \
  src/record/functions/times.h \
  src/record/functions/truth.h \
  src/record/host/case_table.c \
  src/record/host/case_table.h \
  src/record/host/collation.c \
  src/record/host/collation.h \
  src/record/host/debug_marks.c \
  src/record/host/debug_marks.h \
  src/record/host/format_compile.c \
  src/record/host/format_compile.h \
  src/record/host/key_collated.c \
  src/record/host/key_collated.h \
  src/record/host/key_general.c \
  src/record/host/key_host.h \
  src/record/host/key_scratch.h \
  src/record/host/zone_load.c \
  src/record/host/zone_load.h \
  src/record/keys/items.h \
  src/record/keys/key_doubt.h \
  src/record/keys/key_lines.h \
  src/record/keys/key_number.h \
  src/record/keys/key_size.h \
  src/record/keys/key_text.h \
  src/record/keys/key_time.h \
  src/record/keys/key_version.h \
  src/record/keys/keying.h \
  src/record/keys/keys.h \
  src/record/keys/ordering.h \
  src/record/keys/sorted.h \
  src/record/keys/steps.h \
  src/record/keys/words.h \
  src/record/numbers/amount.h \
  src/record/numbers/arithmetic.h \
  src/record/numbers/big.h \
  src/record/numbers/decimal.h \
  src/record/numbers/exact.h \
  src/record/numbers/exact_column.h \
  src/record/numbers/limbs.h \
  src/record/numbers/number.h \
  src/record/numbers/powers.h \
  src/record/operators.h \
  src/record/printing/doubles.h \
  src/record/printing/print.h \
  src/record/printing/shortest.h \
  src/record/printing/sink.h \
  src/record/step.h \
  src/record/steps.h \
  src/record/text/letter_case.h \
  src/record/text/utf8.h \
  src/record/times/calendar.h \
  src/record/times/duration.h \
  src/record/times/time_format.h \
  src/record/times/time_operand.h \
  src/record/times/time_parts.h \
  src/record/times/time_print.h \
  src/record/times/time_read.h \
  src/record/times/time_spelt.h \
  src/record/times/zone.h \
  src/record/windows/frames.h \
  src/record/windows/items.h \
  src/record/windows/results.h \
  src/record/windows/rings.h \
  src/record/windows/steps.h

backend = \
  src/backend/backend.h \
  src/backend/cpu/avx2.c \
  src/backend/cpu/avx512.c \
  src/backend/cpu/backend.c \
  src/backend/cpu/blanks.c \
  src/backend/cpu/boundaries.c \
  src/backend/cpu/cpu.h \
  src/backend/cpu/fold.c \
  src/backend/cpu/masks.h \
  src/backend/cpu/probe.c \
  src/backend/cpu/produce.c \
  src/backend/cpu/simd.h \
  src/backend/cpu/simd_arithmetic.h \
  src/backend/cpu/simd_compare.h \
  src/backend/cpu/simd_doubles.h \
  src/backend/cpu/simd_keys.h \
  src/backend/cpu/simd_locate.h \
  src/backend/cpu/simd_loops.h \
  src/backend/cpu/simd_numbers.h \
  src/backend/cpu/simd_rows.h \
  src/backend/cpu/simd_times.h \
  src/backend/cpu/sort.c \
  src/backend/cpu/sort_words.c \
  src/backend/cpu/splitters.c \
  src/backend/cpu/splitters.h \
  src/backend/cpu/steps.c \
  src/backend/cpu/u64x4.h \
  src/backend/cpu/u64x8.h \
  src/backend/cpu/window_sums.c \
  src/backend/upkeep.h \
  src/backend/worker.c \
  src/backend/worker.h

warm = \
  src/warm/counter.c \
  src/warm/counter.h \
  src/warm/identity.h \
  src/warm/keeper.c \
  src/warm/keeper.h \
  src/warm/protocol.h \
  src/warm/remote.c \
  src/warm/remote.h \
  src/warm/seats.c \
  src/warm/seats.h \
  src/warm/session.c \
  src/warm/session.h \
  src/warm/socket.c \
  src/warm/socket.h

io = \
  src/io/backlog.c \
  src/io/backlog.h \
  src/io/codec/codec.h \
  src/io/codec/decoder.c \
  src/io/codec/decoder.h \
  src/io/codec/gzip.c \
  src/io/codec/zstd.c \
  src/io/compressed.c \
  src/io/compressed.h \
  src/io/cut.c \
  src/io/cut.h \
  src/io/cutter.c \
  src/io/cutter.h \
  src/io/draft.c \
  src/io/draft.h \
  src/io/file.c \
  src/io/file.h \
  src/io/first_row.c \
  src/io/first_row.h \
  src/io/foreign.c \
  src/io/foreign.h \
  src/io/frames.c \
  src/io/frames.h \
  src/io/head.c \
  src/io/head.h \
  src/io/input_options.h \
  src/io/inputs.c \
  src/io/inputs.h \
  src/io/layout.c \
  src/io/layout.h \
  src/io/lending.c \
  src/io/lending.h \
  src/io/lines.c \
  src/io/lines.h \
  src/io/names.c \
  src/io/names.h \
  src/io/npy.c \
  src/io/npy.h \
  src/io/pipe.c \
  src/io/pipe.h \
  src/io/plain.c \
  src/io/plain.h \
  src/io/reader.c \
  src/io/reader.h \
  src/io/replace.c \
  src/io/replace.h \
  src/io/source.c \
  src/io/source.h \
  src/io/state.c \
  src/io/state.h \
  src/io/type_names.c \
  src/io/type_names.h \
  src/io/values.c \
  src/io/values.h \
  src/io/writer.c \
  src/io/writer.h

plan = \
  src/plan/aggregation.c \
  src/plan/aggregation.h \
  src/plan/census.c \
  src/plan/census.h \
  src/plan/functions.c \
  src/plan/functions.h \
  src/plan/operations.c \
  src/plan/operations.h \
  src/plan/operators.h \
  src/plan/plan.h \
  src/plan/projection.c \
  src/plan/projection.h \
  src/plan/typing.c \
  src/plan/typing.h

exec = \
  src/exec/batch.c \
  src/exec/batch.h \
  src/exec/call.c \
  src/exec/call.h \
  src/exec/card_memory.c \
  src/exec/card_memory.h \
  src/exec/column_steps.c \
  src/exec/column_steps.h \
  src/exec/device.c \
  src/exec/device.h \
  src/exec/diagnostic.c \
  src/exec/diagnostic.h \
  src/exec/evaluate.c \
  src/exec/evaluate.h \
  src/exec/executor.c \
  src/exec/executor.h \
  src/exec/gpu_library.c \
  src/exec/gpu_library.h \
  src/exec/gpu_start.c \
  src/exec/gpu_start.h \
  src/exec/handover.c \
  src/exec/handover.h \
  src/exec/output.c \
  src/exec/output.h \
  src/exec/output_stage.c \
  src/exec/output_stage.h \
  src/exec/printing.c \
  src/exec/printing.h \
  src/exec/progress.c \
  src/exec/progress.h \
  src/exec/spelling.c \
  src/exec/spelling.h \
  src/exec/state_items.c \
  src/exec/state_items.h \
  src/exec/stats.c \
  src/exec/stats.h \
  src/exec/stream.c \
  src/exec/stream.h \
  src/exec/survey.c \
  src/exec/survey.h \
  src/exec/vector.c \
  src/exec/vector.h

spill = \
  src/spill/partitions.c \
  src/spill/partitions.h \
  src/spill/sequence.c \
  src/spill/sequence.h \
  src/spill/store.c \
  src/spill/store.h

sort = \
  src/sort/gpu_merge.c \
  src/sort/gpu_merge.h \
  src/sort/group_bounds.c \
  src/sort/group_bounds.h \
  src/sort/item_buffer.c \
  src/sort/item_buffer.h \
  src/sort/loader.c \
  src/sort/loader.h \
  src/sort/merge.c \
  src/sort/merge.h \
  src/sort/row_items.c \
  src/sort/row_items.h \
  src/sort/runs.c \
  src/sort/runs.h \
  src/sort/sorter.c \
  src/sort/sorter.h \
  src/sort/top_k.c \
  src/sort/top_k.h

aggregate = \
  src/aggregate/admit.c \
  src/aggregate/bands.c \
  src/aggregate/bands.h \
  src/aggregate/collected.c \
  src/aggregate/collected.h \
  src/aggregate/lift.c \
  src/aggregate/lift.h \
  src/aggregate/moments.c \
  src/aggregate/moments.h \
  src/aggregate/quantiles.c \
  src/aggregate/quantiles.h \
  src/aggregate/results.c \
  src/aggregate/results.h \
  src/aggregate/serialized.c \
  src/aggregate/serialized.h \
  src/aggregate/table.c \
  src/aggregate/table.h \
  src/aggregate/table_keys.c \
  src/aggregate/table_private.h \
  src/aggregate/table_texts.c

ops = \
  src/ops/join.c \
  src/ops/rank/input_order.c \
  src/ops/rank/input_order.h \
  src/ops/rank/origins.c \
  src/ops/rank/origins.h \
  src/ops/rank/output.c \
  src/ops/rank/output.h \
  src/ops/rank/rank.c \
  src/ops/rank/rounds.c \
  src/ops/rank/rounds.h \
  src/ops/rank/shards.c \
  src/ops/rank/shards.h \
  src/ops/reduce/adjacent.c \
  src/ops/reduce/adjacent.h \
  src/ops/reduce/external_aggregate.c \
  src/ops/reduce/external_aggregate.h \
  src/ops/reduce/external_output.c \
  src/ops/reduce/external_output.h \
  src/ops/reduce/group_batch.c \
  src/ops/reduce/group_batch.h \
  src/ops/reduce/group_rows.c \
  src/ops/reduce/group_rows.h \
  src/ops/reduce/hash_aggregate.c \
  src/ops/reduce/hash_aggregate.h \
  src/ops/reduce/long_group.c \
  src/ops/reduce/long_group.h \
  src/ops/reduce/output.c \
  src/ops/reduce/output.h \
  src/ops/reduce/reduce.c \
  src/ops/reduce/state_partitions.c \
  src/ops/reduce/state_partitions.h \
  src/ops/reduce/table_limit.c \
  src/ops/reduce/table_limit.h \
  src/ops/reduce/worker_tables.c \
  src/ops/reduce/worker_tables.h \
  src/ops/scan/backward.c \
  src/ops/scan/backward.h \
  src/ops/scan/history.c \
  src/ops/scan/history.h \
  src/ops/scan/rows.c \
  src/ops/scan/rows.h \
  src/ops/scan/scan.c \
  src/ops/scan/scanner.c \
  src/ops/scan/scanner.h \
  src/ops/scan/start.c \
  src/ops/scan/start.h \
  src/ops/scan/stored_input.c \
  src/ops/scan/stored_input.h \
  src/ops/scan/window/frames.c \
  src/ops/scan/window/frames.h \
  src/ops/scan/window/operands.c \
  src/ops/scan/window/operands.h \
  src/ops/scan/window/parts.c \
  src/ops/scan/window/parts.h \
  src/ops/scan/window/results.c \
  src/ops/scan/window/results.h \
  src/ops/scan/window/totals.c \
  src/ops/scan/window/totals.h \
  src/ops/scan/window/window.c \
  src/ops/scan/window/window.h \
  src/ops/sort/check.c \
  src/ops/sort/check.h \
  src/ops/sort/merge_inputs.c \
  src/ops/sort/merge_inputs.h \
  src/ops/sort/output.c \
  src/ops/sort/output.h \
  src/ops/sort/prefixes.c \
  src/ops/sort/prefixes.h \
  src/ops/sort/sort.c \
  src/ops/sort/word_runs.c \
  src/ops/sort/word_runs.h \
  src/ops/sort/words.c \
  src/ops/sort/words.h

cli = \
  src/cli/binding.c \
  src/cli/binding.h \
  src/cli/columns.c \
  src/cli/columns.h \
  src/cli/expression.c \
  src/cli/expression.h \
  src/cli/gnu_arguments.c \
  src/cli/gnu_arguments.h \
  src/cli/gnu_keys.c \
  src/cli/gnu_keys.h \
  src/cli/gnu_warnings.c \
  src/cli/gnu_warnings.h \
  src/cli/job.c \
  src/cli/job.h \
  src/cli/job_aggregates.c \
  src/cli/job_aggregates.h \
  src/cli/job_input.c \
  src/cli/job_input.h \
  src/cli/job_keys.c \
  src/cli/job_keys.h \
  src/cli/job_output.c \
  src/cli/job_output.h \
  src/cli/job_shards.c \
  src/cli/job_shards.h \
  src/cli/job_stage.c \
  src/cli/job_stage.h \
  src/cli/job_window.c \
  src/cli/job_window.h \
  src/cli/keys.c \
  src/cli/keys.h \
  src/cli/modifiers.c \
  src/cli/modifiers.h \
  src/cli/operands.c \
  src/cli/operands.h \
  src/cli/options.c \
  src/cli/options.h \
  src/cli/ordering.c \
  src/cli/ordering.h \
  src/cli/requests.c \
  src/cli/requests.h \
  src/cli/sort_options.c \
  src/cli/sort_options.h

# The GPU back end. The commands look for it beside themselves, then in pkglibdir, by a relative
# path so that an installed tree can be moved.

kernels = \
  kernels/backend.cu \
  kernels/boundaries.cu \
  kernels/copy.cu \
  kernels/device.cuh \
  kernels/fold.cu \
  kernels/fold.cuh \
  kernels/fuse.cu \
  kernels/memory.cu \
  kernels/produce.cu \
  kernels/reduce.cu \
  kernels/sort.cu \
  kernels/step.cuh \
  kernels/steps.cu \
  kernels/tiles.cuh

backend_from_bindir = $(shell realpath -ms --relative-to='$(bindir)' '$(pkglibdir)')
kernel_objects = $(patsubst %.cu,%.o,$(filter %.cu,$(kernels)))
# Named after the flags, so that other architectures rebuild the kernels.
nvcc_stamp = nvcc-$(firstword $(shell echo '$(NVCC) $(CUDA_ARCH_FLAGS) $(NVCCFLAGS)' | cksum)).stamp
NVCC_SAYS = $(if $(filter 1,$(V)),,@echo "  NVCC     $@";)

if CUDA
# As data, because --program-prefix would rename a program.
backendexecdir = $(pkglibdir)
backendexec_DATA = gfilters-cuda.so

# The host code that the back end has its own copy of.
noinst_LIBRARIES += libbackend.a
libbackend_a_SOURCES = src/base/arena.c
libbackend_a_CFLAGS = $(AM_CFLAGS) -fPIC
endif

gfilters-cuda.so: $(kernel_objects) libbackend.a
	$(NVCC_SAYS)$(NVCC) $(CUDA_ARCH_FLAGS) $(NVCCFLAGS) -shared -cudart static -o $@ $^ \
	  -Xcompiler -static-libstdc++,-static-libgcc -Xlinker --exclude-libs=ALL,--no-undefined

$(kernel_objects): %.o: %.cu $(nvcc_stamp)
	@$(MKDIR_P) $(@D)
	$(NVCC_SAYS)$(NVCC) $(AM_NVCCFLAGS) $(CUDA_ARCH_FLAGS) $(NVCCFLAGS) -MMD -MP -c -o $@ $<

$(nvcc_stamp):
	@rm -f nvcc-*.stamp && touch $@

-include $(kernel_objects:.o=.d)

CLEANFILES = gfilters-cuda.so nvcc-*.stamp $(kernel_objects) $(kernel_objects:.o=.d)

# Documents

dist_man1_MANS = \
  man/gfilters-cluster.1 \
  man/gfilters-warm.1 \
  man/grank.1 \
  man/greduce-by-key.1 \
  man/gscan.1 \
  man/gsort.1

notrans_dist_man7_MANS = \
  man/gfilters.7

dist_doc_DATA = \
  LICENSE \
  NEWS \
  README.md

nobase_dist_doc_DATA = \
  docs/design.md \
  docs/examples/access.log \
  docs/examples/bank.csv \
  docs/examples/calls.vcf \
  docs/examples/edges.txt \
  docs/examples/genes.gtf \
  docs/examples/latency.csv \
  docs/examples/meter.csv \
  docs/examples/orders.csv \
  docs/examples/peaks.bed \
  docs/examples/reads.sam \
  docs/examples/regions.bed \
  docs/examples/scores.csv \
  docs/examples/ticks.csv \
  docs/idioms.md \
  docs/performance.md \
  docs/performance.svg \
  docs/state-format.md

# Completion: one script, installed for both shells under the name of each command.

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
installed_commands = $$(printf '%s\n' $(bin_PROGRAMS) | sed '$(transform)')

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)' '$(DESTDIR)$(zshcompletiondir)'
	for name in $(installed_commands); do \
	  for file in '$(DESTDIR)$(bashcompletiondir)/'$$name '$(DESTDIR)$(zshcompletiondir)/_'$$name; do \
	    sed "s/ gscan greduce-by-key .*$$/ $$name/" $(srcdir)/packaging/completion.sh \
	      >"$$file" && chmod 644 "$$file" || exit; \
	  done; \
	done

uninstall-local:
	for name in $(installed_commands); do \
	  rm -f '$(DESTDIR)$(bashcompletiondir)/'$$name '$(DESTDIR)$(zshcompletiondir)/_'$$name; \
	done

# Tests

LDADD = $(command_libs) $(GMP_LIBS)

unit_tests = \
  tests/unit/number_test \
  tests/unit/tokenizer_test

tests_unit_tokenizer_test_SOURCES = tests/unit/tokenizer_test.c tests/fuzz/tokenizer.c

gmp_unit_tests = \
  tests/unit/exact_test

check_PROGRAMS = $(unit_tests)
if GMP
check_PROGRAMS += $(gmp_unit_tests)
endif

# The CPU back end, posing as a GPU.
check_PROGRAMS += fake-gpu.so
fake_gpu_so_SOURCES = tests/support/fake_gpu.c
fake_gpu_so_CFLAGS = $(libgfilters_a_CFLAGS)
fake_gpu_so_LDFLAGS = -shared
fake_gpu_so_LDADD = libgfilters.a -lm

bats_tests = \
  tests/bench.bats \
  tests/beyond_card.bats \
  tests/binary.bats \
  tests/budget.bats \
  tests/cgroups.bats \
  tests/cluster.bats \
  tests/compressed.bats \
  tests/configure.bats \
  tests/devices.bats \
  tests/docs.bats \
  tests/doubles.bats \
  tests/expression_oracle.bats \
  tests/expressions.bats \
  tests/faults.bats \
  tests/fuzz.bats \
  tests/gpu_pitfalls.bats \
  tests/gpu_sanitizer.bats \
  tests/grank.bats \
  tests/greduce.bats \
  tests/grouping.bats \
  tests/gscan.bats \
  tests/gsort_lines.bats \
  tests/gsort_options.bats \
  tests/gsort_tables.bats \
  tests/input.bats \
  tests/install.bats \
  tests/large.bats \
  tests/large_writes.bats \
  tests/layout.bats \
  tests/memory.bats \
  tests/messages.bats \
  tests/options.bats \
  tests/output_stage.bats \
  tests/partial.bats \
  tests/pipes.bats \
  tests/progress.bats \
  tests/real_data.bats \
  tests/replace.bats \
  tests/simd.bats \
  tests/statistics.bats \
  tests/streaming.bats \
  tests/values.bats \
  tests/warm.bats \
  tests/where.bats \
  tests/windows.bats

test_support = \
  tests/collation_check.py \
  tests/common.bash \
  tests/differential_sort.py \
  tests/docs/complete.py \
  tests/docs/examples.py \
  tests/docs/idioms.py \
  tests/faults.bash \
  tests/fuzz/command.c \
  tests/fuzz/command.h \
  tests/fuzz/expressions.c \
  tests/fuzz/expressions.dict \
  tests/fuzz/fuzz.h \
  tests/fuzz/fuzz.mk \
  tests/fuzz/keys.c \
  tests/fuzz/keys.dict \
  tests/fuzz/npy.c \
  tests/fuzz/npy.dict \
  tests/fuzz/numbers.c \
  tests/fuzz/numbers.dict \
  tests/fuzz/requests.c \
  tests/fuzz/requests.dict \
  tests/fuzz/run \
  tests/fuzz/times.c \
  tests/fuzz/times.dict \
  tests/fuzz/tokenizer.c \
  tests/fuzz/tokenizer.dict \
  tests/fuzz/tokenizer.h \
  tests/lint \
  tests/locales.bash \
  tests/need-bats \
  tests/oracle/asides.py \
  tests/oracle/binary_tables.py \
  tests/oracle/conversions.py \
  tests/oracle/doubles.py \
  tests/oracle/driver.py \
  tests/oracle/expressions.py \
  tests/oracle/jobs.py \
  tests/oracle/model.py \
  tests/oracle/operations.py \
  tests/oracle/pack.py \
  tests/oracle/pitfalls.py \
  tests/oracle/properties.py \
  tests/oracle/real_data.py \
  tests/oracle/shards.py \
  tests/oracle/spellings.py \
  tests/oracle/squeeze.py \
  tests/oracle/text_tables.py \
  tests/oracle/values.py \
  tests/oracle/windows.py \
  tests/preload.bash \
  tests/ruff.toml \
  tests/run \
  tests/state-v1/grank.state \
  tests/state-v1/greduce-by-key.state \
  tests/state-v1/gscan.state \
  tests/state-v1/mutate.py \
  tests/state-v1/open-range.state \
  tests/state-v1/shard.csv \
  tests/state-v1/words-count.state \
  tests/state-v1/words-rank.state \
  tests/state-v1/words-reduce.state \
  tests/state-v1/words.csv \
  tests/state-v2/grank.state \
  tests/state-v2/greduce-by-key.state \
  tests/support/byte_strcoll.c \
  tests/support/hold_card.py \
  tests/support/inject.c \
  tests/support/late_close.c \
  tests/support/many_cores.c \
  tests/support/other_malloc.c \
  tests/support/terminal.py \
  tests/unit/rational.h \
  tests/unit/seeded.h

benchmark = \
  tests/bench/answers.py \
  tests/bench/bench.py \
  tests/bench/floor.c \
  tests/bench/gen.c \
  tests/bench/inputs.py \
  tests/bench/job.py \
  tests/bench/jobs.py \
  tests/bench/measure.py \
  tests/bench/packing.py \
  tests/bench/peers.py \
  tests/bench/report.py \
  tests/bench/results.py \
  tests/bench/shapes.c \
  tests/bench/stopwatch.c \
  tests/bench/sweep.py \
  tests/bench/whole_jobs.py

check-local:
	@$(srcdir)/tests/run .

lint:
	@$(srcdir)/tests/lint

# For example: make bench BENCH='--scale 0.1 --device cpu goals'
bench: all
	$${PYTHON:-python3} -B $(srcdir)/tests/bench/bench.py --build . $(BENCH)

deb: all
	rm -rf deb-root
	$(MAKE) install-strip DESTDIR='$(abs_builddir)/deb-root' bindir=/usr/bin datarootdir=/usr/share \
	  zshcompletiondir=/usr/share/zsh/vendor-completions \
	  pkglibdir='$(abspath /usr/bin/$(backend_from_bindir))'
	$(srcdir)/packaging/make-deb deb-root $(VERSION)
	rm -rf deb-root

CLEANFILES += gfilters_*.deb
EXTRA_DIST = bootstrap packaging/completion.sh packaging/make-deb \
  $(kernels) $(bats_tests) $(test_support) $(benchmark)

.PHONY: lint bench deb
