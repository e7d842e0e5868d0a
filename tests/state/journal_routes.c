// Journals beside jobs that post, restores that cut states away, changed systems and power cuts.
#include "state/saves.h"
#include "support/blocks.h"

#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>

TestSuite(journal_routes, .init = open_twins, .timeout = 120);

static weft_blob journal;
static weft_replay_info info;

static void start(weft_world *world, uint32_t hash_every) {
    OK(weft_record_start(world, &(weft_record_desc){*INTO(journal), hash_every}));
}

static void step(weft_world *world, uint32_t count) {
    while (count-- > 0) OK(weft_step(world, 0.01F));
}

static void finish(void) {
    weft_blob_free(&journal);
    close_twins();
}

// Each step starts a job that reports 1. The host waits for it after odd steps.
typedef struct reporter {
    weft_world *world;
    weft_channel channel;
    weft_job job;
    uint32_t received;
} reporter;

static void report(void *user) {
    const reporter *r = user;
    OK(weft_post(r->world, &(weft_message){r->channel, &(uint32_t){1}}));
}

static void work(weft_batch *batch) {
    reporter *r = batch->user;
    weft_messages reports = weft_batch_messages(batch, 0, sizeof(uint32_t));
    for (uint32_t i = 0; i < reports.count; i++) r->received += ((const uint32_t *)reports.data)[i];
    r->job = weft_job_start(batch->pool, report, r);
    if (batch->step % 2 == 0) weft_job_wait(batch->pool, r->job);
}

static void open_reporter(reporter *r) {
    *r = (reporter){open_world()};
    r->channel = WEFT_CHANNEL(r->world, uint32_t, .capacity = 4);
    weft_system_add(r->world, &(weft_system_desc){"work", .terms = {WEFT_RECEIVE(r->channel)},
                                                  .once = work, .user = r});
}

static void wait_for_report(const reporter *r) {
    OK(weft_job_wait(weft_world_inspect(r->world).pool, r->job));
}

Test(journal_routes, a_jobs_posts_arrive_once_wherever_a_replay_is_left_and_the_hosts_are_kept) {
    reporter live, again;
    open_reporter(&live);
    start(live.world, 1);
    for (int i = 0; i < 20; i++) {
        step(live.world, 1);
        wait_for_report(&live);
    }
    OK(weft_record_stop(live.world));
    for (uint32_t steps = 1; steps <= 20; steps++) {
        open_reporter(&again);
        OK(weft_replay_start(again.world, FROM(journal), NULL));
        for (uint32_t i = 0; i < steps; i++) {
            OK(weft_replay_step(again.world, 1, NULL));
            wait_for_report(&again);
            if (i == 0)
                OK(weft_post(again.world, &(weft_message){again.channel, &(uint32_t){1000}}));
        }
        cr_assert_eq(again.received, steps - 1);
        OK(weft_replay_stop(again.world));
        step(again.world, 1);
        wait_for_report(&again);
        cr_assert_eq(again.received, 1000 + steps);
        weft_world_destroy(again.world);
    }
    weft_world_destroy(live.world);
    finish();
}

Test(journal_routes, a_restore_keeps_a_direct_change_covered) {
    enum { BY_STATE, BY_LOAD, BY_RESTORE, WAYS };
    OK(full_world_populate(&one, 1, 50));
    for (int way = 0; way < 2 * WAYS; way++) {
        test_stream stream = {0};
        weft_save_desc to =
            way % 2 ? *INTO(journal) : (weft_save_desc){.writer = stream_writer(&stream)};
        OK(weft_record_start(one.world, &(weft_record_desc){to, 1}));
        weft_snapshot early = snapshot_of(one.world);
        step(one.world, 2);
        weft_snapshot abandoned = snapshot_of(one.world);
        OK(weft_snapshot_restore(one.world, early));
        WEFT_CREATE(one.world, {one.ember});
        weft_snapshot first = snapshot_of(one.world), second = snapshot_of(one.world);
        weft_blob save = save_of(one.world);
        if (way / 2 == BY_STATE) OK(weft_record_state(one.world));
        if (way / 2 == BY_LOAD) OK(weft_load(one.world, FROM(save)));
        if (way / 2 == BY_RESTORE) OK(weft_snapshot_restore(one.world, abandoned));
        for (int round = 0; round < 4; round++) {
            step(one.world, 2);
            OK(weft_snapshot_restore(one.world, round == 3 ? second : first));
        }
        step(one.world, 3);
        OK(weft_record_stop(one.world));
        OK(weft_replay_start(two.world, way % 2 ? FROM(journal) : FROM(stream), NULL));
        OK(weft_replay_step(two.world, UINT64_MAX, &info));
        cr_assert(info.played == 3 && info.unchecked == 0);
        cr_assert_eq(full_world_checksum(&two), full_world_checksum(&one));
        weft_blob_free(&save);
        stream_free(&stream);
    }
    finish();
}

static void count_up(weft_batch *batch) {
    ++*WEFT_SINGLETON(batch, int, 0);
}

static weft_system add_counter(weft_world *world) {
    return weft_system_add(
        world,
        &(weft_system_desc){"count", .terms = {WEFT_WRITE_SINGLETON(WEFT_COMPONENT(world, int))},
                            .once = count_up});
}

Test(journal_routes, a_divergence_names_a_system_that_was_added_or_removed) {
    for (int way = 0; way < 8; way++) {
        bool added = way & 1, covered = way & 2, replayed_with = way & 4;
        weft_world *live = open_world(), *again = open_world();
        WEFT_COMPONENT(again, int);
        if (replayed_with) add_counter(again);
        weft_system counter = added ? (weft_system){0} : add_counter(live);
        start(live, 4);
        step(live, 9);
        if (added)
            add_counter(live);
        else
            OK(weft_system_remove(live, counter));
        if (covered) OK(weft_record_state(live));
        step(live, 9);
        OK(weft_record_stop(live));
        OK(weft_replay_start(again, FROM(journal), NULL));
        REFUSED(weft_replay_step(again, UINT64_MAX, NULL), WEFT_ERROR_DIVERGED,
                replayed_with ? "system \"count\" is in this world only"
                              : "system \"count\" is in the journal only");
        weft_world_destroy(live);
        weft_world_destroy(again);
    }
    finish();
}

enum { STEPS = 200 };

// Zeroes some bytes of a copy of the journal, and returns how many steps are whole before them.
static uint64_t replay_with_hole(weft_world *world, size_t size, size_t from, size_t to,
                                 weft_status *status) {
    char *copy = memcpy(malloc(size), journal.data, size);
    memset(copy + from, 0, to - from);
    size_t first = from;
    while (first < to && ((char *)journal.data)[first] == 0) first++;
    uint64_t whole = 0;
    for (size_t at = TEST_FILE_HEADER; test_block_end(journal.data, at) <= first;
         at = test_block_end(journal.data, at))
        whole += memcmp((char *)journal.data + at + 16, "STEP", 4) == 0;
    *status = weft_replay_start(world, &(weft_load_desc){.data = copy, .size = size}, &info);
    free(copy);
    return whole;
}

Test(journal_routes, an_unfinished_journal_plays_up_to_a_sector_that_never_reached_the_disk) {
    weft_world *live = open_world(), *again = open_world();
    weft_status status;
    add_counter(live);
    add_counter(again);
    start(live, 7);
    step(live, STEPS);
    size_t unfinished = journal.size;
    OK(weft_record_stop(live));
    for (size_t sector = 1024; sector + 1024 < unfinished; sector += 512) {
        // The whole sector, or what was added to it after it was last written.
        size_t block = TEST_FILE_HEADER;
        while (block <= sector + 100) block = test_block_end(journal.data, block);
        for (int partly = 0; partly < 2; partly++) {
            size_t from = partly ? block : sector;
            uint64_t whole = replay_with_hole(again, unfinished, from, sector + 512, &status);
            OK(status);
            OK(weft_replay_step(again, UINT64_MAX, &info));
            cr_assert(info.cut_off && info.played == whole && whole > 0);
        }
    }
    replay_with_hole(again, journal.size, 2048, 2560, &status); // it stopped, so it was synced
    REFUSED(status, WEFT_ERROR_FORMAT, "corrupt");
    replay_with_hole(again, unfinished, 2050, 2150, &status); // no disk loses so little
    REFUSED(status, WEFT_ERROR_FORMAT, "corrupt");
    replay_with_hole(again, unfinished, TEST_FILE_HEADER, 1024, &status);
    REFUSED(status, WEFT_ERROR_FORMAT, "corrupt");
    weft_world_destroy(live);
    weft_world_destroy(again);
    finish();
}
