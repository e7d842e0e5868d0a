// Packets over UDP, with ENet, and a bad link to try them on. It knows nothing of the game.
//
// ENet gives connections and time-outs. Every packet is unreliable and unsequenced.
#ifndef SAMPLES_ARENA_UDP_H
#define SAMPLES_ARENA_UDP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UDP_TIMEOUT_MS = 3000 }; ///< A silent peer lasts from this long to twice as long.
enum { UDP_TEXT = 128 };

typedef struct udp udp;

typedef struct udp_desc {
    const char *host; ///< The address to listen on, or the server's.
    uint16_t port;    ///< Zero listens on a free one.
    uint32_t
        clients; ///< The most that a server takes. Zero makes a client, whose server is peer 0.
    /// For each packet that this end sends, and each that it receives.
    uint32_t delay_ms, jitter_ms, loss_percent;
    uint64_t seed;
} udp_desc;

/// NULL on failure, with a phrase in `reason`.
udp *udp_open(const udp_desc *desc, char reason[UDP_TEXT]);
/// Tells the peers, and does not wait for them. NULL is ignored.
void udp_close(udp *u);

/// Where a server listens, as "ADDRESS:PORT".
void udp_address(const udp *u, char text[UDP_TEXT]);
/// By `loss_percent`.
uint64_t udp_packets_lost(const udp *u);

typedef enum udp_event_kind {
    UDP_NOTHING,
    UDP_JOINED,
    UDP_PACKET,
    UDP_LEFT,     ///< The peer said goodbye.
    UDP_VANISHED, ///< It did not.
} udp_event_kind;

typedef struct udp_event {
    udp_event_kind kind;
    uint32_t peer;
    const void *data; ///< Lasts until the next poll.
    size_t size;
} udp_event;

/// The next event, after waiting up to `wait_ms` for one.
udp_event udp_poll(udp *u, uint32_t wait_ms);

/// Copies the packet. It leaves at the first flush after its delay.
void udp_send(udp *u, uint32_t peer, const void *data, size_t size);
void udp_flush(udp *u);

/// Ends a connection at once, with no event.
void udp_drop(udp *u, uint32_t peer);

#endif
