// Numbers are printed and read the same with every C library, and in a locale with a decimal comma.
#include "base/os/locale.h"
#include "base/print.h"
#include "support/stress.h"
#include "support/text.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>

static void check_printing(void) {
    test_text text = {0};
    wf_printer out = {test_text_writer(&text)};
    wf_print(&out, "%s, %5.2f, %d%%, %.0f, %g, %zu, %.1e;", "a,b", 1.5, 7, 2.5, 1e-5, (size_t)9,
             1234.0);
    const double reals[] = {0.1, 1.0 / 3, DBL_MAX, 0x1p-1074, -0.0, -INFINITY, NAN};
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++) {
        wf_print_text(&out, " ");
        wf_print_real(&out, reals[i], false);
    }
    wf_print_text(&out, " ");
    wf_print_real(&out, 1.0F / 3, true);
    STRESS_CHECK(wf_print_flush(&out));
    STRESS_CHECK(strcmp(test_text_take(&text),
                        "a,b,  1.50, 7%, 2, 1e-05, 9, 1.2e+03; 0.1 0.3333333333333333 "
                        "1.7976931348623157e+308 4.94066e-324 -0 -inf nan 0.33333334") == 0);
    test_text_free(&text);
}

static bool reads_as(const char *text, bool single, double value, const char *rest) {
    char *end;
    return wf_c_strtod(text, &end, single) == value && strcmp(end, rest) == 0;
}

static void check_reading(void) {
    STRESS_CHECK(reads_as("-1.25e1x", false, -12.5, "x") && reads_as("1,5", false, 1, ",5"));
    STRESS_CHECK(reads_as("0x1.8p1", false, 3, "") && reads_as("1.5.2", true, 1.5, ".2"));
    STRESS_CHECK(reads_as("7 .5", false, 7, " .5") && reads_as(".", false, 0, "."));
    // Just over half way between two floats, which rounding to a double first would lose.
    STRESS_CHECK(reads_as("1.00000005960464477539062500001", true, 0x1.000002p0, ""));
    STRESS_CHECK(reads_as("1.4e-45", true, 0x1p-149, ""));
    errno = 0;
    STRESS_CHECK(reads_as("3.5e38", true, INFINITY, "") && errno == ERANGE);
}

int main(void) {
    check_printing();
    check_reading();
    // Windows always has such a locale. Elsewhere, tests/console builds one.
#ifdef _WIN32
    STRESS_CHECK(setlocale(LC_ALL, "German") && *localeconv()->decimal_point == ',');
    check_printing();
    check_reading();
#endif
    return 0;
}
