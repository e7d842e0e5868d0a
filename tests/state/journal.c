// Recording runs and replaying them.
#include "state/saves.h"
#include "support/blocks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/jobs.h>

static weft_blob journal;
static weft_replay_info info;

static void open_run(void) {
    open_twins();
    OK(full_world_populate(&one, 1, 300));
}

static void close_run(void) {
    weft_blob_free(&journal);
    close_twins();
}

TestSuite(journal, .init = open_run, .timeout = 120);

static void record(uint32_t hash_every) {
    OK(weft_record_start(one.world, &(weft_record_desc){*INTO(journal), hash_every}));
}

// Steps with everything that a journal holds by itself, chosen by `seed` and the step's number.
static void play(uint32_t steps, uint32_t seed) {
    weft_world *world = one.world;
    while (steps-- > 0) {
        uint64_t step = weft_world_inspect(world).step + 1;
        uint32_t n = (uint32_t)step * 7 + seed;
        FullHit hit = {{1ULL << 32 | n % 50}, (int32_t)(n % 9)};
        OK(weft_post(world,
                     &(weft_message){one.hits, &hit, 0, {1ULL << 32 | n % 90}, step + n % 3}));
        OK(weft_input_set(world, &(weft_message){one.news, &(FullNews){n}, .step = step}, 0));
        if (n % 3 == 0) OK(weft_send(world, &(weft_message){one.news, &(FullNews){n + 1}}));
        if (n % 4 == 0) OK(weft_system_enable(world, one.move, n % 8 != 0));
        if (n % 5 == 0)
            OK(weft_tick(world, &(weft_tick_desc){1, {WEFT_PHASE_FIXED, WEFT_PHASE_LATE}}));
        else
            OK(weft_step(world, (float)(n % 4) / 100));
    }
}

// Plays a whole journal in `two`, which must end where `one` is.
static void replay_to_the_same_end(const weft_load_desc *from, uint64_t steps) {
    OK(weft_replay_start(two.world, from, &info));
    cr_assert_eq(info.steps, steps);
    OK(weft_replay_step(two.world, UINT64_MAX, &info));
    cr_assert(info.finished && !info.diverged && !info.cut_off && info.unchecked == 0);
    cr_assert_eq(info.played, steps);
    cr_assert_eq(full_world_checksum(&two), full_world_checksum(&one));
}

Test(journal, replays_a_run_at_any_thread_count) {
    OK(full_world_populate(&one, 2, 2500));
    play(3, 1);
    record(10);
    play(25, 1);
    OK(weft_record_stop(one.world));
    for (uint32_t threads = 1; threads <= 8; threads *= 2) {
        weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = threads});
        OK(weft_world_set_pool(two.world, pool));
        replay_to_the_same_end(FROM(journal), 25);
        cr_assert_eq(info.checked, 4); // the start, steps 10 and 20, and the end
        cr_assert_eq(info.agreed_step, 28);
        OK(weft_world_set_pool(two.world, NULL));
        weft_pool_destroy(pool);
    }
    close_run();
}

Test(journal, plays_step_by_step_and_takes_nothing_else_from_outside) {
    uint64_t sums[8];
    record(0);
    for (int i = 0; i < 8; i++) {
        play(1, 1);
        sums[i] = full_world_checksum(&one);
    }
    OK(weft_record_stop(one.world));
    OK(weft_replay_start(two.world, FROM(journal), NULL));
    weft_blob_free(&journal);
    for (uint32_t i = 0; i < 8; i++) {
        OK(weft_post(two.world, &(weft_message){two.news}));
        OK(weft_input_set(two.world, &(weft_message){two.news, .step = i + 1}, 5));
        OK(weft_replay_step(two.world, 1, &info));
        cr_assert(info.played == i + 1 && info.finished == (i == 7));
        cr_assert_eq(full_world_checksum(&two), sums[i]);
    }
    OK(weft_replay_stop(two.world));
    REFUSED(weft_replay_step(two.world, 1, NULL), WEFT_ERROR_STATE, "no replay");
    close_run();
}

static void stray_at_step_13(weft_batch *batch) {
    two.ledger.total += batch->step == 13;
}

Test(journal, names_the_first_checked_step_that_diverges) {
    record(5);
    play(30, 1);
    OK(weft_record_stop(one.world));
    weft_system_add(two.world, &(weft_system_desc){.exclusive = stray_at_step_13});
    OK(weft_replay_start(two.world, FROM(journal), NULL));
    REFUSED(weft_replay_step(two.world, UINT64_MAX, &info), WEFT_ERROR_DIVERGED, "at step 15");
    cr_assert(info.diverged && info.finished && info.diverged_step == 15 && info.agreed_step == 10);
    cr_assert_eq(weft_world_inspect(two.world).step, 15);
    close_run();
}

Test(journal, holds_loads_and_holds_direct_changes_only_when_told) {
    weft_blob save = save_of(one.world);
    record(1);
    play(4, 1);
    OK(weft_load(one.world, FROM(save)));
    play(2, 2);
    OK(full_world_meddle(&one, 3));
    WEFT_CREATE(one.world, {one.ember});
    OK(weft_record_state(one.world));
    play(3, 1);
    OK(weft_record_stop(one.world));
    replay_to_the_same_end(FROM(journal), 9);

    record(100);
    play(2, 1);
    WEFT_CREATE(one.world, {one.ember});
    OK(weft_record_stop(one.world));
    OK(weft_replay_start(two.world, FROM(journal), NULL));
    REFUSED(weft_replay_step(two.world, UINT64_MAX, NULL), WEFT_ERROR_DIVERGED, "at step 7");
    weft_blob_free(&save);
    close_run();
}

// Ends at step 12, having gone back three times.
static void record_with_restores(weft_save_desc to) {
    OK(weft_record_start(one.world, &(weft_record_desc){to, 1}));
    weft_snapshot start = snapshot_of(one.world);
    play(2, 9);
    OK(weft_snapshot_restore(one.world, start));
    play(4, 1);
    weft_snapshot fourth = snapshot_of(one.world);
    play(3, 2);
    weft_snapshot seventh = snapshot_of(one.world);
    play(2, 3);
    OK(weft_snapshot_restore(one.world, seventh));
    play(1, 4);
    OK(weft_snapshot_restore(one.world, fourth));
    play(8, 1);
    OK(weft_record_stop(one.world));
}

Test(journal, a_restore_cuts_a_blob_back_as_if_the_future_had_never_been) {
    weft_blob save = save_of(one.world);
    record(1);
    play(12, 1);
    OK(weft_record_stop(one.world));
    uint64_t straight = full_world_checksum(&one);
    OK(weft_load(one.world, FROM(save)));
    record_with_restores(*INTO(journal));
    cr_assert_eq(full_world_checksum(&one), straight);
    cr_assert_lt(test_block_find(journal.data, journal.size, "STEP", 11), journal.size);
    cr_assert_eq(test_block_find(journal.data, journal.size, "STEP", 12), journal.size);
    replay_to_the_same_end(FROM(journal), 12);
    weft_blob_free(&save);
    close_run();
}

Test(journal, a_restore_cuts_a_file_back) {
    char path[] = "/tmp/weft-journal-XXXXXX";
    close(mkstemp(path));
    record_with_restores((weft_save_desc){path});
    replay_to_the_same_end(&(weft_load_desc){path}, 12);
    unlink(path);
    close_run();
}

Test(journal, a_restore_disowns_what_has_gone_to_a_writer) {
    test_stream stream = {.most = 100};
    record_with_restores((weft_save_desc){.writer = stream_writer(&stream)});
    replay_to_the_same_end(&(weft_load_desc){.reader = stream_reader(&stream)}, 12);
    stream_free(&stream);
    close_run();
}

Test(journal, follows_a_restore_to_before_its_start_or_into_an_abandoned_future) {
    weft_snapshot older = snapshot_of(one.world);
    test_stream stream = {0};
    weft_save_desc places[] = {*INTO(journal), {.writer = stream_writer(&stream)}};
    for (int i = 0; i < 2; i++) {
        play(3, 1);
        OK(weft_record_start(one.world, &(weft_record_desc){places[i], 1}));
        play(3, 1);
        OK(weft_snapshot_restore(one.world, older));
        play(4, 2);
        weft_snapshot future = snapshot_of(one.world);
        OK(weft_snapshot_restore(one.world, older));
        play(1, 3);
        OK(weft_snapshot_restore(one.world, future));
        play(2, 4);
        OK(weft_record_stop(one.world));
        replay_to_the_same_end(i == 0 ? FROM(journal) : FROM(stream), 3);
    }
    stream_free(&stream);
    close_run();
}

Test(journal, cut_off_at_any_byte_it_replays_to_its_last_whole_step) {
    enum { STEPS = 5 };
    OK(weft_bulk_destroy(one.world, one.everyone));
    uint64_t hashes[STEPS + 1] = {weft_world_hash(one.world)};
    record(2);
    size_t ends[STEPS + 1];
    ends[0] = test_block_end(journal.data, test_block_find(journal.data, journal.size, "DONE", 0));
    for (unsigned i = 1; i <= STEPS; i++) {
        play(1, 1);
        hashes[i] = weft_world_hash(one.world);
        ends[i] = test_block_end(journal.data,
                                 test_block_find(journal.data, journal.size, "STEP", i - 1));
    }
    OK(weft_record_stop(one.world));
    OK(weft_world_set_mode(two.world, WEFT_MODE_SERIAL));
    weft_blob cut = journal;
    for (cut.size = 1; cut.size < ends[0]; cut.size += 61)
        REFUSED(weft_replay_start(two.world, FROM(cut), NULL), WEFT_ERROR_FORMAT, "truncated");
    uint32_t whole = 0;
    for (cut.size = ends[0]; cut.size < journal.size; cut.size++) {
        whole += whole < STEPS && ends[whole + 1] <= cut.size;
        OK(weft_replay_start(two.world, FROM(cut), NULL));
        OK(weft_replay_step(two.world, UINT64_MAX, &info));
        cr_assert(info.cut_off && info.finished && info.played == whole);
        cr_assert_eq(weft_world_hash(two.world), hashes[whole]);
    }
    close_run();
}

Test(journal, zeroes_at_its_end_are_a_crash_but_damage_before_that_is_corruption) {
    record(1);
    play(6, 1);
    OK(weft_record_stop(one.world));
    char *bytes = journal.data;
    size_t fifth = test_block_find(bytes, journal.size, "STEP", 4);
    for (size_t kept = TEST_BLOCK_HEADER + 1; kept > 0; kept /= 5) {
        memset(bytes + fifth + kept - 1, 0, journal.size - fifth - kept + 1);
        OK(weft_replay_start(two.world, FROM(journal), &info));
        cr_assert(info.cut_off && info.steps == 4);
    }
    uint64_t before = weft_world_hash(two.world);
    bytes[test_block_find(bytes, journal.size, "STEP", 1) + TEST_BLOCK_HEADER] ^= 1;
    REFUSED(weft_replay_start(two.world, FROM(journal), NULL), WEFT_ERROR_FORMAT, "corrupt");
    cr_assert_eq(fresh_hash_of(two.world), before);
    OK(weft_replay_step(two.world, UINT64_MAX, &info)); // the earlier replay goes on
    cr_assert_eq(info.played, 4);
    close_run();
}

Test(journal, counts_the_hashes_that_it_cannot_check) {
    record(1);
    play(3, 1);
    OK(weft_record_stop(one.world));
    ((char *)journal
         .data)[test_block_find(journal.data, journal.size, "HASH", 1) + TEST_BLOCK_HEADER]++;
    test_blocks_seal(journal.data, journal.size);
    OK(weft_replay_start(two.world, FROM(journal), NULL));
    OK(weft_replay_step(two.world, UINT64_MAX, &info));
    cr_assert(info.checked == 4 && info.unchecked == 1);

    OK(weft_outside_remove(two.world, "ledger"));
    OK(weft_replay_start(two.world, FROM(journal, .allow_loss = true), NULL));
    OK(weft_replay_step(two.world, UINT64_MAX, &info));
    cr_assert(info.played == 3 && info.checked == 0 && info.unchecked == 5);
    close_run();
}

static void fail_at_step_2(weft_batch *batch) {
    if (batch->step == 2) weft_destroy(batch->world, WEFT_NO_ENTITY);
}

Test(journal, a_step_that_fails_as_it_did_when_recorded_is_no_error) {
    EACH_TWIN(s)
    weft_system_add(s->world, &(weft_system_desc){"fail", .exclusive = fail_at_step_2});
    record(1);
    play(1, 1);
    REFUSED(weft_step(one.world, 0), WEFT_ERROR_HANDLE, "weft_destroy");
    play(1, 1);
    OK(weft_record_stop(one.world));
    replay_to_the_same_end(FROM(journal), 3);
    cr_assert(test_log_take(&twin_log, WEFT_ERROR_HANDLE, "weft_destroy"));
    close_run();
}

Test(journal, destroying_the_world_ends_it) {
    record(0);
    play(3, 1);
    uint64_t sum = full_world_checksum(&one);
    cr_assert(full_world_destroy(&one));
    OK(weft_replay_start(two.world, FROM(journal), NULL));
    OK(weft_replay_step(two.world, UINT64_MAX, &info));
    cr_assert(!info.cut_off && info.agreed_step == 3);
    cr_assert_eq(full_world_checksum(&two), sum);
    close_run();
}

Test(journal, refuses_calls_out_of_turn_and_a_world_that_ticks_differently) {
    REFUSED(weft_record_stop(one.world), WEFT_ERROR_STATE, "not being recorded");
    REFUSED(weft_record_start(one.world, NULL), WEFT_ERROR_ARGUMENT, "desc");
    REFUSED(weft_record_start(one.world, &(weft_record_desc){0}), WEFT_ERROR_ARGUMENT, "exactly");
    REFUSED(weft_replay_stop(one.world), WEFT_ERROR_STATE, "no replay");
    OK(weft_record_state(one.world));
    record(0);
    REFUSED(weft_record_start(one.world, &(weft_record_desc){0}), WEFT_ERROR_STATE, "already");
    play(3, 1);
    OK(weft_record_stop(one.world));

    OK(weft_replay_start(two.world, FROM(journal), NULL));
    OK(weft_step(two.world, 0));
    REFUSED(weft_replay_step(two.world, 1, NULL), WEFT_ERROR_STATE, "taken to step 1");
    full_world_destroy(&two);
    cr_assert(full_world_create(
        &two, &(weft_world_desc){.threads = 1, .fixed_dt = 1, .logger = test_log_logger(&twin_log)},
        false));
    REFUSED(weft_replay_start(two.world, FROM(journal), NULL), WEFT_ERROR_SCHEMA, "fixed_dt");

    record(0);
    weft_blob_free(&journal);
    REFUSED(weft_step(one.world, 0), WEFT_ERROR_STATE, "blob was changed");
    cr_assert_eq(weft_record_stop(one.world), WEFT_ERROR_STATE);
    close_run();
}
