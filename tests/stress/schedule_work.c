// What the schedule test's systems do: all that they write depends on all that they may read.
#include "schedule.h"

#include <weft/jobs.h>

/// One callback.
typedef struct turn {
    weft_batch *batch;
    const actor *actor;
    play *play;
    uint64_t now; // rises with the serial order of systems, from step to step too
    bool alone;   // it may write singletons and through lookups
} turn;

const void *this_thread(void) {
    static _Thread_local char marker;
    return &marker;
}

static turn begin_turn(weft_batch *batch, bool alone) {
    const actor *a = batch->user;
    if (a->tied || (a->way == EXCLUSIVE && alone))
        STRESS_CHECK(this_thread() == a->play->stepping_thread);
    if (a->play->delays) {
        uint64_t random = mix(mix(a->play->delays, batch->step), a->place << 16 | batch->first);
        stress_jitter(&random);
    }
    uint64_t now = (batch->step << 32 | batch->tick << 16) + (a->phase << 8 | a->place);
    return (turn){batch, a, a->play, now, alone};
}

// Fails if a later system has already made a conflicting use. Each row is watched both before and
// after its batch's work, so an overlap shows as well. Relaxed, so as to hide no race from
// ThreadSanitizer.
static void use(const turn *t, watch *thing, bool writes) {
    _Atomic uint64_t *latest = writes ? &thing->written : &thing->read;
    uint64_t seen = atomic_load_explicit(latest, memory_order_relaxed);
    while (seen < t->now && !atomic_compare_exchange_weak_explicit(
                                latest, &seen, t->now, memory_order_relaxed, memory_order_relaxed))
        continue;
    STRESS_CHECK(atomic_load_explicit(&thing->written, memory_order_relaxed) <= t->now);
    STRESS_CHECK(!writes || atomic_load_explicit(&thing->read, memory_order_relaxed) <= t->now);
}

static void use_row(const turn *t, uint32_t component, weft_entity entity, bool writes) {
    if ((uint32_t)entity.id < TRACKED)
        use(t, &t->play->rows[component][(uint32_t)entity.id], writes);
}

static bool writes(const turn *t, uint32_t term) {
    return (t->actor->terms[term].flags & WEFT_TERM_WRITES) != 0;
}

static bool has_column(const turn *t, uint32_t term) {
    return t->actor->terms[term].kind == WEFT_TERM_COLUMN &&
           weft_has(t->play->world, t->batch->entities[0], t->actor->terms[term].component);
}

static void use_columns(const turn *t) {
    for (uint32_t term = 0; term < t->actor->term_count; term++)
        for (uint32_t row = has_column(t, term) ? t->batch->count : 0; row-- > 0;)
            use_row(t, t->actor->subjects[term], t->batch->entities[row], writes(t, term));
}

cell cell_from(const play *p, uint64_t bits) {
    return (cell){(uint32_t)bits, (float)(bits >> 44) / 777, p->known[(bits >> 32) % KNOWN]};
}

static uint64_t mix_cell(uint64_t bits, const cell *value) {
    return mix(mix(bits, value->bits + (uint64_t)(value->weight * 4096)), value->link.id);
}

static uint64_t mix_span(uint64_t bits, weft_span span) {
    for (uint32_t i = 0; i < span.count; i++) bits = mix_cell(bits, (const cell *)span.data + i);
    return bits;
}

static uint64_t read_column(const turn *t, uint32_t term, uint32_t row, uint64_t bits) {
    weft_batch *b = t->batch;
    uint32_t subject = t->actor->subjects[term];
    if (subject == TEAM) return mix(bits, *WEFT_SHARED(b, uint32_t, term));
    if (subject == TRAIL) return mix_span(bits, weft_batch_span(b, term, row, sizeof(cell)));
    if (subject < SPLIT) return mix_cell(bits, &WEFT_CONST_COLUMN(b, cell, term)[row]);
    if (subject >= COLUMNS) return bits;
    return mix(mix(bits, WEFT_CONST_LANE(b, cell, bits, term)[row]),
               WEFT_CONST_LANE(b, cell, link, term)[row].id);
}

static void write_column(const turn *t, uint32_t term, uint32_t row, cell value) {
    weft_batch *b = t->batch;
    uint32_t subject = t->actor->subjects[term];
    if (subject < SPLIT) {
        WEFT_COLUMN(b, cell, term)[row] = value;
    } else if (subject < COLUMNS) {
        WEFT_LANE(b, cell, bits, term)[row] = value.bits;
        WEFT_LANE(b, cell, link, term)[row] = value.link;
    } else if (subject == TRAIL) {
        weft_buffer trail = weft_batch_buffer(b, term, row, sizeof(cell));
        STRESS_CHECK(!(trail.count < 2 ? weft_buffer_push(&trail, &value)
                                       : weft_buffer_resize(&trail, value.bits % 2)));
    }
    if (is_enableable(subject)) STRESS_CHECK(!weft_batch_enable(b, term, row, value.bits % 16));
}

static uint64_t look_up(const turn *t, uint32_t term, uint64_t bits) {
    uint32_t subject = t->actor->subjects[term];
    cell value = cell_from(t->play, bits), found;
    bool write = t->alone && writes(t, term) && subject < COLUMNS;
    if (!weft_has(t->play->world, value.link, t->play->components[subject])) return bits;
    use_row(t, subject, value.link, write);
    bits = mix(bits, weft_lookup_enabled(t->batch, term, value.link));
    if (subject == TRAIL) bits = mix_span(bits, weft_lookup_span(t->batch, term, value.link, 0));
    if (subject >= COLUMNS) return bits;
    STRESS_CHECK(weft_lookup_get(t->batch, term, value.link, &found, sizeof found));
    if (write) STRESS_CHECK(weft_lookup_set(t->batch, term, value.link, &value, sizeof value));
    return mix_cell(bits, &found);
}

// Reads a term that is not a row's own.
static uint64_t read_other(const turn *t, uint32_t term, uint64_t bits) {
    uint32_t subject = t->actor->subjects[term];
    switch (t->actor->terms[term].kind) {
    case WEFT_TERM_LOOKUP: return look_up(t, term, bits);
    case WEFT_TERM_SINGLETON:
        use(t, &t->play->singleton_watches[subject], t->alone && writes(t, term));
        bits = mix_cell(bits, WEFT_CONST_SINGLETON(t->batch, cell, term));
        if (t->alone && writes(t, term))
            *WEFT_SINGLETON(t->batch, cell, term) = cell_from(t->play, bits);
        return bits;
    case WEFT_TERM_RECEIVE: {
        weft_messages mail = weft_batch_messages(t->batch, term, sizeof(cell));
        if (mail.count == 0) return bits;
        return mix_cell(bits + mail.count, (const cell *)mail.data + bits % mail.count);
    }
    case WEFT_TERM_MEMORY:
        return writes(t, term) ? bits : mix(bits, t->play->memories[subject][bits % 64]);
    default: return bits;
    }
}

// Returns the entity that it concerned, which may be a provisional one.
static weft_entity command(const turn *t, weft_entity entity, uint64_t bits) {
    weft_commands *commands = t->batch->commands;
    const weft_component *components = t->play->components;
    cell value = cell_from(t->play, bits);
    uint32_t subject = stress_below(&bits, COMPONENTS), team = stress_below(&bits, TEAMS);
    weft_component column = components[subject % COLUMNS];
    weft_status status = WEFT_OK;
    if (stress_below(&bits, 3) == 0) entity = value.link; // where batches collide
    if (stress_below(&bits, 3) == 0)
        entity = WEFT_DEFER_CREATE(commands, {column, &value}, {components[TAG_SWITCHED]});
    switch (stress_below(&bits, 9)) {
    case 0: status = weft_defer_destroy(commands, entity); break;
    case 1: status = weft_defer_add(commands, entity, components[subject]); break;
    case 2: status = weft_defer_remove(commands, entity, components[subject]); break;
    case 3: status = WEFT_DEFER_SET(commands, entity, components[TEAM], &team); break;
    case 4: status = weft_defer_enable(commands, entity, components[TAG_SWITCHED], team); break;
    case 5: status = weft_defer_set_parent(commands, entity, value.link); break;
    case 6:
        status = weft_defer_append(commands, entity, components[TRAIL], &value, sizeof value);
        break;
    default: status = WEFT_DEFER_SET(commands, value.link, column, &(cell){value.bits, 1, entity});
    }
    STRESS_CHECK(status == WEFT_OK);
    return entity;
}

static void post(const turn *t, uint32_t term, const cell *value) {
    weft_message message = {.data = value, .target = value->link};
    if (value->bits >> 29 == 0) message.step = t->batch->step + 2;
    STRESS_CHECK(!weft_batch_post(t->batch, term, &message));
}

// Checked for every row, this shows that skipping ahead finds all the recipients and no others.
static weft_span read_inbox(weft_batch *b, uint32_t term, uint32_t row) {
    uint32_t later = weft_batch_next_recipient(b, term, row + 1);
    weft_span messages = weft_batch_span(b, term, row, 0);
    STRESS_CHECK(later > row && later <= b->count);
    STRESS_CHECK(weft_batch_next_recipient(b, term, row) == (messages.count ? row : later));
    return messages;
}

static void run_row(const turn *t, uint32_t row, uint32_t columns, uint64_t bits) {
    weft_batch *b = t->batch;
    const actor *a = t->actor;
    bits = mix(mix(bits, b->entities[row].id), b->first + row);
    for (uint32_t term = 0; term < a->term_count; term++) {
        weft_term_kind kind = a->terms[term].kind;
        if (kind <= WEFT_TERM_WITH && is_enableable(a->subjects[term]))
            bits = mix(bits, weft_batch_enabled(b, term, row));
        if (columns >> term & 1) bits = read_column(t, term, row, bits);
        if (kind == WEFT_TERM_INBOX) bits = mix_span(bits, read_inbox(b, term, row));
        if (kind > WEFT_TERM_WITHOUT) bits = read_other(t, term, bits);
    }
    cell value = cell_from(t->play, bits);
    if (a->commands && value.bits % 32 == 0) value.link = command(t, b->entities[row], bits);
    for (uint32_t term = 0; term < a->term_count; term++) {
        weft_term_kind kind = a->terms[term].kind;
        if (columns >> term & 1 && writes(t, term)) write_column(t, term, row, value);
        if (kind == WEFT_TERM_POST && value.bits % 16 == 0) post(t, term, &value);
        if (kind == WEFT_TERM_MEMORY && writes(t, term) && b->first + row < TRACKED)
            t->play->memories[a->subjects[term]][b->first + row] ^= value.bits;
        if (kind != WEFT_TERM_REDUCE) continue;
        WEFT_PARTIAL(b, cell, term)->bits += value.bits;
        WEFT_PARTIAL(b, cell, term)->weight += value.weight;
    }
}

static void run_rows(weft_batch *batch, bool alone) {
    turn t = begin_turn(batch, alone);
    uint32_t columns = 0;
    for (uint32_t term = 0; term < t.actor->term_count; term++)
        columns |= (uint32_t)has_column(&t, term) << term;
    STRESS_CHECK(batch->count > 0 && (t.actor->vectorised || !batch->mask));
    STRESS_CHECK(weft_pool_scratch(batch->pool, 100, 0));
    use_columns(&t);
    for (uint32_t row = 0; row < batch->count; row++)
        if (!batch->mask || batch->mask[row / 64] >> row % 64 & 1)
            run_row(&t, row, columns, mix(t.now, batch->ordinal));
    use_columns(&t);
}

void actor_each(weft_batch *batch) {
    run_rows(batch, false);
}

static void run_rows_alone(weft_batch *batch) {
    run_rows(batch, true);
}

static uint64_t read_others(const turn *t, uint64_t bits) {
    for (uint32_t term = 0; term < t->actor->term_count; term++) bits = read_other(t, term, bits);
    return bits;
}

static void change_directly(play *p, uint64_t bits) {
    cell value = cell_from(p, bits);
    weft_component column = p->components[stress_below(&bits, COLUMNS)];
    weft_message message = {p->channels[0], &value, .target = value.link};
    STRESS_CHECK(WEFT_CREATE(p->world, {column, &value}).id);
    STRESS_CHECK(!(bits % 2 ? weft_send(p->world, &message) : weft_post(p->world, &message)));
    if (weft_alive(p->world, value.link))
        STRESS_CHECK(!WEFT_SET(p->world, value.link, column, &value));
}

void actor_once(weft_batch *batch) {
    turn t = begin_turn(batch, true);
    uint64_t bits = read_others(&t, mix(t.now, batch->total_rows));
    for (uint32_t passes = 1 + stress_below(&bits, 2); passes > 0; passes--) {
        if (t.actor->way == EXCLUSIVE) change_directly(t.play, stress_random(&bits));
        bool serial = t.actor->looks_up_own_writes || stress_below(&bits, 3) == 0;
        weft_each_desc pass = {serial ? run_rows_alone : actor_each, NULL, serial, bits % 4 == 0};
        STRESS_CHECK(!weft_batch_each(batch, &pass));
        if (t.actor->commands) command(&t, t.play->known[bits % KNOWN], stress_random(&bits));
    }
}

bool actor_condition(weft_batch *batch) {
    turn t = begin_turn(batch, false);
    return read_others(&t, mix(t.now, 1)) % 4 != 0;
}

void actor_fold(void *total, const void *partial, void *user) {
    (void)user;
    cell *sum = total;
    sum->bits = (uint32_t)mix_cell(sum->bits, partial);
}
