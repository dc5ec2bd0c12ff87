#!/usr/bin/env bats
# The benchmark itself, on tiny inputs, with sort as the only peer.

load common

bench() {
    "$PYTHON" "$TESTS_DIR/bench/bench.py" --build "$GFILTERS_BUILD" --data "$BATS_FILE_TMPDIR" \
        --scale 0.00002 --device cpu --peers sort "$@"
}

@test "the benchmark races a peer, and checks the answer" {
    run -0 --separate-stderr bench sort-number
    [[ $(grep '^sort-number ' <<<"$output") =~ cpu\ +cpu\ .*[0-9]x\ +3x\ (met|MISSED)\ .*\ ok$ ]]
}

@test "the benchmark fails on a wrong answer" {
    mkdir wrong
    # shellcheck disable=SC2016 # the script expands them
    printf '#!/bin/sh\n"$GFILTERS_BUILD/gsort" -r "$@"\n' >wrong/gsort
    chmod +x wrong/gsort
    run -1 bench --build wrong sort-lines
    assert_contains "$output" "cpu differs from sort: record 0" WRONG
}

@test "the benchmark marks a peer's time from another invocation" {
    bench --device none --save peers.json sort-lines
    run -0 bench --peers none --merge peers.json --markdown table.md sort-lines
    assert_contains "$output" "x*" "A star marks"
    assert_contains "$(<table.md)" "| sort-lines |" 'x\* |'
}
