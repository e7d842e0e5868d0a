// Making a cluster, and how its public calls start, fail and end.
#include "records.h"

#include <stdarg.h>
#include <stdio.h>

bool wc_fail(weft_cluster *c, weft_status status, const char *format, ...) {
    if (!wc_ok(c)) return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c->failure.text, sizeof c->failure.text, format, arguments);
    va_end(arguments);
    for (char *at = c->failure.text; *at; at++)
        if ((unsigned char)*at < ' ') *at = '?';
    c->failure.status = status;
    return false;
}

bool wc_check(weft_cluster *c, weft_status status, const char *doing) {
    return status == WEFT_OK ||
           wc_fail(c, status, "%s gave %s: that rank's world has logged the cause", doing,
                   weft_status_name(status));
}

void *wc_grow(weft_cluster *c, wc_bytes *bytes, size_t size) {
    if (!wc_ok(c)) return NULL;
    char *room = wc_bytes_extend(&c->allocator, bytes, wc_padded(size));
    if (!room)
        wc_fail(c, WEFT_ERROR_MEMORY, "there is no memory for %zu more bytes", size);
    else if (size % 8)
        memset(room + size, 0, wc_padded(size) - size);
    return room;
}

bool wc_put(weft_cluster *c, wc_bytes *bytes, const void *data, size_t size) {
    void *room = wc_grow(c, bytes, size);
    if (room && size) memcpy(room, data, size);
    return room != NULL;
}

void *wc_zeroes(weft_cluster *c, wc_bytes *bytes, size_t size) {
    bytes->size = 0;
    void *room = wc_grow(c, bytes, size);
    return room ? memset(room, 0, size) : NULL;
}

void wc_free(weft_cluster *c, wc_bytes *bytes) {
    wc_bytes_free(&c->allocator, bytes);
}

void wc_log(const weft_cluster *c, weft_status status, const char *call, const char *text) {
    char line[WC_MESSAGE + 64];
    snprintf(line, sizeof line, "%s: %s", call, text);
    weft_logger logger = c && c->desc.logger.write ? c->desc.logger : weft_logger_default();
    logger.write(status, line, logger.user);
}

void wc_sign(weft_cluster *c, const void *data, size_t size) {
    c->signature = wc_hash_bytes(data, size, c->signature);
}

bool wc_enter(weft_cluster *c, const char *call, uint32_t needs) {
    const char *refusal =
        !c                                          ? "the cluster is NULL"
        : !pthread_equal(c->thread, pthread_self()) ? "only the cluster's own thread may call it"
        : c->stepping && needs & WC_BETWEEN_STEPS   ? "it is not for systems: call it between steps"
        : c->broken && needs & WC_WHOLE
            ? "an earlier failure has left the simulation incomplete: load a checkpoint"
            : NULL;
    if (refusal) {
        wc_log(c, wc_refusal(c), call, refusal);
        return false;
    }
    c->call = call;
    c->signature = wc_hash_bytes(call, strlen(call), 0);
    c->entered = MPI_Wtime();
    c->waited_before = c->info.totals.waiting;
    wc_land(c);
    return true;
}

void wc_count_time(weft_cluster *c) {
    weft_cluster_totals *totals = &c->info.totals;
    totals->exchanging += MPI_Wtime() - c->entered - (totals->waiting - c->waited_before);
}

weft_status wc_leave(weft_cluster *c) {
    // Starting what is in flight was an agreement. A failure since then shows when it has landed.
    weft_status status = c->in_flight || wc_agree(c) ? WEFT_OK : c->failure.status;
    if (!c->in_flight) wc_mail_clear(c, WC_KEPT_BYTES);
    if (c->agents.id) c->info.agents = weft_query_count(c->world, c->agents);
    wc_count_time(c);
    // A failure in a system lasts until the step ends, which reports it.
    if (c->stepping || c->in_flight) return status;
    if (status != WEFT_OK) wc_log(c, status, c->call, c->failure.text);
    c->broken |= c->changing && status != WEFT_OK;
    c->failure.status = WEFT_OK;
    c->agreed = c->changing = false;
    return status;
}

weft_status weft_cluster_agree(weft_cluster *c, weft_status status, const char *message) {
    if (!wc_enter(c, __func__, 0)) return wc_refusal(c);
    if (status != WEFT_OK) wc_fail(c, status, "%s", message ? message : weft_status_name(status));
    return wc_leave(c);
}

weft_cluster_info weft_cluster_inspect(const weft_cluster *c) {
    return c ? c->info : (weft_cluster_info){0};
}

/// Signs a listed component. Those of lattices and singletons travel as their bytes.
static void check_listed(weft_cluster *c, weft_component component, const char *as) {
    wc_type type;
    if (!wc_type_of(c, component, &type) || !wc_type_travels(c, &type)) return;
    wc_sign(c, type.name, strlen(type.name));
    wc_sign(c, &type.layout, sizeof type.layout);
    if (as && (type.hooked || type.transient || type.kind == WEFT_KIND_TAG ||
               type.kind == WEFT_KIND_BUFFER))
        wc_fail(c, WEFT_ERROR_TYPE, "the %s %s must be plain data, and not transient", as,
                type.name);
}

static void check_lists(weft_cluster *c) {
    const weft_cluster_desc *d = &c->desc;
    while (c->copied_count < WEFT_INLINE && d->copied[c->copied_count].id)
        check_listed(c, d->copied[c->copied_count++], NULL);
    while (c->singleton_count < WEFT_INLINE && d->singletons[c->singleton_count].id)
        check_listed(c, d->singletons[c->singleton_count++], "singleton");
    for (; c->lattice_count < WEFT_INLINE && d->lattices[c->lattice_count].component.id;
         c->lattice_count++) {
        check_listed(c, d->lattices[c->lattice_count].component, "lattice");
        wc_sign(c, &d->lattices[c->lattice_count].copied, sizeof(bool));
    }
    for (uint32_t i = 0; i < WEFT_INLINE; i++)
        for (uint32_t k = 0; k < i; k++)
            if ((i < c->singleton_count && d->singletons[i].id == d->singletons[k].id) ||
                (i < c->lattice_count &&
                 d->lattices[i].component.id == d->lattices[k].component.id))
                wc_fail(c, WEFT_ERROR_ARGUMENT, "a lattice or a singleton is listed twice");
}

static bool check_desc(weft_cluster *c) {
    static const char *const usual_axes[] = {"x", "y", "z"};
    weft_cluster_desc *d = &c->desc;
    if (!c->world) return wc_fail(c, WEFT_ERROR_ARGUMENT, "it needs a world");
    if (!(d->reach >= 0) || !(d->cell_weight >= 0 && d->cell_weight <= 1e12))
        return wc_fail(c, WEFT_ERROR_ARGUMENT,
                       "reach must be zero or more, and cell_weight from 0 to 1e12");
    if (d->max_message == 0 || d->max_message > WC_MAX_MESSAGE) d->max_message = WC_MAX_MESSAGE;
    c->info.domain = d->domain;
    if (!wc_domain_complete(c, &c->info.domain) || !wc_type_of(c, d->position, &c->position))
        return false;
    for (int axis = 0; axis < (d->domain.size[2] > 0 ? 3 : 2); axis++)
        wc_number_find(c, &c->position, d->axes[axis] ? d->axes[axis] : usual_axes[axis],
                       &c->axes[axis]);
    memset(d->axes, 0, sizeof d->axes);
    double settings[] = {d->reach,         d->cell_weight, d->balance_every,
                         d->manual_copies, d->max_message, d->check_keys_every};
    wc_sign(c, settings, sizeof settings);
    wc_sign(c, c->axes, sizeof c->axes);
    c->signature += wc_hash_domain(&c->info.domain);
    check_listed(c, d->position, NULL);
    check_lists(c);
    return wc_ok(c);
}

static void prepare_world(weft_cluster *c) {
    weft_world *world = c->world;
    weft_component key = c->info.key =
        weft_component_add(world, &(weft_component_desc){"GlobalKey", sizeof(uint64_t),
                                                         .fields = {{"key", WEFT_U64}}});
    weft_component copy = c->info.copy = WEFT_TAG(world, BorderCopy);
    weft_term keys = WEFT_READ(key), own = WEFT_WITHOUT(copy);
    weft_term at = WEFT_READ(c->desc.position), any = WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED));
    if (c->position.enableable) at = WEFT_EVEN_DISABLED(at);
    if (key.id && copy.id) {
        c->agents = weft_query_create(world, &(weft_query_desc){.terms = {keys, at, own, any}});
        c->enabled_agents = weft_query_create(world, &(weft_query_desc){.terms = {keys, at, own}});
        c->copies = weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WITH(copy), any}});
        c->strays = weft_query_create(
            world, &(weft_query_desc){.terms = {keys, WEFT_WITHOUT(c->desc.position), own, any}});
    }
    if (!c->agents.id || !c->enabled_agents.id || !c->copies.id || !c->strays.id)
        wc_fail(c, WEFT_ERROR_STATE, "the world refused a component or a query, and has said why");
}

static void release(weft_cluster *c) {
    weft_query queries[] = {c->agents, c->enabled_agents, c->copies, c->strays};
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        if (queries[i].id) weft_query_destroy(c->world, queries[i]);
    wc_routes_free(c);
    wc_directory_clear(c);
    wc_mail_clear(c, 0);
    wc_bytes *all[] = {&c->outboxes, &c->sizes,  &c->requests, &c->cuts,  &c->owned,
                       &c->held,     &c->chunks, &c->picks,    &c->sorted};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) wc_free(c, all[i]);
    MPI_Comm_free(&c->comm);
}

weft_cluster *weft_cluster_create(weft_world *world, const weft_cluster_desc *desc) {
    // It starts on the stack, so that a rank with no memory can still tell the others.
    weft_cluster draft = {.desc = desc ? *desc : (weft_cluster_desc){0}, .thread = pthread_self()};
    weft_cluster *c = &draft, *kept = NULL;
    c->world = world;
    weft_world_info info = world ? weft_world_inspect(world) : (weft_world_info){0};
    c->allocator = info.allocator;
    if (!c->desc.logger.write) c->desc.logger = info.logger;
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    MPI_Comm comm = c->desc.communicator ? *(const MPI_Comm *)c->desc.communicator : MPI_COMM_WORLD;
    c->desc.communicator = NULL;
    if (!started || ended || comm == MPI_COMM_NULL || !wc_connect(c, comm)) {
        wc_log(c, WEFT_ERROR_STATE, __func__,
               "it needs a communicator that has this rank, after MPI_Init_thread");
        return NULL;
    }
    wc_enter(c, __func__, 0);
    if (check_desc(c)) {
        size_t ranks = c->info.ranks;
        wc_zeroes(c, &c->outboxes, ranks * sizeof(wc_bytes));
        wc_zeroes(c, &c->sizes, 2 * ranks * sizeof(uint64_t));
        wc_zeroes(c, &c->cuts, ranks * sizeof(wc_cut));
        wc_zeroes(c, &c->owned, ranks * sizeof(weft_box));
        wc_zeroes(c, &c->held, ranks * sizeof(weft_box));
        kept = c->allocator.allocate(sizeof *kept, WC_ALIGN, c->allocator.user);
        if (!kept) wc_fail(c, WEFT_ERROR_MEMORY, "there is no memory for the cluster");
    }
    if (wc_agree(c)) {
        prepare_world(c);
        wc_borders_even(c);
        wc_borders_apply(c);
        wc_lattices_reset(c);
    }
    if (wc_leave(c) == WEFT_OK && kept) {
        *kept = draft;
        return kept;
    }
    if (kept) c->allocator.release(kept, sizeof *kept, WC_ALIGN, c->allocator.user);
    release(c);
    return NULL;
}

void weft_cluster_destroy(weft_cluster *c) {
    if (!c || !wc_enter(c, __func__, WC_BETWEEN_STEPS)) return;
    wc_copies_destroy(c);
    release(c);
    c->allocator.release(c, sizeof *c, WC_ALIGN, c->allocator.user);
}
