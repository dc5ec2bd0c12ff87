#!/usr/bin/env bats
# Trouble with files, pipes and disks: each gives the right output or says why not, and loses nothing.

load common

ROWS=300000

setup_file() {
    export INJECTOR=$BATS_FILE_TMPDIR/inject.so
    # shellcheck disable=SC2086 # CC may hold options
    ${CC:-cc} -D_GNU_SOURCE -shared -fPIC -o "$INJECTOR" "$TESTS_DIR/support/inject.c" -ldl
    cd "$BATS_FILE_TMPDIR" || return
    seq -w $ROWS >ascending
    tac ascending >descending
    awk '{ printf "%.0f\n", total += $1 }' ascending >sums
}

# Faults strike only under disk/, which starts with one file, f.
setup() {
    common_setup
    set -o pipefail
    cp "$BATS_FILE_TMPDIR"/{ascending,descending,sums} .
    mkdir disk
    cp descending disk/f
}

# inject FAULT AFTER VALUE COMMAND...: see support/inject.c. Fails with 99 if the fault never struck.
inject() {
    local code=0
    rm -f struck
    timeout 60 env --default-signal INJECT="$1" INJECT_AFTER="$2" INJECT_VALUE="$3" \
        INJECT_DIR="$(pwd -P)/disk" INJECT_PROOF="$PWD/struck" LD_PRELOAD="$INJECTOR" \
        ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0" "${@:4}" || code=$?
    [[ -e struck ]] || return 99
    return $code
}

# into FILE COMMAND...
into() {
    "${@:2}" >"$1"
}

assert_untouched() {
    cmp disk/f descending
    assert_equal "$(ls -A disk)" f
}

@test "a full device is an error in all four commands" {
    for command in gscan gsort grank greduce-by-key; do
        refuses 'No space left on device' into /dev/full $command ascending
    done
}

@test "a disk that fills midway is an error, and what was written is a true prefix" {
    GFILTERS_BATCH=65536 refuses 'No space left on device' into out inject full 1000000 '' gscan ascending
    cmp -n "$(stat -c %s out)" out sums
}

@test "a limit on file size is an error, and leaves the target of -o alone" {
    refuses 'File too large' bash -c "trap '' XFSZ; ulimit -f 100; gscan ascending >out"
    refuses 'File too large' bash -c "trap '' XFSZ; ulimit -f 100; gsort disk/f -o disk/f"
    assert_untouched
}

@test "a failed close is an error" {
    refuses 'Input/output error' into out inject close 0 '' gscan ascending
    refuses 'Input/output error' inject close 0 '' gsort disk/f -o disk/f
    assert_untouched
}

@test "a failed read is an error" {
    refuses 'Input/output error' inject unreadable 1000000 '' gsort disk/f
    refuses 'Input/output error' inject unreadable 1000000 '' greduce-by-key < <(cat ascending)
}

@test "a closed pipe ends a command quietly, even where SIGPIPE is ignored" {
    prints '1\n' timeout 60 bash -c 'yes 1 2>/dev/null | gscan | head -1'
    prints '1\n' timeout 60 bash -c "trap '' PIPE; yes 1 2>/dev/null | gscan | head -1"
    prints '000001\n' timeout 60 bash -c 'gsort descending | head -1'
}

@test "short and interrupted reads and writes lose nothing" {
    inject short 0 '' gscan < <(cat ascending) | cmp - sums
    inject short 0 '' gsort -S 256K -T disk disk/f -o disk/f
    cmp disk/f ascending
}

@test "non-blocking input and output are waited for" {
    local unblock='import os, sys
os.set_blocking(0, False); os.set_blocking(1, False); os.execvp(sys.argv[1], sys.argv[1:])'
    { sleep 0.5 && head -c 1000 ascending && sleep 0.3 && tail -c +1001 ascending; } |
        "$PYTHON" -c "$unblock" gscan | { sleep 1.5 && cat; } | cmp - sums
}

@test "a slow reader gets the bytes as they were when written" {
    GFILTERS_BATCH=4096 gscan ascending | { sleep 0.5 && dd bs=509 status=none; } | cmp - sums
}

@test "a closed standard output or input is an error" {
    refuses 'Bad file descriptor' bash -c 'gscan disk/f >&-'
    refuses 'Bad file descriptor' bash -c 'gsort <&-'
    assert_untouched
}

@test "output goes after what is there, under >> or a shared offset" {
    echo before >out
    gsort descending >>out
    cmp out <(echo before && cat ascending)
    { echo before && gsort descending && gscan ascending && echo after; } >out
    cmp out <(echo before && cat ascending sums && echo after)
}

@test "standard input is read from its offset, and left at its end" {
    { echo 'not a number' && cat ascending; } >in
    { read -r && gscan && cat; } <in | cmp - sums
}

@test "a file whose size is not its length is read to its end" {
    prints 'Linux\n' gsort /proc/sys/kernel/ostype
    GFILTERS_BATCH=16000000 prints 'Linux\n' gsort /proc/sys/kernel/ostype
}

@test "a directory is refused as input and as output" {
    refuses 'Is a directory' gscan disk
    refuses 'Is a directory' gsort <disk
    refuses 'Is a directory' gsort ascending -o disk
}

@test "a file that shrinks while it is read is an error" {
    for command in gscan gsort; do
        cp descending disk/f
        GFILTERS_BATCH=65536 refuses disk/f into out inject shrink 500000 1400000 $command --parallel=1 disk/f
    done
}

@test "a file that grows while it is read is read to its new end" {
    export GFILTERS_BATCH=65536
    prints "$((ROWS + 2))\n" inject grow 500000 $'1\n2\n' greduce-by-key --parallel=1 disk/f
    cp descending disk/f
    inject grow 500000 $'0\n' gsort --parallel=1 disk/f >out
    cmp out <(echo 0 && cat ascending)
}

@test "-o may name an input" {
    gsort disk/f -o disk/f
    cmp disk/f ascending
    gscan disk/f -o disk/f
    cmp disk/f sums
    assert_equal "$(ls -A disk)" f
}

@test "-o leaves the old file, or none, after bad input or a full disk" {
    refuses oops gscan disk/f - -o disk/f <<<oops
    refuses oops gscan disk/f - -o disk/new <<<oops
    refuses 'No space left on device' inject full 1000000 '' gsort disk/f -o disk/f
    assert_untouched
}

@test "-o leaves the old file or the new one, whole, after INT, TERM or KILL in mid-write" {
    for signal in 2 15 9; do
        cp descending disk/f
        GFILTERS_BATCH=65536 run inject signal 1000000 $signal gsort disk/f -o disk/f
        assert_equal "$status" $((128 + signal))
        cmp -s disk/f descending || cmp disk/f ascending
        assert_equal "$(ls -A disk)" f
    done
}

@test "a signal ends a command that waits for input, and leaves nothing behind" {
    mkfifo input
    gscan -o disk/f <input 3>&- &
    local child=$! code=0
    exec 7>input
    cat ascending >&7
    kill -TERM $child
    wait $child || code=$?
    assert_equal $code 143
    assert_untouched
}

@test "-o keeps a file's mode, and gives a new file the usual one" {
    chmod 604 disk/f
    gsort disk/f -o disk/f
    (umask 027 && gsort disk/f -o disk/new)
    assert_equal "$(stat -c %a disk/f disk/new)" $'604\n640'
}

@test "-o writes through symbolic links, even dangling ones" {
    ln -s disk/f link
    ln -s new disk/dangling
    gsort link -o link
    gsort descending -o disk/dangling
    [[ -L link && -L disk/dangling ]]
    cmp disk/f ascending
    cmp disk/new ascending
}

@test "-o updates every name of a hard-linked file" {
    ln disk/f other
    gsort disk/f -o disk/f
    [[ disk/f -ef other ]]
    cmp other ascending
}

@test "-o writes into a FIFO" {
    mkfifo fifo
    timeout 60 cmp fifo ascending 3>&- &
    local reader=$!
    gsort descending -o fifo
    wait $reader
    [[ -p fifo ]]
}

@test "-o writes into a device" {
    local device=/dev/null
    if [[ -w /dev ]]; then # a mistake would replace the system's own
        device=./null
        { mknod null c 1 3 && : >null; } 2>/dev/null || skip "cannot make a null device"
    fi
    prints '' gsort descending -o $device
    [[ -c $device ]]
}

@test "spill files leave nothing in -T after success, a full disk or KILL" {
    gsort -S 64K -T disk descending | cmp - ascending
    refuses 'No space left on device' inject full 500000 '' gsort -S 64K -T disk descending
    run -137 inject signal 500000 9 gsort -S 64K -T disk descending
    assert_untouched
}

@test "a line of 100 MB passes through" {
    long() {
        printf '1 ' && head -c 100000000 /dev/zero | tr '\0' x
    }
    { echo 2 b && long && echo && echo 0 a; } >in
    gsort -S 64K -T disk in | cmp - <(echo 0 a && long && echo && echo 2 b)
    gscan -a sum:1 < <(cat in) | cmp - <(echo 2 b 2 && long && echo ' 3' && echo 0 a 3)
}

@test "an endless record is refused at the limit" {
    refuses 256 timeout 60 gscan -a sum:a < <(printf 'a,b\n1,2\n3,"' && yes 2>/dev/null)
}

@test "too many columns, digits or parentheses, and huge exponents, are refused at once" {
    seq -s, -f c%g 65537 >wide.csv
    refuses 65 timeout 10 gscan -a sum:c1 wide.csv
    refuses 000 timeout 10 gscan <<<"1$(printf %01000d 1)"
    refuses 000 timeout 10 greduce-by-key -a sum:1 <<<1e-5001
    refuses 64 timeout 10 gscan -a "sum:$(printf '(%.0s' {1..30000})1$(printf ')%.0s' {1..30000})" ascending
    refuses 000 timeout 10 gscan <<<1e999999999999999999999
}
