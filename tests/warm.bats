#!/usr/bin/env bats
# gfilters-warm, with the back end of support/fake_gpu.c unless a test says GPU.

# shellcheck disable=SC2016 # inner shells expand these
# shellcheck disable=SC2030,SC2031 # each test has its own environment
# shellcheck disable=SC2086 # a job is a list of words
# shellcheck disable=SC2154 # bats' run sets stderr

load common

JOBS=(
    'gscan -G key -a sum,mean:amount -a first,last:note'
    'gscan -r -G day --runs -a min:note:s --where amount>0'
    'greduce-by-key -G key -a sum,argmax,median:amount -a nunique,list:note --order key'
    'gsort -k amount:r -k note'
    'gsort -B u64'
    'grank -G day -k amount -a dense,average'
)

setup_file() {
    export TABLE=$BATS_FILE_TMPDIR/table.csv
    awk 'BEGIN {
        print "key,day,amount,note"
        for (i = 1; i <= 20000; i++)
            printf "k%d,%d,%d.%02d,\"a note, of some length: %d\"\n", i * i % 1009, i / 70, i * 7919 % 2003 - 900, i % 100, i % 313
    }' >"$TABLE"
    local size
    size=$(wc -c <"$TABLE")
    printf '%*s' $((-size & 7)) '' | tr ' ' '\n' >>"$TABLE"
}

setup() {
    common_setup
    unset GFILTERS_WARM GFILTERS_GPU_MEMORY
    export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so GFILTERS_DEVICE=gpu
    [[ -f $GFILTERS_BACKEND ]] || skip "needs fake-gpu.so, which make check builds"
    command -v pgrep >/dev/null || skip "needs pgrep"
    # The test's own folder may be too deep for a socket's name.
    XDG_RUNTIME_DIR=$(mktemp -d /tmp/warm.XXXXXX)
    export XDG_RUNTIME_DIR
}

teardown() {
    exec 7>&- 8>&- 9>&-
    [[ -z ${warm-} ]] || wait "$warm" || true
    [[ ${XDG_RUNTIME_DIR-} != /tmp/warm.* ]] || rm -r "$XDG_RUNTIME_DIR"
}

eventually() {
    for _ in {1..1000}; do
        "$@" && return
        sleep 0.02
    done
    fail "never: $*"
}

# Runs the rest of the test as if beneath gfilters-warm, whose process is $warm. Its command ends
# when descriptor 8 is closed.
start_warm() {
    mkfifo hold
    gfilters-warm sh -c 'echo "$GFILTERS_WARM" >path.new; mv path.new path; exec cat' <hold 2>warm.log 3>&- &
    warm=$!
    exec 8>hold
    eventually test -e path
    GFILTERS_WARM=$(<path)
    export GFILTERS_WARM
}

keeper() { pgrep -P "$warm" -x gfilters-keeper; }
keeper_status() { awk -v name="$1:" '$1 == name { print $2 }' "/proc/$(keeper)/status"; }
keeper_is_idle() { [[ $(keeper_status Threads) == 1 ]]; }
has_ended() { [[ $(ps -o stat= -p "$1") != [A-Y]* ]]; }
nothing_is_left() { [[ -z $(ls -A "$XDG_RUNTIME_DIR") ]]; }

# device [PREFIX...]: what a job says of its device.
device() { "$@" gscan --stats <<<1 2>&1 | sed -n 's/^device: //p'; }
is_warm() { assert_equal "$(device)" 'gpu (test device, kept warm)'; }
is_cold() { assert_equal "$(device "$@")" 'gpu (test device)'; }

# Starts a scan, whose process is $job, and waits for its first result. It reads descriptor 7.
start_job() {
    rm -f input job.out && mkfifo input
    gscan -H -a sum:v --only <input >job.out 2>job.log 3>&- 8>&- &
    job=$!
    exec 7>input
    printf 'v\n1\n' >&7
    eventually grep -qx 1 job.out
}

# agrees JOB...: through the keeper it gives the CPU's bytes.
agrees() {
    GFILTERS_BATCH='' "$@" --device cpu >expected
    "$@" --stats 2>stats | cmp expected - || fail "$*" "$(<stats)" || return
    assert_contains "$(<stats)" 'kept warm' 'batches: cpu 0,'
}

@test "jobs give the CPU's bytes, in small batches, in large ones, and when they spill" {
    start_warm
    for job in "${JOBS[@]}"; do
        GFILTERS_BATCH=30000 agrees $job "$TABLE" --parallel 16
        agrees $job "$TABLE"
    done
    agrees gsort -k note -S 1M "$TABLE"
}

@test "a record longer than the buffers, and more aggregates than one call holds" {
    start_warm
    printf 'b%*s\nc\na\n' 3000000 '' >long
    GFILTERS_BATCH=4096 agrees gsort long
    for row in 1 2 3; do seq -s, $row $((row + 199)); done >wide
    agrees gscan -t, -a sum,max:1-200 wide
}

@test "a bad record gets the same message and status" {
    start_warm
    run -2 gscan --device cpu <<<$'1\nx'
    refuses "$(tail -n 1 <<<"$output")" gscan <<<$'1\nx'
    is_warm
}

@test "a pipeline, and more jobs at once than there are seats ready" {
    start_warm
    pipeline() { gsort -k day "$TABLE" | gscan -G key -a sum:amount=s | greduce-by-key -G key -a max:s; }
    GFILTERS_DEVICE=cpu pipeline >expected
    local running=()
    for n in 1 2 3; do
        pipeline >"actual$n" 3>&- &
        running+=($!)
    done
    wait "${running[@]}"
    for n in 1 2 3; do cmp expected "actual$n"; done
}

@test "jobs share the card, and one that is killed gives its share back" {
    FAKE_GPU_FREE=100000000 start_warm
    seq 500000 >numbers
    start_job
    agrees gsort -nr -S 8M numbers
    grep -q 'spilled bytes: [1-9]' stats
    kill -KILL $job
    eventually keeper_is_idle
    agrees gsort -nr -S 8M numbers
    grep -qx 'spilled bytes: 0' stats
}

@test "a job's share shrinks when another joins" {
    FAKE_GPU_FREE=100000000 start_warm
    mkfifo numbers
    gsort -nr -S 8M --stats <numbers >actual 2>stats 3>&- 8>&- &
    local first=$!
    exec 9>numbers
    seq 100000 >&9
    is_seated() { (($(keeper_status Threads) > 3)); }
    eventually is_seated
    start_job 9>&-
    seq 100001 500000 >&9
    exec 9>&-
    wait $first
    seq 500000 | tac | cmp - actual
    grep -q 'spilled bytes: [1-9]' stats
}

@test "auto takes a warm GPU for a few megabytes, and leaves a small input to the CPU" {
    start_warm
    seq 1000000 >numbers
    seq 1000 >few
    sorted_on() { "$@" --device auto --parallel 1 --stats 2>&1 >/dev/null | sed -n 's/^device: //p'; }
    assert_contains "$(sorted_on gsort -n numbers)" 'kept warm'
    assert_equal "$(sorted_on gsort -n few)" cpu
}

@test "auto leaves very long records to the cores, though the GPU is warm" {
    start_warm
    seq 2000000 >short
    tr '\n' ' ' <short | fold -w 100000 >long
    assert_contains "$(gsort --device auto --parallel 8 --stats short 2>&1 >/dev/null)" 'kept warm'
    assert_contains "$(gsort --device auto --parallel 8 --stats long 2>&1 >/dev/null)" 'device: cpu'
}

@test "the command's status, streams and arguments are its own" {
    run -7 gfilters-warm sh -c 'exit 7'
    prints 'in\n--help\n' gfilters-warm -- sh -c 'cat; echo "$0"' --help <<<in
    run -127 gfilters-warm ./missing
    assert_contains "$output" 'gfilters-warm: ./missing: No such file'
    run -126 gfilters-warm /
    refuses 'a command is needed' gfilters-warm
    refuses 'unrecognized option "-x"' gfilters-warm -x true
    assert_contains "$(gfilters-warm --help)" 'Usage: gfilters-warm COMMAND'
    assert_equal "$(gfilters-warm --version)" "$(gsort --version | sed s/gsort/gfilters-warm/)"
    nothing_is_left
}

@test "the command has the descriptors and the signals that it would have had" {
    local look=(sh -c 'ls /proc/$$/fd; exec grep -E "^Sig(Blk|Ign)" /proc/self/status')
    assert_equal "$(env --ignore-signal=CHLD,HUP gfilters-warm "${look[@]}")" \
        "$(env --ignore-signal=CHLD,HUP "${look[@]}")"
}

@test "signals are passed on, and one that ends the command ends gfilters-warm" {
    for signal in HUP INT QUIT TERM USR1; do
        run -9 env --default-signal gfilters-warm bash -c \
            'trap "exit 9" $0; kill -$0 $PPID; while sleep 0.01; do :; done' $signal
    done
    prints '-15\n' "$PYTHON" -c 'import subprocess; print(subprocess.call(["gfilters-warm", "sh", "-c", "kill $$"]))'
    nothing_is_left
}

@test "Control-C reaches the command once, and the keeper not at all" {
    cat >script <<'END'
trap 'echo -n . >>count' INT
echo ready
until [ -s count ]; do sleep 0.01; done
gscan --stats </dev/null 2>stats
END
    env --default-signal "$PYTHON" -c '
import os, pty
child, terminal = pty.fork()
if not child:
    os.execlp("gfilters-warm", "gfilters-warm", "sh", "script")
os.read(terminal, 99)
os.write(terminal, b"\x03")
assert os.waitpid(child, 0)[1] == 0'
    assert_equal "$(<count)" .
    assert_contains "$(<stats)" 'kept warm'
}

@test "nothing is left when the command ends" {
    start_warm
    local keeper
    keeper=$(keeper)
    exec 8>&-
    wait "$warm"
    nothing_is_left
    eventually has_ended "$keeper"
    is_cold
}

@test "nothing is left when gfilters-warm is killed" {
    start_warm
    local children
    children=$(pgrep -P "$warm")
    kill -KILL "$warm"
    for child in $children; do eventually has_ended "$child"; done
    nothing_is_left
}

@test "a job in the background may finish after the command" {
    start_warm
    local keeper
    keeper=$(keeper)
    start_job
    exec 8>&-
    wait "$warm"
    echo 2 >&7
    exec 7>&-
    wait $job
    assert_equal "$(tail -n 1 job.out)" 3
    eventually has_ended "$keeper"
}

@test "with no usable GPU it just runs the command" {
    local look=(sh -c 'echo "$PPID ${GFILTERS_WARM-cold}"')
    for setting in FAKE_GPU_REFUSAL=none FAKE_GPU_VERSION=1 FAKE_GPU_FAIL_AT=1 GFILTERS_BACKEND=missing.so; do
        prints "$BASHPID cold\n" env $setting gfilters-warm "${look[@]}"
        nothing_is_left
    done
}

@test "beneath another, it starts no second keeper" {
    start_warm
    prints "$GFILTERS_WARM\n" gfilters-warm printenv GFILTERS_WARM
}

@test "a keeper of another build or card is ignored, and so is one that is gone" {
    start_warm
    is_warm
    cp "$GFILTERS_BACKEND" other.so
    is_cold env GFILTERS_BACKEND="$PWD/other.so"
    is_cold env CUDA_VISIBLE_DEVICES=7
    is_cold env GFILTERS_WARM="$PWD/path"
    is_cold env GFILTERS_WARM=
    refuses 'invalid device ordinal' gscan --device gpu:1 <<<1
}

@test "the socket's directory is private, and another user is refused even if it is not" {
    start_warm
    assert_equal "$(stat -c %a "${GFILTERS_WARM%/*}")" 700
    ((EUID == 0)) || skip "needs root, to act as another user"
    chmod -R a+rwx "$XDG_RUNTIME_DIR"
    greeting() {
        "$PYTHON" -c '
import os, socket, sys
os.setuid(int(sys.argv[1]))
link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
link.connect(os.environ["GFILTERS_WARM"])
print(len(link.recv(1)))' "$1"
    }
    prints '1\n' greeting 0
    prints '0\n' greeting 65534
}

@test "a keeper that dies ends its jobs with status 2, and is replaced" {
    start_warm
    for _ in 1 2; do
        start_job
        kill -KILL "$(keeper)"
        echo 2 >&7
        local code=0
        wait $job || code=$?
        exec 7>&-
        assert_equal "$code $(tail -n 1 job.out)" '2 1'
        assert_contains "$(<job.log)" 'gscan: GPU: gfilters-warm has lost the card'
        is_warm
    done
}

@test "a fault on the card does not spoil later jobs" {
    FAKE_GPU_FAIL_AT=200 start_warm
    GFILTERS_BATCH=4096 refuses 'lost the card' gsort -k amount "$TABLE"
    assert_contains "$(<warm.log)" 'the test device has failed'
    is_warm
}

@test "when no new keeper can start, jobs go on without one" {
    cp "$GFILTERS_BACKEND" fake.so
    GFILTERS_BACKEND=$PWD/fake.so start_warm
    rm fake.so
    kill -KILL "$(keeper)"
    eventually nothing_is_left
    is_cold
}

@test "what jobs held is freed however they end, and the idle keeper sleeps" {
    start_warm
    holdings() { echo "$(find "/proc/$(keeper)/fd" -type l | wc -l) $(keeper_status RssShmem)"; }
    holds() { [[ $(holdings) == "$1" ]]; }
    is_warm
    eventually keeper_is_idle
    local first anonymous running=()
    first=$(holdings) anonymous=$(keeper_status RssAnon)
    seq 400000 >numbers
    for delay in 0.01 0.02 0.04 0.08 0.16 60; do
        timeout -s KILL $delay gsort -nr numbers >/dev/null 3>&- &
        running+=($!)
    done
    wait "${running[@]}"
    eventually keeper_is_idle
    eventually holds "$first"
    is_small() { (($(keeper_status RssAnon) < anonymous + 4000)); }
    # A sanitizer holds back what is freed, and cannot run under this limit.
    if (ulimit -v 100000 && gscan --device cpu </dev/null) 2>/dev/null; then
        eventually is_small
    fi
    is_asleep() {
        local before
        before=$(keeper_status voluntary_ctxt_switches)
        sleep 0.5
        [[ $(keeper_status voluntary_ctxt_switches)$(keeper_status State) == "${before}S" ]]
    }
    is_asleep || is_asleep
}

@test "GPU: jobs give the CPU's bytes" {
    unset GFILTERS_BACKEND
    need_gpu
    start_warm
    for job in "${JOBS[@]}"; do
        agrees $job "$TABLE"
    done
}
