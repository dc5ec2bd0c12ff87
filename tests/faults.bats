#!/usr/bin/env bats
# Trouble with files, pipes and disks: each gives the right output or says why not, and loses nothing.

# shellcheck disable=SC2154 # bats' run sets stderr

load common
load faults

@test "a full device is an error in all four commands" {
    for command in gscan gsort grank greduce-by-key; do
        refuses 'No space left on device' into /dev/full $command ascending
    done
}

@test "a disk that fills midway is an error, and what was written is a true prefix" {
    GFILTERS_BATCH=65536 refuses 'No space left on device' into out inject full 1000000 '' gscan ascending
    (($(stat -c %s out) > 500000))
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
    inject short 0 '' gscan disk/f | cmp - sums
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

@test "another writer to the same redirect loses nothing, and nor do we" {
    seq -f %099.0f 200000 >long
    into out inject rival 0 '!' gsort --parallel=16 long
    tr -cd '!' <out | cmp - struck
    tr -d '!' <out | cmp - long
}

@test "standard input is read from its offset, and left at its end" {
    { echo 'not a number' && cat ascending; } >in
    { read -r && gscan && cat; } <in | cmp - sums
}

@test "a file whose size is not its length is read to its end" {
    prints 'Linux\n' gsort /proc/sys/kernel/ostype
    GFILTERS_BATCH=16000000 prints 'Linux\n' gsort /proc/sys/kernel/ostype
}

@test "a file that claims several pages and has a few bytes, as in /sys, is read" {
    echo 0-15 >disk/f
    prints '0-15\n' inject overstate 0 28672 gsort disk/f
}

@test "standard input that grows is left after what was read, not after what came later" {
        head -n 2000 ascending >disk/f
    # The result is more than a pipe holds, so the command is still writing when the line is added.
    { gscan -p 1000 && cat >rest; } <disk/f | { head -c 1 && echo later >>disk/f && cat; } >out
    assert_equal "$(<rest) $(wc -l <out)" 'later 2000'
}

@test "a command that writes as it reads refuses a redirect to its input" {
    for command in 'gscan -a max disk/f' 'gscan -a max <disk/f' 'gscan -a max sums disk/f' \
        'greduce-by-key -G1 --runs disk/f' 'gscan --join disk/f'; do
        refuses 'input file is output file' timeout 10 bash -c "ulimit -f 20000; $command >>disk/f"
        refuses 'input file is output file' timeout 10 bash -c "ulimit -f 20000; $command 1<>disk/f"
        assert_untouched
    done
    refuses 'input file is output file' bash -c 'ulimit -f 20000; gscan -a max sums out >out'
}

@test "a command that reads first may append to its input" {
    ulimit -f 20000
    # shellcheck disable=SC2094 # that is the test
    gsort disk/f >>disk/f
    cmp disk/f <(cat descending ascending)
    cp ascending disk/f
    # shellcheck disable=SC2094
    GFILTERS_BATCH=4096 gsort -S 256K -m disk/f ascending >>disk/f
    cmp disk/f <(cat ascending && sed p ascending)
}

@test "a compress program that cannot be run gives one warning, and the result" {
    run --separate-stderr gsort --device cpu -S 64K --compress-program=missing descending -o out
    assert_equal "$status $stderr" "0 gsort: could not run compress program 'missing': No such file or directory"
    cmp out ascending
}

@test "seven descriptors are enough to merge or sort many files" {
    local limited='import os, resource, sys
os.closerange(3, 256); resource.setrlimit(resource.RLIMIT_NOFILE, (7, 7)); os.execvp(sys.argv[1], sys.argv[1:])'
    split -n r/9 ascending part.
    for how in -m -S64K; do
        cp descending disk/f
        "$PYTHON" -c "$limited" "$GFILTERS_BUILD/gsort" --parallel="${GFILTERS_TEST_THREADS:-2}" --device cpu $how -o disk/f part.*
        cmp disk/f ascending
    done
    "$PYTHON" -c 'import os, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
for _ in range(196 - len(os.listdir("/proc/self/fd"))): os.set_inheritable(os.dup(0), True)
os.execvp(sys.argv[1], sys.argv[1:])' gsort --device cpu -m part.* | cmp - ascending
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
