// The search against a plain Dijkstra that shares no code with it.
#include "pathfind/astar.h"
#include "pathfind/solve.h"

#include <criterion/criterion.h>
#include <math.h>
#include <weft/random.h>

TestSuite(astar, .timeout = 120);

enum { MOST_CELLS = 1600 };

typedef struct chart {
    int width, height;
    bool open[MOST_CELLS];
} chart;

static bool is_open(const chart *c, int x, int y) {
    return x >= 0 && x < c->width && y >= 0 && y < c->height && c->open[y * c->width + x];
}

static bool may_move(const chart *c, int x, int y, int dx, int dy) {
    return is_open(c, x + dx, y + dy) && is_open(c, x + dx, y) && is_open(c, x, y + dy);
}

static void dijkstra(const chart *c, int start, double lengths[MOST_CELLS]) {
    bool settled[MOST_CELLS] = {0};
    int frontier[MOST_CELLS] = {start}, count = c->open[start];
    for (int i = 0; i < MOST_CELLS; i++) lengths[i] = -1;
    if (count) lengths[start] = 0;
    while (count > 0) {
        int best = 0;
        for (int i = 1; i < count; i++)
            if (lengths[frontier[i]] < lengths[frontier[best]]) best = i;
        int at = frontier[best];
        frontier[best] = frontier[--count];
        settled[at] = true;
        for (int move = 0; move < 9; move++) {
            int dx = move % 3 - 1, dy = move / 3 - 1, to = at + dy * c->width + dx;
            if (!may_move(c, at % c->width, at / c->width, dx, dy) || settled[to]) continue;
            double length = lengths[at] + sqrt(dx * dx + dy * dy);
            if (lengths[to] < 0) frontier[count++] = to;
            if (lengths[to] < 0 || length < lengths[to]) lengths[to] = length;
        }
    }
}

static terrain scatter(chart *c, uint32_t seed, uint32_t percent_blocked) {
    terrain t;
    cr_assert(terrain_init(&t, c->width, c->height));
    for (int i = 0; i < c->width * c->height; i++) {
        c->open[i] = weft_random_below((weft_random_key){seed, 0, i}, 100) >= percent_blocked;
        terrain_fill(&t, i / c->width, i % c->width, i % c->width + 1, c->open[i]);
    }
    terrain_transpose(&t, 0, c->width);
    return t;
}

/// Follows the corners a cell at a time. -1 if a move is illegal, or they end elsewhere.
static double walk(const chart *c, const route *r, Cell at, Cell goal) {
    double length = 0;
    for (uint32_t i = r->count; i-- > 0;) {
        while (at.x != r->corners[i].x || at.y != r->corners[i].y) {
            Cell move = cell_toward(at, r->corners[i]);
            if (!may_move(c, at.x, at.y, move.x, move.y)) return -1;
            length += hypot(move.x, move.y);
            at = cell_add(at, move);
        }
    }
    return r->count && cell_equal(at, goal) ? length : -1;
}

Test(astar, routes_are_legal_and_as_short_as_dijkstra_s) {
    // Sides on both sides of a word's 64 cells.
    const Cell sizes[] = {{1, 1}, {40, 40}, {64, 9}, {9, 65}, {130, 12}, {11, 128}, {200, 1}};
    int found = 0, cut_off = 0;
    for (uint32_t seed = 0; seed < 7 * 10; seed++) {
        chart c = {sizes[seed % 7].x, sizes[seed % 7].y};
        terrain t = scatter(&c, seed, seed / 7 * seed / 7 / 2);
        uint32_t cells = (uint32_t)(c.width * c.height);
        int from = (int)weft_random_below((weft_random_key){seed, 1}, cells);
        double lengths[MOST_CELLS];
        dijkstra(&c, from, lengths);
        for (int to = from % 11; to < (int)cells; to += 11) {
            Cell start = {from % c.width, from / c.width}, goal = {to % c.width, to / c.width};
            route r;
            if (!astar_search(&t, start, goal, &r) || fabs(r.length - lengths[to]) > 1e-6 ||
                fabs(walk(&c, &r, start, goal) - lengths[to]) > 1e-6)
                cr_assert_fail("map %u, cell %d to %d: %g, not %g", seed, from, to, r.length,
                               lengths[to]);
            found += r.count > 0;
            cut_off += r.count == 0 && c.open[from] && c.open[to];
            free(r.corners);
        }
        terrain_release(&t);
    }
    cr_assert(found > 1000 && cut_off > 100, "%d found, %d cut off", found, cut_off);
}

Test(astar, scenarios_solved_in_parallel_match_only_the_right_lengths) {
    chart c = {40, 40};
    terrain t = scatter(&c, 3, 20);
    static scenario scenarios[MOST_CELLS];
    double lengths[MOST_CELLS];
    int from = 0;
    while (!c.open[from]) from++;
    dijkstra(&c, from, lengths);
    for (int i = 0; i < MOST_CELLS; i++)
        scenarios[i] =
            (scenario){{from, 0}, {i % 40, i / 40}, lengths[i] + (i % 2 ? 0.009 : 0.011)};
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 3});
    cr_assert(scenarios_solve(pool, &t, &(terrain){0}, scenarios, MOST_CELLS));
    for (int i = 0; i < MOST_CELLS; i++) cr_assert_eq(scenario_matches(&scenarios[i]), i % 2);
    weft_pool_destroy(pool);
    terrain_release(&t);
}
