// Lists of names, standing in for the entity table and the groups.
#include "stress/model_order.h"

#include <stdlib.h>
#include <string.h>

static uint64_t key_of(const being *it) {
    uint64_t team = among(it->has, TEAM) ? it->values[TEAM].seed : 0;
    uint64_t style = among(it->has, STYLE) ? it->values[STYLE].seed : 0;
    uint64_t links = (it->parent ? 1 : 0) | (it->had_children ? 2 : 0);
    return it->has | links << 32 | team << 40 | style << 48;
}

uint64_t order_archetype(const group *of) {
    return of->key % (1ULL << 40);
}

// A group that has no rows is made, and goes last.
static group *group_for(naive *state, uint64_t key) {
    for (uint32_t i = 0; i < state->groups.count; i++)
        if (state->groups.at[i].key == key) return &state->groups.at[i];
    PUSH(state->groups, (group){key});
    return &state->groups.at[state->groups.count - 1];
}

static void drop_group(naive *state, group *gone) {
    free(gone->rows.at);
    const group *end = state->groups.at + --state->groups.count;
    memmove(gone, gone + 1, (size_t)(end - gone) * sizeof *gone);
}

static void add_row(naive *state, name who) {
    being *it = state->beings.at[who];
    group *to = group_for(state, key_of(it));
    it->group = to->key;
    it->row = to->rows.count;
    PUSH(to->rows, who);
}

static void remove_row(naive *state, const being *it) {
    group *from = group_for(state, it->group);
    name last = from->rows.at[--from->rows.count];
    from->rows.at[it->row] = last;
    state->beings.at[last]->row = it->row;
    if (from->rows.count == 0) drop_group(state, from);
}

void order_enter(naive *state, name who) {
    uint64_t id = 1ULL << 32 | state->holders.count;
    if (state->freed.count > 0)
        id = state->freed.at[--state->freed.count] + (2ULL << 32);
    else
        PUSH(state->holders, 0);
    state->holders.at[(uint32_t)id] = who;
    state->handles.at[who] = id;
    add_row(state, who);
}

void order_update(naive *state, name who) {
    const being *it = state->beings.at[who];
    if (it->group == key_of(it)) return;
    remove_row(state, it);
    add_row(state, who);
}

// Full chunks go in before the destination's partly filled chunk, and the other rows at its end.
void order_update_group(naive *state, name member) {
    const being *it = state->beings.at[member];
    if (it->group == key_of(it)) return;
    group *to = group_for(state, key_of(it)), *from = group_for(state, it->group);
    uint32_t kept = to->rows.count / CHUNK_ROWS * CHUNK_ROWS;
    uint32_t passed = from->rows.count / CHUNK_ROWS * CHUNK_ROWS;
    names rows = {0};
    for (uint32_t i = 0; i < kept; i++) PUSH(rows, to->rows.at[i]);
    for (uint32_t i = 0; i < passed; i++) PUSH(rows, from->rows.at[i]);
    for (uint32_t i = kept; i < to->rows.count; i++) PUSH(rows, to->rows.at[i]);
    for (uint32_t i = passed; i < from->rows.count; i++) PUSH(rows, from->rows.at[i]);
    for (uint32_t i = 0; i < rows.count; i++) {
        state->beings.at[rows.at[i]]->group = to->key;
        state->beings.at[rows.at[i]]->row = i;
    }
    free(to->rows.at);
    to->rows = rows;
    drop_group(state, from);
}

void order_leave(naive *state, name who) {
    PUSH(state->freed, state->handles.at[who]);
    remove_row(state, state->beings.at[who]);
}
