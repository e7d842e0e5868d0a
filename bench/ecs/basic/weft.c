// The basic cases in Weft, through its public API.
#include "work.h"

#include <stdlib.h>
#include <weft/transform.h>
#include <weft/weft.h>
#ifndef BENCH_RELEASED
#include <weft/accessor.h>
#endif

enum { SUBSET_PARTS = 17, FEW_ROWS = 16, GATHERED = 512 };

typedef struct scene {
    bench_case spec;
    uint32_t count;
    weft_world *world;
    weft_component vectors[WORK_VECTORS], health, *counters;
    weft_transform_module transforms;
    weft_query moving, nodes;
    weft_entity *entities;
    work_vec3 *start[WORK_VECTORS];
    uint64_t sum;
} scene;

static weft_component numbered(scene *s, const char *prefix, uint32_t number, size_t size) {
    char name[32];
    (void)snprintf(name, sizeof name, "%s%u", prefix, number);
    return weft_component_add(s->world, &(weft_component_desc){.name = name, .size = size});
}

static weft_query query_of(const scene *s, weft_term term) {
    return weft_query_create(s->world, &(weft_query_desc){.terms = {term}});
}

static void *setup_empty(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->spec = *spec;
    s->count = (uint32_t)spec->n;
    s->world = weft_world_create(&(weft_world_desc){.threads = spec->threads});
    for (uint32_t v = 0; v < WORK_VECTORS; v++)
        s->vectors[v] = numbered(s, "Vector", v, sizeof(work_vec3));
    s->health = weft_component_add(
        s->world, &(weft_component_desc){.name = "Health",
                                         .size = sizeof(int),
                                         .enableable = strncmp(spec->name, "toggle", 6) == 0});
    s->moving = query_of(s, WEFT_READ(s->vectors[WORK_POSITION]));
    if (spec->memory) return s;
    s->entities = calloc(s->count, sizeof *s->entities);
    for (int v = 0; v < (work_is(spec, "chain") ? WORK_VECTORS : 2); v++)
        s->start[v] = work_start_array(s->count, v);
    return s;
}

static void teardown(void *state) {
    scene *s = state;
    weft_world_destroy(s->world);
    for (int v = 0; v < WORK_VECTORS; v++) free(s->start[v]);
    free(s->entities);
    free(s->counters);
    free(s);
}

static void spawn(scene *s, weft_entity *out) {
    weft_spawn_desc desc = {.count = s->count};
    for (int v = 0; v < WORK_VECTORS && s->start[v]; v++)
        desc.with[v] = (weft_value){s->vectors[v], s->start[v], .per_entity = true};
    weft_spawn(s->world, &desc, out);
}

static void *setup(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (s) spawn(s, s->entities);
    return s;
}

static uint64_t sum_of(scene *s, weft_component component, size_t size) {
    uint64_t sum = 0;
    weft_query query = query_of(s, WEFT_READ(component));
    for (weft_iter it = weft_query_iter(s->world, query); weft_iter_next(&it);)
        sum += work_sum(weft_batch_column(&it.batch, 0, size, false), it.batch.count * size);
    return sum;
}

static uint64_t checksum(void *state) {
    scene *s = state;
    uint64_t sum = s->sum + sum_of(s, s->vectors[WORK_POSITION], sizeof(work_vec3)) +
                   sum_of(s, s->health, sizeof(int));
    for (uint32_t i = 0; s->counters && i < s->count; i++)
        sum += sum_of(s, s->counters[i], sizeof(float));
    return sum;
}

static void add_scaled(weft_batch *batch) {
    const work_link *link = batch->user;
    work_add_scaled(WEFT_COLUMN(batch, work_vec3, 0), WEFT_CONST_COLUMN(batch, work_vec3, 1),
                    link->rate, batch->count);
}

static scene *with_links(scene *s, const work_link *links, int count) {
    for (const work_link *link = links; s && link < links + count; link++)
        weft_system_add(s->world, &(weft_system_desc){.terms = {WEFT_WRITE(s->vectors[link->to]),
                                                                WEFT_READ(s->vectors[link->from])},
                                                      .each = add_scaled,
                                                      .user = (void *)link,
                                                      .row_pure = true});
    return s;
}

static const work_link move = {WORK_POSITION, WORK_VELOCITY, WORK_DT};

static void *setup_iterate(const bench_case *spec) {
    return with_links(setup(spec), &move, 1);
}

static void *setup_chain(const bench_case *spec) {
    return with_links(setup(spec), work_links, WORK_LINKS);
}

// An entity with its starting vectors, and the parts that are the set bits of `bits`.
static weft_entity create_subset(scene *s, uint32_t index, uint32_t bits, int vectors,
                                 const weft_component *parts) {
    weft_value values[2 + SUBSET_PARTS];
    work_vec3 start[2] = {work_start(index, WORK_POSITION), work_start(index, WORK_VELOCITY)};
    uint32_t count = 0;
    for (int v = 0; v < vectors; v++) values[count++] = (weft_value){s->vectors[v], &start[v]};
    for (int part = 0; bits >> part; part++)
        if (bits >> part & 1) values[count++] = (weft_value){parts[part]};
    return weft_create(s->world, values, count);
}

static void register_parts(scene *s, weft_component parts[SUBSET_PARTS], size_t size) {
    for (uint32_t i = 0; i < SUBSET_PARTS; i++) parts[i] = numbered(s, "Part", i, size);
}

static void *setup_fragmented(const bench_case *spec) {
    scene *s = setup_empty(spec);
    weft_component tags[SUBSET_PARTS];
    if (s) register_parts(s, tags, 0);
    for (uint32_t i = 0; s && i < s->count; i++)
        create_subset(s, i, i % (1 << WORK_FRAGMENT_TAGS), 2, tags);
    return with_links(s, &move, 1);
}

static void iterate(void *state) {
    const scene *s = state;
    for (uint32_t pass = 0; pass < work_passes(&s->spec); pass++) weft_step(s->world, WORK_DT);
}

static void create(void *state) {
    const scene *s = state;
    for (uint32_t i = 0; i < s->count; i++) {
        work_vec3 position = work_start(i, WORK_POSITION), velocity = work_start(i, WORK_VELOCITY);
        WEFT_CREATE(s->world, {s->vectors[WORK_POSITION], &position},
                    {s->vectors[WORK_VELOCITY], &velocity});
    }
}

static void create_bulk(void *state) {
    spawn(state, NULL);
}

static void destroy_bulk(void *state) {
    const scene *s = state;
    weft_bulk_destroy(s->world, s->moving);
}

static void create_shuffled(void *state) {
    scene *s = state;
    spawn(s, s->entities);
    work_shuffle(s->entities, s->count, sizeof *s->entities);
}

static void destroy(void *state) {
    const scene *s = state;
    for (uint32_t i = 0; i < s->count; i++) weft_destroy(s->world, s->entities[i]);
}

// As many times as the case has units, going round the entities if they are fewer.
static void add_remove(void *state) {
    const scene *s = state;
    uint32_t total = (uint32_t)s->spec.units, count = total < s->count ? total : s->count;
    for (uint32_t done = 0; done < total; done += count) {
        for (uint32_t i = 0; i < count; i++)
            WEFT_SET(s->world, s->entities[i], s->health, &(int){WORK_HEALTH});
        for (uint32_t i = 0; i < count; i++) weft_remove(s->world, s->entities[i], s->health);
    }
}

static void *setup_toggle(const bench_case *spec) {
    scene *s = setup(spec);
    if (s) weft_bulk_set(s->world, s->moving, s->health, &(int){WORK_HEALTH}, sizeof(int));
    return s;
}

// On in odd steps, and off in even ones.
static void switch_rows(weft_batch *batch) {
    for (uint32_t row = 0; row < batch->count; row++)
        weft_batch_enable(batch, 0, row, batch->step % 2);
}

static void *setup_toggle_rows(const bench_case *spec) {
    scene *s = setup_toggle(spec);
    if (s)
        weft_system_add(s->world,
                        &(weft_system_desc){.terms = {WEFT_EVEN_DISABLED(WEFT_WRITE(s->health))},
                                            .each = switch_rows});
    return s;
}

static void toggle_rows(void *state) {
    const scene *s = state;
    for (int step = 0; step < 2; step++) weft_step(s->world, WORK_DT);
}

static void toggle_called(void *state) {
    const scene *s = state;
    for (uint32_t i = 0; i < s->count; i++) weft_enable(s->world, s->entities[i], s->health, true);
    for (uint32_t i = 0; i < s->count; i++) weft_enable(s->world, s->entities[i], s->health, false);
}

static void remove_bulk(void *state) {
    const scene *s = state;
    weft_bulk_remove(s->world, s->moving, s->health);
}

static void add_remove_bulk(void *state) {
    const scene *s = state;
    weft_bulk_set(s->world, s->moving, s->health, &(int){WORK_HEALTH}, sizeof(int));
    remove_bulk(state);
}

static void *setup_shuffled(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (s) create_shuffled(s);
    return s;
}

static void get_gathered(void *state) {
    scene *s = state;
    uint64_t sum = 0;
    for (uint32_t first = 0; first < s->count; first += GATHERED) {
        work_vec3 positions[GATHERED];
        uint32_t count = s->count - first < GATHERED ? s->count - first : GATHERED;
        weft_gather(s->world, s->entities + first, count, s->vectors[WORK_POSITION], positions,
                    sizeof *positions);
        for (uint32_t i = 0; i < count; i++) sum += (uint32_t)positions[i].x;
    }
    s->sum = sum;
}

static void get_called(void *state) {
    scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        const work_vec3 *position = weft_peek(s->world, s->entities[i], s->vectors[WORK_POSITION]);
        sum += (uint32_t)position->x;
    }
    s->sum = sum;
}

#ifndef BENCH_RELEASED
static void toggle_through(const scene *s, weft_accessor health) {
    const weft_entity *first = s->entities, *end = first + s->count;
    for (const weft_entity *at = first; at < end; at++) weft_accessor_enable(&health, *at, true);
    for (const weft_entity *at = first; at < end; at++) weft_accessor_enable(&health, *at, false);
}

static void get_through(scene *s, weft_accessor positions) {
    uint64_t sum = 0;
    for (const weft_entity *at = s->entities, *end = at + s->count; at < end; at++) {
        const work_vec3 *position = weft_accessor_peek(&positions, *at);
        if (position) sum += (uint32_t)position->x;
    }
    s->sum = sum;
}

static void toggle(void *state) {
    const scene *s = state;
    toggle_through(s, weft_accessor_open(s->world, s->health, sizeof(int)));
}

static void get_random(void *state) {
    scene *s = state;
    get_through(s, weft_accessor_open(s->world, s->vectors[WORK_POSITION], sizeof(work_vec3)));
}

static void toggle_in_system(weft_batch *batch) {
    toggle_through(batch->user, weft_lookup_accessor(batch, 0, sizeof(int)));
}

static void get_in_system(weft_batch *batch) {
    get_through(batch->user, weft_lookup_accessor(batch, 0, sizeof(work_vec3)));
}

static void *setup_lookups(const bench_case *spec) {
    bool toggles = work_is(spec, "toggle_in_system");
    scene *s = toggles ? setup_toggle(spec) : setup_shuffled(spec);
    if (!s) return NULL;
    weft_term term =
        toggles ? WEFT_WRITE_LOOKUP(s->health) : WEFT_READ_LOOKUP(s->vectors[WORK_POSITION]);
    weft_system_add(s->world,
                    &(weft_system_desc){.terms = {term},
                                        .once = toggles ? toggle_in_system : get_in_system,
                                        .user = s});
    return s;
}
#endif

static void remove_each(void *state) {
    const scene *s = state;
    for (uint32_t i = 0; i < s->count; i++) weft_remove(s->world, s->entities[i], s->health);
}

static void deferred(void *state) {
    const scene *s = state;
    weft_commands *commands = weft_world_commands(s->world);
    for (uint32_t i = 0; i < s->count; i++)
        WEFT_DEFER_SET(commands, s->entities[i], s->health, &(int){WORK_HEALTH});
    weft_flush(s->world);
}

static void count_up(weft_batch *batch) {
    work_count_up(WEFT_COLUMN(batch, float, 0), batch->count);
}

static void *setup_systems(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (s) s->counters = calloc(s->count, sizeof *s->counters);
    uint32_t rows = work_is(spec, "small_systems") ? WORK_SMALL_ROWS : FEW_ROWS;
    for (uint32_t i = 0; s && s->counters && i < s->count; i++) {
        s->counters[i] = numbered(s, "Counter", i, sizeof(float));
        weft_spawn(s->world, &(weft_spawn_desc){.count = rows, .with = {{s->counters[i]}}}, NULL);
        weft_system_add(
            s->world, &(weft_system_desc){.terms = {WEFT_WRITE(s->counters[i])}, .each = count_up});
    }
    return s;
}

static void frames(void *state) {
    const scene *s = state;
    for (int frame = 0; frame < WORK_FRAMES; frame++) weft_step(s->world, WORK_DT);
}

static void *setup_hierarchy(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (!s) return NULL;
    s->transforms = weft_transform_install(s->world, NULL);
    s->nodes = query_of(s, WEFT_WRITE(s->transforms.transform));
    for (uint32_t i = 0; i < s->count; i++) {
        work_local local = work_node(i);
        s->entities[i] = WEFT_CREATE(s->world, WEFT_VALUE(s->transforms.transform, &local),
                                     {s->transforms.matrix});
        if (i > 0) weft_set_parent(s->world, s->entities[i], s->entities[(i - 1) / WORK_FAN_OUT]);
    }
    return s;
}

// Iterating with write access marks every node as changed.
static void hierarchy(void *state) {
    const scene *s = state;
    for (weft_iter it = weft_query_iter(s->world, s->nodes); weft_iter_next(&it);) continue;
    weft_step(s->world, WORK_DT);
}

static uint64_t hierarchy_checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < s->count; i++)
        sum += work_matrix_sum(weft_peek(s->world, s->entities[i], s->transforms.matrix));
    return sum;
}

static void create_subsets(void *state) {
    scene *s = state;
    weft_component parts[SUBSET_PARTS];
    register_parts(s, parts, sizeof(float));
    for (uint32_t i = 0; i < s->count; i++) {
        weft_entity entity = create_subset(s, i, i + 1, 0, parts);
        if (s->entities) s->entities[i] = entity;
        // One edge each, to an archetype that is already there.
        weft_component lowest = parts[__builtin_ctz(i + 1)];
        weft_remove(s->world, entity, lowest);
        weft_add(s->world, entity, lowest);
    }
}

static void *setup_subsets(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (s) create_subsets(s);
    return s;
}

static const bench_trial trials[] = {
    {"iterate", setup_iterate, NULL, iterate, checksum, teardown},
    {"fragmented", setup_fragmented, NULL, iterate, checksum, teardown},
    {"chain", setup_chain, NULL, iterate, checksum, teardown},
    {"create", setup_empty, destroy_bulk, create, checksum, teardown},
    {"create_bulk", setup_empty, destroy_bulk, create_bulk, checksum, teardown},
    {"destroy", setup_empty, create_shuffled, destroy, checksum, teardown},
    {"destroy_bulk", setup_empty, create_bulk, destroy_bulk, checksum, teardown},
    {"add_remove", setup, NULL, add_remove, checksum, teardown},
#ifndef BENCH_RELEASED
    {"toggle", setup_toggle, NULL, toggle, checksum, teardown},
    {"toggle_in_system", setup_lookups, NULL, iterate, checksum, teardown},
    {"get_random", setup_shuffled, NULL, get_random, checksum, teardown},
    {"get_in_system", setup_lookups, NULL, iterate, checksum, teardown},
#else
    {"toggle", setup_toggle, NULL, toggle_called, checksum, teardown},
    {"get_random", setup_shuffled, NULL, get_called, checksum, teardown},
#endif
    {"toggle_called", setup_toggle, NULL, toggle_called, checksum, teardown},
    {"toggle_rows", setup_toggle_rows, NULL, toggle_rows, checksum, teardown},
    {"add_remove_bulk", setup, NULL, add_remove_bulk, checksum, teardown},
    {"get_called", setup_shuffled, NULL, get_called, checksum, teardown},
    {"get_gathered", setup_shuffled, NULL, get_gathered, checksum, teardown},
    {"deferred", setup, remove_each, deferred, checksum, teardown},
    {"small_systems", setup_systems, NULL, frames, checksum, teardown},
    {"hierarchy", setup_hierarchy, NULL, hierarchy, hierarchy_checksum, teardown},
    {"memory", setup_empty, NULL, create, checksum, teardown},
    {"archetype_memory", setup_empty, NULL, create_subsets, checksum, teardown},
    {"many_entities", setup, NULL, add_remove, checksum, teardown},
    {"many_systems", setup_systems, NULL, frames, checksum, teardown},
    {"many_archetypes", setup_subsets, NULL, add_remove, checksum, teardown},
};

FAMILY_TRIALS(basic, weft, trials);
