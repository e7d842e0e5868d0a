// A small networked game through net.hpp: ships that shoot and race for pickups, over a bad link.
#include "check.hpp"

#include <map>
#include <random>
#include <vector>
#include <weft/grid.hpp>
#include <weft/net.hpp>

// clang-format off
struct Position { float x, y; };
struct Velocity { float x, y; };
struct Ship { uint32_t player; int hits, loot; };
struct Bullet { int ticks_left = 30; };
struct Pickup { int worth = 10; };
struct Round { int number; };
struct Mine {};                          // on a client, the ship that it steers
struct FiredBy {};                       // a link from a bullet to its ship
struct Steer { float x; bool fire; };    // an input
struct Grab { weft::entity ship; };      // a message to a pickup
struct Scored { int hits, loot; };       // a message to a ship, which clients hear too
// clang-format on

constexpr float dt = 1.0F / 60;

/// What both ends have: the types, the rules, and the systems that a client predicts.
struct Game {
    Log log;
    weft::world world;

    explicit Game(uint32_t threads) : world(log.desc(threads)) {
        world.component<Position>(
            {WEFT_FIELD(Position, x, WEFT_F32), WEFT_FIELD(Position, y, WEFT_F32)});
        world.component<Velocity>();
        world.component<Ship>();
        world.component<Bullet>();
        world.component<Pickup>();
        world.component<Round>();
        world.channel<Steer>({WEFT_FIELD(Steer, x, WEFT_F32), WEFT_FIELD(Steer, fire, WEFT_BOOL)});
        world.channel<Scored>();
        weft_link_desc dies_with_ship{};
        dies_with_ship.on_target_death = WEFT_LINK_DESTROY_SOURCE;
        world.link<FiredBy>(dies_with_ship);

        auto steer = [](Velocity &velocity, weft::inbox<Steer> inputs) {
            for (const Steer &input : inputs) velocity.x = 15 * input.x;
        };
        auto move = [](Position &at, const Velocity &velocity, weft::delta_time seconds) {
            at = {at.x + velocity.x * seconds, at.y + velocity.y * seconds};
        };
        world.system("steer", steer, weft::in_phase(WEFT_PHASE_FIXED));
        world.system("move", move, weft::in_phase(WEFT_PHASE_FIXED));
    }

    // Only an owner gets a velocity, so a client moves only its own ship.
    std::vector<weft_net_rule> rules() {
        namespace net = weft::net;
        return {net::interpolated<Position>(world, WEFT_NET_NEAR, 1.0 / 64),
                net::component<Velocity>(world, WEFT_NET_OWNER),
                net::component<Ship>(world, WEFT_NET_NEAR),
                net::component<Bullet>(world, WEFT_NET_NEAR),
                net::component<Pickup>(world, WEFT_NET_NEAR),
                net::singleton<Round>(world),
                net::link<FiredBy>(world),
                net::channel<Scored>(world, WEFT_NET_OWNER),
                net::input<Steer>(world)};
    }
};

struct Server : Game {
    weft::grid grid{8};
    weft::net::server net{world, rules(), options()};
    std::map<uint32_t, weft::entity> ships;

    explicit Server(uint32_t threads) : Game(threads) {
        world.channel<Grab>({WEFT_FIELD(Grab, ship, WEFT_ENTITY)});
        add_systems();
        world.set_singleton(Round{3});
        world.create(Position{0, 0}, Pickup{});                // midway between the first two ships
        world.spawn(2000, nullptr, Position{0, 90}, Pickup{}); // out of sight
    }

    weft_net_server_desc options() const {
        weft_net_server_desc desc{};
        desc.grid = grid;
        desc.check_views = true;
        return desc;
    }

    void add_systems() {
        auto fire = [](weft::entity self, const Position &at, weft::inbox<Steer> inputs,
                       weft::commands commands) {
            for (const Steer &input : inputs) {
                if (!input.fire) continue;
                weft::entity bullet =
                    commands.create(at, Velocity{at.x < 0 ? 60.F : -60.F, 0}, Bullet{});
                commands.set_link<FiredBy>(bullet, self);
            }
        };
        auto hit = [this](weft::entity self, Bullet &bullet, const Position &at,
                          weft::targets<FiredBy> fired_by, weft::lookup<const Ship> is_ship,
                          weft::outbox<Scored> scores, weft::commands commands) {
            weft::entity shooter = fired_by[self].first();
            grid.query({at.x, at.y}, 1, [&](const weft_grid_hit &near) {
                if (near.point->entity == shooter || !is_ship[near.point->entity]) return true;
                scores.post({1, 0}, shooter);
                bullet.ticks_left = 0;
                return false;
            });
            if (--bullet.ticks_left <= 0) commands.destroy(self);
        };
        auto grab = [this](weft::entity self, const Position &at, weft::with<Ship>,
                           weft::outbox<Grab> grabs) {
            grid.query({at.x, at.y}, 2,
                       [&](const weft_grid_hit &near) { grabs.post({self}, near.point->entity); });
        };
        auto give = [](weft::entity self, const Pickup &pickup, weft::inbox<Grab> grabs,
                       weft::outbox<Scored> scores, weft::commands commands) {
            if (grabs.count == 0) return;
            scores.post({0, pickup.worth}, grabs[0].ship);
            commands.destroy(self);
        };
        auto score = [](Ship &ship, weft::inbox<Scored> scores) {
            for (const Scored &scored : scores) {
                ship.hits += scored.hits;
                ship.loot += scored.loot;
            }
        };
        weft_phase collide = world.fixed_phase("collide");
        world.system("fire", fire, weft::in_phase(WEFT_PHASE_FIXED));
        grid.add_system<Position>(world, "index", {&Position::x, &Position::y},
                                  weft::in_phase(collide));
        world.system("hit", hit, weft::in_phase(collide, WEFT_READ_MEMORY(grid)));
        world.system("grab", grab, weft::in_phase(collide, WEFT_READ_MEMORY(grid)));
        world.system("give", give, weft::in_phase(world.fixed_phase("give")));
        world.system("score", score, weft::in_phase(world.fixed_phase("score")));
    }

    void join(uint32_t player, float x) {
        ships[player] = world.create(Position{x, 0}, Velocity{}, Ship{player, 0, 0});
        CHECK(net.join(player) == WEFT_OK && net.set_owned(player, ships[player], true) == WEFT_OK);
    }

    void leave(uint32_t player) {
        CHECK(net.leave(player) == WEFT_OK && world.destroy(ships[player]) == WEFT_OK);
        ships.erase(player);
    }

    void tick() {
        CHECK(world.tick() == WEFT_OK);
        for (auto [player, ship] : ships) {
            const Position *at = world.peek<Position>(ship);
            net.set_interest(player, {{at->x, at->y}, 40});
        }
        CHECK(net.encode() == WEFT_OK);
    }
};

struct Client : Game {
    weft::net::client net{world, rules(), options()};
    Scored heard{};

    Client() : Game(1) {
        auto listen = [this](weft::messages<Scored> scores) {
            for (const Scored &scored : scores)
                heard = {heard.hits + scored.hits, heard.loot + scored.loot};
        };
        world.once("listen", listen, weft::in_phase(WEFT_PHASE_FIXED));
    }

    weft_net_client_desc options() {
        weft_net_client_desc desc{};
        desc.owned = world.component<Mine>();
        desc.predict = weft::net::run_tick;
        return desc;
    }

    // It fires three shots, and then flies to 2 from the middle.
    void update() {
        auto give_inputs = [this](uint64_t tick) {
            world.each([&](weft::entity ship, const Position &at, Mine) {
                float inward = at.x < -2 ? 1.F : at.x > 2 ? -1.F : 0.F;
                bool fire = tick == 40 || tick == 50 || tick == 60;
                CHECK(net.set_input(Steer{tick > 100 ? inward : 0, fire}, ship) == WEFT_OK);
            });
        };
        CHECK(net.update(dt, give_inputs) == WEFT_OK);
    }
};

/// One direction of a link. It loses a fifth of the packets, and delays the rest by 2 to 4 ticks.
class Wire {
  public:
    void send(int now, const void *data, size_t size) {
        const auto *bytes = static_cast<const char *>(data);
        if (random_() % 5)
            flying_.emplace(now + 2 + random_() % 3, std::vector(bytes, bytes + size));
    }

    template <class F> void deliver(int now, F receive) {
        for (auto next = flying_.begin(); next != flying_.end() && next->first <= now;
             next = flying_.erase(next))
            CHECK(receive(next->second.data(), next->second.size()) == WEFT_OK);
    }

  private:
    std::minstd_rand random_;
    std::multimap<int, std::vector<char>> flying_;
};

struct Match {
    struct Player : Client {
        Wire up, down;
    };

    Server server;
    std::map<uint32_t, Player> players;
    int now = 0;

    explicit Match(uint32_t threads) : server(threads) {}

    Player &join(uint32_t number, float x) {
        server.join(number, x);
        return players[number];
    }

    void run_until(int end) {
        for (; now < end; now++) {
            server.tick();
            for (auto &[number, player] : players) exchange(number, player);
        }
    }

    void exchange(uint32_t number, Player &player) {
        server.net.each_packet(number, [&](auto... packet) { player.down.send(now, packet...); });
        player.down.deliver(now, [&](auto... packet) { return player.net.receive(packet...); });
        player.update();
        player.net.each_packet([&](auto... packet) { player.up.send(now, packet...); });
        player.up.deliver(now,
                          [&](auto... packet) { return server.net.receive(number, packet...); });
    }
};

static uint64_t play(uint32_t threads, const char *save) {
    Match match(threads);
    Server &server = match.server;
    Client &left = match.join(0, -10), &right = match.join(1, 10);
    auto shown_x = [&](Client &client, uint32_t player) {
        return client.world.peek<Position>(client.net.local(server.ships[player]))->x;
    };

    match.run_until(70); // the last shots are in the air
    weft::entity mine = left.net.local(server.ships[0]);
    CHECK(left.world.has<Mine>(mine) && left.world.sources<FiredBy>(mine).count > 0);
    CHECK(left.net.remote(mine) == server.ships[0] && left.net.sent_at(mine) > 0);

    match.run_until(120); // a ship's owner sees it ahead of the server, and others see it behind
    float x = server.world.peek<Position>(server.ships[0])->x;
    CHECK(shown_x(left, 0) > x && shown_x(right, 0) < x);
    Position past{};
    CHECK(server.net.past(1, server.ships[0], past) == WEFT_OK && past.x == x);

    if (save) {
        CHECK(server.world.save(save) == WEFT_OK);
        server.world.destroy(server.ships[0]);
        CHECK(server.world.load(save) == WEFT_OK && remove(save) == 0);
    }
    Client &late = match.join(2, 30);
    match.run_until(170);
    CHECK(left.heard.hits == 3 && right.heard.hits == 3 && late.heard.hits == 0);
    CHECK(left.heard.loot + right.heard.loot == 10); // both reached the pickup, and one got it
    CHECK(late.world.peek<Ship>(late.net.local(server.ships[1]))->hits == 3);
    CHECK(late.net.inspect().entities == 3 && server.net.inspect(2).entities == 3);

    match.players.erase(1);
    server.leave(1);
    match.run_until(200);
    Round round{};
    CHECK(late.world.get_singleton(round) == WEFT_OK && round.number == 3);
    CHECK(late.world.query<const Ship>().count() == 2 && shown_x(late, 0) == shown_x(left, 0));
    weft_net_info info = left.net.inspect();
    CHECK(info.rollbacks > 0 && info.views_checked > 0 && info.view_mismatches == 0);
    return server.world.hash();
}

static void a_moved_client_gives_its_callbacks_their_user() {
    Server server(1);
    Game game(1);
    int calls[2] = {};
    weft_net_client_desc desc{};
    desc.user = calls;
    desc.give_inputs = [](weft_net_client *, uint64_t, void *user) {
        static_cast<int *>(user)[0]++;
    };
    desc.predict = [](weft_world *world, bool resimulating, void *user) {
        static_cast<int *>(user)[1] += !resimulating;
        return weft::net::run_tick(world, resimulating, nullptr);
    };
    weft::net::client first(game.world, game.rules(), desc);
    weft::net::client client = std::move(first);
    server.join(0, 0);
    for (int tick = 0; tick < 10; tick++) {
        client.each_packet([&](auto... packet) { server.net.receive(0, packet...); });
        server.tick();
        server.net.each_packet(0, [&](auto... packet) { client.receive(packet...); });
        CHECK(client.update(dt) == WEFT_OK);
    }
    CHECK(calls[0] >= 10 && calls[1] == calls[0]);
    CHECK(!weft::net::client(game.world, server.rules()) && game.log.said("its own world's"));
}

int main(int argc, char **argv) {
    CHECK(argc == 2); // a file to write
    uint64_t hash = play(1, nullptr);
    CHECK(hash && play(2, nullptr) == hash && play(2, argv[1]) == hash);
    a_moved_client_gives_its_callbacks_their_user();
}
