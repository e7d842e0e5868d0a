// The clock, interrupts and stdin, on Windows. utf8.manifest makes arguments and paths UTF-8.
#include "os.h"

#include <conio.h>
#include <io.h>
#include <signal.h>
#include <windows.h>

double os_now_ms(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart * 1e3 / (double)rate.QuadPart;
}

void os_sleep_ms(double ms) {
    Sleep((DWORD)ms);
}

static _Atomic bool interrupted;

static void note_interrupt(int number) {
    interrupted = true;
    signal(number, note_interrupt);
}

void os_hold_interrupts(void) {
    signal(SIGINT, note_interrupt);
    signal(SIGBREAK, note_interrupt);
}

bool os_interrupted(void) {
    return interrupted;
}

// Not _isatty, which is true of NUL too.
bool os_is_terminal(FILE *stream) {
    DWORD mode;
    return GetConsoleMode((HANDLE)_get_osfhandle(_fileno(stream)), &mode);
}

static bool mid_line; // A console holds the rest of a line that it has begun to give out.

// A console is read by the line, so the caller waits from a line's first key to its last.
bool os_input_is_ready(void) {
    if (os_is_terminal(stdin)) return mid_line || _kbhit();
    DWORD waiting;
    return !PeekNamedPipe(GetStdHandle(STD_INPUT_HANDLE), NULL, 0, NULL, &waiting, NULL) || waiting;
}

bool os_read_byte(char *byte) {
    DWORD got;
    if (!ReadFile(GetStdHandle(STD_INPUT_HANDLE), byte, 1, &got, NULL) || got != 1) return false;
    mid_line = *byte != '\n';
    return true;
}
