// Links as a part of the state. A copy holds a piece for each page of each side, and a take or a
// restore copies only the pages whose stamps differ. A load's copy holds whole kinds instead.
#include "state/parts/links.h"

#include "state/piece.h"
#include "state/state.h"
#include "store/links/pages.h"

typedef struct kept_page {
    wf_piece
        *piece; // the lists, the cells up to `used`, and their values; NULL if there is no page
    uint64_t stamp;
    uint32_t used;
} kept_page;

typedef struct kept_link {
    WF_VEC(kept_page) sides[2];
    uint64_t count, change;
} kept_link;

/// A page that the take or the restore under way will copy.
typedef struct transfer {
    wf_link_side *side;
    uint32_t index;
    kept_page *kept;
    kept_page next;    // for a take; its piece is held
    bool shared;       // that piece is the latest snapshot's
    wf_link_page room; // for a restore, unless the page has enough
} transfer;

typedef struct links_copy {
    WF_VEC(kept_link) kinds;
    WF_VEC(transfer) transfers;
    wf_decoder *decoder; // of a load that has met a block of links
    wf_saved_links saved;
} links_copy;

// NULL if the copy, which may be NULL, has no such page.
static kept_page *kept_at(const links_copy *copy, const wf_link *link, uint32_t side,
                          uint32_t index) {
    if (!copy || link->index >= copy->kinds.count) return NULL;
    const kept_link *kept = &copy->kinds.items[link->index];
    return index < kept->sides[side].count ? &kept->sides[side].items[index] : NULL;
}

static void cancel(weft_world *world, void *opaque) {
    links_copy *copy = opaque;
    for (uint32_t i = 0; i < copy->transfers.count; i++) {
        transfer *one = &copy->transfers.items[i];
        wf_piece_release(world, one->next.piece);
        wf_page_free(world, one->side, &one->room);
    }
    copy->transfers.count = 0;
}

static void free_copy(weft_world *world, void *opaque) {
    links_copy *copy = opaque;
    for (uint32_t i = 0; i < 2 * copy->kinds.count; i++) {
        kept_link *kept = &copy->kinds.items[i / 2];
        for (uint32_t k = 0; k < kept->sides[i % 2].count; k++)
            wf_piece_release(world, kept->sides[i % 2].items[k].piece);
        WF_VEC_FREE(&world->allocator, &kept->sides[i % 2]);
    }
    WF_VEC_FREE(&world->allocator, &copy->kinds);
    WF_VEC_FREE(&world->allocator, &copy->transfers);
    wf_saved_links_free(world, &copy->saved);
}

// Gives a side and its copy the same number of pages.
static bool cover(const weft_world *world, links_copy *copy, wf_link *link, uint32_t side) {
    if (!WF_VEC_RESERVE(&world->allocator, &copy->kinds, link->index + 1)) return false;
    copy->kinds.count = WF_MAX(copy->kinds.count, link->index + 1);
    kept_link *kept = &copy->kinds.items[link->index];
    uint32_t count = WF_MAX(kept->sides[side].count, link->sides[side].pages.count);
    if (!WF_VEC_RESERVE(&world->allocator, &kept->sides[side], count) ||
        !wf_side_cover(world, &link->sides[side], count))
        return false;
    kept->sides[side].count = count;
    return true;
}

/// Fills in the transfer of a page that differs. False if memory ran out.
typedef bool reserve_fn(weft_world *world, const wf_link *link, transfer *one);

static bool list_transfers(weft_world *world, links_copy *copy, reserve_fn *reserve) {
    wf_links_stamp(world);
    WF_EACH_LINK(link, world) {
        for (uint32_t side = 0; side < 2; side++) {
            if (!cover(world, copy, link, side)) return false;
            const wf_link_page *pages = link->sides[side].pages.items;
            kept_page *kept = copy->kinds.items[link->index].sides[side].items;
            for (uint32_t i = 0; i < link->sides[side].pages.count; i++) {
                if (pages[i].stamp == kept[i].stamp) continue;
                if (!WF_VEC_ADD(&world->allocator, &copy->transfers,
                                (transfer){&link->sides[side], i, &kept[i]}) ||
                    !reserve(world, link, &copy->transfers.items[copy->transfers.count - 1]))
                    return false;
            }
        }
    }
    return true;
}

static weft_status reserve_all(weft_world *world, links_copy *copy, reserve_fn *reserve,
                               const char *doing) {
    if (wf_store_of(world)->links.count == 0 || list_transfers(world, copy, reserve))
        return WEFT_OK;
    cancel(world, copy);
    return wf_no_memory(world, doing);
}

static wf_link_page *page_of(const transfer *one) {
    return &one->side->pages.items[one->index];
}

static bool reserve_piece(weft_world *world, const wf_link *link, transfer *one) {
    const wf_link_page *page = page_of(one);
    if (!page->cells) return true;
    const kept_page *latest = kept_at(wf_latest_copy(world, wf_links_part_index), link,
                                      (uint32_t)(one->side - link->sides), one->index);
    one->shared = latest && latest->stamp == page->stamp;
    if (one->shared) {
        one->next = *latest;
        wf_piece_hold(latest->piece);
        return true;
    }
    wf_piece *own = one->kept->piece;
    size_t size = one->side->lists_size + wf_cells_size(one->side, page->used);
    one->next = (kept_page){
        wf_piece_for_writing(world, own, wf_piece_size_after(own, size), WF_PLAIN_ALIGN),
        page->stamp, page->used};
    return one->next.piece != NULL;
}

static weft_status take_reserve(weft_world *world, void *copy) {
    return reserve_all(world, copy, reserve_piece, "taking a snapshot");
}

// A piece, as a page that has no free cells at its end.
static wf_link_page view_of(const wf_link_side *side, const kept_page *kept) {
    char *data = kept->piece->data;
    return (wf_link_page){(wf_link_list *)data, (weft_entity *)(data + side->lists_size),
                          .used = kept->used, .capacity = kept->used};
}

static void copy_page(const wf_link_side *side, const wf_link_page *to, const wf_link_page *from) {
    if (to->lists && from->lists) memcpy(to->lists, from->lists, side->lists_size);
    wf_cells_move(side, to, 0, from, 0, from->used);
}

weft_links wf_kept_links(const wf_copies *copies, const wf_link *link, weft_entity entity,
                         weft_direction direction) {
    const wf_link_side *live = wf_link_side_of(link, direction);
    uint32_t index = (uint32_t)entity.id;
    const kept_page *kept = kept_at(copies->of[wf_links_part_index], link,
                                    (uint32_t)(live - link->sides), index / WF_LINK_PAGE);
    if (!kept || !kept->piece) return (weft_links){0};
    wf_link_page page = view_of(live, kept);
    wf_link_side side = {{&page, 1, 1}, live->lists_size, live->size};
    return wf_list_read(&side, index % WF_LINK_PAGE);
}

static void copy_out(uint32_t begin, uint32_t end, void *user) {
    const links_copy *copy = user;
    for (const transfer *one = copy->transfers.items + begin; one < copy->transfers.items + end;
         one++) {
        if (one->shared || !one->next.piece) continue;
        wf_link_page piece = view_of(one->side, &one->next);
        copy_page(one->side, &piece, page_of(one));
    }
}

static void copy_pages(const weft_world *world, links_copy *copy, weft_range_fn *run) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < copy->transfers.count; i++) {
        const transfer *one = &copy->transfers.items[i];
        bytes += one->shared ? 0 : wf_cells_size(one->side, page_of(one)->capacity);
    }
    if (bytes > 0) wf_state_spread(world, copy->transfers.count, bytes, run, copy);
}

static void take(weft_world *world, void *opaque) {
    links_copy *copy = opaque;
    copy_pages(world, copy, copy_out);
    for (uint32_t i = 0; i < copy->transfers.count; i++) {
        const transfer *one = &copy->transfers.items[i];
        wf_piece_release(world, one->kept->piece);
        *one->kept = one->next;
    }
    copy->transfers.count = 0;
    WF_EACH_LINK(link, world) {
        copy->kinds.items[link->index].count = link->count;
        copy->kinds.items[link->index].change = link->change;
    }
}

static bool reserve_room(weft_world *world, const wf_link *link, transfer *one) {
    (void)link;
    if (!one->kept->piece || (page_of(one)->cells && one->kept->used <= page_of(one)->capacity))
        return true;
    return wf_page_allocate(world, one->side, &one->room, WF_MAX(one->kept->used, 1));
}

static weft_status restore_reserve(weft_world *world, void *opaque) {
    links_copy *copy = opaque;
    if (copy->decoder) return wf_saved_links_build(copy->decoder, &copy->saved);
    return reserve_all(world, copy, reserve_room, "restoring a snapshot");
}

// A page that the copy lacks is emptied and keeps its memory, since the next step may want it
// again.
static void copy_in(uint32_t begin, uint32_t end, void *user) {
    const links_copy *copy = user;
    for (const transfer *one = copy->transfers.items + begin; one < copy->transfers.items + end;
         one++) {
        wf_link_page *page = page_of(one);
        uint32_t used = one->kept->used;
        if (one->kept->piece) {
            wf_link_page piece = view_of(one->side, one->kept);
            copy_page(one->side, page, &piece);
        } else if (page->lists) {
            memset(page->lists, 0, one->side->lists_size);
        }
        if (used < page->used)
            memset(page->cells + used, 0, (page->used - used) * sizeof *page->cells);
        page->stamp = one->kept->stamp;
        page->used = wf_side_is_single(one->side) ? WF_LINK_PAGE : used;
    }
}

static void restore(weft_world *world, void *opaque) {
    links_copy *copy = opaque;
    for (uint32_t i = 0; i < copy->transfers.count; i++) {
        const transfer *one = &copy->transfers.items[i];
        if (!one->room.cells) continue;
        wf_page_free(world, one->side, page_of(one));
        *page_of(one) = one->room;
    }
    copy_pages(world, copy, copy_in);
    copy->transfers.count = 0;
    WF_EACH_LINK(link, world) {
        if (copy->decoder) {
            wf_link_replace(world, link, &copy->saved.built.items[link->index]);
        } else {
            link->count = copy->kinds.items[link->index].count;
            link->change = copy->kinds.items[link->index].change;
        }
    }
}

static void save(wf_encoder *encoder) {
    wf_put_links(encoder, NULL);
}

static weft_status load(wf_decoder *decoder, void *opaque, wf_cursor *payload) {
    links_copy *copy = opaque;
    copy->decoder = decoder;
    return wf_saved_links_read(decoder, &copy->saved, payload);
}

const wf_part wf_links_part = {
    .copy_size = sizeof(links_copy),
    .free_copy = free_copy,
    .take_reserve = take_reserve,
    .take_cancel = cancel,
    .take = take,
    .restore_reserve = restore_reserve,
    .restore_cancel = cancel,
    .restore = restore,
    .hash = wf_links_hash,
    .diff = wf_links_diff,
    .block_tag = WF_BLOCK_LINK,
    .save = save,
    .load = load,
};
