// The same work through weft.hpp and through the C API. `./dev bench cpp` times it, and
// docs/cpp.md says how to count its instructions.
#include "harness/harness.h"

#include <vector>
#include <weft/weft.hpp>

namespace {

// clang-format off
struct Position { float x, y, z; };
struct Velocity { float x, y, z; };
struct Health { int points = 100; };
struct Follows {};
// clang-format on

struct State {
    weft::world world;
    weft_component position, velocity, health;
    weft_channel wounds{};
    weft_link follows{};
    weft::query<Position, const Velocity> moving;
    std::vector<weft::entity> entities;

    State(const weft_world_desc &desc, uint32_t count)
        : world(desc), position(world.component<Position>()), velocity(world.component<Velocity>()),
          health(world.component<Health>()), moving(world.query<Position, const Velocity>()),
          entities(count) {
        world.spawn(count, entities.data(), Position{}, Velocity{1, 2, 3});
    }
};

void advance(Position &p, const Velocity &v, float dt) {
    p = {p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt};
}

namespace typed {

void add_move(State &s) {
    s.world.system("move",
                   [](Position &p, const Velocity &v, weft::delta_time dt) { advance(p, v, dt); });
}

void add_follow(State &s) {
    s.world.system("follow", [](weft::entity e, Position &p, weft::lookup<const Velocity> v) {
        advance(p, *v[e], 1);
    });
}

void add_defer(State &s) {
    s.world.system("defer", [](weft::entity e, weft::with<Position>, weft::commands commands) {
        commands.set(e, Health{7});
    });
}

void loop(State &s) {
    s.moving.each([](Position &p, const Velocity &v) { advance(p, v, 0.5F); });
}

void calling_loop(State &s) {
    s.moving.each([&s](weft::entity e, Position &p) {
        advance(p, *static_cast<const Velocity *>(weft_peek(s.world, e, s.velocity)), 0.5F);
    });
}

void create_destroy(State &s) {
    for (weft::entity &e : s.entities) {
        s.world.destroy(e);
        e = s.world.create(Position{}, Velocity{1, 2, 3});
    }
}

void add_remove(State &s) {
    for (weft::entity e : s.entities) s.world.add<Health>(e);
    for (weft::entity e : s.entities) s.world.remove<Health>(e);
}

void set(State &s) {
    for (weft::entity e : s.entities) s.world.set(e, Position{1, 2, 3});
}

void peek(State &s) {
    float total = 0;
    for (weft::entity e : s.entities) total += s.world.peek<Velocity>(e)->y;
    s.world.set(s.entities[0], Position{total, 0, 0});
}

void accessor(State &s) {
    weft::accessor<Position> positions = s.world.accessor<Position>();
    for (weft::entity e : s.entities) positions.edit(e)->x += 1;
}

void send(State &s) {
    for (weft::entity e : s.entities) s.world.send(Health{1}, e);
}

void link(State &s) {
    for (weft::entity e : s.entities) s.world.set_link<Follows>(e, e);
}

} // namespace typed

namespace plain {

void add_system(State &s, const char *name, weft_batch_fn *each, weft_term first,
                weft_term second) {
    weft_system_desc desc{};
    desc.name = name;
    desc.terms[0] = first;
    desc.terms[1] = second;
    desc.each = each;
    desc.user = &s;
    weft_system_add(s.world, &desc);
}

void move_rows(weft_batch *batch, float dt) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    const Velocity *v = WEFT_CONST_COLUMN(batch, Velocity, 1);
    for (uint32_t i = 0, count = batch->count; i < count; i++) advance(p[i], v[i], dt);
}

void add_move(State &s) {
    auto each = [](weft_batch *batch) { move_rows(batch, batch->dt); };
    add_system(s, "move", each, WEFT_WRITE(s.position), WEFT_READ(s.velocity));
}

void add_follow(State &s) {
    auto each = [](weft_batch *batch) {
        Position *p = WEFT_COLUMN(batch, Position, 0);
        const weft_entity *entities = batch->entities;
        for (uint32_t i = 0, count = batch->count; i < count; i++)
            advance(p[i], *WEFT_CONST_LOOKUP(batch, Velocity, 1, entities[i]), 1);
    };
    add_system(s, "follow", each, WEFT_WRITE(s.position), WEFT_READ_LOOKUP(s.velocity));
}

void add_defer(State &s) {
    auto each = [](weft_batch *batch) {
        weft_component health = static_cast<State *>(batch->user)->health;
        Health value{7};
        const weft_entity *entities = batch->entities;
        for (uint32_t i = 0, count = batch->count; i < count; i++)
            WEFT_DEFER_SET(batch->commands, entities[i], health, &value);
    };
    add_system(s, "defer", each, WEFT_WITH(s.position), {});
}

void loop(State &s) {
    for (weft_iter it = weft_query_iter(s.world, s.moving); weft_iter_next(&it);)
        move_rows(&it.batch, 0.5F);
}

void calling_loop(State &s) {
    for (weft_iter it = weft_query_iter(s.world, s.moving); weft_iter_next(&it);) {
        Position *p = WEFT_COLUMN(&it.batch, Position, 0);
        const weft_entity *entities = it.batch.entities;
        for (uint32_t i = 0, count = it.batch.count; i < count; i++)
            advance(p[i],
                    *static_cast<const Velocity *>(weft_peek(s.world, entities[i], s.velocity)),
                    0.5F);
    }
}

void create_destroy(State &s) {
    for (weft_entity &e : s.entities) {
        Position p{};
        Velocity v{1, 2, 3};
        weft_destroy(s.world, e);
        e = WEFT_CREATE(s.world, WEFT_VALUE(s.position, &p), WEFT_VALUE(s.velocity, &v));
    }
}

void add_remove(State &s) {
    for (weft_entity e : s.entities) weft_add(s.world, e, s.health);
    for (weft_entity e : s.entities) weft_remove(s.world, e, s.health);
}

void set(State &s) {
    for (weft_entity e : s.entities) {
        Position p{1, 2, 3};
        WEFT_SET(s.world, e, s.position, &p);
    }
}

void peek(State &s) {
    float total = 0;
    for (weft_entity e : s.entities)
        total += static_cast<const Velocity *>(weft_peek(s.world, e, s.velocity))->y;
    Position p{total, 0, 0};
    WEFT_SET(s.world, s.entities[0], s.position, &p);
}

void accessor(State &s) {
    weft_accessor positions = weft_accessor_open(s.world, s.position, sizeof(Position));
    for (weft_entity e : s.entities)
        static_cast<Position *>(weft_accessor_edit(&positions, e))->x += 1;
}

void send(State &s) {
    for (weft_entity e : s.entities) {
        Health value{1};
        weft_message message{s.wounds, &value, sizeof value, e, 0};
        weft_send(s.world, &message);
    }
}

void link(State &s) {
    for (weft_entity e : s.entities) weft_set_link(s.world, e, s.follows, e, nullptr, 0);
}

} // namespace plain

void nothing(State & /*s*/) {}

void add_channel(State &s) {
    s.wounds = s.world.channel<Health>();
}

void add_link(State &s) {
    s.follows = s.world.link<Follows>();
}

void step(State &s) {
    s.world.step(0.5F);
}

template <void (*Setup)(State &), void (*Run)(State &)> bench_trial trial(const char *name) {
    auto setup = [](const bench_case *spec) -> void * {
        weft_world_desc desc{};
        desc.threads = spec->threads;
        auto *s = new State(desc, static_cast<uint32_t>(spec->n));
        Setup(*s);
        return s;
    };
    return {name,
            setup,
            nullptr,
            [](void *s) { Run(*static_cast<State *>(s)); },
            [](void *s) { return static_cast<State *>(s)->world.hash(); },
            [](void *s) { delete static_cast<State *>(s); }};
}

#define TRIALS(way)                                                                                \
    {                                                                                              \
        trial<way::add_move, step>("system"), trial<way::add_follow, step>("lookup"),              \
            trial<way::add_defer, step>("commands"), trial<nothing, way::loop>("loop"),            \
            trial<nothing, way::calling_loop>("calling_loop"),                                     \
            trial<nothing, way::create_destroy>("create_destroy"),                                 \
            trial<nothing, way::add_remove>("add_remove"), trial<nothing, way::set>("set"),        \
            trial<nothing, way::peek>("peek"), trial<nothing, way::accessor>("accessor"),          \
            trial<add_channel, way::send>("send"), trial<add_link, way::link>("link")              \
    }

} // namespace

int main(int argc, char **argv) {
    const std::vector<bench_trial> typed_trials = TRIALS(typed), plain_trials = TRIALS(plain);
    std::vector<bench_case> cases(typed_trials.size());
    for (size_t i = 0; i < cases.size(); i++) {
        cases[i].name = typed_trials[i].name;
        cases[i].n = 100000;
    }
    const bench_subject subjects[] = {{"weft", typed_trials.data(), cases.size()},
                                      {"c", plain_trials.data(), cases.size()}};
    bench_suite suite{cases.data(), cases.size(), subjects, 2, nullptr, nullptr};
    return bench_main(&suite, argc, argv);
}
