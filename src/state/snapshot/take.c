// Taking a snapshot. Each chunk that differs gets a new image, in the place that has its id.
#include "command/stream.h"
#include "state/journal/journal.h"
#include "state/snapshot/copy.h"
#include "state/snapshot/snapshot.h"
#include "state/state.h"

typedef struct take {
    weft_world *world;
    wf_kept_entities *kept;         // what the snapshot will hold
    const wf_kept_entities *latest; // to share with; never NULL
    size_t bytes;                   // to copy
    bool by_hook;                   // some values need their copy hook
} take;

static bool holds_the_same(const wf_kept_entities *kept, const wf_store *store) {
    const wf_table *table = &store->table;
    if (kept->images.count != store->chunks.count || kept->table.used != table->used ||
        kept->table.free_count != table->free_count || kept->table.free_head != table->free_head)
        return false;
    // The order of groups and chunks cannot change unless the rows of some chunk do.
    for (uint32_t id = 0; id < store->chunks.count; id++) {
        const wf_chunk *chunk = store->chunks.items[id], *image = kept->images.items[id];
        if ((chunk || image) && !wf_same_chunk(chunk, image)) return false;
    }
    for (uint32_t page = 0; page < kept->table.pages.count; page++)
        if (kept->table.pages.items[page].stamp != table->pages.items[page].stamp) return false;
    return true;
}

static WF_NOINLINE bool plan_image(take *job, const wf_chunk *chunk, wf_chunk *old) {
    const wf_kept_entities *latest = job->latest;
    wf_new_image next = {chunk, .old = old};
    wf_chunk *recent = chunk->id < latest->images.count ? latest->images.items[chunk->id] : NULL;
    if (!wf_image_reserve(job->world, &next, recent, &job->bytes)) return false;
    job->by_hook |= next.by_hook;
    WF_VEC_PUSH(&job->world->state->new_images, next);
    return true;
}

static bool plan_images(take *job) {
    weft_world *world = job->world;
    uint32_t ids = wf_store_of(world)->chunks.count;
    if (!WF_VEC_RESERVE(&world->allocator, &job->kept->images, ids) ||
        !WF_VEC_RESERVE(&world->allocator, &world->state->new_images, ids))
        return false;
    wf_chunk **chunks = wf_store_of(world)->chunks.items, **images = job->kept->images.items;
    for (uint32_t id = 0; id < ids; id++)
        if (chunks[id] && !wf_same_chunk(chunks[id], images[id]) &&
            !plan_image(job, chunks[id], images[id]))
            return false;
    return true;
}

static bool is_reshaped(const take *job) {
    return job->kept->layout_version != job->world->layout_version;
}

static bool plan_order(const take *job) {
    const weft_world *world = job->world;
    const wf_store *store = wf_store_of(world);
    if (!is_reshaped(job)) return true;
    uint32_t groups = 0;
    for (const wf_group *group = store->first_group; group; group = group->next) groups++;
    return WF_VEC_RESERVE(&world->allocator, &job->kept->groups, groups) &&
           WF_VEC_RESERVE(&world->allocator, &job->kept->order, store->chunks.count);
}

static WF_NOINLINE bool plan_page(take *job, uint32_t page) {
    const wf_table *table = &wf_store_of(job->world)->table, *latest = &job->latest->table;
    wf_new_page next = {page};
    if (page < latest->pages.count &&
        latest->pages.items[page].stamp == table->pages.items[page].stamp) {
        next.piece = wf_piece_hold(job->latest->page_pieces.items[page]);
    } else {
        size_t size = WF_PAGE_RECORDS * sizeof(wf_record);
        next.bytes = wf_table_page_length(table, page) * (uint32_t)sizeof(wf_record);
        while (size / 2 >= next.bytes) size /= 2;
        next.piece =
            wf_piece_for_writing(job->world, job->kept->page_pieces.items[page], size, WF_LINE);
        if (!next.piece) return false;
        job->bytes += next.bytes;
    }
    WF_VEC_PUSH(&job->world->state->new_pages, next);
    return true;
}

static bool plan_pages(take *job) {
    weft_world *world = job->world;
    const wf_table *table = &wf_store_of(world)->table;
    uint32_t count = wf_table_page_count(table);
    if (!WF_VEC_RESERVE(&world->allocator, &job->kept->table.pages, count) ||
        !WF_VEC_RESERVE(&world->allocator, &job->kept->page_pieces, count) ||
        !WF_VEC_RESERVE(&world->allocator, &world->state->new_pages, count))
        return false;
    const wf_page *pages = table->pages.items, *kept = job->kept->table.pages.items;
    for (uint32_t page = 0; page < count; page++)
        if (pages[page].stamp != kept[page].stamp && !plan_page(job, page)) return false;
    return true;
}

static void run_hooks(uint32_t begin, uint32_t end, void *user) {
    const weft_world *world = user;
    for (uint32_t i = begin; i < end; i++)
        wf_image_run_hooks(world, &world->state->new_images.items[i]);
}

static weft_status reserve(take *job) {
    weft_world *world = job->world;
    const wf_state *state = world->state;
    if (!plan_images(job) || !plan_order(job) || !plan_pages(job))
        return wf_no_memory(world, "taking a snapshot");
    if (!job->by_hook) return WEFT_OK;
    wf_state_spread(world, state->new_images.count, job->bytes, run_hooks, world);
    for (uint32_t i = 0; i < state->new_images.count; i++) {
        const wf_new_image *next = &state->new_images.items[i];
        if (next->status != WEFT_OK) return wf_cell_failed(world, next->fault, next->status);
    }
    return WEFT_OK;
}

static void cancel(weft_world *world) {
    const wf_state *state = world->state;
    for (uint32_t i = 0; i < state->new_images.count; i++)
        wf_image_release(world, state->new_images.items[i].image);
    for (uint32_t i = 0; i < state->new_pages.count; i++)
        wf_piece_release(world, state->new_pages.items[i].piece);
}

static void copy(uint32_t begin, uint32_t end, void *user) {
    const take *job = user;
    const wf_state *state = job->world->state;
    bool streamed = wf_worth_streaming(job->bytes);
    for (uint32_t i = begin; i < end; i++) {
        if (i < state->new_images.count) {
            wf_image_fill(job->world, &state->new_images.items[i], streamed);
            continue;
        }
        const wf_new_page *next = &state->new_pages.items[i - state->new_images.count];
        const wf_page *page = &wf_store_of(job->world)->table.pages.items[next->page];
        wf_copy_bulk(next->piece->data, page->records, next->bytes, streamed);
    }
    wf_copy_fence();
}

static void keep_order(weft_world *world, wf_kept_entities *kept) {
    const wf_store *store = wf_store_of(world);
    wf_kept_images_truncate(world, kept, store->chunks.count);
    kept->images.count = store->chunks.count;
    for (uint32_t i = 0; i < store->free_chunk_ids.count; i++) {
        wf_chunk **image = &kept->images.items[store->free_chunk_ids.items[i]];
        wf_image_release(world, *image);
        *image = NULL;
    }
    wf_kept_groups_clear(world, kept);
    for (wf_group *group = store->first_group; group; group = group->next) {
        group->holders++;
        WF_VEC_PUSH(&kept->groups, (wf_group_rows){group, group->rows});
        for (uint32_t i = 0, count = wf_group_chunk_count(group); i < count; i++)
            WF_VEC_PUSH(&kept->order, group->chunks.items[i]->id);
    }
    kept->layout_version = world->layout_version;
}

static void keep_pages(weft_world *world, wf_kept_entities *kept) {
    const wf_table *table = &wf_store_of(world)->table;
    for (uint32_t i = 0; i < world->state->new_pages.count; i++) {
        wf_new_page next = world->state->new_pages.items[i];
        wf_piece_release(world, kept->page_pieces.items[next.page]);
        kept->page_pieces.items[next.page] = next.piece;
        kept->table.pages.items[next.page] =
            (wf_page){(wf_record *)next.piece->data, table->pages.items[next.page].stamp};
    }
    wf_kept_pages_truncate(world, kept, wf_table_page_count(table));
    kept->table.pages.count = wf_table_page_count(table);
    wf_table_copy_counts(&kept->table, table);
}

static void commit(take *job) {
    weft_world *world = job->world;
    const wf_state *state = world->state;
    assert(job->kept->holders == 1);
    wf_state_spread(world, state->new_images.count + state->new_pages.count, job->bytes, copy, job);
    for (uint32_t i = 0; i < state->new_images.count; i++) {
        const wf_new_image *next = &state->new_images.items[i];
        job->kept->images.items[next->chunk->id] = next->image;
        wf_image_release(world, next->old);
    }
    if (is_reshaped(job)) keep_order(world, job->kept);
    keep_pages(world, job->kept);
}

// Brings entities that have one holder up to date, and reserves for the parts.
static weft_status take_entities(weft_world *world, wf_kept_entities *kept,
                                 const wf_copies *parts) {
    static const wf_kept_entities none;
    wf_state *state = world->state;
    take job = {world, kept, state->latest ? state->latest->entities : &none};
    state->new_images.count = state->new_pages.count = 0;
    weft_status status = reserve(&job);
    if (status == WEFT_OK) status = wf_parts_take_reserve(world, parts);
    if (status == WEFT_OK)
        commit(&job);
    else
        cancel(world);
    return status;
}

// For a snapshot that has no entities of its own to overwrite.
static weft_status replace_entities(weft_world *world, wf_snapshot *snapshot) {
    const wf_snapshot *latest = world->state->latest;
    bool shared = latest && holds_the_same(latest->entities, wf_store_of(world));
    wf_kept_entities *kept = shared ? latest->entities : wf_alloc(&world->allocator, sizeof *kept);
    if (!kept) return wf_no_memory(world, "taking a snapshot");
    kept->holders++;
    weft_status status = shared ? wf_parts_take_reserve(world, &snapshot->parts)
                                : take_entities(world, kept, &snapshot->parts);
    wf_kept_entities_release(world, status == WEFT_OK ? snapshot->entities : kept);
    if (status == WEFT_OK) snapshot->entities = kept;
    return status;
}

weft_status weft_snapshot_take(weft_world *world, weft_snapshot snapshot) {
    wf_snapshot *found;
    WF_TRY(wf_snapshot_get(world, snapshot, __func__, &found));
    if (wf_commands_pending(world))
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s: the world's own commands are waiting: call weft_flush first", __func__);
    bool has_own = found->entities && found->entities->holders == 1;
    WF_TRY(has_own ? take_entities(world, found->entities, &found->parts)
                   : replace_entities(world, found));
    wf_parts_take(world, &found->parts);
    found->clock = world->clock;
    wf_snapshot_used(world, found);
    world->epoch++;
    wf_journal_taken(world, snapshot);
    return WEFT_OK;
}
