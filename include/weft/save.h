// Saving and loading whole worlds, and moving some of their entities. All are for the time between
// steps, except that an exclusive system may export and import.
//
// A save holds state, not code: the program registers its components, channels, systems and outside
// state first, and a load matches them, and their fields, by name.
#ifndef WEFT_SAVE_H
#define WEFT_SAVE_H

#include <weft/component.h>

WEFT_BEGIN_C

/// Bytes in memory that the library grows. Zeroed is empty. It may outlive the world.
typedef struct weft_blob {
    void *data;
    size_t size, capacity;
    weft_allocator allocator; ///< That of the world which first wrote it.
} weft_blob;

/// Frees the bytes and leaves the blob empty. NULL is ignored.
WEFT_API void weft_blob_free(weft_blob *blob);

/// Where bytes come from. `read` stores from 1 to `capacity` bytes and sets `*size`, which it sets
/// to zero at the end. It returns false on an error.
typedef struct weft_reader {
    bool (*read)(void *data, size_t capacity, size_t *size, void *user);
    void *user;
} weft_reader;

typedef struct weft_save_desc {
    // Give exactly one of these three. A file keeps its owner and permissions if possible.
    const char *path;   ///< Replaced atomically: after a crash or a failure the old file is whole.
    weft_blob *blob;    ///< Replaced, reusing its memory. After a failure: as it was, or empty.
    weft_writer writer; ///< Gets the bytes in order. It must not call Weft.
    uint32_t version;   ///< Your program's own, which migrations are told.
} weft_save_desc;

/// Writes the world's state: `weft_save(world, &(weft_save_desc){.path = "slot1.weft"})`.
/// WEFT_ERROR_SCHEMA if a value's component has hooks, but not `save` and `load`.
/// WEFT_ERROR_STATE while the world's own commands wait.
WEFT_API weft_status weft_save(weft_world *world, const weft_save_desc *desc);

/// Says that what a save calls `from` is now called `to`.
typedef struct weft_alias {
    const char *from, *to;
    /// For a field, the present name of its component or channel. With NULL the alias is for a
    /// component, a channel, a system, a phase or outside state.
    const char *in;
} weft_alias;

/// One value as a save has it. It lasts for the call, and its bytes are untrusted.
typedef struct weft_saved {
    const char *name;             ///< Of its component or channel, when it was saved.
    uint32_t version;             ///< From weft_save_desc.
    const weft_field *field_list; ///< Their offsets are into `data`.
    uint32_t field_count;
    /// Not aligned. The fields end to end; or the struct, if none was described; or, with no
    /// fields, what the `save` hook wrote.
    const void *data;
    size_t size;
} weft_saved;

/// Element `index` of a saved field of any scalar but WEFT_ENTITY, or `otherwise` if there is none.
WEFT_API double weft_saved_number(const weft_saved *saved, const char *field, uint32_t index,
                                  double otherwise);

/// Converts values where matching fields by name and widening them is not enough. A type that has a
/// migration may lose fields without `allow_loss`.
typedef struct weft_migration {
    const char *name; ///< The present name of a component or a channel.
    /// Called for every value, buffer element and message of the type. `value` is the default, with
    /// the fields that match filled in. False fails the load. It must not call Weft on the world.
    bool (*migrate)(void *value, const weft_saved *saved, void *user);
    void *user;
} weft_migration;

typedef struct weft_load_desc {
    // Give exactly one of these three.
    const char *path;
    const void *data; ///< With `size`.
    size_t size;
    weft_reader reader; ///< A load reads no byte past the save's last.

    /// Drops the data that the world has no place for, which is otherwise WEFT_ERROR_SCHEMA.
    bool allow_loss;
    weft_alias aliases[WEFT_INLINE]; ///< Ends at the first with neither name.
    const weft_alias *alias_list;    ///< In place of `aliases`.
    uint32_t alias_count;
    weft_migration migrations[WEFT_INLINE]; ///< Ends at the first with no name and no callback.
    const weft_migration *migration_list;   ///< In place of `migrations`.
    uint32_t migration_count;
} weft_load_desc;

/// Replaces the world's state with a save's, or on failure leaves it untouched. Like a restore, it
/// fires no observers; transient components get their defaults. Snapshots stay valid.
/// WEFT_ERROR_FORMAT for a truncated, corrupt or foreign file, WEFT_ERROR_VERSION for a newer one.
WEFT_API weft_status weft_load(weft_world *world, const weft_load_desc *desc);

/// For a tool that opens files of programs that it does not know. Registers each component and kind
/// of link that the file describes and the world lacks, so that a load keeps their values. Their
/// fields are laid out as in a C struct, and defaults are zero. Links are WEFT_LINK_KEEP. A
/// component that was transient, or saved by a hook, becomes a tag. Nothing is registered from a
/// damaged file, but some types may stay if a later one is refused.
WEFT_API weft_status weft_load_types(weft_world *world, const weft_load_desc *desc);

/// Writes the entities that match a query, and their descendants, with all their components. It
/// fails as weft_save does.
WEFT_API weft_status weft_export(weft_world *world, weft_query query, const weft_save_desc *desc);

typedef struct weft_import_desc {
    weft_load_desc from; ///< An export, or a save, of which only the entities are taken.
    weft_entity parent;  ///< The entities that have no parent among them become its last children.
    /// What a reference to an entity that is not in the file becomes. NULL: null. It is called
    /// before anything has changed, and may read the world.
    weft_entity (*resolve)(weft_world *world, weft_entity saved, void *user);
    /// Told of each new entity once all are in place, under the rules of weft_observer_fn.
    void (*imported)(weft_world *world, weft_entity saved, weft_entity entity, void *user);
    void *user;
    /// Also takes a save's singletons and lattices, in place of the same ones of the world's, and
    /// the values that the file has for components which are transient here.
    bool all_values;
    /// Creates the entities in the order of their saved indices, not of their saved rows.
    bool by_index;
} weft_import_desc;

/// Adds a file's entities to the world, all or none. They get new ids, and described entity fields
/// are remapped to those. On-add observers fire. `count` is NULL or gets how many there were. It
/// fails as weft_load does.
WEFT_API weft_status weft_import(weft_world *world, const weft_import_desc *desc, uint32_t *count);

WEFT_END_C

#endif
