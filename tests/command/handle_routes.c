// Every route by which a provisional handle can be stored or sent ends in the real id.
#include "schedule/modes.h"
#include "support/validate.h"

static weft_component leader, lane, list;
static weft_channel mail;
static weft_entity holder;

static weft_component add_target(const char *name, weft_kind kind) {
    return weft_component_add(
        world, &(weft_component_desc){name, sizeof(Target), .kind = kind,
                                      .fields = {WEFT_FIELD(Target, entity, WEFT_ENTITY)}});
}

static weft_entity target_of(weft_entity entity, weft_component component) {
    if (component.id == list.id) {
        weft_span span = weft_buffer_peek(world, entity, list, sizeof(Target));
        return ((const Target *)span.data)[span.count - 1].entity;
    }
    Target value;
    OK(weft_get(world, entity, component, &value, sizeof value));
    return value.entity;
}

// 0 for a handle that is not alive.
static double x_or_0(weft_entity entity) {
    return weft_alive(world, entity) ? (double)x_of(entity) : 0;
}

static void note_message(weft_world *in, const weft_message *message, void *user) {
    (void)in, (void)user;
    note("%g%g ", x_or_0(message->target), x_or_0(((const Target *)message->data)->entity));
}

static void set_up(void) {
    leader = add_target("Leader", WEFT_KIND_SHARED);
    lane = add_target("Lane", WEFT_KIND_SPLIT);
    list = add_target("List", WEFT_KIND_BUFFER);
    mail = WEFT_CHANNEL(world, Target, .fields = {WEFT_FIELD(Target, entity, WEFT_ENTITY)});
    holder = weft_create(world, NULL, 0);
}

static void listen(void) {
    weft_listener_add(world, &(weft_listener_desc){mail, note_message});
}

static weft_entity spawn_at(weft_commands *commands, float x) {
    return WEFT_DEFER_CREATE(commands, {position, &(Position){x}});
}

static void store_everywhere(weft_entity entity) {
    const weft_component kinds[] = {target, lane, list, leader};
    for (uint32_t i = 0; i < COUNT_OF(kinds); i++)
        OK(WEFT_SET(world, holder, kinds[i], &(Target){entity}));
    OK(weft_singleton_set(world, target, &(Target){entity}, sizeof(Target)));
}

static void note_everywhere(void) {
    Target single;
    OK(weft_singleton_get(world, target, &single, sizeof single));
    note("%g%g%g%g%g ", x_or_0(target_of(holder, target)), x_or_0(target_of(holder, lane)),
         x_or_0(target_of(holder, list)), x_or_0(target_of(holder, leader)), x_or_0(single.entity));
}

static void observe_everywhere(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)in, (void)entity, (void)value, (void)user;
    note_everywhere();
}

static void spawn_three_and_store_the_second(weft_commands *commands) {
    spawn_at(commands, 1);
    store_everywhere(spawn_at(commands, 2));
    spawn_at(commands, 3);
}

static void store_from_exclusive(weft_batch *batch) {
    spawn_three_and_store_the_second(batch->commands);
}

MODE_TEST(handle_routes, every_kind_is_real_for_observers_from_its_own_spawn_on) {
    set_up();
    observe(position, observe_everywhere, NULL);
    spawn_three_and_store_the_second(weft_world_commands(world));
    OK(weft_flush(world));
    TRACED("00000 22222 22222 ");
    SYSTEM(.exclusive = store_from_exclusive);
    STEP();
    TRACED("00000 22222 22222 ");
    CHECK(!validate_world(world));
}

static void listen_everywhere(weft_world *in, const weft_message *message, void *user) {
    (void)in, (void)message, (void)user;
    note_everywhere();
}

WORLD_TEST(handle_routes, and_for_listeners) {
    set_up();
    weft_listener_add(world, &(weft_listener_desc){mail, listen_everywhere});
    spawn_three_and_store_the_second(weft_world_commands(world));
    OK(weft_send(world, &(weft_message){mail, .target = spawn_at(weft_world_commands(world), 4)}));
    TRACED("");
    OK(weft_flush(world));
    TRACED("22222 ");
}

WORLD_TEST(handle_routes, rows_whose_shared_values_become_equal_share_a_group) {
    set_up();
    weft_commands *commands = weft_world_commands(world);
    weft_entity others[3];
    Target boss = {spawn_at(commands, 5)};
    SPAWN(others, .count = 3, .with = {{leader, &boss}});
    OK(WEFT_DEFER_SET(commands, holder, leader, &boss));
    OK(weft_flush(world));
    boss.entity = target_of(holder, leader);
    weft_query led = QUERY(WEFT_EQUALS(leader, &boss));
    weft_iter it = weft_query_iter(world, led);
    CHECK(x_of(boss.entity) == 5 && weft_iter_next(&it) && it.batch.count == 4);
    CHECK(memcmp(it.batch.entities, others, sizeof others) == 0);
    CHECK(weft_shared_values(world, leader, NULL, 0) == 1 && !validate_world(world));
}

// It runs before the spawn whose handle it copies.
static void copy_early(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)value, (void)user;
    Target early = {target_of(holder, target)};
    CHECK(!weft_alive(in, early.entity));
    *(Target *)weft_edit(in, entity, target) = early;
    OK(WEFT_SET(in, entity, lane, &early));
    OK(WEFT_SET(in, entity, leader, &early));
    OK(weft_set(in, entity, list, &early, sizeof early));
    OK(weft_singleton_set(in, target, &early, sizeof early));
    OK(WEFT_SET(in, early.entity, label, &(Label){"first"}));
    OK(WEFT_SET(in, early.entity, label, &(Label){"second"}));
    OK(weft_post(in, &(weft_message){mail, &early, .target = early.entity}));
    weft_entity child;
    OK(weft_spawn(in, &(weft_spawn_desc){1, .parent = early.entity, .with = {{target, &early}}},
                  &child));
    OK(WEFT_SET(in, child, position, &(Position){9}));
    OK(weft_set_parent(in, entity, child));
}

static void expect_early_copies(weft_entity copier) {
    weft_entity late = target_of(holder, target), child, grandchild;
    holder = copier;
    note_everywhere();
    TRACED("66 66666 ");
    CHECK(strcmp(text_of(late), "second") == 0);
    CHECK(weft_list_children(world, late, &child, 1) == 1 && x_of(child) == 9);
    CHECK(target_of(child, target).id == late.id);
    CHECK(weft_list_children(world, child, &grandchild, 1) == 1 && grandchild.id == copier.id);
    CHECK(weft_world_inspect(world).skipped_commands == 0 && !validate_world(world));
}

static void freeze_and_then_spawn(weft_batch *batch) {
    OK(weft_defer_add(batch->commands, *(weft_entity *)batch->user, frozen));
    WEFT_LOOKUP(batch, Target, 0, holder)->entity = spawn_at(batch->commands, 6);
}

static weft_entity set_up_copier(void) {
    set_up();
    listen();
    observe(frozen, copy_early, NULL);
    OK(weft_add(world, holder, target));
    return WEFT_CREATE(world, {target});
}

MODE_TEST(handle_routes, an_observer_may_use_one_whose_spawn_is_played_later) {
    weft_entity copier = set_up_copier();
    SYSTEM(.terms = {WEFT_WRITE_LOOKUP(target)}, .once = freeze_and_then_spawn, .user = &copier);
    STEP();
    expect_early_copies(copier);
}

WORLD_TEST(handle_routes, or_one_that_waits_for_a_flush) {
    weft_entity copier = set_up_copier();
    OK(WEFT_SET(world, holder, target, &(Target){spawn_at(weft_world_commands(world), 6)}));
    OK(weft_add(world, copier, frozen));
    OK(weft_world_shrink(world));
    OK(weft_flush(world));
    expect_early_copies(copier);
}

WORLD_TEST(handle_routes, a_restore_drops_what_waits_for_a_spawn) {
    weft_entity copier = set_up_copier();
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    uint64_t hash = weft_world_hash(world);
    OK(WEFT_SET(world, holder, target, &(Target){spawn_at(weft_world_commands(world), 6)}));
    OK(weft_add(world, copier, frozen));
    OK(weft_snapshot_restore(world, before));
    CHECK(weft_world_hash(world) == hash && labels_alive == 0);
    spawn_at(weft_world_commands(world), 6);
    OK(weft_flush(world));
    TRACED("");
}

WORLD_TEST(handle_routes, posts_and_inputs_from_outside_get_real_ids_at_a_flush_or_a_step) {
    set_up();
    listen();
    for (uint64_t step = 1; step < 5; step += 2) {
        Target fresh = {spawn_at(weft_world_commands(world), (float)step)};
        OK(weft_post(world, &(weft_message){mail, &fresh, .target = fresh.entity}));
        OK(weft_post(world, &(weft_message){mail, &fresh, .step = step + 1}));
        OK(weft_input_set(world, &(weft_message){mail, .target = fresh.entity, .step = step}, 0));
        OK(weft_input_set(world, &(weft_message){mail, &fresh, .step = step + 1}, 0));
        if (step == 1) OK(weft_flush(world));
        STEP();
        STEP();
    }
    TRACED("10 11 01 01 30 33 03 03 ");
}

static void mix_streams(weft_batch *batch) {
    weft_commands *own = weft_world_commands(batch->world);
    Target early = {spawn_at(batch->commands, 1)}, late = {spawn_at(own, 2)};
    OK(weft_batch_post(batch, 0, &(weft_message){.data = &early, .target = late.entity}));
    OK(weft_send(batch->world, &(weft_message){mail, &early, .target = early.entity}));
    OK(WEFT_DEFER_SET(batch->commands, late.entity, target, &early));
    OK(WEFT_DEFER_SET(batch->commands, holder, target, &late));
    OK(WEFT_DEFER_SET(own, early.entity, target, &late));
    if (batch->user) OK(weft_flush(batch->world));
}

static void note_received(weft_batch *batch) {
    weft_messages got = weft_batch_messages(batch, 0, sizeof(Target));
    for (uint32_t i = 0; i < got.count; i++)
        note("%d%d ", weft_alive(batch->world, got.targets[i]),
             weft_alive(batch->world, ((const Target *)got.data)[i].entity));
}

static void expect_mixed_streams(void *flush) {
    set_up();
    SYSTEM(.terms = {WEFT_POST(mail)}, .exclusive = mix_streams, .user = flush);
    SYSTEM(.terms = {WEFT_RECEIVE(mail), TRACING}, .once = note_received, .phase = WEFT_PHASE_LATE);
    STEP();
    TRACED("11 11 ");
    weft_entity late = target_of(holder, target), early = target_of(late, target);
    CHECK(x_of(late) == 2 && x_of(early) == 1 && target_of(early, target).id == late.id);
    CHECK(weft_world_inspect(world).skipped_commands == 0);
}

MODE_TEST(handle_routes, an_exclusive_system_may_mix_its_commands_and_the_worlds) {
    expect_mixed_streams(NULL);
}

MODE_TEST(handle_routes, and_may_flush_the_worlds_in_between) {
    expect_mixed_streams(&holder);
}

static void use_the_outer_batch(weft_batch *batch) {
    weft_batch *outer = batch->user;
    Target fresh = {spawn_at(batch->commands, 4)};
    OK(weft_defer_add(outer->commands, fresh.entity, frozen));
    OK(WEFT_DEFER_SET(outer->commands, holder, target, &fresh));
    OK(weft_batch_post(outer, 1, &(weft_message){.data = &fresh, .target = fresh.entity}));
}

static void make_a_serial_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){use_the_outer_batch, batch, .serial = true}));
}

MODE_TEST(handle_routes, a_pass_may_record_into_the_batch_of_its_system) {
    set_up();
    listen();
    WEFT_CREATE(world, {health});
    SYSTEM(.terms = {WEFT_WITH(health), WEFT_POST(mail)}, .once = make_a_serial_pass);
    STEP();
    TRACED("44 ");
    CHECK(weft_has(world, target_of(holder, target), frozen));
}

WORLD_TEST(handle_routes, copies_of_a_prefab_get_the_id_of_a_later_spawn) {
    set_up();
    weft_commands *commands = weft_world_commands(world);
    weft_entity ship = WEFT_CREATE(world, {WEFT_PREFAB}), copy, part;
    OK(weft_defer_spawn(commands, &(weft_spawn_desc){1, .prefab = ship}, &copy));
    OK(WEFT_DEFER_SET(commands, holder, target, &(Target){copy}));
    Target later = {spawn_at(commands, 8)};
    SPAWN(NULL, .count = 1, .parent = ship, .with = {{lane, &later}, {leader, &later}});
    OK(weft_flush(world));
    CHECK(weft_list_children(world, target_of(holder, target), &part, 1) == 1);
    CHECK(x_of(target_of(part, lane)) == 8 && x_of(target_of(part, leader)) == 8);
}

static void spawn_in_first_step(weft_batch *batch) {
    if (batch->step == 1) WEFT_COLUMN(batch, Target, 0)->entity = spawn_at(batch->commands, 3);
}

static void mirror_target(weft_batch *batch) {
    *(Target *)batch->user = *WEFT_CONST_COLUMN(batch, Target, 0);
}

MODE_TEST(handle_routes, a_change_filter_that_saw_the_handle_sees_the_real_id) {
    Target mirror = {0};
    WEFT_CREATE(world, {target});
    weft_system spawner = SYSTEM(.terms = {WEFT_WRITE(target)}, .each = spawn_in_first_step);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(target))}, .each = mirror_target, .user = &mirror);
    STEP();
    OK(weft_system_remove(world, spawner));
    STEP();
    CHECK(x_of(mirror.entity) == 3);
}

static weft_query lanes;

static void join_the_roster(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)entity, (void)value, (void)user;
    weft_buffer roster = weft_buffer_edit(in, holder, list, sizeof(Target));
    OK(weft_buffer_push(&roster,
                        &(Target){WEFT_CREATE(in, {position, &(Position){(float)roster.count}})}));
    for (weft_iter it = weft_query_iter(in, lanes); weft_iter_next(&it);)
        WEFT_LANE(&it.batch, Target, entity, 0)
    [0] = ((Target *)roster.data)[roster.count - 1].entity;
}

WORLD_TEST(handle_routes, observers_may_store_their_spawns_in_buffers_and_through_loops) {
    enum { COUNT = 300 };
    set_up();
    lanes = QUERY(WEFT_WRITE(lane));
    OK(weft_add(world, holder, list));
    OK(weft_add(world, holder, lane));
    observe(frozen, join_the_roster, NULL);
    SPAWN(NULL, .count = COUNT, .with = {{frozen}});
    const Target *roster = weft_buffer_peek(world, holder, list, sizeof(Target)).data;
    for (uint32_t i = 0; i < COUNT; i++) CHECK(x_of(roster[i].entity) == (float)i);
    CHECK(x_of(target_of(holder, lane)) == COUNT - 1);
}

// The list of sites is only a way to be quick, so nothing is lost without it.
Test(handle_routes, a_failed_allocation_is_reported_or_changes_nothing, .timeout = 60) {
    uint32_t unreported = 0;
    for (uint64_t nth = 1, failed = true; failed; nth++) {
        fixture_open();
        set_up();
        observe(position, observe_everywhere, NULL);
        spawn_three_and_store_the_second(weft_world_commands(world));
        heap.failures = 0;
        heap.fail_call = heap.calls + nth;
        weft_status status = weft_flush(world);
        failed = heap.failures > 0;
        heap.fail_call = 0;
        if (status == WEFT_OK) TRACED("00000 22222 22222 ");
        CHECK(status == WEFT_OK || status == WEFT_ERROR_MEMORY);
        unreported += failed && status == WEFT_OK;
        CHECK(!validate_world(world));
        forget_trace();
        if (status != WEFT_OK) LOGGED(WEFT_ERROR_MEMORY, "memory");
        fixture_close();
    }
    CHECK(unreported > 0);
}

// A root that leads itself, with two members that it leads and one that an outsider does.
static weft_entity make_squad(void) {
    weft_entity squad = WEFT_CREATE(world, {WEFT_PREFAB});
    OK(WEFT_SET(world, squad, leader, &(Target){squad}));
    SPAWN(NULL, .count = 2, .parent = squad, .with = {{WEFT_PREFAB}, {leader, &(Target){squad}}});
    SPAWN(NULL, .count = 1, .parent = squad, .with = {{WEFT_PREFAB}, {leader, &(Target){holder}}});
    return squad;
}

static void expect_own_leader(weft_entity copy, weft_entity root_leader) {
    weft_entity members[3];
    CHECK(weft_list_children(world, copy, members, 3) == 3);
    CHECK(target_of(copy, leader).id == root_leader.id);
    for (uint32_t i = 0; i < 3; i++)
        CHECK(target_of(members[i], leader).id == (i < 2 ? copy : holder).id);
}

static void expect_live_leader(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)entity, (void)user;
    CHECK(!weft_has(in, ((const Target *)value)->entity, WEFT_PREFAB));
    note("x");
}

WORLD_TEST(handle_routes, shared_values_that_point_into_a_prefab_point_into_each_copy) {
    set_up();
    weft_entity squad = make_squad(), copies[3];
    for (int i = 0; i < 2; i++) OK(weft_destroy(world, weft_create(world, NULL, 0)));
    SPAWN(copies, .count = 3, .prefab = squad);
    for (uint32_t i = 0; i < 3; i++) expect_own_leader(copies[i], copies[i]);
    SPAWN(copies, .count = 1, .prefab = squad, .with = {{leader, &(Target){squad}}});
    expect_own_leader(copies[0], squad);
    observe(leader, expect_live_leader, NULL);
    SPAWN(copies, .count = 2, .prefab = squad, .parent = holder);
    TRACED("xxxxxxxx");
    expect_own_leader(copies[1], copies[1]);
    CHECK(!validate_world(world));
}

WORLD_TEST(handle_routes, such_a_copy_is_made_wholly_or_not_at_all) {
    set_up();
    weft_entity squad = make_squad(), copies[3];
    uint64_t hash = weft_world_hash(world), nth = 1;
    for (;; nth++) {
        heap.fail_call = heap.calls + nth;
        weft_status status = weft_spawn(world, &(weft_spawn_desc){3, squad}, copies);
        heap.fail_call = 0;
        if (status == WEFT_OK) break;
        FAILS(status, WEFT_ERROR_MEMORY, "memory");
        CHECK(weft_world_hash(world) == hash && !validate_world(world));
    }
    CHECK(nth > 2);
    for (uint32_t i = 0; i < 3; i++) expect_own_leader(copies[i], copies[i]);
}
