#!/usr/bin/env bats
# How gsort orders tables.

load common

@test "named keys; the header stays on top, and equal rows keep their order" {
    printf 'city,amount,id\nOslo,9,z\n"Lima",2,y\nOslo,10,x\nOslo,9.0,w\n' |
        prints 'city,amount,id\n"Lima",2,y\nOslo,10,x\nOslo,9,z\nOslo,9.0,w\n' \
            gsort -k city -k amount:r
}

@test "the latest row of each account" {
    printf 'account,ts\nb,2024-01-02\na,2024-01-01\nb,2024-03-01\na,2023-12-31\n' |
        prints 'account,ts\na,2024-01-01\nb,2024-03-01\n' gsort -G account -k ts:r --limit 1
}

@test "in either direction numbers come first, then text, missing values and bare rows" {
    printf 'v,id\n,\nb,1\n,2\n10,3\nNA,4\n-inf,5\n9,6\n' >in.csv
    prints 'v,id\n-inf,5\n9,6\n10,3\nNA,4\nb,1\n,2\n,\n' gsort -k v in.csv
    prints 'v,id\n10,3\n9,6\n-inf,5\nb,1\nNA,4\n,2\n,\n' gsort -k v -r in.csv
}

@test "numbers are compared exactly at any length" {
    local big=100000000000000000000000000000000000000000
    printf '%s\n' v ${big}1 9007199254740993 ${big}0.5 9007199254740992 1e42 >in.csv
    prints 'index\n3\n1\n4\n2\n0\n' gsort --csv -k v --index in.csv
}

@test "-u keeps 007 and 7 apart unless the key says n" {
    printf 'v,id\n7,a\n007,b\n7,c\n10,d\n' >in.csv
    prints 'v,id,count\n007,b,1\n7,a,2\n10,d,1\n' gsort -k v -u --count in.csv
    prints 'v,id,count\n7,c,3\n10,d,1\n' gsort -k v:n -u --count --keep last in.csv
}

@test "a date in a key of no type is refused, and sorts as a time under :t" {
    printf 'day,id\n01/02/2024,a\n31/01/2024,b\n' >in.csv
    refuses :t gsort -k day in.csv
    prints 'day,id\n31/01/2024,b\n01/02/2024,a\n' gsort -k day:t --time-format %d/%m/%Y in.csv
}

@test "GNU's modifiers and key spellings work on columns" {
    printf 'month,size,version\nFeb,1G,1.10\nJan,1G,1.2\nFeb,2K,1.9\nFeb,1G,1.9\n' >in.csv
    prints 'index\n1\n2\n3\n0\n' gsort -k month:M -k size:h -k version:V --index in.csv
    printf 'a,b\n1,9\n2,10\n' | prints 'a,b\n2,10\n1,9\n' gsort -H -k2,2nr
}

@test "-c reports disorder in a table, and under -u equal keys too" {
    printf 'v,id\n9,b\n9,a\n10,c\n' >in.csv
    prints '' gsort -c -k v in.csv
    run -1 gsort -c -u -k v in.csv
    assert_contains "$output" in.csv:3: disorder
    run -1 gsort -C -k v:s in.csv
    assert_equal "$output" ''
}

@test "--to changes between CSV and TSV, and refuses a value that TSV cannot hold" {
    printf 'k,v\n"b,c",2\n"5"" disk",1\n' | prints 'k\tv\n5" disk\t1\nb,c\t2\n' gsort -k v --to tsv
    printf 'k\tv\nb,c\t2\n5" disk\t1\n' | prints 'k,v\n"5"" disk",1\n"b,c",2\n' gsort -k v --to csv
    refuses gsort: gsort -k v --to tsv <<<$'k,v\n"two\nlines",1'
}

@test "random sorts of tables match the model" {
    oracle properties sort 36
}

@test "random merges of tables match the model" {
    oracle properties merge 6
}

@test "random checks of order match the model" {
    oracle properties check 6
}

@test "sorts of 100,000 rows match the model" {
    oracle properties sort 1 --rows 100000 --keys 300
    oracle properties sort 1 --rows 100000 --keys 100000
}

@test "--limit drops records as they are read, in groups and under -u too" {
    awk 'BEGIN { print "g,v,i"; for (i = 1; i < 2400000; i++) print i % 7 "," i * 7919 % 100003 "," i }' >in.csv
    for options in '' '-u --count --keep last'; do
        # shellcheck disable=SC2086 # the options are words
        gsort -k v $options --limit 40 in.csv | cmp - <(gsort -k v $options in.csv | head -n 41)
        # shellcheck disable=SC2086
        gsort -G g -k v $options --limit 40 in.csv |
            cmp - <(gsort -G g -k v $options in.csv | awk -F, 'seen[$1]++ < 40')
    done
}

@test "--limit drops records against the leaders of many groups, and keeps ties for ranks" {
    awk 'BEGIN {
        srand(5); print "g,v,i"
        for (i = 0; i < 300000; i++) {
            g = int(rand() ^ 3 * 3000)
            print (g % 2 ? "" : "a long name for group ") (g ? g : "") "," (i % 50 ? int(rand() * 300) : "") "," i
        }
    }' >in.csv
    gsort -G g -k v in.csv >sorted
    grank -G g -k v in.csv >ranked
    for limit in 1 3; do
        gsort -G g -k v --limit $limit -S 16M --parallel 4 in.csv |
            cmp - <(awk -F, "seen[\$1]++ < $limit" sorted)
        grank -G g -k v --limit $limit -S 16M --parallel 4 in.csv |
            cmp - <(awk -F, "NR == 1 || (\$4 && \$4 <= $limit)" ranked)
    done
}
