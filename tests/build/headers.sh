#!/usr/bin/env bash
# Compiles each public header alone. usage: headers.sh INCLUDE-FOLDER COMPILER [FLAG...]
set -euo pipefail

include=$1
shift
status=0
for header in "$include"/weft/*.h; do
    # Twice, to try the include guard. The typedef keeps a header of macros from being empty.
    name=weft/${header##*/}
    printf '#include <%s>\n#include <%s>\ntypedef int unit;\n' "$name" "$name" |
        "$@" -Wall -Wextra -Wshadow -Werror -fsyntax-only -I "$include" - || {
        echo "$name does not compile alone" >&2
        status=1
    }
done
exit $status
