// Scenes: entities as JSON that people can edit and diff. An add-on: link weft-scene.
//
// A scene holds data, not code: the program registers its components and kinds of link first, and
// the scene names them. docs/scenes.md has the format. Loading and saving are for the time between
// steps, or for an exclusive system.
#ifndef WEFT_SCENE_H
#define WEFT_SCENE_H

#include <weft/component.h>

WEFT_BEGIN_C

/// A scene past one of these is WEFT_ERROR_LIMIT, to load and to save.
enum {
    WEFT_MAX_SCENE_TEXT = 1 << 28,     ///< Bytes of JSON.
    WEFT_MAX_SCENE_VALUES = 1 << 24,   ///< JSON keys and values: numbers, arrays and so on.
    WEFT_MAX_SCENE_ENTITIES = 1 << 20, ///< With the copies of prefabs.
    WEFT_MAX_SCENE_BYTES = 1 << 29,    ///< Of all components, links and cells, with those copies.
    WEFT_MAX_SCENE_DEPTH = 128,        ///< Levels of the hierarchy, and of variants.
};

typedef struct weft_scene_load_desc {
    /// The file to read. With `text`, it is only what messages call the scene, and may be NULL.
    const char *path;
    const char *text;   ///< UTF-8.
    size_t size;        ///< Of `text`. Zero: up to its terminator.
    weft_entity parent; ///< The scene's top entities become its last children.
    /// Lower limits, for untrusted scenes. Zero: WEFT_MAX_SCENE_ENTITIES and WEFT_MAX_SCENE_BYTES.
    uint32_t max_entities, max_bytes;
} weft_scene_load_desc;

/// Adds a scene's entities to the world and sets its singletons and lattices: all, or on failure
/// none. On-add observers fire once everything is in place. `count` is NULL or gets how many
/// entities there were. The first mistake is logged with its file, line, path and cause. It is
/// WEFT_ERROR_FORMAT for bad JSON or a bad value, WEFT_ERROR_MISSING for an unknown name,
/// WEFT_ERROR_TYPE for a component of the wrong kind, WEFT_ERROR_CYCLE for a prefab that contains
/// itself, and WEFT_ERROR_VERSION for a later format. WEFT_ERROR_SYSTEM if the file is unreadable.
WEFT_API weft_status weft_scene_load(weft_world *world, const weft_scene_load_desc *desc,
                                     uint32_t *count);

typedef struct weft_scene_save_desc {
    // Give exactly one of these two.
    const char *path;   ///< Replaced atomically: after a failure the old file is whole.
    weft_writer writer; ///< Gets the whole text in one call, with no terminator.
    /// The entities to write, with their descendants. Null: all, with the singletons and lattices.
    weft_query query;
} weft_scene_save_desc;

/// Writes a scene that loads to the same values, bit for bit. It changes no state.
/// WEFT_ERROR_SCHEMA if a value owns memory and its component has no `save` hook.
WEFT_API weft_status weft_scene_save(weft_world *world, const weft_scene_save_desc *desc);

/// The type of one value: a component's, a buffer element's, a link's or a message's. Copy the
/// first four from what weft_component_inspect or weft_link_at gives.
typedef struct weft_scene_value_desc {
    const char *name; ///< For messages.
    size_t size;
    const weft_field *field_list; ///< With none, the value is one array called "bytes".
    uint32_t field_count;
    weft_logger logger; ///< Where a failure's message goes. Zeroed: the world's.
} weft_scene_value_desc;

/// Writes a value as a JSON object on one line, in one call of the writer. It is as in a scene,
/// except that an entity is its index and generation, such as "12:1". Any system may call this.
WEFT_API weft_status weft_scene_value_write(const weft_world *world,
                                            const weft_scene_value_desc *desc, const void *value,
                                            const weft_writer *out);

/// Sets the fields of `value` that a JSON object names, or on failure none. An entity may be
/// "12:1", a path or null. `size` is as in weft_scene_load_desc. It fails as weft_scene_load does,
/// and does not change the world. Any system may call this.
WEFT_API weft_status weft_scene_value_read(weft_world *world, const weft_scene_value_desc *desc,
                                           const char *text, size_t size, void *value);

WEFT_END_C

#endif
