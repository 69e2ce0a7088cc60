# shellcheck shell=bash
# Completion for starcg. The commands, the options and their values all come from its --help.
_starcg() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 words values
    COMPREPLY=()
    [[ $word != = ]] || word=''
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -n '/^examples/q; s/^  \([a-z]\{1,\}\) .*/\1/p')"
    else
        # A line for each option: its letter, its name and its values.
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-.\|  \)[, ] \(--[a-z-]*\) \([^ ]*\).*/\1 \2 =\3/p')
        values=$(awk -v name="$previous" '$1 == name || $(NF - 1) == name { print substr($NF, 2) }' <<<"$words")
        if [[ -n $values ]]; then
            words=$(tr '|' '\n' <<<"$values" | grep '^[a-z0-9]')
        elif [[ $word == -* ]]; then
            words=$(grep -o -e '--[a-z-]*' <<<"$words")
        else
            words=''
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if [[ ${values:-} == *FILE* ]] || [[ -z ${values:-} && $word != -* && $COMP_CWORD -gt 1 ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}
complete -o filenames -F _starcg starcg
