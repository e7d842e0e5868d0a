#!/usr/bin/env bash
# Fails if a public function is called by no test of misuse.
# usage: named.sh SOURCE-FOLDER
set -euo pipefail
shopt -s nullglob
cd "$1"

# Takes no argument, or is for the ECS alone: there is no way for a user to misuse it.
exempt=" weft_allocator_default weft_logger_default weft_pool_default_threads weft_pool_call_
    weft_pool_inside_ weft_pool_tap_ weft_pool_top_ weft_thread_scope_ weft_pool_group_
    weft_pool_loop_ weft_pool_place_ weft_pool_tap_jobs_ "

# An inline function has no checks but those of the exported calls that it makes.
exempt+=$(cat include/weft/*.h | tr '\n' ' ' | grep -o 'WEFT_INLINE_API [^(;#]*(' |
    grep -o '[a-z0-9_]*($' | tr '(' ' ')

called=$(grep -hv '^ *//' tests/misuse/*.c tests/jobs/misuse.c tests/addons/*/misuse.c | grep -o '\bweft_[a-z0-9_]*(')
status=0 count=0
while read -r symbol; do
    count=$((count + 1))
    [[ $exempt =~ [[:space:]]${symbol}[[:space:]] ]] || grep -qxF "$symbol(" <<<"$called" || {
        echo "no test of misuse calls $symbol: add a line to tests/misuse/calls.c" >&2
        status=1
    }
done < <(awk '{ print $NF }' packaging/symbols.txt)
echo "$count functions"
((count > 0)) || status=1
exit $status
