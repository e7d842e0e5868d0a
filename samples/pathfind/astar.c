// A* over jump points.
//
// On open ground many paths tie. Of each such set only the one that makes its diagonal moves first
// is followed, so a cell is queued only where a path has a reason to turn: just past a wall's end,
// or where a straight run leads to such a cell or to the goal.
#include "astar.h"

#include <stdlib.h>

// Costs are whole numbers of 2^-32, so ties are exact and break the same way everywhere.
static const uint64_t straight_cost = UINT64_C(1) << 32, diagonal_cost = UINT64_C(6074001000);

enum { FIRST_CAPACITY = 256, NOWHERE = -1 };

typedef struct node {
    Cell cell, parent; ///< The start is its own parent.
    uint64_t cost;
    bool used;
} node;

/// A node that gets a lower cost is queued again, and the older entry is passed over.
typedef struct entry {
    uint64_t estimate, cost;
    Cell cell;
} entry;

typedef struct search {
    const terrain *terrain;
    Cell goal;
    node *nodes; ///< A hash table, since jump points are far fewer than cells.
    size_t node_count, node_capacity;
    entry *heap;
    size_t heap_count, heap_capacity;
    bool out_of_memory;
} search;

/// The cost on open ground.
static uint64_t distance(Cell a, Cell b) {
    uint64_t dx = (uint64_t)abs(a.x - b.x), dy = (uint64_t)abs(a.y - b.y);
    uint64_t diagonals = dx < dy ? dx : dy;
    return diagonals * diagonal_cost + (dx + dy - 2 * diagonals) * straight_cost;
}

/// The cell's node, or the unused one that it would take.
static node *find_node(const search *s, Cell cell) {
    uint64_t key = (uint64_t)cell.y * TERRAIN_MAX_SIDE + (uint64_t)cell.x;
    for (size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; slot++) {
        node *found = &s->nodes[slot & (s->node_capacity - 1)];
        if (!found->used || cell_equal(found->cell, cell)) return found;
    }
}

static bool grow_nodes(search *s) {
    size_t old_capacity = s->node_capacity;
    size_t capacity = old_capacity ? 4 * old_capacity : FIRST_CAPACITY;
    node *old = s->nodes, *nodes = calloc(capacity, sizeof *nodes);
    if (!nodes) return false;
    s->nodes = nodes;
    s->node_capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].used) *find_node(s, old[i].cell) = old[i];
    free(old);
    return true;
}

static bool grow_heap(search *s) {
    size_t capacity = s->heap_capacity ? 2 * s->heap_capacity : FIRST_CAPACITY;
    entry *heap = realloc(s->heap, capacity * sizeof *heap);
    if (!heap) return false;
    s->heap = heap;
    s->heap_capacity = capacity;
    return true;
}

/// Of two equal estimates, the one that has come further is nearer the goal.
static bool comes_first(entry a, entry b) {
    return a.estimate != b.estimate ? a.estimate < b.estimate : a.cost > b.cost;
}

static void push(search *s, entry added) {
    size_t at = s->heap_count++;
    for (; at > 0 && comes_first(added, s->heap[(at - 1) / 2]); at = (at - 1) / 2)
        s->heap[at] = s->heap[(at - 1) / 2];
    s->heap[at] = added;
}

static entry pop(search *s) {
    entry first = s->heap[0], last = s->heap[--s->heap_count];
    size_t at = 0;
    for (size_t child = 1; child < s->heap_count; at = child, child = 2 * child + 1) {
        child += child + 1 < s->heap_count && comes_first(s->heap[child + 1], s->heap[child]);
        if (!comes_first(s->heap[child], last)) break;
        s->heap[at] = s->heap[child];
    }
    s->heap[at] = last;
    return first;
}

static void reach(search *s, const node *from, Cell cell) {
    if ((2 * s->node_count >= s->node_capacity && !grow_nodes(s)) ||
        (s->heap_count == s->heap_capacity && !grow_heap(s))) {
        s->out_of_memory = true;
        return;
    }
    uint64_t cost = from->cost + distance(from->cell, cell);
    node *reached = find_node(s, cell);
    if (reached->used && reached->cost <= cost) return;
    s->node_count += !reached->used;
    *reached = (node){cell, from->cell, cost, true};
    push(s, (entry){cost + distance(cell, s->goal), cost, cell});
}

/// The cells of a word that are free and, going the way of `sign`, come right after a blocked one.
static uint64_t wall_ends(const uint64_t *word, int32_t sign) {
    return *word & ~(sign > 0 ? *word << 1 | word[-1] >> 63 : *word >> 1 | word[1] << 63);
}

/// Runs along a line from `from` to the first cell that is `goal` or has a wall's end beside it.
/// NOWHERE if a wall comes first.
static int32_t scan(const terrain_plane *plane, int32_t line, int32_t from, int32_t sign,
                    int32_t goal) {
    const uint64_t *words = terrain_line(plane, line);
    uint64_t ahead = sign > 0 ? UINT64_MAX << (from % 64) << 1 : ~(UINT64_MAX << (from % 64));
    for (int32_t w = from / 64;; w += sign, ahead = UINT64_MAX) {
        uint64_t stops = ~words[w] | wall_ends(&words[w - plane->stride], sign) |
                         wall_ends(&words[w + plane->stride], sign);
        if (goal != NOWHERE && goal / 64 == w) stops |= UINT64_C(1) << (goal % 64);
        stops &= ahead;
        if (!stops) continue;
        int32_t bit = sign > 0 ? __builtin_ctzll(stops) : 63 - __builtin_clzll(stops);
        return words[w] >> bit & 1 ? w * 64 + bit : NOWHERE;
    }
}

static int32_t scan_row(const search *s, Cell from, int32_t sign) {
    return scan(&s->terrain->rows, from.y, from.x, sign, s->goal.y == from.y ? s->goal.x : NOWHERE);
}

static int32_t scan_column(const search *s, Cell from, int32_t sign) {
    return scan(&s->terrain->columns, from.x, from.y, sign,
                s->goal.x == from.x ? s->goal.y : NOWHERE);
}

/// Queues the next jump point in the direction of `move`, if there is one.
static void jump(search *s, const node *from, Cell move) {
    Cell at = from->cell;
    if (!move.x || !move.y) {
        if (move.x) at.x = scan_row(s, at, move.x);
        if (move.y) at.y = scan_column(s, at, move.y);
        if (at.x != NOWHERE && at.y != NOWHERE) reach(s, from, at);
        return;
    }
    do {
        if (!terrain_allows(s->terrain, at, move)) return;
        at = cell_add(at, move);
    } while (!cell_equal(at, s->goal) && scan_row(s, at, move.x) == NOWHERE &&
             scan_column(s, at, move.y) == NOWHERE);
    reach(s, from, at);
}

/// `from` is a copy, since reaching other nodes may move the table.
static void expand(search *s, node from) {
    Cell move = cell_toward(from.parent, from.cell);
    if (!move.x && !move.y) {
        for (int32_t i = 0; i < 9; i++)
            if (i != 4) jump(s, &from, (Cell){i % 3 - 1, i / 3 - 1});
        return;
    }
    jump(s, &from, move);
    if (move.x && move.y) {
        jump(s, &from, (Cell){move.x, 0});
        jump(s, &from, (Cell){0, move.y});
        return;
    }
    // A straight run turns only round the end of a wall.
    Cell behind = {from.cell.x - move.x, from.cell.y - move.y};
    for (int32_t sign = -1; sign <= 1; sign += 2) {
        Cell side = {move.y * sign, move.x * sign};
        if (terrain_free(s->terrain, cell_add(behind, side))) continue;
        jump(s, &from, side);
        jump(s, &from, cell_add(move, side));
    }
}

static bool trace_back(const search *s, route *out) {
    const node *goal = find_node(s, s->goal);
    uint32_t count = 1;
    for (const node *n = goal; n->cost; n = find_node(s, n->parent)) count++;
    Cell *corners = malloc(count * sizeof *corners);
    if (!corners) return false;
    const node *n = goal;
    for (uint32_t i = 0; i < count; i++, n = find_node(s, n->parent)) corners[i] = n->cell;
    *out = (route){corners, count, (double)goal->cost / (double)straight_cost};
    return true;
}

bool astar_search(const terrain *t, Cell start, Cell goal, route *out) {
    *out = (route){.length = -1};
    if (!terrain_free(t, start) || !terrain_free(t, goal)) return true;
    search s = {.terrain = t, .goal = goal};
    reach(&s, &(node){.cell = start}, start);
    while (s.heap_count && !s.out_of_memory) {
        entry next = pop(&s);
        if (cell_equal(next.cell, goal)) {
            s.out_of_memory = !trace_back(&s, out);
            break;
        }
        const node *n = find_node(&s, next.cell);
        if (n->cost == next.cost) expand(&s, *n);
    }
    free(s.nodes);
    free(s.heap);
    return !s.out_of_memory;
}
