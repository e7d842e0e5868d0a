// Commands whose entities leave one group together, which are played as runs.
#include "store/fixture.h"
#include "support/validate.h"

enum { COUNT = 2500, PARTS = 14 }; // more kinds of command than one run takes

static weft_entity entities[COUNT];
static weft_component parts[PARTS];

typedef struct script {
    uint32_t carried; // a bit for each of the fixture's components that the entities have
    uint32_t part_count, seed;
    bool shuffled;
} script;

static uint32_t draw(uint32_t *state, uint32_t bound) {
    *state = *state * 1664525 + 1013904223;
    return (*state >> 8) % bound;
}

static void register_parts(void) {
    static const size_t sizes[PARTS - 3] = {4, 0, 8, 12, 3, 16, 32, 20, 200, 1, 6};
    for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
        add_numbered(&parts[i + 3], 1, (char[]){(char)('a' + i), 0}, sizes[i]);
    parts[0] = velocity;
    parts[1] = health;
    parts[2] = target;
}

static void populate(const script *of) {
    for (uint32_t i = 0; i < COUNT; i++) {
        Waypoint nodes[6] = {{(int32_t)i}, {1}, {2}, {3}, {4}, {5}};
        const weft_value all[] = {{velocity, &(Velocity){{(float)i, 2}, (uint8_t)i}},
                                  {health, &(Health){(int32_t)i}},
                                  {team, &(Team){1, 2}},
                                  {path, nodes, i % 7 * sizeof *nodes},
                                  {label}};
        weft_value values[1 + COUNT_OF(all)] = {{position, &(Position){(float)i}}};
        uint32_t count = 1;
        for (uint32_t k = 0; k < COUNT_OF(all); k++)
            if (of->carried >> k & 1) values[count++] = all[k];
        entities[i] = weft_create(world, values, count);
        if (i % 3 == 0 && weft_has(world, entities[i], health))
            OK(weft_enable(world, entities[i], health, false));
    }
}

static bool is_carried(const script *of, weft_component part) {
    return (part.id == velocity.id && of->carried & 1) || (part.id == health.id && of->carried & 2);
}

// Most commands move their entity: they add what it lacks, or remove what it has.
static void change(const script *of, bool deferred) {
    weft_commands *commands = weft_world_commands(world);
    uint32_t state = of->seed;
    for (uint32_t i = 0; i < COUNT; i++) {
        // A few come twice, so that a run meets entities that have left it.
        uint32_t index = draw(&state, 50) ? i : i / 2, deed = draw(&state, 16);
        weft_entity entity = entities[of->shuffled ? index * 1021 % COUNT : index];
        weft_component part = parts[draw(&state, of->part_count)];
        uint32_t words[50] = {i, 0, i + 1, i + 2, [7] = i, [49] = i};
        if (!deferred && !weft_alive(world, entity)) continue;
        if (deed < 2)
            OK(deferred ? weft_defer_destroy(commands, entity) : weft_destroy(world, entity));
        else if (is_carried(of, part) == (deed > 2))
            OK(deferred ? weft_defer_remove(commands, entity, part)
                        : weft_remove(world, entity, part));
        else if (part.id == parts[3].id)
            OK(deferred ? weft_defer_add(commands, entity, part) : weft_add(world, entity, part));
        else
            OK(deferred ? weft_defer_set(commands, entity, part, words, 0)
                        : weft_set(world, entity, part, words, 0));
    }
    OK(weft_flush(world));
}

// Of the ids in iteration order, and of everything that each entity has.
static uint64_t digest(void) {
    uint64_t sum = 0;
    for (weft_iter it = weft_query_iter(world, QUERY(WEFT_WITH(position))); weft_iter_next(&it);)
        for (uint32_t row = 0; row < it.batch.count; row++) {
            weft_entity entity = it.batch.entities[row];
            weft_span nodes = weft_buffer_peek(world, entity, path, 0);
            sum = (sum * 31 + entity.id) * 31 + (uint64_t)x_of(entity) + nodes.count;
            CHECK(nodes.count == 0 || (float)((const Waypoint *)nodes.data)->node == x_of(entity));
            for (uint32_t k = 0; k < PARTS; k++) {
                uint8_t bytes[200] = {0};
                if (k != 4 && weft_has(world, entity, parts[k]))
                    OK(weft_get(world, entity, parts[k], bytes, 0));
                sum = sum * 31 + weft_enabled(world, entity, parts[k]);
                for (size_t i = 0; i < sizeof bytes; i += i < 40 ? 1 : 39)
                    sum = sum * 31 + bytes[i];
            }
        }
    return sum * 31 + WEFT_CREATE(world, {frozen}).id;
}

static uint64_t outcome(const script *of, bool deferred) {
    fixture_open();
    register_parts();
    populate(of);
    change(of, deferred);
    CHECK(!validate_world(world));
    uint64_t sum = digest();
    fixture_close();
    return sum;
}

Test(runs, mixed_commands_leave_the_world_that_direct_calls_leave, .timeout = 60) {
    static const uint32_t carried[] = {0, 1, 2, 4, 8, 15, 31};
    for (uint32_t i = 0; i < 2 * COUNT_OF(carried); i++) {
        script of = {carried[i / 2], i % 3 ? 4 + i % 5 : PARTS, i, i % 2};
        CHECK(outcome(&of, true) == outcome(&of, false));
    }
}

WORLD_TEST(runs, a_provisional_handle_in_one_value_of_a_run_becomes_real) {
    spawn_numbered(entities, 100, (weft_value){0});
    OK(weft_add(world, entities[99], target));
    weft_commands *commands = weft_world_commands(world);
    weft_entity promised = WEFT_DEFER_CREATE(commands, {frozen});
    for (uint32_t i = 0; i < 99; i++)
        OK(WEFT_DEFER_SET(commands, entities[i], target,
                          &(Target){i == 50 ? promised : entities[i]}));
    OK(weft_flush(world));
    for (uint32_t i = 0; i < 99; i++) {
        weft_entity aim = ((const Target *)weft_peek(world, entities[i], target))->entity;
        CHECK(i == 50 ? weft_has(world, aim, frozen) : aim.id == entities[i].id);
    }
}
