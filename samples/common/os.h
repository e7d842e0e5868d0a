// What the samples need of the operating system: os_posix.c and os_windows.c each define all of it.
#ifndef SAMPLES_COMMON_OS_H
#define SAMPLES_COMMON_OS_H

#include <stdbool.h>
#include <stdio.h>

/// On a clock that never goes back.
double os_now_ms(void);
/// For less than a second.
void os_sleep_ms(double ms);

/// From now on, Ctrl-C and a request to end do nothing but make os_interrupted true.
void os_hold_interrupts(void);
bool os_interrupted(void);

bool os_is_terminal(FILE *stream);
/// Whether os_read_byte would return at once.
bool os_input_is_ready(void);
/// From stdin, with no buffer. False at its end.
bool os_read_byte(char *byte);

#endif
