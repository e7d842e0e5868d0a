#!/usr/bin/env bash
# --serve and --connect, as real processes on loopback. usage: online.sh PROGRAM [SCENE]
#
# They run in real time, so the cases run side by side. None has an upper limit on time. A process
# vanishes by SIGSTOP, which keeps its port from going to any other program.
program=("$(realpath "$1")" --headless --json --threads 2)
scene=${2:+$(realpath "$2")}
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/../common/script.sh"

readonly ENDLESS=1000000
declare -A pids

# eventually COMMAND...: tries it until it succeeds.
eventually() {
    local deadline=$((SECONDS + 100))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up on: $*"$'\n'"$(tail ./*.err)"
        sleep 0.1
    done
}

# launch NAME OPTION...: its output goes to NAME.out and NAME.err.
launch() {
    : >"$1.err"
    "${program[@]}" "${@:2}" <&0 >"$1.out" 2>>"$1.err" &
    pids[$1]=$!
}

# ends NAME STATUS: waits for it, and leaves its output in the files out and err.
ends() {
    local status=0
    wait "${pids[$1]}" || status=$?
    unset "pids[$1]"
    cp "$1.out" out
    cp "$1.err" err
    ((status == $2)) || fail "$1 exited with $status, not $2:"$'\n'"$(cat err)"
}

logged() {
    eventually grep -qE -- "$1" server.err
}

# serve OPTION...: starts a server on a free port, with its console on descriptor 3. Sets `address`.
serve() {
    mkfifo console
    exec 3<>console
    launch server --serve 0 --console "$@" <&3
    logged "listening on"
    address=$(sed -n 's/.*listening on //p' server.err)
}

# lists_a_player LINE FILTER...: whether the console has listed one since that line of its output.
lists_a_player() {
    echo "entities Player ${*:2}" >&3
    awk -v from="$1" 'NR > from && /^1 entity/ { found = 1 } END { exit !found }' server.err
}

awaits_a_player() {
    eventually lists_a_player "$(wc -l <server.err)" "$@"
}

have_left() {
    (($(grep -c 'client . left' server.err) == $1))
}

# stops_with SIGNAL
stops_with() {
    kill "-$1" "${pids[server]}"
    ends server 0
}

above() {
    awk -v value="$(key "$1")" -v least="$2" 'BEGIN { exit !(value + 0 > least) }' ||
        fail "$1 is not above $2 in: $(cat out)"
}

# plays NAME: it ends well, and saw what the server sent.
plays() {
    ends "$1" 0
    same "$(key view_mismatches) $(wc -c <err)" "0 0"
    above views_checked 0
    above bytes_per_entity_tick 0
}

clients_see_what_is_sent_over_any_link_and_the_journal_replays() {
    serve --record served.journal
    [[ $address == 127.0.0.1:* ]] || fail "it listens on $address"
    echo "not a packet" >"/dev/udp/${address/://}"
    launch good --connect "$address" --frames 120
    launch bad --connect "$address" --frames 240 --loss 20 --delay 100 --jitter 40
    plays good
    same "$(key packets_lost) $(key count)" "0 40"
    above entities_in_view 40
    launch late --connect "$address" --frames 120
    plays late
    above entities_in_view 40
    plays bad
    above packets_lost 0
    eventually have_left 3
    stops_with TERM
    same "$(key clients_joined) $(key clients_dropped) $(key players) $(key packets_lost)" "3 0 0 0"
    local hash
    hash=$(key hash)
    exits 0 "${program[@]}" --replay served.journal --threads 1
    same "$(key hash)" "$hash"
}

# With no enemies the bot walks from x = -17 to the centre. Positions go to the nearest 1/64.
input_reaches_the_server_and_the_field_reaches_the_client() {
    serve --count 0 --dump server.csv --bind 127.0.0.2 --loss 10
    [[ $address == 127.0.0.2:* ]] || fail "it listens on $address"
    launch client --connect "$address" --frames $ENDLESS --dump client.csv
    awaits_a_player 'Position.x>-4'
    echo quit >&3
    ends server 0
    above casts 0
    above packets_lost 0
    ends client 1
    same "$(cat err)" "weft-arena: the server at $address closed the connection"
    awk -F, 'function near(a, b, by) { return a - b <= by && b - a <= by }
        FILENAME == "client.csv" { x[++n] = $4; y[n] = $5; next }
        $1 == "prop" {
            props++
            for (i = 1; i <= n; i++) if (near(x[i], $4, 1 / 128) && near(y[i], $5, 1 / 128)) { found++; break }
        }
        END { exit !(props > 0 && found == props) }' client.csv server.csv ||
        fail "the crates differ:"$'\n'"$(cat client.csv server.csv)"
}

a_client_that_vanishes_is_dropped_and_its_place_is_free() {
    serve --count 0
    launch first --connect "$address" --frames $ENDLESS
    awaits_a_player
    kill -STOP "${pids[first]}"
    logged "client 0 was dropped"
    launch second --connect "$address" --frames 90
    plays second
    logged "client 0 left"
    stops_with INT
    same "$(key clients_joined) $(key clients_dropped) $(key players)" "2 1 0"
}

a_server_that_vanishes_gives_one_line() {
    serve --count 0
    refuses 1 "cannot listen on $address: .*in use" "${program[@]}" --serve "${address#*:}"
    launch client --connect "$address" --frames $ENDLESS
    awaits_a_player
    kill -STOP "${pids[server]}"
    refuses 1 "the server at $address does not answer" "${program[@]}" --connect "$address"
    ends client 1
    same "$(cat err)" "weft-arena: the server at $address stopped answering"
}

a_client_borrows_a_scene_s_hero_and_gets_its_abilities() {
    [[ $scene ]] || return 0
    serve --scene "$scene"
    launch first --connect "$address" --frames $ENDLESS
    awaits_a_player '!Bot' name=hero
    launch second --connect "$address" --frames 120 --write-scene seen.json
    kill -STOP "${pids[first]}"
    plays second
    has seen.json '"bouncing sphere"'
    has seen.json '"shrine"'
    awaits_a_player Bot name=hero
    eventually have_left 1
    stops_with TERM
    same "$(key players)" 1
}

takes_a_second() {
    local began=${EPOCHREALTIME/[.,]/}
    exits 0 "${program[@]}" "$@"
    ((${EPOCHREALTIME/[.,]/} - began >= 1000000)) || fail "it took under a second: $*"
}

a_server_keeps_to_60_steps_a_second_and_a_delay_applies_each_way() {
    takes_a_second --serve 0 --frames 61
    same "$(key frames)" 61
    serve --count 0
    takes_a_second --connect "$address" --frames 0 --delay 510
}

bad_options_exit_with_2() {
    serve --count 0
    local host=${address%:*} port=${address#*:} bad
    for bad in "$host" "$host:" ":$port" "$host:0" "$host:$((port + 65536))" "$host:+$port" "$address:1"; do
        refuses 2 "takes HOST:PORT" "${program[@]}" --connect "$bad"
    done
    refuses 2 "from 0 to 65535" "${program[@]}" --serve 65536
    refuses 2 "needs --serve" "${program[@]}" --bind "$host"
    refuses 2 "give one of" "${program[@]}" --serve 0 --connect "$address"
    refuses 2 "give one of" "${program[@]}" --serve 0 --netsim
    refuses 2 "cannot --replay" "${program[@]}" --serve 0 --replay any.journal
    refuses 2 "comes from its server" "${program[@]}" --connect "$address" --count 5
    refuses 2 "are for the server" "${program[@]}" --connect "$address" --no-zones
}

# Each case has a folder of its own, and ends what it started.
for case in clients_see_what_is_sent_over_any_link_and_the_journal_replays \
    input_reaches_the_server_and_the_field_reaches_the_client \
    a_client_that_vanishes_is_dropped_and_its_place_is_free \
    a_server_that_vanishes_gives_one_line \
    a_client_borrows_a_scene_s_hero_and_gets_its_abilities \
    a_server_keeps_to_60_steps_a_second_and_a_delay_applies_each_way \
    bad_options_exit_with_2; do
    (
        trap 'kill -KILL "${pids[@]}" 2>/dev/null || true; wait 2>/dev/null' EXIT
        mkdir $case
        cd $case
        $case
    ) &
    children+=($!)
done
failed=0
for child in "${children[@]}"; do wait "$child" || failed=1; done
children=()
((failed == 0))
