// Handles of entities that are yet to be spawned: where they become real, and where they never do.
#include "schedule/modes.h"

enum { ROWS = WEFT_CHUNK_ROWS + 300 };

static weft_entity target_of(weft_entity entity, weft_component component) {
    Target value;
    OK(weft_get(world, entity, component, &value, sizeof value));
    return value.entity;
}

static weft_component add_target(const char *name, weft_kind kind) {
    return weft_component_add(
        world, &(weft_component_desc){name, sizeof(Target), .kind = kind,
                                      .fields = {WEFT_FIELD(Target, entity, WEFT_ENTITY)}});
}

// Gives each row a twin at the same place, and keeps its handle in term 1.
static void spawn_twins(weft_batch *batch) {
    const Position *p = WEFT_CONST_COLUMN(batch, Position, 0);
    Target *twins = WEFT_COLUMN(batch, Target, 1);
    for (uint32_t i = 0; i < batch->count; i++) {
        twins[i].entity = WEFT_DEFER_CREATE(batch->commands, {position, &p[i]});
        CHECK(twins[i].entity.id && !weft_alive(batch->world, twins[i].entity));
    }
}

static void add_twinned_rows(weft_entity rows[ROWS], weft_component holder) {
    spawn_numbered(rows, ROWS, (weft_value){holder});
    SYSTEM(.terms = {WEFT_READ(position), WEFT_WRITE(holder)}, .each = spawn_twins,
           .batch_rows = 37);
}

MODE_TEST(provisional, fields_get_the_ids_that_serial_creation_would_give) {
    weft_entity rows[ROWS];
    add_twinned_rows(rows, target);
    STEP();
    for (uint32_t i = 0; i < ROWS; i++) {
        CHECK(target_of(rows[i], target).id == rows[i].id + ROWS);
        CHECK(x_of(target_of(rows[i], target)) == (float)i);
    }
}

static void pass_twins_on(weft_batch *batch) {
    const Target *twins = WEFT_CONST_COLUMN(batch, Target, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        WEFT_LANE(batch, Target, entity, 1)[i] = twins[i].entity;
        weft_buffer list = weft_batch_buffer(batch, 2, i, sizeof(Target));
        for (uint32_t k = 0; k <= i % 3; k++) OK(weft_buffer_push(&list, &twins[i]));
        OK(weft_defer_add(batch->commands, twins[i].entity, frozen));
        // The row moves to another chunk before its fields are rewritten.
        if (i % 2) OK(weft_defer_add(batch->commands, batch->entities[i], health));
    }
}

MODE_TEST(provisional, a_later_system_may_use_them_and_copy_them_to_lanes_and_buffers) {
    weft_component lane = add_target("Lane", WEFT_KIND_SPLIT);
    weft_component list = add_target("List", WEFT_KIND_BUFFER);
    weft_entity rows[ROWS];
    add_twinned_rows(rows, target);
    OK(weft_bulk_add(world, QUERY(WEFT_WITH(target)), lane));
    OK(weft_bulk_add(world, QUERY(WEFT_WITH(target)), list));
    SYSTEM(.terms = {WEFT_READ(target), WEFT_WRITE(lane), WEFT_WRITE(list)}, .each = pass_twins_on);
    STEP();
    for (uint32_t i = 0; i < ROWS; i++) {
        weft_entity twin = target_of(rows[i], lane);
        weft_span span = weft_buffer_peek(world, rows[i], list, sizeof(Target));
        CHECK(x_of(twin) == (float)i && weft_has(world, twin, frozen));
        CHECK(((const Target *)span.data)[span.count - 1].entity.id == twin.id);
    }
}

static weft_entity anchor;
static weft_component leader;

static void build_family(weft_batch *batch) {
    weft_commands *commands = batch->commands;
    weft_entity root = WEFT_DEFER_CREATE(commands, {position, &(Position){1}}), young[2];
    const Target each[] = {{root}, {anchor}};
    OK(weft_defer_spawn(
        commands, &(weft_spawn_desc){2, .parent = root, .with = {{target, each, 0, true}}}, young));
    OK(WEFT_DEFER_SET(commands, young[1], position, &(Position){2}));
    OK(WEFT_DEFER_SET(commands, anchor, target, &(Target){young[1]}));
    OK(WEFT_DEFER_SET(commands, anchor, leader, &(Target){young[0]}));
    OK(weft_defer_set_parent(commands, root, anchor));
    OK(weft_defer_spawn(commands, &(weft_spawn_desc){1, young[1], anchor}, NULL));
    WEFT_SINGLETON(batch, Target, 0)->entity = root;
}

MODE_TEST(provisional, they_work_as_subjects_parents_prefabs_values_and_singletons) {
    anchor = WEFT_CREATE(world, {frozen});
    leader = add_target("Leader", WEFT_KIND_SHARED);
    SYSTEM(.terms = {WEFT_WRITE_SINGLETON(target)}, .once = build_family);
    STEP();
    Target root;
    weft_entity young[2], of_anchor[2];
    OK(weft_singleton_get(world, target, &root, sizeof root));
    CHECK(x_of(root.entity) == 1 && weft_list_children(world, root.entity, young, 2) == 2);
    CHECK(target_of(young[0], target).id == root.entity.id);
    CHECK(target_of(young[1], target).id == anchor.id && x_of(young[1]) == 2);
    CHECK(target_of(anchor, target).id == young[1].id);
    CHECK(target_of(anchor, leader).id == young[0].id);
    CHECK(weft_list_children(world, anchor, of_anchor, 2) == 2);
    CHECK(of_anchor[0].id == root.entity.id && x_of(of_anchor[1]) == 2);
}

static void write_through_lookup(weft_batch *batch) {
    WEFT_LOOKUP(batch, Target, 0, anchor)->entity =
        WEFT_DEFER_CREATE(batch->commands, {position, &(Position){5}});
}

static void write_directly(weft_batch *batch) {
    Target made = {WEFT_DEFER_CREATE(batch->commands, {position, &(Position){6}})};
    *(weft_entity *)batch->user = WEFT_CREATE(batch->world, {target, &made});
}

MODE_TEST(provisional, writes_through_lookups_and_by_exclusive_systems_are_rewritten) {
    weft_entity holder;
    anchor = WEFT_CREATE(world, {target});
    SYSTEM(.terms = {WEFT_WRITE_LOOKUP(target)}, .once = write_through_lookup);
    SYSTEM(.exclusive = write_directly, .user = &holder, .phase = WEFT_PHASE_LATE);
    STEP();
    CHECK(x_of(target_of(anchor, target)) == 5 && x_of(target_of(holder, target)) == 6);
}

static void announce_birth(weft_batch *batch) {
    Target born = {WEFT_DEFER_CREATE(batch->commands, {position, &(Position){7}})};
    OK(weft_batch_post(batch, 0, &(weft_message){.data = &born, .target = born.entity}));
    OK(weft_batch_post(batch, 0, &(weft_message){.data = &born, .target = born.entity, .step = 2}));
}

static void note_birth(weft_world *in, const weft_message *message, void *user) {
    (void)in, (void)user;
    note("%g%g ", (double)x_of(message->target),
         (double)x_of(((const Target *)message->data)->entity));
}

MODE_TEST(provisional, messages_get_real_targets_and_fields_however_long_they_wait) {
    weft_channel births =
        WEFT_CHANNEL(world, Target, .fields = {WEFT_FIELD(Target, entity, WEFT_ENTITY)});
    weft_listener_add(world, &(weft_listener_desc){births, note_birth});
    weft_system system = SYSTEM(.terms = {WEFT_POST(births)}, .once = announce_birth);
    STEP();
    TRACED("77 ");
    OK(weft_system_remove(world, system));
    STEP();
    TRACED("77 ");
}

static void destroy_targets(weft_batch *batch) {
    const Target *kept = WEFT_CONST_COLUMN(batch, Target, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        WEFT_DEFER_CREATE(batch->commands, {frozen}); // a rival for the stale handle's number
        OK(weft_defer_destroy(batch->commands, kept[i].entity));
    }
}

MODE_TEST(provisional, one_kept_in_undescribed_bytes_never_names_an_entity) {
    weft_component bytes = weft_component_add(world, &(weft_component_desc){"Bytes", 8});
    weft_entity rows[ROWS];
    SYSTEM(.terms = {WEFT_READ(bytes)}, .each = destroy_targets, .batch_rows = 37, .every = 2);
    add_twinned_rows(rows, bytes);
    STEP();
    STEP();
    for (uint32_t i = 0; i < ROWS; i++) CHECK(!weft_alive(world, target_of(rows[i], bytes)));
    CHECK(entity_count() == 4 * ROWS && weft_world_inspect(world).skipped_commands == ROWS);
    FAILS(weft_destroy(world, target_of(rows[0], bytes)), WEFT_ERROR_HANDLE, "provisional");
}

static void destroy_last_steps(weft_batch *batch) {
    weft_entity *kept = batch->user, stale = *kept;
    *kept = WEFT_DEFER_CREATE(batch->commands, {frozen});
    if (stale.id) OK(weft_defer_destroy(batch->commands, stale));
}

MODE_TEST(provisional, one_kept_for_a_step_does_not_name_the_same_systems_next_spawn) {
    SYSTEM(.once = destroy_last_steps, .user = &(weft_entity){0});
    for (int i = 0; i < 5; i++) STEP();
    CHECK(entity_count() == 5 && weft_world_inspect(world).skipped_commands == 4);
}

WORLD_TEST(provisional, the_worlds_own_are_good_until_their_flush_and_no_longer) {
    weft_commands *commands = weft_world_commands(world);
    weft_entity first = WEFT_DEFER_CREATE(commands, {position, &(Position){3}});
    anchor = WEFT_CREATE(world, {target, &(Target){first}});
    OK(weft_flush(world));
    CHECK(x_of(target_of(anchor, target)) == 3);
    CHECK(WEFT_DEFER_CREATE(commands, {position}).id != first.id);
    OK(weft_defer_destroy(commands, first));
    OK(weft_flush(world));
    CHECK(entity_count() == 3);
}

WORLD_TEST(provisional, a_spawn_that_is_skipped_leaves_null_in_fields) {
    weft_commands *commands = weft_world_commands(world);
    weft_entity parent = WEFT_CREATE(world, {frozen}), orphan;
    OK(weft_defer_destroy(commands, parent));
    OK(weft_defer_spawn(commands, &(weft_spawn_desc){1, .parent = parent}, &orphan));
    Target next = {WEFT_DEFER_CREATE(commands, {position, &(Position){4}})};
    weft_entity holders[] = {WEFT_CREATE(world, {target, &(Target){orphan}}),
                             WEFT_CREATE(world, {target, &next})};
    OK(weft_flush(world));
    CHECK(target_of(holders[0], target).id == 0 && x_of(target_of(holders[1], target)) == 4);
}

WORLD_TEST(provisional, one_written_into_a_prefab_is_remapped_in_its_copies) {
    weft_commands *commands = weft_world_commands(world);
    weft_entity ship = WEFT_CREATE(world, {WEFT_PREFAB}, {target}), turret, copy;
    weft_entity owner = WEFT_CREATE(world, {target});
    OK(weft_defer_spawn(commands, &(weft_spawn_desc){1, .parent = ship}, &turret));
    ((Target *)weft_edit(world, ship, target))->entity = turret;
    OK(weft_defer_spawn(commands, &(weft_spawn_desc){1, .prefab = ship}, &copy));
    OK(WEFT_DEFER_SET(commands, owner, target, &(Target){copy}));
    OK(weft_flush(world));
    copy = ((const Target *)weft_peek(world, owner, target))->entity;
    CHECK(weft_list_children(world, copy, &turret, 1) == 1);
    CHECK(((const Target *)weft_peek(world, copy, target))->entity.id == turret.id);
}
