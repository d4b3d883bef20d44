# shellcheck shell=bash
# Bash completion for isofd's commands. The words come from the programs' own help.
# Where there are none, bash falls back on file names.

_isofd_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$2" -- "$1")
}

_isofd_options() {
    "$@" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u
}

_isofd_coord() {
    local program=${1/#\~/$HOME} word=$2 previous=$3
    COMPREPLY=()
    if [[ $previous == --set ]]; then
        _isofd_offer "$word" "$("${program/%invert/coord}" --help 2>/dev/null |
            sed -nE '/^Keys of/,/^$/ s/^  ([a-z_.]+)$/\1=/p')"
        compopt -o nospace 2>/dev/null
    elif [[ $word == -* ]]; then
        _isofd_offer "$word" "$(_isofd_options "$program")"
    fi
}

_isofd_view() {
    local program=${1/#\~/$HOME} word=$2
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _isofd_offer "$word" "info plot movie diff report --help --version"
    elif [[ $word == -* ]]; then
        _isofd_offer "$word" "$(_isofd_options "$program" "${COMP_WORDS[1]}")"
    fi
}

complete -o default -F _isofd_coord isofd-coord isofd-invert
complete -o default -F _isofd_view isofd-view
