// Describes every component and message field by field, for hashes, saves and the console.
#include "parts.h"

#define F32(type, member) WEFT_FIELD(type, member, WEFT_F32)
#define U8(type, member) WEFT_FIELD(type, member, WEFT_U8)
#define U32(type, member) WEFT_FIELD(type, member, WEFT_U32)
#define U64(type, member) WEFT_FIELD(type, member, WEFT_U64)
#define BOOL(type, member) WEFT_FIELD(type, member, WEFT_BOOL)
#define ENTITY(type, member) WEFT_FIELD(type, member, WEFT_ENTITY)
#define TEXT(type, member) WEFT_FIELD(type, member, WEFT_CHAR)
#define ENUM8(type, member, choices) WEFT_ENUM(type, member, WEFT_U8, choices)
#define ENUM32(type, member, choices) WEFT_ENUM(type, member, WEFT_U32, choices)
#define MODIFIER_FIELDS                                                                            \
    U64(Modifier, until), F32(Modifier, amount), WEFT_FIELD(Modifier, origin, WEFT_U16),           \
        ENUM8(Modifier, stat, stats), ENUM8(Modifier, op, ops), ENUM8(Modifier, source, sources)
#define SHOW_FIELDS                                                                                \
    U32(Show, kind), U32(Show, which), F32(Show, at), F32(Show, direction), F32(Show, amount)

enum { BUSY_CHANNEL = 4 * ARENA_MAX_BOTS };

// clang-format off
const weft_choice body_kinds[] = {
    {"bot", BODY_BOT}, {"player", BODY_PLAYER}, {"prop", BODY_PROP}, {"spark", BODY_SPARK},
    {"herald", BODY_HERALD}, {"corpse", BODY_CORPSE}, {"item", BODY_ITEM}, {0}};
static const weft_choice stats[] = {
    {"speed", STAT_SPEED}, {"power", STAT_POWER}, {"frailty", STAT_FRAILTY},
    {"recovery", STAT_RECOVERY}, {"max_health", STAT_MAX_HEALTH}, {"max_mana", STAT_MAX_MANA}, {0}};
static const weft_choice ops[] = {
    {"set", MODIFY_SET}, {"add", MODIFY_ADD}, {"multiply", MODIFY_MULTIPLY}, {0}};
static const weft_choice sources[] = {
    {"equipment", FROM_EQUIPMENT}, {"zone", FROM_ZONE}, {"ability", FROM_ABILITY},
    {"stack", FROM_STACK}, {"world", FROM_WORLD}, {0}};
static const weft_choice statuses[] = {
    {"burning", STATUS_BURNING}, {"cursed", STATUS_CURSED}, {"taunted", STATUS_TAUNTED},
    {"invisible", STATUS_INVISIBLE}, {"dashing", STATUS_DASHING}, {"phasing", STATUS_PHASING},
    {"always", STATUS_KINDS}, {0}};
static const weft_choice events[] = {
    {"touch", EVENT_TOUCH}, {"pulse", EVENT_PULSE}, {"death", EVENT_DEATH}, {0}};
static const weft_choice effect_kinds[] = {
    {"status", EFFECT_STATUS}, {"modifier", EFFECT_MODIFIER}, {"damage", EFFECT_DAMAGE},
    {"heal", EFFECT_HEAL}, {"kill", EFFECT_KILL}, {"trigger", EFFECT_TRIGGER}, {"take", EFFECT_TAKE},
    {"spawn", EFFECT_SPAWN}, {"cast_again", EFFECT_CAST_AGAIN}, {"summon", EFFECT_SUMMON}, {0}};
static const weft_choice areas[] = {
    {"self", AREA_SELF}, {"point", AREA_POINT}, {"circle", AREA_CIRCLE}, {"cone", AREA_CONE},
    {"global", AREA_GLOBAL}, {"touched", AREA_TOUCHED}, {0}};

#define USUAL_STATS {[STAT_SPEED] = 5, [STAT_POWER] = 1, [STAT_FRAILTY] = 1, [STAT_RECOVERY] = 6}

static void add_fighter_components(arena *a, weft_world *world) {
    a->position = WEFT_COMPONENT(world, Position, .fields = {F32(Vec, x), F32(Vec, y)});
    a->heading = WEFT_COMPONENT(world, Heading, .fields = {F32(Vec, x), F32(Vec, y)},
                                .defaults = &(Heading){1, 0});
    a->body = WEFT_COMPONENT(world, Body, .fields = {ENUM8(Body, kind, body_kinds), U8(Body, team)});
    a->health = WEFT_COMPONENT(world, Health, .fields = {F32(Health, now), F32(Health, most)},
                               .defaults = &(Health){100, 100});
    a->mana = WEFT_COMPONENT(world, Mana,
                             .fields = {F32(Mana, now), F32(Mana, most), U32(Mana, level)});
    a->intent = WEFT_COMPONENT(world, Intent,
                               .fields = {F32(Intent, move), F32(Intent, aim), U32(Intent, ability)});
    a->player = WEFT_COMPONENT(world, Player, .fields = {U32(Player, number)});
    a->bot = WEFT_TAG(world, Bot);
}

static void add_ability_components(arena *a, weft_world *world) {
    a->base_stats = WEFT_COMPONENT(world, BaseStats, .fields = {F32(BaseStats, values)},
                                   .defaults = &(BaseStats){USUAL_STATS});
    a->stats = WEFT_COMPONENT(world, Stats, .fields = {F32(Stats, values), U64(Stats, until)},
                              .defaults = &(Stats){USUAL_STATS});
    a->modifiers = WEFT_COMPONENT(world, Modifier, .kind = WEFT_KIND_BUFFER, .inline_count = 3,
                                  .fields = {MODIFIER_FIELDS});
    a->cooldowns = WEFT_COMPONENT(world, Cooldown, .kind = WEFT_KIND_BUFFER, .inline_count = 4,
                                  .fields = {U64(Cooldown, ready), U32(Cooldown, ability)});
    a->casting = WEFT_COMPONENT(world, Casting,
                                .fields = {U64(Casting, due), F32(Casting, aim), U32(Casting, ability)});
    a->spark = WEFT_COMPONENT(world, Spark, .fields = {U64(Spark, until), U32(Spark, ability)});

    static const char *const names[STATUS_KINDS] = {"Burning", "Cursed", "Taunted", "Invisible", "Dashing",
                                                    "Phasing"};
    for (int kind = 0; kind < STATUS_KINDS; kind++)
        a->statuses[kind] = weft_component_add(world, &(weft_component_desc){
            .name = names[kind], .size = sizeof(Status),
            .fields = {ENTITY(Status, source), U64(Status, until), F32(Status, amount)}});
}

static void add_level_components(arena *a, weft_world *world) {
    a->game = WEFT_COMPONENT(world, Game, .defaults = &(Game){.half_side = 100},
                             .fields = {U64(Game, seed), ENTITY(Game, goal), ENTITY(Game, herald),
                                        U32(Game, bots), U32(Game, level), F32(Game, half_side),
                                        BOOL(Game, opening)});
    a->tally = WEFT_COMPONENT(world, Tally, .fields = {U64(Tally, casts), U64(Tally, deaths)});
    a->zone = WEFT_COMPONENT(world, Zone, .fields = {F32(Zone, radius), F32(Zone, speed_factor)});
    a->tween = WEFT_COMPONENT(world, Tween,
                              .fields = {F32(Tween, from), F32(Tween, to), U32(Tween, steps),
                                         U32(Tween, elapsed), BOOL(Tween, bounces)});
    a->checkpoint = WEFT_COMPONENT(world, Checkpoint, .fields = {F32(Checkpoint, radius)});
    a->level_event = WEFT_COMPONENT(world, LevelEvent, .fields = {U32(LevelEvent, level)});
}

static void add_definitions(arena *a, weft_world *world) {
    typedef ability_effect Effect;
    const weft_field fields[] = {
        TEXT(Ability, name), TEXT(Ability, key), TEXT(Ability, colour), TEXT(Ability, targets),
        TEXT(Ability, needs_item), TEXT(Ability, needs_zone), U32(Ability, liking),
        U32(Ability, cooldown), U32(Ability, level), U32(Ability, gold), U32(Ability, cast_time),
        ENUM32(Ability, area, areas), F32(Ability, shake), F32(Ability, mana), F32(Ability, health),
        F32(Ability, range), F32(Ability, radius), F32(Ability, half_angle)};
    a->definition = WEFT_COMPONENT(world, Ability, .defaults = &(Ability){.colour = "#ffffff"},
                                   .field_list = fields, .field_count = sizeof fields / sizeof *fields);
    a->effects = WEFT_COMPONENT(world, Effect, .kind = WEFT_KIND_BUFFER, .defaults = &(Effect){.count = 1},
                                .fields = {ENUM32(Effect, kind, effect_kinds), F32(Effect, amount),
                                           U32(Effect, steps), U32(Effect, count),
                                           ENUM32(Effect, status, statuses), ENUM32(Effect, stat, stats),
                                           ENUM32(Effect, op, ops), TEXT(Effect, ability),
                                           BOOL(Effect, on_caster), BOOL(Effect, stacks),
                                           BOOL(Effect, launched), ENUM32(Effect, event, events),
                                           ENTITY(Effect, prefab)});
    a->world = WEFT_COMPONENT(world, World, .fields = {ENTITY(World, fighter)});
}

static void add_scene_components(arena *a, weft_world *world) {
    a->terrain = WEFT_COMPONENT(world, Terrain, .fields = {TEXT(Terrain, name)});
    a->solid = WEFT_COMPONENT(world, Solid, .fields = {F32(Solid, radius)}, .defaults = &(Solid){0.7f});
    a->bouncy = WEFT_COMPONENT(world, Bouncy, .fields = {F32(Bouncy, radius)});
    a->puppet = WEFT_COMPONENT(world, Puppet, .defaults = &(Puppet){.scale = {1, 1}},
                               .fields = {ENTITY(Puppet, master), F32(Puppet, scale), BOOL(Puppet, casts)});
    a->summoned = WEFT_COMPONENT(world, Summoned, .fields = {ENTITY(Summoned, by), U64(Summoned, until)});
    a->triggers = WEFT_COMPONENT(world, Trigger, .kind = WEFT_KIND_BUFFER, .inline_count = 1,
                                 .defaults = &(Trigger){.until = UINT64_MAX, .during = STATUS_KINDS},
                                 .fields = {TEXT(Trigger, ability), U64(Trigger, until), F32(Trigger, reach),
                                            U32(Trigger, every), U32(Trigger, waited),
                                            ENUM8(Trigger, event, events), ENUM8(Trigger, during, statuses)});
    a->touches = WEFT_COMPONENT(world, Touch, .kind = WEFT_KIND_BUFFER,
                                .fields = {ENTITY(Touch, entity), U64(Touch, until), U32(Touch, ability)});
    a->items = WEFT_COMPONENT(world, Item, .kind = WEFT_KIND_BUFFER, .defaults = &(Item){.op = MODIFY_ADD},
                              .fields = {TEXT(Item, name), F32(Item, amount), ENUM8(Item, stat, stats),
                                         ENUM8(Item, op, ops)});
    a->gold = WEFT_COMPONENT(world, Gold, .fields = {U32(Gold, amount)});
    a->limits = WEFT_COMPONENT(world, Limits, .fields = {F32(Limits, health), F32(Limits, mana)});
}

static void add_channels(arena *a, weft_world *world) {
    typedef Modifier Influence;
    typedef Show News;
    a->inputs = WEFT_CHANNEL(world, Input,
                             .fields = {U32(Input, player), F32(Input, move_x), F32(Input, move_y),
                                        F32(Input, aim_x), F32(Input, aim_y), U32(Input, ability)});
    a->harms = WEFT_CHANNEL(world, Harm, .fields = {F32(Harm, amount)}, .capacity = BUSY_CHANNEL);
    a->influences = WEFT_CHANNEL(world, Influence, .fields = {MODIFIER_FIELDS}, .capacity = BUSY_CHANNEL);
    a->recasts = WEFT_CHANNEL(world, Recast, .capacity = BUSY_CHANNEL,
                              .fields = {F32(Recast, aim), U32(Recast, ability), U32(Recast, repeats)});
    a->takings = WEFT_CHANNEL(world, Taking, .capacity = BUSY_CHANNEL,
                              .fields = {ENTITY(Taking, taker), U32(Taking, ability)});
    a->cues = WEFT_CHANNEL(world, Cue, .fields = {U32(Cue, index)});
    a->shows = WEFT_CHANNEL(world, Show, .transient = true, .capacity = BUSY_CHANNEL, .fields = {SHOW_FIELDS});
    a->news = WEFT_CHANNEL(world, News, .transient = true, .capacity = BUSY_CHANNEL, .fields = {SHOW_FIELDS});
}
// clang-format on

void schema_setup(arena *a, weft_world *world) {
    add_fighter_components(a, world);
    add_ability_components(a, world);
    add_level_components(a, world);
    add_definitions(a, world);
    add_scene_components(a, world);
    add_channels(a, world);
}
