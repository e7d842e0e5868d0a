#!/usr/bin/env bash
# Fails if the manual or a header's comment names something that does not exist, or if a table of
# limits disagrees with the code.
# usage: manual.sh SOURCE-FOLDER COMPILER [FLAG...]
set -euo pipefail
shopt -s globstar
export LC_ALL=C
cd "$1"
compiler=("${@:2}")
pages=(README.md docs/**/*.md)
headers=(include/weft/**/*.h*)

status=0
complain() {
    echo "$1" >&2
    status=1
}

# A page without its examples, which have tests of their own. Text blocks stay.
without_examples() {
    awk '/^ *```/ { example = !code && !/``` *(text)? *$/; code = !code; next } !example' "$1"
}

names() {
    { grep -oE '\b(weft|WEFT)_\w+' || true; } | sort -u
}

# Names: each must be in a header's code, or be one of the build's, as WEFT_PEERS is.
known_names=" $({
    sed 's|//.*||' "${headers[@]}"
    grep -rIh '' dev scripts packaging --exclude=symbols.txt
} | names | tr '\n' ' ')"

check_names() {
    local name
    while read -r name; do
        # One that ends in an underscore may be the start of several, as in `weft_lookup_…`.
        [[ $known_names == *" $name "* || ($name == *_ && $known_names == *" $name"*) ]] ||
            complain "$1 names $name, which no header has"
    done < <(names)
}

for page in "${pages[@]}"; do check_names "$page" < <(without_examples "$page"); done
for header in "${headers[@]}"; do check_names "$header" < <(grep -o '//.*' "$header"); done

# Paths: each must be the end of one in the repository, and * stands for any text. Capitals mark a
# placeholder or another project's file.
known_paths=$(find .ci bench docs include jobs packaging samples scripts src tests | sed 's|^|/|')
path_pattern='^[a-z][a-z0-9_./*-]*(/|\.(c|h|cpp|hpp))$'
path_pattern+='|^(\.ci|bench|docs|include|jobs|packaging|samples|scripts|src|tests)/[a-z0-9_./*-]*$'

for page in "${pages[@]}"; do
    while read -r path; do
        pattern=${path%/}
        pattern=${pattern//./\\.}
        grep -qE "/${pattern//\*/.*}$" <<<"$known_paths" ||
            complain "$page names $path, which does not exist"
    done < <(without_examples "$page" | tr '\n' ' ' | grep -o $'`[^`]*`' | tr -d '`<>' |
        grep -E "$path_pattern" | grep -vE '^(build|subprojects)[-/]' | sort -u)
done

# Limits: the compiler compares each row of the form | what | value | `CONSTANT` | with its constant.
assert_equal() {
    local value=${2//,/}
    echo "_Static_assert(${value/ MiB/ULL << 20} == $1, \"the manual gives $1 as $2\");"
}

private_constant() {
    echo "enum { $(grep -oE "\b$1 = [^,}]*" "$2") };"
}

# For a row of errors.md that starts with $1, and whose constant is $2 in the file $3.
assert_private() {
    private_constant "$2" "$3"
    assert_equal "$2" "$(grep "^| $1" docs/errors.md | cut -d'|' -f3 | xargs)"
}

rows=$(sed -nE $'s/^\\|.*\\| ([0-9,]+( MiB)?) \\| `([A-Z0-9_]+)` \\|$/\\3 \\1/p' "${pages[@]}")
{
    grep -lE 'WEFT_MAX_|WEFT_JOB_INLINE' include/weft/*.h | sed 's|include/\(.*\)|#include <\1>|'
    while read -r constant value; do assert_equal "$constant" "$value"; done <<<"$rows"
    private_constant WF_ROW_BITS src/store/chunk.h
    assert_private 'chunks in a world' WF_MAX_CHUNKS src/store/chunk.h
    assert_private 'points in a grid' GRID_LIMIT src/modules/grid/arrays.h
    assert_private 'arrays in one call' MOST_ARRAYS src/query/arrays.c
    assert_private 'rounds in which' MOST_ROUNDS src/command/play.c
} | "${compiler[@]}" -std=c11 -Iinclude -fsyntax-only -x c - || status=1

for constant in $(cat include/weft/*.h | names | grep '^WEFT_MAX_'); do
    grep -q "^$constant " <<<"$rows" || complain "no table of limits has $constant"
done
echo "${#pages[@]} pages, ${#headers[@]} headers, $(wc -l <<<"$rows") public limits"
exit $status
