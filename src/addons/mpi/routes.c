// Adding routes, and recording what systems send by them.
#include "routes.h"

#include <inttypes.h>
#include <stdio.h>

static bool has_lattice(const weft_cluster *c, weft_component component) {
    for (uint32_t i = 0; i < c->lattice_count; i++)
        if (c->desc.lattices[i].component.id == component.id) return true;
    return false;
}

static bool describe(weft_cluster *c, const weft_route_desc *desc, weft_route *r) {
    if (!desc || desc->kind < WEFT_ROUTE_MESSAGE || desc->kind > WEFT_ROUTE_CLAIM)
        return wc_fail(c, WEFT_ERROR_ARGUMENT, "it needs a descriptor with a kind");
    *r = (weft_route){c, NULL, desc->kind, desc->combine, desc->to_cells};
    r->no_target = r->to_cells ? WEFT_NO_GLOBAL_CELL : WEFT_NO_KEY;
    if (!wc_type_of(c, desc->component, &r->type) || !wc_type_travels(c, &r->type)) return false;
    const char *name = r->type.name;
    if (r->kind == WEFT_ROUTE_MESSAGE) {
        r->value_size = r->type.size;
        return (r->type.kind == WEFT_KIND_BUFFER && !r->to_cells) ||
               wc_fail(c, WEFT_ERROR_TYPE, "messages go to a buffer of an agent, not to this %s",
                       name);
    }
    if (!wc_number_find(c, &r->type, desc->field, &r->number)) return false;
    r->value_size = WEFT_SCALAR_SIZE(r->number.scalar);
    if (r->kind == WEFT_ROUTE_CLAIM)
        return r->number.scalar == WEFT_U32 ||
               wc_fail(c, WEFT_ERROR_TYPE, "%s.%s must be a WEFT_U32 to hold a claim's rank", name,
                       desc->field);
    if ((uint32_t)r->combine > WEFT_COMBINE_OR ||
        (r->combine == WEFT_COMBINE_OR && wc_is_float(r->number.scalar)))
        return wc_fail(c, WEFT_ERROR_ARGUMENT, "%s.%s cannot be combined in that way", name,
                       desc->field);
    return !r->to_cells || has_lattice(c, desc->component) ||
           wc_fail(c, WEFT_ERROR_MISSING, "the cluster does not list the lattice %s", name);
}

weft_route *weft_route_add(weft_cluster *c, const weft_route_desc *desc) {
    if (!wc_enter(c, __func__, WC_BETWEEN_STEPS)) return NULL;
    weft_route draft = {.type.name = ""}, *route = NULL;
    if (describe(c, desc, &draft)) {
        uint32_t shape[] = {draft.kind, draft.combine, draft.to_cells, draft.type.layout,
                            draft.number.offset};
        wc_sign(c, shape, sizeof shape);
        wc_sign(c, draft.type.name, strlen(draft.type.name));
        route = c->allocator.allocate(sizeof *route, WC_ALIGN, c->allocator.user);
        if (!route) wc_fail(c, WEFT_ERROR_MEMORY, "there is no memory for a route");
    }
    if (wc_leave(c) != WEFT_OK || !route) {
        if (route) c->allocator.release(route, sizeof *route, WC_ALIGN, c->allocator.user);
        return NULL;
    }
    *route = draft;
    route->letter_size =
        sizeof(wc_letter) +
        (route->kind == WEFT_ROUTE_CLAIM ? sizeof(wc_claim) : wc_padded(route->value_size));
    pthread_mutex_init(&route->lock, NULL);
    weft_route **last = &c->routes;
    while (*last) last = &(*last)->next;
    return *last = route;
}

void wc_routes_clear(weft_cluster *c) {
    for (weft_route *route = c->routes; route; route = route->next) wc_free(c, &route->letters);
}

void wc_routes_free(weft_cluster *c) {
    wc_routes_clear(c);
    for (weft_route *route; (route = c->routes);) {
        c->routes = route->next;
        pthread_mutex_destroy(&route->lock);
        c->allocator.release(route, sizeof *route, WC_ALIGN, c->allocator.user);
    }
}

static weft_status check_items(const weft_route *route, weft_batch *batch,
                               const weft_route_items *items) {
    bool claims = route && route->kind == WEFT_ROUTE_CLAIM;
    const char *fault =
        !route || !items            ? "weft_route_send needs a route and its items"
        : !route->cluster->stepping ? "weft_route_send is for the systems of weft_cluster_step"
        : items->count > 0 && (!items->senders || !items->targets || (!items->values && !claims))
            ? "weft_route_send needs senders, targets and values"
        : claims && items->count != batch->count
            ? "weft_route_send needs a claim for each row of the batch"
            : NULL;
    if (fault || !route || !items) return weft_batch_fail(batch, WEFT_ERROR_ARGUMENT, fault);
    char text[WC_MESSAGE];
    if (items->size && items->size != route->value_size) {
        snprintf(text, sizeof text, "the route to %s takes values of %zu bytes, not %zu",
                 route->type.name, route->value_size, items->size);
        return weft_batch_fail(batch, WEFT_ERROR_TYPE, text);
    }
    uint64_t cells = wc_volume(wc_whole(&route->cluster->info.domain));
    for (uint32_t i = 0; route->to_cells && i < items->count; i++) {
        if (items->targets[i] < cells || items->targets[i] == WEFT_NO_GLOBAL_CELL) continue;
        snprintf(text, sizeof text,
                 "the route to %s was given the cell %" PRIu64 ", but the domain has %" PRIu64,
                 route->type.name, items->targets[i], cells);
        return weft_batch_fail(batch, WEFT_ERROR_ARGUMENT, text);
    }
    return WEFT_OK;
}

/// Returns the end of what it wrote. A row that claims nothing is kept, to be told so.
static char *write_letters(const weft_route *route, const weft_batch *batch,
                           const weft_route_items *items, char *to) {
    const char *values = items->values;
    for (size_t i = 0; i < items->count; i++) {
        if (route->kind == WEFT_ROUTE_CLAIM) {
            wc_claim claim = {batch->entities[i], route->cluster->info.rank};
            if (values) memcpy(&claim.priority, values + i * route->value_size, sizeof(uint32_t));
            memcpy(to + sizeof(wc_letter), &claim, sizeof claim);
        } else if (items->targets[i] != route->no_target) {
            memset(to + route->letter_size - 8, 0, 8);
            memcpy(to + sizeof(wc_letter), values + i * route->value_size, route->value_size);
        } else {
            continue;
        }
        memcpy(to, &(wc_letter){items->targets[i], items->senders[i]}, sizeof(wc_letter));
        to += route->letter_size;
    }
    return to;
}

weft_status weft_route_send(weft_route *route, weft_batch *batch, const weft_route_items *items) {
    if (!batch) {
        wc_log(route ? route->cluster : NULL, WEFT_ERROR_ARGUMENT, __func__, "the batch is NULL");
        return WEFT_ERROR_ARGUMENT;
    }
    weft_status status = check_items(route, batch, items);
    if (status != WEFT_OK || !route || !items) return status;
    pthread_mutex_lock(&route->lock);
    wc_bytes *letters = &route->letters;
    char *room =
        wc_bytes_extend(&route->cluster->allocator, letters, items->count * route->letter_size);
    if (room) letters->size = (size_t)(write_letters(route, batch, items, room) - letters->data);
    pthread_mutex_unlock(&route->lock);
    return room ? WEFT_OK
                : weft_batch_fail(batch, WEFT_ERROR_MEMORY,
                                  "there is no memory for a route's items");
}
