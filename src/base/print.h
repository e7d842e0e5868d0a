// Text for people and for other programs: numbers in the C locale, and names that stay text.
#ifndef WF_BASE_PRINT_H
#define WF_BASE_PRINT_H

#include "base/memory.h"

#include <weft/types.h>

/// Buffers text for a writer. It allocates nothing, and after a failed write it drops the rest.
typedef struct wf_printer {
    weft_writer out;
    bool failed;
    uint32_t used;
    char buffer[2048];
} wf_printer;

void wf_print_bytes(wf_printer *printer, const char *bytes, size_t size);
void wf_print_text(wf_printer *printer, const char *text);
/// For at most 255 bytes of result, so not for users' names.
void wf_print(wf_printer *printer, const char *format, ...)
    __attribute__((format(WEFT_PRINTF_, 2, 3)));
/// The fewest digits, from six up, that read back as the same number.
void wf_print_real(wf_printer *printer, double value, bool single);
/// False if any write has failed.
bool wf_print_flush(wf_printer *printer);

/// Where escaped text will stand. In each, a byte that is not printable UTF-8 shows as \xNN,
/// except that JSON has escapes of its own for control characters.
typedef enum wf_quoting { WF_IN_QUOTES, WF_IN_JSON, WF_IN_DOT } wf_quoting;

/// Without the quotes around it.
void wf_print_escaped(wf_printer *printer, const char *text, size_t size, wf_quoting quoting);

/// A name as the console reads it: in quotes only if it needs them. Padded to `width` characters.
void wf_print_name(wf_printer *printer, const char *name, uint32_t width);
uint32_t wf_name_width(const char *name);

#endif
