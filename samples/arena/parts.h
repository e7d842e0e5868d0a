// What the files of the arena's logic share.
#ifndef SAMPLES_ARENA_PARTS_H
#define SAMPLES_ARENA_PARTS_H

#include "data.h"

#include <weft/random.h>

// Each adds its file's systems.
bool control_setup(arena *a, weft_world *world);
bool cast_setup(arena *a, weft_world *world);
bool stats_setup(arena *a, weft_world *world);
bool motion_setup(arena *a, weft_world *world);
bool health_setup(arena *a, weft_world *world);
bool level_setup(arena *a, weft_world *world);
bool opening_setup(arena *a, weft_world *world);
bool nearby_setup(arena *a, weft_world *world);
bool table_setup(arena *a, weft_world *world);
bool aura_setup(arena *a, weft_world *world);
bool solid_setup(arena *a, weft_world *world);
bool trigger_setup(arena *a, weft_world *world);
bool taking_setup(arena *a, weft_world *world);
// Parts of control_setup and motion_setup, for a client to predict with.
bool input_setup(arena *a, weft_world *world);
bool walk_setup(arena *a, weft_world *world);

/// Registers the components and channels. One that fails is null, which a system then refuses.
void schema_setup(arena *a, weft_world *world);

/// Adds systems, each with `a` as its user pointer. One that starts disabled waits for a scene.
bool arena_add_systems(arena *a, weft_world *world, const weft_system_desc *descs, size_t count);
#define ADD_SYSTEMS(a, world, descs)                                                               \
    arena_add_systems(a, world, descs, sizeof(descs) / sizeof *(descs))

/// Logs the message, and returns false.
bool arena_refuse(const weft_world *world, const char *message);

/// False, and logged, if a Trigger names no ability.
bool trigger_check(const arena *a, weft_world *world);

// table.c

/// Makes the table anew from `a->abilities` and the world's own. False, and logged, if it is
/// faulty.
bool table_check(arena *a, weft_world *world);
/// The same from an exclusive system, if the world has or had abilities of its own.
void table_refresh(weft_batch *b);

/// The origin of the modifiers of a zone of this name, or `otherwise` if no ability asks for it.
uint16_t table_terrain(const arena *a, const char *name, uint16_t otherwise);
enum { TERRAIN_SLOW, TERRAIN_FAST, TERRAIN_FIRST_NAMED };

/// Where each use starts its random streams. Bots think with those from zero.
enum { STREAM_REPLACEMENT = 100, STREAM_BOT = 200, STREAM_PROP = 300, STREAM_ZONE = 400 };

/// From `low` up to `high`. Moves `key` on to its next stream.
static inline float draw_real(weft_random_key *key, float low, float high) {
    key->stream++;
    return low + (high - low) * weft_random_uniform(*key);
}

/// Within `half_side` of the centre. Two statements, since an initialiser's order is open.
static inline Vec draw_point(weft_random_key *key, float half_side) {
    float x = draw_real(key, -half_side, half_side);
    return (Vec){x, draw_real(key, -half_side, half_side)};
}

// spawn.c. All return provisional handles.

/// A fighter with no equipment that nobody controls.
weft_entity spawn_fighter(const arena *a, weft_commands *commands, Vec at, uint8_t team,
                          uint32_t level);
weft_entity spawn_bot(const arena *a, weft_commands *commands, const Game *game, uint8_t team,
                      weft_random_key key);
weft_entity spawn_player(const arena *a, weft_commands *commands, const Game *game,
                         uint32_t number);
weft_entity spawn_prop(const arena *a, weft_commands *commands, Vec at);
Vec player_start(const Game *game, uint32_t number);

/// The equipment that the game hands out, as origins of modifiers. Items come after it.
enum { BOOTS, SWORD, SHIELD, AMULET, EQUIPMENT_KINDS };
extern const char *const equipment_names[EQUIPMENT_KINDS];

// nearby.c: what can be hit, where it stood at the start of the step.

typedef struct target {
    weft_entity entity;
    Body body;
    bool invisible;
    Vec offset; ///< From the centre.
    float distance_squared;
} target;

typedef void target_fn(const target *t, void *user);
typedef bool target_test(const target *t, void *user);

// The system that calls these must declare WEFT_READ_MEMORY(a->grid).
void nearby_each(const arena *a, Vec centre, float radius, target_fn *visit, void *user);
/// The nearest target that passes `test`. Its entity is null if there is none.
target nearby_nearest(const arena *a, Vec centre, float radius, target_test *test, void *user);
// The same two, which also find what has no Health.
void nearby_each_of_all(const arena *a, Vec centre, float radius, target_fn *visit, void *user);
target nearby_nearest_of_all(const arena *a, Vec centre, float radius, target_test *test,
                             void *user);

/// The HITS_ bit that `t` is to this entity of this team, or zero.
static inline uint32_t target_relation(const target *t, weft_entity self, uint8_t team) {
    if (t->entity.id == self.id) return HITS_SELF;
    if (t->body.kind <= BODY_PLAYER) return t->body.team == team ? HITS_ALLIES : HITS_ENEMIES;
    if (t->body.kind == BODY_PROP) return HITS_PROPS;
    return t->body.kind == BODY_CORPSE ? HITS_DEAD : t->body.kind == BODY_ITEM ? HITS_ITEMS : 0;
}

// effects.c

/// The first terms of a system that calls effects_release.
enum {
    CAST_POSITION,
    CAST_HEADING,
    CAST_BODY,
    CAST_STATS,
    CAST_HARMS,
    CAST_INFLUENCES,
    CAST_RECASTS,
    CAST_TAKINGS,
    CAST_SHOWS,
    CAST_NEWS,
    CAST_GRID,
    CAST_TERMS
};

/// A system that has those terms, and then `own`.
weft_system_desc effects_system(const arena *a, const char *name, weft_batch_fn *each,
                                weft_term own);

/// Makes an ability take effect, cast by one of the batch's rows. `touched` may be null.
void effects_release(weft_batch *b, uint32_t row, Recast cast, weft_entity touched);

#endif
