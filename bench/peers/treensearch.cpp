// The neighbour lists of TreeNSearch.
#include "../models/cloud.h"

#include <TreeNSearch.h>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

namespace {

struct search {
    cloud points;
    tns::TreeNSearch tree;
    std::vector<uint32_t> numbers; // of the points, before they were sorted
};

void *setup(const bench_case *spec) {
    cloud points = cloud_make(spec);
    if (!points.xyz) return nullptr;
    auto *s = new search{points, {}, std::vector<uint32_t>(points.count)};
    std::iota(s->numbers.begin(), s->numbers.end(), 0);
    s->tree.set_n_threads(static_cast<int>(spec->threads));
    s->tree.set_search_radius(points.radius);
    s->tree.add_point_set(points.xyz, static_cast<int>(points.count));
    s->tree.set_active_search(0, 0);
    // It is fastest with the points in the Z order of its own cells, which is not timed.
    if (!std::strstr(spec->name, "shuffled")) {
        s->tree.run();
        s->tree.prepare_zsort();
        s->tree.apply_zsort(0, points.xyz, 3);
        s->tree.apply_zsort(0, s->numbers.data());
    }
    return s;
}

void run(void *state) {
    static_cast<search *>(state)->tree.run();
}

uint64_t checksum(void *state) {
    auto *s = static_cast<search *>(state);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < s->points.count; i++)
        s->tree.for_each_neighbor(0, 0, static_cast<int>(i),
                                  [&](int k) { sum += cloud_pair(s->numbers[i], s->numbers[k]); });
    return sum;
}

void teardown(void *state) {
    auto *s = static_cast<search *>(state);
    std::free(s->points.xyz);
    delete s;
}

} // namespace

const bench_trial treensearch_trials[] = {
    {"lists_11", setup, nullptr, run, checksum, teardown},
    {"lists_33", setup, nullptr, run, checksum, teardown},
    {"lists_11_shuffled", setup, nullptr, run, checksum, teardown},
    {"lists_11_flat", setup, nullptr, run, checksum, teardown},
};
