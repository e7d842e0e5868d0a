// Buffered text, with numbers that ignore the locale and names that cannot break out of quotes.
#include "base/print.h"

#include "base/os/locale.h"
#include "jobs/fpenv.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool wf_print_flush(wf_printer *printer) {
    if (printer->used > 0 && !printer->failed)
        printer->failed = !printer->out.write(printer->buffer, printer->used, printer->out.user);
    printer->used = 0;
    return !printer->failed;
}

void wf_print_bytes(wf_printer *printer, const char *bytes, size_t size) {
    while (size > 0) {
        if (printer->used == sizeof printer->buffer) wf_print_flush(printer);
        size_t part = WF_MIN(size, sizeof printer->buffer - printer->used);
        memcpy(printer->buffer + printer->used, bytes, part);
        printer->used += (uint32_t)part;
        bytes += part;
        size -= part;
    }
}

void wf_print_text(wf_printer *printer, const char *text) {
    wf_print_bytes(printer, text, strlen(text));
}

void wf_print(wf_printer *printer, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    wj_fpenv outer = wj_fpenv_enter();
    int length = wf_c_vsnprintf(text, sizeof text, format, arguments);
    assert(length < (int)sizeof text);
    (void)length;
    wj_fpenv_leave(outer);
    va_end(arguments);
    wf_print_text(printer, text);
}

__attribute__((format(WEFT_PRINTF_, 3, 4))) static void format_into(char *text, size_t size,
                                                                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)wf_c_vsnprintf(text, size, format, arguments);
    va_end(arguments);
}

void wf_print_real(wf_printer *printer, double value, bool single) {
    char text[32] = "nan";
    wj_fpenv outer = wj_fpenv_enter();
    for (int digits = 6; digits <= 17 && !isnan(value); digits++) {
        format_into(text, sizeof text, "%.*g", digits, value);
        if (wf_c_strtod(text, NULL, single) == value) break;
    }
    wj_fpenv_leave(outer);
    wf_print_text(printer, text);
}

/// The length of the printable character that the text starts with, or zero if it is a control
/// character, is not UTF-8, or is one that XML forbids.
static size_t printable_length(const char *text, size_t size) {
    static const uint32_t least[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) return bytes[0] >= ' ' && bytes[0] != 0x7F;
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > size) return 0;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF, barred = code == 0xFFFE || code == 0xFFFF;
    return code < least[length] || code > 0x10FFFF || surrogate || barred ? 0 : length;
}

void wf_print_escaped(wf_printer *printer, const char *text, size_t size, wf_quoting quoting) {
    for (const char *end = text + size; text < end;) {
        size_t length = printable_length(text, (size_t)(end - text));
        unsigned char first = (unsigned char)*text;
        if (length == 0 && quoting == WF_IN_JSON && first < 0x80)
            wf_print(printer, "\\u%04x", first);
        else if (length == 0)
            wf_print(printer, "%sx%02x", quoting == WF_IN_QUOTES ? "\\" : "\\\\", first);
        else if (first == '"' || first == '\\')
            wf_print(printer, "\\%c", first);
        else if (first == '&' && quoting == WF_IN_DOT) // Graphviz reads entities in any label.
            wf_print_text(printer, "&amp;");
        else
            wf_print_bytes(printer, text, length);
        text += WF_MAX(length, 1);
    }
}

static bool needs_no_quotes(const char *name) {
    size_t size = strlen(name);
    for (size_t at = 0, length; at < size; at += length) {
        length = printable_length(name + at, size - at);
        if (length == 0) return false;
    }
    return size > 0 && !strpbrk(name, " =,\"") && !strchr("#!'@", *name) &&
           !strstr(name, "\xC2\xA0");
}

uint32_t wf_name_width(const char *name) {
    bool unquoted = needs_no_quotes(name);
    uint32_t width = unquoted ? 0 : 2;
    for (size_t at = 0, size = strlen(name); at < size;) {
        size_t length = printable_length(name + at, size - at);
        width += length == 0 ? 4 : !unquoted && strchr("\"\\", name[at]) ? 2 : 1;
        at += WF_MAX(length, 1);
    }
    return width;
}

void wf_print_name(wf_printer *printer, const char *name, uint32_t width) {
    if (needs_no_quotes(name)) {
        wf_print_text(printer, name);
    } else {
        wf_print_text(printer, "\"");
        wf_print_escaped(printer, name, strlen(name), WF_IN_QUOTES);
        wf_print_text(printer, "\"");
    }
    for (uint32_t at = width ? wf_name_width(name) : 0; at < width; at++)
        wf_print_text(printer, " ");
}
