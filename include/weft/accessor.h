// Accessors: one component of any entity, checked once and then reached inline.
//
// Each inline call is a faster form of the call that its comment names, with the same results and
// errors. Dead entities are still detected.
#ifndef WEFT_ACCESSOR_H
#define WEFT_ACCESSOR_H

#include <weft/batch.h>
#include <weft/entity.h>

WEFT_BEGIN_C

// Internal: the library's tables, as the inline calls read them.
enum { WEFT_PAGE_RECORDS_ = 4096 };
typedef struct __attribute__((may_alias)) weft_record_ {
    uint32_t generation, location;
} weft_record_;
typedef struct __attribute__((may_alias)) weft_page_ {
    const weft_record_ *records;
    uint64_t stamp;
} weft_page_;
typedef struct __attribute__((may_alias)) weft_chunk_column_ {
    char *data;
    uint8_t *off;
    uint64_t change, stamp;
} weft_chunk_column_;
typedef struct __attribute__((may_alias)) weft_table_ {
    const weft_page_ *pages;
    uint32_t page_count, page_capacity, used;
} weft_table_;
typedef struct __attribute__((may_alias)) weft_shortcuts_ {
    char *const *values; // both by chunk; NULL where the chunk lacks the component
    weft_chunk_column_ *const *columns;
    uint32_t capacity;
    bool complete, switches_watched, indexed;
} weft_shortcuts_;

/// It may be copied, and needs no closing. A zeroed one finds no entity.
typedef struct weft_accessor {
    struct {
        const uint32_t *lock;
        uint32_t peeks, edits, tests, switches; // the value of `*lock` at which each is inline
        const weft_table_ *table;
        const weft_shortcuts_ *shortcuts;
        const uint64_t *change, *stamp; // the marks of a write
        size_t stride;
        weft_world *world;
        weft_component component;
        weft_batch *batch;
        uint32_t term;
    } internal;
} weft_accessor;

/// An accessor that lasts as long as the world, whatever changes in it. `size` is checked unless
/// zero. Zeroed on failure. Not for systems, unless they are exclusive. From then on the component
/// takes 16 more bytes for each of the world's chunks.
WEFT_API weft_accessor weft_accessor_open(weft_world *world, weft_component component, size_t size);

/// An accessor for a WEFT_READ_LOOKUP or a WEFT_WRITE_LOOKUP, which lasts until the callback
/// returns. Its calls act as the lookups of batch.h do. Zeroed if the access is refused.
WEFT_API weft_accessor weft_lookup_accessor(weft_batch *batch, uint32_t term, size_t size);

/// Switches another entity's component, which later systems see at once. It needs what
/// weft_lookup_edit needs, and only one thread at a time may call it for a component.
WEFT_API weft_status weft_lookup_enable(weft_batch *batch, uint32_t term, weft_entity entity,
                                        bool enabled);

/// weft_gather or weft_lookup_gather, which also sets `found[i]`, unless `found` is NULL, to
/// whether entity i is alive and has the component. A refused call writes nothing, and returns 0.
WEFT_API uint32_t weft_accessor_gather(const weft_accessor *accessor, const weft_entity *entities,
                                       uint32_t count, void *out, bool *found);

#define WEFT_INLINE_ static inline WEFT_ALWAYS_INLINE_
#define WEFT_LIKELY_(x) __builtin_expect(!!(x), 1)

WEFT_INLINE_ bool weft_accessor_allows_(const weft_accessor *accessor, uint32_t lock) {
    // A choice of pointer, which a compiler takes out of a loop, where it would keep a branch.
    static const uint32_t closed = UINT32_MAX - 1;
    const uint32_t *present = accessor->internal.lock ? accessor->internal.lock : &closed;
    __asm__("" : "+r"(present));
    return WEFT_LIKELY_(*present == lock);
}

/// Internal: false if the entity is dead.
WEFT_INLINE_ bool weft_table_find_(const weft_table_ *table, weft_entity entity,
                                   uint32_t *location) {
    uint32_t index = (uint32_t)entity.id, generation = (uint32_t)(entity.id >> 32);
    if (!WEFT_LIKELY_(index < table->used && generation & 1)) return false;
    const weft_record_ *record =
        &table->pages[index / WEFT_PAGE_RECORDS_].records[index % WEFT_PAGE_RECORDS_];
    *location = record->location;
    return WEFT_LIKELY_(record->generation == generation);
}

/// Internal: the entity's column and row. NULL if it is dead or lacks the component.
WEFT_INLINE_ weft_chunk_column_ *weft_accessor_column_(const weft_accessor *accessor,
                                                       weft_entity entity, uint32_t *row) {
    uint32_t location;
    if (!weft_table_find_(accessor->internal.table, entity, &location)) return NULL;
    *row = location % WEFT_CHUNK_ROWS;
    return accessor->internal.shortcuts->columns[location / WEFT_CHUNK_ROWS];
}

/// Internal: whether a write needs no new marks. A system's jobs may be storing the same two
/// values, which nothing else reads until they are joined, so no order is needed.
WEFT_INLINE_ bool weft_accessor_marked_(const weft_accessor *accessor,
                                        const weft_chunk_column_ *column) {
    return WEFT_LIKELY_(
        column &&
        __atomic_load_n(&column->change, __ATOMIC_RELAXED) == *accessor->internal.change &&
        __atomic_load_n(&column->stamp, __ATOMIC_RELAXED) == *accessor->internal.stamp);
}

/// weft_peek or weft_lookup_peek.
WEFT_INLINE_API WEFT_ALWAYS_INLINE_ const void *weft_accessor_peek(const weft_accessor *accessor,
                                                                   weft_entity entity) {
    if (weft_accessor_allows_(accessor, accessor->internal.peeks)) {
        uint32_t location;
        if (!weft_table_find_(accessor->internal.table, entity, &location)) return NULL;
        const char *values = accessor->internal.shortcuts->values[location / WEFT_CHUNK_ROWS];
        if (!WEFT_LIKELY_(values)) return NULL;
        return values + accessor->internal.stride * (location % WEFT_CHUNK_ROWS);
    }
    if (accessor->internal.batch)
        return weft_lookup_peek(accessor->internal.batch, accessor->internal.term, entity, 0);
    if (!accessor->internal.world) return NULL;
    return weft_peek(accessor->internal.world, entity, accessor->internal.component);
}

/// weft_edit or weft_lookup_edit.
WEFT_INLINE_API WEFT_ALWAYS_INLINE_ void *weft_accessor_edit(const weft_accessor *accessor,
                                                             weft_entity entity) {
    if (weft_accessor_allows_(accessor, accessor->internal.edits)) {
        uint32_t row = 0;
        const weft_chunk_column_ *column = weft_accessor_column_(accessor, entity, &row);
        if (weft_accessor_marked_(accessor, column) &&
            WEFT_LIKELY_(!accessor->internal.shortcuts->indexed))
            return column->data + accessor->internal.stride * row;
    }
    if (accessor->internal.batch)
        return weft_lookup_edit(accessor->internal.batch, accessor->internal.term, entity, 0);
    if (!accessor->internal.world) return NULL;
    return weft_edit(accessor->internal.world, entity, accessor->internal.component);
}

/// weft_enabled or weft_lookup_enabled.
WEFT_INLINE_API WEFT_ALWAYS_INLINE_ bool weft_accessor_enabled(const weft_accessor *accessor,
                                                               weft_entity entity) {
    if (weft_accessor_allows_(accessor, accessor->internal.tests)) {
        uint32_t row = 0;
        const weft_chunk_column_ *column = weft_accessor_column_(accessor, entity, &row);
        return column && !(column->off && column->off[row / 8] >> row % 8 & 1);
    }
    if (accessor->internal.batch)
        return weft_lookup_enabled(accessor->internal.batch, accessor->internal.term, entity);
    return accessor->internal.world &&
           weft_enabled(accessor->internal.world, entity, accessor->internal.component);
}

/// weft_enable or weft_lookup_enable. WEFT_ERROR_HANDLE, with no message, for a zeroed accessor.
WEFT_INLINE_API WEFT_ALWAYS_INLINE_ weft_status weft_accessor_enable(const weft_accessor *accessor,
                                                                     weft_entity entity,
                                                                     bool enabled) {
    if (weft_accessor_allows_(accessor, accessor->internal.switches)) {
        uint32_t row = 0;
        const weft_chunk_column_ *column = weft_accessor_column_(accessor, entity, &row);
        if (weft_accessor_marked_(accessor, column) &&
            WEFT_LIKELY_(!accessor->internal.shortcuts->switches_watched)) {
            uint8_t *byte = &column->off[row / 8];
            uint32_t bit = 1U << row % 8;
            *byte = (uint8_t)(enabled ? *byte & ~bit : *byte | bit);
            return WEFT_OK;
        }
    }
    if (accessor->internal.batch)
        return weft_lookup_enable(accessor->internal.batch, accessor->internal.term, entity,
                                  enabled);
    if (!accessor->internal.world) return WEFT_ERROR_HANDLE;
    return weft_enable(accessor->internal.world, entity, accessor->internal.component, enabled);
}

WEFT_END_C

#endif
