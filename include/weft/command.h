// Changes that are recorded now and made later.
//
// Each does what the direct call of the same name does, and copies its values when recorded.
// Playback is in the order of system, batch and recording, and has the result of making the calls
// one by one. A command on an entity that has died by then is skipped and counted. One that fails
// does nothing, and the step returns the first such error.
//
// A spawn gives provisional handles. Until playback they work in commands, in messages and inputs,
// and in described entity fields of components and singletons, where playback replaces them with
// the real ones: for an observer or a listener, as soon as the spawn has been played. A command or
// a message that would be played before a spawn that it needs is played right after it. A handle
// that is kept anywhere else never names a live entity.
#ifndef WEFT_COMMAND_H
#define WEFT_COMMAND_H

#include <weft/entity.h>

WEFT_BEGIN_C

WEFT_API weft_status weft_defer_spawn(weft_commands *commands, const weft_spawn_desc *desc,
                                      weft_entity *out);
WEFT_API weft_entity weft_defer_create(weft_commands *commands, const weft_value *values,
                                       uint32_t count);
WEFT_API weft_status weft_defer_destroy(weft_commands *commands, weft_entity entity);
WEFT_API weft_status weft_defer_add(weft_commands *commands, weft_entity entity,
                                    weft_component component);
WEFT_API weft_status weft_defer_remove(weft_commands *commands, weft_entity entity,
                                       weft_component component);
WEFT_API weft_status weft_defer_set(weft_commands *commands, weft_entity entity,
                                    weft_component component, const void *data, size_t size);
/// Appends `size` bytes of elements to a buffer, adding the component if need be.
WEFT_API weft_status weft_defer_append(weft_commands *commands, weft_entity entity,
                                       weft_component component, const void *data, size_t size);
WEFT_API weft_status weft_defer_enable(weft_commands *commands, weft_entity entity,
                                       weft_component component, bool enabled);
WEFT_API weft_status weft_defer_set_parent(weft_commands *commands, weft_entity child,
                                           weft_entity parent);
/// This and the next use the transforms and the descendants as they are at playback.
WEFT_API weft_status weft_defer_set_parent_in_place(weft_commands *commands, weft_entity child,
                                                    weft_entity parent);
WEFT_API weft_status weft_defer_enable_subtree(weft_commands *commands, weft_entity root,
                                               bool enabled);

/// As WEFT_CREATE and WEFT_SET.
#define WEFT_DEFER_CREATE(commands, ...) WEFT_WITH_VALUES_(weft_defer_create, commands, __VA_ARGS__)
#define WEFT_DEFER_SET(commands, entity, component, ...)                                           \
    weft_defer_set(commands, entity, component, (__VA_ARGS__), sizeof *(__VA_ARGS__))

/// The world's own commands, for use outside systems. The pointer lasts as long as the world.
WEFT_API weft_commands *weft_world_commands(weft_world *world);

/// Plays back the world's own commands, and returns their first error. A step does so first.
/// Snapshots and saves are refused while any commands wait; a restore or a load drops them.
WEFT_API weft_status weft_flush(weft_world *world);

WEFT_END_C

#endif
