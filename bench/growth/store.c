// Families of direct changes, commands, queries, hierarchy, prefabs and shrinking.
#include "growth.h"

#include <stdio.h>

enum { K = 1000, SUBSET_TAGS = 16, WAVES = 32, LARGE_BYTES = 256, PREFAB_PARTS = 4 };

void growth_populate(growth_scene *s) {
    weft_spawn(s->world, &(weft_spawn_desc){.count = s->n, .with = {{s->position}}}, s->entities);
}

weft_component growth_add_tag(growth_scene *s, uint32_t number) {
    char name[32];
    (void)snprintf(name, sizeof name, "Tag%u", number);
    return weft_component_add(s->world, &(weft_component_desc){name});
}

void growth_fragment(growth_scene *s) {
    s->other = WEFT_COMPONENT(s->world, uint32_t, .kind = WEFT_KIND_SHARED);
    for (uint32_t i = 0; i < s->n; i++)
        s->entities[i] = WEFT_CREATE(s->world, {s->position}, {s->other, &i});
}

static void create(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++) WEFT_CREATE(s->world, {s->position});
}

static void destroy(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++) weft_destroy(s->world, s->entities[i]);
}

static void add_remove(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++) weft_add(s->world, s->entities[i], s->tag);
    for (uint32_t i = 0; i < s->n; i++) weft_remove(s->world, s->entities[i], s->tag);
}

static void change_in_bulk(growth_scene *s) {
    weft_bulk_add(s->world, s->placed, s->tag);
    weft_bulk_set(s->world, s->placed, s->position, &(growth_vec3){1}, 0);
    weft_bulk_remove(s->world, s->placed, s->tag);
    weft_bulk_destroy(s->world, s->placed);
}

static void play_commands(growth_scene *s) {
    weft_commands *commands = weft_world_commands(s->world);
    for (uint32_t i = 0; i < s->n; i++) {
        weft_entity born = WEFT_DEFER_CREATE(commands, {s->position});
        weft_defer_add(commands, born, s->tag);
        weft_defer_destroy(commands, s->entities[i]);
    }
    weft_flush(s->world);
}

static void spawn_and_keep(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)value;
    const growth_scene *s = user;
    *(weft_entity *)weft_edit(world, entity, s->link) = weft_create(world, NULL, 0);
}

static void observe_links(growth_scene *s) {
    s->link = WEFT_COMPONENT(s->world, weft_entity, .fields = {{"to", WEFT_ENTITY}},
                             .on_add = spawn_and_keep, .user = s);
}

static void create_observed(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++) WEFT_CREATE(s->world, {s->link});
}

static void register_tags(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++) growth_add_tag(s, i);
}

// Each subset of the tags is an archetype.
static void make_archetypes(growth_scene *s, bool emptied) {
    weft_component tags[SUBSET_TAGS];
    for (uint32_t i = 0; i < SUBSET_TAGS; i++) tags[i] = growth_add_tag(s, i);
    for (uint32_t subset = 0; subset < s->n; subset++) {
        weft_value values[1 + SUBSET_TAGS] = {{s->position}};
        uint32_t count = 1;
        for (uint32_t i = 0; i < SUBSET_TAGS; i++)
            if (subset >> i & 1) values[count++].component = tags[i];
        weft_entity entity = weft_create(s->world, values, count);
        if (emptied) weft_destroy(s->world, entity);
    }
}

static void fill_archetypes(growth_scene *s) {
    make_archetypes(s, false);
}

static void leave_archetypes(growth_scene *s) {
    make_archetypes(s, true);
}

static void iterate(growth_scene *s) {
    for (weft_iter it = weft_query_iter(s->world, s->placed); weft_iter_next(&it);) {
        const growth_vec3 *at = WEFT_CONST_COLUMN(&it.batch, growth_vec3, 0);
        for (uint32_t row = 0; row < it.batch.count; row++) s->sum += at[row].x == 0;
    }
}

static void populate_and_query(growth_scene *s) {
    growth_populate(s);
    iterate(s);
}

static void fragment_and_query(growth_scene *s) {
    growth_fragment(s);
    iterate(s);
}

// Asking for the first batch brings the query up to date, and visits nothing else.
static void query_after_changes(growth_scene *s) {
    for (uint32_t i = 0; i < GROWTH_REPEATS; i++) {
        (i % 2 ? weft_remove : weft_add)(s->world, s->entities[s->n - 1], s->tag);
        weft_iter it = weft_query_iter(s->world, s->placed);
        s->sum += weft_iter_next(&it);
    }
}

static void reserve(growth_scene *s) {
    for (uint32_t i = 0; i < GROWTH_REPEATS; i++)
        weft_world_reserve(s->world, &(weft_value){s->tag}, 1, 1 + i);
}

static void attach_to_one(growth_scene *s) {
    for (uint32_t i = 1; i < s->n; i++) weft_set_parent(s->world, s->entities[i], s->entities[0]);
}

// Every link has a child already, so each attachment must be checked for a cycle.
static void make_links(growth_scene *s) {
    growth_populate(s);
    for (uint32_t i = 0; i < s->n; i++)
        weft_spawn(s->world, &(weft_spawn_desc){.count = 1, .parent = s->entities[i]}, NULL);
}

static void attach_links(growth_scene *s) {
    for (uint32_t i = 1; i < s->n; i++)
        weft_set_parent(s->world, s->entities[i], s->entities[i - 1]);
}

static void make_tree(growth_scene *s) {
    growth_populate(s);
    for (uint32_t i = 1; i < s->n; i++)
        weft_set_parent(s->world, s->entities[i], s->entities[(i - 1) / 4]);
}

static void destroy_tree(growth_scene *s) {
    weft_destroy(s->world, s->entities[0]);
}

static void make_prefab(growth_scene *s) {
    s->chosen = WEFT_CREATE(s->world, {WEFT_PREFAB}, {s->position});
    weft_spawn(s->world,
               &(weft_spawn_desc){PREFAB_PARTS, .parent = s->chosen,
                                  .with = {{WEFT_PREFAB}, {s->position}}},
               NULL);
}

static void copy_prefab(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++)
        weft_spawn(s->world, &(weft_spawn_desc){.count = 1, .prefab = s->chosen}, NULL);
}

static void copy_tree(growth_scene *s) {
    weft_spawn(s->world, &(weft_spawn_desc){.count = 1, .prefab = s->entities[0]}, NULL);
}

static void append(growth_scene *s) {
    s->other = WEFT_COMPONENT(s->world, uint32_t, .kind = WEFT_KIND_BUFFER);
    weft_buffer buffer = weft_buffer_edit(s->world, WEFT_CREATE(s->world, {s->other}), s->other, 0);
    for (uint32_t i = 0; i < s->n; i++) weft_buffer_push(&buffer, &i);
}

// The same few entities last, whatever the number that died around them.
static void kill_waves(growth_scene *s) {
    s->other = weft_component_add(s->world, &(weft_component_desc){"Large", LARGE_BYTES});
    for (uint32_t wave = 0; wave < WAVES; wave++) {
        weft_spawn(s->world, &(weft_spawn_desc){s->n / WAVES, .with = {{s->other}, {s->position}}},
                   NULL);
        weft_spawn(s->world, &(weft_spawn_desc){WEFT_CHUNK_ROWS, .with = {{s->other}}}, NULL);
    }
    weft_bulk_destroy(s->world, s->placed);
}

static void shrink(growth_scene *s) {
    weft_world_shrink(s->world);
}

#define LINEAR GROWTH_LINEAR
#define CONSTANT GROWTH_CONSTANT

const growth_family growth_store[] = {
    {"create", "entities", 100 * K, NULL, create, LINEAR, LINEAR},
    {"spawn", "entities", 100 * K, NULL, growth_populate, LINEAR, LINEAR},
    {"destroy", "entities", 100 * K, growth_populate, destroy, LINEAR, LINEAR},
    {"add_remove", "entities", 100 * K, growth_populate, add_remove, LINEAR, LINEAR},
    {"bulk", "entities", 100 * K, growth_populate, change_in_bulk, LINEAR, LINEAR},
    {"commands", "entities", 30 * K, growth_populate, play_commands, LINEAR, LINEAR},
    {"observer_spawns", "entities", 4 * K, observe_links, create_observed, LINEAR, LINEAR},
    {"buffer", "elements", 100 * K, NULL, append, LINEAR, LINEAR},
    {"components", "components", 400, NULL, register_tags, LINEAR, LINEAR},
    {"archetypes", "archetypes", 2 * K, NULL, fill_archetypes, LINEAR, LINEAR},
    {"shared_values", "groups", 2 * K, NULL, growth_fragment, LINEAR, LINEAR},
    {"query", "entities", 100 * K, growth_populate, iterate, LINEAR, LINEAR},
    {"query_groups", "groups", 2 * K, growth_fragment, iterate, LINEAR, LINEAR},
    {"requery", "entities", 100 * K, populate_and_query, query_after_changes, CONSTANT, LINEAR},
    {"requery_groups", "groups", 2 * K, fragment_and_query, query_after_changes, CONSTANT, LINEAR},
    {"reserve", "groups", 2 * K, growth_fragment, reserve, CONSTANT, LINEAR},
    {"attach_children", "children", 20 * K, growth_populate, attach_to_one, LINEAR, LINEAR},
    {"attach_chain", "links", K, make_links, attach_links, LINEAR, LINEAR},
    {"destroy_tree", "nodes", 20 * K, make_tree, destroy_tree, LINEAR, LINEAR},
    {"prefab_copies", "copies", 5 * K, make_prefab, copy_prefab, LINEAR, LINEAR},
    {"prefab_nodes", "nodes", 5 * K, make_tree, copy_tree, LINEAR, LINEAR},
    {"shrink", "dead entities", 64 * K, kill_waves, shrink, LINEAR, CONSTANT},
    {"shrink_archetypes", "archetypes", 2 * K, leave_archetypes, shrink, LINEAR, CONSTANT},
    {0},
};
