// What the two ends agree on about packets. docs/net.md has the whole format.
//
// Each weft_net_server_encode makes one *frame*, numbered from 1: some packets for each client.
#ifndef WN_PACKET_H
#define WN_PACKET_H

#include "bits.h"

enum {
    WN_VERSION = 1,
    WN_DEFAULT_PACKET = 1200,
    WN_ENVELOPE = 5,         // bytes: the checksum, the version and the kind
    WN_SERVER_OVERHEAD = 36, // the most bytes of a server's packet that are not entries
    WN_CLIENT_OVERHEAD = 80, // the same for a client's, and inputs
    WN_FRAMES = 128,         // a baseline, or a frame that is acknowledged, is younger than this
    WN_ACK_FRAMES = 8,       // in an acknowledgement; a client ignores older packets
    WN_STAMP_BITS = 12,      // of a client's clock, in ticks
    WN_MOMENT_STEPS = 64,    // in a frame
};

typedef enum wn_packet_kind { WN_GREETING, WN_REPLY, WN_STATE, WN_MISMATCH } wn_packet_kind;

/// The byte after a server's envelope. Its low five bits are the packet's index in its frame.
enum {
    WN_LAST = 1 << 5,      // of its frame
    WN_WHOLE = 1 << 6,     // with WN_LAST: the frame left nothing out
    WN_HAS_OWNED = 1 << 7, // it has every change to what the client owns
};

/// What comes next in a server's packet.
typedef enum wn_entry_code {
    WN_SAME_BASE, // a change from a baseline like the last that was named, at first WN_FIRST_BASE
    WN_GONE,
    WN_FULL,
    WN_PIECE,
    WN_END, // a larger code is a change from a baseline, and names that by how much larger it is
} wn_entry_code;

/// A baseline is named by twice its age in frames, plus this if the client also has the frame
/// before it. Interpolated values are then expected to go on as they did between the two.
enum { WN_TREND = 1, WN_FIRST_BASE = 2 + WN_TREND };

/// What a client was showing.
typedef struct wn_moment {
    uint32_t frame; // the newest in its world
    uint32_t lag;   // how far behind that it interpolated, in steps of a frame
} wn_moment;

uint64_t wn_hash(const void *data, size_t size, uint64_t seed);

/// Starts a packet at `start`.
wn_writer wn_packet_begin(uint8_t *start, wn_packet_kind kind);
/// Writes the checksum of a finished packet.
void wn_packet_seal(uint8_t *start, size_t size);
/// Checks the size, the checksum and the version, and leaves `reader` after the envelope.
weft_status wn_packet_open(const void *data, size_t size, wn_reader *reader, uint32_t *kind);

/// Puts the default in place of zero, and refuses what is out of range.
weft_status wn_check_packet_size(const weft_world *world, uint32_t *size, const char *call);

/// Ticks are below 2^61, so that sums of them cannot overflow.
void wn_put_tick(wn_writer *w, uint32_t frame, uint64_t tick);
bool wn_get_tick(wn_reader *r, uint32_t frame, uint64_t *tick);

#endif
