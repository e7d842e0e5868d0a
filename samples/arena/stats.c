// Modifiers and statuses: how they stack, and when they end.
#include "parts.h"

#include <string.h>

/// Sets come first, then sums, then products. Within each: equipment, zones, abilities.
static uint32_t rank(const Modifier *m) {
    return (uint32_t)m->op << 24 | (uint32_t)m->source << 16 | m->origin;
}

/// Keeps the buffer in order of rank, so the order of arrival never matters. A modifier from the
/// same origin is renewed, unless it stacks.
static void insert(weft_buffer *buffer, const Modifier *added) {
    Modifier *held = buffer->data;
    uint32_t at = 0;
    for (; at < buffer->count && rank(&held[at]) <= rank(added); at++) {
        if (rank(&held[at]) != rank(added) || held[at].stat != added->stat ||
            added->source == FROM_STACK)
            continue;
        held[at] = *added;
        return;
    }
    if (weft_buffer_push(buffer, added) != WEFT_OK) return;
    held = buffer->data;
    memmove(&held[at + 1], &held[at], (buffer->count - 1 - at) * sizeof *held);
    held[at] = *added;
}

static void take_modifiers(weft_batch *b) {
    Stats *stats = WEFT_COLUMN(b, Stats, 2);
    for (uint32_t i = 0; (i = weft_batch_next_recipient(b, 1, i)) < b->count; i++) {
        weft_span inbox = weft_batch_span(b, 1, i, sizeof(Modifier));
        weft_buffer buffer = weft_batch_buffer(b, 0, i, sizeof(Modifier));
        for (uint32_t m = 0; m < inbox.count; m++)
            insert(&buffer, (const Modifier *)inbox.data + m);
        stats[i].until = 0;
    }
}

static float modified(float value, const Modifier *m) {
    return m->op == MODIFY_SET   ? m->amount
           : m->op == MODIFY_ADD ? value + m->amount
                                 : value * m->amount;
}

/// Applies the modifiers that still hold, and drops the others.
static void fold(Stats *stats, weft_buffer *buffer, uint64_t now) {
    Modifier *held = buffer->data;
    uint32_t kept = 0;
    stats->until = UINT64_MAX;
    for (uint32_t i = 0; i < buffer->count; i++) {
        const Modifier *m = &held[i];
        if (m->until < now || m->stat >= ALL_STATS) continue;
        if (m->stat < STAT_KINDS) stats->values[m->stat] = modified(stats->values[m->stat], m);
        if (m->until < stats->until) stats->until = m->until;
        if (kept++ != i) held[kept - 1] = *m;
    }
    if (kept != buffer->count) weft_buffer_resize(buffer, kept);
}

static void work_out_stats(weft_batch *b) {
    Stats *stats = WEFT_COLUMN(b, Stats, 0);
    const BaseStats *bases = WEFT_CONST_COLUMN(b, BaseStats, 1);
    for (uint32_t i = 0; i < b->count; i++) {
        if (b->step <= stats[i].until) continue;
        weft_buffer modifiers = weft_batch_buffer(b, 2, i, sizeof(Modifier));
        memcpy(stats[i].values, bases[i].values, sizeof bases[i].values);
        fold(&stats[i], &modifiers, b->step);
        for (int s = 0; s < STAT_KINDS; s++)
            stats[i].values[s] = stats[i].values[s] > 0 ? stats[i].values[s] : 0;
    }
}

/// What is left keeps its share of the maximum, so a modifier that comes and goes gives nothing.
static void set_maximum(float *now, float *most, float wanted) {
    if (!(wanted >= 1)) wanted = 1;
    if (wanted == *most) return;
    *now = *now < *most ? *now / *most * wanted : wanted;
    *most = wanted;
}

static void work_out_limits(weft_batch *b) {
    const arena *a = b->user;
    const Limits *kept = WEFT_CONST_COLUMN(b, Limits, 3);
    for (uint32_t i = 0; i < b->count; i++) {
        Limits base = kept ? kept[i]
                           : (Limits){WEFT_CONST_COLUMN(b, Health, 0)[i].most,
                                      WEFT_CONST_COLUMN(b, Mana, 1)[i].most};
        Limits limits = base;
        bool any = false;
        weft_span span = weft_batch_span(b, 2, i, sizeof(Modifier));
        for (uint32_t m = 0; m < span.count; m++) {
            const Modifier *held = (const Modifier *)span.data + m;
            if (held->stat == STAT_MAX_HEALTH) limits.health = modified(limits.health, held);
            if (held->stat == STAT_MAX_MANA) limits.mana = modified(limits.mana, held);
            any |= held->stat >= STAT_KINDS;
        }
        if (!any && !kept) continue;
        Health *health = &WEFT_COLUMN(b, Health, 0)[i];
        Mana *mana = &WEFT_COLUMN(b, Mana, 1)[i];
        set_maximum(&health->now, &health->most, limits.health);
        set_maximum(&mana->now, &mana->most, limits.mana);
        if (!kept) WEFT_DEFER_SET(b->commands, b->entities[i], a->limits, &base);
        if (!any) weft_defer_remove(b->commands, b->entities[i], a->limits);
    }
}

static void recover_mana(weft_batch *b) {
    Mana *manas = WEFT_COLUMN(b, Mana, 0);
    const Stats *stats = WEFT_CONST_COLUMN(b, Stats, 1);
    for (uint32_t i = 0; i < b->count; i++) {
        float now = manas[i].now + stats[i].values[STAT_RECOVERY] * b->dt;
        manas[i].now = now < manas[i].most ? now : manas[i].most;
    }
}

/// It comes before the casts, so a status that is renewed in its last step stays.
static void end_statuses(weft_batch *b) {
    const arena *a = b->user;
    for (uint32_t kind = 0; kind < STATUS_KINDS; kind++) {
        const Status *statuses = WEFT_CONST_COLUMN(b, Status, kind);
        for (uint32_t i = 0; statuses && i < b->count; i++)
            if (statuses[i].until <= b->step)
                weft_defer_remove(b->commands, b->entities[i], a->statuses[kind]);
    }
}

bool stats_setup(arena *a, weft_world *world) {
    weft_system_desc systems[] = {
        {.name = "end statuses", .each = end_statuses},
        {.name = "stats",
         .terms = {WEFT_WRITE(a->stats), WEFT_READ(a->base_stats), WEFT_WRITE(a->modifiers)},
         .each = work_out_stats},
        {.name = "limits",
         .terms = {WEFT_IF_FETCHED(WEFT_WRITE(a->health)), WEFT_IF_FETCHED(WEFT_WRITE(a->mana)),
                   WEFT_READ(a->modifiers), WEFT_OPTIONAL(WEFT_READ(a->limits))},
         .each = work_out_limits,
         .disabled = true},
        {.name = "mana", .terms = {WEFT_WRITE(a->mana), WEFT_READ(a->stats)}, .each = recover_mana},
        {.name = "take modifiers",
         .terms = {WEFT_WRITE(a->modifiers), WEFT_INBOX(a->influences), WEFT_WRITE(a->stats)},
         .each = take_modifiers,
         .phase = WEFT_PHASE_LATE},
    };
    for (int kind = 0; kind < STATUS_KINDS; kind++)
        systems[0].terms[kind] = WEFT_ANY(WEFT_READ(a->statuses[kind]));
    return ADD_SYSTEMS(a, world, systems);
}
