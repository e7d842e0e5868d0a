// weft.hpp: the name, the default and the bytes that a type is registered with.
#include "fixture.hpp"

// clang-format off
struct Padded { char kind; double mass = 2; };
struct Pointing { const char *text; };
struct Renamed { int value; };
struct Built { bool alive; int points; Built() : alive(true), points(5) {} };
struct Packed { float x, y; Packed() : x(1), y(2) {} };
struct Required { int value; explicit Required(int given) : value(given) {} };
template <class T> struct Box { T value; };
template <class T, class U> struct Both { struct Inner {}; };
template <int N> struct Numbered { int value = N; };
namespace game { struct Position { float x, y; }; namespace { struct Hidden {}; } }
namespace { struct Hidden {}; }
namespace operators { struct constant {}; }
// clang-format on
template <> inline constexpr const char *weft::name_of<Renamed> = "Other";

template <class T> constexpr bool named(std::string_view name) {
    return name == weft::name_of<T>;
}
static_assert(named<Position>("Position") && named<game::Position>("game::Position"));
static_assert(named<Hidden>("Hidden") && named<Box<Hidden>>("Box<Hidden>"));
static_assert(named<Box<Box<unsigned long>>>("Box<Box<unsigned long>>"));
static_assert(named<Box<long long>>("Box<long long>") && named<Renamed>("Other"));
static_assert(named<game::Hidden>("game::Hidden") &&
              named<Box<void (*)(int)>>("Box<void(*)(int)>"));
static_assert(named<Box<operators::constant>>("Box<operators::constant>"));

#define CHECK_LOCAL_NAMES()                                                                        \
    struct Local {                                                                                 \
        struct Part {};                                                                            \
    };                                                                                             \
    static_assert(named<Local>("Local") && named<typename Local::Part>("Local::Part"));            \
    static_assert(named<Box<Local>>("Box<Local>") &&                                               \
                  named<Box<const Local *>>("Box<const Local*>"));                                 \
    static_assert(named<Both<Box<Local>, Local>>("Both<Box<Local>,Local>"));                       \
    static_assert(named<typename Both<int, Local>::Inner>("Both<int,Local>::Inner"))

namespace game {
template <class T> struct Scopes {
    static void startup(Box<int>, void (*)(int, int)) {
        CHECK_LOCAL_NAMES();
    }
    void method() const & {
        [](int) mutable { CHECK_LOCAL_NAMES(); }(0);
    }
    void operator()() {
        CHECK_LOCAL_NAMES();
    }
    void operator<(int) {
        CHECK_LOCAL_NAMES();
    }
    void operator>>=(int) {
        CHECK_LOCAL_NAMES();
    }
    explicit operator bool() const {
        CHECK_LOCAL_NAMES();
        return true;
    }
};
template struct Scopes<Both<int, Hidden>>;
} // namespace game

static void types_give_names_defaults_and_tags() {
    Fixture f;
    CHECK_LOCAL_NAMES();
    weft::entity e = f.world.create(Frozen{});
    CHECK(f.world.add<Health>(e) == WEFT_OK && f.world.peek<Health>(e)->points == 100);
    weft_component_desc desc;
    weft_component_inspect(f.world, weft_component_find(f.world, "Frozen"), &desc);
    CHECK(desc.kind == WEFT_KIND_TAG && desc.size == 0);
    CHECK(f.world.component<Box<int>>().id != f.world.component<Box<float>>().id);
    CHECK(f.world.component<game::Position>().id != f.world.id<Position>().id);
    CHECK(f.world.component<Renamed>().id == weft_component_find(f.world, "Other").id);
    CHECK(f.world.component<Pointing>().id && f.world.component<Box<std::pair<int, int>>>().id);

    CHECK(!f.world.component<Padded>(weft_component_desc{}).id && f.log.said("has padding"));
    f.world.component<Padded>(
        {WEFT_FIELD(Padded, kind, WEFT_CHAR), WEFT_FIELD(Padded, mass, WEFT_F64)});
    CHECK(f.world.add<Padded>(e) == WEFT_OK && f.world.peek<Padded>(e)->mass == 2);
}

// More of them than the table probes for, so the last are found by name.
template <int... N>
static void types_that_share_a_slot_stay_apart(std::integer_sequence<int, N...>) {
    using weft::detail::type_key;
    static_assert(
        (((type_key(weft::name_of<Numbered<N>>, 4) ^ type_key("Numbered<0>", 4)) % 256 == 0) &&
         ...));
    Fixture f;
    (f.world.component<Numbered<N>>(), ...);
    CHECK(((f.world.id<Numbered<N>>().id ==
            weft_component_find(f.world, weft::name_of<Numbered<N>>).id) &&
           ...));
}

static void constructors_give_defaults_and_show_padding() {
    Fixture f;
    CHECK(f.world.component<Built>().id && f.log.said("leaves unset"));
    f.world.component<Packed>();
    f.world.component<Required>();
    f.world.link<Required>();
    weft::entity e = f.world.create();
    CHECK(!f.world.add<Built>(e) && !f.world.add<Packed>(e) && !f.world.add<Required>(e));
    CHECK(f.world.peek<Built>(e)->points == 5 && f.world.peek<Packed>(e)->y == 2);
    CHECK(f.world.peek<Required>(e)->value == 0);
}

int main() {
    types_give_names_defaults_and_tags();
    types_that_share_a_slot_stay_apart(
        std::integer_sequence<int, 0, 28, 145, 624, 686, 888, 1140, 1221, 1399, 1478>{});
    constructors_give_defaults_and_show_padding();
}
