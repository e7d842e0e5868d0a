// The basic cases in flecs, with cached queries, bulk creation and its Parent storage.
#include "work.h"

#include <flecs.h>
#include <stdlib.h>

enum { DEEPEST = 16 };

typedef struct scene {
    bench_case spec;
    int32_t count;
    ecs_world_t *world;
    ecs_entity_t vectors[WORK_VECTORS], health, local, matrix, *counters;
    ecs_query_t *queries[WORK_LINKS];
    ecs_entity_t *entities;
    work_vec3 *start[WORK_VECTORS];
    uint64_t sum;
} scene;

static ecs_entity_t component(const scene *s, ecs_size_t size) {
    return ecs_component(s->world, {.type = {.size = size, .alignment = 4}});
}

static ecs_query_t *link_query(const scene *s, int to, int from) {
    return ecs_query(s->world, {.terms = {{s->vectors[to], .src.id = EcsSelf},
                                          {s->vectors[from], .src.id = EcsSelf, .inout = EcsIn}},
                                .cache_kind = EcsQueryCacheAuto});
}

static void *setup_empty(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->spec = *spec;
    s->count = (int32_t)spec->n;
    s->world = work_is(spec, "small_systems") ? ecs_init() : ecs_mini();
    for (int v = 0; v < WORK_VECTORS; v++) s->vectors[v] = component(s, sizeof(work_vec3));
    s->health = component(s, sizeof(int));
    if (spec->memory) return s;
    s->entities = calloc(spec->n, sizeof *s->entities);
    for (int v = 0; v < (work_is(spec, "chain") ? WORK_VECTORS : 2); v++)
        s->start[v] = work_start_array((uint32_t)s->count, v);
    return s;
}

static void teardown(void *state) {
    scene *s = state;
    ecs_fini(s->world);
    for (int v = 0; v < WORK_VECTORS; v++) free(s->start[v]);
    free(s->entities);
    free(s->counters);
    free(s);
}

static const ecs_entity_t *spawn(const scene *s) {
    void *data[WORK_VECTORS];
    ecs_bulk_desc_t desc = {.count = s->count, .data = data};
    for (int v = 0; v < WORK_VECTORS && s->start[v]; v++) {
        desc.ids[v] = s->vectors[v];
        data[v] = s->start[v];
    }
    return ecs_bulk_init(s->world, &desc);
}

static scene *populate(scene *s) {
    if (s) memcpy(s->entities, spawn(s), s->spec.n * sizeof *s->entities);
    return s;
}

static void *setup(const bench_case *spec) {
    scene *s = populate(setup_empty(spec));
    if (s && (work_is(spec, "iterate") || work_is(spec, "add_remove_bulk")))
        s->queries[0] = link_query(s, WORK_POSITION, WORK_VELOCITY);
    for (int i = 0; s && work_is(spec, "chain") && i < WORK_LINKS; i++)
        s->queries[i] = link_query(s, work_links[i].to, work_links[i].from);
    return s;
}

static uint64_t sum_of(const scene *s, ecs_entity_t id, size_t size) {
    uint64_t sum = 0;
    ecs_query_t *query = ecs_query(s->world, {.terms = {{id}}});
    bool sparse = ecs_has_id(s->world, id, EcsDontFragment);
    for (ecs_iter_t it = ecs_query_iter(s->world, query); ecs_query_next(&it);)
        sum += sparse ? (uint64_t)it.count
                      : work_sum(ecs_field_w_size(&it, size, 0), (size_t)it.count * size);
    ecs_query_fini(query);
    return sum;
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = s->sum + sum_of(s, s->vectors[WORK_POSITION], sizeof(work_vec3)) +
                   sum_of(s, s->health, sizeof(int));
    for (int32_t i = 0; s->counters && i < s->count; i++)
        sum += sum_of(s, s->counters[i], sizeof(float));
    return sum;
}

static void add_scaled(const scene *s, ecs_query_t *query, float rate) {
    for (ecs_iter_t it = ecs_query_iter(s->world, query); ecs_query_next(&it);)
        work_add_scaled(ecs_field(&it, work_vec3, 0), ecs_field(&it, work_vec3, 1), rate,
                        (uint32_t)it.count);
}

static void iterate(void *state) {
    const scene *s = state;
    for (uint32_t pass = 0; pass < work_passes(&s->spec); pass++)
        add_scaled(s, s->queries[0], WORK_DT);
}

static void chain(void *state) {
    const scene *s = state;
    for (int i = 0; i < WORK_LINKS; i++) add_scaled(s, s->queries[i], work_links[i].rate);
}

static ecs_table_t *moving_table(const scene *s) {
    ecs_table_t *table = ecs_table_add_id(s->world, NULL, s->vectors[WORK_POSITION]);
    return ecs_table_add_id(s->world, table, s->vectors[WORK_VELOCITY]);
}

static void create_in(const scene *s, ecs_table_t *table, int32_t index) {
    ecs_entity_t entity = ecs_new_w_table(s->world, table);
    for (int v = 0; v < 2; v++)
        *(work_vec3 *)ecs_get_mut_id(s->world, entity, s->vectors[v]) =
            work_start((uint32_t)index, v);
}

static void *setup_fragmented(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (!s) return NULL;
    ecs_entity_t tags[WORK_FRAGMENT_TAGS];
    for (int tag = 0; tag < WORK_FRAGMENT_TAGS; tag++) tags[tag] = ecs_new_low_id(s->world);
    for (int32_t i = 0; i < s->count; i++) {
        ecs_table_t *table = moving_table(s);
        for (int tag = 0; tag < WORK_FRAGMENT_TAGS; tag++)
            if (i >> tag & 1) table = ecs_table_add_id(s->world, table, tags[tag]);
        create_in(s, table, i);
    }
    s->queries[0] = link_query(s, WORK_POSITION, WORK_VELOCITY);
    return s;
}

static void create(void *state) {
    const scene *s = state;
    ecs_table_t *table = moving_table(s);
    for (int32_t i = 0; i < s->count; i++) create_in(s, table, i);
}

static void create_bulk(void *state) {
    spawn(state);
}

// One by one, so that the table keeps its memory warm.
static void clear(void *state) {
    const scene *s = state;
    const ecs_table_t *table = moving_table(s);
    for (int32_t count; (count = ecs_table_count(table)) > 0;)
        ecs_delete(s->world, ecs_table_entities(table)[count - 1]);
}

static void destroy_bulk(void *state) {
    const scene *s = state;
    ecs_delete_with(s->world, s->vectors[WORK_POSITION]);
}

static void create_shuffled(void *state) {
    scene *s = populate(state);
    if (s) work_shuffle(s->entities, (uint32_t)s->count, sizeof *s->entities);
}

static void *setup_shuffled(const bench_case *spec) {
    scene *s = setup_empty(spec);
    create_shuffled(s);
    return s;
}

static void destroy(void *state) {
    const scene *s = state;
    for (int32_t i = 0; i < s->count; i++) ecs_delete(s->world, s->entities[i]);
}

static void add_each(const scene *s) {
    for (int32_t i = 0; i < s->count; i++)
        ecs_set_id(s->world, s->entities[i], s->health, sizeof(int), &(int){WORK_HEALTH});
}

static void remove_each(void *state) {
    const scene *s = state;
    for (int32_t i = 0; i < s->count; i++) ecs_remove_id(s->world, s->entities[i], s->health);
}

static void add_remove(void *state) {
    add_each(state);
    remove_each(state);
}

static void *setup_sparse(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (s) ecs_add_id(s->world, s->health, EcsDontFragment);
    return populate(s);
}

static void *setup_toggle(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (!s) return NULL;
    ecs_add_id(s->world, s->health, EcsCanToggle);
    add_each(populate(s));
    return s;
}

static void toggle(void *state) {
    const scene *s = state;
    for (int32_t i = 0; i < s->count; i++) ecs_enable_id(s->world, s->entities[i], s->health, true);
    for (int32_t i = 0; i < s->count; i++)
        ecs_enable_id(s->world, s->entities[i], s->health, false);
}

// It has no add by query, so the entities come from a list that is already at hand.
static void add_remove_bulk(void *state) {
    const scene *s = state;
    add_each(s);
    ecs_remove_all(s->world, s->health);
}

static void get_random(void *state) {
    scene *s = state;
    uint64_t sum = 0;
    for (int32_t i = 0; i < s->count; i++) {
        const work_vec3 *position = ecs_get_id(s->world, s->entities[i], s->vectors[WORK_POSITION]);
        sum += (uint32_t)position->x;
    }
    s->sum = sum;
}

static void deferred(void *state) {
    const scene *s = state;
    ecs_defer_begin(s->world);
    add_each(s);
    ecs_defer_end(s->world);
}

static void count_up(ecs_iter_t *it) {
    work_count_up(ecs_field(it, float, 0), (uint32_t)it->count);
}

static void *setup_systems(const bench_case *spec) {
    static float zeroes[WORK_SMALL_ROWS];
    scene *s = setup_empty(spec);
    if (s) s->counters = calloc(spec->n, sizeof *s->counters);
    for (int32_t i = 0; s && s->counters && i < s->count; i++) {
        s->counters[i] = component(s, sizeof(float));
        ecs_bulk_init(s->world, &(ecs_bulk_desc_t){.count = WORK_SMALL_ROWS,
                                                   .ids = {s->counters[i]},
                                                   .data = (void *[]){zeroes}});
        ecs_system(s->world, {.phase = EcsOnUpdate,
                              .query.terms = {{s->counters[i], .src.id = EcsSelf}},
                              .callback = count_up,
                              .multi_threaded = spec->threads > 1});
    }
    if (s && spec->threads > 1) ecs_set_threads(s->world, (int32_t)spec->threads);
    return s;
}

static void frames(void *state) {
    const scene *s = state;
    for (int frame = 0; frame < WORK_FRAMES; frame++) ecs_progress(s->world, WORK_DT);
}

static void *setup_hierarchy(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (!s) return NULL;
    s->local = component(s, sizeof(work_local));
    s->matrix = component(s, sizeof(work_matrix));
    for (int32_t i = 0; i < s->count; i++) {
        work_local local = work_node((uint32_t)i);
        s->entities[i] = i ? ecs_new_w_parent(s->world, s->entities[(i - 1) / WORK_FAN_OUT], NULL)
                           : ecs_new(s->world);
        ecs_set_id(s->world, s->entities[i], s->local, sizeof local, &local);
        ecs_add_id(s->world, s->entities[i], s->matrix);
    }
    s->queries[0] = ecs_query(s->world, {.terms = {{s->matrix, .src.id = EcsSelf},
                                                   {s->local, .src.id = EcsSelf, .inout = EcsIn},
                                                   {ecs_id(EcsParent), .inout = EcsIn}},
                                         .group_by = EcsParentDepth,
                                         .cache_kind = EcsQueryCacheAuto});
    return s;
}

static void hierarchy(void *state) {
    const scene *s = state;
    work_compose(ecs_get_mut_id(s->world, s->entities[0], s->matrix), NULL,
                 ecs_get_id(s->world, s->entities[0], s->local));
    for (uint64_t depth = 1; depth < DEEPEST; depth++) {
        ecs_iter_t it = ecs_query_iter(s->world, s->queries[0]);
        ecs_iter_set_group(&it, depth);
        while (ecs_query_next(&it)) {
            work_matrix *matrices = ecs_field(&it, work_matrix, 0);
            const work_local *locals = ecs_field(&it, work_local, 1);
            const EcsParent *parents = ecs_field(&it, EcsParent, 2);
            for (int32_t i = 0; i < it.count; i++)
                work_compose(&matrices[i], ecs_get_id(s->world, parents[i].value, s->matrix),
                             &locals[i]);
        }
    }
}

static uint64_t hierarchy_checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (int32_t i = 0; i < s->count; i++)
        sum += work_matrix_sum(ecs_get_id(s->world, s->entities[i], s->matrix));
    return sum;
}

static const bench_trial trials[] = {
    {"iterate", setup, NULL, iterate, checksum, teardown},
    {"fragmented", setup_fragmented, NULL, iterate, checksum, teardown},
    {"chain", setup, NULL, chain, checksum, teardown},
    {"create", setup_empty, clear, create, checksum, teardown},
    {"create_bulk", setup_empty, clear, create_bulk, checksum, teardown},
    {"destroy", setup_empty, create_shuffled, destroy, checksum, teardown},
    {"destroy_bulk", setup_empty, create_bulk, destroy_bulk, checksum, teardown},
    {"add_remove", setup, NULL, add_remove, checksum, teardown},
    {"toggle", setup_toggle, NULL, toggle, checksum, teardown},
    {"toggle_called", setup_toggle, NULL, toggle, checksum, teardown},
    {"toggle_in_system", setup_toggle, NULL, toggle, checksum, teardown},
    {"toggle_rows", setup_toggle, NULL, toggle, checksum, teardown},
    {"toggle", setup_sparse, NULL, add_remove, checksum, teardown},
    {"toggle_called", setup_sparse, NULL, add_remove, checksum, teardown},
    {"toggle_in_system", setup_sparse, NULL, add_remove, checksum, teardown},
    {"toggle_rows", setup_sparse, NULL, add_remove, checksum, teardown},
    {"add_remove_bulk", setup, NULL, add_remove_bulk, checksum, teardown},
    {"get_random", setup_shuffled, NULL, get_random, checksum, teardown},
    {"get_called", setup_shuffled, NULL, get_random, checksum, teardown},
    {"get_in_system", setup_shuffled, NULL, get_random, checksum, teardown},
    {"get_gathered", setup_shuffled, NULL, get_random, checksum, teardown},
    {"deferred", setup, remove_each, deferred, checksum, teardown},
    {"small_systems", setup_systems, NULL, frames, checksum, teardown},
    {"hierarchy", setup_hierarchy, NULL, hierarchy, hierarchy_checksum, teardown},
    {"memory", setup_empty, NULL, create, checksum, teardown},
};

FAMILY_TRIALS(basic, flecs, trials);
