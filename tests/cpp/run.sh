#!/usr/bin/env bash
# Builds and runs the C++ tests as a user would, and checks that refused.cpp does not compile.
# usage: run.sh BUILD-FOLDER COMPILER [FLAG...]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
export PKG_CONFIG_PATH=$1/meson-uninstalled LD_LIBRARY_PATH=$1/packaging
read -ra includes <<<"$(pkg-config --cflags weft)"
programs=(layer macros) packages=(weft)
if pkg-config --exists weft-net; then programs+=(game) packages+=(weft-net); fi
read -ra libraries <<<"$(pkg-config --libs "${packages[@]}")"
compile=("${@:2}" -std=c++17 -Wall -Wextra -Wshadow -Wpedantic -Werror
    -Wno-missing-field-initializers "${includes[@]}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for program in "${programs[@]}"; do
    "${compile[@]}" -fno-exceptions -fno-rtti "$here/$program.cpp" -o "$work/test" "${libraries[@]}"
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
