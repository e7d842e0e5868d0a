// Lines, words and numbers of a text file, however it was saved.
#ifndef SAMPLES_PATHFIND_TEXT_H
#define SAMPLES_PATHFIND_TEXT_H

#include "../common/printf.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// Not ended by a zero.
typedef struct slice {
    const char *data;
    size_t size;
} slice;

/// For "%.*s": the start of a slice, short enough for a message.
#define SLICE_SHOWN(s) (int)((s).size < 40 ? (s).size : 40), (s).data

typedef struct text {
    slice rest;
    size_t line;     ///< The last one taken, from 1. After a failure, the one at fault.
    char error[200]; ///< The cause of a failure.
} text;

/// Starts reading `data`, which it may rewrite: a byte order mark goes, and UTF-16 is narrowed.
text text_open(char *data, size_t size);

/// The next line that is neither blank nor a # comment, without the blanks around it. Lines end in
/// LF, CRLF or CR. False at the end.
bool text_line(text *t, slice *line);

/// Records the cause. Returns false.
bool text_fail(text *t, const char *format, ...) SAMPLE_PRINTF(2, 3);

/// Without the blanks at either end.
slice slice_trim(slice s);

/// Takes the first word off `line`. Empty if there is none.
slice slice_word(slice *line);

/// Compares, ignoring case.
bool slice_is(slice s, const char *word);

/// False unless all of `s` is one finite decimal number.
bool slice_number(slice s, double *out);

/// Reads `word` as a whole number from `min` to `max`, or fails with a cause that names `what`.
bool text_whole(text *t, slice word, const char *what, int32_t min, int32_t max, int32_t *out);

#endif
