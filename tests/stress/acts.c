// The frame of the model test of acts.h.
#include "stress/acts.h"

void venue_open(venue *at, uint32_t number) {
    static const weft_mode modes[VENUES] = {WEFT_MODE_SERIAL, WEFT_MODE_AUTO, WEFT_MODE_EAGER};
    at->world = weft_world_create(&(weft_world_desc){.threads = 1 + number,
                                                     .mode = modes[number],
                                                     .allocator = test_heap_allocator(&at->heap),
                                                     .logger = test_log_logger(&at->log)});
    CHECK(at->world);
}

uint64_t venue_step(venue *at) {
    if (weft_step(at->world, 1) != WEFT_OK) stress_fail(__FILE__, __LINE__, at->log.message);
    const char *fault = validate_world(at->world);
    if (!fault) fault = validate_stamps(at->world, &at->stamps);
    if (fault) stress_fail(__FILE__, __LINE__, fault);
    return weft_world_hash(at->world);
}

void venue_close(venue *at) {
    weft_world_destroy(at->world);
    stamp_history_free(&at->stamps);
    CHECK(at->log.count == 0 && at->heap.live_blocks == 0);
}

void on_every_venue(uint64_t seed, uint64_t (*play)(uint64_t seed, uint32_t venue)) {
    uint64_t serial = play(seed, 0);
    for (uint32_t number = 1; number < VENUES; number++) CHECK(play(seed, number) == serial);
}

void vary_system(uint64_t *random, weft_system_desc *desc, weft_batch_fn *once) {
    if (stress_below(random, 4) == 0) {
        desc->each = NULL;
        desc->once = once;
    }
    desc->vectorised = stress_below(random, 4) == 0;
    if (stress_below(random, 3) == 0)
        desc->batch_rows =
            desc->vectorised ? 16 * (1 + stress_below(random, 20)) : 5 + stress_below(random, 300);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"scatter", scatter_round, 40},
                                                {"claims", claim_round, 24},
                                                {"turnover", turnover_round, 30}};
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
