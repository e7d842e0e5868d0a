// Carrying the routes' letters to their targets, and acting on them in order. routes.h has the
// rule.
#include "routes.h"

#include <stdlib.h>

/// A letter's place in the order.
typedef struct place {
    uint64_t target, priority, sender;
    const char *value; ///< Among the letters, so it gives the order of arrival.
} place;

/// What a claimant is told.
typedef struct answer {
    weft_entity claimant;
    uint32_t rank, count;
} answer;

static const wc_letter *letter_at(wc_bytes letters, size_t offset) {
    return (const void *)(letters.data + offset);
}

static void cell_of(const weft_cluster *c, uint64_t number, uint32_t cell[3]) {
    for (int axis = 0; axis < 3; number /= c->info.domain.cells[axis++])
        cell[axis] = (uint32_t)(number % c->info.domain.cells[axis]);
}

static bool goes_to_agents(const weft_route *route) {
    return !route->to_cells && route->kind != WEFT_ROUTE_CLAIM;
}

static uint32_t first_stop(const weft_route *route, uint64_t target) {
    const weft_cluster *c = route->cluster;
    if (target == route->no_target || (goes_to_agents(route) && wc_table_find(&c->here, target)))
        return c->info.rank;
    if (!route->to_cells) return wc_home(c, target);
    uint32_t cell[3];
    cell_of(c, target, cell);
    return wc_owner(c, cell);
}

/// Leaves the letters for this rank's targets in the inbox.
static bool carry(weft_route *route) {
    weft_cluster *c = route->cluster;
    size_t size = route->letter_size;
    for (size_t at = 0; at < route->letters.size; at += size) {
        const wc_letter *letter = letter_at(route->letters, at);
        wc_put(c, wc_outbox(c, first_stop(route, letter->target)), letter, size);
    }
    route->letters.size = 0;
    if (!wc_mail(c)) return false;
    if (!goes_to_agents(route)) return true;
    for (size_t at = 0; at < c->inbox.size; at += size) {
        const wc_letter *letter = letter_at(c->inbox, at);
        const wc_entry *owner = wc_table_find(&c->home, letter->target);
        if (owner)
            wc_put(c, wc_outbox(c, (uint32_t)owner->value - 1), letter, size);
        else if (wc_table_find(&c->here, letter->target))
            wc_put(c, wc_outbox(c, c->info.rank), letter, size);
        else
            c->info.totals.dropped++;
    }
    return wc_mail(c);
}

static int by_place(const void *left, const void *right) {
    const place *a = left, *b = right;
    if (a->target != b->target) return a->target < b->target ? -1 : 1;
    if (a->priority != b->priority) return a->priority < b->priority ? -1 : 1;
    if (a->sender != b->sender) return a->sender < b->sender ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

static void append_messages(weft_route *route, weft_entity agent, const place *run, size_t count) {
    weft_cluster *c = route->cluster;
    weft_buffer buffer = weft_buffer_edit(c->world, agent, route->type.component, 0);
    size_t first = buffer.count;
    if (count > UINT32_MAX - first)
        wc_fail(c, WEFT_ERROR_LIMIT, "an agent's %s would have over 2^32 messages",
                route->type.name);
    else if (wc_check(c, weft_buffer_resize(&buffer, (uint32_t)(first + count)), "adding messages"))
        for (size_t i = 0; i < count; i++)
            memcpy((char *)buffer.data + (first + i) * route->value_size, run[i].value,
                   route->value_size);
}

static void combine(const weft_route *route, char *into, const char *value) {
    weft_scalar scalar = route->number.scalar;
    bool lowers = route->combine == WEFT_COMBINE_MIN, replaces;
    if (wc_is_float(scalar)) {
        double a = wc_number_read(scalar, into), b = wc_number_read(scalar, value), sum = a + b;
        float narrow = (float)a + (float)b;
        if (route->combine == WEFT_COMBINE_ADD)
            value = scalar == WEFT_F32 ? (const char *)&narrow : (const char *)&sum;
        replaces = route->combine == WEFT_COMBINE_ADD || (lowers ? b < a : b > a);
        if (replaces) memcpy(into, value, route->value_size);
        return;
    }
    uint64_t a = wc_integer_read(scalar, into), b = wc_integer_read(scalar, value);
    replaces = (wc_is_signed(scalar) ? (int64_t)b < (int64_t)a : b < a) == lowers;
    a = route->combine == WEFT_COMBINE_ADD  ? a + b
        : route->combine == WEFT_COMBINE_OR ? a | b
        : replaces                          ? b
                                            : a;
    memcpy(into, &a, route->value_size);
}

static void combine_run(const weft_route *route, char *whole, const place *run, size_t count) {
    for (size_t i = 0; i < count; i++) combine(route, whole + route->number.offset, run[i].value);
}

/// `scratch` has room for one value of the route's component.
static void reach_agent(weft_route *route, const place *run, size_t count, char *scratch) {
    weft_cluster *c = route->cluster;
    weft_component component = route->type.component;
    const wc_entry *entry = wc_table_find(&c->here, run->target);
    weft_entity agent = {entry ? entry->value : 0};
    if (!weft_has(c->world, agent, component)) {
        c->info.totals.dropped += count;
    } else if (route->kind == WEFT_ROUTE_MESSAGE) {
        append_messages(route, agent, run, count);
    } else if (wc_check(c, weft_get(c->world, agent, component, scratch, 0), "scattering")) {
        combine_run(route, scratch, run, count);
        wc_check(c, weft_set(c->world, agent, component, scratch, 0), "scattering");
    }
}

static void reach_cell(weft_route *route, const weft_cells *cells, const place *run, size_t count) {
    uint32_t at[3];
    cell_of(route->cluster, run->target, at);
    uint32_t held = weft_held_cell(&route->cluster->info, at[0], at[1], at[2]);
    combine_run(route, weft_cells_edit(cells, held, 1), run, count);
}

static void answer_claims(weft_route *route, const place *run, size_t count) {
    weft_cluster *c = route->cluster;
    bool claimed = run->target != route->no_target;
    for (size_t i = 0; i < count; i++) {
        const wc_claim *claim = (const void *)run[i].value;
        answer told = {claim->claimant, claimed ? (uint32_t)i : WEFT_NO_RANK,
                       claimed ? (uint32_t)count : 0};
        wc_put(c, wc_outbox(c, claim->rank), &told, sizeof told);
    }
}

static void write_ranks(weft_route *route, char *scratch) {
    weft_cluster *c = route->cluster;
    weft_component component = route->type.component;
    for (size_t i = 0; wc_ok(c) && i < WC_COUNT(answer, c->inbox); i++) {
        answer told = WC_ITEMS(answer, c->inbox)[i];
        if (!weft_has(c->world, told.claimant, component)) continue;
        wc_check(c, weft_get(c->world, told.claimant, component, scratch, 0), "ranking claims");
        memcpy(scratch + route->number.offset, (uint32_t[]){told.rank, told.count},
               (route->number.count == 2 ? 2 : 1) * sizeof(uint32_t));
        wc_check(c, weft_set(c->world, told.claimant, component, scratch, 0), "ranking claims");
    }
}

static void act(weft_route *route, char *scratch) {
    weft_cluster *c = route->cluster;
    bool claims = route->kind == WEFT_ROUTE_CLAIM;
    size_t count = c->inbox.size / route->letter_size;
    place *places = wc_zeroes(c, &c->sorted, count * sizeof *places);
    weft_cells cells = {0};
    if (!places ||
        (route->to_cells && !claims &&
         !wc_check(c, weft_lattice_open(c->world, route->type.component, 0, true, &cells),
                   "opening a lattice")))
        return;
    for (size_t i = 0; i < count; i++) {
        const wc_letter *letter = letter_at(c->inbox, i * route->letter_size);
        const void *value = letter + 1;
        places[i] = (place){letter->target, claims ? ((const wc_claim *)value)->priority : 0,
                            letter->sender, value};
    }
    qsort(places, count, sizeof *places, by_place);
    for (size_t first = 0, end = 0; wc_ok(c) && first < count; first = end) {
        while (end < count && places[end].target == places[first].target) end++;
        if (claims)
            answer_claims(route, places + first, end - first);
        else if (route->to_cells)
            reach_cell(route, &cells, places + first, end - first);
        else
            reach_agent(route, places + first, end - first, scratch);
    }
}

bool wc_routes_deliver(weft_cluster *c) {
    bool has_directory = false;
    wc_bytes value = {0};
    for (weft_route *route = c->routes; route; route = route->next) {
        char *scratch = wc_zeroes(c, &value, route->type.size);
        int64_t any = route->letters.size > 0;
        if (!wc_greatest(c, &any)) break;
        if (!any) continue;
        if (goes_to_agents(route) && !has_directory) has_directory = wc_directory_update(c);
        if (carry(route) && scratch) act(route, scratch);
        if (route->kind == WEFT_ROUTE_CLAIM && wc_mail(c) && scratch) write_ranks(route, scratch);
    }
    wc_free(c, &value);
    return !c->agreed;
}
