# shellcheck shell=bash

# preloaded NAME COMMAND...: runs the command with support/NAME.c preloaded.
preloaded() {
    local library=$BATS_FILE_TMPDIR/$1.so
    # shellcheck disable=SC2086 # CC may hold options
    [[ -e $library ]] ||
        ${CC:-cc} -D_GNU_SOURCE -shared -fPIC -o "$library" "$TESTS_DIR/support/$1.c" -ldl || return
    LD_PRELOAD=$library ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 "${@:2}"
}
