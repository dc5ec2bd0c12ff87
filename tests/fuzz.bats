#!/usr/bin/env bats
# A short, seeded run of each fuzz target. fuzz/run says how to make a long one.

load common

# fuzz TARGET RUNS
fuzz() {
    [[ -f $(clang -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer-$(uname -m).a ||
        -f $(clang -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer.a ]] ||
        skip "needs clang and its libFuzzer"
    run -0 "$TESTS_DIR/fuzz/run" "$BATS_FILE_TMPDIR" "$1" -seed=$((1 + ${GFILTERS_TEST_SEED:-0})) \
        -runs="$2" -len_control=10 -verbosity=0
    assert_contains "$output" "number_of_executed_units: $2"
}

@test "the tokenizer agrees with the state machine and with libcsv" {
    fuzz tokenizer 15000
}

@test "numbers are read, ordered and printed exactly" {
    fuzz numbers 50000
}

@test "times are read, ordered, printed and binned as the C library has them" {
    fuzz times 30000
}

@test "any -k is refused or gives a sound ordering" {
    fuzz keys 8000
}

@test "any -a is refused or gives a sound plan" {
    fuzz requests 15000
}

@test "any expression is refused or gives calls of the right types" {
    fuzz expressions 10000
}

@test "any NumPy header is refused or is within the limits" {
    fuzz npy 100000
}
