// What the other parts may ask about a channel's state.
#ifndef WF_STATE_PARTS_CHANNELS_H
#define WF_STATE_PARTS_CHANNELS_H

#include "message/bus.h"

/// The nearest place for a reader among the messages that the channel holds. UINT64_MAX gives the
/// place after the last.
uint64_t wf_channel_clamp_cursor(const wf_channel *channel, uint64_t cursor);

#endif
