// --dump: one CSV file that is the same at any number of ranks.
//
// The keys are cut into a range for each rank, with as many agents in each. Every rank collects its
// range, sorts it, and writes it at its own place in the file.
#include "simulation.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 160 };

typedef struct dump {
    simulation *simulation;
    const char *path;
    uint32_t rank, ranks;
    agent_row *rows;
    size_t count;
} dump;

static bool all_well(const dump *d, int error) {
    char message[512];
    snprintf(message, sizeof message, "cannot write %s: %s", d->path, strerror(error));
    return weft_cluster_agree(d->simulation->cluster, error ? WEFT_ERROR_SYSTEM : WEFT_OK,
                              message) == WEFT_OK &&
           !error;
}

static size_t rows_below(const dump *d, uint64_t key) {
    size_t low = 0, high = d->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (d->rows[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/// Finds each rank's first key, a bit at a time.
static void find_ranges(const dump *d, uint64_t *firsts, int64_t *below) {
    int64_t total = simulation_spread(d->simulation, (int64_t)d->count).sum;
    for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1) {
        for (uint32_t r = 0; r < d->ranks; r++) below[r] = (int64_t)rows_below(d, firsts[r] | bit);
        weft_cluster_add_up(d->simulation->cluster, below, d->ranks);
        for (uint32_t r = 1; r < d->ranks; r++)
            if (below[r] <= total * r / d->ranks) firsts[r] |= bit;
    }
}

/// `counts` has room for four arrays with an int for each rank.
static bool collect_range(dump *d, const uint64_t *firsts, int *counts) {
    MPI_Comm comm = d->simulation->desc.comm;
    int *starts = counts + d->ranks, *in_counts = starts + d->ranks;
    int *in_starts = in_counts + d->ranks, total = 0;
    for (uint32_t r = 0; r < d->ranks; r++) {
        starts[r] = (int)rows_below(d, firsts[r]);
        counts[r] = (int)(r + 1 < d->ranks ? rows_below(d, firsts[r + 1]) : d->count) - starts[r];
    }
    MPI_Alltoall(counts, 1, MPI_INT, in_counts, 1, MPI_INT, comm);
    for (uint32_t r = 0; r < d->ranks; total += in_counts[r++]) in_starts[r] = total;
    agent_row *rows = malloc(((size_t)total + 1) * sizeof *rows);
    if (!all_well(d, rows ? 0 : ENOMEM)) {
        free(rows);
        return false;
    }
    MPI_Datatype row;
    MPI_Type_contiguous(sizeof *rows, MPI_BYTE, &row);
    MPI_Type_commit(&row);
    MPI_Alltoallv(d->rows, counts, starts, row, rows, in_counts, in_starts, row, comm);
    MPI_Type_free(&row);
    free(d->rows);
    d->rows = rows;
    d->count = (size_t)total;
    return true;
}

static bool sort_rows(dump *d) {
    uint64_t *firsts = calloc(d->ranks, sizeof *firsts);
    int64_t *below = calloc(d->ranks, sizeof *below);
    int *counts = calloc(d->ranks, 4 * sizeof *counts);
    bool good = all_well(d, d->rows && firsts && below && counts ? 0 : ENOMEM);
    if (good) {
        qsort(d->rows, d->count, sizeof *d->rows, agent_row_by_key);
        find_ranges(d, firsts, below);
        good = collect_range(d, firsts, counts);
    }
    if (good) qsort(d->rows, d->count, sizeof *d->rows, agent_row_by_key);
    free(firsts);
    free(below);
    free(counts);
    return good;
}

/// Returns the length of this rank's lines. With no `file` it only measures them.
static int64_t print_rows(const dump *d, FILE *file) {
    const model *m = d->simulation->desc.model;
    const char *head = d->rank == 0 ? m->columns : "";
    int64_t size = (int64_t)strlen(head);
    if (file) fputs(head, file);
    for (size_t i = 0; i < d->count; i++) {
        char line[LONGEST_LINE];
        size += m->print_row(&d->rows[i], line, sizeof line);
        if (file) fputs(line, file);
    }
    return size;
}

static bool write_rows(const dump *d) {
    int64_t size = d->ranks > 1 ? print_rows(d, NULL) : 0, end = 0;
    FILE *file = d->rank == 0 ? fopen(d->path, "wb") : NULL;
    bool good = all_well(d, d->rank == 0 && !file ? errno : 0);
    if (good) MPI_Scan(&size, &end, 1, MPI_INT64_T, MPI_SUM, d->simulation->desc.comm);
    if (good && d->rank > 0) file = fopen(d->path, "r+b");
    bool placed = file && (d->rank == 0 || fseeko(file, end - size, SEEK_SET) == 0);
    if (placed) print_rows(d, file);
    int error = !placed || ferror(file) ? errno : 0;
    if (file && fclose(file) != 0) error = errno;
    return good && all_well(d, error);
}

bool simulation_dump(simulation *s, const char *path) {
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    dump d = {s, path, info.rank, info.ranks, simulation_rows(s), info.agents};
    bool written = sort_rows(&d) && write_rows(&d);
    free(d.rows);
    return written;
}
