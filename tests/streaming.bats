#!/usr/bin/env bats
# What has been written when input pauses or turns bad.
# shellcheck disable=SC2154 # bats' run sets stderr

load common

# converse COMMAND...: starts it, to be fed by `say` and heard by `hear`.
converse() {
    mkfifo requests replies
    timeout 60 "$@" <requests >replies 3>&- &
    child=$!
    exec 7>requests 8<replies
}

say() {
    printf %b "$1" >&7
}

hear() {
    local line
    read -r -t 20 line <&8 || fail "no line came; expected: $1"
    assert_equal "$line" "$1"
}

# hang_up REST: ends the input, after which the command must write REST and succeed.
hang_up() {
    exec 7>&-
    assert_equal "$(cat <&8)" "$1"
    wait "$child"
}

# damaged FIRST: 3,000 rows of two lines each. Row 1,700 is FIRST, and every kind of damage follows.
damaged() {
    awk -v first="$1" 'BEGIN {
        print "k,note,v"
        later[0] = "b,x,oops"; later[1] = "b,x"; later[2] = "b,\"x\"y,1"
        for (n = 1; n <= 3000; n++)
            print (n == 1700 ? first : n > 1700 && n % 7 == 1 ? later[n % 3] : "a,\"x\ny\",1")
        print "b,\"unclosed,1"
    }'
}

@test "gscan answers each line as it arrives, and waits for the rest of a partial one" {
    converse gscan
    say '1\n'
    hear 1
    say '2\n1'
    hear 3
    say '0\n'
    hear 13
    hang_up ''
}

@test "gscan answers each row of a table as it arrives" {
    converse gscan -G k -a sum:v
    say 'k,v\na,1\n'
    hear k,v,v_sum
    hear a,1,1
    say 'a,2\n"b\n'
    hear a,2,3
    say 'c",5'
    hang_up $'"b\nc",5,5'
}

@test "greduce-by-key --runs writes a run when the next key arrives" {
    converse greduce-by-key -G1 --runs
    say 'a\na\nb\n'
    hear 'a 2'
    say 'b\nc\n'
    hear 'b 2'
    hang_up 'c 1'
}

@test "gscan reports the first bad record, after every row before it, at any batch size" {
    local expected message
    expected=$(echo k,note,v,v_sum && seq -f $'a,"x\ny",1,%g' 1699)
    for first in a,x,12abc a,x,1,1 'a,"x"x,1'; do
        damaged "$first" >in.csv
        refuses :3400: gscan -a sum:v <in.csv
        assert_equal "$output" "$expected"
        message=$stderr
        for batch in 64 5000; do
            GFILTERS_BATCH=$batch refuses "$message" gscan -a sum:v --parallel=4 < <(cat in.csv)
            assert_equal "$output" "$expected"
        done
    done
}

@test "commands that wait for the end report the first bad record too" {
    local command message
    damaged a,x,12abc >in.csv
    for command in 'greduce-by-key -G k -a median:v' 'gsort -k v:n' 'grank -k v' 'gscan -r -a sum:v'; do
        read -ra command <<<"$command"
        refuses 'in.csv:3400: column "v": "12abc" is not a number' "${command[@]}" in.csv
        message=$stderr
        GFILTERS_BATCH=200 refuses "$message" "${command[@]}" --parallel=4 -S 64K in.csv
    done
}

@test "a quote in tab-separated input is data, also at the end of a batch" {
    printf 'k\tv\n"\t1\nb\t2\n' | GFILTERS_BATCH=1 prints 'v_sum\n1\n3\n' gscan --tsv -a sum:v --only
    printf 'v\tk\n1\ta"\n2\tb' | GFILTERS_BATCH=4 prints 'v_sum\n1\n3\n' gscan --tsv -a sum:v --only
}

@test "greduce-by-key --runs has written every finished run before a bad record" {
    printf '%s\n' 'a 1' 'a 2' 'b 3' 'c 4' 'c x' 'd 5' 'e y' >in
    for batch in 1 65536; do
        GFILTERS_BATCH=$batch refuses in:5: greduce-by-key -G1 --runs -a sum:2 in
        assert_equal "$output" $'a 3\nb 3'
    done
}
