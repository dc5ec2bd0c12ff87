#!/usr/bin/env bats
# Bad input gets one line that names the place, the cause and the cure.
# shellcheck disable=SC2016,SC2154 # $N belongs to gscan; bats' run sets stderr

load common

# says INPUT MESSAGE COMMAND...: on a file `in` that holds INPUT, with escapes as in printf's %b,
# the command's whole message is its name and MESSAGE.
says() {
    printf %b "$1" >in
    refuses '' "${@:3}" in
    assert_equal "$stderr" "$3: $2"
}

# all_say INPUT MESSAGE: every command says so when it reads column v as numbers.
all_say() {
    says "$1" "$2" gscan -a sum:v
    says "$1" "$2" greduce-by-key -a sum:v
    says "$1" "$2" gsort -k v:n
    says "$1" "$2" grank -k v:n
}

@test "a bad number gives file, line, column and value" {
    says 'k,v\n"a\nb",1\n\nc,12abc\n' 'in:5: column "v": "12abc" is not a number' gscan -a sum:v
    says 'a 1\nb 2x\n' 'in:2: column 2: "2x" is not a number' gscan -a sum:2
    says '1\r2\r3x\r' 'in:3: "3x" is not a number' gscan
    says '#\n#\n1x\n' 'in:3: "1x" is not a number' gscan --comment '#'
}

@test "a number spelt another way names the option that reads it" {
    all_say 'k,v\na,"1 234.50"\n' "in:2: column \"v\": \"1 234.50\" is not a number; use --thousands ' '"
    all_say 'k;v\na;1.200\na;950\n' \
        'in:2: column "v": "1.200" is not a number; use --decimal . or --decimal , --thousands .'
    all_say 'k;v\na;1\nb;2,5\n' 'in:3: column "v": "2,5" is not a number; use --decimal ,'
    all_say 'k;v\na;1,5\nb;2.5\n' 'in:3: column "v": "2.5" is not a number; use --decimal .'
    says '1.234,5\n' 'in:1: "1.234,5" is not a number; use --decimal , --thousands .' gscan
    says '1,234\n' 'in:1: "1,234" is not a number; use --decimal , or --thousands ,' gscan
    says '$1,234\n' 'in:1: "$1,234" is not a number; use --decimal , or --thousands ,' gscan
    says 'v\n1,5\n' 'in:2: the row has 2 fields, but the header has 1; use --decimal ,' gscan -a sum:v
}

@test "text where a number is needed names -H, --na, :s or a separator" {
    says 'k v\na 1\n' 'in:1: column 2: "v" is not a number; if this is a header, use -H' gscan -a sum:2
    says '1\n?\n' "in:2: \"?\" is not a number; if it means no value, use --na '?'" gscan
    says 'v\nabc\n' \
        'in:2: column "v": "abc" is not a number; mark the column :s to compare text' \
        greduce-by-key -a max:v
    says 'v\nabc\n' 'in:2: column "v": "abc" is not a number; mark the key :s for text, or :t for a time' \
        grank -k v
    says 'v\n5 USD\n' \
        'in:2: column "v": "5 USD" is not a number; marked :s it would compare as text, in which 9 comes after 10' \
        greduce-by-key -a max:v
    says '1\nyes\n' 'in:2: "yes" is not a number' gscan
    says 'a;1\n' "in:1: \"a;1\" is not a number; for a table, use --csv or -t ';'" gscan
    says 'a 1\n' 'in:1: "a 1" is not a number; choose a column, as in -a sum:2' gscan
}

@test "a key that would sort wrongly as text names the cures" {
    says 'v\n31/01/2024\n' 'in:2: column "v": "31/01/2024" looks like a date; mark the key :t and give --time-format, or :s if it is none' gsort -k v
    says 'v\n"1.234,50"\n' 'in:2: column "v": "1.234,50" looks like a number; mark the key :s if it is none, or use --decimal , --thousands .' gsort -k v
    says 'v\n01/02/2024\n' 'in:2: column "v": "01/02/2024" may mean several dates; give --time-format' gsort -k v:t
    says 'v\nsoon\n' 'in:2: column "v": "soon" is not a time in the format "%d/%m"' gsort -k v:t --time-format %d/%m
}

@test "control characters are escaped and long values cut" {
    says 'v,w\n"1\n\033[2J\0\xff",2\n' 'in:2: column "v": "1\n\x1b[2J\x00\xff" is not a number' gscan -a sum:v
    local sixty
    sixty=1$(printf 'é%.0s' {1..59})
    says "${sixty}éé\n" "in:1: \"$sixty...\" is not a number" gscan
    echo 1x >$'a\nb'
    refuses 'gscan: a\nb:1: ' gscan $'a\nb'
}

@test "a row of the wrong width" {
    all_say 'k,v\na,1\nb\n' \
        'in:3: the row has 1 field, but the header has 2; use --pad if the missing cells are empty, or --skip-last if it is in a footer'
    all_say 'k,v\na,1\nb,2,x\n' 'in:3: the row has 3 fields, but the header has 2'
    all_say 'k\tv\n"a\tb"\t1\n' 'in:2: the row has 3 fields, but the header has 2; if fields are quoted, use --csv'
    says 'a,1\nb,2,3\n' 'in:2: the row has 3 fields, but the first row has 2' gscan -t, -a sum:2
    says 'a 1\nb\n' 'in:2: column 2: the line has only 1 field; use --pad if the missing cells are empty' gscan -a sum:2
    says 'a,1\n' "in:1: column 2: the line has only 1 field; for a table, use --csv or -t ','" gscan -a sum:2
    says 'a 1\nb 2 x\n' 'in:2: the row has 3 fields, but the first row has 2' gscan -a sum:2 --to csv
}

@test "damaged quoting names the column" {
    local twice='text follows the closing quote; a quote in a quoted field is written twice'
    all_say 'v,k\n1,"a"b\n' "in:2: column \"k\": $twice"
    all_say 'v,k\n1,a\n2,"b\n3,c\n' 'in:3: column "k": the quote is never closed'
    all_say 'v,"k"x\n' "in:1: column 2: $twice"
    all_say 'v,"k\n1,a\n' 'in:1: column 2: the quote is never closed'
}

@test "an unknown name suggests the nearest, or --skip" {
    says 'city,amount\n' 'in:1: no column is named "amuont"; did you mean "amount"?' gsort -k amuont
    says 'id,Amount (EUR)\n' 'in:1: no column is named "amount"; did you mean "Amount (EUR)"?' gsort -k amount
    all_say 'from,to\n\nk,v\n' 'in:1: no column is named "v"; the header seems to be on line 3: use --skip 2'
    all_say "$(seq -f 'line %g' 21)\nk,v\n" 'in:1: no column is named "v"; the header seems to be on line 22: use --skip 21'
    all_say 'a,b\n1,2\n' 'in:1: no column is named "v"; the header has "a", "b"'
    all_say '"k"\t"v"\n' 'in:1: no column is named "v"; the names are in quotes: use --csv'
    says 'a,b\n' 'in:1: no column is named "a*b"; an expression goes in parentheses' gscan -a 'sum:a*b'
}

@test "a column that is not there, or is there twice" {
    all_say 'v,k,v\n' 'in:1: "v" names both column 1 and column 3; use the number'
    says 'Ab,aB\n' 'in:1: "ab" names both column 1 and column 2; use the number' gsort -k ab
    says 'a,b\n' 'in:1: there is no column 3; the input has 2' gscan -H -a sum:3
    says '' 'in: there is no column 2; the input has 1' gsort -B u8 -k 2
    says 'a,b\n' 'in: there are 2 columns; choose one with -a sum:COL' gscan -H
}

@test "what is ambiguous is said to be" {
    says 'a,b;c\n1,2;3\n' "in:1: the separator is ambiguous; use -t ',' or -t ';'" gscan -H -a sum:1
    says 'a,1\n' 'in:1: the first row holds a number, so it may not be a header; use -H or --no-header' \
        gscan --csv -a sum:2
}

@test "headers that differ, and a header among the rows" {
    printf 'k,v\na,1\n' >first
    says 'k,w\n' 'in:1: the header differs from that of first: column 2 is "w", not "v"' gsort -k v first
    says 'k,v,w\n' 'in:1: the header differs from that of first: it has 3 columns, not 2' gsort -k v first
    local again='in:3: the header appears again as a row; give the files as arguments rather than joined'
    all_say 'k,v\na,1\nk,v\n' "$again"
    all_say 'k,v\na,1\n\xef\xbb\xbfk,v\n' "$again"
}

@test "other encodings name the tool that converts them" {
    all_say '\xff\xfev\0\n\0' 'in: the input is UTF-16; convert it with iconv -f UTF-16 -t UTF-8'
    all_say 'k\0,\0v\0\r\0\n\0' 'in: the input is UTF-16; convert it with iconv -f UTF-16LE -t UTF-8'
    all_say '\0k\0,\0v\0\n' 'in: the input is UTF-16; convert it with iconv -f UTF-16BE -t UTF-8'
}

@test "faults in arithmetic name the expression" {
    says '1 0\n' 'in:1: $1 / $2: division by zero' gscan -a 'sum:(1 + $1 / $2)'
    says '-1\n' 'in:1: sqrt($1): the result is not a number' gscan -a 'sum:(sqrt($1))'
    says '1e5001\n' 'in:1: "1e5001" is past the limits of 1000 digits and an exponent of 5000' gscan
    says '1.5\n' 'in:1: "1.5" is not an integer that fits 64 bits' gscan -a xor
}

@test "results that the output cannot hold" {
    says '256\n' 'in:1: column "sum": the value does not fit u8; give --out-type a type that holds it' gscan --out-type u8
    says 'k,v\na,1\n' 'in:2: column "k": "a" is not a number; binary output holds text only as --out-type bN' \
        gsort -k v --to raw
    says 'k,v\na,1e308\na,1e308\n' 'group "a": column "v_sum": the result is too large for a double' \
        greduce-by-key -G k -a sum:v
    says 'k,v\n"a\tb",1\n' \
        'in:2: column "k": the value holds a separator or a line end, and the output has no quoting; use --to csv' \
        gscan -a sum:v --to tsv
}

# npy DICTIONARY: a NumPy header, for `says`.
npy() {
    printf '\\x93NUMPY\\x01\\x00\\x%02x\\x00%s' "${#1}" "$1"
}

@test "damaged binary input" {
    says 'aaaabb' "in: record 1: the input ends after 2 of the record's 4 bytes" gsort -B u32
    says '\x93NUMPY\x01\x00' 'in: the input is a NumPy file; use --npy' gsort -B u8
    says '1,2\n' 'in: not a NumPy file; for packed records use -B' gsort --npy
    says '\x93NUMPY\x01\x00\x76\x00{' 'in: the NumPy header is cut short' gsort --npy
    says "$(npy "{'descr': '<u4'}")" 'in: the NumPy header is malformed' gsort --npy
    says "$(npy "{'descr': '>u4', 'fortran_order': False, 'shape': (1,)}")" \
        'in: the NumPy array is big-endian; convert it with astype() first' gsort --npy
    says "$(npy "{'descr': '<u4', 'fortran_order': True, 'shape': (2, 2)}")" \
        'in: the NumPy header promises 16 bytes of data, but 0 follow' gsort --npy
    says "$(npy "{'descr': '<u4', 'fortran_order': False, 'shape': (1, 1, 1)}")" \
        'in: the NumPy array is neither 1-D nor 2-D; reshape it first' gsort --npy
}

@test "every file is checked before anything is written" {
    echo 1 >good
    mkdir folder
    for command in gscan greduce-by-key gsort grank; do
        refuses "$command: cannot read: 'no such': No such file or directory" "$command" good 'no such'
        assert_equal "$output" ''
        refuses "$command: read failed: folder: Is a directory" "$command" good folder
        assert_equal "$output" ''
        refuses "$command: stat failed: -: Bad file descriptor" bash -c "$command good - <&-"
    done
}

@test "a header past the limit on columns" {
    seq -s, -f c%g 65536 >in
    prints 'c65536_sum\n' gscan -a sum:c65536 --only in
    says "$(seq -s, -f c%g 65537)" 'in:1: 65537 columns are more than the limit of 65536' gscan -a sum:c1
}
