// The rules of links as plainly as they can be put, and the comparison of a world with them.
#include "stress/links.h"
#include "support/validate.h"

#include <string.h>

bool may_target(const model *m, uint32_t kind, uint32_t target) {
    return m->now.alive[target] || m->kinds[kind].on_target_death == WEFT_LINK_KEEP;
}

void truth_unlink(model *m, uint32_t kind, uint32_t source, uint32_t target) {
    for (uint32_t t = 0; t < NAMES; t++) {
        if (t != target && target != NOBODY) continue;
        m->now.weight[kind][source][t] = 0;
        if (m->kinds[kind].symmetric) m->now.weight[kind][t][source] = 0;
    }
}

void truth_link(model *m, uint32_t kind, uint32_t source, uint32_t target, int32_t weight) {
    const weft_link_desc *desc = &m->kinds[kind];
    bool mirrored = desc->symmetric && m->now.alive[target];
    if (!desc->many) truth_unlink(m, kind, source, NOBODY);
    if (!desc->many && mirrored) truth_unlink(m, kind, target, NOBODY);
    if (weight == 0 || desc->size == 0) weight = DEFAULT_WEIGHT;
    m->now.weight[kind][source][target] = weight;
    if (mirrored) m->now.weight[kind][target][source] = weight;
}

void truth_destroy(model *m, uint32_t who) { // NOLINT(misc-no-recursion)
    truth *now = &m->now;
    if (!now->alive[who]) return;
    now->alive[who] = false;
    for (uint32_t other = 0; other < now->born; other++) {
        bool doomed = now->parent[other] == who;
        for (uint32_t kind = 0; kind < KINDS; kind++) {
            weft_link_rule rule = m->kinds[kind].on_target_death;
            now->weight[kind][who][other] = 0;
            doomed |= rule == WEFT_LINK_DESTROY_SOURCE && now->weight[kind][other][who];
            if (rule != WEFT_LINK_KEEP) now->weight[kind][other][who] = 0;
        }
        if (doomed) truth_destroy(m, other);
    }
}

uint32_t truth_spawn(model *m, uint32_t parent, bool marked) {
    uint32_t who = m->now.born++;
    m->now.alive[who] = true;
    m->now.marked[who] = marked;
    m->now.parent[who] = parent;
    return who;
}

uint64_t link_term(bool symmetric, weft_entity source, weft_entity target) {
    uint64_t a = stress_random(&source.id), b = stress_random(&target.id);
    return a * b + (symmetric ? 0 : a);
}

// Observers hear of a symmetric link once.
uint64_t truth_told(const model *m, uint32_t kind) {
    const truth *now = &m->now;
    bool symmetric = m->kinds[kind].symmetric;
    uint64_t sum = 0;
    for (uint32_t s = 0; s < now->born; s++)
        for (uint32_t t = 0; t < now->born; t++)
            if (now->weight[kind][s][t] && !(symmetric && now->alive[t] && t < s))
                sum += link_term(symmetric, now->handles[s], now->handles[t]);
    return sum;
}

static bool precedes(weft_entity a, weft_entity b) {
    return (uint32_t)a.id != (uint32_t)b.id ? (uint32_t)a.id < (uint32_t)b.id : a.id < b.id;
}

static int32_t weight_of(const model *m, uint32_t kind, uint32_t who, weft_direction direction,
                         uint32_t other) {
    if (!m->now.alive[who]) return 0;
    bool up = direction == WEFT_TO_TARGETS || m->kinds[kind].symmetric;
    return up ? m->now.weight[kind][who][other] : m->now.weight[kind][other][who];
}

static void check_list(const model *m, uint32_t kind, uint32_t who, weft_direction direction,
                       weft_links links) {
    uint32_t count = 0;
    for (uint32_t other = 0; other < m->now.born; other++) {
        int32_t weight = weight_of(m, kind, who, direction, other);
        if (weight == 0) continue;
        count++;
        uint32_t at = weft_links_position(links, m->now.handles[other]);
        CHECK(at < links.count);
        CHECK(!links.values == (m->kinds[kind].size == 0 ||
                                (direction == WEFT_TO_SOURCES && !m->kinds[kind].symmetric)));
        CHECK(!links.values || ((const int32_t *)links.values)[at] == weight);
    }
    CHECK(links.count == count);
    for (uint32_t i = 1; i < count; i++) CHECK(precedes(links.entities[i - 1], links.entities[i]));
}

static uint32_t name_of(const model *m, weft_entity entity) {
    uint32_t who = 0;
    while (who < m->now.born && m->now.handles[who].id != entity.id) who++;
    return who < m->now.born ? who : NOBODY;
}

// Whether a target, or with `up` any entity above, is `wanted`, or is marked if that is NOBODY.
static bool leads_to(const model *m, uint32_t kind, uint32_t who, uint32_t wanted, bool up) {
    for (uint32_t steps = 0; steps < (up ? NAMES : 1) && who != NOBODY; steps++) {
        uint32_t next = NOBODY;
        for (uint32_t t = 0; t < m->now.born; t++) {
            if (!m->now.weight[kind][who][t]) continue;
            if (wanted == NOBODY ? m->now.alive[t] && m->now.marked[t] : t == wanted) return true;
            next = t;
        }
        who = next;
    }
    return false;
}

static bool has_any(const model *m, uint32_t kind, uint32_t who, weft_direction direction) {
    for (uint32_t other = 0; other < m->now.born; other++)
        if (weight_of(m, kind, who, direction, other)) return true;
    return false;
}

static void check_query(model *m, const twin *in, uint32_t kind) {
    weft_link link = in->links[kind];
    uint32_t which = roll(m, 4), wanted = which == 2 ? roll(m, m->now.born) : NOBODY;
    bool up = which >= 2 && !m->kinds[kind].many && roll(m, 2), negated = roll(m, 2);
    weft_direction direction = which == 1 ? WEFT_TO_SOURCES : WEFT_TO_TARGETS;
    weft_term terms[] = {WEFT_HAS_TARGET(link), WEFT_HAS_SOURCE(link),
                         WEFT_LINKED_TO(link, m->now.handles[wanted]),
                         WEFT_READ_TARGET(link, in->mark)};
    weft_term term = up ? WEFT_UP(terms[which]) : terms[which];
    weft_query query =
        weft_query_create(in->world, &(weft_query_desc){{negated ? WEFT_NOT(term) : term}});
    bool met[NAMES + 1] = {0};
    for (weft_iter it = weft_query_iter(in->world, query); weft_iter_next(&it);) {
        weft_links links[WEFT_CHUNK_ROWS];
        weft_batch_gather_links(&it.batch, 0, it.batch.entities, it.batch.count, links);
        for (uint32_t i = 0; i < it.batch.count; i++) {
            uint32_t who = name_of(m, it.batch.entities[i]);
            met[who] = true;
            if (who != NOBODY) check_list(m, kind, who, direction, links[i]);
        }
    }
    for (uint32_t who = 0; who < m->now.born; who++) {
        bool fits =
            which < 2 ? has_any(m, kind, who, direction) : leads_to(m, kind, who, wanted, up);
        CHECK(met[who] == (m->now.alive[who] && fits != negated));
    }
    OK(weft_query_destroy(in->world, query));
}

typedef struct depths {
    const model *model;
    uint32_t of[NAMES]; // one more than the distance
} depths;

static bool note_depth(weft_entity entity, weft_entity previous, uint32_t depth, void *user) {
    depths *found = user;
    uint32_t who = name_of(found->model, entity);
    CHECK(found->of[who] == 0 && found->of[name_of(found->model, previous)] == depth);
    found->of[who] = depth + 1;
    return true;
}

static void check_walk(model *m, const twin *in, uint32_t kind, uint32_t from) {
    weft_direction direction = (weft_direction)roll(m, 2);
    uint32_t limit = roll(m, 4);
    depths found = {m}, expected = {m};
    found.of[from] = expected.of[from] = 1;
    OK(weft_link_walk(
        in->world, in->links[kind],
        &(weft_walk_desc){m->now.handles[from], direction, limit, note_depth, &found}));
    for (uint32_t depth = 1; depth <= (limit ? limit : NAMES); depth++)
        for (uint32_t a = 0; a < m->now.born; a++)
            for (uint32_t b = 0; expected.of[a] == depth && b < m->now.born; b++)
                if (!expected.of[b] && m->now.alive[b] && weight_of(m, kind, a, direction, b))
                    expected.of[b] = depth + 1;
    CHECK(memcmp(found.of, expected.of, sizeof found.of) == 0);
}

void check_twins(model *m) {
    const twin *in = &m->twins[roll(m, 2)];
    const char *broken = validate_world(in->world);
    if (broken) stress_fail(__FILE__, __LINE__, broken);
    for (uint32_t who = 0; who < m->now.born; who++) {
        weft_entity entity = m->now.handles[who];
        CHECK(weft_alive(in->world, entity) == m->now.alive[who]);
        for (uint32_t i = 0; i < 2 * KINDS; i++)
            check_list(m, i / 2, who, i % 2,
                       weft_link_peek(in->world, entity, in->links[i / 2], i % 2));
    }
    for (uint32_t kind = 0; kind < KINDS; kind++)
        CHECK(!m->kinds[kind].on_link || in->told[kind] == truth_told(m, kind));
    uint32_t kind = roll(m, KINDS), from = roll(m, m->now.born);
    check_query(m, in, kind);
    if (m->now.alive[from]) check_walk(m, in, kind, from);
    CHECK(weft_world_inspect(in->world).skipped_commands == m->now.skipped);
    CHECK(weft_world_hash(m->twins[0].world) == weft_world_hash(m->twins[1].world));
    CHECK(m->log.count == 0);
}
