// The model test of links: random changes to two worlds and to a table, which must all agree.
#include "stress/links.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PAIRS = 3000, MOST_COMMANDS = 200, NEW_PER_FLUSH = 4 };

typedef struct roster {
    weft_entity born[NEW_PER_FLUSH];
} roster;

#define EACH_TWIN(in, m) for (twin *in = (m)->twins; in < (m)->twins + 2; in++) // NOLINT

typedef struct listener {
    uint64_t *told;
    bool symmetric;
} listener;

static void on_link(weft_world *world, weft_entity source, weft_entity target, const void *value,
                    void *user) {
    (void)world, (void)value;
    const listener *self = user;
    *self->told += link_term(self->symmetric, source, target);
}

static void on_unlink(weft_world *world, weft_entity source, weft_entity target, const void *value,
                      void *user) {
    (void)value;
    const listener *self = user;
    CHECK(weft_alive(world, source));
    *self->told -= link_term(self->symmetric, source, target);
}

static void open_twin(model *m, twin *in, listener *listeners) {
    bool first = in == m->twins;
    in->world = weft_world_create(
        &(weft_world_desc){.threads = first ? 1 + roll(m, 3) : 1,
                           .mode = first ? WEFT_MODE_EAGER : WEFT_MODE_SERIAL,
                           .allocator = first ? test_heap_allocator(&m->heap) : (weft_allocator){0},
                           .logger = test_log_logger(&m->log)});
    in->mark = WEFT_TAG(in->world, Mark);
    in->roster =
        WEFT_COMPONENT(in->world, roster, .fields = {WEFT_FIELD(roster, born, WEFT_ENTITY)});
    for (uint32_t kind = 0; kind < KINDS; kind++) {
        listeners[kind] = (listener){&in->told[kind], m->kinds[kind].symmetric};
        m->kinds[kind].user = &listeners[kind];
        in->links[kind] = weft_link_add(in->world, &m->kinds[kind]);
    }
    in->snapshot = weft_snapshot_create(in->world);
}

static void pick_kinds(model *m) {
    static const char *const names[KINDS] = {"A", "B", "C", "D"};
    static const int32_t weight = DEFAULT_WEIGHT;
    bool observed = roll(m, 2);
    for (uint32_t kind = 0; kind < KINDS; kind++) {
        weft_link_desc *desc = &m->kinds[kind];
        *desc = (weft_link_desc){names[kind], .defaults = &weight};
        desc->many = roll(m, 2);
        desc->size = roll(m, 2) * sizeof weight;
        desc->on_target_death = roll(m, 8) == 0 ? WEFT_LINK_DESTROY_SOURCE
                                : roll(m, 2)    ? WEFT_LINK_KEEP
                                                : WEFT_LINK_DROP;
        desc->symmetric = desc->on_target_death != WEFT_LINK_DESTROY_SOURCE && roll(m, 3) == 0;
        if (!observed || roll(m, 2)) continue;
        desc->on_link = on_link;
        desc->on_unlink = on_unlink;
    }
}

static void tempt_fate(model *m) {
    if (roll(m, 3) == 0) m->heap.fail_call = m->heap.calls + 1 + roll(m, 1U << roll(m, 5));
}

// True if the first world's call succeeded, so that the second and the truth must follow.
static bool went_well(model *m, weft_status status, weft_status expected) {
    bool struck = status == WEFT_ERROR_MEMORY && m->heap.failures > 0;
    m->heap.fail_call = m->heap.failures = 0;
    CHECK(struck || status == expected);
    CHECK(status == WEFT_OK || test_log_take(&m->log, status, ""));
    return status == WEFT_OK;
}

/// Makes a call on the first world, where it may fail, and if it does not then on the second.
#define ON_BOTH(m, in, call, expected)                                                             \
    (tempt_fate(m), (in) = (m)->twins,                                                             \
     went_well(m, call, expected) && ((in)++, CHECK((call) == WEFT_OK), true))

// Mostly a live one.
static uint32_t pick(model *m) {
    uint32_t who = roll(m, m->now.born);
    for (uint32_t tries = 0; tries < 4 && !m->now.alive[who]; tries++) who = roll(m, m->now.born);
    return who;
}

static void spawn(model *m) {
    uint32_t parent = m->now.born > 0 && roll(m, 8) == 0 ? pick(m) : NOBODY;
    if (m->now.born == NAMES || (parent != NOBODY && !m->now.alive[parent])) return;
    uint32_t who = truth_spawn(m, parent, roll(m, 3) == 0), gap = roll(m, 8) ? 0 : roll(m, 300);
    EACH_TWIN(in, m) {
        OK(weft_spawn(in->world,
                      &(weft_spawn_desc){1, .parent = m->now.handles[parent],
                                         .with_count = m->now.marked[who],
                                         .with_list = &(weft_value){in->mark}},
                      &m->now.handles[who]));
        OK(weft_spawn(in->world, &(weft_spawn_desc){gap, .with = {{WEFT_DISABLED}}}, NULL));
    }
}

static void copy_prefab(model *m) {
    uint32_t prefab = pick(m), who = m->now.born;
    if (who == NAMES || !m->now.alive[prefab]) return;
    for (uint32_t child = 0; child < who; child++)
        if (m->now.parent[child] == prefab) return;
    twin *in;
    weft_spawn_desc desc = {1, m->now.handles[prefab]};
    if (!ON_BOTH(m, in, weft_spawn(in->world, &desc, &m->now.handles[who]), WEFT_OK)) return;
    truth_spawn(m, NOBODY, m->now.marked[prefab]);
    for (uint32_t kind = 0; kind < KINDS; kind++)
        for (uint32_t t = 0; t < who; t++) {
            int32_t weight = m->now.weight[kind][prefab][t];
            if (weight && (t == prefab || m->kinds[kind].many || !m->kinds[kind].symmetric))
                truth_link(m, kind, who, t == prefab ? who : t, weight);
        }
}

static void change_directly(model *m) {
    uint32_t kind = roll(m, KINDS), source = pick(m), target = pick(m), choice = roll(m, 32);
    int32_t weight = (int32_t)roll(m, 5);
    const weft_entity *of = m->now.handles;
    weft_status expected = m->now.alive[source] ? WEFT_OK : WEFT_ERROR_HANDLE;
    twin *in;
    if (choice == 0) {
        if (ON_BOTH(m, in, weft_destroy(in->world, of[source]), expected)) truth_destroy(m, source);
    } else if (choice < 8) {
        if (choice == 1) target = NOBODY;
        if (ON_BOTH(m, in, weft_remove_link(in->world, of[source], in->links[kind], of[target]),
                    expected))
            truth_unlink(m, kind, source, target);
    } else if (ON_BOTH(m, in,
                       weft_set_link(in->world, of[source], in->links[kind], of[target],
                                     weight ? &weight : NULL, 0),
                       may_target(m, kind, target) ? expected : WEFT_ERROR_HANDLE)) {
        truth_link(m, kind, source, target, weight);
    }
}

static void change_in_bulk(model *m) {
    uint32_t kind = roll(m, KINDS), count = 0, sources[MOST_PAIRS], targets[MOST_PAIRS];
    weft_entity source_ids[MOST_PAIRS], target_ids[MOST_PAIRS];
    int32_t weights[MOST_PAIRS];
    bool valued = roll(m, 2), remove = roll(m, 4) == 0, careless = roll(m, 8) == 0, valid = true;
    uint32_t spread = 1 + roll(m, 8);
    for (uint32_t left = roll(m, 2) ? roll(m, 40) : roll(m, MOST_PAIRS); left > 0; left--) {
        uint32_t source = pick(m), target = (source * 7 + roll(m, spread)) % m->now.born;
        bool allowed = m->now.alive[source] && (remove || may_target(m, kind, target));
        if (!allowed && !careless) continue;
        valid &= allowed;
        source_ids[count] = m->now.handles[sources[count] = source];
        target_ids[count] = m->now.handles[targets[count] = target];
        weights[count++] = 1 + (int32_t)roll(m, 99);
    }
    weft_bulk_link_desc desc = {count, source_ids, target_ids, valued ? weights : NULL, 0, remove};
    twin *in;
    if (!ON_BOTH(m, in, weft_bulk_link(in->world, in->links[kind], &desc),
                 valid ? WEFT_OK : WEFT_ERROR_HANDLE))
        return;
    for (uint32_t i = 0; i < count; i++)
        if (remove)
            truth_unlink(m, kind, sources[i], targets[i]);
        else
            truth_link(m, kind, sources[i], targets[i], valued ? weights[i] : 0);
}

static void destroy_marked(model *m) {
    EACH_TWIN(in, m) {
        weft_query query = weft_query_create(in->world, &(weft_query_desc){{WEFT_WITH(in->mark)}});
        OK(weft_bulk_destroy(in->world, query));
    }
    for (uint32_t who = 0; who < m->now.born; who++)
        if (m->now.marked[who]) truth_destroy(m, who);
}

static void record_change(model *m) {
    uint32_t kind = roll(m, KINDS), source = pick(m), target = pick(m), choice = roll(m, 64);
    int32_t weight = (int32_t)roll(m, 5);
    if (choice == 1) target = NOBODY;
    weft_entity from = m->now.handles[source], to = m->now.handles[target];
    EACH_TWIN(in, m) {
        weft_commands *commands = weft_world_commands(in->world);
        OK(choice == 0   ? weft_defer_destroy(commands, from)
           : choice < 16 ? weft_defer_remove_link(commands, from, in->links[kind], to)
                         : weft_defer_set_link(commands, from, in->links[kind], to,
                                               weight ? &weight : NULL, 0));
    }
    if (!m->now.alive[source] || (choice >= 16 && !may_target(m, kind, target)))
        m->now.skipped++;
    else if (choice == 0)
        truth_destroy(m, source);
    else if (choice < 16)
        truth_unlink(m, kind, source, target);
    else
        truth_link(m, kind, source, target, weight);
}

static void play_commands(model *m) {
    uint32_t first = m->now.born;
    roster names = {0};
    for (uint32_t left = roll(m, MOST_COMMANDS); left > 0; left--) {
        if (m->now.born < NAMES && m->now.born < first + NEW_PER_FLUSH && roll(m, 32) == 0) {
            uint32_t who = truth_spawn(m, NOBODY, false);
            EACH_TWIN(in, m) {
                m->now.handles[who] = weft_defer_create(weft_world_commands(in->world), NULL, 0);
            }
            names.born[who - first] = m->now.handles[who];
        }
        record_change(m);
    }
    EACH_TWIN(in, m) {
        OK(weft_singleton_set(in->world, in->roster, &names, 0));
        OK(weft_flush(in->world));
    }
    OK(weft_singleton_get(m->twins->world, m->twins->roster, &names, 0));
    memcpy(m->now.handles + first, names.born, (m->now.born - first) * sizeof(weft_entity));
}

static void keep_or_return(model *m) {
    twin *in;
    if (m->kept.born == 0 || roll(m, 2)) {
        if (ON_BOTH(m, in, weft_snapshot_take(in->world, in->snapshot), WEFT_OK)) m->kept = m->now;
    } else if (ON_BOTH(m, in, weft_snapshot_restore(in->world, in->snapshot), WEFT_OK)) {
        m->now = m->kept;
        for (uint32_t kind = 0; kind < KINDS; kind++)
            m->twins[0].told[kind] = m->twins[1].told[kind] = truth_told(m, kind);
    }
}

// Only the first world goes through the file, so the hashes show that it changes nothing.
static void save_and_load(model *m) {
    weft_blob blob = {0};
    OK(weft_save(m->twins[1].world, &(weft_save_desc){.blob = &blob}));
    tempt_fate(m);
    (void)went_well(
        m, weft_load(m->twins->world, &(weft_load_desc){.data = blob.data, .size = blob.size}),
        WEFT_OK);
    weft_blob_free(&blob);
}

static void run_round(uint64_t seed) {
    model *m = calloc(1, sizeof *m);
    CHECK(m);
    m->random = seed;
    listener listeners[2][KINDS];
    pick_kinds(m);
    EACH_TWIN(in, m) open_twin(m, in, listeners[in - m->twins]);
    while (m->now.born < 16) spawn(m);
    for (uint32_t turn = 0; turn < 60; turn++) {
        for (uint32_t left = roll(m, 1U << roll(m, 6)); left > 0; left--) change_directly(m);
        static void (*const others[])(model *) = {spawn,          copy_prefab,   change_in_bulk,
                                                  play_commands,  play_commands, keep_or_return,
                                                  keep_or_return, save_and_load};
        (roll(m, 64) ? others[roll(m, sizeof others / sizeof *others)] : destroy_marked)(m);
        if (roll(m, 16) == 0) OK(weft_world_shrink(m->twins->world));
        if (roll(m, 2)) check_twins(m);
    }
    EACH_TWIN(in, m) {
        weft_world_destroy(in->world);
        for (uint32_t kind = 0; kind < KINDS; kind++)
            CHECK(!m->kinds[kind].on_link || in->told[kind] == 0);
    }
    CHECK(m->heap.live_blocks == 0);
    free(m);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"links", run_round, 60}};
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
