#!/usr/bin/env bats
# Computed columns, --having and --select.
# shellcheck disable=SC2016,SC2154 # $ starts a column's number; bats' run sets stderr

load common

setup() {
    common_setup
    printf '%s\n' k,p,q a,1.50,2 b,04,0 a,2.25,4 c,7,1 >in
}

# Writes `big`, of many keys, and the same rows as the shards `1.csv` and `2.csv`.
make_big() {
    awk 'BEGIN { for (i = 1; i <= 6000; i++) print "k" i * i % 2503 "," i % 7 "," i }' >rows
    cat <(echo k,g,v) rows >big
    head -n 2001 big >1.csv
    cat <(echo k,g,v) <(tail -n +2001 rows) >2.csv
}

# as_awk 'AWK PROGRAM' 'COMMAND' OPTION...: with the options, the command gives what the program
# makes of its plain rows, in memory, spilling, and in small batches.
as_awk() {
    local command
    read -ra command <<<"$2"
    "${command[@]}" big | tail -n +2 | awk -F, -v OFS=, "$1" >expected
    [[ -s expected ]]
    "${command[@]}" "${@:3}" big | tail -n +2 | cmp - expected
    "${command[@]}" "${@:3}" -S 64K big | tail -n +2 | cmp - expected
    GFILTERS_BATCH=3000 "${command[@]}" "${@:3}" --parallel 3 big | tail -n +2 | cmp - expected
}

@test "gscan with no operation is a plain filter, and cells keep their spelling" {
    prints 'p,key\n1.50,a\n04,b\n2.25,a\n7,c\n' gscan --select p,k=key in
    prints 'k,p,q,r\na,1.50,2,3.00\na,2.25,4,9.00\n' gscan -a '(p*q)=r' --where "k = 'a'" in
    prints 'q,p,q\n1,7,1\n' gscan --select '$NF' --select p-q --where 'p > 5' in
    prints '3 1\nNA 4\n' gscan --select 'if($1 < 4, $NF, null),1' <<<$'1 2 3\n4 5'
}

@test "an open range runs to the end of each line" {
    printf '%s\n' 'c d' 'a b  e' >in
    prints 'd c\nb e a\n' gscan --select 2-,1 in
    prints 'b e\nd\n' gsort -k1 --select 2- in
    prints '2 d\n1 b e\n' grank -k1:s --select rank,2- in
    refuses 'in:2: the row has 3 fields' gscan --select 2- --to csv in
}

@test "a name is a result's before it is a field's, and a computed column sees those before it" {
    prints 'q,r\n4,8\n0,0\n8,16\n2,4\n' gscan --only -a '(q*2)=q' -a '(q*2)=r' in
    prints 'k,d\na,0\na,2\n' gscan -G k -a sum:q=s -a '(s-q)=d' --having "k = 'a'" --select k,d in
    refuses 'no column is named "r"; it is not computed by then, so write (p*q) in its place' \
        gscan -a '(p*q)=r' -a sum:r in
}

@test "greduce-by-key computes from keys and results" {
    local job=(greduce-by-key -G 'upper(k)=K' -a 'sum:(p*q)=pq' -a sum:q=v)
    prints 'K,w\nA,2\nC,7\n' "${job[@]}" -a '(pq/v)=w' --having 'v > 0' --select K,w in
    prints 'v,K\n1,C\n' "${job[@]}" --having '$3 > 0' --having '1/v = 1' --select 3,1 in
    prints 'K\nC\n' "${job[@]}" --having 'v < 6' --top 1 --select K in
    prints 'k,count\na,2\n' greduce-by-key -G k --having 'count > 1' in
    prints 'count\n' greduce-by-key -H --having 'count > 9' in
    refuses 'group "B": pq/v: division by zero' "${job[@]}" -a '(pq/v)' in
    refuses '"q" is no key or earlier result; there are "K", "pq", "v"; --where reads the records' \
        "${job[@]}" --having 'q > 1' in
    refuses 'l is a list' greduce-by-key -G k -a list:q=l --having 'length(l) > 1' in
    refuses 'cannot be a computed column' greduce-by-key -G k -a 'length(k)' --top 1 in
}

@test "results that are times stay times" {
    prints 'y,span,next\n2024,86400,2024-02\n' greduce-by-key -G 'bin(t, 1y)=y' -a min,max:t=a,b \
        --select 'y,(b-a)=span,(y+1mo)=next' <<<$'t\n2024-03-02\n1 Mar 2024'
}

@test "grank and gsort name their ranks, counts and indexes" {
    prints 'k,rank\nb,2\nc,1\n' grank -k p:r --having 'rank <= 2' --select k,rank in
    prints 'rank,half\n1,0.5\n3,1.5\n2,1\n4,2\n' grank -k p -a '(rank/2)=half' --only in
    prints 'count,k,index\n2,a,0\n1,b,1\n1,c,3\n' gsort -k k -u --count --index --select count,k,index in
    prints 'k\nc\nb\n' gsort -k p:r --limit 2 --select k in
    prints 'q\n4\n2\n0\n1\n' gsort -k k,q:r --select q in
}

@test "-p rounds computed numbers, from unrounded results, and leaves integers alone" {
    prints 'm,all,n,big\n0.3,1.0,3,1\n' greduce-by-key -p1 -a mean:v=m -a '(m*3)=all' \
        -a "length('abc')=n" -a '(m>0.3)=big' <<<$'v\n1\n0\n0'
}

@test "the output has the input's line ends, quoting and decimal mark" {
    prints 'b,c\r\n"y,z",2\r\n,\r\n' gscan --select 'b,(a+1)=c' <<<$'a,b\r\n1,"y,z"\r\n\r\n,\r'
    prints 'k;s;h\na;4,0;1,00\n' greduce-by-key -G k -a sum:v=s -a '(s*0.5-1)=h' <<<$'k;v\na;1,5\na;2,5'
    prints '- NA 0\n' gscan --na - --select '1,($1+1),coalesce($1,0)' <<<-
}

@test "a row of bare separators stays bare" {
    prints 'b,c\nx,1\n,\n' gscan --select 'b,coalesce(a,7)=c' <<<$'a,b\n1,x\n,'
    prints 'b,c\nx,1\n,\n' gsort --select 'b,coalesce(a,7)=c' <<<$'a,b\n,\n1,x'
}

@test "input with no records" {
    local command words
    for command in gscan 'gsort -k a' 'grank -k a' 'greduce-by-key -G a'; do
        read -ra words <<<"$command --select a,(a+1)=n"
        prints '' "${words[@]}" </dev/null
        prints 'a,n\n' "${words[@]}" <<<a,b
    done
    prints 'NA\n' greduce-by-key -a '($5+1)' </dev/null
    prints 'NA 1\n' greduce-by-key -a count=n -a sum:1=s --select 's,(n+1)' </dev/null
}

@test "binary records" {
    pack Bi2s 1 -5 ab 2 7 cd 1 9 ab >records
    local types=(-B 'u8,i32,b2' records)
    packs 2sqd 'cd 14 3.5 ab 9 4.5' gscan "${types[@]}" --where '$2 > 0' --select '3,($1*$2),($2/2)'
    packs qB '-6 1' greduce-by-key "${types[@]}" -G1 -a sum:2=s --having 's < 5' --select '(s-10),1'
    packs Bi2sQ '2 7 cd 2' grank "${types[@]}" -k2 --having 'rank = 2'
    packs 2sb 'AB 9 CD 7 AB -5' gsort "${types[@]}" -k2:r --select 'upper($3),2' --out-type b2,i8
    gsort "${types[@]}" -k2 --select 2,1 --out-type i32 --to npy -o array.npy
    prints '-4\n9\n10\n' gscan --npy --select '($1+$2)' --to csv array.npy
    refuses 'record 0: column "($2*99)": the value does not fit i8' \
        gscan "${types[@]}" --select '($2*99)' --out-type i8
}

@test "--having holds for a long column of doubles" {
    seq 40 | gsort -n --to raw >doubles
    packs d '780 820' gscan -B f64 --having 'sum > 750' doubles
}

@test "gscan gives the same rows however it works" {
    make_big
    as_awk '$4 % 3 { print $4 - $3, $1 }' 'gscan -G k -a sum:v=s' --having 's % 3' --select '(s-v),k'
    as_awk '$4 % 3 { print $0, $4 - $3 }' 'gscan -r -G k -a sum:v=s' --having 's % 3' -a '(s-v)'
}

@test "greduce-by-key gives the same rows however it works" {
    make_big
    as_awk '$2 > 4 { print $3 - $2, $1 }' 'greduce-by-key -G k -a count -a sum:v=s' \
        --having 'count > 4' --select '(s-count),k'
    as_awk '$2 % 2 && n++ < 50 { print $1 }' 'greduce-by-key -G k -a sum:v=s --top 9999' \
        --having 's % 2' --top 50 --select k
    as_awk '$1 == 2 { print $0, 20 }' 'greduce-by-key -G g --runs -a sum:v' --having 'g = 2' -a '(g*10)'
    as_awk '$1 { print $0, $1 + 1 }' 'greduce-by-key -G (g>0)=h -a list:k,v' --having h -a '(h+1)'
}

@test "grank and gsort give the same rows however they work" {
    make_big
    as_awk '$4 % 5 == 0 { print $4 + $3, $1 }' 'grank -G g -k k:s' --having 'rank % 5 = 0' --select '(rank+v),k'
    as_awk '$4 % 5 == 0 { print $0, $4 + $3 }' 'grank -G g -k k:s' --having 'rank % 5 = 0' -a '(rank+v)'
    as_awk '{ print $4 * $3, $1 }' 'gsort -k k -u --count' --select '(count*v),k'
    as_awk '{ print $3 * 2, $1 }' 'gsort -G g -k k --limit 99' --select '(v*2),k'
}

@test "the first fault is the same at any batch size" {
    make_big
    local batch
    for batch in 500 20000 ''; do
        export GFILTERS_BATCH=$batch
        refuses 'big:4001: 1/(v-4000): division by zero' gscan --select '(1/(v-4000))' big
        assert_equal "${#lines[@]}" 4000
        refuses 'big:4001: 1/(v-4000): division by zero' gsort -k v --limit 1 --select '(1/(v-4000))' big
        refuses 'big:3: column "k": "k4" is not a number' gscan -a count --having 'count < 2 or k > 1' big
    done
}

@test "shards give the rows of the whole" {
    make_big
    local job=(greduce-by-key -G k -a count -a sum:v=s --having 'count > 4' --select '(s/count),k')
    "${job[@]}" --partial 1.csv >1.state && "${job[@]}" --partial 2.csv >2.state
    "${job[@]}" --merge 1.state 2.state | cmp - <("${job[@]}" big)

    job=(gsort -k '(v%10),k' --select '(v+g),k')
    "${job[@]}" --partial 1.csv >1.state && "${job[@]}" --partial 2.csv >2.state
    "${job[@]}" --merge 1.state 2.state | cmp - <("${job[@]}" big)

    for job in 'gscan -G k -a sum:v=r' 'grank -k g,(v%10) -a min=r'; do
        read -ra job <<<"${job[0]} --having r%3=1 --select (r+v),k"
        "${job[@]}" --partial 1.csv >1.state && "${job[@]}" --partial 2.csv >2.state
        cat <("${job[@]}" --ahead 2.state 1.csv) <("${job[@]}" --resume 1.state 2.csv) | cmp - <("${job[@]}" big)
    done
}

@test "state is refused if its times were read in another format" {
    greduce-by-key -G "time(t, '%d/%m/%Y')" --partial <<<$'t\n01/02/2024' >state
    refuses 'other options' greduce-by-key -G "time(t, '%m/%d/%Y')" --merge state
}

@test "gfilters-cluster passes the options on" {
    command -v parallel >/dev/null || skip "needs GNU parallel"
    make_big
    local job
    for job in 'greduce-by-key -G k -a sum:v=s --having s>9000' 'gsort -k k' 'gscan -G g -a (v+1)=w --having w%2'; do
        read -ra job <<<"${job[0]} --where g>1 --select upper(k)=K"
        "$SOURCE_DIR/src/cmd/gfilters-cluster" -- "${job[@]}" 1.csv 2.csv | cmp - <("${job[@]}" big)
    done
}
