// Filling, changing and reading the world that uses every feature.
#include "support/full_world.h"
#include "support/stress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/lattice.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        weft_status tried = (call);                                                                \
        if (tried != WEFT_OK) return tried;                                                        \
    } while (0)

enum { CHANGES_PER_STEP = 6, MOST_EMBERS = 2 * WEFT_CHUNK_ROWS + 200 };

// Null if the lot falls on a prefab, or if there is no entity.
static weft_entity pick(full_world *scene, uint64_t *random) {
    uint32_t count = weft_query_count(scene->world, scene->everyone);
    uint32_t place = count > 0 ? stress_below(random, count) : 0;
    for (weft_iter it = weft_query_iter(scene->world, scene->everyone); weft_iter_next(&it);) {
        if (place >= it.batch.first + it.batch.count) continue;
        weft_entity entity = it.batch.entities[place - it.batch.first];
        return weft_has(scene->world, entity, WEFT_PREFAB) ? WEFT_NO_ENTITY : entity;
    }
    return WEFT_NO_ENTITY;
}

static weft_status set_label(full_world *scene, weft_entity entity, uint32_t number) {
    char text[32];
    (void)snprintf(text, sizeof text, "label %u", number);
    FullLabel label = {text};
    return entity.id ? WEFT_SET(scene->world, entity, scene->label, &label)
                     : weft_singleton_set(scene->world, scene->label, &label, sizeof label);
}

static weft_status make_prefab(full_world *s) {
    weft_entity root, child;
    TRY(weft_spawn(
        s->world,
        &(weft_spawn_desc){
            1, .with = {{WEFT_PREFAB}, {s->position}, {s->label}, {s->health}, {s->trail}}},
        &root));
    TRY(weft_spawn(
        s->world,
        &(weft_spawn_desc){
            1, .parent = root,
            .with = {{WEFT_PREFAB}, {s->handle}, {s->stats, &(FullStats){1, 0.5, root}}}},
        &child));
    TRY(weft_set_link(s->world, child, s->knows, root, &(FullTrail){child, 1}, 0));
    s->ledger.prefab = root;
    TRY(weft_name_set(s->world, root, "kit"));
    return weft_name_set(s->world, child, "a part whose name is on the heap");
}

weft_status full_world_populate(full_world *s, uint64_t seed, uint32_t count) {
    weft_world *world = s->world;
    TRY(make_prefab(s));
    TRY(set_label(s, WEFT_NO_ENTITY, 0));
    TRY(weft_lattice_set(world, s->stats, &(weft_lattice_desc){{3, 10}}));
    TRY(weft_spawn(world,
                   &(weft_spawn_desc){count / 2, .with = {{s->position},
                                                          {s->velocity},
                                                          {s->team, &(FullTeam){0, 1}},
                                                          {s->health},
                                                          {s->trail},
                                                          {s->handle}}},
                   NULL));
    TRY(weft_spawn(
        world,
        &(weft_spawn_desc){count / 8, .with = {{s->position}, {s->block}, {s->marked}, {s->label}}},
        NULL));
    TRY(weft_spawn(world, &(weft_spawn_desc){count / 16, s->ledger.prefab}, NULL));
    for (uint32_t i = 0; i < count / 4; i++) {
        FullStats stats = {(uint8_t)i, i, pick(s, &seed)};
        FullTeam team = {(uint16_t)(i % 3), 1};
        TRY(weft_spawn(
            world,
            &(weft_spawn_desc){1, .with = {{s->stats, &stats},
                                           {s->team, &team},
                                           {s->position, &(FullPosition){(float)i, 1, 2}}}},
            NULL));
    }
    for (uint32_t i = 0; i < 4; i++) TRY(full_world_meddle(s, seed + i));
    return WEFT_OK;
}

static weft_status set_trail(full_world *s, weft_entity entity, uint64_t *random) {
    FullTrail items[9];
    uint32_t count = stress_below(random, 10);
    for (uint32_t i = 0; i < count; i++) items[i] = (FullTrail){entity, stress_below(random, 99)};
    return weft_set(s->world, entity, s->trail, items, count * sizeof items[0]);
}

static weft_status change_links(full_world *s, weft_entity entity, weft_entity other, uint32_t n) {
    if (!other.id || n % 8 == 0) return weft_remove_link(s->world, entity, s->knows, other);
    if (n % 8 == 1) return weft_set_link(s->world, entity, s->owned_by, other, NULL, 0);
    return weft_set_link(s->world, entity, s->knows, other, &(FullTrail){entity, n}, 0);
}

static weft_status change_entity(full_world *s, weft_entity entity, uint64_t *random) {
    weft_world *world = s->world;
    weft_component any[] = {s->position, s->velocity, s->stats,  s->block,  s->health,    s->team,
                            s->trail,    s->label,    s->handle, s->marked, WEFT_DISABLED};
    weft_component component = any[stress_below(random, sizeof any / sizeof any[0])];
    weft_component switched = stress_below(random, 2) ? s->health : s->marked;
    weft_entity other = pick(s, random);
    uint32_t n = stress_below(random, 1000);
    TRY(change_links(s, entity, other, n));
    switch (stress_below(random, 12)) {
    case 0: return weft_destroy(world, entity);
    case 1: return weft_add(world, entity, component);
    case 2: return weft_remove(world, entity, component);
    case 3: return WEFT_SET(world, entity, s->team, &(FullTeam){(uint16_t)(n % 6), 1});
    case 4: return WEFT_SET(world, entity, s->velocity, &(FullVelocity){{(float)n, 1}, (uint8_t)n});
    case 5: return WEFT_SET(world, entity, s->stats, &(FullStats){(uint8_t)n, n, other});
    case 6: return WEFT_SET(world, entity, s->block, &(FullBlock){{[31] = n}});
    case 7: return set_label(s, entity, n);
    case 8: return set_trail(s, entity, random);
    case 9:
        if (!weft_has(world, entity, switched)) return weft_add(world, entity, switched);
        return weft_enable(world, entity, switched, !weft_enabled(world, entity, switched));
    case 10:
        if (other.id == entity.id || weft_list_children(world, entity, NULL, 0) > 0)
            other = WEFT_NO_ENTITY;
        return weft_set_parent(world, entity, other);
    default:
        return weft_send(world, &(weft_message){s->hits, &(FullHit){other, 3}, .target = entity});
    }
}

static weft_status change_world(full_world *s, uint64_t *random) {
    weft_world *world = s->world;
    weft_system systems[] = {s->move, s->fight, s->suffer, s->watch, s->read_news};
    uint32_t n = stress_below(random, 1200);
    switch (stress_below(random, 12)) {
    case 0:
    case 1:
        if (weft_query_count(world, s->embers) + n > MOST_EMBERS)
            return weft_bulk_destroy(world, s->embers);
        return weft_spawn(world, &(weft_spawn_desc){n, .with = {{s->ember}, {s->position}}}, NULL);
    case 2: return weft_bulk_add(world, s->embers, n % 2 ? s->handle : s->marked);
    case 3: return weft_bulk_remove(world, s->embers, n % 2 ? s->handle : s->marked);
    case 4:
        return n % 2 ? weft_bulk_add(world, s->home_team, s->marked)
                     : weft_bulk_remove(world, s->home_team, s->marked);
    case 5: return weft_spawn(world, &(weft_spawn_desc){n % 4, s->ledger.prefab}, NULL);
    case 6:
    case 7: return weft_system_enable(world, systems[n % 5], n % 3 != 0);
    case 8: return set_label(s, WEFT_NO_ENTITY, n);
    case 9: return weft_singleton_set(world, s->position, &(FullPosition){(float)n}, 0);
    case 10: return weft_send(world, &(weft_message){s->news, &(FullNews){n}});
    default: return n % 4 == 0 ? weft_world_shrink(world) : WEFT_OK;
    }
}

// It has a stream of its own. Between them the shapes have one page, and a part of a second.
static weft_status change_lattice(full_world *s, uint64_t random) {
    uint32_t n = stress_below(&random, 1000);
    weft_cells cells;
    if (n % 16 == 0)
        return weft_lattice_set(s->world, s->stats,
                                &(weft_lattice_desc){{n % 32 ? 35 : 3, 10, 3}, {true}});
    TRY(weft_lattice_open(s->world, s->stats, sizeof(FullStats), true, &cells));
    FullStats *cell = WEFT_CELL(&cells, FullStats, stress_below(&random, cells.count));
    cell->score += n;
    cell->rival = pick(s, &random);
    return WEFT_OK;
}

weft_status full_world_meddle(full_world *scene, uint64_t seed) {
    for (uint32_t i = stress_below(&seed, CHANGES_PER_STEP + 1); i > 0; i--) {
        weft_entity entity = pick(scene, &seed);
        if (entity.id) TRY(change_entity(scene, entity, &seed));
    }
    if (scene->ledger.prefab.id) TRY(change_lattice(scene, ~seed));
    return change_world(scene, &seed);
}

weft_status full_world_step(full_world *scene, uint64_t seed) {
    seed = stress_random(&seed) + weft_world_inspect(scene->world).step;
    seed = stress_random(&seed);
    TRY(full_world_meddle(scene, seed));
    return weft_step(scene->world, (float)(seed % 5) / 120);
}

static void take(uint64_t *sum, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) *sum = (*sum ^ ((const uint8_t *)data)[i]) * 0x100000001B3ULL;
}

static void take_struct(uint64_t *sum, const weft_component_desc *desc, const void *value) {
    if (desc->hooks.hash) {
        const char *text = ((const FullLabel *)value)->text;
        take(sum, text, strlen(text));
    } else if (desc->field_count == 0) {
        take(sum, value, desc->size);
    }
    for (const weft_field *field = desc->field_list;
         field && field < desc->field_list + desc->field_count; field++)
        take(sum, (const char *)value + field->offset,
             WEFT_SCALAR_SIZE(field->scalar) * field->count);
}

static void take_component(uint64_t *sum, weft_world *world, weft_entity entity,
                           weft_component component) {
    bool flags[] = {weft_has(world, entity, component), weft_enabled(world, entity, component)};
    take(sum, flags, sizeof flags);
    weft_component_desc desc;
    if (!flags[0] || weft_component_inspect(world, component, &desc) || desc.transient ||
        desc.size == 0)
        return;
    FullBlock largest;
    weft_span span = {&largest, 1};
    if (desc.kind == WEFT_KIND_BUFFER)
        span = weft_buffer_peek(world, entity, component, 0);
    else if (weft_get(world, entity, component, &largest, 0) != WEFT_OK)
        abort();
    for (size_t i = 0; i < span.count; i++)
        take_struct(sum, &desc, (const char *)span.data + i * desc.size);
}

static void take_links(uint64_t *sum, const full_world *s, weft_entity entity) {
    const weft_link kinds[] = {s->knows, s->owned_by, s->hit_by};
    for (uint32_t i = 0; i < 6; i++) {
        weft_links links = weft_link_peek(s->world, entity, kinds[i / 2], (weft_direction)(i % 2));
        take(sum, links.entities, links.count * sizeof(weft_entity));
        for (uint32_t k = 0; links.values && k < links.count; k++)
            take(sum, (const FullTrail *)links.values + k,
                 offsetof(FullTrail, step) + sizeof(uint32_t));
    }
}

uint64_t full_world_checksum(full_world *s) {
    weft_component all[] = {s->position, s->velocity, s->stats,      s->block,    s->health,
                            s->team,     s->trail,    s->label,      s->handle,   s->marked,
                            s->ember,    WEFT_PREFAB, WEFT_DISABLED, WEFT_PARENT, WEFT_CHILDREN};
    uint64_t sum = weft_world_inspect(s->world).step;
    for (weft_iter it = weft_query_iter(s->world, s->everyone); weft_iter_next(&it);)
        for (uint32_t row = 0; row < it.batch.count; row++) {
            take(&sum, &it.batch.entities[row], sizeof(weft_entity));
            take_links(&sum, s, it.batch.entities[row]);
            for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
                take_component(&sum, s->world, it.batch.entities[row], all[i]);
        }
    FullCensus census;
    FullLabel title;
    if (weft_singleton_get(s->world, s->census, &census, sizeof census) == WEFT_OK)
        take(&sum, &census, sizeof census);
    if (s->ledger.prefab.id &&
        weft_singleton_get(s->world, s->label, &title, sizeof title) == WEFT_OK)
        take(&sum, title.text, strlen(title.text));
    weft_cells cells = {0};
    weft_component_desc stats;
    if (s->ledger.prefab.id && !weft_component_inspect(s->world, s->stats, &stats))
        weft_lattice_open(s->world, s->stats, sizeof(FullStats), false, &cells);
    for (uint32_t i = 0; i < cells.count; i++)
        take_struct(&sum, &stats, (const FullStats *)cells.values + i);
    take(&sum, &s->ledger, sizeof s->ledger);
    take(&sum, s->history.items, s->history.count * sizeof(uint32_t));
    return sum;
}
