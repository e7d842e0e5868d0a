// The build names the mpiexec that belongs to its MPI library, as MPIEXEC.
#include "launch.h"

#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool launch_is_rank(void) {
    return getenv("PMI_RANK") || getenv("PMIX_RANK");
}

/// Ranks on one machine need only shared memory.
static void keep_off_the_network(void) {
    setenv("UCX_TLS", "self,sm", 0);
}

void launch_ranks(uint32_t ranks, char *const *arguments) {
    size_t count = 0;
    while (arguments[count]) count++;
    char number[16], *self = realpath("/proc/self/exe", NULL);
    snprintf(number, sizeof number, "%u", ranks);
    char *start[] = {MPIEXEC, "-n", number, self};
    char **command = calloc(count + 1 + sizeof start / sizeof *start, sizeof *command);
    if (self && command) {
        memcpy(command, start, sizeof start);
        memcpy(command + sizeof start / sizeof *start, arguments, count * sizeof *command);
        keep_off_the_network();
        // UCX reads this when it is loaded. Without it, its messages go among the results.
        setenv("UCX_LOG_FILE", "stderr", 0);
        // Open MPI would refuse more ranks than cores, and pin each to one core.
        setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
        setenv("OMPI_MCA_hwloc_base_binding_policy", "none", 0);
        execvp(MPIEXEC, command);
    }
    fprintf(stderr, "%s: cannot start %s: %s\n", program_invocation_short_name, MPIEXEC,
            strerror(errno));
    free(command);
    free(self);
}

uint32_t launch_join(void) {
    int provided, rank;
    if (!launch_is_rank()) keep_off_the_network();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return (uint32_t)rank;
}
