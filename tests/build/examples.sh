#!/usr/bin/env bash
# Builds and runs every C and C++ block of the manual as a whole program, the way a user would link it.
#
# An example must exit with 0. A text block right after it is what it must log and then print. One
# with no such block must log nothing, and work out its exit status, or it could not fail.
#
# usage: examples.sh [--released OUTPUT-FOLDER] SOURCE-FOLDER BUILD-FOLDER COMPILER [FLAG...]
# C++ blocks get the same compiler and flags, which must be gcc's or clang's.
# --released is for a manual that cannot be corrected: it drops the last two rules, and keeps stdout.
set -euo pipefail
shopt -s nullglob

outputs=''
if [[ $1 == --released ]]; then
    outputs=$2
    shift 2
fi
source_dir=$1
export PKG_CONFIG_PATH=$2/meson-uninstalled LD_LIBRARY_PATH=$2/packaging
export UCX_TLS=self,sm # MPI stays off the network
export UCX_LOG_LEVEL=fatal HWLOC_HIDE_ERRORS=2 # and says nothing of a root that has no /sys
compiler=("${@:3}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Each block becomes PAGE-LINE.c or .cpp, and #line points the compiler's messages at the page.
for page in "$source_dir"/[R]EADME.md "$source_dir"/docs/*.md "$source_dir"/docs/*/*.md; do
    awk -v name="$(basename "$page" .md)" '
        /^ *```/ && file { close(file); follows = file ~ /\.c(pp)?$/; file = ""; next }
        /^ *```c(pp)? *$/ {
            example = name "-" FNR
            file = example (/cpp/ ? ".cpp" : ".c")
            printf "#line %d \"%s\"\n", FNR + 1, FILENAME > file
            next
        }
        /^ *```text *$/ && follows { file = example ".expected"; next }
        file { print > file; next }
        NF { follows = 0 }
    ' "$page"
done

works_out_its_status() {
    sed -n '/^int main(/,$p' "$1" | grep -E '^    return ' | grep -qvE 'return (0|EXIT_SUCCESS);'
}

complain() {
    echo "$1" >&2
    touch "$work/failed"
}

check() {
    local file=$1 name=${1%.*} packages=(weft) standard=c11 libraries=(-lm) weft_flags addon
    if [[ $file == *.cpp ]]; then
        standard=c++17
        libraries+=(-lstdc++)
        [[ ${compiler[*]} != *clang*-fsanitize=* ]] || libraries+=(-fsanitize-link-c++-runtime)
    fi
    for addon in "$source_dir"/src/addons/*/; do
        addon=$(basename "$addon")
        if grep -qE "<weft/$addon\.h(pp)?>" "$file"; then packages+=("weft-$addon"); fi
    done
    pkg-config --exists "${packages[@]}" || {
        echo "$name is left out: it needs ${packages[*]}"
        return
    }
    read -ra weft_flags <<<"$(pkg-config --cflags --libs "${packages[@]}")"
    mkdir "$name"
    if ! "${compiler[@]}" -std="$standard" -Wall -Wextra -Wno-missing-field-initializers -Werror \
        "$file" -o "$name/example" "${weft_flags[@]}" "${libraries[@]}"; then
        complain "$name does not compile"
    elif ! (cd "$name" && timeout 60 ./example) >"$name.printed" 2>"$name.logged" </dev/null; then
        complain "$name fails when run: $(cat "$name.printed" "$name.logged")"
    elif [[ -f $name.expected ]]; then
        cat "$name.logged" "$name.printed" | diff "$name.expected" - >&2 ||
            complain "$name prints other than its page says"
    elif [[ -z $outputs && -s $name.logged ]]; then
        complain "$name logs: $(cat "$name.logged")"
    elif [[ -z $outputs ]] && ! works_out_its_status "$file"; then
        complain "$name cannot fail: return a check from main, or put its output in a text block after it"
    fi
}

examples=(*.c *.cpp)
for example in "${examples[@]}"; do
    check "$example" &
    (($(jobs -rp | wc -l) < $(nproc))) || wait -n || true
done
wait
[[ -z $outputs ]] || cp -- *.printed "$outputs"
expected=(*.expected)
echo "${#examples[@]} examples, ${#expected[@]} with their output compared"
[[ ${#examples[@]} -gt 0 && ! -e failed ]]
