// Has the compiler check a function's arguments as it does printf's.
#ifndef SAMPLES_COMMON_PRINTF_H
#define SAMPLES_COMMON_PRINTF_H

// To mingw's gcc, `printf` means Microsoft's old formats, which have no %zu.
#if defined(_WIN32) && !defined(__clang__)
#define SAMPLE_PRINTF(at, first) __attribute__((format(gnu_printf, at, first)))
#else
#define SAMPLE_PRINTF(at, first) __attribute__((format(printf, at, first)))
#endif

#endif
