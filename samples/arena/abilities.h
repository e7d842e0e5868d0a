// What an ability is made of. No system knows any one ability: they all read a table of these.
#ifndef SAMPLES_ARENA_ABILITIES_H
#define SAMPLES_ARENA_ABILITIES_H

#include <weft/types.h>

enum { ARENA_RATE = 60 }; ///< Steps in a second. All times are counted in steps.
#define SECONDS(s) ((uint32_t)((s)*2 * ARENA_RATE + 1) / 2) ///< To the nearest step.

enum { ABILITY_EFFECTS = 6, MAX_ABILITIES = 64 };
enum { MAX_SPAWNS = 256 }; ///< From one effect.
enum { NAME_SIZE = 32 };   ///< Of an ability, an item or a terrain, with the terminator.

typedef enum stat_kind {
    STAT_SPEED,    ///< Metres a second.
    STAT_POWER,    ///< Multiplies the damage and healing that it deals.
    STAT_FRAILTY,  ///< Multiplies the damage that it takes.
    STAT_RECOVERY, ///< Mana a second.
    STAT_KINDS,    ///< Those above are kept in Stats.
    STAT_MAX_HEALTH = STAT_KINDS,
    STAT_MAX_MANA,
    ALL_STATS,
} stat_kind;

/// Modifiers apply in this order, and within each by their source.
typedef enum modifier_op { MODIFY_SET, MODIFY_ADD, MODIFY_MULTIPLY } modifier_op;
typedef enum modifier_source {
    FROM_EQUIPMENT,
    FROM_ZONE,
    FROM_ABILITY,
    FROM_STACK, ///< An ability whose modifiers pile up, where others renew the last.
    FROM_WORLD,
} modifier_source;

typedef enum status_kind {
    STATUS_BURNING,   ///< Takes `amount` damage a second.
    STATUS_CURSED,    ///< Takes `amount` times the damage, and cannot be healed.
    STATUS_TAUNTED,   ///< Must walk and aim at the caster.
    STATUS_INVISIBLE, ///< Bots do not see it, though their areas still hit it.
    STATUS_DASHING,   ///< Must run the way it faces.
    STATUS_PHASING,   ///< Passes through solid enemies.
    STATUS_KINDS,
} status_kind;

/// What sets a trigger off.
typedef enum event_kind {
    EVENT_TOUCH, ///< Something that the ability hits has come within reach, for the first time.
    EVENT_PULSE, ///< Enough steps have passed.
    EVENT_DEATH,
    EVENT_KINDS,
} event_kind;

typedef enum effect_kind {
    EFFECT_NONE,
    EFFECT_STATUS,   ///< `status`, of strength `amount`, for `steps`.
    EFFECT_MODIFIER, ///< `op` with `amount` on `stat`, for `steps`.
    EFFECT_DAMAGE,
    EFFECT_HEAL,
    EFFECT_KILL, ///< Whatever its health and frailty. What has no Health is destroyed.
    /// For `steps`, the target casts `ability` at each `event`. A touch reaches `amount` metres,
    /// and a pulse comes every `count` steps.
    EFFECT_TRIGGER,
    /// The caster gets the target's gold and items, and then casts any `ability` at where it was.
    /// A target with no Health is used up, so of several takers only the first gets it.
    EFFECT_TAKE,
    // The rest happen once for each cast, however many targets it has.
    /// `count` sparks at the area's centre, which fan out at a speed of `amount`, cast `ability`
    /// and last for `steps`.
    EFFECT_SPAWN,
    /// After `steps`, the caster casts `ability`, or this one, for free. At most `count` in a row.
    EFFECT_CAST_AGAIN,
    /// `count` copies of `prefab` for the caster's team, `amount` metres around the area's centre.
    /// They last for `steps`, or with zero for good.
    EFFECT_SUMMON,
    EFFECT_KINDS,
} effect_kind;

typedef struct ability_effect {
    effect_kind kind;
    float amount;
    uint32_t steps, count;
    status_kind status;
    stat_kind stat;
    modifier_op op;
    char ability[NAME_SIZE];
    bool on_caster; ///< Applies once to the caster, and not to the targets.
    bool stacks;    ///< Each modifier counts, and does not renew the last.
    bool launched;  ///< What is summoned sets off away from the centre.
    event_kind event;
    weft_entity prefab;
} ability_effect;

typedef enum area_kind {
    AREA_SELF,
    AREA_POINT,   ///< The one target nearest the aim, within `radius` of it.
    AREA_CIRCLE,  ///< All within `radius` of the aim. With no `range`, that is of the caster.
    AREA_CONE,    ///< All within `radius` of the caster and `half_angle` of the way to the aim.
    AREA_GLOBAL,  ///< All, wherever they are.
    AREA_TOUCHED, ///< The one whose touch set a trigger off.
    AREA_KINDS,
} area_kind;

enum {
    HITS_SELF = 1,
    HITS_ALLIES = 2,
    HITS_ENEMIES = 4,
    HITS_PROPS = 8,
    HITS_DEAD = 16,
    HITS_ITEMS = 32,
    HITS_WORLD = 64, ///< Whatever the area. The world's modifiers apply to every fighter.
};

typedef struct ability {
    char name[NAME_SIZE];
    char key;        ///< The player's key for it, if any.
    uint32_t liking; ///< How often bots try it, against the others. Zero: never.
    uint32_t colour; ///< 0xRRGGBBAA, for the view.
    float shake;     ///< Metres by which it asks the view to shake the camera.

    uint32_t cooldown;  ///< From the start of one cast to that of the next.
    uint32_t level;     ///< The least that the caster must have.
    float mana, health; ///< Needed, and spent at the start. It never costs the last of its health.
    uint32_t gold;      ///< So is this.
    char needs_item[NAME_SIZE], needs_zone[NAME_SIZE]; ///< To hold, and to stand in.
    uint32_t cast_time;

    area_kind area;
    float range; ///< An aim further than this from the caster is pulled in.
    float radius, half_angle;
    uint32_t hits; ///< HITS_ bits. AREA_SELF needs none.

    ability_effect effects[ABILITY_EFFECTS]; ///< Up to the first EFFECT_NONE.
} ability;

/// The game's own table. It ends at an entry with no name. Saves and journals know an ability by
/// its place here, so add at the end. A scene adds to it, and replaces entries by name.
extern const ability arena_abilities[];

#endif
