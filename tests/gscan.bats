#!/usr/bin/env bats
# What gscan computes.
# shellcheck disable=SC2016 # $1 in an expression is a column

load common

@test "with no column named, the running sum replaces each value" {
    seq 5 | prints '1\n3\n6\n10\n15\n' gscan
}

@test "a running balance keeps rows in place and as they were spelt" {
    printf 'account,amount,qty\r\n"a",0.10,2\r\nb, 5 ,1\r\na,0.20,3\r\nb,,4\r\na,1e1,1' >orders.csv
    prints 'account,amount,qty,balance,revenue\r
"a",0.10,2,0.10,0.20\r
b, 5 ,1,5,5\r
a,0.20,3,0.30,0.80\r
b,,4,5,5\r
a,1e1,1,10.30,10.80\r\n' gscan -G account -a sum:amount=balance -a 'sum:(amount*qty)=revenue' orders.csv
}

@test "a sum has the decimals of its longest term so far, and neither wraps nor drifts" {
    printf '%s\n' 9007199254740992 1 18446744073709551615 0.5 -18455751272964292608.50 1e-3 |
        prints '9007199254740992\n9007199254740993\n18455751272964292608\n18455751272964292608.5
0.00\n0.001\n' gscan
}

@test "a sum past 38 digits is written as a double, and is exact again when it fits" {
    local nines=99999999999999999999999999999999999999
    printf '%s\n' $nines 2 -$nines 1e300 -1e300 | prints "$nines\n1e+38\n2\n1e+300\n2\n" gscan
}

@test "missing values are carried over; before the first value there is none" {
    printf 'id,v\n1,NA\n2,4\n3,\n4,1.50\n' | prints 'v_sum,v_min,v_max,v_mean,v_prod,v_delta
,,,,,\n4,4,4,4,4,\n4,4,4,4,4,\n5.50,1.50,4,2.75,6,-2.50\n' \
        gscan -a sum,min,max,mean,prod,delta:v --only
}

@test "an exclusive scan starts from the identity, or from --init" {
    local all=sum,prod,count,and,or,xor,min,max,mean,first,last
    printf '6\n3\n' | prints '0,1,0,-1,0,0,,,,,\n6,6,1,6,6,6,6,6,6,6,6\n' \
        gscan -t, -x --only -a $all:1
    printf '6\n3\n' | prints '5,5,5,5,5,5,5,5,5,5,5\n11,30,6,4,7,3,5,6,5.5,5,6\n' \
        gscan -t, -x --only --init 5 -a $all:1
}

@test "last fills gaps forward, backward with -r, and is the previous value with -x" {
    printf 'id,v\n1,a\n2,\n3,b\n4,\n' >in.csv
    prints 'id,v,v_last\n1,a,a\n2,,a\n3,b,b\n4,,b\n' gscan -a last:v in.csv
    prints 'id,v,v_last\n1,a,a\n2,,b\n3,b,b\n4,,\n' gscan -a last:v -r in.csv
    prints 'id,v,v_last\n1,a,\n2,,a\n3,b,a\n4,,b\n' gscan -a last:v -x in.csv
}

@test "--offsets ends with the total" {
    printf '3\n0\n2\n' | prints '0\n3\n3\n5\n' gscan --offsets
    printf '3\n0\n2\n' | prints '10\n13\n13\n15\n' gscan --offsets --init 10
    prints '0\n' gscan --offsets </dev/null
}

@test "-G follows a key anywhere, --runs only while it lasts, and --reset restarts one key" {
    printf 'a 1 0\nb 2 0\na 3 0\na 4 1\nb 5 0\n' >in
    prints '1\n2\n4\n8\n7\n' gscan -G1 -a sum:2 --only in
    prints '1\n2\n3\n7\n5\n' gscan -G1 -a sum:2 --only --runs in
    prints '1\n2\n4\n4\n7\n' gscan -G1 -a sum:2 --only --reset 3 in
}

@test "a product is exact up to 38 digits, then a double" {
    printf '%s\n' 9999999999999999999 9999999999999999999 10 0.5 |
        prints '9999999999999999999\n99999999999999999980000000000000000001\n1e+39\n5e+38\n' \
            gscan -a prod
}

@test "expressions: exact + - *, double / and sqrt, comparisons, and missing operands" {
    printf '0.1,0.2\n4,\n' | prints '0.3,0.02,0.5,0.31622776601683794,1,-0.3\n0.3,0.02,0.5,2.316227766016838,1,-0.3\n' \
        gscan -t, --only -a 'sum:($1+$2),($1*$2),($1/$2),(sqrt($1)),($1+$2==0.3),(-$1-abs(-$2))'
}

@test "undefined results stop the scan after the rows before them" {
    refuses :3: gscan -a 'sum:(1/$1)' --only < <(printf '1\n2\n0\n4\n')
    assert_equal "$output" $'1\n1.5'
    refuses :2: gscan -a 'sum:(sqrt($1))' --only < <(printf '4\n-4\n')
    assert_equal "$output" 2
    refuses :3: gscan < <(printf '1\ninf\n-inf\n')
    assert_equal "$output" $'1\ninf'
    refuses :2: gscan < <(printf '1e308\n1e308\n')
    assert_equal "$output" 1e+308
}

@test "a product that overflows a double is an error" {
    refuses :2: gscan -a prod < <(printf '1e200\n1e200\n')
    assert_equal "$output" 1e+200
}

@test "-p rounds the exact value half to even, and never to -0" {
    printf '%s\n' 0.125 0.135 2.675 -0.004 0.1250000000000000000001 7 |
        prints '0.12\n0.14\n2.68\n0.00\n0.13\n7.00\n' gscan -G1 -a sum:1 -p2 --only
}

@test "-p rounds a double from its exact value, not from its shortest spelling" {
    prints '2.67,2.67\n' gscan -t, -a prod:1 -a 'sum:($1/1)' -p2 --only <<<2.675
}

@test "a row of bare separators adds nothing, even to a sum of constants" {
    printf 'k,v\na,1\n,\nb,2\n' | prints 'k,v,v_sum,n\na,1,1,1\n,,,\nb,2,3,2\n' gscan -a sum:v -a 'sum:(1)=n'
}

@test "random scans of text match the model" {
    oracle properties scan 40
}

@test "scans of 100,000 rows with one key, hundreds, or all distinct match the model" {
    oracle properties scan 1 --rows 100000 --keys 1
    oracle properties scan 1 --rows 100000 --keys 300
    oracle properties scan 1 --rows 100000 --keys 100000
}
