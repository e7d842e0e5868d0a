// What an ability is made of. No system knows any one ability: they all read a table of these.
#ifndef SAMPLES_ARENA_ABILITIES_H
#define SAMPLES_ARENA_ABILITIES_H

#include <stdbool.h>
#include <stdint.h>

enum { ARENA_RATE = 60 }; ///< Steps in a second. All times are counted in steps.
#define SECONDS(s) ((uint32_t)((s)*2 * ARENA_RATE + 1) / 2) ///< To the nearest step.

enum { ABILITY_EFFECTS = 4, MAX_ABILITIES = 64 };

typedef enum stat_kind {
    STAT_SPEED,    ///< Metres a second.
    STAT_POWER,    ///< Multiplies the damage and healing that it deals.
    STAT_FRAILTY,  ///< Multiplies the damage that it takes.
    STAT_RECOVERY, ///< Mana a second.
    STAT_KINDS,
} stat_kind;

/// Modifiers apply in this order, and within each by their source.
typedef enum modifier_op { MODIFY_SET, MODIFY_ADD, MODIFY_MULTIPLY } modifier_op;
typedef enum modifier_source { FROM_EQUIPMENT, FROM_ZONE, FROM_ABILITY } modifier_source;

typedef enum status_kind {
    STATUS_BURNING,   ///< Takes `amount` damage a second.
    STATUS_CURSED,    ///< Takes `amount` times the damage, and cannot be healed.
    STATUS_TAUNTED,   ///< Must walk and aim at the caster.
    STATUS_INVISIBLE, ///< Bots do not see it, though their areas still hit it.
    STATUS_DASHING,   ///< Must run the way it faces.
    STATUS_KINDS,
} status_kind;

typedef enum effect_kind {
    EFFECT_NONE,
    EFFECT_STATUS,   ///< `status`, of strength `amount`, for `steps`.
    EFFECT_MODIFIER, ///< `op` with `amount` on `stat`, for `steps`.
    // The actions. The last two happen once for each cast, however many targets it has.
    EFFECT_DAMAGE,
    EFFECT_HEAL,
    /// `count` sparks at the area's centre, which fan out at a speed of `amount`, cast `ability`
    /// and last for `steps`.
    EFFECT_SPAWN,
    /// After `steps`, the caster casts `ability`, or this one, for free. At most `count` in a row.
    EFFECT_CAST_AGAIN,
} effect_kind;

typedef struct ability_effect {
    effect_kind kind;
    float amount;
    uint32_t steps, count;
    status_kind status;
    stat_kind stat;
    modifier_op op;
    const char *ability;
    bool on_caster; ///< Applies once to the caster, and not to the targets.
} ability_effect;

typedef enum area_kind {
    AREA_SELF,
    AREA_POINT,  ///< The one target nearest the aim, within `radius` of it.
    AREA_CIRCLE, ///< All within `radius` of the aim. With no `range`, that is of the caster.
    AREA_CONE,   ///< All within `radius` of the caster and `half_angle` of the way to the aim.
} area_kind;

enum { HITS_SELF = 1, HITS_ALLIES = 2, HITS_ENEMIES = 4, HITS_PROPS = 8 };

typedef struct ability {
    const char *name;
    char key;        ///< The player's key for it, if any.
    uint32_t liking; ///< How often bots try it, against the others. Zero: never.
    uint32_t colour; ///< 0xRRGGBBAA, for the view.

    uint32_t cooldown; ///< From the start of one cast to that of the next.
    uint32_t level;    ///< The least that the caster must have.
    float mana;        ///< Needed, and spent at the start.
    uint32_t cast_time;

    area_kind area;
    float range; ///< An aim further than this from the caster is pulled in.
    float radius, half_angle;
    uint32_t hits; ///< HITS_ bits. AREA_SELF needs none.

    ability_effect effects[ABILITY_EFFECTS];
} ability;

/// The game's own table. It ends at an entry with no name. Saves and journals know an ability by
/// its place here, so add at the end.
extern const ability arena_abilities[];

#endif
