// What the hash sees and what it does not, and that weft_world_diff agrees and names the place.
#include "state/twins.h"

#include <math.h>
#include <string.h>

TestSuite(hash, .init = open_twins, .timeout = 120);

static void expect_same(void) {
    weft_difference difference;
    OK(weft_world_diff(one.world, two.world, &difference));
    cr_assert_eq(difference.part, WEFT_PART_NONE, "%s", difference.text);
    cr_assert_neq(weft_world_hash(one.world), 0);
    cr_assert_eq(weft_world_hash(one.world), weft_world_hash(two.world));
}

static bool same_name(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static void expect_difference(weft_part part, weft_entity entity, const char *name,
                              const char *field, const char *text) {
    cr_assert_neq(weft_world_hash(one.world), weft_world_hash(two.world), "%s", text);
    weft_difference found;
    OK(weft_world_diff(two.world, one.world, &found));
    cr_assert_eq(found.part, part, "backwards: %s", found.text);
    OK(weft_world_diff(one.world, two.world, &found));
    cr_assert(found.part == part && found.entity.id == entity.id && same_name(found.name, name) &&
                  same_name(found.field, field) && strstr(found.text, text),
              "wanted \"%s\", got \"%s\"", text, found.text);
}

// The last of them lies in a second chunk.
static weft_entity spawn_subjects(void) {
    static weft_entity entities[WEFT_CHUNK_ROWS + 70];
    EACH_TWIN(s) {
        OK(weft_spawn(s->world,
                      &(weft_spawn_desc){WEFT_CHUNK_ROWS + 70, .with = {{s->position},
                                                                        {s->velocity},
                                                                        {s->stats},
                                                                        {s->block},
                                                                        {s->health},
                                                                        {s->team},
                                                                        {s->trail},
                                                                        {s->label},
                                                                        {s->handle},
                                                                        {s->marked}}},
                      entities));
        OK(weft_system_enable(s->world, s->fight, false));
        OK(weft_step(s->world, 0));
    }
    expect_same();
    return entities[WEFT_CHUNK_ROWS + 69];
}

Test(hash, is_the_same_whatever_the_threads_and_the_order_of_registration) {
    play_twins(3000, 0);
    for (int i = 0; i < 20; i++) {
        uint64_t before = weft_world_hash(one.world);
        EACH_TWIN(s) OK(full_world_step(s, 5));
        OK(weft_world_shrink(two.world)); // so that this one is hashed from scratch
        expect_same();
        cr_assert_neq(weft_world_hash(one.world), before);
    }
    cr_assert_eq(full_world_checksum(&one), full_world_checksum(&two));
    close_twins();
}

Test(hash, sees_each_kind_of_value_and_the_diff_names_it) {
    weft_entity e = spawn_subjects();
    weft_world *w = two.world;
    weft_snapshot start = snapshot_of(w);
#define CASE(change, part, name, field, text)                                                      \
    OK(change);                                                                                    \
    expect_difference(part, e, name, field, text);                                                 \
    OK(weft_snapshot_restore(w, start));                                                           \
    expect_same()
    CASE(WEFT_SET(w, e, two.position, &(FullPosition){0, 1.5F, 2}), WEFT_PART_VALUE, "Position",
         "y", "entity 1093:1: Position.y is 0 and 1.5");
    CASE(WEFT_SET(w, e, two.position, &(FullPosition){-0.0F}), WEFT_PART_VALUE, "Position", "x",
         "0 and -0");
    CASE(WEFT_SET(w, e, two.velocity, &(FullVelocity){{1, 7}, 3}), WEFT_PART_VALUE, "Velocity", "v",
         "v[1] is -2 and 7");
    CASE(WEFT_SET(w, e, two.velocity, &(FullVelocity){{1, -2}, 200}), WEFT_PART_VALUE, "Velocity",
         "gear", "3 and 200");
    CASE(WEFT_SET(w, e, two.stats, &(FullStats){.score = NAN}), WEFT_PART_VALUE, "Stats", "score",
         "0 and nan");
    CASE(WEFT_SET(w, e, two.stats, &(FullStats){.rival = e}), WEFT_PART_VALUE, "Stats", "rival",
         "and entity 1093:1");
    CASE(WEFT_SET(w, e, two.health, &(FullHealth){-4}), WEFT_PART_VALUE, "Health", "points",
         "20 and -4");
    CASE(WEFT_SET(w, e, two.block, &(FullBlock){{[31] = 255}}), WEFT_PART_VALUE, "Block", NULL,
         "0x00 and 0xff at byte 124");
    CASE(WEFT_SET(w, e, two.team, &(FullTeam){9}), WEFT_PART_VALUE, "Team", "side", "0 and 9");
    CASE(WEFT_SET(w, e, two.trail, &(FullTrail){{0}}), WEFT_PART_VALUE, "Trail", NULL,
         "length of 0 and 1");
    CASE(WEFT_SET(w, e, two.label, &(FullLabel){"other"}), WEFT_PART_VALUE, "Label", NULL,
         "hash hook");
    CASE(weft_enable(w, e, two.marked, false), WEFT_PART_ENABLED, "Marked", NULL,
         "on in the first world only");
    CASE(weft_add(w, e, two.ember), WEFT_PART_COMPONENT, "Ember", NULL, "second world only");
    CASE(weft_remove(w, e, two.handle), WEFT_PART_COMPONENT, "Handle", NULL, "first world only");
    CASE(weft_destroy(w, e), WEFT_PART_ENTITY, NULL, NULL, "alive in the first world only");
    close_twins();
}

Test(hash, names_the_first_entity_and_then_the_first_component_by_name) {
    weft_entity last = spawn_subjects(), earlier = {last.id - 500};
    FullTrail trail[5] = {0};
    OK(weft_set(one.world, earlier, one.trail, trail, sizeof trail));
    trail[4].step = 8;
    OK(weft_set(two.world, earlier, two.trail, trail, sizeof trail));
    OK(WEFT_SET(two.world, last, two.health, &(FullHealth){1}));
    OK(WEFT_SET(two.world, earlier, two.velocity, &(FullVelocity){{5}}));
    expect_difference(WEFT_PART_VALUE, earlier, "Trail", "step", "Trail[4].step is 0 and 8");
    close_twins();
}

Test(hash, sees_the_order_of_rows_and_of_groups) {
    weft_entity e[3];
    EACH_TWIN(s) OK(weft_spawn(s->world, &(weft_spawn_desc){3}, e));
    weft_snapshot start[] = {snapshot_of(one.world), snapshot_of(two.world)};
    OK(weft_add(two.world, e[1], two.ember));
    OK(weft_remove(two.world, e[1], two.ember));
    expect_difference(WEFT_PART_ORDER, e[1], NULL, NULL, "row 1 in iteration order");
    OK(weft_snapshot_restore(two.world, start[1]));
    OK(weft_add(one.world, e[2], one.ember));
    OK(weft_add(one.world, e[1], one.marked));
    OK(weft_add(two.world, e[1], two.marked));
    OK(weft_add(two.world, e[2], two.ember));
    expect_difference(WEFT_PART_ORDER, e[2], NULL, NULL, "has entity 1:1");
    close_twins();
}

Test(hash, sees_which_ids_come_next) {
    weft_entity e[3];
    EACH_TWIN(s) {
        OK(weft_spawn(s->world, &(weft_spawn_desc){3}, e));
        OK(weft_destroy(s->world, e[s == &one ? 0 : 1]));
        OK(weft_destroy(s->world, e[s == &one ? 1 : 0]));
    }
    expect_difference(WEFT_PART_IDS, WEFT_NO_ENTITY, NULL, NULL, "gets index 1 and 0");
    EACH_TWIN(s) OK(weft_destroy(s->world, e[2]));
    expect_difference(WEFT_PART_IDS, WEFT_NO_ENTITY, NULL, NULL, "free entity index 0");
    close_twins();
}

Test(hash, sees_generations_of_free_ids) {
    EACH_TWIN(s) OK(weft_destroy(s->world, weft_create(s->world, NULL, 0)));
    expect_same();
    OK(weft_destroy(two.world, weft_create(two.world, NULL, 0)));
    expect_difference(WEFT_PART_IDS, WEFT_NO_ENTITY, NULL, NULL, "generation 2 and 4");
    close_twins();
}

Test(hash, sees_singletons_messages_outside_state_and_time) {
    weft_entity e = WEFT_NO_ENTITY;
    weft_world *w = two.world;
    EACH_TWIN(s) OK(weft_post(s->world, &(weft_message){s->news, &(FullNews){1}, .step = 50}));
    EACH_TWIN(s) OK(weft_step(s->world, 0));
    weft_snapshot start = snapshot_of(w);
    CASE(weft_singleton_set(w, two.census, &(FullCensus){.news = 2}, 0), WEFT_PART_SINGLETON,
         "Census", "news", "0 and 2");
    CASE(weft_singleton_set(w, two.label, NULL, 0), WEFT_PART_SINGLETON, "Label", NULL,
         "second world only");
    CASE(weft_send(w, &(weft_message){two.news}), WEFT_PART_CHANNEL, "News", NULL,
         "0 and 1 unread");
    CASE((two.ledger.total++, WEFT_OK), WEFT_PART_OUTSIDE, "ledger", NULL, "\"ledger\" differs");
    CASE((two.history.count++, WEFT_OK), WEFT_PART_OUTSIDE, "history", NULL, "\"history\" differs");
    CASE(weft_step(w, 0), WEFT_PART_CLOCK, NULL, "step", "clock.step is 1 and 2");

    EACH_TWIN(s)
    OK(weft_post(s->world, &(weft_message){s->news, &(FullNews){2}, .step = s == &one ? 60 : 61}));
    EACH_TWIN(s) OK(weft_step(s->world, 0));
    expect_difference(WEFT_PART_CHANNEL, e, "News", NULL, "step 60 and 61");
    EACH_TWIN(s) OK(weft_send(s->world, &(weft_message){s->hits, &(FullHit){.damage = s == &one}}));
    expect_difference(WEFT_PART_CHANNEL, e, "Hit", "damage", "Hit[0].damage is 1 and 0");
    close_twins();
}

typedef struct {
    int32_t whole;
    float part;
    double wide[700];
} Mixed;

Test(hash, ignores_padding_and_the_bits_of_nans) {
    weft_entity e = spawn_subjects();
    EACH_TWIN(s) {
        float nan = s == &one ? NAN : -nanf("77");
        FullStats stats;
        FullTrail trail[3];
        memset(&stats, s == &one ? 0 : 0xAB, sizeof stats);
        memset(trail, s == &one ? 0 : 0xCD, sizeof trail);
        stats.rank = 1, stats.score = nan, stats.rival = e;
        for (int i = 0; i < 3; i++) trail[i].met = e, trail[i].step = 2;
        weft_component mixed = WEFT_COMPONENT(s->world, Mixed,
                                              .fields = {WEFT_FIELD(Mixed, whole, WEFT_I32),
                                                         WEFT_FIELD(Mixed, part, WEFT_F32),
                                                         WEFT_FIELD(Mixed, wide, WEFT_F64)});
        OK(WEFT_SET(s->world, e, s->stats, &stats));
        OK(weft_set(s->world, e, s->trail, trail, sizeof trail));
        OK(WEFT_SET(s->world, e, s->position, &(FullPosition){1, 2, nan}));
        OK(WEFT_SET(s->world, e, s->velocity, &(FullVelocity){{1, nan}}));
        OK(WEFT_SET(s->world, e, mixed, &(Mixed){.wide[699] = nan}));
        OK(weft_singleton_set(s->world, mixed, &(Mixed){.part = nan}, 0));
    }
    expect_same();
    OK(WEFT_SET(two.world, e, two.position, &(FullPosition){1, 2, INFINITY}));
    expect_difference(WEFT_PART_VALUE, e, "Position", "z", "nan and inf");
    close_twins();
}

static void look(weft_batch *batch) {
    *(_Atomic uint32_t *)batch->user += batch->count;
}

Test(hash, ignores_views_spare_memory_and_transient_things) {
    play_twins(600, 2);
    _Atomic uint32_t seen = 0;
    weft_component unused = WEFT_COMPONENT(two.world, Mixed);
    cr_assert(weft_channel_add(two.world, &(weft_channel_desc){"Unused"}).id);
    cr_assert(weft_system_add(two.world, &(weft_system_desc){"view",
                                                             {WEFT_CHANGED(WEFT_READ(two.position)),
                                                              WEFT_READ_SINGLETON(unused),
                                                              WEFT_RECEIVE(two.sounds)},
                                                             .each = look,
                                                             .user = &seen,
                                                             .phase = WEFT_PHASE_EARLY})
                  .id);
    OK(weft_world_reserve(two.world, (weft_value[]){{two.ember}, {two.position}}, 2, 9000));
    OK(weft_send(two.world, &(weft_message){two.sounds}));
    OK(weft_singleton_set(two.world, two.handle, NULL, 0));
    for (int i = 0; i < 12; i++) {
        expect_same();
        EACH_TWIN(s) OK(full_world_step(s, 1));
    }
    cr_assert_gt(seen, 0);
    close_twins();
}

Test(hash, sees_a_second_write_through_a_pointer_that_is_still_good) {
    weft_entity e = spawn_subjects();
    FullPosition *position = weft_edit(two.world, e, two.position);
    expect_same();
    position->z = 3;
    expect_difference(WEFT_PART_VALUE, e, "Position", "z", "0 and 3");
    close_twins();
}

static uint64_t count_hash(const void *value, void *user) {
    ++*(uint32_t *)user;
    return *(const uint32_t *)value;
}

Test(hash, reads_only_the_chunks_that_were_written_and_allocates_nothing) {
    static weft_entity e[3 * WEFT_CHUNK_ROWS];
    uint32_t calls = 0;
    weft_component counted =
        WEFT_COMPONENT(one.world, uint32_t, .hooks.hash = count_hash, .user = &calls);
    OK(weft_spawn(one.world,
                  &(weft_spawn_desc){3 * WEFT_CHUNK_ROWS, .with = {{counted}, {one.block}}}, e));
    OK(weft_step(one.world, 0));
    cr_assert(weft_world_hash(one.world));
    cr_assert_eq(calls, 3 * WEFT_CHUNK_ROWS);
    OK(weft_set(one.world, e[0], one.block, NULL, 0));
    OK(weft_set(one.world, e[2000], counted, NULL, 0));
    uint64_t allocations = twin_heap.calls;
    cr_assert(weft_world_hash(one.world));
    cr_assert_eq(calls, 4 * WEFT_CHUNK_ROWS);
    cr_assert_eq(twin_heap.calls, allocations);
    close_twins();
}

Test(hash, reports_each_failed_allocation_and_is_right_afterwards) {
    play_twins(200, 3);
    uint64_t expected = weft_world_hash(two.world), hash = 0;
    for (uint64_t nth = 1; hash == 0; nth++) {
        OK(weft_world_shrink(one.world));
        twin_heap.fail_call = twin_heap.calls + nth;
        hash = weft_world_hash(one.world);
        twin_heap.fail_call = 0;
        cr_assert(hash == expected ||
                  (hash == 0 && test_log_take(&twin_log, WEFT_ERROR_MEMORY, "memory")));
        cr_assert_eq(weft_world_hash(one.world), expected);
    }
    cr_assert_gt(twin_heap.failures, 3);
    close_twins();
}
