#!/usr/bin/env bats
# Sorts that outgrow a GPU's memory, and are merged there. Without a GPU the stand-in serves.

# shellcheck disable=SC2086 # options are a list of words

load common

setup_file() {
    export TABLE=$BATS_FILE_TMPDIR/table.csv
    awk 'BEGIN {
        print "row,key,same,hot,day,long"
        for (i = 1; i <= 40000; i++)
            printf "%d,%d,1,%d,%d,%0*d\n", i, i * 7919 % 10007, i % 9 ? 5 : i % 11, i / 700, i % 9973 ? 1 : 9000, i % 7
    }' >"$TABLE"
}

setup() {
    common_setup
    [[ ${GFILTERS_DEVICE-} == gpu ]] || export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so
    export GFILTERS_GPU_MEMORY=3000000 GFILTERS_BATCH=''
}

# on_gpu OPTIONS...: sorts the table, and insists that its runs went back to the GPU.
on_gpu() {
    gsort --device gpu --stats "$@" "$TABLE" 2>stats
    grep -q '^seconds:.* spill .* upload ' stats || fail "$*" "$(<stats)"
}

@test "ties, a hot key, sorted and reversed input keep their order beyond the card" {
    for key in 1,1n 1,1nr 2,2n 3,3n 4,4n 5,5nr 6,6; do
        sort -s -t, -k $key "$TABLE" >expected
        on_gpu -s -t, -k $key >actual
        cmp expected actual
    done
}

@test "runs in temporary files go back to the card too" {
    for threads in 1 16; do
        on_gpu -s -t, -k4,4n -S 1M --parallel=$threads >actual
        sort -s -t, -k4,4n "$TABLE" | cmp - actual
        grep -q '^spilled bytes: [1-9]' stats
    done
}

@test "-u, --count and --limit carry keys and groups from round to round" {
    for options in '-u -k key' '-u --count -k hot' '-u --count -k same' '-k key --limit 39000' \
        '-G hot -k key --limit 30000' '-G day -u -k key --limit 699'; do
        on_gpu $options >actual
        gsort --device cpu $options "$TABLE" | cmp - actual
    done
}
