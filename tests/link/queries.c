// Links in systems: their terms, change filters, and their commands.
#include "link/links.h"

#include <stdatomic.h>
#include <weft/act.h>

enum { PEOPLE = 3000, HOMES = 10 };

static weft_entity people[PEOPLE], homes[HOMES];

// Person i lives in home i % HOMES, whose x is its number. The even ones are linked last first.
static weft_link settle_people(void) {
    weft_link lives = KIND("LivesIn");
    SPAWN(people, PEOPLE, .with = {{health}});
    spawn_numbered(homes, HOMES, (weft_value){0});
    for (uint32_t i = 0; i < PEOPLE; i++) {
        uint32_t who = i % 2 ? i : PEOPLE - 2 - i;
        LINK(people[who], lives, homes[who % HOMES]);
    }
    return lives;
}

static void check_residents(weft_batch *batch) {
    const Position *place = WEFT_CONST_COLUMN(batch, Position, 0);
    for (uint32_t row = 0; row < batch->count; row++) {
        weft_links residents = weft_batch_links(batch, 1, batch->entities[row]);
        CHECK(residents.count == PEOPLE / HOMES);
        for (uint32_t i = 0; i < residents.count; i++)
            CHECK(residents.entities[i].id == people[i * HOMES + (uint32_t)place[row].x].id);
    }
    count_rows(batch);
}

MODE_TEST(link_terms, a_system_reads_sources_in_canonical_order) {
    _Atomic uint32_t rows = 0;
    weft_link lives = settle_people();
    SYSTEM(.terms = {WEFT_READ(position), WEFT_SOURCES(lives)}, .each = check_residents,
           .user = &rows);
    STEP();
    CHECK(rows == HOMES);
}

static void copy_x_of_home(weft_batch *batch) {
    Health *own = WEFT_COLUMN(batch, Health, 0);
    Position places[WEFT_CHUNK_ROWS];
    CHECK(weft_batch_follow(batch, 1, places, sizeof *places) == batch->count);
    for (uint32_t i = 0; i < batch->count; i++) {
        weft_entity home = weft_batch_links(batch, 1, batch->entities[i]).entities[0];
        CHECK(WEFT_CONST_LOOKUP(batch, Position, 1, home)->x == places[i].x);
        own[i].points = (int32_t)places[i].x;
    }
}

MODE_TEST(link_terms, a_targets_component_is_read_after_its_writer_and_chooses_the_rows) {
    weft_link lives = settle_people();
    OK(weft_remove(world, homes[3], position));
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x);
    SYSTEM(.terms = {WEFT_WRITE(health), WEFT_READ_TARGET(lives, position)},
           .each = copy_x_of_home);
    STEP();
    for (int32_t i = 0; i < PEOPLE; i++)
        CHECK(((const Health *)weft_peek(world, people[i], health))->points ==
              (i % HOMES == 3 ? FULL_HEALTH : i % HOMES + 1));
}

WORLD_TEST(link_terms, the_nearest_value_up_a_chain_is_gathered_and_a_cycle_has_none) {
    weft_entity e[6], far;
    weft_link under = KIND("Under");
    SPAWN(e, 6, .with = {{frozen}});
    SPAWN(&far, 1, .with = {{health, &(Health){9}}});
    const weft_entity above[] = {e[1], e[2], far, e[4], e[5], e[4]};
    for (uint32_t i = 0; i < 6; i++) LINK(e[i], under, above[i]);
    weft_iter it = weft_query_iter(
        world, QUERY(WEFT_WITH(frozen), WEFT_OPTIONAL(WEFT_UP(WEFT_READ_TARGET(under, health))),
                     WEFT_TARGETS(under)));
    Health found[6];
    weft_entity targets[6];
    CHECK(weft_iter_next(&it) && weft_batch_follow(&it.batch, 1, found, 0) == 3);
    for (uint32_t i = 0; i < 6; i++) CHECK(found[i].points == (i < 3 ? 9 : FULL_HEALTH));
    CHECK(weft_batch_follow(&it.batch, 2, targets, sizeof *targets) == 6);
    CHECK(memcmp(targets, above, sizeof above) == 0);
}

WORLD_TEST(link_terms, those_that_cannot_work_are_refused) {
    weft_link knows = KIND("Knows", .many = true);
    CHECK(!QUERY(WEFT_UP(WEFT_READ_TARGET(knows, health))).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "needs a kind with one target");
    CHECK(!QUERY(WEFT_LINKED_TO(knows, WEFT_NO_ENTITY)).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "use WEFT_HAS_TARGET");
    CHECK(!QUERY(WEFT_NOT(WEFT_READ(health))).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "does not suit it");
    CHECK(!QUERY(WEFT_TARGETS((weft_link){health.id})).id);
    LOGGED(WEFT_ERROR_HANDLE, "not one of this world's");
    CHECK(!TRY_SYSTEM(.terms = {WEFT_WRITE(health), WEFT_READ_TARGET(knows, health)},
                      .each = count_rows)
               .id);
    LOGGED(WEFT_ERROR_ACCESS, "both writes and looks up");
}

WORLD_TEST(link_terms, counts_and_bulk_changes_follow_the_filters) {
    weft_link lives = settle_people();
    weft_query in_first = QUERY(WEFT_LINKED_TO(lives, homes[0]));
    weft_query empty = QUERY(WEFT_WITH(position), WEFT_NOT(WEFT_HAS_SOURCE(lives)));
    CHECK(weft_query_count(world, in_first) == PEOPLE / HOMES &&
          weft_query_count(world, empty) == 0);
    OK(weft_bulk_destroy(world, in_first));
    CHECK(weft_query_count(world, QUERY(WEFT_HAS_TARGET(lives))) == PEOPLE - PEOPLE / HOMES);
    CHECK(weft_query_count(world, empty) == 1);
}

MODE_TEST(link_terms, a_change_filter_passes_rows_when_links_change) {
    _Atomic uint32_t told = 0, revealed = 0;
    weft_link lives = settle_people();
    SYSTEM(.terms = {WEFT_WITH(position), WEFT_CHANGED(WEFT_SOURCES(lives))}, .each = count_rows,
           .user = &told);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(health)), WEFT_NOT(WEFT_HAS_TARGET(lives))},
           .each = count_rows, .user = &revealed);
    STEP();
    STEP();
    CHECK(told == HOMES && revealed == 0);
    OK(weft_remove_link(world, people[5], lives, WEFT_NO_ENTITY));
    STEP();
    STEP();
    CHECK(told == 2 * HOMES && revealed == 1);
}

static void infect(weft_batch *batch) {
    const weft_link *caught = batch->user;
    for (uint32_t i = 0; i < batch->count; i++) {
        weft_entity born = WEFT_DEFER_CREATE(batch->commands, {frozen});
        if (i % 2) OK(weft_defer_destroy(batch->commands, batch->entities[i]));
        OK(weft_defer_set_link(batch->commands, born, *caught, batch->entities[i], &(Bond){1, born},
                               0));
    }
}

MODE_TEST(link_commands, births_keep_a_source_of_infection_that_died_before_them) {
    weft_link caught = KIND("CaughtFrom", .on_target_death = WEFT_LINK_KEEP, BOND_TYPE);
    SPAWN(people, PEOPLE, .with = {{health}});
    SYSTEM(.terms = {WEFT_READ(health)}, .each = infect, .user = &caught);
    STEP();
    uint32_t row = 0;
    for (weft_iter it = weft_query_iter(world, QUERY(WEFT_WITH(frozen))); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++, row++) {
            weft_links links = UP(it.batch.entities[i], caught);
            LISTS(links, people[row]);
            CHECK(bond_at(links, 0).through.id == it.batch.entities[i].id);
        }
    CHECK(row == PEOPLE && !validate_world(world));
}

static void link_to_later_spawn(weft_batch *batch) {
    const weft_link *aims = batch->user;
    weft_entity later = weft_defer_create(weft_world_commands(batch->world), NULL, 0);
    OK(weft_defer_set_link(batch->commands, people[0], *aims, later, NULL, 0));
}

MODE_TEST(link_commands, one_waits_for_a_spawn_that_is_played_after_it) {
    weft_link aims = KIND("Aims");
    SPAWN(people, 1);
    SYSTEM(.exclusive = link_to_later_spawn, .user = &aims);
    STEP();
    CHECK(UP(people[0], aims).count == 1 && weft_alive(world, UP(people[0], aims).entities[0]));
}

MODE_TEST(link_commands, one_that_runs_out_of_memory_is_reported_and_makes_nothing) {
    weft_link knows = KIND("Knows", .many = true);
    SPAWN(people, PEOPLE);
    for (uint32_t i = 0; i < 2; i++) {
        heap.fail_all = false;
        OK(weft_defer_set_link(weft_world_commands(world), people[i * 1000UL], knows, people[1],
                               NULL, 0));
        heap.fail_all = i == 1;
        CHECK(weft_flush(world) == (i == 0 ? WEFT_OK : WEFT_ERROR_MEMORY));
    }
    heap.fail_all = false;
    LOGGED(WEFT_ERROR_MEMORY, "making a link");
    LISTS(DOWN(people[1], knows), people[0]);
}

static void breed_and_die(weft_batch *batch) {
    bool all[WEFT_CHUNK_ROWS];
    memset(all, true, sizeof all);
    CHECK(weft_batch_births(batch, 1, &(weft_births_desc){all}) == batch->count);
    OK(weft_batch_deaths(batch, 2, all));
}

MODE_TEST(link_commands, births_by_batch_inherit_links_and_deaths_by_batch_end_them) {
    weft_link lives = settle_people();
    SYSTEM(.terms = {WEFT_READ(health), WEFT_BIRTHS, WEFT_DEATHS}, .each = breed_and_die);
    STEP();
    CHECK(!weft_alive(world, people[0]) && !validate_world(world));
    for (uint32_t i = 0; i < HOMES; i++) CHECK(DOWN(homes[i], lives).count == PEOPLE / HOMES);
}

static void breed_a_mirror_image(weft_batch *batch) {
    bool all[WEFT_CHUNK_ROWS];
    memset(all, true, sizeof all);
    uint32_t count = weft_batch_births(batch, 1, &(weft_births_desc){all});
    Position *born = WEFT_NEWBORN(batch, Position, 0);
    for (uint32_t i = 0; i < count; i++) born[i].x = -1 - born[i].x;
}

MODE_TEST(link_commands, a_litter_of_linked_and_unlinked_parents_keeps_each_newborns_values) {
    enum { PARENTS = 30 };
    weft_entity parents[PARENTS], home = WEFT_CREATE(world, {health});
    spawn_numbered(parents, PARENTS, (weft_value){0});
    weft_link lives = KIND("LivesAt");
    for (uint32_t i = 1; i < PARENTS; i += 3) LINK(parents[i], lives, home);
    SYSTEM(.terms = {WEFT_READ(position), WEFT_BIRTHS}, .each = breed_a_mirror_image);
    STEP();
    weft_query placed = QUERY(WEFT_WITH(position));
    uint32_t born = 0;
    for (uint32_t i = 0; i < 2 * PARENTS; i++) {
        weft_entity entity = weft_query_nth(world, placed, i);
        if (x_of(entity) >= 0) continue;
        uint32_t parent = (uint32_t)(-1 - x_of(entity));
        born |= 1U << parent;
        CHECK(UP(entity, lives).count == (parent % 3 == 1));
    }
    CHECK(born == (1U << PARENTS) - 1 && !validate_world(world));
}

MODE_TEST(link_commands, destroys_among_linked_and_unlinked_entities_end_just_their_links) {
    enum { COUNT = 300 };
    weft_entity all[COUNT], home = WEFT_CREATE(world, {health});
    spawn_numbered(all, COUNT, (weft_value){0});
    weft_link lives = KIND("LivesAt");
    for (uint32_t i = 0; i < COUNT; i += 10) LINK(all[i], lives, home);
    for (uint32_t i = 0; i < 100; i++) OK(weft_destroy(world, all[i]));
    CHECK(DOWN(home, lives).count == 20);
    for (uint32_t i = 100; i < 290; i++) OK(weft_defer_destroy(weft_world_commands(world), all[i]));
    OK(weft_flush(world));
    LISTS(DOWN(home, lives), all[290]);
    CHECK(entity_count() == 11 && !validate_world(world));
}
