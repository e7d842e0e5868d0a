// Switches a thread to the default floating-point environment and back: round to nearest,
// subnormals kept, exceptions masked. Reading the control registers is cheap and writing them is
// not, so they are written only when the host has changed them.
#ifndef WJ_FPENV_H
#define WJ_FPENV_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)

// The x87 unit serves long double, and is where the C library reads the rounding mode.
typedef struct wj_fpenv {
    uint32_t sse;
    uint16_t x87;
} wj_fpenv;

enum { WJ_SSE_DEFAULT = 0x1f80, WJ_SSE_STICKY_FLAGS = 0x3f, WJ_X87_DEFAULT = 0x37f };

static inline bool wj_fpenv_is_default(wj_fpenv env) {
    return (env.sse | WJ_SSE_STICKY_FLAGS) == (WJ_SSE_DEFAULT | WJ_SSE_STICKY_FLAGS) &&
           env.x87 == WJ_X87_DEFAULT;
}

// x87 flags raised while masked would trap as soon as the host's control word unmasked them.
static inline void wj_fpenv_set(wj_fpenv env) {
    __asm__ volatile("ldmxcsr %0\n\tfnclex\n\tfldcw %1" : : "m"(env.sse), "m"(env.x87) : "memory");
}

static inline wj_fpenv wj_fpenv_enter(void) {
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    wj_fpenv saved = {sse, x87};
    if (!wj_fpenv_is_default(saved)) wj_fpenv_set((wj_fpenv){WJ_SSE_DEFAULT, WJ_X87_DEFAULT});
    return saved;
}

static inline void wj_fpenv_leave(wj_fpenv saved) {
    if (!wj_fpenv_is_default(saved)) wj_fpenv_set(saved);
}

#elif defined(__aarch64__)

// The default control register is all zeros.
typedef struct wj_fpenv {
    uint64_t fpcr;
} wj_fpenv;

static inline wj_fpenv wj_fpenv_enter(void) {
    wj_fpenv saved;
    __asm__ volatile("mrs %0, fpcr" : "=r"(saved.fpcr));
    if (saved.fpcr) __asm__ volatile("msr fpcr, xzr" : : : "memory");
    return saved;
}

static inline void wj_fpenv_leave(wj_fpenv saved) {
    if (saved.fpcr) __asm__ volatile("msr fpcr, %0" : : "r"(saved.fpcr) : "memory");
}

#elif defined(__wasm__)

// WebAssembly has the default environment and no other.
typedef struct wj_fpenv {
    char unused;
} wj_fpenv;

static inline wj_fpenv wj_fpenv_enter(void) {
    return (wj_fpenv){0};
}

static inline void wj_fpenv_leave(wj_fpenv saved) {
    (void)saved;
}

#else

#include <fenv.h>

typedef struct wj_fpenv {
    fenv_t env;
} wj_fpenv;

static inline wj_fpenv wj_fpenv_enter(void) {
    wj_fpenv saved;
    fegetenv(&saved.env);
    fesetenv(FE_DFL_ENV);
    return saved;
}

static inline void wj_fpenv_leave(wj_fpenv saved) {
    fesetenv(&saved.env);
}

#endif
#endif
