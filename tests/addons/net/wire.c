// One direction of a simulated link.
#include "wire.h"

#include "support/stress.h"

#include <stdlib.h>
#include <string.h>

// Each is of its exact size, so that AddressSanitizer sees a read past its end.
typedef struct wire_packet {
    struct wire_packet *next;
    uint64_t due;
    size_t size;
    uint8_t data[];
} wire_packet;

void wire_send(wire *w, weft_net_packet packet) {
    for (int copies = 1 + (stress_below(&w->random, 100) < w->quality.repeats); copies > 0;
         copies--) {
        if (packet.size == 0 || stress_below(&w->random, 100) < w->quality.loss) continue;
        wire_packet *copy = malloc(sizeof *copy + packet.size), **place = &w->packets;
        if (!copy) abort();
        copy->due = w->now + w->quality.delay + stress_below(&w->random, w->quality.jitter + 1);
        copy->size = packet.size;
        memcpy(copy->data, packet.data, packet.size);
        while (*place && (*place)->due <= copy->due) place = &(*place)->next;
        copy->next = *place;
        *place = copy;
    }
}

weft_net_packet wire_take(wire *w) {
    free(w->taken);
    w->taken = NULL;
    if (!w->packets || w->packets->due > w->now) return (weft_net_packet){0};
    w->taken = w->packets;
    w->packets = w->taken->next;
    return (weft_net_packet){w->taken->data, w->taken->size};
}

void wire_clear(wire *w) {
    uint64_t now = w->now;
    w->now = UINT64_MAX;
    while (wire_take(w).size > 0) continue;
    w->now = now;
}
