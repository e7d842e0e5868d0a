#!/usr/bin/env bash
# What is weft-arena's own: --netsim, its switches and its input. usage: program.sh PROGRAM
program=("$(realpath "$1")" --headless --json --frames 60)
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/../common/script.sh"

netsim_exits_with_0_only_if_the_peers_agree() {
    exits 0 "${program[@]}" --netsim
    same "$(key peers_agree)" true
    (($(key rollbacks) > 0)) || fail "nothing was rolled back"
    exits 1 "${program[@]}" --netsim --no-rollback
    same "$(key peers_agree) $(key rollbacks)" "false 0"
    has err "differs from the game with no lag: ."
    refuses 2 "needs --netsim" "${program[@]}" --no-rollback
}

the_switches_turn_their_systems_off() {
    for pair in "--no-zones:slow zones" "--no-tweens:tweens"; do
        echo "disable \"${pair#*:}\"" >off.txt
        exits 0 "${program[@]}" --script off.txt
        local hash
        hash=$(key hash)
        exits 0 "${program[@]}" "${pair%:*}"
        same "$(key hash)" "$hash"
        exits 0 "${program[@]}"
        [[ $(key hash) != "$hash" ]] || fail "${pair%:*} changed nothing"
    done
}

# A second at 7 m/s, from (-17, 0).
input_from_a_script_moves_the_player_and_is_recorded() {
    echo 'post Input move_y=1' >walk.txt
    exits 0 "${program[@]}" --count 0 --no-zones --script walk.txt --record walk.journal
    exits 0 "${program[@]}" --replay walk.journal --dump end.csv
    has end.csv '^kind,id,team,x,y,health$'
    has end.csv '^player,[0-9]+,0,-17,(7|7\.0000[0-9]*|6\.9999[0-9]*),100$'
}

# The player has the amulet, and half of the 40 bots are its enemies.
a_scene_s_ability_joins_the_usual_game_and_its_journal_needs_no_scene() {
    cat >doom.json <<'END'
{"entities": [{"components": {
  "Ability": {"name": "doom", "key": "7", "needs_item": "amulet", "area": "global", "targets": "enemies"},
  "Effect": [{"kind": "kill"}]}}]}
END
    echo 'post Input ability=12' >cast.txt
    "${program[@]}" --scene doom.json >out 2>err || ! grep -q "built without" err || return 0
    exits 0 "${program[@]}" --frames 2 --scene doom.json --script cast.txt --record doom.journal
    same "$(key count) $(key deaths)" "40 20"
    local hash
    hash=$(key hash)
    exits 0 "${program[@]}" --replay doom.journal
    same "$(key hash)" "$hash"
    sed -i s/enemies/foes/ doom.json
    refuses 1 '"doom" has targets other than' "${program[@]}" --scene doom.json
}

the_arrows_are_listed_once_and_move() {
    exits 0 "${program[@]}" --help
    same "$(grep arrows out | xargs)" "WASD, arrows move"
}

the_arrows_are_listed_once_and_move
a_scene_s_ability_joins_the_usual_game_and_its_journal_needs_no_scene
netsim_exits_with_0_only_if_the_peers_agree
the_switches_turn_their_systems_off
input_from_a_script_moves_the_player_and_is_recorded
