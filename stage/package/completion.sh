# shellcheck shell=bash
# Bash completion. The options come from --help, and anything else completes as a file's name.
_xmlenrich() {
    local word=$2 previous=$3 choices=
    case $previous in
    --engine) choices='auto libxml2 tree' ;;
    --documents) choices='nul lines concat' ;;
    --limit) choices='depth= attributes= hold= tree= expansion= cell= body=' ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$1" --help | sed -nE 's/^  (-.,|   ) (--[a-z-]+).*/\2/p')
        elif ((COMP_CWORD == 1)) && [[ $word != */* ]]; then
            choices=$("$1" --help | sed -nE 's/^  xmlenrich ([a-z]+) .*/\1/p' | sort -u)
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    if [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace 2>/dev/null || true
    fi
}
complete -o default -F _xmlenrich xmlenrich
