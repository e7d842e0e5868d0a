#!/usr/bin/env bash
# Checks that includes point down the layers of docs/architecture.md, that modules, add-ons,
# samples and benchmarks keep to the public API, and that of the core only the two os/ folders
# include system headers.
# usage: layers.sh SOURCE-FOLDER
set -euo pipefail
export LC_ALL=C
cd "$1"

find include jobs src samples bench -type f \( -name '*.[ch]' -o -name '*.[ch]pp' \) | sort | awk '
    function list(words, into,    count, i, each) {
        count = split(words, each, " ")
        for (i = 1; i <= count; i++) into[each[i]] = i
    }

    function complain(what) {
        printf "%s:%d: %s\n", file, number, what
        faults++
    }

    # The files at the top of src/ put a world together from all the layers.
    function layer_of(path,    part, depth) {
        depth = split(path, part, "/")
        return part[1] != "src" ? part[1] : depth == 2 ? "world" : part[2]
    }

    function tidy(path) {
        while (sub(/\/\.\//, "/", path) || sub(/[^\/.]+\/\.\.\//, "", path)) continue
        return path
    }

    # As the compiler looks for it. Empty for a header that is not in the project.
    function find_header(name, quoted,    folder, roots, i) {
        folder = file
        sub(/[^\/]*$/, "", folder)
        if (quoted && tidy(folder name) in exists) return tidy(folder name)
        split("include/ src/ samples/ bench/", roots, " ")
        for (i = 1; i <= 5; i++) if (tidy(roots[i] name) in exists) return tidy(roots[i] name)
        return ""
    }

    function check_include(name, quoted,    header, from, to) {
        header = find_header(name, quoted)
        from = layer_of(file)
        to = layer_of(header)
        if (header == "") {
            if (from != "samples" && from != "bench" && from != "addons" && file !~ /^(jobs|src\/base)\/os\// &&
                !(name in portable) && name !~ /^(simde|sanitizer)\/|intrin\.h$/)
                complain("<" name "> belongs in jobs/os/ or src/base/os/")
        } else if (to == "include") {
            if (name in owner && from in rank && rank[from] < rank[owner[name]])
                complain(from " includes " name ", the interface of " owner[name] ", which is above it")
        } else if (from in outside) {
            if (to != from && !(from == "bench" && to == "samples"))
                complain(from " may use the public API alone, not " header)
        } else if (!(to in rank) || rank[to] > rank[from]) {
            complain(from " includes " header ", which is above it")
        }
    }

    function check_file(    line, name, layer) {
        layer = layer_of(file)
        number = 0
        if (!(layer in rank) && !(layer in outside)) complain("give " layer " a place in layers.sh")
        while ((getline line < file) > 0) {
            number++
            if (match(line, /^[ \t]*#[ \t]*include[ \t]*[<"]/)) {
                name = substr(line, RLENGTH + 1)
                sub(/[>"].*/, "", name)
                check_include(name, substr(line, RLENGTH, 1) == "\"")
                includes++
            }
            sub(/\/\/.*/, "", line)
            if (layer in outside && match(" " line, /[^A-Za-z0-9_](w[fj]|W[FJ])_[A-Za-z0-9_]*/))
                complain(layer " may use the public API alone, not " substr(line, RSTART, RLENGTH - 1))
        }
        close(file)
    }

    BEGIN {
        list("jobs base core store message command query act schedule state profile console world", rank)
        list("include modules addons samples bench", outside)
        list("assert.h ctype.h errno.h fenv.h float.h inttypes.h limits.h math.h stdalign.h " \
             "stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h " \
             "initializer_list iterator memory new string_view type_traits utility " \
             "arm_neon.h cpuid.h mimalloc.h xxhash.h", portable)
        owner["weft/console.h"] = "console"
        owner["weft/profile.h"] = "profile"
    }

    {
        files[NR] = $0
        exists[$0] = 1
    }

    END {
        for (f = 1; f <= NR; f++) {
            file = files[f]
            check_file()
        }
        printf "%d includes, %d faults\n", includes, faults
        exit faults > 0 || includes == 0
    }
'
