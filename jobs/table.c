// The table of jobs, and the moving of free entries to and from the workers' caches.
#include "pool.h"

#define PAGE_BYTES (WJ_PAGE_JOBS * sizeof(wj_job))

static void push_bundle(wj_table *table, wj_job *first) {
    first->user = table->bundles;
    table->bundles = first;
}

static weft_status add_page(weft_pool *pool) {
    wj_table *table = &pool->table;
    uint32_t number = atomic_load(&table->page_count);
    if (number == WJ_PAGES) return WEFT_ERROR_LIMIT;
    wj_job *page = wj_allocate_zeroed(pool, PAGE_BYTES);
    if (!page) return WEFT_ERROR_MEMORY;
    for (uint32_t i = WJ_PAGE_JOBS; i--;) {
        atomic_init(&page[i].link, table->first_generation);
        atomic_init(&page[i].state, WJ_STATE_CLAIMED);
        page[i].index = number * WJ_PAGE_JOBS + i;
        page[i].next = (i + 1) % WJ_BUNDLE ? &page[i + 1] : NULL;
        if (i % WJ_BUNDLE == 0) push_bundle(table, &page[i]);
    }
    // Edge 0 ends a list, so the first entry is left out and its bundle with it.
    if (number == 0) table->bundles = page->user;
    table->pages[number] = page;
    atomic_store(&table->page_count, number + 1);
    return WEFT_OK;
}

// The first growth also covers what the caches can hold, or a steady load would go on allocating
// until every worker's cache had happened to fill.
static weft_status grow(weft_pool *pool) {
    uint32_t cached = (pool->threads - 1) * 2 * WJ_BUNDLE;
    weft_status status = add_page(pool);
    while (status == WEFT_OK && wj_table_size(&pool->table) < cached + WJ_PAGE_JOBS / 2)
        status = add_page(pool);
    return status;
}

static weft_status take_bundle(weft_pool *pool, wj_job **first) {
    wj_table *table = &pool->table;
    wj_lock(&table->lock);
    weft_status status = table->bundles ? WEFT_OK : grow(pool);
    if (status == WEFT_OK) {
        *first = table->bundles;
        table->bundles = (*first)->user;
    }
    wj_unlock(&table->lock);
    return status;
}

bool wj_cache_fill(weft_pool *pool, wj_cache *cache, uint64_t count) {
    weft_status status = count > WEFT_MAX_JOBS ? WEFT_ERROR_LIMIT : WEFT_OK;
    while (status == WEFT_OK && cache->count < count) {
        wj_job *first = NULL;
        status = take_bundle(pool, &first);
        if (status != WEFT_OK) break;
        if (cache->first) {
            wj_job *last = first;
            while (last->next) last = last->next;
            last->next = cache->first;
        }
        cache->first = first;
        cache->count += WJ_BUNDLE;
    }
    if (status == WEFT_OK) return true;
    while (cache->count >= 2 * WJ_BUNDLE) wj_cache_spill(&pool->table, cache);
    if (status == WEFT_ERROR_LIMIT)
        wj_fail(pool, status, "the pool has room for %u unfinished jobs: wait for some first",
                WEFT_MAX_JOBS);
    else
        wj_fail(pool, status, "out of memory for a job: wait for some, and submit it again");
    return false;
}

void wj_cache_spill(wj_table *table, wj_cache *cache) {
    assert(cache->count >= WJ_BUNDLE && !cache->reserved);
    wj_job *first = cache->first, *last = first;
    for (uint32_t i = 1; i < WJ_BUNDLE; i++) last = last->next;
    cache->first = last->next;
    cache->count -= WJ_BUNDLE;
    last->next = NULL;
    wj_lock(&table->lock);
    push_bundle(table, first);
    wj_unlock(&table->lock);
}

void wj_table_free(weft_pool *pool) {
    for (uint32_t i = 0; i < atomic_load(&pool->table.page_count); i++)
        wj_release(pool, pool->table.pages[i], PAGE_BYTES);
}
