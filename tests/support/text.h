// A writer that gathers text, and a way to show that text to another program.
#ifndef TESTS_TEXT_H
#define TESTS_TEXT_H

#include <weft/types.h>

/// Starts zeroed.
typedef struct test_text {
    char *data;
    size_t size, capacity;
    bool refuse; ///< Makes writes fail.
} test_text;

weft_writer test_text_writer(test_text *text);

/// What has been written since the last call, as a string that lasts until the next write.
const char *test_text_take(test_text *text);

void test_text_free(test_text *text);

/// Runs a shell command with `input` on its stdin, and writes its stdout to `out`. Returns its exit
/// status, which is 127 if it is not installed.
int test_filter(const char *command, const char *input, test_text *out);

#endif
