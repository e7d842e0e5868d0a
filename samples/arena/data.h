// The arena's components and messages. Lengths are in metres, and the field's centre is (0, 0).
#ifndef SAMPLES_ARENA_DATA_H
#define SAMPLES_ARENA_DATA_H

#include "arena.h"

#include <math.h>

typedef struct Vec {
    float x, y;
} Vec;

static inline Vec vec_between(Vec from, Vec to) {
    return (Vec){to.x - from.x, to.y - from.y};
}

static inline Vec vec_along(Vec from, Vec direction, float distance) {
    return (Vec){from.x + direction.x * distance, from.y + direction.y * distance};
}

static inline float vec_length(Vec v) {
    return sqrtf(v.x * v.x + v.y * v.y);
}

/// `v` at a length of 1, or `otherwise` if it has no direction.
static inline Vec vec_unit(Vec v, Vec otherwise) {
    float length = vec_length(v);
    return length > 1e-6f && length < INFINITY ? (Vec){v.x / length, v.y / length} : otherwise;
}

static inline float keep_within(float value, float limit) {
    return value > limit ? limit : value > -limit ? value : -limit;
}

// Singletons.

typedef struct Game {
    uint64_t seed;
    weft_entity goal;   ///< The checkpoint that a bot at the controls makes for.
    weft_entity herald; ///< Of the opening scene.
    uint32_t bots;
    uint32_t level; ///< From 0.
    float half_side;
    bool opening; ///< The opening scene has yet to be cued.
} Game;

typedef struct Tally {
    uint64_t casts, deaths;
} Tally;

// Components.

typedef Vec Position;
typedef Vec Heading; ///< The way it last moved, at a length of 1.

typedef enum body_kind {
    BODY_BOT,
    BODY_PLAYER,
    BODY_PROP,
    BODY_SPARK,
    BODY_HERALD,
    BODY_CORPSE,
    BODY_ITEM,
    BODY_KINDS, ///< Also stands for no Body.
} body_kind;

extern const weft_choice body_kinds[];

typedef struct Body {
    uint8_t kind; ///< A body_kind.
    uint8_t team;
} Body;

typedef struct Health {
    float now, most;
} Health;

typedef struct Mana {
    float now, most;
    uint32_t level;
} Mana;

/// What a fighter is trying to do, whoever decided it.
typedef struct Intent {
    Vec move; ///< No longer than 1.
    Vec aim;
    uint32_t ability; ///< A number, as from arena_find_ability. Cleared when it has been tried.
} Intent;

typedef struct Player {
    uint32_t number;
} Player;

typedef struct BaseStats {
    float values[STAT_KINDS];
} BaseStats;

/// The BaseStats with all modifiers applied.
typedef struct Stats {
    float values[STAT_KINDS];
    uint64_t until; ///< The last step that they hold in. Zero it to have them worked out again.
} Stats;

/// An element of a buffer that is kept in the order in which they apply. Also a message.
typedef struct Modifier {
    uint64_t until; ///< The last step that it applies in.
    float amount;
    uint16_t
        origin; ///< Which ability, item or kind of zone. One origin does not stack with itself.
    uint8_t stat, op, source;
} Modifier;

/// The type of each of the status components.
typedef struct Status {
    weft_entity source;
    uint64_t until; ///< The last step that it applies in.
    float amount;
} Status;

/// An element of a buffer.
typedef struct Cooldown {
    uint64_t ready;
    uint32_t ability;
} Cooldown;

/// On a fighter from the start of a cast until it takes effect.
typedef struct Casting {
    uint64_t due;
    Vec aim;
    uint32_t ability;
} Casting;

/// On what an ability has spawned.
typedef struct Spark {
    uint64_t until;
    uint32_t ability;
} Spark;

typedef struct Zone {
    float radius, speed_factor;
} Zone;

/// Eases a Position from one point to another.
typedef struct Tween {
    Vec from, to;
    uint32_t steps, elapsed;
    bool bounces;
} Tween;

typedef struct Checkpoint {
    float radius;
} Checkpoint;

/// An entity that exists only to say that a level should be loaded.
typedef struct LevelEvent {
    uint32_t level;
} LevelEvent;

// Components that only scenes use. A name may fill its array, and then has no terminator.

/// Defines an ability, with the buffer of ability_effect that is called Effect. See abilities.h.
typedef struct Ability {
    char name[NAME_SIZE], key[4];
    char colour[8];   ///< As "#rrggbb".
    char targets[64]; ///< Words, as in "enemies props".
    char needs_item[NAME_SIZE], needs_zone[NAME_SIZE];
    uint32_t liking, cooldown, level, gold, cast_time, area;
    float shake, mana, health, range, radius, half_angle;
} Ability;

/// On the entity that stands for the whole world. It takes statuses, modifiers and triggers.
typedef struct World {
    weft_entity fighter; ///< A prefab with components to add to each fighter that the game makes.
} World;

/// Names a Zone. One without it is "slow" or "fast".
typedef struct Terrain {
    char name[NAME_SIZE];
} Terrain;

#define MAX_SOLID_RADIUS 3.0f

typedef struct Solid {
    float radius; ///< Up to MAX_SOLID_RADIUS.
} Solid;

/// Turns its Intent back at the field's edges, and at solid props.
typedef Solid Bouncy;

/// Takes its Intent from another.
typedef struct Puppet {
    weft_entity master; ///< Null: whoever summoned it.
    Vec scale;          ///< Of the move. Below zero, it mirrors.
    bool casts;
} Puppet;

typedef struct Summoned {
    weft_entity by;
    uint64_t until;
} Summoned;

/// An element of a buffer. Its holder casts the ability with no conditions or cost.
typedef struct Trigger {
    char ability[NAME_SIZE];
    uint64_t until;
    float reach;            ///< Of a touch.
    uint32_t every, waited; ///< Of a pulse. It waits only while `during` holds.
    uint8_t event;          ///< An event_kind.
    uint8_t during;         ///< A status_kind that the holder must have, or STATUS_KINDS.
} Trigger;

/// An element of a buffer: one that has set a trigger off, and will not again.
typedef struct Touch {
    weft_entity entity;
    uint64_t until;
    uint32_t ability;
} Touch;

/// An element of a buffer, on the ground or on its bearer, to whom it is a modifier.
typedef struct Item {
    char name[NAME_SIZE];
    float amount;
    uint8_t stat, op;
} Item;

typedef struct Gold {
    uint32_t amount;
} Gold;

/// The maxima without their modifiers, kept while there are any.
typedef struct Limits {
    float health, mana;
} Limits;

// Messages.

/// All that a player does in one step. The move and the aim hold until the next one.
typedef struct Input {
    uint32_t player;
    float move_x, move_y, aim_x, aim_y;
    uint32_t ability;
} Input;

/// To an entity. Below zero it heals, and infinity kills.
typedef struct Harm {
    float amount;
} Harm;

/// To an entity, which casts at once with no conditions.
typedef struct Recast {
    Vec aim;
    uint32_t ability;
    uint32_t repeats; ///< Free casts in a row, this one included.
} Recast;

/// To what is taken.
typedef struct Taking {
    weft_entity taker;
    uint32_t ability; ///< What the taker casts next, if anything.
} Taking;

/// A moment of the opening scene.
typedef struct Cue {
    uint32_t index;
} Cue;

typedef enum show_kind { SHOW_CAST, SHOW_HARM, SHOW_DEATH, SHOW_LEVEL, SHOW_LINE } show_kind;

/// Something worth seeing or hearing. The game never reads these.
typedef struct Show {
    uint32_t kind;  ///< A show_kind.
    uint32_t which; ///< The ability's number, the team, the level or the cue.
    Vec at, direction;
    float amount;
} Show;

/// The words of a SHOW_LINE. NULL if there are none.
const char *arena_line(uint32_t cue);

#endif
