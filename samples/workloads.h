// The samples' simulations behind one interface, with no options or drawing, for benchmarks and
// tests. `./dev bench scaling` measures each line of the table in workloads.c.
#ifndef SAMPLES_WORKLOADS_H
#define SAMPLES_WORKLOADS_H

#include <weft/isa.h>
#include <weft/weft.h>

#define WORKLOAD_DT (1.0f / 60)

typedef struct workload {
    const char *name;
    uint32_t count;  ///< Entities, unless the caller wants another number.
    uint32_t warmup; ///< Steps after which a step costs what it usually does.
    size_t size;     ///< Of `sim`, which starts zeroed.
    /// As in sample_desc: `setup` creates no entity, and `release`, which is optional, comes last.
    bool (*setup)(void *sim, weft_world *world, weft_isa isa);
    bool (*populate)(void *sim, weft_world *world, uint32_t count, uint64_t seed);
    void (*release)(void *sim);
} workload;

/// Ended by one with no name.
extern const workload workloads[];

/// NULL if none has that name.
const workload *workload_find(const char *name);

typedef struct workload_desc {
    const char *name;
    weft_world_desc world;
    weft_isa isa;
    uint32_t count; ///< Zero: the workload's own.
    uint64_t seed;
    bool empty; ///< Creates no entities, ready for a load.
} workload_desc;

typedef struct workload_run {
    const workload *kind;
    weft_world *world;
    void *sim;
} workload_run;

/// On failure nothing is left behind, and `world` is NULL.
workload_run workload_start(const workload_desc *desc);

/// Stops at the first step that fails, and returns false.
bool workload_step(const workload_run *run, uint32_t steps);

/// A zeroed run is ignored.
void workload_stop(workload_run *run);

#endif
