// A cluster's state, how its calls fail, and what its files ask of each other.
//
// No rank may stop talking while another waits for it, so a failure is never a reason to return
// early. It is recorded by wc_fail, local work is skipped from then on, and the next wc_agree tells
// every rank. Each operation between ranks starts with one. After that none talks again in that
// call:
//
//     rank 0   pack ───────────▶ agree ─▶ false ─▶ … ─▶ wc_leave logs, and returns the status
//     rank 1   pack ─▶ wc_fail ─▶ agree ─▶ false ─▶ … ─▶ wc_leave logs, and returns the status
//
// So branch round an operation between ranks only on what all ranks know.
#ifndef WEFT_MPI_CLUSTER_H
#define WEFT_MPI_CLUSTER_H

#include "bytes.h"
#include "types.h"

#include <mpi.h>
#include <pthread.h>
#include <weft/mpi.h>
#include <weft/weft.h>

enum { WC_MESSAGE = 768, WC_MAX_CELLS = 1 << 30, WC_MAX_MESSAGE = 1 << 30 };
enum { WC_KEPT_BYTES = 32 << 20 }; ///< Of mail. The first exchange may take far more.

typedef struct wc_failure {
    weft_status status;
    char text[WC_MESSAGE];
} wc_failure;

/// The ranks from `first` on are halved again and again. The halving whose upper part starts at
/// rank r is `cuts[r]`, and that part has the cells from `at` on.
typedef struct wc_cut {
    uint32_t axis, at;
} wc_cut;

/// Keys and values, by linear probing.
typedef struct wc_entry {
    uint64_t key, value;
} wc_entry;

typedef struct wc_table {
    wc_bytes entries; ///< A power of two of them, or none.
    size_t count;
} wc_table;

struct weft_cluster {
    weft_cluster_desc desc; ///< Without the caller's pointers. `info` has the present domain.
    weft_cluster_info info;
    weft_world *world;
    weft_allocator allocator;
    uint32_t copied_count, lattice_count, singleton_count;
    wc_type position;
    wc_number axes[3];
    weft_query agents, enabled_agents, copies;
    weft_query strays; ///< Entities with a key and no position.

    // The call that is running.
    pthread_t thread;
    const char *call;
    uint64_t signature; ///< Of the call and its arguments. Ranks that differ in it have diverged.
    wc_failure failure;
    bool agreed;   ///< Every rank knows of the failure.
    bool changing; ///< The call has begun to change the simulation, on every rank.
    bool broken;   ///< A failure has left the simulation incomplete.
    bool stepping; ///< In weft_step, so a call comes from a system.
    double entered, waited_before;

    // transport.c
    MPI_Comm comm;
    wc_bytes outboxes; ///< A wc_bytes for each rank.
    wc_bytes inbox;    ///< What all ranks sent, in their order.
    wc_bytes sizes, requests;
    double crowded_until;

    weft_exchange in_flight; ///< Zero if nothing is.

    // borders.c
    wc_bytes cuts;        ///< A wc_cut for each rank but the first.
    wc_bytes owned, held; ///< A weft_box for each rank.
    uint32_t halo[3];     ///< The reach, in cells.
    bool balanced;        ///< The borders have been drawn for these agents.

    wc_bytes chunks, picks, sorted; ///< agents.c
    wc_table here, home;            ///< directory.c: entities, and ranks plus one
    weft_route *routes;             ///< routes.c: a list
};

// cluster.c

/// Records the call's first failure. Always false.
__attribute__((format(printf, 3, 4))) bool wc_fail(weft_cluster *c, weft_status status,
                                                   const char *format, ...);
/// The same for what a call of the world returned, which has logged the cause. True for WEFT_OK.
bool wc_check(weft_cluster *c, weft_status status, const char *doing);

/// Logs at once, on this rank alone. `c` may be NULL.
void wc_log(const weft_cluster *c, weft_status status, const char *call, const char *text);

static inline bool wc_ok(const weft_cluster *c) {
    return c->failure.status == WEFT_OK;
}

/// Adds `size` bytes, and zeroes up to a multiple of 8. NULL if this or anything before has failed.
void *wc_grow(weft_cluster *c, wc_bytes *bytes, size_t size);
bool wc_put(weft_cluster *c, wc_bytes *bytes, const void *data, size_t size);
/// Makes `bytes` that many zeroes.
void *wc_zeroes(weft_cluster *c, wc_bytes *bytes, size_t size);
void wc_free(weft_cluster *c, wc_bytes *bytes);

enum {
    WC_BETWEEN_STEPS = 1, ///< The call is not for systems.
    WC_WHOLE = 2,         ///< It is refused if the simulation is incomplete.
};

/// Starts a public collective call. If it is false, return wc_refusal.
bool wc_enter(weft_cluster *c, const char *call, uint32_t needs);
static inline weft_status wc_refusal(const weft_cluster *c) {
    return c ? WEFT_ERROR_STATE : WEFT_ERROR_ARGUMENT;
}
/// Adds an argument that all ranks must give alike.
void wc_sign(weft_cluster *c, const void *data, size_t size);
/// Ends the call, with the status that all ranks agree on.
weft_status wc_leave(weft_cluster *c);
/// Adds the time since wc_enter to the totals.
void wc_count_time(weft_cluster *c);

// transport.c. All are collective, and false once any rank has failed.

bool wc_connect(weft_cluster *c, MPI_Comm comm);
bool wc_agree(weft_cluster *c);
/// Sets `*value` to the greatest of any rank.
bool wc_greatest(weft_cluster *c, int64_t *value);
/// `op` is MPI_SUM or MPI_MAX.
bool wc_reduce(weft_cluster *c, int64_t *values, size_t count, MPI_Op op);
bool wc_broadcast(weft_cluster *c, void *data, size_t size, uint32_t from);
/// Starts sending the outboxes. wc_mail_wait must follow; it empties them, and fills the inbox.
bool wc_mail_start(weft_cluster *c);
void wc_mail_wait(weft_cluster *c);
/// Both.
bool wc_mail(weft_cluster *c);
/// Local: empties the outboxes and the inbox, and keeps at most `keep` bytes of their memory.
void wc_mail_clear(weft_cluster *c, size_t keep);

static inline wc_bytes *wc_outbox(weft_cluster *c, uint32_t rank) {
    return &WC_ITEMS(wc_bytes, c->outboxes)[rank];
}

// step.c

/// Puts what is in flight into the world.
void wc_land(weft_cluster *c);

// borders.c

/// Checks a domain, and fills in its counts of cells.
bool wc_domain_complete(weft_cluster *c, weft_domain *domain);
/// Cuts the domain into equal boxes. Call wc_borders_apply next.
void wc_borders_even(weft_cluster *c);
/// Works out every rank's boxes from the cuts.
void wc_borders_apply(weft_cluster *c);
uint32_t wc_owner(const weft_cluster *c, const uint32_t cell[3]);
/// The parts of `plain`, which does not run past an end, that lie in `box`. Returns how many.
uint32_t wc_intersect(const weft_domain *domain, weft_box plain, weft_box box, weft_box out[8]);

static inline uint64_t wc_volume(weft_box box) {
    return (uint64_t)box.size[0] * box.size[1] * box.size[2];
}

static inline weft_box wc_whole(const weft_domain *domain) {
    return (weft_box){.size = {domain->cells[0], domain->cells[1], domain->cells[2]}};
}

/// How far a coordinate lies past the box's start, going round the end if need be.
static inline uint32_t wc_within(const weft_domain *domain, const weft_box *box, int axis,
                                 uint32_t at) {
    return at - box->first[axis] + (at < box->first[axis] ? domain->cells[axis] : 0);
}

/// The lower or the upper part of a box that is cut.
static inline weft_box wc_half(weft_box box, wc_cut cut, bool upper) {
    uint32_t lower = cut.at - box.first[cut.axis];
    box.size[cut.axis] = upper ? box.size[cut.axis] - lower : lower;
    if (upper) box.first[cut.axis] = cut.at;
    return box;
}

// balance.c. Both are collective.

bool wc_is_uneven(weft_cluster *c);
/// Sets the cuts by where the agents are, whichever ranks have them. Call wc_borders_apply next.
bool wc_borders_balance(weft_cluster *c);

// agents.c

/// Fails if an entity has a key and no position.
bool wc_check_positions(weft_cluster *c);
/// Appends the cell of every agent, as three uint32_t and one to spare.
bool wc_agents_locate(weft_cluster *c, wc_bytes *out);
/// Puts the agents that belong elsewhere in the outboxes, and destroys them.
void wc_agents_post(weft_cluster *c);
void wc_copies_post(weft_cluster *c);
void wc_copies_destroy(weft_cluster *c);
/// Puts the blocks and patches of the inbox in the world.
void wc_receive(weft_cluster *c, bool copies);
/// Collective: moves every agent to its rank.
bool wc_agents_move(weft_cluster *c);

// table.c

/// Makes room for `count` more keys. Until then, and until a removal, entries stay where they are.
bool wc_table_reserve(weft_cluster *c, wc_table *table, size_t count);
/// The key's entry, or NULL.
wc_entry *wc_table_find(const wc_table *table, uint64_t key);
/// The key's entry, whose value is zero if it is new. There must be room.
wc_entry *wc_table_add(wc_table *table, uint64_t key);
void wc_table_remove(wc_table *table, uint64_t key);

// directory.c

/// The rank that keeps track of a key.
uint32_t wc_home(const weft_cluster *c, uint64_t key);
/// Fails for WEFT_NO_KEY.
bool wc_check_key(weft_cluster *c, uint64_t key);
/// Collective. Brings `here` and `home` up to date, and fails if two agents have one key.
bool wc_directory_update(weft_cluster *c);
void wc_directory_clear(weft_cluster *c);
/// Collective: an update whose tables are kept only if a route may need them.
bool wc_check_keys(weft_cluster *c);

// routes.c and deliver.c

/// Collective.
bool wc_routes_deliver(weft_cluster *c);
void wc_routes_clear(weft_cluster *c);
void wc_routes_free(weft_cluster *c);

#endif
