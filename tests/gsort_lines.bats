#!/usr/bin/env bats
# The orders that gsort gives to lines.

load common
load locales
load preload

# orders 'LINE|LINE...' OPTION...: the lines, in order as given, come back so from their reverse.
orders() {
    tr '|' '\n' <<<"$1" | tac >reversed
    prints "${1//|/\\n}\n" gsort "${@:2}" reversed
}

matches_gnu_sort() {
    need_gnu_sort
    "$PYTHON" "$TESTS_DIR/differential_sort.py" "$GNU_SORT" "$1"
}

@test "-n is exact at any length, and reads no exponent or plus sign" {
    local long
    long=$(printf '9%.0s' {1..80})
    orders "-${long}1|-${long}0|-1.5|+7|x|0.$long|1e9|2|18446744073709551616|${long}0.1|${long}0.2" -n
}

@test "-g puts text, then NaN, before numbers, and ties what rounds to one long double" {
    orders 'x|nan|-inf|-1e400|1e-400|0x10|1e3|inf' -g
    prints '1\n' gsort -gu <<<$'1\n1.00000000000000000000000000000000000000001\n0x1p0'
}

@test "-h goes by sign, then unit, then value" {
    orders '-1G|-2K|0M|2000|1k|1023M|1G|1R|1Q' -h
}

@test "-M and -V" {
    orders 'none|jan|  FEB|December' -M
    orders '.|..|.d3|.d20|1~|1|1.2|1.10|az|a%|a-8.txt|a-8.2.txt' -V
}

@test "a key's r leaves the last resort alone, and any modifier cancels the global ones" {
    orders 'a 2|b 2|a 1' -k2,2nr
    orders 'b 1|a 1|a 2' -r -k2,2n
}

@test "-R keeps equal keys together, and repeats for one random source" {
    seq 1000 | awk '{ print $1 % 50, $1 }' >in
    seq 100 >seed
    seq 7 100 >other-seed
    gsort -k1,1R --random-source seed in >first
    assert_equal "$(cut -d' ' -f1 first | uniq | wc -l)" 50
    gsort -k2,2n first | cmp - in
    gsort -k1,1R --random-source seed in | cmp - first
    [[ $(gsort -k1,1R --random-source other-seed in) != "$(<first)" ]]
    [[ $(gsort -R in) != "$(gsort -R in)" ]]
}

@test "the locale decides collation, the marks in numbers and the names of months" {
    need_locale de_DE.UTF-8
    orders 'a|A|ä|b|B|Straße|Strasser|z' --locale de_DE.UTF-8
    export LC_ALL=de_DE.UTF-8
    orders 'a|A|ä|b|B|Straße|Strasser|z'
    orders '1,25|1,5|999|1.000' -n
    orders 'Mär|Mai|Okt|Dez' -M
}

@test "collation is strcoll's, in any script" {
    for name in en_US.UTF-8 cs_CZ.UTF-8; do
        need_locale "$name"
        "$PYTHON" "$TESTS_DIR/collation_check.py" "$name"
    done
}

# Lines of some hundred bytes that differ early, late, only in case or punctuation, or not at all.
long_lines() {
    "$PYTHON" - <<'END'
import random, sys
rng = random.Random(18)
words = "a ch c h cz Ab ab é e ß ss 12 1.2 - ... я 中 z".split()
def text(count): return " ".join(rng.choices(words, k=count))
stems = [text(rng.choice((1, 12, 16, 20, 150))) for _ in range(40)] + ["-" * 400] + [text(90)] * 30
lines = [rng.choice(stems) + " " + text(rng.choice((0, 2, 80))) for _ in range(2500)]
lines += [text(rng.randrange(200)) for _ in range(1000)] + [x.upper() for x in lines[:300]]
rng.shuffle(lines)
sys.stdout.buffer.write("".join(x + "\n" for x in [text(150), *lines]).encode())
END
}

@test "long lines collate by whole keys, however far they agree" {
    need_locale cs_CZ.UTF-8
    long_lines >long
    for options in '' -u -r '-s -f' '-d -u' '-k2' '-s -k1,1 -k9r' '-k1,1n'; do
        read -ra options <<<"$options"
        LC_ALL=cs_CZ.UTF-8 sort "${options[@]}" long >expected
        LC_ALL=cs_CZ.UTF-8 gsort "${options[@]}" --parallel=16 long | cmp expected -
        LC_ALL=cs_CZ.UTF-8 gsort "${options[@]}" -S 200K <long | cmp expected -
        LC_ALL=cs_CZ.UTF-8 GFILTERS_BATCH=4096 gsort "${options[@]}" -c expected
    done
    printf '%0900d%s\n' 0 a 0 B 0 b >late
    LC_ALL=cs_CZ.UTF-8 run -1 gsort -c late
    assert_contains "$output" 'late:3: disorder'
}

@test "long lines are merged and limited by whole keys too" {
    need_locale cs_CZ.UTF-8
    long_lines >long
    split -n r/5 long part
    for options in '' -u '-r -f' '-s -k2'; do
        read -ra options <<<"$options"
        LC_ALL=cs_CZ.UTF-8 sort "${options[@]}" long >sorted
        for limit in 1 700; do
            LC_ALL=cs_CZ.UTF-8 gsort "${options[@]}" --limit $limit -S 200K long | cmp <(head -n $limit sorted) -
        done
        # The parts are out of order at first, and then sorted by other options and by these.
        for part in parta?; do
            LC_ALL=cs_CZ.UTF-8 sort -m "${options[@]}" parta? >expected
            LC_ALL=cs_CZ.UTF-8 gsort -m "${options[@]}" -S 2M parta? | cmp expected -
            LC_ALL=cs_CZ.UTF-8 sort "${options[@]}" -o "$part" "$part"
        done
        LC_ALL=cs_CZ.UTF-8 gsort -m "${options[@]}" --parallel=16 parta? |
            cmp <(LC_ALL=cs_CZ.UTF-8 sort -m "${options[@]}" parta?) -
    done
}

@test "a strcoll that departs from the C library's tables stops a sort that collates" {
    need_locale en_US.UTF-8
    printf 'w,n\na,1\nB,2\n' >table
    LC_ALL=en_US.UTF-8 refuses LC_ALL=C preloaded byte_strcoll gsort table
    assert_equal "$output" ''
    refuses --locale preloaded byte_strcoll gsort -k w --locale en_US.UTF-8 table
    prints 'B,2\na,1\nw,n\n' preloaded byte_strcoll gsort table
}

@test "collation passes its proof in other encodings, and with unusual rules" {
    for name in fr_CA.ISO-8859-1 ja_JP.EUC-JP th_TH.TIS-620; do
        need_locale "$name"
        LC_ALL=$name prints 'a\nb\n' gsort <<<$'b\na'
    done
}

@test "random options match GNU sort in the C locale" {
    matches_gnu_sort C
}

@test "random options match GNU sort in C.UTF-8" {
    matches_gnu_sort C.UTF-8
}

@test "random options match GNU sort in en_US.UTF-8" {
    need_locale en_US.UTF-8
    matches_gnu_sort en_US.UTF-8
}

@test "random options match GNU sort in de_DE.UTF-8" {
    need_locale de_DE.UTF-8
    matches_gnu_sort de_DE.UTF-8
}
