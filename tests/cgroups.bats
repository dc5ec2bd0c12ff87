#!/usr/bin/env bats
# The limits of cgroups, read from a mock hierarchy in a private mount namespace.

load common
load preload

setup_file() {
    export NUMBERS=$BATS_FILE_TMPDIR/numbers
    seq 1000000 >"$NUMBERS"
}

setup() {
    common_setup
    mkdir hierarchy
    member_of 0::/
    confined true || skip "needs to mount in a private namespace (unshare -rm)"
}

# member_of LINE...: the lines of /proc/self/cgroup.
member_of() {
    printf '%s\n' "$@" >membership
}

# setting PATH VALUE: a file under /sys/fs/cgroup.
setting() {
    mkdir -p "$(dirname "hierarchy/$1")"
    echo "$2" >"hierarchy/$1"
}

confined() {
    # shellcheck disable=SC2016 # the inner shell expands it
    unshare -rm sh -c 'mount --bind hierarchy /sys/fs/cgroup &&
        mount --bind membership /proc/$$/cgroup && exec "$@"' sh "$@"
}

threads_started() {
    : >threads
    preloaded many_cores confined gsort --device cpu "$@" "$NUMBERS" >/dev/null && wc -l <threads
}

# uses_cores N: of 16 cores, a sort starts the threads that --parallel=N does, and not those of N+1.
uses_cores() {
    local actual
    actual=$(threads_started)
    assert_equal "$actual" "$(threads_started --parallel="$1")"
    ((actual < $(threads_started --parallel=$(($1 + 1)))))
}

spilled_bytes() {
    confined gsort --device cpu --stats "$NUMBERS" 2>&1 >/dev/null | sed -n 's/^spilled bytes: //p'
}

@test "the least CPU quota on the way to the root holds, rounded up" {
    member_of 0::/slice/job/step
    setting slice/job/step/cpu.max '500000 100000'
    setting slice/job/cpu.max 'max 100000'
    setting slice/other/cpu.max '100000 100000'
    uses_cores 5
    setting slice/cpu.max '125000 50000'
    uses_cores 3
    setting cpu.max '50000 100000'
    uses_cores 1
}

@test "v1 CPU quotas hold, however the controller is mounted" {
    for layout in 'cpu cpu' 'cpu,cpuacct cpu,cpuacct' 'cpuacct,cpu cpu'; do
        read -r controllers mount <<<"$layout"
        rm -rf hierarchy/*
        member_of 5:cpuset:/other "4:$controllers:/job:1/step" 0::/
        setting "$mount/job:1/step/cpu.cfs_quota_us" -1
        setting "$mount/job:1/step/cpu.cfs_period_us" 100000
        setting "$mount/job:1/cpu.cfs_quota_us" 150000
        setting "$mount/job:1/cpu.cfs_period_us" 50000
        uses_cores 3
    done
}

@test "a container's quota holds where its cgroup is mounted as the root" {
    member_of 4:cpu,cpuacct:/docker/abc
    setting cpu,cpuacct/cpu.cfs_quota_us 200000
    setting cpu,cpuacct/cpu.cfs_period_us 100000
    uses_cores 2
}

@test "a sort spills under an ancestor's memory.high or memory.max" {
    member_of 0::/job/step
    for file in memory.high memory.max; do
        setting job/memory.high max
        setting job/memory.max max
        assert_equal "$(spilled_bytes)" 0
        setting job/$file $((16 << 20))
        (($(spilled_bytes) > 0))
    done
}

@test "a sort spills under a v1 memory limit" {
    member_of 4:memory:/job/step 0::/
    setting memory/job/step/memory.limit_in_bytes 9223372036854771712
    assert_equal "$(spilled_bytes)" 0
    setting memory/job/memory.limit_in_bytes $((16 << 20))
    (($(spilled_bytes) > 0))
}

# spilled_after USED JOB...: what a job spills if, once it has begun to read, its cgroup of 4 GiB
# comes to hold so many MiB. A pipe holds less than the first part, so it has begun by then.
spilled_after() {
    setting job/memory.current 0
    {
        head -n 300000 "$NUMBERS"
        setting job/memory.current $(($1 << 20))
        sleep 0.05
        tail -n +300001 "$NUMBERS" && cat "$NUMBERS" # more than many workers claim at once
    } | confined "${@:2}" --device cpu --stats 2>&1 >"after-$1" | sed -n 's/^spilled bytes: //p'
}

@test "a job spills when other processes take the memory that was free at its start" {
    (ulimit -v 100000 && gscan --device cpu </dev/null) 2>/dev/null || skip "a sanitizer takes memory of its own"
    member_of 0::/job
    setting job/memory.max $((4 << 30))
    for job in gsort 'greduce-by-key -G1'; do
        read -ra words <<<"$job"
        assert_equal "$(spilled_after 0 "${words[@]}")" 0
        (($(spilled_after 4050 "${words[@]}") > 0))
        cmp after-0 after-4050
    done
}
