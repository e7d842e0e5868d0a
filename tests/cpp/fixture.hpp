// A world with four components, whose log is checked.
#ifndef TESTS_CPP_FIXTURE_HPP
#define TESTS_CPP_FIXTURE_HPP

#include "check.hpp"

#include <weft/weft.hpp>

// clang-format off
struct Position { float x, y; };
struct Velocity { float x, y; };
struct Health { int points = 100; };
struct Frozen {};
// clang-format on

struct Fixture {
    Log log;
    weft::world world;

    explicit Fixture(uint32_t threads = 1) : world(log.desc(threads)) {
        world.component<Position>();
        world.component<Velocity>();
        world.component<Health>();
        world.component<Frozen>();
    }
};

#endif
