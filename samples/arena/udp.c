// ENet's host, and the packets that the bad link is holding back.
#include "udp.h"

#include <enet/enet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/random.h>

enum { MAX_HELD = 1 << 14 };                          // each way; more are lost, as in a router
enum { MAX_PACKET = 1 << 14, MAX_WAITING = 1 << 20 }; // bytes that a peer may make ENet keep
enum { GOODBYE = 1 };                                 // ENet gives zero for a time-out

typedef struct held {
    ENetPacket *packet;
    uint32_t peer, due_ms;
} held;

/// In order of arrival, from `first`. A packet that has left is NULL.
typedef struct queue {
    held ring[MAX_HELD];
    uint32_t first, count;
} queue;

struct udp {
    udp_desc desc;
    ENetHost *host;
    queue in, out;
    ENetPacket *given; ///< Of the last event.
    uint64_t draws, lost;
};

static held *nth(queue *q, uint32_t n) {
    return &q->ring[(q->first + n) % MAX_HELD];
}

static uint32_t draw(udp *u, uint32_t bound) {
    return weft_random_below((weft_random_key){u->desc.seed, u->draws++}, bound);
}

static void hold(udp *u, queue *q, uint32_t peer, ENetPacket *packet) {
    bool lost = draw(u, 100) < u->desc.loss_percent;
    u->lost += lost;
    if (lost || q->count == MAX_HELD) {
        enet_packet_destroy(packet);
        return;
    }
    uint32_t wait_ms = u->desc.delay_ms + draw(u, u->desc.jitter_ms + 1);
    *nth(q, q->count++) = (held){packet, peer, enet_time_get() + wait_ms};
}

/// Takes out a packet that is due, searching from `*n`. Its packet is NULL if none is.
static held take_due(queue *q, uint32_t *n) {
    uint32_t now = enet_time_get();
    for (; *n < q->count; ++*n) {
        held found = *nth(q, *n);
        if (!found.packet || now - found.due_ms > UINT32_MAX / 2) continue;
        nth(q, *n)->packet = NULL;
        return found;
    }
    for (; q->count && !nth(q, 0)->packet; q->count--) q->first = (q->first + 1) % MAX_HELD;
    return (held){0};
}

/// The next peer with this number must not get them.
static void forget(udp *u, uint32_t peer) {
    queue *const queues[] = {&u->in, &u->out};
    for (int k = 0; k < 2; k++) {
        for (uint32_t n = 0; n < queues[k]->count; n++) {
            held *h = nth(queues[k], n);
            if (!h->packet || h->peer != peer) continue;
            enet_packet_destroy(h->packet);
            h->packet = NULL;
        }
    }
}

static void configure(ENetPeer *peer) {
    enet_peer_timeout(peer, 0, UDP_TIMEOUT_MS, UDP_TIMEOUT_MS);
    enet_peer_ping_interval(peer, 200);
    // By default ENet drops unreliable packets whenever the round trip varies.
    peer->packetThrottleDeceleration = 0;
}

static bool start(udp *u, char reason[UDP_TEXT]) {
    const udp_desc *d = &u->desc;
    ENetAddress address = {.port = d->port};
    if (enet_address_set_host(&address, d->host) != 0) {
        snprintf(reason, UDP_TEXT, "no IPv4 address is known for that host");
        return false;
    }
    u->host = enet_host_create(d->clients ? &address : NULL, d->clients ? d->clients : 1, 1, 0, 0);
    if (!u->host || (!d->clients && !enet_host_connect(u->host, &address, 1, 0))) {
        snprintf(reason, UDP_TEXT, "%s", strerror(errno));
        return false;
    }
    u->host->maximumPacketSize = MAX_PACKET;
    u->host->maximumWaitingData = MAX_WAITING;
    return true;
}

udp *udp_open(const udp_desc *desc, char reason[UDP_TEXT]) {
    udp *u = calloc(1, sizeof *u);
    if (!u || enet_initialize() != 0) {
        snprintf(reason, UDP_TEXT, "ENet cannot start");
        free(u);
        return NULL;
    }
    u->desc = *desc;
    if (start(u, reason)) return u;
    udp_close(u);
    return NULL;
}

void udp_close(udp *u) {
    if (!u) return;
    for (uint32_t peer = 0; u->host && peer < u->host->peerCount; peer++) udp_drop(u, peer);
    if (u->given) enet_packet_destroy(u->given);
    if (u->host) enet_host_destroy(u->host);
    enet_deinitialize();
    free(u);
}

void udp_address(const udp *u, char text[UDP_TEXT]) {
    char ip[sizeof "255.255.255.255"] = "";
    enet_address_get_host_ip(&u->host->address, ip, sizeof ip);
    snprintf(text, UDP_TEXT, "%s:%u", ip, u->host->address.port);
}

uint64_t udp_packets_lost(const udp *u) {
    return u->lost;
}

void udp_drop(udp *u, uint32_t peer) {
    forget(u, peer);
    enet_peer_disconnect_now(&u->host->peers[peer], GOODBYE);
}

void udp_send(udp *u, uint32_t peer, const void *data, size_t size) {
    ENetPacket *packet = enet_packet_create(data, size, ENET_PACKET_FLAG_UNSEQUENCED);
    if (packet) hold(u, &u->out, peer, packet);
}

void udp_flush(udp *u) {
    uint32_t n = 0;
    for (held h = take_due(&u->out, &n); h.packet; h = take_due(&u->out, &n))
        if (enet_peer_send(&u->host->peers[h.peer], 0, h.packet) != 0)
            enet_packet_destroy(h.packet);
    enet_host_flush(u->host);
}

udp_event udp_poll(udp *u, uint32_t wait_ms) {
    if (u->given) enet_packet_destroy(u->given);
    for (;; wait_ms = 0) {
        held due = take_due(&u->in, &(uint32_t){0});
        u->given = due.packet;
        if (due.packet)
            return (udp_event){UDP_PACKET, due.peer, due.packet->data, due.packet->dataLength};
        // An error of the socket is loss, and ends in a time-out if it lasts.
        ENetEvent event;
        if (enet_host_service(u->host, &event, wait_ms) <= 0) return (udp_event){UDP_NOTHING};
        uint32_t peer = (uint32_t)(event.peer - u->host->peers);
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            configure(event.peer);
            return (udp_event){UDP_JOINED, peer};
        }
        if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
            forget(u, peer);
            return (udp_event){event.data == GOODBYE ? UDP_LEFT : UDP_VANISHED, peer};
        }
        hold(u, &u->in, peer, event.packet);
    }
}
