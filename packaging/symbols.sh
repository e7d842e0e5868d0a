#!/usr/bin/env bash
# Compares what the shared libraries export with symbols.txt, or adds what is new to it.
# usage: symbols.sh check|add LIBRARY-FOLDER
set -euo pipefail
export LC_ALL=C

here=$(dirname "$0")
list=$here/symbols.txt
libraries=(weft weft-jobs)
shopt -s nullglob
for addon in "$here"/../src/addons/*/; do
    addon=$(basename "$addon")
    [[ ! -f $here/../include/weft/$addon.h ]] || libraries+=("weft-$addon")
done
exported=$(for library in "${libraries[@]}"; do
    nm -D --defined-only "$2/lib$library.so" | awk -v library="$library" '{ print library, $3 }'
done | sort)

if [[ $1 == add ]]; then
    grep ' weft_' <<<"$exported" | sort -u -o "$list" - "$list"
fi

status=0
complain() {
    [[ $2 ]] || return 0
    printf '%s:\n%s\n' "$1" "$2" >&2
    status=1
}

# Names that the headers declare with WEFT_API or WEFT_INLINE_API, even where the name is on the next line.
declared=$(cat "$here"/../include/weft/*.h "$here"/../jobs/bridge.h | grep -v '^#define' |
    tr '\n' ' ' | grep -oE 'WEFT_(INLINE_)?API [^(;]*\(' | grep -o '[a-z0-9_]*($' | tr -d '(' | sort -u)

complain "inline, but not exported; declare them with WEFT_INLINE_API" \
    "$(grep -E '^static inline [^(]*[a-z]\(' "$here"/../include/weft/*.h | grep -vE '^[^:]*(simd|wide)' || true)"
complain "exported without the weft_ prefix; hide them" "$(grep -v ' weft_' <<<"$exported" || true)"
complain "gone, though programs rely on them; put them back" "$(comm -23 "$list" - <<<"$exported")"
complain "not listed; if they are public for good, run ./dev symbols" \
    "$(comm -13 "$list" - <<<"$exported")"
complain "declared in a header or exported, but not both" \
    "$(cut -d ' ' -f 2 <<<"$exported" | sort | comm -3 - <(echo "$declared"))"
exit $status
