// Makes the world's links and hierarchy agree with the newest states.
//
// The states of two entities may be of different ticks, and contradict each other for a while. So
// whenever any relation may have changed, all are compared, and a cycle is left open.
// What ties the client's own entities to the server's is left alone.
#include "client.h"

static const char call[] = "weft_net_client_update";

static const wn_replica *slot_of(const weft_net_client *client, weft_entity local) {
    uint32_t s = wn_map_get(&client->slot_of_local, local);
    return s == WN_NONE ? NULL : &client->slots.items[s];
}

static const uint32_t *section_of(const weft_net_client *client, const wn_replica *slot,
                                  uint32_t r) {
    return wn_record_find(&client->schema, wn_received_at(slot, 0)->record, r);
}

static weft_entity live_local(const weft_net_client *client, const uint32_t *remote) {
    weft_entity local = weft_net_client_local(client, wn_entity_at(remote));
    return weft_alive(client->world, local) ? local : WEFT_NO_ENTITY;
}

// These two copy to `client->list`, since the world's own lists change as they are gone through.
static weft_status list_links(weft_net_client *client, weft_entity entity, weft_link link,
                              weft_direction direction) {
    weft_links links = weft_link_peek(client->world, entity, link, direction);
    if (!WN_RESERVE(&client->memory, client->list, links.count))
        return wn_no_memory(client->world, call);
    if (links.count > 0)
        memcpy(client->list.items, links.entities, links.count * sizeof *links.entities);
    client->list.count = links.count;
    return WEFT_OK;
}

static weft_status list_children(weft_net_client *client, weft_entity parent) {
    uint32_t count = weft_list_children(client->world, parent, NULL, 0);
    if (!WN_RESERVE(&client->memory, client->list, count)) return wn_no_memory(client->world, call);
    client->list.count = weft_list_children(client->world, parent, client->list.items, count);
    return WEFT_OK;
}

weft_status wn_untie(weft_net_client *client, const wn_replica *slot) {
    const wn_schema *schema = &client->schema;
    weft_world *world = client->world;
    for (uint32_t r = 0; r < schema->owned && weft_alive(world, slot->local); r++) {
        const wn_rule *rule = &schema->rules.items[r];
        if (rule->kind != WN_LINKS && rule->kind != WN_PARENT) continue;
        WN_TRY(rule->kind == WN_LINKS ? list_links(client, slot->local, rule->link, WEFT_TO_SOURCES)
                                      : list_children(client, slot->local));
        for (uint32_t i = 0; i < client->list.count; i++) {
            weft_entity other = client->list.items[i];
            if (!slot_of(client, other) || !weft_alive(world, other)) continue;
            WN_TRY(rule->kind == WN_LINKS ? weft_remove_link(world, other, rule->link, slot->local)
                                          : weft_set_parent(world, other, WEFT_NO_ENTITY));
        }
    }
    return WEFT_OK;
}

// The link's words, if the source's state has it. Lists come in canonical order.
static const uint32_t *find_link(const weft_net_client *client, uint32_t r,
                                 const wn_replica *source, weft_entity remote) {
    const uint32_t *section = section_of(client, source, r);
    uint64_t key = remote.id << 32 | remote.id >> 32;
    for (uint32_t low = 0, high = section ? section[0] : 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const uint32_t *link = section + 1 + middle * client->schema.rules.items[r].words;
        uint64_t found = (uint64_t)link[0] << 32 | link[1];
        if (found == key) return link;
        if (found < key)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

// A symmetric link holds while either end has it, with the value from the newer state.
static weft_status apply_links(weft_net_client *client, const wn_replica *slot, uint32_t r) {
    weft_world *world = client->world;
    const wn_rule *rule = &client->schema.rules.items[r];
    WN_TRY(list_links(client, slot->local, rule->link, WEFT_TO_TARGETS));
    for (uint32_t i = 0; i < client->list.count && weft_alive(world, slot->local); i++) {
        const wn_replica *target = slot_of(client, client->list.items[i]);
        if (target && !find_link(client, r, slot, target->remote) &&
            !(rule->symmetric && find_link(client, r, target, slot->remote)))
            WN_TRY(weft_remove_link(world, slot->local, rule->link, target->local));
    }
    const uint32_t *section = section_of(client, slot, r);
    for (uint32_t i = 0; section && i < section[0] && weft_alive(world, slot->local); i++) {
        const uint32_t *link = section + 1 + i * rule->words;
        weft_entity target = live_local(client, link);
        if (!target.id) continue;
        const wn_replica *other = slot_of(client, target);
        if (rule->symmetric && other->tick > slot->tick &&
            find_link(client, r, other, slot->remote))
            continue;
        weft_links links = weft_link_peek(world, slot->local, rule->link, WEFT_TO_TARGETS);
        uint32_t at = weft_links_position(links, target);
        const char *old = at < links.count && rule->size
                              ? (const char *)links.values + (size_t)at * rule->size
                              : NULL;
        void *value = client->value.items;
        if (old)
            memcpy(value, old, rule->size);
        else
            wn_set_default(rule, value);
        wn_unpack(rule, link + 2, value, wn_to_local(client));
        if (at == links.count || (old && memcmp(value, old, rule->size) != 0))
            WN_TRY(weft_set_link(world, slot->local, rule->link, target, rule->size ? value : NULL,
                                 0));
    }
    return WEFT_OK;
}

static weft_entity parent_of(const weft_world *world, weft_entity entity) {
    const weft_parent *parent = weft_peek(world, entity, WEFT_PARENT);
    return parent ? parent->entity : WEFT_NO_ENTITY;
}

static weft_entity wanted_parent(const weft_net_client *client, const wn_replica *slot) {
    const uint32_t *section = section_of(client, slot, client->schema.parent);
    return section ? live_local(client, section) : WEFT_NO_ENTITY;
}

static weft_status detach(weft_net_client *client, const wn_replica *slot) {
    weft_entity parent = parent_of(client->world, slot->local);
    if (!slot_of(client, parent) || parent.id == wanted_parent(client, slot).id) return WEFT_OK;
    return weft_set_parent(client->world, slot->local, WEFT_NO_ENTITY);
}

static weft_status attach(weft_net_client *client, const wn_replica *slot) {
    weft_entity parent = wanted_parent(client, slot), above = parent;
    if (!parent.id || parent.id == parent_of(client->world, slot->local).id) return WEFT_OK;
    for (uint32_t depth = 0; above.id; above = parent_of(client->world, above))
        if (above.id == slot->local.id || ++depth > WEFT_NET_MAX_DEPTH) return WEFT_OK;
    return weft_set_parent(client->world, slot->local, parent);
}

// Each child names the sibling before it. That makes chains, which keep the order of their heads.
static weft_status order_children(weft_net_client *client, const wn_replica *parent) {
    enum { HEAD = 1 << 30, SLOT = HEAD - 1 }; // in `follower`
    wn_replica *slots = client->slots.items;
    WN_TRY(list_children(client, parent->local));
    if (client->list.count < 2) return WEFT_OK;
    if (!WN_RESERVE(&client->memory, client->order, 2 * client->list.count))
        return wn_no_memory(client->world, call);
    uint32_t *present = client->order.items, count = 0;
    for (uint32_t i = 0; i < client->list.count; i++) {
        uint32_t s = wn_map_get(&client->slot_of_local, client->list.items[i]);
        if (s != WN_NONE) slots[present[count++] = s].follower = HEAD;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *section = section_of(client, &slots[present[i]], client->schema.parent);
        weft_entity previous = section ? live_local(client, section + 2) : WEFT_NO_ENTITY;
        if (!previous.id || parent_of(client->world, previous).id != parent->local.id) continue;
        uint32_t *follower = &slots[wn_map_get(&client->slot_of_local, previous)].follower;
        if (*follower & SLOT) continue;
        *follower |= present[i];
        slots[present[i]].follower &= ~(uint32_t)HEAD;
    }
    uint32_t *wanted = present + count, placed = 0, right = 0;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t s = slots[present[i]].follower & HEAD ? present[i] : 0; s;
             s = slots[s].follower & SLOT)
            wanted[placed++] = s;
    // Those that are in order already stay, and the rest go to the end in turn.
    for (uint32_t i = 0; i < count && right < placed; i++) right += present[i] == wanted[right];
    for (; right < placed; right++) {
        weft_entity child = slots[wanted[right]].local;
        if (weft_alive(client->world, child))
            WN_TRY(weft_set_parent(client->world, child, WEFT_NO_ENTITY));
        if (weft_alive(client->world, child) && weft_alive(client->world, parent->local))
            WN_TRY(weft_set_parent(client->world, child, parent->local));
    }
    return WEFT_OK;
}

weft_status wn_apply_relations(weft_net_client *client) {
    const wn_schema *schema = &client->schema;
    const wn_replica *slots = client->slots.items;
    weft_status (*const passes[])(weft_net_client *, const wn_replica *) = {detach, attach,
                                                                            order_children};
    for (uint32_t pass = 0; schema->parent != WN_NONE && pass < 3; pass++)
        for (uint32_t s = 1; s < client->slots.count; s++)
            if (weft_alive(client->world, slots[s].local)) WN_TRY(passes[pass](client, &slots[s]));
    for (uint32_t r = 0; r < schema->owned; r++)
        for (uint32_t s = 1; schema->rules.items[r].kind == WN_LINKS && s < client->slots.count;
             s++)
            if (weft_alive(client->world, slots[s].local))
                WN_TRY(apply_links(client, &slots[s], r));
    return WEFT_OK;
}
