#!/usr/bin/env bats
# The functions of expressions by example, and what is said of a bad one.
# shellcheck disable=SC2016,SC2154 # $ starts a column's number; bats' run sets stderr

load common

setup() {
    common_setup
    printf '%s\n' x,n,s,t,none,na '-7.50,3,Évry/sur/Seine,2024-01-31 09:07:30,,NA' >in
}

# gives [OPTION...]: each line of standard input is an expression, ` => `, and its value.
gives() {
    local line selection=() expected=()
    while read -r line; do
        selection+=(--select "(${line% =>*})=c")
        line=${line##* =>} && expected+=("${line# }")
    done
    gscan -H --to tsv "${selection[@]}" "$@" in | tail -n 1 | tr '\t' '\n' |
        diff - <(printf '%s\n' "${expected[@]}")
}

# is_refused: each line of standard input is a condition, ` => `, and part of the message.
is_refused() {
    local line
    while read -r line; do
        refuses "${line#* => }" gscan -H --select n --where "${line%% => *}" in
    done
}

@test "numbers" {
    gives <<'END'
x % 2 => -1.50
floor(x) => -8
ceil(x) => -7
round(x) => -8
round(x, 3) => -7.500
round(1250, -2) => 1300
round(n / 8, 2) => 0.38
bin(x, 0.4) => -7.6
floor(0.3 / 0.1 + 0.5) => 3
-1 & 0xFF => 255
n & 1 = 1 => 1
least(x, none, n) => -7.50
greatest(none, na) =>
ln(0) => -inf
log10(1000) => 3
true + (n > 2) => 2
END
}

@test "text" {
    gives <<'END'
length(s) => 14
length(none) =>
upper(s) => ÉVRY/SUR/SEINE
substr(s, 2, 3) => vry
substr(s, -5) => Seine
split(s, '/', -2) => sur
split(s, '/', 4) =>
concat(n, none, 'it''s') => 3it's
s like '_vry%' => 1
s like 'évry%' => 0
s ilike 'évry%' => 1
'a%' like 'a!%' escape '!' => 1
substr(t, 1, 4) + 1 => 2025
if(n > 2, 'big', s) => big
END
}

@test "missing values" {
    gives <<'END'
none + 1 =>
x & none =>
none > 1 or true => 1
none > 1 and false => 0
not none =>
n not in (1, none) =>
none = '' => 1
na is null => 1
na = 'NA' => 1
na < n =>
coalesce(none, na, n) => 3
if(none, 1, 2) => 2
END
    gives --na 3 <<<$'n is null => 1\nlength(n) =>\n1 + 3 => 4'
}

@test "times" {
    gives <<'END'
bin(t, 5m) => 2024-01-31T09:05
bin(t, 1w) => 2024-01-29
bin(t, 1q) => 2024-01
bin(t, 1y) => 2024
t + 1mo => 2024-02-29T09:07:30
t - 250ms => 2024-01-31T09:07:29.750
t - '2024-01-31' => 32850
t - '2024-01-31' > 9h => 1
t > '30 Jan 2024' => 1
weekday(t) => 3
epoch(t) => 1706692050
time(n) => 1970-01-01T00:00:03
time('01/02/24', '%d/%m/%y') => 2024-02-01T00:00:00
END
}

@test "a name in the header wins over any other reading" {
    printf '%s\n' 'R&D,growth%,1y,null,not,0x1,in' 1,2,3,4,5,6,7 >in
    gives <<<$'R&D + growth% => 3\nnull + 1y => 7\nnot - 1 => 4\nnot != 0x1 => 1\nin in (7) => 1'
}

@test "bad syntax is pointed at, with what would work" {
    is_refused <<'END'
n > => --where: n >: expected a column, a number or 'text' at the end
s ~ 'a' => before "~ 'a'"; to match text, write like '%PART%'
n ^ 2 => for a power, multiply
n ? 1 : 2 => write if(CONDITION, VALUE, OTHER)
s = 'a => the quote is never closed in 'a
n between 1 => expected "and" at the end
n in 1, 2 => expected a list in parentheses before "1, 2"
n not 3 => expected in, between, like or ilike before "3"
sum(n) > 1 => over records, write -a sum:COL=NAME and use NAME
s = Paris => no column is named "Paris" (text goes in single quotes)
t + 5min > t => a duration is a whole number of ms, s, m, h
END
}

@test "arguments of the wrong kind or number are refused before any record" {
    is_refused <<'END'
floor(x, 2) => expected floor(NUMBER)
substr(s) => expected substr(TEXT, FROM[, LENGTH])
round(x, n) => with constant PLACES
bin(t, '1d') => a duration has no quotes
bin(t, 0d) > t => a bin needs a width above 0
time(t) * 2 => time(t) is a time, of which epoch() gives the seconds
time(t) => time(t) is no condition
split(s, '', 1) = 'a' => the separator is empty
t < '01/02/2024' => may mean several times
END
}

@test "a bad value is named with its line and column" {
    is_refused <<'END'
1 / (n - 3) => in:2: 1 / (n - 3): division by zero
ln(x) => in:2: ln(x): the result is not a number
x & 1 => in:2: x & 1: an argument is not an integer
t > 2024-01-01 => in:2: column "t": "2024-01-31 09:07:30" is not a number; it is a time: compare it with one in quotes
t > '09:00' => a date is compared with a time of day
year(s) => in:2: column "s": "Évry/sur/Seine" is not a time
year(20240131) => may be a date or seconds
year(20240131.0) => may be a date or seconds
year(45322.5) => for a spreadsheet's days
year(t + 9000y) => outside the years 0 to 9999
END
}
