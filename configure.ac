AC_PREREQ([2.69])
AC_INIT([gfilters], [0.1.0])
AC_CONFIG_SRCDIR([src/record/fields/csv.h])
AC_CONFIG_AUX_DIR([.build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_RANLIB
AC_SUBST([ARFLAGS], [cr])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

# Without this, x86-64 fetches a line for reading where we ask to write it, and a line that another
# core has changed then crosses twice.
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [return __x86_64__;])], [AC_SUBST([PREFETCH_FLAGS], [-mprfchw])])

# Libraries

AC_ARG_ENABLE([static-libcsv],
  [AS_HELP_STRING([--enable-static-libcsv], [link libcsv in, for machines that lack it])])
AS_IF([test "$enable_static_libcsv" = yes], [csv=:libcsv.a], [csv=csv])
AC_CHECK_LIB([$csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-l$csv])],
  [AC_MSG_ERROR([libcsv is needed: on Debian and Ubuntu, install libcsv-dev])])

AC_CHECK_LIB([isal], [isal_inflate], [:],
  [AC_MSG_ERROR([ISA-L is needed: on Debian and Ubuntu, install libisal-dev])])
AC_CHECK_LIB([zstd], [ZSTD_DCtx_reset], [:],
  [AC_MSG_ERROR([libzstd 1.4 or later is needed: on Debian and Ubuntu, install libzstd-dev])])

AC_CHECK_LIB([gmp], [__gmpq_init], [AC_SUBST([GMP_LIBS], [-lgmp])])
AM_CONDITIONAL([GMP], [test -n "$GMP_LIBS"])

# CUDA

AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags (default: -O2)])
: "${NVCCFLAGS=-O2}"
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--without-cuda], [build no GPU back end (default: build it if nvcc works)])])
AC_ARG_WITH([cuda-archs],
  [AS_HELP_STRING([--with-cuda-archs=LIST],
    [compute capabilities such as 80,90, the last also as PTX; or native, for this machine's cards
     if it has any (default: the common ones that nvcc supports)])])

no_cuda=
AS_IF([test "$with_cuda" = no], [no_cuda="--without-cuda was given"], [
  AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:${CUDA_HOME:-/usr/local/cuda}/bin])
  AS_IF([test -z "$NVCC"], [no_cuda="nvcc was not found"], [
    AC_MSG_CHECKING([whether nvcc is version 12 or later, with CUB])
    cat >conftest.cu <<END
#include <cub/version.cuh>
static_assert(__CUDACC_VER_MAJOR__ >= 12, "CUDA 12 or later is needed");
END
    AS_IF([$NVCC -std=c++17 $NVCCFLAGS -c conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
      [AC_MSG_RESULT([yes])],
      [AC_MSG_RESULT([no])
       no_cuda="$NVCC is too old or does not work; see config.log"])
    rm -f conftest.cu conftest.o])])

# The kernels take __grid_constant__ parameters, which need compute capability 7.0.
oldest_arch=70
AS_IF([test -z "$no_cuda"], [
  supported=$($NVCC --list-gpu-code | sed 's/^sm_//' | awk "\$1 + 0 >= $oldest_arch" | sort -n)
  # Machine code also runs on later cards of the same major version.
  common=$(printf '%s\n' 70 75 80 90 100 120 | grep -Fx "$supported")
  AS_CASE([$with_cuda_archs],
    ["" | yes], [archs=$common],
    [native], [
      cards=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
              tr -d . | grep -x '[[0-9]][[0-9]]*' | sort -nu)
      newest_card=$(echo "$cards" | tail -n 1)
      oldest_supported=$(echo "$supported" | head -n 1)
      AS_IF([test -n "$cards" && test "$newest_card" -lt "$oldest_supported"],
        [no_cuda="this machine's best card is sm_$newest_card, and with this nvcc the kernels need sm_$oldest_supported or later"])
      archs=$(echo "$cards" | grep -Fx "$supported")
      # A login node has no card, and a card that is newer than nvcc runs the PTX.
      : "${archs:=$common}"],
    [archs=$(echo "$with_cuda_archs" | sed 's/sm_//g; s/\.//g; s/,/ /g')])])
AS_IF([test -n "$no_cuda" && test "$with_cuda" = yes], [AC_MSG_ERROR([$no_cuda])])
AM_CONDITIONAL([CUDA], [test -z "$no_cuda"])

AS_IF([test -n "$no_cuda"], [gpu_summary="none, as $no_cuda; the commands will use the CPU"], [
  # From 12.8 on, nvcc warns of sm_70.
  CUDA_ARCH_FLAGS=-Wno-deprecated-gpu-targets
  for arch in $archs; do
    AS_IF([test "$arch" -lt $oldest_arch 2>/dev/null],
      [AC_MSG_ERROR([architecture $arch is too old: the kernels need $oldest_arch or later])])
    echo "$supported" | grep -qFx "$arch" ||
      AC_MSG_ERROR([this nvcc has no architecture $arch; it has $(echo $supported)])
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode arch=compute_$arch,code=sm_$arch"
  done
  AC_SUBST([CUDA_ARCH_FLAGS], ["$CUDA_ARCH_FLAGS -gencode arch=compute_$arch,code=compute_$arch"])
  gpu_summary="gfilters-cuda.so, by $NVCC, for$(printf ' sm_%s' $archs) and PTX $arch"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_ECHO(["
$PACKAGE_STRING will be built as:
  commands      gscan, greduce-by-key, gsort, grank and gfilters-warm, by $CC $CFLAGS
  GPU back end  $gpu_summary
  installed in  $prefix
"])
