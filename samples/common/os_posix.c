// The clock, interrupts and stdin, on POSIX.
#include "os.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

double os_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void os_sleep_ms(double ms) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(ms * 1e6)}, NULL);
}

void os_hold_interrupts(void) {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

bool os_interrupted(void) {
    sigset_t held;
    return sigpending(&held) == 0 && (sigismember(&held, SIGINT) || sigismember(&held, SIGTERM));
}

bool os_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

bool os_input_is_ready(void) {
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0;
}

bool os_read_byte(char *byte) {
    ssize_t got;
    do got = read(STDIN_FILENO, byte, 1);
    while (got < 0 && errno == EINTR);
    return got == 1;
}
