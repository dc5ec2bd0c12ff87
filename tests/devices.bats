#!/usr/bin/env bats
# The choice of device, hand-over between devices, and devices that fail. Most tests use the back
# end of support/fake_gpu.c; those at the end need a real GPU.
#
#   GFILTERS_TEST_FULL_CARD=1  also fill the card, which disturbs whatever else is using it

# shellcheck disable=SC2030,SC2031 # each test has its own environment
# shellcheck disable=SC2086 # a job is a list of words
# shellcheck disable=SC2154 # bats' run sets stderr

load common

# Jobs that can change device while they read, those that cannot, and those that sort.
FOLDS=(
    'gscan -a sum,max,count:amount'
    'gscan -G key -a sum,mean:amount -a first,last:note'
    'gscan -G day --runs -x -a min:note:s'
    'greduce-by-key -a sum,sd:amount -a max:note:s'
    'greduce-by-key -G key -a sum,min,argmax:amount -a first,last:note --order key'
    'greduce-by-key -G day --runs -a mean:amount -a first:note'
    'greduce-by-key -G day -a sum:amount -a last:note'
)
COLLECTS=('greduce-by-key -G key -a median:amount -a nunique,mode:note' 'gscan -r -G key -a sum:amount'
    'greduce-by-key -G key -a kurt,iqr,mad:amount -a corr:amount,(day/3) -a distinct:note')
SORTS=('gsort -k amount:r -k note' 'gsort -u --count -k key' 'grank -G day -k amount -a dense,average')
ONE_EACH=("${FOLDS[1]}" "${FOLDS[4]}" "${SORTS[0]}" "${SORTS[2]}")

setup_file() {
    export TABLE=$BATS_FILE_TMPDIR/table.csv
    awk 'BEGIN {
        print "key,day,amount,note"
        for (i = 1; i <= 30000; i++)
            printf "k%d,%d,%d.%02d,\"a note, of some length: %d\"\n", i * i % 1009, i / 70, i * 7919 % 2003 - 900, i % 100, i % 313
    }' >"$TABLE"
}

setup() {
    common_setup
    unset GFILTERS_DEVICE GFILTERS_BACKEND GFILTERS_GPU_MEMORY
    export GFILTERS_BATCH=8192
}

use_fake_gpu() {
    export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so FAKE_GPU_OPENED=$PWD/opened
    [[ -f $GFILTERS_BACKEND ]] || skip "needs fake-gpu.so, which make check builds"
}

from_file() {
    "$@" "$TABLE"
}

# The pipe is full before the command starts, so that it sees itself lag, and is then silent for
# $PAUSE seconds, while the device starts.
from_pipe() {
    rm -f filled && mkfifo filled
    "$PYTHON" -c '
import fcntl, sys, time
fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, 1 << 20)
sys.stdout.buffer.write(sys.stdin.buffer.read(900000))
sys.stdout.flush()
open("filled", "w").close()
time.sleep(float(sys.argv[1]))
sys.stdout.buffer.write(sys.stdin.buffer.read())' "${PAUSE:-0}" <"$TABLE" | {
        : <filled
        "$@"
    }
}

# agrees FEED JOB...: the job gives the CPU's bytes. Leaves its statistics in the file `stats`.
agrees() {
    GFILTERS_BATCH='' "${@:2}" --device cpu "$TABLE" >expected
    "$@" --stats >actual 2>stats || fail "$*: exit $?" "$(<stats)" || return
    cmp expected actual || fail "$*"
}

# ran_on cpu|gpu|both
ran_on() {
    local -A counts=([cpu]='cpu [1-9].*, gpu 0' [gpu]='cpu 0, gpu [1-9].*' [both]='cpu [1-9].*, gpu [1-9].*')
    grep -qx "batches: ${counts[$1]}" stats || fail "expected batches on $1:" "$(<stats)"
}

# hands_over PAUSE JOB...: a busy machine gets longer pauses to start the device in.
hands_over() {
    local pause
    for pause in "$1" 3 10; do
        GFILTERS_EAGER_GPU=1 PAUSE=$pause agrees from_pipe "${@:2}" || return
        ran_on both 2>/dev/null && return
    done
    ran_on both
}

# falls_back REASON: auto does the job on the CPU, and gpu gives the reason.
falls_back() {
    for job in "${ONE_EACH[@]}"; do
        for feed in from_file from_pipe; do
            GFILTERS_EAGER_GPU=1 agrees $feed $job
            ran_on cpu
        done
        refuses "$1" $job --device gpu "$TABLE"
        assert_contains "$stderr" 'cannot use the GPU' '--device auto'
        assert_equal "$output" ''
    done
}

# interrupted SIGNAL WAIT... -- JOB...: sends the signal once the command WAIT has returned. The job
# must end by it, and leave the target of -o alone. Its input never ends.
interrupted() {
    local signal=$1 wait=() code=0
    while shift && [[ $1 != -- ]]; do
        wait+=("$1")
    done
    rm -rf disk input opened && mkdir disk && mkfifo input && echo old >disk/f
    timeout -s KILL 20 bash -c 'echo $$ >pid.new; mv pid.new pid; exec env --default-signal "$@"' - \
        "${@:2}" -o disk/f -T disk <input 3>&- &
    local child=$! start=$SECONDS
    exec 7>input
    head -n 100 "$TABLE" >&7
    until_exists pid
    "${wait[@]}"
    kill -"$signal" "$(<pid)"
    wait $child || code=$?
    exec 7>&-
    rm pid
    assert_equal $code $((128 + $(kill -l "$signal")))
    ((SECONDS - start < 19)) || fail "$signal did not end the job"
    assert_equal "$(ls -A disk) $(<disk/f)" 'f old'
}

until_exists() {
    for _ in {1..1000}; do
        [[ ! -e $1 ]] || return 0
        sleep 0.01
    done
    fail "$1 never came"
}

@test "every kind of job gives the CPU's bytes in a device's own memory" {
    use_fake_gpu
    for job in "${FOLDS[@]}" "${COLLECTS[@]}" "${SORTS[@]}"; do
        agrees from_file $job --device gpu
        ran_on gpu
    done
    assert_contains "$(<stats)" 'device: gpu (test device)'
}

@test "binary records and lines give the CPU's bytes there too" {
    use_fake_gpu
    head -c 400000 "$TABLE" >records
    for job in 'gscan -B u32' 'greduce-by-key -B u8,u8,u16 -G1 -a mean:3' 'gsort -B u64' \
        'gsort -B b3,b5 -k1' 'grank -B u16' 'gsort -t, -k3,3n' 'gsort -t, -k3,3g -u'; do
        TABLE=records agrees from_file $job --device gpu
    done
}

@test "auto begins on the device if that pays, and the job would have much to move" {
    use_fake_gpu
    for job in "${FOLDS[1]}" "${COLLECTS[@]}" "${SORTS[@]}"; do
        GFILTERS_EAGER_GPU=1 agrees from_file $job
        ran_on gpu
    done
}

@test "auto moves to the device in mid-file, once it has timed the CPU" {
    use_fake_gpu
    for job in "${FOLDS[@]}" "${SORTS[@]}"; do
        FAKE_GPU_DELAY=100 GFILTERS_EAGER_GPU=2 agrees from_file $job --parallel 3
        ran_on both
    done
}

@test "keys that hardly repeat in the first batch go to the device after it" {
    use_fake_gpu
    GFILTERS_EAGER_GPU=2 agrees from_file greduce-by-key -G key,note -a sum:amount --parallel 3
    assert_contains "$(<stats)" 'batches: cpu 1, gpu '
}

@test "scans and reductions hand their state to a device that joins late" {
    use_fake_gpu
    for job in "${FOLDS[@]}"; do
        FAKE_GPU_DELAY=30 hands_over 0.25 $job --parallel 3
    done
}

@test "what was read from a pipe is sorted on the device" {
    use_fake_gpu
    for job in "${SORTS[@]}" "${SORTS[0]} -S 2M"; do
        hands_over 0 $job
    done
}

@test "a job does not wait for a device that is too late to help" {
    use_fake_gpu
    for job in "${FOLDS[1]}" "${FOLDS[4]}"; do
        GFILTERS_EAGER_GPU=1 FAKE_GPU_DELAY=60000 PAUSE=0.2 agrees from_pipe $job
        ran_on cpu
    done
    ((SECONDS < 50))
}

@test "a bad record after the hand-over is reported as on the CPU, after the same output" {
    use_fake_gpu
    sed '29000s/[.]/x/' "$TABLE" >bad.csv
    for job in "${FOLDS[1]}" "${FOLDS[5]}"; do
        refuses ':29000: column "amount"' $job --device cpu <bad.csv
        local expected=$output$stderr
        TABLE=bad.csv GFILTERS_EAGER_GPU=1 PAUSE=0.25 refuses ':29000:' from_pipe $job
        [[ $output$stderr == "$expected" ]]
    done
}

@test "sorts that overflow the device's memory are merged from runs" {
    use_fake_gpu
    for job in "${SORTS[@]}"; do
        GFILTERS_GPU_MEMORY=2000000 agrees from_file $job --device gpu
        ran_on gpu
        grep -q '^seconds:.* spill .* merge ' stats
    done
}

@test "groups that the device holds need no room on the host, even on their way out" {
    use_fake_gpu
    local job=(greduce-by-key -G 'key,note' -a sum:amount -a 'first,last:note' -S 1M --device gpu)
    agrees from_file "${job[@]}"
    grep -qx 'spilled bytes: 0' stats
    GFILTERS_GPU_MEMORY=8000000 agrees from_file "${job[@]}"
    grep -q '^spilled bytes: [1-9]' stats
    "${job[@]}" --partial "$TABLE" | cmp - <("${job[@]}" --partial --device cpu "$TABLE")
}

@test "only the leaders of a ranking leave the device" {
    use_fake_gpu
    GFILTERS_GPU_MEMORY=2000000 agrees from_file grank -G day -k amount --limit 1 --device gpu
    (($(sed -n 's/^spilled bytes: //p' stats) < $(wc -c <actual) * 3))
}

@test "auto is right on a card that the job outgrows" {
    use_fake_gpu
    export GFILTERS_EAGER_GPU=1 GFILTERS_GPU_MEMORY=2500000
    for job in "${ONE_EACH[@]}" "${COLLECTS[@]}"; do
        agrees from_file $job
    done
    agrees from_pipe ${SORTS[0]}
}

@test "auto leaves alone a card that is nearly full, but gpu uses it" {
    use_fake_gpu
    export GFILTERS_EAGER_GPU=1 FAKE_GPU_FREE=100000000
    for job in "${ONE_EACH[@]}"; do
        agrees from_file $job
        ran_on cpu
        agrees from_file $job --device gpu
        ran_on gpu
    done
}

@test "small input, and --device cpu, never load the library" {
    use_fake_gpu
    for job in "${ONE_EACH[@]}"; do
        agrees from_file $job
        agrees from_pipe $job
        GFILTERS_EAGER_GPU=1 agrees from_pipe $job --device cpu
    done
    [[ ! -e opened ]]
    LD_DEBUG=files gsort "$TABLE" 2>loaded >/dev/null
    assert_contains "$(<loaded)" libc.so
    [[ $(<loaded) != *fake-gpu* ]]
}

@test "a missing library" {
    GFILTERS_BACKEND=$PWD/missing.so falls_back 'missing.so: cannot open shared object file'
}

@test "a library that is no back end" {
    GFILTERS_BACKEND=libm.so.6 falls_back 'undefined symbol: gfilters_open_backend'
}

@test "a library of another version" {
    use_fake_gpu
    FAKE_GPU_VERSION=1 falls_back 'of another version'
}

@test "a card that refuses" {
    use_fake_gpu
    FAKE_GPU_REFUSAL='its memory is full' falls_back 'its memory is full'
}

@test "the CUDA back end on a machine with no driver" {
    [[ -f $GFILTERS_BUILD/gfilters-cuda.so ]] || skip "needs the CUDA back end"
    ! "$PYTHON" -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>/dev/null || skip "needs no driver"
    falls_back 'there is no NVIDIA driver'
}

@test "a device that fails at any point never gives exit 0 or a wrong byte" {
    use_fake_gpu
    head -n 2000 "$TABLE" >part.csv
    for job in "${ONE_EACH[@]}"; do
        $job --device cpu part.csv >expected
        local call=1 code=2
        for (( ; code; call += call / 2 + 1)); do
            code=0
            FAKE_GPU_FAIL_AT=$call timeout 60 $job --device gpu part.csv >actual 2>message || code=$?
            cmp -n "$(stat -c %s actual)" expected actual
            ((code == 0)) || assert_equal "$code $(<message)" "2 ${job%% *}: GPU: running a kernel: the test device has failed"
        done
        cmp expected actual
        ((call > 30))
    done
}

@test "a device that fails leaves the target of -o alone" {
    use_fake_gpu
    mkdir disk && echo old >disk/f
    for job in "${ONE_EACH[@]}"; do
        FAKE_GPU_FAIL_AT=300 refuses 'the test device has failed' $job --device gpu -o disk/f "$TABLE"
        assert_equal "$(ls -A disk) $(<disk/f)" 'f old'
    done
}

@test "INT, TERM and KILL while the device starts leave nothing behind" {
    use_fake_gpu
    for signal in INT TERM KILL; do
        for job in "${ONE_EACH[@]}"; do
            FAKE_GPU_DELAY=60000 interrupted $signal until_exists opened -- $job --device gpu
        done
    done
}

@test "GPU: scans, reductions and sorts move to the card half-way" {
    need_gpu
    hands_over 1.5 ${FOLDS[1]}
    hands_over 1.5 ${FOLDS[2]}
    hands_over 1.5 ${FOLDS[4]}
    hands_over 0 ${SORTS[0]}
    hands_over 0 ${SORTS[2]}
    for job in "${ONE_EACH[@]}"; do
        GFILTERS_EAGER_GPU=2 agrees from_file $job --parallel 3
        ran_on both
    done
}

@test "GPU: a job that ends while the card is starting exits cleanly" {
    need_gpu
    for pause in 0 0.02 0.1 0.2 0.3; do
        GFILTERS_EAGER_GPU=1 PAUSE=$pause agrees from_pipe ${FOLDS[4]}
    done
}

@test "GPU: four commands share the card in one pipeline" {
    need_gpu
    set -o pipefail
    for device in cpu gpu; do
        export GFILTERS_DEVICE=$device GFILTERS_BATCH=65536
        gsort -k key -k amount "$TABLE" | gscan -G key -a sum:amount=total |
            grank -G day -k total | greduce-by-key -G rank -a count -a sum,median:total >$device
    done
    cmp cpu gpu
}

@test "GPU: a card that does not exist is refused" {
    need_gpu
    refuses 'cannot use the GPU: invalid device ordinal' gsort --device gpu:99 "$TABLE"
    CUDA_VISIBLE_DEVICES='' falls_back 'no CUDA-capable device'
}

@test "GPU: INT, TERM and KILL while CUDA starts leave nothing behind" {
    need_gpu
    for signal in INT TERM KILL; do
        for pause in 0.02 0.15 0.3; do
            interrupted $signal sleep $pause -- ${SORTS[0]} --device gpu
        done
    done
}

# hold_card MIB: from now until the end of the test, only so much of the card's memory is free.
hold_card() {
    if [[ ! -v HOLDER_PID ]]; then
        coproc HOLDER { "$PYTHON" "$TESTS_DIR/support/hold_card.py" 3>&-; }
    fi
    echo "$1" >&"${HOLDER[1]}"
    read -r -t 60 _ <&"${HOLDER[0]}"
}

need_card_to_fill() {
    [[ ${GFILTERS_TEST_FULL_CARD-} == 1 ]] || skip "set GFILTERS_TEST_FULL_CARD=1"
    need_gpu
}

@test "GPU: a full card" {
    need_card_to_fill
    hold_card 50
    falls_back memory
}

# fills_midway LINES: the card fills once so many lines are in the pipe.
fills_midway() {
    need_card_to_fill
    unset GFILTERS_BATCH
    seq 30000000 >numbers
    hold_card 4000
    mkfifo input
    gsort -rn --device gpu --stats <input >actual 2>stats 3>&- &
    local sorter=$!
    exec 7>input
    # Reading so much shows that the card has been opened.
    head -n "$1" numbers >&7
    hold_card 0
    tail -n +$(($1 + 1)) numbers >&7 || fail "$(<stats)"
    exec 7>&-
    wait $sorter || fail "$(<stats)"
    ran_on gpu
    tac numbers | cmp - actual
}

@test "GPU: a card that fills midway" {
    fills_midway 1000000
}

@test "GPU: a card that fills before most workers have begun" {
    fills_midway 250000
}
