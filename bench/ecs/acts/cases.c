// The cases of acts.h, and their targets.
#include "acts.h"

enum { PEOPLE = 5000000, CLAIMANTS = 1000000 };

// Per person. The arrays always have one thread.
static const bench_case cases[] = {
    {"scatter_integer", PEOPLE, .rounds = 7, .targets = {{"arrays", .at_most = 4}}},
    {"scatter_integer", PEOPLE, 2, .rounds = 7, .targets = {{"arrays", .at_most = 4}}},
    {"scatter_float", PEOPLE, .rounds = 7, .targets = {{"arrays", .at_most = 10}}},
    {"scatter_float", PEOPLE, 2, .rounds = 7, .targets = {{"arrays", .at_most = 10}}},
    {"scatter_random", PEOPLE, .rounds = 7, .targets = {{"arrays", .at_most = 4}}},
    {"scatter_random", PEOPLE, 2, .rounds = 7, .targets = {{"arrays", .at_most = 4}}},
    {"scatter_cells", PEOPLE, .rounds = 7, .targets = {{"arrays", .at_most = 4}}},
    {"scatter_cells", PEOPLE, 2, .rounds = 7, .targets = {{"arrays", .at_most = 4}}},
    {"claims", CLAIMANTS, .rounds = 7},
    {"claims", CLAIMANTS, 2, .rounds = 7},
};

FAMILY_CASES(acts, cases);
