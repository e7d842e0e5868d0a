// Pins the hashes of the samples, with every compiler, processor and instruction set.
// After a deliberate change, `golden-samples --print` gives the new table.
#include "workloads.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct golden {
    const char *name;
    uint32_t count, steps;
    uint64_t hash;
} table[] = {
    {"wave", 3001, 60, 0xa5286ea655800731},     {"wave-local", 3001, 20, 0x966f937a82a08a6b},
    {"boids", 5001, 60, 0x13e4d8d12e49c4b3},    {"reynolds", 1001, 10, 0xbee6341d000d039d},
    {"arena", 200, 400, 0x5106e29ba500c3ca},    {"pathfind", 60, 80, 0x6995907f452d4721},
    {"epidemic", 5001, 60, 0x9173763900a67a68}, {"wolves", 5001, 40, 0x88adf39234aee16f},
};

static uint64_t hash_of(const struct golden *row, weft_isa isa, uint32_t threads) {
    workload_run run = workload_start(
        &(workload_desc){row->name, {.threads = threads}, isa, row->count, .seed = 1});
    uint64_t hash = run.world && workload_step(&run, row->steps) ? weft_world_hash(run.world) : 0;
    workload_stop(&run);
    return hash;
}

int main(int argc, char **argv) {
    bool print = argc > 1 && strcmp(argv[1], "--print") == 0;
    int failures = 0;
    for (const struct golden *row = table; row < table + sizeof table / sizeof *table; row++) {
        uint64_t baseline = hash_of(row, WEFT_ISA_BASELINE, 1),
                 best = hash_of(row, WEFT_ISA_AUTO, 3);
        if (print) {
            printf("    {\"%s\", %u, %u, 0x%016" PRIx64 "},\n", row->name, row->count, row->steps,
                   baseline);
        } else if (baseline != row->hash || best != row->hash) {
            fprintf(stderr,
                    "%s: expected %016" PRIx64 ", but the baseline gave %016" PRIx64
                    " and the best instruction set %016" PRIx64 "\n",
                    row->name, row->hash, baseline, best);
            failures++;
        }
    }
    return failures != 0;
}
