// The hash of a world: columns and table pages are hashed again only when their stamps have moved.
//
// Whatever is known by name is hashed with its name and summed, so that the order in which things
// were registered cannot show.
#include "state/hash/digest.h"
#include "state/parts/part.h"
#include "state/state.h"
#include "store/table.h"

static void forget_chunks(weft_world *world) {
    wf_digests *digests = &world->state->digests;
    for (uint32_t id = 0; id < digests->chunks.capacity; id++) {
        wf_chunk_digest *digest = &digests->chunks.items[id];
        wf_bins_give(&world->state->bins, digest->columns, digest->slot_count * sizeof(wf_digest));
        *digest = (wf_chunk_digest){0};
    }
}

void wf_digests_free(weft_world *world) {
    wf_digests *digests = &world->state->digests;
    forget_chunks(world);
    WF_VEC_FREE(&world->allocator, &digests->chunks);
    WF_VEC_FREE(&world->allocator, &digests->pages);
    WF_VEC_FREE(&world->allocator, &digests->components);
    WF_VEC_FREE(&world->allocator, &digests->stale);
}

static bool know_components(weft_world *world) {
    wf_digests *digests = &world->state->digests;
    if (!WF_VEC_RESERVE(&world->allocator, &digests->components,
                        wf_store_of(world)->components.count))
        return false;
    bool rebound = false;
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        wf_component_digest *known = &digests->components.items[i];
        bool is_new = i >= digests->components.count;
        if (!is_new && known->hook == component->hooks.hash) continue;
        rebound |= !is_new;
        *known = (wf_component_digest){.name = wf_hash_text(component->type.name),
                                       .hook = component->hooks.hash};
    }
    digests->components.count = wf_store_of(world)->components.count;
    if (rebound) forget_chunks(world);
    return true;
}

static uint64_t latest_stamp(const wf_chunk *chunk) {
    uint64_t stamp = chunk->stamp;
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++)
        stamp = WF_MAX(stamp, chunk->columns[slot].stamp);
    return stamp;
}

static bool fit_columns(weft_world *world, wf_chunk_digest *digest, uint32_t slot_count) {
    if (slot_count <= digest->slot_count) return true;
    wf_bins *bins = &world->state->bins;
    wf_digest *columns = wf_bins_take(&world->allocator, bins, slot_count * sizeof *columns);
    if (!columns) return false;
    wf_bins_give(bins, digest->columns, digest->slot_count * sizeof *columns);
    *digest = (wf_chunk_digest){.columns = memset(columns, 0, slot_count * sizeof *columns),
                                .slot_count = slot_count};
    return true;
}

// With no dead record, the ids in the chunks say all that there is to say about the table.
static uint32_t pages_hashed(const wf_table *table) {
    return table->alive == table->used ? 0 : wf_table_page_count(table);
}

static bool find_stale(weft_world *world, size_t *bytes) {
    const weft_allocator *allocator = &world->allocator;
    wf_digests *digests = &world->state->digests;
    uint32_t pages = pages_hashed(&wf_store_of(world)->table),
             all_pages = wf_store_of(world)->table.pages.count;
    if (!WF_VEC_RESERVE(allocator, &digests->chunks, wf_store_of(world)->chunks.count) ||
        !WF_VEC_RESERVE(allocator, &digests->pages, all_pages) ||
        !WF_VEC_RESERVE(allocator, &digests->stale,
                        (size_t)wf_store_of(world)->chunks.count + all_pages))
        return false;
    digests->stale.count = 0;
    for (uint32_t id = 0; id < wf_store_of(world)->chunks.count; id++) {
        const wf_chunk *chunk = wf_store_of(world)->chunks.items[id];
        wf_chunk_digest *digest = &digests->chunks.items[id];
        if (!chunk || digest->whole.stamp == latest_stamp(chunk)) continue;
        if (!fit_columns(world, digest, chunk->archetype->slot_count)) return false;
        WF_VEC_PUSH(&digests->stale, id);
        *bytes += chunk->archetype->row_bytes * chunk->count;
    }
    digests->stale_chunks = digests->stale.count;
    for (uint32_t page = 0; page < pages; page++) {
        if (digests->pages.items[page].stamp == wf_store_of(world)->table.pages.items[page].stamp)
            continue;
        WF_VEC_PUSH(&digests->stale, page);
        *bytes += WF_PAGE_RECORDS * sizeof(wf_record);
    }
    return true;
}

static void hash_chunk(const weft_world *world, const wf_chunk *chunk) {
    const wf_digests *digests = &world->state->digests;
    wf_chunk_digest *digest = &digests->chunks.items[chunk->id];
    if (digest->ids.stamp != chunk->stamp)
        digest->ids =
            wf_digest_of(world, chunk->stamp,
                         wf_hash_bytes(chunk->entities, chunk->count * sizeof(weft_entity), 0));
    uint64_t sum = digest->ids.hash;
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++) {
        uint64_t stamp = wf_column_stamp(chunk, slot);
        uint64_t name = digests->components.items[chunk->archetype->slots[slot].index].name;
        wf_digest *column = &digest->columns[slot];
        if (column->stamp != stamp)
            *column =
                wf_digest_of(world, stamp, wf_digest_add(name, wf_digest_column(chunk, slot)));
        sum += column->hash;
    }
    digest->whole = wf_digest_of(world, latest_stamp(chunk), sum);
}

// Only dead records count: a live one holds a chunk id, and its generation is in the chunk too.
static void hash_page(const weft_world *world, uint32_t index) {
    enum { TILE = 512 };
    const wf_page *page = &wf_store_of(world)->table.pages.items[index];
    uint32_t count = wf_table_page_length(&wf_store_of(world)->table, index);
    uint64_t hash = 0, tile[TILE];
    for (uint32_t first = 0; first < count; first += TILE) {
        uint32_t length = WF_MIN(count - first, TILE);
        memcpy(tile, page->records + first, length * sizeof tile[0]);
        for (uint32_t i = 0; i < length; i++) tile[i] &= (tile[i] & 1) - 1;
        hash = wf_digest_add(hash, wf_hash_bytes(tile, length * sizeof tile[0], 0));
    }
    world->state->digests.pages.items[index] = wf_digest_of(world, page->stamp, hash);
}

static void hash_stale(uint32_t begin, uint32_t end, void *user) {
    const weft_world *world = user;
    const wf_digests *digests = &world->state->digests;
    for (uint32_t i = begin; i < end; i++) {
        if (i < digests->stale_chunks)
            hash_chunk(world, wf_store_of(world)->chunks.items[digests->stale.items[i]]);
        else
            hash_page(world, digests->stale.items[i]);
    }
}

static uint64_t fold_entities(const weft_world *world) {
    const wf_digests *digests = &world->state->digests;
    const wf_table *table = &wf_store_of(world)->table;
    uint64_t counts[] = {table->used, table->alive, table->free_count,
                         table->free_count > 0 ? table->free_head : 0};
    uint64_t hash = wf_hash_bytes(counts, sizeof counts, 0);
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
            hash =
                wf_digest_add(hash, digests->chunks.items[group->chunks.items[i]->id].whole.hash);
    for (uint32_t page = 0; page < pages_hashed(table); page++)
        hash = wf_digest_add(hash, digests->pages.items[page].hash);
    return hash;
}

static uint64_t hash_clock(const wf_clock *clock) {
    uint64_t counters = wf_digest_add(clock->step, clock->tick);
    return wf_hash_bytes((double[]){clock->time, clock->banked}, 2 * sizeof(double), counters);
}

// Version 1 of the hash starts from four words: the entities, two parts and the clock.
static uint64_t hash_first_words(weft_world *world) {
    uint64_t words[2 + WF_PART_COUNT] = {fold_entities(world)};
    uint32_t count = 1;
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->hash_word) words[count++] = wf_parts[i]->hash_word(world);
    words[count++] = hash_clock(&world->clock);
    assert(count == 4);
    return wf_hash_bytes(words, count * sizeof words[0], 0);
}

weft_status wf_world_hash(weft_world *world, uint64_t *out) {
    size_t bytes = 0;
    if (!know_components(world) || !find_stale(world, &bytes))
        return wf_no_memory(world, "hashing the world");
    wf_state_spread(world, world->state->digests.stale.count, bytes, hash_stale, world);
    uint64_t hash = hash_first_words(world);
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->hash) WF_TRY(wf_parts[i]->hash(world, &hash));
    *out = WF_MAX(hash, 1); // zero means an error
    return WEFT_OK;
}

uint64_t weft_world_hash(weft_world *world) {
    uint64_t hash = 0;
    if (wf_enter(world, WF_NEED_IDLE, __func__) || wf_world_hash(world, &hash)) return 0;
    return hash;
}
