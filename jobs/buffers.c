// Dependencies that follow from declared reads and writes of plain buffers.
#include "pool.h"

enum { FIRST_CAPACITY = 64 };

typedef struct wj_buffer {
    const void *address; // NULL in a free entry.
    uint64_t writer;
    uint64_t readers; // One job that is done when every reader since the writer is.
} wj_buffer;

/// An inline array and its list, read as one.
typedef struct addresses {
    const void *const *fixed, *const *list;
    size_t count;
} addresses;

static const void *address_at(const addresses *all, size_t i) {
    return i < WEFT_JOB_INLINE ? all->fixed[i] : all->list[i - WEFT_JOB_INLINE];
}

// The address's entry, or the free one where it belongs.
static wj_buffer *probe(const wj_buffers *buffers, const void *address) {
    assert(address && buffers->count < buffers->capacity);
    size_t mask = buffers->capacity - 1;
    size_t i = (size_t)((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 32) & mask;
    while (buffers->entries[i].address && buffers->entries[i].address != address)
        i = (i + 1) & mask;
    return &buffers->entries[i];
}

static wj_buffer *entry_for(wj_buffers *buffers, const void *address) {
    wj_buffer *entry = probe(buffers, address);
    if (!entry->address) {
        *entry = (wj_buffer){.address = address};
        buffers->count++;
    }
    return entry;
}

// Forgets buffers whose jobs are all done. Going round from a free entry meets each probe sequence
// from its start, so the entries that stay can be put back in place.
static void prune(weft_pool *pool) {
    wj_buffers *buffers = &pool->buffers;
    size_t start = 0;
    while (start < buffers->capacity && buffers->entries[start].address) start++;
    for (size_t i = 1; i < buffers->capacity; i++) {
        wj_buffer *entry = &buffers->entries[(start + i) & (buffers->capacity - 1)], old = *entry;
        if (!old.address) continue;
        entry->address = NULL;
        if (wj_job_done(pool, old.writer) && wj_job_done(pool, old.readers))
            buffers->count--;
        else
            *probe(buffers, old.address) = old;
    }
}

// Keeps the table at most half full, and a quarter after a pruning so that those stay rare.
static bool make_room(weft_pool *pool, size_t more) {
    wj_buffers *buffers = &pool->buffers;
    if (2 * (buffers->count + more) <= buffers->capacity) return true;
    prune(pool);
    size_t capacity = FIRST_CAPACITY, old_capacity = buffers->capacity;
    while (capacity < 4 * (buffers->count + more)) capacity *= 2;
    if (capacity <= old_capacity) return true;
    wj_buffer *old = buffers->entries, *entries = wj_allocate_zeroed(pool, capacity * sizeof *old);
    if (!entries) {
        wj_fail(pool, WEFT_ERROR_MEMORY, "out of memory for a job's declared buffers");
        return false;
    }
    buffers->entries = entries;
    buffers->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].address) *probe(buffers, old[i].address) = old[i];
    wj_release(pool, old, old_capacity * sizeof *old);
    return true;
}

static void gather_conflicts(wj_worker *worker, const addresses *all, bool writes,
                             wj_gather *after) {
    for (size_t i = 0; i < all->count; i++) {
        if (!address_at(all, i)) continue;
        const wj_buffer *entry = entry_for(&worker->pool->buffers, address_at(all, i));
        // Readers already come after the writer.
        wj_gather_add(worker, after, writes && entry->readers ? entry->readers : entry->writer);
    }
}

static void note_access(wj_worker *worker, const addresses *all, bool writes, uint64_t id) {
    for (size_t i = 0; i < all->count; i++) {
        if (!address_at(all, i)) continue;
        wj_buffer *entry = entry_for(&worker->pool->buffers, address_at(all, i));
        if (writes)
            *entry = (wj_buffer){entry->address, id, 0};
        else if (wj_job_done(worker->pool, entry->readers))
            entry->readers = id;
        else
            entry->readers = wj_launch(worker, NULL, &(wj_gather){{entry->readers, id}, 2});
    }
}

uint64_t wj_submit_with_buffers(wj_worker *worker, const weft_job_desc *desc) {
    weft_pool *pool = worker->pool;
    const size_t fixed = WEFT_JOB_INLINE;
    addresses reads = {desc->reads, desc->read_list, fixed + desc->read_count};
    addresses writes = {desc->writes, desc->write_list, fixed + desc->write_count};
    size_t total = reads.count + writes.count;
    wj_gather after = {0};
    uint64_t id = 0;
    if (2 * fixed + (uint64_t)desc->read_count + desc->write_count > WEFT_MAX_JOBS) {
        wj_fail(pool, WEFT_ERROR_LIMIT,
                "a job declares over %u buffers: declare fewer, larger ones", WEFT_MAX_JOBS);
        return 0;
    }
    wj_lock(&pool->buffers.lock);
    if (make_room(pool, total) && wj_prepare(worker, desc, total, reads.count, &after)) {
        gather_conflicts(worker, &reads, false, &after);
        gather_conflicts(worker, &writes, true, &after);
        id = wj_launch(worker, desc, &after);
        note_access(worker, &reads, false, id);
        note_access(worker, &writes, true, id);
    }
    wj_unlock(&pool->buffers.lock);
    return id;
}

void wj_buffers_free(weft_pool *pool) {
    wj_release(pool, pool->buffers.entries, pool->buffers.capacity * sizeof(wj_buffer));
}
