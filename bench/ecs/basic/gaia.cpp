// The basic cases in gaia-ecs, with cached queries, and creation by copying a blank entity.
#include "work.h"

#include <gaia.h>
#include <vector>

namespace {

using gaia::ecs::Entity;

template <int Index> struct vector { work_vec3 value; };
using position = vector<WORK_POSITION>;
using velocity = vector<WORK_VELOCITY>;

struct health {
    int value;
};
struct parent {
    Entity entity;
};

struct scene {
    bench_case spec;
    gaia::ecs::World world;
    gaia::ecs::Query moving, nodes;
    Entity blank; // whose zeroes stay zero, and add nothing to a checksum
    std::vector<Entity> entities;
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
    s->blank = s->world.add();
    s->world.add<position>(s->blank, {});
    s->world.add<velocity>(s->blank, {});
    s->moving = s->world.query().all<position &>().all<velocity>();
    for (uint32_t i = 0; !spec->memory && i < spec->n; i++) {
        s->start_positions.push_back({work_start(i, WORK_POSITION)});
        s->start_velocities.push_back({work_start(i, WORK_VELOCITY)});
    }
    return s;
}

void teardown(void *state) {
    delete &of(state);
}

Entity create_one(scene &s, uint32_t index) {
    Entity entity = s.world.copy(s.blank);
    s.world.acc_mut(entity)
        .sset<position>({work_start(index, WORK_POSITION)})
        .sset<velocity>({work_start(index, WORK_VELOCITY)});
    return entity;
}

void create(void *state) {
    for (uint32_t i = 0; i < of(state).spec.n; i++) create_one(of(state), i);
}

void create_bulk(void *state) {
    scene &s = of(state);
    uint32_t done = 0;
    s.world.copy_n(s.blank, static_cast<uint32_t>(s.spec.n), [&](gaia::ecs::CopyIter &it) {
        memcpy(&it.view_mut<position>()[0], &s.start_positions[done], it.size() * sizeof(position));
        memcpy(&it.view_mut<velocity>()[0], &s.start_velocities[done],
               it.size() * sizeof(velocity));
        done += it.size();
    });
}

void populate(void *state) {
    scene &s = of(state);
    s.entities.clear();
    for (uint32_t i = 0; i < s.spec.n; i++) s.entities.push_back(create_one(s, i));
}

void populate_shuffled(void *state) {
    populate(state);
    work_shuffle(of(state).entities.data(), static_cast<uint32_t>(of(state).spec.n),
                 sizeof(Entity));
}

void *setup(const bench_case *spec) {
    void *state = setup_empty(spec);
    scene &s = of(state);
    populate(state);
    for (uint32_t bit = 0; work_is(spec, "fragmented") && bit < WORK_FRAGMENT_TAGS; bit++) {
        Entity tag = s.world.add();
        for (uint32_t i = 0; i < spec->n; i++)
            if (i >> bit & 1) s.world.add(s.entities[i], tag);
    }
    s.world.update();
    return state;
}

void *setup_shuffled(const bench_case *spec) {
    void *state = setup_empty(spec);
    populate_shuffled(state);
    return state;
}

template <typename Part> uint64_t sum_of(scene &s) {
    uint64_t sum = 0;
    s.world.query().all<Part>().each(
        [&](const Part &part) { sum += work_sum(&part, sizeof part); });
    return sum;
}

uint64_t checksum(void *state) {
    return of(state).sum + sum_of<position>(of(state)) + sum_of<health>(of(state));
}

void iterate(void *state) {
    scene &s = of(state);
    for (uint32_t pass = 0; pass < work_passes(&s.spec); pass++)
        s.moving.each([](gaia::ecs::Iter &it) {
            work_add_scaled(&it.view_mut<position>(0)[0].value, &it.view<velocity>(1)[0].value,
                            WORK_DT, it.size());
        });
}

void destroy(void *state) {
    scene &s = of(state);
    for (Entity entity : s.entities) s.world.del(entity);
    s.world.update();
}

// It has no destroy by query, so the query's entities are listed, and go last first.
void destroy_bulk(void *state) {
    scene &s = of(state);
    s.entities.clear();
    s.moving.each([&](Entity entity) {
        if (entity != s.blank) s.entities.push_back(entity);
    });
    for (size_t i = s.entities.size(); i-- > 0;) s.world.del(s.entities[i]);
    s.world.update();
}

void remove_each(void *state) {
    scene &s = of(state);
    for (Entity entity : s.entities) s.world.del<health>(entity);
}

void add_remove(void *state) {
    scene &s = of(state);
    for (Entity entity : s.entities) s.world.add<health>(entity, {WORK_HEALTH});
    remove_each(state);
}

// It switches whole entities, not components.
void toggle(void *state) {
    scene &s = of(state);
    for (Entity entity : s.entities) s.world.enable(entity, false);
    for (Entity entity : s.entities) s.world.enable(entity, true);
}

void get_random(void *state) {
    scene &s = of(state);
    uint64_t sum = 0;
    for (Entity entity : s.entities)
        sum += static_cast<uint32_t>(s.world.get<position>(entity).value.x);
    s.sum = sum;
}

void remove_if_there(void *state) {
    if (of(state).world.has<health>(of(state).entities[0])) remove_each(state);
}

void deferred(void *state) {
    scene &s = of(state);
    gaia::ecs::CommandBufferST commands(s.world);
    for (Entity entity : s.entities) commands.add<health>(entity, {WORK_HEALTH});
    commands.commit();
}

// Rows are visited in the order of their creation, so parents come before their children.
void *setup_hierarchy(const bench_case *spec) {
    void *state = setup_empty(spec);
    scene &s = of(state);
    for (uint32_t i = 0; i < spec->n; i++) {
        Entity entity = s.entities.emplace_back(s.world.add());
        s.world.add<work_matrix>(entity, {});
        s.world.add<work_local>(entity, work_node(i));
        s.world.add<parent>(entity,
                            {i ? s.entities[(i - 1) / WORK_FAN_OUT] : gaia::ecs::EntityBad});
    }
    s.nodes = s.world.query().all<work_matrix &>().all<work_local>().all<parent>();
    return state;
}

void hierarchy(void *state) {
    scene &s = of(state);
    s.nodes.each([&](work_matrix &matrix, const work_local &local, const parent &above) {
        bool root = above.entity == gaia::ecs::EntityBad;
        work_compose(&matrix, root ? nullptr : &s.world.get<work_matrix>(above.entity), &local);
    });
}

uint64_t hierarchy_checksum(void *state) {
    uint64_t sum = 0;
    of(state).nodes.each([&](work_matrix &matrix, const work_local &, const parent &) {
        sum += work_matrix_sum(&matrix);
    });
    return sum;
}

const bench_trial trials[] = {
    {"iterate", setup, nullptr, iterate, checksum, teardown},
    {"fragmented", setup, nullptr, iterate, checksum, teardown},
    {"create", setup_empty, destroy_bulk, create, checksum, teardown},
    {"create_bulk", setup_empty, destroy_bulk, create_bulk, checksum, teardown},
    {"destroy", setup_empty, populate_shuffled, destroy, checksum, teardown},
    {"destroy_bulk", setup_empty, create_bulk, destroy_bulk, checksum, teardown},
    {"add_remove", setup, nullptr, add_remove, checksum, teardown},
    {"toggle", setup, nullptr, toggle, checksum, teardown},
    {"toggle_called", setup, nullptr, toggle, checksum, teardown},
    {"toggle_in_system", setup, nullptr, toggle, checksum, teardown},
    {"toggle_rows", setup, nullptr, toggle, checksum, teardown},
    {"add_remove_bulk", setup, nullptr, add_remove, checksum, teardown},
    {"get_random", setup_shuffled, nullptr, get_random, checksum, teardown},
    {"get_called", setup_shuffled, nullptr, get_random, checksum, teardown},
    {"get_in_system", setup_shuffled, nullptr, get_random, checksum, teardown},
    {"get_gathered", setup_shuffled, nullptr, get_random, checksum, teardown},
    {"deferred", setup, remove_if_there, deferred, checksum, teardown},
    {"hierarchy", setup_hierarchy, nullptr, hierarchy, hierarchy_checksum, teardown},
    {"memory", setup_empty, nullptr, create, checksum, teardown},
};

} // namespace

FAMILY_TRIALS(basic, gaia, trials);
