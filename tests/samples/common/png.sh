#!/usr/bin/env bash
# Pictures with no display. usage: png.sh graphics|none PROGRAM...
build=$1
mapfile -t programs < <(realpath "${@:2}")
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/script.sh"
allow_leaks
small=(--count 200 --frames 5 --width 320 --height 200)

drawing_leaves_the_hash_alone() {
    exits 0 "$1" "${small[@]}" --json --headless
    local plain
    plain=$(key hash)
    exits 0 "$1" "${small[@]}" --json --png last.png
    same "$(key hash)" "$plain"
    # The signature, then the width and the height.
    same "$(head -c 24 last.png | od -An -tx1 | xargs | cut -d' ' -f1-4,17-24)" "89 50 4e 47 00 00 01 40 00 00 00 c8"
}

with_no_display_it_says_where_the_picture_is() {
    exits 0 "$1" "${small[@]}"
    has err "running headless"
    has err "frame 5/5"
    has out "median"
    [[ -s $(sed -n 's/^picture: //p' out) ]] || fail "no picture where it said: $(cat out)"
}

without_graphics_it_runs_and_says_what_is_missing() {
    refuses 1 "--png .*SDL2" "$1" "${small[@]}" --png last.png
    exits 0 "$1" "${small[@]}"
    has err "running headless"
    has out "median"
}

if [[ $build == none ]]; then
    without_graphics_it_runs_and_says_what_is_missing "${programs[0]}"
    exit
fi
if ! "${programs[0]}" "${small[@]}" --png last.png >out 2>err && grep -q "no OpenGL" err; then
    skip "$(cat err)"
fi
with_no_display_it_says_where_the_picture_is "${programs[0]}"
for program in "${programs[@]}"; do drawing_leaves_the_hash_alone "$program"; done
