// Scattering values into entities' fields and into cells.
//
// Targets become addresses a block at a time, and only then is the block combined, so that the
// cache misses of both steps overlap. An item in a tray is the target's location or cell in 4
// bytes, and then the value in the item's second half.
#include "act/acts.h"
#include "core/spread.h"
#include "store/lattice.h"

enum {
    BLOCK = 256,
    CELL_SHIFT = 8, // so many cells are in one shard, so that shards share few cache lines
    COMBINE_NS = 2,
    RESET_CELLS = 1 << 14, // in an item of the loop that resets an array
    RESET_BYTES_PER_NS = 16,
};

/// A checked weft_scatter_desc.
typedef struct items {
    const char *targets, *values;
    size_t target_stride, value_stride;
    uint32_t count;
} items;

static bool into_entities(const wf_act *act) {
    return act->term->kind == WEFT_TERM_SCATTER;
}

// Marks the chunk's column as changed. NULL if there is none.
WF_NOINLINE static char *open_column(const wf_act *act, uint32_t chunk_id) {
    wf_chunk *chunk = wf_store_of(act->world)->chunks.items[chunk_id];
    uint32_t slot = wf_scattered_slot(act, chunk);
    if (slot == WF_NO_SLOT) return NULL;
    wf_scatter_mark(act, chunk, slot);
    return act->columns.items[chunk_id] = wf_act_column(act, chunk, slot);
}

// `columns` and `stride` are the act's, in registers. A value for `nowhere` is lost.
WF_INLINE char *place_of(const wf_act *act, char *const *columns, size_t stride, uint32_t location,
                         char *nowhere) {
    char *column = columns[location >> WF_ROW_BITS];
    if (WF_UNLIKELY(!column)) column = open_column(act, location >> WF_ROW_BITS);
    return WF_LIKELY(column) ? column + stride * (location % WEFT_CHUNK_ROWS) : nowhere;
}

/// The entity table, in registers.
typedef struct table_view {
    const wf_page *pages;
    uint32_t used;
} table_view;

static table_view view_table(const weft_world *world) {
    return (table_view){wf_store_of(world)->table.pages.items, wf_store_of(world)->table.used};
}

// False unless the entity at `target` is alive.
WF_INLINE bool locate(table_view table, const char *target, uint32_t *location) {
    weft_entity entity;
    memcpy(&entity, target, sizeof entity);
    if (WF_UNLIKELY((uint32_t)entity.id >= table.used || !(entity.id >> 32 & 1))) return false;
    wf_record record = *wf_page_record(table.pages, entity);
    *location = record.location;
    return WF_LIKELY(record.generation == entity.id >> 32);
}

WF_INLINE uint32_t read_cell(const char *target) {
    uint32_t cell;
    memcpy(&cell, target, sizeof cell);
    return cell;
}

// A guess from the first and the last.
static bool lie_far_apart(const char *target, size_t stride, uint32_t count) {
    return read_cell(target + (count - 1) * stride) - read_cell(target) >= WF_PAGE_RECORDS;
}

// If the entities lie far apart, fetches their records in a loop so short that the misses overlap.
static bool prefetch_records(table_view table, const char *target, size_t stride, uint32_t count) {
    if (!lie_far_apart(target, stride, count)) return false;
    for (uint32_t i = 0; i < count; i++, target += stride) {
        uint32_t index = read_cell(target);
        if (index < table.used)
            __builtin_prefetch(wf_page_record(table.pages, (weft_entity){index}));
    }
    return true;
}

static void find_entities(const wf_act *act, const char *target, size_t target_stride,
                          uint32_t count, char **places, char *nowhere) {
    table_view table = view_table(act->world);
    char *const *columns = act->columns.items;
    size_t stride = act->stride;
    bool far_apart = prefetch_records(table, target, target_stride, count);
    for (uint32_t i = 0, location; i < count; i++, target += target_stride)
        places[i] = locate(table, target, &location)
                        ? place_of(act, columns, stride, location, nowhere)
                        : nowhere;
    for (uint32_t i = 0; far_apart && i < count; i++) __builtin_prefetch(places[i], 1);
}

static void find_mirrored(const wf_act *act, const char *target, size_t target_stride,
                          uint32_t count, char **places, char *nowhere) {
    if (WF_LIKELY(wf_mirror_find(act, target, target_stride, count, places, nowhere))) return;
    for (uint32_t i = 0; i < count; i++)
        if (places[i] == nowhere)
            find_entities(act, target + i * target_stride, 0, 1, &places[i], nowhere);
}

static void find_locations(const wf_act *act, const char *target, size_t target_stride,
                           uint32_t count, char **places, char *nowhere) {
    char *const *columns = act->columns.items;
    size_t stride = act->stride;
    for (uint32_t i = 0; i < count; i++, target += target_stride)
        places[i] = place_of(act, columns, stride, read_cell(target), nowhere);
}

// Every item has a cell.
static void find_cells(const wf_act *act, const char *target, size_t target_stride, uint32_t count,
                       char **places, char *nowhere) { // NOLINT(readability-non-const-parameter)
    (void)nowhere;
    char *cells = act->cells;
    size_t stride = act->stride;
    for (uint32_t i = 0; i < count; i++, target += target_stride) {
        places[i] = cells + read_cell(target) * stride;
        __builtin_prefetch(places[i], 1);
    }
}

typedef __typeof__(find_cells) find_fn;

static find_fn *finder(const wf_act *act) {
    if (act->mirror.open) return find_mirrored;
    if (into_entities(act)) return act->direct ? find_entities : find_locations;
    return find_cells;
}

static void combine(const wf_act *act, const items *all) {
    find_fn *find = finder(act);
    char *places[BLOCK];
    uint64_t nowhere = 0;
    for (size_t done = 0; done < all->count; done += BLOCK) {
        uint32_t count = (uint32_t)WF_MIN(all->count - done, BLOCK);
        find(act, all->targets + done * all->target_stride, all->target_stride, count, places,
             (char *)&nowhere);
        act->combine(places, all->values + done * all->value_stride, all->value_stride, count);
    }
}

// Returns how many of the items have a target.
WF_INLINE uint32_t keep_sized(const wf_act *act, items all, char *out, bool entities, size_t size) {
    table_view table = view_table(act->world);
    size_t item_size = size <= 4 ? 8 : 16, kept = 0;
    for (uint32_t i = 0, cell_count = act->cell_count; i < all.count; i++) {
        uint32_t at = entities ? 0 : read_cell(all.targets);
        bool found = entities ? locate(table, all.targets, &at) : at < cell_count;
        uint64_t words[2] = {at, 0};
        memcpy(&words[1], all.values, size);
        if (size <= 4) words[0] |= words[1] << 32;
        memcpy(out + kept * item_size, words, item_size);
        kept += found;
        all.targets += all.target_stride;
        all.values += all.value_stride;
    }
    return (uint32_t)kept;
}

WF_INLINE uint32_t keep(const wf_act *act, const items *all, char *out, bool entities) {
    switch (act->number.size) {
    case 1: return keep_sized(act, *all, out, entities, 1);
    case 2: return keep_sized(act, *all, out, entities, 2);
    case 4: return keep_sized(act, *all, out, entities, 4);
    default: return keep_sized(act, *all, out, entities, 8);
    }
}

static weft_status check(wf_run *run, const wf_act *act, const weft_scatter_desc *desc,
                         items *out) {
    bool entities = into_entities(act);
    const void *targets = !desc ? NULL : entities ? (const void *)desc->entities : desc->cells;
    if (!desc || (!targets && desc->count > 0) || (desc->entities && desc->cells))
        return wf_scope_fail(&run->scope, WEFT_ERROR_ARGUMENT,
                             "weft_batch_scatter into %s needs a descriptor with `%s` as its only "
                             "targets",
                             wf_term_name(act->term), entities ? "entities" : "cells");
    if (desc->size != act->number.size && desc->size != 0)
        return wf_scope_fail(&run->scope, WEFT_ERROR_TYPE,
                             "weft_batch_scatter: the numbers of %s are %u bytes, but the values "
                             "given are %zu",
                             wf_term_name(act->term), act->number.size, desc->size);
    size_t target_size = entities ? sizeof(weft_entity) : sizeof(uint32_t);
    size_t value_stride = desc->value_stride ? desc->value_stride : act->number.size;
    *out = (items){targets, desc->values ? desc->values : (const void *)&act->one,
                   desc->target_stride ? desc->target_stride : target_size,
                   desc->values ? value_stride : 0, desc->count};
    return WEFT_OK;
}

/// The cells of a call lie from `first` up to `end`.
typedef struct cell_range {
    uint32_t first, end;
    bool gaps; // some items have WEFT_NO_CELL
} cell_range;

// Signed numbers with the top bit flipped compare as unsigned ones do, and vectorise everywhere.
WF_INLINE cell_range range_sized(const items *all, size_t stride) {
    const uint32_t flip = 1U << 31;
    int32_t first = INT32_MAX, end = INT32_MIN, gaps = 0;
    for (size_t i = 0; i < all->count; i++) {
        uint32_t cell = read_cell(all->targets + i * stride);
        first = WF_MIN(first, (int32_t)(cell ^ flip));
        end = WF_MAX(end, (int32_t)((cell + 1) ^ flip)); // WEFT_NO_CELL wraps to zero
        gaps |= -(cell == WEFT_NO_CELL);
    }
    return (cell_range){(uint32_t)first ^ flip, (uint32_t)end ^ flip, gaps != 0};
}

static weft_status check_cells(wf_run *run, const wf_act *act, const items *all, cell_range *out) {
    if (act->term->component && !act->stamps)
        return wf_scope_fail(&run->scope, WEFT_ERROR_MISSING,
                             "%s has no lattice: call weft_lattice_set before the step",
                             wf_term_name(act->term));
    *out = all->target_stride == sizeof(uint32_t) ? range_sized(all, sizeof(uint32_t))
                                                  : range_sized(all, all->target_stride);
    if (WF_LIKELY(out->end <= act->cell_count)) return WEFT_OK;
    return wf_scope_fail(&run->scope, WEFT_ERROR_ARGUMENT,
                         "weft_batch_scatter: %s has %u cells, so there is no cell %u: use "
                         "WEFT_NO_CELL to leave an item out",
                         wf_term_name(act->term), act->cell_count, out->end - 1);
}

// Threads only ever store the present stamp, which nothing reads until the system is done.
WF_INLINE void mark_page(const wf_act *act, uint32_t page) {
    uint64_t *stamp = &act->stamps[page], epoch = act->world->epoch;
    if (__atomic_load_n(stamp, __ATOMIC_RELAXED) != epoch)
        __atomic_store_n(stamp, epoch, __ATOMIC_RELAXED);
}

// A page that is marked and not written only costs a hash or a snapshot some time.
static void mark_pages(const wf_act *act, const items *all, cell_range range) {
    if (act->term->flags & WEFT_TERM_AFRESH_) return; // that marks them all
    uint32_t first = range.first / WEFT_PAGE_CELLS, end = wf_pages_for(range.end);
    if (end - first <= all->count) {
        for (uint32_t page = first; page < end; page++) mark_page(act, page);
        return;
    }
    for (size_t i = 0; i < all->count; i++)
        mark_page(act, read_cell(all->targets + i * all->target_stride) / WEFT_PAGE_CELLS);
}

static items items_in_tray(const wf_act *act, const char *first, uint32_t count) {
    size_t size = act->trays.item_size;
    return (items){first, first + size / 2, size, size, count};
}

// Packs the items that have a target at `out`, and returns them.
static items pack(const wf_act *act, const items *all, char *out, cell_range range) {
    if (into_entities(act) && all->count <= WEFT_CHUNK_ROWS)
        prefetch_records(view_table(act->world), all->targets, all->target_stride, all->count);
    items kept = items_in_tray(
        act, out, into_entities(act) ? keep(act, all, out, true) : keep(act, all, out, false));
    if (act->stamps && kept.count > 0) mark_pages(act, &kept, range);
    return kept;
}

// Items that are left out follow no pattern, so they are dropped first, with no branch.
static void combine_with_gaps(const wf_act *act, const items *all, cell_range range) {
    uint64_t room[2 * WEFT_CHUNK_ROWS];
    for (size_t done = 0; done < all->count; done += WEFT_CHUNK_ROWS) {
        items some = {all->targets + done * all->target_stride,
                      all->values + done * all->value_stride, all->target_stride, all->value_stride,
                      (uint32_t)WF_MIN(all->count - done, WEFT_CHUNK_ROWS)};
        items kept = pack(act, &some, (char *)room, range);
        combine(act, &kept);
    }
}

weft_status weft_batch_scatter(weft_batch *batch, uint32_t term, const weft_scatter_desc *desc) {
    const wf_run *own = wf_trusted_run(batch);
    bool scatters = own && own->query->acts && term < batch->internal.term_count &&
                    own->query->acts->scatters >> term & 1;
    wf_run *run =
        wf_acting_run(batch, term, scatters ? wf_run_kind(own, term) : WEFT_TERM_SCATTER, __func__);
    if (!run) return batch && batch->internal.run ? WEFT_ERROR_ACCESS : WEFT_ERROR_ARGUMENT;
    wf_act *act = &run->query->acts->terms[term];
    items all = {0};
    WF_TRY(check(run, act, desc, &all));
    cell_range range = {0};
    if (!into_entities(act)) WF_TRY(check_cells(run, act, &all, &range));
    if (all.count == 0) return WEFT_OK;
    if (!act->direct) {
        wf_tray *tray = wf_tray_open(run, &act->trays, all.count);
        if (!tray) return WEFT_ERROR_MEMORY;
        wf_tray_add(&act->trays, tray,
                    pack(act, &all, wf_tray_item(&act->trays, tray, tray->count), range).count);
    } else if (range.gaps) {
        combine_with_gaps(act, &all, range);
    } else {
        act->trays.used = true;
        if (act->stamps) mark_pages(act, &all, range);
        if (into_entities(act) && lie_far_apart(all.targets, all.target_stride, all.count))
            wf_mirror_consider(act, all.count);
        combine(act, &all);
    }
    return WEFT_OK;
}

bool wf_scatter_begin(wf_act *act) {
    const weft_world *world = act->world;
    wf_trays_shard(world, &act->trays, UINT64_MAX, 1);
    act->trays.shard_shift = into_entities(act) ? WF_ROW_BITS : CELL_SHIFT;
    act->direct = act->trays.shard_bits == 0 && !act->seen;
    act->must_reset = (act->term->flags & WEFT_TERM_AFRESH_) != 0;
    if (act->term->kind == WEFT_TERM_SCATTER_LATTICE) {
        wf_lattice *lattice = act->term->component->lattice;
        act->cells = lattice ? lattice->values + act->number.offset : NULL;
        act->cell_count = lattice ? lattice->count : 0;
        act->stamps = lattice ? lattice->stamps : NULL;
    }
    if (!into_entities(act)) return true;
    if (!WF_VEC_RESERVE(&world->allocator, &act->columns, wf_store_of(world)->chunks.count))
        return false;
    act->columns.count = wf_store_of(world)->chunks.count;
    return true;
}

static void fill(const wf_act *act, char *first, size_t count) {
    size_t size = act->number.size, stride = act->stride;
    uint64_t fresh = act->fresh;
    if (fresh == 0 && stride == size)
        memset(first, 0, count * size);
    else
        for (size_t i = 0; i < count; i++) wf_copy(first + i * stride, &fresh, size);
}

static void reset_chunks(uint32_t begin, uint32_t end, void *user) {
    const wf_act *act = user;
    for (uint32_t id = begin; id < end; id++) {
        char *column = open_column(act, id);
        if (column) fill(act, column, wf_store_of(act->world)->chunks.items[id]->count);
    }
}

static void reset_cells(uint32_t begin, uint32_t end, void *user) {
    const wf_act *act = user;
    size_t first = (size_t)begin * RESET_CELLS;
    size_t count = WF_MIN((size_t)end * RESET_CELLS, act->cell_count) - first;
    fill(act, act->cells + first * act->stride, count);
    for (size_t cell = first; act->stamps && cell < first + count; cell += WEFT_PAGE_CELLS)
        act->stamps[cell / WEFT_PAGE_CELLS] = act->world->epoch;
}

void wf_scatter_reset(wf_act *act) {
    if (!act->must_reset) return;
    act->must_reset = false;
    act->trays.used = true;
    if (into_entities(act))
        wf_spread(act->world, act->columns.count, wf_store_of(act->world)->table.alive / 4,
                  reset_chunks, act);
    else
        wf_spread(act->world,
                  (uint32_t)(((uint64_t)act->cell_count + RESET_CELLS - 1) / RESET_CELLS),
                  act->cell_count * act->stride / RESET_BYTES_PER_NS, reset_cells, act);
}

static void combine_shard(const wf_act *act, uint32_t shard) {
    for (wf_tray_walk slice = {shard}; wf_trays_next(&act->trays, &slice);) {
        items kept = items_in_tray(act, slice.items, slice.count);
        combine(act, &kept);
    }
}

static void combine_shards(uint32_t begin, uint32_t end, void *act) {
    for (uint32_t shard = begin; shard < end; shard++) combine_shard(act, shard);
}

void wf_scatter_settle(wf_act *act) {
    wf_trays *trays = &act->trays;
    uint64_t count = trays->used && !trays->failed && !act->direct ? wf_trays_count(trays) : 0;
    if (count > 0 && wf_spread_threads(act->world, count * COMBINE_NS) == 1) {
        combine_shard(act, WF_ALL_SHARDS);
    } else if (count > 0) {
        wf_trays_sort(act->world, trays, count);
        wf_spread(act->world, 1U << trays->shard_bits, count * COMBINE_NS, combine_shards, act);
    }
    wf_mirror_close(act);
    if (trays->used && act->columns.count > 0)
        memset((void *)act->columns.items, 0, act->columns.count * sizeof(char *));
    wf_trays_clear(trays);
}
