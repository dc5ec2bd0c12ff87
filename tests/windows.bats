#!/usr/bin/env bats
# gscan's -k, --window, --range, --whole, --min-count, lag and lead.

# shellcheck disable=SC2016 # $1 in an expression is a column
# shellcheck disable=SC2086 # a job is a list of words
# shellcheck disable=SC2154 # bats' run sets stderr

load common

JOBS=(
    '-G key --window 5 -a sum,max,sd:amount -a lag3,last:note'
    '--window 300 -x -a mean,min:amount -a first:note'
    '--window 12 -a sum,max:amount -a lag5,first:note'
    '-a sum:amount -a lag2:note'
    '-G key -k day:r -a sum,delta:amount -a lead,last:note'
    '-k day --range 20 -a mean,max:amount -a count'
    '-r --window 2000 -a sum,min:amount'
    '-G key --whole -a sum,argmax:amount=total,at -a max:note:s -a (amount*2-total)=odd'
    '-G day --whole -a median,argmin:amount -a mode:note'
)

setup_file() {
    export TABLE=$BATS_FILE_TMPDIR/table.csv
    awk 'BEGIN {
        print "key,day,amount,note"
        for (i = 1; i <= 12000; i++)
            if (i % 1000 == 0)
                print ",,,"
            else
                printf "k%d,%d,%d.%02d%s,\"a note, of some length: %d\"\n", i * i % 2003, i * 37 % 400,
                    i * 7919 % 2003 - 900, i % 100, i == 7001 ? "e-40" : "", i % 313
    }' >"$TABLE"
}

# column EXPECTED VALUES OPTION...: the results for a line of each value; "-" stands for none.
column() {
    assert_equal "$(printf '%s\n' $2 | gscan --only "${@:3}" | sed 's/^$/-/; s/^NA$/-/' | paste -sd ' ')" "$1"
}

use_fake_gpu() {
    export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so GFILTERS_DEVICE=gpu
    [[ -f $GFILTERS_BACKEND ]] || skip "needs fake-gpu.so, which make check builds"
}

@test "windows over text agree with SQL and exact arithmetic" { oracle windows text 120; }
@test "windows over binary records agree with SQL and exact arithmetic" { oracle windows binary 40; }

@test "windows agree with SQL on a stand-in GPU" {
    use_fake_gpu
    GFILTERS_TEST_SEED=gpu$GFILTERS_TEST_SEED oracle windows text 40
}

@test "the bytes do not depend on threads, batches or memory" {
    for job in "${JOBS[@]}"; do
        gscan $job --device cpu --parallel=1 "$TABLE" >expected
        GFILTERS_BATCH=4096 gscan $job --parallel=16 "$TABLE" | cmp - expected || fail "$job"
        gscan $job -S 100K --parallel=3 <"$TABLE" | cmp - expected || fail "$job -S 100K"
    done
}

@test "a card that is too small gives the same bytes" {
    [[ $GFILTERS_DEVICE == gpu ]] || use_fake_gpu
    for job in "${JOBS[@]}"; do
        gscan $job --device cpu "$TABLE" >expected
        GFILTERS_GPU_MEMORY=600000 gscan $job "$TABLE" | cmp - expected || fail "$job"
    done
}

@test "a huge or infinite value stops mattering once it has left the window" {
    for order in '' -k2; do
        for width in 2 9; do
            { printf '%s 0\n' inf 1e300 1e-30 && yes '0.1 0' | head -n $width; } >values
            assert_equal "$(gscan $order --window $width -a sum,max:1 --only values | tail -n 1)" "0.$width 0.1"
        done
    done
}

@test "lag and lead keep the spelling, missing or not, and -r swaps them" {
    prints 'v,v_lag,v_lead2\n007,,x\nNA,007,\nx,NA,1e3\n"",x,\n1e3,,\n' \
        gscan --csv -a lag,lead2:v <<<$'v\n007\nNA\nx\n""\n1e3'
    column '2 3 -' '1 2 3' -r -a lag
    column '- - -' '1 2 3' -a lag18446744073709551615
}

@test "--min-count also serves a running scan, in either direction" {
    column '- - 3 6' '1 NA 2 3' --min-count 2
    column '6 5 - -' '1 2 NA 3' -r --min-count 2
}

@test "-k takes --init, --reset, prod and delta" {
    column '16 11 13' '3 1 2' -k1 -a sum:1 --init 10
    column '6 1 2' '3 1 2' -k1 -a prod:1
    column '2 - 1' '4 1 2' -k1 -a delta:1
    column '7 1 3 3' '4 1 3 2' -k1 -a sum:1 --reset '($1 = 3)'
}

@test "a range of months follows the calendar, and one of days the zone" {
    column '1 2 2 4' '2025-02-28T06:00 2025-02-28T18:00 2025-03-30T12:00 2025-03-31T01:00' \
        -k1 --range 1mo -a count
    [[ -e /usr/share/zoneinfo/Europe/Oslo ]] || skip "needs the system's zone data"
    column '1 1' '2025-03-29T11:30 2025-03-30T12:00' -k1 --range 1d -a count --time-zone Europe/Oslo
    column '1 2' '2025-03-29T11:30 2025-03-30T12:00' -k1 --range 24h -a count --time-zone Europe/Oslo
    column '2 1' '02/01/2025 01/01/2025' -k1 --range 2d -a count --time-format %d/%m/%Y
}

@test "a range is exact for long numbers, and infinite keys have only their ties" {
    column '1 2 2' '10000000000000000000000.1 10000000000000000000000.2 10000000000000000000000.3' \
        -k1 --range 0.2 -a count
    column '2 1 2 1' 'inf 5 inf -inf' -k1 --range 1e300 -a count
}

@test "bare rows and comments stay in place, and are in no window" {
    for order in '' '-k k'; do
        prints 'k,v,s,l\na,1,1,\n,,,\n#c\nb,2,3,1\nc,4,6,2\n' \
            gscan $order --comment '#' --window 2 -a sum,lag:v=s,l <<<$'k,v\na,1\n,\n#c\nb,2\nc,4'
    done
}

@test "a NumPy array goes in and comes out" {
    "$PYTHON" -c 'import numpy' 2>/dev/null || skip "needs NumPy; set PYTHON"
    "$PYTHON" -c 'import numpy as np; np.save("in.npy", np.arange(9000.0) * 7919 % 1000)'
    gscan --npy --window 50 -a max in.npy -o max.npy
    gscan --npy --whole -a median in.npy -o median.npy
    "$PYTHON" -c '
import numpy as np
x = np.load("in.npy")
assert (np.load("max.npy")[49:] == np.lib.stride_tricks.sliding_window_view(x, 50).max(1)).all()
assert (np.load("median.npy") == np.full(9000, np.median(x))).all()'
}

@test "--window and lag answer each line as it arrives" {
    local line
    mkfifo requests replies
    timeout 60 gscan -G1 --window 2 -a sum,lag:2 <requests >replies 3>&- &
    exec 7>requests 8<replies
    for turn in 'a 1:1 NA' 'b 5:5 NA' 'a 2:3 1' 'a 4:6 2'; do
        echo "${turn%:*}" >&7
        read -r -t 20 line <&8
        assert_equal "$line" "${turn/:/ }"
    done
    exec 7>&-
    wait $!
}

@test "long texts outlive the clearing of those that have left their windows" {
    awk 'BEGIN { for (i = 0; i < 12000; i++) printf "%d %01000d\n", i % 3, i }' >notes
    awk '{ print (NR > 6 ? seen[NR - 6] : "NA"), (NR > 3 ? seen[NR - 3] : $2); seen[NR] = $2 }' notes >expected
    GFILTERS_BATCH=65536 gscan -G1 --window 2 -a lag2,first:2 --only --parallel=4 notes | cmp - expected
}

@test "a bad record or result is told with its line" {
    printf 'k,v\nb,1\na,inf\na,-inf\nb,0\n' >t.csv
    refuses 't.csv:4: column "v_sum": the result is not a number' gscan -G k -k k -a sum:v t.csv
    refuses 't.csv:3: column "v_sum": the result is not a number' gscan -G k --whole -a sum:v t.csv
    assert_equal "$output" ''
    refuses 't.csv:2: column "k"' gscan -k k --range 1 -a count t.csv
    refuses 't.csv:2: column "k"' gscan -k k --range 1d -a count t.csv
    refuses 't.csv:5: ' gscan -G k --whole -a min:v=least -a '(1/(least+v))' --having "k = 'b'" t.csv
    assert_contains "$stderr" 'division by zero'
}

@test "what makes no sense is refused" {
    printf 'k,t,v\na,2025-01-01,1\n' >t.csv
    refuses '--range needs -k' gscan --range 5 -a sum:v t.csv
    refuses 'just one -k' gscan -k k,v --range 5 -a sum:v t.csv
    refuses 'give a duration' gscan -k t:t --range 5 -a sum:v t.csv
    refuses 'needs a duration such as 7d' gscan -k t --range 7 -a sum:v t.csv
    refuses 'grank gives ranks' gscan -k t -a rank t.csv
    refuses 'as a number or a time' gscan -k t:s --range 5d -a sum:v t.csv
    for width in 0 -1 0d 5x inf '1+1' ''; do
        refuses 'neither a number above 0 nor a duration' gscan -k v --range="$width" -a sum:v t.csv
    done
    refuses 'use -k and --range' gscan --window 5m -a sum:v t.csv
    refuses 'from 1' gscan --window 0 -a sum:v t.csv
    refuses 'from 1' gscan -a lag0:v t.csv
    refuses 'every result would be empty' gscan --window 2 --min-count 3 -a sum:v t.csv
    refuses '--whole gives' gscan -a median:v t.csv
    for options in '--window 2 --whole' '--window 2 -a prod:v' '--whole -x' '--whole -a lag:v' '--window 2 --init 1' \
        '-a lag:v --reset v' '-G k --runs -k t' '-k t --offsets' '--window 2 --partial'; do
        refuses 'does not go with' gscan $options -a sum:v t.csv
    done
}

@test "windows keep within -S" {
    (ulimit -v 100000 && gscan --device cpu </dev/null) 2>/dev/null || skip "a sanitizer takes memory of its own"
    awk 'BEGIN { for (i = 0; i < 500009; i++) print i * 7919 % 500009 }' >numbers
    awk '{ print $1, ($1 < 3 ? $1 + 1 : 3) }' numbers >-k1
    sed 's/$/ 1/' numbers >-G1
    for job in '-k1 --range 3' '-G1 --whole'; do
        gscan $job -a count --device cpu -S 16M --parallel=4 --stats numbers 2>stats | cmp - "./${job%% *}"
        awk '/^peak memory/ { fits = $3 <= 17.6 } END { exit !fits }' stats || fail "$job" "$(<stats)"
    done
}

@test "input that is sorted by key leaves only its windows in memory" {
    awk 'BEGIN { for (i = 0; i < 400000; i++) print int(i / 500) % 400, i }' >sorted
    for width in 3 12; do
        awk -v n=$width '{ k = $1 " " count[$1]++; seen[k] = $2; sum[$1] += $2 - seen[$1 " " count[$1] - n - 1]
            print sum[$1], (count[$1] > 2 ? seen[$1 " " count[$1] - 3] : "NA") }' OFMT=%.0f sorted >expected
        GFILTERS_BATCH=32768 gscan -G1 --window $width -a sum,lag2:2 --only sorted | cmp - expected
    done
    (ulimit -v 100000 && gscan --device cpu </dev/null) 2>/dev/null || return 0
    gscan -G2 --window 3 -a sum,max:1 --device cpu --parallel=1 --stats \
        <(seq 2000000 | awk '{ print $1, int($1 / 1000) }') 2>stats >/dev/null
    awk '/^peak memory/ { fits = $3 <= 64 } END { exit !fits }' stats || fail "$(<stats)"
}
