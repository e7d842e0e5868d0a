// The cases about links in Weft, through its public API.
#include "links.h"

#ifdef BENCH_RELEASED
FAMILY_NO_TRIALS(links, weft);
#else

#include <stdlib.h>
#include <weft/link.h>
#include <weft/weft.h>

typedef struct scene {
    bench_case spec;
    weft_world *world;
    weft_component position, velocity, goal;
    weft_link link;
    weft_query query;
    weft_entity sources[LINKS_SOURCES], targets[LINKS_TARGETS], wanted[LINKS_SOURCES];
    links_pairs pairs;
    uint32_t round;
    uint64_t sum;
} scene;

static void spawn_targets(scene *s) {
    weft_spawn(s->world, &(weft_spawn_desc){LINKS_TARGETS, .with = {{s->goal}}}, s->targets);
}

static void open_world(scene *s, bool many) {
    s->world = weft_world_create(&(weft_world_desc){.threads = s->spec.threads});
    s->position =
        weft_component_add(s->world, &(weft_component_desc){"Position", sizeof(work_vec3)});
    s->velocity =
        weft_component_add(s->world, &(weft_component_desc){"Velocity", sizeof(work_vec3)});
    s->goal = WEFT_TAG(s->world, Goal);
    s->link = weft_link_add(s->world, &(weft_link_desc){"AimsAt", .many = many});
    work_vec3 *positions = work_start_array(LINKS_SOURCES, WORK_POSITION);
    work_vec3 *velocities = work_start_array(LINKS_SOURCES, WORK_VELOCITY);
    weft_spawn(
        s->world,
        &(weft_spawn_desc){LINKS_SOURCES, .with = {{s->position, positions, .per_entity = true},
                                                   {s->velocity, velocities, .per_entity = true}}},
        s->sources);
    free(positions);
    free(velocities);
    spawn_targets(s);
}

static void choose_targets(void *state) {
    scene *s = state;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++)
        s->wanted[i] = s->targets[links_target(i, s->round)];
    s->round++;
}

static void retarget(void *state) {
    const scene *s = state;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++)
        weft_set_link(s->world, s->sources[i], s->link, s->wanted[i], NULL, 0);
}

static void move(weft_batch *batch) {
    work_add_scaled(WEFT_COLUMN(batch, work_vec3, 0), WEFT_CONST_COLUMN(batch, work_vec3, 1),
                    WORK_DT, batch->count);
}

static void *setup(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->spec = *spec;
    open_world(s, false);
    choose_targets(s);
    retarget(s);
    s->query = weft_query_create(s->world,
                                 &(weft_query_desc){{WEFT_SOURCES(s->link), WEFT_WITH(s->goal)}});
    weft_term linked = work_is(spec, "link_filter") ? WEFT_HAS_TARGET(s->link) : (weft_term){0};
    weft_system_add(s->world,
                    &(weft_system_desc){"move",
                                        {WEFT_WRITE(s->position), WEFT_READ(s->velocity), linked},
                                        .each = move});
    return s;
}

static uint64_t sum_links(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (uint32_t t = 0; t < LINKS_TARGETS; t++) {
        weft_links links = weft_link_peek(s->world, s->targets[t], s->link, WEFT_TO_SOURCES);
        for (uint32_t i = 0; i < links.count; i++)
            sum += links_term((uint32_t)links.entities[i].id, t);
    }
    return sum;
}

static void link_to_new_targets(void *state) {
    scene *s = state;
    if (weft_alive(s->world, s->targets[0])) return;
    spawn_targets(s);
    choose_targets(s);
    retarget(s);
}

static void destroy_targets(void *state) {
    const scene *s = state;
    for (uint32_t t = 0; t < LINKS_TARGETS; t++) weft_destroy(s->world, s->targets[t]);
}

static uint64_t count_unlinked(void *state) {
    const scene *s = state;
    uint64_t count = 0;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++)
        count += weft_alive(s->world, s->sources[i]) &&
                 weft_link_peek(s->world, s->sources[i], s->link, WEFT_TO_TARGETS).count == 0;
    return count;
}

static void visit_sources(void *state) {
    scene *s = state;
    uint64_t sum = 0, first_source = s->sources[0].id, first_target = s->targets[0].id;
    for (uint32_t visit = 0; visit < LINKS_VISITS; visit++)
        for (weft_iter it = weft_query_iter(s->world, s->query); weft_iter_next(&it);) {
            weft_links links[WEFT_CHUNK_ROWS];
            weft_batch_gather_links(&it.batch, 0, it.batch.entities, it.batch.count, links);
            for (uint32_t row = 0; row < it.batch.count; row++)
                sum += links_visit((const uint64_t *)links[row].entities, links[row].count,
                                   first_source, it.batch.entities[row].id - first_target);
        }
    s->sum = sum;
}

static uint64_t last_sum(void *state) {
    return ((const scene *)state)->sum;
}

static void iterate(void *state) {
    const scene *s = state;
    for (uint32_t pass = 0; pass < work_passes(&s->spec); pass++) weft_step(s->world, WORK_DT);
}

static uint64_t sum_positions(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < LINKS_SOURCES; i++)
        sum += work_sum(weft_peek(s->world, s->sources[i], s->position), sizeof(work_vec3));
    return sum;
}

static void *setup_pairs(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->spec = *spec;
    s->pairs = links_pairs_make(spec);
    return s;
}

static void start_afresh(void *state) {
    scene *s = state;
    weft_world_destroy(s->world);
    open_world(s, true);
}

static void build(void *state) {
    scene *s = state;
    weft_bulk_link(s->world, s->link,
                   &(weft_bulk_link_desc){(uint32_t)s->pairs.count, (weft_entity *)s->pairs.sources,
                                          (weft_entity *)s->pairs.targets});
    if (s->spec.memory) links_pairs_free(&s->pairs);
}

static void teardown(void *state) {
    scene *s = state;
    weft_world_destroy(s->world);
    links_pairs_free(&s->pairs);
    free(s);
}

static const bench_trial trials[] = {
    {"link_retarget", setup, choose_targets, retarget, sum_links, teardown},
    {"link_destroy_target", setup, link_to_new_targets, destroy_targets, count_unlinked, teardown},
    {"link_sources", setup, NULL, visit_sources, last_sum, teardown},
    {"link_iterate", setup, NULL, iterate, sum_positions, teardown},
    {"link_filter", setup, NULL, iterate, sum_positions, teardown},
    {"link_build", setup_pairs, start_afresh, build, sum_links, teardown},
    {"link_build_shuffled", setup_pairs, start_afresh, build, sum_links, teardown},
};

FAMILY_TRIALS(links, weft, trials);
#endif
