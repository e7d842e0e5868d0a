// Indexes by value, spawning from arrays and sorting, and their targets.
#include "keys.h"

enum { M = 1000000 };

static const bench_case cases[] = {
    {"index_find", M, .targets = {{"arrays", .at_most = 1.3}}},
    {"index_gathered", M, .targets = {{"arrays", .at_most = 1.3}}}, // the same, 1,024 to a call
    // Per entity of the world. Before a restore, every key of one chunk in a hundred is changed.
    {"index_rebuild", M, .rounds = 7},
    {"index_restore", M, .rounds = 7, .targets = {{BENCH_PREVIOUS, .at_most = 0.1}}},
    {"ordered_rebuild", M, .rounds = 5},
    {"ordered_restore", M, .rounds = 5, .targets = {{BENCH_PREVIOUS, .at_most = 0.1}}},
    {"spawn_arrays", M, .rounds = 5},
    {"sort_rows", M, .rounds = 5},
    {"sort_rows", M, 2, .rounds = 5},
};

FAMILY_CASES(index, cases);
