#!/usr/bin/env bats
# Output large enough for the quick ways of writing: mapped drafts, and pages lent to pipes.

# shellcheck disable=SC2016 # inner shells expand their words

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

@test "many threads write a file, after what is there and before what follows" {
    { echo before && gsort --parallel 8 descending && echo after; } >out
    cmp out <(echo before && cat ascending && echo after)
    gsort --parallel 8 descending -o out
    cmp out ascending
    gsort --parallel 8 descending >>out
    cmp out <(cat ascending ascending)
}

@test "commands that share a redirect lose no line" {
    echo descending{,,,} | xargs -n1 -P4 gsort --parallel 16 >out
    assert_equal "$(tr -d '\0' <out | wc -lc)" "$(cat ascending{,,,} | wc -lc)"
}

# Stops the command whenever its file has grown, so what a follower could read is seen for certain.
@test "a redirect holds a true prefix at every moment, and after a signal" {
    "$PYTHON" - <<'END'
import os, signal, subprocess
whole = open("ascending", "rb").read()
for ending in signal.SIGCONT, signal.SIGTERM:
    command = subprocess.Popen(["gsort", "--parallel=16", "descending"], stdout=open("out", "wb"))
    seen = 0
    while command.poll() is None:
        if os.path.getsize("out") > seen:
            command.send_signal(signal.SIGSTOP)
            seen = os.path.getsize("out")
            assert whole.startswith(open("out", "rb").read()), "not a prefix"
            command.send_signal(ending)
            command.send_signal(signal.SIGCONT)
    left = open("out", "rb").read()
    assert left and whole.startswith(left) and (left == whole or ending == signal.SIGTERM)
END
}

# in_tmpfs SIZE SCRIPT: runs the script with a file system of that size at disk/.
in_tmpfs() {
    unshare -rm sh -c "mount -t tmpfs -o size=$1 none disk; $2"
}

need_tmpfs() {
    mkdir disk
    unshare -rm mount -t tmpfs none disk 2>/dev/null || skip "needs to mount a small tmpfs"
}

@test "-o takes little more room than it writes" {
    need_tmpfs
    for _ in 1 2 3; do
        in_tmpfs 152m 'seq 4 | xargs -P4 -I@ gsort --parallel 16 descending -o disk/@ &&
            for n in 1 2 3 4; do cmp disk/$n ascending || exit; done'
    done
    in_tmpfs 36400k 'gsort --parallel 16 descending -o disk/out && cmp disk/out ascending'
    refuses 'No space left' in_tmpfs 30m 'gsort --parallel 16 descending -o disk/out; s=$?; ls -A disk >left; exit $s'
    [[ ! -s left ]]
}

@test "many threads replace a file" {
    cp descending out
    gsort --parallel 16 out -o out
    cmp out ascending
    (ulimit -f 36400 && gsort -r --parallel 16 out -o out)
    cmp out descending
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
    need_tmpfs
    refuses 'No space left' in_tmpfs 20m 'gsort --parallel 8 descending >disk/out; s=$?; cp disk/out .; exit $s'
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
