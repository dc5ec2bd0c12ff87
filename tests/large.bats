#!/usr/bin/env bats
# Each command over more than 2^32 records, with answers known in closed form. The input takes 8 GiB
# of $TMPDIR; sorting it takes 32 GiB of memory, and ranking it 256 GiB of $TMPDIR.
#
#   GFILTERS_TEST_LARGE=1       run these
#   GFILTERS_TEST_LARGE_BITS=N  over 2^N records instead, for N from 3

load common

BITS=${GFILTERS_TEST_LARGE_BITS:-32}
N=$((1 << BITS))

# N lines in which each digit from 1 to 8 is as common, then a 9 and a 0. A line is also a u16.
setup_file() {
    [[ ${GFILTERS_TEST_LARGE-} == 1 ]] || return 0
    export DIGITS=$BATS_FILE_TMPDIR/digits
    "$PYTHON" -c '
import sys
count = int(sys.argv[1])
lines = min(count, 1 << 24)
block = b"7\n2\n5\n4\n1\n8\n3\n6\n" * (lines // 8)
for _ in range(count // lines):
    sys.stdout.buffer.write(block)
sys.stdout.buffer.write(b"9\n0\n")' $N >"$DIGITS"
}

setup() {
    [[ ${GFILTERS_TEST_LARGE-} == 1 ]] || skip "set GFILTERS_TEST_LARGE=1"
    common_setup
    set -o pipefail
}

# last_words COMMAND...: of an output of one u64 for each record, those for the digits 6, 9 and 0.
last_words() {
    "$@" | dd bs=1M iflag=fullblock,skip_bytes skip=$((8 * (N - 1))) status=none |
        tail -c 64 | od -An -v -tu8 | xargs
}

@test "gscan counts past 2^32" {
    prints "$N $((N + 1)) $((N + 2))\n" last_words gscan -B u16 -a count "$DIGITS"
}

@test "greduce-by-key counts, sums and indexes past 2^32" {
    prints "$((N + 2)) $((N * 36 / 8 + 9)) $N $((N + 1)) 0\n" \
        greduce-by-key -a count -a sum,argmax,argmin,last:1 "$DIGITS"
    local expected='' offset=0
    for digit in 7 2 5 4 1 8 3 6; do
        expected+="$digit $((N / 8)) $((offset++))\n"
    done
    prints "${expected}9 1 $N\n0 1 $((N + 1))\n" greduce-by-key -G1 -a count,offset "$DIGITS"
}

@test "a bad record past 2^32 is reported by its line" {
    refuses "digits:$((N + 2)):" greduce-by-key -a "sum:(1/\$1)" "$DIGITS"
}

@test "gsort indexes past 2^32" {
    packs Q "$N 5" gsort -B u16 -r --limit 2 --index "$DIGITS"
}

# As u32 records, pairs of lines order by their second digit. The file is given twice for their count.
@test "gsort sorts more than 2^32 records" {
    runs() {
        gsort -B u32 "$DIGITS" "$DIGITS" | greduce-by-key -B u32 -G1 --runs --to csv --device cpu
    }
    pair() {
        printf '%d,%d\n' $((0x0a300a30 + $1 + ($2 << 16))) "$3"
    }
    prints "$(pair 9 0 2; pair 7 2 $((N / 4)); pair 5 4 $((N / 4)); pair 3 6 $((N / 4)); pair 1 8 $((N / 4)))\n" runs
}

@test "grank finds the leaders among more than 2^32 records" {
    packs HQ "$((0x0a39)) 1" grank -B u16 -k1:r --limit 1 "$DIGITS"
}

@test "grank ranks past 2^32" {
    (($(df -B1 --output=avail . | tail -n 1) >= 64 * N)) || skip "needs 64 bytes of \$TMPDIR a record"
    prints "$((N * 5 / 8 + 2)) $((N + 2)) 1\n" last_words grank -B u16 "$DIGITS"
}
