// weft.hpp: plain loops.
#include "fixture.hpp"

static void a_loop_finds_its_columns_by_type() {
    Fixture f;
    weft::entity e = f.world.create(Position{1, 0}, Velocity{2, 0});
    f.world.create(Position{}, Velocity{}, Frozen{});
    auto moving = f.world.query<Position, const Velocity, const Health *, weft::without<Frozen>>();
    CHECK(moving.count() == 1 && weft_query_count(f.world, moving) == 1);
    moving.each([](const Velocity &v, const Health *h, Position &p) { p.x += h ? 0 : v.x; });
    CHECK(f.world.peek<Position>(e)->x == 3);
    f.world.each([&](weft::entity cold, weft::with<Frozen>) { f.world.commands().destroy(cold); });
    CHECK(f.world.flush() == WEFT_OK && f.world.inspect().entities == 1);
    CHECK(moving.each([&](const Position &) { f.world.create(); }) == WEFT_ERROR_STATE);
    CHECK(f.log.said("changed under it"));
}

static void a_loop_stops_at_the_row_that_moves_the_others() {
    Fixture f;
    f.world.spawn(64, nullptr, Health{});
    int calls = 0, hurt = 0;
    auto grow = [&](Health &health) {
        health.points--;
        if (++calls >= 3) f.world.spawn(500, nullptr, Health{});
    };
    CHECK(f.world.each(grow) == WEFT_ERROR_STATE && f.log.said("changed under it"));
    f.world.each([&](const Health &health) { hurt += health.points == 99; });
    CHECK(calls == 3 && hurt == 3);
}

static void a_loop_in_a_parallel_system_is_refused() {
    Fixture f(4);
    f.world.spawn(20000, nullptr, Health{});
    f.world.system("nested", [&](const Health &) { f.world.each([](const Position &) {}); });
    CHECK(f.world.step(1) == WEFT_ERROR_ACCESS && f.log.said("reads the world while systems run"));
}

int main() {
    a_loop_finds_its_columns_by_type();
    a_loop_stops_at_the_row_that_moves_the_others();
    a_loop_in_a_parallel_system_is_refused();
}
