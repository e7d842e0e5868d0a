// Comparing the world, through its public API, with the naive model.
#include "stress/model.h"

#include <stdlib.h>
#include <weft/lattice.h>

being *being_of(const model *m, weft_entity handle, name *who) {
    uint32_t index = (uint32_t)handle.id;
    *who = index < m->state.holders.count ? m->state.holders.at[index] : 0;
    return handle_of(m, *who).id == handle.id ? m->state.beings.at[*who] : NULL;
}

static void match_children(model *m, name parent) {
    const being *it = m->state.beings.at[parent];
    uint32_t count = it->children.count;
    weft_entity *found = calloc(count + 1, sizeof *found);
    CHECK(weft_list_children(m->world, handle_of(m, parent), found, count) == count);
    for (uint32_t i = 0; i < count; i++) CHECK(is_entity(m, it->children.at[i], found[i]));
    free(found);
}

void check_counts(model *m) {
    naive *state = &m->state;
    weft_world_info info = weft_world_inspect(m->world);
    CHECK(info.entities == state->living.count);
    CHECK(info.skipped_commands == state->skipped);
    CHECK(m->observed == state->observed && m->open_call == 0);
    m->observed = state->observed = 0;
}

static void check_component(const model *m, const being *it, weft_entity entity, kind of) {
    weft_component component = m->components[of];
    bool has = it && among(it->has, of);
    CHECK(weft_has(m->world, entity, component) == has);
    if (!has) return;
    CHECK(weft_enabled(m->world, entity, component) == !among(it->off, of));
    if (among(BUFFERS, of)) {
        weft_span span = weft_buffer_peek(m->world, entity, component, layouts[of].size);
        CHECK(span.count == it->buffers[of - TRAIL].count);
        for (uint32_t i = 0; i < span.count; i++)
            CHECK(is_value(m, of, it->buffers[of - TRAIL].at[i],
                           (const char *)span.data + i * layouts[of].size));
    } else if (among(SPLITS, of) || (!among(TAGS, of) && entity.id % 2)) {
        _Alignas(256) char copy[LARGEST];
        OK(weft_get(m->world, entity, component, copy, layouts[of].size));
        CHECK(is_value(m, of, it->values[of], copy));
    } else if (!among(TAGS, of)) {
        CHECK(is_value(m, of, it->values[of], weft_peek(m->world, entity, component)));
    }
}

void check_entity(model *m, name who) {
    const being *it = m->state.beings.at[who];
    weft_entity entity = handle_of(m, who);
    CHECK(weft_alive(m->world, entity) == (it != NULL));
    for (uint32_t left = m->palette | (it ? it->has : 0); left; left &= left - 1)
        check_component(m, it, entity, (kind)__builtin_ctz(left));
    if (!it) return;
    const weft_parent *parent = weft_peek(m->world, entity, WEFT_PARENT);
    CHECK(it->parent ? parent && is_entity(m, it->parent, parent->entity) : !parent);
    CHECK(weft_has(m->world, entity, WEFT_CHILDREN) == it->had_children);
    if (it->had_children) match_children(m, who);
}

static void check_shared_values(const model *m, kind of) {
    uint32_t seeds = 0;
    for (uint32_t i = 0; i < m->state.living.count; i++) {
        const being *it = m->state.beings.at[m->state.living.at[i]];
        if (among(it->has, of)) seeds |= BIT(it->values[of].seed);
    }
    const void *values[4];
    uint32_t count = weft_shared_values(m->world, m->components[of], values, 4), found = 0;
    CHECK(count == (uint32_t)__builtin_popcount(seeds));
    for (uint32_t i = 0; i < count; i++) found |= BIT(*(const uint8_t *)values[i]);
    CHECK(found == seeds);
}

static void check_singleton(model *m, kind of) {
    _Alignas(256) char copy[LARGEST];
    weft_status status = weft_singleton_get(m->world, m->components[of], copy, 0);
    if (among(m->state.singletons_set, of))
        CHECK(status == WEFT_OK && is_value(m, of, m->state.singletons[of], copy));
    else
        CHECK(test_log_take(&m->log, WEFT_ERROR_MISSING, layouts[of].name));
    weft_cells cells;
    status = weft_lattice_open(m->world, m->components[of], 0, false, &cells);
    if (among(m->state.lattices_set, of))
        CHECK(status == WEFT_OK && is_value(m, of, m->state.cells[of],
                                            (const char *)cells.values +
                                                (size_t)(cells.count - 1) * cells.internal.size));
    else
        CHECK(test_log_take(&m->log, WEFT_ERROR_MISSING, layouts[of].name));
}

void check_everything(model *m) {
    const char *fault = validate_world(m->world);
    if (!fault) fault = validate_stamps(m->world, &m->stamps);
    if (fault) model_fail(__FILE__, __LINE__, fault);
    check_order(m);
    for (uint32_t i = 0; i < m->state.living.count; i++) check_entity(m, m->state.living.at[i]);
    check_entity(m, pick_entity(m, false));
    check_shared_values(m, roll(m, 2) ? TEAM : STYLE);
    for (kind of = 0; of < KINDS; of++)
        if (among(m->palette & ~(TAGS | BUFFERS), of)) check_singleton(m, of);
    check_messages(m, false);
    check_index(m);
    // One query at a time, so that the others fall far behind the world.
    loop_over(m, &m->shapes[roll(m, SHAPES)], false);
    CHECK(m->log.count == 0);
}

void check_order(model *m) {
    weft_iter it = weft_query_iter(m->world, m->everyone);
    for (uint32_t i = 0; i < m->state.groups.count; i++) {
        const names *rows = &m->state.groups.at[i].rows;
        for (uint32_t first = 0; first < rows->count; first += CHUNK_ROWS) {
            uint32_t left = rows->count - first;
            CHECK(weft_iter_next(&it) && it.batch.count == (left < CHUNK_ROWS ? left : CHUNK_ROWS));
            for (uint32_t row = 0; row < it.batch.count; row++)
                CHECK(is_entity(m, rows->at[first + row], it.batch.entities[row]));
        }
    }
    CHECK(!weft_iter_next(&it) && it.status == WEFT_OK);
}
