// Makes the world's entities and values agree with the newest states.
//
// Every step compares before it writes. So only what differs is marked as changed, and after an
// error the whole can be done again.
#include "client.h"

#include <weft/reflect.h>

static const char call[] = "weft_net_client_update";

// An observer may destroy any entity, and so may the host.
static bool is_there(const weft_net_client *client, const wn_replica *slot) {
    return weft_alive(client->world, slot->local);
}

static weft_status remove_entity(weft_net_client *client, uint32_t s) {
    wn_replica *slot = &client->slots.items[s];
    client->members_changed = true;
    if (is_there(client, slot)) WN_TRY(wn_untie(client, slot));
    if (is_there(client, slot)) WN_TRY(weft_destroy(client->world, slot->local));
    wn_map_remove(&client->slot_of_local, slot->local);
    if (wn_map_get(&client->slot_of_remote, slot->remote) == s)
        wn_map_remove(&client->slot_of_remote, slot->remote);
    slot->local = slot->remote = WEFT_NO_ENTITY;
    slot->applied = (wn_mask){0};
    return WEFT_OK;
}

static weft_status add_entity(weft_net_client *client, uint32_t s) {
    wn_replica *slot = &client->slots.items[s];
    if (!wn_map_reserve(&client->memory, &client->slot_of_local) ||
        !wn_map_reserve(&client->memory, &client->slot_of_remote))
        return wn_no_memory(client->world, call);
    WN_TRY(weft_spawn(client->world, &(weft_spawn_desc){.count = 1}, &slot->local));
    slot->remote = (weft_entity){wn_received_at(slot, 0)->remote};
    wn_map_put(&client->slot_of_local, slot->local, s);
    wn_map_put(&client->slot_of_remote, slot->remote, s);
    client->members_changed = true;
    return WEFT_OK;
}

static weft_status apply_value(weft_net_client *client, weft_entity entity, const wn_rule *rule,
                               const uint32_t *section) {
    weft_world *world = client->world;
    uint8_t *value = client->value.items, *old = value + rule->size;
    weft_component_info info = {0};
    if (!entity.id) weft_component_at(world, rule->component_index, &info);
    bool has = entity.id ? weft_has(world, entity, rule->component) : info.has_singleton;
    if (!has)
        wn_set_default(rule, old);
    else
        WN_TRY(entity.id ? weft_get(world, entity, rule->component, old, 0)
                         : weft_singleton_get(world, rule->component, old, 0));
    memcpy(value, old, rule->size);
    wn_unpack(rule, section, value, wn_to_local(client));
    if (has && memcmp(value, old, rule->size) == 0) return WEFT_OK;
    return entity.id ? weft_set(world, entity, rule->component, value, 0)
                     : weft_singleton_set(world, rule->component, value, 0);
}

static weft_status apply_buffer(weft_net_client *client, weft_entity entity, const wn_rule *rule,
                                const uint32_t *section) {
    uint32_t count = section[0];
    size_t size = rule->size, bytes = count * size;
    // Fields that are not sent could make a short list a large one.
    if ((uint64_t)count * size > client->received.limit)
        return wn_fail(client->world, WEFT_ERROR_LIMIT, "%s: a buffer of %s is over max_bytes",
                       call, rule->name);
    if (!WN_RESERVE(&client->memory, client->elements, bytes + 1))
        return wn_no_memory(client->world, call);
    uint8_t *elements = client->elements.items;
    weft_span old = weft_buffer_peek(client->world, entity, rule->component, 0);
    for (size_t i = 0; i < count; i++) {
        if (i < old.count)
            memcpy(elements + i * size, (const char *)old.data + i * size, size);
        else
            wn_set_default(rule, elements + i * size);
        wn_unpack(rule, section + 1 + i * rule->words, elements + i * size, wn_to_local(client));
    }
    bool same = count == old.count && (count ? memcmp(elements, old.data, bytes) == 0
                                             : weft_has(client->world, entity, rule->component));
    return same ? WEFT_OK : weft_set(client->world, entity, rule->component, elements, bytes);
}

static weft_status apply_section(weft_net_client *client, const wn_replica *slot, uint32_t r,
                                 const uint32_t *section) {
    const wn_rule *rule = &client->schema.rules.items[r];
    weft_world *world = client->world;
    if (rule->kind == WN_SINGLETON)
        return section ? apply_value(client, WEFT_NO_ENTITY, rule, section) : WEFT_OK;
    if (rule->kind == WN_PARENT || rule->kind == WN_LINKS) {
        client->relations_changed = true;
        return WEFT_OK;
    }
    if (!rule->component.id || !is_there(client, slot)) return WEFT_OK;
    if (!section) return weft_remove(world, slot->local, rule->component);
    if (rule->kind == WN_BUFFER)
        WN_TRY(apply_buffer(client, slot->local, rule, section));
    else
        WN_TRY(rule->size ? apply_value(client, slot->local, rule, section)
                          : weft_add(world, slot->local, rule->component));
    if (!rule->enableable || !weft_has(world, slot->local, rule->component)) return WEFT_OK;
    bool on = !wn_record_is_off(&client->schema, wn_received_at(slot, 0)->record, r);
    return weft_enabled(world, slot->local, rule->component) == on
               ? WEFT_OK
               : weft_enable(world, slot->local, rule->component, on);
}

// Applies the rules in `which` that the slot has, or had.
static weft_status apply_slot(weft_net_client *client, wn_replica *slot, const uint32_t *which) {
    const wn_schema *schema = &client->schema;
    const uint32_t *record = wn_received_at(slot, 0)->record,
                   *section = record + schema->head_words;
    for (uint32_t word = 0; word < schema->mask_words; word++) {
        for (uint32_t left = record[word] | slot->applied.words[word]; left; left &= left - 1) {
            uint32_t r = 32 * word + (uint32_t)__builtin_ctz(left);
            bool has = wn_bit(record, r);
            if (wn_bit(which, r)) {
                wn_set_bit(slot->applied.words, r, true); // a failure may leave it half there
                WN_TRY(apply_section(client, slot, r, has ? section : NULL));
                wn_set_bit(slot->applied.words, r, has);
            }
            if (has) section += wn_section_size(&schema->rules.items[r], section);
        }
    }
    slot->tick = wn_received_at(slot, 0)->tick;
    return WEFT_OK;
}

weft_status wn_apply(weft_net_client *client) {
    wn_replica *slots = client->slots.items;
    const uint32_t *dirty = client->dirty.items;
    for (uint32_t i = 0; i < client->dirty.count; i++) {
        const wn_replica *slot = &slots[dirty[i]];
        if (slot->local.id &&
            (slot->remote.id != wn_received_at(slot, 0)->remote || !is_there(client, slot)))
            WN_TRY(remove_entity(client, dirty[i]));
    }
    // All exist before any gets a value, since values refer to them.
    for (uint32_t i = 0; i < client->dirty.count; i++)
        if (slots[dirty[i]].in_view && !slots[dirty[i]].local.id)
            WN_TRY(add_entity(client, dirty[i]));
    for (uint32_t i = 0; i < client->dirty.count; i++)
        WN_TRY(apply_slot(client, &slots[dirty[i]], client->schema.visible[WN_STANDINGS - 1]));
    for (uint32_t s = 0; client->members_changed && s < client->slots.count; s++)
        if (!slots[s].dirty && slots[s].history.count > 0)
            WN_TRY(apply_slot(client, &slots[s], client->schema.with_references.words));
    if (client->relations_changed) WN_TRY(wn_apply_relations(client));
    for (uint32_t i = 0; i < client->dirty.count; i++) slots[dirty[i]].dirty = false;
    client->dirty.count = 0;
    client->members_changed = client->relations_changed = false;
    return WEFT_OK;
}
