// Starting a program's ranks on this machine.
#ifndef SAMPLES_CLUSTER_LAUNCH_H
#define SAMPLES_CLUSTER_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

enum { LAUNCH_MOST_RANKS = 256 };

/// True in a process that mpiexec or srun has started.
bool launch_is_rank(void);

/// Replaces this process with mpiexec, which runs this program on `ranks` ranks with `arguments`.
/// Those end at a NULL. It returns only after saying why it cannot.
void launch_ranks(uint32_t ranks, char *const *arguments);

/// Initialises MPI, and returns this rank's number. Call MPI_Finalize at the end.
uint32_t launch_join(void);

#endif
