// weft.hpp: entities, systems and owning handles, beside the C API.
#include "fixture.hpp"

#include <algorithm>
#include <unordered_set>
#include <weft/grid.hpp>
#include <weft/weft.hpp>

// clang-format off
struct Team { int number; };
struct Total { int points; };
struct Hit { int damage; };
struct Padded { char kind; double mass = 2; };
struct Knows { int trust = 5; };
struct Follows {};
template <class T> struct Box { T value; };
// clang-format on

static_assert(!std::is_copy_constructible_v<weft::world>);
static_assert(!std::is_copy_constructible_v<weft::query<Position>>);

static void a_type_that_is_missing_or_differs_is_refused() {
    Fixture f;
    CHECK(!f.world.create(Position{}, Team{}).id && f.log.said("\"Team\" is not registered"));
    CHECK(f.world.spawn(2, nullptr, Team{}) != WEFT_OK && f.log.said("\"Team\" is not registered"));
    CHECK(!f.world.system("s", [](Team &) {}).id && f.log.said("\"Team\" is not registered"));
    CHECK(f.world.post(Hit{}) != WEFT_OK && f.log.said("\"Hit\" has no channel"));
    CHECK(!f.world.instantiate({}).id && f.log.said("null entity"));
    CHECK(f.world.inspect().entities == 0);
    weft_component_desc desc{};
    desc.name = "Team";
    desc.size = 1;
    CHECK(!f.world.component<Total>(desc).id && f.log.said("weft::name_of"));
    weft::entity e = WEFT_CREATE(f.world, {weft_component_add(f.world, &desc), nullptr, 0, false});
    CHECK(e.id && !f.world.peek<Team>(e) && f.log.said("another size"));
}

static void entities_change_directly() {
    Fixture f;
    weft::entity e = f.world.create(), original = f.world.create(weft::prefab{}, Health{7});
    CHECK(f.world.set(e, Position{1, 2}) == WEFT_OK && f.world.set(e, Frozen{}) == WEFT_OK);
    f.world.edit<Position>(e)->x = 5;
    weft::accessor<Position> positions = f.world.accessor<Position>();
    CHECK(positions.edit(e)->x == 5 && positions.peek(e)->y == 2 && !positions.peek(original));
    Position at{};
    CHECK(f.world.get(e, at) == WEFT_OK && at.x == 5 && at.y == 2 && f.world.has<Frozen>(e));
    CHECK(f.world.remove<Position>(e) == WEFT_OK && !f.world.peek<Position>(e));
    weft::entity copy = f.world.instantiate(original, Position{3, 4});
    CHECK(f.world.peek<Health>(copy)->points == 7 && !f.world.has<weft::prefab>(copy));
    CHECK(f.world.set_parent(copy, e) == WEFT_OK && f.world.peek<weft_parent>(copy)->entity == e);
    CHECK(f.world.destroy(e) == WEFT_OK && !f.world.alive(copy));

    weft_component_desc desc{};
    desc.enableable = true;
    f.world.component<Team>(desc);
    e = f.world.create(Team{});
    CHECK(f.world.enabled<Team>(e) && !f.world.enable<Team>(e, false) && !f.world.enabled<Team>(e));
}

static void a_lambda_gives_the_hash_that_c_gives() {
    Fixture f(3), c;
    for (Fixture *each : {&f, &c}) {
        each->world.spawn(3000, nullptr, Position{1, 2}, Velocity{4, 8});
        each->world.spawn(10, nullptr, Position{1, 2}, Velocity{4, 8}, Frozen{});
    }
    f.world.system("move",
                   [](const Velocity &v, weft::delta_time dt, weft::without<Frozen>, Position &p) {
                       p = {p.x + v.x * dt, p.y + v.y * dt};
                   });
    weft_system_desc desc{};
    desc.name = "move";
    desc.terms[0] = WEFT_WRITE(c.world.id<Position>());
    desc.terms[1] = WEFT_READ(c.world.id<Velocity>());
    desc.terms[2] = WEFT_WITHOUT(c.world.id<Frozen>());
    desc.each = [](weft_batch *batch) {
        Position *p = WEFT_COLUMN(batch, Position, 0);
        for (uint32_t i = 0; i < batch->count; i++) p[i] = {3, 6};
    };
    weft_system_add(c.world, &desc);
    CHECK(f.world.step(0.5F) == WEFT_OK && c.world.step(0.5F) == WEFT_OK);
    CHECK(f.world.hash() && f.world.hash() == c.world.hash());
}

static void parameters_reach_what_they_name() {
    Fixture f(2);
    weft_component_desc shared{};
    shared.kind = WEFT_KIND_SHARED;
    f.world.component<Team>(shared);
    f.world.component<Total>({WEFT_FIELD(Total, points, WEFT_I32)});
    f.world.set_singleton(Velocity{10, 0});
    weft::entity a = f.world.create(Health{1}, Team{2}, Position{3, 0}, Frozen{});
    weft::entity b = f.world.create(Health{5}, Team{7}, Frozen{});
    f.world.create(Health{1000}, Team{7});
    f.world.system("sum", [a](Frozen, weft::shared<Team> team, const Position *at,
                              weft::singleton<const Velocity> wind,
                              weft::lookup<const Health> health, weft::sum<Total> total) {
        total->points += team->number + int(at ? at->x : wind->x) + health[a]->points;
    });
    f.world.once(
        "heal", [b, runs = 0](weft::lookup<Health> health, weft::singleton<Velocity> wind) mutable {
            health[b]->points = ++runs;
            wind->y = 1;
        });
    Total total{};
    Velocity wind{};
    CHECK(f.world.step(1) == WEFT_OK && f.world.step(1) == WEFT_OK);
    CHECK(f.world.get_singleton(total) == WEFT_OK && total.points == (2 + 3 + 1) + (7 + 10 + 1));
    CHECK(f.world.peek<Health>(b)->points == 2 && !f.world.get_singleton(wind) && wind.y == 1);
    f.world.system("as a column", [](const Team &) {});
    CHECK(f.world.step(1) != WEFT_OK && f.log.said("Team"));
}

static void a_descriptor_adds_options_and_terms() {
    Fixture f;
    weft::entity e = f.world.create(Health{0}, Position{}, Velocity{2, 0});
    weft_system_desc desc{};
    desc.terms[0] = WEFT_READ(f.world.id<Velocity>());
    desc.every = 2;
    auto count = [](weft::changed<Position>, Health &health, weft_batch &batch) {
        health.points += int(WEFT_CONST_COLUMN(&batch, Velocity, 2)->x);
    };
    f.world.system("count", count, desc);
    f.world.step(1);
    CHECK(f.world.peek<Health>(e)->points == 0);
    for (int i = 0; i < 3; i++) f.world.step(1);
    CHECK(f.world.peek<Health>(e)->points == 2);
    desc.vectorised = true;
    CHECK(!f.world.system("other", count, desc).id && f.log.said("cannot be vectorised"));
    desc.user = &e;
    CHECK(!f.world.system("other", count, desc).id && f.log.said("leave each"));
}

static void commands_messages_and_observers_arrive() {
    int added = 0, removed = 0, heard = 0;
    {
        Fixture f;
        f.world.channel<Hit>();
        f.world.on_add<Frozen>([&](weft::world_ref &, weft::entity, Frozen) { added++; });
        f.world.on_remove<Health>(
            [&](weft::world_ref &, weft::entity, const Health &h) { removed += h.points; });
        weft::entity e = f.world.create(Health{});
        f.world.once("shoot", [e](weft::outbox<Hit> hits) { hits.post({3}, e); });
        f.world.system("hurt", [](weft::entity self, Health &health, weft::inbox<Hit> hits,
                                  weft::commands commands) {
            for (const Hit &hit : hits) health.points -= hit.damage;
            commands.add<Frozen>(self);
            commands.set(commands.create(Velocity{}), Position{1, 1});
        });
        f.world.exclusive("hear", [&](weft::world_ref &world, weft::messages<Hit> hits) {
            for (const Hit &hit : hits) heard += hit.damage;
            world.create(Frozen{});
        });
        f.world.post(Hit{10}, e);
        CHECK(f.world.step(1) == WEFT_OK && f.world.step(1) == WEFT_OK);
        CHECK(heard == 13 && added == 3 && f.world.query<Position, Velocity>().count() == 2);
    }
    CHECK(removed == 87);
}

static void a_channel_takes_fields_and_names_targets() {
    Fixture f;
    f.world.channel<Padded>(
        {WEFT_FIELD(Padded, kind, WEFT_CHAR), WEFT_FIELD(Padded, mass, WEFT_F64)});
    weft::entity e = f.world.create(), target{};
    double mass = 0;
    f.world.once("hear", [&](weft::messages<Padded> all) {
        target = all.targets[1];
        mass = all[1].mass;
    });
    CHECK(!f.world.send(Padded{'a', 3}) && !f.world.send(Padded{'b', 4}, e) && !f.world.step(1));
    CHECK(target == e && mass == 4);
    CHECK(weft::world_ref(f.world).channel_id<Padded>().id == f.world.channel_id<Padded>().id);
}

static void ticks_run_the_fixed_phases() {
    Fixture f;
    int ticks = 0, steps = 0;
    f.world.once(
        "tick", [&] { ticks++; }, weft::in_phase(f.world.fixed_phase("settle")));
    f.world.once(
        "step", [&] { steps++; }, weft::in_phase(f.world.phase("last")));
    CHECK(f.world.tick() == WEFT_OK && f.world.tick(2) == WEFT_OK && ticks == 3 && steps == 0);
    CHECK(f.world.step(0) == WEFT_OK && ticks == 3 && steps == 1);
}

static void types_name_links() {
    Fixture f(2);
    weft::entity a = f.world.create(Health{0}), b = f.world.create(Health{0}), c = f.world.create();
    CHECK(f.world.set_link<Knows>(a, b) != WEFT_OK && f.log.said("\"Knows\" is no kind of link"));
    CHECK(!f.world.once("s", [](weft::targets<Knows>) {}).id && f.log.said("no kind of link"));
    weft_link_desc many{};
    many.many = true;
    weft_link knows = f.world.link<Knows>(many);
    f.world.link<Follows>();
    CHECK(weft::world_ref(f.world).link_id<Knows>().id == knows.id);
    CHECK(!f.world.set_link(a, c, Knows{7}) && !weft_set_link(f.world, a, knows, b, nullptr, 0));
    weft::links<Knows> known = f.world.targets<Knows>(a);
    CHECK(known.count == 2 && known.first() == b && known.values[0].trust == 5);
    CHECK(known.values[1].trust == 7 && f.world.sources<Knows>(c).first() == a);

    f.world.system("turn", [](weft::entity self, weft::sources<Knows> known_by, Health &health,
                              weft::targets<Knows> knowing, weft::commands commands) {
        health.points = int(knowing[self].count);
        for (weft::entity other : known_by[self]) {
            commands.set_link<Follows>(self, other);
            commands.remove_link<Knows>(other, self);
        }
    });
    CHECK(f.world.step(1) == WEFT_OK && f.world.peek<Health>(a)->points == 2);
    CHECK(f.world.targets<Knows>(a).first() == c && f.world.targets<Follows>(b).first() == a);
    uint32_t followers = 0;
    f.world.query<weft::targets<Follows>, weft::sources<Follows>, const Health>().each(
        [&](weft::entity e, weft::sources<Follows> of) { followers += e == a ? of[e].count : 0; });
    CHECK(followers == 1);
    CHECK(f.world.remove_link<Knows>(a) == WEFT_OK && !f.world.targets<Knows>(a).first().id);

    many.name = "Team";
    weft_link_add(f.world, &many);
    CHECK(!f.world.link_id<Team>().id && f.log.said("another size"));
}

static void entities_are_keys() {
    Fixture f;
    f.world.link<Follows>();
    weft::entity first = f.world.create(), second = f.world.create(), leader = f.world.create();
    f.world.destroy(first);
    weft::entity reused = f.world.create();
    for (weft::entity e : {second, reused}) f.world.set_link<Follows>(e, leader);
    weft::links<Follows> list = f.world.sources<Follows>(leader);
    CHECK(reused.id > second.id && first < reused && std::is_sorted(list.begin(), list.end()));
    CHECK(std::unordered_set<weft::entity>{first, reused, first}.size() == 2);
}

static void a_system_fills_a_grid() {
    Fixture f(2);
    weft::grid first(4);
    weft::entity near = f.world.create(Position{3, 4});
    f.world.create(Position{3, 4}, Frozen{});
    f.world.spawn(3000, nullptr, Position{3, 40});
    first.add_system<Position>(
        f.world, "index", {&Position::x, &Position::y},
        weft::in_phase(WEFT_PHASE_EARLY, WEFT_WITHOUT(f.world.id<Frozen>())));
    weft::grid grid = std::move(first);
    CHECK(f.world.step(1) == WEFT_OK);
    weft::entity found{};
    CHECK(grid.query({0, 0}, 5, [&](const weft_grid_hit &hit) { found = hit.point->entity; }) == 1);
    CHECK(found == near && weft_grid_inspect(grid).point_count == 3001);
    CHECK(grid.query({3, 40}, 1, [](const weft_grid_hit &) { return true; }) == 3000);
    CHECK(grid.query({3, 40}, 1, [](const weft_grid_hit &) { return false; }) == 1);
    CHECK(!grid.add_system<Box<float>>(f.world, "other", {&Box<float>::value}).id);
    CHECK(f.log.said("is not registered"));
}

struct Counted {
    int *alive;
    explicit Counted(int *count) : alive(count) {
        ++*alive;
    }
    Counted(const Counted &other) : Counted(other.alive) {}
    ~Counted() {
        --*alive;
    }
};

static void handles_own_what_they_name() {
    int alive = 0;
    weft::query<Health> outlives;
    {
        Fixture f;
        weft::entity e = f.world.create(Health{});
        weft_query raw = f.world.query<Health>();
        CHECK(weft_query_destroy(f.world, raw) == WEFT_ERROR_HANDLE && f.log.said("query"));
        outlives = f.world.query<Health>();
        weft::snapshot before = f.world.snapshot();
        auto add = [&](weft::world_ref &&ref) {
            return ref.system("hurt",
                              [kept = Counted(&alive)](Health &h) { h.points -= *kept.alive; });
        };
        CHECK(add(weft::world_ref(f.world)).id && alive == 1);
        CHECK(!add(weft::world_ref(f.world)).id && f.log.said("hurt") && alive == 1);

        weft::world moved = std::move(f.world);
        CHECK(!f.world && moved.step(1) == WEFT_OK && moved.peek<Health>(e)->points == 99);
        CHECK(before.restore() == WEFT_OK && moved.peek<Health>(e)->points == 100);
        CHECK(outlives.count() == 1);
        moved = weft::world(f.log.desc());
        CHECK(!before && alive == 0);
    }
    CHECK(!outlives);
}

static void a_system_may_own_a_query() {
    Fixture f;
    f.world.create(Health{});
    uint32_t seen = 0;
    f.world.exclusive("count",
                      [&seen, all = weft::query<Health>()](weft::world_ref &world) mutable {
                          if (!all) all = world.query<Health>();
                          seen += all.count();
                      });
    CHECK(f.world.step(1) == WEFT_OK && f.world.step(1) == WEFT_OK && seen == 2);
}

static void a_query_from_a_system_may_outlive_the_world() {
    weft::query<Health> kept;
    {
        Fixture f;
        f.world.exclusive("keep", [&](weft::world_ref &world) { kept = world.query<Health>(); });
        CHECK(f.world.step(1) == WEFT_OK && kept);
    }
    CHECK(!kept);
}

static void an_observer_keeps_its_lambda_until_it_is_removed() {
    int alive = 0, seen = 0;
    {
        Fixture f;
        auto observe = [&] {
            return weft::world_ref(f.world).on_remove<Health>(
                [&seen, kept = Counted(&alive)](weft::world_ref &, weft::entity, const Health &) {
                    seen += *kept.alive;
                });
        };
        weft_observer first = observe();
        CHECK(observe().id && f.world.create(Health{}).id && alive == 2);
        CHECK(weft_observer_remove(f.world, first) == WEFT_OK && alive == 1);
    }
    CHECK(alive == 0 && seen == 1);
}

static void a_save_opens_in_another_world(const char *path) {
    Fixture from, to;
    weft::entity e = from.world.create(Health{42});
    CHECK(from.world.save(path) == WEFT_OK && to.world.load(path) == WEFT_OK);
    CHECK(to.world.peek<Health>(e)->points == 42 && remove(path) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 2); // a file to write
    a_type_that_is_missing_or_differs_is_refused();
    entities_change_directly();
    a_lambda_gives_the_hash_that_c_gives();
    parameters_reach_what_they_name();
    a_descriptor_adds_options_and_terms();
    commands_messages_and_observers_arrive();
    a_channel_takes_fields_and_names_targets();
    ticks_run_the_fixed_phases();
    types_name_links();
    entities_are_keys();
    a_system_fills_a_grid();
    handles_own_what_they_name();
    a_system_may_own_a_query();
    a_query_from_a_system_may_outlive_the_world();
    an_observer_keeps_its_lambda_until_it_is_removed();
    a_save_opens_in_another_world(argv[1]);
}
