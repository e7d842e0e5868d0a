// Puts hits in order, and finds the points nearest to a position.
#include "search.h"

/// The order of hits at equal distances, or of all hits if distance does not count.
static bool wins_tie(const grid_ranking *ranking, const weft_grid_point *a,
                     const weft_grid_point *b) {
    const uint64_t *keys = ranking->keys;
    if (keys && keys[a->number] != keys[b->number]) return keys[a->number] < keys[b->number];
    int32_t cell_a[4], cell_b[4];
    simde_mm_storeu_si128((void *)cell_a, grid_locate(ranking->grid, grid_position_of(a)));
    simde_mm_storeu_si128((void *)cell_b, grid_locate(ranking->grid, grid_position_of(b)));
    for (int axis = 3; axis-- > 0;)
        if (cell_a[axis] != cell_b[axis]) return cell_a[axis] < cell_b[axis];
    return a->number < b->number;
}

static inline bool precedes(const grid_ranking *ranking, const weft_grid_hit *a,
                            const weft_grid_hit *b) {
    if (ranking->by_distance && a->distance_squared != b->distance_squared)
        return a->distance_squared < b->distance_squared;
    return wins_tie(ranking, a->point, b->point);
}

/// Puts `hit` in place of the top of a heap of `count`.
static void replace_top(grid_ranking *ranking, size_t count, const weft_grid_hit *hit) {
    weft_grid_hit *heap = ranking->hits;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && precedes(ranking, &heap[child], &heap[child + 1]);
        if (!precedes(ranking, hit, &heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = *hit;
}

static inline bool would_keep(const grid_ranking *ranking, const weft_grid_hit *hit) {
    return ranking->count < ranking->capacity || precedes(ranking, hit, ranking->hits);
}

static void keep(grid_ranking *ranking, const weft_grid_hit *hit) {
    if (ranking->count == ranking->capacity) {
        replace_top(ranking, ranking->count, hit);
        return;
    }
    weft_grid_hit *heap = ranking->hits;
    size_t at = ranking->count++;
    for (; at > 0 && precedes(ranking, &heap[(at - 1) / 2], hit); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = *hit;
}

void wm_grid_ranking_offer(grid_ranking *ranking, const weft_grid_hit *hit) {
    assert(ranking->capacity > 0);
    if (would_keep(ranking, hit)) keep(ranking, hit);
}

void wm_grid_ranking_sort(grid_ranking *ranking) {
    for (size_t count = ranking->count; count-- > 1;) {
        weft_grid_hit moved = ranking->hits[count];
        ranking->hits[count] = ranking->hits[0];
        replace_top(ranking, count, &moved);
    }
}

typedef struct nearest_search {
    const weft_grid_nearest_desc *desc;
    grid_ranking ranking;
    grid_search search;
} nearest_search;

static bool consider(const weft_grid_hit *hit, void *user) {
    nearest_search *s = user;
    if (!would_keep(&s->ranking, hit)) return true;
    if (s->desc->accept && !s->desc->accept(hit, s->desc->user)) return true;
    keep(&s->ranking, hit);
    if (s->ranking.count == s->ranking.capacity)
        s->search.candidates.radius_squared = s->ranking.hits[0].distance_squared;
    return true;
}

static float at_most(float radius, float limit) {
    return radius < limit && radius < GRID_MOST_DISTANCE ? radius : limit;
}

/// Twice the radius, or the limit if the last search already cost as much as one without a limit.
static float next_radius(const weft_grid *grid, simde__m128 centre, float radius, float limit) {
    double most = fmin(grid->info.cell_count, wm_grid_search_volume(grid, centre, limit));
    return wm_grid_search_volume(grid, centre, radius) < most ? at_most(2 * radius, limit) : limit;
}

uint32_t weft_grid_nearest(const weft_grid *grid, const weft_grid_nearest_desc *desc,
                           weft_grid_hit *hits, uint32_t capacity) {
    simde__m128 centre;
    if (wm_grid_check_search(grid, hits || capacity == 0 ? desc : NULL, "weft_grid_nearest") !=
            WEFT_OK ||
        capacity == 0 || grid->info.cell_count == 0 || !(desc->radius >= 0) ||
        !grid_wrap_position(grid, desc->centre, &centre))
        return 0;
    nearest_search s;
    s.desc = desc;
    s.ranking = (grid_ranking){grid, desc->keys, true, hits, .capacity = capacity};
    weft_grid_query_desc around = {.layer = desc->layer, .visit = consider, .user = &s};
    around.radius = at_most(grid->desc.cell_size / 2 + GRID_LEAST_DISTANCE, desc->radius);
    for (;;) {
        wm_grid_search(grid, &around, centre, &s.search);
        if (s.ranking.count == capacity || around.radius == desc->radius) break;
        around.radius = next_radius(grid, centre, around.radius, desc->radius);
        s.ranking.count = 0;
    }
    wm_grid_ranking_sort(&s.ranking);
    return s.ranking.count;
}
