// Rolls back at random through other futures, and must still follow the straight run.
#include "support/full_world.h"
#include "support/hooks.h"
#include "support/stress.h"

#include <weft/journal.h>

enum { STEPS = 40, RING = 6, STRAYS = 2 };

#define OK(call) STRESS_CHECK((call) == WEFT_OK)

typedef struct moment {
    weft_snapshot snapshot;
    uint64_t step, hash, checksum;
} moment;

typedef struct run {
    full_world scene;
    test_heap heap;
    test_log log;
    uint64_t random;
    moment ring[RING];     // of the true timeline
    moment strays[STRAYS]; // of abandoned ones
} run;

// A view that relies on its change filter. Its command would show in the hash if a rollback alone
// could make it run, since the straight run has the same system.
static void fill_handles(weft_batch *batch) {
    const full_world *scene = batch->user;
    FullHandle *handles = WEFT_COLUMN(batch, FullHandle, 0);
    for (uint32_t i = 0; i < batch->count; i++) *handles[i].owner = batch->entities[i].id;
    if (batch->step % 8 == 0) WEFT_DEFER_CREATE(batch->commands, {scene->ember});
}

static void start(run *r, weft_world_desc desc, uint64_t seed, uint32_t count) {
    desc.allocator = test_heap_allocator(&r->heap);
    desc.logger = test_log_logger(&r->log);
    STRESS_CHECK(full_world_create(&r->scene, &desc, desc.threads == 3));
    weft_system_desc view = {"view", .phase = WEFT_PHASE_LATE, .each = fill_handles,
                             .user = &r->scene,
                             .terms = {WEFT_CHANGED(WEFT_WRITE(r->scene.handle))}};
    STRESS_CHECK(weft_system_add(r->scene.world, &view).id);
    OK(full_world_populate(&r->scene, seed, count));
}

static void finish(run *r) {
    STRESS_CHECK(full_world_destroy(&r->scene));
    STRESS_CHECK(r->heap.live_blocks == 0 && r->log.count == 0);
}

static uint64_t step_of(const run *r) {
    return weft_world_inspect(r->scene.world).step;
}

// The checksum is slow, so only some moments have one.
static void keep(run *r, moment *into) {
    weft_world *world = r->scene.world;
    if (!into->snapshot.id) into->snapshot = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, into->snapshot));
    into->step = step_of(r);
    into->hash = weft_world_hash(world);
    into->checksum = stress_below(&r->random, 8) == 0 ? full_world_checksum(&r->scene) : 0;
}

// Each handle is marked with its entity, and must stay with it or be new.
static void visit_handles(run *r, bool marking) {
    weft_world *world = r->scene.world;
    int64_t seen = 0;
    for (weft_iter it = weft_query_iter(world, r->scene.everyone); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) {
            weft_entity entity = it.batch.entities[i];
            const FullHandle *handle = weft_peek(world, entity, r->scene.handle);
            if (!handle) continue;
            seen++;
            if (marking && !weft_has(world, entity, WEFT_PREFAB)) *handle->owner = entity.id;
            STRESS_CHECK(*handle->owner == 0 || *handle->owner == entity.id);
        }
    STRESS_CHECK(seen == r->scene.handles);
}

static void go_back(run *r, const moment *to) {
    weft_world *world = r->scene.world;
    uint64_t observed = r->scene.observed;
    visit_handles(r, true);
    OK(weft_snapshot_restore(world, to->snapshot));
    visit_handles(r, false);
    STRESS_CHECK(r->scene.observed == observed);
    // A shrink forgets the kept hashes, which would otherwise vouch for whatever has their stamp.
    if (stress_below(&r->random, 2)) OK(weft_world_shrink(world));
    STRESS_CHECK(weft_world_hash(world) == to->hash);
    STRESS_CHECK(to->checksum == 0 || full_world_checksum(&r->scene) == to->checksum);
}

// After a restore, one run of the view must fill in every handle that was reset.
static void go_back_and_look(run *r, const moment *to) {
    go_back(r, to);
    weft_world *world = r->scene.world;
    weft_snapshot here = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, here));
    weft_query shown = weft_query_create(world, &(weft_query_desc){{WEFT_READ(r->scene.handle)}});
    OK(weft_tick(world, &(weft_tick_desc){1, {WEFT_PHASE_LATE}}));
    for (weft_iter it = weft_query_iter(world, shown); weft_iter_next(&it);) {
        const FullHandle *handles = WEFT_CONST_COLUMN(&it.batch, FullHandle, 0);
        for (uint32_t i = 0; i < it.batch.count; i++)
            STRESS_CHECK(*handles[i].owner == it.batch.entities[i].id);
    }
    OK(weft_query_destroy(world, shown));
    OK(weft_snapshot_restore(world, here));
    OK(weft_snapshot_destroy(world, here));
}

static void wander(run *r) {
    moment *stray = &r->strays[stress_below(&r->random, STRAYS)];
    if (stray->snapshot.id && stress_below(&r->random, 3) == 0) go_back(r, stray);
    uint64_t other = stress_random(&r->random);
    for (uint32_t i = stress_below(&r->random, 5); i > 0; i--)
        OK(full_world_step(&r->scene, other));
    OK(full_world_meddle(&r->scene, other));
    if (stress_below(&r->random, 2)) keep(r, stray);
}

static void roll_back_at_random(uint64_t seed) {
    static const uint32_t counts[] = {16, 300, 2600, 4400};
    run straight = {0}, rolled = {.random = seed};
    uint32_t count = counts[stress_below(&rolled.random, 4)];
    uint64_t hashes[STEPS + 1];
    start(&straight, (weft_world_desc){.threads = 1, .mode = WEFT_MODE_SERIAL}, seed, count);
    hashes[0] = weft_world_hash(straight.scene.world);
    for (uint32_t step = 1; step <= STEPS; step++) {
        OK(full_world_step(&straight.scene, seed));
        hashes[step] = weft_world_hash(straight.scene.world);
    }

    uint32_t threads = 1 + stress_below(&rolled.random, 4);
    weft_mode mode = stress_below(&rolled.random, 4) ? WEFT_MODE_EAGER : WEFT_MODE_AUTO;
    start(&rolled, (weft_world_desc){.threads = threads, .mode = mode}, seed, count);
    for (uint64_t step = 0, furthest = 0; step < STEPS; step++) {
        keep(&rolled, &rolled.ring[step % RING]);
        STRESS_CHECK(rolled.ring[step % RING].hash == hashes[step]);
        if (step > furthest) furthest = step;
        if (stress_below(&rolled.random, 5) == 0) {
            uint64_t back = stress_below(&rolled.random, RING);
            step = furthest > back ? furthest - back : 0;
            wander(&rolled);
            STRESS_CHECK(rolled.ring[step % RING].step == step);
            (stress_below(&rolled.random, 2) ? go_back : go_back_and_look)(
                &rolled, &rolled.ring[step % RING]);
        }
        OK(full_world_step(&rolled.scene, seed));
    }
    STRESS_CHECK(weft_world_hash(rolled.scene.world) == hashes[STEPS]);
    STRESS_CHECK(full_world_checksum(&rolled.scene) == full_world_checksum(&straight.scene));
    finish(&straight);
    finish(&rolled);
}

// Whatever the order of takes, restores and covered changes, the journal leads to the same end.
static void record_at_random(uint64_t seed) {
    run live = {.random = seed}, again = {0};
    start(&live, (weft_world_desc){.threads = 1}, seed, 16);
    start(&again, (weft_world_desc){.threads = 1}, seed + 1, 16);
    weft_world *world = live.scene.world;
    weft_blob journal = {0};
    keep(&live, &live.ring[0]);
    OK(weft_record_start(world, &(weft_record_desc){{.blob = &journal}, 1}));
    for (uint32_t round = 0; round < STEPS; round++) {
        bool meddles = stress_below(&live.random, 3) == 0;
        if (meddles) OK(full_world_meddle(&live.scene, stress_random(&live.random)));
        for (uint32_t i = stress_below(&live.random, 3); i > 0; i--)
            keep(&live, &live.ring[stress_below(&live.random, RING)]);
        if (meddles) OK(weft_record_state(world));
        OK(weft_step(world, 0.02F));
        const moment *back = &live.ring[stress_below(&live.random, RING)];
        if (back->snapshot.id && stress_below(&live.random, 3) == 0) go_back(&live, back);
    }
    OK(weft_record_stop(world));
    OK(weft_replay_start(again.scene.world,
                         &(weft_load_desc){.data = journal.data, .size = journal.size}, NULL));
    OK(weft_replay_step(again.scene.world, UINT64_MAX, NULL));
    STRESS_CHECK(full_world_checksum(&again.scene) == full_world_checksum(&live.scene));
    weft_blob_free(&journal);
    finish(&live);
    finish(&again);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"rollback", roll_back_at_random, 8},
                                                {"journal", record_at_random, 8}};
    return stress_main(scenarios, 2, argc, argv);
}
