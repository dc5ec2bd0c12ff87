#!/usr/bin/env bats
# Places where parallel primitives have gone wrong in other libraries. They hold on either device.

load common

@test "a reduction writes the first key of a run, also when the run crosses batches" {
    for batch in 1 65536; do
        export GFILTERS_BATCH=$batch
        printf '0,2,88\n0,2,88\n0,2,89\n0,2,89\n' |
            prints '0,2,88,0\n' greduce-by-key -t, -G1,2 --runs -a first:3 -a offset
        printf '%s\n' a a a b a a | prints 'a 0\nb 3\na 4\n' greduce-by-key -G1 --runs -a offset
        printf '%s\n' a a A | prints 'a 3\n' greduce-by-key -G1 -f --runs
        printf '%s\n' a B a b A | prints 'a 3\nB 2\n' greduce-by-key -G1 -f
    done
}

@test "head flags at either end of a warp, tile or batch, nowhere, and everywhere" {
    oracle pitfalls flags
}

@test "radix ranking when most digit counters are zero, or all keys share a digit" {
    oracle pitfalls digits
}

@test "halves, pairs and 128-bit sums with flags cross lanes and blocks intact" {
    oracle pitfalls widths
}

@test "an exclusive scan leaves each element out, and transforms before it sums" {
    for batch in 1 65536; do
        # shellcheck disable=SC2016 # $1 is a column
        seq 3 | GFILTERS_BATCH=$batch prints '0\n10\n30\n' gscan -x -a 'sum:($1*10)' --only
    done
}
