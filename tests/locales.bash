# shellcheck shell=bash

# need_locale NAME.CHARSET: generates the locale, once a run, or skips the test.
need_locale() {
    local folder=$BATS_RUN_TMPDIR/locales
    mkdir -p "$folder"
    if [[ ! -e $folder/$1/LC_COLLATE ]]; then
        localedef -i "${1%.*}" -f "${1#*.}" "$folder/$1" &>/dev/null ||
            skip "needs localedef and the sources of $1 (package locales)"
    fi
    export LOCPATH=$folder
}
