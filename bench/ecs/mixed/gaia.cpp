// The cases of mixed.h in gaia-ecs, with cached queries.
#include "queued.hpp"

#include <gaia.h>
#include <type_traits>
#include <unordered_map>

namespace {

struct peer {
    using entity = gaia::ecs::Entity;

    gaia::ecs::World world;
    std::unordered_map<const void *, gaia::ecs::Query> queries; // by the address of a list's `key`

    static uint64_t pack(entity of) {
        return ~of.value();
    }
    static entity unpack(uint64_t id) {
        return entity(~id);
    }

    template <typename... Parts> entity create(const Parts &...parts) {
        entity made = world.add();
        auto builder = world.build(made);
        (builder.add<Parts>(), ...);
        builder.commit();
        auto setter = world.acc_mut(made);
        (setter.sset<Parts>(Parts(parts)), ...);
        return made;
    }

    void destroy(entity of) {
        world.del(of);
    }
    bool alive(entity of) const {
        return world.valid(of);
    }
    void end_frame() {
        world.update();
    }

    void destroy_all(const std::vector<entity> &all) {
        for (auto at = all.rbegin(); at != all.rend(); ++at) world.del(*at);
        world.update();
    }

    template <typename Part> void add(entity to, const Part &part) {
        world.add<Part>(to, Part(part));
    }

    template <typename Part> void set(entity of, const Part &part) {
        if (world.has<Part>(of))
            world.sset<Part>(of) = part;
        else
            add(of, part);
    }

    template <typename Part> void remove(entity from) {
        if (world.has<Part>(from)) world.del<Part>(from);
    }

    template <typename Part> const Part &get(entity of) {
        return world.get<Part>(of);
    }

    template <typename Part>
    using term = std::conditional_t<std::is_const_v<Part>, std::remove_const_t<Part>, Part &>;

    template <typename Part> static Part *column(gaia::ecs::Iter &it) {
        if constexpr (std::is_const_v<Part>)
            return &it.view<std::remove_const_t<Part>>()[0];
        else
            return &it.view_mut<Part>()[0];
    }

    template <typename... Parts, typename Function> void each(Function function) {
        static char key;
        auto found = queries.find(&key);
        if (found == queries.end()) {
            found = queries.emplace(&key, world.query()).first;
            (found->second.template all<term<Parts>>(), ...);
        }
        found->second.each([&](gaia::ecs::Iter &it) {
            const entity *entities = column<const entity>(it);
            [&](uint32_t count, Parts *...columns) {
                for (uint32_t i = 0; i < count; i++) function(entities[i], columns[i]...);
            }(it.size(), column<Parts>(it)...);
        });
    }
};

using scene = queued_scene<peer>;

const bench_trial trials[] = {QUEUED_TRIALS(scene)};

} // namespace

FAMILY_TRIALS(mixed, gaia, trials);
