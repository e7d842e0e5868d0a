// The course of a cast: conditions and cost, the cast time, then its release, and any repeats.
#include "parts.h"

#include <string.h>

enum { INTENT, MANA, COOLDOWNS, CASTING, TALLY, MODIFIERS, HEALTH, GOLD, ITEMS };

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

/// Starts the cast, if the conditions that all abilities have are met.
static bool try_cast(weft_batch *b, uint32_t row, uint32_t number, Vec aim) {
    const arena *a = b->user;
    const ability *wanted = arena_ability(a, number);
    // One with neither a key nor a liking is only a part of another.
    if (WEFT_CONST_COLUMN(b, Casting, CASTING) || (!wanted->key && !wanted->liking)) return false;
    Mana *mana = &WEFT_COLUMN(b, Mana, MANA)[row];
    if (mana->level < wanted->level || mana->now < wanted->mana) return false;
    weft_buffer cooldowns = weft_batch_buffer(b, COOLDOWNS, row, sizeof(Cooldown));
    if (!start_cooldown(&cooldowns, (Cooldown){b->step + wanted->cooldown, number}, b->step))
        return false;
    mana->now -= wanted->mana;
    WEFT_DEFER_SET(b->commands, b->entities[row], a->casting,
                   &(Casting){b->step + wanted->cast_time, aim, number});
    return true;
}

static void start_casts(weft_batch *b) {
    const arena *a = b->user;
    Intent *intents = WEFT_COLUMN(b, Intent, INTENT);
    Tally *tally = WEFT_PARTIAL(b, Tally, TALLY);
    for (uint32_t i = 0; i < b->count; i++) {
        uint32_t number = intents[i].ability;
        if (!number) continue;
        intents[i].ability = 0;
        if (arena_ability(a, number) && !a->links[number - 1].demanding)
            tally->casts += try_cast(b, i, number, intents[i].aim);
    }
}

static bool has_modifier(weft_batch *b, uint32_t row, modifier_source source, uint32_t origin) {
    weft_span span = weft_batch_span(b, MODIFIERS, row, sizeof(Modifier));
    const Modifier *held = span.data;
    for (uint32_t m = 0; m < span.count; m++)
        if (held[m].source == source && held[m].origin == origin && held[m].until >= b->step)
            return true;
    return false;
}

static bool holds(weft_batch *b, uint32_t row, const char *name) {
    for (uint32_t kind = 0; kind < EQUIPMENT_KINDS; kind++)
        if (!strcmp(name, equipment_names[kind]) && has_modifier(b, row, FROM_EQUIPMENT, kind))
            return true;
    weft_span items = weft_batch_span(b, ITEMS, row, sizeof(Item));
    for (uint32_t i = 0; i < items.count; i++)
        if (!strncmp(name, ((const Item *)items.data)[i].name, NAME_SIZE)) return true;
    return false;
}

/// A system of its own, so that a game with no such ability does not fetch these columns.
static void start_demanding_casts(weft_batch *b) {
    const arena *a = b->user;
    const Intent *intents = WEFT_CONST_COLUMN(b, Intent, INTENT);
    const Health *healths = WEFT_CONST_COLUMN(b, Health, HEALTH);
    Gold *purses = WEFT_COLUMN(b, Gold, GOLD);
    for (uint32_t i = 0; i < b->count; i++) {
        uint32_t number = intents[i].ability;
        const ability *wanted = arena_ability(a, number);
        if (!wanted || !a->links[number - 1].demanding) continue;
        if (healths[i].now <= wanted->health || (purses ? purses[i].amount : 0) < wanted->gold)
            continue;
        if (wanted->needs_item[0] && !holds(b, i, wanted->needs_item)) continue;
        if (wanted->needs_zone[0] && !has_modifier(b, i, FROM_ZONE, a->links[number - 1].terrain))
            continue;
        if (!try_cast(b, i, number, intents[i].aim)) continue;
        WEFT_PARTIAL(b, Tally, TALLY)->casts++;
        WEFT_COLUMN(b, Health, HEALTH)[i].now -= wanted->health;
        if (purses) purses[i].amount -= wanted->gold;
    }
}

static void finish_casts(weft_batch *b) {
    const arena *a = b->user;
    const Casting *casts = WEFT_CONST_COLUMN(b, Casting, CAST_TERMS);
    for (uint32_t i = 0; i < b->count; i++) {
        if (casts[i].due > b->step) continue;
        weft_defer_remove(b->commands, b->entities[i], a->casting);
        effects_release(b, i, (Recast){casts[i].aim, casts[i].ability}, WEFT_NO_ENTITY);
    }
}

static void repeat_casts(weft_batch *b) {
    for (uint32_t i = 0; (i = weft_batch_next_recipient(b, CAST_TERMS, i)) < b->count; i++) {
        weft_span inbox = weft_batch_span(b, CAST_TERMS, i, sizeof(Recast));
        for (uint32_t m = 0; m < inbox.count; m++)
            effects_release(b, i, ((const Recast *)inbox.data)[m], WEFT_NO_ENTITY);
    }
}

static void fade_sparks(weft_batch *b) {
    const Spark *sparks = WEFT_CONST_COLUMN(b, Spark, 0);
    for (uint32_t i = 0; i < b->count; i++)
        if (sparks[i].until <= b->step) weft_defer_destroy(b->commands, b->entities[i]);
}

static void fade_summons(weft_batch *b) {
    const Summoned *summons = WEFT_CONST_COLUMN(b, Summoned, 0);
    for (uint32_t i = 0; i < b->count; i++)
        if (summons[i].until <= b->step) weft_defer_destroy(b->commands, b->entities[i]);
}

static weft_system_desc starting(const arena *a, const char *name, weft_batch_fn *each) {
    return (weft_system_desc){.name = name,
                              .terms = {[INTENT] = WEFT_WRITE(a->intent),
                                        [MANA] = WEFT_WRITE(a->mana),
                                        [COOLDOWNS] = WEFT_WRITE(a->cooldowns),
                                        [CASTING] = WEFT_OPTIONAL(WEFT_READ(a->casting)),
                                        [TALLY] = WEFT_ACCUMULATE(WEFT_REDUCE(a->tally, NULL))},
                              .each = each,
                              .phase = WEFT_PHASE_EARLY};
}

bool cast_setup(arena *a, weft_world *world) {
    weft_system_desc demanding = starting(a, "start demanding casts", start_demanding_casts);
    demanding.terms[MODIFIERS] = WEFT_READ(a->modifiers);
    demanding.terms[HEALTH] = WEFT_IF_FETCHED(WEFT_WRITE(a->health));
    demanding.terms[GOLD] = WEFT_OPTIONAL(WEFT_WRITE(a->gold));
    demanding.terms[ITEMS] = WEFT_OPTIONAL(WEFT_READ(a->items));
    demanding.disabled = true;
    const weft_system_desc systems[] = {
        demanding,
        starting(a, "start casts", start_casts),
        effects_system(a, "finish casts", finish_casts, WEFT_READ(a->casting)),
        effects_system(a, "repeat casts", repeat_casts, WEFT_INBOX(a->recasts)),
        {.name = "fade sparks", .terms = {WEFT_READ(a->spark)}, .each = fade_sparks},
        {.name = "fade summons",
         .terms = {WEFT_READ(a->summoned)},
         .each = fade_summons,
         .disabled = true},
    };
    return ADD_SYSTEMS(a, world, systems);
}
