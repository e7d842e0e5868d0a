// Steps, with systems that write their rows, record commands, post, and filter on changes.
#include "stress/model.h"

#include <stdio.h>
#include <stdlib.h>

// A step has one active worker. The schedule's own stress test mixes many.
static bool is_active(weft_batch *batch) {
    const shape *terms = batch->user;
    return terms->model->active == terms;
}

static void work(weft_batch *batch) {
    const shape *terms = batch->user;
    model *m = terms->model;
    record_planned(m, WORKER, batch, terms->count);
    visit_batch(m, terms, batch, m->write_seed);
}

static void work_in_a_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){work}));
}

weft_system add_worker(model *m, shape *terms, const weft_term *list, uint32_t count) {
    char text[32];
    snprintf(text, sizeof text, "worker %d", (int)(terms - m->shapes));
    weft_system_desc desc = {text, .user = terms, .condition = is_active,
                             .before = {weft_system_find(m->world, "meddler")}};
    for (uint32_t i = 0; i < count; i++) desc.terms[i] = list[i];
    for (uint32_t i = 0; i < CHANNELS; i++) desc.terms[count + i] = WEFT_POST(m->channels[i]);
    if (roll(m, 4)) {
        desc.each = work;
        desc.vectorised = roll(m, 4) == 0;
    } else {
        desc.once = work_in_a_pass;
    }
    if (roll(m, 2)) desc.batch_rows = desc.vectorised ? 16 * (1 + roll(m, 20)) : 1 + roll(m, 300);
    return weft_system_add(m->world, &desc);
}

// Runs after the worker, whose commands still wait and whose provisional handles it may use.
static void meddle(weft_batch *batch) {
    model *m = batch->user;
    if (!m->active) return;
    m->log.count = 0; // of full channels, at the start of the step
    m->speakers.count = 0;
    for (uint32_t left = roll(m, 6); left > 0; left--) {
        uint32_t choice = roll(m, 3);
        weft_status status = WEFT_OK;
        if (choice == 0) status = change_directly(m);
        if (choice == 1) change_in_place(m);
        if (choice < 2 && m->waiting.count == 0) check_index(m);
        if (choice == 2) defer_change(m, batch->commands);
        if (m->first_error == WEFT_OK) m->first_error = status;
    }
}

static void note_passed(weft_batch *batch) {
    model *m = batch->user;
    for (uint32_t i = 0; i < batch->count; i++) PUSH(m->passed, batch->entities[i]);
}

void add_systems(model *m) {
    add_recorders(m);
    m->filtered = pick_kind(m, ~(TAGS | BIT(CACHE)));
    if (m->filtered == KINDS) m->filtered = POINT;
    weft_term hidden[] = {WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB)),
                          WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))};
    weft_term changed = WEFT_CHANGED(WEFT_EVEN_DISABLED(WEFT_READ(m->components[m->filtered])));
    weft_system_desc meddler = {"meddler", .exclusive = meddle, .user = m};
    weft_system_desc filter = {
        "filter",  {hidden[0], hidden[1], changed}, .each = note_passed,
        .user = m, .phase = WEFT_PHASE_LATE,        .on_stepping_thread = true};
    m->gate = roll(m, 3) ? pick_kind(m, ENABLEABLE & ~BIT(m->filtered)) : KINDS;
    m->gate_on = roll(m, 2);
    if (m->gate != KINDS)
        filter.terms[3] = m->gate_on ? WEFT_WITH(m->components[m->gate])
                                     : WEFT_NOT_ENABLED(m->components[m->gate]);
    m->everyone = weft_query_create(m->world, &(weft_query_desc){{hidden[0], hidden[1]}});
    CHECK(m->everyone.id && weft_system_add(m->world, &meddler).id &&
          weft_system_add(m->world, &filter).id);
}

// Returns how many rows the worker will meet.
static uint32_t plan_work(model *m) {
    plan_commands(m);
    m->write_seed = 1 + roll(m, 1 << 30);
    names rows = list_matches(m, m->active);
    free(rows.at);
    return rows.count;
}

static bool is_in_view(const model *m, const being *it) {
    return m->gate == KINDS || among(it->has & ~it->off, m->gate) == m->gate_on;
}

// A filter may let more through than has changed, but never less. A change to a row that is out of
// view is owed until the row comes into it.
static void check_filter(model *m) {
    for (uint32_t i = 0; i < m->passed.count; i++) {
        name who;
        being *it = being_of(m, m->passed.at[i], &who);
        CHECK(it && among(it->has, m->filtered) && is_in_view(m, it));
        it->changed = 0;
    }
    m->passed.count = 0;
    for (uint32_t i = 0; i < m->state.living.count; i++) {
        const being *it = m->state.beings.at[m->state.living.at[i]];
        CHECK(!among(it->has & it->changed, m->filtered) || !is_in_view(m, it));
    }
}

void step(model *m) {
    bool flaky = m->flaky, working = roll(m, 4);
    if (working && m->waiting.count > 0) flush(m);
    m->flaky = false;
    m->active = working ? &m->shapes[roll(m, SHAPES)] : NULL;
    uint32_t rows = working ? plan_work(m) : 0;
    count_operation("a step");
    m->first_error = WEFT_OK;
    m->visit++;
    m->rows_met = 0;
    if (roll(m, 3) == 0) OK(weft_world_set_mode(m->world, (weft_mode)roll(m, 3)));
    weft_tick_desc tick = {1, {WEFT_PHASE_UPDATE, WEFT_PHASE_LATE}};
    weft_status status = roll(m, 4) ? weft_step(m->world, 0.01F) : weft_tick(m->world, &tick);
    m->log.count = 0;
    m->speakers.count = 0;
    m->flaky = flaky;

    // The world's own commands come before the step's messages, and the systems' after them.
    weft_status errors[4] = {working ? WEFT_OK : play_waiting(m)}, expected = WEFT_OK;
    errors[1] = deliver_arrivals(m);
    errors[2] = m->first_error;
    errors[3] = play_waiting(m);
    for (uint32_t i = 0; i < 4 && expected == WEFT_OK; i++) expected = errors[i];
    CHECK(status == expected && m->rows_met == rows);
    CHECK(weft_world_inspect(m->world).step == m->state.step);
    check_counts(m);
    check_order(m);
    check_filter(m);
    check_searched(m);
    check_messages(m, true);
}
