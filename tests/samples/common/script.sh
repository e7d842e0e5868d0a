# shellcheck shell=bash
# What the tests of the sample programs share. Each runs in a folder of its own, with no display.
set -euo pipefail

folder=$(mktemp -d)
children=()
trap 'kill "${children[@]}" 2>/dev/null || true; wait; rm -rf "$folder"' EXIT
cd "$folder"
unset DISPLAY WAYLAND_DISPLAY SDL_VIDEODRIVER

fail() {
    echo "${FUNCNAME[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*" >&2
    exit 77
}

# exits STATUS COMMAND...: runs it, leaving its output in the files out and err.
exits() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "exit status $status, not $1, from: ${*:2}"$'\n'"$(cat err)"
}

# has FILE PATTERN
has() {
    grep -qaE -- "$2" "$1" || fail "no /$2/ in $1:"$'\n'"$(head -c 2000 "$1")"
}

# refuses STATUS PATTERN COMMAND...: it prints one matching line on stderr, and nothing else.
refuses() {
    exits "$1" "${@:3}"
    has err "$2"
    [[ ! -s out && $(wc -l <err) == 1 ]] || fail "more than one line from: ${*:3}"$'\n'"$(cat out err)"
}

# The value of a key of the JSON report in the file out.
key() {
    sed -nE "s/.*\"$1\": \"?([^\",}]*).*/\1/p" out
}

same() {
    [[ $1 && $1 == "$2" ]] || fail "\"$1\" is not \"$2\""
}

# Mesa keeps memory that it never frees, and is unloaded before the leak check could name it.
allow_leaks() {
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
}
