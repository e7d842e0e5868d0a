// The cases of tree.h in EnTT, with no sorting. Parents have components of their own types, in the
// order in which they became parents, and leaves are computed after them in any order.
#include "tree.h"

#include <entt/entity/registry.hpp>
#include <vector>

namespace {

template <bool Inner> struct node {
    work_local local;
    entt::entity parent;
};
template <bool Inner> struct matrix : work_matrix {};

struct scene {
    tree_shape shape;
    entt::registry registry;
    std::vector<entt::entity> nodes;
};

void create_node(scene &s, uint32_t number) {
    entt::registry &registry = s.registry;
    entt::entity parent = number > 0 ? s.nodes[s.shape.parents[number]] : entt::entity{entt::null};
    if (number > 0 && registry.all_of<node<false>>(parent)) {
        const node<false> &was = registry.get<node<false>>(parent);
        registry.emplace<node<true>>(parent, was.local, was.parent);
        registry.emplace<matrix<true>>(parent);
        registry.erase<node<false>, matrix<false>>(parent);
    }
    s.nodes[number] = registry.create();
    registry.emplace<node<false>>(s.nodes[number], work_node(number), parent);
    registry.emplace<matrix<false>>(s.nodes[number]);
}

void *setup(const bench_case *spec) {
    auto *s = new scene{tree_shape_make(spec), {}, std::vector<entt::entity>(spec->n)};
    for (uint32_t i = 0; i < spec->n; i++) create_node(*s, i);
    return s;
}

// The two storages gain and lose entities together, so they have one order. Reverse iterators go
// from the oldest to the newest.
template <bool Inner> void update(entt::registry &registry) {
    const auto &parents = registry.storage<matrix<true>>();
    auto &nodes = registry.storage<node<Inner>>();
    auto out = registry.storage<matrix<Inner>>().rbegin();
    for (auto at = nodes.rbegin(), end = nodes.rend(); at != end; ++at, ++out) {
        at->local.position[1] = tree_move(at->local.position[1]);
        work_compose(&*out, at->parent == entt::null ? nullptr : &parents.get(at->parent),
                     &at->local);
    }
}

void run(void *state) {
    scene &s = *static_cast<scene *>(state);
    for (int frame = 0; frame < TREE_FRAMES; frame++) {
        uint32_t leaf = tree_shape_edit(&s.shape);
        s.registry.destroy(s.nodes[leaf]);
        create_node(s, leaf);
        update<true>(s.registry);
        update<false>(s.registry);
    }
}

uint64_t checksum(void *state) {
    entt::registry &registry = static_cast<scene *>(state)->registry;
    uint64_t sum = 0;
    for (const work_matrix &m : registry.storage<matrix<true>>()) sum += work_matrix_sum(&m);
    for (const work_matrix &m : registry.storage<matrix<false>>()) sum += work_matrix_sum(&m);
    return sum;
}

void teardown(void *state) {
    auto *s = static_cast<scene *>(state);
    tree_shape_free(&s->shape);
    delete s;
}

const bench_trial trials[] = {
    {"hierarchy_edit", setup, nullptr, run, checksum, teardown},
    {"hierarchy_edit_random", setup, nullptr, run, checksum, teardown},
};

} // namespace

FAMILY_TRIALS(tree, entt, trials);
