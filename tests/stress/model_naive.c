// What each change does to the naive model, written from the public headers' promises.
#include "stress/model_order.h"

#include <stdlib.h>
#include <string.h>

void *list_room(void *items, uint32_t count, uint32_t *capacity, size_t size) {
    if (count < *capacity) return items;
    *capacity = 2 * count + 4;
    void *grown = realloc(items, *capacity * size);
    if (!grown) abort();
    return grown;
}

void *list_copy(const void *items, size_t size) {
    if (size == 0) return NULL;
    void *copy = malloc(size);
    if (!copy) abort();
    return memcpy(copy, items, size);
}

item given_item(const given *value, uint32_t index) {
    return (item){value->first.seed + index, index % 3 == 1 ? 0 : value->first.ref};
}

uint64_t observation(uint32_t of, bool added, uint32_t word) {
    uint64_t bits = ((uint64_t)word << 8 | of << 1 | added) * 0x9e3779b97f4a7c15ULL;
    return (bits ^ bits >> 29) | 1;
}

static being *being_copy(const being *original) {
    being *copy = list_copy(original, sizeof *original);
    UNSHARE(copy->buffers[0]);
    UNSHARE(copy->buffers[1]);
    UNSHARE(copy->children);
    return copy;
}

static void being_free(being *it) {
    free(it->buffers[0].at);
    free(it->buffers[1].at);
    free(it->children.at);
    free(it);
}

void naive_init(naive *state, watching observers) {
    *state = (naive){.watching = observers, .mailboxes = {{.read = true}, {.read = true}}};
    naive_names(state, 1);
}

naive naive_copy(const naive *state) {
    naive copy = *state;
    UNSHARE(copy.beings);
    UNSHARE(copy.handles);
    UNSHARE(copy.living);
    UNSHARE(copy.holders);
    UNSHARE(copy.freed);
    UNSHARE(copy.groups);
    for (uint32_t i = 0; i < copy.groups.count; i++) UNSHARE(copy.groups.at[i].rows);
    UNSHARE(copy.reactions);
    UNSHARE(copy.heard);
    for (uint32_t i = 0; i < CHANNELS; i++) {
        UNSHARE(copy.mailboxes[i].unread);
        UNSHARE(copy.mailboxes[i].waiting);
    }
    for (uint32_t i = 0; i < copy.living.count; i++)
        copy.beings.at[copy.living.at[i]] = being_copy(copy.beings.at[copy.living.at[i]]);
    return copy;
}

void naive_free(naive *state) {
    for (uint32_t i = 0; i < state->living.count; i++)
        being_free(state->beings.at[state->living.at[i]]);
    for (uint32_t i = 0; i < CHANNELS; i++) {
        free(state->mailboxes[i].unread.at);
        free(state->mailboxes[i].waiting.at);
    }
    free(state->beings.at);
    free(state->handles.at);
    free(state->living.at);
    free(state->holders.at);
    free(state->freed.at);
    for (uint32_t i = 0; i < state->groups.count; i++) free(state->groups.at[i].rows.at);
    free(state->groups.at);
    free(state->reactions.at);
    free(state->heard.at);
    *state = (naive){0};
}

name naive_names(naive *state, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        PUSH(state->beings, NULL);
        PUSH(state->handles, 0);
    }
    return state->beings.count - count;
}

static uint32_t word_of(const being *it, kind of) {
    if (among(BUFFERS, of)) return it->buffers[of - TRAIL].count;
    return among(TAGS, of) ? 0 : it->values[of].seed & 255;
}

static bool is_template(const naive *state, name who) {
    for (; who; who = state->beings.at[who]->parent)
        if (among(state->beings.at[who]->has, PREFAB)) return true;
    return false;
}

// For an observer that skips prefabs, becoming a template is losing every component.
static void observe_template(naive *state, name who, bool added) {
    const being *it = state->beings.at[who];
    for (kind of = 0; of < KINDS; of++)
        if (among(it->has & state->skipping, of))
            state->observed += observation(KINDS + of, added, word_of(it, of));
    for (uint32_t i = 0; i < it->children.count; i++)
        if (!among(state->beings.at[it->children.at[i]]->has, PREFAB))
            observe_template(state, it->children.at[i], added);
}

static void observe(naive *state, name who, kind of, bool added) {
    uint32_t word = word_of(state->beings.at[who], of);
    if (among(state->skipping, of) && !is_template(state, who))
        state->observed += observation(KINDS + of, added, word);
    if (state->watching == UNWATCHED || !among(OBSERVED, of)) return;
    state->observed += observation(of, added, word);
    if (state->watching != REACTING) return;
    if (of == WATCHED)
        PUSH(state->reactions, (change){added ? ADD : REMOVE, who, .values = {{ECHO}}});
    if (of == DOOM && added) PUSH(state->reactions, (change){DESTROY, who});
    if (of == SPROUT && added) {
        name child = naive_names(state, 1);
        PUSH(state->reactions, (change){SPAWN, 0, who, child, 1, 1, {{POINT}}});
        PUSH(state->reactions, (change){SET, who, .values = {{LINK, {1, child}}}});
    }
}

static void observe_all(naive *state, name who, bool added) {
    for (kind of = 0; (state->watching != UNWATCHED || state->skipping) && of < KINDS; of++)
        if (among(state->beings.at[who]->has, of)) observe(state, who, of, added);
}

static void store(being *it, const given *value, uint32_t index, bool append) {
    kind of = value->kind;
    item fresh = given_item(value, value->per_entity ? index : 0);
    if (!among(it->has, of) || !among(SHARED, of) || it->values[of].seed != fresh.seed)
        it->changed |= BIT(of);
    if (among(BUFFERS, of)) {
        if (!append || !among(it->has, of)) it->buffers[of - TRAIL].count = 0;
        for (uint32_t i = 0; i < value->elements; i++)
            PUSH(it->buffers[of - TRAIL], given_item(value, i));
    }
    it->values[of] = fresh;
    it->has |= BIT(of);
}

static void detach(naive *state, name child) {
    being *it = state->beings.at[child];
    if (it->parent) {
        being *old = state->beings.at[it->parent];
        uint32_t at = --old->children.count;
        while (old->children.at[at] != child) at--;
        memmove(old->children.at + at, old->children.at + at + 1,
                (old->children.count - at) * sizeof(name));
    }
    it->parent = 0;
}

static void adopt(naive *state, name child, name parent) {
    state->beings.at[child]->parent = parent;
    if (!parent) return;
    PUSH(state->beings.at[parent]->children, child);
    state->beings.at[parent]->had_children = true;
    order_update(state, parent);
}

static void forget(naive *state, name who) {
    being *it = state->beings.at[who];
    order_leave(state, who);
    name moved = state->living.at[--state->living.count];
    state->living.at[it->place] = moved;
    state->beings.at[moved]->place = it->place;
    state->beings.at[who] = NULL;
    being_free(it);
}

// Children go before their parent, the first child first.
static void destroy(naive *state, name who) {
    const being *it = state->beings.at[who];
    while (it->children.count > 0) destroy(state, it->children.at[0]);
    observe_all(state, who, false);
    detach(state, who);
    forget(state, who);
}

static void list_subtree(const naive *state, name root, names *out) {
    PUSH(*out, root);
    const being *it = state->beings.at[root];
    for (uint32_t i = 0; it && i < it->children.count; i++)
        list_subtree(state, it->children.at[i], out);
}

uint32_t naive_subtree_size(const naive *state, name root) {
    const being *it = state->beings.at[root];
    uint32_t size = 1;
    for (uint32_t i = 0; it && i < it->children.count; i++)
        size += naive_subtree_size(state, it->children.at[i]);
    return size;
}

// A prefab's subtree, and the names of one copy of it.
typedef struct copying {
    names originals;
    name root, rest;
} copying;

static name copy_name(const copying *job, uint32_t index) {
    return index == 0 ? job->root : job->rest + index - 1;
}

static void redirect(const copying *job, name *ref) {
    for (uint32_t i = 0; *ref && i < job->originals.count; i++) {
        if (job->originals.at[i] != *ref) continue;
        *ref = copy_name(job, i);
        return;
    }
}

static void copy_being(naive *state, const copying *job, uint32_t index) {
    const being *original = state->beings.at[job->originals.at[index]];
    being *it = being_copy(original ? original : &(being){0});
    it->has &= ~BIT(PREFAB);
    it->changed = it->has;
    if (index == 0) it->parent = 0;
    redirect(job, &it->parent);
    for (uint32_t i = 0; i < it->children.count; i++) redirect(job, &it->children.at[i]);
    for (kind of = 0; of < KINDS; of++) redirect(job, &it->values[of].ref);
    for (uint32_t i = 0; i < it->buffers[0].count; i++) redirect(job, &it->buffers[0].at[i].ref);
    name who = copy_name(job, index);
    it->place = state->living.count;
    PUSH(state->living, who);
    state->beings.at[who] = it;
}

// All the copies of one node get their ids and rows before those of the next.
static outcome spawn(naive *state, const change *what) {
    if ((what->entity && !state->beings.at[what->entity]) ||
        (what->parent && !state->beings.at[what->parent])) {
        memset(state->handles.at + what->first, 0, what->count * sizeof(uint64_t));
        return DEAD;
    }
    copying job = {0};
    list_subtree(state, what->entity, &job.originals);
    uint32_t nodes = job.originals.count;
    name rest = naive_names(state, (nodes - 1) * what->count);
    for (uint32_t copy = 0; copy < what->count; copy++) {
        job.root = what->first + copy;
        job.rest = rest + copy * (nodes - 1);
        for (uint32_t i = 0; i < nodes; i++) copy_being(state, &job, i);
        for (uint32_t i = 0; i < what->value_count; i++)
            store(state->beings.at[job.root], &what->values[i], copy, false);
    }
    free(job.originals.at);
    names born = {0};
    for (uint32_t i = 0; i < nodes; i++)
        for (uint32_t copy = 0; copy < what->count; copy++)
            PUSH(born, i == 0 ? what->first + copy : rest + copy * (nodes - 1) + i - 1);
    // A root starts in a group of entities that have a parent, and only then does the parent move.
    for (uint32_t i = 0; i < what->count; i++)
        state->beings.at[what->first + i]->parent = what->parent;
    for (uint32_t i = 0; i < born.count; i++) order_enter(state, born.at[i]);
    for (uint32_t i = 0; i < what->count; i++) adopt(state, what->first + i, what->parent);
    for (uint32_t i = 0; i < born.count; i++) observe_all(state, born.at[i], true);
    free(born.at);
    return DONE;
}

static outcome set_parent(naive *state, name child, name parent) {
    if (parent && !state->beings.at[parent]) return DEAD;
    if (state->beings.at[child]->parent == parent) return DONE;
    for (name above = parent; above; above = state->beings.at[above]->parent)
        if (above == child) return LOOP;
    bool was_template = is_template(state, child);
    detach(state, child);
    adopt(state, child, parent);
    if (is_template(state, child) != was_template) observe_template(state, child, was_template);
    order_update(state, child);
    return DONE;
}

// Changes one component, and leaves the row where it is.
static outcome alter(naive *state, const change *what) {
    const given *value = what->values;
    being *it = state->beings.at[what->entity];
    bool had = among(it->has, value->kind), was_template = is_template(state, what->entity);
    switch (what->verb) {
    case REMOVE:
        if (had) observe(state, what->entity, value->kind, false);
        it->has &= ~BIT(value->kind);
        it->off &= ~BIT(value->kind);
        break;
    case ENABLE:
        if (!had) return LACKING;
        it->off = what->on ? it->off & ~BIT(value->kind) : it->off | BIT(value->kind);
        break;
    default:
        if (!had || what->verb != ADD) store(it, value, 0, what->verb == APPEND);
        if (!had) observe(state, what->entity, value->kind, true);
    }
    if (is_template(state, what->entity) != was_template)
        observe_template(state, what->entity, was_template);
    return DONE;
}

outcome naive_change(naive *state, const change *what) {
    if (what->verb == SPAWN) return spawn(state, what);
    if (what->verb == POST)
        return naive_accept(
            state, (letter){what->count, what->values->first, what->entity, what->step}, false);
    if (!state->beings.at[what->entity]) return DEAD;
    if (what->verb == PARENT) return set_parent(state, what->entity, what->parent);
    if (what->verb == DESTROY) {
        destroy(state, what->entity);
        return DONE;
    }
    outcome result = alter(state, what);
    order_update(state, what->entity);
    return result;
}

void naive_bulk(naive *state, const selection *chosen, change what) {
    const names *rows = &chosen->rows;
    for (uint32_t i = 0; i < rows->count; i++) {
        what.entity = rows->at[i];
        if (!chosen->whole)
            naive_change(state, &what);
        else if (what.verb == DESTROY)
            observe_all(state, what.entity, false);
        else
            alter(state, &what);
    }
    if (chosen->whole && what.verb != DESTROY) order_update_group(state, what.entity);
    // Last first, so that the ids come back in the order of the rows.
    for (uint32_t i = rows->count; chosen->whole && what.verb == DESTROY && i-- > 0;)
        forget(state, rows->at[i]);
}

void naive_react(naive *state) {
    for (uint32_t i = 0; i < state->reactions.count; i++) {
        change reaction = state->reactions.at[i]; // the list may move
        state->skipped += naive_change(state, &reaction) == DEAD;
    }
    state->reactions.count = 0;
}

outcome naive_play(naive *state, const change *what) {
    outcome result = naive_change(state, what);
    naive_react(state);
    state->skipped += result == DEAD;
    return result == DEAD ? DONE : result;
}

uint32_t naive_capacity(uint32_t channel) {
    return channel == HITS ? HITS_CAPACITY : NEWS_CAPACITY;
}

static void route(naive *state, letter message, bool at_once) {
    mailbox *box = &state->mailboxes[message.channel];
    if (!at_once &&
        (message.step > state->step || (message.channel == HITS && box->spent == HITS_BUDGET))) {
        PUSH(box->waiting, message);
        return;
    }
    box->spent += !at_once;
    box->delivered++;
    if (box->read) PUSH(box->unread, message);
    if (state->listening) PUSH(state->heard, message);
}

outcome naive_accept(naive *state, letter message, bool at_once) {
    mailbox *box = &state->mailboxes[message.channel];
    if (box->unread.count + box->waiting.count >= naive_capacity(message.channel)) {
        box->dropped++;
        return FULL;
    }
    route(state, message, at_once);
    return DONE;
}

void naive_begin_step(naive *state) {
    state->step++;
    for (mailbox *box = state->mailboxes; box < state->mailboxes + CHANNELS; box++) {
        letters waited = box->waiting;
        box->waiting = (letters){0};
        box->spent = 0;
        for (uint32_t i = 0; i < waited.count; i++) route(state, waited.at[i], false);
        free(waited.at);
    }
}
