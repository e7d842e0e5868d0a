// A copy of a component that is kept through a change filter and on_remove always equals the world.
#include "schedule/modes.h"

enum { SLOTS = 2 * WEFT_CHUNK_ROWS + 200, STEPS = 120 };

// By the index in an entity's id.
static struct {
    weft_entity entity;
    float x;
} mirror[2 * SLOTS];

static weft_entity slots[SLOTS];
static weft_component asleep;
static uint64_t random_state;
static uint32_t chosen; // the slot that the systems change in this step
static _Atomic uint32_t copied;

static uint32_t roll(uint32_t bound) {
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(random_state >> 33) % bound;
}

static void copy_to_mirror(weft_batch *batch) {
    const Position *places = WEFT_CONST_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        mirror[(uint32_t)batch->entities[i].id].entity = batch->entities[i];
        mirror[(uint32_t)batch->entities[i].id].x = places[i].x;
    }
    copied += batch->count;
}

static void erase_from_mirror(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)in, (void)value, (void)user;
    mirror[(uint32_t)entity.id].entity = WEFT_NO_ENTITY;
}

static void change_from_a_system(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++) {
        if (batch->entities[i].id != slots[chosen].id) continue;
        if (batch->step % 3 == 0) WEFT_COLUMN(batch, Position, 0)[i].x += 1;
        if (batch->step % 3 == 1)
            OK(weft_batch_enable(batch, 1, i, !weft_batch_enabled(batch, 1, i)));
        if (batch->step % 3 == 2)
            OK(weft_defer_enable(batch->commands, batch->entities[i], asleep,
                                 !weft_batch_enabled(batch, 2, i)));
    }
}

static weft_entity create(void) {
    weft_entity entity =
        WEFT_CREATE(world, {position, &(Position){(float)roll(1000)}}, {health}, {asleep});
    OK(weft_enable(world, entity, asleep, false));
    return entity;
}

static void toggle(weft_entity entity, weft_component component) {
    OK(weft_has(world, entity, component) ? weft_remove(world, entity, component)
                                          : weft_add(world, entity, component));
}

// A few slots of each chunk, so that changes meet, and so that most steps move no row.
static uint32_t pick_slot(void) {
    return roll(3) * WEFT_CHUNK_ROWS + roll(2);
}

static void change_directly(void) {
    weft_entity *slot = &slots[pick_slot()], entity = *slot;
    uint32_t choice = roll(40);
    if (choice == 0) {
        OK(weft_destroy(world, entity));
        *slot = create();
    } else if (choice < 4) {
        toggle(entity, choice == 1 ? position : choice == 2 ? WEFT_DISABLED : frozen);
    } else if (choice < 20) {
        weft_component bit = choice % 2 ? health : asleep;
        OK(weft_enable(world, entity, bit, !weft_enabled(world, entity, bit)));
    } else if (weft_has(world, entity, position)) {
        ((Position *)weft_edit(world, entity, position))->x = (float)roll(1000);
    }
}

static void check_mirror(void) {
    uint32_t known = 0;
    for (uint32_t i = 0; i < SLOTS; i++) {
        weft_entity entity = slots[i];
        bool mirrored = mirror[(uint32_t)entity.id].entity.id == entity.id;
        bool has = weft_has(world, entity, position);
        known += mirrored;
        CHECK(has || !mirrored);
        if (has && weft_enabled(world, entity, health) && !weft_enabled(world, entity, asleep) &&
            !weft_has(world, entity, WEFT_DISABLED))
            CHECK(mirrored && mirror[(uint32_t)entity.id].x == x_of(entity));
    }
    for (uint32_t i = 0; i < COUNT_OF(mirror); i++) known -= mirror[i].entity.id != 0;
    CHECK(known == 0);
}

static void keep_a_mirror(uint32_t batch_rows, uint32_t every) {
    static uint32_t copied_before[2];
    memset(mirror, 0, sizeof mirror);
    random_state = every;
    copied = 0;
    asleep = WEFT_TAG(world, Asleep, .enableable = true);
    observe(position, NULL, erase_from_mirror);
    for (uint32_t i = 0; i < SLOTS; i++) slots[i] = create();
    SYSTEM(.terms = {WEFT_IF_FETCHED(WEFT_WRITE(position)), WEFT_EVEN_DISABLED(WEFT_WRITE(health)),
                     WEFT_EVEN_DISABLED(WEFT_WITH(asleep))},
           .each = change_from_a_system, .batch_rows = batch_rows);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position)), WEFT_WITH(health), WEFT_NOT_ENABLED(asleep),
                     WEFT_WRITE_MEMORY(mirror)},
           .each = copy_to_mirror, .batch_rows = batch_rows, .every = every,
           .phase = WEFT_PHASE_LATE);
    for (uint32_t step = 1; step <= STEPS * every; step++) {
        if (roll(every) == 0) change_directly();
        chosen = pick_slot();
        STEP();
        if (step % every == 0) check_mirror();
    }
    // The filter passed over much, and over the same in every mode.
    uint32_t *before = &copied_before[every > 1];
    CHECK(copied < STEPS * SLOTS * 3 / 4 && (*before == 0 || *before == copied));
    *before = copied;
}

MODE_TEST(mirror, equals_the_world_after_every_step) {
    keep_a_mirror(0, 1);
}

MODE_TEST(mirror, equals_it_whenever_a_sleeping_system_has_run) {
    keep_a_mirror(300, 2);
}
