// The cases of mixed.h in flecs, with cached queries and tables, and its own deferring.
#include "mixed.h"

#include <flecs.h>
#include <stdlib.h>

typedef struct scene {
    uint32_t count;
    mixed_draw *draws;
    ecs_world_t *world;
    ecs_entity_t parts[PART_COUNT], *entities;
    ecs_table_t *tables[KIND_COUNT];
    ecs_query_t *queries[MIXED_SYSTEM_COUNT];
    mixed_roster roster;
    struct birth {
        uint32_t key;
        mixed_target target;
    } * births; // a deferred creation would pass through a table for each component
    uint32_t birth_count;
} scene;

#define SIZE(part) sizeof(mixed_##part),
static const ecs_size_t sizes[PART_COUNT] = {MIXED_PARTS(SIZE)};

static void *setup_empty(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->count = (uint32_t)spec->n;
    s->draws = mixed_draws(spec);
    s->entities = calloc(s->count, sizeof *s->entities);
    s->births = calloc(s->count, sizeof *s->births);
    s->roster = (mixed_roster){calloc(s->count, sizeof(mixed_post)), s->count, 0, spec->seed};
    s->world = ecs_mini();
    for (int part = 0; part < PART_COUNT; part++)
        s->parts[part] = ecs_component(
            s->world, {.type = {.size = sizes[part], .alignment = part == PART_target ? 8 : 4}});
#define WIDEN(part) table = ecs_table_add_id(s->world, table, s->parts[PART_##part]);
#define TABLE(kind)                                                                                \
    table = NULL;                                                                                  \
    MIXED_##kind(WIDEN) s->tables[KIND_##kind] = table;
    ecs_table_t *table;
    MIXED_KINDS(TABLE)
    return s;
}

static void teardown(void *state) {
    scene *s = state;
    ecs_fini(s->world);
    free(s->draws);
    free(s->entities);
    free(s->births);
    free(s->roster.posts);
    free(s);
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (int part = 0; part < PART_COUNT; part++) {
        size_t size = (size_t)sizes[part];
        for (ecs_iter_t it = ecs_each_id(s->world, s->parts[part]); ecs_each_next(&it);)
            sum += mixed_sum(part, ecs_field_w_size(&it, size, 0), (size_t)it.count * size);
    }
    return sum;
}

#define CELL(part) (*(mixed_##part *)ecs_get_mut_id(s->world, entity, s->parts[PART_##part]))
#define WRITE(part) CELL(part) = mixed_new_##part(key);

static void create(void *state) {
    const scene *s = state;
    for (uint32_t i = 0; i < s->count; i++) {
        uint32_t key = s->draws[i].key;
        ecs_entity_t entity = s->entities[i] =
            ecs_new_w_table(s->world, s->tables[s->draws[i].kind]);
#define CREATE(kind)                                                                               \
    case KIND_##kind: MIXED_##kind(WRITE) break;
        switch (s->draws[i].kind) {
            MIXED_KINDS(CREATE)
        default: break;
        }
    }
}

// One by one, so that the tables keep their memory warm.
static void clear(void *state) {
    const scene *s = state;
    for (uint32_t i = s->count; i-- > 0 && s->entities[i];) ecs_delete(s->world, s->entities[i]);
}

static void create_afresh(void *state) {
    clear(state);
    create(state);
}

static void deferred(void *state) {
    const scene *s = state;
    ecs_defer_begin(s->world);
    for (const mixed_draw *draw = s->draws; draw < s->draws + s->count; draw++) {
        ecs_entity_t entity = s->entities[draw->entity];
        if (draw->removes) {
            ecs_remove_id(s->world, entity, s->parts[PART_burning + draw->status]);
            continue;
        }
#define SET(part)                                                                                  \
    case PART_##part: {                                                                            \
        mixed_##part value = mixed_new_##part(draw->key);                                          \
        ecs_set_id(s->world, entity, s->parts[PART_##part], sizeof value, &value);                 \
    } break;
        switch (PART_burning + draw->status) {
            MIXED_STATUSES(SET)
        default: break;
        }
    }
    ecs_defer_end(s->world);
}

static ecs_query_t *query_of(const scene *s, const int *parts, int count) {
    ecs_query_desc_t desc = {.cache_kind = EcsQueryCacheAuto};
    for (int i = 0; i < count; i++)
        desc.terms[i] = (ecs_term_t){s->parts[parts[i]], .src.id = EcsSelf};
    return ecs_query_init(s->world, &desc);
}

static void *setup_systems(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (!s) return NULL;
    create(s);
    for (int i = 0; i < MIXED_SYSTEM_COUNT; i++)
        s->queries[i] = query_of(s, (int[]){mixed_systems[i].writes, mixed_systems[i].reads}, 2);
    return s;
}

static void systems(void *state) {
    const scene *s = state;
    for (int frame = 0; frame < MIXED_FRAMES; frame++)
        for (int i = 0; i < MIXED_SYSTEM_COUNT; i++) {
            const mixed_system *of = &mixed_systems[i];
            for (ecs_iter_t it = ecs_query_iter(s->world, s->queries[i]); ecs_query_next(&it);)
                of->run(ecs_field_w_size(&it, (size_t)sizes[of->writes], 0),
                        ecs_field_w_size(&it, (size_t)sizes[of->reads], 1), (uint32_t)it.count);
        }
}

static void *setup_churn(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (!s) return NULL;
    create(s);
    s->queries[0] = query_of(s, (int[]){PART_position, PART_velocity, PART_brain, PART_target}, 4);
    s->queries[1] = query_of(s, (int[]){PART_burning}, 1);
    return s;
}

static void move_units(scene *s, const ecs_iter_t *it) {
    mixed_position *positions = ecs_field(it, mixed_position, 0);
    const mixed_velocity *velocities = ecs_field(it, mixed_velocity, 1);
    mixed_brain *brains = ecs_field(it, mixed_brain, 2);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        mixed_move(&positions[i], &velocities[i]);
        mixed_enlist(&s->roster, &brains[i], it->entities[i]);
    }
}

static void act(scene *s, const ecs_iter_t *it) {
    const mixed_position *positions = ecs_field(it, mixed_position, 0);
    mixed_velocity *velocities = ecs_field(it, mixed_velocity, 1);
    const mixed_brain *brains = ecs_field(it, mixed_brain, 2);
    mixed_target *targets = ecs_field(it, mixed_target, 3);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        ecs_entity_t target = targets[i].entity;
        const mixed_position *aim = target && ecs_is_alive(s->world, target)
                                        ? ecs_get_id(s->world, target, s->parts[PART_position])
                                        : NULL;
        mixed_action action =
            mixed_act(&s->roster, &brains[i], &positions[i], aim, &velocities[i], &targets[i]);
        if (action.deed == MIXED_NOTHING) continue;
        if (action.deed == MIXED_SPAWN)
            s->births[s->birth_count++] = (struct birth){action.key, targets[i]};
        else if (action.deed == MIXED_DIE)
            ecs_delete(s->world, it->entities[i]);
        else
            ecs_set_id(s->world, action.on_target ? target : it->entities[i],
                       s->parts[PART_burning], sizeof(mixed_burning),
                       &(mixed_burning){MIXED_STATUS_FRAMES});
    }
}

static void expire(const scene *s, const ecs_iter_t *it) {
    mixed_burning *burning = ecs_field(it, mixed_burning, 0);
    for (int32_t i = 0, count = it->count; i < count; i++)
        if (--burning[i].left == 0)
            ecs_remove_id(s->world, it->entities[i], s->parts[PART_burning]);
}

// Removals are made before the units act: a deferred set of a value that is there is not queued.
static void churn(void *state) {
    scene *s = state;
    for (int frame = 0; frame < MIXED_FRAMES; frame++) {
        s->roster.frame++;
        for (ecs_iter_t it = ecs_query_iter(s->world, s->queries[0]); ecs_query_next(&it);)
            move_units(s, &it);
        ecs_defer_begin(s->world);
        for (ecs_iter_t it = ecs_query_iter(s->world, s->queries[1]); ecs_query_next(&it);)
            expire(s, &it);
        ecs_defer_end(s->world);
        ecs_defer_begin(s->world);
        for (ecs_iter_t it = ecs_query_iter(s->world, s->queries[0]); ecs_query_next(&it);)
            act(s, &it);
        ecs_defer_end(s->world);
        for (uint32_t i = 0; i < s->birth_count; i++) {
            uint32_t key = s->births[i].key;
            ecs_entity_t entity = ecs_new_w_table(s->world, s->tables[KIND_UNIT]);
            MIXED_UNIT(WRITE)
            CELL(target) = s->births[i].target;
        }
        s->birth_count = 0;
    }
}

static const bench_trial trials[] = {
    {"create_mixed", setup_empty, clear, create, checksum, teardown},
    {"deferred_mixed", setup_empty, create_afresh, deferred, checksum, teardown},
    {"deferred_wide", setup_empty, create_afresh, deferred, checksum, teardown},
    {"deferred_scattered", setup_empty, create_afresh, deferred, checksum, teardown},
    {"churn", setup_churn, NULL, churn, checksum, teardown},
    {"systems_mixed", setup_systems, NULL, systems, checksum, teardown},
};

FAMILY_TRIALS(mixed, flecs, trials);
