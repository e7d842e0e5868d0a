// Levels: a checkpoint raises an event entity, and the loader that finds one replaces the level.
#include "parts.h"

static const float area_per_bot = 30;

/// Checkpoints are in halves of the field's side. The levels repeat, with other random places.
static const struct layout {
    Vec checkpoints[2];
    Vec checkpoint_sway;
    float area_per_prop, area_per_zone, zone_sway;
} layouts[] = {
    {{{0.85f, 0.7f}, {0.85f, -0.7f}}, {0, 0}, 120, 450, 0},
    {{{0.85f, 0}, {0.2f, 0.85f}}, {0, 0}, 80, 300, 8},
    {{{0.8f, 0.85f}, {0.5f, -0.2f}}, {0, -0.6f}, 200, 200, 12},
};

/// A mover starts where its tween does, so that it stays put if tweens are switched off.
static weft_entity place(const arena *a, weft_commands *commands, weft_value what, Vec at,
                         Vec sway) {
    weft_entity entity = WEFT_DEFER_CREATE(commands, {a->position, &at}, what);
    if (sway.x != 0 || sway.y != 0)
        WEFT_DEFER_SET(commands, entity, a->tween,
                       &(Tween){at, vec_along(at, sway, 1), SECONDS(4), .bounces = true});
    return entity;
}

/// Those numbered from `first` up to `game->bots`.
static bool spawn_bots(const arena *a, weft_commands *commands, const Game *game, uint32_t first) {
    for (uint32_t i = first; i < game->bots; i++) {
        weft_random_key key = {game->seed, game->level, i, STREAM_BOT};
        if (!spawn_bot(a, commands, game, i % 2 == 0, key).id) return false;
    }
    return true;
}

/// Records the spawns of `game->level`, and sets `game->goal`. False if memory ran out.
static bool build_level(const arena *a, weft_commands *commands, Game *game) {
    const struct layout *layout = &layouts[game->level % (sizeof layouts / sizeof *layouts)];
    float half = game->half_side, area = 4 * half * half;
    bool ok = true;
    for (int i = 0; ok && i < 2; i++) {
        game->goal = place(a, commands, (weft_value){a->checkpoint, &(Checkpoint){1.5f}},
                           vec_along((Vec){0}, layout->checkpoints[i], half),
                           vec_along((Vec){0}, layout->checkpoint_sway, half));
        ok = game->goal.id;
    }
    for (uint32_t i = 0; ok && (float)i < area / layout->area_per_zone; i++) {
        weft_random_key key = {game->seed, game->level, i, STREAM_ZONE};
        Zone zone = {draw_real(&key, 2.5f, 4.5f), 0.5f};
        Vec at = draw_point(&key, half - zone.radius);
        Vec sway = vec_along((Vec){0}, at, -layout->zone_sway / half);
        ok = place(a, commands, (weft_value){a->zone, &zone}, at, sway).id;
    }
    for (uint32_t i = 0; ok && (float)i < area / layout->area_per_prop; i++) {
        weft_random_key key = {game->seed, game->level, i, STREAM_PROP};
        ok = spawn_prop(a, commands, draw_point(&key, half - 1)).id;
    }
    return ok && spawn_bots(a, commands, game, 0);
}

static void spot_player(const target *t, void *user) {
    *(bool *)user |= t->body.kind == BODY_PLAYER;
}

static void watch_checkpoints(weft_batch *b) {
    const arena *a = b->user;
    const Position *positions = WEFT_CONST_COLUMN(b, Position, 0);
    const Checkpoint *checkpoints = WEFT_CONST_COLUMN(b, Checkpoint, 1);
    LevelEvent event = {WEFT_CONST_SINGLETON(b, Game, 2)->level + 1};
    for (uint32_t i = 0; i < b->count; i++) {
        bool reached = false;
        nearby_each(a, positions[i], checkpoints[i].radius, spot_player, &reached);
        if (reached) WEFT_DEFER_CREATE(b->commands, {a->level_event, &event});
    }
}

static void promote_players(const arena *a, weft_world *world, const Game *game) {
    for (weft_iter it = weft_query_iter(world, a->players); weft_iter_next(&it);) {
        const Player *players = WEFT_CONST_COLUMN(&it.batch, Player, 0);
        Position *positions = WEFT_COLUMN(&it.batch, Position, 1);
        Mana *manas = WEFT_COLUMN(&it.batch, Mana, 2);
        for (uint32_t i = 0; i < it.batch.count; i++) {
            positions[i] = player_start(game, players[i].number);
            manas[i] = (Mana){manas[i].most, manas[i].most, game->level + 1};
        }
    }
}

/// It starts every step, so it also reads the abilities. Several events load one level.
static void load_level(weft_batch *b) {
    const arena *a = b->user;
    table_refresh(b);
    weft_iter events = weft_query_iter(b->world, a->level_events);
    Game game;
    if (!weft_iter_next(&events) ||
        weft_singleton_get(b->world, a->game, &game, sizeof game) != WEFT_OK)
        return;
    game.level = WEFT_CONST_COLUMN(&events.batch, LevelEvent, 0)->level;
    weft_bulk_destroy(b->world, a->level_events);
    weft_bulk_destroy(b->world, a->level_entities);
    promote_players(a, b->world, &game);
    build_level(a, b->commands, &game);
    weft_singleton_set(b->world, a->game, &game, sizeof game);
    weft_post(b->world, &(weft_message){a->news, &(Show){SHOW_LEVEL, game.level}});
}

bool level_setup(arena *a, weft_world *world) {
    a->level_events =
        weft_query_create(world, &(weft_query_desc){.terms = {WEFT_READ(a->level_event)}});
    a->level_entities = weft_query_create(
        world, &(weft_query_desc){.terms = {WEFT_WITH(a->position), WEFT_WITHOUT(a->player)}});
    a->players = weft_query_create(
        world, &(weft_query_desc){
                   .terms = {WEFT_READ(a->player), WEFT_WRITE(a->position), WEFT_WRITE(a->mana)}});
    const weft_system_desc systems[] = {
        {.name = "load level", .exclusive = load_level, .phase = a->load},
        {.name = "checkpoints",
         .terms = {WEFT_READ(a->position), WEFT_READ(a->checkpoint), WEFT_READ_SINGLETON(a->game),
                   WEFT_READ_MEMORY(a->grid)},
         .each = watch_checkpoints},
    };
    return a->level_events.id && a->level_entities.id && a->players.id &&
           ADD_SYSTEMS(a, world, systems);
}

static float half_side_for(uint32_t bots, float least) {
    return fmaxf(sqrtf(area_per_bot * (float)bots) / 2, least);
}

bool arena_add_bots(const arena *a, weft_world *world, uint32_t count) {
    Game game;
    if (weft_singleton_get(world, a->game, &game, sizeof game) != WEFT_OK) return false;
    uint32_t first = game.bots;
    game.bots += count;
    game.half_side = half_side_for(game.bots, game.half_side);
    return spawn_bots(a, weft_world_commands(world), &game, first) &&
           weft_singleton_set(world, a->game, &game, sizeof game) == WEFT_OK &&
           weft_flush(world) == WEFT_OK;
}

bool arena_populate(const arena *a, weft_world *world, const arena_desc *desc) {
    Game game = {.seed = desc->seed,
                 .bots = desc->bots,
                 .half_side = half_side_for(desc->bots, ARENA_LEAST_HALF_SIDE),
                 .opening = true};
    weft_commands *commands = weft_world_commands(world);
    for (uint32_t number = 0; number < desc->players; number++)
        if (!spawn_player(a, commands, &game, number).id) return false;
    return build_level(a, commands, &game) &&
           weft_singleton_set(world, a->game, &game, sizeof game) == WEFT_OK &&
           weft_flush(world) == WEFT_OK;
}
