#!/usr/bin/env bash
# Fails if a Criterion test has no timeout, without which a hang names no test.
# usage: timeouts.sh TESTS-FOLDER
set -euo pipefail
cd "$1"

# Each Test(...) or TestSuite(...) on one line.
heads=$(find . -name '*.[ch]' -exec cat {} + | tr '\n' ' ' | grep -oE '\bTest(Suite)?\([^)]*\)')
timed=$(sed -nE 's/^TestSuite\( *([a-z0-9_]+),.*\.timeout.*/Test(\1,/p' <<<"$heads")
if grep '^Test(' <<<"$heads" | grep -vF -e .timeout -e "$timed" >&2; then
    echo "these tests need a .timeout, of their own or of their suite" >&2
    exit 1
fi

# Criterion 2.4.1 leaks when a shorter timeout starts beside a longer one, which fails under ASan.
for folder in */ samples/*/ addons/*/; do
    values=$(find "$folder" -maxdepth 1 -type f -exec grep -hoE '\.timeout = [0-9]+' {} + || true)
    if (($(sort -u <<<"$values" | wc -l) > 1)); then
        echo "give all the tests in $folder the same .timeout" >&2
        exit 1
    fi
done
