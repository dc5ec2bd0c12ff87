#!/usr/bin/env bats
# The examples in the documents work, and the help, the pages and the completion agree.

load common

COMMANDS=(gscan greduce-by-key gsort grank)
COMPLETION=$SOURCE_DIR/packaging/completion.sh

setup() {
    common_setup
    cp --no-preserve=mode "$SOURCE_DIR"/docs/examples/* .
}

need() {
    command -v "$1" >/dev/null || skip "needs $1"
}

examples() {
    "$PYTHON" "$TESTS_DIR/docs/examples.py" "$SOURCE_DIR/$1"
}

idioms() {
    "$PYTHON" "$TESTS_DIR/docs/idioms.py" "$SOURCE_DIR/docs/idioms.md" "$1"
}

@test "the examples of the README" { examples README.md; }
@test "the examples of gfilters(7)" { examples man/gfilters.7; }
@test "the examples of gscan(1)" { examples man/gscan.1; }
@test "the examples of greduce-by-key(1)" { examples man/greduce-by-key.1; }
@test "the examples of gsort(1)" { examples man/gsort.1; }
@test "the examples of grank(1)" { examples man/grank.1; }
@test "the examples of gfilters-cluster(1)" { need parallel && PATH=$PATH:$SOURCE_DIR/src/cmd examples man/gfilters-cluster.1; }
@test "the examples of gfilters-warm(1)" { examples man/gfilters-warm.1; }
@test "the examples among the idioms" { examples docs/idioms.md; }

@test "the idioms agree with sort" { idioms "sort and uniq"; }
@test "the idioms agree with awk" { idioms awk; }
@test "the idioms agree with SQLite" { idioms SQL; }

@test "the idioms agree with datamash" {
    need datamash
    idioms datamash
}

@test "the idioms agree with Miller" {
    need mlr
    idioms Miller
}

@test "an example with the wrong output or status is caught" {
    for transcript in $'$ seq 2 | gscan\n1\n2' $'$ seq 2 | gscan; false\n1\n3' 'no example'; do
        printf '~~~\n%s\n~~~\n' "$transcript" | tr '~' '\140' >wrong.md
        run -1 "$PYTHON" "$TESTS_DIR/docs/examples.py" wrong.md
        assert_contains "$output" "0 of"
    done
}

@test "the examples that open each --help run" {
    printf '%s\n' account,city,amount,qty,ts a,b,1,2,3 >orders.csv
    echo 'a;1.5' >measurements.txt
    cp scores.csv results.csv
    cp orders.csv big.txt
    head -c 100 /dev/zero | tee counts.bin >records.bin
    for command in "${COMMANDS[@]}"; do
        "$command" --help | sed -nE '/^ +-/q; s/^  ([a-z]([^ ]| [^ ])*).*/\1/p' >examples.sh
        assert_contains "$(<examples.sh)" "$command "
        bash -e -o pipefail examples.sh >/dev/null
    done
}

# The options in a command's help, wherever it mentions them below its examples.
help_options() {
    "$1" --help | sed -n '/^ \+-/,$p' | grep -oE ' --?[A-Za-z][a-z0-9-]*' | tr -d ' ' | sort -u
}

@test "the pages list the options that --help does" {
    for command in "${COMMANDS[@]}"; do
        grep -h '^\.It Fl ' "$SOURCE_DIR"/man/{"$command.1",gfilters.7} | grep -oE 'Fl [^ ]+' |
            sed 's/Fl /-/' | sort -u | diff - <(help_options "$command")
    done
}

@test "the completion lists the options that --help does" {
    # shellcheck source=../packaging/completion.sh
    source "$COMPLETION"
    for command in "${COMMANDS[@]}"; do
        _gfilters_words "$command" "$command" - | tr -d = | sort -u | diff - <(help_options "$command")
    done
}

@test "each command knows the options in its help" {
    for command in "${COMMANDS[@]}"; do
        for option in $(help_options "$command"); do
            run "$command" "$option" </dev/null
            [[ $output != *"unrecognized option"* && $output != *"invalid option"* ]] || fail "$output"
        done
    done
}

@test "--help and the pages name every operation" {
    for command in gscan greduce-by-key grank; do
        refuses "there are" "$command" -a '?'
        # shellcheck disable=SC2154 # refuses sets it
        for name in ${stderr##*there are}; do
            "$command" --help | grep -qw "$name" || fail "$command --help lacks $name"
            grep '^\.It Cm ' "$SOURCE_DIR/man/$command.1" | sed 's/ Ta .*//' | grep -qw "${name//N/}" ||
                fail "$command(1) lacks $name"
        done
    done
}

# completes SHELL: each line on the left becomes the one on the right, where _ is the cursor.
completes() {
    local table='gscan --excl|gscan --exclusive _
gsort --rand|gsort --random-so_
gscan --devi|gscan --device=_
gscan --device=c|gscan --device=cpu _
greduce-by-key --order k|greduce-by-key --order key _
gscan --progress=n|gscan --progress=never _
grank -a den|grank -a dense_
greduce-by-key -a sum,med|greduce-by-key -a sum,median_
gscan -B u32,bf|gscan -B u32,bf16 _
gsort -r ord|gsort -r orders.csv _
gsort -C ord|gsort -C orders.csv _
gsort --output=ord|gsort --output=orders.csv _
gsort -T sc|gsort -T scratch/_
gfilters-warm gredu|gfilters-warm greduce-by-key _
gfilters-warm gsort ord|gfilters-warm gsort orders.csv _
gsort -k ord|gsort -k ord_' lines
    mkdir scratch
    mapfile -t lines < <(cut -d'|' -f1 <<<"$table")
    TERM=xterm timeout 60 "$PYTHON" "$TESTS_DIR/docs/complete.py" "$1" "$COMPLETION" "${lines[@]}" |
        diff - <(cut -d'|' -f2 <<<"$table")
}

@test "bash completes options, their arguments and files" { completes bash; }

@test "zsh completes options, their arguments and files" {
    need zsh
    completes zsh
}
