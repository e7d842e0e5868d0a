// Creating, changing and reading entities directly.
//
// A structural change is one that moves rows: spawning, destroying, adding or removing a component,
// or setting a shared one. Systems that are not exclusive record such changes with command.h.
#ifndef WEFT_ENTITY_H
#define WEFT_ENTITY_H

#include <weft/types.h>

#ifdef __cplusplus
extern "C++" {
#include <initializer_list>
}
#endif

WEFT_BEGIN_C

typedef struct weft_spawn_desc {
    uint32_t count; ///< Zero spawns nothing, so a computed count needs no guard.
    /// An entity to copy, with its subtree, usually tagged WEFT_PREFAB. The copies lose that tag,
    /// and described entity fields that pointed into the subtree point into the copy.
    weft_entity prefab;
    weft_entity parent; ///< The new entities become its last children.
    /// Components to give, or to override in the prefab's root. Ends at the first null component.
    weft_value with[WEFT_INLINE];
    const weft_value *with_list; ///< In place of `with`.
    uint32_t with_count;
} weft_spawn_desc;

/// Creates `desc->count` entities, all or none. `out` is NULL or has room for them.
WEFT_API weft_status weft_spawn(weft_world *world, const weft_spawn_desc *desc, weft_entity *out);

/// Creates one entity with `count` components. Null on failure.
WEFT_API weft_entity weft_create(weft_world *world, const weft_value *values, uint32_t count);

/// `WEFT_CREATE(world, {position}, {velocity, &v})`.
#define WEFT_CREATE(world, ...) WEFT_WITH_VALUES_(weft_create, world, __VA_ARGS__)
#ifdef __cplusplus
#define WEFT_WITH_VALUES_(call, owner, ...)                                                        \
    [](auto &&weft_owner_, const auto &weft_values_) {                                             \
        return call(weft_owner_, weft_values_.begin(), (uint32_t)weft_values_.size());             \
    }(owner, std::initializer_list<weft_value>{__VA_ARGS__})
#else
#define WEFT_WITH_VALUES_(call, owner, ...)                                                        \
    call(owner, (const weft_value[]){__VA_ARGS__},                                                 \
         (uint32_t)(sizeof((const weft_value[]){__VA_ARGS__}) / sizeof(weft_value)))
#endif

/// Destroys the entity and all its descendants. It needs no memory.
WEFT_API weft_status weft_destroy(weft_world *world, weft_entity entity);

/// Any system may call this. False for null and provisional handles.
WEFT_API bool weft_alive(const weft_world *world, weft_entity entity);

/// True if the entity is alive and has the component, enabled or not. Any system may call this.
WEFT_API bool weft_has(const weft_world *world, weft_entity entity, weft_component component);

/// Adds the component with its default value. Does nothing if the entity has it.
WEFT_API weft_status weft_add(weft_world *world, weft_entity entity, weft_component component);

/// Does nothing if the entity lacks the component.
WEFT_API weft_status weft_remove(weft_world *world, weft_entity entity, weft_component component);

/// Copies a value in, adding the component if need be. `data` and `size` are as in weft_value.
WEFT_API weft_status weft_set(weft_world *world, weft_entity entity, weft_component component,
                              const void *data, size_t size);

/// `WEFT_SET(world, entity, position, &(Position){1, 2, 3})` checks the size for you.
#define WEFT_SET(world, entity, component, ...)                                                    \
    weft_set(world, entity, component, (__VA_ARGS__), sizeof *(__VA_ARGS__))

/// Copies a plain, split or shared value out. `size` is checked unless zero. The copy is of bytes:
/// memory that the value owns stays the world's.
WEFT_API weft_status weft_get(const weft_world *world, weft_entity entity, weft_component component,
                              void *out, size_t size);

/// weft_get for `count` entities, into an array, and several times as fast when they are scattered
/// in memory. One that is dead or lacks the component gets its default. Returns how many had it.
WEFT_API uint32_t weft_gather(const weft_world *world, const weft_entity *entities, uint32_t count,
                              weft_component component, void *out, size_t size);

/// Points at the entity's plain or shared component until the next structural change.
/// NULL, with no message, if the entity is dead or lacks it. Not for systems: they use a lookup.
WEFT_API const void *weft_peek(const weft_world *world, weft_entity entity,
                               weft_component component);

/// As weft_peek, but writable, and for plain components only. It marks the component as changed,
/// and the pointer also expires at the next step, run of views or snapshot.
WEFT_API void *weft_edit(weft_world *world, weft_entity entity, weft_component component);

/// Switches an enableable component on or off, without moving the row. Components start on.
WEFT_API weft_status weft_enable(weft_world *world, weft_entity entity, weft_component component,
                                 bool enabled);

/// True if the entity has the component and it is not switched off.
WEFT_API bool weft_enabled(const weft_world *world, weft_entity entity, weft_component component);

WEFT_END_C

#endif
