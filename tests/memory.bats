#!/usr/bin/env bats
# Jobs that are larger than their memory give the same bytes.

load common
load preload

setup_file() {
    awk 'BEGIN {
        srand(7); print "id,key,few,run,amount,word"
        for (i = 0; i < 20000; i++) {
            key = int(rand() * 5000); run += rand() < (i < 10000 ? 0.2 : 0.0005)
            amount = rand() < 0.05 ? "" : sprintf("%." int(rand() * 4) "f", rand() * 2000 - 1000)
            printf "%d,%s%d,%d,r%d,%s,%s%d\n", i, (key % 7 ? "k" : "A key that is not short "), key,
                rand() * rand() * 4, run % 3, amount, (i % 5 ? "w" : "a word of some length "), rand() * 300
        }
    }' >"$BATS_FILE_TMPDIR/table.csv"
}

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR/table.csv" .
}

FOLDING=(-a count -a offset -a 'sum,mean,var,min,max,first,last,argmin,argmax:amount' -a 'and,or,xor:id'
    -a 'min,last:word:s' -a 'sum:(amount/3)' -a 'skew,kurt:amount' -a 'corr:id,amount')
COLLECTING=(-a 'median,p0,p99.9,p100,mode,iqr,mad:amount' -a 'nunique,mode,list,distinct:word')

# spills COMMAND...: with little memory it uses temporary files, and ends as it does with plenty.
spills() {
    local size roomy=0 tight
    "$@" >roomy 2>roomy.err || roomy=$?
    for size in 64K 700K; do
        tight=0
        GFILTERS_GPU_MEMORY=2000000 "$@" -S $size --parallel=3 >tight 2>tight.err || tight=$?
        cmp roomy tight && cmp roomy.err tight.err && assert_equal $tight $roomy || return
    done
    refuses missing-folder "$@" --device cpu -S 64K -T missing-folder
    status=$roomy
}

succeeds_and_spills() {
    spills "$@" && assert_equal "$status" 0
}

@test "many groups, with every operation that folds" {
    succeeds_and_spills greduce-by-key -G key "${FOLDING[@]}" table.csv
    succeeds_and_spills greduce-by-key -G id,key -f -a sum:amount table.csv
}

@test "many groups with quantiles, modes, distinct counts and lists" {
    succeeds_and_spills greduce-by-key -G key -a count "${COLLECTING[@]}" table.csv
}

@test "groups whose values are each more than memory holds" {
    succeeds_and_spills greduce-by-key -G few "${COLLECTING[@]}" "${FOLDING[@]}" table.csv
    succeeds_and_spills greduce-by-key "${COLLECTING[@]}" "${FOLDING[@]}" -p3 table.csv
}

@test "--order and --top" {
    succeeds_and_spills greduce-by-key -G key --order key -a sum:amount table.csv
    succeeds_and_spills greduce-by-key -G key --top 3000 -a count table.csv
    succeeds_and_spills greduce-by-key -G word --top 5 --order key -a nunique:key table.csv
}

@test "runs that are cut by a spill stay whole" {
    succeeds_and_spills greduce-by-key -G run --runs "${FOLDING[@]}" "${COLLECTING[@]}" table.csv
    succeeds_and_spills greduce-by-key -G run --runs --top 9999 -a 'prod:(1+amount/99999)' table.csv
}

@test "runs with collections are written up to a bad record, whatever the memory" {
    sed -i '19000s/^/x,/' table.csv
    spills greduce-by-key -G run --runs -a count "${COLLECTING[@]}" table.csv
    assert_contains "$(<tight.err)" table.csv:19000
    head -n 18999 table.csv | greduce-by-key -G run --runs -a count "${COLLECTING[@]}" -S 64K |
        sed '$d' | cmp - tight
}

@test "a run with a collection is written when the next key arrives" {
    coproc greduce-by-key -G1 --runs -a median,list:2
    printf '%s\n' 'a 1' 'a 2' 'b 7' >&"${COPROC[1]}"
    read -r -t 20 row <&"${COPROC[0]}"
    assert_equal "$row" 'a 1.5 1,2'
    echo 'c 0' >&"${COPROC[1]}"
    read -r -t 20 row <&"${COPROC[0]}"
    assert_equal "$row" 'b 7 7'
    kill "$COPROC_PID"
}

@test "products keep the order of their records" {
    succeeds_and_spills greduce-by-key -G key -a 'prod:amount,few' table.csv
    succeeds_and_spills greduce-by-key -G few -a 'prod:(1+amount/99999)' -a median:amount table.csv
    succeeds_and_spills greduce-by-key -a 'prod:(1+amount/99999)' -a median:amount table.csv
}

@test "binary groups and values" {
    gscan -a last:id,few,amount --only --out-type u16,i8,f32 table.csv >table.bin
    succeeds_and_spills greduce-by-key -B u16,i8,f32 -G1 -a sum,min,median,mode:3 table.bin
    succeeds_and_spills greduce-by-key -B u16,i8,f32 -G2 -a var,p10,mode,nunique:3,1 table.bin
}

@test "the first result that cannot be written is the same, and so are the rows before it" {
    printf '%s\n' 0,k8,0,r,inf,w 0,k4001,0,r,inf,w 0,k8,0,r,-inf,w 0,k4001,0,r,-inf,w >>table.csv
    spills greduce-by-key -G key -a count -a sum:amount --order key table.csv
    assert_equal $status 2
    assert_contains "$(<tight.err)" k4001
    [[ $(wc -l <tight) -gt 1000 ]]
}

@test "a key that --order key would sort wrongly is refused" {
    echo 0,31/01/2024,0,r,1,w >>table.csv
    spills greduce-by-key -G few,key --order key table.csv
    assert_equal $status 2
    assert_contains "$(<tight.err)" '"31/01/2024" looks like a date'
    succeeds_and_spills greduce-by-key -G few,key:s --order key table.csv
}

@test "grank and gscan -r" {
    succeeds_and_spills grank -G few -k amount:r -a min,dense,ordinal table.csv
    succeeds_and_spills grank -k word:s -a max,average,percent,cume,ntile7 table.csv
    succeeds_and_spills grank -G few -k amount -a max,cume --limit 900 table.csv
    succeeds_and_spills grank -k amount --only table.csv
    succeeds_and_spills gscan -r -G few -a sum,last:amount table.csv
}

@test "values that are mostly or all missing" {
    awk -F, -v OFS=, 'NR > 1 && NR % 500 { $5 = "" } NR > 1 { $6 = "" } 1' table.csv >sparse.csv
    succeeds_and_spills greduce-by-key -G few "${COLLECTING[@]}" sparse.csv
    succeeds_and_spills greduce-by-key -G key "${COLLECTING[@]}" sparse.csv
    succeeds_and_spills greduce-by-key -G few "${COLLECTING[@]}" --partial sparse.csv
    succeeds_and_spills grank -k amount -a min,percent sparse.csv
}

@test "records that are longer than all the memory" {
    local long
    long=$(head -c 100000 /dev/zero | tr '\0' x)
    printf '%s\n' "1,$long,0,r,5,w" "2,k8,1,r,6,$long" >long.csv
    sed -i -e '300r long.csv' -e '17000r long.csv' table.csv
    succeeds_and_spills greduce-by-key -G key -a sum:amount -a last:word table.csv
    succeeds_and_spills greduce-by-key -G key -a median:amount -a mode:word table.csv
    succeeds_and_spills grank -G key -k word:s -a max table.csv
}

# This much memory is shared among threads, and kept from one run to the next.
@test "modes, quantiles and ranks whose windows several threads share" {
    awk 'BEGIN { for (i = 0; i < 600000; i++) print (i % 3 ? i * 7919 % 200003 : int(i / 150000) * 50000) }' >numbers
    local tight=(-S 20M --parallel=4 --stats)
    sort -n numbers >sorted
    uniq -c sorted | awk '{ print $2, $1, below + 1, below += $1 }' >counts
    greduce-by-key -a nunique,mode,p0,p100:1 "${tight[@]}" numbers >actual 2>stats
    awk 'NR == FNR { count[$1] = $2; greatest = $1; distinct++; next }
        count[$1] > most { most = count[$1]; mode = $1 }
        END { print distinct, mode, 0, greatest }' counts numbers | cmp - actual
    [[ ${GFILTERS_DEVICE-} == gpu ]] || grep -q '^spilled bytes: [1-9]' stats
    greduce-by-key -a median:1 "${tight[@]}" numbers 2>stats |
        cmp - <(awk 'NR == 300000 || NR == 300001 { sum += $1 } END { print sum / 2 }' OFMT=%.10g sorted)
    grank -a min,max "${tight[@]}" numbers 2>stats |
        cmp - <(awk 'NR == FNR { ranks[$1] = $3 " " $4; next } { print ranks[$1] }' counts numbers)
}

@test "few descriptors are enough" {
    local job words
    for job in 'greduce-by-key -G key -a median,sum:amount' 'grank -k amount -a cume' 'gscan -r -a sum:amount' \
        'gsort -k amount'; do
        read -ra words <<<"$job --device cpu table.csv"
        "${words[@]}" >expected
        (ulimit -n 24 && "${words[@]}" -S 64K && "${words[@]}" -S 1M --parallel=8) >actual
        cat expected expected | cmp - actual
    done
}

@test "runs pass through --compress-program, also when they are merged again" {
    printf '%s\n' '#!/bin/sh' 'echo "$@" >>calls' 'exec gzip -1 "$@"' >squeeze
    chmod +x squeeze
    gsort --device cpu -S 300K --batch-size=3 --compress-program=./squeeze -t, -k5,5n table.csv >actual
    sort -t, -k5,5n table.csv | cmp - actual
    assert_equal "$(grep -c d calls)" "$(grep -vc d calls)"
    (($(grep -c d calls) > 3))
}

@test "groups that are more than the GPU holds" {
    need_gpu
    for group in key few; do
        greduce-by-key --device cpu -G $group "${FOLDING[@]}" "${COLLECTING[@]}" table.csv >expected
        GFILTERS_GPU_MEMORY=1000000 greduce-by-key --device gpu -G $group "${FOLDING[@]}" \
            "${COLLECTING[@]}" table.csv | cmp expected -
    done
}

@test "ranks of more than the GPU holds" {
    need_gpu
    grank --device cpu -G few -k amount -a min,cume table.csv >expected
    GFILTERS_GPU_MEMORY=1000000 grank --device gpu -G few -k amount -a min,cume table.csv | cmp expected -
    GFILTERS_GPU_MEMORY=1000000 grank --device gpu -G few -k amount -a min,cume -S 1M table.csv | cmp expected -
}

@test "two million groups, and the median of as many values, under ulimit -v" {
    (ulimit -v 100000 && gscan </dev/null) 2>/dev/null || skip "this build cannot run under ulimit -v"
    seq 2000000 >numbers
    ulimit -v 100000
    greduce-by-key --device cpu -G1 -a max:1 numbers | cut -d' ' -f2 | cmp numbers -
    prints '1000000.5 2000000\n' greduce-by-key --device cpu -a median,nunique:1 numbers
}

@test "workers give memory back at the same time, under another allocator such as tcmalloc" {
    awk 'BEGIN { for (i = 0; i < 1000000; i++) print i % 10 }' >digits
    GFILTERS_BATCH=300000 preloaded other_malloc gscan --device cpu --parallel=4 -a sum,var digits >actual
    assert_equal "$(tail -n 1 actual | cut -c 1-12)" '4500000 8.25'
    [[ -e trimmed ]]
}
