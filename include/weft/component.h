// Registering component types: their kind, their fields and their hooks. Observers. Singletons.
#ifndef WEFT_COMPONENT_H
#define WEFT_COMPONENT_H

#include <weft/detail/mistakes.h>
#include <weft/types.h>

WEFT_BEGIN_C

typedef enum weft_kind {
    WEFT_KIND_PLAIN,  ///< One column of structs. With a size of zero it is a tag.
    WEFT_KIND_SPLIT,  ///< One column, called a lane, for each scalar of each described field.
    WEFT_KIND_SHARED, ///< Stored once for each distinct value. All rows of a chunk have the same.
    WEFT_KIND_BUFFER, ///< A growable array for each entity. The type is that of one element.
    WEFT_KIND_TAG,    ///< No value.
} weft_kind;

/// The low four bits of each constant are the scalar's size in bytes.
typedef enum weft_scalar {
    WEFT_BOOL = 0x11,
    WEFT_CHAR = 0x21, ///< An array of these is text, ended by a zero or by the array's end.
    WEFT_I8 = 0x31,
    WEFT_I16 = 0x32,
    WEFT_I32 = 0x34,
    WEFT_I64 = 0x38,
    WEFT_U8 = 0x41,
    WEFT_U16 = 0x42,
    WEFT_U32 = 0x44,
    WEFT_U64 = 0x48,
    WEFT_F32 = 0x54,
    WEFT_F64 = 0x58,
    WEFT_ENTITY = 0x68, ///< Remapped by deferred spawns, prefabs and imports.
} weft_scalar;

#define WEFT_SCALAR_SIZE(scalar) ((uint32_t)(scalar)&15U)

/// A named value of an enum.
typedef struct weft_choice {
    const char *name;
    int64_t value;
} weft_choice;

/// One member of a struct. Describe all of a type's members or none. A type with none is treated
/// as bytes, so it must have no padding. A member left out is refused, unless it could be padding.
typedef struct weft_field {
    const char *name;
    weft_scalar scalar;
    uint32_t offset;
    uint32_t count; ///< Array length. Zero: 1.
    /// NULL, or names for the values of an integer, which tools show and take. The list ends at the
    /// first with no name, within WEFT_MAX_FIELDS. It is no part of the layout, a hash or a save.
    const weft_choice *choices;
} weft_field;

/// Describes a member, array or not: `WEFT_FIELD(Position, x, WEFT_F32)`. Registering refuses a
/// number whose size is not the scalar's, and a float described as an integer or the reverse.
// clang-format off
#define WEFT_FIELD(type, member, scalar) WEFT_FIELD_(#member, type, member, scalar, NULL)
/// The same for an enum: `WEFT_ENUM(Body, kind, WEFT_U8, kinds)`.
#define WEFT_ENUM(type, member, scalar, choices) WEFT_FIELD_(#member, type, member, scalar, choices)
#define WEFT_FIELD_(name, type, member, scalar, choices)                                           \
    {name,                                                                                         \
     (weft_scalar)(WEFT_SHAPES_(((type *)0)->member) & WEFT_SHAPE_(scalar) ? (scalar) : 0),        \
     (uint32_t)offsetof(type, member),                                                             \
     (uint32_t)sizeof(((type *)0)->member) / WEFT_SCALAR_SIZE(scalar),                             \
     choices}

// A shape is a bit for a size and for whether it is a float's. Members that are not numbers, nor
// arrays of them, have every shape. Signs are not checked, since an enum's is the compiler's choice.
#define WEFT_SHAPE_(scalar) (1U << (WEFT_SCALAR_SIZE(scalar) + ((scalar) >> 4 == 5 ? 16 : 0)))
#define WEFT_NUMBERS_(X)                                                                           \
    X(bool, WEFT_BOOL) X(char, WEFT_CHAR) X(float, WEFT_F32) X(double, WEFT_F64)                   \
    X(int8_t, WEFT_I8) X(int16_t, WEFT_I16) X(int32_t, WEFT_I32) X(int64_t, WEFT_I64)              \
    X(uint8_t, WEFT_U8) X(uint16_t, WEFT_U16) X(uint32_t, WEFT_U32) X(uint64_t, WEFT_U64)
#ifdef __cplusplus
extern "C++" {
template <class T> struct weft_shapes_ { static const uint32_t bits = ~0U; };
template <class T, size_t N> struct weft_shapes_<T[N]> : weft_shapes_<T> {};
#define WEFT_NUMBER_(type, scalar)                                                                 \
    template <> struct weft_shapes_<type> { static const uint32_t bits = WEFT_SHAPE_(scalar); };
WEFT_NUMBERS_(WEFT_NUMBER_)
}
#define WEFT_SHAPES_(member) weft_shapes_<__typeof__(member)>::bits
#else
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define WEFT_NUMBER_(type, scalar) type: WEFT_SHAPE_(scalar), type *: WEFT_SHAPE_(scalar),
#define WEFT_SHAPES_(member) _Generic(member, WEFT_NUMBERS_(WEFT_NUMBER_) default: ~0U)
#endif
// clang-format on

/// For plain components that own memory. Values move by memcpy, so none may point into itself.
/// Hooks may run on any thread, at the same time for different values, and must not call Weft.
typedef struct weft_hooks {
    /// Finishes a default value, which starts as a copy of the bytes of `defaults`.
    void (*init)(void *value, void *user);
    /// Fills uninitialised `to`. On failure it returns false and leaves nothing to destroy.
    bool (*copy)(void *to, const void *from, void *user);
    /// Called exactly once for each value. Needs `copy`.
    void (*destroy)(void *value, void *user);
    /// Without it, only the described fields of a component with `destroy` are hashed.
    uint64_t (*hash)(const void *value, void *user);
    /// Writes the value as bytes with no pointers. Without `save` and `load`, saving a component
    /// that has any other hook is refused unless it is transient.
    bool (*save)(const void *value, const weft_writer *out, void *user);
    /// Fills uninitialised `value` from what `save` wrote. Treat the bytes as untrusted.
    bool (*load)(void *value, const void *data, size_t size, void *user);
} weft_hooks;

/// Told that an entity has gained, or is about to lose, a component. `value` lasts for the call;
/// it is NULL for a tag and points at a weft_span for a buffer. The callback may read the world.
/// Changes that it makes to single entities wait until the change that fired it is complete, and
/// the entities that it spawns are provisional until then. It may not use bulk changes by query.
typedef void weft_observer_fn(weft_world *world, weft_entity entity, const void *value, void *user);

/// For a value that is relative to the parent, such as a local position. It turns `value`, a copy
/// of `child`'s, into the one that means the same under `parent`, which may be null. `child` still
/// has its old parent, and the callback may only read the world. False if there is no such value.
typedef bool weft_reparent_fn(const weft_world *world, weft_entity child, weft_entity parent,
                              void *value, void *user);

typedef struct weft_component_desc {
    const char *name; ///< Unique in the world. Saves match components by it.
    size_t size;
    size_t align; ///< Zero: the largest power of two, up to 16, that divides `size`.
    weft_kind kind;
    weft_field fields[WEFT_INLINE]; ///< Ends at the first with no name.
    const weft_field *field_list;   ///< In place of `fields`.
    uint32_t field_count;
    const void *defaults;  ///< The value of a component added without one. NULL: zeroes.
    uint32_t inline_count; ///< Elements that a buffer keeps in the chunk before using the heap.
    bool enableable;       ///< Each entity has a bit that switches the component on and off.
    /// Leaves the values out of snapshots, hashes and saves. A restore keeps them on surviving
    /// entities and gives revived ones the default. Not for shared components.
    bool transient;
    weft_hooks hooks;
    weft_observer_fn *on_add; ///< The component's own observer. weft_observer_add adds more.
    weft_observer_fn *on_remove;
    void *user;        ///< For the hooks and that observer.
    bool skip_prefabs; ///< For that observer, as in weft_observer_desc.
    /// If the name is registered already, this descriptor is meant to take the earlier one's place,
    /// as after a plug-in is reloaded: its defaults and choices replace the old ones too, and
    /// nothing is logged.
    bool replace;
    /// Called by weft_set_parent_in_place, with `user`. For plain and split components with no
    /// hooks. Registering again without one keeps the earlier one, unless `replace` is set.
    weft_reparent_fn *reparent;
} weft_component_desc;

/// Registers a component; everything in `desc` is copied. Registering the same name and layout
/// again returns the same handle and replaces the callbacks, as a reloaded plug-in needs. Unless
/// `replace` is set, it keeps the first defaults, and logs a message if the defaults differ or a
/// callback is lost. Another layout is refused with WEFT_ERROR_TYPE.
WEFT_API weft_component weft_component_add(weft_world *world, const weft_component_desc *desc);

/// Null, with no message, if no component has that name. Any system may call this.
WEFT_API weft_component weft_component_find(const weft_world *world, const char *name);

/// Gives back a component's descriptor, with the fields in `field_list`, sorted by offset. Its
/// pointers last as long as the world, but the choices only until they are replaced. Any system may
/// call this.
WEFT_API weft_status weft_component_inspect(const weft_world *world, weft_component component,
                                            weft_component_desc *out);

typedef struct weft_observer_desc {
    weft_component component; ///< Any but WEFT_PARENT and WEFT_CHILDREN.
    weft_observer_fn *on_add; ///< One of the two may be NULL.
    weft_observer_fn *on_remove;
    void *user;
    /// Skips templates: entities with WEFT_PREFAB, and their descendants. The calls stay in pairs:
    /// `on_remove` follows when an entity becomes a template, by the tag or by a new parent, and
    /// `on_add` when it stops being one.
    bool skip_prefabs;
    /// Called last of all, when the observer is removed or its world destroyed, if it was added.
    void (*release)(void *user);
} weft_observer_desc;

/// Adds one more observer to a component, which registering the component again leaves alone.
/// `on_add` is called after that of the component's own observer and those added earlier, and
/// `on_remove` before theirs. Entities that have the component already cause no `on_add`.
/// Null on failure.
WEFT_API weft_observer weft_observer_add(weft_world *world, const weft_observer_desc *desc);

/// The observer is never called again, so its plug-in may be closed. It gets no last `on_remove`.
WEFT_API weft_status weft_observer_remove(weft_world *world, weft_observer observer);

/// `WEFT_COMPONENT(world, Position)` registers a struct under its own name. In C, more descriptor
/// fields may follow: `WEFT_COMPONENT(world, Team, .kind = WEFT_KIND_SHARED)`.
/// `WEFT_TAG(world, Frozen)` registers a tag, and needs no type of that name.
/// In C++, WEFT_COMPONENT and WEFT_CHANNEL log a message for an unsuitable type: see docs/cpp.md.
#ifdef __cplusplus
#define WEFT_COMPONENT(world, type) WEFT_ADD_TYPE_(component, true, world, #type, type)
#define WEFT_TAG(world, tag) WEFT_ADD_(component, world, #tag, 0, 0)
#define WEFT_ADD_TYPE_(what, is_component, world, text, type)                                      \
    [](weft_world *weft_world_, const char *weft_signature_) {                                     \
        auto weft_added_ = WEFT_ADD_(what, weft_world_, text, sizeof(type), alignof(type));        \
        if (weft_added_.id)                                                                        \
            weft_log_mistakes_(weft_world_, is_component, text, weft_signature_,                   \
                               static_cast<void (*)(__typeof__(type) &)>(nullptr));                \
        return weft_added_;                                                                        \
    }(world, WEFT_SIGNATURE_)
#define WEFT_ADD_(what, world, text, bytes, alignment)                                             \
    [](weft_world *weft_in_) {                                                                     \
        weft_##what##_desc weft_desc_{};                                                           \
        weft_desc_.name = text;                                                                    \
        weft_desc_.size = bytes;                                                                   \
        weft_desc_.align = alignment;                                                              \
        return weft_##what##_add(weft_in_, &weft_desc_);                                           \
    }(world)
#else
#define WEFT_COMPONENT(world, ...) WEFT_COMPONENT_(world, __VA_ARGS__, )
#define WEFT_TAG(world, ...) WEFT_TAG_(world, __VA_ARGS__, )
#define WEFT_COMPONENT_(world, type, ...)                                                          \
    weft_component_add(                                                                            \
        world, &(weft_component_desc){                                                             \
                   .name = #type, .size = sizeof(type), .align = _Alignof(type), __VA_ARGS__})
#define WEFT_TAG_(world, tag, ...)                                                                 \
    weft_component_add(world, &(weft_component_desc){.name = #tag, __VA_ARGS__})
#endif

// Components that every world has. Queries skip entities with either of these two tags, unless they
// name the tag in a term.
// clang-format off
#define WEFT_PREFAB (WEFT_LITERAL_(weft_component){1})   ///< A template for weft_spawn.
#define WEFT_DISABLED (WEFT_LITERAL_(weft_component){2}) ///< The whole entity is switched off.
// clang-format on

/// Sets the world's one value of a component, which belongs to no entity and fires no observers.
/// `data` and `size` are as in weft_value. Not for tags and buffers.
WEFT_API weft_status weft_singleton_set(weft_world *world, weft_component component,
                                        const void *data, size_t size);

/// Copies the singleton out. WEFT_ERROR_MISSING if it was never set.
WEFT_API weft_status weft_singleton_get(const weft_world *world, weft_component component,
                                        void *out, size_t size);

/// Lists the distinct values that live entities have of a shared component, in iteration order.
/// Stores up to `capacity` pointers, which last until the next structural change, and returns how
/// many values there are. Any system may call this.
WEFT_API uint32_t weft_shared_values(const weft_world *world, weft_component component,
                                     const void **values, uint32_t capacity);

WEFT_END_C

#endif
