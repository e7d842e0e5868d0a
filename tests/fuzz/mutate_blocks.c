// libFuzzer's mutator for saves and journals. Its own would mostly break the framing, and waste the
// run, so this one edits a single block and keeps that block's size right.
#include "support/blocks.h"
#include "support/stress.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

// Where a whole block starts, chosen evenly; or zero if there is none.
static size_t pick_block(const uint8_t *data, size_t size, uint64_t *random) {
    size_t chosen = 0;
    uint32_t count = 0;
    for (size_t at = TEST_FILE_HEADER; test_block_is_whole(data, size, at);
         at = test_block_end(data, at))
        if (stress_below(random, ++count) == 0) chosen = at;
    return chosen;
}

// What follows the block is parked at the end of the room, for the payload to grow or shrink.
static size_t edit_payload(uint8_t *data, size_t size, size_t most, size_t at) {
    size_t begin = at + TEST_BLOCK_HEADER, end = test_block_end(data, at), rest = size - end;
    if (most - rest == begin) return size;
    memmove(data + most - rest, data + end, rest);
    uint64_t length = LLVMFuzzerMutate(data + begin, end - begin, most - rest - begin);
    memmove(data + begin + length, data + most - rest, rest);
    memcpy(data + at, &length, sizeof length);
    return begin + length + rest;
}

static size_t copy_block(uint8_t *data, size_t size, size_t most, size_t at, size_t to) {
    size_t length = test_block_end(data, at) - at;
    if (length > most - size) return size;
    memmove(data + to + length, data + to, size - to);
    memcpy(data + to, data + at + (at >= to ? length : 0), length);
    return size + length;
}

static size_t drop_block(uint8_t *data, size_t size, size_t at) {
    size_t end = test_block_end(data, at);
    memmove(data + at, data + end, size - end);
    return size - (end - at);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    uint64_t random = seed;
    size_t at = size <= most ? pick_block(data, size, &random) : 0;
    switch (at > 0 ? stress_below(&random, 12) : 0) {
    case 0: return LLVMFuzzerMutate(data, size, most);
    case 1: return copy_block(data, size, most, at, pick_block(data, size, &random));
    case 2: return drop_block(data, size, at);
    default: return edit_payload(data, size, most, at);
    }
}
