#!/usr/bin/env bash
# Builds and runs the C++ tests as a user would, and checks that refused.cpp does not compile.
# usage: run.sh BUILD-FOLDER COMPILER [FLAG...]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
export PKG_CONFIG_PATH=$1/meson-uninstalled LD_LIBRARY_PATH=$1/packaging
read -ra includes <<<"$(pkg-config --cflags weft)"
programs=(types layer loops macros) packages=(weft)
if pkg-config --exists weft-net; then programs+=(game) packages+=(weft-net); fi
read -ra libraries <<<"$(pkg-config --libs "${packages[@]}")"
compile=("${@:2}" -std=c++17 -Wall -Wextra -Wshadow -Wpedantic -Werror "${includes[@]}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for program in "${programs[@]}"; do
    flags=(-fno-exceptions -fno-rtti)
    # What these two test could be optimised away.
    [[ $program != types && $program != loops ]] || flags+=(-O2)
    # C's descriptors are written with short braces. The layer's headers must not need the flag.
    [[ $program != macros && $program != game ]] || flags+=(-Wno-missing-field-initializers)
    "${compile[@]}" "${flags[@]}" "$here/$program.cpp" -o "$work/test" "${libraries[@]}"
    "$work/test" "$work/save.weft"
done

if [[ $("${compile[@]}" --version) == *clang* ]]; then compile+=(-ferror-limit=0); fi
LC_ALL=C "${compile[@]}" -fsyntax-only "$here/refused.cpp" 2>"$work/errors" || true
sed -n 's|^    .*; *// ||p' "$here/refused.cpp" | sort | uniq -c >"$work/expected"
[[ -s $work/expected ]]
while read -r count words; do
    found=$(grep -c "error: static.assert.*$words" "$work/errors" || true)
    if ((found != count)); then
        cat "$work/errors" >&2
        echo "refused.cpp: $found errors say \"$words\", not $count" >&2
        exit 1
    fi
done <"$work/expected"
