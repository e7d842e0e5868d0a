// The envelope of every packet.
#include "packet.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CHECKSUM = 4, TICK_BITS = 61 };

uint64_t wn_hash(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

static uint32_t checksum(const uint8_t *packet, size_t size) {
    return (uint32_t)XXH3_64bits(packet + CHECKSUM, size - CHECKSUM);
}

wn_writer wn_packet_begin(uint8_t *start, wn_packet_kind kind) {
    start[CHECKSUM] = (uint8_t)(WN_VERSION << 4 | kind);
    return (wn_writer){start + WN_ENVELOPE};
}

void wn_packet_seal(uint8_t *start, size_t size) {
    uint32_t sum = checksum(start, size);
    memcpy(start, &sum, sizeof sum);
}

weft_status wn_packet_open(const void *data, size_t size, wn_reader *reader, uint32_t *kind) {
    if (size < WN_ENVELOPE || size > WEFT_NET_MAX_PACKET) return WEFT_ERROR_FORMAT;
    *reader = (wn_reader){data, size};
    if (wn_get(reader, 32) != checksum(data, size)) return WEFT_ERROR_FORMAT;
    *kind = wn_get(reader, 4);
    return wn_get(reader, 4) == WN_VERSION ? WEFT_OK : WEFT_ERROR_VERSION;
}

weft_status wn_check_packet_size(const weft_world *world, uint32_t *size, const char *call) {
    if (*size == 0) *size = WN_DEFAULT_PACKET;
    if (*size >= WEFT_NET_MIN_PACKET && *size <= WEFT_NET_MAX_PACKET) return WEFT_OK;
    return wn_fail(world, WEFT_ERROR_ARGUMENT, "%s: packet_size is %u: make it from %d to %d", call,
                   *size, WEFT_NET_MIN_PACKET, WEFT_NET_MAX_PACKET);
}

void wn_put_tick(wn_writer *w, uint32_t frame, uint64_t tick) {
    wn_put_change(w, frame, (uint32_t)tick);
    wn_put_number(w, (uint32_t)(tick >> 32));
}

bool wn_get_tick(wn_reader *r, uint32_t frame, uint64_t *tick) {
    *tick = wn_get_change(r, frame);
    *tick |= (uint64_t)wn_get_number(r) << 32;
    return *tick >> TICK_BITS == 0;
}
