// What it takes to run any model on a cluster.
#include "simulation.h"

#include <stdlib.h>

enum { BALANCE_EVERY = 20 };

static bool all_did(simulation *s, bool done, const char *failure) {
    return weft_cluster_agree(s->cluster, done ? WEFT_OK : WEFT_ERROR_STATE, failure) == WEFT_OK;
}

bool simulation_start(simulation *s, const simulation_desc *desc) {
    *s = (simulation){.desc = *desc};
    s->world = weft_world_create(&(weft_world_desc){.threads = desc->threads});
    weft_cluster_desc cluster = {.communicator = &desc->comm,
                                 .balance_every = desc->balance ? BALANCE_EVERY : 0,
                                 .manual_copies = true,
                                 .logger = desc->logger};
    if (s->world) desc->model->describe(s, &cluster);
    // Even after a failure, which the others must hear of.
    s->cluster = weft_cluster_create(s->world, &cluster);
    return s->cluster && all_did(s, desc->model->add_systems(s), "the systems cannot be added");
}

void simulation_stop(simulation *s) {
    weft_cluster_destroy(s->cluster);
    weft_world_destroy(s->world);
    if (s->desc.model->release) s->desc.model->release(s);
}

bool simulation_populate(simulation *s) {
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    uint64_t count = s->desc.count;
    uint32_t first = (uint32_t)(count * info.rank / info.ranks);
    uint32_t end = (uint32_t)(count * (info.rank + 1) / info.ranks);
    if (!all_did(s, s->desc.model->populate(s, first, end), "the agents cannot be made"))
        return false;
    if (s->desc.balance) return weft_cluster_balance(s->cluster) == WEFT_OK;
    return weft_cluster_begin(s->cluster, WEFT_EXCHANGE_AGENTS) == WEFT_OK &&
           weft_cluster_end(s->cluster) == WEFT_OK;
}

bool simulation_step(simulation *s) {
    return weft_cluster_step(s->cluster, 1.0f / 60) == WEFT_OK;
}

agent_row *simulation_rows(const simulation *s) {
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    weft_query agents =
        weft_query_create(s->world, &(weft_query_desc){.terms = {WEFT_READ(info.key)}});
    if (!agents.id) return NULL;
    agent_row *rows = calloc((size_t)info.agents + 1, sizeof *rows), *row = rows;
    for (weft_iter it = weft_query_iter(s->world, agents); rows && weft_iter_next(&it);) {
        const uint64_t *keys = WEFT_CONST_COLUMN(&it.batch, uint64_t, 0);
        for (uint32_t i = 0; i < it.batch.count; i++, row++) {
            row->key = keys[i];
            s->desc.model->read_row(s, it.batch.entities[i], row);
        }
    }
    weft_query_destroy(s->world, agents);
    return rows;
}

int agent_row_by_key(const void *a, const void *b) {
    uint64_t x = ((const agent_row *)a)->key, y = ((const agent_row *)b)->key;
    return (x > y) - (x < y);
}

spread simulation_spread(const simulation *s, int64_t own) {
    spread all = {own, own};
    weft_cluster_add_up(s->cluster, &all.sum, 1);
    MPI_Allreduce(&own, &all.most, 1, MPI_INT64_T, MPI_MAX, s->desc.comm);
    return all;
}
