// What holds after a step whose scatters, claims, births or deaths ran out of memory.
#include "stress/faults.h"

#include <weft/act.h>

enum { ROWS = WEFT_CHUNK_ROWS + 200, SEATS = 4, OWNERS = 3 };

// clang-format off
typedef struct { uint32_t rank, gifts, age; } Guest;
typedef struct { uint32_t item; } Bag; // a buffer, so that its owners are copied one by one
// clang-format on

typedef struct party {
    weft_component guest, bag;
    weft_entity guests[ROWS];
    uint32_t told; // the balance of the observers' calls
} party;

static void give_and_claim(weft_batch *batch) {
    const party *p = batch->user;
    weft_entity hosts[WEFT_CHUNK_ROWS];
    uint32_t seats[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < batch->count; i++) {
        hosts[i] = p->guests[1];
        seats[i] = i % SEATS;
    }
    (void)weft_batch_scatter(batch, 0, &(weft_scatter_desc){batch->count, hosts});
    (void)weft_batch_claim(batch, 1, &(weft_claim_desc){seats});
}

static void turn_over(weft_batch *batch) {
    bool dies[WEFT_CHUNK_ROWS], breeds[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < batch->count; i++) {
        dies[i] = i % 8 == 0;
        breeds[i] = i != 1;
    }
    (void)weft_batch_deaths(batch, 0, dies);
    uint32_t born = weft_batch_births(batch, 1, &(weft_births_desc){breeds});
    Guest *young = WEFT_NEWBORN(batch, Guest, 2);
    for (uint32_t i = 0; i < born; i++) young[i] = (Guest){WEFT_NO_RANK, .age = 1};
}

static void welcome(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity, (void)value;
    ((party *)user)->told++;
}

static void see_off(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity, (void)value;
    ((party *)user)->told--;
}

static weft_world *open_party(party *p, const weft_world_desc *desc) {
    weft_world *world = weft_world_create(desc);
    p->guest = WEFT_COMPONENT(world, Guest, .on_add = welcome, .on_remove = see_off, .user = p,
                              .fields = {WEFT_FIELD(Guest, rank, WEFT_U32),
                                         WEFT_FIELD(Guest, gifts, WEFT_U32),
                                         WEFT_FIELD(Guest, age, WEFT_U32)});
    p->bag = WEFT_COMPONENT(world, Bag, .kind = WEFT_KIND_BUFFER);
    weft_value guest = {p->guest, &(Guest){WEFT_NO_RANK}};
    OK(weft_spawn(world, &(weft_spawn_desc){ROWS, .with = {guest}}, p->guests));
    for (uint32_t i = ROWS - OWNERS; i < ROWS; i++)
        OK(weft_set(world, p->guests[i], p->bag, (Bag[9]){{0}}, sizeof(Bag[9])));
    weft_system_desc giving = {.terms = {WEFT_SCATTER(WEFT_COMBINE_ADD, p->guest, Guest, gifts),
                                         WEFT_CLAIM(p->guest, Guest, rank)},
                               .each = give_and_claim,
                               .user = p};
    weft_system_desc turning = {.terms = {WEFT_DEATHS, WEFT_BIRTHS, WEFT_READ(p->guest)},
                                .each = turn_over};
    CHECK(weft_system_add(world, &giving).id && weft_system_add(world, &turning).id);
    return world;
}

// The scatter and the claims each took effect whole or not at all.
static void check_party(weft_world *world, const party *p, bool whole) {
    uint32_t ranked = 0, alive = 0;
    for (uint32_t i = 0; i < ROWS; i++) {
        const Guest *guest = weft_peek(world, p->guests[i], p->guest);
        CHECK(guest || i % 8 == 0 || i == ROWS - OWNERS);
        alive += guest != NULL;
        ranked += guest && guest->rank != WEFT_NO_RANK;
    }
    uint32_t gifts = ((const Guest *)weft_peek(world, p->guests[1], p->guest))->gifts;
    CHECK((gifts == ROWS || (gifts == 0 && !whole)) &&
          (ranked == alive || (ranked == 0 && !whole)));
    CHECK(p->told == weft_world_inspect(world).entities);
    CHECK(!whole || p->told == alive + ROWS - 3);
    check_valid(world);
}

static bool attempt(trial *it, void *mode) {
    static party p;
    p.told = 0;
    weft_mode chosen = *(weft_mode *)mode;
    weft_world_desc desc = trial_world(it, chosen == WEFT_MODE_EAGER ? 3 : 1, chosen);
    weft_world *world = open_party(&p, &desc);
    trial_arm(it, NULL);
    weft_status status = weft_step(world, 1);
    bool struck = trial_disarm(it);
    CHECK(status == WEFT_OK || (struck && status == WEFT_ERROR_MEMORY && it->log.count > 0));
    check_party(world, &p, status == WEFT_OK);
    OK(weft_step(world, 1));
    CHECK(p.told == weft_world_inspect(world).entities);
    check_valid(world);
    weft_world_destroy(world);
    return struck;
}

void fail_in_acts(uint64_t seed) {
    (void)seed;
    try_every_fault("serial acts", attempt, &(weft_mode){WEFT_MODE_SERIAL});
    try_every_fault("parallel acts", attempt, &(weft_mode){WEFT_MODE_EAGER});
}
