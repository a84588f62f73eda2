"""The scripts that `completion` prints. Each asks `__complete` and follows its directive."""

_BASH = r"""# bash completion for kubectl-kruise
_kubectl_kruise() {
    # COMP_WORDS is also split at = and :, which belong inside our words.
    local typed=${COMP_LINE:0:COMP_POINT} words line directive=4
    read -a words <<<"$typed"
    [[ $typed == *[[:space:]] ]] && words+=("")
    local word=${words[${#words[@]}-1]}
    [[ $word == -*=* ]] && word=${word#*=}
    # bash replaces only the part in $2.
    local kept=${word%"$2"}
    words=("${words[@]/#\~\//$HOME/}")

    COMPREPLY=()
    while IFS=$'\t' read -r line _; do
        case $line in
            :*) directive=${line#:} ;;
            ?*) COMPREPLY+=("${line#"$kept"}") ;;
        esac
    done <<<"$("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)"

    # bash 3 has no compopt, and always offers files when there is nothing else.
    type compopt &>/dev/null || return 0
    ((directive & 2)) && compopt -o nospace
    ((directive & 20)) && compopt +o default
    ((directive & 16)) && compopt -o dirnames
    return 0
}
complete -o default -F _kubectl_kruise kubectl-kruise
"""

_ZSH = r"""#compdef kubectl-kruise
_kubectl-kruise() {
    local -a typed lines candidates options
    typed=("${(@Q)words[1,CURRENT-1]}" "$PREFIX")
    typed=("${(@)typed/#\~\//$HOME/}")
    lines=("${(@f)$("${typed[1]}" __complete "${(@)typed[2,-1]}" 2>/dev/null)}")
    local line directive=${lines[-1]#:}
    for line in "${(@)lines[1,-2]}"; do
        line=${line//:/\\:}
        candidates+=("${line/$'\t'/:}")
    done

    [[ $PREFIX == -*=* ]] && compset -P 1 '*='
    ((directive & 2)) && options=(-S '')
    if ((directive & 16)); then
        _files -/
    elif ((directive & 4)); then
        _describe kubectl-kruise candidates "${options[@]}"
    else
        _files
    fi
}

if [[ $funcstack[1] == _kubectl-kruise ]]; then
    _kubectl-kruise "$@"
else
    compdef _kubectl-kruise kubectl-kruise
fi
"""

_FISH = r"""# fish completion for kubectl-kruise
function __kubectl_kruise_candidates
    set -l words (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l word (commandline -ct)
    set -l program $words[1]
    set -e words[1]
    set -l lines ($program __complete $words "$word" 2>/dev/null)
    set -l flag (string match -r -- '^-[^=]*=' "$word")
    set -l value (string replace -r -- '^-[^=]*=' '' "$word")
    switch "$lines[-1]"
        case :0
            set lines (__fish_complete_path "$value")
        case :16
            set lines (__fish_complete_directories "$value")
        case ':*'
            set -e lines[-1]
    end
    for line in $lines
        printf '%s%s\n' "$flag" $line
    end
end
complete -c kubectl-kruise -f -a '(__kubectl_kruise_candidates)'
"""

SCRIPTS = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}
