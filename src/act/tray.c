// Filling, sorting and reading trays. See tray.h.
#include "act/tray.h"

#include "core/spread.h"

enum { SHARDS_PER_THREAD = 2, SORT_NS = 2 };

void wf_trays_shard(const weft_world *world, wf_trays *trays, uint64_t ns, uint32_t least) {
    assert(!trays->used);
    uint32_t threads = wf_spread_threads(world, ns);
    uint32_t wanted = WF_MAX(threads > 1 ? threads * SHARDS_PER_THREAD : 1, least);
    trays->shard_bits = 0;
    while (trays->shard_bits < WF_MOST_SHARD_BITS && 1U << trays->shard_bits < wanted)
        trays->shard_bits++;
}

bool wf_trays_reserve(const weft_world *world, wf_trays *trays, uint32_t streams) {
    if (!WF_VEC_RESERVE(&world->allocator, &trays->list, streams)) return false;
    trays->list.count = WF_MAX(trays->list.count, streams);
    return true;
}

static size_t cuts_per_run(const wf_trays *trays) {
    return ((size_t)1 << trays->shard_bits) + 1;
}

static bool make_room(const weft_world *world, const wf_trays *trays, wf_tray *tray,
                      uint32_t more) {
    uint64_t count = (uint64_t)tray->count + more;
    size_t size = trays->item_size;
    return wf_bytes_reserve(&world->allocator, &tray->items, count * size, sizeof(uint64_t),
                            tray->count * size) &&
           WF_VEC_RESERVE(&world->allocator, &tray->cuts,
                          (count / WF_TRAY_RUN + 1) * cuts_per_run(trays));
}

wf_tray *wf_tray_open(wf_run *run, wf_trays *trays, uint32_t count) {
    const weft_world *world = run->scope.world;
    uint32_t stream = run->commands.index;
    assert(stream < trays->list.count || !run->per_batch);
    // These two are read only once the pass has been joined.
    if (!__atomic_load_n(&trays->used, __ATOMIC_RELAXED))
        __atomic_store_n(&trays->used, true, __ATOMIC_RELAXED);
    if ((stream < trays->list.count || wf_trays_reserve(world, trays, stream + 1)) &&
        make_room(world, trays, &trays->list.items[stream], count))
        return &trays->list.items[stream];
    __atomic_store_n(&trays->failed, true, __ATOMIC_RELAXED);
    wf_scope_fail(&run->scope, WEFT_ERROR_MEMORY,
                  "out of memory while keeping scattered values or claims: this pass makes none");
    return NULL;
}

/// A count or a position for each shard. With few shards, items in a row often have the same, and
/// each would wait for the store of the one before. So those are `packed` in a register.
typedef struct counters {
    uint64_t few;
    uint32_t *many;
} counters;

enum { PACKED_SHARD_BITS = 2, COUNTER_BITS = 16 };

// Returns the counter as it was.
WF_INLINE uint32_t count_up(counters *all, uint32_t shard, uint32_t more, bool packed) {
    if (!packed) return (all->many[shard] += more) - more;
    uint32_t old = (uint16_t)(all->few >> COUNTER_BITS * shard);
    all->few += (uint64_t)more << COUNTER_BITS * shard;
    return old;
}

WF_INLINE uint32_t shard_of(const char *item, uint32_t shift, uint32_t shards) {
    uint64_t word;
    memcpy(&word, item, sizeof word);
    return (uint32_t)(word >> shift) & (shards - 1);
}

WF_INLINE void sort_sized(const wf_trays *trays, char *items, uint32_t count, uint16_t *cuts,
                          size_t size, bool packed) {
    uint32_t shards = 1U << trays->shard_bits, shift = trays->shard_shift;
    uint32_t room[2 << WF_MOST_SHARD_BITS];
    counters lengths = {0, room}, next = {0, room + shards};
    if (!packed) memset(room, 0, 2 * sizeof *room * shards);
    for (uint32_t i = 0; i < count; i++)
        count_up(&lengths, shard_of(items + i * size, shift, shards), 1, packed);
    bool one_shard = false;
    for (uint32_t shard = 0, start = 0; shard < shards; shard++) {
        uint32_t length = count_up(&lengths, shard, 0, packed);
        one_shard |= length == count;
        count_up(&next, shard, cuts[shard] = (uint16_t)start, packed);
        start += length;
    }
    cuts[shards] = (uint16_t)count;
    if (one_shard) return;
    _Alignas(uint64_t) char unsorted[WF_TRAY_RUN * WF_LARGEST_TRAY_ITEM];
    memcpy(unsorted, items, count * size);
    for (const char *item = unsorted; item < unsorted + count * size; item += size)
        memcpy(items + count_up(&next, shard_of(item, shift, shards), 1, packed) * size, item,
               size);
}

WF_INLINE void sort_run(const wf_trays *trays, char *items, uint32_t count, uint16_t *cuts,
                        bool packed) {
    if (trays->item_size == 8)
        sort_sized(trays, items, count, cuts, 8, packed);
    else if (trays->item_size == 16)
        sort_sized(trays, items, count, cuts, 16, packed);
    else
        sort_sized(trays, items, count, cuts, WF_LARGEST_TRAY_ITEM, packed);
}

static void sort_next_run(const wf_trays *trays, wf_tray *tray) {
    uint32_t count = (uint32_t)WF_MIN(tray->count - tray->sorted, WF_TRAY_RUN);
    uint16_t *cuts = tray->cuts.items + tray->sorted / WF_TRAY_RUN * cuts_per_run(trays);
    char *items = wf_tray_item(trays, tray, tray->sorted);
    if (trays->shard_bits <= PACKED_SHARD_BITS)
        sort_run(trays, items, count, cuts, true);
    else
        sort_run(trays, items, count, cuts, false);
    tray->sorted += count;
}

void wf_tray_add(const wf_trays *trays, wf_tray *tray, uint32_t count) {
    tray->count += count;
    // While they are in cache.
    while (trays->shard_bits > 0 && tray->count - tray->sorted >= WF_TRAY_RUN)
        sort_next_run(trays, tray);
}

uint64_t wf_trays_count(const wf_trays *trays) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < trays->list.count; i++) count += trays->list.items[i].count;
    return count;
}

static void sort_rest(uint32_t begin, uint32_t end, void *user) {
    const wf_trays *trays = user;
    for (wf_tray *tray = trays->list.items + begin; tray < trays->list.items + end; tray++)
        if (tray->sorted < tray->count) sort_next_run(trays, tray);
}

void wf_trays_sort(const weft_world *world, wf_trays *trays, uint64_t count) {
    if (trays->shard_bits > 0)
        wf_spread(world, trays->list.count, count * SORT_NS, sort_rest, trays);
}

bool wf_trays_next(const wf_trays *trays, wf_tray_walk *slice) {
    for (; slice->tray < trays->list.count; slice->tray++, slice->next_run = 0) {
        const wf_tray *tray = &trays->list.items[slice->tray];
        while (slice->next_run * WF_TRAY_RUN < tray->count) {
            size_t run = slice->next_run++, first = run * WF_TRAY_RUN;
            slice->count = (uint32_t)WF_MIN(tray->count - first, WF_TRAY_RUN);
            if (trays->shard_bits > 0 && slice->shard != WF_ALL_SHARDS) {
                assert(tray->sorted == tray->count);
                const uint16_t *cut = tray->cuts.items + run * cuts_per_run(trays) + slice->shard;
                first += cut[0];
                slice->count = (uint32_t)(cut[1] - cut[0]);
            }
            slice->items = wf_tray_item(trays, tray, first);
            if (slice->count > 0) return true;
        }
    }
    return false;
}

void wf_trays_clear(wf_trays *trays) {
    for (uint32_t i = 0; trays->used && i < trays->list.count; i++) {
        wf_tray *tray = &trays->list.items[i];
        tray->count = tray->sorted = tray->last_rows = 0;
    }
    trays->list.count = 0;
    trays->used = trays->failed = false;
}

void wf_trays_free(const weft_world *world, wf_trays *trays) {
    for (uint32_t i = 0; i < trays->list.capacity; i++) {
        wf_bytes_free(&world->allocator, &trays->list.items[i].items);
        WF_VEC_FREE(&world->allocator, &trays->list.items[i].cuts);
    }
    WF_VEC_FREE(&world->allocator, &trays->list);
}
