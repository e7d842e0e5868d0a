// Switching the calling thread to the C locale, and back.
#ifndef WF_BASE_OS_LOCALE_H
#define WF_BASE_OS_LOCALE_H

#include <locale.h>

typedef struct wf_locale {
    locale_t own, outer;
} wf_locale;

static inline wf_locale wf_locale_enter(void) {
    // glibc and musl hand out a static object for this locale, so the call is cheap and succeeds.
    locale_t own = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (wf_locale){own, uselocale(own)};
}

static inline void wf_locale_leave(wf_locale locale) {
    uselocale(locale.outer);
    if (locale.own) freelocale(locale.own);
}

#endif
