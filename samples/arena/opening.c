// The opening scene. The first step posts all its cues, each held back until its moment.
//
// Messages that wait are part of the world, so a save or a rewind in mid-scene needs no code here.
#include "parts.h"

typedef enum deed { SAY, ENTER, CAST, WALK, LEAVE } deed;

/// Places are from where the first player starts.
static const struct cue {
    uint32_t delay;
    deed deed;
    const char *words; ///< What is said, or the ability that is cast.
    Vec place;
} script[] = {
    {SECONDS(0.1), ENTER, .place = {2, 10}},
    {SECONDS(0.2), WALK, .place = {3, 3}},
    {SECONDS(0.3), SAY, "Welcome to the arena."},
    {SECONDS(1.5), SAY, "Crates burn as well as fighters do."},
    {SECONDS(1.6), CAST, "ignite", {4, -3}},
    {SECONDS(3.0), SAY, "Reach any golden ring to move on."},
    {SECONDS(3.2), WALK, .place = {-2, 12}},
    {SECONDS(4.2), LEAVE},
};
enum { CUES = sizeof script / sizeof *script };
static const Vec crates[] = {{3, -3}, {4.5f, -2.2f}, {4.5f, -3.8f}};

enum { GAME, RECEIVED, POSTED, SHOWS, RECASTS, POSITIONS };

const char *arena_line(uint32_t cue) {
    return cue < CUES && script[cue].deed == SAY ? script[cue].words : NULL;
}

static void enter(weft_batch *b, Game *game, Vec at) {
    const arena *a = b->user;
    // It has no Health, so nothing can cut the scene short.
    game->herald = WEFT_DEFER_CREATE(b->commands, {a->position, &at}, {a->heading},
                                     {a->body, &(Body){BODY_HERALD}}, {a->stats});
    for (size_t i = 0; i < sizeof crates / sizeof *crates; i++)
        spawn_prop(a, b->commands, vec_along(player_start(game, 0), crates[i], 1));
}

static void perform(weft_batch *b, Game *game, uint32_t index) {
    const arena *a = b->user;
    const struct cue *cue = &script[index];
    Vec place = vec_along(player_start(game, 0), cue->place, 1);
    if (cue->deed == ENTER) enter(b, game, place);
    // The next level may already have taken it away.
    const Position *herald = WEFT_CONST_LOOKUP(b, Position, POSITIONS, game->herald);
    if (!herald) return;
    if (cue->deed == SAY)
        weft_batch_post(b, SHOWS, &(weft_message){.data = &(Show){SHOW_LINE, index, *herald}});
    if (cue->deed == WALK)
        WEFT_DEFER_SET(b->commands, game->herald, a->tween, &(Tween){*herald, place, SECONDS(1)});
    if (cue->deed == CAST)
        weft_batch_post(b, RECASTS,
                        &(weft_message){.data = &(Recast){place, arena_find_ability(a, cue->words)},
                                        .target = game->herald});
    if (cue->deed == LEAVE) weft_defer_destroy(b->commands, game->herald);
}

static void direct(weft_batch *b) {
    Game *game = WEFT_SINGLETON(b, Game, GAME);
    for (uint32_t i = 0; game->opening && i < CUES; i++)
        weft_batch_post(b, POSTED,
                        &(weft_message){.data = &(Cue){i}, .step = b->step + script[i].delay});
    game->opening = false;

    weft_messages due = weft_batch_messages(b, RECEIVED, sizeof(Cue));
    const Cue *cues = due.data;
    for (uint32_t m = 0; m < due.count; m++)
        if (cues[m].index < CUES) perform(b, game, cues[m].index);
}

bool opening_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "opening",
         .terms = {[GAME] = WEFT_WRITE_SINGLETON(a->game),
                   [RECEIVED] = WEFT_RECEIVE(a->cues),
                   [POSTED] = WEFT_POST(a->cues),
                   [SHOWS] = WEFT_POST(a->shows),
                   [RECASTS] = WEFT_POST(a->recasts),
                   [POSITIONS] = WEFT_READ_LOOKUP(a->position)},
         .once = direct,
         .phase = WEFT_PHASE_EARLY},
    };
    return ADD_SYSTEMS(a, world, systems);
}
