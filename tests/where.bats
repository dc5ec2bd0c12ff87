#!/usr/bin/env bats
# --where, and expressions as keys. A job must give what it gives on the rows that awk lets through,
# or with a column that awk has computed.

# shellcheck disable=SC2016 # $1 is a column
# shellcheck disable=SC2030,SC2031 # each test has its own environment
# shellcheck disable=SC2086 # a job is a list of words

load common

JOBS=(
    'gsort -k amount:r'
    'gsort -u --count -k key'
    'gsort -G few -k amount --limit 9'
    'grank -G few -k amount -a min,cume'
    'grank -k amount --limit 300'
    'gscan -G key -a sum,count:amount -a last:word'
    'gscan -r -G id -a sum:amount'
    'gscan -x -G few --runs -a max:amount'
    'greduce-by-key -G key -a count -a sum,sd,first:amount'
    'greduce-by-key -G few -a median:amount -a mode,list:word'
    'greduce-by-key -G few --runs -a sum,p90:amount'
)

# Long stretches pass whole, and others not at all.
WHERE=(--where 'amount > -200' --where '(id < 1500) + (id >= 3000)')
PASSES='$4 != "" && $4 > -200 && ($1 < 1500 || $1 >= 3000)'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    awk 'BEGIN {
        print "id,key,few,amount,word"
        for (i = 0; i < 6000; i++)
            printf "%d,k%d,%d,%s,%s%d\n", i, i * i % 1009, i / 37 % 4,
                (i % 19 ? i * 7919 % 2003 - 900 "." i % 10 : ""), (i % 5 ? "w" : "a word of some length "), i % 313
    }' >table.csv
    awk -F, "NR == 1 || $PASSES" table.csv >kept.csv
}

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR"/*.csv .
}

# all_filter OPTION...: with these options, every job gives its result on the rows that awk kept.
all_filter() {
    for job in "${JOBS[@]}"; do
        GFILTERS_BATCH='' $job --device cpu kept.csv >expected || return
        $job "${WHERE[@]}" "$@" < <(cat table.csv) | cmp expected - || fail "$job $*" || return
    done
}

@test "tables: every kind of job sees only the rows that pass" {
    all_filter
}

@test "batch sizes and threads do not change the bytes" {
    GFILTERS_BATCH=700 all_filter --device cpu --parallel=1
    GFILTERS_BATCH=5000 all_filter --parallel=5
}

@test "nor does spilling" {
    all_filter -S 64K --parallel=3
    for job in "${JOBS[@]:0:1}" "${JOBS[3]}" "${JOBS[6]}" "${JOBS[9]}"; do
        refuses missing-folder $job "${WHERE[@]}" --device cpu -S 64K -T missing-folder table.csv
    done
}

@test "nor does a device with memory of its own" {
    export GFILTERS_BACKEND=$GFILTERS_BUILD/fake-gpu.so
    [[ -f $GFILTERS_BACKEND ]] || skip "needs fake-gpu.so, which make check builds"
    all_filter --device gpu
    JOBS=("${JOBS[3]}" "${JOBS[5]}" "${JOBS[9]}")
    GFILTERS_GPU_MEMORY=4000000 all_filter --device gpu
    refuses table.csv:1502 gsort --device gpu -k id --where '1 / (id - 1500)' table.csv
}

@test "lines" {
    sed '1d; /,,/d; s/,/ /g' table.csv >lines
    awk '$4 > 500' lines >kept
    gsort --where '$4 > 500' lines | cmp - <(sort kept)
    gsort --where '$4 > 500' -k4,4nr -S 64K lines | cmp - <(sort -k4,4nr kept)
    gsort --where '$4 > 500' -m <(sort lines) <(sort lines) | cmp - <(sort kept kept)
    gscan --where '$4 > 500' -a sum:1 lines | cmp - <(awk '{ print $0, sum += $1 }' kept)
    grank --where '$4 > 500' -k1 lines | cmp - <(awk '{ print $0, NR }' kept)
    greduce-by-key --where '$4 > 500' -G3 --order key lines |
        cmp - <(cut -d' ' -f3 kept | sort | uniq -c | awk '{ print $2, $1 }')
    prints '' gsort -c -n --where '$1 != 9' <<<$'1\n9\n2'
}

@test "binary records" {
    local values
    read -ra values <<<"$(awk 'BEGIN { for (i = 0; i < 4000; i++) printf "%d %d ", i % 7, i * 7919 % 2003 - 900 }')"
    pack Hi "${values[@]}" >all.bin
    read -ra values <<<"$(printf '%s %s\n' "${values[@]}" | awk '$2 > 0 { printf "%s ", $0 }')"
    pack Hi "${values[@]}" >kept.bin
    for job in 'gsort -k2' 'grank -G1 -k2' 'gscan -G1 -a sum:2' 'gscan -r -a max:2' \
        'greduce-by-key -G1 -a sum,median:2'; do
        $job -B u16,i32 kept.bin >expected
        $job -B u16,i32 --where '$2 > 0' all.bin | cmp expected -
        $job -B u16,i32 --where '$2 > 0' -S 64K <all.bin | cmp expected -
    done
    pack i 5 -2 9 0 3 | packs i '3 5 9' gsort -B i32 --where '$1 > 0'
}

@test "a condition that nothing passes leaves the header, and one that is missing drops its row" {
    for job in "${JOBS[@]}"; do
        $job --where 'id < 0' table.csv | cmp - <(head -n 1 table.csv | $job)
    done
    prints 'a,b\n1,2\n' gsort -k a --where 'b != 7' <<<$'a,b\n1,2\n2,\n3,7'
}

@test "shards" {
    head -n 2000 table.csv >1.csv
    sed 2,2000d table.csv >2.csv
    local job=(greduce-by-key -G key -a count -a offset -a 'sum,argmax,median,mode:amount' "${WHERE[@]}")
    "${job[@]}" --partial 1.csv >1.state
    "${job[@]}" --partial 2.csv >2.state
    "${job[@]}" --merge 1.state 2.state | cmp - <("${job[@]}" table.csv)
    refuses 1.state "${job[@]}" --where 'id > 0' --merge 1.state 2.state
    for job in 'gscan -G few -a sum,count:amount' 'gscan -r -a first,count:word' 'grank -k amount -a min,cume'; do
        $job "${WHERE[@]}" --partial 1.csv >1.state
        $job "${WHERE[@]}" --partial 2.csv >2.state
        { $job "${WHERE[@]}" --ahead 2.state 1.csv && $job "${WHERE[@]}" --resume 1.state 2.csv; } |
            cmp - <($job kept.csv)
    done
}

@test "indexes count the whole input" {
    for size in 64K 1G; do
        gsort -k amount --index "${WHERE[@]}" -S $size table.csv | sed 1d |
            cmp - <(sed 1d kept.csv | sort -s -t, -k4,4n | cut -d, -f1)
        greduce-by-key -G key -a offset -a argmax:id "${WHERE[@]}" -S $size table.csv | sed 1d |
            cmp - <(greduce-by-key -G key -a min,max:id kept.csv | sed 1d)
    done
}

@test "a bad value is reported at its own line, unless its record is dropped" {
    sed -i '2002s/.*/2000,k,0,junk,w/; 5002s/.*/5000,k,0,junk,w/' table.csv
    export GFILTERS_BATCH=5000
    for job in 'gsort -k amount:n' 'grank -k amount:n' 'gscan -a sum:amount' 'gscan -r -a sum:amount' \
        'greduce-by-key -G key -a sum:amount'; do
        refuses table.csv:5002: $job --where 'id > 2000' table.csv
        refuses table.csv:2002: $job --where 'amount > 0' --where 'id > 5000' table.csv
        $job --where 'id > 5000' --where 'amount > 0' table.csv |
            cmp - <(awk -F, 'NR == 1 || $1 > 5000 && $4 > 0' table.csv | $job)
    done
}

@test "an expression as a key acts as a column that holds its values" {
    awk -F, -v OFS=, '{ print $0, NR == 1 ? "big,far" : ($1 > 2500) "," ($1 - 3000) * $3 }' table.csv >wider.csv
    local big='(id > 2500)' far='((id - 3000) * few)'
    for size in 64K 1G; do
        gsort -G "$big" -k "$far:r" -S $size table.csv |
            cmp - <(head -n 1 table.csv && sed 1d wider.csv | sort -s -t, -k6,6 -k7,7nr | cut -d, -f1-5)
        grank -G "$big" -k "abs$far" -a dense --only -S $size table.csv |
            cmp - <(tr -d - <wider.csv | grank -G big -k far -a dense --only)
        gscan -r -G "$far" -a sum:amount --only -S $size table.csv |
            cmp - <(gscan -r -G far:n -a sum:amount --only wider.csv)
        greduce-by-key -G "$big=big,$far=far" -a sum,median:amount --order key -S $size table.csv |
            cmp - <(sed 's/,-0$/,0/' wider.csv | greduce-by-key -G big,far -a sum,median:amount --order key)
    done
}

@test "computed keys are equal by value, in text and in binary" {
    prints 'twice,count\n3.0,2\n4,1\n' greduce-by-key -G '(v*2)=twice' <<<$'v\n1.5\n2\n1.50'
    pack i -3 1 2 -1 | packs i '1 -1 2 -3' gsort -B i32 -k 'abs($1)'
    prints '1 b\n-2 c\n3 a\n' gsort -k 'abs($1)' <<<$'3 a\n1 b\n-2 c'
}

@test "a header's name wins over an expression" {
    printf '%s\n' 'a,abs(a),(a)' -1,2,x 2,1,x >named.csv
    prints 'a,abs(a),(a)\n2,1,x\n-1,2,x\n' gsort -k 'abs(a)' named.csv
    prints '(a),count\nx,2\n' greduce-by-key -G '(a)' named.csv
}

@test "a filter's columns may not mix signs, nor NA with other text" {
    { echo k,v && seq 3000 | sed 's/.*/a,$&/' && printf 'NA,€7\nb,x\n'; } >in
    for threads in 1 3; do
        job=(gscan --parallel "$threads" --select v in)
        refuses 'in:3002: column "v": "€7" has another sign' "${job[@]}" --where 'v > 2998'
        refuses 'in:3002: column "v": "€7" has another sign' "${job[@]}" --where 'v < 3' --where "k = 'a'"
        refuses 'in:3002: column "k": "NA" stands among other text' "${job[@]}" --where 'k is null'
    done
    run -2 --separate-stderr gscan --select v --where 'v > 2998' in
    assert_equal $'v\n$2999\n$3000' "$output"
    prints 'count\n2\n' greduce-by-key --where "k = 'a'" --where 'v > 2998' in
    prints 'count\n1\n' greduce-by-key --na NA --where 'k is null' in
}
