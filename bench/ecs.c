// The ECS benchmark: its cases and their targets.
#include "ecs_steps.h"

#ifndef BENCH_HAS_FLECS
const bench_subject subject_flecs = {"flecs"};
#endif
#ifndef BENCH_HAS_ENTT
const bench_subject subject_entt = {"entt"};
#endif

enum { K = 1000, M = 1000000, SMALL_SYSTEMS = 64 };

int main(int argc, char **argv) {
    const char *best = BENCH_BEST_PEER, *previous = BENCH_PREVIOUS;
    const double due = (double)STEPS_DUE * STEPS_TIMER_STEPS;
    const double commands = (double)M / STEPS_ROWS_PER_COMMAND;
    const bench_case cases[] = {
        {"iterate", 100ULL * K, .units = 100.0 * K * WORK_FRAMES, .targets = {{"arrays", 0, 1.1}}},
        {"iterate", M, .units = 10.0 * M, .targets = {{"arrays", .at_most = 1.1}}},
        {"iterate", 10ULL * M, .targets = {{"arrays", .at_most = 1.1}}},
        {"fragmented", 100ULL * K, .units = 100.0 * K * WORK_FRAMES, .targets = {{best, 1.1}}},
        {"chain", 4ULL * M, .targets = {{"arrays", .at_least = 1.3}}},
        {"create", M, .targets = {{best, .at_least = 1.5}}},
        {"create_bulk", M, .targets = {{best, .at_least = 2}}},
        {"destroy", M, .rounds = 5, .targets = {{best, .at_least = 2}}},
        {"destroy_bulk", M, .targets = {{best, .at_least = 3}}},
        {"add_remove", 100ULL * K, .targets = {{"flecs", .at_least = 2.5}}},
        {"toggle", 100ULL * K, .targets = {{best, .at_least = 2}}},
        {"toggle_rows", 100ULL * K}, // the peers do as in toggle
        {"add_remove_bulk", 100ULL * K, .targets = {{best, .at_least = 3}}},
        {"get_random", M, .targets = {{best, .at_least = 1.5}}},
        {"get_gathered", M}, // the peers do as in get_random
        {"deferred", 100ULL * K, .targets = {{best, .at_least = 3}}},
        {"small_systems", SMALL_SYSTEMS, 1, WORK_FRAMES, 31,
         .targets = {{"arrays", .at_most = 1.5}}},
        {"small_systems", SMALL_SYSTEMS, 2, WORK_FRAMES, 31,
         .targets = {{previous, .at_most = 1.05}}},
        {"hierarchy", 100ULL * K, .rounds = 31, .targets = {{best, .at_least = 1.5}}},
        // Per message, row or command. The arrays always have one thread.
        {"posts", M},
        {"posts", M, 2, .targets = {{previous, .at_least = 1.5}}},
        {"inboxes", 2ULL * M, 1, 5.0 * M, 3},
        {"inboxes", 2ULL * M, 2, 5.0 * M, 3, .targets = {{previous, .at_least = 1.8}}},
        {"timers", 100ULL * K, 1, due, 5},
        {"timers", 100ULL * K, 2, due, 5, .targets = {{previous, .at_most = 1.05}}},
        {"timers", 10ULL * M, 1, due, 5, .targets = {{previous, .at_most = 2}}},
        {"histogram", 5ULL * M, .rounds = 5},
        {"histogram", 5ULL * M, 2, .rounds = 5, .targets = {{previous, .at_least = 1.5}}},
        {"histogram_integer", 5ULL * M, .rounds = 5, .targets = {{"arrays", .at_most = 2}}},
        {"histogram_integer", 5ULL * M, 2, .rounds = 5, .targets = {{previous, .at_least = 1.5}}},
        {"playback", M, 1, commands},
        {"playback", M, 2, commands, .targets = {{previous, .at_least = 1.7}}},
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
    const bench_subject subjects[] = {subject_weft, subject_arrays, subject_flecs, subject_entt};
    const bench_suite suite = {cases, sizeof cases / sizeof *cases, subjects,
                               sizeof subjects / sizeof *subjects};
    return bench_main(&suite, argc, argv);
}
