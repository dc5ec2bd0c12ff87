#!/usr/bin/env bats
# Shards: --partial, --merge, --resume, --ahead and --like, and the files that pass between them.

# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # $ is a currency; each test sets its own shards; run sets stderr

load common

SAMPLES=$TESTS_DIR/state-v1
SAMPLE_REDUCE=(-G 'city,qty:n' -a count -a 'sum,var,min,last,median,mode,list:amount' -a xor:qty)
LATEST=$TESTS_DIR/state-v2
LATEST_REDUCE=(-G 'name:f,size:h' -a 'max:day' -a 'count,last:v')

setup() {
    common_setup
    : >0.csv
    rows 0 700 >1.csv
    rows 0 0 >2.csv
    rows 700 701 >3.csv
    rows 701 3000 >4.csv
    : >5.csv
    shards=({0..5}.csv)
}

# rows FIRST END: a header and those rows of one table.
rows() {
    awk -v first="$1" -v end="$2" 'BEGIN {
        print "id,key,run,amount,word"
        for (i = first; i < end; i++)
            printf "%d,%s%d,%d,%s,%s%d\n", i, (i % 3 ? "k" : "K with more words "), i * i % 41,
                int(i / 130) % 2, (i % 11 ? i * 37 % 101 - 50 "." i % 100 : ""),
                (i % 4 ? "w" : "a word of some length "), i * 7 % 13
    }'
}

partials() {
    states=()
    for shard in "${shards[@]}"; do
        "$@" --partial "$shard" >"$shard.state" || return
        states+=("$shard.state")
    done
}

# Each of these checks that the shards give what one process gives on the CPU.
merges() {
    "$@" --device cpu "${shards[@]}" >whole && partials "$@" || return
    "$@" --merge "${states[@]}" | cmp whole -
}

resumes() {
    local n before after
    "$@" --device cpu "${shards[@]}" >whole && partials "$@" || return
    for n in "${!shards[@]}"; do
        before=("${states[@]:0:n}") after=("${states[@]:n+1}")
        "$@" "${before[@]/#/--resume=}" "${after[@]/#/--ahead=}" "${shards[n]}" || echo failed
    done | cmp whole -
}

EVERY=(-a count -a offset -a 'sum,mean,sd,min,max,first,last,argmin,argmax,median,p90:amount'
    -a 'and,or,xor:id' -a 'nunique,mode,list:word' -a 'max:word:s' -a 'sum:(amount/7)')

@test "greduce-by-key: merged shards give one process's result, empty ones among them" {
    merges greduce-by-key -G key "${EVERY[@]}"
    merges greduce-by-key "${EVERY[@]}" -p2
    merges greduce-by-key -G word,key -f --order key -a mean:amount --to tsv
    merges greduce-by-key -G key --top 5 -a last:amount
    merges greduce-by-key -G run -a sum:id -a count --to npy --out-type f64
    merges greduce-by-key -G key "${EVERY[@]}" -S 64K
}

@test "greduce-by-key: a run goes on across shards" {
    merges greduce-by-key -G run --runs "${EVERY[@]}"
    merges greduce-by-key -G key --runs -a count -a offset
}

@test "greduce-by-key: shards that are all empty, or all headers" {
    shards=(0.csv 5.csv)
    merges greduce-by-key -a sum:amount
    merges greduce-by-key -a sum:1
    shards=(2.csv 2.csv)
    merges greduce-by-key -a count -a median:amount
    merges greduce-by-key -G key
}

@test "states merge into more state, and may come through one pipe" {
    job=(greduce-by-key -G key "${EVERY[@]}")
    merges "${job[@]}"
    cat "${states[@]}" | "${job[@]}" -m | cmp whole -
    "${job[@]}" -m --partial "${states[@]:0:2}" >left
    "${job[@]}" -m --partial "${states[@]:2}" >right
    "${job[@]}" -m --partial left right | cmp - <("${job[@]}" --partial "${shards[@]}")
}

@test "a state's bytes do not depend on how it was made" {
    for job in "greduce-by-key -G key ${EVERY[*]}" "greduce-by-key -G run --runs ${EVERY[*]}" \
        'gscan -r -G key -a sum,last:amount' 'grank -G key -k amount'; do
        read -ra job <<<"$job"
        "${job[@]}" --partial --device cpu 4.csv >expected
        "${job[@]}" --partial -S 64K --parallel=1 4.csv | cmp expected -
        GFILTERS_BATCH=300 "${job[@]}" --partial --parallel=3 < <(cat 4.csv) | cmp expected -
    done
}

@test "gscan: shards start from the totals of the others" {
    every=(-a 'sum,mean,min,max,first,last,count:amount' -a 'and,or,xor:id' -a 'max,last:word:s' -a count)
    resumes gscan -G key "${every[@]}" -a delta:amount
    resumes gscan "${every[@]}" -x --init 3
    resumes gscan -G key,run "${every[@]}" -r -x
    resumes gscan "${every[@]}" -r --init 0 --only
    resumes gscan -a sum:id --offsets
}

@test "grank: shards are ranked among the keys of the others" {
    resumes grank -k amount:r -a min,dense,ordinal,max,average,percent,cume,ntile7
    resumes grank -G key -k word:s -a ordinal,cume --limit 20 -S 64K
}

@test "gsort: sorted shards merge to one process's result" {
    merges gsort -k key -k amount:r
    merges gsort -k word -u --keep last --limit 9
    merges gsort -G run -k word -u --count --limit 4 --to tsv
    refuses '--partial does not go with --index' gsort -k key --index --partial 1.csv
    refuses --random-source gsort -R --partial 1.csv
}

@test "random jobs in shards match the model" {
    for family in reduce scan sort; do oracle shards $family 12; done
}

@test "random ranks in shards match SciPy" {
    need_scipy
    oracle shards rank 7
}

@test "binary shards" {
    for n in 1 3 4; do gscan -a last:id,run,amount --only --out-type u16,i8,f32 $n.csv >$n.bin; done
    shards=(0.csv {1,3,4}.bin)
    merges greduce-by-key -B u16,i8,f32 -G2 -a sum,var,min,median,mode:3,1
    merges gsort -B u16,i8,f32 -k3:r
    resumes gscan -B u16,i8,f32 -G2 -a sum,max:3
    resumes grank -B u16,i8,f32 -k3
    refuses '-B differs' grank -B u16,u8,f32 -k3 --resume 1.bin.state 3.bin
}

@test "the first shard's BOM, separator, line ends and decimal mark are the result's" {
    printf 'city;amount;qty\nOslo;4;1\nRome;1,5;1\n' >later.csv
    cp "$SAMPLES/shard.csv" first.csv
    shards=(first.csv later.csv) like=(--like first.csv)
    merges greduce-by-key -G city -a mean:amount "${like[@]}"
    resumes gscan -a mean:amount "${like[@]}"
    merges gsort -k amount "${like[@]}"

    printf 'city;amount;qty\nOslo;4;1\n' >later.csv
    partials greduce-by-key -G city -a mean:amount
    refuses 'another decimal mark; give every shard --decimal or --like' \
        greduce-by-key -G city -a mean:amount -m "${states[@]}"
}

@test "state from other options or under another header is refused" {
    greduce-by-key -G key -a sum:amount --partial 1.csv >state
    refuses 'state: the state was made with other options: by greduce-by-key -G 2 -a sum:4, and not greduce-by-key -G 2 -a max:4:n' \
        greduce-by-key -G key -a max:amount -m state
    refuses 'other options' greduce-by-key -G key -f -a sum:amount -m state
    refuses 'other options' greduce-by-key -G key -a sum:amount --na 0 -m state
    refuses 'other options' gscan -G key -a sum:amount --resume state 3.csv
    sed 1s/word/name/ 3.csv | greduce-by-key -G key -a sum:amount --partial >renamed
    refuses 'renamed: the shard differs from that of state: column 5 is "name", not "word"' \
        greduce-by-key -G key -a sum:amount -m state renamed
    assert_equal "$output" ''
}

@test "what cannot be done in shards is refused" {
    refuses prod greduce-by-key -a prod:id --partial 1.csv
    refuses prod gscan -a prod:id --partial 1.csv
    refuses --reset gscan -a sum:id --reset run --partial 1.csv
    refuses --runs gscan -G run --runs -a sum:id --partial 1.csv
    refuses 'use --to raw' grank -k id --only --to npy --partial 1.csv
}

@test "truncated, damaged and foreign state is refused" {
    job=(greduce-by-key -G id -a sum:amount)
    "${job[@]}" --partial 4.csv >state
    size=$(wc -c <state)
    for kept in 0 5 12 100 $((12 + 65544)) $((size - 1)); do
        head -c $kept state >short
        refuses 'short: the state is truncated' "${job[@]}" -m state short
        assert_equal "$output" ''
    done
    for place in 20 70000 $((size - 1)); do
        { head -c $place state && tail -c +$((place + 1)) state | head -c 1 | tr '\0-\377' '\1-\377\0' &&
            tail -c +$((place + 2)) state; } >changed
        refuses 'changed: the state is damaged' "${job[@]}" -m changed
    done
    refuses '4.csv: this is not state that --partial wrote' "${job[@]}" -m 4.csv
    refuses 'not state' "${job[@]}" -m <(cat state 4.csv)
    refuses 'of version 3' "${job[@]}" -m <(head -c 8 state && printf '\3' && tail -c +10 state)
    refuses 'damaged' "${job[@]}" -m <(head -c 8 state && printf '\1' && tail -c +10 state)
}

@test "content that is wrong under a right checksum never crashes a command" {
    "$PYTHON" "$SAMPLES/mutate.py" "$SAMPLES/greduce-by-key.state" greduce-by-key "${SAMPLE_REDUCE[@]}" -m
    "$PYTHON" "$SAMPLES/mutate.py" "$SAMPLES/gscan.state" gscan -G city -a sum,max:amount "$SAMPLES/shard.csv" --resume
    "$PYTHON" "$SAMPLES/mutate.py" "$SAMPLES/grank.state" grank -G city -k amount "$SAMPLES/shard.csv" --resume
    "$PYTHON" "$SAMPLES/mutate.py" "$LATEST/greduce-by-key.state" greduce-by-key "${LATEST_REDUCE[@]}" -m
}

# sample COMMAND OPTION...: the command can still write its stored sample, which is then `state`.
sample() {
    state=$SAMPLES/$1.state
    "$@" --partial=1 "$SAMPLES/shard.csv" | cmp "$state" -
}

@test "the samples of version 1 are read, and written again" {
    sample greduce-by-key "${SAMPLE_REDUCE[@]}"
    greduce-by-key "${SAMPLE_REDUCE[@]}" -m "$state" "$state" |
        cmp - <(greduce-by-key "${SAMPLE_REDUCE[@]}" "$SAMPLES"/shard.csv{,})
    printf 'city;amount;qty\r\nOslo;1;1\r\n' >next.csv
    sample gscan -G city -a sum,max:amount
    prints 'Oslo;1;1;123456789012345679,45;123456789012345678,25\r\n' \
        gscan -G city -a sum,max:amount --resume "$state" next.csv
    sample grank -G city -k amount
    prints 'Oslo;1;1;3\r\n' grank -G city -k amount --resume "$state" next.csv
}

@test "the samples of version 2 are read, and written again" {
    greduce-by-key "${LATEST_REDUCE[@]}" --partial "$SAMPLES/words.csv" | cmp "$LATEST/greduce-by-key.state" -
    greduce-by-key "${LATEST_REDUCE[@]}" -m "$LATEST/greduce-by-key.state" |
        cmp - <(greduce-by-key "${LATEST_REDUCE[@]}" "$SAMPLES/words.csv")
    grank -k name:f --partial "$SAMPLES/words.csv" | cmp "$LATEST/grank.state" -
    prints '5\n5\n1\n3\n' grank -k name:f --only --resume "$LATEST/grank.state" "$SAMPLES/words.csv"
}

# The expected results are those of gfilters 0.1.0, which wrote the states.
@test "a job that starts from state of version 1 reads values as that did" {
    job=(greduce-by-key -G 'name:f,size:h,day:t' -a 'count,last,list,sum:v') old=$SAMPLES/words-reduce.state
    "${job[@]}" --partial=1 "$SAMPLES/words.csv" | cmp "$old" -
    "${job[@]}" -m --partial "$old" | cmp "$old" -
    "${job[@]}" -m "$old" "$old" | sed -n 2,3p |
        prints 'Évry,900 KB,2024-01-02,2,NA,"NA,NA",\névry,2M,2023-05-01,2,4,"4,4",8\n' cat
    grank -k name:f --partial=1 "$SAMPLES/words.csv" | cmp "$SAMPLES/words-rank.state" -
    prints '5\n7\n1\n3\n' grank -k name:f --only --resume "$SAMPLES/words-rank.state" "$SAMPLES/words.csv"
    prints 'rank\n5\n7\n1\n3\n' grank -k name:f --only --ahead "$SAMPLES/words-rank.state" "$SAMPLES/words.csv"
    refuses 'make it again' greduce-by-key -G day:t --time-format %G-W%V --partial=1 "$SAMPLES/words.csv"
}

@test "version 1 state of an open range on lines still merges" {
    printf 'a b\na c\na b\n' >lines
    greduce-by-key -G1- --partial=1 lines | cmp "$SAMPLES/open-range.state" -
    prints 'a b 4\na c 2\n' greduce-by-key -G1- -m "$SAMPLES/open-range.state" "$SAMPLES/open-range.state"
}

@test "states of both versions merge where they mean the same, and else are refused" {
    old=$SAMPLES/words-count.state
    job=(greduce-by-key -G day -a 'count,last:v' -a sum:v)
    "${job[@]}" --partial "$SAMPLES/words.csv" >new
    refuses 'make the newer ones with --partial=1' "${job[@]}" -m "$old" new
    refuses 'make the newer ones with --partial=1' "${job[@]}" -m new "$old"
    job=(greduce-by-key -G day -a 'count,last:v:s' -a sum:v)
    "${job[@]}" --partial "$SAMPLES/words.csv" >new
    "${job[@]}" -m "$old" new | cmp - <("${job[@]}" "$SAMPLES"/words.csv{,})
    "${job[@]}" -m --partial "$old" new >both
    assert_equal "$(od -An -j8 -N1 -tu1 both | xargs)" 2
    "${job[@]}" -m both "$old" | cmp - <("${job[@]}" "$SAMPLES"/words.csv{,,})
}

@test "times, signs and missing words are known across shards" {
    printf 't,p,w\nNA,1,NA\n' >a.csv
    printf 't,p,w\n2024-10-27T02:10+01:00,$2,3\n' >b.csv
    printf 't,p,w\n2024-10-27 02:40,$3,NA\n' >c.csv
    shards=({a,b,c}.csv)
    merges greduce-by-key -a min,max:t -a sum:p -a last:w -p1 --time-zone Europe/Paris
    resumes gscan -a max,delta:t -a sum:p -a last:w --time-zone Europe/Paris
    refuses 'other options' gscan -a max,delta:t -a sum:p -a last:w --resume a.csv.state b.csv
    printf 't,p,w\n7,€4,US\n' >c.csv
    local pair
    for pair in 'max:t/does not go with the times' 'sum:p/another sign than the $' 'last:w/"NA" stands'; do
        partials greduce-by-key -a "${pair%/*}"
        refuses "${pair#*/}" greduce-by-key -a "${pair%/*}" -m "${states[@]}"
        assert_contains "$stderr" 'c.csv.state: column'
    done
    partials gscan -a sum:p
    refuses 'c.csv:2: column "p": "€4" has another sign' gscan -a sum:p --resume b.csv.state c.csv
}
