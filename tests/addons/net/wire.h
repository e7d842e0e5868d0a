// One direction of a simulated link, which loses, repeats, delays and reorders packets.
#ifndef TESTS_NET_WIRE_H
#define TESTS_NET_WIRE_H

#include <weft/net.h>

typedef struct wire_quality {
    uint32_t loss, repeats; // in a hundred
    uint32_t delay, jitter; // ticks
} wire_quality;

/// Zeroed, it is perfect.
typedef struct wire {
    wire_quality quality;
    uint64_t random, now;
    struct wire_packet *packets, *taken;
} wire;

void wire_send(wire *w, weft_net_packet packet);
/// The next that is due by `now`, or none. It lasts until the next call.
weft_net_packet wire_take(wire *w);
void wire_clear(wire *w);

#endif
