#!/usr/bin/env bats
# What configure and bootstrap make of machines that mock programs stand for.

load common

CUDA_12='50 52 60 61 70 72 75 80 86 89 90'
CUDA_13='75 80 86 89 90 100 110 103 120 121'

# mock NAME SCRIPT
mock() {
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

setup() {
    common_setup
    mkdir bin
    PATH=$PWD/bin:$PATH
}

# machine 'ARCH...' 'CARD...': what nvcc supports, and what nvidia-smi finds.
machine() {
    [[ -x $SOURCE_DIR/configure ]] || skip "needs the configure script; run autoreconf -i"
    mock nvcc "[ \$1 != --list-gpu-code ] || printf 'sm_%s\n' $1"
    mock nvidia-smi "printf '%s\n' $2"
    [[ $2 ]] || mock nvidia-smi 'echo "NVIDIA-SMI has failed"; exit 9'
}

# Runs a copy, as configure refuses a source folder that holds a build.
configure() {
    mkdir -p src/record/fields
    touch src/record/fields/csv.h
    cp -R "$SOURCE_DIR"/{configure,Makefile.in,.build-aux} .
    env -u NVCC ./configure --quiet --disable-dependency-tracking "$@" \
        --cache-file="$BATS_FILE_TMPDIR/cache" ac_cv_path_NVCC=nvcc
}

# builds_for 'CODE...' OPTION...
builds_for() {
    configure "${@:2}"
    assert_equal "$(grep ^CUDA_ARCH_FLAGS Makefile | grep -oP 'code=\K\w+' | xargs)" "$1"
    grep -q '^backendexec_DATA' Makefile
}

@test "the default architectures include the V100 where nvcc does" {
    machine "$CUDA_12" 9.0
    builds_for 'sm_70 sm_75 sm_80 sm_90 compute_90'
    machine "$CUDA_13" 9.0
    builds_for 'sm_75 sm_80 sm_90 sm_100 sm_120 compute_120'
}

@test "with no card, or one newer than nvcc, native means the common architectures" {
    for cards in '' 12.0; do
        machine "$CUDA_12" "$cards"
        builds_for 'sm_70 sm_75 sm_80 sm_90 compute_90' --with-cuda-archs=native
    done
}

@test "native leaves out a card that is too old" {
    machine "$CUDA_12" '8.6 6.1 7.0 8.6'
    builds_for 'sm_70 sm_86 compute_86' --with-cuda-archs=native
}

@test "if every card is too old, the build is for the CPU, and says why" {
    machine "$CUDA_12" '6.1 5.2'
    run -0 configure --with-cuda-archs=native
    assert_contains "$output" 'card is sm_61' 'need sm_70 or later' 'will use the CPU'
    grep -q '^#backendexec_DATA' Makefile
    machine "$CUDA_13" 7.0
    run -1 configure --with-cuda --with-cuda-archs=native
    assert_contains "$output" 'card is sm_70' 'need sm_75 or later'
}

@test "asking for an architecture below 70 is an error" {
    machine "$CUDA_12" 8.0
    run -1 configure --with-cuda-archs=6.1,8.0
    assert_contains "$output" 'architecture 61 is too old' '70 or later'
}

@test "bootstrap check says that bats is too old before it builds" {
    mkdir -p tests build
    cp "$SOURCE_DIR/bootstrap" .
    cp "$TESTS_DIR/need-bats" tests
    install /dev/null configure
    touch build/Makefile
    mock apt-get 'exit 1'
    mock dpkg-query 'echo installed'
    mock make 'touch made'
    mock bats 'echo Bats 1.2.1'
    run -2 ./bootstrap check
    assert_contains "$output" 'bats 1.7 or later' 'Bats 1.2.1'
    [[ ! -e made ]]
    mock bats 'echo Bats 1.10.0'
    ./bootstrap check
    [[ -e made ]]
}
