// The cases that repeat one operation on one kind of entity, and their targets.
#include "work.h"

enum { K = 1000, M = 1000000, SMALL_SYSTEMS = 64 };

static const bench_case cases[] = {
    {"iterate", 100ULL * K, .units = 100.0 * K * WORK_FRAMES, .targets = {{"arrays", 0, 1.1}}},
    {"iterate", M, .units = 10.0 * M, .targets = {{"arrays", .at_most = 1.1}}},
    {"iterate", 10ULL * M, .targets = {{"arrays", .at_most = 1.1}}},
    {"fragmented", 100ULL * K, .units = 100.0 * K * WORK_FRAMES,
     .targets = {{BENCH_BEST_PEER, 1.1}}},
    {"chain", 4ULL * M, .targets = {{"arrays", .at_least = 1.3}}},
    {"create", M, .targets = {{BENCH_BEST_PEER, .at_least = 1.3}}},
    {"create_bulk", M, .targets = {{"arrays", .at_most = 1.7}}},
    {"destroy", M, .rounds = 5, .targets = {{BENCH_BEST_PEER, .at_least = 2}}},
    {"destroy_bulk", M, .targets = {{BENCH_BEST_PEER, .at_least = 3}}},
    {"add_remove", 100ULL * K, .targets = {{"flecs", .at_least = 2.5}}},
    {"toggle", 100ULL * K, .targets = {{BENCH_BEST_PEER, .at_least = 2}}},
    {"toggle_in_system", 100ULL * K, .targets = {{BENCH_BEST_PEER, .at_least = 2}}},
    {"toggle_called", 100ULL * K},
    {"toggle_rows", 100ULL * K}, // the peers do as in toggle
    {"add_remove_bulk", 100ULL * K, .targets = {{BENCH_BEST_PEER, .at_least = 3}}},
    {"get_random", 100ULL * K, .rounds = 31, .targets = {{BENCH_BEST_PEER, .at_least = 0.8}}},
    {"get_random", M, .targets = {{BENCH_BEST_PEER, .at_least = 0.8}}},
    {"get_in_system", 100ULL * K, .rounds = 31, .targets = {{BENCH_BEST_PEER, .at_least = 0.8}}},
    {"get_called", M},
    {"get_gathered", M}, // the peers do as in get_random
    {"deferred", 100ULL * K, .targets = {{BENCH_BEST_PEER, .at_least = 3}}},
    {"small_systems", SMALL_SYSTEMS, 1, WORK_FRAMES, 31, .targets = {{"arrays", .at_most = 1.5}}},
    {"small_systems", SMALL_SYSTEMS, 2, WORK_FRAMES, 31,
     .targets = {{BENCH_PREVIOUS, .at_most = 1.05}}},
    {"hierarchy", 100ULL * K, .rounds = 31, .targets = {{BENCH_BEST_PEER, .at_least = 1.5}}},
    {"memory", M, .memory = true, .targets = {{.at_most = 45}}},
    {"archetype_memory", 100ULL * K, .memory = true, .targets = {{.at_most = 2048}}},
    // How the cost of one operation grows with the world. Compare each with its smaller case.
    {"many_entities", 100ULL * K, .units = 100.0 * K},
    {"many_entities", 10ULL * M, .units = 100.0 * K},
    {"many_systems", 50, .units = 50.0 * WORK_FRAMES},
    {"many_systems", 5ULL * K, .units = 5.0 * K * WORK_FRAMES},
    {"many_archetypes", 100, .units = 100.0 * K},
    {"many_archetypes", 10ULL * K, .units = 100.0 * K},
};

FAMILY_CASES(basic, cases);
