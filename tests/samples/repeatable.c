// The samples end on one hash however they are run, rewound or reloaded.
#include "support/hooks.h"
#include "support/isa.h"
#include "workloads.h"

#include <criterion/criterion.h>

TestSuite(repeatable, .timeout = 120);

/// The kinds after the steady ones are games, which spawn as they go and need longer to get going.
enum { KINDS = 8, STEADY_KINDS = 4, STEPS = 12, GAME_STEPS = 45 };

/// Large enough for several chunks, blocks of the grid and a parallel stage of transforms.
static const workload_desc kinds[KINDS] = {
    {"wave", .count = 9001},     {"wave-local", .count = 5001}, {"boids", .count = 9001},
    {"reynolds", .count = 4200}, {"arena", .count = 2500},      {"pathfind", .count = 40},
    {"epidemic", .count = 5001}, {"wolves", .count = 3001}};

static uint32_t length_of(const workload_desc *desc) {
    for (size_t k = 0; k < STEADY_KINDS; k++)
        if (desc->name == kinds[k].name) return STEPS;
    return GAME_STEPS;
}

static uint64_t finish(workload_run run, uint32_t steps) {
    cr_assert(run.world && workload_step(&run, steps));
    uint64_t hash = weft_world_hash(run.world);
    cr_assert_neq(hash, 0);
    workload_stop(&run);
    return hash;
}

static uint64_t straight_hash(workload_desc desc) {
    desc.world = (weft_world_desc){.threads = 1, .mode = WEFT_MODE_SERIAL};
    desc.isa = WEFT_ISA_BASELINE;
    return finish(workload_start(&desc), length_of(&desc));
}

Test(repeatable, every_thread_count_and_instruction_set_gives_the_serial_hash) {
    const uint32_t threads[] = {1, 2, 3, 8, 16};
    const weft_isa isas[] = {WEFT_ISA_AVX512, WEFT_ISA_AVX2, WEFT_ISA_BASELINE, WEFT_ISA_AVX512,
                             WEFT_ISA_AVX2};
    for (size_t k = 0; k < KINDS; k++) {
        workload_desc desc = kinds[k];
        uint64_t expected = straight_hash(desc);
        for (size_t t = 0; t < 5; t++) {
            desc.world.threads = threads[t];
            desc.world.mode = threads[t] == 2 ? WEFT_MODE_AUTO : WEFT_MODE_EAGER;
            desc.isa = isas[t];
            if (!test_runs_isa(desc.isa)) desc.isa = WEFT_ISA_AUTO;
            cr_assert_eq(finish(workload_start(&desc), length_of(&desc)), expected,
                         "%s on %u threads", desc.name, threads[t]);
        }
        desc.seed++;
        cr_assert_neq(straight_hash(desc), expected);
    }
}

Test(repeatable, a_rewind_ends_on_the_hash_of_the_straight_run) {
    for (size_t k = 0; k < KINDS; k++) {
        workload_run run = workload_start(&kinds[k]);
        weft_snapshot snapshot = weft_snapshot_create(run.world);
        cr_assert(workload_step(&run, 5));
        cr_assert_eq(weft_snapshot_take(run.world, snapshot), WEFT_OK);
        cr_assert_eq(weft_step(run.world, 0.25f), WEFT_OK);
        cr_assert_eq(weft_snapshot_restore(run.world, snapshot), WEFT_OK);
        cr_assert_eq(finish(run, length_of(&kinds[k]) - 5), straight_hash(kinds[k]), "%s",
                     kinds[k].name);
    }
}

Test(repeatable, a_steady_step_allocates_nothing) {
    for (size_t k = 0; k < STEADY_KINDS; k++) {
        test_heap heap = {0};
        workload_desc desc = kinds[k];
        desc.world = (weft_world_desc){.threads = 1, .allocator = test_heap_allocator(&heap)};
        workload_run run = workload_start(&desc);
        cr_assert(workload_step(&run, 3));
        uint64_t calls = heap.calls;
        cr_assert(workload_step(&run, 5));
        cr_assert_eq(heap.calls, calls, "%s", desc.name);
        workload_stop(&run);
        cr_assert_eq(heap.live_blocks, 0);
    }
}
