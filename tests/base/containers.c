// The private containers: arrays, byte blocks, maps, registries and the two caches.
#include "base/map.h"
#include "base/recycle.h"
#include "base/registry.h"
#include "support/hooks.h"
#include "support/stress.h"

#include <criterion/criterion.h>

TestSuite(containers, .timeout = 60);

static test_heap heap;
#define ALLOCATOR (&(weft_allocator[]){test_heap_allocator(&heap)}[0])

Test(containers, an_array_keeps_its_order_through_growth_and_failure) {
    WF_VEC(int) numbers = {0};
    for (int i = 0; i < 64; i++) cr_assert(WF_VEC_ADD(ALLOCATOR, &numbers, i));
    heap.fail_all = true;
    cr_assert_not(WF_VEC_ADD(ALLOCATOR, &numbers, 64));
    heap.fail_all = false;
    WF_VEC_ERASE(&numbers, 10);
    WF_VEC_INSERT(&numbers, 0, -1);
    cr_assert_eq(numbers.count, 64);
    for (int i = 0; i < 64; i++) cr_assert_eq(numbers.items[i], i <= 10 ? i - 1 : i);
    WF_VEC_FREE(ALLOCATOR, &numbers);
    cr_assert_eq(heap.live_blocks, 0);
}

Test(containers, bytes_survive_a_raised_alignment) {
    wf_bytes bytes = {0};
    cr_assert(wf_bytes_reserve(ALLOCATOR, &bytes, 5, 1, 0));
    memcpy(bytes.data, "weft", 5);
    cr_assert(wf_bytes_reserve(ALLOCATOR, &bytes, 5, 4096, 5));
    cr_assert_eq((uintptr_t)bytes.data % 4096, 0);
    cr_assert_str_eq(bytes.data, "weft");
    wf_bytes_free(ALLOCATOR, &bytes);
    cr_assert_eq(heap.live_blocks, 0);
}

Test(containers, a_short_copy_is_memmove) {
    for (size_t size = 0; size <= 24; size++)
        for (size_t to = 0; to <= 8; to += 4) {
            char got[32], expected[32];
            for (int i = 0; i < 32; i++) got[i] = expected[i] = (char)i;
            wf_copy(got + to, got + 4, size);
            memmove(expected + to, expected + 4, size);
            cr_assert_arr_eq(got, expected, sizeof got);
        }
}

Test(containers, a_map_with_repeated_keys_agrees_with_an_array) {
    enum { ITEMS = 600, KEYS = 97 };
    static bool present[ITEMS];
    wf_map map = {0};
    uint64_t random = 1;
    uint32_t wrong = 0;
    for (int round = 0; round < 20000; round++) {
        uint32_t item = stress_below(&random, ITEMS), key = stress_below(&random, KEYS);
        if (present[item])
            wf_map_remove(&map, item % KEYS, &present[item]);
        else if (wf_map_room(ALLOCATOR, &map))
            wf_map_put(&map, item % KEYS, &present[item]);
        present[item] = !present[item];
        uint32_t unseen = 0, cursor = 0;
        for (uint32_t i = key; i < ITEMS; i += KEYS) unseen += present[i];
        for (bool *found; (found = wf_map_next(&map, key, &cursor)); unseen--)
            wrong += !*found || (found - present) % KEYS != key;
        wrong += unseen != 0;
    }
    cr_assert_eq(wrong, 0);
    wf_map_free(ALLOCATOR, &map);
    cr_assert_eq(heap.live_blocks, 0);
}

Test(containers, a_registry_never_gives_an_id_twice) {
    const uint64_t tag = 5ULL << 32;
    wf_registry registry = {0};
    uint64_t ids[3];
    for (int i = 0; i < 3; i++) {
        if (i == 2) wf_registry_remove(&registry, ids[1]);
        cr_assert(wf_registry_room(ALLOCATOR, &registry));
        ids[i] = wf_registry_add(&registry, tag, &ids[i]);
    }
    cr_assert_eq(wf_registry_find(&registry, ids[0]), &ids[0]);
    cr_assert_null(wf_registry_find(&registry, ids[1]));
    cr_assert_eq(wf_registry_find(&registry, ids[2]), &ids[2]);
    cr_assert_null(wf_registry_find(&registry, ids[0] ^ tag));
    registry.last_serial = UINT32_MAX;
    cr_assert_not(wf_registry_room(ALLOCATOR, &registry));
    WF_VEC_FREE(ALLOCATOR, &registry);
}

Test(containers, a_bin_wastes_at_most_an_eighth_and_reuses_its_block) {
    wf_bins bins = {0};
    for (size_t size = 1; size < 1 << 20; size += size / 7 + 1) {
        void *block = wf_bins_take(ALLOCATOR, &bins, size);
        cr_assert_eq((uintptr_t)block % 64, 0);
        cr_assert_geq((size_t)heap.live_bytes, size);
        cr_assert_leq((size_t)heap.live_bytes, size + size / 8 + 64);
        wf_bins_give(&bins, block, size);
        cr_assert_eq(wf_bins_take(ALLOCATOR, &bins, size), block);
        wf_bins_give(&bins, block, size);
        wf_bins_drain(ALLOCATOR, &bins);
    }
    cr_assert_null(wf_bins_take(ALLOCATOR, &bins, SIZE_MAX));
    cr_assert_eq(heap.live_blocks, 0);
}

Test(containers, draining_slabs_spares_the_blocks_in_use) {
    enum { BLOCKS = 1000, SIZE = 3 * 1024, KEPT = 5 };
    static char *blocks[BLOCKS];
    wf_slabs slabs = {SIZE, 256};
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = memset(wf_slabs_take(ALLOCATOR, &slabs), i % 100, SIZE);
        cr_assert_eq((uintptr_t)blocks[i] % 256, 0);
    }
    for (int i = 0; i < BLOCKS; i++) {
        cr_assert(blocks[i][0] == i % 100 && blocks[i][SIZE - 1] == i % 100);
        if (i != KEPT) wf_slabs_give(&slabs, blocks[i]);
    }
    wf_slabs_drain(ALLOCATOR, &slabs);
    cr_assert_lt(heap.live_bytes, BLOCKS * SIZE / 20);
    cr_assert_eq(blocks[KEPT][SIZE - 1], KEPT);
    wf_slabs_give(&slabs, blocks[KEPT]);
    wf_slabs_drain(ALLOCATOR, &slabs);
    cr_assert_eq(heap.live_blocks, 0);
}

#if defined(WF_ASAN) || defined(__SANITIZE_ADDRESS__)
Test(containers, address_sanitizer_sees_a_cached_block_as_freed) {
    wf_slabs slabs = {1024, 64};
    wf_bins bins = {0};
    char *column = wf_slabs_take(ALLOCATOR, &slabs), *small = wf_bins_take(ALLOCATOR, &bins, 100);
    cr_assert(!__asan_region_is_poisoned(column, 1024) && !__asan_region_is_poisoned(small, 100));
    cr_assert(__asan_address_is_poisoned(small + 100));
    wf_slabs_give(&slabs, column);
    wf_bins_give(&bins, small, 100);
    cr_assert(__asan_address_is_poisoned(column) && __asan_address_is_poisoned(small));
    wf_slabs_drain(ALLOCATOR, &slabs);
    wf_bins_drain(ALLOCATOR, &bins);
}
#endif
