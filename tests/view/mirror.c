// A mirror that is kept by one view alone equals the world, whatever happens between its runs.
#include "schedule/modes.h"
#include "support/stress.h"

enum { MOST = 6000, ROUNDS = 150, SNAPSHOTS = 3 };

typedef struct reflection {
    weft_entity entity; // null if there is none at this index
    float x;
} reflection;

static reflection mirror[2 * MOST];
static uint32_t reflected;

static void copy_rows(weft_batch *batch) {
    const Position *positions = WEFT_CONST_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        reflection *kept = &mirror[(uint32_t)batch->entities[i].id];
        CHECK(kept->entity.id == batch->entities[i].id);
        kept->x = positions[i].x;
    }
}

static void reflect(weft_batch *batch) {
    weft_entity_changes changes = weft_batch_entity_changes(batch);
    for (uint32_t i = 0; i < changes.vanished_count; i++) {
        reflection *kept = &mirror[(uint32_t)changes.vanished[i].id];
        CHECK(kept->entity.id == changes.vanished[i].id);
        kept->entity = WEFT_NO_ENTITY;
    }
    for (uint32_t i = 0; i < changes.appeared_count; i++) {
        reflection *kept = &mirror[(uint32_t)changes.appeared[i].id];
        CHECK(!kept->entity.id);
        kept->entity = changes.appeared[i];
    }
    reflected += changes.appeared_count - changes.vanished_count;
    (void)weft_batch_each(batch, &(weft_each_desc){copy_rows}); // the run reports a failure
}

static void check_mirror(weft_query shown) {
    CHECK(reflected == weft_query_count(world, shown));
    for (weft_iter it = weft_query_iter(world, shown); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) {
            const reflection *kept = &mirror[(uint32_t)it.batch.entities[i].id];
            CHECK(kept->entity.id == it.batch.entities[i].id);
            CHECK(kept->x == WEFT_CONST_COLUMN(&it.batch, Position, 0)[i].x);
        }
}

static weft_entity pick(weft_query all, uint64_t *random) {
    uint32_t left = stress_below(random, weft_query_count(world, all));
    for (weft_iter it = weft_query_iter(world, all); weft_iter_next(&it); left -= it.batch.count)
        if (left < it.batch.count) return it.batch.entities[left];
    return WEFT_NO_ENTITY;
}

static void change_world(weft_query all, const weft_snapshot *snapshots, uint64_t *random) {
    weft_entity entity = pick(all, random);
    Position somewhere = {(float)stress_below(random, 1000)};
    switch (stress_below(random, 12)) {
    case 0:
        if (entity_count() < MOST)
            SPAWN(NULL, .count = 1 + stress_below(random, 700),
                  .with = {{position, &somewhere}, {health}});
        break;
    case 1:
        for (uint32_t left = stress_below(random, 300); left > 0 && entity_count() > 1; left--)
            OK(weft_destroy(world, pick(all, random)));
        break;
    case 2: OK(weft_set(world, entity, position, &somewhere, 0)); break;
    case 3: OK(weft_enable(world, entity, health, false)); break;
    case 4: OK(weft_enable(world, entity, health, true)); break;
    case 5: OK(weft_add(world, entity, velocity)); break;
    case 6: OK(weft_add(world, entity, frozen)); break;
    case 7: OK(weft_bulk_remove(world, all, frozen)); break;
    case 8: OK(weft_snapshot_take(world, snapshots[stress_below(random, SNAPSHOTS)])); break;
    case 9: OK(weft_snapshot_restore(world, snapshots[stress_below(random, SNAPSHOTS)])); break;
    case 10: OK(weft_world_shrink(world)); break;
    default: STEP();
    }
}

MODE_TEST(view_mirror, equals_the_world_through_changes_rollbacks_and_failed_allocations) {
    memset(mirror, 0, sizeof mirror);
    reflected = 0;
    uint64_t random = 7;
    weft_phase draw = weft_phase_add(world, &(weft_phase_desc){"draw", .view = true});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position)), WEFT_WITH(health), WEFT_WITHOUT(frozen)},
           .once = reflect, .phase = draw, .tracks_entities = true);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_WITH(velocity)}, .each = add_one_to_x);
    weft_query all = QUERY(WEFT_WITH(position));
    weft_query shown = QUERY(WEFT_READ(position), WEFT_WITH(health), WEFT_WITHOUT(frozen));
    SPAWN(NULL, .count = 2500, .with = {{position}, {health}});
    weft_snapshot snapshots[SNAPSHOTS];
    for (int i = 0; i < SNAPSHOTS; i++)
        OK(weft_snapshot_take(world, snapshots[i] = weft_snapshot_create(world)));
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t left = stress_below(&random, 5); left > 0; left--)
            change_world(all, snapshots, &random);
        heap.fail_call = heap.calls + 1 + stress_below(&random, 8);
        weft_status status = weft_view_run(world, draw, 0);
        heap.fail_call = 0;
        if (status != WEFT_OK) {
            expect_last_logged(WEFT_ERROR_MEMORY, "memory");
            OK(weft_view_run(world, draw, 0));
        }
        check_mirror(shown);
    }
}
