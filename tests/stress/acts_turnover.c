// Births and deaths by batch, against a list of who should be alive.
//
// Each being has a name, from which follows all that it does in a step. Two systems kill and breed
// in one phase. Some beings own memory, have children in the hierarchy or are switched off. Only
// the last venue has observers, so the hashes also show that those change nothing.
#include "stress/acts.h"

enum { MOST_BEINGS = 1 << 16, STEPS = 6, SYSTEMS = 2 };

// clang-format off
typedef struct { uint64_t name; } Name;
typedef struct { weft_entity self; uint16_t gene; uint8_t marks[3]; } Body; // split, enableable
typedef struct { uint32_t side; } Side;                                     // shared
typedef struct { uint64_t *gene; } Owned;
// clang-format on

typedef struct being {
    uint64_t name;
    weft_entity entity; // null for a newborn, until it has been found
    weft_entity toy;    // its child in the hierarchy, which dies with it
    uint16_t gene;
    bool off, owns, has_toy;
} being;

typedef struct actor {
    struct herd *herd;
    uint32_t number;
} actor;

typedef struct herd {
    venue at;
    uint64_t random;
    weft_component name, body, side, owned;
    weft_entity prefab;
    uint32_t death_rate[SYSTEMS], birth_rate[SYSTEMS]; // in 256ths
    actor actors[SYSTEMS];
    _Atomic int64_t owned_values;
    uint64_t observed; // the sum of the names of those that observers think alive
    being beings[MOST_BEINGS], next[MOST_BEINGS];
    uint32_t count;
} herd;

enum { PREFAB_GENE = 77 };

static uint32_t roll(herd *h, uint32_t bound) {
    return stress_below(&h->random, bound);
}

static bool dies(const herd *h, uint32_t system, uint64_t step, uint64_t name) {
    return mix(name, step * 8 + system) % 256 < h->death_rate[system];
}

// System 0 gives one copy. System 1 gives up to two, and now and then one of the prefab too.
static uint32_t copies(const herd *h, uint32_t system, uint64_t step, uint64_t name) {
    uint64_t bits = mix(name, step * 8 + 2 + system);
    return bits % 256 < h->birth_rate[system] ? 1 + (system & bits >> 63) : 0;
}

static bool adopts(const herd *h, uint64_t step, uint64_t name) {
    return mix(name, step * 8 + 4) % 1024 < h->birth_rate[1];
}

static uint64_t child_name(uint64_t parent, uint64_t step, uint32_t which) {
    return mix(parent, step * 8 + 5 + ((uint64_t)which << 32));
}

static void adopt(weft_batch *batch, const herd *h, const Name *names) {
    uint64_t chosen[WEFT_CHUNK_ROWS];
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->count; row++)
        if (row_is_on(batch, row) && adopts(h, batch->step, names[row].name))
            chosen[count++] = child_name(names[row].name, batch->step, 3);
    CHECK(weft_batch_births(batch, 3, &(weft_births_desc){.count = count, .prefab = h->prefab}) ==
          count);
    Name *born = WEFT_NEWBORN(batch, Name, 4);
    for (uint32_t i = 0; i < count; i++) born[i].name = chosen[i];
}

static void act(weft_batch *batch) {
    const herd *h = ((const actor *)batch->user)->herd;
    uint32_t system = ((const actor *)batch->user)->number, count = 0;
    const Name *names = WEFT_CONST_COLUMN(batch, Name, 0);
    bool dead[WEFT_CHUNK_ROWS], breeds[WEFT_CHUNK_ROWS];
    uint32_t parents[2 * WEFT_CHUNK_ROWS], which[2 * WEFT_CHUNK_ROWS];
    for (uint32_t row = 0; row < batch->count; row++) {
        uint32_t wanted = copies(h, system, batch->step, names[row].name);
        dead[row] = dies(h, system, batch->step, names[row].name);
        breeds[row] = wanted > 0;
        for (uint32_t k = 0; k < wanted && row_is_on(batch, row); k++, count++) {
            parents[count] = row;
            which[count] = system + k;
        }
    }
    if (system == 0) OK(weft_batch_deaths(batch, 2, dead));
    weft_births_desc births = {.count = count, .parents = parents};
    CHECK(weft_batch_births(batch, 3, system ? &births : &(weft_births_desc){breeds}) == count);
    Name *born = WEFT_NEWBORN(batch, Name, 0);
    for (uint32_t i = 0; i < count; i++)
        born[i].name = child_name(born[i].name, batch->step, which[i]);
    if (system == 0) return;
    adopt(batch, h, names);
    OK(weft_batch_deaths(batch, 2, dead));
}

static void act_in_a_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){act}));
}

// Moves rows about after the others have acted.
static void meddle(weft_batch *batch) {
    const herd *h = batch->user;
    for (uint32_t i = 0; i < h->count; i += 5)
        OK(WEFT_SET(batch->world, h->beings[i].entity, h->side, &(Side){batch->step % 2}));
}

static bool copy_owned(void *to, const void *from, void *user) {
    uint64_t *gene = ((Owned *)to)->gene = malloc(sizeof *gene);
    CHECK(gene);
    *gene = *((const Owned *)from)->gene;
    ((herd *)user)->owned_values++;
    return true;
}

static void destroy_owned(void *value, void *user) {
    free(((Owned *)value)->gene);
    ((herd *)user)->owned_values--;
}

static void note_birth(weft_world *world, weft_entity entity, const void *value, void *user) {
    CHECK(weft_peek(world, entity, ((herd *)user)->name) == value);
    ((herd *)user)->observed += ((const Name *)value)->name;
}

static void note_death(weft_world *world, weft_entity entity, const void *value, void *user) {
    CHECK(weft_peek(world, entity, ((herd *)user)->name) == value);
    ((herd *)user)->observed -= ((const Name *)value)->name;
}

static void set_up(herd *h, bool observed) {
    weft_world *world = h->at.world;
    h->name = WEFT_COMPONENT(world, Name, .on_add = observed ? note_birth : NULL,
                             .on_remove = observed ? note_death : NULL, .user = h);
    h->body = WEFT_COMPONENT(world, Body, .kind = WEFT_KIND_SPLIT, .enableable = true,
                             .fields = {WEFT_FIELD(Body, self, WEFT_ENTITY),
                                        WEFT_FIELD(Body, gene, WEFT_U16),
                                        WEFT_FIELD(Body, marks, WEFT_U8)});
    h->side = WEFT_COMPONENT(world, Side, .kind = WEFT_KIND_SHARED);
    h->owned = WEFT_COMPONENT(world, Owned, .hooks = {.copy = copy_owned, .destroy = destroy_owned},
                              .user = h);
    for (uint32_t i = 0; i < SYSTEMS; i++) {
        // Only the second passes over those that are switched off.
        weft_term body = i ? WEFT_WITH(h->body) : WEFT_EVEN_DISABLED(WEFT_WITH(h->body));
        h->actors[i] = (actor){h, i};
        weft_system_desc desc = {
            .terms = {WEFT_READ(h->name), body, WEFT_DEATHS, WEFT_BIRTHS, WEFT_BORN_WITH(h->name)},
            .each = act,
            .user = &h->actors[i]};
        vary_system(&h->random, &desc, act_in_a_pass);
        CHECK(weft_system_add(world, &desc).id);
        if (roll(h, 10) == 0)
            CHECK(weft_system_add(world, &(weft_system_desc){.exclusive = meddle, .user = h}).id);
    }
}

static void populate(herd *h) {
    weft_world *world = h->at.world;
    h->prefab = WEFT_CREATE(world, {WEFT_PREFAB}, {h->side}, {h->body});
    OK(WEFT_SET(world, h->prefab, h->body, &(Body){h->prefab, PREFAB_GENE}));
    h->count = roll(h, roll(h, 3) ? 3500 : 50);
    uint32_t sides = 1 + roll(h, 2), odd = roll(h, 2) ? 16 : UINT32_MAX;
    for (being *it = h->beings; it < h->beings + h->count; it++) {
        *it = (being){stress_random(&h->random), .gene = (uint16_t)roll(h, 1 << 16)};
        it->off = roll(h, 8) == 0;
        it->owns = roll(h, odd) == 0;
        it->has_toy = roll(h, odd) == 0;
        weft_value values[] = {{h->name, &it->name},
                               {h->side, &(Side){roll(h, sides)}},
                               {h->body},
                               {h->owned, &(Owned){&(uint64_t){it->gene}}}};
        it->entity = weft_create(world, values, 3 + it->owns);
        OK(WEFT_SET(world, it->entity, h->body, &(Body){it->entity, it->gene}));
        OK(weft_enable(world, it->entity, h->body, !it->off));
        if (it->has_toy)
            OK(weft_spawn(world, &(weft_spawn_desc){1, .parent = it->entity}, &it->toy));
    }
}

static int by_name(const void *a, const void *b) {
    uint64_t x = ((const being *)a)->name, y = ((const being *)b)->name;
    return (x > y) - (x < y);
}

// Makes the list follow a step that the world has taken.
static void follow(herd *h, uint64_t step) {
    uint32_t count = 0;
    for (const being *it = h->beings; it < h->beings + h->count; it++) {
        bool dead = false;
        CHECK(count + 5 < MOST_BEINGS);
        for (uint32_t system = 0; system < (it->off ? 1U : SYSTEMS); system++) {
            dead |= dies(h, system, step, it->name);
            for (uint32_t k = 0; k < copies(h, system, step, it->name); k++) {
                being *child = &h->next[count++];
                *child = *it;
                child->name = child_name(it->name, step, system + k);
                child->entity = child->toy = WEFT_NO_ENTITY;
            }
        }
        if (!it->off && adopts(h, step, it->name))
            h->next[count++] = (being){child_name(it->name, step, 3), .gene = PREFAB_GENE};
        CHECK(weft_alive(h->at.world, it->entity) == !dead);
        CHECK(!it->has_toy || weft_alive(h->at.world, it->toy) == !dead);
        if (!dead) h->next[count++] = *it;
    }
    memcpy(h->beings, h->next, count * sizeof(being));
    qsort(h->beings, h->count = count, sizeof(being), by_name);
}

static void check_being(herd *h, weft_entity entity, uint64_t name) {
    weft_world *world = h->at.world;
    being *it = bsearch(&(being){name}, h->beings, h->count, sizeof *it, by_name);
    CHECK(it && (!it->entity.id || it->entity.id == entity.id));
    it->entity = entity;
    Body body;
    OK(weft_get(world, entity, h->body, &body, sizeof body));
    CHECK(body.self.id == entity.id && body.gene == it->gene);
    CHECK(weft_enabled(world, entity, h->body) == !it->off && weft_has(world, entity, h->side));
    const Owned *owned = weft_peek(world, entity, h->owned);
    CHECK(it->owns ? owned && *owned->gene == it->gene : !owned);
    CHECK(weft_list_children(world, entity, &it->toy, 1) == it->has_toy);
}

static void check_herd(herd *h, weft_query named, bool observed) {
    for (weft_iter it = weft_query_iter(h->at.world, named); weft_iter_next(&it);)
        for (uint32_t row = 0; row < it.batch.count; row++)
            check_being(h, it.batch.entities[row], WEFT_CONST_COLUMN(&it.batch, Name, 0)[row].name);
    uint64_t names = 0, entities = 1;
    int64_t owners = 0;
    for (const being *it = h->beings; it < h->beings + h->count; it++) {
        CHECK(it->entity.id);
        names += it->name;
        owners += it->owns;
        entities += 1U + it->has_toy;
    }
    CHECK(weft_world_inspect(h->at.world).entities == entities && h->owned_values == owners);
    CHECK(!observed || h->observed == names);
}

static uint64_t play(uint64_t seed, uint32_t number) {
    herd *h = calloc(1, sizeof *h);
    CHECK(h);
    h->random = seed;
    bool observed = number == VENUES - 1;
    venue_open(&h->at, number);
    set_up(h, observed);
    populate(h);
    weft_query named = weft_query_create(h->at.world, &(weft_query_desc){{WEFT_READ(h->name)}});
    uint64_t digest = 0;
    for (uint32_t step = 1; step <= STEPS; step++) {
        for (uint32_t i = 0; i < SYSTEMS; i++) {
            h->death_rate[i] = roll(h, 20) ? roll(h, 1U << roll(h, 9)) : 256;
            h->birth_rate[i] = h->count < 4000 ? roll(h, 1U << roll(h, 9)) : 1;
        }
        digest = mix(digest, venue_step(&h->at));
        follow(h, step);
        check_herd(h, named, observed);
        if (roll(h, 8) == 0) OK(weft_world_shrink(h->at.world));
    }
    venue_close(&h->at);
    CHECK(h->owned_values == 0 && h->observed == 0);
    free(h);
    return digest;
}

void turnover_round(uint64_t seed) {
    on_every_venue(seed, play);
}
