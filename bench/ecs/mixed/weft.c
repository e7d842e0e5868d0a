// The cases of mixed.h in Weft, with the calls of its first release.
#include "mixed.h"

#include <stdlib.h>
#include <weft/weft.h>

typedef struct scene {
    uint32_t count;
    mixed_draw *draws;
    weft_world *world;
    weft_component parts[PART_COUNT];
    weft_entity *entities;
    mixed_roster roster;
} scene;

#define DESCRIBE(part) {#part, sizeof(mixed_##part)},
static const weft_component_desc descs[PART_COUNT] = {MIXED_PARTS(DESCRIBE)};

static void *setup_empty(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->count = (uint32_t)spec->n;
    s->draws = mixed_draws(spec);
    s->entities = calloc(s->count, sizeof *s->entities);
    s->roster = (mixed_roster){calloc(s->count, sizeof(mixed_post)), s->count, 0, spec->seed};
    s->world = weft_world_create(&(weft_world_desc){.threads = spec->threads});
    for (int part = 0; part < PART_COUNT; part++) {
        weft_component_desc desc = descs[part];
        if (part == PART_target)
            desc.fields[0] = (weft_field){.name = "entity", .scalar = WEFT_ENTITY};
        s->parts[part] = weft_component_add(s->world, &desc);
    }
    return s;
}

static void teardown(void *state) {
    scene *s = state;
    weft_world_destroy(s->world);
    free(s->draws);
    free(s->entities);
    free(s->roster.posts);
    free(s);
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (int part = 0; part < PART_COUNT; part++) {
        weft_query query =
            weft_query_create(s->world, &(weft_query_desc){.terms = {WEFT_READ(s->parts[part])}});
        size_t size = descs[part].size;
        for (weft_iter it = weft_query_iter(s->world, query); weft_iter_next(&it);)
            sum += mixed_sum(part, weft_batch_column(&it.batch, 0, size, false),
                             it.batch.count * size);
    }
    return sum;
}

// These two need `s` and `key`.
#define LOCAL(part) mixed_##part part = mixed_new_##part(key);
#define VALUE(part) WEFT_VALUE(s->parts[PART_##part], &(part)),

static void create(void *state) {
    const scene *s = state;
    for (uint32_t i = 0; i < s->count; i++) {
        uint32_t key = s->draws[i].key;
#define CREATE(kind)                                                                               \
    case KIND_##kind: {                                                                            \
        MIXED_##kind(LOCAL) s->entities[i] = WEFT_CREATE(s->world, MIXED_##kind(VALUE));           \
    } break;
        switch (s->draws[i].kind) {
            MIXED_KINDS(CREATE)
        default: break;
        }
    }
}

// Last first, as the peers do, so that ids come back in the same order.
static void clear(void *state) {
    const scene *s = state;
    for (uint32_t i = s->count; i-- > 0 && s->entities[i].id;)
        weft_destroy(s->world, s->entities[i]);
}

static void create_afresh(void *state) {
    clear(state);
    create(state);
}

static void deferred(void *state) {
    const scene *s = state;
    weft_commands *commands = weft_world_commands(s->world);
    for (const mixed_draw *draw = s->draws; draw < s->draws + s->count; draw++) {
        weft_entity entity = s->entities[draw->entity];
        uint32_t key = draw->key;
        if (draw->removes) {
            weft_defer_remove(commands, entity, s->parts[PART_burning + draw->status]);
            continue;
        }
#define SET(part)                                                                                  \
    case PART_##part: {                                                                            \
        LOCAL(part) WEFT_DEFER_SET(commands, entity, s->parts[PART_##part], &(part));              \
    } break;
        switch (PART_burning + draw->status) {
            MIXED_STATUSES(SET)
        default: break;
        }
    }
    weft_flush(s->world);
}

static void run_system(weft_batch *batch) {
    const mixed_system *system = batch->user;
    system->run(weft_batch_column(batch, 0, descs[system->writes].size, true),
                weft_batch_column(batch, 1, descs[system->reads].size, false), batch->count);
}

static void *setup_systems(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (!s) return NULL;
    create(s);
    for (const mixed_system *of = mixed_systems; of < mixed_systems + MIXED_SYSTEM_COUNT; of++)
        weft_system_add(s->world, &(weft_system_desc){.terms = {WEFT_WRITE(s->parts[of->writes]),
                                                                WEFT_READ(s->parts[of->reads])},
                                                      .each = run_system,
                                                      .user = (void *)of,
                                                      .row_pure = true});
    return s;
}

static void move_units(weft_batch *batch) {
    scene *s = batch->user;
    mixed_position *positions = WEFT_COLUMN(batch, mixed_position, 0);
    const mixed_velocity *velocities = WEFT_CONST_COLUMN(batch, mixed_velocity, 1);
    mixed_brain *brains = WEFT_COLUMN(batch, mixed_brain, 2);
    for (uint32_t i = 0, count = batch->count; i < count; i++) {
        mixed_move(&positions[i], &velocities[i]);
        mixed_enlist(&s->roster, &brains[i], batch->entities[i].id);
    }
}

static void spawn_unit(const scene *s, weft_commands *commands, uint32_t key, mixed_target aim) {
    MIXED_UNIT(LOCAL)
    target = aim;
    WEFT_DEFER_CREATE(commands, MIXED_UNIT(VALUE));
}

static void act(weft_batch *batch) {
    const scene *s = batch->user;
    const mixed_brain *brains = WEFT_CONST_COLUMN(batch, mixed_brain, 0);
    const mixed_position *positions = WEFT_CONST_COLUMN(batch, mixed_position, 1);
    mixed_velocity *velocities = WEFT_COLUMN(batch, mixed_velocity, 2);
    mixed_target *targets = WEFT_COLUMN(batch, mixed_target, 3);
    for (uint32_t i = 0, count = batch->count; i < count; i++) {
        weft_entity target = {targets[i].entity};
        mixed_action action = mixed_act(&s->roster, &brains[i], &positions[i],
                                        WEFT_CONST_LOOKUP(batch, mixed_position, 4, target),
                                        &velocities[i], &targets[i]);
        if (action.deed == MIXED_NOTHING) continue;
        if (action.deed == MIXED_SPAWN)
            spawn_unit(s, batch->commands, action.key, targets[i]);
        else if (action.deed == MIXED_DIE)
            weft_defer_destroy(batch->commands, batch->entities[i]);
        else
            WEFT_DEFER_SET(batch->commands, action.on_target ? target : batch->entities[i],
                           s->parts[PART_burning], &(mixed_burning){MIXED_STATUS_FRAMES});
    }
}

static void expire(weft_batch *batch) {
    const scene *s = batch->user;
    mixed_burning *burning = WEFT_COLUMN(batch, mixed_burning, 0);
    for (uint32_t i = 0, count = batch->count; i < count; i++)
        if (--burning[i].left == 0)
            weft_defer_remove(batch->commands, batch->entities[i], s->parts[PART_burning]);
}

// On one thread only, since batches write to the roster.
static void *setup_churn(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (!s) return NULL;
    create(s);
    const weft_component *parts = s->parts;
    const weft_system_desc systems[] = {
        {.terms = {WEFT_WRITE(parts[PART_position]), WEFT_READ(parts[PART_velocity]),
                   WEFT_WRITE(parts[PART_brain])},
         .each = move_units,
         .user = s},
        {.terms = {WEFT_WRITE(parts[PART_burning])}, .each = expire, .user = s},
        {.terms = {WEFT_READ(parts[PART_brain]), WEFT_READ(parts[PART_position]),
                   WEFT_WRITE(parts[PART_velocity]), WEFT_WRITE(parts[PART_target]),
                   WEFT_READ_LOOKUP(parts[PART_position])},
         .each = act,
         .user = s},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        weft_system_add(s->world, &systems[i]);
    return s;
}

static void frames(void *state) {
    scene *s = state;
    for (int frame = 0; frame < MIXED_FRAMES; frame++) {
        s->roster.frame++;
        weft_step(s->world, WORK_DT);
    }
}

static const bench_trial trials[] = {
    {"create_mixed", setup_empty, clear, create, checksum, teardown},
    {"deferred_mixed", setup_empty, create_afresh, deferred, checksum, teardown},
    {"deferred_wide", setup_empty, create_afresh, deferred, checksum, teardown},
    {"deferred_scattered", setup_empty, create_afresh, deferred, checksum, teardown},
    {"churn", setup_churn, NULL, frames, checksum, teardown},
    {"systems_mixed", setup_systems, NULL, frames, checksum, teardown},
};

FAMILY_TRIALS(mixed, weft, trials);
