// The quick ways to play commands: in runs where their entities leave one group, or else one by
// one.
//
//   commands   | add A | add B | destroy | add A | ... | spawn | add A | remove B | ...
//              '---- a run, all from one group ----'   '-- a block, one by one --'  then a run?
//
// Before a block is played in a large world, its records and rows are asked for, so that their
// cache misses overlap.
#include "command/play_quick.h"

#include "command/handle_sites.h"
#include "store/quick.h"
#include "store/recipe.h"
#include "store/rows_leave.h"
#include "store/rows_reorder.h"

enum {
    SHORT_RUN = 12,        // rows; a shorter run costs more than its commands would one by one
    BLOCK = 24,            // commands, whose rows then stay in the first cache
    MOST_PAUSE = 96,       // commands between two tries at a run
    LARGE_WORLD = 1 << 15, // entities, from which a row is seldom in the second cache
    MOST_SPAWN_VALUES = 32,
    KIND_PLACES = 32, // over twice WF_MOST_WAYS, so that a kind is as a rule in the first tried
};

/// Commands that differ only in their entities and values.
typedef struct kind {
    uint64_t header; // zero in an empty place
    wf_way *way;
    const char **next_value;
    const wf_edge *edge; // NULL for a destroy
} kind;

// In the header of a kind whose commands each need a look, so that none matches it at once: its
// values have entity fields, or it destroys entities that may have links.
#define REFERS (1ULL << 63)

typedef struct run {
    wf_leaving rows;
    kind kinds[KIND_PLACES];
    const kind *by_way[WF_MOST_WAYS];
    const char *values[WF_MOST_WAYS][WF_MOST_LEAVING];
} run;

WF_INLINE uint64_t header_of(const wf_command *command) {
    uint64_t header;
    _Static_assert(offsetof(wf_command, entity) == sizeof header, "the rest is the header");
    memcpy(&header, command, sizeof header);
    return header;
}

WF_INLINE bool moves_a_row(const wf_command *command) {
    return command->op == WF_OP_PUT || command->op == WF_OP_REMOVE || command->op == WF_OP_DESTROY;
}

// Gives the command's kind an empty place. False if it cannot be part of the run.
static bool add_kind(const weft_world *world, run *of, const wf_command *command, kind *place) {
    const wf_chunk *from = of->rows.group->last;
    if (!moves_a_row(command)) return false;
    const wf_edge *edge = NULL;
    wf_chunk *to = NULL;
    if (command->op != WF_OP_DESTROY) {
        edge = wf_quick_edge(from, command->subject, command->op == WF_OP_PUT, 0);
        if (!edge || !(to = wf_quick_target(world, from, edge))) return false;
    } else if (!wf_dies_quietly(world, from->archetype, true)) {
        return false;
    }
    wf_way *way = wf_leaving_way(&of->rows, to);
    if (!way) return false;
    bool refers = edge ? command->has_payload && edge->component->type.entity_offsets.count > 0
                       : wf_store_of(world)->links.count > 0;
    *place =
        (kind){header_of(command) | (refers ? REFERS : 0), way, of->values[way->next.way], edge};
    of->by_way[way->next.way] = place;
    return true;
}

// For a command that does not match the first place tried. NULL if it cannot be part of the run.
WF_NOINLINE static kind *find_kind(const weft_world *world, run *of, const wf_command *command) {
    kind *place = &of->kinds[command->subject % KIND_PLACES];
    while (place->header && (place->header & ~REFERS) != header_of(command))
        place = &of->kinds[(place - of->kinds + 1) % KIND_PLACES];
    if (!place->header && !add_kind(world, of, command, place)) return NULL;
    bool waits = place->header & REFERS &&
                 (place->edge ? wf_holds_handle(&place->edge->component->type,
                                                (const char *)(command + 1), command->size)
                              : wf_is_linked(world, command->entity));
    return waits ? NULL : place;
}

static void write_values(const run *of) {
    for (uint32_t i = 0; i < of->rows.way_count; i++) {
        const wf_way *way = &of->rows.ways[i];
        const wf_edge *edge = of->by_way[i]->edge;
        uint32_t count = way->next.row - way->first;
        if (count == 0 || !edge || edge->way != WF_EDGE_ADDS_BYTES) continue;
        if (((const wf_command *)of->values[i][0] - 1)->has_payload)
            wf_column_gather(way->to, edge->slot, way->first, count, of->values[i]);
        else
            wf_column_fill(way->to, edge->slot, way->first, count, edge->component->defaults, 0);
    }
}

// Plays the run that starts at `*at`, whose first entity is in `group`. Returns its length.
WF_NOINLINE static uint32_t play_run(weft_world *world, wf_group *group, char **at,
                                     const char *end) {
    run of;
    wf_leaving_begin(&of.rows, group);
    for (uint32_t i = 0; i < KIND_PLACES; i++) of.kinds[i].header = 0;
    char *next = *at;
    size_t count = 0;
    size_t most = of.rows.most;
    do {
        const wf_command *command = (const wf_command *)next;
        kind *given = &of.kinds[command->subject % KIND_PLACES];
        WF_AFRESH(given);
        if (WF_UNLIKELY(given->header != header_of(command)) &&
            !(given = find_kind(world, &of, command)))
            break;
        *given->next_value++ = next + sizeof *command;
        if (!wf_leave(world, &of.rows, count, given->way, command->entity)) break;
        next += wf_round_up(sizeof *command + command->size, _Alignof(wf_command));
    } while (++count < most && next < end);
    wf_leaving_end(world, &of.rows, (uint32_t)count);
    write_values(&of);
    *at = next;
    return (uint32_t)count;
}

// The group, if the entities of this command and the next are both there and may leave it.
// `*scattered` is false if they lie in one chunk, or if the first is yet to be spawned.
static wf_group *run_group(const weft_world *world, wf_command *command, const char *end,
                           bool *scattered) {
    const wf_command *second = wf_command_after(command);
    *scattered = command->op != WF_OP_SPAWN;
    if (!moves_a_row(command) || (const char *)second >= end || !moves_a_row(second)) return NULL;
    const wf_chunk *a = wf_row_of(world, command->entity).chunk;
    const wf_chunk *b = wf_row_of(world, second->entity).chunk;
    *scattered = a != b;
    return a && b && a->group == b->group ? a->group : NULL;
}

// Asks for what the next `most` commands will touch. Returns where they end.
static char *prefetch(const weft_world *world, wf_command *command, const char *end,
                      uint32_t most) {
    weft_entity entities[WF_MOST_LEAVING];
    uint32_t count = 0, used = wf_store_of(world)->table.used;
    for (uint32_t seen = 0; (char *)command < end && seen < most;
         command = wf_command_after(command)) {
        uint32_t index = (uint32_t)command->entity.id;
        bool wanted = moves_a_row(command) && index < used;
        __builtin_prefetch(wf_record_at(world, wanted ? index : 0));
        entities[count] = command->entity;
        count += wanted;
        seen += command->op != WF_OP_VALUE;
    }
    for (uint32_t i = 0; i < count; i++) {
        wf_row at = wf_row_of(world, entities[i]);
        if (at.chunk) wf_row_prefetch(at);
    }
    return (char *)command;
}

// Whether making a value of `size` bytes calls a hook or needs memory.
WF_INLINE bool may_fail(const wf_component *component, size_t size) {
    if (component->kind != WEFT_KIND_BUFFER) return component->kind != WEFT_KIND_SHARED;
    return size > (size_t)component->inline_count * component->type.size;
}

// Plays a spawn of one entity that has a recipe, and whose values cannot fail. Returns the
// next command, or NULL.
WF_NOINLINE static wf_command *play_spawn(weft_world *world, wf_stream *stream,
                                          wf_command *command) {
    const wf_argument *argument = (const wf_argument *)(command + 1);
    const wf_sites *sites = &world->commands->sites;
    uint32_t count = argument->value_count;
    if (argument->count != 1 || command->entity.id || argument->entity.id ||
        count > MOST_SPAWN_VALUES || sites->open > 0 || wf_handles_need_order(world) ||
        wf_callbacks_edited(world))
        return NULL;
    weft_value values[MOST_SPAWN_VALUES];
    command = (wf_command *)(argument + 1);
    for (uint32_t i = 0; i < count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[command->subject];
        const char *data = command->has_payload ? (const char *)(command + 1) : NULL;
        if (WF_UNLIKELY(!component->trivial && may_fail(component, command->size)) ||
            wf_holds_handle(&component->type, (const char *)(command + 1), command->size))
            return NULL;
        values[i] = (weft_value){wf_component_handle(world, component), data, command->size};
        command = (wf_command *)((char *)(command + 1) +
                                 wf_round_up(command->size, _Alignof(wf_command)));
    }
    wf_recipe *recipe = wf_recipe_find(world, values, count);
    weft_entity entity;
    weft_status status;
    if (!recipe || !(recipe->plain ? wf_recipe_follow_plain(world, recipe, values, &entity)
                                   : wf_recipe_follow(world, recipe, values, &entity, &status)))
        return NULL;
    WF_VEC_PUSH(&stream->real, entity);
    return command;
}

// Each of these has its own registers.

WF_NOINLINE static bool play_put(weft_world *world, wf_command *command, wf_row at) {
    const char *value = wf_command_payload(command);
    uint32_t index = command->subject;
    if (wf_holds_handle(&wf_store_of(world)->components.items[index]->type, value, command->size))
        return false;
    return wf_quick_move(world, command->entity, at, index, true, value, 0) ||
           (command->flag == WF_PUT_REPLACE &&
            wf_quick_overwrite(world, at, index, value, command->size)) ||
           (command->flag == WF_PUT_KEEP && !value && wf_archetype_has(at.chunk->archetype, index));
}

WF_NOINLINE static bool play_remove(weft_world *world, const wf_command *command, wf_row at) {
    return wf_quick_move(world, command->entity, at, command->subject, false, NULL, 0) ||
           !wf_archetype_has(at.chunk->archetype, command->subject);
}

WF_NOINLINE static bool play_destroy_among_links(weft_world *world, const wf_command *command,
                                                 wf_row at) {
    return wf_quick_destroy_unlinked(world, command->entity, at);
}

WF_NOINLINE static bool play_destroy(weft_world *world, const wf_command *command, wf_row at) {
    return wf_quick_destroy(world, command->entity, at, false) ||
           play_destroy_among_links(world, command, at);
}

// Returns the next command, or NULL if this one needs the full way. A provisional handle is never
// alive, so a command on one does.
WF_INLINE wf_command *play_one(weft_world *world, wf_stream *stream, wf_command *command) {
    if (command->op == WF_OP_SPAWN) return play_spawn(world, stream, command);
    wf_row at = wf_row_of(world, command->entity);
    if (WF_UNLIKELY(!at.chunk)) return NULL;
    bool played = false;
    if (command->op == WF_OP_PUT)
        played = play_put(world, command, at);
    else if (command->op == WF_OP_REMOVE)
        played = play_remove(world, command, at);
    else if (command->op == WF_OP_DESTROY)
        played = play_destroy(world, command, at);
    else if (command->op == WF_OP_ENABLE)
        played = wf_quick_enable(world, at, command->subject, command->flag);
    return played ? wf_command_after(command) : NULL;
}

// Plays runs for as long as they are long, and then starts a block. Returns where that starts.
static char *play_runs(weft_world *world, wf_quick_player *player, char *bytes, char *at,
                       const char *end) {
    player->pause -= WF_MIN(player->pause, BLOCK);
    bool large = wf_store_of(world)->table.used >= LARGE_WORLD, scattered = true;
    while (player->pause == 0 && at < end) {
        wf_group *group = run_group(world, (wf_command *)at, end, &scattered);
        if (!group) break;
        if (large && scattered)
            prefetch(world, (wf_command *)at, end,
                     WF_MIN(4 * player->recent_run, WF_MIN(group->last->count, WF_MOST_LEAVING)));
        uint32_t length = play_run(world, group, &at, end);
        player->recent_run = WF_MAX(length, player->recent_run / 2);
        player->short_runs = length < SHORT_RUN ? player->short_runs + 1 : 0;
        if (player->short_runs > 1) player->pause = WF_MIN(player->short_runs * BLOCK, MOST_PAUSE);
        if (length > 0 || player->pause > 0) continue;
        // The first failure may only be a chunk that is full, which one command puts right.
        player->block_end = (size_t)(at - bytes) + 1;
        return at;
    }
    if (player->pause > 0 && at < end) (void)run_group(world, (wf_command *)at, end, &scattered);
    char *block_end = large && scattered
                          ? prefetch(world, (wf_command *)at, end, BLOCK)
                          : at + WF_MIN((size_t)(end - at), BLOCK * (sizeof(wf_command) + 8));
    player->block_end = (size_t)(block_end - bytes);
    return at;
}

size_t wf_play_quickly(weft_world *world, wf_quick_player *player, wf_stream *stream, char *bytes,
                       size_t at, size_t size) {
    char *next = bytes + at;
    for (const char *end = bytes + size; next < end;) {
        if (next >= bytes + player->block_end) {
            next = play_runs(world, player, bytes, next, end);
            continue;
        }
        wf_command *after = play_one(world, stream, (wf_command *)next);
        if (!after) break;
        next = (char *)after;
    }
    return (size_t)(next - bytes);
}
