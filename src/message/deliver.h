// The rules that delivering one message and delivering many have in common.
#ifndef WF_MESSAGE_DELIVER_H
#define WF_MESSAGE_DELIVER_H

#include "core/probe.h"
#include "message/bus.h"

/// How many more messages the channel can hold before it must forget some.
WF_INLINE uint32_t wf_channel_room(const wf_channel *channel) {
    uint64_t held = (uint64_t)channel->log.targets.count + channel->waiting.count;
    return held < channel->capacity ? (uint32_t)(channel->capacity - held) : 0;
}

/// Forgets what every reader has seen, and returns the room.
uint32_t wf_channel_make_room(const weft_world *world, wf_channel *channel);

WF_INLINE uint32_t wf_channel_budget_left(const wf_channel *channel) {
    if (channel->budget == 0) return UINT32_MAX;
    return channel->budget - WF_MIN(channel->spent, channel->budget);
}

WF_INLINE void wf_channel_spend(wf_channel *channel, uint32_t count) {
    assert(count <= wf_channel_budget_left(channel));
    if (channel->budget > 0) channel->spent += count;
}

/// Counts one message as dropped. A step reports only the first post that each channel drops.
weft_status wf_channel_overflow(const weft_world *world, wf_channel *channel, bool at_once);
weft_status wf_channel_no_memory(const weft_world *world, const wf_channel *channel);

/// Fills the places in the log that wf_bus_accept_many has given out.
void wf_channel_finish_copies(const weft_world *world, wf_channel *channel);

/// Calls the channel's listeners and the taps, in the order in which they were added.
void wf_listeners_call(weft_world *world, const wf_message *message);

#endif
