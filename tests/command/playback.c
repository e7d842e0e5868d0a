// The order in which commands are played, what is skipped, and what observers see.
#include "schedule/modes.h"
#include "support/stress.h"
#include "support/validate.h"

#include <weft/snapshot.h>

enum { ROWS = 2 * WEFT_CHUNK_ROWS + 100 };

static weft_entity subject;

// Appends each row's number to the subject's path, plus the offset that `user` points at.
static void append_rows(weft_batch *batch) {
    const Position *p = WEFT_CONST_COLUMN(batch, Position, 0);
    if (batch->ordinal == 0) test_sleep_us(2000); // so that later batches finish first
    for (uint32_t i = 0; i < batch->count; i++) {
        Waypoint point = {(int32_t)p[i].x + *(const int32_t *)batch->user};
        OK(weft_defer_append(batch->commands, subject, path, &point, sizeof point));
    }
}

static void expect_path_counts_up_to(uint32_t count) {
    weft_span points = weft_buffer_peek(world, subject, path, sizeof(Waypoint));
    CHECK(points.count == count);
    for (uint32_t i = 0; i < count; i++) CHECK(((const Waypoint *)points.data)[i].node == (int)i);
}

MODE_TEST(playback, order_is_that_of_system_then_batch_then_recording) {
    spawn_numbered(NULL, ROWS, (weft_value){0});
    subject = WEFT_CREATE(world, {frozen});
    weft_system second =
        SYSTEM(.terms = {WEFT_READ(position)}, .each = append_rows, .user = &(int32_t){ROWS});
    SYSTEM(.terms = {WEFT_READ(position)}, .each = append_rows, .user = &(int32_t){0},
           .batch_rows = 50, .before = {second});
    STEP();
    expect_path_counts_up_to(2 * ROWS);
}

static void append_around_passes(weft_batch *batch) {
    for (int32_t next = 0; next <= 2 * (ROWS + 1); next += ROWS + 1) {
        OK(weft_defer_append(batch->commands, subject, path, &(Waypoint){next}, sizeof(Waypoint)));
        if (next < 2 * ROWS)
            OK(weft_batch_each(batch, &(weft_each_desc){append_rows, &(int32_t){next + 1}}));
    }
}

MODE_TEST(playback, passes_take_their_place_among_a_once_systems_commands) {
    spawn_numbered(NULL, ROWS, (weft_value){0});
    subject = WEFT_CREATE(world, {frozen});
    SYSTEM(.terms = {WEFT_READ(position)}, .once = append_around_passes);
    STEP();
    expect_path_counts_up_to(2 * (ROWS + 1) + 1);
}

static void freeze_subject(weft_batch *batch) {
    OK(weft_defer_add(batch->commands, subject, frozen));
}

static void note_frozen(weft_batch *batch) {
    note("%d", weft_has(batch->world, subject, frozen));
}

MODE_TEST(playback, commands_take_effect_at_the_end_of_their_phase) {
    subject = WEFT_CREATE(world, {position});
    SYSTEM(.once = freeze_subject);
    SYSTEM(.exclusive = note_frozen);
    SYSTEM(.exclusive = note_frozen, .phase = WEFT_PHASE_LATE);
    STEP();
    TRACED("01");
}

MODE_TEST(playback, the_worlds_own_commands_wait_for_a_flush_or_a_step) {
    subject = WEFT_CREATE(world, {position});
    SYSTEM(.exclusive = note_frozen, .phase = WEFT_PHASE_EARLY);
    OK(weft_defer_add(weft_world_commands(world), subject, frozen));
    CHECK(!weft_has(world, subject, frozen));
    STEP();
    TRACED("1");
    OK(weft_defer_remove(weft_world_commands(world), subject, frozen));
    CHECK(weft_has(world, subject, frozen));
    OK(weft_flush(world));
    CHECK(!weft_has(world, subject, frozen));
}

static void note_gain(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)in, (void)user;
    note("+%u%s ", (uint32_t)entity.id, ((const Label *)value)->text);
}

static void note_loss(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)in, (void)user;
    note("-%u%s ", (uint32_t)entity.id, ((const Label *)value)->text);
}

enum { SUBJECTS = 12, CHANGES = 400 };

typedef struct script {
    uint64_t random;
    weft_entity entities[SUBJECTS];
    uint64_t skipped, observed;
} script;

static script *running;

static void sum_observed(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)user;
    uint64_t text = (uint8_t)((const Label *)value)->text[0];
    running->observed = running->observed * 31 + entity.id + text + weft_has(in, entity, frozen);
}

// Makes one random change: directly if `commands` is NULL.
static void make_change(script *s, weft_commands *commands) {
    weft_entity *slot = &s->entities[stress_below(&s->random, SUBJECTS)], e = *slot;
    uint32_t kind = stress_below(&s->random, 12), n = stress_below(&s->random, 3);
    const weft_value values[] = {{position, &(Position){(float)n}},
                                 {velocity, &(Velocity){{1, 2}, (uint8_t)n}},
                                 {team, &(Team){(uint8_t)n}},
                                 {label, &(Label){(char[]){(char)('a' + n), 0}}},
                                 {path, (Waypoint[6]){{1}}, sizeof(Waypoint) * 3 * n},
                                 {frozen}};
    weft_value v = values[stress_below(&s->random, COUNT_OF(values))];
    if (kind < 2) {
        *slot =
            commands ? WEFT_DEFER_CREATE(commands, v, {health}) : WEFT_CREATE(world, v, {health});
    } else if (!commands && !weft_alive(world, e)) {
        s->skipped++;
    } else if (kind == 2) {
        OK(commands ? weft_defer_destroy(commands, e) : weft_destroy(world, e));
    } else if (kind == 3) {
        OK(commands ? weft_defer_enable(commands, e, health, n) : weft_enable(world, e, health, n));
    } else if (kind < 6) {
        OK(commands ? weft_defer_add(commands, e, v.component) : weft_add(world, e, v.component));
    } else if (kind < 9) {
        OK(commands ? weft_defer_remove(commands, e, v.component)
                    : weft_remove(world, e, v.component));
    } else {
        OK(commands ? weft_defer_set(commands, e, v.component, v.data, v.size)
                    : weft_set(world, e, v.component, v.data, v.size));
    }
}

static void run_script(weft_batch *batch) {
    for (uint32_t i = 0; i < CHANGES; i++)
        make_change(running, batch->user ? batch->commands : NULL);
}

static uint64_t hash_after(script *s, bool deferred) {
    fixture_open();
    running = s;
    observe(label, sum_observed, sum_observed);
    SPAWN(s->entities, .count = SUBJECTS, .with = {{health}});
    SYSTEM(.exclusive = run_script, .user = deferred ? s : NULL);
    STEP();
    s->skipped += weft_world_inspect(world).skipped_commands;
    uint64_t hash = 0;
    weft_query all = QUERY(WEFT_EVEN_DISABLED(WEFT_READ(health)));
    for (weft_iter it = weft_query_iter(world, all); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) {
            weft_entity e = it.batch.entities[i];
            const Team *side = weft_peek(world, e, team);
            const uint64_t facts[] = {e.id,
                                      weft_enabled(world, e, health),
                                      weft_has(world, e, frozen),
                                      weft_has(world, e, velocity),
                                      weft_has(world, e, position) ? (uint64_t)x_of(e) : 9,
                                      side ? side->side : 9,
                                      (uint8_t)text_of(e)[0],
                                      weft_buffer_peek(world, e, path, 0).count};
            for (uint32_t k = 0; k < COUNT_OF(facts); k++) hash = hash * 31 + facts[k];
        }
    fixture_close();
    return hash;
}

Test(playback, queued_changes_equal_the_same_calls_made_one_by_one, .timeout = 60) {
    for (uint64_t seed = 0; seed < 30; seed++) {
        script direct = {seed}, deferred = {seed};
        CHECK(hash_after(&direct, false) == hash_after(&deferred, true));
        CHECK(direct.skipped > 0 && direct.skipped == deferred.skipped);
        CHECK(direct.observed == deferred.observed);
    }
}

static void destroy_subject(weft_batch *batch) {
    OK(weft_defer_destroy(batch->commands, subject));
}

static void label_subject(weft_batch *batch) {
    char text[] = "late";
    OK(WEFT_DEFER_SET(batch->commands, subject, label, &(Label){text}));
    text[0] = 'L'; // the command has its own copy
}

MODE_TEST(playback, an_add_after_a_destroy_is_skipped_and_counted_and_its_payload_destroyed) {
    subject = WEFT_CREATE(world, {position});
    SYSTEM(.once = destroy_subject);
    SYSTEM(.once = label_subject);
    STEP();
    CHECK(entity_count() == 0 && labels_alive == 0);
    CHECK(weft_world_inspect(world).skipped_commands == 1);
}

MODE_TEST(playback, values_are_copied_when_recorded) {
    subject = WEFT_CREATE(world, {position});
    SYSTEM(.once = label_subject);
    STEP();
    CHECK(strcmp(text_of(subject), "late") == 0 && labels_alive == 1);
}

WORLD_TEST(playback, a_command_never_reaches_the_entity_that_reuses_a_slot) {
    weft_commands *commands = weft_world_commands(world);
    weft_entity old = WEFT_CREATE(world, {position});
    OK(weft_defer_add(commands, old, frozen));
    OK(weft_destroy(world, old));
    weft_entity fresh = WEFT_CREATE(world, {position});
    OK(weft_flush(world));
    CHECK((uint32_t)fresh.id == (uint32_t)old.id && !weft_has(world, fresh, frozen));
}

WORLD_TEST(playback, spawns_and_attachments_whose_prefab_or_parent_died_are_skipped) {
    weft_commands *commands = weft_world_commands(world);
    weft_entity gone = WEFT_CREATE(world, {WEFT_PREFAB}), child = WEFT_CREATE(world, {position});
    OK(weft_defer_destroy(commands, gone));
    weft_value named = {label, &(Label){"lost"}};
    OK(weft_defer_spawn(commands, &(weft_spawn_desc){3, .prefab = gone, .with = {named}}, NULL));
    OK(weft_defer_spawn(commands, &(weft_spawn_desc){3, .parent = gone, .with = {named}}, NULL));
    OK(weft_defer_set_parent(commands, child, gone));
    OK(weft_flush(world));
    CHECK(entity_count() == 1 && labels_alive == 0 && !weft_has(world, child, WEFT_PARENT));
    CHECK(weft_world_inspect(world).skipped_commands == 3);
}

WORLD_TEST(playback, removing_what_is_absent_does_nothing) {
    subject = WEFT_CREATE(world, {position});
    uint64_t before = weft_world_hash(world);
    OK(weft_defer_remove(weft_world_commands(world), subject, label));
    OK(weft_flush(world));
    CHECK(weft_world_hash(world) == before && weft_world_inspect(world).skipped_commands == 0);
}

WORLD_TEST(playback, commands_that_are_never_played_still_destroy_their_payloads) {
    WEFT_DEFER_CREATE(weft_world_commands(world), {label, &(Label){"unborn"}});
    CHECK(labels_alive == 1); // closing the fixture checks that it goes
}

WORLD_TEST(playback, a_copy_that_fails_records_nothing) {
    const Label names[] = {{"a"}, {"b"}, {"c"}};
    label_copies_left = 3;
    weft_spawn_desc desc = {3, .with = {{position}, {label, names, sizeof(Label), true}}};
    FAILS(weft_defer_spawn(weft_world_commands(world), &desc, NULL), WEFT_ERROR_CALLBACK, "Label");
    OK(weft_flush(world));
    CHECK(entity_count() == 0 && labels_alive == 0);
}

static void fail_then_freeze(weft_batch *batch) {
    OK(weft_defer_set_parent(batch->commands, subject, subject));
    freeze_subject(batch);
}

MODE_TEST(playback, a_command_that_fails_names_its_system_and_the_rest_go_on) {
    subject = WEFT_CREATE(world, {position});
    SYSTEM(.name = "knot", .once = fail_then_freeze);
    FAILS(weft_step(world, 0), WEFT_ERROR_CYCLE, "system \"knot\"");
    CHECK(weft_has(world, subject, frozen) && !weft_has(world, subject, WEFT_PARENT));
}

static void label_and_unlabel(weft_batch *batch) {
    OK(WEFT_DEFER_SET(batch->commands, subject, label, &(Label){"a"}));
    OK(WEFT_DEFER_SET(batch->commands, subject, label, &(Label){"b"}));
    OK(weft_defer_remove(batch->commands, subject, label));
    OK(weft_defer_add(batch->commands, subject, label));
    OK(weft_defer_destroy(batch->commands, subject));
}

MODE_TEST(playback, observers_see_changes_that_cancel_out) {
    observe(label, note_gain, note_loss);
    subject = WEFT_CREATE(world, {position});
    CHECK((uint32_t)subject.id == 0);
    SYSTEM(.once = label_and_unlabel);
    STEP();
    TRACED("+0a -0b +0unnamed -0unnamed ");
}

static void destroy_own(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)value, (void)user;
    OK(weft_destroy(in, entity));
}

MODE_TEST(playback, what_an_observer_does_comes_before_the_next_command) {
    observe(label, destroy_own, note_loss);
    subject = WEFT_CREATE(world, {position});
    SYSTEM(.once = label_and_unlabel);
    STEP();
    TRACED("-0a ");
    CHECK(weft_world_inspect(world).skipped_commands == 4);
}

static void destroy_children(weft_batch *batch) {
    weft_entity child = WEFT_CONST_COLUMN(batch, weft_children, 0)->first;
    for (; child.id; child = WEFT_CONST_LOOKUP(batch, weft_parent, 1, child)->next)
        OK(weft_defer_destroy(batch->commands, child));
}

MODE_TEST(playback, a_system_may_destroy_the_children_that_it_is_iterating) {
    subject = WEFT_CREATE(world, {position});
    SPAWN(NULL, .count = 50, .parent = subject);
    SYSTEM(.terms = {WEFT_READ(WEFT_CHILDREN), WEFT_READ_LOOKUP(WEFT_PARENT)},
           .each = destroy_children);
    STEP();
    CHECK(entity_count() == 1 && weft_list_children(world, subject, NULL, 0) == 0);
}

typedef struct {
    _Alignas(256) int32_t number;
} Wide;

static bool copy_aligned(void *to, const void *from, void *user) {
    (void)user;
    CHECK((uintptr_t)to % 256 == 0 && (uintptr_t)from % 256 == 0);
    ((Wide *)to)->number = ((const Wide *)from)->number;
    return true;
}

WORLD_TEST(playback, payloads_keep_their_alignment_as_a_stream_grows) {
    weft_component wide = WEFT_COMPONENT(world, Wide, .hooks.copy = copy_aligned);
    weft_entity entities[100];
    spawn_numbered(entities, COUNT_OF(entities), (weft_value){0});
    for (int32_t i = 0; i < 100; i++) {
        OK(WEFT_DEFER_SET(weft_world_commands(world), entities[i], position, &(Position){1}));
        OK(WEFT_DEFER_SET(weft_world_commands(world), entities[i], wide, &(Wide){i}));
    }
    OK(weft_flush(world));
    for (int32_t i = 0; i < 100; i++)
        CHECK(((const Wide *)weft_peek(world, entities[i], wide))->number == i);
}

// The same changes, made one by one in another world, must leave the very same rows and ids.
WORLD_TEST(playback, long_runs_of_like_commands_match_direct_calls) {
    enum { COUNT = 3 * WEFT_CHUNK_ROWS + 9, ROUNDS = 12 };
    static const size_t sizes[] = {4, 1, 12, 0, 8, 16, 23, 48};
    static weft_entity entities[COUNT];
    weft_world *worlds[2] = {world, weft_world_create(&(weft_world_desc){.threads = 1})};
    weft_component parts[2][COUNT_OF(sizes)];
    for (int w = 0; w < 2; w++) {
        for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
            parts[w][i] = weft_component_add(
                worlds[w], &(weft_component_desc){(char[]){(char)('a' + i), 0}, sizes[i]});
        OK(weft_spawn(worlds[w], &(weft_spawn_desc){COUNT, .with = {{parts[w][2]}}}, entities));
    }
    weft_commands *commands = weft_world_commands(world);
    for (uint32_t round = 0; round < ROUNDS * COUNT_OF(sizes); round++) {
        uint32_t part = round * 3 % COUNT_OF(sizes), stride = round % 5 * 37 + 1, way = round % 7;
        for (uint32_t i = 0; i < COUNT - round * 7; i++) {
            weft_entity entity = entities[(i * stride + round) % (COUNT - round % 2 * 2000)];
            uint32_t value[12] = {i, round, ~i, i, i, i, [11] = i};
            const void *data = way == 0 || sizes[part] == 0 ? NULL : value;
            if (way < 4) {
                OK(weft_defer_set(commands, entity, parts[0][part], data, 0));
                OK(weft_set(worlds[1], entity, parts[1][part], data, 0));
            } else {
                OK(weft_defer_remove(commands, entity, parts[0][part]));
                OK(weft_remove(worlds[1], entity, parts[1][part]));
            }
        }
        OK(weft_flush(world));
        CHECK(weft_world_hash(world) == weft_world_hash(worlds[1]));
    }
    CHECK(validate_world(world) == NULL);
    weft_world_destroy(worlds[1]);
}

// The entities that move and those that fill their gaps lie in different pages of the id table.
WORLD_TEST(playback, a_restore_undoes_a_run_of_like_commands) {
    enum { COUNT = 10000, FIRST = 5000, MOVED = 8 };
    static weft_entity entities[COUNT];
    weft_component mark = WEFT_TAG(world, Mark);
    spawn_numbered(entities, COUNT, (weft_value){0});
    OK(weft_add(world, entities[0], mark));
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    for (uint32_t i = FIRST; i < FIRST + MOVED; i++)
        OK(weft_defer_add(weft_world_commands(world), entities[i], mark));
    OK(weft_flush(world));
    OK(weft_snapshot_restore(world, before));
    CHECK(validate_world(world) == NULL);
    for (uint32_t i = 1; i < COUNT; i++)
        CHECK(x_of(entities[i]) == (float)i && !weft_has(world, entities[i], mark));
}
