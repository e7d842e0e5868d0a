// Triggers: abilities that an entity casts when something happens to it.
#include "parts.h"

#include <stdio.h>

enum { TRIGGERS = CAST_TERMS, TOUCHES, HEALTH };

/// One trigger of one row.
typedef struct firing {
    weft_batch *batch;
    uint32_t row;
    const Trigger *trigger;
    uint32_t ability;
    uint8_t team;
    Vec at;
} firing;

static void touch(const target *t, void *user) {
    const firing *f = user;
    weft_batch *b = f->batch;
    const arena *a = b->user;
    weft_entity self = b->entities[f->row];
    if (!(arena_ability(a, f->ability)->hits & target_relation(t, self, f->team))) return;
    weft_span earlier = weft_batch_span(b, TOUCHES, f->row, sizeof(Touch));
    for (uint32_t i = 0; i < earlier.count; i++) {
        const Touch *known = (const Touch *)earlier.data + i;
        if (known->entity.id == t->entity.id && known->ability == f->ability) return;
    }
    Touch noted = {t->entity, f->trigger->until, f->ability};
    weft_defer_append(b->commands, self, a->touches, &noted, sizeof noted);
    effects_release(b, f->row, (Recast){vec_along(f->at, t->offset, 1), f->ability}, t->entity);
}

static void try_trigger(weft_batch *b, uint32_t row, Trigger *trigger) {
    const arena *a = b->user;
    if (trigger->during < STATUS_KINDS &&
        !weft_has(b->world, b->entities[row], a->statuses[trigger->during]))
        return;
    const Health *healths = WEFT_CONST_COLUMN(b, Health, HEALTH);
    if (trigger->event == EVENT_DEATH && (!healths || healths[row].now > 0)) return;
    if (trigger->event == EVENT_PULSE && ++trigger->waited < trigger->every) return;
    trigger->waited = 0;

    const Position *positions = WEFT_CONST_COLUMN(b, Position, CAST_POSITION);
    const Body *bodies = WEFT_CONST_COLUMN(b, Body, CAST_BODY);
    firing f = {b,
                row,
                trigger,
                arena_find_ability(a, trigger->ability),
                bodies ? bodies[row].team : 0,
                positions ? positions[row] : (Vec){0}};
    if (!f.ability) return;
    if (trigger->event != EVENT_TOUCH)
        effects_release(b, row, (Recast){f.at, f.ability}, WEFT_NO_ENTITY);
    else if (trigger->reach >= 0)
        nearby_each_of_all(a, f.at, trigger->reach, touch, &f);
}

static void forget_touches(weft_batch *b, uint32_t row) {
    if (!weft_batch_span(b, TOUCHES, row, sizeof(Touch)).count) return;
    weft_buffer buffer = weft_batch_buffer(b, TOUCHES, row, sizeof(Touch));
    Touch *touches = buffer.data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < buffer.count; i++)
        if (touches[i].until >= b->step && weft_alive(b->world, touches[i].entity))
            touches[kept++] = touches[i];
    weft_buffer_resize(&buffer, kept);
}

static void run_triggers(weft_batch *b) {
    for (uint32_t row = 0; row < b->count; row++) {
        forget_touches(b, row);
        weft_buffer buffer = weft_batch_buffer(b, TRIGGERS, row, sizeof(Trigger));
        Trigger *triggers = buffer.data;
        uint32_t kept = 0;
        for (uint32_t i = 0; i < buffer.count; i++) {
            if (triggers[i].until < b->step) continue;
            try_trigger(b, row, &triggers[i]);
            triggers[kept++] = triggers[i];
        }
        if (kept != buffer.count) weft_buffer_resize(&buffer, kept);
    }
}

static bool check_batch(const arena *a, weft_batch *b) {
    for (uint32_t row = 0; row < b->count; row++) {
        weft_span span = weft_batch_span(b, 0, row, sizeof(Trigger));
        for (uint32_t i = 0; i < span.count; i++) {
            const char *name = ((const Trigger *)span.data)[i].ability;
            if (arena_find_ability(a, name)) continue;
            char message[128];
            snprintf(message, sizeof message, "a Trigger casts \"%.*s\", which is not in the table",
                     NAME_SIZE, name);
            return arena_refuse(b->world, message);
        }
    }
    return true;
}

bool trigger_check(const arena *a, weft_world *world) {
    weft_query query = weft_query_create(
        world, &(weft_query_desc){
                   .terms = {WEFT_READ(a->triggers), WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB))}});
    if (!query.id) return false;
    bool ok = true;
    for (weft_iter it = weft_query_iter(world, query); ok && weft_iter_next(&it);)
        ok = check_batch(a, &it.batch);
    weft_query_destroy(world, query);
    return ok;
}

bool trigger_setup(arena *a, weft_world *world) {
    weft_system_desc desc = effects_system(a, "triggers", run_triggers, WEFT_WRITE(a->triggers));
    for (int term = CAST_POSITION; term <= CAST_STATS; term++)
        desc.terms[term] = WEFT_OPTIONAL(desc.terms[term]);
    desc.terms[TOUCHES] = WEFT_OPTIONAL(WEFT_WRITE(a->touches));
    desc.terms[HEALTH] = WEFT_OPTIONAL(WEFT_READ(a->health));
    // The fallen are still there, with no health, until the phase ends.
    desc.phase = WEFT_PHASE_LATE;
    desc.disabled = true;
    return arena_add_systems(a, world, &desc, 1);
}
