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

@test "the sweep puts the worst case first, with its command" {
    mkdir failing
    # shellcheck disable=SC2016 # the script expands them
    printf '#!/bin/sh\ncase $* in *-S*) exit 2;; esac\n"$GFILTERS_BUILD/gsort" "$@"\n' >failing/gsort
    chmod +x failing/gsort
    run -0 --separate-stderr "$PYTHON" "$TESTS_DIR/bench/sweep.py" --build failing --data . \
        --size 0.01 --runs 1 sort-text --cases ties memory
    assert_equal "${#lines[@]}" 4
    [[ ${lines[1]} =~ ^sort-text\ +memory\ +status\ 2\ .*gsort\ .*-S\ 8192K ]]
    [[ $output =~ sort-text\ +plain\ +[0-9.]+\ +1.00\  ]]
}
