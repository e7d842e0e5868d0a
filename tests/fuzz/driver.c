// The quick form of a fuzz target, which needs no libFuzzer: each seed, then seeded mutations.
//
// It takes the options of a stress program, or the names of files to try as they are.
#include "fuzz/fuzz.h"
#include "support/stress.h"

#include <glob.h>
#include <stdbool.h>
#include <string.h>

enum { ROUNDS = 1500, MOST_EDITS = 4, LONGEST_RUN = 64 };

typedef struct bytes {
    uint8_t *data;
    size_t size;
} bytes;

static bytes *seeds;
static uint32_t seed_count;

static bytes read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) perror(path);
    FUZZ_CHECK(file && fseek(file, 0, SEEK_END) == 0);
    bytes content = {.size = (size_t)ftell(file)};
    content.data = malloc(content.size + 1);
    rewind(file);
    FUZZ_CHECK(content.data && fread(content.data, 1, content.size, file) == content.size);
    fclose(file);
    return content;
}

// The copy is of the exact size, so that AddressSanitizer sees a read past its end.
static void try_input(bytes input) {
    bytes copy = {malloc(input.size + !input.size), input.size};
    FUZZ_CHECK(copy.data);
    memcpy(copy.data, input.data, input.size);
    LLVMFuzzerTestOneInput(copy.data, copy.size);
    free(copy.data);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// Most edits keep the size, since a binary format survives few that do not.
static void edit(bytes *input, uint64_t *random) {
    static const uint64_t edges[] = {0,         1,          255,      256,       1024,
                                     INT32_MAX, UINT32_MAX, 1U << 31, INT64_MAX, UINT64_MAX};
    size_t at = stress_below(random, (uint32_t)input->size), left = input->size - at;
    uint8_t *place = input->data + at;
    bytes donor = seeds[stress_below(random, seed_count)];
    size_t from = donor.size > 0 ? stress_below(random, (uint32_t)donor.size) : 0;
    size_t run = least(1 + stress_below(random, LONGEST_RUN), donor.size - from);
    uint64_t edge = edges[stress_below(random, sizeof edges / sizeof edges[0])];
    switch (stress_below(random, 12)) {
    case 0:
    case 1:
    case 2: *place ^= 1U << stress_below(random, 8); break;
    case 3:
    case 4: *place += stress_below(random, 7) - 3; break;
    case 5: *place = (uint8_t)stress_random(random); break;
    case 6:
    case 7: memcpy(place, &edge, least(4U << stress_below(random, 2), left)); break;
    case 8: memcpy(place, donor.data + from, least(run, left)); break;
    case 9:
        memmove(place + run, place, left);
        memcpy(place, donor.data + from, run);
        input->size += run;
        break;
    case 10:
        run = least(run, left);
        memmove(place, place + run, left - run);
        input->size -= run;
        break;
    default: input->size = at;
    }
}

static void mutate(uint64_t random) {
    bytes seed = seeds[stress_below(&random, seed_count)];
    bytes input = {malloc(seed.size + MOST_EDITS * LONGEST_RUN), seed.size};
    FUZZ_CHECK(input.data);
    memcpy(input.data, seed.data, seed.size);
    uint32_t edits = 1 + stress_below(&random, 1 + stress_below(&random, MOST_EDITS));
    while (edits-- > 0 && input.size > 0) edit(&input, &random);
    try_input(input);
    free(input.data);
}

int main(int argc, char **argv) {
    bool named = argc > 1 && argv[1][0] != '-';
    glob_t found = {0};
    if (!named)
        FUZZ_CHECK(glob(WEFT_SOURCE_DIR "/tests/fuzz/seeds/" FUZZ_NAME "/*", 0, NULL, &found) == 0);
    char **paths = named ? argv + 1 : found.gl_pathv;
    seed_count = named ? (uint32_t)argc - 1 : (uint32_t)found.gl_pathc;
    seeds = calloc(seed_count, sizeof *seeds);
    FUZZ_CHECK(seeds);
    for (uint32_t i = 0; i < seed_count; i++) try_input(seeds[i] = read_file(paths[i]));
    int status =
        named ? 0 : stress_main(&(stress_scenario){"mutate", mutate, ROUNDS}, 1, argc, argv);
    for (uint32_t i = 0; i < seed_count; i++) free(seeds[i].data);
    free(seeds);
    globfree(&found);
    return status;
}
