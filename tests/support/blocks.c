// Finding and forging the blocks of saves and journals.
#include "support/blocks.h"

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

enum { FILE_LINK_AT = 12, CHECKSUM_AT = 8, TAG_AT = 16, LINK_AT = 20 };

static uint64_t payload_size(const void *data, size_t at) {
    uint64_t size;
    memcpy(&size, (const char *)data + at, sizeof size);
    return size;
}

bool test_block_is_whole(const void *data, size_t size, size_t at) {
    return at + TEST_BLOCK_HEADER <= size &&
           payload_size(data, at) <= size - at - TEST_BLOCK_HEADER;
}

size_t test_block_end(const void *data, size_t at) {
    return at + TEST_BLOCK_HEADER + payload_size(data, at);
}

void test_blocks_seal(void *data, size_t size) {
    if (size < TEST_FILE_HEADER) return;
    uint32_t link = (uint32_t)XXH3_64bits(data, FILE_LINK_AT);
    memcpy((char *)data + FILE_LINK_AT, &link, sizeof link);
    for (size_t at = TEST_FILE_HEADER; at + TEST_BLOCK_HEADER <= size;
         at = test_block_end(data, at)) {
        char *block = (char *)data + at;
        bool whole = test_block_is_whole(data, size, at);
        uint64_t sum = whole ? XXH3_64bits(block + TEST_BLOCK_HEADER, payload_size(data, at)) : 0;
        memcpy(block + CHECKSUM_AT, &sum, sizeof sum);
        memcpy(block + LINK_AT, &link, sizeof link);
        link = (uint32_t)XXH3_64bits(block, TEST_BLOCK_HEADER);
        memcpy(block + LINK_AT, &link, sizeof link);
        if (!whole) return;
    }
}

size_t test_block_find(const void *data, size_t size, const char *tag, unsigned nth) {
    for (size_t at = TEST_FILE_HEADER; test_block_is_whole(data, size, at);
         at = test_block_end(data, at))
        if (memcmp((const char *)data + at + TAG_AT, tag, 4) == 0 && nth-- == 0) return at;
    return size;
}
