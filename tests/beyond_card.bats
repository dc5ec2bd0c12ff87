#!/usr/bin/env bats
# Sorts that outgrow a GPU's memory, and are merged there. Without a GPU the stand-in serves.

# shellcheck disable=SC2086 # options are a list of words
# shellcheck disable=SC2030,SC2031 # each test has its own environment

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

@test "ranks carry ties and groups from round to round" {
    for options in '-k key' '-k same -a min,dense,ordinal' '-G hot -k key -a min,dense' '-G day -k hot -S 1M'; do
        GFILTERS_GPU_MEMORY=2000000 grank --device gpu --stats $options "$TABLE" 2>stats >actual
        grank --device cpu $options "$TABLE" | cmp - actual
        grep -q '^seconds:.* upload ' stats
    done
}

@test "auto does not start a GPU that the sort would outgrow, where the CPU is quicker" {
    [[ ${GFILTERS_BACKEND-} ]] || skip "needs the stand-in"
    export FAKE_GPU_OPENED=$PWD/opened GFILTERS_EAGER_GPU=2 GFILTERS_GPU_MEMORY=1000000
    gsort --device auto -k key "$TABLE" | cmp - <(gsort --device cpu -k key "$TABLE")
    [[ ! -e opened ]]
    GFILTERS_EAGER_GPU=1 on_gpu --device auto -k key >/dev/null
}

@test "nor one that medians or windows would outgrow, going by the number of records" {
    [[ ${GFILTERS_BACKEND-} ]] || skip "needs the stand-in"
    export FAKE_GPU_OPENED=$PWD/opened GFILTERS_GPU_MEMORY=5000000
    seq 40000 >narrow
    seq -f %040.0f 6000 >wide
    for job in '1 greduce-by-key -a median:1' '2 gscan -k1 -a sum:1' '2 gsort -sn'; do
        read -r asked job <<<"$job"
        rm -f opened
        GFILTERS_EAGER_GPU=$asked $job --device auto narrow narrow >actual
        $job --device cpu narrow narrow | cmp - actual
        [[ ! -e opened ]]
        GFILTERS_EAGER_GPU=1 $job --device auto --stats wide wide 2>stats >/dev/null
        [[ -e opened && $(<stats) != *' spill '* ]]
    done
}

# words CODE SHAPE: 150,000 binary numbers in the file `words`, and sorted stably in `expected`.
words() {
    "$PYTHON" - "$@" <<'END'
import array, random, sys
code, shape = sys.argv[1:]
rng = random.Random(18)
values = [rng.randrange(-(2**31), 2**31) for _ in range(150_000)]
if shape == "ties":
    values = [value % 3 for value in values]
elif shape == "descending":
    values.sort(reverse=True)
elif shape == "late-zero":
    values[::1000] = [0.0] * 150
    values[100_001] = -0.0
open("words", "wb").write(array.array(code, values))
open("expected", "wb").write(array.array(code, sorted(values)))
END
}

@test "binary numbers spill and merge as plain words, on either device" {
    for case in 'i64 q random' 'i32 i ties' 'i32 i descending' 'f64 d random' 'f64 d late-zero'; do
        read -r type code shape <<<"$case"
        words "$code" "$shape"
        for options in '--device gpu' '--device cpu -S 300K' '--device cpu -S 1500K --parallel=16'; do
            GFILTERS_GPU_MEMORY=1000000 gsort -B "$type" $options --stats <words 2>stats | cmp expected -
            grep -q '^seconds:.* merge ' stats
            [[ $shape == late-zero || $options != *1500K* ]] ||
                grep -qx "spilled bytes: $(wc -c <words)" stats
        done
        # shellcheck disable=SC2002 # its size must be unknown
        cat words | gsort -B "$type" --device cpu -S 1500K | cmp expected -
    done
}
