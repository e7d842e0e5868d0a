// The cases about links in flecs, with ordinary pairs and with DontFragment ones.
#include "links.h"

#include <flecs.h>
#include <stdlib.h>

typedef struct scene {
    bench_case spec;
    ecs_world_t *world;
    ecs_entity_t position, velocity, aims_at;
    ecs_query_t *query;
    ecs_entity_t sources[LINKS_SOURCES], targets[LINKS_TARGETS], wanted[LINKS_SOURCES];
    uint32_t round;
    uint64_t sum;
} scene;

static void spawn_targets(scene *s) {
    for (uint32_t t = 0; t < LINKS_TARGETS; t++) s->targets[t] = ecs_new(s->world);
}

static void choose_pairs(void *state) {
    scene *s = state;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++)
        s->wanted[i] = ecs_pair(s->aims_at, s->targets[links_target(i, s->round)]);
    s->round++;
}

static void add_pairs(void *state) {
    const scene *s = state;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++) ecs_add_id(s->world, s->sources[i], s->wanted[i]);
}

static scene *open_scene(const bench_case *spec, bool fragmenting) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->spec = *spec;
    s->world = ecs_mini();
    s->position = ecs_component(s->world, {.type = {sizeof(work_vec3), 4}});
    s->velocity = ecs_component(s->world, {.type = {sizeof(work_vec3), 4}});
    s->aims_at = ecs_new_w_id(s->world, EcsExclusive);
    if (!fragmenting) ecs_add_id(s->world, s->aims_at, EcsDontFragment);
    void *data[] = {work_start_array(LINKS_SOURCES, WORK_POSITION),
                    work_start_array(LINKS_SOURCES, WORK_VELOCITY)};
    ecs_bulk_desc_t desc = {
        .count = LINKS_SOURCES, .ids = {s->position, s->velocity}, .data = data};
    memcpy(s->sources, ecs_bulk_init(s->world, &desc), sizeof s->sources);
    free(data[0]);
    free(data[1]);
    spawn_targets(s);
    choose_pairs(s);
    add_pairs(s);
    if (work_is(spec, "link_iterate"))
        s->query = ecs_query(s->world, {.terms = {{s->position, .src.id = EcsSelf},
                                                  {s->velocity, .src.id = EcsSelf, .inout = EcsIn}},
                                        .cache_kind = EcsQueryCacheAuto});
    if (work_is(spec, "link_sources"))
        s->query =
            ecs_query(s->world, {.terms = {{ecs_pair(s->aims_at, EcsWildcard), .src.id = EcsSelf}},
                                 .cache_kind = EcsQueryCacheAuto});
    return s;
}

static void *setup_ordinary(const bench_case *spec) {
    return open_scene(spec, true);
}

static void *setup_sparse(const bench_case *spec) {
    return open_scene(spec, false);
}

static uint64_t sum_pairs(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++)
        sum +=
            links_term(i, ecs_get_target(s->world, s->sources[i], s->aims_at, 0) - s->targets[0]);
    return sum;
}

static void pair_with_new_targets(void *state) {
    scene *s = state;
    if (ecs_is_alive(s->world, s->targets[0])) return;
    spawn_targets(s);
    choose_pairs(s);
    add_pairs(s);
}

static void delete_targets(void *state) {
    const scene *s = state;
    for (uint32_t t = 0; t < LINKS_TARGETS; t++) ecs_delete(s->world, s->targets[t]);
}

static uint64_t count_unpaired(void *state) {
    const scene *s = state;
    uint64_t count = 0;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++)
        count += ecs_is_alive(s->world, s->sources[i]) &&
                 !ecs_get_target(s->world, s->sources[i], s->aims_at, 0);
    return count;
}

static void visit_by_target(void *state) {
    scene *s = state;
    s->sum = 0;
    for (uint32_t visit = 0; visit < LINKS_VISITS; visit++)
        for (uint32_t t = 0; t < LINKS_TARGETS; t++)
            for (ecs_iter_t it = ecs_children_w_rel(s->world, s->aims_at, s->targets[t]);
                 ecs_children_next(&it);)
                s->sum += links_visit(it.entities, (uint32_t)it.count, s->sources[0], t);
}

static void visit_by_query(void *state) {
    scene *s = state;
    s->sum = 0;
    for (uint32_t visit = 0; visit < LINKS_VISITS; visit++)
        for (ecs_iter_t it = ecs_query_iter(s->world, s->query); ecs_query_next(&it);)
            s->sum += links_visit(it.entities, (uint32_t)it.count, s->sources[0],
                                  ECS_PAIR_SECOND(it.ids[0]) - s->targets[0]);
}

static uint64_t visited_sum(void *state) {
    return ((const scene *)state)->sum;
}

static void iterate(void *state) {
    const scene *s = state;
    for (uint32_t pass = 0; pass < work_passes(&s->spec); pass++)
        for (ecs_iter_t it = ecs_query_iter(s->world, s->query); ecs_query_next(&it);)
            work_add_scaled(ecs_field(&it, work_vec3, 0), ecs_field(&it, work_vec3, 1), WORK_DT,
                            (uint32_t)it.count);
}

static uint64_t sum_positions(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++)
        sum += work_sum(ecs_get_id(s->world, s->sources[i], s->position), sizeof(work_vec3));
    return sum;
}

static void teardown(void *state) {
    scene *s = state;
    ecs_fini(s->world);
    free(s);
}

// clang-format off
#define BOTH_WAYS(name, ...) \
    {name, setup_ordinary, __VA_ARGS__, teardown}, {name, setup_sparse, __VA_ARGS__, teardown}
// clang-format on

static const bench_trial trials[] = {
    BOTH_WAYS("link_retarget", choose_pairs, add_pairs, sum_pairs),
    BOTH_WAYS("link_destroy_target", pair_with_new_targets, delete_targets, count_unpaired),
    BOTH_WAYS("link_sources", NULL, visit_by_target, visited_sum),
    {"link_sources", setup_ordinary, NULL, visit_by_query, visited_sum, teardown},
    BOTH_WAYS("link_iterate", NULL, iterate, sum_positions),
};

FAMILY_TRIALS(links, flecs, trials);
