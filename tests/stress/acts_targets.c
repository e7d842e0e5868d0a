// Scatters and claims of random shapes, against a plain loop and a sort.
#include "stress/acts.h"

#include <weft/lattice.h>

enum { MOST_ROWS = 5000, STEPS = 2, LONGEST_CALL = 2500 };

// clang-format off
typedef struct { uint32_t number; } Actor;
typedef struct { uint8_t u8; int8_t i8; uint16_t u16; int16_t i16[2]; uint32_t u32; int32_t i32;
                 float f32; uint64_t u64; int64_t i64; double f64; } Store;
typedef struct { uint32_t spare, rank[2]; } Ticket;
// clang-format on

static const weft_field STORE_FIELDS[] = {
    WEFT_FIELD(Store, u8, WEFT_U8),   WEFT_FIELD(Store, i8, WEFT_I8),
    WEFT_FIELD(Store, u16, WEFT_U16), WEFT_FIELD(Store, i16, WEFT_I16),
    WEFT_FIELD(Store, u32, WEFT_U32), WEFT_FIELD(Store, i32, WEFT_I32),
    WEFT_FIELD(Store, f32, WEFT_F32), WEFT_FIELD(Store, u64, WEFT_U64),
    WEFT_FIELD(Store, i64, WEFT_I64), WEFT_FIELD(Store, f64, WEFT_F64)};
enum { STORE_FIELD_COUNT = sizeof STORE_FIELDS / sizeof *STORE_FIELDS };

typedef struct scene {
    venue at;
    uint64_t random, seed;
    weft_component actor, other;
    bool split; // `other` is
    uint32_t rows, targets;
    weft_entity actors[MOST_ROWS], entities[MOST_ROWS];

    weft_scalar scalar;
    weft_combine combine;
    size_t offset;
    bool into_cells, into_lattice, ones; // a lattice's cells are cells too
    uint64_t cells[MOST_ROWS];

    uint32_t priorities; // how many differ
    bool by_entity, own_ties;
} scene;

static uint32_t roll(scene *s, uint32_t bound) {
    return stress_below(&s->random, bound);
}

static bool is_on(const scene *s, uint32_t actor) {
    return mix(s->seed, actor / 3) % 8 != 0;
}

// The actors lie in the order of their numbers, in two groups.
static scene *open_scene(uint64_t seed, uint32_t number, weft_component_desc other, bool together) {
    scene *s = calloc(1, sizeof *s);
    CHECK(s);
    s->random = s->seed = seed;
    venue_open(&s->at, number);
    weft_world *world = s->at.world;
    s->actor = WEFT_COMPONENT(world, Actor, .enableable = true);
    s->split = roll(s, 3) == 0;
    other.kind = s->split ? WEFT_KIND_SPLIT : WEFT_KIND_PLAIN;
    s->other = weft_component_add(world, &other);
    weft_component late = WEFT_TAG(world, Late);
    s->rows = 1 + roll(s, roll(s, 4) ? MOST_ROWS : 40);
    s->targets = 1 + roll(s, roll(s, 2) ? MOST_ROWS : 12);
    for (uint32_t i = 0; i < s->rows; i++) {
        weft_value values[] = {{s->actor, &(Actor){i}}, {together ? s->other : s->actor}, {late}};
        if (!together) values[1] = values[0];
        s->actors[i] = weft_create(world, values, i < s->rows / 3 ? 2 : 3);
        OK(weft_enable(world, s->actors[i], s->actor, is_on(s, i)));
    }
    return s;
}

// clang-format off
#define EACH_SCALAR(X)                                                                             \
    X(WEFT_U8, uint8_t, uint8_t) X(WEFT_I8, int8_t, uint8_t) X(WEFT_U16, uint16_t, uint16_t)       \
    X(WEFT_I16, int16_t, uint16_t) X(WEFT_U32, uint32_t, uint32_t) X(WEFT_I32, int32_t, uint32_t)  \
    X(WEFT_U64, uint64_t, uint64_t) X(WEFT_I64, int64_t, uint64_t) X(WEFT_F32, float, float)       \
    X(WEFT_F64, double, double)
// clang-format on

// Floats span many magnitudes, so that the order of a sum shows.
static uint64_t value_of(const scene *s, uint64_t bits) {
    double real = s->ones ? 1 : (double)(int32_t)bits / (double)(1ULL << (bits >> 59));
    uint64_t value = s->ones ? 1 : bits;
    if (s->scalar == WEFT_F32) memcpy(&value, &(float){(float)real}, sizeof(float));
    if (s->scalar == WEFT_F64) memcpy(&value, &real, sizeof real);
    return value;
}

static void combine_plainly(const scene *s, uint64_t *held, uint64_t value) {
    if (s->combine == WEFT_COMBINE_OR) *held |= value;
#define COMBINE(constant, type, summed)                                                            \
    if (s->scalar == (constant)) {                                                                 \
        type a, b;                                                                                 \
        memcpy(&a, held, sizeof a);                                                                \
        memcpy(&b, &value, sizeof b);                                                              \
        if (s->combine == WEFT_COMBINE_ADD) a = (type)((summed)a + (summed)b);                     \
        if (s->combine == WEFT_COMBINE_MIN && b < a) a = b;                                        \
        if (s->combine == WEFT_COMBINE_MAX && b > a) a = b;                                        \
        memcpy(held, &a, sizeof a);                                                                \
    }
    EACH_SCALAR(COMBINE)
}

static uint32_t items_of(const scene *s, uint32_t actor) {
    return actor == s->rows / 2 ? LONGEST_CALL : (uint32_t)(mix(s->seed, actor) % 4);
}

// Equal to the count of targets for an item that is left out.
static uint32_t target_of(const scene *s, uint64_t bits) {
    return (uint32_t)(bits >> 20) % (s->targets + 1);
}

static void scatter_rows(weft_batch *batch) {
    const scene *s = batch->user;
    const Actor *actors = WEFT_CONST_COLUMN(batch, Actor, 0);
    struct item {
        weft_entity entity;
        uint64_t value;
        uint32_t cell;
    } items[LONGEST_CALL];
    for (uint32_t row = 0; row < batch->count; row++) {
        if (!row_is_on(batch, row)) continue;
        uint32_t count = items_of(s, actors[row].number);
        for (uint32_t k = 0; k < count; k++) {
            uint64_t bits = mix(mix(batch->step, actors[row].number), k);
            uint32_t target = target_of(s, bits);
            bool none = target == s->targets;
            items[k] = (struct item){none ? WEFT_NO_ENTITY : s->entities[target], value_of(s, bits),
                                     none ? WEFT_NO_CELL : target};
        }
        OK(weft_batch_scatter(batch, 1,
                              &(weft_scatter_desc){count, s->into_cells ? NULL : &items->entity,
                                                   s->into_cells ? &items->cell : NULL,
                                                   s->ones ? NULL : &items->value, 0, sizeof *items,
                                                   sizeof *items}));
    }
}

static void scatter_in_a_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){scatter_rows}));
}

// Of the targets, each seventh is dead and each eleventh lacks the component.
static void add_scatter(scene *s, bool afresh) {
    weft_world *world = s->at.world;
    for (uint32_t i = 0; i < s->targets; i++)
        s->entities[i] = weft_create(world, &(weft_value){s->other}, i % 11 != 10);
    for (uint32_t i = 6; i < s->targets; i += 7) OK(weft_destroy(world, s->entities[i]));
    weft_term term = WEFT_SCATTER(s->combine, s->other, Store, u8);
    term.size = s->offset;
    if (s->into_cells) term = WEFT_SCATTER_ARRAY(s->combine, s->cells, s->targets, s->scalar);
    if (s->into_lattice) {
        OK(weft_lattice_set(world, s->other, &(weft_lattice_desc){{s->targets}}));
        term = WEFT_SCATTER_LATTICE(s->combine, s->other, Store, u8);
        term.size = s->offset;
    }
    weft_system_desc desc = {"scatter",
                             {WEFT_READ(s->actor), afresh ? WEFT_AFRESH(term) : term},
                             .each = scatter_rows,
                             .user = s};
    if (roll(s, 4) == 0)
        desc.terms[2] = s->into_lattice ? WEFT_READ_LATTICE(s->other)
                        : s->into_cells ? WEFT_READ_MEMORY(s->cells)
                                        : WEFT_READ_LOOKUP(s->other);
    vary_system(&s->random, &desc, scatter_in_a_pass);
    CHECK(weft_system_add(world, &desc).id);
}

static void check_targets(const scene *s, const uint64_t *expected) {
    size_t size = WEFT_SCALAR_SIZE(s->scalar);
    for (uint32_t i = 0; i < s->targets; i++) {
        Store found;
        weft_cells cells;
        if (s->into_lattice) {
            OK(weft_lattice_open(s->at.world, s->other, sizeof found, false, &cells));
            CHECK(memcmp((const char *)cells.values + i * sizeof found + s->offset, &expected[i],
                         size) == 0);
        } else if (s->into_cells) {
            CHECK(memcmp((const char *)s->cells + i * size, &expected[i], size) == 0);
        } else if (weft_has(s->at.world, s->entities[i], s->other)) {
            OK(weft_get(s->at.world, s->entities[i], s->other, &found, sizeof found));
            CHECK(memcmp((const char *)&found + s->offset, &expected[i], size) == 0);
        }
    }
}

static uint64_t play_scatter(uint64_t seed, uint32_t number) {
    weft_component_desc store = {"Store", sizeof(Store), .field_list = STORE_FIELDS,
                                 .field_count = STORE_FIELD_COUNT};
    scene *s = open_scene(seed, number, store, false);
    weft_field field = STORE_FIELDS[roll(s, STORE_FIELD_COUNT)];
    s->scalar = field.scalar;
    s->offset = field.offset + (field.count - 1) * WEFT_SCALAR_SIZE(field.scalar);
    s->combine = (weft_combine)roll(s, field.scalar >= WEFT_F32 ? 3 : 4);
    if (field.scalar >= WEFT_F32 && roll(s, 2)) s->combine = WEFT_COMBINE_ADD;
    s->into_cells = roll(s, 2);
    s->into_lattice = s->into_cells && !s->split && roll(s, 3);
    s->ones = roll(s, 6) == 0;
    bool afresh = roll(s, 3) == 0 && (!s->into_cells || s->combine == WEFT_COMBINE_ADD);
    add_scatter(s, afresh);
    uint64_t *expected = calloc(s->targets + 1, sizeof *expected), digest = 0;
    CHECK(expected);
    for (uint32_t step = 1; step <= STEPS; step++) {
        digest = mix(digest, venue_step(&s->at));
        if (afresh) memset(expected, 0, s->targets * sizeof *expected);
        for (uint32_t actor = 0; actor < s->rows; actor++)
            for (uint32_t k = 0; is_on(s, actor) && k < items_of(s, actor); k++) {
                uint64_t bits = mix(mix(step, actor), k);
                combine_plainly(s, &expected[target_of(s, bits)], value_of(s, bits));
            }
        check_targets(s, expected);
    }
    venue_close(&s->at);
    free(expected);
    free(s);
    return digest;
}

void scatter_round(uint64_t seed) {
    on_every_venue(seed, play_scatter);
}

typedef struct claim {
    uint64_t target, priority, tie, actor; // compared in this order
} claim;

static claim claim_of(const scene *s, uint64_t step, uint32_t actor) {
    uint64_t bits = mix(mix(s->seed, step), actor);
    return (claim){target_of(s, bits), (uint32_t)bits % s->priorities,
                   s->own_ties ? bits >> 62 << 62 : s->actors[actor].id, actor};
}

static void claim_rows(weft_batch *batch) {
    const scene *s = batch->user;
    const Actor *actors = WEFT_CONST_COLUMN(batch, Actor, 0);
    uint32_t cells[WEFT_CHUNK_ROWS], priorities[WEFT_CHUNK_ROWS];
    weft_entity entities[WEFT_CHUNK_ROWS];
    uint64_t ties[WEFT_CHUNK_ROWS];
    for (uint32_t row = 0; row < batch->count; row++) {
        claim made = claim_of(s, batch->step, actors[row].number);
        cells[row] = made.target == s->targets ? WEFT_NO_CELL : (uint32_t)made.target;
        entities[row].id = (s->targets - made.target) << 40;
        priorities[row] = (uint32_t)made.priority;
        ties[row] = made.tie;
    }
    OK(weft_batch_claim(
        batch, 1,
        &(weft_claim_desc){s->by_entity ? NULL : cells, s->by_entity ? entities : NULL,
                           s->priorities > 1 ? priorities : NULL, s->own_ties ? ties : NULL}));
}

static void claim_in_a_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){claim_rows}));
}

static int by_rank(const void *a, const void *b) {
    const uint64_t *x = a, *y = b;
    for (size_t i = 0; i < sizeof(claim) / sizeof *x; i++)
        if (x[i] != y[i]) return x[i] < y[i] ? -1 : 1;
    return 0;
}

static void check_ranks(const scene *s, uint64_t step) {
    static claim claims[MOST_ROWS];
    uint32_t count = 0;
    Ticket found;
    for (uint32_t actor = 0; actor < s->rows; actor++) {
        if (is_on(s, actor)) claims[count++] = claim_of(s, step, actor);
        OK(weft_get(s->at.world, s->actors[actor], s->other, &found, sizeof found));
        CHECK(found.spare == 0 && (is_on(s, actor) || found.rank[0] + found.rank[1] == 0));
    }
    qsort(claims, count, sizeof *claims, by_rank);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && claims[end].target == claims[first].target) end++;
        bool none = claims[first].target == s->targets;
        for (uint32_t i = first; i < end; i++) {
            OK(weft_get(s->at.world, s->actors[claims[i].actor], s->other, &found, sizeof found));
            CHECK(found.rank[0] == (none ? WEFT_NO_RANK : i - first));
            CHECK(found.rank[1] == (none ? 0 : end - first));
        }
    }
}

static uint64_t play_claims(uint64_t seed, uint32_t number) {
    weft_component_desc ticket = {
        "Ticket", sizeof(Ticket),
        .fields = {WEFT_FIELD(Ticket, spare, WEFT_U32), WEFT_FIELD(Ticket, rank, WEFT_U32)}};
    scene *s = open_scene(seed, number, ticket, true);
    s->priorities = roll(s, 2) ? 1 + roll(s, 3) : UINT32_MAX;
    s->by_entity = roll(s, 2);
    s->own_ties = roll(s, 2);
    weft_system_desc desc = {"claim",
                             {WEFT_READ(s->actor), WEFT_CLAIM(s->other, Ticket, rank)},
                             .each = claim_rows,
                             .user = s};
    vary_system(&s->random, &desc, claim_in_a_pass);
    CHECK(weft_system_add(s->at.world, &desc).id);
    uint64_t digest = 0;
    for (uint32_t step = 1; step <= STEPS; step++) {
        digest = mix(digest, venue_step(&s->at));
        check_ranks(s, step);
    }
    venue_close(&s->at);
    free(s);
    return digest;
}

void claim_round(uint64_t seed) {
    on_every_venue(seed, play_claims);
}
