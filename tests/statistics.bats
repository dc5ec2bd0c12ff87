#!/usr/bin/env bats
# Spreads, moments, pairs and distinct values.

load common

@test "every statistic of one small group" {
    printf '%s\n' 4 2 4 04 5 5 7 9 | prints '4 2 0.65625 -0.21875 1.5 0.5 4,2,04,5,7,9\n' \
        greduce-by-key -a pvar,psd,skew,kurt,iqr,mad,distinct:1
}

@test "running variances" {
    printf '%s\n' 1 3 NA 8 | prints ',0,0\n2,1,1\n2,1,1\n13,8.666666666666666,2.943920288775949\n' \
        gscan -t, --only -a var,pvar,psd:1
}

@test "cov and corr take the records that have both values" {
    printf 'k,x,y\na,1,6\na,2,4\na,50,\na,NA,7\na,3,2\nb,1,1\nc,1,5\nc,2,5\n' >in.csv
    prints 'k,x_y_cov,x_y_corr\na,-2,-1\nb,,\nc,0,\n' greduce-by-key -G k -a cov,corr:x,y in.csv
    prints 'k,r,r2\na,-1,1\nb,,\nc,,\n' greduce-by-key -G k -a corr:x,y=r -a '(r*r)=r2' in.csv
    prints 'x_max,y_max,x_y_cov\n50,7,-0.4666666666666667\n' greduce-by-key -a max,cov:x-y in.csv
    refuses 'cov takes its operands in pairs' greduce-by-key -a cov:x,y,x in.csv
    refuses 'corr takes its operands in pairs' greduce-by-key -a corr in.csv
    refuses '"k"' greduce-by-key -a corr:x,k in.csv
    greduce-by-key -a cov:x,y --partial in.csv >state
    refuses 'other options' greduce-by-key -a cov:x,x --merge state
}

@test "moments lose nothing to cancellation, and reach the limits on numbers" {
    printf '10000000000000000000000000000000%s\n' 1 1 4 |
        prints '0.7071067811865476 -1.5 1\n' greduce-by-key -a skew,kurt:1 -a corr:1,1
    for number in 1e5000 1e-5000; do
        printf '%s\n' 0 0 $number | greduce-by-key -a skew,kurt:1 --partial >state
        prints '0.7071067811865476 -1.5\n' greduce-by-key -a skew,kurt:1 --merge state
    done
}

@test "equal values have no shape, and an infinity matters only where it is used" {
    printf '%s\n' 5 5.0 | prints '0 NA NA 0 0\n' greduce-by-key -a pvar,skew,kurt,iqr,mad:1
    printf '%s\n' 0 1 2 4 inf >in
    prints '3 2\n' greduce-by-key -a iqr,mad:1 in
    printf '%s\n' -inf -inf 0 inf inf | prints 'inf\n' greduce-by-key -a mad:1
    for operation in pvar:1 skew:1 kurt:1 cov:1,1 corr:1,1; do
        refuses 'not a number' greduce-by-key -a $operation in
    done
}

@test "another tool's name gets ours" {
    refuses 'unknown operation "avg"; write mean' gscan -a avg </dev/null
    refuses 'write sd' greduce-by-key -a STDDEV:1 </dev/null
    refuses 'write list' greduce-by-key -a collapse:1 </dev/null
    refuses 'there are' grank -a collapse </dev/null
    refuses 'write average' grank -a avg </dev/null
    printf 'a,b\n1,2\n' | refuses 'ends in :r' gsort -k a:desc
}

@test "random statistics match the model" {
    oracle properties statistics 12 --rows 200
    oracle properties statistics 8 --rows 200 --binary
}

@test "random running variances match the model" {
    oracle properties spreads 6 --rows 200
    oracle properties spreads 4 --rows 200 --binary
}

@test "statistics merge across shards" {
    oracle shards statistics 2
}
