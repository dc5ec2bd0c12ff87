#!/usr/bin/env bats
# Which way groups are kept, as --stats tells, and that each way gives awk's results.

# shellcheck disable=SC2030,SC2031 # each test has its own environment

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    awk 'BEGIN {
        srand(3); print "a,b,few,v"
        for (i = 0; i < 300000; i++) {
            key = int(rand() * 400000)
            printf "%s%d,%d,%d,%d\n", (key % 5 ? "k" : "a rather longer key "), key / 9, key % 9, i % 7, rand() * 1000
        }
    }' >many.csv
    awk -F, -v OFS=, 'NR > 1 { key = $1 OFS $2; if (!count[key]++) order[++n] = key; sum[key] += $4 }
        END { print "a,b,v_sum,count"; for (i = 1; i <= n; i++) print order[i], sum[order[i]], count[order[i]] }' \
        many.csv >sums
}

setup() {
    common_setup
    ln -s "$BATS_FILE_TMPDIR"/{many.csv,sums} .
    set -o pipefail
}

SUMS=(greduce-by-key -G 'a,b' -a sum:v -a count)

# by METHOD COMMAND...: runs the command, which must say that it used that method.
by() {
    "${@:2}" --stats 2>stats || fail "${*:2}" "$(<stats)" || return
    grep -qx "method: $1" stats || fail "expected $1:" "$(<stats)"
}

spilled() {
    sed -n 's/^spilled bytes: //p' stats
}

use_fake_gpu() {
    unset GFILTERS_DEVICE
    export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so
    [[ -f $GFILTERS_BACKEND ]] || skip "needs fake-gpu.so, which make check builds"
}

@test "keys that repeat stay in the workers' tables" {
    by 'hash tables' greduce-by-key -G few,b --parallel 16 many.csv | wc -l | grep -qx 64
    for _ in 1 2 3 4 5 6; do seq 250000; done >cycles
    by 'hash tables' greduce-by-key -G1 --device cpu --parallel 1 cycles | cmp - <(seq -f '%.0f 6' 250000)
}

# The count of keys is estimated with a random seed, so there are far more than would just do.
@test "keys that hardly repeat go to partitions in memory" {
    seq 900000 >keys
    by 'hash partitions' greduce-by-key -G1 --device cpu --parallel 1 keys | cmp - <(seq -f '%.0f 1' 900000)
    assert_equal "$(spilled)" 0
}

@test "partitions wait on disk, and are divided again if they must be" {
    by 'hash partitions' "${SUMS[@]}" --device cpu -S 12M --parallel 2 many.csv | cmp sums -
    (($(spilled) > 0))
    by 'hash partitions, divided again' "${SUMS[@]}" --device cpu -S 64K < <(cat many.csv) | cmp sums -
}

@test "the small chunks of partitions are not written one by one" {
    [[ -r /proc/self/io ]] || skip "needs /proc/self/io"
    # A shell's counts include those of the children that it has waited for.
    writes=$(sh -c '"$@" >actual 2>stats; sed -n "s/^syscw: //p" /proc/$$/io' - \
        "${SUMS[@]}" --device cpu -S 4M --parallel 2 --stats many.csv)
    cmp sums actual
    (($(spilled) > 8192 * writes)) || fail "$writes writes for $(spilled) bytes"
}

@test "--order key, --top and --having hold across partitions" {
    local job=("${SUMS[@]}" --device cpu --parallel 16 -S 40M many.csv)
    by 'hash partitions' "${job[@]}" --order key --having 'count > 2' |
        cmp - <(head -n 1 sums && awk -F, 'NR > 1 && $4 > 2' sums | sort -t, -k1,1 -k2,2n)
    by 'hash partitions' "${job[@]}" --top 50 |
        cmp - <(head -n 1 sums && sed 1d sums | sort -s -t, -k3,3nr | sed -n 1,50p)
}

@test "joined keys keep their parts apart, however long or empty" {
    local long
    long=$(printf '%0300d' 1)
    printf '%s\n' a,b,c "$long,,x" ",$long,x" 1,1,1 11,,1 ,11,1 "$long,,x" '"x,y",,' 'x,"y,",' |
        prints "a,b,c,count\n$long,,x,2\n,$long,x,1\n1,1,1,1\n11,,1,1\n,11,1,1\n\"x,y\",,,1\nx,\"y,\",,1\n" \
            greduce-by-key -G a,b,c
}

@test "one extreme number widens only the states of a small partition" {
    { cat many.csv && echo odd,0,0,1e-5000; } >odd.csv
    by 'hash partitions, divided again' "${SUMS[@]}" --device cpu --parallel 4 odd.csv | sed '$d' | cmp sums -
    awk '/^peak memory:/ { exit $3 > 1000 }' stats
}

# p_values FEW: a table in which that part of the numbers is extreme, and its groups in `expected`.
p_values() {
    "$PYTHON" - "$1" <<'END'
import decimal, random, struct, sys
decimal.getcontext().prec = 9999
random.seed(18)
groups = {}
with open("p.csv", "w") as table, open("p.bin", "wb") as packed:
    print("k,p,n", file=table)
    for row in range(20000):
        key, is_far = random.randrange(3000), random.random() < float(sys.argv[1])
        p = f"{random.uniform(-1, 9):.3f}e{random.randrange(-300, 30) * is_far}"
        spelt = str(key).zfill(random.randrange(6))
        print(spelt, p, row % 7, sep=",", file=table)
        packed.write(struct.pack("dd", key, float(p)))
        if row % 7:
            groups.setdefault(key, (spelt, []))[1].append(p)
with open("expected", "w") as expected:
    for spelt, texts in groups.values():
        total = sum(map(decimal.Decimal, texts)) + 0
        print(spelt, f"{total:.303f}", texts[0], texts[-1], len(texts), sep=",", file=expected)
END
}

# Batches of a few rows are too small to be taken in bands.
@test "numbers far apart are taken in bands, which keep each group's order and spelling" {
    for few in 0.002 1; do
        p_values $few
        for options in '--parallel 1' '--parallel 4' '-S 1M'; do
            # shellcheck disable=SC2086 # a list of words
            greduce-by-key --where 'n > 0' -G k:n -p 303 -a sum:p -a first,last,count:p:s $options p.csv |
                sed 1d | cmp expected -
        done
        for job in 'greduce-by-key -G n,k -a sd,kurt,argmin,max:p -a corr:p,n p.csv' \
            'greduce-by-key -a mean:p,(n*n),(p/3) -a xor:n p.csv' 'gscan -G n --whole -a sd,first:p p.csv' \
            'greduce-by-key -B f64,f64 -G1 -a sum,sd,min,last:2 p.bin'; do
            GFILTERS_BATCH=100 $job --device cpu >expected
            $job | cmp expected -
        done
    done
}

@test "the first bad record is blamed, whichever band it would be in" {
    p_values 1
    sed -i '40s/,.*/,1e20,x/; 50s/,.*/,1e-290,y/' p.csv
    refuses ':40:' greduce-by-key -G k -a sum:p -a min:n p.csv
}

@test "states that need an order are sorted instead" {
    by 'sorted states' "${SUMS[@]}" --partial many.csv >state
    by 'sorted states' "${SUMS[@]}" --merge state | cmp sums -
    by 'sorted states' "${SUMS[@]}" -a median:v --device cpu -S 4M many.csv | cut -d, -f1-4 | cmp sums -
}

# The sum of one group is undefined, so the output ends there.
returns_to_the_card() {
    by 'hash tables' "${SUMS[@]}" --device gpu many.csv | cmp sums -
    export GFILTERS_GPU_MEMORY=30000000
    by 'hash partitions' "${SUMS[@]}" --device gpu many.csv | cmp sums -
    grep -q '^batches: cpu 0, gpu [1-9]' stats
    assert_equal "$(spilled)" 0
    by 'hash partitions' "${SUMS[@]}" --device gpu -S 12M many.csv | cmp sums -
    (($(spilled) > 0))
    local key
    key=$(sed -n 9000p sums | cut -d, -f1,2)
    printf '%s\n' "$key,0,inf" "$key,0,-inf" | cat many.csv - >bad.csv
    refuses "${key%,*}" "${SUMS[@]}" --device gpu bad.csv
    # shellcheck disable=SC2154 # bats' run sets output
    [[ $output == "$(head -n 8999 sums)" ]]
}

@test "partitions leave a full device and return to it" {
    use_fake_gpu
    returns_to_the_card
}

@test "GPU: partitions leave a full card and return to it" {
    need_gpu
    returns_to_the_card
}

# The CPU has too little memory for its tables by the time that the device joins.
takes_over() {
    unset GFILTERS_DEVICE GFILTERS_WARM
    export GFILTERS_EAGER_GPU=3 GFILTERS_BATCH=65536
    by 'hash tables' "${SUMS[@]}" -S 3M --parallel 2 many.csv | cmp sums -
    grep -q '^batches: cpu [1-9][0-9], gpu [1-9]' stats
    (($(spilled) > 0))
    GFILTERS_GPU_MEMORY=15000000 by 'hash partitions' "${SUMS[@]}" -S 3M --parallel 2 many.csv | cmp sums -
    grep -q '^batches: cpu [1-9][0-9], gpu [1-9]' stats
}

@test "a device that joins late takes the partitions over" {
    use_fake_gpu
    takes_over
}

@test "GPU: a card that joins late takes the partitions over" {
    need_gpu
    takes_over
}

# Column k has k + i in row i, but for a missing value and a long text.
write_wide_table() {
    awk -v n="$1" 'BEGIN { for (i = 0; i < 40; i++) for (k = 0; k <= n; k++)
        printf "%s%s", !k ? i % 2 : i == 39 && k == 3 ? "" : k == 5 ? k + i ".00000000000000000" : k + i, k < n ? "," : "\n" }' >wide
}

WIDE=(greduce-by-key -t ',' -G1 -a 'count,sum,sd,kurt,min,max,median,nunique:2-' wide)

agrees_on_wide_tables() {
    write_wide_table 300
    "${WIDE[@]}" --device cpu >expected
    "${WIDE[@]}" --device gpu | cmp expected -
    GFILTERS_BATCH=20000 GFILTERS_GPU_MEMORY=20000000 "${WIDE[@]}" --device gpu | cmp expected -
    tr , ' ' <wide | sed '$d' >matrix
    gscan --device gpu -a count --select "$(seq -s , 301 -7 1),2,300" matrix |
        cmp - <(awk '{ for (k = 301; k > 0; k -= 7) printf "%s ", $k; print $2, $300 }' matrix)
    sed -i '31s/,150,/,x,/; 33s/,40,/,y,/' wide
    refuses 'wide:31: column 121: "x"' "${WIDE[@]}" --device gpu
}

@test "a device gives the CPU's results and faults for a wide table" {
    use_fake_gpu
    agrees_on_wide_tables
}

@test "GPU: a card gives the CPU's results and faults for a wide table" {
    need_gpu
    agrees_on_wide_tables
}

# The stand-in counts calls, and fails at the one that it is told.
@test "a batch of a thousand columns does not take a thousand calls of the device" {
    use_fake_gpu
    write_wide_table 1000
    for _ in 1 2 3 4 5; do cat wide; done >long
    local job=(greduce-by-key -t ',' -G1 -a 'count,sum,sd:2-' --stats long)
    "${job[@]}" --device cpu >expected 2>stats
    GFILTERS_BATCH=100000 FAKE_GPU_FAIL_AT=2000 "${job[@]}" --device gpu 2>stats | cmp expected -
    grep -q '^batches: cpu 0, gpu [89]$' stats
}
