#!/usr/bin/env bats
# --progress, as seen in a real pseudo-terminal and in a file.

# shellcheck disable=SC2016 # the terminal's shell expands the scripts

load common

ROWS=300000
SIZE='[0-9.]+ [kMG]?B'

setup() {
    common_setup
    seq $ROWS >numbers
    # A GPU's batch would hold all the numbers, and so show none done.
    export GFILTERS_DEVICE=cpu
    export -f until_seen held held_for
}

# until_seen PATTERN: waits until the terminal has shown it.
until_seen() {
    for _ in {1..400}; do
        ! grep -aqE "$1" seen || return 0
        sleep 0.05
    done
}

# held PATTERN: the numbers, whose end is held back until the terminal has shown the pattern.
held() {
    cat numbers
    until_seen "$1"
}

held_for() {
    cat numbers
    sleep "$1"
}

# in_terminal SCRIPT: sets $passing and $final as support/terminal.py describes them, and $status.
in_terminal() {
    run "$PYTHON" "$TESTS_DIR/support/terminal.py" "${WIDTH:-80}" "$1"
    passing=$(sed -n 's/^passing: //p' <<<"$output")
    final=$(sed -n 's/^final: //p' <<<"$output")
}

was_shown() {
    grep -qxE "$1" <<<"$passing" || fail "expected a line like $1 among:" "$output"
}

@test "a pipe's progress has phase, bytes and rate, and is wiped before the output" {
    in_terminal 'held B/s | greduce-by-key --progress'
    was_shown "greduce-by-key: read $SIZE, $SIZE/s, 0:0[0-9] so far"
    assert_equal "$status $final" "0 $ROWS"
}

@test "a file's progress has the share done and the time left" {
    in_terminal 'gscan --progress --parallel 1 --device cpu numbers | { until_seen left; tail -n 1 >last; }'
    was_shown "gscan: read [0-9]+%, $SIZE of 2.0 MB, $SIZE/s, [0-9]+:[0-9]{2} left"
    assert_equal "$status $final" '0 '
    assert_equal "$(<last)" $((ROWS * (ROWS + 1) / 2))
}

@test "the line follows the phases" {
    in_terminal 'held B/s | gsort --progress | { until_seen write; cat >/dev/null; }'
    was_shown 'gsort: read .*'
    was_shown 'gsort: write .*'
}

@test "the line fits a narrow terminal, in whole parts" {
    WIDTH=24 in_terminal 'held MB | gsort --progress >sorted'
    was_shown "gsort: read $SIZE"
    assert_equal "$final" ''
}

@test "auto is the default, and waits two seconds" {
    in_terminal 'SECONDS=0; held read | gsort >sorted; ((SECONDS >= 2))'
    was_shown 'gsort: read .* 0:0[2-9] so far'
    assert_equal "$status $final" '0 '
    in_terminal 'gsort --progress=auto numbers >sorted'
    [[ ! -s seen ]]
}

@test "never is silent; so is auto on a dumb terminal, into a file, before a pager, amid typing and in the background" {
    in_terminal 'held_for 2.6 | gsort --progress=never >never &
        held_for 2.6 | TERM=dumb gsort --progress=auto >dumb &
        held_for 2.6 | gsort --progress=auto >filed 2>errors &
        held_for 2.6 | gscan --progress=auto | cat >paged &
        gsort --progress=auto <(seq 3; sleep 2.6) </dev/tty >typed &
        set -m
        held_for 2.6 | gsort --progress=auto >background &
        set +m
        wait'
    assert_equal "$status $(cat seen errors)" '0 '
    assert_equal "$(cat dumb filed paged never background | wc -l)" $((5 * ROWS))
}

@test "results that stream to the terminal are never mixed with the line" {
    in_terminal '{ seq 2; sleep 0.5; seq 2; } | gscan --progress'
    assert_equal "$passing|$final" $'|1\n3\n4\n6'
}

@test "results that stream to the file of -o leave the terminal to the line" {
    in_terminal 'held B/s | gscan --progress -o sums'
    was_shown 'gscan: read .*B/s.*'
}

@test "one command of a pipeline has the line at a time" {
    in_terminal '{ held B/s; sleep 0.7; } | gscan --progress | gscan --progress -a max |
        greduce-by-key --progress -a count'
    was_shown '[-a-z]+: read .*B/s.*'
    assert_equal "$final" $ROWS
    (($(cut -d: -f1 <<<"$passing" | uniq | wc -l) <= 2))
    run -1 grep -vxE "[-a-z]+: [a-z]+( $SIZE, $SIZE/s)?, [0-9:]+ so far" <<<"$passing"
}

@test "a later command wipes an earlier one's line for its output, and keeps it away" {
    in_terminal '{ seq 2; until_seen gscan:; sleep 0.3; seq 2; sleep 0.5; } |
        gscan --progress | { until_seen gscan:; gscan --progress=auto; }'
    was_shown 'gscan: read.*'
    assert_equal "$final" $'1\n4\n8\n14'
}

@test "the line is wiped before an error message, whichever command drew it" {
    local message='greduce-by-key: -:300001: "x" is not a number'
    in_terminal '{ held B/s; echo x; } | greduce-by-key --progress -a sum'
    was_shown '.*B/s.*'
    [[ $status == 2 && $final == greduce-by-key:*"${message##*:}"* && $final != *B/s* ]] || fail "$output"
    local alone=$final
    in_terminal '{ held B/s; echo x; cat numbers; } | gscan --progress -a last |
        { until_seen gscan:; greduce-by-key --progress=auto -a sum; }'
    was_shown 'gscan: .*'
    assert_equal "$final" "$alone"
}

@test "the line is wiped before --stats and gsort's report of disorder" {
    in_terminal 'held B/s | gsort --progress --stats >sorted'
    [[ $final == device:* ]] || fail "$output"
    in_terminal '{ held B/s; echo 0; } | gsort --progress -nc'
    assert_equal "$status $final" "1 gsort: -:$((ROWS + 1)): disorder: 0"
}

@test "the line is wiped when a signal or a closed pipe ends the command" {
    in_terminal 'gsort --progress < <(held_for 1) >sorted & until_seen read; kill $!; wait $!'
    was_shown 'gsort: read.*'
    assert_equal "$status $final" '143 '
    in_terminal 'gscan --progress numbers | until_seen read; exit "${PIPESTATUS[0]}"'
    was_shown 'gscan: .*'
    assert_equal "$status $final" '141 '
}

@test "always adds a few plain lines to a file" {
    held_for 2.6 | gsort --progress=always 2>log >sorted
    grep -qxE "gsort: read $SIZE, $SIZE/s, 0:0[1-9] so far" log
    [[ $(tail -n 1 log) == 'gsort: done in '*' s' ]]
    (($(wc -l <log) <= 6))
    run -1 grep -q '[[:cntrl:]]' log
}

@test "always adds nothing to a file that also gets the output" {
    held_for 1.3 | gscan --progress=always -a last &>both
    cmp both numbers
}
