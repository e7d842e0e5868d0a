// Component types, and making, copying and destroying their values.
//
// A cell is what a column holds for one row: the struct itself, or a buffer's header and inline
// elements. Cells move by memcpy.
//
//   a buffer's cell   | heap | count | capacity | inline elements |
//                        '--> all the elements, once there are more than fit inline
#ifndef WF_STORE_COMPONENT_H
#define WF_STORE_COMPONENT_H

#include "store/kind.h"
#include "store/type.h"

/// The indices of the built-in components, which are also their handles.
enum { WF_PREFAB = 1, WF_DISABLED, WF_PARENT, WF_CHILDREN, WF_FIRST_USER_COMPONENT };

enum { WF_SMALL_BYTES = 128 };

/// One scalar of a split component. Its lane starts `offset * lane_rows` bytes into the column.
typedef struct wf_lane {
    uint32_t offset, size;
} wf_lane;

typedef struct wf_singleton {
    void *data; // allocated on first use, and kept
    bool set;
    uint64_t change, stamp;
} wf_singleton;

typedef struct wf_observer {
    weft_observer_fn *on_add, *on_remove; // either may be NULL
    void *user;
    bool skip_prefabs;
    uint64_t id; // of its handle; zero for the one in a component's descriptor
    void (*release)(void *user);
} wf_observer;

/// See shortcut.h. Both arrays are by chunk id.
typedef struct wf_shortcuts {
    char **values;              // all NULL unless the component's kind is addressable
    struct wf_column **columns; // only if they are complete
    uint32_t capacity;
    bool complete;
    bool switches_watched, indexed; // as in the component, for accessors
} wf_shortcuts;

struct wf_component {
    wf_type type; // first, for wf_map_find_name
    uint32_t index;
    weft_kind kind;
    uint32_t cell_size, cell_align; // the size is zero for tags and shared components
    bool trivial;                   // a value is its bytes: no hooks, not a buffer, not shared
    bool small_bytes;               // users give values as at most WF_SMALL_BYTES, with no hook
    bool owns;                      // cells need destroying
    bool enableable, transient;
    bool switches_watched;  // its enable bits hide rows from some change filter
    bool managed;           // WF_PARENT or WF_CHILDREN, which users only read
    bool on_add, on_remove; // gaining it, or losing it, may call an observer
    uint32_t inline_count, inline_offset;
    void *defaults;
    void *spare_cell; // room to build one cell or value, on the thread that has the world
    WF_VEC(wf_lane) lanes;
    uint32_t word_lanes; // how many there are, if each is the next four bytes; otherwise zero
    uint8_t *lane_sizes; // by offset in the struct; zero where no lane starts
    weft_hooks hooks;
    weft_reparent_fn *reparent;
    void *user;     // for the hooks and `reparent`
    wf_slabs slabs; // columns of full chunks
    wf_shortcuts shortcuts;
    wf_singleton singleton;
    struct wf_lattice *lattice;          // or NULL
    wf_shared_use *first_use, *last_use; // see shared_lists.h
    wf_observer own_observer;            // from its descriptor
    WF_VEC(wf_observer) observers;       // the others, in the order of adding
    bool indexed;                        // it has had an index, so no quick path may skip `writes`
    uint64_t writes;                     // see wf_note_write
};

/// Call this when values are written in place, other than by a system or by playback.
WF_INLINE void wf_note_write(wf_component *component) {
    component->writes++;
}

weft_status wf_components_init(weft_world *world);
void wf_components_free(weft_world *world);

/// weft_component_add, wherever no system is running.
weft_status wf_component_add(weft_world *world, const weft_component_desc *desc,
                             wf_component **out);

/// Gives a component the hooks and the observer of a descriptor.
void wf_component_take_callbacks(weft_world *world, wf_component *component,
                                 const weft_component_desc *desc);
/// `fresh` is what `desc` describes, and has the name of `known`. Fails if their layouts differ.
weft_status wf_component_register_again(weft_world *world, wf_component *known,
                                        const wf_component *fresh, const weft_component_desc *desc);

/// A set of these bits tells cheaply that a component is not among some others.
WF_INLINE uint64_t wf_component_bit(uint32_t index) {
    return 1ULL << index % 64;
}

/// NULL for a null, made-up or foreign handle.
WF_INLINE wf_component *wf_component_of(const weft_world *world, weft_component handle) {
    const wf_store *store = wf_store_of(world);
    uint64_t index = handle.id < WF_FIRST_USER_COMPONENT ? handle.id : handle.id ^ world->tag;
    return WF_LIKELY(index < store->components.count) ? store->components.items[index] : NULL;
}

WF_INLINE weft_component wf_component_handle(const weft_world *world, const wf_component *of) {
    return (weft_component){of->index < WF_FIRST_USER_COMPONENT ? of->index
                                                                : world->tag | of->index};
}

weft_status wf_bad_component(const weft_world *world, weft_component handle, const char *call)
    __attribute__((cold));

/// wf_component_of, with the error.
WF_INLINE weft_status wf_component_get(const weft_world *world, weft_component handle,
                                       const char *call, wf_component **out) {
    *out = wf_component_of(world, handle);
    if (WF_LIKELY(*out)) return WEFT_OK;
    wf_bad_component(world, handle, call);
    return WEFT_ERROR_HANDLE;
}

WF_INLINE const char *wf_kind_name(weft_kind kind) {
    return wf_kind_of(kind)->name;
}

/// A checked weft_value.
typedef struct wf_value {
    wf_component *component;
    const void *data; // NULL for the default
    size_t size;      // bytes of one value, or of all of a buffer's elements
    bool per_entity;
} wf_value;

/// Checks the length of a list of values, before any is read.
weft_status wf_check_value_list(const weft_world *world, const weft_value *values, uint32_t count,
                                const char *call);

/// The part of wf_value_check for values that are not trivial, are managed or come per entity.
weft_status wf_value_check_rare(const weft_world *world, wf_value *value, const char *call);

/// Checks that users may give this component this value.
WF_INLINE weft_status wf_value_check(const weft_world *world, const weft_value *in,
                                     const char *call, wf_value *out) {
    wf_component *component;
    WF_TRY(wf_component_get(world, in->component, call, &component));
    *out = (wf_value){component, in->data, in->size, in->per_entity};
    if (WF_UNLIKELY(!component->trivial || component->managed || in->per_entity))
        return wf_value_check_rare(world, out, call);
    out->size = component->type.size;
    return wf_type_check(world, &component->type, in->size);
}

/// Copies a value that the caller has probably just written to `offset` bytes past `base`, which
/// may be NULL if `size` is zero. It makes no call, which would cost the caller its registers.
/// Small values go by words, for the reason that wf_copy_fresh gives.
WF_INLINE void wf_copy_value(char *base, size_t offset, const void *value, size_t size) {
    const char *from = value;
    if (size == 4) {
        memmove(base + offset, from, 4);
    } else if (size == 12) {
        for (size_t at = 0; at < 12; at += 4) memmove(base + offset + at, from + at, 4);
    } else if (WF_LIKELY(size - 4 <= 12)) {
        char *to = base + offset;
        memmove(to, from, 4);
        memmove(to + size - 4, from + size - 4, 4);
        if (size <= 8) return;
        memmove(to + 4, from + 4, 4);
        memmove(to + size - 8, from + size - 8, 4);
    } else if (size > 16) {
        char *to = base + offset, piece[16];
        for (size_t at = 0; at < size - 16; at += 16) {
            memcpy(piece, from + at, 16);
            __asm__("" : "+r"(at)); // or the compiler makes a call of this loop
            memcpy(to + at, piece, 16);
        }
        memcpy(piece, from + size - 16, 16);
        memcpy(to + size - 16, piece, 16);
    } else if (size > 0) {
        base[offset] = from[0];
        base[offset + size / 2] = from[size / 2];
        base[offset + size - 1] = from[size - 1];
    }
}

/// memcmp, without the call for a few whole words.
WF_INLINE bool wf_same_bytes(const char *a, const char *b, size_t size) {
    if (size % 4 != 0 || size > 16) return memcmp(a, b, size) == 0;
    for (size_t at = 0; at < size; at += 4)
        if (memcmp(a + at, b + at, 4) != 0) return false;
    return true;
}

/// Fills an uninitialised cell with a copy of a value, or with the default if `data` is NULL. For a
/// split component the cell is a whole struct. It logs nothing; see wf_cell_failed.
weft_status wf_cell_make(const weft_world *world, const wf_component *component, void *cell,
                         const void *data, size_t size);
/// The same from another cell.
weft_status wf_cell_clone(const weft_world *world, const wf_component *component, void *cell,
                          const void *from);
/// Destroys `count` cells that lie end to end.
void wf_cells_destroy(const weft_world *world, const wf_component *component, void *cells,
                      uint32_t count);
/// Replaces a live cell's value, or on failure leaves it. Safe on any thread.
weft_status wf_cell_assign(const weft_world *world, const wf_component *component, void *cell,
                           const void *data, size_t size);
/// Reports a failure of the calls above, and returns it.
weft_status wf_cell_failed(const weft_world *world, const wf_component *component,
                           weft_status status) __attribute__((cold));

/// The start of a buffer's cell. Its inline elements follow at `inline_offset`.
typedef struct wf_buffer {
    char *heap; // NULL while the elements are inline
    uint32_t count, capacity;
} wf_buffer;

WF_INLINE char *wf_buffer_data(const wf_component *component, const wf_buffer *buffer) {
    return buffer->heap ? buffer->heap : (char *)buffer + component->inline_offset;
}

WF_INLINE weft_span wf_buffer_span(const wf_component *component, const wf_buffer *buffer) {
    return (weft_span){wf_buffer_data(component, buffer), buffer->count};
}

/// Fills an uninitialised cell with `size` bytes of whole elements, if they fit inline.
WF_INLINE bool wf_buffer_make_inline(const wf_component *component, char *cell, const void *data,
                                     size_t size) {
    uint32_t element = component->type.size;
    if (size > (size_t)component->inline_count * element) return false;
    *(wf_buffer *)cell = (wf_buffer){NULL, (uint32_t)size / element, component->inline_count};
    wf_copy_value(cell, component->inline_offset, data, size);
    return true;
}

/// Makes the buffer its first `keep` elements and then `count` more: those at `data`, which may be
/// its own, or defaults. On failure it is as it was.
weft_status wf_buffer_splice(const weft_world *world, const wf_component *component,
                             wf_buffer *buffer, uint32_t keep, const void *data, size_t count);

/// Makes room for `count` elements, which changes nothing observable.
bool wf_buffer_reserve(const weft_world *world, const wf_component *component, wf_buffer *buffer,
                       uint32_t count);

/// Gives up the heap room that the elements do not need, if memory allows.
void wf_buffer_shrink(const weft_world *world, const wf_component *component, wf_buffer *buffer);

/// Call this for a write in place, so that playback can replace a provisional handle in it.
WF_INLINE void wf_note_edit(weft_world *world, weft_entity entity, const wf_component *component) {
    wf_store *store = wf_store_of(world);
    if (WF_LIKELY(world->lock != WF_DEFERRING) || component->type.entity_offsets.count == 0) return;
    if (!WF_VEC_ADD(&world->allocator, &store->edits, (wf_edit){entity, component}))
        store->edits_incomplete = true;
}

/// Allocates the singleton's memory, without setting it.
bool wf_singleton_reserve(const weft_world *world, wf_component *component);
/// `data` may be NULL for the default.
weft_status wf_singleton_set(weft_world *world, wf_component *component, const void *data);

#endif
