#!/usr/bin/env bash
# What --scene and --write-scene do. usage: scenes.sh RING-SCENE BOIDS PROGRAM...
ring=$(realpath "$1")
boids=("$(realpath "$2")" --headless --json)
mapfile -t programs < <(realpath "${@:3}")
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/script.sh"

a_written_world_is_read_back_and_runs() {
    exits 0 "$1" --headless --count 40 --frames 5 --write-scene first.json
    exits 0 "$1" --headless --scene first.json --frames 0 --write-scene second.json
    cmp first.json second.json || fail "$1 wrote another scene than it read"
    exits 0 "$1" --headless --scene first.json --frames 5
}

a_starting_scene_runs_as_the_sample_does() {
    exits 0 "${boids[@]}" --model reynolds --count 40 --frames 0 --write-scene start.json
    exits 0 "${boids[@]}" --model reynolds --count 40 --frames 10
    local straight
    straight=$(key hash)
    exits 0 "${boids[@]}" --model reynolds --scene start.json --frames 10 --record run.journal
    same "$(key hash)" "$straight"
    exits 0 "${boids[@]}" --model reynolds --replay run.journal
    same "$(key hash)" "$straight"
}

a_scene_stands_alone_unless_a_count_is_given() {
    exits 0 "${boids[@]}" --scene "$ring" --frames 2
    same "$(key count)" 5000
    exits 0 "${boids[@]}" --scene "$ring" --frames 2 --count 10
    same "$(key count)" 5010
}

a_mistake_exits_with_1_and_gives_its_line() {
    sed 's/"Obstacle"/"Obstacel"/' "$ring" >typo.json
    local line
    line=$(grep -n Obstacel typo.json)
    refuses 1 "typo.json:${line%%:*}: .*did you mean \"Obstacle\"" "${boids[@]}" --scene typo.json
    refuses 1 absent.json "${boids[@]}" --scene absent.json
    refuses 1 absent/file "${boids[@]}" --write-scene absent/file
    refuses 2 "leave out --scene" "${boids[@]}" --scene "$ring" --replay run.journal
}

for program in "${programs[@]}"; do a_written_world_is_read_back_and_runs "$program"; done
a_starting_scene_runs_as_the_sample_does
a_scene_stands_alone_unless_a_count_is_given
a_mistake_exits_with_1_and_gives_its_line
