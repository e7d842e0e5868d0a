// Writing a journal: a state, and then an entry for everything that comes from outside the world.
//
// A restore cuts the journal back to the mark that the snapshot's take left. A state that is cut
// away may have covered a direct change from before the take, so the restored state replaces it:
//
//   before   … STEP  (spawn) (take)  HEAD…DONE  STEP  (restore)
//   after    … STEP  HEAD…DONE
#include "message/recorder.h"
#include "schedule/schedule.h"
#include "state/file/save.h"
#include "state/hash/digest.h"
#include "state/journal/journal.h"
#include "state/state.h"

#include <weft/journal.h>

enum { DEFAULT_HASH_EVERY = 60 };

// Where the journal ended when a snapshot was taken.
typedef struct mark {
    uint64_t snapshot;
    wf_place place;
    uint64_t systems; // that the journal listed last before that place; see systems_version
    bool abandoned;   // the journal has since been cut to before it
} mark;

typedef struct wf_journal {
    wf_recorder recorder; // first, so that the world's pointer leads here
    wf_encoder encoder;
    uint32_t hash_every;
    wf_place start, end; // of the whole entries
    uint64_t last_state; // the offset at which it starts
    uint64_t systems;    // that were listed last
    WF_VEC(mark) marks;
    bool marks_lost; // for want of memory
} wf_journal;

// NULL unless entries are being written. The first failure ends that.
static wf_journal *active(const weft_world *world) {
    wf_journal *journal = (wf_journal *)world->recorder;
    return journal && journal->encoder.out.status == WEFT_OK ? journal : NULL;
}

static wf_output *begin_entry(wf_journal *journal) {
    wf_output *out = &journal->encoder.out;
    if (wf_output_place(out).offset == journal->end.offset) return out;
    out->status =
        wf_fail(out->world, WEFT_ERROR_STATE,
                "the journal's blob was changed: call weft_record_stop before reusing it");
    out->blob = &out->own;
    return out;
}

static weft_status end_entry(wf_journal *journal) {
    wf_output *out = &journal->encoder.out;
    if (wf_output_flush(out) == WEFT_OK)
        journal->end = wf_output_place(out);
    else if (out->blob != &out->own)
        out->blob->size = (size_t)journal->end.offset;
    return out->status;
}

static void put_hash(wf_journal *journal) {
    wf_output *out = &journal->encoder.out;
    uint64_t hash = 0;
    if (out->status == WEFT_OK) out->status = wf_world_hash(out->world, &hash);
    wf_block_begin(out, WF_BLOCK_HASH);
    wf_put_u32(out, WF_HASH_VERSION);
    wf_put_u64(out, out->world->clock.step);
    wf_put_u64(out, hash);
    wf_block_end(out);
}

// Changes whenever a system is added or removed.
static uint64_t systems_version(const weft_world *world) {
    const wf_registry *systems = &world->schedule->systems;
    return (uint64_t)systems->last_serial << 32 | systems->count;
}

// A replay cannot add or remove a system, but it can name one if it diverges.
static void put_system_names(wf_journal *journal) {
    wf_output *out = &journal->encoder.out;
    const wf_registry *systems = &out->world->schedule->systems;
    journal->systems = systems_version(out->world);
    wf_block_begin(out, WF_BLOCK_SYSTEM_NAMES);
    wf_put_u32(out, systems->count);
    for (uint32_t i = 0; i < systems->count; i++)
        wf_put_text(out, ((const wf_system *)systems->items[i].object)->name);
    wf_block_end(out);
}

static void put_state(wf_journal *journal) {
    wf_output *out = &journal->encoder.out;
    journal->last_state = wf_output_place(out).offset;
    journal->systems = systems_version(out->world);
    if (out->status == WEFT_OK) out->status = wf_check_state(out->world, "recording");
    if (out->status == WEFT_OK) (void)wf_put_state(&journal->encoder);
    put_hash(journal);
}

// The channel must have been described.
static void put_message(wf_encoder *encoder, const wf_message *message) {
    wf_put_u32(&encoder->out, wf_describe_channel(encoder, message->channel));
    wf_put_u64(&encoder->out, message->target.id);
    wf_put_u64(&encoder->out, message->step);
    wf_put_values(&encoder->out, &message->channel->type, message->data, 1);
}

static uint32_t describe_messages(wf_encoder *encoder, const wf_message_list *list) {
    uint32_t count = 0;
    wf_message message;
    for (size_t at = 0; wf_message_list_next(list, &at, &message); count++)
        wf_describe_channel(encoder, message.channel);
    return count;
}

static void put_phases(wf_output *out, const wf_step *step) {
    const wf_schedule *schedule = out->world->schedule;
    uint32_t count = 0;
    for (uint32_t i = 0; i < schedule->phase_count; i++) count += step->phases >> i & 1;
    wf_put_u32(out, count);
    for (uint32_t i = 0; i < schedule->phase_count; i++)
        if (step->phases >> i & 1) wf_put_text(out, schedule->phases[i]->name);
}

static weft_status stepped(weft_world *world, const wf_step *step, weft_status status) {
    wf_journal *journal = active(world);
    if (!journal) return status;
    wf_output *out = begin_entry(journal);
    if (journal->systems != systems_version(world)) put_system_names(journal);
    const wf_message_list *arrived = world->bus->arrived;
    uint32_t counts[WF_ARRIVAL_LISTS];
    for (uint32_t i = 0; i < WF_ARRIVAL_LISTS; i++)
        counts[i] = describe_messages(&journal->encoder, &arrived[i]);
    bool by_tick = counts[WF_TICK_INPUTS] > 0;
    wf_block_begin(out, WF_BLOCK_STEP);
    wf_put_u64(out, world->clock.step);
    wf_put_bytes(out, &step->dt, sizeof step->dt);
    wf_put_u32(out, (status != WEFT_OK ? WF_STEP_FAILED : 0) |
                        (step->single_tick ? WF_STEP_TICK : 0) |
                        (by_tick ? WF_STEP_TICK_INPUTS : 0));
    if (step->single_tick) put_phases(out, step);
    for (uint32_t i = 0; i < (by_tick ? WF_ARRIVAL_LISTS : WF_TICK_INPUTS); i++) {
        wf_put_u32(out, counts[i]);
        wf_message message;
        for (size_t at = 0; wf_message_list_next(&arrived[i], &at, &message);)
            put_message(&journal->encoder, &message);
    }
    wf_block_end(out);
    if (world->clock.step % journal->hash_every == 0) put_hash(journal);
    weft_status written = end_entry(journal);
    return status != WEFT_OK ? status : written;
}

static weft_status switched(weft_world *world, const char *system, bool enabled) {
    wf_journal *journal = active(world);
    if (!journal) return WEFT_OK;
    wf_output *out = begin_entry(journal);
    wf_block_begin(out, WF_BLOCK_SWITCH);
    wf_put_text(out, system);
    wf_put_u32(out, enabled);
    wf_block_end(out);
    return end_entry(journal);
}

static weft_status sending(weft_world *world, const wf_message *message) {
    wf_journal *journal = active(world);
    if (!journal) return WEFT_OK;
    wf_output *out = begin_entry(journal);
    wf_describe_channel(&journal->encoder, message->channel);
    wf_block_begin(out, WF_BLOCK_SEND);
    put_message(&journal->encoder, message);
    wf_block_end(out);
    return end_entry(journal);
}

weft_status wf_journal_line(weft_world *world, const char *line, size_t length) {
    wf_journal *journal = active(world);
    if (!journal || !wf_allows(world, WF_NEED_IDLE)) return WEFT_OK;
    wf_output *out = begin_entry(journal);
    wf_block_begin(out, WF_BLOCK_LINE);
    wf_put_u64(out, length);
    wf_put_bytes(out, line, length);
    wf_block_end(out);
    return end_entry(journal);
}

weft_status wf_journal_state(weft_world *world) {
    wf_journal *journal = active(world);
    if (!journal) return WEFT_OK;
    begin_entry(journal);
    put_state(journal);
    return end_entry(journal);
}

static uint32_t mark_place(const wf_journal *journal, weft_snapshot snapshot) {
    uint32_t at = 0;
    while (at < journal->marks.count && journal->marks.items[at].snapshot != snapshot.id) at++;
    return at;
}

void wf_journal_taken(weft_world *world, weft_snapshot snapshot) {
    wf_journal *journal = active(world);
    if (!journal) return;
    uint32_t at = mark_place(journal, snapshot);
    mark fresh = {snapshot.id, journal->end, journal->systems};
    if (at < journal->marks.count)
        journal->marks.items[at] = fresh;
    else
        journal->marks_lost |= !WF_VEC_ADD(&world->allocator, &journal->marks, fresh);
}

void wf_journal_forget(weft_world *world, weft_snapshot snapshot) {
    wf_journal *journal = active(world);
    uint32_t at = journal ? mark_place(journal, snapshot) : 0;
    if (journal && at < journal->marks.count) WF_VEC_ERASE(&journal->marks, at);
}

// Bytes that have gone to a writer or a pipe cannot be taken back, so an entry disowns them.
static void cut(wf_journal *journal, wf_place place) {
    wf_output *out = &journal->encoder.out;
    if (out->status != WEFT_OK || place.offset == journal->end.offset) return;
    for (uint32_t i = 0; i < journal->marks.count; i++)
        journal->marks.items[i].abandoned |= journal->marks.items[i].place.offset > place.offset;
    wf_encoder_forget(&journal->encoder);
    if (wf_output_cut(out, place)) {
        journal->end = place;
        return;
    }
    wf_block_begin(out, WF_BLOCK_BACK);
    wf_put_u64(out, place.offset);
    wf_block_end(out);
}

// A snapshot that is older than the journal, or from a future that was cut off, is not on the
// journal's path, so its whole state goes in.
weft_status wf_journal_restored(weft_world *world, weft_snapshot snapshot) {
    wf_journal *journal = active(world);
    if (!journal) return WEFT_OK;
    begin_entry(journal);
    uint32_t at = mark_place(journal, snapshot);
    bool known = at < journal->marks.count;
    if (known && !journal->marks.items[at].abandoned) {
        mark taken = journal->marks.items[at];
        cut(journal, taken.place);
        journal->systems = taken.systems;
        if (journal->last_state < taken.place.offset) return end_entry(journal);
    } else if (!known && !journal->marks_lost) {
        cut(journal, journal->start);
    }
    put_state(journal);
    WF_TRY(end_entry(journal));
    wf_journal_taken(world, snapshot);
    return WEFT_OK;
}

static weft_status close_journal(weft_world *world, wf_journal *journal) {
    weft_status status = wf_output_close(&journal->encoder.out);
    WF_VEC_FREE(&world->allocator, &journal->marks);
    wf_free(&world->allocator, journal, sizeof *journal);
    world->recorder = NULL;
    return status;
}

weft_status weft_record_start(weft_world *world, const weft_record_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    if (world->recorder)
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s: the world is already being recorded: call weft_record_stop first",
                       __func__);
    WF_TRY(wf_check_state(world, __func__));
    wf_journal *journal = wf_alloc(&world->allocator, sizeof *journal);
    if (!journal) return wf_no_memory(world, "starting a journal");
    wf_output *out = &journal->encoder.out;
    weft_status status = wf_output_open(out, world, &desc->to, WF_FILE_JOURNAL, __func__);
    if (status != WEFT_OK) {
        (void)close_journal(world, journal);
        return status;
    }
    journal->recorder = (wf_recorder){stepped, switched, sending};
    journal->encoder.version = desc->to.version;
    journal->hash_every = desc->hash_every ? desc->hash_every : DEFAULT_HASH_EVERY;
    journal->start = wf_output_place(out);
    put_state(journal);
    (void)wf_output_publish(out);
    if (end_entry(journal) != WEFT_OK) return close_journal(world, journal);
    world->recorder = &journal->recorder;
    return WEFT_OK;
}

weft_status weft_record_state(weft_world *world) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    if (active(world)) WF_TRY(wf_check_state(world, __func__));
    return wf_journal_state(world);
}

weft_status wf_journal_stop(weft_world *world) {
    wf_journal *journal = active(world);
    if (journal) {
        wf_output *out = begin_entry(journal);
        put_hash(journal);
        wf_block_begin(out, WF_BLOCK_STOP);
        wf_block_end(out);
        if (end_entry(journal) == WEFT_OK) (void)wf_output_publish(out);
    }
    return world->recorder ? close_journal(world, (wf_journal *)world->recorder) : WEFT_OK;
}

weft_status weft_record_stop(weft_world *world) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    if (world->recorder) return wf_journal_stop(world);
    return wf_fail(world, WEFT_ERROR_STATE, "%s: the world is not being recorded", __func__);
}
