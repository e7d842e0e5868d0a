// A single call that runs into a failure reports it once, changes nothing, and works when repeated.
#include "stress/faults.h"

#include "support/full_world.h"

#include <weft/transform.h>

typedef struct scene {
    full_world full;
    weft_world *world;
    weft_entity loner, rich, family, child; // `family` is a prefab with `child` under it
    weft_component crowded;                 // a tag, on more than a full chunk of entities
    weft_query crowd, lit_crowd, labelled, only_rich;
    weft_snapshot earlier;
} scene;

static const FullLabel LABEL = {"a label"};
static const FullTrail LONG_TRAIL[9] = {[8].step = 8};
static const FullTeam NEW_TEAM = {77, 2};

static weft_query query_for(const scene *s, weft_term first, weft_term second) {
    return weft_query_create(s->world, &(weft_query_desc){{first, second}});
}

static void open_scene(scene *s, trial *it, uint64_t seed) {
    full_world *f = &s->full;
    weft_world_desc desc = trial_world(it, 1, WEFT_MODE_AUTO);
    CHECK(full_world_create(f, &desc, false));
    weft_world *world = s->world = f->world;
    OK(full_world_populate(f, seed, 12));
    weft_value label = {f->label, &LABEL}, trail = {f->trail, LONG_TRAIL, sizeof LONG_TRAIL};
    s->crowded = WEFT_TAG(world, Crowded);
    weft_entity crowd[WEFT_CHUNK_ROWS + 40];
    OK(weft_spawn(world,
                  &(weft_spawn_desc){WEFT_CHUNK_ROWS + 40, .with = {{s->crowded}, {f->marked}}},
                  crowd));
    OK(weft_enable(world, crowd[seed % WEFT_CHUNK_ROWS], f->marked, false));
    weft_entity gone = WEFT_CREATE(world, label, trail, {f->block}, {f->handle});
    s->rich = WEFT_CREATE(world, label, trail, {f->team}, {f->velocity}, {f->health}, {f->handle});
    s->earlier = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, s->earlier));
    OK(weft_destroy(world, gone));
    OK(weft_set(world, s->rich, f->label, NULL, 0));
    s->loner = WEFT_CREATE(world, {f->position}, {f->block}, {f->ember}, {f->marked});
    s->family = WEFT_CREATE(world, {WEFT_PREFAB}, label, trail, {f->team}, {f->health});
    OK(weft_spawn(world, &(weft_spawn_desc){1, .parent = s->family, .with = {label, trail}},
                  &s->child));
    s->crowd = query_for(s, WEFT_WITH(s->crowded), (weft_term){0});
    s->lit_crowd = query_for(s, WEFT_WITH(s->crowded), WEFT_WITH(f->marked));
    weft_component wealthy = WEFT_TAG(world, Wealthy);
    OK(weft_add(world, s->rich, wealthy));
    s->only_rich = query_for(s, WEFT_WITH(wealthy), (weft_term){0});
    s->labelled = query_for(s, WEFT_WITH(f->label), (weft_term){0});
}

// Calls that give a handle log their status.
static weft_status made(const scene *s, uint64_t id) {
    const test_log *log = weft_world_inspect(s->world).logger.user;
    CHECK(id || log->count > 0);
    return id ? WEFT_OK : log->status;
}

static void idle(weft_batch *batch) {
    (void)batch;
}

static void ignore(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity, (void)value, (void)user;
}

static void destroy_loner(weft_world *world, const weft_message *message, void *user) {
    (void)message;
    if (weft_alive(world, ((scene *)user)->loner)) OK(weft_destroy(world, ((scene *)user)->loner));
}

static weft_status add_component(scene *s) {
    weft_component_desc desc;
    OK(weft_component_inspect(s->world, s->full.stats, &desc));
    desc.name = "Another";
    desc.kind = WEFT_KIND_SPLIT;
    uint64_t id = weft_component_add(s->world, &desc).id;
    CHECK(weft_component_find(s->world, "Another").id == id);
    return made(s, id);
}

static weft_status add_channel(scene *s) {
    uint64_t id = WEFT_CHANNEL(s->world, FullNews, .fields = {{"item", WEFT_U32}}).id;
    CHECK(weft_channel_find(s->world, "FullNews").id == id);
    return made(s, id);
}

static weft_status add_system(scene *s) {
    full_world *f = &s->full;
    weft_system_desc desc = {"another",
                             {WEFT_EQUALS(f->team, &NEW_TEAM), WEFT_READ_SINGLETON(f->block),
                              WEFT_RECEIVE(f->sounds), WEFT_READ_MEMORY(s)},
                             .each = idle,
                             .after = {f->fight},
                             .before = {f->suffer}};
    uint64_t id = weft_system_add(s->world, &desc).id;
    CHECK(weft_system_find(s->world, "another").id == id);
    return made(s, id);
}

static weft_status install_transforms(scene *s) {
    weft_transform_module module = weft_transform_install(s->world, NULL);
    CHECK(weft_system_find(s->world, "transform flat").id == module.flat.id);
    return made(s, module.tree.id);
}

static weft_status loop(scene *s) {
    uint32_t rows = 0;
    weft_iter it = weft_query_iter(s->world, s->crowd);
    while (weft_iter_next(&it)) rows += it.batch.count;
    CHECK(rows == (it.status == WEFT_OK ? WEFT_CHUNK_ROWS + 40 : 0));
    return it.status;
}

static weft_status grow_buffer(scene *s, bool pushing) {
    weft_buffer view = weft_buffer_edit(s->world, s->rich, s->full.trail, 0);
    weft_status status =
        pushing ? weft_buffer_push(&view, view.data) : weft_buffer_resize(&view, 99);
    CHECK(view.count == weft_buffer_peek(s->world, s->rich, s->full.trail, 0).count);
    return status;
}

static weft_status copy_arrays(scene *s, bool spawning) {
    const full_world *f = &s->full;
    weft_array arrays[] = {{f->label, (FullLabel[]){LABEL}},
                           {f->trail, (void *)LONG_TRAIL, .offsets = (uint64_t[]){1, 9}, 9},
                           {f->health, .enabled = &(bool){false}}};
    if (spawning) return weft_spawn_arrays(s->world, &(weft_spawn_desc){1}, arrays, 3, NULL);
    return weft_query_write(s->world, s->only_rich, arrays, 3, 1);
}

static weft_status sort_crowd(scene *s) {
    uint64_t keys[WEFT_CHUNK_ROWS + 39];
    for (uint32_t i = 0; i < WEFT_CHUNK_ROWS + 39; i++) keys[i] = i * 7919 % 500;
    return weft_query_sort(s->world, s->lit_crowd,
                           &(weft_sort_desc){.keys = keys, WEFT_CHUNK_ROWS + 39});
}

static weft_status search(scene *s) {
    weft_index index =
        weft_index_add(s->world, &(weft_index_desc){s->full.team, "side", .ordered = true});
    if (!index.id) return made(s, 0);
    return made(s, weft_index_range(s->world, index, NULL, NULL, 0, NULL, 0));
}

static weft_status add_picker(scene *s) {
    weft_system_desc desc = {"picker", {WEFT_PICK(s->lit_crowd)}, .once = idle};
    return made(s, weft_system_add(s->world, &desc).id);
}

#define COMMANDS weft_world_commands(w)
#define MESSAGE(...) (&(weft_message){f->hits, &(FullHit){s->loner, 3}, 0, s->rich, __VA_ARGS__})
#define MANY                                                                                       \
    (&(weft_spawn_desc){3, .with = {{f->label, (FullLabel[]){LABEL, LABEL, LABEL}, 0, true},       \
                                    {f->trail, LONG_TRAIL, sizeof LONG_TRAIL},                     \
                                    {f->team, &NEW_TEAM},                                          \
                                    {f->health}}})

// clang-format off
#define CALLS(X)                                                                                   \
    X(component, add_component(s))                                                                 \
    X(observer, made(s, weft_observer_add(w, &(weft_observer_desc){f->block, ignore}).id))         \
    X(channel, add_channel(s))                                                                     \
    X(system, add_system(s))                                                                       \
    X(phase, made(s, weft_phase_add(w, &(weft_phase_desc){"another"}).id))                         \
    X(query, made(s, query_for(s, WEFT_EQUALS(f->team, &NEW_TEAM), WEFT_READ(f->block)).id))       \
    X(listener, made(s, weft_listener_add(w, &(weft_listener_desc){f->hits, destroy_loner, s}).id)) \
    X(outside, weft_outside_add(w, &(weft_outside_desc){"more", &s->rich, sizeof s->rich}))        \
    X(transforms, install_transforms(s))                                                           \
    X(create, made(s, WEFT_CREATE(w, {f->label, &LABEL}, {f->velocity}, {f->handle}).id))          \
    X(spawn, weft_spawn(w, MANY, NULL))                                                            \
    X(spawn_chunks, weft_spawn(w, &(weft_spawn_desc){3100, .with = {{f->block}}}, NULL))           \
    X(spawn_prefab, weft_spawn(w, &(weft_spawn_desc){2, s->family, s->loner}, NULL))               \
    X(add, weft_add(w, s->rich, f->block))                                                         \
    X(add_hooked, weft_set(w, s->loner, f->label, &LABEL, 0))                                      \
    X(add_buffer, weft_set(w, s->loner, f->trail, LONG_TRAIL, sizeof LONG_TRAIL))                  \
    X(set_hooked, weft_set(w, s->rich, f->label, &LABEL, 0))                                       \
    X(set_shared, weft_set(w, s->rich, f->team, &NEW_TEAM, 0))                                     \
    X(remove_hooked, weft_remove(w, s->rich, f->label))                                            \
    X(remove_observed, weft_remove(w, s->rich, f->health))                                         \
    X(attach, weft_set_parent(w, s->rich, s->loner))                                               \
    X(move_child, weft_set_parent(w, s->child, s->rich))                                           \
    X(detach, weft_set_parent(w, s->child, WEFT_NO_ENTITY))                                        \
    X(push, grow_buffer(s, true))                                                                  \
    X(resize, grow_buffer(s, false))                                                               \
    X(singleton, weft_singleton_set(w, f->block, NULL, 0))                                         \
    X(singleton_hooked, weft_singleton_set(w, f->label, &LABEL, 0))                                \
    X(loop, loop(s))                                                                               \
    X(bulk_add, weft_bulk_add(w, s->crowd, f->health))                                             \
    X(bulk_add_some, weft_bulk_add(w, s->lit_crowd, f->velocity))                                  \
    X(bulk_shared, weft_bulk_set(w, s->crowd, f->team, &NEW_TEAM, 0))                              \
    X(bulk_hooked, weft_bulk_set(w, s->labelled, f->label, &LABEL, 0))                             \
    X(bulk_buffer, weft_bulk_set(w, s->labelled, f->trail, LONG_TRAIL, sizeof LONG_TRAIL))         \
    X(bulk_remove, weft_bulk_remove(w, s->crowd, f->marked))                                       \
    X(bulk_remove_hooked, weft_bulk_remove(w, s->labelled, f->label))                              \
    X(bulk_destroy, weft_bulk_destroy(w, s->lit_crowd))                                            \
    X(defer_spawn, weft_defer_spawn(COMMANDS, MANY, NULL))                                         \
    X(defer_set, weft_defer_set(COMMANDS, s->loner, f->label, &LABEL, 0))                          \
    X(defer_append, weft_defer_append(COMMANDS, s->rich, f->trail, LONG_TRAIL, sizeof LONG_TRAIL)) \
    X(defer_remove, weft_defer_remove(COMMANDS, s->rich, f->team))                                 \
    X(defer_enable, weft_defer_enable(COMMANDS, s->rich, f->health, false))                        \
    X(defer_parent, weft_defer_set_parent(COMMANDS, s->rich, s->loner))                            \
    X(defer_destroy, weft_defer_destroy(COMMANDS, s->rich))                                        \
    X(post, weft_post(w, MESSAGE(0)))                                                              \
    X(send, weft_send(w, MESSAGE(0)))                                                              \
    X(input, weft_input_set(w, MESSAGE(1), 0))                                                     \
    X(reserve, weft_world_reserve(w, &(weft_value){f->team, &NEW_TEAM}, 1, 5000))                  \
    X(spawn_arrays, copy_arrays(s, true))                                                          \
    X(write_arrays, copy_arrays(s, false))                                                         \
    X(sort, sort_crowd(s))                                                                         \
    X(search, search(s))                                                                           \
    X(picker, add_picker(s))                                                                       \
    X(name, weft_name_set(w, s->loner, "a name that is on the heap"))                              \
    X(path, made(s, weft_name_find(w, WEFT_NO_ENTITY, "kit").id))                                  \
    X(hash, made(s, weft_world_hash(w)))                                                           \
    X(snapshot, made(s, weft_snapshot_create(w).id))                                               \
    X(take, weft_snapshot_take(w, s->earlier))                                                     \
    X(restore, weft_snapshot_restore(w, s->earlier))
// clang-format on

#define DEFINE(name, call)                                                                         \
    static weft_status call_##name(scene *s) {                                                     \
        weft_world *w = s->world;                                                                  \
        const full_world *f = &s->full;                                                            \
        (void)w, (void)f;                                                                          \
        return (call);                                                                             \
    }
CALLS(DEFINE)

// What the scene comes to, if it is played on.
typedef struct future {
    uint64_t now, later, restored, observed;
} future;

static future play_on(scene *s) {
    future result = {fresh_hash(s->world)};
    OK(weft_step(s->world, 1.0F / 30));
    OK(weft_step(s->world, 1.0F / 30));
    result.later = weft_world_hash(s->world);
    result.observed = s->full.observed;
    OK(weft_snapshot_restore(s->world, s->earlier));
    result.restored = weft_world_hash(s->world);
    check_valid(s->world);
    CHECK(full_world_destroy(&s->full));
    return result;
}

typedef struct experiment {
    uint64_t seed;
    weft_status (*call)(scene *s);
    future without, with;
} experiment;

static bool attempt(trial *it, void *user) {
    experiment *job = user;
    scene s = {0};
    open_scene(&s, it, job->seed);
    OK(weft_world_shrink(s.world)); // so that nothing comes from a cache
    trial_arm(it, &s.full.copies_left);
    weft_status status = job->call(&s);
    bool struck = trial_disarm(it);
    check_valid(s.world);
    CHECK((status != WEFT_OK) == struck);
    CHECK(!struck || (status == trial_status(it) && test_log_take(&it->log, status, "")));
    bool repeated = struck && (it->way == ONE_ALLOCATION || (it->way == ONE_COPY && it->nth % 2));
    if (repeated) OK(job->call(&s));
    future found = play_on(&s);
    if (it->nth == 0) job->with = found;
    const future *expected = struck && !repeated ? &job->without : &job->with;
    CHECK(found.now == expected->now && found.later == expected->later);
    CHECK(found.restored == expected->restored && found.observed == expected->observed);
    CHECK(it->log.count == 0);
    return struck;
}

// These two promise to do their work with no memory at all.
static bool attempt_without_memory(trial *it, void *user) {
    scene s = {0};
    open_scene(&s, it, ((experiment *)user)->seed);
    OK(weft_snapshot_destroy(s.world, s.earlier));
    uint64_t hash = weft_world_hash(s.world);
    trial_arm(it, NULL);
    OK(weft_world_shrink(s.world));
    bool struck = trial_disarm(it);
    check_valid(s.world);
    CHECK(weft_world_hash(s.world) == hash);
    it->heap.fail_all = true;
    OK(weft_destroy(s.world, s.family));
    OK(weft_destroy(s.world, s.rich));
    CHECK(!weft_alive(s.world, s.child) && full_world_destroy(&s.full) && it->log.count == 0);
    return struck;
}

// Every tenth chunk survives, so that each slab is thinly used.
static bool attempt_packing(trial *it, void *unused) {
    (void)unused;
    weft_world_desc desc = trial_world(it, 1, WEFT_MODE_AUTO);
    weft_world *world = weft_world_create(&desc);
    weft_component number = WEFT_COMPONENT(world, int64_t), brief = WEFT_TAG(world, Brief);
    weft_component team = WEFT_COMPONENT(world, int32_t, .kind = WEFT_KIND_SHARED);
    for (int32_t wave = 0; wave < 60; wave++) {
        weft_spawn_desc spawn = {WEFT_CHUNK_ROWS,
                                 .with = {{number, &(int64_t){wave}}, {team, &wave}}};
        if (wave % 10 > 0) spawn.with[2].component = brief;
        OK(weft_spawn(world, &spawn, NULL));
    }
    OK(weft_bulk_destroy(world, weft_query_create(world, &(weft_query_desc){{WEFT_WITH(brief)}})));
    uint64_t hash = weft_world_hash(world);
    int64_t before = it->heap.live_bytes;
    trial_arm(it, NULL);
    OK(weft_world_shrink(world));
    bool struck = trial_disarm(it);
    check_valid(world);
    CHECK(weft_world_hash(world) == hash && it->log.count == 0);
    CHECK(it->heap.live_bytes < before / 2); // 8 bytes of each 24 are in the table of ids
    weft_world_destroy(world);
    return struck;
}

void fail_in_calls(uint64_t seed) {
    trial calm = {0};
    scene s = {0};
    open_scene(&s, &calm, seed);
    experiment job = {seed, .without = play_on(&s)};
#define TRY(name, unused)                                                                          \
    job.call = call_##name;                                                                        \
    try_every_fault(#name, attempt, &job);
    CALLS(TRY)
    try_every_fault("shrink and destroy", attempt_without_memory, &job);
    try_every_fault("packing slabs", attempt_packing, NULL);
}
