# Needs GNU make. `make lint` reports tracked files that this file does not list.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -DBACKEND_DIR='"$(backend_from_bindir)"'
# A fused multiply and add rounds once, so results would differ between devices.
AM_CFLAGS = -std=c11 -ffp-contract=off -pthread -Wall -Wextra
AM_NVCCFLAGS = -std=c++17 -fmad=false -I$(srcdir)/src -Xcompiler -fPIC,-fvisibility=hidden
if WERROR
AM_CFLAGS += -Werror
AM_NVCCFLAGS += -Werror all-warnings
endif

# The commands

bin_PROGRAMS = gscan greduce-by-key gsort grank
gscan_SOURCES = src/cmd/gscan.c
greduce_by_key_SOURCES = src/cmd/greduce-by-key.c
gsort_SOURCES = src/cmd/gsort.c
grank_SOURCES = src/cmd/grank.c
dist_bin_SCRIPTS = src/cmd/gfilters-cluster

command_libs = libgfilters.a $(CSV_LIBS) -lm -ldl
gscan_LDADD = $(command_libs)
greduce_by_key_LDADD = $(command_libs)
gsort_LDADD = $(command_libs)
grank_LDADD = $(command_libs)

noinst_LIBRARIES = libgfilters.a
libgfilters_a_SOURCES = $(cli) $(engine) $(io) $(cpu) $(record)

cli = \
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
  src/cli/job_keys.c \
  src/cli/job_keys.h \
  src/cli/job_output.c \
  src/cli/job_shards.c \
  src/cli/job_shards.h \
  src/cli/job_tasks.c \
  src/cli/job_tasks.h \
  src/cli/keys.c \
  src/cli/keys.h \
  src/cli/modifiers.c \
  src/cli/modifiers.h \
  src/cli/options.c \
  src/cli/options.h \
  src/cli/ordering.c \
  src/cli/ordering.h \
  src/cli/requests.c \
  src/cli/requests.h \
  src/cli/sort_options.c \
  src/cli/sort_options.h

engine = \
  src/engine/arena.c \
  src/engine/arena.h \
  src/engine/backend.h \
  src/engine/bins.c \
  src/engine/bins.h \
  src/engine/cells.c \
  src/engine/cells.h \
  src/engine/complaint.c \
  src/engine/complaint.h \
  src/engine/device.c \
  src/engine/device.h \
  src/engine/entries.c \
  src/engine/entries.h \
  src/engine/group_store.c \
  src/engine/group_store.h \
  src/engine/groups_output.c \
  src/engine/groups_output.h \
  src/engine/holding.c \
  src/engine/holding.h \
  src/engine/initial.c \
  src/engine/initial.h \
  src/engine/join.c \
  src/engine/lane.c \
  src/engine/lane.h \
  src/engine/leaders.c \
  src/engine/leaders.h \
  src/engine/loading.c \
  src/engine/loading.h \
  src/engine/long_group.c \
  src/engine/long_group.h \
  src/engine/merge.c \
  src/engine/merge.h \
  src/engine/meter.c \
  src/engine/meter.h \
  src/engine/operand.c \
  src/engine/operand.h \
  src/engine/operations.c \
  src/engine/operations.h \
  src/engine/output.c \
  src/engine/output.h \
  src/engine/piles.c \
  src/engine/piles.h \
  src/engine/plan.h \
  src/engine/printing.c \
  src/engine/printing.h \
  src/engine/progress.c \
  src/engine/progress.h \
  src/engine/rank.c \
  src/engine/rank_order.c \
  src/engine/rank_order.h \
  src/engine/rank_output.c \
  src/engine/rank_output.h \
  src/engine/rank_shards.c \
  src/engine/rank_shards.h \
  src/engine/rank_windows.c \
  src/engine/rank_windows.h \
  src/engine/reduce.c \
  src/engine/results.c \
  src/engine/results.h \
  src/engine/resume.c \
  src/engine/resume.h \
  src/engine/runs.c \
  src/engine/runs.h \
  src/engine/scan.c \
  src/engine/scan.h \
  src/engine/scan_backward.c \
  src/engine/shard_items.c \
  src/engine/shard_items.h \
  src/engine/shelf.c \
  src/engine/shelf.h \
  src/engine/sort.c \
  src/engine/sort_check.c \
  src/engine/sort_check.h \
  src/engine/sort_output.c \
  src/engine/sort_output.h \
  src/engine/sort_words.c \
  src/engine/sort_words.h \
  src/engine/sorter.c \
  src/engine/sorter.h \
  src/engine/spool.c \
  src/engine/spool.h \
  src/engine/state_bins.c \
  src/engine/state_bins.h \
  src/engine/store_output.c \
  src/engine/store_output.h \
  src/engine/stream.c \
  src/engine/stream.h \
  src/engine/stripes.c \
  src/engine/stripes.h \
  src/engine/table.c \
  src/engine/table.h \
  src/engine/table_keys.c \
  src/engine/table_parts.h \
  src/engine/table_texts.c \
  src/engine/team.c \
  src/engine/team.h

io = \
  src/io/allowance.c \
  src/io/allowance.h \
  src/io/compressed.c \
  src/io/compressed.h \
  src/io/cut.c \
  src/io/cut.h \
  src/io/draft.c \
  src/io/draft.h \
  src/io/fatal.c \
  src/io/fatal.h \
  src/io/file.c \
  src/io/file.h \
  src/io/first_row.c \
  src/io/first_row.h \
  src/io/frames.c \
  src/io/frames.h \
  src/io/head.c \
  src/io/head.h \
  src/io/layout.c \
  src/io/layout.h \
  src/io/names.c \
  src/io/names.h \
  src/io/npy.c \
  src/io/npy.h \
  src/io/quote.c \
  src/io/quote.h \
  src/io/reader.c \
  src/io/reader.h \
  src/io/replace.c \
  src/io/replace.h \
  src/io/source.c \
  src/io/source.h \
  src/io/state.c \
  src/io/state.h \
  src/io/turn.c \
  src/io/turn.h \
  src/io/type_names.c \
  src/io/type_names.h \
  src/io/values.c \
  src/io/values.h \
  src/io/writer.c \
  src/io/writer.h

cpu = \
  src/cpu/backend.c \
  src/cpu/boundaries.c \
  src/cpu/collation.c \
  src/cpu/collation.h \
  src/cpu/cpu.h \
  src/cpu/debug_marks.c \
  src/cpu/debug_marks.h \
  src/cpu/eight.h \
  src/cpu/express.c \
  src/cpu/express.h \
  src/cpu/express_print.c \
  src/cpu/fold.c \
  src/cpu/key_collated.c \
  src/cpu/key_collated.h \
  src/cpu/key_general.c \
  src/cpu/key_scratch.h \
  src/cpu/key_time.c \
  src/cpu/produce.c \
  src/cpu/sort.c \
  src/cpu/sort_words.c \
  src/cpu/splitters.c \
  src/cpu/splitters.h \
  src/cpu/steps.c \
  src/cpu/threads.c \
  src/cpu/threads.h

record = \
  src/record/arithmetic.h \
  src/record/base.h \
  src/record/big.h \
  src/record/collected.h \
  src/record/column.h \
  src/record/csv.h \
  src/record/decimal.h \
  src/record/entry.h \
  src/record/exact.h \
  src/record/fault.h \
  src/record/finish.h \
  src/record/fold.h \
  src/record/groups.h \
  src/record/items.h \
  src/record/key_doubt.h \
  src/record/key_host.h \
  src/record/key_lines.h \
  src/record/key_number.h \
  src/record/key_text.h \
  src/record/key_version.h \
  src/record/keying.h \
  src/record/keys.h \
  src/record/lift.h \
  src/record/limbs.h \
  src/record/locate.h \
  src/record/number.h \
  src/record/operators.h \
  src/record/ordering.h \
  src/record/powers.h \
  src/record/print.h \
  src/record/product.h \
  src/record/rows.h \
  src/record/shortest.h \
  src/record/sink.h \
  src/record/sorted.h \
  src/record/steps.h \
  src/record/text.h \
  src/record/types.h \
  src/record/words.h \
  src/record/worker.h

# The GPU back end. The commands look for it beside themselves, then in pkglibdir, by a relative
# path so that an installed tree can be moved.

kernels = \
  kernels/backend.cu \
  kernels/boundaries.cu \
  kernels/copy.cu \
  kernels/device.cuh \
  kernels/fold.cu \
  kernels/memory.cu \
  kernels/produce.cu \
  kernels/sort.cu \
  kernels/steps.cu \
  kernels/worker.cuh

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
libbackend_a_SOURCES = src/engine/arena.c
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
  docs/examples/latency.csv \
  docs/examples/meter.csv \
  docs/examples/orders.csv \
  docs/examples/peaks.bed \
  docs/examples/scores.csv \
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
	    sed "s/ gscan greduce-by-key gsort grank$$/ $$name/" $(srcdir)/packaging/completion.sh \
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
fake_gpu_so_SOURCES = tests/support/fake_gpu.c $(cpu) src/engine/arena.c src/io/fatal.c
fake_gpu_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
fake_gpu_so_LDFLAGS = -shared
fake_gpu_so_LDADD = -lm

bats_tests = \
  tests/bench.bats \
  tests/binary.bats \
  tests/cgroups.bats \
  tests/cluster.bats \
  tests/configure.bats \
  tests/devices.bats \
  tests/docs.bats \
  tests/faults.bats \
  tests/fuzz.bats \
  tests/gpu_pitfalls.bats \
  tests/gpu_sanitizer.bats \
  tests/grank.bats \
  tests/greduce.bats \
  tests/gscan.bats \
  tests/gsort_lines.bats \
  tests/gsort_options.bats \
  tests/gsort_tables.bats \
  tests/input.bats \
  tests/install.bats \
  tests/large.bats \
  tests/large_writes.bats \
  tests/memory.bats \
  tests/messages.bats \
  tests/options.bats \
  tests/partial.bats \
  tests/progress.bats \
  tests/real_data.bats \
  tests/replace.bats \
  tests/simd.bats \
  tests/streaming.bats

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
  tests/fuzz/tokenizer.c \
  tests/fuzz/tokenizer.dict \
  tests/fuzz/tokenizer.h \
  tests/lint \
  tests/locales.bash \
  tests/need-bats \
  tests/oracle/binary_tables.py \
  tests/oracle/conversions.py \
  tests/oracle/driver.py \
  tests/oracle/jobs.py \
  tests/oracle/model.py \
  tests/oracle/operations.py \
  tests/oracle/pack.py \
  tests/oracle/pitfalls.py \
  tests/oracle/properties.py \
  tests/oracle/real_data.py \
  tests/oracle/shards.py \
  tests/oracle/text_tables.py \
  tests/oracle/values.py \
  tests/preload.bash \
  tests/ruff.toml \
  tests/run \
  tests/state-v1/grank.state \
  tests/state-v1/greduce-by-key.state \
  tests/state-v1/gscan.state \
  tests/state-v1/mutate.py \
  tests/state-v1/shard.csv \
  tests/support/byte_strcoll.c \
  tests/support/hold_card.py \
  tests/support/inject.c \
  tests/support/many_cores.c \
  tests/support/terminal.py \
  tests/unit/rational.h \
  tests/unit/seeded.h

benchmark = \
  tests/bench/answers.py \
  tests/bench/bench.py \
  tests/bench/floor.c \
  tests/bench/gen.c \
  tests/bench/inputs.py \
  tests/bench/jobs.py \
  tests/bench/measure.py \
  tests/bench/peers.py \
  tests/bench/report.py \
  tests/bench/results.py \
  tests/bench/stopwatch.c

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
