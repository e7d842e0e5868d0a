// The course of a cast: conditions and cost, the cast time, then its release, and any repeats.
#include "parts.h"

/// False if the ability is still cooling down. Otherwise it starts to, in a spent slot if any.
static bool start_cooldown(weft_buffer *buffer, Cooldown started, uint64_t now) {
    Cooldown *cooldowns = buffer->data, *spent = NULL;
    for (uint32_t i = 0; i < buffer->count; i++) {
        if (cooldowns[i].ready <= now)
            spent = &cooldowns[i];
        else if (cooldowns[i].ability == started.ability)
            return false;
    }
    if (spent) *spent = started;
    return spent || weft_buffer_push(buffer, &started) == WEFT_OK;
}

static void start_casts(weft_batch *b) {
    const arena *a = b->user;
    Intent *intents = WEFT_COLUMN(b, Intent, 0);
    Mana *manas = WEFT_COLUMN(b, Mana, 1);
    bool busy = WEFT_CONST_COLUMN(b, Casting, 3) != NULL;
    Tally *tally = WEFT_PARTIAL(b, Tally, 4);
    for (uint32_t i = 0; i < b->count; i++) {
        uint32_t number = intents[i].ability;
        const ability *wanted = arena_ability(a, number);
        intents[i].ability = 0;
        // One with neither a key nor a liking is only a part of another.
        if (!wanted || busy || (!wanted->key && !wanted->liking)) continue;
        if (manas[i].level < wanted->level || manas[i].now < wanted->mana) continue;
        weft_buffer cooldowns = weft_batch_buffer(b, 2, i, sizeof(Cooldown));
        if (!start_cooldown(&cooldowns, (Cooldown){b->step + wanted->cooldown, number}, b->step))
            continue;
        manas[i].now -= wanted->mana;
        tally->casts++;
        WEFT_DEFER_SET(b->commands, b->entities[i], a->casting,
                       &(Casting){b->step + wanted->cast_time, intents[i].aim, number});
    }
}

static void finish_casts(weft_batch *b) {
    const arena *a = b->user;
    const Casting *casts = WEFT_CONST_COLUMN(b, Casting, CAST_TERMS);
    for (uint32_t i = 0; i < b->count; i++) {
        if (casts[i].due > b->step) continue;
        weft_defer_remove(b->commands, b->entities[i], a->casting);
        effects_release(b, i, (Recast){casts[i].aim, casts[i].ability});
    }
}

static void repeat_casts(weft_batch *b) {
    for (uint32_t i = 0; (i = weft_batch_next_recipient(b, CAST_TERMS, i)) < b->count; i++) {
        weft_span inbox = weft_batch_span(b, CAST_TERMS, i, sizeof(Recast));
        for (uint32_t m = 0; m < inbox.count; m++)
            effects_release(b, i, ((const Recast *)inbox.data)[m]);
    }
}

static void fade_sparks(weft_batch *b) {
    const Spark *sparks = WEFT_CONST_COLUMN(b, Spark, 0);
    for (uint32_t i = 0; i < b->count; i++)
        if (sparks[i].until <= b->step) weft_defer_destroy(b->commands, b->entities[i]);
}

static weft_system_desc releasing(const arena *a, const char *name, weft_batch_fn *each,
                                  weft_term own) {
    return (weft_system_desc){.name = name,
                              .terms = {[CAST_POSITION] = WEFT_READ(a->position),
                                        [CAST_HEADING] = WEFT_READ(a->heading),
                                        [CAST_BODY] = WEFT_READ(a->body),
                                        [CAST_STATS] = WEFT_READ(a->stats),
                                        [CAST_HARMS] = WEFT_POST(a->harms),
                                        [CAST_INFLUENCES] = WEFT_POST(a->influences),
                                        [CAST_RECASTS] = WEFT_POST(a->recasts),
                                        [CAST_SHOWS] = WEFT_POST(a->shows),
                                        [CAST_GRID] = WEFT_READ_MEMORY(a->grid),
                                        [CAST_TERMS] = own},
                              .batch_rows = 256, // an effect searches the grid
                              .each = each};
}

bool cast_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "start casts",
         .terms = {WEFT_WRITE(a->intent), WEFT_WRITE(a->mana), WEFT_WRITE(a->cooldowns),
                   WEFT_OPTIONAL(WEFT_READ(a->casting)),
                   WEFT_ACCUMULATE(WEFT_REDUCE(a->tally, NULL))},
         .each = start_casts,
         .phase = WEFT_PHASE_EARLY},
        releasing(a, "finish casts", finish_casts, WEFT_READ(a->casting)),
        releasing(a, "repeat casts", repeat_casts, WEFT_INBOX(a->recasts)),
        {.name = "fade sparks", .terms = {WEFT_READ(a->spark)}, .each = fade_sparks},
    };
    return ADD_SYSTEMS(a, world, systems);
}
