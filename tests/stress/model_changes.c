// Random changes to single entities, made directly or through commands.
#include "stress/model.h"

#include <stdlib.h>
#include <string.h>
#include <weft/lattice.h>

kind pick_kind(model *m, uint32_t set) {
    set &= m->palette;
    if (!set) return KINDS;
    for (uint32_t skip = roll(m, (uint32_t)__builtin_popcount(set)); skip > 0; skip--)
        set &= set - 1;
    return (kind)__builtin_ctz(set);
}

name pick_entity(model *m, bool provisional) {
    const naive *state = &m->state;
    uint32_t living = state->living.count, choice = roll(m, 32);
    if (provisional && m->provisional.count > 0 && choice < 10)
        return m->provisional.at[roll(m, m->provisional.count)];
    if (living > 0 && choice < 31) // a few are picked again and again, so that changes meet
        return state->living.at[roll(m, choice % 3 == 0 && living > 4 ? 4 : living)];
    name who = roll(m, state->handles.count);
    uint64_t id = state->handles.at[who];
    return id != 0 && (uint32_t)id < WEFT_MAX_ENTITIES ? who : 0;
}

given pick_value(model *m, kind of) {
    given value = {of};
    if (among(TAGS, of) || roll(m, 6) == 0) return value;
    value.first.seed = among(SHARED, of) ? roll(m, 3) : (uint32_t)stress_random(&m->random) | 1;
    if (among(REFERRING, of)) value.first.ref = pick_entity(m, true);
    if (among(BUFFERS, of)) value.elements = roll(m, roll(m, 8) ? 4 : 12);
    return value;
}

static uint32_t pick_count(model *m, uint32_t each) {
    uint32_t living = m->state.living.count + m->unborn;
    uint32_t room = living < m->population ? (m->population - living) / each : 0;
    if (room > WEFT_CHUNK_ROWS && roll(m, 2)) // at a chunk's edge, or right beside it
        return (1 + roll(m, room / WEFT_CHUNK_ROWS)) * WEFT_CHUNK_ROWS - 1 + roll(m, 3);
    if (room > 4 && roll(m, 4) == 0) return 1 + roll(m, room);
    return roll(m, 4) ? 1 : 1 + roll(m, 4);
}

static change pick_spawn(model *m, bool deferred) {
    change what = {SPAWN};
    if (m->fences && roll(m, 4) == 0) what.entity = pick_entity(m, deferred);
    if (m->fences && roll(m, 5) == 0) what.parent = pick_entity(m, deferred);
    uint32_t each = naive_subtree_size(&m->state, what.entity);
    if (each > 12) what.entity = 0;
    // The subtree may have grown a lot by the time that a command is played.
    what.count = deferred && what.entity ? 1 + roll(m, 2) : pick_count(m, each);
    what.first = naive_names(&m->state, what.count);
    what.value_count = roll(m, what.entity ? 3 : roll(m, 4) ? 4 : MOST_GIVEN + 1);
    for (given *value = what.values; value < what.values + what.value_count; value++) {
        *value = pick_value(m, pick_kind(m, UINT32_MAX));
        value->per_entity =
            value->first.seed && !among(BUFFERS | SHARED, value->kind) && roll(m, 3) == 0;
    }
    return what;
}

change pick_change(model *m, bool deferred) {
    static const verb verbs[] = {SPAWN, SPAWN,  DESTROY, ADD,    ADD,    SET,    SET,    SET,
                                 SET,   APPEND, REMOVE,  REMOVE, REMOVE, ENABLE, ENABLE, PARENT};
    change what = {verbs[roll(m, sizeof verbs / sizeof *verbs)], pick_entity(m, deferred)};
    if (what.verb == PARENT && !m->fences) what.verb = DESTROY;
    if (what.verb == SPAWN && m->state.living.count + m->unborn > m->population && roll(m, 4))
        what.verb = DESTROY;
    if (what.verb == SPAWN || !what.entity) return pick_spawn(m, deferred);
    const being *it = m->state.beings.at[what.entity];
    uint32_t fitting = what.verb == APPEND   ? BUFFERS
                       : what.verb == ENABLE ? ENABLEABLE
                                             : UINT32_MAX;
    kind of = KINDS;
    if (it && (what.verb == REMOVE || what.verb == ENABLE) && roll(m, 8))
        of = pick_kind(m, fitting & it->has);
    if (of == KINDS) of = pick_kind(m, fitting);
    if (of == KINDS || (what.verb == APPEND && !deferred)) {
        what.verb = SET;
        of = pick_kind(m, UINT32_MAX);
    }
    what.values[0] = what.verb == SET || what.verb == APPEND ? pick_value(m, of) : (given){of};
    what.on = roll(m, 3) == 0;
    if (what.verb == PARENT && roll(m, 4)) what.parent = pick_entity(m, deferred);
    return what;
}

void free_value(weft_value value) {
    if (value.data) weft_allocator_default().release((void *)value.data, 0, 0, NULL);
}

weft_value make_value(const model *m, const given *value, uint32_t count) {
    kind of = value->kind;
    size_t size = layouts[of].size;
    count = among(BUFFERS, of) ? value->elements : value->per_entity ? count : 1;
    weft_value made = {m->components[of], .per_entity = value->per_entity};
    if (count == 0 || (value->first.seed == 0 && !value->first.ref)) return made;
    // The items lie behind the values, for those that borrow their seed.
    size_t bytes = (count * size + 7) / 8 * 8;
    weft_allocator allocator = weft_allocator_default();
    void *data = allocator.allocate(bytes + count * sizeof(item),
                                    layouts[of].align < 8 ? 8 : layouts[of].align, NULL);
    CHECK(data);
    item *items = (item *)((char *)data + bytes);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = given_item(value, i);
        encode(m, of, &items[i], (char *)data + i * size);
    }
    made.data = data;
    made.size = among(BUFFERS, of) ? count * size : value->first.seed & 2 ? size : 0;
    return made;
}

// `commands` is NULL for a direct call.
static weft_status issue_spawn(model *m, weft_commands *commands, const change *what,
                               weft_entity *out) {
    weft_spawn_desc desc = {what->count, handle_of(m, what->entity), handle_of(m, what->parent)};
    for (uint32_t i = 0; i < what->value_count; i++)
        desc.with[i] = make_value(m, &what->values[i], what->count);
    weft_status status;
    if (what->count == 1 && !what->entity && !what->parent && what->first % 4 > 0) {
        *out = commands ? weft_defer_create(commands, desc.with, what->value_count)
                        : weft_create(m->world, desc.with, what->value_count);
        status = out->id ? WEFT_OK : m->heap.failures ? WEFT_ERROR_MEMORY : WEFT_ERROR_CALLBACK;
    } else {
        status =
            commands ? weft_defer_spawn(commands, &desc, out) : weft_spawn(m->world, &desc, out);
    }
    for (uint32_t i = 0; i < what->value_count; i++) free_value(desc.with[i]);
    return status;
}

#define EITHER(call, ...)                                                                          \
    (commands ? weft_defer_##call(commands, __VA_ARGS__) : weft_##call(m->world, __VA_ARGS__))

static weft_status issue(model *m, weft_commands *commands, const change *what) {
    weft_entity entity = handle_of(m, what->entity);
    weft_value value = make_value(m, what->values, 1);
    weft_component component = value.component;
    weft_status status;
    switch (what->verb) {
    case DESTROY: status = EITHER(destroy, entity); break;
    case ADD: status = EITHER(add, entity, component); break;
    case SET: status = EITHER(set, entity, component, value.data, value.size); break;
    case REMOVE: status = EITHER(remove, entity, component); break;
    case ENABLE: status = EITHER(enable, entity, component, what->on); break;
    case PARENT: status = EITHER(set_parent, entity, handle_of(m, what->parent)); break;
    default: status = weft_defer_append(commands, entity, component, value.data, value.size);
    }
    free_value(value);
    return status;
}

weft_status record(model *m, weft_commands *commands, const change *what) {
    if (what->verb != SPAWN) return issue(m, commands, what);
    weft_entity *out = calloc(what->count, sizeof *out);
    weft_status status = issue_spawn(m, commands, what, out);
    for (uint32_t i = 0; status == WEFT_OK && i < what->count; i++) {
        CHECK(out[i].id && !weft_alive(m->world, out[i]));
        m->state.handles.at[what->first + i] = out[i].id;
    }
    free(out);
    return status;
}

void note_waiting(model *m, const change *what) {
    count_operation("a command");
    PUSH(m->waiting, *what);
    if (what->verb != SPAWN) return;
    m->unborn += what->count;
    for (uint32_t i = 0; i < what->count; i++) PUSH(m->provisional, what->first + i);
}

void defer_change(model *m, weft_commands *commands) {
    change what = pick_change(m, true);
    tempt_fate(m);
    weft_status status = record(m, commands, &what);
    if (was_struck(m, status)) return;
    OK(status);
    note_waiting(m, &what);
}

weft_status play_waiting(model *m) {
    weft_status first = WEFT_OK;
    for (uint32_t i = 0; i < m->waiting.count; i++) {
        outcome result = naive_play(&m->state, &m->waiting.at[i]);
        if (first == WEFT_OK) first = status_of(result);
    }
    m->waiting.count = m->provisional.count = m->unborn = 0;
    return first;
}

void flush(model *m) {
    count_operation("a flush");
    weft_status status = weft_flush(m->world);
    CHECK((m->log.count > 0) == (status != WEFT_OK));
    m->log.count = 0;
    CHECK(status == play_waiting(m));
    check_counts(m);
    check_order(m);
}

weft_status change_directly(model *m) {
    static const char *const verbs[] = {"spawn",  "destroy", "add",    "set",
                                        "append", "remove",  "enable", "set_parent"};
    change what = pick_change(m, false);
    count_operation(verbs[what.verb]);
    weft_entity *out = what.verb == SPAWN ? calloc(what.count, sizeof *out) : NULL;
    tempt_fate(m);
    weft_status status = out ? issue_spawn(m, NULL, &what, out) : issue(m, NULL, &what);
    if (!was_struck(m, status)) {
        CHECK(status == status_of(naive_change(&m->state, &what)));
        naive_react(&m->state);
        for (uint32_t i = 0; out && status == WEFT_OK && i < what.count; i++)
            CHECK(is_entity(m, what.first + i, out[i]));
    }
    free(out);
    check_counts(m);
    check_entity(m, what.verb == SPAWN ? what.first : what.entity);
    return status;
}

static void change_buffer(model *m, name who, kind of) {
    being *it = m->state.beings.at[who];
    __typeof__(*it->buffers) *items = &it->buffers[of - TRAIL];
    weft_buffer view = weft_buffer_edit(m->world, handle_of(m, who), m->components[of], 0);
    CHECK(view.count == items->count);
    uint32_t length = roll(m, 10), way = roll(m, 3);
    _Alignas(32) char fresh[32];
    const void *element = fresh;
    item pushed = pick_value(m, of).first;
    encode(m, of, &pushed, fresh);
    if (way == 1 && length < items->count) { // one of its own, which growing may move
        pushed = items->at[length];
        element = (char *)view.data + length * layouts[of].size;
    }
    tempt_fate(m);
    weft_status status = way ? weft_buffer_push(&view, element) : weft_buffer_resize(&view, length);
    if (was_struck(m, status)) return;
    OK(status);
    if (way) PUSH(*items, pushed);
    while (!way && items->count < length) PUSH(*items, (item){0});
    if (!way) items->count = length;
    CHECK(view.count == items->count);
    it->changed |= BIT(of);
}

// Sets a value from a pointer into the world, whose row the call may move or overwrite.
static void copy_between(model *m, name from, kind of) {
    name to = pick_entity(m, false);
    if (!m->state.beings.at[to]) return;
    change what = {SET, to, .values = {{of, m->state.beings.at[from]->values[of]}}};
    const void *value = weft_peek(m->world, handle_of(m, from), m->components[of]);
    OK(weft_set(m->world, handle_of(m, to), m->components[of], value, 0));
    naive_play(&m->state, &what);
    check_counts(m);
    check_entity(m, to);
}

static void set_singleton(model *m) {
    kind of = pick_kind(m, ~(TAGS | BUFFERS | BIT(CACHE)));
    if (of == KINDS) return;
    given picked = pick_value(m, of);
    weft_value value = make_value(m, &picked, 1);
    tempt_fate(m);
    weft_status status = weft_singleton_set(m->world, value.component, value.data, value.size);
    free_value(value);
    if (was_struck(m, status)) return;
    OK(status);
    m->state.singletons[of] = picked.first;
    m->state.singletons_set |= BIT(of);
}

static void set_cell(model *m) {
    kind of = pick_kind(m, ~(TAGS | BUFFERS | SPLITS | SHARED | HOOKED | BIT(CACHE)));
    if (of == KINDS) return;
    if (!among(m->state.lattices_set, of) || roll(m, 4) == 0) {
        weft_lattice_desc box = {{1 + roll(m, 3), 1 + roll(m, 2)}};
        tempt_fate(m);
        weft_status status = weft_lattice_set(m->world, m->components[of], &box);
        if (was_struck(m, status)) return;
        OK(status);
    }
    weft_cells cells;
    OK(weft_lattice_open(m->world, m->components[of], 0, true, &cells));
    m->state.cells[of] = pick_value(m, of).first;
    m->state.lattices_set |= BIT(of);
    encode(m, of, &m->state.cells[of], weft_cells_edit(&cells, cells.count - 1, 1));
}

void change_in_place(model *m) {
    count_operation("a change in place");
    name who = pick_entity(m, false);
    being *it = m->state.beings.at[who];
    kind of = it ? pick_kind(m, it->has & ~(TAGS | SPLITS)) : KINDS;
    if (of == KINDS) {
        (roll(m, 3) ? set_singleton : set_cell)(m);
    } else if (among(BUFFERS, of)) {
        change_buffer(m, who, of);
    } else if (among(SHARED | HOOKED, of) || roll(m, 2)) {
        copy_between(m, who, of);
    } else {
        it->values[of] = pick_value(m, of).first;
        it->changed |= BIT(of);
        encode(m, of, &it->values[of], weft_edit(m->world, handle_of(m, who), m->components[of]));
    }
    check_entity(m, who);
}
