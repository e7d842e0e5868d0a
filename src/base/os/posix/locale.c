// Numbers in the C locale, on POSIX: the calling thread switches to it and back.
#include "base/os/locale.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

typedef struct locales {
    locale_t own, outer;
} locales;

static locales enter(void) {
    // glibc and musl hand out a static object for this locale, so the call is cheap and succeeds.
    int error = errno;
    locale_t own = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    errno = error;
    return (locales){own, uselocale(own)};
}

static void leave(locales both) {
    int error = errno;
    uselocale(both.outer);
    if (both.own) freelocale(both.own);
    errno = error;
}

int wf_c_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    locales both = enter();
    int length = vsnprintf(text, size, format, arguments);
    leave(both);
    return length;
}

double wf_c_strtod(const char *text, char **end, bool single) {
    locales both = enter();
    double value = single ? strtof(text, end) : strtod(text, end);
    leave(both);
    return value;
}
