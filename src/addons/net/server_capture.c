// Reads each tracked entity into a record, and keeps that if it differs from the last.
//
// The entities lie anywhere in the world. So a block of them is first located rule by rule, in
// loops whose cache misses overlap, and only then read.
#include "server.h"

#include <weft/reflect.h>

enum { BLOCK = 32, BATCH = 16 * BLOCK };

typedef struct capture {
    weft_net_server *server;
    weft_pool *pool;
} capture;

typedef struct block {
    weft_net_server *server;
    uint32_t count;
    wn_tracked *tracked[BLOCK];
    weft_entity entities[BLOCK];
    uint32_t has[WN_MAX_MASK_WORDS][BLOCK];
    const void *(*values)[BLOCK]; // by rule, for those that have an accessor
    uint32_t *record;
    void *value;
} block;

static bool has_section(const weft_net_server *server, const wn_rule *rule,
                        const wn_tracked *tracked) {
    switch (rule->kind) {
    case WN_OWNED: return tracked->owner != 0;
    case WN_LINKS:
        return weft_link_peek(server->world, tracked->entity, rule->link, WEFT_TO_TARGETS).count >
               0;
    default: return weft_has(server->world, tracked->entity, rule->component);
    }
}

static void locate_rule(block *b, uint32_t r, uint32_t begin, uint32_t end) {
    const wn_rule *rule = &b->server->schema.rules.items[r];
    uint32_t *has = b->has[r / 32], bit = 1U << r % 32;
    if (rule->kind != WN_PLAIN && rule->kind != WN_PARENT) {
        for (uint32_t i = begin; i < end; i++)
            if (has_section(b->server, rule, b->tracked[i])) has[i] |= bit;
        return;
    }
    const void **values = b->values[r];
    const weft_accessor accessor = b->server->sources.items[r].accessor;
    for (uint32_t i = begin; i < end; i++) {
        const void *value = weft_accessor_peek(&accessor, b->entities[i]);
        __builtin_prefetch(value);
        values[i] = value;
        has[i] |= value ? bit : 0;
    }
}

static void locate(block *b) {
    const wn_schema *schema = &b->server->schema;
    memset(b->has, 0, schema->mask_words * sizeof *b->has);
    uint32_t owned[BLOCK], owned_count = 0;
    for (uint32_t i = 0; i < b->count; i++)
        if (b->tracked[i]->owner) owned[owned_count++] = i;
    for (uint32_t r = 0; r < schema->rules.count; r++) {
        if (!wn_bit(b->server->in_use.words, r)) continue;
        if (schema->rules.items[r].to != WEFT_NET_OWNER)
            locate_rule(b, r, 0, b->count);
        else
            for (uint32_t o = 0; o < owned_count; o++) locate_rule(b, r, owned[o], owned[o] + 1);
    }
}

// These two return the section's end, or NULL if that would be past `end`.
static uint32_t *pack_list(const block *b, const wn_rule *rule, weft_entity entity, uint32_t *at,
                           const uint32_t *end) {
    weft_links list = {0};
    if (rule->kind == WN_LINKS) {
        list = weft_link_peek(b->server->world, entity, rule->link, WEFT_TO_TARGETS);
    } else {
        weft_span span = weft_buffer_peek(b->server->world, entity, rule->component, 0);
        list = (weft_links){.values = span.data, .count = span.count};
    }
    if (1 + (uint64_t)list.count * rule->words > (uint64_t)(end - at)) return NULL;
    *at++ = list.count;
    for (size_t i = 0; i < list.count; i++) {
        if (list.entities) {
            memcpy(at, &list.entities[i], sizeof *list.entities);
            at += 2;
        }
        if (rule->size) at = wn_pack(rule, (const char *)list.values + i * rule->size, at);
    }
    return at;
}

WN_INLINE uint32_t *pack_section(const block *b, uint32_t r, uint32_t i, uint32_t *at,
                                 const uint32_t *end) {
    const wn_rule *rule = &b->server->schema.rules.items[r];
    if (rule->is_list) return pack_list(b, rule, b->entities[i], at, end);
    if (rule->words > (uint32_t)(end - at)) return NULL;
    if (rule->kind == WN_PLAIN) return wn_pack(rule, b->values[r][i], at);
    if (rule->kind == WN_PARENT) {
        const weft_parent *parent = b->values[r][i];
        memcpy(at, (weft_entity[]){parent->entity, parent->previous}, 2 * sizeof(weft_entity));
        return at + rule->words;
    }
    if (rule->kind == WN_SPLIT)
        weft_get(b->server->world, b->entities[i], rule->component, b->value, 0);
    else if (rule->kind == WN_SINGLETON)
        weft_singleton_get(b->server->world, rule->component, b->value, 0);
    else
        return at;
    return wn_pack(rule, b->value, at);
}

// `getters` are the standings that get any of the record.
WN_INLINE weft_status keep(weft_net_server *server, wn_tracked *tracked, const uint32_t *record,
                           uint32_t size, uint32_t getters) {
    wn_history *history = &tracked->history;
    const wn_state *last = history->count ? wn_history_at(history, 0) : NULL;
    if (last && last->size == size && memcmp(last->words, record, size * sizeof *record) == 0)
        return WEFT_OK;
    uint32_t changed_for = wn_record_differences(
        &server->schema, record, last ? last->words : wn_empty_record, getters | tracked->getters);
    if (!changed_for) return WEFT_OK;
    // The passes of a frame are joined, so no order is needed.
    uint32_t needed = atomic_load_explicit(&tracked->needed, memory_order_relaxed);
    uint32_t recent = server->frame - WN_MIN(server->frame, WN_RECENT_FRAMES);
    wn_history_keep_from(history, WN_MIN(WN_MIN(needed, recent), server->past_frame));
    if (!wn_history_reserve(&server->memory, history, size)) return WEFT_ERROR_MEMORY;
    memcpy(wn_history_insert(history, server->frame, size)->words, record, size * sizeof *record);
    tracked->changed_for = (uint8_t)changed_for;
    tracked->getters = (uint8_t)getters;
    return WEFT_OK;
}

static weft_status capture_entity(const block *b, uint32_t i) {
    const wn_schema *schema = &b->server->schema;
    uint32_t *record = b->record, *at = record + schema->head_words, audiences = 0, getters = 0;
    const uint32_t *end = record + schema->record_words;
    for (uint32_t word = 0; word < schema->mask_words; word++) {
        uint32_t off = 0;
        for (uint32_t left = record[word] = b->has[word][i]; left; left &= left - 1) {
            uint32_t r = 32 * word + (uint32_t)__builtin_ctz(left);
            const wn_rule *rule = &schema->rules.items[r];
            at = pack_section(b, r, i, at, end);
            if (!at) return WEFT_ERROR_LIMIT;
            audiences |= rule->brings;
            getters |= rule->to;
            if (rule->enableable &&
                !weft_enabled(b->server->world, b->entities[i], rule->component))
                off |= 1U << r % 32;
        }
        if (schema->head_words > schema->mask_words) record[schema->mask_words + word] = off;
    }
    WN_TRY(keep(b->server, b->tracked[i], record, (uint32_t)(at - record), getters));
    b->tracked[i]->audiences = (uint8_t)audiences;
    return WEFT_OK;
}

static void capture_block(const block *b) {
    for (uint32_t i = 0; i < b->count; i++) {
        wn_tracked *tracked = b->tracked[i];
        tracked->changed_for = 0;
        tracked->failure = (uint8_t)(b->record ? capture_entity(b, i) : WEFT_ERROR_MEMORY);
        atomic_store_explicit(&tracked->needed, WN_NONE, memory_order_relaxed);
        if (tracked->failure) b->server->capture_failed = true;
    }
}

static void capture_singletons(block *b) {
    const wn_schema *schema = &b->server->schema;
    b->count = 1;
    b->tracked[0] = b->server->tracked.items;
    memset(b->has, 0, sizeof b->has);
    for (uint32_t r = 0; r < schema->rules.count; r++) {
        weft_component_info info;
        if (wn_bit(schema->of_singletons.words, r) &&
            weft_component_at(b->server->world, schema->rules.items[r].component_index, &info))
            b->has[r / 32][0] |= (uint32_t)info.has_singleton << r % 32;
    }
    capture_block(b);
}

static void capture_range(uint32_t begin, uint32_t end, void *user) {
    const capture *job = user;
    const wn_schema *schema = &job->server->schema;
    block b = {job->server};
    size_t values = schema->rules.count * sizeof *b.values,
           record = schema->record_words * sizeof *b.record;
    char *scratch = weft_pool_scratch(job->pool, values + record + schema->largest_value, 0);
    if (scratch) {
        b.values = (void *)scratch;
        b.record = (void *)(scratch + values);
        b.value = scratch + values + record;
    }
    if (begin == 0) {
        capture_singletons(&b);
        begin++;
    }
    while (begin < end) {
        for (b.count = 0; begin < end && b.count < BLOCK; begin++) {
            wn_tracked *tracked = &job->server->tracked.items[begin];
            if (!tracked->entity.id) continue;
            wn_history_prefetch(&tracked->history);
            b.tracked[b.count] = tracked;
            b.entities[b.count++] = tracked->entity;
        }
        if (scratch) locate(&b);
        capture_block(&b);
    }
}

// A rule that no entity has need not be looked for.
static void find_rules_in_use(weft_net_server *server) {
    server->in_use = server->schema.of_entities;
    for (uint32_t r = 0; r < server->schema.owned; r++) {
        const wn_rule *rule = &server->schema.rules.items[r];
        weft_query holders = server->sources.items[r].holders;
        if (holders.id) {
            weft_iter it = weft_query_iter(server->world, holders);
            wn_set_bit(server->in_use.words, r, weft_iter_next(&it) || it.status != WEFT_OK);
        }
        // This also puts the lists in order, which the first thread to read one would otherwise do.
        if (rule->kind == WN_LINKS)
            wn_set_bit(server->in_use.words, r,
                       weft_link_list(server->world, rule->link, NULL, NULL, NULL, 0, 0) > 0);
    }
}

weft_status wn_capture(weft_net_server *server, const weft_world_info *world) {
    static const char call[] = "weft_net_server_encode";
    find_rules_in_use(server);
    uint32_t count = server->tracked.count;
    server->capture_failed = false;
    weft_parallel_for(world->pool, count, world->mode == WEFT_MODE_SERIAL ? count : BATCH,
                      capture_range, &(capture){server, world->pool});
    for (uint32_t i = 0; server->capture_failed && i < count; i++) {
        const wn_tracked *tracked = &server->tracked.items[i];
        if (tracked->failure == WEFT_ERROR_MEMORY) return wn_no_memory(server->world, call);
        if (tracked->failure && i == 0)
            return wn_fail(server->world, WEFT_ERROR_LIMIT,
                           "%s: the singletons are over WEFT_NET_MAX_WORDS", call);
        if (tracked->failure)
            return wn_fail(server->world, WEFT_ERROR_LIMIT,
                           "%s: entity %u:%u is over WEFT_NET_MAX_WORDS", call,
                           (uint32_t)tracked->entity.id, (uint32_t)(tracked->entity.id >> 32));
    }
    return WEFT_OK;
}
