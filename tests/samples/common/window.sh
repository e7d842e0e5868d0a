#!/usr/bin/env bash
# The window's keys, pressed for real on an X server of the test's own. usage: window.sh PROGRAM
program=("$(realpath "$1")" --count 200 --json)
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/script.sh"
allow_leaks
if ! command -v Xvfb >/dev/null || ! command -v xdotool >/dev/null; then skip "needs Xvfb and xdotool"; fi

# eventually COMMAND...: tries it until it succeeds.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up on: $*; the title is \"${title:-}\"; $(cat window.err)"
        sleep 0.03
    done
}

# Leaves the pattern's groups in BASH_REMATCH.
title_is() {
    title=$(xdotool search --name '^weft-' getwindowname 2>/dev/null) && [[ $title =~ $1 ]]
}

presses() {
    xdotool key "${@:2}"
    eventually title_is "$1"
}

# The lower half of the screen, which the changing figures in the corner do not reach.
screen() {
    tail -c $((WIDTH * HEIGHT * 2)) Xvfb_screen0 | cksum
}

shows_home() {
    [[ $(screen) == "$home" ]]
}

has_moved() {
    ! shows_home
}

# moves_the_camera XDOTOOL-WORD...: the picture changes, and Home brings it back.
moves_the_camera() {
    xdotool "$@"
    eventually has_moved
    xdotool keyup Left keyup Prior key Home
    eventually shows_home
}

readonly WIDTH=480 HEIGHT=360
touch window.err
Xvfb -displayfd 3 -screen 0 ${WIDTH}x${HEIGHT}x24 -fbdir . -nolisten tcp -noreset 3>display 2>/dev/null &
children+=($!)
eventually test -s display
DISPLAY=:$(<display)
export DISPLAY
"${program[@]}" --threads 2 --width $WIDTH --height $HEIGHT --record run.journal --save end.weft >window.out 2>window.err &
viewer=$!
children+=("$viewer")
eventually title_is "threads: 2$"
xdotool mousemove 200 150

presses "paused at step ([0-9]+)$" space
paused=${BASH_REMATCH[1]}
presses "paused at step $((paused + 3))$" period period period
presses "threads: 4, paused" plus equal
presses "threads: 3, paused" minus
xdotool keydown r
eventually title_is "rewinding at step 0$"
xdotool keyup r
eventually title_is "paused at step 0$"

# A new title follows a finished picture.
presses "threads: 2, paused" minus
presses "threads: 3, paused" plus
home=$(screen)
moves_the_camera mousedown 1 mousemove 250 170 mouseup 1
moves_the_camera click 4
moves_the_camera keydown Left
moves_the_camera keydown Prior
xdotool key h
eventually has_moved

presses "threads: 3$" space
presses "paused at step ([0-9]+)$" period
end=${BASH_REMATCH[1]}
xdotool key Escape
wait "$viewer" || fail "the viewer failed: $(cat window.err)"
unset DISPLAY

# None of that shows in the world, in its save or in its journal.
cp window.out out
same "$(key threads)" 3
watched=$(key hash)
for source in "--frames=$end" --replay=run.journal "--frames=0 --load=end.weft"; do
    read -ra words <<<"$source"
    exits 0 "${program[@]}" --headless "${words[@]}"
    same "$(key hash)" "$watched"
done
