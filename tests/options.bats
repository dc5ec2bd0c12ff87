#!/usr/bin/env bats
# The syntax of options, and the combinations that are refused.
# shellcheck disable=SC2016,SC2154 # $N belongs to gscan; bats' run sets stderr

load common

COMMANDS=(gscan greduce-by-key gsort grank)

# rejects MESSAGE COMMAND...: that is its whole message, given a small table.
rejects() {
    refuses '' "${@:2}" <<<$'k,v\na,1'
    assert_equal "$stderr" "$2: $1"
}

# computes RESULT EXPRESSION
computes() {
    prints "sum\n$1\n" gscan --only -a "sum:$2" <<<$'a,b,net amount,%c\n2,3,10,7'
}

@test "--help opens with examples and fits two screens; --version names the command" {
    for command in "${COMMANDS[@]}"; do
        run -0 "$command" --help
        ((${#lines[@]} <= 70))
        assert_contains "$(head -n 6 <<<"$output")" "  $command -"
        run -0 "$command" --version
        [[ $output == "$command (gfilters) "[0-9]* ]]
        refuses 'write error' bash -c "$command --help >/dev/full"
        run -2 "$command" --no-such-option
        assert_equal "${lines[1]}" "Try '$command --help' for more information."
    done
}

@test "the options shared with GNU sort have its diagnostics in all four" {
    for command in "${COMMANDS[@]}"; do
        rejects 'empty tab' "$command" -t ''
        rejects "multi-character tab 'ab'" "$command" -t ab
        rejects 'incompatible tabs' "$command" -t a -t b
        rejects 'multiple output files specified' "$command" -o a -o b
        rejects "invalid -S argument '-1'" "$command" -S -1
        rejects "invalid suffix in --buffer-size argument '1KB'" "$command" --buffer-size=1KB
        rejects "-S argument '1Z' too large" "$command" -S 1Z
        rejects 'number in parallel must be nonzero' "$command" --parallel=0
        rejects "invalid --parallel argument 'x'" "$command" --parallel=x
    done
    prints '1\n' gscan -S 10% -S 1g -S 4096b --parallel=2 -T . <<<1
}

@test "file names are quoted as GNU sort quotes them" {
    need_gnu_sort
    for locale in C C.UTF-8; do
        for name in 'a b' "it's" $'a\nb' $'\t' '' a:b é $'\xff' '#a' 'a#' a=b "a\"'" "'#" '{' 'a{}' '$x'; do
            LC_ALL=$locale run -2 "$GNU_SORT" -- "$name"
            local expected=${output#*sort: }
            LC_ALL=$locale run -2 gsort -- "$name"
            assert_equal "${output#gsort: }" "$expected"
        done
    done
}

@test "--device overrides GFILTERS_DEVICE" {
    GFILTERS_DEVICE=nonsense prints '1\n' gscan --device cpu <<<1
    GFILTERS_DEVICE=nonsense rejects 'GFILTERS_DEVICE: "nonsense" is not auto, cpu or gpu' gscan
    rejects '--device: "x" is not the number of a GPU, from 0' gscan --device gpu:x
}

@test "columns are names, numbers or ranges, and a name may be quoted" {
    printf '%s\n' 'a,"b,c",2024,18-24,d:n,1' 1,2,3,4,05,6 >in.csv
    prints 'a,"b,c",count\n1,2,1\n' greduce-by-key -G 'a, "b,c"' in.csv
    prints '"b,c",2024,a,count\n2,3,1,1\n' greduce-by-key -H -G 2-3 -G 1 in.csv
    prints 'd:n,1,count\n05,6,1\n' greduce-by-key -H -G 5- in.csv
    prints '2024,18-24,d:n,1,count\n3,4,05,6,1\n' greduce-by-key -G '2024,18-24,d:n,"1"' in.csv
    rejects "-G: columns count from 1; for a column named 0, write '\"0\"'" gscan -G 0
    rejects '-G: a column is missing' gscan -G k,
    rejects '-G: the quote is never closed in "k' gscan -G '"k'
    rejects '"1-2" is a range, where one column is needed' gscan -H -a count --reset 1-2
}

@test "each operation of an -a applies to each operand, and results are named" {
    printf '%s\n' a,b 1,2 >in.csv
    prints 'a_min,a_p99.9,b_min,b_p99.9\n1,1,2,2\n' greduce-by-key -a min,p99.9:a,b in.csv
    prints 'count,sum,b_sum\n1,3,2\n' greduce-by-key -a count -a 'sum:(a+b),2' in.csv
    prints '"x, ""y"""\n1\n' greduce-by-key -a 'sum:a=x, "y"' in.csv
    prints 'low,high\n1,1\n' greduce-by-key -a min,max:a=low,high in.csv
    prints 'rank,rank_ntile4,d\n1,1,1\n' grank -k a -a min,ntile4 -a dense=d --only in.csv
    rejects '-a: =x: there are 2 results; give each a name, with commas between' gscan -a min,max:v=x
}

@test "expressions follow the usual precedence" {
    computes 11 '(a+b*b)'
    computes 15 '((a + b) * b)'
    computes -4 '(a-b-b)'
    computes 1 '(-a - -b)'
    computes 1 '(a*b >= 6)'
    computes 2 '((a<b) + (a!=b) + (a==b) + (a>b))'
    computes 17 '("net amount" + %c)'
    computes 3.2 '(abs(-$2) + a*1e-1)'
    computes 2.5 '(sqrt(25) / a)'
}

@test "bad expressions say what was expected" {
    rejects "-a: (v+): expected a column, a number or 'text' before \")\"" gscan -a 'sum:(v+)'
    rejects '-a: (v: expected an operator or ")" at the end' gscan -a 'sum:(v'
    refuses '-a: (log(v)): unknown function "log"; there are if coalesce abs sqrt ln' gscan -a 'sum:(log(v))' </dev/null
    rejects '-a: (0<v<9): comparisons do not chain; write a < b and b < c' gscan -a 'sum:(0<v<9)'
    rejects '-a: (v)*2: put the whole expression in parentheses, or a name in double quotes' gscan -a 'sum:(v)*2'
}

@test "expressions nest 64 deep and no deeper" {
    local nested
    nested=$(printf '(%.0s' {1..64})a$(printf ')%.0s' {1..64})
    computes 2 "$nested"
    refuses 'nested more than 64 deep' gscan -a "sum:($nested)" </dev/null
}

@test "operations and their operands are checked" {
    refuses 'unknown operation "middle"; there are count sum' gscan -a middle </dev/null
    refuses 'unknown method "sum"; there are min dense' grank -a sum </dev/null
    rejects '-a: "p100.1" is not a percentile from p0 to p100, with up to 16 decimals' greduce-by-key -a p100.1:v
    rejects '-a: "ntile0" needs a whole number of tiles from 1, as in ntile4' grank -a ntile0
    rejects '-a: dense takes no column; -k says what to rank by' grank -a dense:v
    rejects '-a: sum needs numbers, so column "v" cannot be marked :s' gscan -a sum:v:s
    rejects '-a: sum needs numbers, but column 1 is b8' gscan -B b8
    rejects '-a: xor needs integers, but column 1 is f64' gscan -B f64 -a xor
    rejects 'choose a column with -a sum:COL' gscan -G 1
    rejects 'choose a column with -k COL' grank -G 1
}

@test "--init must suit every operation" {
    rejects '--init: sum needs a number, not "x"' gscan -a first,sum:v --init x
    rejects '--init: count needs a whole number from 0, not "-1"' gscan -a count --init -1
    rejects '--init: or needs an integer that fits 64 bits, not "18446744073709551616"' \
        gscan -a or --init 18446744073709551616
    prints '18446744073709551615\n' gscan -a or --init 18446744073709551615 <<<1
    prints 'v_sum\n2,0\n' gscan -a sum:v --only --init 0.5 <<<$'k;v\na;1,5'
}

@test "options that contradict each other are refused" {
    rejects '--runs needs -G' gscan --runs
    rejects '-x does not go with delta' gscan -x -a delta:v
    rejects '--offsets does not go with -G' gscan --offsets -G k
    rejects '--offsets does not go with max' gscan --offsets -a max:v
    rejects '--runs does not go with --order key' greduce-by-key -G k --runs --order key
    rejects '-H does not go with --no-header' gscan -H --no-header
    rejects '--tsv does not go with -t' gscan --tsv -t,
    rejects '-B does not go with --csv; to write CSV, use --to csv' gscan -B u8 --csv
    rejects 'no column is named "v"; with --no-header they have only numbers' gscan --no-header -a sum:v
    rejects 'no column is named "v"; those of binary input have only numbers' gscan -B u8 -a sum:v
    rejects '--decimal and --thousands must differ' gscan --decimal , --thousands ,
    rejects '-p is for text; binary results are not rounded' gscan -B u8 -p 1
}

@test "arguments are checked" {
    rejects '-p: 1001 decimals are more than the limit of 1000' gscan -p 1001
    rejects '--top: "-1" is not a whole number from 0' greduce-by-key --top -1
    rejects '--to: "json" is not csv, tsv, raw or npy' gscan --to json
    rejects '--decimal: "ab" is not a single punctuation mark' gscan --decimal ab
    refuses '-B: unknown type "u31"; there are i8' gscan -B u8,u31 </dev/null
}

@test "binary output needs a type for every column" {
    rejects 'list gives text, which binary output cannot hold; use --to csv' greduce-by-key -a list:v --to raw
    rejects '--out-type: 2 types for 1 column' gscan -a sum:v --only --out-type u8,u8
    rejects '--out-type: column 1 is b8, and cannot be written as u64' gsort -B b8 --out-type u64
    rejects 'a NumPy array has one type, but column 1 is f32 and column "1_sum" is f64; use --out-type or --to raw' \
        gscan -B f32 -a sum:1 --to npy
    prints '\x01\x02\x02\x03\x04\x06' gscan -B u8,u8 -a sum:2 --out-type u8 < <(printf '\1\2\3\4')
}

@test "--to rewrites the header, and drops a sep= line that no longer holds" {
    prints 'Title\nk\tv, w\tk_count\na\t1\t1\n' gscan -a count:k --to tsv <<<$'sep=;\nTitle\nk;"v, w"\na;1'
    prints 'k,"v, w"\na,1\n' gsort -k k --to csv <<<$'k\tv, w\na\t1'
}
