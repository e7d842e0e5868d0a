#!/usr/bin/env bash
# What is weft-pathfind's own: the benchmark mode and the report. usage: program.sh PROGRAM
program=$(realpath "$1")
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/../common/script.sh"

printf '%s\n' 'type octile' 'height 3' 'width 5' map '...@.' '.T.@.' '...@.' >yard.map
# Straight; round the tree, whose corners may not be cut; walled off; published wrongly.
printf '%s\r\n' 'version 1' '0 yard.map 5 3 0 0 2 0 2' '0 yard.map 5 3 0 0 2 2 4.00' \
    '0 yard.map 5 3 0 0 4 0 4' '0 yard.map 5 3 0 1 1 0 1.41' >yard.scen

a_benchmark_counts_matches_and_dumps_lengths() {
    exits 0 "$program" --map yard.map --scen yard.scen --json --threads 3 --dump lengths.csv
    same "$(key scenarios) $(key matched) $(wc -l <out)" "4 2 1"
    same "$(tr '\n' ' ' <lengths.csv)" "index,length 0,2 1,4 2,-1 3,2 "
    local hash
    hash=$(key hash)
    exits 0 "$program" --map yard.map --scen yard.scen --threads 1
    has out "^matched: 2$"
    has out "^scenario 3: found 2.0000, published 1.4100$"
    has out "^hash: $hash$"
}

a_broken_file_gets_its_name_line_and_cause() {
    sed 's/T/x/' yard.map >bad.map
    refuses 1 'bad.map: line 6: column 2 holds "x"' "$program" --map bad.map --scen yard.scen
    refuses 1 'yard.map: line 1: this is a map' "$program" --map yard.map --scen yard.map
    refuses 1 'cannot read absent.map: No such' "$program" --map absent.map --scen yard.scen
    refuses 1 'cannot read \.: Is a directory' "$program" --map . --scen yard.scen
    refuses 2 'give both' "$program" --map yard.map
}

scenarios_for_another_map_of_the_same_size_are_refused() {
    sed 's/T/./' yard.map >lawn.map
    refuses 1 'yard.scen: line 3: the scenario is for "yard.map"' \
        "$program" --map lawn.map --scen yard.scen
    # A renamed map is the same map, and folders, case and the ending do not count.
    head -n 3 yard.scen >right.scen
    cp yard.map renamed.txt
    exits 0 "$program" --map renamed.txt --scen right.scen
    sed 's/yard.map/maps\\YARD/' yard.scen >elsewhere.scen
    exits 0 "$program" --map ./yard.map --scen elsewhere.scen
    echo 'version 1' >lawn.scen
    for _ in {1..10}; do echo '0 lawn.map 5 3 0 0 2 2 4'; done >>lawn.scen
    refuses 1 '10 of 10 lengths do not fit lawn.map' "$program" --map lawn.map --scen lawn.scen
}

a_path_stays_in_water_or_on_ground() {
    printf '%s\n' 'type octile' 'height 3' 'width 4' map 'WWW.' 'W.W.' 'WW.S' >pond.map
    # Along the water; round the island, whose corners may not be cut; ashore; afloat; on land.
    printf '%s\n' 'version 1' '0 pond.map 4 3 0 0 2 0 2' '0 pond.map 4 3 1 2 2 1 6' \
        '0 pond.map 4 3 2 0 3 0 0' '0 pond.map 4 3 3 0 2 0 0' '0 pond.map 4 3 3 0 2 2 3' >pond.scen
    exits 0 "$program" --map pond.map --scen pond.scen --dump lengths.csv
    same "$(tr '\n' ' ' <lengths.csv)" "index,length 0,2 1,6 2,-1 3,-1 4,3 "
}

a_run_reports_its_worst_frame_and_dumps_its_agents() {
    exits 0 "$program" --headless --json --frames 20 --count 7 --dump agents.csv
    same "$(key size) $(key rebuilds) $(key paced)" "1024 1 false"
    has out '"rebuild_frame_ms_worst": [0-9.]*[1-9]'
    same "$(head -n 1 agents.csv) $(wc -l <agents.csv)" "id,x,y,goal_x,goal_y,corners 8"
    local hash
    hash=$(key hash)
    exits 0 "$program" --headless --json --frames 20 --count 7 --paced
    same "$(key hash) $(key paced)" "$hash true"
    exits 0 "$program" --headless --frames 20 --count 7
    has out "back to back.*--paced"
}

a_benchmark_counts_matches_and_dumps_lengths
a_broken_file_gets_its_name_line_and_cause
scenarios_for_another_map_of_the_same_size_are_refused
a_path_stays_in_water_or_on_ground
a_run_reports_its_worst_frame_and_dumps_its_agents
