#!/usr/bin/env bats
# Amounts, times, case and missing words, as people write them.
# shellcheck disable=SC2016,SC2154 # $ is a currency here; bats' run sets stderr

load common

# column VALUE...: a table of tabs with the one column v.
column() {
    printf '%s\n' v "$@"
}

# ascends 'MODIFIERS [OPTION...]' VALUE...: gsort puts the values in this order, from its reverse.
ascends() {
    local words
    read -ra words <<<"v$1"
    { column && printf '%s\n' "${@:2}" | tac; } >in
    gsort --tsv -k "${words[@]}" in | diff - <(column "${@:2}")
}

# ties 'MODIFIERS [OPTION...]' VALUE...: the values are one group.
ties() {
    local words
    read -ra words <<<"v$1"
    column "${@:2}" >in
    prints "v\tcount\n$2\t$(($# - 1))\n" greduce-by-key --tsv -G "${words[@]}" in
}

# in_any_schedule MESSAGE COMMAND...: on the file `in`, the message is the same however the rows are
# dealt out, and so is what is written before it.
in_any_schedule() {
    local batch first
    refuses "$1" "${@:2}" in
    first=$output$stderr
    for batch in 1 90; do
        GFILTERS_BATCH=$batch refuses "$1" "${@:2}" --parallel=3 in
        assert_equal "$output$stderr" "$first"
    done
}

@test "amounts order and add as numbers" {
    ascends '' '($40.00)' '$-9' '−7' '5-' '$9' '15 $' '$120' '$1,234.50' '1,234,567' "2'000'000"
    ascends :n '(5%)' 9% '15 %' 120%
    ascends :g '$9' 0x10 '$120' '$1e30' inf
    prints 'p_sum\n144\n' greduce-by-key -a sum:p <<<$'p\n$9\n$120\n$15'
    prints 'p_sum\n1234567.50\n' greduce-by-key --tsv -a sum:p <<<$'p\n₹12,34,567\n.50'
    prints 'k;p\nb;9,50 €\na;120,00 €\nc;1.200 €\n' gsort -k p <<<$'k;p\na;120,00 €\nb;9,50 €\nc;1.200 €'
}

@test "random amounts match Python's decimals" {
    oracle spellings amounts 20
}

@test "what only resembles an amount is text to a key, and no number to a sum" {
    ascends '' 5 '$' '$$1' '$1%' '%1' '(-1)' '(1' '- 1' '-1-' 1,2,3 192.168.100.200
    local value
    for value in '$1%' '(-1)' '- 1' 1,23.5 0,123.5 1,234,56; do
        refuses 'is not a number' gscan --tsv -a sum:v < <(column "$value")
    done
}

@test "1.200 among semicolons needs the decimal mark to be shown or given" {
    { echo 'k;v' && yes 'a;950' | head -n 40 && echo 'a;1.200' && yes 'a;0.125' | head -n 40; } >in
    refuses 'in:42: column "v": "1.200"' greduce-by-key -a sum:v in
    refuses 'in:42: column "v": "1.200" looks like a number' gsort -k v in
    prints 'v_sum\n38006.200\n' greduce-by-key --decimal . -a sum:v in
    prints 'v_sum\n2150\n' greduce-by-key --decimal , --thousands . -a sum:v <<<$'k;v\na;1.200\na;950'
    prints 'v_sum\n2.700\n' greduce-by-key -a sum:v <<<$'k;v\na;1.5\na;1.200'
    prints 'v_sum\n1201,5\n' greduce-by-key -a sum:v <<<$'k;v\na;1,5\na;1.200'
    refuses '"1.200"' greduce-by-key -a sum:v <<<$'k;v\na;1,500\na;1.200'
}

@test "true and false are 1 and 0 in arithmetic, and text in a key" {
    prints 'ok_mean,ok_max\n0.5,TRUE\n' greduce-by-key -a mean,max:ok <<<$'ok\nTRUE\nfalse'
    prints 'ok_max\n1.0000000000000000001\n' greduce-by-key -a max:ok <<<$'ok\ntrue\n1.0000000000000000001'
    prints 'ok_max\ntrue\n' greduce-by-key -a max:ok <<<$'ok\ntrue\n1.0000000000000000000'
    ascends '' 2 false maybe true
}

@test ":g and :h refuse what they cannot read" {
    refuses '"low" is not a number' gsort -u -k p:g <<<$'p\nlow\nhigh'
    refuses '"1x" is not a number' gsort -k p:g <<<$'p\n1x'
    ascends :h -1K 0 512B '900 KB' 2MiB 10mb '1.5 GB' 1T NA
    ascends :g -inf 1e-3 2 NaN
    local value
    for value in big 1.5X 100m 1.5B '$2B' 5iB; do
        refuses 'is not a size' gsort -k v:h < <(column "$value")
    done
}

@test "a key with no type has numbers, then times by instant, then text" {
    ascends '' 20250101 'Jan 2, 2024' 'Apr 3, 2024' 2024-10-27T02:40+02:00 2024-10-27T02:10+01:00 \
        0000-00-00 1999-00 2011-12 'Mark Twain'
    ascends '' '12:05 AM' '9:30 AM' 12:00 '1:15 PM' 24:00 25:10
    ascends '' 2024-01-31T00:00:00.0000000001 2024-01-31T00:00:00.000000001 \
        2024-01-31T00:00:00.0000000010000000000000000000000001 2024-01-31T00:00:00.5
}

@test "spellings of one instant are one time" {
    ties :t 2000-01-05T14:30Z 2000-01-05t15:30:00,0+01 '2000/1/5 14:30' '05.01.2000 2:30 p.m.' \
        'Wed, 05 Jan 2000 14:30:00 GMT' '[05/Jan/2000:07:30:00 -0700]' 'Wed Jan  5 14:30:00 UTC 2000' \
        'January 5th, 2000 at 2:30PM' 20000105T143000Z '2000-01-05 09:30:00 -0500 EST' \
        'Wed Jan 05 2000 15:30:00 GMT+0100 (Central European Standard Time)'
}

@test "random times order as Python's do, in any zone" {
    oracle spellings time_order 30
}

@test "a date that may mean several things is refused" {
    local value
    for value in 01/02/2024 1-31-24 31.01.24 '5 Jan 24' 'Jan  5 10:00:00' 'Mon, 5 Jan 2000'; do
        refuses --time-format gsort --tsv -k v < <(column "$value")
    done
    refuses 'names a zone' gsort -k v < <(column '2024-01-31 10:00 EST')
    prints 'v\n2024-01-31 10:00 EST\n' gsort -k v:t --time-format '%F %R EST' \
        --time-zone America/New_York < <(column '2024-01-31 10:00 EST')
}

@test "every directive of a format takes effect" {
    ascends ':t --time-format %G-W%V' 2024-W50 2025-W01 2025-W10
    ascends ':t --time-format %Y-%W' 2024-50 2025-00 2025-10
    ascends ':t --time-format %U' 2 10
    ascends ':t --time-format %j' 9 366
    ascends ':t --time-format %a' Mon Friday Sun
    ascends ':t --time-format %I%p' 12AM 11AM 12PM 1PM
    ascends ':t --time-format %s.%f' -1.5 -1.25 0.1 1700000000.0
    ties ':t --time-format %R%Z' 10:00UTC 10:00Z 11:00+01
    refuses 'names a zone' gsort -k v:t --time-format '%R %Z' < <(column '10:00 EST')
    refuses 'not a time in the format' gsort -k v:t --time-format '%a %F' < <(column 'Mon 2000-01-05')
    refuses 'not a time in the format' gsort -k v:t --time-format %G-W%V < <(column 2025-W53)
}

@test "a format with a directive that could have no effect is refused" {
    local format
    for format in '%H %p' '%s %z' %Y-W%V %G '%Y %a' '%m %W' '%H %I' %Q % day; do
        refuses "--time-format \"$format\": " gsort -k v:t --time-format "$format" < <(column 1)
    done
}

@test "a time that does not fit the format is not told to use --time-format" {
    refuses 'is not a time in the format "%Y-%m"' greduce-by-key -G day:t --time-format %Y-%m \
        <<<$'day\n2024-03-04T09:05'
    assert_contains "$stderr" 'bin('
    [[ $stderr != *--time-format* ]]
}

@test "--time-zone is for times that name no offset" {
    ties ':t --time-zone Europe/Paris' 2024-07-01T12:00 2024-07-01T10:00Z
    ties ':t --time-zone Europe/Paris' 2024-10-27T02:30 2024-10-27T00:30Z
    ties ':t --time-zone Europe/Paris' 2024-03-31T02:30 2024-03-31T01:30Z
    ties ':t --time-zone Europe/Paris' 9024-07-01T12:00 9024-07-01T10:00Z
    refuses 'unknown time zone "Europe"' gscan --time-zone Europe </dev/null
    refuses 'unknown time zone "zone.tab"' grank --time-zone zone.tab </dev/null
    refuses '--time-zone does not apply to lines' gsort --time-zone UTC </dev/null
    ties ':t --time %d/%m' 1/2 01/02
}

@test "-f knows Unicode's case pairs, except in GNU mode" {
    ties ' -f' Évry évry ÉVRY
    ties :f ΟΔΟΣ οδος οδοσ
    ties :Vf É01 é1
    prints 'v,count\nı,1\ni,2\n\xc9,1\n\xe9,1\n' greduce-by-key -f -G v < <(column ı i I $'\xc9' $'\xe9')
    prints 'É\né\n' gsort -fu <<<$'é\nÉ'
}

@test "random words fold as Python's do" {
    oracle spellings folding 6
}

@test "two signs in one column are an error, at the first value with the second" {
    column {1..40} '$5' {1..40} '-$6' '7 €' '£8' x {1..40} >in
    local job
    for job in 'gscan -a sum:v' 'gscan -r -a max:v' 'greduce-by-key -a sum:(v*2)' 'gsort -k v' \
        'grank -k v' 'greduce-by-key -G v:n'; do
        read -ra job <<<"$job"
        in_any_schedule 'in:84: column "v": "7 €" has another sign than the $ before it' "${job[@]}" --tsv
    done
    prints 'a_sum,b_sum\n3,30\n' greduce-by-key -a sum:a,b <<<$'a,b\n$1,10%\n2,20%'
    prints 'v_sum\n3\n' greduce-by-key --where 'k=1' -a sum:v <<<$'k,v\n1,$1\n2,€5\n1,$2'
    ascends :s '$5' '5%' '€5'
    ascends '' '5%' '$HOME' '€ sign'
}

@test "NA and its like are missing for every operation" {
    column 10 NA 30 '\N' null N/A NaN >in
    prints 'v_count,v_sum,v_mean\n2,40,20\n' greduce-by-key -a count,sum,mean:v in
    prints 'v_count,v_last,v_mode,v_nunique,v_list\n2,30,10,2,"10,30"\n' \
        greduce-by-key --csv -a count,last,mode,nunique,list:v in
    prints 'v_last\n10\n10\n30\n' gscan --only -a last:v < <(head -n 4 in)
    prints 'v_count,v_count,v_last\n2,7,NaN\n' greduce-by-key --csv -a count:v -a count,last:v:s in
    prints 'v_count\n2\n' greduce-by-key -a count:v < <(column 2024-01-31 NA 01/02/2024)
    prints 'v,count\nNA,2\n,1\n' greduce-by-key --csv -G v < <(column NA NA '')
}

@test "NA beside other text is ambiguous, whichever comes first" {
    column {1..40} NA {1..40} null US NA >in
    in_any_schedule 'in:84: column "v": "NA" stands among other text' gscan -a last:v
    column US {1..40} n/a >in
    in_any_schedule 'in:43: column "v": "n/a" stands' greduce-by-key -a nunique:v
    assert_contains "$stderr" '--na n/a' ':s'
    prints 'v_count\n41\n' greduce-by-key --na n/a -a count:v in
    prints 'v_count\n42\n' greduce-by-key -a count:v:s in
}

@test "among blanks an empty result is NA, so that the next command finds its columns" {
    printf 'a 1\na 3\nb 100\n' | greduce-by-key -G1 -a sd,mean,count:2 | prints '100\n' greduce-by-key -a max:3
    prints 'b\t\n' greduce-by-key -G1 -a sd:2 <<<$'b\t1'
}

@test "min, max and delta take times" {
    printf 'k,t\na,NA\na,"Apr 3, 2024"\nb,2024-04-03T01:00+02\nb,2024-04-04T00:00:00.25Z\n' >in
    prints 't_min,t_max,t_argmin\n2024-04-03T01:00+02,2024-04-04T00:00:00.25Z,2\n' \
        greduce-by-key -p1 -a min,max,argmin:t in
    prints 't_delta\n\n\n-3600\n90000.25\n' gscan --only -a delta:t in
    prints 't_delta\n\n86400\n-3600\n90000.25\n' gscan --only --init 2024-04-02 -a delta:t in
    prints 'k,t_max\nb,2024-04-04T00:00:00.25Z\n' greduce-by-key -G k -a max:t --top 1 in
    prints 'v_max\n9999-12-31T23:59:59.999999999\n' greduce-by-key -a max:v \
        < <(column 9999-12-31T23:59:59.99999999{8,9,7})
    prints 'v_delta\n\n0.75\n' gscan --only -a delta:v < <(column 1969-12-31T23:59:59.5 1970-01-01T00:00:00.25)
    refuses 'more decimals of a second' gscan -a max:v < <(column 2024-01-01T00:00:00.0000000001)
}

@test "random scans of times match Python's, in any zone" {
    oracle spellings time_scan 20
}

@test "an operand holds times or numbers, and not both" {
    column '' NA 2024-01-{10..31} 2025 x >in
    in_any_schedule 'in:26: column "v": "2025" is not a time, as the values before it are' gscan -a max:v
    column {1..40} 2024-01-31 >in
    in_any_schedule 'in:42: column "v": "2024-01-31" is not a number; it is a time' greduce-by-key -a min:v
    refuses '"1" is not a time' greduce-by-key -a count:v:t in
    refuses 'cannot be marked :t' greduce-by-key -a sum:v:t in
}

@test "dates that need a format are told so, and then compare as dates" {
    column 2/1/2024 9/1/2022 >in
    refuses 'mark the column :t and give --time-format' greduce-by-key -a max:v in
    [[ $stderr != *:s* ]]
    refuses 'marked as a time' greduce-by-key -a max:v --time-format %d/%m/%Y in
    prints 'v_max,v_count\n2/1/2024,2\n' greduce-by-key --csv -a max,count:v:t --time-format %d/%m/%Y in
    prints 'v_delta\n\n86400\n' gscan --only -a delta:v:t --time-format %Y%m%d < <(column 20240131 20240201)
}

@test "--init is a plain number even among amounts with decimal commas" {
    prints 'v_sum\n3,000\n' gscan --only --init 1.500 -a sum:v <<<$'k;v\na;1,5'
    prints 'v_last\nNA\n1\n' gscan --only -x --init NA -a last:v < <(column 1 2)
}
