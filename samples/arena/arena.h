// A top-down game of two teams. It takes Input messages, and tells any view through Show messages.
#ifndef SAMPLES_ARENA_ARENA_H
#define SAMPLES_ARENA_ARENA_H

#include "abilities.h"

#include <weft/grid.h>
#include <weft/weft.h>

enum { ARENA_MAX_BOTS = 2000000 };

/// Starts zeroed, and must not move. It holds no state: the grid is built anew in each step.
typedef struct arena {
    const ability *abilities; ///< May be set before arena_setup. NULL: arena_abilities.
    weft_isa isa;             ///< So may this.
    uint32_t ability_count;
    uint32_t liking; ///< The sum over all abilities.
    /// The ability that each effect spawns or casts.
    uint32_t links[MAX_ABILITIES][ABILITY_EFFECTS];
    weft_grid *grid;

    weft_component game, tally;
    weft_component position, heading, body, health, mana, intent, player, bot;
    weft_component base_stats, stats, modifiers, statuses[STATUS_KINDS];
    weft_component cooldowns, casting, spark;
    weft_component zone, tween, checkpoint, level_event;
    weft_channel inputs, harms, influences, recasts, cues, shows;
    weft_query level_entities, level_events, players;
} arena;

/// Registers components, channels and systems.
bool arena_setup(arena *a, weft_world *world);

typedef struct arena_desc {
    uint32_t bots;    ///< The field grows with them, and each that falls is replaced.
    uint32_t players; ///< A bot plays each of these until its first Input.
    uint64_t seed;
} arena_desc;

/// Builds the first level.
bool arena_populate(const arena *a, weft_world *world, const arena_desc *desc);

/// Call it once the world is gone, even if arena_setup failed.
void arena_release(arena *a);

/// The ability's number: its place in the table, from 1. Zero if none has the name.
uint32_t arena_find_ability(const arena *a, const char *name);

/// NULL for zero, and for any other number that names none.
static inline const ability *arena_ability(const arena *a, uint32_t number) {
    return number - 1 < a->ability_count ? &a->abilities[number - 1] : NULL;
}

#endif
