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

# Ends a test of the AVX-512 loops. Where they cannot run, it has checked only the others.
skip_unless_avx512_ran() {
    grep -qw avx512_vbmi2 /proc/cpuinfo || skip "needs AVX-512 with VBMI2"
    [[ ${GFILTERS_SIMD:-avx512} == avx512 ]] || skip "GFILTERS_SIMD rules out AVX-512"
}

@test "running sums of floats round alike, at ties and through cancellation" {
    draw wide 'r.normal(size=9000) * 2.0 ** r.integers(-60, 60, 9000)'
    draw ties 'np.append(2.0 ** 53, r.choice([-1, -.5, .5, 1, 2.0 ** -70, -2.0 ** -70], 9000))'
    draw cancelling 'np.repeat(r.normal(size=4500), 2) * np.tile([1, -1], 4500)'
    draw tiny 'r.normal(size=9000) * 1e-305'
    for file in wide ties cancelling tiny; do
        agrees_without_simd gscan -B f64 $file
    done
    skip_unless_avx512_ran
}

@test "floats add up as fractions do, over any number of limbs" {
    for bits in 0 20 50 80 110 140 170 200; do
        draw values "r.integers(-999, 999, 2000) * 2.0 ** r.integers(0, $bits + 1, 2000)"
        draw sums "np.array([float(s) for s in np.cumsum([int(v) for v in np.fromfile('values')], dtype=object)])"
        gscan -B f64 values | cmp sums -
        greduce-by-key -B f64 -a sum:1 values | cmp - <(tail -c 8 sums)
    done
    skip_unless_avx512_ran
}

@test "powers of floats are alike, over any number of limbs" {
    for bits in 0 20 50 110 200 430; do
        draw values "r.normal(size=4000) * 2.0 ** r.integers(-$bits, 1, 4000) * r.choice([1, 1, 1, 0, np.nan], 4000)"
        agrees_without_simd gscan -B f64,f64 -a var:1,2 values
        agrees_without_simd greduce-by-key -B f64,f64 -a sd,skew,kurt:1 -a cov:1,2 values
    done
    skip_unless_avx512_ran
}

@test "narrow floats add up alike, with zeros, subnormals and NaN among them" {
    for type in f16 f32; do
        draw values "(r.normal(size=9000) * r.choice([1, 0, 1e-6, 1e-42, np.nan], 9000,
            p=[.9, .07, .01, .01, .01])).astype('f$((${type:1} / 8))')"
        agrees_without_simd gscan -B $type values
        agrees_without_simd gscan -B $type,$type -x -r -a sum:2 values
    done
    skip_unless_avx512_ran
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
    skip_unless_avx512_ran
}

@test "products of long decimals are Python's, and missing where a factor is" {
    "$PYTHON" -c '
import decimal, random
decimal.getcontext().prec = 999
random.seed(7)
def number(digits):
    text = random.choice(["9" * digits, str(random.randrange(10**digits))])
    return random.choice(["", "NA"] + [sign + "0." + text.zfill(digits) for sign in ("", "-") * 4])
def product(*texts):
    value = 1
    for text in texts:
        value = None if value is None or text in ("", "NA") else value * decimal.Decimal(text)
    return "" if value is None else f"{value + 0:.250f}"
with open("table", "w") as table, open("products", "w") as products:
    print("n,a,b,c", file=table)
    for row in range(3000):
        a, b, c = number(2), number(36), number(140)
        print(row, a, b, c, sep=",", file=table)
        print(product(a, a), product(b, b), product(a, c), product(b, b, b), product(c, b), sep=",", file=products)'
    agrees_without_simd gscan -p 250 --select '(a*a),(b*b),(a*c),(b*b*b),(c*b)' table
    sed 1d expected | cmp products -
    agrees_without_simd gscan -a sum,count,min,max,sd:a,b table
    skip_unless_avx512_ran
}

@test "quoted fields are read as Python reads them, and bare rows and headers are still seen" {
    "$PYTHON" -c '
import csv, random
random.seed(7)
texts = ["a", "name", "x y", " x ", "a,b", "a\"b", "\"", "two\nlines", "!", "", "n" * 70]
rows = [[random.choice(texts[:-2] if row % 99 else texts), random.choice(texts), row] for row in range(6000)]
for name, quoting, end in ("all", csv.QUOTE_ALL, "\r\n"), ("text", csv.QUOTE_NONNUMERIC, "\n"):
    csv.writer(open(name, "w", newline=""), quoting=quoting, lineterminator=end).writerows([["name", "b", "c"]] + rows)
print(*(f"{len(a)},{len(b)},{c}" for a, b, c in rows), sep="\n", file=open("lengths", "w"))'
    for file in all text; do
        agrees_without_simd gscan --select '(coalesce(length(name), 0)),(coalesce(length(b), 0)),c' $file
        sed 1d expected | tr -d '\r' | cmp lengths -
        agrees_without_simd greduce-by-key -G b,name $file
        for line in '"","",""' ' "x" , y ,"3" ' 'name,"b",c' '"name","b","c"' '"a"x,b,1'; do
            { head -n 1 $file && printf '"n","b",1\n%.0s' {1..50} && echo "$line" && tail -n +2 $file; } >odd
            GFILTERS_SIMD=portable gscan -G name -a count --device cpu odd >expected 2>&1 || true
            { GFILTERS_SIMD=avx2 gscan -G name -a count odd 2>&1 || true; } | cmp expected -
            { gscan -G name -a count odd 2>&1 || true; } | cmp expected -
        done
    done
    skip_unless_avx512_ran
}

@test "fields between blanks are awk's, wherever they meet the ends of blocks" {
    awk 'BEGIN {
        srand(7)
        for (row = 0; row < 3000; row++) {
            for (k = 0; k < 40; k++)
                printf "%s%0" 1 + int(rand() ^ 9 * 70) "d", substr(" \t  ", 1, (k > 0) + int(rand() * 4)), rand() * 1000
            print substr(" \t", 1, row % 3) (row % 500 ? "" : "\n# a comment\n")
        }
    }' >table
    agrees_without_simd greduce-by-key -W --comment '#' -a sum:1- table
    awk '!/^#/ { for (k = 1; k <= NF; k++) sums[k] += $k }
        END { for (k = 1; k <= 40; k++) printf "%d%s", sums[k], k < 40 ? " " : "\n" }' table | cmp - expected
    # shellcheck disable=SC2016 # these are columns
    agrees_without_simd gscan -W --comment '#' --where '$2 > 500' --select 1,17,40 table
    awk '!/^#/ && $2 > 500 { print $1, $17, $40 }' table | cmp - <(grep -v '^#' expected)
    awk '!/^#/ { NF = NF ? 1 + NR % 40 : 0; print }' table >ragged
    agrees_without_simd gscan -W --pad -a count --select 1,17,count ragged
    awk 'NF { print $1, (NF < 17 ? "NA" : $17), ++count }' ragged | cmp - expected
    sed -i '1s/.*/a b c/' ragged
    # shellcheck disable=SC2016 # this is a column
    agrees_without_simd greduce-by-key -W -G 1- -a 'last:($NF)' ragged
    awk 'NF && !seen[$0]++ { print $0, $NF }' ragged | tr -s ' ' | cmp - <(tr -s ' ' <expected)
}

@test "rows that pass a filter have the same fields and keys" {
    awk 'BEGIN {
        srand(7); print "k,s,v"
        for (row = 0; row < 9000; row++)
            printf "%0" row % 4 "d,%s,%.2f%s\n", rand() * 50, (row > 6000 ? "\"a,b\"" : row % 97 ? "ab" : " c "), rand() * 100, (row > 3000 ? "\r" : "")
    }' >table
    agrees_without_simd greduce-by-key --where 'v >= 40' -G k:n,s -a count table
    awk -F, 'NR > 1 && $NF + 0 >= 40 { seen[$1 + 0, $2]++ } END { for (key in seen) print seen[key] }' table | sort |
        cmp - <(sed '1d; s/.*,//' expected | sort)
    agrees_without_simd greduce-by-key --where 'v >= 40' -G 'bin(v, 5)' -a argmin,max,last:k table
    skip_unless_avx512_ran
}

@test "doubles at full precision are read, squared and summed as fractions are" {
    "$PYTHON" -c '
import decimal, random
decimal.getcontext().prec = 99
random.seed(7)
for name, scale, places in ("long", 1e3, 14), ("small", 1e-3, 19), ("whole", 1e19, 0), ("mixed", 1e9, 9):
    texts = [f"{random.uniform(-scale, scale):.{places}f}" for _ in range(3000)]
    texts[1000::7] = [text[: random.randrange(4, 20)] for text in texts[1000::7]]
    values = [decimal.Decimal(text) for text in texts]
    print(*texts, sep="\n", file=open(name, "w"))
    print(f"{sum(values):.40f} {sum(v * v for v in values):.40f}", file=open(name + ".sums", "w"))'
    for file in long small whole mixed; do
        # shellcheck disable=SC2016 # these are columns
        agrees_without_simd greduce-by-key -p 40 -a 'sum:1,($1*$1)' $file
        tr '\t' ' ' <expected | cmp $file.sums -
    done
    skip_unless_avx512_ran
}

@test "numbers with exponents are read as Python's decimals are, or refused" {
    "$PYTHON" -c '
import decimal, random
decimal.getcontext().prec = 9999
random.seed(7)
def spelling(odd):
    digits = f"{random.uniform(-20, 20) * (random.random() > .05):.{random.choice([0, 1, 3, 6, 12, 17, 17 + 9 * odd])}f}"
    power = str(random.choice([0, 5, 12, 307, 970])).zfill(random.randrange(4 + odd))
    return digits + random.choice("eE") + random.choice(["", "-", "+"]) + power
texts = [spelling(i % 500 == 0) if i // 100 % 4 else str(i) for i in range(6000)]
print(*texts, sep="\n", file=open("numbers", "w"))
print(*(f"{decimal.Decimal(text) + 0:.1000f}" for text in texts), sep="\n", file=open("values", "w"))'
    agrees_without_simd gscan --window 1 -p 1000 numbers
    cmp expected values
    tr . , <numbers >commas
    agrees_without_simd gscan -t';' --decimal , -p 9 -a sum,min:1 commas
    for text in e5 -e5 .e5 1e 1e- 1e+-2 1e2.0 1e2e2 1ee2 1e2+ 1d2; do
        sed "150s/.*/$text/" numbers >bad
        GFILTERS_SIMD=avx2 refuses ':150:' greduce-by-key -a sum:1 bad
        refuses ':150:' greduce-by-key -a sum:1 bad
    done
    skip_unless_avx512_ran
}

@test "seconds since 1970 are spelt as their dates, through every kind of year" {
    "$PYTHON" -c '
import datetime, random
random.seed(7)
seconds = [day * 86400 + random.randrange(86400) for day in range(1200, 160000)]
seconds += [random.randrange(10**8, 253402300800) for _ in range(9000)] + [253402300799] * 20
dates = (datetime.date(1970, 1, 1) + datetime.timedelta(second // 86400) for second in seconds)
print(*seconds, sep="\n", file=open("seconds", "w"))
print(*(f"{date} {date:%Y-%m} {date:%Y}" for date in dates), sep="\n", file=open("dates", "w"))'
    # shellcheck disable=SC2016 # these are columns
    agrees_without_simd gscan --select 'bin($1, 1d),bin($1, 1mo),bin($1, 1y)' seconds
    cmp expected dates
    skip_unless_avx512_ran
}

@test "ISO times are read and binned as Python's are, or refused" {
    "$PYTHON" -c '
import datetime, random
random.seed(7)
with open("times", "w") as times, open("bins", "w") as bins:
    print("t", file=times)
    for i in range(20000):
        day = random.randrange(*random.choice([(1, 3652060), (719000, 740000), (719000, 740000)][i // 500 % 3 :]))
        form = "%m-%d" + ["", "T%H:%M:%S", " %H:%M:%S", "T%H:%M:%SZ"][i // 2000 % 4 if i < 16000 else i % 4]
        t = datetime.datetime.fromordinal(day) + datetime.timedelta(0, random.randrange(86400) * (len(form) > 5))
        print(f"{t.year:04}-{t:{form}}", file=times)
        s = (t - datetime.datetime(1970, 1, 1)) // datetime.timedelta(0, 1)
        print(s, s - s % 2, s - s % 300, s - s % 28800, s - s % 86400, s - s % 86400 - (t.day - 1) * 86400, sep=",", file=bins)'
    agrees_without_simd gscan times --to csv --select "epoch(t)$(printf ',epoch(bin(t, %s))' 2s 5m 8h 1d 1mo)"
    sed 1d expected | cmp bins -
    for text in 2023-02-29 2024-04-31 2024-13-01 2024-00-10 2024-01-00 2024-01-1x 2024-01-10T25:00:00 \
        2024-01-10T10:60:00 2024-01-10T10:00:61 2024-01-10x10:00:00 2024-01-10T10:00:00x; do
        sed "150s/.*/$text/" times >bad
        GFILTERS_SIMD=avx2 refuses ':150:' gscan bad --select 'epoch(t)'
        refuses ':150:' gscan bad --select 'epoch(t)'
    done
    skip_unless_avx512_ran
}

@test "sums and differences of either sign are printed as Python's decimals are, beside text" {
    "$PYTHON" -c '
import csv, decimal, random
decimal.getcontext().prec = 99
random.seed(7)
def number(digits, places):
    units = random.choice([0, 1, 10 ** (digits + places) - 1, random.randrange(10 ** (digits + places))])
    return decimal.Decimal(units * random.choice([1, -1])).scaleb(-random.choice([0, places]) * (units < 10**digits) - places * (units >= 10**digits))
for name, digits, places in ("a", 3, 0), ("b", 9, 0), ("c", 5, 2), ("d", 9, 9), ("e", 13, 4), ("f", 17, 9):
    table, sums = (csv.writer(open(file, "w"), lineterminator="\n") for file in (name, name + ".sums"))
    table.writerow(["s", "x", "y"])
    total = 0
    for row in range(3000):
        text = random.choice(["a", "New York", "\u00e9" * 8, "b" * 17, "c" * 70, ""] + ["a,b", "a\"b"] * (row % 40 == 0))
        x, y = number(digits, places), number(digits, places)
        total += x
        y = y if row % 50 else None
        table.writerow([text, f"{x:f}", "" if y is None else f"{y:f}"])
        sums.writerow([text, row + 1, f"{total:f}"] + ["" if y is None else f"{x + sign * y:f}" for sign in (1, -1)])'
    for file in a b c d e f; do
        agrees_without_simd gscan -a count -a sum:x=t --select 's,count,t,(x+y),(x-y)' $file
        sed 1d expected | cmp $file.sums -
        agrees_without_simd gscan -G s -x -a sum,max:y --having 'x > 0' $file
        agrees_without_simd gscan -G s -k x --range 100 -a sum:y -a count $file
        agrees_without_simd greduce-by-key -G x -a median,p10,argmax:y $file
    done
    skip_unless_avx512_ran
}

@test "bins, remainders and roundings are those of Python's fractions" {
    "$PYTHON" -c '
import fractions, math, random
random.seed(7)
def number(digits):
    units = random.choice([1, 5 * 10 ** random.randrange(digits), 10**digits - 1, random.randrange(1, 10**digits)])
    return random.choice(["", "-"]) + f"{units // 10**9}.{units % 10**9:09}"
def spelt(x):
    return "-" * (x < 0) + f"{int(abs(x))}.{int(abs(x) % 1 * 10**9):09}"
for digits in 9, 12, 18:
    with open(f"{digits}", "w") as table, open(f"{digits}.results", "w") as results:
        print("x,y", file=table)
        for _ in range(3000):
            texts = number(digits), number(digits)
            x, y = map(fractions.Fraction, texts)
            sign = 1 if x > 0 else -1
            print(*texts, sep=",", file=table)
            print(*map(spelt, (sign * (abs(x) % abs(y)), x - x % 250, x - x % fractions.Fraction("0.25"), math.ceil(x),
                sign * fractions.Fraction(math.floor(abs(x) * 100 + fractions.Fraction(1, 2)), 100))), sep=",", file=results)'
    for file in 9 12 18; do
        agrees_without_simd gscan -p 9 --select '(x % y),bin(x, 250),bin(x, 0.25),ceil(x),round(x, 2)' $file
        sed 1d expected | cmp $file.results -
        agrees_without_simd gscan --select '(x % y),bin(x, 250),(floor(x) % 7),round(x, 2)' $file
    done
    skip_unless_avx512_ran
}

@test "comparisons with a constant agree with Python's" {
    "$PYTHON" -c '
import decimal, random
random.seed(7)
with open("table", "w") as table, open("truths", "w") as truths:
    for _ in range(9000):
        number = f"{random.choice([2.5, -2.5, 0, random.uniform(-4, 4)]):.{random.randrange(9)}f}"
        text = random.choice(["", "abababa"]) + "".join(random.choices("ab\u00e9", k=random.randrange(1, 3)))
        x, s = decimal.Decimal(number), text.encode()
        print(number, text, file=table)
        print(*map(int, (x < 2.5, x >= -2.5, x == 0, x != 2, x <= 30, s < b"b", s > b"ab", s == b"abababab", s <= b"abababab")), file=truths)'
    # shellcheck disable=SC2016 # these are columns
    agrees_without_simd gscan table --select '($1 < 2.5),($1 >= -2.500),($1 = 0),($1 != 2),($1 <= 3e1)' \
        --select '($2 < "b"),($2 > "ab"),($2 = "abababab"),($2 <= "abababab")'
    cmp expected truths
    skip_unless_avx512_ran
}

# An odd value sends its neighbours to the shared step, so equal keys are made both ways.
@test "numbers of every length and spelling sort as Python's decimals do, beside text" {
    "$PYTHON" -c '
import decimal, random
random.seed(7)
def number(digits):
    text = str(random.choice([0, 1, 7, 10**digits - 1, random.randrange(10**digits)])).zfill(random.randrange(4))
    point = random.randrange(len(text) + 1)
    return random.choice(["", "-"]) + random.choice([text, text[:point] + "." + text[point:] + "0"])
rows = []
for digits in range(1, 16):
    pool = [number(digits) for _ in range(60)]
    for i in range(1500):
        odd = random.random() < .02
        text = random.choice(["b", "ab", "a" * 15, "a" * 16, "a" * 40] + ["a\1"] * odd)
        rows.append((random.choice(pool) + "e0" * odd, text, str(len(rows))))
def save(name, rows):
    print(*map(",".join, rows), sep="\n", file=open(name, "w"))
value = lambda row: decimal.Decimal(row[0])
save("table", rows)
save("by-number", sorted(rows, key=value))
save("by-both", sorted(sorted(rows, key=value, reverse=True), key=lambda row: row[1]))'
    sed -i '1i x,name,place' table by-number by-both
    agrees_without_simd gsort -k x table
    cmp expected by-number
    agrees_without_simd gsort -k name -k x:nr table
    cmp expected by-both
    agrees_without_simd gsort -G x -k name:r --limit 2 table
    agrees_without_simd grank -G name -k x -a dense table
    skip_unless_avx512_ran
}

@test "short windows of sums are alike for any number of words in a state" {
    awk 'BEGIN {
        srand(7)
        for (i = 0; i < 9000; i++)
            printf "k%d,%d,%s\n", rand() * 300, rand() * 99, (i % 701 ? (i % 11 ? sprintf("%." i % 4 "f", rand() * 2e9 - 1e9) : "") : "inf")
    }' >table
    for results in count sum:2 sum:3 mean:3 'sum,mean:2,3,(1)'; do
        agrees_without_simd gscan -t, -G1 --window 8 -a $results table
        agrees_without_simd gscan -t, -x --window 3 -a $results table
    done
    skip_unless_avx512_ran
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
    skip_unless_avx512_ran
}

@test "words from a pipe outgrow their room, and are all sorted" {
    draw words 'r.integers(0, 2**64, 3000000, "u8")'
    draw sorted "np.sort(np.fromfile('words', 'u8'))"
    cat <words | GFILTERS_BATCH=65536 gsort -B u64 | cmp sorted -
}

@test "keys that end within, at or just past a sorted word keep their order" {
    for width in 4 6 7 8; do
        awk -v width=$width 'BEGIN {
            srand(7)
            for (i = 0; i < 150000; i++) {
                key = i % 50 ? sprintf("%04x%04x", rand() * 65536, rand() * 65536) : key
                print substr(key, 1, width - i % 2), i
            }
        }' >lines
        LC_ALL=C gsort -s -k1,1 lines | cmp - <(LC_ALL=C sort -s -k1,1 lines)
    done
}
