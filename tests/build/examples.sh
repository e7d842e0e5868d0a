#!/usr/bin/env bash
# Builds and runs every C block of the manual as a whole program, the way a user would link it.
# usage: examples.sh SOURCE-FOLDER BUILD-FOLDER COMPILER [FLAG...]
set -euo pipefail
shopt -s nullglob

source_dir=$1
export PKG_CONFIG_PATH=$2/meson-uninstalled LD_LIBRARY_PATH=$2/packaging
shift 2
read -ra weft_flags <<<"$(pkg-config --cflags --libs weft)"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Each block becomes PAGE-LINE.c, and #line points the compiler's messages at the page.
for page in "$source_dir"/[R]EADME.md "$source_dir"/docs/*.md; do
    awk -v name="$(basename "$page" .md)" '
        /^ *```/ && file { close(file); file = ""; next }
        /^ *```c *$/ { file = name "-" FNR ".c"; printf "#line %d \"%s\"\n", FNR + 1, FILENAME > file; next }
        file { print > file }
    ' "$page"
done

status=0 count=0
for example in *.c; do
    count=$((count + 1))
    if ! "$@" -std=c11 -Wall -Wextra -Wno-missing-field-initializers -Werror \
        "$example" -o example "${weft_flags[@]}" -lm; then
        echo "${example%.c} does not compile" >&2
        status=1
    elif ! timeout 60 ./example >output 2>&1 </dev/null; then
        cat output >&2
        echo "${example%.c} fails when run" >&2
        status=1
    fi
done
echo "$count examples"
((count > 0)) || status=1
exit $status
