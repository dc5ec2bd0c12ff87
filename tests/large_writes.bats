#!/usr/bin/env bats
# Output large enough for the quick ways of writing: mapped files, and pages lent to pipes.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    seq -f '%030.0f' 1200000 >ascending
    tac ascending >descending
}

setup() {
    common_setup
    set -o pipefail
    unset GFILTERS_BATCH
    ln -s "$BATS_FILE_TMPDIR"/{ascending,descending} .
}

@test "many threads fill a file, after what is there and before what follows" {
    { echo before && gsort --parallel 8 descending && echo after; } >out
    cmp out <(echo before && cat ascending && echo after)
    gsort --parallel 8 descending -o out
    cmp out ascending
    gsort --parallel 8 descending >>out
    cmp out <(cat ascending ascending)
}

@test "what lies beyond the output in a file stays" {
    cat descending descending >out
    gsort --parallel 8 descending 1<>out
    cmp out <(cat ascending descending)
}

@test "a result that cannot be written leaves the rows before it, and no more" {
    sed 's/$/ 1/; 1000000s/1$/1e999/' ascending >terms
    refuses 'too large' bash -c 'greduce-by-key --parallel 8 -G1 -a sum:2 terms >out'
    cmp out <(head -n 999999 terms)
}

@test "a file that may not grow is left a true prefix" {
    refuses 'File too large' bash -c 'ulimit -f 20000 && gsort --parallel 8 descending >out'
    cmp out <(head -c $((20000 * 1024)) ascending)
}

@test "a disk that fills is left a true prefix" {
    mkdir disk
    unshare -rm mount -t tmpfs none disk 2>/dev/null || skip "needs to mount a small tmpfs"
    # shellcheck disable=SC2016 # the inner shell expands them
    refuses 'No space left' unshare -rm sh -c \
        'mount -t tmpfs -o size=20m none disk; gsort --parallel 8 descending >disk/out; s=$?; cp disk/out .; exit $s'
    [[ -s out ]]
    cmp out <(head -c "$(stat -c %s out)" ascending)
}

# The reader passes our pages on to more pipes, where they wait until we have long moved on.
@test "a reader that splices and holds our pages sees them as they were" {
    gsort --parallel 4 descending | "$PYTHON" -c '
import fcntl, os, sys
held, moved = [], 1
while moved:
    out, into = os.pipe()
    fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, 1 << 20)
    moved = os.splice(0, into, 1 << 20)
    os.close(into)
    held.append(out)
    while len(held) > (24 if moved else 0):
        with open(held.pop(0), "rb") as pipe:
            sys.stdout.buffer.write(pipe.read())' | cmp - ascending
}

@test "a long pipe from one of our commands to another loses nothing" {
    gsort descending | gsort -r | gscan -a count --only | tail -n 1 | cmp - <(echo 1200000)
    gsort descending | gsort -r | cmp - descending
}
