// What the tests of the message bus share.
#include "message/numbers.h"

weft_channel numbers;

void note_numbers(weft_batch *batch) {
    weft_messages unread = weft_batch_messages(batch, 0, sizeof(int32_t));
    for (uint32_t i = 0; i < unread.count; i++) note("%d ", ((const int32_t *)unread.data)[i]);
    note("|");
}

void note_heard(weft_world *in, const weft_message *message, void *user) {
    (void)in;
    note("%s%d ", (const char *)user, *(const int32_t *)message->data);
}

weft_listener listen_with(weft_channel channel, weft_listener_fn *listen, void *user) {
    weft_listener listener = weft_listener_add(world, &(weft_listener_desc){channel, listen, user});
    CHECK(listener.id);
    return listener;
}

weft_channel_info numbers_info(void) {
    weft_channel_info info;
    OK(weft_channel_inspect(world, numbers, &info));
    return info;
}
