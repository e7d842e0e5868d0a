// Replacing the provisional handles that have been stored, at the cost of what could have seen
// them.
//
// A site is a field that holds one. It is known by entity, component and offset, so it stays good
// however playback moves rows.
//
//   who stored the handle         how its site is found
//   a system                      before playback, by a search of the chunks that were written by
//                                 the batch that spawned, or by a system that depends on that one
//   the host, an exclusive one    the same, in every chunk written since the spawn was recorded
//   an observer, a listener       from the store's list of the values that they have edited
//   a command, a prefab's copy    playback notes the value, if the spawn is still to come
//
//   search ──▶ play ─┬─ nothing can look before the end ──▶ rewrite all sites, in parallel
//                    └─ something can ──▶ link each site to its handle, and rewrite a spawn's
//                                         sites as soon as it has ids, before its observers run
//
// Rewriting a shared value moves its row, so it always takes the second way, and is one weft_set
// for each row in the order in which the rows were found.
//
// A command or a message that needs a spawn which is still to come is postponed: it is a site too,
// and is played right after that spawn. So no channel ever holds a handle that could become real.
#ifndef WF_COMMAND_HANDLE_SITES_H
#define WF_COMMAND_HANDLE_SITES_H

#include "command/handle.h"

// Choosing what to search. `since` is the change number of the first write that matters.

void wf_suspect_chunk(weft_world *world, wf_chunk *chunk, uint64_t since);
/// Every chunk in which the component has been written. NULL stands for any component.
void wf_suspect_written(weft_world *world, const wf_component *component, uint64_t since);
void wf_suspect_singletons(weft_world *world, uint64_t since);
/// Makes rewriting count as a change to the component, for a filter that has seen it already.
void wf_sites_filtered(weft_world *world, const wf_component *component);

/// Searches those places, and wherever the world's own handles can be. Playback begins with this.
void wf_sites_search(weft_world *world);

/// Adds the sites in one value: an entity's, or the singleton if `owner` is null.
void wf_sites_note(weft_world *world, weft_entity owner, const wf_component *component);
/// The same for every value of an entity and of its descendants.
void wf_sites_note_subtree(weft_world *world, weft_entity root);
/// The same for the store's list of edits, which it empties.
void wf_sites_note_edits(weft_world *world);

/// Rewrites the sites of an entity and its descendants. A reference within a prefab must be real
/// before it is copied, or a copy would not point at its own parts. True if a handle is left.
bool wf_sites_rewrite_subtree(weft_world *world, weft_entity root);

/// Rewrites whatever can be, without a list of sites.
void wf_sites_rewrite_world(weft_world *world);

WF_INLINE bool wf_site_is_shared(const weft_world *world, const wf_site *site) {
    return site->owner.id &&
           wf_store_of(world)->components.items[site->component]->kind == WEFT_KIND_SHARED;
}

/// False if memory ran out.
bool wf_sites_add(weft_world *world, wf_site site);
/// Links the new sites to their handles, and deals with those whose spawns have been played.
void wf_sites_link(weft_world *world);
/// Rewrites a site's field, if it is still there and its spawn has been played.
void wf_site_rewrite(weft_world *world, const wf_site *site);

void wf_sites_update_fully(weft_world *world, wf_stream *stream, uint32_t first, uint32_t count);

/// Call this once a stream's entities from sequence number `first` on have their ids, and before
/// any callback runs. It may move rows.
WF_INLINE void wf_sites_update(weft_world *world, wf_stream *stream, uint32_t first,
                               uint32_t count) {
    const wf_sites *sites = &world->commands->sites;
    if (sites->open > 0 || sites->incomplete || wf_callbacks_edited(world))
        wf_sites_update_fully(world, stream, first, count);
}

/// Ends the playback of callbacks' commands, and the life of their handles.
void wf_handles_end_callbacks(weft_world *world);
/// Ends a whole playback: rewrites the sites that are left, and ends the life of the world's own
/// handles. The systems' streams are the caller's to reset.
void wf_handles_end_playback(weft_world *world, bool rows_moved);

/// Forgets the sites, and destroys the postponed commands.
void wf_sites_drop(weft_world *world);
/// There must be no sites.
void wf_sites_free(weft_world *world);

/// True if commands and posts must be played one at a time, each in its place: one may name a spawn
/// that comes after it, or a spawn may be followed by moves or by postponed commands. It is rare,
/// and a callback can make it true.
WF_INLINE bool wf_handles_need_order(const weft_world *world) {
    const wf_own_commands *own = world->commands;
    const wf_sites *sites = &own->sites;
    return sites->shared > 0 || sites->postponed > 0 || sites->incomplete || sites->out_of_order ||
           (own->phase_count > 0 && own->user.spawned > 0);
}

/// A command, with the values that follow it, or a message.
struct wf_postponed {
    wf_postponed *next; // among the ready ones
    wf_bytes bytes;
    size_t begin, end;  // of the command in `bytes`
    wf_stream *stream;  // that gave out a spawn's handles
    uint32_t sequence;  // of the first of those
    wf_message message; // its channel is NULL for a command
    bool at_once;
};

/// If `awaited` is a handle whose spawn is still to come, takes over the command, which ends at
/// `end`, with the values that it owns. `stream` and `sequence` are for a spawn. If memory runs out
/// it reports that, and returns false.
bool wf_postpone_command(weft_world *world, weft_entity awaited, const wf_command *command,
                         const char *end, wf_stream *stream, uint32_t sequence);

/// The first handle in a message's target or fields that can become real, or null.
weft_entity wf_message_awaits(const weft_world *world, const wf_message *message);
weft_status wf_postpone_message(weft_world *world, weft_entity awaited, const wf_message *message,
                                bool at_once);

/// wf_bus_accept, unless the message must wait for a spawn.
WF_INLINE weft_status wf_accept_or_postpone(weft_world *world, const wf_message *message,
                                            bool at_once) {
    weft_entity awaited =
        wf_is_provisional(message->target) || message->channel->type.entity_offsets.count > 0
            ? wf_message_awaits(world, message)
            : WEFT_NO_ENTITY;
    return WF_UNLIKELY(awaited.id) ? wf_postpone_message(world, awaited, message, at_once)
                                   : wf_bus_accept(world, message, at_once);
}

/// Plays the postponed commands whose spawns have been played.
void wf_play_ready(weft_world *world);

/// Follows each command that wf_finish_change does not: takes up what its callbacks have edited,
/// and plays the commands that waited for it.
WF_INLINE void wf_sites_follow_up(weft_world *world) {
    if (WF_UNLIKELY(wf_callbacks_edited(world))) wf_sites_note_edits(world);
    if (WF_UNLIKELY(world->commands->sites.first_ready)) wf_play_ready(world);
}

void wf_postponed_drop(weft_world *world, wf_postponed *postponed);

/// Plays one postponed command. It is in play.c.
void wf_play_postponed(weft_world *world, const wf_postponed *postponed);

#endif
