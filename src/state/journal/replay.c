// Replaying a journal: playing its entries one by one.
#include "schedule/schedule.h"
#include "state/file/load.h"
#include "state/hash/digest.h"
#include "state/journal/entries.h"
#include "state/journal/journal.h"
#include "state/state.h"

#include <math.h>
#include <weft/journal.h>

typedef struct wf_replay {
    weft_load_desc desc;
    wf_input_stream in;
    wf_schema schema; // of the channels described since the last state
    wf_journal_entries entries;
    uint32_t next;
    uint32_t agreed; // the last entry at which the world was known to be right
    uint64_t step;   // the world's, after the last entry
    wf_bytes line;
    weft_replay_info info;
} wf_replay;

static weft_status no_memory(const wf_replay *replay) {
    return wf_no_memory(replay->in.world, "replaying a journal");
}

static void replay_free(weft_world *world, wf_replay *replay) {
    if (!replay) return;
    wf_schema_free(&replay->schema);
    wf_input_close(&replay->in);
    WF_VEC_FREE(&world->allocator, &replay->entries);
    wf_bytes_free(&world->allocator, &replay->line);
    wf_free(&world->allocator, replay, sizeof *replay);
}

void wf_replay_free(weft_world *world) {
    replay_free(world, world->state->replay);
    world->state->replay = NULL;
}

// `message->channel` is NULL if the message is dropped. Its data lasts until the next is read.
static weft_status get_message(wf_replay *replay, wf_cursor *payload, wf_message *message) {
    wf_saved_type *saved;
    WF_TRY(wf_schema_get(&replay->schema, payload, WF_CLASS_CHANNEL, &saved));
    *message = (wf_message){saved->channel, .target = {wf_get_u64(payload)}};
    message->step = wf_get_u64(payload);
    wf_view from = {(char *)wf_get(payload, saved->size), saved->size};
    WF_TRY(wf_whole(&replay->in, payload));
    WF_TRY(wf_schema_plan(&replay->schema, saved));
    if (!saved->channel) return WEFT_OK;
    message->data = saved->value;
    return wf_values_load(&replay->schema, saved, from, (wf_view){saved->value, saved->type->size},
                          1);
}

static weft_status get_messages(wf_replay *replay, wf_cursor *payload, wf_message_list *list) {
    list->used = 0;
    for (uint32_t count = wf_get_u32(payload); count > 0; count--) {
        wf_message message;
        WF_TRY(get_message(replay, payload, &message));
        if (message.channel && !wf_message_list_add(replay->in.world, list, &message))
            return no_memory(replay);
    }
    return wf_whole(&replay->in, payload);
}

// The phase's entry in the running order.
static void *find_phase(const weft_world *world, const char *name) {
    wf_schedule *schedule = world->schedule;
    for (uint32_t i = 0; i < schedule->step_phase_count; i++)
        if (strcmp(schedule->phases[i]->name, name) == 0) return &schedule->phases[i];
    return NULL;
}

static weft_status get_phases(wf_replay *replay, wf_cursor *payload, uint64_t *phases) {
    *phases = 0;
    for (uint32_t count = wf_get_u32(payload); count > 0; count--) {
        wf_name name;
        wf_get_name(payload, &name);
        WF_TRY(wf_whole(&replay->in, payload));
        wf_phase **found = wf_schema_find(&replay->schema, name.text, find_phase);
        if (found)
            *phases |= 1ULL << (found - replay->in.world->schedule->phases);
        else
            WF_TRY(wf_schema_lose(&replay->schema,
                                  "phase \"%s\", which this world lacks: add it, give an alias",
                                  name.text));
    }
    return WEFT_OK;
}

static weft_status get_step(wf_replay *replay, wf_cursor *payload, wf_step *step, bool *failed) {
    weft_world *world = replay->in.world;
    uint64_t number = wf_get_u64(payload);
    *step = (wf_step){.phases = UINT64_MAX, .replayed = true};
    wf_get_into(payload, &step->dt, sizeof step->dt);
    uint32_t flags = wf_get_u32(payload);
    WF_TRY(wf_whole(&replay->in, payload));
    if (flags & ~(uint32_t)(WF_STEP_FAILED | WF_STEP_TICK | WF_STEP_TICK_INPUTS))
        return wf_too_new(&replay->in, "a kind of step");
    *failed = flags & WF_STEP_FAILED;
    step->single_tick = flags & WF_STEP_TICK;
    if (number != world->clock.step + 1 || !isfinite(step->dt) || step->dt < 0 ||
        (step->single_tick && step->dt != world->schedule->fixed_dt))
        return wf_corrupt(&replay->in, "a step is out of turn, or its dt is impossible");
    if (step->single_tick) WF_TRY(get_phases(replay, payload, &step->phases));
    wf_message_list *arrived = world->bus->arrived;
    WF_TRY(get_messages(replay, payload, &arrived[WF_STEP_INPUTS]));
    WF_TRY(get_messages(replay, payload, &arrived[WF_POSTS]));
    arrived[WF_TICK_INPUTS].used = 0;
    if (!(flags & WF_STEP_TICK_INPUTS)) return WEFT_OK;
    return get_messages(replay, payload, &arrived[WF_TICK_INPUTS]);
}

static weft_status play_step(wf_replay *replay, wf_cursor *payload) {
    weft_world *world = replay->in.world;
    wf_step step;
    bool failed = false;
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY); // for migrations
    weft_status status = get_step(replay, payload, &step, &failed);
    wf_callback_end(world, &callback);
    WF_TRY(status);
    wf_incoming_begin_replayed_step(world);
    status = wf_step_run(world, &step);
    wf_incoming_end_replayed_step(world);
    if (world->clock.step == replay->step) return status;
    replay->info.played++;
    return failed && status != WEFT_ERROR_MEMORY ? WEFT_OK : status;
}

static weft_status play_send(wf_replay *replay, wf_cursor *payload) {
    weft_world *world = replay->in.world;
    wf_message message;
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY); // for migrations
    weft_status status = get_message(replay, payload, &message);
    wf_callback_end(world, &callback);
    if (status != WEFT_OK || !message.channel) return status;
    status = weft_send(world, &(weft_message){.channel = wf_channel_handle(world, message.channel),
                                              .data = message.data,
                                              .target = message.target});
    return status == WEFT_ERROR_LIMIT ? WEFT_OK : status; // the channel was full then, too
}

// As in a load, a system that the program lacks is passed over. If it mattered, a hash will say.
static weft_status play_switch(wf_replay *replay, wf_cursor *payload) {
    wf_name name;
    wf_get_name(payload, &name);
    bool enabled = wf_get_u32(payload) != 0;
    WF_TRY(wf_whole(&replay->in, payload));
    const wf_system *system = wf_schema_find(&replay->schema, name.text, wf_system_named);
    return system ? weft_system_enable(replay->in.world, (weft_system){system->id}, enabled)
                  : WEFT_OK;
}

static weft_status play_line(wf_replay *replay, wf_cursor *payload) {
    weft_world *world = replay->in.world;
    wf_cursor text = wf_get_sized(payload);
    WF_TRY(wf_whole(&replay->in, payload));
    if (!wf_bytes_reserve(&world->allocator, &replay->line, text.left + 1, 1, 0))
        return no_memory(replay);
    wf_copy(replay->line.data, text.at, text.left);
    replay->line.data[text.left] = 0;
    return world->state->run_line(world, replay->line.data, text.left);
}

static weft_status check_hash(wf_replay *replay, wf_cursor *payload) {
    weft_world *world = replay->in.world;
    weft_replay_info *info = &replay->info;
    uint32_t version = wf_get_u32(payload);
    WF_TRY(wf_whole(&replay->in, payload));
    if (version != WF_HASH_VERSION || replay->schema.migrated) {
        info->unchecked++;
        return WEFT_OK;
    }
    uint64_t step = wf_get_u64(payload), recorded = wf_get_u64(payload), hash;
    WF_TRY(wf_whole(&replay->in, payload));
    if (step != world->clock.step) return wf_corrupt(&replay->in, "a hash is out of turn");
    WF_TRY(wf_world_hash(world, &hash));
    info->checked++;
    if (hash == recorded) {
        info->agreed_step = step;
        replay->agreed = replay->next - 1;
        return WEFT_OK;
    }
    info->diverged = true;
    info->diverged_step = step;
    char systems[WF_MESSAGE_SIZE / 2];
    wf_journal_compare_systems(&replay->in, &replay->schema, &replay->entries, replay->agreed,
                               replay->next, systems, sizeof systems);
    return wf_fail(world, WEFT_ERROR_DIVERGED,
                   "the replay of %s diverges at step %llu, where the hash is %016llx and not "
                   "%016llx; %sthe cause is at or after step %llu: look for a change between steps "
                   "with no weft_record_state, or for state outside the world",
                   replay->in.name, (unsigned long long)step, (unsigned long long)hash,
                   (unsigned long long)recorded, systems, (unsigned long long)info->agreed_step);
}

static weft_status play_state(wf_replay *replay) {
    WF_TRY(wf_load_state(&replay->in, &replay->desc, &replay->schema));
    wf_schema_free(&replay->schema);
    replay->info.agreed_step = replay->in.world->clock.step;
    replay->agreed = replay->next - 1;
    return WEFT_OK;
}

static weft_status play(wf_replay *replay, wf_journal_entry next) {
    replay->in.at = next.offset;
    if (next.tag == WF_BLOCK_HEAD) {
        WF_TRY(play_state(replay));
        return wf_journal_state(replay->in.world);
    }
    wf_block block;
    WF_TRY(wf_input_block(&replay->in, &block));
    switch (next.tag) {
    case WF_BLOCK_TYPE: return wf_schema_read(&replay->schema, &block.payload, true);
    case WF_BLOCK_STEP: return play_step(replay, &block.payload);
    case WF_BLOCK_SEND: return play_send(replay, &block.payload);
    case WF_BLOCK_SWITCH: return play_switch(replay, &block.payload);
    case WF_BLOCK_LINE: return play_line(replay, &block.payload);
    case WF_BLOCK_HASH: return check_hash(replay, &block.payload);
    default: assert(next.tag == WF_BLOCK_SYSTEM_NAMES); return WEFT_OK;
    }
}

static weft_status open_journal(weft_world *world, wf_replay *replay, const char *call) {
    replay->schema = (wf_schema){world, &replay->in, &replay->desc};
    WF_TRY(wf_input_open(&replay->in, world, &replay->desc, call));
    if (replay->in.kind != WF_FILE_JOURNAL) return wf_wrong_file(&replay->in);
    WF_TRY(wf_input_keep_all(&replay->in));
    WF_TRY(wf_journal_list(&replay->in, &replay->entries));
    replay->info.steps = replay->entries.steps;
    replay->info.cut_off = replay->entries.cut_off;
    replay->in.at = replay->entries.items[replay->next++].offset;
    return play_state(replay);
}

weft_status weft_replay_start(weft_world *world, const weft_load_desc *desc,
                              weft_replay_info *info) {
    if (info) *info = (weft_replay_info){.finished = true};
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    wf_replay *replay = wf_alloc(&world->allocator, sizeof *replay);
    if (!replay) return wf_no_memory(world, "replaying a journal");
    replay->desc = *desc;
    weft_status status = open_journal(world, replay, __func__);
    if (status != WEFT_OK) {
        replay_free(world, replay);
        return status;
    }
    wf_replay_free(world);
    world->state->replay = replay;
    replay->step = world->clock.step;
    replay->info.finished = replay->next == replay->entries.count;
    if (info) *info = replay->info;
    return wf_journal_state(world);
}

static weft_status get_replay(weft_world *world, const char *call, wf_replay **out) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, call));
    *out = world->state->replay;
    if (*out) return WEFT_OK;
    wf_fail(world, WEFT_ERROR_STATE, "%s: there is no replay: call weft_replay_start first", call);
    return WEFT_ERROR_STATE;
}

// What came between two steps is played with the later one, and what came after the last, with it.
static bool is_due(const wf_replay *replay, uint64_t until) {
    const weft_replay_info *info = &replay->info;
    return !info->finished && (info->played < until || info->played == info->steps ||
                               replay->entries.items[replay->next].tag == WF_BLOCK_HASH);
}

weft_status weft_replay_step(weft_world *world, uint64_t steps, weft_replay_info *info) {
    wf_replay *replay;
    if (info) *info = (weft_replay_info){.finished = true};
    WF_TRY(get_replay(world, __func__, &replay));
    weft_status status = WEFT_OK;
    if (!replay->info.finished && world->clock.step != replay->step)
        status = wf_fail(world, WEFT_ERROR_STATE,
                         "%s: the replay is at step %llu, but the world was taken to step %llu",
                         __func__, (unsigned long long)replay->step,
                         (unsigned long long)world->clock.step);
    uint64_t until = replay->info.played + WF_MIN(steps, replay->info.steps);
    while (status == WEFT_OK && is_due(replay, until)) {
        status = play(replay, replay->entries.items[replay->next++]);
        replay->step = world->clock.step;
        replay->info.finished = status != WEFT_OK || replay->next == replay->entries.count;
    }
    if (info) *info = replay->info;
    return status;
}

weft_status weft_replay_stop(weft_world *world) {
    wf_replay *replay;
    WF_TRY(get_replay(world, __func__, &replay));
    wf_replay_free(world);
    return WEFT_OK;
}
