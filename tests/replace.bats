#!/usr/bin/env bats
# -o leaves the old contents or the new, whatever happens.

# shellcheck disable=SC2016,SC2154 # inner shells expand their words; bats' run sets stderr
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load common
load faults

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

@test "a sync that fails leaves the old contents" {
    refuses 'Input/output error' inject sync 0 '' gsort disk/f -o disk/f
    INJECT_NO_TMPFILE=1 refuses 'Input/output error' inject sync 0 '' gsort disk/f -o disk/f
    assert_untouched
}

@test "a power cut soon after leaves the old contents or the new" {
    local system mounted=
    for system in ext4 xfs; do
        rm -f image
        truncate -s 320M image
        { "mkfs.$system" -q image && unshare -m mount -o loop image disk; } 2>/dev/null || continue
        mounted=yes
        # Syncing another file commits the journal, and with it the renaming.
        unshare -m sh -ec 'mount -o loop image disk; cp descending disk/f; sync -f disk
            gsort disk/f -o disk/f; echo >disk/other; sync disk/other disk; cp --sparse=always image cut'
        unshare -m sh -ec 'mount -o loop cut disk; cp disk/f survivor'
        cmp -s survivor descending || cmp survivor ascending
    done
    [[ $mounted ]] || skip "needs to mount a loop image"
}

@test "without O_TMPFILE, a write that fails late or midway leaves the old contents" {
    export INJECT_NO_TMPFILE=1
    refuses 'Disk quota exceeded' inject late 0 '' gsort disk/f -o disk/f
    refuses 'Disk quota exceeded' inject late 0 '' gsort disk/f -o disk/new
    refuses 'No space left on device' inject full 3000000 '' gsort disk/f -o disk/f
    assert_untouched
}

@test "-o works where modes cannot be changed" {
    export INJECT_NO_TMPFILE=1
    (umask 027 && inject chmod 0 '' gsort disk/f -o disk/new)
    inject chmod 0 '' gsort disk/f -o disk/f
    cmp disk/new ascending
    cmp disk/f ascending
    assert_equal "$(stat -c %a disk/new) $(ls -A disk)" $'640 f\nnew'
}

@test "an overwriting that is cut short leaves the result beside the file, and private" {
    ln disk/f other
    refuses 'the result is in disk/.gfilters-' inject full 5000000 '' gsort disk/f -o disk/f
    cmp disk/.gfilters-* ascending
    assert_equal "$(stat -c %a disk/.gfilters-*)" 600
}

@test "a descriptor's name is written in place" {
    { gsort descending -o /dev/stderr && echo later >&2; } 2>>log
    cmp log <(cat ascending && echo later)
    for name in /dev/fd/7 /proc/self/fd/7; do
        { gsort descending -o $name && echo later >&7; } 7>>log
        cmp log <(cat ascending && echo later)
    done
    { rm log && gsort descending -o /dev/fd/7 && cmp /dev/fd/7 ascending; } 7<>log
    assert_equal "$(find . -name '*log*' -o -name '.gfilters*')" ''
}

@test "a target that another process replaces or removes meanwhile still gets the result" {
    mkfifo input
    for meanwhile in 'cp sums disk/g; mv disk/g disk/f' 'rm disk/f'; do
        gscan -a last -o disk/f <input 3>&- &
        exec 7>input
        cat ascending >&7
        eval "$meanwhile"
        exec 7>&-
        wait $!
        cmp disk/f ascending
    done
}
