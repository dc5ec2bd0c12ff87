#!/usr/bin/env bats
# What grank computes.

load common

@test "with no column named, the rank replaces each value" {
    printf '%s\n' 30 9 NA 30 100 | prints '2\n1\nNA\n2\n4\n' grank
}

@test "the top three of each city, densely ranked, stay in their places" {
    printf 'city,amount\nOslo,5\nLima,1\nOslo,9\nOslo,2\nOslo,9.0\nLima,\nOslo,7\n' |
        prints 'city,amount,rank_dense\nOslo,5,3\nLima,1,1\nOslo,9,1\nOslo,9.0,1\nOslo,7,2\n' \
            grank -G city -k amount:r -a dense --limit 3
}

@test "every method on ties and a missing value" {
    printf 'id,v\na,20\nb,10\nc,\nd,20\ne,30\nf,40\n' |
        prints 'rank,rank_dense,rank_ordinal,rank_max,rank_average,rank_percent,rank_cume,rank_ntile3
2,2,2,3,2.5,0.25,0.6,1\n1,1,1,1,1,0,0.2,1\n,,,,,,,\n2,2,3,3,2.5,0.25,0.6,2
4,3,4,4,4,0.75,0.8,2\n5,4,5,5,5,1,1,3\n' \
            grank -k v --only -a min,dense,ordinal,max,average,percent,cume,ntile3
}

@test "keys are numbers unless marked as text" {
    printf 'id,v\n1,10\n2,9\n3,x\n' >in.csv
    refuses '"x"' grank -k v in.csv
    prints 'id,v,place\n1,10,1\n2,9,2\n3,x,3\n' grank -k v:s -a min=place in.csv
}

@test "random rankings of text match SciPy" {
    need_scipy
    oracle properties rank 20
}

@test "rankings of 100,000 rows with one key, hundreds, or all distinct match SciPy" {
    need_scipy
    oracle properties rank 1 --rows 100000 --keys 1
    oracle properties rank 1 --rows 100000 --keys 300
    oracle properties rank 1 --rows 100000 --keys 100000
}

@test "--limit drops records as they are read, and gives what filtering every rank gives" {
    awk 'BEGIN { print "g,v"; for (i = 1; i < 2400000; i++) print i % 7 "," (i % 50 ? i * 7919 % 100003 : "") }' >in.csv
    for options in '-a min,max,average' '-a dense,ordinal' '-G g -a ordinal,dense' '-r -G g -a max'; do
        # shellcheck disable=SC2086 # the options are words
        grank -k v $options in.csv | awk -F, 'NR == 1 || ($3 != "" && $3 <= 30)' >expected
        # shellcheck disable=SC2086
        grank -k v $options --limit 30 in.csv | cmp - expected
    done
}

@test "a fault in a computed column or in --having names its line" {
    awk 'BEGIN { print "v,note"; for (i = 9000; i > 0; i--) print i "," (i % 1000 ? "x" : "\"two\nlines\"") }' >t.csv
    for options in '' '-S 64K' '--limit 3000' '--limit 3000 -S 64K' '--where v<8500'; do
        # shellcheck disable=SC2086 # the options are words
        GFILTERS_BATCH=4096 refuses 't.csv:6509: 1/(rank-2500): division by zero' \
            grank -k v $options -a '(1/(rank-2500))' t.csv
    done
    seq 5 | refuses ':4: ' grank --where "\$1 > 1" --having '1/(rank-3) != 0'
}
