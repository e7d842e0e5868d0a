// Random queries: what they match, loops that read and write through them, and bulk changes.
#include "stress/model.h"

#include <stdlib.h>
#include <string.h>

static clause pick_clause(model *m, kind of) {
    clause made = {of, roll(m, 4) ? WEFT_TERM_COLUMN : WEFT_TERM_WITH};
    uint32_t choice = roll(m, 10);
    if (choice < 2) return (clause){of, roll(m, 2) ? WEFT_TERM_WITHOUT : WEFT_TERM_NOT_ENABLED};
    made.flags = choice < 4 ? WEFT_TERM_OPTIONAL : choice < 6 ? WEFT_TERM_ANY : 0;
    made.equals = among(SHARED, of) && !made.flags && roll(m, 2);
    made.seed = roll(m, 3);
    if (roll(m, 4) == 0) made.flags |= WEFT_TERM_EVEN_DISABLED;
    if (made.role == WEFT_TERM_COLUMN && of != TEAM && roll(m, 2))
        made.flags |= WEFT_TERM_WRITES | (roll(m, 2) ? WEFT_TERM_IF_FETCHED : 0);
    return made;
}

void make_shape(model *m, uint32_t index) {
    count_operation("making a query");
    shape *terms = &m->shapes[index];
    if (terms->model) {
        OK(weft_query_destroy(m->world, terms->reading));
        OK(weft_query_destroy(m->world, terms->writing));
        OK(weft_system_remove(m->world, terms->system));
    }
    *terms = (shape){m};
    _Alignas(128) char values[MOST_TERMS][128];
    weft_query_desc writing = {0}, reading = {0};
    uint32_t unused = m->palette;
    for (uint32_t left = roll(m, roll(m, 4) ? 3 : MOST_TERMS + 1); left > 0 && unused; left--) {
        uint32_t at = terms->count++;
        clause made = terms->clauses[at] = pick_clause(m, pick_kind(m, unused));
        unused &= ~BIT(made.kind);
        if (made.equals) encode(m, made.kind, &(item){made.seed}, values[at]);
        writing.terms[at] = reading.terms[at] =
            (weft_term){made.role, made.flags, m->components[made.kind],
                        .data = made.equals ? values[at] : NULL};
        reading.terms[at].flags &= ~(uint32_t)(WEFT_TERM_WRITES | WEFT_TERM_IF_FETCHED);
    }
    terms->reading = weft_query_create(m->world, &reading);
    terms->writing = weft_query_create(m->world, &writing);
    terms->system = add_worker(m, terms, writing.terms, terms->count);
    CHECK(terms->reading.id && terms->writing.id && terms->system.id);
}

static bool matches(const shape *terms, const being *it) {
    uint32_t hidden = it->has & (BIT(PREFAB) | BIT(DISABLED));
    bool wants_any = false, has_any = false;
    for (const clause *term = terms->clauses; term < terms->clauses + terms->count; term++) {
        bool has = among(it->has, term->kind);
        bool on = has && (!among(it->off, term->kind) || (term->flags & WEFT_TERM_EVEN_DISABLED));
        if (term->role != WEFT_TERM_NOT_ENABLED) hidden &= ~BIT(term->kind);
        if (term->role == WEFT_TERM_WITHOUT || term->role == WEFT_TERM_NOT_ENABLED) {
            if (term->role == WEFT_TERM_WITHOUT ? has : on) return false;
        } else if (term->flags & WEFT_TERM_ANY) {
            wants_any = true;
            has_any |= on;
        } else if (!(term->flags & WEFT_TERM_OPTIONAL)) {
            if (!on || (term->equals && it->values[term->kind].seed != term->seed)) return false;
        }
    }
    return !hidden && wants_any == has_any;
}

static void list_group(const model *m, const shape *terms, const group *from, names *out) {
    for (uint32_t i = 0; i < from->rows.count; i++)
        if (matches(terms, m->state.beings.at[from->rows.at[i]])) PUSH(*out, from->rows.at[i]);
}

names list_matches(const model *m, const shape *terms) {
    names found = {0};
    for (uint32_t i = 0; i < m->state.groups.count; i++)
        list_group(m, terms, &m->state.groups.at[i], &found);
    return found;
}

// One component of one row of a batch.
typedef struct spot {
    weft_batch *batch;
    uint32_t term, row;
    kind kind;
} spot;

// Copies a split value out of its lanes, or into them.
static void move_lanes(spot at, char *value, bool write) {
    const layout *type = &layouts[at.kind];
    uint32_t start = among(REFERRING, at.kind) ? 8 : 0, end = start + type->payload;
    for (uint32_t offset = 0, size; offset < end; offset += size) {
        size = offset < start ? 8 : offset < end / 4 * 4 ? 4 : 1;
        char *cell = (char *)weft_batch_lane(at.batch, at.term, type->size, offset, size, write) +
                     at.row * size;
        memcpy(write ? cell : value + offset, write ? value + offset : cell, size);
    }
}

static void read_spot(const model *m, spot at, const being *it) {
    kind of = at.kind;
    size_t size = layouts[of].size;
    bool has = among(it->has, of);
    CHECK(weft_batch_enabled(at.batch, at.term, at.row) == (has && !among(it->off, of)));
    if (among(BUFFERS, of)) {
        weft_span span = weft_batch_span(at.batch, at.term, at.row, size);
        CHECK(span.count == (has ? it->buffers[of - TRAIL].count : 0));
        CHECK(!span.count || is_value(m, of, it->buffers[of - TRAIL].at[0], span.data));
    } else if (among(SHARED, of)) {
        const void *value = weft_batch_value(at.batch, at.term, size, false);
        CHECK(has ? is_value(m, of, it->values[of], value) : !value);
    } else if (among(SPLITS, of) && has) {
        _Alignas(8) char value[24];
        move_lanes(at, value, false);
        CHECK(is_value(m, of, it->values[of], value));
    } else if (!among(SPLITS | TAGS, of)) {
        const char *column = weft_batch_column(at.batch, at.term, size, false);
        CHECK(has ? is_value(m, of, it->values[of], column + at.row * size) : !column);
    }
}

static void write_spot(const model *m, spot at, being *it, item fresh) {
    kind of = at.kind;
    size_t size = layouts[of].size;
    _Alignas(32) char value[32];
    if (among(ENABLEABLE, of) && fresh.seed % 4 == 0) {
        OK(weft_batch_enable(at.batch, at.term, at.row, among(it->off, of)));
        it->off ^= BIT(of);
    }
    if (among(SHARED | TAGS, of)) return;
    if (!among(REFERRING, of)) fresh.ref = 0;
    it->changed |= BIT(of);
    it->values[of] = fresh;
    if (among(BUFFERS, of)) {
        weft_buffer view = weft_batch_buffer(at.batch, at.term, at.row, size);
        if (view.count > 5) OK(weft_buffer_resize(&view, it->buffers[of - TRAIL].count = 1));
        encode(m, of, &fresh, value);
        OK(weft_buffer_push(&view, value));
        PUSH(it->buffers[of - TRAIL], fresh);
    } else if (among(SPLITS, of)) {
        encode(m, of, &fresh, value);
        move_lanes(at, value, true);
    } else {
        void *cell = (char *)weft_batch_column(at.batch, at.term, size, true) + at.row * size;
        if (among(HOOKED, of))
            **(uint32_t **)cell = fresh.seed;
        else
            encode(m, of, &fresh, cell);
    }
}

void visit_batch(model *m, const shape *terms, weft_batch *batch, uint32_t write_seed) {
    CHECK(batch->count > 0 && batch->first + batch->count <= batch->total_rows);
    for (uint32_t row = 0; row < batch->count; row++) {
        if (batch->mask && !(batch->mask[row / 64] >> row % 64 & 1)) continue;
        name who;
        being *it = being_of(m, batch->entities[row], &who);
        CHECK(it && matches(terms, it) && it->visit != m->visit);
        it->visit = m->visit;
        m->rows_met++;
        const speaker *speaking = speaker_of(m, WORKER, batch->entities[row]);
        item fresh = {write_seed + who, speaking ? speaking->spawned : who};
        for (uint32_t i = 0; i < terms->count; i++) {
            const clause *term = &terms->clauses[i];
            spot at = {batch, i, row, term->kind};
            if (term->role == WEFT_TERM_COLUMN) read_spot(m, at, it);
            if (write_seed && (term->flags & WEFT_TERM_WRITES) && among(it->has, term->kind))
                write_spot(m, at, it, fresh);
        }
    }
}

void loop_over(model *m, const shape *terms, bool writing) {
    if (writing) count_operation("a loop");
    weft_query query = writing ? terms->writing : terms->reading;
    names expected = list_matches(m, terms);
    uint32_t seed = writing ? 1 + roll(m, 1 << 30) : 0;
    CHECK(weft_query_count(m->world, query) == expected.count);
    m->visit++;
    m->rows_met = 0;
    weft_iter it = weft_query_iter(m->world, query);
    while (weft_iter_next(&it)) {
        CHECK(m->rows_met + it.batch.count <= expected.count);
        for (uint32_t row = 0, first = m->rows_met; row < it.batch.count; row++)
            CHECK(is_entity(m, expected.at[first + row], it.batch.entities[row]));
        visit_batch(m, terms, &it.batch, seed);
    }
    CHECK(it.status == WEFT_OK && m->rows_met == expected.count);
    free(expected.at);
}

static weft_status issue_bulk(model *m, weft_query query, const change *what) {
    weft_value value = make_value(m, what->values, 1);
    weft_status status;
    switch (what->verb) {
    case ADD: status = weft_bulk_add(m->world, query, value.component); break;
    case SET:
        status = weft_bulk_set(m->world, query, value.component, value.data, value.size);
        break;
    case REMOVE: status = weft_bulk_remove(m->world, query, value.component); break;
    default: status = weft_bulk_destroy(m->world, query);
    }
    free_value(value);
    return status;
}

void change_in_bulk(model *m) {
    static const verb verbs[] = {ADD, ADD, SET, SET, SET, REMOVE, REMOVE, REMOVE, DESTROY};
    count_operation("a bulk change");
    naive *state = &m->state;
    const shape *terms = &m->shapes[roll(m, SHAPES)];
    bool crowded = state->living.count > 2 * m->population;
    change what = {crowded ? DESTROY : verbs[roll(m, sizeof verbs / sizeof *verbs)]};
    kind of = pick_kind(m, UINT32_MAX);
    what.values[0] = what.verb == SET ? pick_value(m, of) : (given){of};
    tempt_fate(m);
    weft_status status = issue_bulk(m, terms->reading, &what);
    if (was_struck(m, status)) return;
    OK(status);
    LIST(selection) chosen = {0};
    for (uint32_t i = 0; i < state->groups.count; i++) {
        const group *from = &state->groups.at[i];
        const being *member = state->beings.at[from->rows.at[0]];
        names rows = {0};
        list_group(m, terms, from, &rows);
        bool singly = what.verb == DESTROY && (member->parent || member->had_children);
        PUSH(chosen, (selection){rows, rows.count == from->rows.count && !singly});
    }
    for (uint32_t i = 0; i < chosen.count; i++) {
        naive_bulk(state, &chosen.at[i], what);
        free(chosen.at[i].rows.at);
    }
    free(chosen.at);
    naive_react(state);
    check_counts(m);
    check_order(m);
}
