# What the tests of trouble with files share.
# shellcheck shell=bash

ROWS=300000

setup_file() {
    export INJECTOR=$BATS_FILE_TMPDIR/inject.so
    # shellcheck disable=SC2086 # CC may hold options
    ${CC:-cc} -D_GNU_SOURCE -shared -fPIC -o "$INJECTOR" "$TESTS_DIR/support/inject.c" -ldl
    cd "$BATS_FILE_TMPDIR" || return
    seq -w $ROWS >ascending
    tac ascending >descending
    awk '{ printf "%.0f\n", total += $1 }' ascending >sums
}

# Faults strike only under disk/, which starts with one file, f.
setup() {
    common_setup
    set -o pipefail
    cp "$BATS_FILE_TMPDIR"/{ascending,descending,sums} .
    mkdir disk
    cp descending disk/f
    [[ -z ${GFILTERS_TEST_THREADS-} ]] || use_threads "$GFILTERS_TEST_THREADS"
}

# use_threads N: has the commands work as they do by default on N cores.
use_threads() {
    local command
    mkdir bin
    for command in gscan gsort grank greduce-by-key; do
        printf '#!/bin/bash\nexec %q --parallel=%d "$@"\n' "$GFILTERS_BUILD/$command" "$1" >bin/$command
        chmod +x bin/$command
    done
    PATH=$PWD/bin:$PATH
}

# inject FAULT AFTER VALUE COMMAND...: see support/inject.c. Fails with 99 if the fault never struck.
inject() {
    local code=0
    rm -f struck
    timeout 60 env --default-signal INJECT="$1" INJECT_AFTER="$2" INJECT_VALUE="$3" \
        INJECT_DIR="$(pwd -P)/disk" INJECT_PROOF="$PWD/struck" LD_PRELOAD="$INJECTOR" \
        ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0" "${@:4}" || code=$?
    [[ -e struck ]] || return 99
    return $code
}

# into FILE COMMAND...
into() {
    "${@:2}" >"$1"
}

assert_untouched() {
    cmp disk/f descending
    assert_equal "$(ls -A disk)" f
}
