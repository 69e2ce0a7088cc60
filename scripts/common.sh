# shellcheck shell=bash
# Messages, progress and probes for setup.sh. All output goes to standard error, so that starcg's own can be piped.

say() { printf 'setup: %s\n' "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

have() { command -v "${1%% *}" >/dev/null; }

# compiles HEADER
compiles() {
    # shellcheck disable=SC2086 # CC and CPPFLAGS hold several words
    echo "#include <$1>" | ${CC:-cc} ${CPPFLAGS:-} -E -x c - >/dev/null 2>&1
}

# is_stamped FILE TEXT: a stamp is written last, so it is absent after an interruption.
is_stamped() { [[ -f $1 && $(cat "$1") == "$2" ]]; }

in_dir() { (cd "$1" && "${@:2}"); }

plain_path() {
    [[ $1 =~ ^[^][[:space:]\"\#\$\&\'\`\\\;\(\)*?\<\>\|:]+$ ]] ||
        die "libtool cannot work in a path with spaces or shell characters: $1"
}

# step TITLE LOG COMMAND...: runs the command into LOG, with a running time on a terminal and the log's end on failure.
step() {
    local title=$1 log=$2 start=$SECONDS status=0 ticker=''
    shift 2
    if [[ -t 2 ]]; then
        while kill -0 $$ 2>/dev/null; do
            printf '\rsetup: %s ... %d s' "$title" $((SECONDS - start)) >&2
            sleep 1
        done 9>&- &
        ticker=$!
    else
        say "$title ..."
    fi
    "$@" >"$log" 2>&1 </dev/null || status=$?
    if [[ -n $ticker ]]; then
        kill "$ticker"
        wait "$ticker" 2>/dev/null || true
        echo >&2
    fi
    ((status < 128)) || exit "$status"
    if ((status)); then
        tail -n 15 "$log" | sed 's/^/    /' >&2
        say "$title failed; the whole log is $log"
    fi
    return "$status"
}

# install_packages NAME...: fails where there is no apt, or no way to become root.
install_packages() {
    local root=() log=${build_dir:?}/packages.log
    have apt-get || return 1
    if ((EUID)); then
        have sudo || return 1
        sudo -n true 2>/dev/null || { [[ -t 0 ]] && say "installing $* needs root" && sudo -v; } || return 1
        root=(sudo)
    fi
    root+=(env DEBIAN_FRONTEND=noninteractive)
    "${root[@]}" dpkg --configure -a >"$log" 2>&1 || true # finishes an interrupted installation
    step "updating the package lists" "$log" "${root[@]}" apt-get update || true
    step "installing $*" "$log" "${root[@]}" apt-get install -y --no-install-recommends "$@"
}
