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
