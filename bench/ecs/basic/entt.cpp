// The basic cases in EnTT, with cached storage, and both views and groups.
#include "work.h"

#include <entt/entity/registry.hpp>
#include <iterator>
#include <vector>

namespace {

// EnTT's own identifier has room for only 2^20 entities, so the largest case needs a wider one.
enum class wide_entity : uint64_t {};

template <int Index> struct vector : work_vec3 {};
using position = vector<WORK_POSITION>;
using velocity = vector<WORK_VELOCITY>;

struct health {
    int value;
};
struct parent {
    entt::entity entity;
};
struct tag {};

struct scene {
    bench_case spec;
    entt::registry registry;
    entt::basic_registry<wide_entity> wide;
    entt::storage_for_t<position> &positions = registry.storage<position>();
    entt::storage_for_t<velocity> &velocities = registry.storage<velocity>();
    entt::storage_for_t<health> &healths = registry.storage<health>();
    std::vector<entt::entity> entities;
    std::vector<position> start_positions;
    std::vector<velocity> start_velocities;
    uint64_t sum = 0;
};

scene &of(void *state) {
    return *static_cast<scene *>(state);
}

void *setup_empty(const bench_case *spec) {
    auto *s = new scene;
    s->spec = *spec;
    for (uint32_t i = 0; !spec->memory && i < spec->n; i++) {
        s->entities.emplace_back(entt::null);
        s->start_positions.push_back({work_start(i, WORK_POSITION)});
        s->start_velocities.push_back({work_start(i, WORK_VELOCITY)});
    }
    return s;
}

void teardown(void *state) {
    delete &of(state);
}

void create_bulk(void *state) {
    scene &s = of(state);
    s.registry.create(s.entities.begin(), s.entities.end());
    s.positions.insert(s.entities.begin(), s.entities.end(), s.start_positions.begin());
    s.velocities.insert(s.entities.begin(), s.entities.end(), s.start_velocities.begin());
}

void *setup(const bench_case *spec) {
    void *state = setup_empty(spec);
    scene &s = of(state);
    bool fits = spec->n < entt::entt_traits<entt::entity>::entity_mask;
    if (fits) create_bulk(state);
    for (uint32_t i = 0; !fits && i < spec->n; i++) {
        wide_entity entity = s.wide.create();
        s.wide.emplace<position>(entity, s.start_positions[i]);
        s.wide.emplace<velocity>(entity, s.start_velocities[i]);
    }
    for (uint32_t bit = 0; work_is(spec, "fragmented") && bit < WORK_FRAGMENT_TAGS; bit++) {
        auto &tags = s.registry.storage<tag>(bit);
        for (uint32_t i = 0; i < spec->n; i++)
            if (i >> bit & 1) tags.emplace(s.entities[i]);
    }
    return state;
}

uint64_t checksum(void *state) {
    scene &s = of(state);
    uint64_t sum = s.sum;
    for (const position &value : s.positions) sum += work_sum(&value, sizeof value);
    for (const position &value : s.wide.storage<position>()) sum += work_sum(&value, sizeof value);
    for (const health &value : s.healths) sum += work_sum(&value, sizeof value);
    return sum;
}

template <typename Rows> void iterate(const bench_case &spec, const Rows &rows) {
    for (uint32_t pass = 0; pass < work_passes(&spec); pass++)
        rows.each([](position &p, const velocity &v) {
            p.x += v.x * WORK_DT;
            p.y += v.y * WORK_DT;
            p.z += v.z * WORK_DT;
        });
}

void iterate_view(void *state) {
    scene &s = of(state);
    iterate(s.spec, s.registry.view<position, velocity>());
    iterate(s.spec, s.wide.view<position, velocity>());
}

void iterate_group(void *state) {
    scene &s = of(state);
    iterate(s.spec, s.registry.group<position, velocity>());
    iterate(s.spec, s.wide.group<position, velocity>());
}

void create(void *state) {
    scene &s = of(state);
    for (uint32_t i = 0; i < s.spec.n; i++) {
        entt::entity entity = s.registry.create();
        s.positions.emplace(entity, position{work_start(i, WORK_POSITION)});
        s.velocities.emplace(entity, velocity{work_start(i, WORK_VELOCITY)});
    }
}

void destroy_bulk(void *state) {
    auto view = of(state).registry.view<position>();
    of(state).registry.destroy(view.begin(), view.end());
}

void create_shuffled(void *state) {
    scene &s = of(state);
    create_bulk(state);
    work_shuffle(s.entities.data(), static_cast<uint32_t>(s.spec.n), sizeof s.entities[0]);
}

void *setup_shuffled(const bench_case *spec) {
    void *state = setup_empty(spec);
    create_shuffled(state);
    return state;
}

void destroy(void *state) {
    scene &s = of(state);
    for (entt::entity entity : s.entities) s.registry.destroy(entity);
}

void add_remove(void *state) {
    scene &s = of(state);
    for (entt::entity entity : s.entities) s.healths.emplace(entity, health{WORK_HEALTH});
    for (entt::entity entity : s.entities) s.healths.erase(entity);
}

void toggle_tag(void *state) {
    scene &s = of(state);
    auto &tags = s.registry.storage<tag>();
    for (entt::entity entity : s.entities) tags.emplace(entity);
    for (entt::entity entity : s.entities) tags.erase(entity);
}

void add_remove_bulk(void *state) {
    scene &s = of(state);
    auto view = s.registry.view<position>();
    s.healths.insert(view.begin(), view.end(), health{WORK_HEALTH});
    s.healths.clear();
}

void get_random(void *state) {
    scene &s = of(state);
    uint64_t sum = 0;
    for (entt::entity entity : s.entities) sum += static_cast<uint32_t>(s.positions.get(entity).x);
    s.sum = sum;
}

// Storage iterates newest first, so children are added before their parents.
void *setup_hierarchy(const bench_case *spec) {
    void *state = setup_empty(spec);
    scene &s = of(state);
    s.registry.group<work_matrix, work_local, parent>();
    s.registry.create(s.entities.begin(), s.entities.end());
    for (auto i = static_cast<uint32_t>(spec->n); i-- > 0;) {
        s.registry.emplace<work_matrix>(s.entities[i]);
        s.registry.emplace<work_local>(s.entities[i], work_node(i));
        s.registry.emplace<parent>(s.entities[i], i ? s.entities[(i - 1) / WORK_FAN_OUT]
                                                    : entt::entity{entt::null});
    }
    return state;
}

void hierarchy(void *state) {
    scene &s = of(state);
    const auto &matrices = s.registry.storage<work_matrix>();
    s.registry.group<work_matrix, work_local, parent>().each(
        [&](work_matrix &matrix, const work_local &local, const parent &above) {
            work_compose(&matrix,
                         above.entity == entt::null ? nullptr : &matrices.get(above.entity),
                         &local);
        });
}

uint64_t hierarchy_checksum(void *state) {
    uint64_t sum = 0;
    for (const work_matrix &matrix : of(state).registry.storage<work_matrix>())
        sum += work_matrix_sum(&matrix);
    return sum;
}

const bench_trial trials[] = {
    {"iterate", setup, nullptr, iterate_view, checksum, teardown},
    {"iterate", setup, nullptr, iterate_group, checksum, teardown},
    {"fragmented", setup, nullptr, iterate_view, checksum, teardown},
    {"fragmented", setup, nullptr, iterate_group, checksum, teardown},
    {"create", setup_empty, destroy_bulk, create, checksum, teardown},
    {"create_bulk", setup_empty, destroy_bulk, create_bulk, checksum, teardown},
    {"destroy", setup_empty, create_shuffled, destroy, checksum, teardown},
    {"destroy_bulk", setup_empty, create_bulk, destroy_bulk, checksum, teardown},
    {"add_remove", setup, nullptr, add_remove, checksum, teardown},
    {"toggle", setup, nullptr, add_remove, checksum, teardown},
    {"toggle_called", setup, nullptr, add_remove, checksum, teardown},
    {"toggle_in_system", setup, nullptr, add_remove, checksum, teardown},
    {"toggle_rows", setup, nullptr, add_remove, checksum, teardown},
    {"toggle", setup, nullptr, toggle_tag, checksum, teardown},
    {"toggle_called", setup, nullptr, toggle_tag, checksum, teardown},
    {"toggle_in_system", setup, nullptr, toggle_tag, checksum, teardown},
    {"toggle_rows", setup, nullptr, toggle_tag, checksum, teardown},
    {"add_remove_bulk", setup, nullptr, add_remove_bulk, checksum, teardown},
    {"get_random", setup_shuffled, nullptr, get_random, checksum, teardown},
    {"get_called", setup_shuffled, nullptr, get_random, checksum, teardown},
    {"get_in_system", setup_shuffled, nullptr, get_random, checksum, teardown},
    {"get_gathered", setup_shuffled, nullptr, get_random, checksum, teardown},
    {"hierarchy", setup_hierarchy, nullptr, hierarchy, hierarchy_checksum, teardown},
    {"memory", setup_empty, nullptr, create, checksum, teardown},
};

} // namespace

FAMILY_TRIALS(basic, entt, trials);
