// Reductions over many batches: their order, their bits and their memory.
#include "schedule/modes.h"

enum { BINS = 8000, ROWS = 600, BATCH_ROWS = 3, BATCHES = ROWS / BATCH_ROWS };

// clang-format off
typedef struct { uint32_t count[BINS]; uint8_t small[5]; bool seen; } Counts;
typedef struct { uint8_t odd[3]; float sum[BINS]; } Sums;
typedef struct { uint64_t trail; char bulk[32000]; } Trail;
// clang-format on

static weft_component add_counts(const Counts *defaults) {
    return WEFT_COMPONENT(world, Counts, .defaults = defaults,
                          .fields = {WEFT_FIELD(Counts, count, WEFT_U32),
                                     WEFT_FIELD(Counts, small, WEFT_U8),
                                     WEFT_FIELD(Counts, seen, WEFT_BOOL)});
}

static void expect_little_memory(int64_t before, size_t size) {
    CHECK(heap.live_bytes - before < (int64_t)size * BATCHES / 4);
}

static void count_in_fresh_partial(weft_batch *batch) {
    Counts *counts = WEFT_PARTIAL(batch, Counts, 0);
    CHECK(counts->count[BINS - 1] == 7 && counts->small[4] == 0);
    counts->count[BINS - 1] += batch->count;
    counts->small[4] = 3;
    counts->seen = batch->ordinal == 17;
    CHECK(WEFT_PARTIAL(batch, Counts, 0)->small[4] == 3);
}

MODE_TEST(reductions, each_batch_of_an_integer_sum_gets_the_default_in_little_memory) {
    static const Counts defaults = {.count[BINS - 1] = 7};
    weft_component counts = add_counts(&defaults);
    SPAWN(NULL, ROWS);
    SYSTEM("count", {WEFT_REDUCE(counts, NULL)}, .each = count_in_fresh_partial,
           .batch_rows = BATCH_ROWS);
    int64_t before = heap.live_bytes;
    for (int i = 0; i < 2; i++) {
        STEP();
        static Counts total;
        OK(weft_singleton_get(world, counts, &total, sizeof total));
        CHECK(total.count[BINS - 1] == 7 * (BATCHES + 1) + ROWS && total.count[0] == 0);
        CHECK(total.small[4] == (uint8_t)(3 * BATCHES) && total.seen);
    }
    expect_little_memory(before, sizeof(Counts));
}

static float addend(uint32_t ordinal, uint32_t bin) {
    return (ordinal % 7 ? 0.1F : 1e6F) * (float)(ordinal + bin);
}

static void add_floats(weft_batch *batch) {
    if (batch->ordinal % 5 == 4) return;
    Sums *sums = WEFT_PARTIAL(batch, Sums, 0);
    for (uint32_t bin = 0; bin < BINS; bin += 31) sums->sum[bin] += addend(batch->ordinal, bin);
    sums->odd[2]++;
}

MODE_TEST(reductions, floats_are_added_in_batch_order_in_little_memory) {
    weft_component sums = WEFT_COMPONENT(
        world, Sums, .fields = {WEFT_FIELD(Sums, odd, WEFT_U8), WEFT_FIELD(Sums, sum, WEFT_F32)});
    SPAWN(NULL, ROWS);
    SYSTEM("add", {WEFT_ACCUMULATE(WEFT_REDUCE(sums, NULL))}, .each = add_floats,
           .batch_rows = BATCH_ROWS);
    int64_t before = heap.live_bytes;
    STEP();
    STEP();
    static Sums total;
    OK(weft_singleton_get(world, sums, &total, sizeof total));
    for (uint32_t bin = 0; bin < BINS; bin += 31) {
        float expected = 0;
        for (uint32_t i = 0; i < 2 * BATCHES; i++)
            if (i % 5 != 4) expected += addend(i % BATCHES, bin);
        CHECK(total.sum[bin] == expected);
    }
    CHECK(total.odd[2] == (uint8_t)(2 * BATCHES * 4 / 5));
    expect_little_memory(before, sizeof(Sums));
}

static void extend_trail(void *total, const void *partial, void *user) {
    (void)user;
    ((Trail *)total)->trail = ((Trail *)total)->trail * 31 + ((const Trail *)partial)->trail;
}

static uint64_t trail_after(uint64_t trail, uint32_t batches, uint64_t added) {
    for (uint32_t i = 0; i < batches; i++) trail = trail * 31 + i + added;
    return trail;
}

static uint64_t trail_of(weft_component component) {
    static Trail total;
    OK(weft_singleton_get(world, component, &total, sizeof total));
    return total.trail;
}

static void leave_ordinal(weft_batch *batch) {
    WEFT_PARTIAL(batch, Trail, 0)->trail += batch->ordinal;
}

static void leave_ordinal_and_total(weft_batch *batch) {
    WEFT_PARTIAL(batch, Trail, 0)->trail +=
        batch->ordinal + WEFT_CONST_SINGLETON(batch, Trail, 1)->trail;
}

MODE_TEST(reductions, a_fold_gets_the_batches_in_order_while_they_see_the_old_total) {
    weft_component trail = WEFT_COMPONENT(world, Trail);
    SPAWN(NULL, ROWS);
    SYSTEM("fold", {WEFT_REDUCE(trail, extend_trail), WEFT_READ_SINGLETON(trail)},
           .each = leave_ordinal_and_total, .batch_rows = BATCH_ROWS);
    int64_t before = heap.live_bytes;
    STEP();
    STEP();
    CHECK(trail_of(trail) == trail_after(0, BATCHES, trail_after(0, BATCHES, 0)));
    expect_little_memory(before, sizeof(Trail));
}

static void two_passes(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){leave_ordinal}));
    OK(weft_batch_each(batch, &(weft_each_desc){leave_ordinal, .serial = true}));
}

MODE_TEST(reductions, each_pass_goes_on_from_the_last) {
    weft_component trail = WEFT_COMPONENT(world, Trail);
    SPAWN(NULL, ROWS);
    SYSTEM("passes", {WEFT_REDUCE(trail, extend_trail)}, .once = two_passes,
           .batch_rows = BATCH_ROWS);
    STEP();
    STEP();
    CHECK(trail_of(trail) == trail_after(trail_after(0, BATCHES, 0), BATCHES, 0));
}

static void leave_in_both(weft_batch *batch) {
    leave_ordinal(batch);
    WEFT_PARTIAL(batch, Trail, 1)->trail += batch->ordinal + 5;
}

MODE_TEST(reductions, two_terms_for_one_singleton_are_folded_one_after_the_other) {
    weft_component trail = WEFT_COMPONENT(world, Trail);
    SPAWN(NULL, 40);
    SYSTEM("both", {WEFT_REDUCE(trail, extend_trail), WEFT_REDUCE(trail, extend_trail)},
           .each = leave_in_both, .batch_rows = 1);
    STEP();
    CHECK(trail_of(trail) == trail_after(trail_after(0, 40, 0), 40, 5));
}

static void leave_and_count(weft_batch *batch) {
    leave_ordinal(batch);
    count_rows(batch);
}

static void fold_after_all_rows(void *total, const void *partial, void *user) {
    (void)total, (void)partial;
    CHECK(*(_Atomic uint32_t *)user == 40);
}

MODE_TEST(reductions, the_fold_of_a_system_that_declares_memory_waits_for_every_batch) {
    _Atomic uint32_t rows = 0;
    SPAWN(NULL, 40);
    SYSTEM(
        "fold",
        {WEFT_REDUCE(WEFT_COMPONENT(world, Trail), fold_after_all_rows), WEFT_WRITE_MEMORY(&rows)},
        .each = leave_and_count, .user = &rows, .batch_rows = 1);
    STEP();
    CHECK(rows == 40);
}

MODE_TEST(reductions, systems_of_one_stage_fold_their_own_batches) {
    enum { GROUPS = 40 };
    weft_component tags[GROUPS], all = WEFT_COMPONENT(world, Trail);
    weft_component some = weft_component_add(world, &(weft_component_desc){"Some", sizeof(Trail)});
    add_numbered(tags, GROUPS, "tag", 0);
    for (uint32_t i = 0; i < GROUPS; i++)
        CHECK(WEFT_CREATE(world, {position}, {tags[i]}, {i % 3 ? health : frozen}).id);
    SYSTEM("all", {WEFT_REDUCE(all, extend_trail), WEFT_WRITE(position)}, .each = leave_ordinal);
    SYSTEM("some", {WEFT_REDUCE(some, extend_trail), WEFT_READ(position), WEFT_READ(health)},
           .each = leave_ordinal);
    STEP();
    CHECK(trail_of(all) == trail_after(0, GROUPS, 0));
    CHECK(trail_of(some) == trail_after(0, 26, 0));
}

static void count_bins(weft_batch *batch) {
    Counts *counts = WEFT_PARTIAL(batch, Counts, 0);
    *(_Atomic uint32_t *)batch->user += counts->count[0] == 0;
    counts->count[0]++;
    for (uint32_t i = 0; i < batch->count; i++) counts->count[1 + (batch->first + i) % 100]++;
}

MODE_TEST(reductions, batches_that_only_add_integers_share_partials_that_start_as_zeros) {
    static const Counts defaults = {.count = {1000}};
    weft_component counts = add_counts(&defaults);
    _Atomic uint32_t fresh = 0;
    SPAWN(NULL, ROWS);
    SYSTEM("count", {WEFT_ADDS_INTEGERS(WEFT_REDUCE(counts, NULL))}, .each = count_bins,
           .user = &fresh, .batch_rows = BATCH_ROWS);
    STEP();
    fresh = 0;
    STEP();
    static Counts total;
    OK(weft_singleton_get(world, counts, &total, sizeof total));
    CHECK(total.count[0] == 1000 + BATCHES);
    for (uint32_t bin = 1; bin <= 100; bin++) CHECK(total.count[bin] == ROWS / 100);
    CHECK(weft_world_inspect(world).mode == WEFT_MODE_SERIAL ? fresh == BATCHES : fresh <= 4);
}

WORLD_TEST(reductions, adding_integers_is_refused_with_a_fold_or_a_float) {
    CHECK(!TRY_SYSTEM("fold", {WEFT_ADDS_INTEGERS(WEFT_REDUCE(add_counts(NULL), extend_trail))},
                      .each = count_bins)
               .id);
    LOGGED(WEFT_ERROR_ARGUMENT, "neither a fold nor a float");
    CHECK(
        !TRY_SYSTEM("float", {WEFT_ADDS_INTEGERS(WEFT_REDUCE(velocity, NULL))}, .each = count_bins)
             .id);
    LOGGED(WEFT_ERROR_ARGUMENT, "neither a fold nor a float");
}
