// Choosing the schedule test's entities and systems.
#include "schedule.h"

static bool chance(uint64_t *random, uint32_t percent) {
    return stress_below(random, 100) < percent;
}

static void hear_message(weft_world *world, const weft_message *message, void *user) {
    (void)world;
    play *p = user;
    const cell *value = message->data;
    p->heard = mix(mix(p->heard, value->bits), mix(value->link.id, message->target.id));
}

static void hear_tag(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)value;
    play *p = user;
    p->heard = mix(p->heard, entity.id);
    if (p->heard % 16 == 0) STRESS_CHECK(!weft_add(world, entity, p->components[PLAIN_C]));
}

static void add_types(play *p) {
    static const weft_field fields[] = {WEFT_FIELD(cell, bits, WEFT_U32),
                                        WEFT_FIELD(cell, weight, WEFT_F32),
                                        WEFT_FIELD(cell, link, WEFT_ENTITY)};
    static const char *const names[] = {"A",     "B",    "C",   "Switched", "Split", "Both",
                                        "Trail", "Flag", "Tag", "Team",     "Sum",   "Total"};
    for (uint32_t i = 0; i < COMPONENTS + SINGLETONS; i++) {
        weft_component_desc desc = {names[i], .enableable = is_enableable(i), .user = p};
        if (i == TEAM) {
            desc.size = sizeof(uint32_t);
            desc.kind = WEFT_KIND_SHARED;
        } else if (i == TAG) {
            desc.on_add = hear_tag;
        } else if (i != TAG_SWITCHED) {
            desc.size = sizeof(cell);
            desc.field_list = fields;
            desc.field_count = 3;
        }
        if (i == SPLIT || i == SPLIT_SWITCHED) desc.kind = WEFT_KIND_SPLIT;
        if (i == TRAIL) desc.kind = WEFT_KIND_BUFFER, desc.inline_count = 1;
        *(i < COMPONENTS ? &p->components[i] : &p->singletons[i - COMPONENTS]) =
            weft_component_add(p->world, &desc);
    }
    const weft_channel_desc channels[CHANNELS] = {
        {"open"}, {"rationed", .budget = 40}, {"narrow", .capacity = 60}};
    for (uint32_t i = 0; i < CHANNELS; i++) {
        weft_channel_desc desc = channels[i];
        desc.size = sizeof(cell);
        desc.field_list = fields;
        desc.field_count = 3;
        p->channels[i] = weft_channel_add(p->world, &desc);
    }
    weft_listener_add(p->world, &(weft_listener_desc){.listen = hear_message, .user = p});
}

// The first archetype gets half of the rows, so that a big world has groups of several chunks.
static void add_entities(play *p, uint64_t *random, uint32_t rows) {
    enum { ARCHETYPES = 12 };
    static weft_entity entities[TRACKED];
    uint32_t total = 0;
    for (uint32_t a = 0; a < ARCHETYPES; a++) {
        uint32_t team = stress_below(random, TEAMS), values = 0;
        weft_spawn_desc desc = {.count =
                                    1 + (a ? stress_below(random, rows / ARCHETYPES) : rows / 2)};
        for (uint32_t i = 0; i < COMPONENTS; i++)
            if (chance(random, a ? 60 : 85))
                desc.with[values++] = (weft_value){p->components[i], i == TEAM ? &team : NULL};
        if (a && chance(random, 8)) desc.with[values] = (weft_value){WEFT_DISABLED};
        STRESS_CHECK(!weft_spawn(p->world, &desc, entities + total));
        total += desc.count;
    }
    for (uint32_t i = 0; i < KNOWN; i++) p->known[i] = entities[stress_below(random, total)];
}

static bool has_term(const actor *a, weft_term_kind kind, uint32_t subject, uint32_t flags) {
    for (uint32_t i = 0; i < a->term_count; i++)
        if (a->terms[i].kind == kind && a->subjects[i] == subject &&
            (a->terms[i].flags & flags) == flags)
            return true;
    return false;
}

static void add_term(actor *a, uint32_t subject, weft_term term) {
    if (a->term_count == MOST_TERMS) return;
    a->subjects[a->term_count] = subject;
    a->terms[a->term_count++] = term;
}

static void choose_row_terms(actor *a, uint64_t *random, uint32_t writes) {
    uint32_t used = 0;
    for (uint32_t left = 1 + stress_below(random, 4); left > 0; left--) {
        uint32_t subject = stress_below(random, COMPONENTS), team = stress_below(random, TEAMS);
        weft_term term = WEFT_READ(a->play->components[subject]);
        if (used >> subject & 1) continue;
        used |= 1U << subject;
        if (chance(random, 15)) {
            add_term(a, subject, WEFT_WITHOUT(term.component));
            continue;
        }
        if (subject == TEAM && chance(random, 50)) {
            static const uint32_t teams[TEAMS] = {0, 1, 2};
            add_term(a, subject, WEFT_EQUALS(term.component, &teams[team]));
            continue;
        }
        if (subject == TAG || chance(random, 12))
            term = WEFT_WITH(term.component);
        else if (subject != TEAM && chance(random, writes))
            term = WEFT_WRITE(term.component);
        if (chance(random, 30))
            term.flags |= chance(random, 50) ? WEFT_TERM_OPTIONAL : WEFT_TERM_ANY;
        if (chance(random, 15)) term = WEFT_CHANGED(term);
        if (is_enableable(subject) && chance(random, 30)) term = WEFT_EVEN_DISABLED(term);
        add_term(a, subject, term);
    }
}

// `often` is the chance, in percent, of each kind of term.
static void choose_other_terms(actor *a, uint64_t *random, uint32_t often) {
    play *p = a->play;
    uint32_t may_write = a->way != EACH && chance(random, 50) ? WEFT_TERM_WRITES : 0;
    uint32_t subject = stress_below(random, TAG_SWITCHED + 1);
    bool own = has_term(a, WEFT_TERM_COLUMN, subject, WEFT_TERM_WRITES);
    if (chance(random, 2 * often) && !(own && a->way == EACH)) {
        add_term(a, subject,
                 weft_term_flagged_(WEFT_READ_LOOKUP(p->components[subject]), may_write));
        a->looks_up_own_writes = own;
    }
    subject = stress_below(random, SINGLETONS);
    if (chance(random, often)) {
        uint32_t changed = chance(random, 20) ? WEFT_TERM_CHANGED : 0;
        add_term(
            a, subject,
            weft_term_flagged_(WEFT_READ_SINGLETON(p->singletons[subject]), may_write | changed));
    }
    subject = stress_below(random, SINGLETONS);
    if (!a->row_pure && chance(random, often)) {
        weft_term term =
            WEFT_REDUCE(p->singletons[subject], chance(random, 50) ? actor_fold : NULL);
        add_term(a, subject, chance(random, 50) ? WEFT_ACCUMULATE(term) : term);
    }
    subject = stress_below(random, MEMORIES);
    if (chance(random, often))
        add_term(a, subject,
                 chance(random, 50) ? WEFT_WRITE_MEMORY(p->memories[subject])
                                    : WEFT_READ_MEMORY(p->memories[subject]));
    subject = stress_below(random, CHANNELS);
    if (!a->row_pure && chance(random, 25)) add_term(a, subject, WEFT_POST(p->channels[subject]));
    subject = stress_below(random, CHANNELS);
    if (chance(random, 25))
        add_term(a, subject,
                 a->way == EXCLUSIVE || chance(random, 40) ? WEFT_RECEIVE(p->channels[subject])
                                                           : WEFT_INBOX(p->channels[subject]));
}

/// What sets one world's systems apart from another's: long chains, wide fans or tangles.
typedef struct temper {
    uint32_t writes, others, whole, row_pure; // chances, in percent
} temper;

static weft_system_desc choose_system(actor *a, uint64_t *random, const temper *odds) {
    static const uint32_t batch_rows[] = {16, 48, 400, 7, 100, 1000};
    a->way = !chance(random, odds->whole) ? EACH : chance(random, 70) ? ONCE : EXCLUSIVE;
    a->row_pure = a->way == EACH && chance(random, odds->row_pure);
    a->vectorised = chance(random, 25);
    a->tied = chance(random, odds->whole / 2);
    a->commands = !a->row_pure && chance(random, 40);
    choose_row_terms(a, random, odds->writes);
    choose_other_terms(a, random, odds->others);
    weft_system_desc desc = {
        .term_list = a->terms,
        .term_count = a->term_count,
        .each = a->way == EACH ? actor_each : NULL,
        .once = a->way == ONCE ? actor_once : NULL,
        .exclusive = a->way == EXCLUSIVE ? actor_once : NULL,
        .user = a,
        .phase = {a->phase + 1},
        .vectorised = a->vectorised,
        .row_pure = a->row_pure,
        .on_stepping_thread = a->tied,
    };
    if (chance(random, 15)) desc.every = 2 + stress_below(random, 2);
    if (chance(random, 20)) desc.condition = actor_condition;
    if (chance(random, 20))
        desc.batch_rows = batch_rows[stress_below(random, a->vectorised ? 3 : 6)];
    desc.disabled = chance(random, 5);
    return desc;
}

// Systems are added in the order of their places, but for pairs that `before` puts right.
static void add_systems(play *p, uint64_t *random) {
    temper odds = {5 + stress_below(random, 70), stress_below(random, 25), stress_below(random, 35),
                   stress_below(random, 80)};
    uint32_t elsewhere = stress_below(random, 70);
    weft_system_desc descs[MOST_SYSTEMS];
    p->actor_count = 2 + stress_below(random, chance(random, 20) ? MOST_SYSTEMS - 1 : 20);
    for (uint32_t i = 0; i < p->actor_count; i++) {
        p->actors[i] = (actor){.play = p, .place = i};
        p->actors[i].phase = chance(random, elsewhere) ? stress_below(random, PHASES) : 2;
        descs[i] = choose_system(&p->actors[i], random, &odds);
    }
    for (uint32_t i = 0; i < p->actor_count; i++) {
        actor *a = &p->actors[i], *earlier = &p->actors[stress_below(random, i + 1)];
        if (a->handle.id) continue;
        if (earlier->phase == a->phase && chance(random, 15)) descs[i].after[0] = earlier->handle;
        if (i + 1 < p->actor_count && a[1].phase == a->phase && chance(random, 15))
            descs[i].before[0] = a[1].handle = weft_system_add(p->world, &descs[i + 1]);
        a->handle = weft_system_add(p->world, &descs[i]);
        STRESS_CHECK(a->handle.id);
    }
}

void play_build(play *p, uint64_t seed, uint32_t rows) {
    add_types(p);
    add_entities(p, &seed, rows);
    add_systems(p, &seed);
}
