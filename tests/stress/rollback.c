// Rolls back at random through other futures, and must still follow the straight run.
#include "support/full_world.h"
#include "support/hooks.h"
#include "support/stress.h"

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

static void start(run *r, weft_world_desc desc, uint64_t seed, uint32_t count) {
    desc.allocator = test_heap_allocator(&r->heap);
    desc.logger = test_log_logger(&r->log);
    STRESS_CHECK(full_world_create(&r->scene, &desc, desc.threads == 3));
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
            go_back(&rolled, &rolled.ring[step % RING]);
        }
        OK(full_world_step(&rolled.scene, seed));
    }
    STRESS_CHECK(weft_world_hash(rolled.scene.world) == hashes[STEPS]);
    STRESS_CHECK(full_world_checksum(&rolled.scene) == full_world_checksum(&straight.scene));
    finish(&straight);
    finish(&rolled);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"rollback", roll_back_at_random, 8}};
    return stress_main(scenarios, 1, argc, argv);
}
