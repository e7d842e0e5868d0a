// Puts the game's systems in order.
//
// A step goes:
//   load    read the abilities; replace the level, if an event asks for it
//   early   build the grids, decide what everyone wants, start casts
//   update  work out stats, finish casts, move; effects go out as messages and commands
//   late    take in modifiers and harm, set triggers off, and replace the fallen
#include "parts.h"

#include <assert.h>

bool arena_add_systems(arena *a, weft_world *world, const weft_system_desc *descs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        weft_system_desc desc = descs[i];
        desc.user = a;
        weft_system system = weft_system_add(world, &desc);
        if (!system.id) return false;
        if (!desc.disabled) continue;
        assert(a->waiting_count < ARENA_WAITING_SYSTEMS);
        a->waiting[a->waiting_count++] = system;
    }
    return true;
}

static bool setup_data(arena *a, weft_world *world) {
    schema_setup(a, world);
    // A phase of its own, so that a new level is whole before the grid is built.
    a->load = weft_phase_add(world, &(weft_phase_desc){.name = "load", .before = WEFT_PHASE_EARLY});
    return a->load.id && table_setup(a, world);
}

bool arena_setup(arena *a, weft_world *world) {
    // Within a phase, systems run in the order in which they are added.
    return setup_data(a, world) && nearby_setup(a, world) && level_setup(a, world) &&
           opening_setup(a, world) && control_setup(a, world) && stats_setup(a, world) &&
           cast_setup(a, world) && aura_setup(a, world) && motion_setup(a, world) &&
           solid_setup(a, world) && health_setup(a, world) && trigger_setup(a, world) &&
           taking_setup(a, world);
}

static bool enable_waiting(const arena *a, weft_world *world) {
    for (uint32_t i = 0; i < a->waiting_count; i++)
        if (weft_system_enable(world, a->waiting[i], true) != WEFT_OK) return false;
    return true;
}

bool arena_setup_client(arena *a, weft_world *world) {
    a->is_client = true;
    return setup_data(a, world) && nearby_setup(a, world) && input_setup(a, world) &&
           walk_setup(a, world) && solid_setup(a, world) && enable_waiting(a, world);
}

bool arena_adopt_scene(arena *a, weft_world *world) {
    return table_check(a, world) && trigger_check(a, world) && enable_waiting(a, world);
}

bool arena_refuse(const weft_world *world, const char *message) {
    weft_logger logger = weft_world_inspect(world).logger;
    logger.write(WEFT_ERROR_ARGUMENT, message, logger.user);
    return false;
}

void arena_release(arena *a) {
    weft_grid_destroy(a->grid);
    weft_grid_destroy(a->things);
    a->grid = a->things = NULL;
}
