#compdef gscan greduce-by-key gsort grank gfilters-warm
# Completion for both bash and zsh. It lists no options of its own, but asks the command.
# shellcheck shell=bash

# _gfilters_options COMMAND: the lines of its help that describe options.
_gfilters_options() {
    "$1" --help 2>/dev/null | command grep -E '^ +-'
}

# _gfilters_argument COMMAND PATTERN: how its help spells the argument that follows PATTERN and "=".
_gfilters_argument() {
    _gfilters_options "$1" | sed -nE "s/.* $2=([A-Z]+|[a-z]+(\|[a-z]+)+).*/\1/p" | head -n 1
}

# _gfilters_words COMMAND PREVIOUS CURRENT: prints the words that could stand at the cursor, or
# else /files or /folders.
_gfilters_words() {
    local argument='' before=''
    case $2/$3 in
    */--[a-z]*=*)
        before=${3%%=*}=
        argument=$(_gfilters_argument "$1" "${before//[^a-z0-9-]/}\[?")
        ;;
    -[A-Za-z]/*) argument=$(_gfilters_argument "$1" "$2, --[a-z0-9-]+") ;;
    --[a-z]*) [[ $2 == *[^a-z0-9-]* ]] || argument=$(_gfilters_argument "$1" "$2") ;;
    esac
    [[ $3 != *,* ]] || before=${3%,*},
    case $argument/$3 in
    /--*=*) ;;
    /-*)
        _gfilters_options "$1" | command grep -oE ' --?[A-Za-z][a-z0-9-]*=?' | tr -d ' '
        ;;
    /* | FILE/* | STATE/* | PROG/*) echo /files ;;
    DIR/*) echo /folders ;;
    OP/* | METHOD/*) "$1" -a '?' 2>&1 </dev/null | sed -n 's/.*there are //p' | tr -d N ;;
    TYPES/*) "$1" --help | command grep -owE '([iuf]|bf)[0-9]+' ;;
    [a-z]*) echo "${argument//|/ }" ;;
    esac | tr ' ' '\n' | sort -u | while read -r argument; do
        [[ $argument == /* ]] && echo "$argument" || printf '%s\n' "$before$argument"
    done
}

# _gfilters_goes_on PREVIOUS WORD: whether more of the same argument is likely to follow WORD.
_gfilters_goes_on() {
    [[ $2 == *= || $2 == --apply=* || $1 == -a || $1 == --apply ]]
}

# gfilters-warm takes another command line, which bash-completion knows how to complete.
_gfilters_bash_warm() {
    if declare -F _command_offset >/dev/null; then
        _command_offset 1
    elif ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$1")
    else
        compopt -o default
    fi
}

# Bash ends words at "=", so they are taken from the line, and only what follows it is replaced.
_gfilters_bash() {
    if [[ ${1##*/} == *gfilters-warm* ]]; then
        _gfilters_bash_warm "$2"
        return
    fi
    local line=${COMP_LINE:0:COMP_POINT} current previous word
    current=${line##*[[:blank:]]}
    line=${line%"$current"}
    line=${line%"${line##*[![:blank:]]}"}
    previous=${line##*[[:blank:]]}
    COMPREPLY=()
    while read -r word; do
        case $word in
        /files) compopt -o default ;;
        /folders) compopt -o dirnames ;;
        "$current"*)
            _gfilters_goes_on "$previous" "$word" && compopt -o nospace
            COMPREPLY+=("${word#"${current%"$2"}"}")
            ;;
        esac
    done < <(_gfilters_words "${1/#\~/$HOME}" "$previous" "$current")
}

# shellcheck disable=SC2154 # zsh sets words, CURRENT and PREFIX
_gfilters_zsh() {
    local previous=${words[CURRENT - 1]} word suffix missed=1
    for word in $(_gfilters_words "${words[1]/#\~/$HOME}" "$previous" "$PREFIX"); do
        [[ $word == /* && $PREFIX == --* ]] && compset -P 1 '*='
        _gfilters_goes_on "$previous" "$word" && suffix='' || suffix=' '
        case $word in
        /files) _files ;;
        /folders) _files -/ ;;
        *) compadd -S "$suffix" -- "$word" ;;
        esac && missed=0
    done
    return "$missed"
}

if [[ -n ${ZSH_VERSION-} && ${words[1]##*/} == *gfilters-warm* ]]; then
    _precommand
elif [[ -n ${ZSH_VERSION-} ]]; then
    _gfilters_zsh
else
    complete -F _gfilters_bash gscan greduce-by-key gsort grank gfilters-warm
fi
