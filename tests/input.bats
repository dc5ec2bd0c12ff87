#!/usr/bin/env bats
# Files as people really save them give the clean file's result, in all four commands.
# shellcheck disable=SC2016 # $N belongs to gscan

load common

BOM=$'\xef\xbb\xbf'

setup() {
    common_setup
    printf '%s\n' city,amount,note Oslo,12.5,a Rome,-3,b Oslo,100.25,c Bern,7,d >clean.csv
}

# results OPTION_OR_FILE...: what each command computes, spelt as the clean file is.
results() {
    {
        gscan -G city -a sum:amount --only "$@"
        greduce-by-key -G city -a sum:amount -a last:note "$@"
        grank -k amount --only "$@"
        gsort -k city -k amount:r --index "$@"
    } | sed "s/$BOM//g; s/\r\$//" | tr '\r' '\n' |
        sed -E '/;|^-?[0-9]+,[0-9]+$/ y/,/./; y/;\t|/,,,/; s/.*/\L&/'
}

# reads_as_clean [OPTION...] <FILE: from a file, and from a pipe that gives a byte at a time.
reads_as_clean() {
    cat >variant
    mkfifo drip
    local expected
    expected=$(results --device cpu clean.csv)
    assert_contains "$expected" $'112.75\n' $'\noslo,112.75,c\n'
    assert_equal "$(results "$@" variant)" "$expected"
    dd if=variant of=drip bs=1 status=none 3>&- &
    gscan -a sum:amount "$@" <drip | cmp - <(gscan --device cpu -a sum:amount "$@" variant)
    rm drip
}

@test "a BOM" {
    sed "1s/^/$BOM/" clean.csv | reads_as_clean
    prints "${BOM}v,v_sum\n1,1\n" gscan -a sum:v <<<"${BOM}v"$'\n1'
    prints "${BOM}1\n3\n" gscan <<<"${BOM}1"$'\n2'
}

@test "CRLF, CR, mixed and missing line ends" {
    sed 's/$/\r/' clean.csv | reads_as_clean
    tr '\n' '\r' <clean.csv | reads_as_clean
    sed '2~2s/$/\r/' clean.csv | reads_as_clean
    sed '1~2s/$/\r/' clean.csv | reads_as_clean
    head -c -1 clean.csv | reads_as_clean
    prints 'k,count\r\na,1\r\n' greduce-by-key -G k < <(printf 'k,v\r\na,1')
    prints '1\r3\r' gscan < <(printf '1\r2\r')
}

@test "a line end inside a quoted name does not decide how lines end" {
    prints '"a\nb",v,v_sum\r1,2,2\r' gscan -a sum:v < <(printf '"a\nb",v\r1,2\r')
    prints '"a\rb",v,v_sum\nx\ry,2,2\n' gscan -a sum:v < <(printf '"a\rb",v\nx\ry,2\n')
}

@test "semicolons, tabs and bars" {
    for separator in ';' '\t' '|'; do
        tr , "$separator" <clean.csv | reads_as_clean
    done
}

@test "a second separator in the header is ruled out by quotes, names or the next row" {
    prints 'sum\n1\n' gscan -H -a sum:2=sum --only <<<$'"a;b",c\nx,1'
    prints 'v_sum\n2\n' gscan -a sum:v --only <<<$'price, EUR;v\n1,5;2'
    prints 'sum\n2\n' gscan -H -a sum:2=sum --only <<<$'a, b;c\n1;2'
}

@test "a sep= line" {
    { echo 'sep=:' && tr , : <clean.csv; } >colons
    prints 'city:count\nOslo:2\nRome:1\nBern:1\n' greduce-by-key -G city colons
    sed '1i sep=;' clean.csv | tr , ';' | reads_as_clean
    sed "1i $BOM\"sep=,\"" clean.csv | sed 's/$/\r/' | reads_as_clean
    prints 'sep=;\nk;v\na;1\nb;2\n' gsort -k k <<<$'sep=;\nk;v\nb;2\na;1'
}

@test "decimal commas and grouped digits" {
    tr ,. ';,' <clean.csv | reads_as_clean
    prints 'v_sum\n1,5\n3,5\n' gscan -a sum:v --only <<<$'k;v\n\na;1,5\nb;2'
    prints 'v_sum\n1234,5\n' gscan -a sum:v --only --thousands . <<<$'k;v\na;1.234,5'
    prints 'v;v_sum\n1,5;1,5\n' gscan -a sum:v --decimal , <<<$'v\n1,5'
    prints '1234\n' gscan --thousands $'\xc2\xa0' <<<$'1\xc2\xa0234'
}

@test "every field quoted" {
    sed 's/[^,]*/"&"/g' clean.csv | reads_as_clean
    sed 's/[^,]*/"&"/g; s/,/\t/g' clean.csv | reads_as_clean --csv
    sed "s/[^,]*/\"&\"/g; s/,/;/g; s/\$/\r/; 1s/^/$BOM/" clean.csv | reads_as_clean
}

@test "a quote inside a field is data, and so is any quote between tabs" {
    prints '"5"" disk",count\n"3"" too",1\n' greduce-by-key -G '5" disk' <<<$'5" disk,v\n3" too,1'
    prints '"k\tv\tv_sum\n"a\t1\t1\n' gscan -a sum:v <<<$'"k\tv\n"a\t1'
}

@test "spaces around fields" {
    sed 's/,/, /g' clean.csv | reads_as_clean
    sed 's/[^,]*/  "&" /g' clean.csv | reads_as_clean
}

@test "a trailing separator on every line, on the header alone or on the rows alone" {
    sed 's/$/,/' clean.csv | reads_as_clean
    sed '1s/$/,/' clean.csv | reads_as_clean
    sed '2,$s/$/,/' clean.csv | reads_as_clean
    prints 'k,v,,v_sum\na,1,,1\n' gscan -a sum:v <<<$'k,v,\na,1,'
    prints 'k,v,v_sum\na,1,1\n' gscan -a sum:v <<<$'k,v,\na,1'
    prints 'k,v,,v_sum\na,1,,1\n' gscan -a sum:v <<<$'k,v\na,1,'
    prints 'k,v\na,1,\n' gsort -k v <<<$'k,v\na,1,'
}

@test "one row with a field too many is no trailing separator" {
    refuses ':2: the row has 3 fields' gscan -a sum:v <<<$'k,v\na,1,\nb,2'
    refuses ':2: the row has 3 fields' gscan -a sum:v <<<$'k,v\n1,2,\n2,3,4'
}

@test "blank lines" {
    sed G clean.csv | reads_as_clean
    { printf '\n  \n' && cat clean.csv && printf '\n\n'; } | reads_as_clean
    prints 'v,v_sum\n1,1\n,1\n2,3\n' gscan -a sum:v <<<$'\nv\n1\n\n2'
    prints 'NA\n1\n1\n3\n' gscan <<<$'\n1\n\n2'
}

@test "rows of bare separators" {
    printf '%s\n' ,, k,v,w b,2,x ,, a,1,y >in.csv
    prints ',,\nk,v,w,v_sum\nb,2,x,2\n,,,\na,1,y,3\n' gscan -a sum:v in.csv
    prints 'k,count\nb,1\na,1\n' greduce-by-key -G k in.csv
    prints ',,\nk,v,w\na,1,y\nb,2,x\n,,\n' gsort -k k in.csv
    prints ',,\nk,v,w,rank\nb,2,x,2\n,,,\na,1,y,1\n' grank -k v in.csv
}

@test "a title above the header" {
    sed '1i Monthly report' clean.csv | reads_as_clean
    sed '1i Report,,\n,,\n"Exported on 1 May, 2024",,\n' clean.csv | reads_as_clean
    { echo 'Sales, first quarter' && tr , ';' <clean.csv; } | reads_as_clean
    { seq -f 'line %g' 20 && cat clean.csv; } | reads_as_clean
    prints 'Report\n\nk,v\na,1\nb,2\n' gsort -k v <<<$'Report\n\nk,v\nb,2\na,1'
    prints 'Report\nk,v\na,1\nb,2\n' gsort --csv -k 2 <<<$'Report\nk,v\nb,2\na,1'
}

@test "a title that holds the name of a column is still a title" {
    sed '1i note on amount by city\nas of today' clean.csv | reads_as_clean
    prints 'city,count\nOslo,1\n' greduce-by-key -G city <<<$'City\ncity,v\nOslo,1'
}

@test "the rows of a one-column table are never taken for a title" {
    refuses ':3: the row has 2 fields' gsort --csv -k 1 <<<$'name\nAda\nSmith, John'
}

@test "--comment and --skip" {
    sed '1i # city,amount,note\n\n# a, b' clean.csv | reads_as_clean --comment '#'
    sed '1i "from,to\n1,2,3' clean.csv | reads_as_clean --skip 2
    prints '## x\n#C\tP\n1\t5\n1\t20\n' gsort --comment '##' -k P <<<$'## x\n#C\tP\n1\t20\n1\t5'
    prints '# x\n#a\n' gsort --comment '# ' <<<$'# x\n#a'
    prints 'z\na\nb\n' gsort --skip 1 <<<$'z\nb\na'
    prints 'z\na 1 1\n' gscan --skip 1 -a sum:2 <<<$'z\na 1'
    prints '' gscan --skip 5 <<<$'1\n2'
}

@test "names in another case, script or encoding" {
    sed '1s/.*/City,AMOUNT,nOTE/' clean.csv | reads_as_clean
    prints 'Город,count\nОсло,1\n' greduce-by-key -G город <<<$'Город,v\nОсло,1'
    prints 'Gr\xf6\xdfe,count\n\xe9,1\n' greduce-by-key -G Größe <<<$'Gr\xf6\xdfe,v\n\xe9,1'
    prints 'V_sum\n2\n' gscan -a sum:V --only <<<$'v,V\n1,2'
}

@test "NUL in text" {
    prints 'k\0,count\na\0b,2\na,1\n' greduce-by-key -H -G 1 < <(printf 'k\0,v\na\0b,1\na,2\na\0b,3\n')
    prints 'k,v,v_sum\0a\nb,1,1\0' gscan -z -a sum:v < <(printf 'k,v\0a\nb,1\0')
}

@test "a header alone" {
    printf k,v >in.csv
    prints 'k,v,v_sum\n' gscan -a sum:v in.csv
    prints 'k,count\n' greduce-by-key -G k in.csv
    prints 'k,v\n' gsort -k v in.csv
    prints 'k,v,rank\n' grank -k v in.csv
}

@test "an empty file" {
    : >empty
    prints '' gscan -G k -a sum:v empty
    prints '' greduce-by-key -G k empty
    prints '' greduce-by-key -a list,sum:v empty
    prints '' gsort -k v empty
    prints '' grank -k v empty
    assert_equal "$(results empty clean.csv empty)" "$(results --device cpu clean.csv)"
}

@test "several files share one header, however each was saved" {
    head -n 3 clean.csv >first.csv
    { printf '%sTitle\r' "$BOM" && sed '2,3d; s/[^,]*/"&"/g' clean.csv | tr '\n' '\r'; } >second.csv
    assert_equal "$(results first.csv second.csv)" "$(results --device cpu clean.csv)"
}

@test "lines under a header split on blanks" {
    prints 'USER  %CPU COMMAND\nbob   12.5 cc a,b\nroot   0.1 init\n' \
        gsort -k %CPU:r <<<$'USER  %CPU COMMAND\nroot   0.1 init\nbob   12.5 cc a,b'
    prints 'net amount,net amount_sum\n1,1\n' gscan -a 'sum:net amount' <<<$'net amount\n1'
}

@test "lines split on tabs if the first holds one" {
    prints 'a b\t1\t1\nc\t2\tx\t3\n' gscan -a sum:2 <<<$'a b\t1\nc\t2\tx'
    prints 'a 1 1\nc\t2 3\n' gscan -a sum:2 <<<$'a 1\nc\t2'
}

@test "a redirected input is read from its offset, and left at its end" {
    { echo ignored,line && cat clean.csv; } >in.csv
    prints 'amount_sum\n116.75\n' bash -c '{ read -r _; greduce-by-key -a sum:amount; cat; } <in.csv'
}

@test "a file that misstates its size is read whole" {
    prints "$(wc -l </proc/filesystems)\n" greduce-by-key /proc/filesystems
}

@test "csv-spectrum" {
    need_shared_data
    "$PYTHON" - "$GFILTERS_SHARED/data/csv-spectrum" <<'PYTHON'
import csv, io, json, pathlib, subprocess, sys

def run(*command):
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode()
    return list(csv.DictReader(io.StringIO(text, newline="")))

paths = sorted(pathlib.Path(sys.argv[1]).glob("csvs/*.csv"))
assert paths
for path in paths:
    rows = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_text())
    name = next(iter(rows[0]))
    ordered = sorted(rows, key=lambda row: row[name].encode())
    groups = run("greduce-by-key", "-G", ",".join(rows[0]), path)
    assert groups == [row | {"count": "1"} for row in rows], path
    counted = run("gscan", "-a", f"count:{name}=n", path)
    assert counted == [row | {"n": str(n)} for n, row in enumerate(rows, 1)], path
    assert run("gsort", "-k", f"{name}:s", path) == ordered, path
    ranked = run("grank", "-k", f"{name}:s", path)
    assert ranked == [row | {"rank": str(ordered.index(row) + 1)} for row in rows], path
PYTHON
}

@test "a value in the place of a trailing separator is refused, however late" {
    { echo k,v && seq -f 'a,%g,' 300 && echo b,1,2; } >in.csv
    refuses "in.csv:302: the row has a value after the header's last column" greduce-by-key -a sum:v in.csv
}
