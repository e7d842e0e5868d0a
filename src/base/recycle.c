// Size-class bins and fixed-size slabs.
#include "base/recycle.h"

#include "base/os/pages.h"

#include <stdlib.h>

enum {
    LINEAR_BINS = 16, // steps of one cache line up to 1 KiB, then eight steps to each doubling
    HUGE_PAGE = 2 << 20,
    LARGEST_SLAB = 32 << 20,
};

static size_t bin_size(uint32_t bin) {
    if (bin < LINEAR_BINS) return (size_t)(bin + 1) * WF_LINE;
    bin -= LINEAR_BINS;
    return (size_t)(9 + bin % 8) << (7 + bin / 8);
}

static uint32_t bin_of(uint64_t size) {
    uint64_t below = WF_MAX(size, 1) - 1;
    if (below < (size_t)LINEAR_BINS * WF_LINE) return (uint32_t)(below / WF_LINE);
    uint32_t top = 63 - (uint32_t)__builtin_clzll(below);
    return LINEAR_BINS + (top - 10) * 8 + (uint32_t)(below >> (top - 3) & 7);
}

static void *pop(wf_bins *bins, uint32_t bin) {
    void *block = bins->heads[bin];
    WF_UNPOISON(block, bin_size(bin));
    memcpy(&bins->heads[bin], block, sizeof block);
    return block;
}

void *wf_bins_take(const weft_allocator *allocator, wf_bins *bins, uint64_t size) {
    if (size > WF_LARGEST_BLOCK) return NULL;
    uint32_t bin = bin_of(size);
    if (bin >= WF_BIN_COUNT) return NULL;
    void *block =
        bins->heads[bin] ? pop(bins, bin) : wf_alloc_aligned(allocator, bin_size(bin), WF_LINE);
    if (block) WF_POISON((char *)block + size, bin_size(bin) - (size_t)size);
    return block;
}

void wf_bins_give(wf_bins *bins, void *block, uint64_t size) {
    if (!block) return;
    uint32_t bin = bin_of(size);
    assert(bin < WF_BIN_COUNT && (uintptr_t)block % WF_LINE == 0);
    WF_UNPOISON(block, sizeof block);
    memcpy(block, &bins->heads[bin], sizeof block);
    bins->heads[bin] = block;
    WF_POISON(block, bin_size(bin));
}

void wf_bins_drain(const weft_allocator *allocator, wf_bins *bins) {
    for (uint32_t bin = 0; bin < WF_BIN_COUNT; bin++)
        while (bins->heads[bin]) wf_free_aligned(allocator, pop(bins, bin), bin_size(bin), WF_LINE);
}

// Slabs double until they are worth a huge page, and from then on grow by half.
static wf_slab next_slab(const wf_slabs *slabs) {
    size_t held = slabs->total * slabs->size;
    size_t wanted = (size_t)WF_MIN((uint64_t)slabs->expected * slabs->size, LARGEST_SLAB);
    if (held + wanted < HUGE_PAGE / 2 && slabs->size < HUGE_PAGE)
        return (wf_slab){.size = WF_MAX(WF_MAX(held, wanted), slabs->size), .align = slabs->align};
    size_t size = WF_MAX(WF_MAX(WF_MIN(held / 2, LARGEST_SLAB), wanted), slabs->size);
    return (wf_slab){.size = wf_round_up(size, HUGE_PAGE), .align = HUGE_PAGE};
}

static bool add_slab(const weft_allocator *allocator, wf_slabs *slabs, wf_slab slab) {
    size_t blocks = slab.size / slabs->size;
    if (!WF_VEC_ROOM(allocator, &slabs->slabs) ||
        !WF_VEC_RESERVE(allocator, &slabs->free, slabs->total + blocks))
        return false;
    slab.data = wf_alloc_aligned(allocator, slab.size, slab.align);
    if (!slab.data) return false;
    if (slab.align == HUGE_PAGE) wf_pages_prefer_huge(slab.data, slab.size);
    WF_POISON(slab.data, slab.size);
    WF_VEC_PUSH(&slabs->slabs, slab);
    slabs->total += blocks;
    while (blocks-- > 0) WF_VEC_PUSH(&slabs->free, slab.data + blocks * slabs->size);
    return true;
}

void *wf_slabs_take(const weft_allocator *allocator, wf_slabs *slabs) {
    assert(slabs->size > 0 && slabs->size % slabs->align == 0);
    if (slabs->free.count == 0 && !add_slab(allocator, slabs, next_slab(slabs))) return NULL;
    slabs->expected -= slabs->expected > 0;
    char *block = slabs->free.items[--slabs->free.count];
    WF_UNPOISON(block, slabs->size);
    return block;
}

void wf_slabs_give(wf_slabs *slabs, void *block) {
    if (!block) return;
    assert(slabs->free.count < slabs->total);
    WF_POISON(block, slabs->size);
    WF_VEC_PUSH(&slabs->free, block);
}

// Both the free list and the slabs start with an address.
static int highest_first(const void *a, const void *b) {
    uintptr_t x, y;
    memcpy(&x, a, sizeof x);
    memcpy(&y, b, sizeof y);
    return (x < y) - (x > y);
}

static void free_slab(const weft_allocator *allocator, wf_slab slab) {
    WF_UNPOISON(slab.data, slab.size);
    wf_free_aligned(allocator, slab.data, slab.size, slab.align);
}

void wf_slabs_drain(const weft_allocator *allocator, wf_slabs *slabs) {
    if (slabs->free.count > 0) {
        qsort(slabs->free.items, slabs->free.count, sizeof(char *), highest_first);
        qsort(slabs->slabs.items, slabs->slabs.count, sizeof(wf_slab), highest_first);
    }
    uint32_t seen = 0, kept_blocks = 0, kept_slabs = 0;
    for (uint32_t i = 0; i < slabs->slabs.count; i++) {
        wf_slab slab = slabs->slabs.items[i];
        uint32_t first = seen;
        while (seen < slabs->free.count &&
               (uintptr_t)slabs->free.items[seen] >= (uintptr_t)slab.data)
            seen++;
        slab.used = slab.size / slabs->size - (seen - first);
        if (slab.used == 0) {
            slabs->total -= seen - first;
            free_slab(allocator, slab);
            continue;
        }
        slabs->slabs.items[kept_slabs++] = slab;
        while (first < seen) slabs->free.items[kept_blocks++] = slabs->free.items[first++];
    }
    slabs->slabs.count = kept_slabs;
    slabs->free.count = kept_blocks;
    if (kept_slabs == 0) {
        WF_VEC_FREE(allocator, &slabs->slabs);
        WF_VEC_FREE(allocator, &slabs->free);
    }
}

static int fullest_first(const void *a, const void *b) {
    const wf_slab *x = a, *y = b;
    uint64_t left = (uint64_t)x->used * y->size, right = (uint64_t)y->used * x->size;
    return left != right ? (left < right) - (left > right)
                         : (x->size < y->size) - (x->size > y->size);
}

// The slabs are sorted by highest_first.
static wf_slab *slab_of(const wf_slabs *slabs, const char *block) {
    uint32_t low = 0, high = slabs->slabs.count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)slabs->slabs.items[middle].data > (uintptr_t)block)
            low = middle + 1;
        else
            high = middle;
    }
    wf_slab *slab = &slabs->slabs.items[low];
    assert((uintptr_t)block - (uintptr_t)slab->data < slab->size);
    return slab;
}

static void choose_leaving(const weft_allocator *allocator, wf_slabs *slabs) {
    qsort(slabs->slabs.items, slabs->slabs.count, sizeof(wf_slab), fullest_first);
    size_t left = slabs->total - slabs->free.count, fewest = SIZE_MAX;
    uint32_t smallest = 0; // of those that leave
    for (uint32_t i = 0; i < slabs->slabs.count; i++) {
        size_t blocks = slabs->slabs.items[i].size / slabs->size;
        slabs->slabs.items[i].leaving = blocks > left;
        if (blocks <= left) {
            left -= blocks;
        } else if (blocks < fewest) {
            fewest = blocks;
            smallest = i;
        }
    }
    if (left == 0) return;
    size_t size = left * slabs->size;
    wf_slab exact = {.size = size, .align = size < HUGE_PAGE ? slabs->align : HUGE_PAGE};
    // Copying a whole slab is not worth an eighth of it.
    if (fewest - left <= fewest / 8 || !add_slab(allocator, slabs, exact))
        slabs->slabs.items[smallest].leaving = false;
}

void wf_slabs_pack_begin(const weft_allocator *allocator, wf_slabs *slabs) {
    wf_slabs_drain(allocator, slabs);
    if (slabs->free.count == 0) return;
    choose_leaving(allocator, slabs);
    qsort(slabs->slabs.items, slabs->slabs.count, sizeof(wf_slab), highest_first);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < slabs->free.count; i++)
        if (!slab_of(slabs, slabs->free.items[i])->leaving)
            slabs->free.items[kept++] = slabs->free.items[i];
    slabs->free.count = kept;
}

void *wf_slabs_pack(wf_slabs *slabs, void *block) {
    if (slabs->free.count == 0) return block; // so nothing is left to move
    wf_slab *slab = slab_of(slabs, block);
    if (!slab->leaving) return block;
    slab->used--;
    char *to = slabs->free.items[--slabs->free.count];
    WF_UNPOISON(to, slabs->size);
    return memcpy(to, block, slabs->size);
}

void wf_slabs_pack_end(const weft_allocator *allocator, wf_slabs *slabs) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < slabs->slabs.count; i++) {
        wf_slab slab = slabs->slabs.items[i];
        if (!slab.leaving) {
            slabs->slabs.items[kept++] = slab;
            continue;
        }
        assert(slab.used == 0);
        slabs->total -= slab.size / slabs->size;
        free_slab(allocator, slab);
    }
    slabs->slabs.count = kept;
}
