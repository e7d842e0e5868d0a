// One simulation on many machines, with the same bits at any number of ranks. An add-on: link
// weft-mpi. docs/cluster.md says what a model must do to get that.
//
// Each rank has an ordinary world, and owns a box of the domain's cells. An *agent* is an entity
// that has a global key and a position. It belongs to the rank that owns its cell.
//
// A *collective* call is made by every rank, in the same order, on the thread that made the
// cluster: between steps, or from an exclusive system. If it fails on one rank it fails on all, and
// each logs the cause. After a failed step, exchange or balance, only a load lets the simulation go
// on.
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <weft/act.h>
#include <weft/lattice.h>
#include <weft/snapshot.h>

WEFT_BEGIN_C

typedef struct weft_cluster weft_cluster;
typedef struct weft_route weft_route;

#define WEFT_NO_KEY UINT64_C(0)        ///< No agent may have this key.
#define WEFT_NO_GLOBAL_CELL UINT64_MAX ///< Others are numbered with x fastest, then y, then z.

/// A box of space that starts at the origin, cut into equal cells. Borders run between cells.
typedef struct weft_domain {
    double size[3]; ///< Zero along z: two dimensions.
    /// Up to 2^30 along an axis, and 2^62 in all. Zero: the size, rounded up.
    uint32_t cells[3];
    bool wraps[3];
} weft_domain;

/// Some of a domain's cells. A size may be zero.
typedef struct weft_box {
    uint32_t first[3], size[3];
} weft_box;

typedef struct weft_cluster_lattice {
    weft_component component;
    bool copied; ///< Exchanges of copies refresh the cells beyond the border.
} weft_cluster_lattice;

/// The same on every rank, except for `logger`. Lists end at the first null component.
typedef struct weft_cluster_desc {
    const void *communicator; ///< Points at an MPI_Comm, which is duplicated. NULL: MPI_COMM_WORLD.
    weft_domain domain;

    weft_component position; ///< Plain or split.
    const char *axes[3];     ///< Its described numbers, such as "at[0]". NULL: "x", "y" and "z".
    /// A rank gets copies of the agents and cells that are within this distance of its own cells,
    /// along every axis. It may get a few more.
    double reach;
    weft_component copied[WEFT_INLINE]; ///< What copies of agents have, besides their keys.
    /// Each gets a lattice with a value for every cell of the domain, divided among the ranks.
    weft_cluster_lattice lattices[WEFT_INLINE];
    /// Singletons that are hashed and saved. Every rank must give them the same values.
    weft_component singletons[WEFT_INLINE];

    /// Before the first step and then at this interval, borders move if a rank has over 5% more
    /// than its share. Zero: never.
    uint32_t balance_every;
    double cell_weight;        ///< The load of a cell, where that of an agent is 1.
    uint32_t check_keys_every; ///< Steps between searches for a clash of keys. Zero: never.
    /// A step does not begin with an exchange of copies: the systems make those that they need.
    bool manual_copies;
    uint32_t max_message; ///< Bytes in one MPI message; more go in several. Zero: 2^30, the most.
    weft_logger logger;   ///< Zeroed: the world's.
} weft_cluster_desc;

/// Collective. MPI must be initialised, with MPI_THREAD_FUNNELED or more. It divides the domain
/// evenly, registers the components GlobalKey and BorderCopy, and sets the lattices. Any rank may
/// then spawn any agent. The world must outlive the cluster. NULL on failure.
WEFT_API weft_cluster *weft_cluster_create(weft_world *world, const weft_cluster_desc *desc);

/// Collective, and not for systems. The agents stay in the world. NULL is ignored.
WEFT_API void weft_cluster_destroy(weft_cluster *cluster);

/// One rank's totals since the cluster was made.
typedef struct weft_cluster_totals {
    uint64_t bytes, messages; ///< Sent to other ranks, one to one.
    uint64_t collectives;     ///< MPI's collective operations.
    uint64_t moved, copied;   ///< Agents sent.
    uint64_t dropped;         ///< Items of routes whose target was dead or lacked the component.
    uint64_t balances;        ///< Times that the borders were drawn again.
    /// Seconds in the world's systems; in the add-on's own work; and in waiting for other ranks or
    /// for messages.
    double computing, exchanging, waiting;
} weft_cluster_totals;

typedef struct weft_cluster_info {
    uint32_t rank, ranks;
    weft_component key;  ///< A uint64_t, with the field "key".
    weft_component copy; ///< The tag of copies. They have WEFT_DISABLED too.
    weft_domain domain;  ///< No count of cells is zero.
    weft_box owned;
    /// The cells of this rank's lattices: the owned ones and those within reach. On an axis that
    /// wraps it may run past the end and on from zero. It has no cell twice.
    weft_box held;
    /// A position in the domain is in the *interior* if low <= at < high on every axis. Everything
    /// within reach of it is then this rank's own. The bounds may be infinite.
    double interior_low[3], interior_high[3];
    uint32_t agents; ///< This rank's, when the last collective call ended.
    weft_cluster_totals totals;
} weft_cluster_info;

/// Any system may call this. The boxes change only between steps. Zeroed for a NULL cluster.
WEFT_API weft_cluster_info weft_cluster_inspect(const weft_cluster *cluster);

/// Two terms, which match the copies alone: `WEFT_COPIES(info.copy)`. Other systems skip them.
/// Nothing that is done to a copy reaches its agent.
#define WEFT_COPIES(copy) WEFT_WITH(copy), WEFT_WITH(WEFT_DISABLED)

/// The key of child number `sequence` that a parent has in a step.
WEFT_INLINE_API uint64_t weft_child_key(uint64_t parent, uint64_t step, uint32_t sequence) {
    uint64_t key = (step << 32 | sequence) ^ UINT64_C(0x9e3779b97f4a7c15);
    for (int round = 0; round < 2; round++) { // the end of SplitMix64, which is one to one
        key = (key ^ key >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        key = (key ^ key >> 27) * UINT64_C(0x94d049bb133111eb);
        key = (key ^ key >> 31) + (round ? 0 : parent);
    }
    return key + (key == WEFT_NO_KEY);
}

/// The cell along one axis in which a coordinate lies. One that is outside wraps if the axis does,
/// and otherwise is in the nearest cell. `domain` is from weft_cluster_inspect, here and below.
WEFT_INLINE_API uint32_t weft_domain_locate(const weft_domain *domain, int axis, double at) {
    int64_t cells = domain->cells[axis];
    if (cells == 1) return 0;
    double scaled = at * ((double)cells / domain->size[axis]);
    if (!(__builtin_fabs(scaled) < 4e18)) return scaled > 0 ? (uint32_t)cells - 1 : 0;
    int64_t cell = (int64_t)scaled - ((double)(int64_t)scaled > scaled);
    if (cell >= 0 && cell < cells) return (uint32_t)cell;
    if (domain->wraps[axis]) return (uint32_t)((cell % cells + cells) % cells);
    return cell < 0 ? 0 : (uint32_t)cells - 1;
}

/// The global number of the cell at (x, y, z). A coordinate that is outside wraps if its axis does,
/// and otherwise gives WEFT_NO_GLOBAL_CELL.
WEFT_INLINE_API uint64_t weft_domain_cell(const weft_domain *domain, int64_t x, int64_t y,
                                          int64_t z) {
    int64_t at[3] = {x, y, z};
    uint64_t cell = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t cells = domain->cells[axis];
        if (at[axis] < 0 || at[axis] >= cells) {
            if (!domain->wraps[axis]) return WEFT_NO_GLOBAL_CELL;
            at[axis] = (at[axis] % cells + cells) % cells;
        }
        cell = cell * (uint64_t)cells + (uint64_t)at[axis];
    }
    return cell;
}

/// The same cell's number in this rank's lattices, or WEFT_NO_CELL if they do not hold it.
WEFT_INLINE_API uint32_t weft_held_cell(const weft_cluster_info *info, int64_t x, int64_t y,
                                        int64_t z) {
    int64_t at[3] = {x, y, z};
    uint32_t cell = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t from = at[axis] - info->held.first[axis], cells = info->domain.cells[axis];
        if (info->domain.wraps[axis] && (from < 0 || from >= cells))
            from = (from % cells + cells) % cells;
        if (from < 0 || from >= info->held.size[axis]) return WEFT_NO_CELL;
        cell = cell * info->held.size[axis] + (uint32_t)from;
    }
    return cell;
}

// Steps and exchanges.

/// Collective, and not for systems. Balances if that is due, exchanges copies unless the cluster
/// has `manual_copies`, runs weft_step, delivers what the routes hold, and destroys the copies.
WEFT_API weft_status weft_cluster_step(weft_cluster *cluster, float dt);

/// How far an exchange goes. Each includes those before it.
typedef enum weft_exchange {
    WEFT_EXCHANGE_ROUTES = 1, ///< Delivers what was sent.
    WEFT_EXCHANGE_AGENTS,     ///< Destroys the copies, and moves every agent to its cell's rank.
    WEFT_EXCHANGE_COPIES,     ///< Makes copies of the agents and cells near borders.
} weft_exchange;

/// Collective. Starts an exchange, and returns while its last part is still on its way: the agents,
/// or for WEFT_EXCHANGE_COPIES the copies. Work that does not need them can run meanwhile.
WEFT_API weft_status weft_cluster_begin(weft_cluster *cluster, weft_exchange exchange);

/// Collective. Waits for what is on its way, and puts it in the world. Every other collective call
/// does so first. In a step, a failure may not show on other ranks until their next such call.
WEFT_API weft_status weft_cluster_end(weft_cluster *cluster);

/// Collective, and not for systems. Draws the borders so that the ranks have equal loads, and moves
/// the agents and the lattices to match.
WEFT_API weft_status weft_cluster_balance(weft_cluster *cluster);

/// Collective. Tells every rank of a failure of the program's own: it returns the status of the
/// lowest rank that gave one, and logs that rank's `message`, which may be NULL.
WEFT_API weft_status weft_cluster_agree(weft_cluster *cluster, weft_status status,
                                        const char *message);

// Acting on agents and cells, wherever they are.

typedef enum weft_route_kind {
    /// Appends each value to the target agent's buffer. The reader empties it.
    WEFT_ROUTE_MESSAGE = 1,
    /// Combines each value into a described number of the target agent or cell.
    WEFT_ROUTE_SCATTER,
    /// Ranks the claims on each target by priority and then by key, into the claimant's WEFT_U32
    /// field, as weft_batch_claim does. A target that is not a cell may be any number but zero.
    WEFT_ROUTE_CLAIM,
} weft_route_kind;

typedef struct weft_route_desc {
    weft_route_kind kind;
    weft_component component; ///< The buffer, or what has the field.
    const char *field;
    weft_combine combine;
    bool to_cells; ///< Targets are global cells, and a scatter's component is a lattice's.
} weft_route_desc;

/// Collective, and not for systems. The route lasts as long as the cluster. NULL on failure.
WEFT_API weft_route *weft_route_add(weft_cluster *cluster, const weft_route_desc *desc);

/// Each array has `count` items. For claims, that is the batch's count.
typedef struct weft_route_items {
    uint32_t count;
    const uint64_t *senders; ///< The keys of the agents that send: this rank's own.
    /// Keys, or global cells. WEFT_NO_KEY, or for cells WEFT_NO_GLOBAL_CELL, leaves the item out.
    const uint64_t *targets;
    /// Buffer elements, numbers of the field's type, or uint32_t priorities, of which the lowest
    /// wins. NULL makes all priorities equal.
    const void *values;
    size_t size; ///< Of one value; checked unless zero.
} weft_route_items;

/// For any system that declares WEFT_WRITE_MEMORY(route). It copies the items, and the next
/// exchange delivers them. A target gets its items in the order of the senders' keys, and one
/// sender's in the order of sending. A refusal fails the step.
WEFT_API weft_status weft_route_send(weft_route *route, weft_batch *batch,
                                     const weft_route_items *items);

// The whole simulation.

/// Collective. Replaces each value with its sum over all ranks.
WEFT_API weft_status weft_cluster_add_up(weft_cluster *cluster, int64_t *values, uint32_t count);

typedef struct weft_measure_desc {
    weft_query query; ///< Null: the agents that have the component, and are not disabled.
    bool cells;       ///< Measures the component's lattice instead.
    weft_component component;
    const char *field; ///< A described number. NULL only counts.
    /// Optional: gets how many values lie in each of `bin_count` equal parts of [low, high).
    int64_t *bins;
    uint32_t bin_count;
    double low, high;
} weft_measure_desc;

typedef struct weft_measure {
    uint64_t count;
    double sum;      ///< The exact sum, rounded once.
    double min, max; ///< Of those that are not NaN. With none, infinity and minus infinity.
} weft_measure;

/// Collective. Every rank gets the figures of the whole simulation.
WEFT_API weft_status weft_cluster_measure(weft_cluster *cluster, const weft_measure_desc *desc,
                                          weft_measure *out);

/// Collective. Hashes the agents, the domain, the listed lattices and singletons, and the clock.
/// WEFT_ERROR_STATE if two agents have one key, or if a singleton differs between ranks; `*out` is
/// set even so.
WEFT_API weft_status weft_cluster_hash(weft_cluster *cluster, uint64_t *out);

typedef struct weft_cluster_difference {
    weft_part part; ///< WEFT_PART_NONE if the two are the same. The domain counts as a lattice.
    uint64_t key;   ///< Of the agent, or WEFT_NO_KEY.
    uint64_t cell;  ///< Or WEFT_NO_GLOBAL_CELL.
    char name[WEFT_MAX_NAME + 1], field[WEFT_MAX_NAME + 1]; ///< Empty where there is none.
    char text[1024]; ///< One line that says all this, with both values.
} weft_cluster_difference;

/// Collective, for two clusters on the same ranks. Finds the first difference in what the hash
/// covers: agents by key, then singletons, cells by number, and the clock. To compare with a run on
/// other ranks, load its checkpoint. A difference is not an error.
WEFT_API weft_status weft_cluster_diff(weft_cluster *a, weft_cluster *b,
                                       weft_cluster_difference *out);

/// Collective, and not for systems. Writes what the hash covers into a folder that all ranks see,
/// and makes the folder if need be. After a failure or a crash, the checkpoint that it held is
/// whole.
WEFT_API weft_status weft_cluster_save(weft_cluster *cluster, const char *folder);

/// Collective, and not for systems. Replaces what the hash covers with a checkpoint from any number
/// of ranks. A part that is missing (WEFT_ERROR_MISSING), foreign or damaged (WEFT_ERROR_FORMAT) is
/// named, as is a component that does not fit (WEFT_ERROR_SCHEMA), and nothing has then changed.
WEFT_API weft_status weft_cluster_load(weft_cluster *cluster, const char *folder);

WEFT_END_C

#endif
