// Numbers in the C locale, on Windows. With msvcrt.dll a thread cannot have a locale of its own,
// and its `_l` functions do not print or round as C says. Only the decimal point depends on the
// locale, so that is exchanged in the text.
#include "base/os/locale.h"

#include <assert.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_SIZE = 256, NUMBER_SIZE = 1100 }; // a double's exact digits fit

// How long a text the first `length` bytes of the format give.
static size_t printed_by(const char *format, size_t length, va_list arguments) {
    char start[FORMAT_SIZE];
    assert(length < sizeof start);
    memcpy(start, format, length);
    start[length] = 0;
    va_list copy;
    va_copy(copy, arguments);
    int printed = vsnprintf(NULL, 0, start, copy);
    va_end(copy);
    return (size_t)printed;
}

int wf_c_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(text, size, format, copy);
    va_end(copy);
    const char *point = localeconv()->decimal_point;
    if (strcmp(point, ".") == 0 || (size_t)length >= size) return length;

    size_t width = strlen(point), removed = 0;
    for (const char *at = format, *end; (at = strchr(at, '%')); at = end) {
        end = at + strspn(at + 1, "0123456789+-#.* hljztLI") + 2;
        if (!strchr("aefgAEFG", end[-1])) continue;
        char *found =
            strstr(text + printed_by(format, (size_t)(at - format), arguments) - removed, point);
        if (!found ||
            found >= text + printed_by(format, (size_t)(end - format), arguments) - removed)
            continue;
        *found = '.';
        memmove(found + 1, found + width, strlen(found + width) + 1);
        removed += width - 1;
    }
    return length - (int)removed;
}

static double parse(const char *text, char **end, bool single) {
    return single ? strtof(text, end) : strtod(text, end);
}

double wf_c_strtod(const char *text, char **end, bool single) {
    const char *point = localeconv()->decimal_point;
    if (strcmp(point, ".") == 0) return parse(text, end, single);

    // The copy ends where the locale's own point comes, since that is no part of a number.
    const char *foreign = strstr(text, point);
    size_t length = foreign ? (size_t)(foreign - text) : strlen(text), dot = strcspn(text, ".");
    char copy[NUMBER_SIZE], *stop;
    if (length > sizeof copy) length = sizeof copy;
    if (dot < length)
        snprintf(copy, sizeof copy, "%.*s%s%.*s", (int)dot, text, point, (int)(length - dot - 1),
                 text + dot + 1);
    else
        snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    double value = parse(copy, &stop, single);
    size_t used = (size_t)(stop - copy);
    if (end) *end = (char *)text + (used > dot ? used - strlen(point) + 1 : used);
    return value;
}
