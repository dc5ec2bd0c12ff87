#!/usr/bin/env bats
# What greduce-by-key computes.

load common

@test "counts, sums, means and quantiles by a named key, in order of first appearance" {
    printf 'city,amount\nOslo,0.10\n"Lima",7\nOslo,0.20\nLima,NA\nRome,\n' |
        prints 'city,count,amount_sum,amount_mean,amount_p99
Oslo,2,0.30,0.15,0.199\nLima,2,7,7,7\nRome,1,,,\n' \
            greduce-by-key -G city -a count -a sum,mean,p99:amount
}

@test "--top gives the most frequent keys; ties follow --order, and empty results come last" {
    printf '%s\n' 'c NA' 'b 1' 'a 1' 'd -2' 'b 0' 'a 0' 'b 0' >access.log
    prints 'b 3\na 2\nc 1\n' greduce-by-key -G1 --top 3 access.log
    prints 'a 1\nb 1\nd -2\nc NA\n' greduce-by-key -G1 -a sum:2 --top 10 --order key access.log
}

@test "minimum, mean and maximum to one decimal, ordered by key" {
    printf 'Oslo;-0.04\nLima;20\nOslo;0.25\nLima;20.7\n' |
        prints 'Lima;20.0;20.4;20.7\nOslo;0.0;0.1;0.2\n' \
            greduce-by-key -t';' -G1 -a min,mean,max:2 -p1 --order key
}

@test "every operation on one small group" {
    printf '%s\n' 4 2 4 04 5 5 7 9 | prints '8,40,201600,2,9,5,4.571428571428571,2.138089935299395,'\
'4.5,4,4,9,4,6,"4,2,4,04,5,5,7,9",0,15,8,1,7\n' greduce-by-key -t, \
        -a count,sum,prod,min,max,mean,var,sd,median,p25,first,last,mode,nunique,list:1 \
        -a and,or,xor,argmin,argmax:1
}

@test "variance comes from exact intermediates, and needs two values" {
    printf 'a 1000000000000000000001\na 1000000000000000000002\na 1000000000000000000003\nb 5\n' |
        prints 'a 1 1\nb NA NA\n' greduce-by-key -G1 -a var,sd:2
}

@test "min and max keep the earliest spelling; :s compares text" {
    printf 'v,day\n1.0,2024-02-01\n1,2024-10-01\n1e1,\n10,2023-12-31\n' |
        prints 'v_min,v_max,day_min,day_max\n1.0,1e1,2023-12-31,2024-10-01\n' \
            greduce-by-key -a min,max:v -a min,max:day:s
}

@test "NA is a value only to an operand marked :s that may be text" {
    printf 'id,v\n1,NA\n2,\n3,5\n4,NA\n5,?\n' |
        prints 'count,v_count,v_nunique,v_mode,v_last,v_list,v_mean\n5,3,2,NA,NA,"NA,5,NA",5\n' \
            greduce-by-key --na '?' -a count -a count,nunique,mode,last,list:v:s -a mean:v
}

@test "keys are bytes after unquoting, unless :n or -f says otherwise" {
    printf 'k,v\n007,1\n7,1\n"7",1\n 7 ,1\n7.0,1\n' >in.csv
    prints 'k,count\n007,1\n7,3\n7.0,1\n' greduce-by-key -G k in.csv
    prints 'k,count\n007,5\n' greduce-by-key -G k:n in.csv
    printf 'ab,c\na,bc\nAB,C\n' | prints 'ab,c,2\na,bc,1\n' greduce-by-key -t, -G1-2 -f
}

@test "a row of bare separators is in no group, and has an index only where it is written" {
    printf 'k,v\n,\n\na,1\n' >in.csv
    prints 'k,count,offset,v_argmax\na,1,0,0\n' greduce-by-key -G k -a count,offset -a argmax:v in.csv
    prints 'index\n1\n0\n' gsort -k k --index in.csv
}

@test "no records give one row without -G, and none with it" {
    prints 'count,v_sum,v_max\n0,,\n' greduce-by-key -a count -a sum,max:v <<<k,v
    prints 'k,count\n' greduce-by-key -G k <<<k,v
}

@test "overflow is judged on written values only" {
    printf '%s\n' 1e308 1e308 -1e308 | prints '1e+308\n' greduce-by-key -a sum:1
    printf '%s\n' 1e308 1e308 >in
    prints '1e+308\n' greduce-by-key -a mean:1 in
    refuses greduce-by-key: greduce-by-key -a sum:1 in
}

@test "numbers at the limits are summed exactly" {
    local wide
    wide=1$(printf '%0999d' 7)
    printf '%s\n' "$wide" 1e5000 0.25 -1e5000 "-$wide" | prints '0.25\n' greduce-by-key -a sum:1
}

@test "random reductions of text match the model" {
    oracle properties reduce 40
}

@test "reductions of 100,000 rows with one key, hundreds, or all distinct match the model" {
    oracle properties reduce 1 --rows 100000 --keys 1
    oracle properties reduce 1 --rows 100000 --keys 300
    oracle properties reduce 1 --rows 100000 --keys 100000
}

@test "keys order as times" {
    printf 'day,v\n01/02/2024,2\n31/01/2024,1\n01/02/2024,3\n' >in.csv
    prints 'day,v_sum\n31/01/2024,1\n01/02/2024,5\n' \
        greduce-by-key -G day:t --time-format %d/%m/%Y --order key -a sum:v in.csv
}
