#!/usr/bin/env bash
# Fails if a relative link or anchor of the manual leads nowhere, or the README's table lacks a page.
# usage: links.sh SOURCE-FOLDER
set -euo pipefail
shopt -s globstar
export LC_ALL=C
cd "$1"

prose() {
    awk '/^ *```/ { code = !code; next } !code' "$1"
}

anchors() {
    prose "$1" | sed -n 's/^##* //p' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

status=0 count=0
complain() {
    echo "$1" >&2
    status=1
}

for page in README.md docs/**/*.md; do
    while IFS='#' read -r path anchor; do
        count=$((count + 1))
        target=$page
        [[ -z $path ]] || target=$(dirname "$page")/$path
        if [[ ! -e $target ]]; then
            complain "$page links to $path, which does not exist"
        elif [[ $anchor ]] && ! grep -qxF -e "$anchor" <<<"$(anchors "$target")"; then
            complain "$page links to $path#$anchor, which is no heading"
        fi
    done < <(prose "$page" | grep -o '\]([^):]*)' | sed 's/^](//; s/)$//')
done

for page in docs/**/*.md; do
    grep -q "^|.*($page)" README.md || complain "the README's table lacks $page"
done
echo "$count links"
((count > 0)) || status=1
exit $status
