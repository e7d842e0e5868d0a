// Checks the table of abilities, and puts the game's systems in order.
//
// A step goes:
//   load    replace the level, if an event asks for it
//   early   build the grid, decide what everyone wants, start casts
//   update  work out stats, finish casts, move; effects go out as messages and commands
//   late    take in modifiers and harm, and replace the fallen
#include "parts.h"

#include <stdio.h>
#include <string.h>

uint32_t arena_find_ability(const arena *a, const char *name) {
    for (uint32_t i = 0; name && i < a->ability_count; i++)
        if (strcmp(a->abilities[i].name, name) == 0) return i + 1;
    return 0;
}

static bool refuse(const weft_world *world, const ability *entry, const char *fault) {
    char message[256];
    snprintf(message, sizeof message, "ability \"%s\" %s", entry->name, fault);
    weft_logger logger = weft_world_inspect(world).logger;
    logger.write(WEFT_ERROR_ARGUMENT, message, logger.user);
    return false;
}

/// Turns the names by which abilities refer to each other into numbers.
static bool link_abilities(arena *a, const weft_world *world) {
    if (!a->abilities) a->abilities = arena_abilities;
    while (a->abilities[a->ability_count].name) a->ability_count++;
    for (uint32_t i = 0; i < a->ability_count; i++) {
        const ability *entry = &a->abilities[i];
        if (i == MAX_ABILITIES) return refuse(world, entry, "does not fit: raise MAX_ABILITIES");
        if (arena_find_ability(a, entry->name) != i + 1)
            return refuse(world, entry, "is in the table twice: rename one");
        a->liking += entry->liking;
        for (uint32_t e = 0; e < ABILITY_EFFECTS; e++) {
            const ability_effect *effect = &entry->effects[e];
            bool repeats = effect->kind == EFFECT_CAST_AGAIN && !effect->ability;
            a->links[i][e] = repeats ? i + 1 : arena_find_ability(a, effect->ability);
            if (!a->links[i][e] && (effect->ability || effect->kind == EFFECT_SPAWN))
                return refuse(world, entry, "spawns or casts an ability that is not in the table");
        }
    }
    return true;
}

bool arena_add_systems(arena *a, weft_world *world, const weft_system_desc *descs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        weft_system_desc desc = descs[i];
        desc.user = a;
        if (!weft_system_add(world, &desc).id) return false;
    }
    return true;
}

bool arena_setup(arena *a, weft_world *world) {
    if (!link_abilities(a, world)) return false;
    schema_setup(a, world);
    // Within a phase, systems run in the order in which they are added.
    return nearby_setup(a, world) && level_setup(a, world) && opening_setup(a, world) &&
           control_setup(a, world) && stats_setup(a, world) && cast_setup(a, world) &&
           motion_setup(a, world) && health_setup(a, world);
}

void arena_release(arena *a) {
    weft_grid_destroy(a->grid);
    a->grid = NULL;
}
