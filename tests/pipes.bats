#!/usr/bin/env bats
# Pipes that carry enough for the quick ways of reading and writing them, whatever is at their ends.

load common
load faults

NUMBERED=(-a last:1:s -a count --only)

# More than is read before relays are made, and written before pages are lent.
long_input() {
    seq -f '%030.0f' 400000 >long
    awk '{ print $1, NR }' long >counted
    unset GFILTERS_BATCH
}

# in_writes_of SIZE: copies in writes that the pipe cannot join, so that its slots fill first.
in_writes_of() {
    "$PYTHON" -c '
import os, sys
source = os.open("long", os.O_RDONLY)
while os.splice(source, 1, int(sys.argv[1])):
    pass' "$1"
}

@test "pieces of any size cross a pipe whole, on any number of threads" {
    long_input
    for batch in 100000 262144 5000000; do
        for threads in 1 3 16; do
            export GFILTERS_BATCH=$batch
            gsort --parallel $threads long | gscan "${NUMBERED[@]}" --parallel $threads | cmp - counted
        done
    done
}

@test "writes that fill a pipe's slots before its bytes lose nothing" {
    long_input
    for size in 100 4097; do
        in_writes_of $size | GFILTERS_BATCH=3000000 gscan "${NUMBERED[@]}" --parallel 4 | cmp - counted
    done
}

@test "a sandbox may forbid splicing, from the start or later" {
    long_input
    for after in 0 3000000; do
        cat <long | GFILTERS_BATCH=2000000 inject sandbox $after '' gscan "${NUMBERED[@]}" --parallel 4 |
            cmp - counted
    done
}

@test "a user who may have few pipes or none loses nothing" {
    long_input
    for most in 0 1; do
        cat <long | GFILTERS_BATCH=3000000 inject pipes 0 $most gscan "${NUMBERED[@]}" --parallel 4 |
            cmp - counted
    done
}

@test "relays leave a sort that spills its descriptors" {
    long_input
    tac long | (ulimit -n 12 && GFILTERS_BATCH=3000000 gsort --device cpu -S 8M --parallel 4) | cmp - long
}

@test "a line that follows a flood is answered at once" {
    long_input
    mkfifo answered
    { cat long && echo last && timeout 60 cat answered; } | timeout 30 gscan "${NUMBERED[@]}" --parallel 4 | {
        grep -m1 ^last >actual
        timeout 60 tee answered </dev/null
    }
    assert_equal "$(<actual)" 'last 400001'
}

@test "a long pipe that does not block is waited for" {
    long_input
    { head -c 8000000 long && sleep 0.2 && tail -c +8000001 long; } | "$PYTHON" -c '
import os
os.set_blocking(0, False)
os.execvp("gscan", ["gscan", "-a", "last:1:s", "-a", "count", "--only"])' | cmp - counted
}

@test "files that are left to the kernel at exit are closed" {
    # shellcheck disable=SC2086 # CC may hold options
    ${CC:-cc} -D_GNU_SOURCE -I"$SOURCE_DIR/src" -o late_close "$TESTS_DIR/support/late_close.c" \
        "$SOURCE_DIR/src/base/teardown.c"
    for _ in {1..20}; do
        { ./late_close 3>&- || echo $?; } | timeout 10 cat >status
        assert_equal "$(<status)" 3
    done
}
