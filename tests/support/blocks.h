// Finding and forging the blocks of saves and journals, from docs/format.md and not from src/.
#ifndef TESTS_BLOCKS_H
#define TESTS_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>

enum { TEST_FILE_HEADER = 16, TEST_BLOCK_HEADER = 24 };

/// Makes every checksum right again, as far as the blocks' sizes lead.
void test_blocks_seal(void *data, size_t size);

/// Where block `nth`, from zero, of those with a tag such as "ROWS" starts; or `size` if none does.
size_t test_block_find(const void *data, size_t size, const char *tag, unsigned nth);

/// True if the block that starts at `at` ends within `size`.
bool test_block_is_whole(const void *data, size_t size, size_t at);

/// Where the whole block that starts at `at` ends.
size_t test_block_end(const void *data, size_t at);

#endif
