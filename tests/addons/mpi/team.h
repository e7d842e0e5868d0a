// The tests of weft-mpi are one program of eight ranks. Each test runs on *teams* of the first few.
#ifndef TESTS_MPI_TEAM_H
#define TESTS_MPI_TEAM_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/mpi.h>
#include <weft/weft.h>

enum { MOST_RANKS = 8, LOG_SIZE = 1024, PATH_SIZE = 512 };

typedef struct team {
    MPI_Comm comm;
    uint32_t rank, ranks;
} team;

typedef struct test {
    const char *name;
    void (*run)(const team *t);
    uint32_t teams[6]; ///< Their sizes, in the order in which it runs on them.
} test;

#define TEST(name, ...)                                                                            \
    { #name, name, {__VA_ARGS__ }, }

/// Each list ends at a test with no name.
extern const test exchange_tests[], route_tests[], whole_tests[], checkpoint_tests[], fault_tests[],
    misuse_tests[], model_tests[];

_Noreturn void check_failed(const char *file, int line, const char *condition);

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : check_failed(__FILE__, __LINE__, #__VA_ARGS__))
#define CHECK_OK(...) CHECK((__VA_ARGS__) == WEFT_OK)

void team_wait(const team *t);
/// Replaces each byte with the OR of all ranks'.
void team_merge(const team *t, void *bytes, size_t size);
/// A path in a folder that all ranks share, and that goes when the program ends.
const char *team_path(char path[PATH_SIZE], const char *name);

/// A world whose log and memory the test can see, and its cluster.
typedef struct site {
    const team *team;
    weft_world *world;
    weft_cluster *cluster;
    weft_component position, key;
    char said[LOG_SIZE]; ///< The cluster's last message.
    atomic_long blocks;  ///< That are allocated.
    atomic_long fuse;    ///< The allocation that brings it down to zero fails.
} site;

typedef struct Spot {
    float x, y, z;
} Spot;

/// Makes the world, with a component Spot of this kind.
void site_open(site *s, const team *t, weft_kind kind);
/// Makes the cluster. It fills in the world, the communicator, the logger and any missing position.
weft_cluster *site_join(site *s, weft_cluster_desc desc);
/// Checks that all memory has been given back.
void site_close(site *s);

weft_status site_exchange(site *s, weft_exchange exchange);
uint64_t site_hash(site *s);
uint64_t site_count(site *s);
/// Null unless this rank has that agent.
weft_entity site_find(site *s, uint64_t key);

/// The call failed with this status, and the cluster's message has this text in it.
#define CHECK_FAILS(s, status, text, ...)                                                          \
    ((s)->said[0] = 0, CHECK((__VA_ARGS__) == (status)), CHECK(site_said(s, text)))
bool site_said(const site *s, const char *text);

/// A number below `bound` that follows from the other three.
uint32_t pick(uint64_t key, uint64_t step, uint32_t use, uint32_t bound);

/// A small simulation with something of everything that is hashed and saved. See village.c.
typedef struct Purse {
    uint8_t coins; // padding follows
    double savings[2];
} Purse;

typedef struct village {
    site site;
    weft_component purse, letters, soil, tax;
} village;

enum { VILLAGERS = 300, VILLAGE_SIDE = 20 };

/// False if the cluster could not be made.
bool village_open(village *v, const team *t, uint32_t balance_every);
void village_populate(village *v);
void village_run(village *v, int steps);

#endif
