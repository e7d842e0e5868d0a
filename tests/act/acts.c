// What scatters, claims, births and deaths promise besides their results, which tests/stress/acts.c
// checks: when they show, what they wake, and how they meet commands, observers and rollback.
#include "store/table.h" // first, since the fixture has a global `world`

#include "schedule/modes.h"
#include "support/validate.h"

#include <math.h>
#include <weft/act.h>

enum { ROWS = 3 * WEFT_CHUNK_ROWS };

// clang-format off
typedef struct { uint32_t rank, seen; } Ticket;
typedef struct { float sum; } Damage;
// clang-format on

static weft_entity entities[ROWS];
static weft_component ticket;

static void spawn_with_tickets(void) {
    ticket = WEFT_COMPONENT(
        world, Ticket,
        .fields = {WEFT_FIELD(Ticket, rank, WEFT_U32), WEFT_FIELD(Ticket, seen, WEFT_U32)});
    spawn_numbered(entities, ROWS, (weft_value){ticket});
}

static Ticket ticket_of(uint32_t i) {
    return *(const Ticket *)weft_peek(world, entities[i], ticket);
}

static void add_one_to_the_last(weft_batch *batch) {
    const Ticket *own = WEFT_CONST_COLUMN(batch, Ticket, 0);
    CHECK(own[batch->count - 1].rank == 0);
    for (uint32_t i = 0; i < batch->count; i++)
        OK(weft_batch_scatter(batch, 1, &(weft_scatter_desc){1, &entities[ROWS - 1]}));
}

static void copy_rank(weft_batch *batch) {
    Ticket *tickets = WEFT_COLUMN(batch, Ticket, 0);
    for (uint32_t i = 0; i < batch->count; i++) tickets[i].seen = tickets[i].rank;
}

MODE_TEST(scatter, a_system_sees_its_targets_as_they_were_and_the_next_sees_the_sums) {
    spawn_with_tickets();
    SYSTEM(.terms = {WEFT_READ(ticket), WEFT_SCATTER(WEFT_COMBINE_ADD, ticket, Ticket, rank)},
           .each = add_one_to_the_last);
    SYSTEM(.terms = {WEFT_WRITE(ticket)}, .each = copy_rank);
    STEP();
    CHECK(ticket_of(ROWS - 1).seen == ROWS && ticket_of(0).seen == 0);
}

static void touch_one(weft_batch *batch) {
    OK(weft_batch_scatter(batch, 0, &(weft_scatter_desc){1, &entities[WEFT_CHUNK_ROWS]}));
}

MODE_TEST(scatter, only_the_chunks_of_its_targets_pass_a_change_filter) {
    spawn_with_tickets();
    _Atomic uint32_t rows = 0;
    SYSTEM(.terms = {WEFT_SCATTER(WEFT_COMBINE_ADD, ticket, Ticket, seen)}, .once = touch_one);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(ticket))}, .each = count_rows, .user = (void *)&rows);
    STEP();
    rows = 0;
    STEP();
    CHECK(rows == WEFT_CHUNK_ROWS && ticket_of(WEFT_CHUNK_ROWS).seen == 2);
}

enum { CROWD = 80 * WEFT_CHUNK_ROWS, HITS = 2 * CROWD, SPARED = 2 * WEFT_CHUNK_ROWS };

typedef struct volley {
    weft_entity crowd[CROWD], targets[HITS];
    float values[HITS], sums[CROWD];
} volley;

static void fire(weft_batch *batch) {
    const volley *all = batch->user;
    for (uint32_t i = 0; i < HITS; i += WEFT_CHUNK_ROWS)
        OK(weft_batch_scatter(
            batch, 0,
            &(weft_scatter_desc){WEFT_CHUNK_ROWS, all->targets + i, .values = all->values + i}));
}

static weft_entity with_generation(weft_entity entity, uint32_t generation) {
    wf_row at = wf_row_of(world, entity);
    wf_record_edit(world, (uint32_t)entity.id)->generation = generation;
    return at.chunk->entities[at.row] =
               (weft_entity){(uint32_t)entity.id | (uint64_t)generation << 32};
}

// Enough for act/scatter_mirror.c, with generations on both sides of what its tags hold.
MODE_TEST(scatter, values_for_very_many_entities_in_any_order_give_the_sums_of_a_plain_loop) {
    volley *all = calloc(1, sizeof *all);
    CHECK(all);
    weft_component damage =
        WEFT_COMPONENT(world, Damage, .fields = {WEFT_FIELD(Damage, sum, WEFT_F32)});
    SPAWN(all->crowd, CROWD, .with = {{damage}});
    for (uint32_t i = 0; i < 4; i++)
        all->crowd[SPARED + i] = with_generation(all->crowd[SPARED + i], UINT16_MAX - 4 + 2 * i);
    for (uint32_t i = 0; i < HITS; i++) {
        uint32_t hit = SPARED + (uint32_t)(i * 48271ULL % (CROWD - SPARED));
        all->targets[i] = all->crowd[hit];
        all->values[i] = 1.0f / (float)(1 + i % 77);
        if (i % 13 == 12) all->targets[i].id += 2ULL << 32; // not yet born
    }
    _Atomic uint32_t rows = 0;
    SYSTEM(.terms = {WEFT_SCATTER(WEFT_COMBINE_ADD, damage, Damage, sum)}, .once = fire,
           .user = all);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(damage))}, .each = count_rows, .user = (void *)&rows);
    for (int step = 0; step < 2; step++) {
        rows = 0;
        STEP();
        for (uint32_t i = 0; i < HITS; i++)
            if (i % 13 != 12) all->sums[SPARED + i * 48271ULL % (CROWD - SPARED)] += all->values[i];
    }
    CHECK(rows == CROWD - SPARED);
    for (uint32_t i = 0; i < CROWD; i++)
        CHECK(((const Damage *)weft_peek(world, all->crowd[i], damage))->sum == all->sums[i]);
    free(all);
}

static void offer_heights(weft_batch *batch) {
    weft_scatter_desc heights = {3, .cells = (uint32_t[]){0, 0, 1},
                                 .values = (float[]){7, NAN, -2}};
    OK(weft_batch_scatter(batch, 0, &heights));
    OK(weft_batch_scatter(batch, 1, &heights));
}

MODE_TEST(scatter, fresh_minima_and_maxima_start_from_infinity_and_pass_over_nan) {
    float least[3] = {0}, most[3] = {9, 9, 9};
    SYSTEM(.terms = {WEFT_AFRESH(WEFT_SCATTER_ARRAY(WEFT_COMBINE_MIN, least, 3, WEFT_F32)),
                     WEFT_AFRESH(WEFT_SCATTER_ARRAY(WEFT_COMBINE_MAX, most, 3, WEFT_F32))},
           .once = offer_heights);
    STEP();
    CHECK(least[0] == 7 && least[1] == -2 && least[2] == INFINITY);
    CHECK(most[0] == 7 && most[1] == -2 && most[2] == -INFINITY);
}

// Everyone claims one cell, and later rows come first.
static void claim_backwards(weft_batch *batch) {
    uint32_t cells[WEFT_CHUNK_ROWS] = {0}, priorities[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < batch->count; i++) priorities[i] = ROWS - batch->first - i;
    OK(weft_batch_claim(batch, 1, &(weft_claim_desc){cells, .priorities = priorities}));
}

static void claim_then_copy(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){claim_backwards}));
    OK(weft_batch_each(batch, &(weft_each_desc){copy_rank}));
}

static void expect_backwards(void) {
    STEP();
    for (uint32_t i = 0; i < ROWS; i++) CHECK(ticket_of(i).seen == ROWS - 1 - i);
}

MODE_TEST(claims, a_system_that_needs_only_its_own_rows_still_waits_for_the_ranks) {
    spawn_with_tickets();
    SYSTEM(.terms = {WEFT_WITH(position), WEFT_CLAIM(ticket, Ticket, rank), WEFT_WRITE(ticket)},
           .each = claim_backwards);
    SYSTEM(.terms = {WEFT_WRITE(ticket)}, .each = copy_rank);
    expect_backwards();
}

MODE_TEST(claims, the_next_pass_of_the_same_system_has_the_ranks) {
    spawn_with_tickets();
    SYSTEM(.terms = {WEFT_WRITE(ticket), WEFT_CLAIM(ticket, Ticket, rank)},
           .once = claim_then_copy);
    expect_backwards();
}

enum { GROUP = 3 };

// Each three rows claim a cell, with their numbers as ties.
static void claim_in_threes(weft_batch *batch) {
    const Position *positions = WEFT_CONST_COLUMN(batch, Position, 0);
    uint32_t cells[WEFT_CHUNK_ROWS];
    uint64_t ties[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < batch->count; i++) {
        ties[i] = (uint64_t)positions[i].x;
        cells[i] = (uint32_t)ties[i] / GROUP;
    }
    OK(weft_batch_claim(batch, 1, &(weft_claim_desc){cells, .ties = ties, .shuffle = true}));
}

MODE_TEST(claims, a_shuffle_gives_every_order_alike_and_another_in_each_step) {
    enum { STEPS = 20, ORDERS = 6, TRIALS = STEPS * ROWS / GROUP };
    spawn_with_tickets();
    SYSTEM(.terms = {WEFT_READ(position), WEFT_CLAIM(ticket, Ticket, rank)},
           .each = claim_in_threes);
    uint32_t counts[ORDERS] = {0}, repeats = 0, last[ROWS / GROUP] = {0};
    for (uint32_t step = 0; step < STEPS; step++) {
        STEP();
        for (uint32_t i = 0; i < ROWS; i += GROUP) {
            uint32_t a = ticket_of(i).rank, b = ticket_of(i + 1).rank, c = ticket_of(i + 2).rank;
            CHECK(a < GROUP && b < GROUP && a != b && a + b + c == 3);
            uint32_t order = 2 * a + (b < c);
            counts[order]++;
            repeats += order == last[i / GROUP];
            last[i / GROUP] = order;
        }
    }
    double expected = (double)TRIALS / ORDERS, limit = 4 * sqrt(expected * (ORDERS - 1) / ORDERS);
    for (uint32_t order = 0; order < ORDERS; order++) CHECK(fabs(counts[order] - expected) < limit);
    CHECK(fabs(repeats - expected) < limit);
}

MODE_TEST(claims, a_shuffle_by_the_callers_keys_does_not_depend_on_ids_or_rows) {
    spawn_with_tickets();
    SYSTEM(.terms = {WEFT_READ(position), WEFT_CLAIM(ticket, Ticket, rank)},
           .each = claim_in_threes);
    weft_snapshot start = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, start));
    STEP();
    static uint32_t ranks[ROWS];
    for (uint32_t i = 0; i < ROWS; i++) ranks[i] = ticket_of(i).rank;
    OK(weft_snapshot_restore(world, start));
    for (uint32_t i = 0; i < ROWS; i++)
        OK(WEFT_SET(world, entities[i], position, &(Position){(float)(ROWS - 1 - i)}));
    STEP();
    for (uint32_t i = 0; i < ROWS; i++) CHECK(ticket_of(ROWS - 1 - i).rank == ranks[i]);
}

// Of each four rows the first dies and the second gets a copy.
static void turn_over(weft_batch *batch) {
    bool dies[WEFT_CHUNK_ROWS], breeds[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < batch->count; i++) {
        dies[i] = i % 4 == 0;
        breeds[i] = i % 4 == 1;
    }
    OK(weft_batch_deaths(batch, 0, dies));
    weft_batch_births(batch, 1, &(weft_births_desc){breeds});
}

#define TURNING_OVER .terms = {WEFT_DEATHS, WEFT_BIRTHS, WEFT_WITH(position)}, .each = turn_over

static void freeze_all(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++)
        OK(weft_defer_add(batch->commands, batch->entities[i], frozen));
}

MODE_TEST(births, commands_come_after_them_so_those_on_the_dead_miss_the_newborn) {
    spawn_numbered(entities, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_WITH(position)}, .each = freeze_all);
    SYSTEM(TURNING_OVER);
    STEP();
    CHECK(weft_world_inspect(world).skipped_commands == ROWS / 4 && entity_count() == ROWS);
    CHECK(weft_query_count(world, QUERY(WEFT_WITH(frozen))) == ROWS / 4 * 3);
}

MODE_TEST(births, a_newborn_is_its_parent_as_a_later_system_of_the_phase_left_it) {
    spawn_numbered(entities, 2, (weft_value){0});
    SYSTEM(TURNING_OVER);
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x);
    STEP();
    weft_iter it = weft_query_iter(world, QUERY(WEFT_READ(position)));
    CHECK(weft_iter_next(&it) && it.batch.count == 2 && !weft_alive(world, entities[0]));
    CHECK(x_of(it.batch.entities[0]) == 2 && x_of(it.batch.entities[1]) == 2);
}

static void aim_at_a_spawn(weft_batch *batch) {
    weft_entity spawned = WEFT_DEFER_CREATE(batch->commands, {frozen});
    Target *targets = WEFT_COLUMN(batch, Target, 0);
    for (uint32_t i = 0; i < batch->count; i++) targets[i].entity = spawned;
}

MODE_TEST(births, provisional_handles_that_the_newborn_copy_become_real) {
    spawn_numbered(entities, ROWS, (weft_value){target});
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = aim_at_a_spawn);
    SYSTEM(TURNING_OVER);
    STEP();
    uint32_t real = 0;
    for (weft_iter it = weft_query_iter(world, QUERY(WEFT_READ(target))); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++)
            real += weft_has(world, WEFT_CONST_COLUMN(&it.batch, Target, 0)[i].entity, frozen);
    CHECK(real == ROWS);
}

static void freeze(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)value, (void)user;
    OK(weft_add(in, entity, frozen));
}

static void leave_a_team(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)entity, (void)value, (void)user;
    CHECK(WEFT_CREATE(in, {team}).id);
}

MODE_TEST(births, what_observers_change_is_played_after_all_of_them) {
    spawn_numbered(entities, ROWS, (weft_value){0});
    observe(position, freeze, leave_a_team);
    SYSTEM(TURNING_OVER);
    STEP();
    observe(position, NULL, NULL);
    CHECK(weft_query_count(world, QUERY(WEFT_WITH(frozen))) == ROWS / 4);
    CHECK(weft_query_count(world, QUERY(WEFT_WITH(team))) == ROWS / 4 && !validate_world(world));
}

static void take_turns(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){*(weft_batch_fn **)batch->user, .shuffle = true}));
}

static void swap_for_a_copy(weft_batch *batch) {
    static const bool all[] = {true};
    CHECK(batch->count == 1 && weft_batch_births(batch, 1, &(weft_births_desc){all}) == 1);
    WEFT_NEWBORN(batch, Position, 2)->x += 1;
    OK(weft_batch_deaths(batch, 0, all));
}

MODE_TEST(births, a_shuffled_pass_may_make_them_too) {
    spawn_numbered(entities, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_DEATHS, WEFT_BIRTHS, WEFT_READ(position)}, .once = take_turns,
           .user = (void *)&(weft_batch_fn *){swap_for_a_copy});
    STEP();
    double sum = 0;
    for (weft_iter it = weft_query_iter(world, QUERY(WEFT_READ(position))); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) sum += x_of(it.batch.entities[i]);
    CHECK(sum == ROWS * (ROWS + 1.0) / 2 && entity_count() == ROWS && !validate_world(world));
    for (uint32_t i = 0; i < ROWS; i++) CHECK(!weft_alive(world, entities[i]));
}

static void found_a_town(weft_batch *batch) {
    CHECK(weft_batch_births(batch, 0, &(weft_births_desc){.count = ROWS}) == ROWS);
    Velocity *velocities = WEFT_NEWBORN(batch, Velocity, 1);
    for (uint32_t i = 0; i < ROWS; i++) velocities[i].v[1] = (float)i;
}

static void expect_a_town(weft_component other) {
    SYSTEM(.terms = {WEFT_BIRTHS, WEFT_BORN_WITH(velocity), WEFT_BORN_WITH(health),
                     WEFT_BORN_WITH(other)},
           .once = found_a_town);
    STEP();
    weft_query town = QUERY(WEFT_READ(velocity), WEFT_READ(health), WEFT_WITH(other));
    CHECK(weft_query_count(world, town) == ROWS);
    for (weft_iter it = weft_query_iter(world, town); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) {
            CHECK(WEFT_CONST_LANE(&it.batch, Velocity, v[1], 0)[i] == (float)(it.batch.first + i));
            CHECK(WEFT_CONST_COLUMN(&it.batch, Health, 1)[i].points == FULL_HEALTH);
        }
}

MODE_TEST(births, with_no_source_the_newborn_have_defaults_but_for_the_columns_written) {
    expect_a_town(frozen);
}

MODE_TEST(births, a_component_with_hooks_is_made_once_for_each) {
    expect_a_town(label);
    CHECK(labels_alive == ROWS);
}

MODE_TEST(births, a_record_whose_generations_have_run_out_is_not_reused) {
    spawn_numbered(entities, 2, (weft_value){0});
    wf_row at = wf_row_of(world, entities[0]);
    weft_entity last = {entities[0].id | (uint64_t)UINT32_MAX << 32};
    wf_record_edit(world, (uint32_t)last.id)->generation = UINT32_MAX;
    at.chunk->entities[at.row] = last;
    SYSTEM(TURNING_OVER);
    STEP();
    CHECK(!weft_alive(world, last) && !weft_alive(world, entities[0]) && entity_count() == 2);
    CHECK(wf_record_at(world, (uint32_t)last.id)->generation == 0 && !validate_world(world));
}

MODE_TEST(births, a_restore_undoes_them_and_they_happen_alike_again) {
    spawn_numbered(entities, ROWS - 3, (weft_value){0});
    SYSTEM(TURNING_OVER);
    STEP();
    weft_snapshot start = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, start));
    uint64_t before = weft_world_hash(world);
    STEP();
    uint64_t after = weft_world_hash(world);
    OK(weft_snapshot_restore(world, start));
    CHECK(weft_world_hash(world) == before && before != after);
    STEP();
    CHECK(weft_world_hash(world) == after);
}
