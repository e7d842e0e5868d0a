// Indexes, and the calls on all of a query's rows: arrays, the n-th row and sorting.
#include "stress/model.h"

#include <stdlib.h>
#include <string.h>

// The first word of a payload is the value's seed.
static const struct {
    kind kind;
    const char *field;
    bool ordered;
} INDEXED[INDEXES] = {
    {SPLIT, "ref", true}, {LINK, "words", true}, {TEAM, "words"}, {LANES, "words"}};

typedef struct keyed {
    uint64_t key, tie;
    name who;
} keyed;
typedef LIST(keyed) keyed_list;

static int compare_keyed(const void *left, const void *right) {
    const keyed *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->tie > b->tie) - (a->tie < b->tie);
}

static void sort_keyed(keyed_list *list) {
    if (list->count > 0) qsort(list->at, list->count, sizeof *list->at, compare_keyed);
}

static keyed_list list_index(const model *m, uint32_t which) {
    kind of = INDEXED[which].kind;
    keyed_list all = {0};
    for (uint32_t i = 0; i < m->state.living.count; i++) {
        name who = m->state.living.at[i];
        const being *it = m->state.beings.at[who];
        if (!among(it->has, of) || among(it->has, PREFAB)) continue;
        uint64_t ref = handle_of(m, it->values[of].ref).id;
        uint64_t key = of == SPLIT ? ref << 32 | ref >> 32 : it->values[of].seed;
        PUSH(all, (keyed){key, (uint32_t)handle_of(m, who).id, who});
    }
    sort_keyed(&all);
    return all;
}

static void search(weft_batch *batch) {
    model *m = batch->user;
    uint32_t count = weft_index_range(m->world, m->indexes[0], NULL, NULL, 0, NULL, 0);
    for (m->searched.count = 0; m->searched.count < count;) PUSH(m->searched, WEFT_NO_ENTITY);
    weft_index_range(m->world, m->indexes[0], NULL, NULL, 0, m->searched.at, count);
}

void add_indexes(model *m) {
    if (roll(m, 3) == 0) return;
    for (uint32_t i = 0; i < INDEXES; i++) {
        m->indexes[i] = weft_index_add(m->world, &(weft_index_desc){m->components[INDEXED[i].kind],
                                                                    INDEXED[i].field,
                                                                    .ordered = INDEXED[i].ordered});
        CHECK(m->indexes[i].id);
    }
    weft_system_desc desc = {"searcher",
                             {WEFT_READ_INDEX(m->indexes[0])},
                             .once = search,
                             .user = m,
                             .phase = WEFT_PHASE_LATE};
    CHECK(weft_system_add(m->world, &desc).id);
}

void check_searched(model *m) {
    if (!m->indexes[0].id) return;
    keyed_list all = list_index(m, 0);
    CHECK(all.count == m->searched.count);
    for (uint32_t i = 0; i < all.count; i++) CHECK(is_entity(m, all.at[i].who, m->searched.at[i]));
    free(all.at);
}

void check_index(model *m) {
    // Until playback, a field may hold a provisional handle where the model has nothing.
    uint32_t which = m->waiting.count > 0 ? 1 + roll(m, INDEXES - 1) : roll(m, INDEXES);
    kind of = INDEXED[which].kind;
    if (!m->indexes[which].id || !among(m->palette, of)) return;
    count_operation("a search");
    keyed_list all = list_index(m, which);
    uint32_t first = 0, end = all.count;
    _Alignas(8) char value[24];
    const void *key = NULL;
    if (all.count > 0 && (!INDEXED[which].ordered || roll(m, 2))) {
        end = first = roll(m, all.count);
        while (first > 0 && all.at[first - 1].key == all.at[end].key) first--;
        while (end < all.count && all.at[end].key == all.at[first].key) end++;
        encode(m, of, &m->state.beings.at[all.at[first].who]->values[of], value);
        key = of == LINK ? value + sizeof(weft_entity) : value;
        size_t size = of == LINK || of == TEAM ? sizeof(uint32_t) : 0;
        CHECK(is_entity(m, all.at[first].who,
                        weft_index_find(m->world, m->indexes[which], key, size)));
    }
    weft_entity *found = calloc(all.count + 1, sizeof *found);
    if (key || INDEXED[which].ordered)
        CHECK(weft_index_range(m->world, m->indexes[which], key, key, 0, found, all.count) ==
              end - first);
    for (uint32_t i = first; i < end; i++) CHECK(is_entity(m, all.at[i].who, found[i - first]));
    free(found);
    free(all.at);
}

// The rows of each group take the places that they had between them, in their new order.
static void sort_model(model *m, const names *rows, const uint64_t *keys) {
    for (uint32_t first = 0, end; first < rows->count; first = end) {
        uint64_t key = m->state.beings.at[rows->at[first]]->group;
        keyed_list members = {0};
        names places = {0};
        for (end = first; end < rows->count && m->state.beings.at[rows->at[end]]->group == key;
             end++) {
            PUSH(members, (keyed){keys[end], end, rows->at[end]});
            PUSH(places, m->state.beings.at[rows->at[end]]->row);
        }
        sort_keyed(&members);
        group *of = m->state.groups.at;
        while (of->key != key) of++;
        for (uint32_t i = 0; i < members.count; i++) {
            of->rows.at[places.at[i]] = members.at[i].who;
            m->state.beings.at[members.at[i].who]->row = places.at[i];
        }
        free(members.at);
        free(places.at);
    }
}

static void sort_rows(model *m, const shape *terms, const names *rows) {
    count_operation("a sort");
    uint64_t *keys = calloc(rows->count + 1, sizeof *keys);
    uint32_t spread = 1U << roll(m, 20), shift = roll(m, 44);
    for (uint32_t i = 0; i < rows->count; i++) keys[i] = (uint64_t)roll(m, spread) << shift;
    tempt_fate(m);
    weft_status status = weft_query_sort(m->world, terms->reading,
                                         &(weft_sort_desc){.keys = keys, .key_count = rows->count});
    if (!was_struck(m, status)) {
        OK(status);
        sort_model(m, rows, keys);
    }
    check_order(m);
    free(keys);
}

static void write_model(being *it, kind of, item fresh, bool enabled) {
    if (!among(it->has, of)) return;
    it->values[of] = fresh;
    it->changed |= BIT(of);
    if (among(ENABLEABLE, of)) it->off = enabled ? it->off & ~BIT(of) : it->off | BIT(of);
}

// Reads one of the query's components, and then writes it.
static void copy_rows(model *m, const shape *terms, const names *rows, kind of) {
    count_operation("copying arrays");
    size_t size = layouts[of].size;
    uint32_t count = rows->count;
    char *block = malloc(count * size + 256), *data = block + -(uintptr_t)block % 256;
    bool *enabled = calloc(count + 1, sizeof *enabled);
    item *fresh = calloc(count + 1, sizeof *fresh);
    weft_array array = {m->components[of], data, size, .enabled = enabled};
    OK(weft_query_read(m->world, terms->reading, &array, 1, count, NULL));
    for (uint32_t i = 0; i < count; i++) {
        const being *it = m->state.beings.at[rows->at[i]];
        CHECK(enabled[i] == among(it->has & ~it->off, of));
        CHECK(!among(it->has, of) || is_value(m, of, it->values[of], data + i * size));
        fresh[i] = (item){roll(m, 50), among(REFERRING, of) ? rows->at[roll(m, count)] : 0};
        encode(m, of, &fresh[i], data + i * size);
        enabled[i] = roll(m, 4);
    }
    if (!among(ENABLEABLE, of)) array.enabled = NULL;
    if (!among(SHARED, of)) {
        tempt_fate(m);
        weft_status status = weft_query_write(m->world, terms->reading, &array, 1, count);
        if (was_struck(m, status))
            count = 0;
        else
            OK(status);
        for (uint32_t i = 0; i < count; i++)
            write_model(m->state.beings.at[rows->at[i]], of, fresh[i], enabled[i]);
    }
    free(block);
    free(enabled);
    free(fresh);
}

void use_rows(model *m) {
    if (m->waiting.count > 0) flush(m);
    const shape *terms = &m->shapes[roll(m, SHAPES)];
    names rows = list_matches(m, terms);
    uint32_t n = roll(m, rows.count + 1);
    CHECK(
        is_entity(m, n < rows.count ? rows.at[n] : 0, weft_query_nth(m->world, terms->reading, n)));
    const clause *term = &terms->clauses[roll(m, terms->count + 1) % MOST_TERMS];
    if (term->role == WEFT_TERM_COLUMN && !among(TAGS | BUFFERS, term->kind))
        copy_rows(m, terms, &rows, term->kind);
    else
        sort_rows(m, terms, &rows);
    free(rows.at);
}
