// Runs the tests, and gives them worlds. usage: mpiexec -n 8 test-mpi [PART-OF-A-NAME]
#include "team.h"

#include <ftw.h>
#include <unistd.h>
#include <weft/random.h>

static const char *running = "";
static char folder[PATH_SIZE / 2];

void check_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s: failed: %s\n", file, line, running, condition);
    usleep(100000); // mpiexec drops what it has not passed on when a rank ends
    _exit(1);
}

/// MPI's own wait would spin, and take a core from the ranks that work.
static void finish(MPI_Request request, unsigned nap_us) {
    for (int done = 0, tests = 1; !done; tests++) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (tests % 8 == 0) usleep(nap_us);
    }
}

void team_wait(const team *t) {
    MPI_Request request;
    MPI_Ibarrier(t->comm, &request);
    finish(request, t->comm == MPI_COMM_WORLD ? 1000 : 50);
}

void team_merge(const team *t, void *bytes, size_t size) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, bytes, (int)size, MPI_BYTE, MPI_BOR, t->comm, &request);
    finish(request, 50);
}

const char *team_path(char path[PATH_SIZE], const char *name) {
    snprintf(path, PATH_SIZE, "%s/%s", folder, name);
    return path;
}

uint32_t pick(uint64_t key, uint64_t step, uint32_t use, uint32_t bound) {
    return weft_random_below((weft_random_key){7, step, key, use}, bound);
}

static void *allocate(size_t size, size_t align, void *user) {
    site *s = user;
    void *block = NULL;
    if (atomic_fetch_sub(&s->fuse, 1) == 1 || posix_memalign(&block, align < 8 ? 8 : align, size))
        return NULL;
    s->blocks++;
    return block;
}

static void release(void *block, size_t size, size_t align, void *user) {
    (void)size, (void)align;
    ((site *)user)->blocks--;
    free(block);
}

static void keep_message(weft_status status, const char *message, void *user) {
    (void)status;
    if (user) snprintf(((site *)user)->said, LOG_SIZE, "%s", message);
    if (getenv("WEFT_TEST_LOG")) fprintf(stderr, "%s\n", message);
}

void site_open(site *s, const team *t, weft_kind kind) {
    *s = (site){t};
    s->world = weft_world_create(&(weft_world_desc){.threads = 1 + t->rank % 2,
                                                    .mode = WEFT_MODE_EAGER,
                                                    .allocator = {allocate, release, s},
                                                    .logger = {keep_message}});
    // Ranks need not register their components in one order.
    if (t->rank % 2) WEFT_TAG(s->world, OnOddRanks);
    s->position =
        WEFT_COMPONENT(s->world, Spot, .kind = kind,
                       .fields = {WEFT_FIELD(Spot, x, WEFT_F32), WEFT_FIELD(Spot, y, WEFT_F32),
                                  WEFT_FIELD(Spot, z, WEFT_F32)});
    CHECK(s->position.id);
}

weft_cluster *site_join(site *s, weft_cluster_desc desc) {
    desc.communicator = &s->team->comm;
    desc.logger = (weft_logger){keep_message, s};
    if (!desc.position.id) desc.position = s->position;
    s->cluster = weft_cluster_create(s->world, &desc);
    s->key = weft_cluster_inspect(s->cluster).key;
    return s->cluster;
}

void site_close(site *s) {
    weft_cluster_destroy(s->cluster);
    weft_world_destroy(s->world);
    CHECK(s->blocks == 0);
}

weft_status site_exchange(site *s, weft_exchange exchange) {
    weft_status status = weft_cluster_begin(s->cluster, exchange);
    return status != WEFT_OK ? status : weft_cluster_end(s->cluster);
}

uint64_t site_hash(site *s) {
    uint64_t hash;
    CHECK_OK(weft_cluster_hash(s->cluster, &hash));
    return hash;
}

uint64_t site_count(site *s) {
    weft_measure all;
    CHECK_OK(weft_cluster_measure(s->cluster, &(weft_measure_desc){0}, &all));
    return all.count;
}

weft_entity site_find(site *s, uint64_t key) {
    weft_entity found = {0};
    weft_query keys = weft_query_create(s->world, &(weft_query_desc){.terms = {WEFT_READ(s->key)}});
    for (weft_iter it = weft_query_iter(s->world, keys); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++)
            if (WEFT_CONST_COLUMN(&it.batch, uint64_t, 0)[i] == key) found = it.batch.entities[i];
    weft_query_destroy(s->world, keys);
    return found;
}

bool site_said(const site *s, const char *text) {
    if (strstr(s->said, text)) return true;
    fprintf(stderr, "the cluster said \"%s\", with no \"%s\"\n", s->said, text);
    return false;
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

/// Tests whose names start with "alone_" run only when they are asked for.
static bool is_wanted(const test *one, const char *wanted) {
    return wanted ? strstr(one->name, wanted) != NULL : strncmp(one->name, "alone_", 6) != 0;
}

static void run_test(const test *one, const team *all, team teams[]) {
    double start = MPI_Wtime();
    running = one->name;
    for (const uint32_t *size = one->teams; *size; size++) {
        team *t = &teams[*size];
        CHECK(*size <= all->ranks);
        if (t->ranks == 0) {
            *t = (team){MPI_COMM_NULL, all->rank, *size};
            MPI_Comm_split(all->comm, all->rank < *size ? 0 : MPI_UNDEFINED, 0, &t->comm);
        }
        if (t->comm != MPI_COMM_NULL) one->run(t);
        team_wait(all);
    }
    if (all->rank == 0) printf("ok in %.2f s: %s\n", MPI_Wtime() - start, one->name);
}

int main(int argc, char **argv) {
    int provided, rank, ranks, passed = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    team all = {MPI_COMM_WORLD, (uint32_t)rank, (uint32_t)ranks}, teams[MOST_RANKS + 1] = {{0}};
    const char *given = getenv("WEFT_TEST_FOLDER"), *parent = getenv("TMPDIR");
    if (rank == 0) {
        snprintf(folder, sizeof folder, given ? "%s" : "%s/weft-mpi-XXXXXX",
                 given    ? given
                 : parent ? parent
                          : "/tmp");
        CHECK(given || mkdtemp(folder));
    }
    team_merge(&all, folder, sizeof folder);
    const test *lists[] = {exchange_tests,   route_tests, whole_tests,
                           checkpoint_tests, fault_tests, misuse_tests,
#ifdef HAS_MODELS
                           model_tests
#endif
    };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const test *one = lists[i]; one->name; one++)
            if (is_wanted(one, argc > 1 ? argv[1] : NULL)) run_test(one, &all, teams), passed++;
    if (rank == 0 && !given) nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    if (rank == 0) printf("Passing: %d | Failing: 0\n", passed);
    for (team *t = teams; t <= teams + MOST_RANKS; t++)
        if (t->ranks && t->comm != MPI_COMM_NULL) MPI_Comm_free(&t->comm);
    MPI_Finalize();
    return passed == 0;
}
