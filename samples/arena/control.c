// Fills in each fighter's Intent: from a bot's wits, from Input, or from what compels it.
#include "parts.h"

enum { THINK_EVERY = 12 }; // steps; each bot at its own offset
static const float sight = 8, reach = 2.5f;

static bool is_visible_enemy(const target *t, void *team) {
    return t->body.kind <= BODY_PLAYER && t->body.team != *(const uint8_t *)team && !t->invisible;
}

/// Picks by liking, and keeps the pick if an enemy this far away is in its reach.
static uint32_t pick_ability(const arena *a, weft_random_key key, float distance) {
    uint32_t roll = weft_random_below(key, a->liking);
    for (uint32_t i = 0; i < a->ability_count; i++) {
        const ability *entry = &a->table[i];
        if (roll < entry->liking) {
            bool anywhere = entry->area == AREA_SELF || entry->area == AREA_GLOBAL;
            return anywhere || distance <= entry->range + entry->radius ? i + 1 : 0;
        }
        roll -= entry->liking;
    }
    return 0;
}

static void think(weft_batch *b) {
    const arena *a = b->user;
    Intent *intents = WEFT_COLUMN(b, Intent, 0);
    const Position *positions = WEFT_CONST_COLUMN(b, Position, 1);
    const Body *bodies = WEFT_CONST_COLUMN(b, Body, 2);
    const Game *game = WEFT_CONST_SINGLETON(b, Game, 3);
    const Position *goal = WEFT_CONST_LOOKUP(b, Position, 4, game->goal);
    for (uint32_t i = 0; i < b->count; i++) {
        if (((uint32_t)b->entities[i].id + (uint32_t)b->step) % THINK_EVERY) continue;
        weft_random_key key = {game->seed, b->step, b->entities[i].id};
        Intent *intent = &intents[i];
        uint8_t team = bodies[i].team;
        target enemy = nearby_nearest(a, positions[i], sight, is_visible_enemy, &team);
        if (enemy.entity.id) {
            float distance = sqrtf(enemy.distance_squared);
            Vec to = vec_unit(enemy.offset, (Vec){1, 0});
            // Once in reach, it circles and gives a little ground.
            Vec around = vec_along((Vec){-0.4f * to.y, 0.4f * to.x}, to, (distance - reach) / 3);
            intent->move = distance > reach ? to : around;
            intent->aim = vec_along(positions[i], enemy.offset, 1);
            intent->ability = pick_ability(a, key, distance);
        } else if (weft_random_below(key, 4) == 0) {
            Vec somewhere = draw_point(&key, game->half_side);
            intent->move = vec_unit(vec_between(positions[i], somewhere), (Vec){0});
        }
        if (bodies[i].kind == BODY_PLAYER && goal)
            intent->move = vec_unit(vec_between(positions[i], *goal), (Vec){0});
    }
}

/// Input may come from a network or a console, so any numbers must be safe.
static Intent to_intent(const Input *input, uint32_t earlier_ability) {
    Vec move = {input->move_x, input->move_y}, aim = {input->aim_x, input->aim_y};
    return (Intent){.move = vec_length(move) <= 1 ? move : vec_unit(move, (Vec){0}),
                    .aim = vec_length(aim) < INFINITY ? aim : (Vec){0},
                    .ability = input->ability ? input->ability : earlier_ability};
}

static void take_input(weft_batch *b) {
    const arena *a = b->user;
    Intent *intents = WEFT_COLUMN(b, Intent, 0);
    const Player *players = WEFT_CONST_COLUMN(b, Player, 1);
    weft_messages messages = weft_batch_messages(b, 2, sizeof(Input));
    const Input *inputs = messages.data;
    for (uint32_t i = 0; i < b->count; i++) {
        uint32_t wanted = 0;
        for (uint32_t m = 0; m < messages.count; m++) {
            if (inputs[m].player != players[i].number) continue;
            intents[i] = to_intent(&inputs[m], wanted);
            wanted = intents[i].ability;
            if (weft_has(b->world, b->entities[i], a->bot))
                weft_defer_remove(b->commands, b->entities[i], a->bot);
        }
    }
}

enum { PUPPET, SUMMONED, INTENTS };

static void follow_masters(weft_batch *b) {
    const Puppet *puppets = WEFT_CONST_COLUMN(b, Puppet, PUPPET);
    const Summoned *summons = WEFT_CONST_COLUMN(b, Summoned, SUMMONED);
    for (uint32_t i = 0; i < b->count; i++) {
        const Puppet *p = &puppets[i];
        weft_entity master = p->master.id || !summons ? p->master : summons[i].by;
        const Intent *led = WEFT_CONST_LOOKUP(b, Intent, INTENTS, master);
        Intent intent = led ? *led : (Intent){0};
        intent.move = (Vec){intent.move.x * p->scale.x, intent.move.y * p->scale.y};
        if (vec_length(intent.move) > 1) intent.move = vec_unit(intent.move, (Vec){0});
        if (!p->casts) intent.ability = 0;
        weft_lookup_set(b, INTENTS, b->entities[i], &intent, sizeof intent);
    }
}

/// In order, since a master may be a puppet too.
static void work_puppets(weft_batch *b) {
    weft_batch_each(b, &(weft_each_desc){.each = follow_masters, .serial = true});
}

static void obey_taunts(weft_batch *b) {
    Intent *intents = WEFT_COLUMN(b, Intent, 0);
    const Position *positions = WEFT_CONST_COLUMN(b, Position, 1);
    const Status *taunts = WEFT_CONST_COLUMN(b, Status, 2);
    for (uint32_t i = 0; i < b->count; i++) {
        const Position *taunter = WEFT_CONST_LOOKUP(b, Position, 3, taunts[i].source);
        if (!taunter) continue;
        Vec way = vec_between(positions[i], *taunter);
        intents[i].move = vec_length(way) > reach ? vec_unit(way, (Vec){0}) : (Vec){0};
        intents[i].aim = *taunter;
    }
}

bool input_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "input",
         .terms = {WEFT_WRITE(a->intent), WEFT_READ(a->player), WEFT_RECEIVE(a->inputs)},
         .each = take_input,
         .phase = WEFT_PHASE_EARLY},
    };
    return ADD_SYSTEMS(a, world, systems);
}

bool control_setup(arena *a, weft_world *world) {
    const weft_system_desc wits[] = {
        {.name = "bots",
         .terms = {WEFT_WRITE(a->intent), WEFT_READ(a->position), WEFT_READ(a->body),
                   WEFT_READ_SINGLETON(a->game), WEFT_READ_LOOKUP(a->position), WEFT_WITH(a->bot),
                   WEFT_READ_MEMORY(a->grid)},
         .each = think,
         .batch_rows = 256, // searching is costly
         .phase = WEFT_PHASE_EARLY},
    };
    const weft_system_desc compulsions[] = {
        {.name = "puppets",
         .terms = {[PUPPET] = WEFT_READ(a->puppet),
                   [SUMMONED] = WEFT_OPTIONAL(WEFT_READ(a->summoned)),
                   [INTENTS] = WEFT_WRITE_LOOKUP(a->intent)},
         .once = work_puppets,
         .phase = WEFT_PHASE_EARLY,
         .disabled = true},
        {.name = "taunts",
         .terms = {WEFT_WRITE(a->intent), WEFT_READ(a->position),
                   WEFT_READ(a->statuses[STATUS_TAUNTED]), WEFT_READ_LOOKUP(a->position)},
         .each = obey_taunts,
         .phase = WEFT_PHASE_EARLY},
    };
    return ADD_SYSTEMS(a, world, wits) && input_setup(a, world) &&
           ADD_SYSTEMS(a, world, compulsions);
}
