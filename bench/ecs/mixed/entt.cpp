// The cases of mixed.h in EnTT, with cached storage. `churn` is tried with views and with a group.
#include "queued.hpp"

#include <entt/entity/registry.hpp>
#include <tuple>

namespace {

template <bool Grouped> struct peer {
    using entity = entt::entity;

    entt::registry registry;
#define STORAGE(part)                                                                              \
    std::tuple<entt::storage_for_t<mixed_##part> &>(registry.storage<mixed_##part>()),
#define STORAGE_TYPE(part) entt::storage_for_t<mixed_##part> &,
    std::tuple<MIXED_PARTS(STORAGE_TYPE) entt::storage_for_t<entity> &> storages =
        std::tuple_cat(MIXED_PARTS(STORAGE) std::tie(registry.storage<entity>()));

    peer() {
        if (Grouped) (void)units();
    }

    auto units() {
        return registry.group<mixed_position, mixed_velocity, mixed_brain, mixed_target>();
    }

    template <typename Part> auto &storage() {
        return std::get<entt::storage_for_t<Part> &>(storages);
    }

    // The bits are flipped, so that zero is the null entity.
    static uint64_t pack(entity of) {
        return ~entt::to_integral(of);
    }
    static entity unpack(uint64_t id) {
        return entity{~static_cast<uint32_t>(id)};
    }

    template <typename... Parts> entity create(const Parts &...parts) {
        entity made = registry.create();
        (add(made, parts), ...);
        return made;
    }

    void destroy(entity of) {
        registry.destroy(of);
    }
    void destroy_all(const std::vector<entity> &all) {
        registry.destroy(all.rbegin(), all.rend());
    }
    bool alive(entity of) const {
        return registry.valid(of);
    }
    void end_frame() {}

    template <typename Part> void add(entity to, const Part &part) {
        storage<Part>().emplace(to, part);
    }

    template <typename Part> void set(entity of, const Part &part) {
        if (storage<Part>().contains(of))
            storage<Part>().get(of) = part;
        else
            add(of, part);
    }

    template <typename Part> void remove(entity from) {
        storage<Part>().remove(from);
    }
    template <typename Part> const Part &get(entity of) {
        return storage<Part>().get(of);
    }

    template <typename... Parts, typename Function> void each(Function function) {
        if constexpr (Grouped && sizeof...(Parts) > 2)
            units().each([&](entity unit, auto &...all) {
                function(unit, std::get<std::remove_const_t<Parts> &>(std::tie(all...))...);
            });
        else
            registry.view<Parts...>().each(function);
    }
};

using views = queued_scene<peer<false>>;
using group = queued_scene<peer<true>>;

const bench_trial trials[] = {QUEUED_TRIALS(views),
                              QUEUED_TRIAL(group, "churn", setup, nullptr, churn)};

} // namespace

FAMILY_TRIALS(mixed, entt, trials);
