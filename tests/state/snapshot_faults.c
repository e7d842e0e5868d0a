// A take or a restore that fails leaves the world and the snapshot as they were.
#include "state/saves.h"

#include <string.h>

TestSuite(snapshot_faults, .init = open_twins, .timeout = 120);

// Not from the kept hashes, which a copy that went wrong would not disturb.
static uint64_t fresh_hash(const full_world *s) {
    OK(weft_world_shrink(s->world));
    return weft_world_hash(s->world);
}

typedef enum call { RESTORE, TAKE, TAKE_SHARING } call;

// Fails the nth allocation or label copy of a take or a restore. False if there was no nth.
static bool fail_nth(full_world *s, const weft_snapshot moments[2], const uint64_t hashes[2],
                     call what, bool hook, uint32_t nth) {
    bool taking = what != RESTORE;
    OK(weft_snapshot_restore(s->world, moments[0]));
    // After a change, the snapshot has some memory of its own for the take to overwrite.
    OK(weft_destroy(s->world, WEFT_CREATE(s->world, {s->ember})));
    uint64_t kept = weft_world_hash(s->world);
    weft_snapshot snapshot = snapshot_of(s->world);
    OK(weft_snapshot_restore(s->world, moments[1]));
    if (what == TAKE) { // a load leaves nothing to share with that snapshot
        weft_blob save = save_of(s->world);
        OK(weft_load(s->world, FROM(save)));
        weft_blob_free(&save);
    }
    OK(weft_world_shrink(s->world));
    s->copies_left = hook ? nth : 0;
    twin_heap.fail_call = hook ? 0 : twin_heap.calls + nth;
    weft_status status = (taking ? weft_snapshot_take : weft_snapshot_restore)(s->world, snapshot);
    s->copies_left = 0;
    twin_heap.fail_call = 0;
    if (status != WEFT_OK) {
        REFUSED(status, hook ? WEFT_ERROR_CALLBACK : WEFT_ERROR_MEMORY, hook ? "Label" : "memory");
        cr_assert_eq(fresh_hash(s), hashes[1]);
        OK(weft_snapshot_restore(s->world, snapshot));
    }
    cr_assert_eq(fresh_hash(s), taking && status == WEFT_OK ? hashes[1] : kept);
    OK(weft_snapshot_destroy(s->world, snapshot));
    return status != WEFT_OK;
}

static void fail_every(full_world *s, bool hook) {
    play_twins(64, 10);
    weft_entity bearer = WEFT_CREATE(s->world, {s->trail}, {s->label}, {s->ember});
    OK(weft_set(s->world, bearer, s->trail, (FullTrail[9]){0}, 9 * sizeof(FullTrail)));
    weft_snapshot moments[2] = {snapshot_of(s->world)};
    uint64_t hashes[2] = {weft_world_hash(s->world)};
    OK(weft_destroy(s->world, bearer));
    OK(weft_singleton_set(s->world, s->label, NULL, 0));
    for (int i = 0; i < 12; i++) OK(full_world_step(s, 3));
    moments[1] = snapshot_of(s->world);
    hashes[1] = weft_world_hash(s->world);
    for (int way = 0; way < 6; way++) {
        weft_snapshot from_to[] = {moments[way / 3], moments[1 - way / 3]};
        uint64_t their_hashes[] = {hashes[way / 3], hashes[1 - way / 3]};
        uint32_t nth = 1;
        while (fail_nth(s, from_to, their_hashes, way % 3, hook, nth)) nth++;
        if (hook && way % 3 == TAKE_SHARING)
            cr_assert_eq(nth, 1);
        else
            cr_assert_gt(nth, 2);
    }
    close_twins();
}

Test(snapshot_faults, any_allocation_may_fail) {
    fail_every(&one, false);
}

Test(snapshot_faults, any_copy_hook_may_fail_on_any_thread) {
    fail_every(&two, true);
}

typedef struct dial {
    int value;
    bool save_fails, load_fails;
} dial;

static bool dial_save(const weft_writer *out, void *user) {
    dial *d = user;
    return out->write(&d->value, sizeof d->value, out->user) && !d->save_fails;
}

static bool dial_load(const void *data, size_t size, void *user) {
    dial *d = user;
    if (!d->load_fails) memcpy(&d->value, data, size);
    return !d->load_fails;
}

static uint64_t dial_parity(void *user) {
    return (uint64_t)((dial *)user)->value % 2;
}

static void add_dial(const char *name, dial *d) {
    OK(weft_outside_add(
        one.world, &(weft_outside_desc){name, .save = dial_save, .load = dial_load, .user = d}));
}

Test(snapshot_faults, outside_state_is_loaded_all_or_none) {
    dial a = {1}, z = {2};
    add_dial("z", &z);
    add_dial("a", &a);
    weft_snapshot start = snapshot_of(one.world);
    weft_entity e = WEFT_CREATE(one.world, {one.label});
    a.value = z.value = 9;
    one.ledger.total = 9;
    z.save_fails = z.load_fails = true;
    REFUSED(weft_snapshot_take(one.world, start), WEFT_ERROR_CALLBACK, "\"z\"");
    REFUSED(weft_snapshot_restore(one.world, start), WEFT_ERROR_CALLBACK, "\"z\"");
    cr_assert(a.value == 9 && z.value == 9 && one.ledger.total == 9 && weft_alive(one.world, e));
    z.save_fails = z.load_fails = false;
    OK(weft_snapshot_restore(one.world, start));
    cr_assert(a.value == 1 && z.value == 2 && one.ledger.total == 0 && !weft_alive(one.world, e));
    close_twins();
}

Test(snapshot_faults, outside_state_is_matched_by_name_and_size) {
    int old[2] = {1, 2}, moved[2] = {0}, late = 5;
    OK(weft_outside_add(one.world, &(weft_outside_desc){"field", old, sizeof old}));
    weft_snapshot start = snapshot_of(one.world);
    OK(weft_outside_add(one.world, &(weft_outside_desc){"field", moved, sizeof moved[0]}));
    REFUSED(weft_snapshot_restore(one.world, start), WEFT_ERROR_SCHEMA, "4 bytes, but 8");
    OK(weft_outside_add(one.world, &(weft_outside_desc){"field", moved, sizeof moved}));
    OK(weft_outside_add(one.world, &(weft_outside_desc){"added", &late, sizeof late}));
    OK(weft_outside_remove(one.world, "ledger"));
    one.ledger.total = 3;
    OK(weft_snapshot_restore(one.world, start));
    cr_assert(moved[1] == 2 && late == 5 && one.ledger.total == 3);
    close_twins();
}

Test(snapshot_faults, outside_state_may_hash_itself_and_must_be_described_one_way) {
    dial d = {1};
    OK(weft_outside_add(one.world, &(weft_outside_desc){"dial", &d, sizeof d.value,
                                                        .hash = dial_parity, .user = &d}));
    uint64_t odd = weft_world_hash(one.world);
    d.value = 3;
    cr_assert_eq(weft_world_hash(one.world), odd);
    d.value = 4;
    cr_assert_neq(weft_world_hash(one.world), odd);
    REFUSED(weft_outside_add(one.world, &(weft_outside_desc){"x", .save = dial_save}),
            WEFT_ERROR_ARGUMENT, "either");
    REFUSED(weft_outside_add(one.world, &(weft_outside_desc){"x", &d, 4, dial_save, dial_load}),
            WEFT_ERROR_ARGUMENT, "either");
    REFUSED(weft_outside_add(one.world, &(weft_outside_desc){NULL, &d, 4}), WEFT_ERROR_ARGUMENT,
            "name");
    REFUSED(weft_outside_remove(one.world, "x"), WEFT_ERROR_MISSING, "\"x\"");
    close_twins();
}
