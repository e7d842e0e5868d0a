// Handles, limits and the small structs that the other ECS headers share.
//
// A zeroed handle is null. Handles belong to one world, and stale ones are detected. Of the
// handles, only entities are the same from run to run, so store no other kind in a component.
//
// Unless a function says otherwise, one thread at a time calls it on a world, either between steps
// or from an exclusive system. Other systems reach the world through their batch.
#ifndef WEFT_TYPES_H
#define WEFT_TYPES_H

#include <weft/base.h>

WEFT_BEGIN_C

typedef struct weft_pool weft_pool;
typedef struct weft_world weft_world;
typedef struct weft_commands weft_commands;
typedef struct weft_batch weft_batch;

// clang-format off
typedef struct weft_entity { uint64_t id; } weft_entity; ///< Index low, generation high.
typedef struct weft_component { uint64_t id; } weft_component;
typedef struct weft_query { uint64_t id; } weft_query;
typedef struct weft_system { uint64_t id; } weft_system;
typedef struct weft_phase { uint64_t id; } weft_phase;
typedef struct weft_channel { uint64_t id; } weft_channel;
typedef struct weft_listener { uint64_t id; } weft_listener;
typedef struct weft_observer { uint64_t id; } weft_observer;
typedef struct weft_snapshot { uint64_t id; } weft_snapshot;
typedef struct weft_link { uint64_t id; } weft_link; ///< A kind of link.
typedef struct weft_index { uint64_t id; } weft_index;

#define WEFT_NO_ENTITY (WEFT_LITERAL_(weft_entity){0})
// clang-format on

enum {
    WEFT_CHUNK_ROWS = 1024, ///< Rows in a full chunk.
    WEFT_PADDED_ROWS = 16,  ///< Columns are padded to a multiple of this many rows...
    WEFT_PADDED_SIZE = 256, ///< ...unless the component is plain and larger than this many bytes.
    WEFT_INLINE = 16,       ///< Length of the inline arrays in descriptors.

    WEFT_MAX_ENTITIES = 1 << 30, ///< Alive at once, in one world.
    WEFT_MAX_COMPONENTS = 16384, ///< Component types in one world, the built-in ones included.
    WEFT_MAX_ENTITY_COMPONENTS = 255,
    WEFT_MAX_COMPONENT_SIZE = 1 << 22, ///< Bytes. It also bounds a message and an inline buffer.
    WEFT_MAX_ALIGN = 4096,
    WEFT_MAX_FIELDS = 1024, ///< Described fields of one type.
    WEFT_MAX_TERMS = 64,    ///< Terms of one query or system.
    WEFT_MAX_SYSTEMS = 65536,
    WEFT_MAX_PHASES = 64,
    WEFT_MAX_CHANNELS = 4096,
    WEFT_MAX_NAME = 255, ///< Bytes in a name.
};

/// A component and, optionally, a value for it.
typedef struct weft_value {
    weft_component component;
    const void *data; ///< Copied. NULL means the component's default.
    /// Checked against the component's size unless zero. For a buffer, the bytes of all elements.
    size_t size;
    /// For weft_spawn: `data` is an array with one value for each entity, and `size` is that of
    /// one. Plain and split components only.
    bool per_entity;
} weft_value;

/// A weft_value whose size is checked: `WEFT_VALUE(position, &(Position){1, 2, 3})`.
#define WEFT_VALUE(component, ...)                                                                 \
    { (component), (__VA_ARGS__), sizeof *(__VA_ARGS__), false }

/// A read-only array that the world owns.
typedef struct weft_span {
    const void *data;
    uint32_t count;
} weft_span;

/// Where bytes or text go. `write` takes all `size` bytes, or returns false.
typedef struct weft_writer {
    bool (*write)(const void *data, size_t size, void *user);
    void *user;
} weft_writer;

WEFT_END_C

#endif
