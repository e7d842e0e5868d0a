// Cuts a file's bytes into lines, words and numbers.
#include "text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool starts_with(slice s, const char *prefix) {
    return s.size >= strlen(prefix) && memcmp(s.data, prefix, strlen(prefix)) == 0;
}

static slice skip(slice s, size_t count) {
    return (slice){s.data + count, s.size - count};
}

/// All that matters in these files is ASCII, so other characters become question marks.
static slice narrow(char *data, size_t size, bool big_endian) {
    size_t count = 0;
    for (size_t i = 2; i + 1 < size; i += 2) {
        unsigned char low = data[i + big_endian], high = data[i + !big_endian];
        data[count++] = (char)(high || low > 127 ? '?' : low);
    }
    return (slice){data, count};
}

text text_open(char *data, size_t size) {
    slice all = {data, size};
    if (starts_with(all, "\xef\xbb\xbf")) return (text){skip(all, 3)};
    bool big_endian = starts_with(all, "\xfe\xff");
    return (text){big_endian || starts_with(all, "\xff\xfe") ? narrow(data, size, big_endian)
                                                             : all};
}

/// Control characters count, for the zeroes and the Ctrl-Z that old tools leave at a file's end.
static bool is_blank(char c) {
    return (unsigned char)c <= ' ';
}

slice slice_trim(slice s) {
    while (s.size && is_blank(s.data[0])) s = skip(s, 1);
    while (s.size && is_blank(s.data[s.size - 1])) s.size--;
    return s;
}

bool text_line(text *t, slice *line) {
    while (t->rest.size) {
        size_t size = 0;
        while (size < t->rest.size && t->rest.data[size] != '\n' && t->rest.data[size] != '\r')
            size++;
        *line = slice_trim((slice){t->rest.data, size});
        t->rest = skip(t->rest, size);
        if (t->rest.size) t->rest = skip(t->rest, starts_with(t->rest, "\r\n") ? 2 : 1);
        t->line++;
        if (line->size && line->data[0] != '#') return true;
    }
    return false;
}

bool text_fail(text *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(t->error, sizeof t->error, format, arguments);
    va_end(arguments);
    // The cause may quote a file that is not text at all.
    for (char *c = t->error; *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~') *c = '?';
    if (t->line == 0) t->line = 1;
    return false;
}

slice slice_word(slice *line) {
    *line = slice_trim(*line);
    slice word = {line->data, 0};
    while (word.size < line->size && !is_blank(word.data[word.size])) word.size++;
    *line = skip(*line, word.size);
    return word;
}

bool slice_is(slice s, const char *word) {
    return s.size == strlen(word) && strncasecmp(s.data, word, s.size) == 0;
}

bool slice_number(slice s, double *out) {
    char digits[64] = {0}, *end;
    if (s.size == 0 || s.size >= sizeof digits) return false;
    memcpy(digits, s.data, s.size);
    *out = strtod(digits, &end);
    return strspn(digits, "0123456789+-.eE") == s.size && !*end && isfinite(*out);
}

bool text_whole(text *t, slice word, const char *what, int32_t min, int32_t max, int32_t *out) {
    double value;
    if (word.size == 0) return text_fail(t, "the line ends before the %s", what);
    if (!slice_number(word, &value) || value < min || value > max || value != floor(value))
        return text_fail(t, "the %s must be a whole number from %d to %d, not \"%.*s\"", what, min,
                         max, SLICE_SHOWN(word));
    *out = (int32_t)value;
    return true;
}
