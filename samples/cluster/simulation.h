// Two agent models on the ranks of a communicator. Every call is collective, and gives the same
// answer on all ranks; after a false one the log has said why.
#ifndef SAMPLES_CLUSTER_SIMULATION_H
#define SAMPLES_CLUSTER_SIMULATION_H

#include "boids/model.h"
#include "wolves/wolves.h"

#include <mpi.h>
#include <weft/mpi.h>

typedef struct simulation simulation;

/// An agent, as a line of --dump has it.
typedef struct agent_row {
    uint64_t key;
    double values[6];
} agent_row;

typedef struct model {
    const char *name;
    uint64_t most; ///< Agents at the start.
    /// Registers the components, and says what the cluster should do with them.
    void (*describe)(simulation *s, weft_cluster_desc *desc);
    bool (*add_systems)(simulation *s);
    /// Sets the singletons and this rank's cells, and creates the agents from `first` up to `end`.
    bool (*populate)(simulation *s, uint32_t first, uint32_t end);
    void (*release)(simulation *s); ///< Optional.

    const char *columns; ///< The first line of --dump.
    void (*read_row)(const simulation *s, weft_entity agent, agent_row *row);
    int (*print_row)(const agent_row *row, char *text, size_t size);
} model;

extern const model flock_model, wolves_model;

typedef struct simulation_desc {
    const model *model;
    MPI_Comm comm;
    uint32_t count, threads;
    uint64_t seed;
    bool balance;
    bool corner;        ///< All agents start within half of the domain's edge from its origin.
    weft_logger logger; ///< For what all ranks say alike.
} simulation_desc;

/// It must stay at one address.
struct simulation {
    wolves wolves; ///< First, because its systems' user data stands for the whole.
    struct flock *flock;
    boids boids;
    simulation_desc desc;
    weft_world *world;
    weft_cluster *cluster;
};

/// Makes the worlds, with no agents. Call simulation_stop whether or not it succeeds.
bool simulation_start(simulation *s, const simulation_desc *desc);
void simulation_stop(simulation *s);

/// Creates the agents, and moves them to their ranks.
bool simulation_populate(simulation *s);
bool simulation_step(simulation *s);

/// This rank's agents, of which weft_cluster_inspect gives the count. NULL if memory ran out.
/// Free it. This alone is not collective.
agent_row *simulation_rows(const simulation *s);
/// Orders rows for qsort.
int agent_row_by_key(const void *a, const void *b);

/// Each rank's number of agents or the like, as the greatest and the sum of all.
typedef struct spread {
    int64_t most, sum;
} spread;

spread simulation_spread(const simulation *s, int64_t own);

/// Writes all agents as CSV, in the order of their keys. Every rank writes its own stretch.
bool simulation_dump(simulation *s, const char *path);

#endif
