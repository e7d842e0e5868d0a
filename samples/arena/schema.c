// Describes every component and message field by field, for hashes, saves and the console.
#include "parts.h"

#define F32(type, member) WEFT_FIELD(type, member, WEFT_F32)
#define U8(type, member) WEFT_FIELD(type, member, WEFT_U8)
#define U32(type, member) WEFT_FIELD(type, member, WEFT_U32)
#define U64(type, member) WEFT_FIELD(type, member, WEFT_U64)
#define BOOL(type, member) WEFT_FIELD(type, member, WEFT_BOOL)
#define ENTITY(type, member) WEFT_FIELD(type, member, WEFT_ENTITY)
#define MODIFIER_FIELDS                                                                            \
    U64(Modifier, until), F32(Modifier, amount), WEFT_FIELD(Modifier, origin, WEFT_U16),           \
        U8(Modifier, stat), U8(Modifier, op), U8(Modifier, source)

enum { BUSY_CHANNEL = 4 * ARENA_MAX_BOTS };

// clang-format off
#define USUAL_STATS {[STAT_SPEED] = 5, [STAT_POWER] = 1, [STAT_FRAILTY] = 1, [STAT_RECOVERY] = 6}

static void add_fighter_components(arena *a, weft_world *world) {
    a->position = WEFT_COMPONENT(world, Position, .fields = {F32(Vec, x), F32(Vec, y)});
    a->heading = WEFT_COMPONENT(world, Heading, .fields = {F32(Vec, x), F32(Vec, y)},
                                .defaults = &(Heading){1, 0});
    a->body = WEFT_COMPONENT(world, Body, .fields = {U8(Body, kind), U8(Body, team)});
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

    static const char *const names[STATUS_KINDS] = {"Burning", "Cursed", "Taunted", "Invisible", "Dashing"};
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

static void add_channels(arena *a, weft_world *world) {
    typedef Modifier Influence;
    a->inputs = WEFT_CHANNEL(world, Input,
                             .fields = {U32(Input, player), F32(Input, move_x), F32(Input, move_y),
                                        F32(Input, aim_x), F32(Input, aim_y), U32(Input, ability)});
    a->harms = WEFT_CHANNEL(world, Harm, .fields = {F32(Harm, amount)}, .capacity = BUSY_CHANNEL);
    a->influences = WEFT_CHANNEL(world, Influence, .fields = {MODIFIER_FIELDS}, .capacity = BUSY_CHANNEL);
    a->recasts = WEFT_CHANNEL(world, Recast, .capacity = BUSY_CHANNEL,
                              .fields = {F32(Recast, aim), U32(Recast, ability), U32(Recast, repeats)});
    a->cues = WEFT_CHANNEL(world, Cue, .fields = {U32(Cue, index)});
    a->shows = WEFT_CHANNEL(world, Show, .transient = true, .capacity = BUSY_CHANNEL,
                            .fields = {U32(Show, kind), U32(Show, which), F32(Show, at),
                                       F32(Show, direction), F32(Show, amount)});
}
// clang-format on

void schema_setup(arena *a, weft_world *world) {
    add_fighter_components(a, world);
    add_ability_components(a, world);
    add_level_components(a, world);
    add_channels(a, world);
}
