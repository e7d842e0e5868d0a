// Names against a naive model, through renames, new parents, deaths, restores and loads, while
// parallel systems follow paths, search an index and pick rows.
#include "support/stress.h"
#include "support/validate.h"

#include <stdio.h>
#include <string.h>
#include <weft/weft.h>

#define CHECK(condition) ((condition) ? (void)0 : stress_fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == WEFT_OK)

enum { NODES = 200, NOBODY = NODES, WORDS = 6, READERS = 3 };

static const char *const NAMES[WORDS] = {NULL,  "a",   "b",
                                         "c/d", "7:1", "a name that is on the heap"};
static const char *const IN_PATHS[WORDS] = {NULL,    "a",     "b",
                                            "c\\/d", "\\7:1", "a name that is on the heap"};

typedef struct {
    uint32_t node;
} Number;

typedef struct forest {
    weft_entity entities[NODES + 1]; // null if dead, and for NOBODY
    uint32_t parents[NODES], words[NODES];
} forest;

typedef struct scene {
    weft_world *world;
    weft_component number;
    weft_index by_number;
    weft_query numbered;
    forest now, kept;
    uint64_t random;
} scene;

static weft_entity naive_child(const forest *f, uint32_t parent, uint32_t word) {
    weft_entity best = {0};
    for (uint32_t i = 0; i < NODES; i++)
        if (f->entities[i].id && f->parents[i] == parent && f->words[i] == word &&
            (!best.id || (uint32_t)f->entities[i].id < (uint32_t)best.id))
            best = f->entities[i];
    return best;
}

static void check_node(const scene *s, uint32_t node) {
    const forest *f = &s->now;
    weft_entity entity = f->entities[node], parent = f->entities[f->parents[node]];
    uint32_t word = f->words[node];
    char path[64];
    CHECK(WEFT_INDEX_FIND(s->world, s->by_number, &node).id == entity.id);
    if (!entity.id) return;
    CHECK(weft_name_path(s->world, parent, entity, path, sizeof path) == strlen(path));
    CHECK(word == 0 || strcmp(path, IN_PATHS[word]) == 0);
    weft_entity expected = word ? naive_child(f, f->parents[node], word) : entity;
    CHECK(weft_name_find(s->world, parent, path).id == expected.id);
    if (word > 0)
        CHECK(weft_name_find(s->world, entity, IN_PATHS[word]).id == naive_child(f, node, word).id);
}

static void read_rows(weft_batch *batch) {
    const scene *s = batch->user;
    const Number *numbers = WEFT_CONST_COLUMN(batch, Number, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        check_node(s, numbers[i].node);
        CHECK(weft_query_nth(s->world, s->numbered, batch->first + i).id == batch->entities[i].id);
    }
}

static bool is_under(const forest *f, uint32_t node, uint32_t root) {
    while (node != NOBODY && node != root) node = f->parents[node];
    return node == root;
}

static void change(scene *s) {
    forest *f = &s->now;
    uint32_t node = stress_below(&s->random, NODES), other = stress_below(&s->random, NODES + 1);
    uint32_t choice = stress_below(&s->random, 16);
    weft_entity entity = f->entities[node];
    if (!entity.id) {
        f->entities[node] = WEFT_CREATE(s->world, {s->number, &node});
        f->parents[node] = NOBODY;
        f->words[node] = 0;
    } else if (choice == 0) {
        OK(weft_destroy(s->world, entity));
        for (uint32_t i = 0; i < NODES; i++)
            if (f->entities[i].id && is_under(f, i, node)) f->entities[i].id = 0;
    } else if (choice < 6 && !(f->entities[other].id && is_under(f, other, node))) {
        f->parents[node] = f->entities[other].id ? other : NOBODY;
        OK(weft_set_parent(s->world, entity, f->entities[other]));
    } else {
        f->words[node] = other % WORDS;
        OK(weft_name_set(s->world, entity, NAMES[other % WORDS]));
    }
    if (choice % 4 == 0) check_node(s, node);
}

static void open_scene(scene *s) {
    s->world = weft_world_create(&(weft_world_desc){.threads = 3, .mode = WEFT_MODE_EAGER});
    s->number = WEFT_COMPONENT(s->world, Number, .fields = {WEFT_FIELD(Number, node, WEFT_U32)});
    s->by_number = weft_index_add(s->world, &(weft_index_desc){s->number, "node", .unique = true});
    s->numbered = weft_query_create(s->world, &(weft_query_desc){{WEFT_WITH(s->number)}});
    weft_system_desc reader = {
        .terms = {WEFT_READ(s->number), WEFT_READ_INDEX(s->by_number), WEFT_PICK(s->numbered)},
        .each = read_rows,
        .user = s,
        .batch_rows = 16};
    for (uint32_t i = 0; i < READERS; i++) {
        reader.on_stepping_thread = i == READERS - 1; // so that it has a stage of its own
        CHECK(weft_system_add(s->world, &reader).id);
    }
}

static void run_round(uint64_t seed) {
    scene s = {.random = seed};
    open_scene(&s);
    weft_snapshot snapshot = weft_snapshot_create(s.world);
    weft_blob save = {0};
    for (uint32_t turn = 0; turn < 60; turn++) {
        uint32_t choice = stress_below(&s.random, 10);
        for (uint32_t left = stress_below(&s.random, 80); left > 0; left--) change(&s);
        if (turn == 0 || choice < 2) {
            weft_blob_free(&save);
            OK(weft_save(s.world, &(weft_save_desc){.blob = &save}));
            OK(weft_snapshot_take(s.world, snapshot));
            s.kept = s.now;
        } else if (choice < 4) {
            OK(choice == 2
                   ? weft_snapshot_restore(s.world, snapshot)
                   : weft_load(s.world, &(weft_load_desc){.data = save.data, .size = save.size}));
            s.now = s.kept;
        } else if (choice == 4) {
            OK(weft_query_sort(s.world, s.numbered, &(weft_sort_desc){s.number, "node"}));
        }
        OK(weft_step(s.world, 0));
        const char *fault = validate_world(s.world);
        if (fault) stress_fail(__FILE__, __LINE__, fault);
    }
    weft_blob_free(&save);
    weft_world_destroy(s.world);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"names", run_round, 6}};
    return stress_main(scenarios, 1, argc, argv);
}
