// What must not compile. run.sh expects one failed assertion, with these words, for each comment.
#include <weft/weft.hpp>

#include <string>

// clang-format off
struct Position { float x, y; };
struct Velocity { float x, y; };
struct Frozen {};
struct Named { std::string name; };
struct Virtual { virtual void act(); };
struct Closing { int file; ~Closing(); };
struct Padded { char kind; float mass; };

void mistakes(weft::world &world, weft::entity e, Position at) {
    world.component<Named>();                                  // cannot move by memcpy
    world.set(e, Virtual{});                                   // cannot move by memcpy
    world.channel<Closing>();                                  // cannot move by memcpy
    world.create(&at);                                         // not a pointer or number
    world.component<Padded>();                                 // has padding
    world.channel<Padded>();                                   // has padding
    world.link<Padded>();                                      // has padding
    world.system("", [](Position) {});                         // a write to a copy
    world.system("", [](auto &) {});                           // name the type of each
    world.system("", [](const Frozen *) {});                   // a tag has no value
    world.system("", [at](Position &) mutable { at.x++; });    // cannot be mutable
    world.system("", [](weft::singleton<Position>) {});        // does not suit
    world.system("", [](weft::world_ref &) {});                // does not suit
    world.once("", [](Position &) {});                         // does not suit
    world.each([](weft::lookup<const Position>) {});           // for systems only
    world.query<const Position>().each([](Position &) {});     // the query lacks
    world.query<Position>().each([](const Velocity &) {});     // the query lacks
    (void)world.query<weft::entity>();                         // terms are components
}
