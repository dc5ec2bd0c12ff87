#!/usr/bin/env bats
# Files that other tools laid out give the right answer, or a message that names the option for it.
# shellcheck disable=SC2016,SC2154 # $N belongs to gscan; bats' run sets stderr

load common

given() {
    printf %b "$1" >in
}

@test "comments, footers and short rows in random tables" {
    oracle asides
}

@test "an open range of keys runs to the end of each line" {
    given 'Oslo\nNew York\nNew  Delhi \nNew Delhi\n'
    prints 'Oslo 1\nNew York 1\nNew Delhi 2\n' greduce-by-key -G1- in
    given '1 New York\n2 Oslo\n4 New York\n'
    prints 'New York 5\nOslo 2\n' greduce-by-key -G2- -a sum:1 in
    prints '1 New York 1\n2 Oslo 2\n4 New York 5\n' gscan -G2- -a sum:1 in
    prints 'a\t1\na\tb c\t2\n' greduce-by-key -G2- <<<$'1\ta\n2\ta\tb c\n3\ta\tb c'
    prints '1 9 1\n1 10 1\n2 9 b 1\n' greduce-by-key -G1- --order key <<<$'1 10\n2 9 b\n1 9'
    prints 'New York\nOslo\n' gsort -u -G1- <<<$'New York\nOslo\nNew York'
}

@test "an open range of operands drops no field" {
    given 'a 1 2\nb 1 2 3\n'
    refuses 'in:2: the row has 4 fields, but the first row has 3' greduce-by-key -a sum:2- in
    prints '2 4\n' greduce-by-key -a sum:2-3 in
}

@test "a header that lacks the name of the rows' names" {
    local separator
    for separator in ' ' '\t' ','; do
        given "s1${separator}s2\ng1${separator}5${separator}1\ng2${separator}3${separator}9\n"
        refuses --row-names greduce-by-key -a sum:s2 in
        prints 's2_sum\n10\n' greduce-by-key --row-names -a sum:s2 in
    done
    prints 's1,s2,s2_sum\ng1,5,1,1\ng2,3,9,10\n' gscan --row-names -a sum:s2 in
    greduce-by-key --row-names -G s1 -a sum:s2 --partial in >state
    prints 's1,s2_sum\n5,2\n3,18\n' greduce-by-key --row-names -G s1 -a sum:s2 --merge state state
}

@test "ps and df are not taken for such a table" {
    prints 'PID_sum\n3\n' greduce-by-key -a sum:PID <<<$'USER PID COMMAND\nroot 1 sleep 9\nroot 2 ps aux'
    prints 'Used_sum\n3\n' greduce-by-key -a sum:Used <<<$'Filesystem Used Mounted on\na 1 /\nb 2 /home'
    given 'PID COMMAND\n1 sleep 9\n2 ps aux\n'
    refuses '-W if the last holds blanks' greduce-by-key -a sum:PID in
    prints 'PID_sum\n3\n' greduce-by-key -W -a sum:PID in
}

@test "--comment holds anywhere, and may be repeated" {
    given 'k,v\na,1\n#b,50\n'
    prints 'v_sum\n1\n' greduce-by-key --comment '#' -a sum:v in
    given '#c\ntrack x\nchr1\t1\t5\n'
    prints 'chr1\t1\n' greduce-by-key --comment '#' --comment track -G1 in
    given '#top\nb 2\n#middle\n\na 1\n#end'
    prints '#top\nb 2 2\n#middle\n\na 1 3\n#end\n' gscan --comment '#' -a sum:2 in
    prints '#top\n#middle\n#end\n\na 1\nb 2\n' gsort --comment '#' in
    prints '1\n0\n' gsort --comment '#' -G1 --index in
}

@test "comments count as lines in messages, and decide nothing about the table" {
    given 'k;v\n#"\na;1,5\n#\n'
    prints 'v_sum\n1,5\n' greduce-by-key --comment '#' -a sum:v in
    printf 'k;v\n#\n\n#\nb;x\n' >next
    refuses 'next:5: column "v": "x"' gscan --comment '#' -a sum:v in next
}

@test "tabs beneath a first line that has none" {
    given 'track name=x a b\nchr1\t1\t5\tgene A\nchr1\t2\t9\tgene B\n'
    refuses 'in:2: ' greduce-by-key -G4 in
    assert_contains "$stderr" '--skip 1' -W
    prints 'gene A\t1\ngene B\t1\n' greduce-by-key --skip 1 -G4 in
    prints 'b 1\ngene 2\n' greduce-by-key -W -G4 in
}

@test "-W splits at blanks and tabs, whatever the first line holds" {
    prints 'a\t 1 1\nb 2 3\n' gscan -W -a sum:2 <<<$'a\t 1\nb 2'
    prints 'v_sum\n3\n' greduce-by-key -W -a sum:v <<<$'k,l\tv\na,b 1\nc\t\t2'
    prints 'b 9\na\t10\n' gsort -W -k2 <<<$'a\t10\nb 9'
    refuses '-W does not go with --csv' gscan -W --csv
}

@test "separators in the quotes of a log are none" {
    given '192.0.2.1 "GET /" "Mozilla/5.0 (X11; Linux, x)"\n'
    prints '192.0.2.1 1\n' greduce-by-key --no-header -G1 in
}

@test "a total in the last row" {
    local total
    for total in 'Total,3' '"Grand Total",3\r\n,\r\n' 'TOTAL:,3' 'Total sales,3\n\n'; do
        given "k,v\na,1\nb,2\n$total"
        refuses 'in:4: the last row looks like a total; use --skip-last 1' greduce-by-key -a sum:v in
        prints 'v_sum\n3\n' greduce-by-key --skip-last 1 -a sum:v in
    done
    prints 'v_sum\n6\n' greduce-by-key --skip-last 0 -a sum:v in
    GFILTERS_BATCH=1 refuses 'in:4: ' gscan -a sum:v in
    assert_equal "$output" $'k,v,v_sum\na,1,1\nb,2,3'
    prints 'v_sum\n7\n' greduce-by-key -a sum:v <<<$'k,v\nTotal,3\nTotally,4'
    prints 'Total 3\na 1\n' gsort <<<$'a 1\nTotal 3'
}

@test "a repeated header is known in other quotes" {
    refuses ':3: the header appears again' greduce-by-key -G k <<<$'k,v\na,1\n"k","v"'
    refuses ':23: the header appears again' greduce-by-key -G k < <(echo '"k","v"' && seq -f a,%g 21 && echo k,v && seq -f a,%g 20)
}

@test "short rows" {
    given 'a,b,c\n1,2\n0,1,2\n'
    refuses 'in:2: the row has 2 fields, but the header has 3; use --pad' gsort -k a in
    prints 'a,b,c\n0,1,2\n1,2\n' gsort --pad -k c in
    prints 'a,b,c,b_sum\n1,2,,2\n0,1,2,3\n' gscan --pad -a sum:b in
    prints 'a,b,c,d\n1,2,,3\n0,1,2,2\n' gscan --pad -a '(b+1)=d' in
    prints '2\n' greduce-by-key --pad -a sum:2 <<<$'a\nb 2'
    refuses ':2: the row has 3 fields' gsort --pad -k a <<<$'a,b\n1,2,3'
    refuses --skip-last gsort -k a <<<$'a,b\n1,2\n(1 row)'
}

@test "quotes that are escaped with a backslash" {
    refuses 'quotes are escaped with a backslash' gsort -k v <<<$'n,v\n"5\\", wide",1'
    refuses 'quotes are escaped with a backslash' gsort -k v <<<$'n,v\n"5\\" wide",1'
}

@test "-R shuffles the rows of each group" {
    { echo city,n && seq -f a,%g 50 && seq -f b,%g 50; } >in
    for seed in 1 2 3; do
        gsort -G city -R --limit 1 --random-source <(yes $seed | head -n 99) in | tail -n +2 | sort >picked$seed
        assert_equal "$(cut -d, -f1 picked$seed)" $'a\nb'
    done
    (($(sort -u picked? | wc -l) > 4))
}

@test "NumPy arrays in Fortran order, of bools, and of one column" {
    need_scipy
    "$PYTHON" - <<'PYTHON'
import gzip, io, os, subprocess
import numpy as np

def check(array, expected):
    np.save("in.npy", array)
    data = open("in.npy", "rb").read()
    for names, piped in ((["in.npy"], b""), ([], gzip.compress(data))):
        done = subprocess.run(["gsort", "--npy", *names], input=piped, stdout=subprocess.PIPE,
                              check=True, env={**os.environ, "GFILTERS_BATCH": "10001"})
        result = np.load(io.BytesIO(done.stdout))
        assert result.dtype == array.dtype and np.array_equal(result, expected)

table = np.asfortranarray(np.random.default_rng(1).integers(0, 50, (9000, 3), "i4"))
check(table, table[np.lexsort(table.T[::-1])])
check(np.array([True, False, True]), [False, True, True])
check(np.array([[2.0], [1.0]]), [[1.0], [2.0]])
PYTHON
}

@test "other formats name their converters" {
    local pair
    for pair in 'BZh91AY&SY/bzcat' '\xfd7zXZ\0/xzcat' 'PK\3\4/unzip -p' 'PAR1\x15/duckdb' '{"k": 1}\n/mlr --ijsonl' \
        'PK\3\4xxxxxxxxxxxxxxxxxxxxxxxxxx[Content_Types].xml/xlsx2csv'; do
        # shellcheck disable=SC2059 # it holds escapes
        printf "${pair%/*}" >in
        refuses "${pair##*/}" greduce-by-key -G k in
    done
    refuses 'samtools view' greduce-by-key -G1 < <(printf 'BAM\1' | oracle squeeze bgzf)
    refuses 'a tar archive' greduce-by-key -G k < <(tar cz in)
    prints '2\n' greduce-by-key <<<$'{"k": 1}\n{"k": 2}'
}

@test "advice is given only where it cures" {
    given 'id,city,amount\n1,Oslo,2\n'
    refuses 'no column is named "zzz"' gsort -k zzz in
    [[ $stderr != *--skip* ]]
    refuses -H gsort -k3:n in
    { seq -f '##contig=<ID=%g,length=5>' 300 && printf '#CHROM\tPOS\n1\t5\n'; } >in
    refuses "--comment '##'" gsort -k POS in
}

@test "options can be shortened as they could before these came" {
    prints '1\n' greduce-by-key --sk 1 <<<$'x\n1'
    prints '1,5\n' gscan --dec , <<<'1,5'
    prints 'a 1\nb 1\na 1\n' greduce-by-key --r -G1 <<<$'a\nb\na'
}
