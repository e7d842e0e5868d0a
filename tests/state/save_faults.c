// Failing each allocation, read and write of saves, loads, exports, imports and journals in turn.
#include "state/saves.h"

#include <string.h>

static weft_blob start; // what `one` holds before each attempt
static weft_blob other; // a file for it to read
static weft_blob result;
static test_stream stream;

static bool keep_value(void *value, const weft_saved *saved, void *user) {
    (void)value, (void)saved, (void)user;
    return true;
}

static void open_faults(void) {
    open_twins();
    OK(full_world_populate(&one, 1, 40));
    OK(full_world_populate(&two, 2, 60));
    for (int i = 0; i < 4; i++) EACH_TWIN(s) OK(weft_step(s->world, 0.02F));
    weft_entity bearer = WEFT_CREATE(two.world, {two.trail}, {two.label}, {two.velocity});
    OK(weft_set(two.world, bearer, two.trail, (FullTrail[9]){0}, 9 * sizeof(FullTrail)));
    OK(weft_destroy(two.world, WEFT_CREATE(two.world, {two.ember})));
    start = save_of(one.world);
    other = save_of(two.world);
}

static void close_faults(void) {
    weft_blob_free(&start);
    weft_blob_free(&other);
    close_twins();
}

TestSuite(save_faults, .init = open_faults, .timeout = 120);

// A new world each time, since one that has failed before keeps memory and allocates less.
static void renew(void) {
    cr_assert(full_world_destroy(&one));
    weft_world_desc desc = {.threads = 1,
                            .mode = WEFT_MODE_SERIAL,
                            .allocator = test_heap_allocator(&twin_heap),
                            .logger = test_log_logger(&twin_log)};
    cr_assert(full_world_create(&one, &desc, false));
    OK(weft_load(one.world, FROM(start)));
    OK(weft_world_shrink(one.world));
    weft_blob_free(&result);
    stream_free(&stream);
}

typedef enum fault { ALLOCATION, STREAM } fault;

static uint32_t nth;

static void arm(fault kind) {
    twin_heap.failures = 0;
    twin_heap.fail_call = kind == ALLOCATION ? twin_heap.calls + nth : 0;
    stream.fail_call = kind == STREAM ? nth : 0;
}

// True if the fault came to pass.
static bool disarm(void) {
    bool failed = twin_heap.failures > 0 || (stream.fail_call && stream.calls >= stream.fail_call);
    twin_heap.fail_call = stream.fail_call = 0;
    return failed;
}

static void check_error(weft_status status, fault kind) {
    REFUSED(status, kind == STREAM ? WEFT_ERROR_CALLBACK : WEFT_ERROR_MEMORY,
            kind == STREAM ? "er failed after" : "memory");
}

// The bytes of a save show ticks and cursors too, which a hash does not.
static void check_unchanged(void) {
    weft_blob now = save_of(one.world);
    cr_assert(now.size == start.size && memcmp(now.data, start.data, now.size) == 0, "call %u",
              nth);
    weft_blob_free(&now);
}

// After each failure the same call must work, and end as if the failure had never been.
static void fail_each(weft_status (*call)(void), fault kind, uint32_t least) {
    renew();
    OK(call());
    uint64_t wanted = weft_world_hash(one.world);
    for (nth = 1;; nth++) {
        renew();
        uint64_t observed = one.observed;
        arm(kind);
        weft_status status = call();
        if (!disarm()) break;
        check_error(status, kind);
        cr_assert(result.size == 0 && one.observed == observed);
        check_unchanged();
        OK(call());
        cr_assert_eq(weft_world_hash(one.world), wanted);
    }
    cr_assert_gt(nth, least);
    weft_blob_free(&result);
    stream_free(&stream);
}

static weft_load_desc through_stream(void) {
    static const weft_migration migration = {"Velocity", keep_value};
    stream.size = stream.read = 0;
    uint32_t fail_call = stream.fail_call;
    stream.fail_call = 0;
    stream_writer(&stream).write(other.data, other.size, &stream);
    stream.calls = 0;
    stream.fail_call = fail_call;
    stream.most = 700;
    return (weft_load_desc){.reader = stream_reader(&stream), .migration_list = &migration, 1};
}

static weft_status save_to_blob(void) {
    return weft_save(one.world, INTO(result));
}

static weft_status save_to_stream(void) {
    return weft_save(one.world, &(weft_save_desc){.writer = stream_writer(&stream)});
}

static weft_status export_to_blob(void) {
    return weft_export(one.world, one.everyone, INTO(result));
}

static weft_status export_to_stream(void) {
    return weft_export(one.world, one.everyone,
                       &(weft_save_desc){.writer = stream_writer(&stream)});
}

static weft_status load(void) {
    weft_load_desc from = through_stream();
    return weft_load(one.world, &from);
}

static weft_status import(void) {
    weft_import_desc desc = {through_stream(), .parent = {1ULL << 32 | 1}};
    return weft_import(one.world, &desc, NULL);
}

static weft_status record_to_blob(void) {
    weft_status status = weft_record_start(one.world, &(weft_record_desc){*INTO(result)});
    twin_heap.fail_call = 0;
    return status == WEFT_OK ? weft_record_stop(one.world) : status;
}

static weft_status start_replay(void) {
    weft_load_desc from = through_stream();
    return weft_replay_start(one.world, &from, NULL);
}

Test(save_faults, any_allocation_of_a_save_an_export_or_a_journals_start_may_fail) {
    fail_each(save_to_blob, ALLOCATION, 3);
    fail_each(save_to_stream, ALLOCATION, 3);
    fail_each(export_to_blob, ALLOCATION, 2);
    fail_each(export_to_stream, ALLOCATION, 2);
    fail_each(record_to_blob, ALLOCATION, 5);
    close_faults();
}

Test(save_faults, any_write_of_a_save_or_an_export_may_fail) {
    OK(weft_spawn(one.world, &(weft_spawn_desc){5000, .with = {{one.block}}}, NULL));
    OK(weft_save(one.world, INTO(start)));
    fail_each(save_to_stream, STREAM, 3);
    fail_each(export_to_stream, STREAM, 3);
    close_faults();
}

Test(save_faults, any_allocation_or_read_of_a_load_may_fail) {
    OK(weft_spawn(two.world, &(weft_spawn_desc){1030, .with = {{two.position}}}, NULL));
    OK(weft_save(two.world, INTO(other)));
    fail_each(load, ALLOCATION, 50);
    fail_each(load, STREAM, 50);
    close_faults();
}

Test(save_faults, any_allocation_or_read_of_an_import_may_fail) {
    OK(weft_export(two.world, two.everyone, INTO(other)));
    fail_each(import, ALLOCATION, 50);
    fail_each(import, STREAM, 20);
    close_faults();
}

enum { STEPS = 4 };

// With every kind of record. `hashes` may be NULL. Returns the first error, and goes on after it.
static weft_status record_run(full_world *s, weft_save_desc to, uint64_t hashes[STEPS + 1]) {
    weft_status first = weft_record_start(s->world, &(weft_record_desc){to, 1});
    if (first != WEFT_OK) return first;
    for (uint32_t i = 0; i <= STEPS; i++) {
        if (hashes) hashes[i] = weft_world_hash(s->world);
        if (i == STEPS) break;
        weft_status statuses[4];
        statuses[0] = weft_send(s->world, &(weft_message){s->news, &(FullNews){i}});
        statuses[1] = weft_system_enable(s->world, s->move, i % 2);
        statuses[2] =
            i == 2 ? weft_record_state(s->world) : weft_post(s->world, &(weft_message){s->news});
        statuses[3] = weft_step(s->world, 0.02F);
        for (int k = 0; k < 4; k++) first = first ? first : statuses[k];
    }
    weft_status stopped = weft_record_stop(s->world);
    return first ? first : stopped;
}

Test(save_faults, any_allocation_or_read_of_a_replays_start_may_fail) {
    OK(record_run(&two, *INTO(other), NULL));
    fail_each(start_replay, ALLOCATION, 50);
    fail_each(start_replay, STREAM, 10);
    close_faults();
}

Test(save_faults, after_any_failed_write_the_run_goes_on_and_its_journal_replays_so_far) {
    uint64_t hashes[STEPS + 1];
    renew();
    OK(record_run(&one, (weft_save_desc){.writer = stream_writer(&stream)}, hashes));
    uint64_t played = 0;
    for (nth = 2;; nth++) {
        renew();
        arm(STREAM);
        weft_status status =
            record_run(&one, (weft_save_desc){.writer = stream_writer(&stream)}, NULL);
        if (!disarm()) break;
        check_error(status, STREAM);
        cr_assert_eq(stream.calls, nth);
        cr_assert_eq(weft_world_hash(one.world), hashes[STEPS]);
        weft_replay_info info;
        OK(weft_replay_start(two.world, FROM(stream), NULL));
        OK(weft_replay_step(two.world, UINT64_MAX, &info));
        cr_assert(info.cut_off && info.played >= played);
        played = info.played;
        cr_assert_eq(weft_world_hash(two.world), hashes[played]);
    }
    cr_assert_eq(played, STEPS);
    stream_free(&stream);
    close_faults();
}

// The failure may fall in a step, which is not atomic, so the run may go another way from there.
Test(save_faults, any_allocation_while_recording_may_fail_and_leaves_a_journal_that_reads) {
    for (nth = 1;; nth++) {
        renew();
        arm(ALLOCATION);
        weft_status status = record_run(&one, *INTO(result), NULL);
        if (!disarm()) break;
        cr_assert_eq(status, WEFT_ERROR_MEMORY, "call %u", nth);
        twin_log.count = 0;
        if (result.size > 0) OK(weft_replay_start(two.world, FROM(result), NULL));
        OK(weft_step(one.world, 0.02F));
    }
    cr_assert_gt(nth, 20);
    weft_blob_free(&result);
    close_faults();
}

Test(save_faults, any_allocation_while_replaying_may_fail_and_the_replay_may_start_again) {
    OK(record_run(&two, *INTO(other), NULL));
    for (nth = 1;; nth++) {
        weft_replay_info info;
        renew();
        OK(weft_replay_start(one.world, FROM(other), NULL));
        arm(ALLOCATION);
        weft_status status = weft_replay_step(one.world, UINT64_MAX, &info);
        if (!disarm()) break;
        cr_assert(status == WEFT_ERROR_MEMORY && info.finished && !info.diverged, "call %u", nth);
        twin_log.count = 0;
        OK(weft_replay_start(one.world, FROM(other), NULL));
        OK(weft_replay_step(one.world, UINT64_MAX, NULL));
        cr_assert_eq(weft_world_hash(one.world), weft_world_hash(two.world));
    }
    cr_assert_gt(nth, 50);
    close_faults();
}

Test(save_faults, a_restore_is_recorded_even_if_the_take_found_no_memory_for_its_mark) {
    for (nth = 1;; nth++) {
        renew();
        weft_snapshot snapshot = snapshot_of(one.world);
        OK(weft_record_start(one.world, &(weft_record_desc){*INTO(result), 1}));
        OK(weft_step(one.world, 0));
        arm(ALLOCATION);
        weft_status status = weft_snapshot_take(one.world, snapshot);
        if (!disarm()) break;
        if (status != WEFT_OK) check_error(status, ALLOCATION);
        OK(weft_step(one.world, 0.02F));
        OK(weft_snapshot_restore(one.world, snapshot));
        OK(weft_record_stop(one.world));
        OK(weft_replay_start(two.world, FROM(result), NULL));
        OK(weft_replay_step(two.world, UINT64_MAX, NULL));
        cr_assert_eq(weft_world_hash(two.world), weft_world_hash(one.world));
    }
    cr_assert_gt(nth, 1);
    OK(weft_record_stop(one.world));
    weft_blob_free(&result);
    close_faults();
}
