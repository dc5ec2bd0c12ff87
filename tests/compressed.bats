#!/usr/bin/env bats
# Compressed input, and many inputs, give what one plain file gives.
# shellcheck disable=SC2016,SC2154 # awk and the inner shells expand them; bats' run sets stderr

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    awk 'BEGIN { print "k,v,note"
        for (n = 1; n <= 120000; n++) printf "k%d,%d,%s\n", n * n % 7, n, n % 1000 ? "plain text" : "\"a,\nb\"" }' >t.csv
    awk 'BEGIN { print "k,v_sum"
        for (n = 1; n <= 120000; n++) sums[n * n % 7] += n
        for (k = 0; k < 7; k++) if (k in sums) printf "k%d,%.0f\n", k, sums[k] }' >sums
    gzip -1 <t.csv >t.gzip
    oracle squeeze bgzf <t.csv >t.bgzf
    oracle squeeze members 100000 <t.csv >t.members
    ! command -v zstd >/dev/null || zstd -1 <t.csv >t.zstd
}

setup() {
    common_setup
    set -o pipefail
    cp "$BATS_FILE_TMPDIR"/{t.*,sums} .
}

need_zstd() {
    [[ -f t.zstd ]] || skip "needs zstd"
}

sums() {
    greduce-by-key -G k -a sum:v --order key "$@"
}

# reads_as_plain FILE
reads_as_plain() {
    sums --parallel=16 "$1" | cmp - sums
    sums --parallel=1 -S 1M < <(cat "$1") | cmp - sums
    gscan --parallel=16 -a sum:v < <(cat "$1") | cmp - <(gscan --device cpu -a sum:v t.csv)
    gsort -k v:r <"$1" | cmp - <(gsort --device cpu -k v:r t.csv)
}

# flip FILE OFFSET: changes one byte, counted from the end.
flip() {
    "$PYTHON" -c 'import sys
data = bytearray(open(sys.argv[1], "rb").read())
data[-int(sys.argv[2])] ^= 1
sys.stdout.buffer.write(data)' "$@"
}

# stops_alike MESSAGE <FILE: the rows before the damage and the message are the same however it is
# read, and the rows are a true prefix.
stops_alike() {
    cat >bad
    run -2 --separate-stderr bash -c 'gscan --parallel=16 -a sum:v bad >one'
    assert_equal "$stderr" "gscan: bad: $1"
    run -2 --separate-stderr bash -c 'dd if=bad bs=777 status=none | GFILTERS_BATCH=50000 gscan -a sum:v >other'
    assert_equal "$stderr" "gscan: -: $1"
    cmp one other
    cmp -n "$(wc -c <one)" one <(gscan --device cpu -a sum:v t.csv)
    (($(wc -l <one) > 10000))
}

@test "gzip" { reads_as_plain t.gzip; }
@test "gzip of several members" { reads_as_plain t.members; }
@test "BGZF" { reads_as_plain t.bgzf; }

@test "zstd, also with several frames and skippable ones" {
    need_zstd
    reads_as_plain t.zstd
    { printf 'P*M\x18\1\0\0\0x' && head -c 1000001 t.csv | zstd && tail -c +1000002 t.csv | zstd; } >frames
    sums frames | cmp - sums
}

@test "BGZF and plain gzip in one stream" {
    { head -c 300001 t.csv | oracle squeeze bgzf && head -c 300100 t.csv | tail -c 99 | gzip &&
        tail -c +300101 t.csv | oracle squeeze bgzf; } >mixed
    sums --parallel=16 mixed | cmp - sums
}

@test "a pipe that gives a byte at a time" {
    local form
    for form in gzip bgzf members; do
        prints '1\n3\n6\n' gscan < <(seq 3 | oracle squeeze "$form" 3 | "$PYTHON" -c 'import os, sys, time
for byte in sys.stdin.buffer.read(): os.write(1, bytes([byte])), time.sleep(0.001)')
    done
}

@test "a compressed stream is answered as it comes" {
    "$PYTHON" - <<'PYTHON'
import signal, subprocess, zlib
signal.alarm(60)
scan = subprocess.Popen(["gscan"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
stream = zlib.compressobj(wbits=31)
for total in (5, 10, 15):
    scan.stdin.write(stream.compress(b"5\n") + stream.flush(zlib.Z_SYNC_FLUSH))
    assert scan.stdout.readline() == b"%d\n" % total
assert scan.communicate(stream.flush())[0] == b"" and scan.returncode == 0
PYTHON
}

@test "files of every kind keep their order, whatever the threads and the memory" {
    local files=(t.gzip t.csv t.bgzf empty.gz t.members t.gzip header.gz t.bgzf) settings
    gzip </dev/null >empty.gz
    head -n 1 t.csv | gzip >header.gz
    [[ ! -f t.zstd ]] || files[0]=t.zstd
    gscan --device cpu -a sum:v t.csv t.csv t.csv t.csv t.csv t.csv >expected
    for settings in --parallel=16 '--parallel=16 -S 2M' '--parallel=3 -S 200M' --parallel=1; do
        # shellcheck disable=SC2086 # they are words
        gscan $settings -a sum:v "${files[@]}" | cmp - expected
    done
    gscan -a sum:v t.gzip - t.bgzf <(cat t.members) t.csv t.gzip < <(cat t.csv) | cmp - expected
}

@test "a cut stream" {
    head -c -1 t.gzip | stops_alike 'the gzip data is cut short'
    head -c 300000 t.gzip | stops_alike 'the gzip data is cut short'
    head -c 300000 t.bgzf | stops_alike 'the gzip data is cut short'
    head -c -28 t.bgzf | stops_alike "the gzip data is cut short: BGZF's end mark is missing"
    refuses 'is cut short' greduce-by-key -G k < <(head -c 30 t.gzip)
}

@test "a wrong checksum, and rubbish after the end" {
    flip t.gzip 8 | stops_alike 'the gzip data cannot be read: a checksum does not match'
    flip t.bgzf 36 | stops_alike 'the gzip data cannot be read: a checksum does not match'
    cat t.gzip - <<<rubbish | stops_alike 'the gzip data is followed by other bytes'
}

@test "damaged zstd" {
    need_zstd
    head -c -1 t.zstd | stops_alike 'the zstd data is cut short'
    flip t.zstd 1 | stops_alike 'the zstd data cannot be read: a checksum does not match'
    cat t.zstd t.gzip | stops_alike 'the zstd data is followed by other bytes'
}

@test "the first trouble is told, though later files are opened sooner" {
    { cat t.csv && echo k1,x,y; } | gzip -1 >late.gz
    echo other,header >other.csv
    head -c 100 t.gzip >cut.gz
    refuses 'late.gz:120122: column "v": "x"' sums --parallel=16 t.gzip late.gz other.csv cut.gz
    refuses 'cut.gz: the gzip data is cut short' sums --parallel=16 t.bgzf cut.gz late.gz other.csv
    refuses 'other.csv:1: the header differs' gscan --parallel=16 -a sum:v t.csv other.csv late.gz
    assert_equal "$output" "$(gscan --device cpu -a sum:v t.csv)"
}

@test "a small file that inflates to gigabytes meets the limits of plain input" {
    need_zstd
    head -c 64M /dev/zero | tr '\0' x | zstd >part
    { echo k | zstd && for _ in {1..200}; do cat part; done; } >bomb
    refuses 'bomb:2: the record is longer than 256 MiB' greduce-by-key -G k bomb
}

@test "files that are inflated ahead stay within -S" {
    [[ $(ldd "$GFILTERS_BUILD/gsort") != *san.so* && $(<"$GFILTERS_BUILD/config.log") != *-fsanitize* ]] ||
        skip "sanitizers take memory of their own"
    { echo k && yes 'a long and very repetitive line' | head -n 2000000; } | gzip -1 >big.gz || true
    run -0 --separate-stderr greduce-by-key --device cpu --parallel=16 -S 128M --stats -G k big.gz{,,,,,,,}
    assert_contains "$output" ,16000000
    assert_contains "$stderr" 'bytes: 512000000'
    [[ $stderr =~ peak\ memory:\ ([0-9]+) ]]
    ((BASH_REMATCH[1] < 128))
}

@test "GNU sort's lines are inflated only under --decompress" {
    printf 'b\na\n' | gzip >lines.gz
    gsort lines.gz | cmp - <(sort lines.gz)
    prints 'a\nb\nc\n' gsort --decompress lines.gz <(echo c)
    prints 'a\na\nb\nb\n' gsort --decompress -m <(printf 'a\nb\n' | gzip) <(printf 'a\nb\n' | gzip)
}

@test "binary input is compressed if its name says so, or under --decompress" {
    pack '<H' 35615 2 1 >magic.bin
    packs '<H' '1 2 35615' gsort -B u16 magic.bin
    gzip -k magic.bin
    packs '<H' '1 2 35615' gsort -B u16 magic.bin.gz
    packs '<H' '1 2 35615' gsort -B u16 --decompress <magic.bin.gz
    pack '<H' 1 >plain.gz
    refuses 'plain.gz: the name says gzip, but the data is not' gsort -B u16 plain.gz
}

@test "-o does not replace a compressed input with plain text" {
    refuses 't.gzip: -o would replace a compressed input with plain output' gsort -k v -o t.gzip t.csv t.gzip
    cmp t.gzip "$BATS_FILE_TMPDIR/t.gzip"
    sums -o t.gzip t.bgzf
    cmp t.gzip sums
}

@test "hundreds of files, with few descriptors" {
    mkdir many
    awk 'BEGIN { for (f = 100; f < 500; f++) { name = "many/" f; print "v" >name
        for (n = 0; n < f % 7; n++) print ++row >name
        close(name) } print row >"rows" }'
    gzip many/*[05]
    seq "$(<rows)" | awk 'BEGIN { print "v,count" } { print $1 "," NR }' >expected
    gscan --parallel=16 -a count:v=count many/* | cmp - expected
    (ulimit -n 12 && gscan --device cpu --parallel=16 -a count:v=count many/*) | cmp - expected
}

@test "a GPU joins a job of several files, and gives the same" {
    export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so
    [[ -f $GFILTERS_BACKEND ]] || skip "needs fake-gpu.so, which make check builds"
    FAKE_GPU_DELAY=100 GFILTERS_EAGER_GPU=2 GFILTERS_BATCH=20000 gscan --device auto --parallel=4 --stats -a sum:v t.gzip t.csv t.bgzf 2>stats |
        cmp - <(gscan --device cpu -a sum:v t.csv t.csv t.csv)
    [[ $(<stats) =~ batches:\ cpu\ [1-9][0-9]*,\ gpu\ [1-9] ]]
}
