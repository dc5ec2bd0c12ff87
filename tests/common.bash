# Shared by every bats file: `load common` is all a file needs. A file with a setup() of its own
# calls common_setup first.
#
#   GFILTERS_BUILD        where the commands are (default: build/ in the checkout)
#   GFILTERS_SHARED       the folder that holds data/ (default: ../shared beside the checkout)
#   GFILTERS_DEVICE       gpu runs the whole suite on the GPU
#   GFILTERS_TEST_ROUNDS  multiplies the number of random cases (default 1; fractions work)
#   GFILTERS_TEST_SEED    draws other random cases
#   GNU_SORT, PYTHON      the oracles

# shellcheck shell=bash
# shellcheck disable=SC2154 # bats' run sets status, output and stderr

bats_require_minimum_version 1.5.0

TESTS_DIR=$(cd "${BASH_SOURCE[0]%/*}" && pwd)
SOURCE_DIR=${TESTS_DIR%/*}
GFILTERS_BUILD=$(realpath -m "${GFILTERS_BUILD:-$SOURCE_DIR/build}")
GFILTERS_SHARED=$(realpath -m "${GFILTERS_SHARED:-$SOURCE_DIR/../shared}")
export TESTS_DIR SOURCE_DIR GFILTERS_BUILD GFILTERS_SHARED
export PATH="$GFILTERS_BUILD:$PATH" PYTHON="${PYTHON:-python3}" PYTHONDONTWRITEBYTECODE=1 LC_ALL=C

common_setup() {
    [[ -x $GFILTERS_BUILD/gsort ]] || fail "no commands in $GFILTERS_BUILD: build first, or set GFILTERS_BUILD"
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    common_setup
}

# Sets GNU_SORT to GNU sort 9.11 or later, or skips the test.
need_gnu_sort() {
    local candidate
    for candidate in "${GNU_SORT:-}" "$(command -v sort)" "$GFILTERS_BUILD/tools/bin/sort"; do
        [[ $("$candidate" --version 2>/dev/null) =~ GNU\ coreutils\)\ ([0-9]+)\.([0-9]+) ]] || continue
        if ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 911)); then
            export GNU_SORT=$candidate
            return
        fi
    done
    skip "needs GNU sort 9.11 or later; set GNU_SORT"
}

need_gpu() {
    local verdict=$BATS_RUN_TMPDIR/gpu-status
    if [[ ! -s $verdict ]]; then
        local code=0
        gscan --device gpu <<<1 &>/dev/null || code=$?
        echo "$code" >"$verdict"
    fi
    [[ $(<"$verdict") == 0 ]] || skip "needs a usable GPU"
}

need_shared_data() {
    [[ -d $GFILTERS_SHARED/data ]] || skip "needs $GFILTERS_SHARED/data; set GFILTERS_SHARED"
}

need_scipy() {
    "$PYTHON" -c 'import numpy, scipy' 2>/dev/null || skip "needs NumPy and SciPy; set PYTHON"
}

# fail LINE...: fails the test with a message.
fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || fail "expected:" "$2" "got:" "$1"
}

# assert_contains TEXT PART...
assert_contains() {
    local part
    for part in "${@:2}"; do
        [[ $1 == *"$part"* ]] || fail "expected to find:" "$part" "in:" "$1" || return
    done
}

# prints EXPECTED COMMAND...: the command succeeds, says nothing on stderr, and writes exactly
# EXPECTED, in which escapes such as \n stand as in printf's %b.
prints() {
    local out=$BATS_TEST_TMPDIR/.stdout err=$BATS_TEST_TMPDIR/.stderr code=0
    "${@:2}" >"$out" 2>"$err" || code=$?
    [[ $code == 0 && ! -s $err ]] || fail "${*:2}: exit $code" "$(<"$err")" || return
    printf %b "$1" | cmp -s - "$out" ||
        fail "${*:2}" "expected:" "$(printf %b "$1" | cat -A)" "got:" "$(cat -A "$out")"
}

# refuses PART COMMAND...: the command exits 2 with one line on stderr, which holds PART.
# Leaves $output and $stderr set.
refuses() {
    run --separate-stderr "${@:2}"
    [[ $status == 2 ]] || fail "${*:2}: expected exit 2, got $status" "$stderr" || return
    [[ -n $stderr && $stderr != *$'\n'* ]] || fail "${*:2}: expected one line on stderr, got:" "$stderr" || return
    assert_contains "$stderr" "$1"
}

# oracle SCRIPT ARG...: runs a script of tests/oracle.
oracle() {
    "$PYTHON" "$TESTS_DIR/oracle/$1.py" "${@:2}"
}

# pack FORMAT VALUE...: writes little-endian records; FORMAT describes one, as for Python's struct.
pack() {
    oracle pack "$@"
}

# packs FORMAT 'VALUE...' COMMAND...: as `prints`, for binary output.
packs() {
    # shellcheck disable=SC2086 # the values are words
    prints "$(pack "$1" $2 | od -An -v -tx1 | tr -d '\n' | sed 's/ /\\x/g')" "${@:3}"
}
