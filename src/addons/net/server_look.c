// Finds the entities that a client may get, and gives each a slot and a standing.
#include "server.h"

static bool has_rule_for(const wn_schema *schema, weft_component component) {
    for (uint32_t r = 0; r < schema->rules.count; r++)
        if (schema->rules.items[r].component.id == component.id) return true;
    return false;
}

// Without `all`, prefabs and disabled entities are passed over, unless a client can tell them
// apart.
static weft_query query_for(const weft_net_server *server, weft_component component, bool all) {
    weft_query_desc desc = {.terms = {WEFT_EVEN_DISABLED(WEFT_WITH(component))}};
    const weft_component hiding[] = {WEFT_PREFAB, WEFT_DISABLED};
    for (uint32_t i = 0, count = 1; i < 2; i++)
        if (hiding[i].id != component.id && (all || has_rule_for(&server->schema, hiding[i])))
            desc.terms[count++] = WEFT_OPTIONAL(WEFT_WITH(hiding[i]));
    return weft_query_create(server->world, &desc);
}

weft_status wn_open_sources(weft_net_server *server) {
    for (uint32_t r = 0; r < server->sources.count; r++) {
        const wn_rule *rule = &server->schema.rules.items[r];
        wn_source *source = &server->sources.items[r];
        source->server = server;
        if (rule->kind == WN_MESSAGE) {
            source->listener = weft_listener_add(
                server->world, &(weft_listener_desc){rule->channel, wn_hear, source});
            if (!source->listener.id) return WEFT_ERROR_MEMORY;
        }
        if (rule->kind == WN_PLAIN || rule->kind == WN_PARENT) {
            source->accessor = weft_accessor_open(server->world, rule->component, 0);
            static const weft_accessor failed;
            // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a failure zeroes all of it
            if (memcmp(&source->accessor, &failed, sizeof failed) == 0) return WEFT_ERROR_MEMORY;
        }
        if (rule->kind > WN_PARENT) continue;
        source->holders = query_for(server, rule->component, true);
        if (source->holders.id && rule->to == WN_ANYONE)
            source->query = query_for(server, rule->component, false);
        if (!(rule->to == WN_ANYONE ? source->query : source->holders).id) return WEFT_ERROR_MEMORY;
    }
    return WEFT_OK;
}

bool wn_list_for_everyone(weft_net_server *server) {
    wn_entities *list = &server->for_everyone;
    list->count = 0;
    for (uint32_t r = 0; r < server->sources.count; r++) {
        weft_query query = server->sources.items[r].query;
        if (!query.id) continue;
        weft_iter it = weft_query_iter(server->world, query);
        while (weft_iter_next(&it)) {
            if (!WN_RESERVE(&server->memory, *list, list->count + it.batch.count)) return false;
            memcpy(list->items + list->count, it.batch.entities,
                   it.batch.count * sizeof *list->items);
            list->count += it.batch.count;
        }
        if (it.status != WEFT_OK) return false;
    }
    return true;
}

__attribute__((noinline)) static uint32_t add_slot(wn_connection *c, weft_entity entity) {
    weft_net_server *server = c->server;
    if (!weft_alive(server->world, entity)) return WN_NONE;
    if (!c->free_slots && c->slots.count > WEFT_NET_MAX_VIEW) {
        wn_note_failure(c, WEFT_ERROR_LIMIT);
        return WN_NONE;
    }
    if (!wn_map_reserve(&server->memory, &c->slot_of) ||
        !WN_RESERVE(&server->memory, c->slots, c->slots.count + 1) ||
        !WN_RESERVE(&server->memory, c->due, 2 * (c->slots.count + 1))) {
        wn_note_failure(c, WEFT_ERROR_MEMORY);
        return WN_NONE;
    }
    uint32_t s = c->free_slots ? c->free_slots : c->slots.count++;
    if (c->free_slots) c->free_slots = c->slots.items[s].next;
    c->slots.items[s] =
        (wn_slot){.entity = entity, .base = server->frame - 1, .next = c->new_slots};
    c->new_slots = s;
    wn_map_put(&c->slot_of, entity, s);
    return s;
}

// Returns whether any of the standing is new. `s` is the entity's slot, if it has one.
WN_INLINE bool raise_standing(wn_connection *c, weft_entity entity, uint32_t s, uint32_t standing) {
    if (s == WN_NONE) s = add_slot(c, entity);
    if (s == WN_NONE) return false;
    uint8_t *found = &c->slots.items[s].found, before = *found;
    *found |= (uint8_t)(standing | WN_ANYONE);
    return *found != before;
}

// A descendant that has the standing already has passed it on too.
static void raise_descendants(wn_connection *c, weft_entity root, uint32_t standing) {
    const weft_world *world = c->server->world;
    weft_entity at = root;
    for (bool enter = true;;) {
        const weft_children *children = enter ? weft_peek(world, at, WEFT_CHILDREN) : NULL;
        weft_entity next = children ? children->first : WEFT_NO_ENTITY;
        while (!next.id) {
            if (at.id == root.id) return;
            const weft_parent *parent = weft_peek(world, at, WEFT_PARENT);
            next = parent->next;
            at = parent->entity;
        }
        at = next;
        enter = raise_standing(c, at, wn_map_get(&c->slot_of, at), standing);
    }
}

WN_INLINE void find_in_slot(wn_connection *c, weft_entity entity, uint32_t s, uint32_t standing) {
    uint32_t inherited = standing & ~(uint32_t)WEFT_NET_OWNER;
    if (raise_standing(c, entity, s, standing) && inherited && c->server->schema.parent != WN_NONE)
        raise_descendants(c, entity, inherited);
}

static void find_all(wn_connection *c, const weft_entity *entities, uint32_t count,
                     uint32_t standing) {
    for (uint32_t i = 0; i < count; i++)
        find_in_slot(c, entities[i], wn_map_get(&c->slot_of, entities[i]), standing);
}

static bool find_near(const weft_grid_hit *hit, void *user) {
    wn_connection *c = user;
    uint32_t s = wn_map_get(&c->slot_of, hit->point->entity);
    bool was_near = s != WN_NONE && c->slots.items[s].standing & WEFT_NET_NEAR;
    if (was_near || hit->distance_squared <= c->interest.radius * c->interest.radius)
        find_in_slot(c, hit->point->entity, s, WEFT_NET_NEAR);
    return true;
}

void wn_look(wn_connection *c) {
    weft_net_server *server = c->server;
    const weft_net_interest *interest = &c->interest;
    wn_preload(c->slot_of.pairs, c->slot_of.capacity * sizeof *c->slot_of.pairs);
    wn_preload(c->slots.items, c->slots.count * sizeof *c->slots.items);
    c->slots.items[0].found = WN_ANYONE;
    find_all(c, c->owned.items, c->owned.count, WEFT_NET_OWNER | WEFT_NET_NEAR);
    find_all(c, server->for_everyone.items, server->for_everyone.count, 0);
    if (server->desc.grid && interest->radius > 0) {
        weft_grid_query_desc near = {.radius = interest->radius + interest->margin,
                                     .layer = interest->layer,
                                     .visit = find_near,
                                     .user = c};
        memcpy(near.centre, interest->centre, sizeof near.centre);
        weft_grid_query(server->desc.grid, &near);
    }
    c->choosing = true;
    if (server->desc.choose) server->desc.choose(server, c->number, server->desc.user);
    c->choosing = false;
    // An entity that got no slot passed nothing on, so the standings cannot be trusted.
    c->look_failed = c->failure == WEFT_ERROR_MEMORY;
    for (uint32_t s = 1; c->look_failed && s < c->slots.count; s++)
        c->slots.items[s].found = c->slots.items[s].standing;
}

weft_status weft_net_server_choose(weft_net_server *server, uint32_t client,
                                   const weft_entity *entities, uint32_t count) {
    wn_connection *c;
    WN_TRY(wn_connection_of(server, client, __func__, &c));
    if (!c->choosing)
        return wn_fail(server->world, WEFT_ERROR_STATE,
                       "%s: call it from the `choose` callback of client %u", __func__, client);
    if (count > 0 && !entities) return wn_null(server->world, __func__, "the list of entities");
    find_all(c, entities, count, WEFT_NET_CHOSEN);
    return WEFT_OK;
}
