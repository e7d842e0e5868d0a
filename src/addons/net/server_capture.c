// Reads each tracked entity into a record, and keeps that if it differs from the last.
//
// The entities lie anywhere in the world. So a block of them is first located rule by rule, in
// loops whose cache misses overlap, and only then read. Blocks are filled with entities that were
// alike in the last frame, and a *run* of entities with the same rules is read scalar by scalar.
#include "server_entry.h"

#include <weft/reflect.h>

enum {
    BLOCK = 64,
    BATCH = 16 * BLOCK,
    GROUP_BITS = 7, // a hash of the rules, and then whether it changed
    GROUPS = 1 << GROUP_BITS,
    RUN_WORDS = 2048, // room for the records of a run, unless one record needs more
};

typedef struct capture {
    weft_net_server *server;
    weft_pool *pool;
} capture;

typedef struct block {
    weft_net_server *server;
    uint32_t count;
    wn_tracked *tracked[BLOCK];
    wn_summary *summaries[BLOCK];
    weft_entity entities[BLOCK];
    uint32_t has[WN_MAX_MASK_WORDS][BLOCK];
    const void *(*values)[BLOCK]; // by rule, for those that have an accessor
    uint32_t *records;            // of one run
    void *value;
} block;

/// Entities of a block that have the same rules. Their records lie `size` words apart.
typedef struct run {
    uint32_t first, count;
    uint32_t size;      // if they have a list, the run has one entity, and packing finds this
    uint32_t audiences; // the standings that bring them into view
    uint32_t getters;   // those that get any of the rules
    uint32_t group;
} run;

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
    const void *found[BLOCK];
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++) {
        const void *value = weft_accessor_peek(&accessor, b->entities[i]);
        if (!value) continue;
        values[i] = found[count++] = value;
        has[i] |= bit;
    }
    for (uint32_t i = 0; i < count; i++) wn_touch(found[i]);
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

// Returns the section's end, or NULL if that would be past `end`.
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

// For a rule that is neither plain nor a list.
static void pack_section(const block *b, uint32_t r, uint32_t i, uint32_t *at) {
    const wn_rule *rule = &b->server->schema.rules.items[r];
    if (rule->kind == WN_PARENT) {
        const weft_parent *parent = b->values[r][i];
        memcpy(at, (weft_entity[]){parent->entity, parent->previous}, 2 * sizeof(weft_entity));
    } else if (rule->kind == WN_SPLIT) {
        weft_get(b->server->world, b->entities[i], rule->component, b->value, 0);
        wn_pack(rule, b->value, at);
    } else if (rule->kind == WN_SINGLETON) {
        weft_singleton_get(b->server->world, rule->component, b->value, 0);
        wn_pack(rule, b->value, at);
    }
}

// `getters` are the standings that get any of the record.
WN_INLINE weft_status keep(weft_net_server *server, wn_tracked *tracked, wn_summary *summary,
                           const uint32_t *record, uint32_t size, uint32_t getters) {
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
    summary->changed_for = (uint8_t)changed_for;
    tracked->getters = (uint8_t)getters;
    return WEFT_OK;
}

static bool has_same_rules(const block *b, uint32_t i, uint32_t j) {
    for (uint32_t word = 0; word < b->server->schema.mask_words; word++)
        if (b->has[word][i] != b->has[word][j]) return false;
    return true;
}

static run find_run(const block *b, uint32_t first) {
    const wn_schema *schema = &b->server->schema;
    run found = {first, 1, schema->head_words};
    uint32_t hash = 0;
    bool has_list = false;
    for (uint32_t word = 0; word < schema->mask_words; word++) {
        hash = (hash + b->has[word][first]) * 0x9E3779B9U;
        for (uint32_t left = b->has[word][first]; left; left &= left - 1) {
            const wn_rule *rule = &schema->rules.items[32 * word + (uint32_t)__builtin_ctz(left)];
            found.size += rule->words;
            found.audiences |= rule->brings;
            found.getters |= rule->to;
            has_list |= rule->is_list;
        }
    }
    found.group = hash >> (32 - GROUP_BITS) & ~1U;
    uint32_t most = has_list ? 1 : WN_MIN(RUN_WORDS / found.size, b->count - first);
    while (found.count < most && has_same_rules(b, first, first + found.count)) found.count++;
    return found;
}

// Packs one rule's sections, from `at` in the first record. Returns the end of that one, or NULL
// if the records are too large.
static uint32_t *pack_sections(const block *b, const run *alike, uint32_t r, uint32_t *at) {
    const wn_schema *schema = &b->server->schema;
    const wn_rule *rule = &schema->rules.items[r];
    const uint32_t *end = b->records + schema->record_words;
    size_t stride = alike->size;
    for (uint32_t i = 0; rule->enableable && i < alike->count; i++)
        if (!weft_enabled(b->server->world, b->entities[alike->first + i], rule->component))
            wn_set_bit(b->records + i * stride + schema->mask_words, r, true);
    if (rule->is_list) return pack_list(b, rule, b->entities[alike->first], at, end);
    if (rule->words > (uint32_t)(end - at)) return NULL;
    if (rule->kind == WN_PLAIN)
        wn_pack_many(rule, b->values[r] + alike->first, alike->count, at, stride);
    else
        for (uint32_t i = 0; i < alike->count; i++)
            pack_section(b, r, alike->first + i, at + i * stride);
    return at + rule->words;
}

static weft_status pack_run(const block *b, run *alike) {
    const wn_schema *schema = &b->server->schema;
    for (uint32_t word = 0; word < schema->head_words; word++) {
        uint32_t mask = word < schema->mask_words ? b->has[word][alike->first] : 0;
        for (size_t i = 0; i < alike->count; i++) b->records[i * alike->size + word] = mask;
    }
    uint32_t *at = b->records + schema->head_words;
    for (uint32_t word = 0; word < schema->mask_words; word++) {
        for (uint32_t left = b->has[word][alike->first]; left; left &= left - 1) {
            at = pack_sections(b, alike, 32 * word + (uint32_t)__builtin_ctz(left), at);
            if (!at) return WEFT_ERROR_LIMIT;
        }
    }
    alike->size = (uint32_t)(at - b->records);
    return WEFT_OK;
}

// `status` is that of packing the run.
static void keep_run(const block *b, const run *alike, weft_status status) {
    weft_net_server *server = b->server;
    for (size_t i = 0; i < alike->count; i++) {
        wn_tracked *tracked = b->tracked[alike->first + i];
        wn_summary *summary = b->summaries[alike->first + i];
        summary->changed_for = summary->code_base = 0;
        summary->failure =
            (uint8_t)(status ? status
                             : keep(server, tracked, summary, b->records + i * alike->size,
                                    alike->size, alike->getters));
        atomic_store_explicit(&tracked->needed, WN_NONE, memory_order_relaxed);
        if (summary->failure) {
            server->capture_failed = true;
            continue;
        }
        summary->audiences = (uint8_t)alike->audiences;
        tracked->group = (uint8_t)(alike->group | (summary->changed_for != 0));
        if (summary->changed_for) wn_code_change(server, &tracked->history, summary);
    }
}

static void capture_block(const block *b) {
    if (!b->records) {
        keep_run(b, &(run){.count = b->count}, WEFT_ERROR_MEMORY);
        return;
    }
    for (uint32_t first = 0; first < b->count;) {
        run alike = find_run(b, first);
        keep_run(b, &alike, pack_run(b, &alike));
        first += alike.count;
    }
}

static void capture_singletons(block *b) {
    const wn_schema *schema = &b->server->schema;
    b->count = 1;
    b->tracked[0] = b->server->tracked.items;
    b->summaries[0] = b->server->summaries.items;
    memset(b->has, 0, sizeof b->has);
    for (uint32_t r = 0; r < schema->rules.count; r++) {
        weft_component_info info;
        if (wn_bit(schema->of_singletons.words, r) &&
            weft_component_at(b->server->world, schema->rules.items[r].component_index, &info))
            b->has[r / 32][0] |= (uint32_t)info.has_singleton << r % 32;
    }
    capture_block(b);
}

// Lists the places in use from `begin` to `end` by group, and returns how many they are.
static uint32_t list_by_group(const wn_tracked *tracked, uint32_t begin, uint32_t end,
                              uint32_t *places) {
    uint32_t starts[GROUPS + 1] = {0};
    for (uint32_t p = begin; p < end; p++)
        starts[tracked[p].group + 1] += tracked[p].entity.id != 0;
    for (uint32_t group = 0; group < GROUPS; group++) starts[group + 1] += starts[group];
    for (uint32_t p = begin; p < end; p++)
        if (tracked[p].entity.id) places[starts[tracked[p].group]++] = p;
    return starts[GROUPS];
}

// An entity that changed is likely to again, and then needs its baseline and the next state.
static void fill_block(block *b, const uint32_t *places, uint32_t count) {
    b->count = count;
    for (uint32_t i = 0; i < count; i++) {
        b->tracked[i] = &b->server->tracked.items[places[i]];
        b->summaries[i] = &b->server->summaries.items[places[i]];
        b->entities[i] = b->tracked[i]->entity;
    }
    for (uint32_t i = 0; i < count; i++) wn_history_touch(&b->tracked[i]->history, 0);
    for (uint32_t i = 0; i < count; i++) {
        if (!b->summaries[i]->changed_for) continue;
        uint32_t age = atomic_load_explicit(&b->summaries[i]->age, memory_order_relaxed);
        wn_history_touch_baseline(&b->tracked[i]->history, age - 1); // of the state to come
        wn_history_touch(&b->tracked[i]->history, UINT32_MAX);
    }
}

static void capture_range(uint32_t begin, uint32_t end, void *user) {
    const capture *job = user;
    const wn_schema *schema = &job->server->schema;
    block b = {job->server};
    size_t values = schema->rules.count * sizeof *b.values,
           records = WN_MAX(schema->record_words, RUN_WORDS) * sizeof *b.records;
    char *scratch = weft_pool_scratch(job->pool, values + records + schema->largest_value, 0);
    if (scratch) {
        b.values = (void *)scratch;
        b.records = (void *)(scratch + values);
        b.value = scratch + values + records;
    }
    if (begin == 0) {
        capture_singletons(&b);
        begin++;
    }
    for (; begin < end; begin += BATCH) {
        uint32_t places[BATCH];
        uint32_t count =
            list_by_group(job->server->tracked.items, begin, WN_MIN(begin + BATCH, end), places);
        for (uint32_t first = 0; first < count; first += BLOCK) {
            fill_block(&b, places + first, WN_MIN(count - first, BLOCK));
            if (scratch) locate(&b);
            capture_block(&b);
        }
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
        weft_status failure = server->summaries.items[i].failure;
        if (failure == WEFT_ERROR_MEMORY) return wn_no_memory(server->world, call);
        if (failure && i == 0)
            return wn_fail(server->world, WEFT_ERROR_LIMIT,
                           "%s: the singletons are over WEFT_NET_MAX_WORDS", call);
        if (failure)
            return wn_fail(server->world, WEFT_ERROR_LIMIT,
                           "%s: entity %u:%u is over WEFT_NET_MAX_WORDS", call,
                           (uint32_t)tracked->entity.id, (uint32_t)(tracked->entity.id >> 32));
    }
    return WEFT_OK;
}
