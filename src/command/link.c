// The public calls that change links, and the playback of their commands.
#include "command/link.h"

#include "command/handle_sites.h"

#include <stdio.h>

WF_NOINLINE static weft_status refuse_ends(const weft_world *world, const wf_link *link,
                                           weft_entity source, weft_entity target, bool remove,
                                           const char *call) {
    char where[WF_MESSAGE_SIZE / 2];
    bool bad_target = !remove && wf_record_of(world, source);
    (void)snprintf(where, sizeof where, "%s, the %s of %s", call, bad_target ? "target" : "source",
                   wf_link_name(link));
    return wf_dead_entity(world, bad_target ? target : source, where);
}

// The first handle in a link's value whose spawn is still to come, or null.
static weft_entity awaited_in(const weft_world *world, const wf_type *type, const char *value) {
    for (uint32_t i = 0; i < type->entity_offsets.count; i++) {
        weft_entity field = wf_field_get(value + type->entity_offsets.items[i]);
        if (wf_handle_stream(world, field)) return field;
    }
    return WEFT_NO_ENTITY;
}

// Playback does not search the values of links, so such a handle would never become real.
WF_INLINE weft_status check_values(const weft_world *world, const wf_link *link, const char *values,
                                   size_t count, const char *call) {
    const wf_type *type = &link->value.type;
    for (size_t i = 0; values && type->entity_offsets.count > 0 && i < count; i++)
        if (awaited_in(world, type, values + i * type->size).id)
            return wf_fail(world, WEFT_ERROR_HANDLE,
                           "%s: a value for %s holds a provisional handle: use weft_defer_set_link",
                           call, wf_link_name(link));
    return WEFT_OK;
}

weft_status weft_set_link(weft_world *world, weft_entity source, weft_link link, weft_entity target,
                          const void *data, size_t size) {
    if (WF_UNLIKELY(world && world->lock == WF_DEFERRING))
        return weft_defer_set_link(&world->commands->handle, source, link, target, data, size);
    wf_link *found;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_link_get(world, link, __func__, &found));
    WF_TRY(wf_type_check(world, &found->value.type, size));
    if (WF_UNLIKELY(!wf_record_of(world, source) || !wf_may_target(found, target)))
        return refuse_ends(world, found, source, target, false, __func__);
    WF_TRY(check_values(world, found, data, 1, __func__));
    if (WF_UNLIKELY(!wf_link_set(world, found, source, target, data)))
        return wf_no_memory(world, "making a link");
    if (WF_LIKELY(found->events.count == 0)) return WEFT_OK;
    wf_link_tell(world, found);
    return wf_finish_change(world, WEFT_OK);
}

weft_status weft_remove_link(weft_world *world, weft_entity source, weft_link link,
                             weft_entity target) {
    if (WF_UNLIKELY(world && world->lock == WF_DEFERRING))
        return weft_defer_remove_link(&world->commands->handle, source, link, target);
    wf_link *found;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_link_get(world, link, __func__, &found));
    if (!wf_record_of(world, source))
        return refuse_ends(world, found, source, target, true, __func__);
    wf_link_remove(world, found, source, target);
    return wf_finish_change(world, WEFT_OK);
}

static weft_status remove_all(weft_world *world, const wf_new_links *links, uint32_t *bad) {
    for (*bad = 0; *bad < links->count; ++*bad)
        if (!wf_record_of(world, links->sources[*bad])) return WEFT_ERROR_HANDLE;
    for (uint32_t i = 0; i < links->count; i++)
        wf_link_remove(world, links->link, links->sources[i], links->targets[i]);
    return WEFT_OK;
}

static weft_status change_all(weft_world *world, wf_new_links links, bool remove,
                              const char *call) {
    uint32_t bad;
    weft_status status =
        remove ? remove_all(world, &links, &bad) : wf_links_add(world, &links, &bad);
    if (status == WEFT_OK) return WEFT_OK;
    if (status == WEFT_ERROR_MEMORY) return wf_no_memory(world, "making links");
    char where[WF_MESSAGE_SIZE / 16];
    (void)snprintf(where, sizeof where, "%s, pair %u", call, bad);
    return refuse_ends(world, links.link, links.sources[bad], links.targets[bad], remove, where);
}

// The caller's arrays may be the kind's own lists, which the changes move.
static weft_status change_from_copy(weft_world *world, wf_new_links links, bool remove,
                                    const char *call) {
    size_t each = links.values && !remove ? links.link->value.type.size : 0;
    char *copy =
        wf_alloc(&world->allocator, (uint64_t)links.count * (2 * sizeof(weft_entity) + each));
    if (!copy) return wf_no_memory(world, "changing links");
    size_t ends = links.count * sizeof(weft_entity), values = links.count * each;
    links.sources = memcpy(copy, links.sources, ends);
    links.targets = memcpy(copy + ends, links.targets, ends);
    links.values = values > 0 ? memcpy(copy + 2 * ends, links.values, values) : NULL;
    weft_status status = change_all(world, links, remove, call);
    wf_free(&world->allocator, copy, 2 * ends + values);
    return status;
}

weft_status weft_bulk_link(weft_world *world, weft_link link, const weft_bulk_link_desc *desc) {
    wf_link *found;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_link_get(world, link, __func__, &found));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    WF_TRY(wf_type_check(world, &found->value.type, desc->size));
    if (desc->count == 0) return WEFT_OK;
    WF_TRY(wf_require(world, desc->sources, __func__, "sources"));
    WF_TRY(wf_require(world, desc->targets, __func__, "targets"));
    if (!desc->remove) WF_TRY(check_values(world, found, desc->values, desc->count, __func__));
    wf_new_links links = {found, desc->count, desc->sources, desc->targets, desc->values};
    // No list holds more entities than the kind has links.
    WF_TRY(desc->count <= found->count ? change_from_copy(world, links, desc->remove, __func__)
                                       : change_all(world, links, desc->remove, __func__));
    wf_link_tell(world, found);
    return wf_finish_change(world, WEFT_OK);
}

// The first handle in a command whose spawn is still to come, or null. It resolves the value.
static weft_entity awaited_by(const weft_world *world, wf_command *command, weft_entity source,
                              weft_entity target) {
    if (WF_UNLIKELY(wf_is_provisional(source)) && wf_handle_stream(world, source)) return source;
    if (WF_UNLIKELY(wf_is_provisional(target)) && wf_handle_stream(world, target)) return target;
    const wf_type *type = &wf_command_link(world, command)->value.type;
    char *value = wf_command_payload(command);
    if (!value || !wf_resolve_values(world, type, value, type->size)) return WEFT_NO_ENTITY;
    return awaited_in(world, type, value);
}

wf_link_outcome wf_link_apply(weft_world *world, wf_command *command, weft_entity *awaited) {
    wf_link *link = wf_command_link(world, command);
    weft_entity given = wf_command_target(command);
    weft_entity source = wf_resolve(world, command->entity), target = wf_resolve(world, given);
    *awaited = awaited_by(world, command, source, target);
    if (WF_UNLIKELY(awaited->id)) return WF_LINK_WAITS;
    if (!wf_lives(link->table, source)) return WF_LINK_SKIPPED;
    if (!command->flag) {
        // A target whose spawn failed is null, which must not stand for all.
        if (target.id || !given.id) wf_link_remove(world, link, source, target);
        return WF_LINK_PLAYED;
    }
    if (!wf_may_target(link, target)) return WF_LINK_SKIPPED;
    return wf_link_set(world, link, source, target, wf_command_payload(command)) ? WF_LINK_PLAYED
                                                                                 : WF_LINK_FAILED;
}

void wf_link_play(weft_world *world, wf_command *command, const char *end) {
    weft_entity awaited;
    wf_link_outcome outcome = wf_link_apply(world, command, &awaited);
    if (outcome == WF_LINK_WAITS && !wf_postpone_command(world, awaited, command, end, NULL, 0))
        outcome = WF_LINK_SKIPPED;
    world->clock.skipped_commands += outcome == WF_LINK_SKIPPED;
    if (outcome == WF_LINK_FAILED) wf_no_memory(world, "making a link");
    wf_link_tell(world, wf_command_link(world, command));
}
