// Names for entities, and paths of them through the hierarchy, such as "fleet/scout/gun".
//
// Paths put a backslash before each slash and backslash of a name. An entity with no name appears
// as its index and generation, such as "12:1", and a name of that form gets a backslash before it.
#ifndef WEFT_NAME_H
#define WEFT_NAME_H

#include <weft/types.h>

WEFT_BEGIN_C

/// The component that holds names, "weft.Name": a buffer of char with no terminator. The first call
/// registers it, as weft_name_set and a file that has names do, and after that any system may call
/// this. Read a name as any buffer. Systems change one with weft_defer_set. Null on failure.
WEFT_API weft_component weft_name_component(weft_world *world);

/// Copies a name of up to WEFT_MAX_NAME bytes, as weft_set does. NULL or "" takes the name away.
/// Names need not be unique. A copy of a prefab gets its descendants' names, but not its root's.
WEFT_API weft_status weft_name_set(weft_world *world, weft_entity entity, const char *name);

/// The entity at a path below `from`, or below no parent if that is null. Of siblings with one
/// name, it takes the one with the lowest index. Null, with no message, if there is none. Prefabs
/// and disabled entities are found too. Any system may call this.
WEFT_API weft_entity weft_name_find(weft_world *world, weft_entity from, const char *path);

/// Writes the path that leads to `entity` from its ancestor `from`, or from the top if that is
/// null. As snprintf, it stores up to `capacity` bytes with the terminator, and returns the whole
/// length without it. Zero on failure. Any system may call this.
WEFT_API size_t weft_name_path(const weft_world *world, weft_entity from, weft_entity entity,
                               char *out, size_t capacity);

WEFT_END_C

#endif
