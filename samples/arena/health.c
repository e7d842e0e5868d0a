// Burning, damage, healing and death. They ask only for Health, so props suffer as fighters do.
#include "parts.h"

enum { BURNS_A_SECOND = 4 };

static void burn(weft_batch *b) {
    const Status *fires = WEFT_CONST_COLUMN(b, Status, 0);
    for (uint32_t i = 0; i < b->count; i++) {
        if ((fires[i].until - b->step) % (ARENA_RATE / BURNS_A_SECOND)) continue;
        Harm harm = {fires[i].amount / BURNS_A_SECOND};
        weft_batch_post(b, 1, &(weft_message){.data = &harm, .target = b->entities[i]});
    }
}

static void take_harm(weft_batch *b) {
    Health *healths = WEFT_COLUMN(b, Health, 0);
    const Position *positions = WEFT_CONST_COLUMN(b, Position, 1);
    const Stats *stats = WEFT_CONST_COLUMN(b, Stats, 2);
    const Status *curses = WEFT_CONST_COLUMN(b, Status, 3);
    for (uint32_t i = 0; (i = weft_batch_next_recipient(b, 4, i)) < b->count; i++) {
        weft_span inbox = weft_batch_span(b, 4, i, sizeof(Harm));
        float damage = 0, healing = 0;
        for (uint32_t m = 0; m < inbox.count; m++) {
            float amount = ((const Harm *)inbox.data)[m].amount;
            if (amount > 0) damage += amount;
            if (amount < 0) healing -= amount;
        }
        bool killed = damage == INFINITY;
        if (stats) damage *= stats[i].values[STAT_FRAILTY];
        float loss = curses ? damage * curses[i].amount : damage - healing;
        float room = healths[i].most - healths[i].now;
        if (loss < -room) loss = -room;
        if (killed) loss = healths[i].now;
        healths[i].now -= loss;
        Show show = {SHOW_HARM, .at = positions[i], .amount = loss};
        if (loss != 0) weft_batch_post(b, 5, &(weft_message){.data = &show});
    }
}

/// Players keep their entity, and lose what ails them.
static void revive(weft_batch *b, uint32_t row, const Game *game, uint32_t number) {
    const arena *a = b->user;
    weft_entity player = b->entities[row];
    Position start = player_start(game, number);
    WEFT_DEFER_SET(b->commands, player, a->position, &start);
    float most = WEFT_CONST_COLUMN(b, Health, 0)[row].most;
    WEFT_DEFER_SET(b->commands, player, a->health, &(Health){most, most});
    weft_defer_remove(b->commands, player, a->casting);
    for (int kind = 0; kind < STATUS_KINDS; kind++)
        weft_defer_remove(b->commands, player, a->statuses[kind]);
}

static void replace_fallen(weft_batch *b) {
    const Health *healths = WEFT_CONST_COLUMN(b, Health, 0);
    const Position *positions = WEFT_CONST_COLUMN(b, Position, 1);
    const Body *bodies = WEFT_CONST_COLUMN(b, Body, 2);
    const Player *players = WEFT_CONST_COLUMN(b, Player, 3);
    const Game *game = WEFT_CONST_SINGLETON(b, Game, 4);
    for (uint32_t i = 0; i < b->count; i++) {
        if (healths[i].now > 0) continue;
        Show show = {SHOW_DEATH, bodies[i].team, positions[i]};
        weft_batch_post(b, 5, &(weft_message){.data = &show});
        WEFT_PARTIAL(b, Tally, 6)->deaths += bodies[i].kind <= BODY_PLAYER;
        if (players) {
            revive(b, i, game, players[i].number);
            continue;
        }
        weft_defer_destroy(b->commands, b->entities[i]);
        const arena *a = b->user;
        if (weft_has(b->world, b->entities[i], a->bot) &&
            !weft_has(b->world, b->entities[i], a->summoned))
            spawn_bot(
                a, b->commands, game, bodies[i].team,
                (weft_random_key){game->seed, b->step, b->entities[i].id, STREAM_REPLACEMENT});
    }
}

bool health_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "burn",
         .terms = {WEFT_READ(a->statuses[STATUS_BURNING]), WEFT_POST(a->harms)},
         .each = burn},
        {.name = "take harm",
         .terms = {WEFT_WRITE(a->health), WEFT_READ(a->position),
                   WEFT_OPTIONAL(WEFT_READ(a->stats)),
                   WEFT_OPTIONAL(WEFT_READ(a->statuses[STATUS_CURSED])), WEFT_INBOX(a->harms),
                   WEFT_POST(a->shows)},
         .each = take_harm,
         .phase = WEFT_PHASE_LATE},
        {.name = "deaths",
         .terms = {WEFT_READ(a->health), WEFT_READ(a->position), WEFT_READ(a->body),
                   WEFT_OPTIONAL(WEFT_READ(a->player)), WEFT_READ_SINGLETON(a->game),
                   WEFT_POST(a->shows), WEFT_ACCUMULATE(WEFT_REDUCE(a->tally, NULL))},
         .each = replace_fallen,
         .phase = WEFT_PHASE_LATE},
    };
    return ADD_SYSTEMS(a, world, systems);
}
