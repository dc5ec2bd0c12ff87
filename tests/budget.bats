#!/usr/bin/env bats
# The peak of memory stays within a tenth of -S, also for jobs of awkward shapes.

# shellcheck disable=SC2086 # a job is a list of words

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    awk 'BEGIN { for (i = 0; i < 1000003; i++) print i * 7919 % 1000003 }' >numbers
}

setup() {
    common_setup
    ln -s "$BATS_FILE_TMPDIR/numbers" .
    (ulimit -v 100000 && gscan --device cpu </dev/null) 2>/dev/null || skip "a sanitizer takes memory of its own"
    export GFILTERS_DEVICE=cpu
}

# within MIB COMMAND...: runs the command with that -S, and leaves its output in `actual`.
within() {
    "${@:2}" -S "$1M" --parallel=4 --stats >actual 2>stats || fail "${*:2}" "$(<stats)" || return
    awk -v limit="$1" '/^peak memory: .* MiB/ { fits = $3 <= 1.1 * limit } END { exit !fits }' stats ||
        fail "${*:2} took more than $1 MiB" "$(<stats)"
}

@test "a list that is longer than the memory" {
    within 24 greduce-by-key -a list numbers
    paste -sd, numbers | cmp - actual
}

@test "a backward scan with a key for every row" {
    within 24 gscan -r -G1 -a count numbers
    sed 's/$/ 1/' numbers | cmp - actual
}

@test "a limit that keeps much" {
    within 24 gsort -n --limit 300000 numbers
    seq 0 299999 | cmp - actual
}

@test "one number far smaller than all the others" {
    awk 'BEGIN { for (i = 0; i < 200000; i++) print i % 100000, (i == 100007 ? "1e-5000" : i % 100000 + 2 * (i >= 100000)) }' >amounts
    within 24 greduce-by-key -G1 -a sd:2 -p2 amounts
    seq 0 99999 | sed 's/$/ 1.41/; s/^7 .*/7 4.95/' | cmp - actual
    within 24 gscan -a sum:2 -p0 --only amounts
    awk '{ printf "%.0f\n", sum += $2 }' amounts | cmp - actual
}

@test "results that are far larger than their input" {
    awk 'BEGIN { printf "id,note\n0,%10000s\n", "x"; for (i = 1; i < 10000; i++) print i "," }' | tr ' ' x >notes.csv
    within 24 gscan -a last:note=last notes.csv
    awk -F, 'NR == 1 { print $0 ",last"; next } NR == 2 { note = $2 } { print $0 "," note }' notes.csv | cmp - actual
}

@test "20,000 columns" {
    awk 'BEGIN { for (i = 0; i < 21; i++) for (k = 0; k <= 20000; k++) printf "%d%s", k ? k + i : 0, k < 20000 ? "," : "\n" }' >wide
    within 64 greduce-by-key -t, -a median:2- wide
    seq -s, 11 20010 | cmp - actual
    within 64 greduce-by-key -t, -a nunique:2- wide
    seq 20000 | sed 's/.*/21/' | paste -sd, | cmp - actual
    within 64 greduce-by-key -t, -G1 -a min,max:2- wide
    tr , '\n' <actual | sort -n | cmp - <({ seq 0 20000 && seq 21 20020; } | sort -n)
    awk 'BEGIN { for (i = 0; i < 12; i++) for (k = 0; k <= 20000; k++) printf "%d%s", k ? i : i % 4, k < 20000 ? "," : "\n" }' >digits
    within 64 greduce-by-key -t, -G1 -a mean,sd:2- -p0 digits
    awk 'BEGIN { for (i = 0; i < 4; i++) { printf i; for (k = 0; k < 20000; k++) printf ",%d,4", i + 4; print "" } }' | cmp - actual
}

@test "a GPU that uses the host's memory stays within -S too" {
    export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so FAKE_GPU_SHARES=1
    [[ -f $GFILTERS_BACKEND ]] || skip "needs fake-gpu.so, which make check builds"
    within 32 gsort --device gpu -n numbers
    seq 0 1000002 | cmp - actual
    grep -q '^batches: cpu 0, gpu [1-9]' stats
    grep -q '^spilled bytes: [1-9]' stats
}
