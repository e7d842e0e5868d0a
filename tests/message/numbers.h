// A channel of numbers, and callbacks that post them and note them in the trace.
#ifndef TESTS_MESSAGE_NUMBERS_H
#define TESTS_MESSAGE_NUMBERS_H

#include "schedule/modes.h"

extern weft_channel numbers;

/// Registers `numbers`, whose messages are int32_t. The arguments are more of its descriptor.
#define OPEN_NUMBERS(...)                                                                          \
    (numbers = weft_channel_add(                                                                   \
         world, &(weft_channel_desc){.name = "numbers", .size = sizeof(int32_t), __VA_ARGS__}))

/// A message on `numbers`. More fields may follow the number.
#define NUMBER(...) NUMBER_(__VA_ARGS__, )
#define NUMBER_(number, ...) (&(weft_message){numbers, &(int32_t){number}, __VA_ARGS__})

/// Adds a system that notes its unread numbers, then "|".
#define READER(...)                                                                                \
    SYSTEM(.terms = {WEFT_RECEIVE(numbers), TRACING}, .once = note_numbers, __VA_ARGS__)

void note_numbers(weft_batch *batch);
/// A listener that notes `user`, a string, and the number.
void note_heard(weft_world *in, const weft_message *message, void *user);
weft_listener listen_with(weft_channel channel, weft_listener_fn *listen, void *user);
weft_channel_info numbers_info(void);

#endif
