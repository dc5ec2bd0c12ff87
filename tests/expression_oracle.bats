#!/usr/bin/env bats
# Random expressions, against oracles that share nothing with the code.

load common

need_module() {
    "$PYTHON" -c "$1" 2>/dev/null || skip "needs $2"
}

@test "arithmetic is exact, and guards hide faults" {
    oracle expressions arithmetic 20
}

@test "the first fault is the same at any batch size" {
    oracle expressions faults 10
}

@test "ln, log10 and exp are within a unit in the last place, and the same on any device" {
    oracle expressions logarithms 2
}

@test "logic and text agree with SQLite" {
    need_module 'import sqlite3' "Python's sqlite3"
    oracle expressions logic 15
}

@test "times agree with zoneinfo as the clocks change" {
    need_module 'import os; os.stat(os.getenv("TZDIR", "/usr/share/zoneinfo") + "/Europe/Paris")' \
        "the system's zone data"
    oracle expressions times 10
}

@test "expressions give the same results through the GPU's code paths" {
    export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so GFILTERS_DEVICE=gpu
    [[ -f $GFILTERS_BACKEND ]] || skip "needs fake-gpu.so, which make check builds"
    GFILTERS_TEST_SEED=fake$GFILTERS_TEST_SEED oracle expressions arithmetic 4
    GFILTERS_TEST_SEED=fake$GFILTERS_TEST_SEED oracle expressions faults 4
}
