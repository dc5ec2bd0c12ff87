#!/usr/bin/env bats
# The CPU's quick loops against the shared steps, on long stretches of the values that they take.

load common

setup() {
    common_setup
    need_scipy
    set -o pipefail
}

# draw FILE EXPRESSION: writes a NumPy array, drawn with the generator r.
draw() {
    "$PYTHON" -c "import numpy as np; r = np.random.default_rng(7); ($2).tofile('$1')"
}

agrees_without_simd() {
    GFILTERS_SIMD=portable "$@" --device cpu >expected
    GFILTERS_SIMD=avx2 "$@" --device cpu | cmp expected -
    "$@" | cmp expected -
}

@test "running sums of floats round alike, at ties and through cancellation" {
    draw wide 'r.normal(size=9000) * 2.0 ** r.integers(-60, 60, 9000)'
    draw ties 'np.append(2.0 ** 53, r.choice([-1, -.5, .5, 1, 2.0 ** -70, -2.0 ** -70], 9000))'
    draw cancelling 'np.repeat(r.normal(size=4500), 2) * np.tile([1, -1], 4500)'
    draw tiny 'r.normal(size=9000) * 1e-305'
    for file in wide ties cancelling tiny; do
        agrees_without_simd gscan -B f64 $file
    done
}

@test "products of decimals are alike, up to two full limbs each" {
    awk 'BEGIN {
        srand(7)
        for (i = 0; i < 9000; i++)
            printf "%s%d.%09d,%d,%s\n", (rand() < .5 ? "-" : ""), (i % 3 ? rand() * 1e9 : 999999999),
                (i % 5 ? rand() * 1e9 : 999999999), rand() * 200 - 100, (i % 997 ? i % 7 / 4 : "")
    }' >table
    # shellcheck disable=SC2016 # these are columns
    agrees_without_simd gscan -t, -a 'sum:($1*$1),($1*$2),($2*$3),($2*$2)' table
}

@test "words sort as NumPy sorts them, evenly spread or not" {
    draw u64 'r.integers(0, 2**64, 300000, "u8")'
    draw i64 'r.integers(-2**40, 2**40, 300000, "i8")'
    draw u32 'r.integers(0, 2**32, 300000, "u4")'
    draw f64 'r.normal(size=300000)'
    for type in u64 i64 u32 f64; do
        draw sorted "np.sort(np.fromfile('$type', '${type:0:1}$((${type:1} / 8))'))"
        gsort -B $type $type | cmp sorted -
        agrees_without_simd gsort -B $type -r $type
    done
}
