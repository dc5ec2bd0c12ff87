#!/usr/bin/env bats
# gsort's command line: GNU sort's options and diagnostics, and the keys of tables.

load common
load locales

setup() {
    common_setup
    printf 'b 2\na 3\nc 1\n' >in
}

# transcript PROGRAM ARGUMENT...: all that the program says when it is called as `sort`.
transcript() {
    local code=0
    (exec -a sort "$@" <in 2>&1) || code=$?
    echo "exit $code"
}

# Each line of standard input holds command lines between bars, quoted as for the shell.
same_as_gnu_sort() {
    need_gnu_sort
    local line words arguments cases differing=0
    while IFS= read -r line; do
        IFS='|' read -ra cases <<<"$line"
        for words in "${cases[@]}"; do
            eval "arguments=($words)"
            diff -u --label "GNU sort $words" --label gsort \
                <(transcript "$GNU_SORT" "${arguments[@]}") <(transcript gsort "${arguments[@]}") ||
                differing=1
        done
    done
    ((!differing))
}

@test "bad keys get GNU sort's messages" {
    same_as_gnu_sort <<'END'
-k0 | -k1.0 | -k1,0 | -k1,1.0 | -k1. | -k1, | -k1,1. | -k1x | -k '' | -k ' 2' | -k +2 | -k -1
-k "1'é" | -k99999999999999999999999 | -k2,99999999999999999999999 | -k1,2,3 | -k1s
+1 | +1 -2 | +1 -2x | +1 -2. | +1x -2 | + -1 | -- +1 -2
END
}

@test "options that conflict get GNU sort's messages" {
    same_as_gnu_sort <<'END'
-ng | -nR | -din | -Vn | -fbnMr | -k1bfnMr | -hM | -nd -k1r | -cC | -c -o x | -C -o x | -c in in
-c --debug | -o x --debug | -ta -tb | -oa -ob | --random-source=a --random-source=b
--compress-program=a --compress-program=b | -cm | -C
END
}

@test "bad arguments get GNU sort's messages" {
    same_as_gnu_sort <<'END'
--sort=x | --sort= | --sort=n -k2 | --check=x | --check=s | -t '' | -t ab | -t é | -k | -x | --foo
-S x | -S 1x | -S 1kB | -S 10% | -S 1Z | -S K | -S b | -S 0 | -S 1.5M | --buffer-size=-1
--batch-size=x | --batch-size=1 | --batch-size=2x | --batch-size=99999999999 | --batch-size=2
--parallel=0 | --parallel=x | -y | -y 1 | -y in | -yx | --zero=1
-R --random-source=absent | -R --random-source=/dev/null | -R --random-source=. | --random-source=absent
END
    need_locale en_US.UTF-8
    LC_ALL=en_US.UTF-8 same_as_gnu_sort <<<"--sort=x | -k \"1'é\" | -t ab | --batch-size=1"
}

@test "files that cannot be used get GNU sort's messages" {
    printf 'in\0in' >list
    printf 'in\0\0' >empty-name
    printf -- '-\0' >dash
    same_as_gnu_sort <<'END'
absent | 'two words' | '' | . | -c absent | -m absent | -c . | -o absent/out | in - in
--files0-from=list | --files0-from=absent | --files0-from=/dev/null | --files0-from=. | --files0-from=-
--files0-from=list in | --files0-from=empty-name | --files0-from=dash
END
}

@test "an abbreviation means what it does to GNU sort" {
    same_as_gnu_sort <<'END'
--p=2 | --ke=2 | --co=cat | --de | --n | --g | --st | --te=. | --bu=1M | --re | --u | --z
--b | --c | --d | --f | --h | --i | --m | --r | --s | --ve
END
    prints 'a 3\n' gsort --lim=1 in
}

@test "POSIXLY_CORRECT and _POSIX2_VERSION decide what is a file" {
    POSIXLY_CORRECT=1 same_as_gnu_sort <<<'in -r | in -o /dev/stdout | -c in -o x | +1 in'
    _POSIX2_VERSION=200112 same_as_gnu_sort <<<'+1 | +1 -2'
    POSIXLY_CORRECT=1 _POSIX2_VERSION=200112 same_as_gnu_sort <<<'+1 -2 | in -o x'
}

@test "--debug warns as GNU sort does" {
    same_as_gnu_sort <<'END'
--debug -k2,1 | --debug -r -k1,1n | --debug -bdfru -k1,1n | --debug -t- -k1,2n | --debug -t+ -k1g
--debug -t. -k1h | --debug +1.2 -3.4n | --debug -b -k1b,1 | --debug -r
END
    need_locale fr_FR.UTF-8
    LANGUAGE=C LC_ALL=fr_FR.UTF-8 same_as_gnu_sort <<<'--debug -n | --debug -t, -k1n'
}

@test "--limit, --count and --index work on lines" {
    prints 'c 1\nb 2\n' gsort -k2n --limit 2 in
    prints '1\n0\n2\n' gsort --index in
    prints 'a 2\nb 1\n' gsort -u --count <<<$'a\nb\na'
    prints 'a:x:2\n' gsort -u --count -t: -k1,1 <<<$'a:x\na:y'
}

@test "options that have no meaning where they stand are refused" {
    refuses '--count needs -u' gsort --count in
    refuses '--keep needs -u' gsort --keep last in
    refuses "'-c --limit' are incompatible" gsort -c --limit 1 in
    refuses '--bits does not apply to lines' gsort --bits 0:8 in
    refuses '--na does not apply to lines' gsort --na - in
    refuses '--debug applies only to lines' gsort --debug -G1 in
    refuses 'applies only to lines' gsort -G1 +1 in
    refuses 'is not installed' gsort --locale xx_XX in
}

@test "bad keys of tables are refused" {
    printf 'a,b\n1,2\n' >table
    refuses 'one whole column' gsort -H -k1,2 table
    refuses 'one whole column' gsort -H -k1.2 table
    refuses '"nV" are incompatible' gsort -k a:nV table
    refuses '--time-format needs a key' gsort -k a --time-format %Y table
    refuses '--bits needs an integer key' gsort -k a --bits 0:8 table
    refuses 'expected LO:HI' gsort -B u8 --bits 4 table
    refuses 'HI at most 8' gsort -B u8 --bits 4:9 table
    refuses 'takes no modifier "V"' gsort -B u8 -k1V table
}

@test "a key of no type refuses ambiguous dates and numbers, but not text that resembles them" {
    for value in 31/01/2024 '1/31/24 10:00' 01.31.2024 31-Jan-24; do
        refuses 'looks like a date' gsort -k v <<<$'v\n'"$value"
    done
    for value in 1,234 -1.234,50 12,5 1.234.567 '9,50 €' '1 234'; do
        refuses 'looks like a number' gsort -k v <<<$'v|w\n'"$value|"
    done
    local texts='1,2,3\n1.2.10\n1/2\n10.100.200.250\n12 Main St\n2024.01.31\n555-12-3456\n'
    printf 'v\n%b' "$texts" >table
    prints "v\n$texts" gsort --tsv -k v table
}

@test ":t reads ISO 8601 by default, with zones and fractions" {
    local times='1969-12-31\n2024-02-29T10:00:00+02:00\n2024-02-29 09:00:00.25\n2024-02-29T09:00:00.5Z\n'
    { echo t; printf %b "$times" | tac; } >table
    prints "t\n$times" gsort --csv -k t:t table
    refuses 'is not a time' gsort -k t:t <<<$'t\n2023-02-29'
}

@test "global modifiers apply to the columns that name no type, and not to -G" {
    printf 'g,v\nb,1\na,1K\na,20\n' >table
    prints 'g,v\na,20\na,1K\nb,1\n' gsort -h -G g -k v table
    prints 'g,v\na,1K\na,20\nb,1\n' gsort -h -G g -k v:s table
    prints 'g,v\na,1K\na,20\nb,1\n' gsort -hr -G g -k v table
}

@test "g and h follow a table's decimal mark" {
    prints 'k;v\nb;1,25\na;1,5\n' gsort -k v:g <<<$'k;v\na;1,5\nb;1,25'
    prints 'k;v\nb;1,25K\na;1,5K\n' gsort --decimal , -k v:h <<<$'k;v\na;1,5K\nb;1,25K'
}

@test "a table is in byte order whatever the environment says, unless --locale is given" {
    need_locale en_US.UTF-8
    printf 'w,n\nb,1\nB,2\n,3\na,4\n1.5,5\n' >table
    LC_ALL=en_US.UTF-8 prints 'w,n\n1.5,5\nB,2\na,4\nb,1\n,3\n' gsort -k w table
    prints 'w,n\n1.5,5\na,4\nb,1\nB,2\n,3\n' gsort -k w --locale en_US.UTF-8 table
}
