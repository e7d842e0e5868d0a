// The dependencies and the cycle check of large and of random phases, seen from inside.
#include "schedule/schedule.h" // first, since the fixture has a global named world

#include "schedule/modes.h"
#include "support/stress.h"

static void nothing(weft_batch *batch) {
    (void)batch;
}

static wf_phase *compiled_phase(void) {
    STEP();
    return wf_phase_get(world, WEFT_PHASE_UPDATE, "test");
}

static uint32_t dependency_count(void) {
    const wf_phase *phase = compiled_phase();
    uint32_t count = 0;
    for (uint32_t i = 0; i < phase->order.count; i++)
        count += phase->order.items[i]->dependencies.count;
    return count;
}

WORLD_TEST(graph, systems_that_match_other_rows_add_no_dependencies_to_the_rest) {
    enum { EACH = 300 };
    weft_component tags[EACH];
    add_numbered(tags, EACH, "tag", 0);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_WITH(WEFT_DISABLED)}, .each = nothing);
    for (uint32_t i = 0; i < EACH; i++) {
        SYSTEM(.terms = {WEFT_WRITE(position), WEFT_WITH(tags[i]), WEFT_WITH(frozen)},
               .each = nothing);
        SYSTEM(.terms = {WEFT_WRITE(position), WEFT_WITH(tags[i]), WEFT_WITHOUT(frozen)},
               .each = nothing);
    }
    CHECK(dependency_count() == 2 * (EACH - 1)); // two chains
    for (uint32_t i = 0; i < EACH; i++) SYSTEM(.terms = {WEFT_READ(position)}, .each = nothing);
    CHECK(dependency_count() == 2 * (EACH - 1) + 2 * EACH); // and each reader follows their ends
}

enum { SYSTEMS = 64, TAGS = 12 };

typedef struct plan {
    uint32_t with, without;
    bool writes, looks_up;
} plan;

static bool plans_conflict(plan a, plan b) {
    bool apart = (a.with & b.without) || (b.with & a.without);
    return (a.writes || b.writes) && (!apart || a.looks_up || b.looks_up);
}

static weft_system add_planned(uint64_t *random, const weft_component *tags, uint32_t used,
                               plan *p) {
    *p = (plan){.writes = stress_below(random, 3) > 0, .looks_up = stress_below(random, 20) == 0};
    weft_term terms[1 + TAGS] = {p->writes ? WEFT_WRITE(position) : WEFT_READ(position)};
    if (p->looks_up)
        terms[0] = p->writes ? WEFT_WRITE_LOOKUP(position) : WEFT_READ_LOOKUP(position);
    uint32_t count = 1;
    for (uint32_t tag = 0; tag < used; tag++) {
        uint32_t choice = stress_below(random, 3);
        if (choice == 0) continue;
        *(choice == 1 ? &p->with : &p->without) |= 1U << tag;
        terms[count++] = choice == 1 ? WEFT_WITH(tags[tag]) : WEFT_WITHOUT(tags[tag]);
    }
    return SYSTEM(.term_list = terms, .term_count = count, .once = nothing);
}

WORLD_TEST(graph, every_conflict_has_a_path_and_every_dependency_a_conflict) {
    weft_component tags[TAGS];
    add_numbered(tags, TAGS, "tag", 0);
    for (uint64_t seed = 0; seed < 120; seed++) {
        uint64_t random = seed, follows[SYSTEMS] = {0};
        plan plans[SYSTEMS];
        weft_system systems[SYSTEMS];
        for (uint32_t i = 0; i < SYSTEMS; i++)
            systems[i] = add_planned(&random, tags, 1 + seed % TAGS, &plans[i]);
        const wf_phase *phase = compiled_phase();
        for (uint32_t i = 0; i < SYSTEMS; i++) {
            const wf_system *system = phase->order.items[i];
            for (uint32_t k = 0; k < system->dependencies.count; k++) {
                uint32_t from = system->dependencies.items[k].from->order;
                CHECK(plans_conflict(plans[i], plans[from]));
                follows[i] |= follows[from] | 1ULL << from;
            }
            for (uint32_t k = 0; k < i; k++)
                CHECK(!plans_conflict(plans[i], plans[k]) || follows[i] >> k & 1);
        }
        for (uint32_t i = 0; i < SYSTEMS; i++) OK(weft_system_remove(world, systems[i]));
    }
}

WORLD_TEST(graph, exactly_the_orderings_that_make_a_cycle_are_refused) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint64_t random = seed, follows[SYSTEMS] = {0};
        weft_system systems[SYSTEMS];
        uint32_t count = 0;
        while (count < 4) systems[count++] = SYSTEM(.once = nothing);
        while (count < SYSTEMS) {
            uint32_t a = stress_below(&random, count), b = stress_below(&random, count);
            uint32_t c = stress_below(&random, count), d = stress_below(&random, count);
            uint64_t earlier = follows[a] | follows[b] | 1ULL << a | 1ULL << b;
            uint64_t later = 1ULL << c | 1ULL << d;
            systems[count] = TRY_SYSTEM(.once = nothing, .after = {systems[a], systems[b]},
                                        .before = {systems[c], systems[d]});
            CHECK(!systems[count].id == ((earlier & later) != 0));
            if (!systems[count].id) {
                LOGGED(WEFT_ERROR_CYCLE, "in a cycle");
                systems[count++] = SYSTEM(.once = nothing);
                continue;
            }
            for (uint32_t i = 0; i < count; i++)
                if ((follows[i] | 1ULL << i) & later) follows[i] |= earlier | 1ULL << count;
            follows[count++] = earlier;
        }
        for (uint32_t i = 0; i < SYSTEMS; i++) OK(weft_system_remove(world, systems[i]));
    }
}

WORLD_TEST(graph, a_long_chain_between_two_systems_is_added_without_sorting) {
    weft_system first = SYSTEM(.once = nothing), end = SYSTEM(.once = nothing), last = first;
    SYSTEM(.once = nothing, .after = {end});
    for (uint32_t i = 0; i < 3000; i++)
        last = SYSTEM(.once = nothing, .after = {last}, .before = {end});
    CHECK(wf_phase_get(world, WEFT_PHASE_UPDATE, "test")->order.count == 0);
    CHECK(!TRY_SYSTEM(.once = nothing, .after = {last}, .before = {first}).id);
    LOGGED(WEFT_ERROR_CYCLE, "in a cycle");
    CHECK(compiled_phase()->order.items[3001]->id == end.id);
}
