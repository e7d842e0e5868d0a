// The C macros in C++: a mistake compiles with no warning, is logged, and changes no result.
#include "check.hpp"

extern "C" {
#include <weft/weft.h>
}

static int constructed;

// clang-format off
struct Position { float x, y; };
struct Health { int points = 100; };
struct Zeroed { char kind = 0; double mass = 0; };
struct Empty {};
struct Owning { char *text; ~Owning() { free(text); } };
struct Counting { int value; Counting() : value(++constructed) {} };
struct NoDefault { int value; explicit NoDefault(int given) : value(given) {} };
struct Old { int value; [[deprecated]] constexpr Old() : value(0) {} };
// clang-format on
using Alias = Position;
using Reference = const Position &;
using Array = float[3];
typedef float Wide __attribute__((vector_size(16), may_alias));

// Outside any function, and in another macro.
#define THROUGH(...) __VA_ARGS__
struct InMacro {
    weft_world *world;
    weft_component position = THROUGH(WEFT_COMPONENT(world, Position));
};

template <class T> static weft_component add_parameter(weft_world *world) {
    return WEFT_COMPONENT(world, T);
}

template <class T> static weft_component add_alias(weft_world *world) {
    return WEFT_COMPONENT(world, Alias);
}

int main() {
    Log log;
    weft_world_desc desc = log.desc();
    weft_world *world = weft_world_create(&desc);

    CHECK(InMacro{world}.position.id && add_alias<int>(world).id);
    weft_component sound[] = {WEFT_COMPONENT(world, Zeroed),    WEFT_COMPONENT(world, Counting),
                              WEFT_COMPONENT(world, NoDefault), WEFT_COMPONENT(world, Reference),
                              WEFT_COMPONENT(world, Array),     WEFT_COMPONENT(world, Wide),
                              WEFT_COMPONENT(world, Old),       WEFT_TAG(world, NoSuchType)};
    for (weft_component component : sound) CHECK(component.id);
    weft_channel channel = WEFT_CHANNEL(world, Health);
    CHECK(channel.id && !log.text[0] && constructed == 0);

    weft_component health = WEFT_COMPONENT(world, Health);
    CHECK(log.said("component \"Health\" starts as zeros"));
    weft_entity entity = WEFT_CREATE(world, {health});
    CHECK(static_cast<const Health *>(weft_peek(world, entity, health))->points == 0);

    weft_component_desc empty;
    weft_component_inspect(world, WEFT_COMPONENT(world, Empty), &empty);
    CHECK(log.said("component \"Empty\" is an empty struct") && empty.size == 1);
    channel = WEFT_CHANNEL(world, Empty);
    CHECK(channel.id && log.said("channel \"Empty\" is an empty struct"));
    weft_component owning = WEFT_COMPONENT(world, Owning);
    CHECK(owning.id && log.said("\"Owning\" cannot move by memcpy"));
    weft_component parameter = add_parameter<Position>(world);
    CHECK(parameter.id == weft_component_find(world, "T").id);
    CHECK(log.said("\"T\" is a template's parameter"));
    weft_world_destroy(world);
}
