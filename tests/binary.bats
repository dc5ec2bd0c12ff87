#!/usr/bin/env bats
# Packed records, NumPy files, and changes of form.

load common

# numpy STATEMENTS: runs them with NumPy as np.
numpy() {
    "$PYTHON" -c "import numpy as np; from numpy.testing import assert_array_equal; $1"
}

@test "counts become 64-bit offsets" {
    pack I 3 0 4294967295 2 | packs Q '0 3 3 4294967298 4294967300' gscan -B u32 --offsets
}

@test "an integer sum that overflows 64 bits is an error only if it is written" {
    pack q 9223372036854775807 1 -2 >in
    packs q 9223372036854775806 greduce-by-key -B i64 -a sum:1 in
    refuses gscan: bash -c 'gscan -B i64 in >out'
    pack q 9223372036854775807 | cmp - out
}

@test "float sums are correctly rounded whatever cancels, and skip NaN" {
    pack d 1e300 1 nan 1e-300 -1e300 -1 | packs d '1e300 1e300 1e300 1e300 1 1e-300' gscan -B f64
}

@test "products of integers are 64-bit, and of floats f64" {
    pack bf 100 0.5 -100 3 100 nan | packs qd '100 0.5 -10000 1.5 -1000000 1.5' \
        gscan -B i8,f32 -a prod:1,2 --only
}

@test "-0 equals 0, and NaN sorts last in either direction" {
    pack f nan 0 -0.0 -inf 0 1 >in
    packs f '-inf 0 -0.0 0 1 nan' gsort -B f32 in
    packs f '1 0 -0.0 0 -inf nan' gsort -B f32 -r in
    packs Q '0 2 2 1 2 5' grank -B f32 in
}

@test "100-byte records sort by a 10-byte key" {
    pack 10s90s bbbbbbbbbb 1 aaaaaaaaab 3 aaaaaaaaab 2 aaaaaaaaaa 4 |
        packs 10s90s 'aaaaaaaaaa 4 aaaaaaaaab 3 aaaaaaaaab 2 bbbbbbbbbb 1' gsort -B b10,b90 -k1
}

@test "--bits is one stable radix pass" {
    pack H 33 18 47 16 256 | packs H '256 18 16 33 47' gsort -B u16 --bits 4:8
}

@test "narrowing is checked" {
    packs B '200 255' gscan --to raw --out-type u8 <<<$'200\n55'
    refuses :2: bash -c 'gscan --to raw --out-type u8 >out' <<<$'200\n56'
    refuses :1: gscan --to raw --out-type i32 <<<0.5
    refuses :1: gscan --to raw --out-type i32 <<<NA
    refuses :1: gscan --to raw --out-type f16 <<<65520
}

@test "decimals round once, to nearest even, into narrow floats" {
    printf '%s\n' 1.00390625 1.00390625000000000001 1.01171875 |
        packs H '16256 16257 16258' gsort --no-header -t, -k1 --to raw --out-type bf16
    printf '%s\n' 2049 2049.00000000000000001 65519.9 |
        packs e '2048 2050 65504' gsort --no-header -t, -k1 --to raw --out-type f16
}

@test "expressions and all four commands can leave binary as text" {
    pack Bd 2 0.5 1 0.25 2 nan >in
    # shellcheck disable=SC2016 # $1 is a column
    prints '2,0.5,1\n1,0.25,1.25\n2,,1.25\n' gscan -B u8,f64 -a 'sum:($1*$2)' --to csv in
    prints '2,2,0.5\n1,1,0.25\n' greduce-by-key -B u8,f64 -G1 -a count -a mean:2 --to csv in
    prints '2\t0.5\t2\n1\t0.25\t1\n2\t\t\n' grank -B u8,f64 -k2 --to tsv in
    prints '1,0.25\n2,0.5\n2,\n' gsort -B u8,f64 -k2 --to csv in
}

@test "NumPy reads what the four commands write, through a file or a pipe" {
    need_scipy
    numpy 'np.save("in.npy", (np.arange(70000) * 7919 % 1000 - 500).astype("i2"))'
    gsort --npy in.npy -o sorted.npy
    gscan --npy <in.npy | cat >sums.npy
    grank --npy -a dense in.npy >ranks.npy
    greduce-by-key --npy -G1 --order key --out-type i32,i32 in.npy | cat >counts.npy
    printf 'id,v\n1,0.1\n2,\n3,0.2\n' | gscan -a sum,max:v --only --to npy --out-type f32,f32 >table.npy
    numpy 'a = np.load("in.npy")
def same(name, expected): assert_array_equal(np.load(name), expected, strict=True)
same("sorted.npy", np.sort(a))
same("sums.npy", np.cumsum(a, dtype="i8"))
same("ranks.npy", (a + 501).astype("u8"))
same("counts.npy", np.stack(np.unique(a, return_counts=True), axis=1).astype("i4"))
same("table.npy", np.array([[0.1, 0.1], [0.1, 0.1], [0.3, 0.2]], "f4"))'
}

@test "a NumPy file cut short is an error" {
    need_scipy
    numpy 'np.save("in.npy", np.arange(100))'
    truncate -s -8 in.npy
    refuses in.npy gsort --npy in.npy
}

@test "NumPy files of every type and version are read" {
    need_scipy
    oracle conversions npy-input
}

@test "every type goes to and from text, and doubles print in their shortest form" {
    need_scipy
    oracle conversions text
}

@test "random scans of every type match the model" {
    oracle properties scan 12 --binary
    oracle properties scan 1 --binary --rows 100000 --keys 300
}

@test "random reductions of every type match the model" {
    oracle properties reduce 12 --binary
    oracle properties reduce 1 --binary --rows 100000 --keys 100000
}

@test "random sorts, merges and checks of records match the model" {
    oracle properties sort 12 --binary
    oracle properties merge 3 --binary
    oracle properties check 3 --binary
}

@test "random rankings of records match SciPy" {
    need_scipy
    oracle properties rank 8 --binary
}
