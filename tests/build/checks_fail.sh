#!/usr/bin/env bash
# Shows that layers.sh and examples.sh fail on each fault that they are there to find.
# usage: checks_fail.sh BUILD-FOLDER COMPILER [FLAG...]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0

# fails_with TEXT COMMAND...
fails_with() {
    local output
    if output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
        echo "expected a failure with \"$1\", but got: $output" >&2
        status=1
    fi
}

write() {
    mkdir -p "$(dirname "$work/$1")"
    printf '%s\n' "${@:2}" >"$work/$1"
}

# layers_refuse FILE LINE TEXT
layers_refuse() {
    write "$1" "$2"
    fails_with "$3" "$here/layers.sh" "$work"
    rm "$work/$1"
}

write include/weft/console.h '#include <stdint.h>'
write jobs/os/clock.h '#include <time.h>'
write src/store/rows.h '#include "jobs/os/clock.h"'
write src/query/query.h '#include "store/rows.h"'
write src/modules/grid.h '// wf_names in comments do no harm'
write samples/wave.h '#include <unistd.h>'
write bench/main.c '#include "wave.h"'
"$here/layers.sh" "$work"
layers_refuse src/store/a.c '#include "query/query.h"' 'store includes src/query/query.h'
layers_refuse src/store/a.c '#include "../query/query.h"' 'store includes src/query/query.h'
layers_refuse src/store/a.c '#include <query/query.h>' 'store includes src/query/query.h'
layers_refuse src/query/a.c '#include "modules/grid.h"' 'query includes src/modules/grid.h'
layers_refuse jobs/a.c '#include "store/rows.h"' 'jobs includes src/store/rows.h'
layers_refuse src/state/a.c '#include <weft/console.h>' 'the interface of console'
layers_refuse src/modules/a.c '#include "store/rows.h"' 'alone, not src/store/rows.h'
layers_refuse samples/a.c '#include "../src/store/rows.h"' 'alone, not src/store/rows.h'
layers_refuse src/modules/a.c 'int x = wf_fail();' 'alone, not wf_fail'
layers_refuse bench/a.c 'wj_pool *pool;' 'alone, not wj_pool'
layers_refuse jobs/a.c '#include <pthread.h>' '<pthread.h> belongs in'
layers_refuse src/state/a.c '#  include <unistd.h>' '<unistd.h> belongs in'
layers_refuse src/new/a.c '' 'give new a place'

# example PAGE BODY [OUTPUT]
example() {
    local fence='```' output=()
    (($# < 3)) || output=('' "${fence}text" "$3" "$fence")
    write "docs/$1.md" "${fence}c" '#include <stdio.h>' 'int main(void) {' "    $2" '}' "$fence" "${output[@]}"
}

example right 'puts("one");' one
"$here/examples.sh" "$work" "$@"
example other 'puts("two");' one
example constant 'return 0;'
example noisy 'return fputs("a warning", stderr) < 0;'
example failing 'return 1;'
write docs/cpp.md '```cpp' 'int main() {' '    return *new int(1);' '}' '```'
found=$("$here/examples.sh" "$work" "$@" 2>&1) && status=1
for text in 'other-1 prints other' 'constant-1 cannot fail' 'noisy-1 logs' 'failing-1 fails' \
    'cpp-1 fails'; do
    [[ $found == *"$text"* ]] || {
        echo "expected \"$text\", but got: $found" >&2
        status=1
    }
done
exit $status
