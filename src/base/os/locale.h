// Printing and reading numbers as the C locale does, whichever locale the host has set.
#ifndef WF_BASE_OS_LOCALE_H
#define WF_BASE_OS_LOCALE_H

#include <stdarg.h>
#include <weft/base.h>

/// As vsnprintf, for a format of under 256 bytes.
int wf_c_vsnprintf(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(WEFT_PRINTF_, 3, 0)));

/// As strtod, or as strtof if `single`, errno included.
double wf_c_strtod(const char *text, char **end, bool single);

#endif
