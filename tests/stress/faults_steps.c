// What holds after a step or a flush that ran into a failure, as docs/errors.md states it.
#include "stress/faults.h"

#include <stdlib.h>
#include <string.h>
#include <weft/transform.h>

enum { PARENTS = WEFT_CHUNK_ROWS + 30, LITTER = 3, TOYS = 5, PLACE = 7 };

// clang-format off
typedef struct { uint32_t fed, washed; } Care;
typedef struct { uint32_t runs; } Walks;
typedef struct { weft_entity eldest; } Heir;
typedef struct { uint64_t rows; } Total;
typedef struct { char *text; } Name;
// clang-format on

typedef struct kennel {
    weft_world *world;
    weft_component care, walks, heir, total, name, toys, breed, collar, tagged;
    weft_channel barks;
    weft_transform_module transforms;
    weft_entity parents[PARENTS], post, kite;
    weft_query pups;
    _Atomic int64_t names, copies_left;
    _Atomic uint32_t litters, barked, heard, heard_by_row, changed; // counted by the systems
    _Atomic bool refused; // a system was told that a command could not be recorded
    bool breeding;
} kennel;

static bool copy_name(void *to, const void *from, void *user) {
    kennel *k = user;
    if (k->copies_left > 0 && --k->copies_left == 0) return false;
    ((Name *)to)->text = strdup(((const Name *)from)->text);
    k->names++;
    return true;
}

static void destroy_name(void *value, void *user) {
    free(((Name *)value)->text);
    ((kennel *)user)->names--;
}

static void tag(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)value;
    (void)weft_add(world, entity, ((kennel *)user)->tagged);
}

static void feed(weft_batch *batch) {
    Care *care = WEFT_COLUMN(batch, Care, 0);
    for (uint32_t i = 0; i < batch->count; i++) care[i].fed++;
}

static void wash(weft_batch *batch) {
    Care *care = WEFT_COLUMN(batch, Care, 0);
    for (uint32_t i = 0; i < batch->count; i++) care[i].washed++;
}

static void count_rows(weft_batch *batch) {
    WEFT_PARTIAL(batch, Total, 1)->rows += batch->count;
}

static void walk_rows(weft_batch *batch) {
    Walks *walks = WEFT_COLUMN(batch, Walks, 0);
    for (uint32_t i = 0; i < batch->count; i++) walks[i].runs++;
}

static void walk(weft_batch *batch) {
    (void)weft_batch_each(batch, &(weft_each_desc){walk_rows});
}

// Records a litter, and a command on its first provisional handle, which it returns.
static weft_entity defer_litter(kennel *k, weft_commands *commands, weft_entity parent) {
    weft_entity pups[LITTER] = {{0}};
    weft_spawn_desc litter = {LITTER, .parent = parent,
                              .with = {{k->name, &(Name){"pup"}},
                                       {k->toys, (uint32_t[TOYS]){0}, sizeof(uint32_t[TOYS])},
                                       {k->breed, &parent.id}}};
    bool recorded = weft_defer_spawn(commands, &litter, pups) == WEFT_OK;
    k->litters += recorded;
    if (!recorded || weft_defer_add(commands, pups[0], k->collar) != WEFT_OK) k->refused = true;
    return pups[0];
}

static void breed(weft_batch *batch) {
    kennel *k = batch->user;
    if (!k->breeding) return;
    weft_entity parent = batch->entities[0];
    WEFT_COLUMN(batch, Heir, 0)->eldest = defer_litter(k, batch->commands, parent);
    weft_message bark = {.target = parent, .step = batch->ordinal ? batch->step + 1 : 0};
    k->barked += weft_batch_post(batch, 1, &bark) == WEFT_OK;
}

static void hear(weft_batch *batch) {
    ((kennel *)batch->user)->heard += weft_batch_messages(batch, 0, 0).count;
}

static void hear_by_row(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++)
        ((kennel *)batch->user)->heard_by_row += weft_batch_span(batch, 1, i, 0).count;
}

static void note_changes(weft_batch *batch) {
    ((kennel *)batch->user)->changed += batch->count;
}

static void register_all(kennel *k) {
    weft_world *world = k->world;
    k->care = WEFT_COMPONENT(world, Care);
    k->walks = WEFT_COMPONENT(world, Walks);
    k->heir = WEFT_COMPONENT(world, Heir, .fields = {WEFT_FIELD(Heir, eldest, WEFT_ENTITY)});
    k->total = WEFT_COMPONENT(world, Total, .fields = {WEFT_FIELD(Total, rows, WEFT_U64)});
    k->name = WEFT_COMPONENT(world, Name, .hooks = {NULL, copy_name, destroy_name}, .user = k);
    k->toys = WEFT_COMPONENT(world, uint32_t, .kind = WEFT_KIND_BUFFER);
    k->breed = WEFT_COMPONENT(world, uint64_t, .kind = WEFT_KIND_SHARED);
    k->collar = WEFT_TAG(world, Collar, .on_add = tag, .user = k);
    k->tagged = WEFT_TAG(world, Tagged);
    k->barks = weft_channel_add(world, &(weft_channel_desc){"barks", sizeof(uint32_t)});
    k->transforms = weft_transform_install(world, NULL);
    k->pups = weft_query_create(world, &(weft_query_desc){{WEFT_WITH(k->name)}});
    weft_system_desc systems[] = {
        {"feed", {WEFT_WRITE(k->care)}, .each = feed},
        {"wash", {WEFT_WRITE(k->care)}, .each = wash},
        {"count", {WEFT_READ(k->care), WEFT_REDUCE(k->total, NULL)}, .each = count_rows},
        {"walk", {WEFT_WRITE(k->walks)}, .once = walk},
        {"breed", {WEFT_WRITE(k->heir), WEFT_POST(k->barks)}, .each = breed},
        {"hear", {WEFT_RECEIVE(k->barks)}, .exclusive = hear, .phase = WEFT_PHASE_LATE},
        {"inbox", {WEFT_WITH(k->care), WEFT_INBOX(k->barks)}, .each = hear_by_row},
        {"changes",
         {WEFT_CHANGED(WEFT_READ(k->transforms.transform)), WEFT_WITHOUT(WEFT_PARENT)},
         .each = note_changes,
         .batch_rows = 16},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        systems[i].user = k;
        CHECK(weft_system_add(world, &systems[i]).id);
    }
}

static void populate(kennel *k) {
    weft_spawn_desc parents = {PARENTS, .with = {{k->care}, {k->walks}, {k->heir}}};
    OK(weft_spawn(k->world, &parents, k->parents));
    weft_transform moved = {.position = {PLACE}, .scale = {1, 1, 1}};
    weft_spawn_desc node = {1, .with = {{k->transforms.transform, &moved}, {k->transforms.matrix}}};
    OK(weft_spawn(k->world, &node, &k->post));
    node.parent = k->post;
    OK(weft_spawn(k->world, &node, &k->kite));
    weft_message bark = {k->barks, .target = k->parents[5], .step = 1};
    OK(weft_input_set(k->world, &bark, 0));
    k->barked = 1;
    k->breeding = true;
}

// A system has run on all of its rows or on none.
static void check_systems(const kennel *k) {
    Care first = *(const Care *)weft_peek(k->world, k->parents[0], k->care);
    Walks walks = *(const Walks *)weft_peek(k->world, k->parents[0], k->walks);
    for (const weft_entity *it = k->parents; it < k->parents + PARENTS; it++) {
        CHECK(memcmp(weft_peek(k->world, *it, k->care), &first, sizeof first) == 0);
        CHECK(memcmp(weft_peek(k->world, *it, k->walks), &walks, sizeof walks) == 0);
    }
    Total total;
    OK(weft_singleton_get(k->world, k->total, &total, sizeof total));
    CHECK(total.rows == 0 || total.rows == PARENTS);
}

// A litter is whole or absent, and its provisional handle has become the real one or null.
// Returns how many there are.
static uint32_t check_litters(const kennel *k) {
    uint32_t litters = 0;
    for (const weft_entity *it = k->parents; it < k->parents + PARENTS; it++) {
        weft_entity pups[LITTER] = {{0}};
        uint32_t count = weft_list_children(k->world, *it, pups, LITTER);
        CHECK(count == 0 || count == LITTER);
        CHECK(((const Heir *)weft_peek(k->world, *it, k->heir))->eldest.id == pups[0].id);
        litters += count > 0;
        while (count-- > 0) {
            CHECK(strcmp(((const Name *)weft_peek(k->world, pups[count], k->name))->text, "pup") ==
                  0);
            CHECK(weft_buffer_peek(k->world, pups[count], k->toys, 0).count == TOYS);
            CHECK(*(const uint64_t *)weft_peek(k->world, pups[count], k->breed) == it->id);
        }
    }
    CHECK(weft_query_count(k->world, k->pups) == litters * LITTER && k->names == litters * LITTER);
    uint64_t skipped = weft_world_inspect(k->world).skipped_commands;
    CHECK(k->refused ? skipped <= k->litters - litters : skipped == k->litters - litters);
    return litters;
}

// Later steps make up for the systems that did not run, and every message is accounted for.
static void check_recovery(kennel *k) {
    k->breeding = false;
    OK(weft_step(k->world, 0));
    OK(weft_step(k->world, 0));
    weft_channel_info barks;
    OK(weft_channel_inspect(k->world, k->barks, &barks));
    CHECK(barks.delivered + barks.dropped == k->barked && barks.waiting == 0);
    CHECK(k->heard == barks.delivered && k->heard_by_row == barks.delivered && k->changed == 1);
    const weft_matrix *matrix = weft_peek(k->world, k->kite, k->transforms.matrix);
    CHECK(matrix->m[12] == 2 * PLACE);
}

typedef struct experiment {
    uint32_t threads;
    weft_mode mode;
    bool flushing;
    uint64_t hash; // after a try in which nothing fails
} experiment;

// Leaves a post for the step, and commands for the flush.
static void leave_work(kennel *k, const experiment *job) {
    OK(weft_post(k->world, &(weft_message){k->barks, .target = k->parents[9], .step = 2}));
    k->barked++;
    for (uint32_t i = 0; job->flushing && i < 2; i++) {
        weft_entity eldest = defer_litter(k, weft_world_commands(k->world), k->parents[i]);
        OK(weft_set(k->world, k->parents[i], k->heir, &eldest, 0));
    }
}

static weft_status advance(const kennel *k, const experiment *job) {
    return job->flushing ? weft_flush(k->world) : weft_step(k->world, 0);
}

static bool attempt(trial *it, void *user) {
    experiment *job = user;
    weft_world_desc desc = trial_world(it, job->threads, job->mode);
    kennel scene = {weft_world_create(&desc)}, *k = &scene;
    register_all(k);
    populate(k);
    weft_snapshot start = weft_snapshot_create(k->world);
    OK(weft_snapshot_take(k->world, start));
    uint64_t before = fresh_hash(k->world);
    leave_work(k, job);

    trial_arm(it, &k->copies_left);
    weft_status status = advance(k, job);
    bool struck = trial_disarm(it);
    check_valid(k->world);
    if (it->nth == 0) job->hash = weft_world_hash(k->world);
    if (status == WEFT_OK) {
        CHECK(check_litters(k) == 2 && weft_world_hash(k->world) == job->hash);
    } else {
        CHECK(struck && status == trial_status(it) && it->log.count > 0);
        if (!job->flushing && weft_world_inspect(k->world).step == 0)
            CHECK(fresh_hash(k->world) == before);
    }
    check_systems(k);
    check_litters(k);
    check_recovery(k);

    // Going back undoes the failure, but for the post that the steps have taken from the queue.
    OK(weft_snapshot_restore(k->world, start));
    k->breeding = true;
    leave_work(k, job);
    OK(advance(k, job));
    CHECK(weft_world_hash(k->world) == job->hash);
    weft_world_destroy(k->world);
    CHECK(k->names == 0);
    return struck;
}

void fail_in_steps(uint64_t seed) {
    try_every_fault("a flush", attempt, &(experiment){1, .flushing = true});
    try_every_fault("a serial step", attempt, &(experiment){1, WEFT_MODE_SERIAL});
    try_every_fault("a parallel step", attempt, &(experiment){2 + seed % 2, WEFT_MODE_EAGER});
}
