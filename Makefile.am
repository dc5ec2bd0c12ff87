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

command_libs = libgfilters.a $(CSV_LIBS) -lm -ldl
gscan_LDADD = $(command_libs)
greduce_by_key_LDADD = $(command_libs)
gsort_LDADD = $(command_libs)
grank_LDADD = $(command_libs)

noinst_LIBRARIES = libgfilters.a
libgfilters_a_SOURCES = $(cli) $(engine) $(io) $(cpu) $(record)

cli = \
  src/cli/columns.h \
  src/cli/job.h \
  src/cli/job_keys.h \
  src/cli/keys.h \
  src/cli/options.h

engine = \
  src/engine/complaint.h \
  src/engine/operations.h \
  src/engine/plan.h

io = \
  src/io/fatal.c \
  src/io/fatal.h \
  src/io/layout.h \
  src/io/npy.h \
  src/io/quote.c \
  src/io/quote.h \
  src/io/source.h

cpu = \
  src/cpu/collation.c \
  src/cpu/collation.h \
  src/cpu/debug_marks.h \
  src/cpu/key_collated.c \
  src/cpu/key_collated.h \
  src/cpu/key_general.c \
  src/cpu/key_scratch.h \
  src/cpu/key_time.c

record = \
  src/record/base.h \
  src/record/big.h \
  src/record/csv.h \
  src/record/decimal.h \
  src/record/exact.h \
  src/record/fault.h \
  src/record/key_doubt.h \
  src/record/key_host.h \
  src/record/key_lines.h \
  src/record/key_number.h \
  src/record/key_text.h \
  src/record/key_version.h \
  src/record/keys.h \
  src/record/limbs.h \
  src/record/number.h \
  src/record/ordering.h \
  src/record/powers.h \
  src/record/rows.h \
  src/record/shortest.h \
  src/record/sink.h \
  src/record/types.h

# The GPU back end. The commands look for it beside themselves, then in pkglibdir, by a relative
# path so that an installed tree can be moved.

kernels =

backend_from_bindir = $(shell realpath -ms --relative-to='$(bindir)' '$(pkglibdir)')
kernel_objects = $(patsubst %.cu,%.o,$(filter %.cu,$(kernels)))
# Named after the flags, so that other architectures rebuild the kernels.
nvcc_stamp = nvcc-$(firstword $(shell echo '$(NVCC) $(CUDA_ARCH_FLAGS) $(NVCCFLAGS)' | cksum)).stamp
NVCC_SAYS = $(if $(filter 1,$(V)),,@echo "  NVCC     $@";)

if CUDA
# As data, because --program-prefix would rename a program.
backendexecdir = $(pkglibdir)
backendexec_DATA = gfilters-cuda.so
endif

gfilters-cuda.so: $(kernel_objects)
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

dist_man1_MANS =

notrans_dist_man7_MANS =

dist_doc_DATA = \
  LICENSE

pagesdir = $(docdir)/docs
dist_pages_DATA =

# Tests

LDADD = $(command_libs) $(GMP_LIBS)

unit_tests = \
  tests/unit/number_test

gmp_unit_tests = \
  tests/unit/exact_test

check_PROGRAMS = $(unit_tests)
if GMP
check_PROGRAMS += $(gmp_unit_tests)
endif

bats_tests =

test_support = \
  tests/common.bash \
  tests/lint \
  tests/ruff.toml \
  tests/run \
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
	  pkglibdir='$(abspath /usr/bin/$(backend_from_bindir))'
	$(srcdir)/packaging/make-deb deb-root $(VERSION)
	rm -rf deb-root

CLEANFILES += gfilters_*.deb
EXTRA_DIST = bootstrap packaging/make-deb $(kernels) $(bats_tests) $(test_support) $(benchmark)

.PHONY: lint bench deb
