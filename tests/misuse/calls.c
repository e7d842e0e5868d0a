// One correct call of each function that takes a world, or something that belongs to one.
#include "misuse/sweep.h"

#include <weft/lattice.h>
#include <weft/past.h>
#include <weft/reflect.h>
#include <weft/transform.h>

#define A_QUERY PICK(query, IS_QUERY, good.query)
#define A_SYSTEM PICK(system, IS_SYSTEM, good.system)
#define A_SNAPSHOT PICK(snapshot, IS_SNAPSHOT, good.snapshot)
#define A_PHASE PICK_OR_NULL(phase, IS_PHASE)
#define PARENT PICK(entity, IS_PARENT, loner)
#define LATER PICK(entity, IS_LATER, good.entity)
#define COMMANDS OWNER(own_commands)
#define POINTS (&(Health){1})
#define VALUES POINTER((weft_value[]){{COMPONENT(health), POINTS, SIZE(Health)}})
#define MESSAGE(at) POINTER(&(weft_message){CHANNEL, POINTS, SIZE(Health), .step = (at)})
#define SAVED (&(weft_load_desc){.data = blob.data, .size = blob.size})

static void calls_on_worlds(void) {
    TRY_FOR(ANYWHERE, weft_world_inspect(WORLD).pool);
    TRY_VOID(ENDS, weft_world_destroy(world));
    TRY(IDLE, weft_world_set_pool(WORLD, weft_world_inspect(other_world).pool));
    TRY(IDLE, weft_world_set_mode(WORLD, WEFT_MODE_SERIAL));
    TRY(OPEN, weft_world_reserve(WORLD, POINTER(&(weft_value){COMPONENT(team), NULL, SIZE(Team)}),
                                 COUNT(1), COUNT(10)));
    TRY(IDLE, weft_world_shrink(WORLD));
    TRY(READS, weft_archetype_inspect(WORLD, 0, POINTER(&(weft_archetype_info){0})));
}

static void calls_on_components(void) {
    weft_field field = WEFT_FIELD(Health, points, WEFT_I32);
    TRY_FOR(OPEN,
            weft_component_add(WORLD, POINTER(&(weft_component_desc){NAME("New"), sizeof(Health),
                                                                     .field_list = POINTER(&field),
                                                                     .field_count = COUNT(1)}))
                .id);
    TRY_FOR(ANYWHERE, weft_component_find(WORLD, POINTER("Health")).id);
    TRY_FOR(OPEN, weft_observer_add(
                      WORLD, POINTER(&(weft_observer_desc){
                                 PICK(component, IS_COMPONENT, good.component), observe_nothing}))
                      .id);
    TRY(OPEN, weft_observer_remove(WORLD, PICK(observer, IS_OBSERVER, good.observer)));
    TRY(ANYWHERE,
        weft_component_inspect(WORLD, COMPONENT(team), POINTER(&(weft_component_desc){0})));
    TRY_FOR(ANYWHERE, weft_component_at(WORLD, 0, POINTER(&(weft_component_info){0})));
    TRY_FOR(ANYWHERE, weft_list_components(WORLD, PICK(entity, IS_ENTITY, good.entity),
                                           POINTER(&(weft_component){0}), 1));
    TRY(CHANGES, weft_singleton_set(WORLD, COMPONENT(health), POINTS, SIZE(Health)));
    TRY(READS, weft_singleton_get(WORLD, COMPONENT(health), POINTER(POINTS), SIZE(Health)));
    TRY(OPEN, weft_lattice_set(WORLD, COMPONENT(health), &(weft_lattice_desc){{3, 2}}));
    GIVEN(OK(weft_lattice_set(world, health, &(weft_lattice_desc){{3, 2}})));
    TRY(READS, weft_lattice_open(WORLD, COMPONENT(health), SIZE(Health), false,
                                 POINTER(&(weft_cells){0})));
    GIVEN(OK(weft_lattice_set(world, health, &(weft_lattice_desc){{3, 2}})));
    TRY(OPEN, weft_lattice_open(world, health, sizeof(Health), true, &(weft_cells){0}));
    TRY_FOR(ANYWHERE, weft_shared_values(WORLD, COMPONENT(team), POINTER((const void *[1]){0}), 1));
}

static void calls_on_entities(void) {
    TRY(CHANGES,
        weft_spawn(WORLD,
                   POINTER(&(weft_spawn_desc){COUNT(2), PICK(entity, IS_PARENT, good.entity),
                                              PARENT, .with_list = VALUES, .with_count = COUNT(1)}),
                   NULL));
    TRY(CHANGES,
        weft_spawn(WORLD, &(weft_spawn_desc){1, .with = {{COMPONENT(label)}, {health}}}, NULL));
    TRY_FOR(CHANGES, weft_create(WORLD, VALUES, COUNT(1)).id);
    GIVEN(WEFT_CREATE(world, {health})); // the second of a kind takes a short cut
    TRY_FOR(CHANGES, weft_create(WORLD, VALUES, COUNT(1)).id);
    TRY(CHANGES, weft_destroy(WORLD, ENTITY));
    TRY_FOR(ANYWHERE, weft_alive(WORLD, ASKED));
    TRY_FOR(ANYWHERE, weft_has(WORLD, ASKED, COMPONENT(health)));
    TRY(CHANGES, weft_add(WORLD, ENTITY, COMPONENT(WEFT_DISABLED)));
    TRY(CHANGES, weft_remove(WORLD, ENTITY, COMPONENT(label)));
    TRY(CHANGES, weft_set(WORLD, ENTITY, COMPONENT(health), POINTS, SIZE(Health)));
    TRY(CHANGES, weft_set(WORLD, ENTITY, COMPONENT(team), &(Team){3}, SIZE(Team)));
    TRY(CHANGES, weft_set(WORLD, ENTITY, COMPONENT(path), &(Waypoint){3}, SIZE(Waypoint)));
    TRY(READS, weft_get(WORLD, ENTITY, COMPONENT(health), POINTER(POINTS), SIZE(Health)));
    TRY_FOR(READS, weft_gather(WORLD, POINTER(&ASKED), 1, COMPONENT(health), POINTER(POINTS),
                               SIZE(Health)));
    TRY_FOR(READS, weft_peek(WORLD, ASKED, COMPONENT(health)));
    TRY_FOR(CHANGES, weft_edit(WORLD, ASKED, COMPONENT(health)));
    TRY(CHANGES, weft_enable(WORLD, ENTITY, COMPONENT(health), false));
    TRY_FOR(READS, weft_enabled(WORLD, ASKED, COMPONENT(health)));
    TRY_FOR(READS, weft_buffer_peek(WORLD, ASKED, COMPONENT(path), SIZE(Waypoint)).count);
    TRY_FOR(CHANGES, weft_buffer_edit(WORLD, ASKED, COMPONENT(path), SIZE(Waypoint)).count);
    TRY(CHANGES, weft_set_parent(WORLD, ENTITY, PARENT));
    TRY(CHANGES, weft_set_parent_in_place(WORLD, ENTITY, PARENT));
    TRY(CHANGES, weft_enable_subtree(WORLD, ENTITY, false));
    TRY_FOR(ANYWHERE, weft_list_children(WORLD, ENTITY, POINTER(&(weft_entity){0}), 1));
}

static bool visit_all(weft_entity entity, weft_entity previous, uint32_t depth, void *user) {
    (void)entity, (void)previous, (void)depth, (void)user;
    return true;
}

static void calls_on_links(void) {
#define LINK PICK(link, IS_LINK, good.link)
#define LINKED OK(weft_set_link(world, good.entity, good.link, loner, NULL, 0))
    TRY_FOR(OPEN, weft_link_add(WORLD, POINTER(&(weft_link_desc){NAME("New")})).id);
    TRY_FOR(ANYWHERE, weft_link_find(WORLD, POINTER("Knows")).id);
    TRY_FOR(ANYWHERE, weft_link_at(WORLD, 0, POINTER(&(weft_link_info){0})));
    TRY(CHANGES, weft_set_link(WORLD, ENTITY, LINK, ENTITY, POINTS, SIZE(Health)));
    TRY(CHANGES, weft_remove_link(WORLD, ENTITY, LINK, loner));
    TRY(CHANGES, weft_defer_set_link(COMMANDS, LATER, LINK, LATER, POINTS, SIZE(Health)));
    TRY(CHANGES, weft_defer_remove_link(COMMANDS, LATER, LINK, loner));
    TRY(OPEN, weft_bulk_link(WORLD, LINK,
                             POINTER(&(weft_bulk_link_desc){1, POINTER(&ENTITY), POINTER(&ENTITY),
                                                            POINTS, SIZE(Health)})));
    GIVEN(LINKED);
    TRY_FOR(READS, weft_link_peek(WORLD, ASKED, LINK, WEFT_TO_TARGETS).count);
    GIVEN(LINKED);
    TRY_FOR(ANYWHERE, weft_link_list(WORLD, LINK, NULL, NULL, POINTS, SIZE(Health), 1));
    TRY(ANYWHERE,
        weft_link_walk(WORLD, LINK, POINTER(&(weft_walk_desc){ENTITY, .visit = visit_all})));
}

static void calls_on_commands(void) {
    TRY_FOR(CHANGES, weft_world_commands(WORLD));
    TRY(CHANGES, weft_defer_spawn(COMMANDS,
                                  POINTER(&(weft_spawn_desc){COUNT(2), .with_list = VALUES,
                                                             .with_count = COUNT(1)}),
                                  NULL));
    TRY_FOR(CHANGES, weft_defer_create(COMMANDS, VALUES, COUNT(1)).id);
    TRY(CHANGES, weft_defer_destroy(COMMANDS, LATER));
    TRY(CHANGES, weft_defer_add(COMMANDS, LATER, COMPONENT(WEFT_DISABLED)));
    TRY(CHANGES, weft_defer_remove(COMMANDS, LATER, COMPONENT(label)));
    TRY(CHANGES, weft_defer_set(COMMANDS, LATER, COMPONENT(label), &(Label){"new"}, SIZE(Label)));
    TRY(CHANGES,
        weft_defer_append(COMMANDS, LATER, COMPONENT(path), &(Waypoint){3}, SIZE(Waypoint)));
    TRY(CHANGES, weft_defer_enable(COMMANDS, LATER, COMPONENT(health), false));
    TRY(CHANGES, weft_defer_set_parent(COMMANDS, LATER, loner));
    TRY(CHANGES, weft_defer_set_parent_in_place(COMMANDS, LATER, loner));
    TRY(CHANGES, weft_defer_enable_subtree(COMMANDS, LATER, false));
    TRY(OPEN, weft_flush(WORLD));
}

static void calls_on_queries(void) {
    TRY_FOR(READS, weft_query_create(WORLD, POINTER(&(weft_query_desc){
                                                .term_list = POINTER(&WEFT_READ(COMPONENT(team))),
                                                .term_count = COUNT(1)}))
                       .id);
    TRY(READS, weft_query_destroy(WORLD, A_QUERY));
    TRY_FOR(READS, weft_query_count(WORLD, A_QUERY));
    GIVEN(good.query = QUERY(WEFT_READ(position)));
    TRY(READS, weft_query_iter(WORLD, A_QUERY).status);
    TRY(OPEN, weft_bulk_add(WORLD, A_QUERY, COMPONENT(WEFT_DISABLED)));
    TRY(OPEN, weft_bulk_set(WORLD, A_QUERY, COMPONENT(health), POINTS, SIZE(Health)));
    TRY(OPEN, weft_bulk_remove(WORLD, A_QUERY, COMPONENT(label)));
    TRY(OPEN, weft_bulk_destroy(WORLD, A_QUERY));
}

static void calls_on_rows(void) {
    weft_entity entity;
#define ARRAYS POINTER(&(weft_array){COMPONENT(health), POINTS, SIZE(Health)}), COUNT(1)
    TRY(READS, weft_query_read(WORLD, A_QUERY, ARRAYS, 1, &entity));
    TRY(OPEN, weft_query_write(WORLD, A_QUERY, ARRAYS, 1));
    TRY(OPEN, weft_spawn_arrays(WORLD, POINTER(&(weft_spawn_desc){COUNT(1), .parent = PARENT}),
                                ARRAYS, NULL));
    TRY_FOR(READS, weft_query_nth(WORLD, A_QUERY, 0).id);
    TRY(OPEN, weft_query_sort(WORLD, A_QUERY,
                              POINTER(&(weft_sort_desc){COMPONENT(velocity), POINTER("gear")})));
}

static void calls_on_indexes(void) {
    uint8_t side = 0;
#define AN_INDEX PICK(index, IS_INDEX, good.index)
    TRY_FOR(
        OPEN,
        weft_index_add(WORLD, POINTER(&(weft_index_desc){COMPONENT(team), POINTER("pace")})).id);
    TRY(OPEN, weft_index_remove(WORLD, AN_INDEX));
    TRY_FOR(READS, weft_index_gather(WORLD, AN_INDEX, POINTER((uint8_t[2]){0}), 2, 1,
                                     POINTER((weft_entity[2]){{0}})));
    TRY_FOR(READS, weft_index_find(WORLD, AN_INDEX, POINTER(&side), 1).id);
    TRY_FOR(READS,
            weft_index_range(WORLD, AN_INDEX, &side, &side, 1, POINTER(&(weft_entity){0}), 1));
    TRY_FOR(OPEN, weft_name_component(WORLD).id);
    GIVEN(weft_name_component(world));
    TRY_FOR(ANYWHERE, weft_name_component(WORLD).id);
    GIVEN(weft_name_component(world));
    TRY(CHANGES, weft_name_set(WORLD, ENTITY, "hero"));
    GIVEN(OK(weft_name_set(world, good.entity, "hero")));
    TRY_FOR(ANYWHERE, weft_name_find(WORLD, WEFT_NO_ENTITY, POINTER("hero")).id);
    TRY_FOR(ANYWHERE, weft_name_path(WORLD, WEFT_NO_ENTITY, ENTITY, POINTER((char[8]){0}), 8));
}

static void calls_on_systems(void) {
    TRY_FOR(IDLE,
            weft_phase_add(WORLD, POINTER(&(weft_phase_desc){NAME("new"), .after = A_PHASE})).id);
    TRY_FOR(IDLE, weft_phase_add(WORLD, &(weft_phase_desc){"new", .before = A_PHASE}).id);
    TRY_FOR(IDLE, weft_system_add(WORLD, POINTER(&(weft_system_desc){
                                             .terms = {WEFT_READ_SINGLETON(COMPONENT(position)),
                                                       WEFT_RECEIVE(CHANNEL)},
                                             .once = do_nothing,
                                             .phase = A_PHASE}))
                      .id);
    TRY_FOR(IDLE, weft_system_add(WORLD, &(weft_system_desc){.once = do_nothing,
                                                             .before_list = POINTER(&A_SYSTEM),
                                                             .before_count = COUNT(1)})
                      .id);
    TRY_FOR(IDLE, weft_system_add(WORLD, &(weft_system_desc){.once = do_nothing,
                                                             .after_list = POINTER(&A_SYSTEM),
                                                             .after_count = COUNT(1)})
                      .id);
    TRY(IDLE, weft_system_remove(WORLD, A_SYSTEM));
    TRY_FOR(ANYWHERE, weft_system_find(WORLD, POINTER("system 2")).id);
    TRY(IDLE, weft_system_enable(WORLD, A_SYSTEM, false));
    TRY(IDLE,
        weft_system_rebind(WORLD, A_SYSTEM, POINTER(&(weft_system_desc){.once = do_nothing})));
    TRY(IDLE, weft_step(WORLD, 1));
    TRY(IDLE, weft_view_run(WORLD, (weft_phase){0}, 0));
    TRY(IDLE, weft_clock_set(WORLD, POINTER(&(weft_clock_desc){.step = 7})));
    TRY(IDLE, weft_tick(WORLD, POINTER(&(weft_tick_desc){
                                   1, .phase_list = POINTER(&PICK(phase, IS_PHASE, good.phase)),
                                   .phase_count = COUNT(1)})));
    TRY_FOR(IDLE, weft_transform_install(WORLD, &(weft_transform_desc){A_PHASE}).tree.id);
}

static void calls_on_messages(void) {
    TRY_FOR(OPEN, weft_channel_add(WORLD, POINTER(&(weft_channel_desc){NAME("New")})).id);
    TRY_FOR(ANYWHERE, weft_channel_find(WORLD, POINTER("Health")).id);
    TRY(READS, weft_channel_inspect(WORLD, CHANNEL, POINTER(&(weft_channel_info){0})));
    TRY(POSTS, weft_post(WORLD, MESSAGE(UINT64_MAX)));
    TRY(CHANGES, weft_send(WORLD, MESSAGE(0)));
    TRY(ANYWHERE, weft_input_set(WORLD, MESSAGE(UINT64_MAX), UINT64_MAX));
    TRY(ANYWHERE, weft_input_forget(WORLD, UINT64_MAX));
    TRY(ANYWHERE, weft_tick_input_set(WORLD, MESSAGE(0), UINT64_MAX, UINT64_MAX));
    TRY(ANYWHERE, weft_tick_input_forget(WORLD, UINT64_MAX));
    TRY_FOR(OPEN, weft_listener_add(WORLD, POINTER(&(weft_listener_desc){
                                               PICK_OR_NULL(channel, IS_CHANNEL), hear_nothing}))
                      .id);
    TRY(OPEN, weft_listener_remove(WORLD, PICK(listener, IS_LISTENER, good.listener)));
}

static void add_outside(void) {
    static int score;
    OK(weft_outside_add(world, &(weft_outside_desc){"score", &score, sizeof score}));
}

static void calls_on_snapshots(void) {
    TRY_FOR(IDLE, weft_world_hash(WORLD));
    TRY(IDLE, weft_world_diff(WORLD, POINTER(other_world), POINTER(&(weft_difference){0})));
    TRY_FOR(IDLE, weft_snapshot_create(WORLD).id);
    TRY(IDLE, weft_snapshot_destroy(WORLD, A_SNAPSHOT));
    TRY(IDLE, weft_snapshot_take(WORLD, A_SNAPSHOT));
    GIVEN(OK(weft_snapshot_take(world, good.snapshot)), OK(weft_destroy(world, loner)),
          loner = weft_create(world, NULL, 0));
    TRY(IDLE, weft_snapshot_restore(WORLD, A_SNAPSHOT));
    GIVEN(OK(weft_snapshot_take(world, good.snapshot)));
    TRY(ANYWHERE,
        weft_snapshot_inspect(WORLD, A_SNAPSHOT, good.entity, POINTER(&(weft_snapshot_info){0})));
    GIVEN(OK(weft_snapshot_take(world, good.snapshot)));
    TRY(ANYWHERE, weft_snapshot_get(WORLD, A_SNAPSHOT, good.entity, COMPONENT(position),
                                    POINTER(&(Position){0}), SIZE(Position)));
    GIVEN(OK(weft_snapshot_take(world, good.snapshot)));
    TRY(ANYWHERE, weft_snapshot_buffer(WORLD, A_SNAPSHOT, good.entity, COMPONENT(path),
                                       SIZE(Waypoint), POINTER(&(weft_span){0})));
    GIVEN(OK(weft_snapshot_take(world, good.snapshot)));
    TRY_FOR(ANYWHERE, weft_snapshot_list(WORLD, A_SNAPSHOT, COMPONENT(position), NULL,
                                         &(Position){0}, SIZE(Position), 1));
    TRY(IDLE, weft_outside_add(WORLD, POINTER(&(weft_outside_desc){NAME("new"), &loner, 8})));
    GIVEN(add_outside());
    TRY(IDLE, weft_outside_remove(WORLD, POINTER("score")));
}

// A Label cannot be saved.
static void make_saveable(void) {
    OK(weft_remove(world, good.entity, label));
}

static void save(void) {
    make_saveable();
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
}

static void record(void) {
    make_saveable();
    OK(weft_record_start(world, &(weft_record_desc){{.blob = &blob}}));
}

static void make_journal(void) {
    record();
    STEP();
    OK(weft_record_stop(world));
}

static void replay(void) {
    make_journal();
    OK(weft_replay_start(world, SAVED, NULL));
}

static void calls_on_files(void) {
    GIVEN(make_saveable());
    TRY(IDLE, weft_save(WORLD, POINTER(&(weft_save_desc){.writer = nowhere})));
    GIVEN(save());
    TRY(IDLE, weft_load(WORLD, POINTER(SAVED)));
    GIVEN(save());
    TRY(IDLE, weft_load_types(WORLD, POINTER(SAVED)));
    GIVEN(make_saveable());
    TRY(OPEN, weft_export(WORLD, A_QUERY, POINTER(&(weft_save_desc){.writer = nowhere})));
    GIVEN(save());
    TRY(OPEN, weft_import(WORLD, POINTER(&(weft_import_desc){*SAVED, PARENT}), NULL));
    GIVEN(make_saveable());
    TRY(IDLE, weft_record_start(WORLD, POINTER(&(weft_record_desc){{.writer = nowhere}})));
    GIVEN(record());
    TRY(IDLE, weft_record_state(WORLD));
    GIVEN(record());
    TRY(IDLE, weft_record_stop(WORLD));
    GIVEN(make_journal());
    TRY(IDLE, weft_replay_start(WORLD, POINTER(SAVED), NULL));
    GIVEN(replay());
    TRY(IDLE, weft_replay_step(WORLD, UINT64_MAX, NULL));
    GIVEN(replay());
    TRY(IDLE, weft_replay_stop(WORLD));
}

static void measure(void) {
    OK(weft_profile_start(world, NULL));
    STEP();
}

static void calls_on_the_profiler(void) {
    TRY(IDLE, weft_profile_start(WORLD, NULL));
    TRY(IDLE, weft_profile_stop(WORLD));
    GIVEN(measure());
    TRY_FOR(ANYWHERE, weft_timer_begin(WORLD, NAME("draw")).name);
    TRY(ANYWHERE, weft_timer_end(WORLD, (weft_timer){0}));
    GIVEN(measure());
    TRY(IDLE, weft_profile_inspect(WORLD, POINTER(&(weft_profile_info){0})));
    GIVEN(measure());
    TRY(IDLE, weft_profile_predict(WORLD, 4, POINTER(&(weft_prediction){0})));
    TRY(IDLE, weft_profile_write(WORLD, WEFT_REPORT_SCHEDULE, &nowhere));
}

static void calls_on_consoles(void) {
    GIVEN(weft_console_destroy(console), console = NULL);
    TRY_FOR(IDLE, console = weft_console_create(WORLD, NULL));
    TRY_VOID(ENDS, weft_console_destroy(console));
    TRY(IDLE, weft_console_run(OWNER(console), POINTER("step")));
    TRY(IDLE, weft_console_find(OWNER(console), POINTER("Position"), NULL, 0, &(uint32_t){0}));
    TRY(IDLE, weft_console_script(OWNER(console), NULL, POINTER("step"), 4));
    GIVEN(OK(weft_console_script(console, NULL, "step", 4)));
    TRY(IDLE, weft_console_poll(OWNER(console)));
}

void calls_but_the_consoles(void) {
    calls_on_worlds();
    calls_on_components();
    calls_on_entities();
    calls_on_links();
    calls_on_commands();
    calls_on_queries();
    calls_on_rows();
    calls_on_indexes();
    calls_on_systems();
    calls_on_messages();
    calls_on_snapshots();
    calls_on_files();
    calls_on_the_profiler();
}

void world_calls(void) {
    calls_but_the_consoles();
    calls_on_consoles();
}
