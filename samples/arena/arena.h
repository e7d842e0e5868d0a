// A top-down game of two teams. It takes Input messages, and tells any view through Show messages.
#ifndef SAMPLES_ARENA_ARENA_H
#define SAMPLES_ARENA_ARENA_H

#include "abilities.h"

#include <weft/grid.h>
#include <weft/weft.h>

enum { ARENA_MAX_BOTS = 2000000, ARENA_WAITING_SYSTEMS = 16 };
enum { ARENA_LEAST_HALF_SIDE = 20 }; ///< Of the field, in metres.

/// What an ability's names stand for.
typedef struct ability_links {
    uint32_t effect_count;
    uint32_t abilities[ABILITY_EFFECTS]; ///< The one that each effect spawns, casts or triggers.
    uint8_t bodies[ABILITY_EFFECTS];     ///< The body_kind of each effect's prefab.
    uint16_t terrain;                    ///< The number of `needs_zone`.
    bool demanding;                      ///< It asks for more than a level and mana.
} ability_links;

/// Starts zeroed, and must not move. It holds no state: the table of abilities and the grids are
/// made anew from the world in each step.
typedef struct arena {
    const ability *abilities; ///< May be set before arena_setup. NULL: arena_abilities.
    weft_isa isa;             ///< So may this.
    bool is_client;

    ability table[MAX_ABILITIES]; ///< Those abilities, and the world's.
    ability_links links[MAX_ABILITIES];
    uint32_t ability_count;
    uint32_t liking;     ///< The sum over all abilities.
    bool has_own_table;  ///< The world has added to the table.
    weft_entity realm;   ///< The entity that has a World, if any.
    weft_entity fighter; ///< That World's prefab.

    weft_grid *grid;   ///< What has Health.
    weft_grid *things; ///< All else that has a Position, if `has_things`.
    bool has_things;

    weft_component game, tally;
    weft_component position, heading, body, health, mana, intent, player, bot;
    weft_component base_stats, stats, modifiers, statuses[STATUS_KINDS];
    weft_component cooldowns, casting, spark;
    weft_component zone, tween, checkpoint, level_event;
    weft_component definition, effects, world, terrain, solid, bouncy, puppet, summoned;
    weft_component triggers, touches, items, gold, limits;
    weft_channel inputs, harms, influences, recasts, takings, cues;
    weft_channel shows, news; ///< Both carry Show: what is seen nearby, and what all should see.
    weft_phase load;
    weft_system waiting[ARENA_WAITING_SYSTEMS]; ///< For a scene.
    uint32_t waiting_count;
    weft_query level_entities, level_events, players, definitions;
} arena;

/// Registers components, channels and systems.
bool arena_setup(arena *a, weft_world *world);

/// For a client: the same components and channels, but only the systems that predict its own walk.
bool arena_setup_client(arena *a, weft_world *world);

/// Call it once a scene is loaded. It checks the scene's abilities and triggers, and switches on
/// the systems that the game's own abilities have no use for. Saves and journals keep that.
bool arena_adopt_scene(arena *a, weft_world *world);

typedef struct arena_desc {
    uint32_t bots;    ///< The field grows with them, and each that falls is replaced.
    uint32_t players; ///< A bot plays each of these until its first Input.
    uint64_t seed;
} arena_desc;

/// Builds the first level.
bool arena_populate(const arena *a, weft_world *world, const arena_desc *desc);

/// Adds bots to a level that a scene has made.
bool arena_add_bots(const arena *a, weft_world *world, uint32_t count);

/// Call it once the world is gone, even if arena_setup failed.
void arena_release(arena *a);

/// The ability's number: its place in the table, from 1. Zero if none has the name.
uint32_t arena_find_ability(const arena *a, const char *name);

/// NULL for zero, and for any other number that names none.
static inline const ability *arena_ability(const arena *a, uint32_t number) {
    return number - 1 < a->ability_count ? &a->table[number - 1] : NULL;
}

#endif
