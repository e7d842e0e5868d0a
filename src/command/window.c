// Cutting streams into windows and stretches, and deciding whether a window pays.
//
// Planning does more work in all than direct playback, so it pays only where commands are dear or
// threads are many. Unless they are so many that it pays for any commands, the first few commands
// of a playback are played directly, and timed.
#include "command/window.h"

#include "command/handle_sites.h"
#include "command/plan.h"
#include "core/spread.h"
#include "jobs/os/clock.h"

enum {
    // A plan of the largest window touches about 8 MB, which stays in a shared cache.
    MOST_EFFECTS = 1 << 16,
    // A window must have this many effects, and as many as take LEAST_WINDOW_NS to play directly.
    LEAST_EFFECTS = 48,
    LEAST_WINDOW_NS = 40000,
    LEAST_EAGER_EFFECTS = 16,
    LEAST_STRETCH_NS = 4000,
    MOST_STRETCH = 2048, // effects, which then stay in a core's own cache
    STRETCHES_PER_THREAD = 4,
    // Commands that are timed: an eighth of a playback up to USUAL_TIMED, then a 64th.
    LEAST_TIMED = 24,
    USUAL_TIMED = 128,
    MOST_TIMED = 512,
    LEAST_PAUSE = 256, // commands played directly after a window that did not pay
    // Estimates for each command: what planning adds, and the two of its passes that are here.
    PLAN_NS = 30,
    READ_NS = 20,
    SORT_NS = 8,
    // What direct playback takes for one of a run of like commands, and for one that misses caches.
    CHEAP_COMMAND_NS = 10,
    DEAR_COMMAND_NS = 200,
    LOOPS_NS = 25000, // waking threads, and joining them six times
};

static bool is_eager(const weft_world *world) {
    return world->mode == WEFT_MODE_EAGER;
}

static void time_directly(wf_pace *pace, size_t commands) {
    pace->timed = pace->direct = commands * pace->command_bytes;
    pace->began_ns = wj_now_ns();
}

static size_t commands_to_time(size_t commands) {
    size_t few = WF_MIN(WF_MAX(commands / 8, LEAST_TIMED), USUAL_TIMED);
    return WF_MIN(WF_MAX(commands / 64, few), MOST_TIMED);
}

// How many threads to plan for. 1 if direct playback would be as fast.
static uint32_t threads_that_pay(const weft_world *world, const wf_pace *pace,
                                 uint64_t command_ns) {
    uint64_t commands = WF_MIN(pace->left / pace->command_bytes, MOST_EFFECTS);
    uint64_t planned_ns = commands * (command_ns + PLAN_NS);
    uint32_t threads = wf_spread_threads(world, planned_ns);
    bool pays = planned_ns / threads + LOOPS_NS < commands * command_ns;
    return pays || is_eager(world) ? threads : 1;
}

wf_pace wf_pace_begin(const weft_world *world, const wf_stream *first) {
    wf_pace pace = {0};
    size_t commands = 0;
    for (const wf_stream *stream = first; stream; stream = stream->next) {
        pace.left += stream->used;
        commands += stream->used > 0 ? stream->commands : 0;
    }
    pace.command_bytes = pace.left / WF_MAX(commands, 1);
    if (is_eager(world)) return pace;
    if (commands < LEAST_TIMED + LEAST_EFFECTS ||
        wf_spread_threads(world, commands * DEAR_COMMAND_NS) == 1)
        pace.direct = SIZE_MAX;
    else if (threads_that_pay(world, &pace, CHEAP_COMMAND_NS) > 1)
        pace.command_ns = DEAR_COMMAND_NS;
    else
        time_directly(&pace, commands_to_time(commands));
    return pace;
}

void wf_plan_spread(wf_plan *plan, uint32_t items, uint32_t effect_ns, weft_range_fn *run) {
    // Every pass asks for as many threads, so that none is put to sleep only to be woken again.
    uint64_t ns =
        WF_MAX((uint64_t)plan->end * effect_ns, (uint64_t)plan->threads * WF_THREAD_WORK_NS);
    if (items > 0) wf_spread(plan->world, items, ns, run, plan);
}

// The index of the first mark past a byte. Mark `count` is the stream's end.
static uint32_t mark_after(const wf_stream *stream, size_t byte) {
    uint32_t low = 0, high = stream->marks.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (stream->marks.items[middle].byte <= byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static wf_mark mark_at(const wf_stream *stream, uint32_t index) {
    return index < stream->marks.count ? stream->marks.items[index]
                                       : (wf_mark){stream->used, stream->commands, stream->spawned};
}

// Lists a stream's sections from where it has got to up to `stop`, or until the window is full.
static bool list_stream(wf_plan *plan, wf_stream *stream, size_t stop, uint32_t window) {
    uint32_t index = mark_after(stream, stream->played), sequence = stream->real.count;
    wf_mark from = index > 0 ? mark_at(stream, index - 1) : (wf_mark){0};
    for (size_t begin = stream->played; begin < stop && plan->end < window; index++) {
        wf_mark to = mark_at(stream, index);
        uint64_t commands = to.commands - from.commands;
        uint64_t most =
            commands + WF_MIN(to.spawned - from.spawned, commands * WF_MOST_PLANNED_COPIES);
        wf_section section = {stream, begin, WF_MIN(to.byte, stop), sequence, plan->end};
        if (most > MOST_EFFECTS || !WF_VEC_ADD(&plan->world->allocator, &plan->sections, section))
            return false;
        plan->end += (uint32_t)most;
        begin = to.byte;
        sequence = to.spawned;
        from = to;
    }
    return true;
}

// A post that has a listener ends the window. For now, `end` and `first_effect` are upper bounds.
static bool list_sections(wf_plan *plan, const wf_post_player *player, wf_stream *stream) {
    plan->sections.count = plan->end = 0;
    for (; stream && plan->end < plan->window; stream = stream->next) {
        size_t fence = wf_posts_next_fence(player, &stream->posts);
        if (!list_stream(plan, stream, WF_MIN(fence, stream->used), plan->window)) return false;
        if (fence != SIZE_MAX) break;
    }
    return true;
}

static bool reserve_arrays(wf_plan *plan, size_t stretches) {
    size_t effects = plan->end, size = 0;
    // In the order of their alignments.
    const size_t sizes[] = {stretches * sizeof(wf_stretch), WF_MOST_BUCKETS * sizeof(wf_bucket),
                            effects * sizeof(wf_effect),    2 * effects * sizeof(wf_event_list),
                            effects * sizeof(wf_life),      effects * sizeof(wf_key),
                            2 * effects * sizeof(wf_event), 4 * effects * sizeof(uint32_t),
                            6 * effects * sizeof(uint32_t)};
    for (uint32_t i = 0; i < WF_COUNT(sizes); i++) size += wf_round_up(sizes[i], sizeof(uint64_t));
    if (!wf_bytes_reserve(&plan->world->allocator, &plan->arrays, size, WF_LINE, 0)) return false;
    void *starts[WF_COUNT(sizes)];
    size = 0;
    for (uint32_t i = 0; i < WF_COUNT(sizes); size += wf_round_up(sizes[i++], sizeof(uint64_t)))
        starts[i] = plan->arrays.data + size;
    plan->stretches = starts[0];
    plan->buckets = starts[1];
    plan->effects = starts[2];
    plan->lists = starts[3];
    plan->lives = starts[4];
    plan->keys = starts[5];
    plan->events = starts[6];
    plan->tables = starts[7];
    plan->indices = starts[8];
    return true;
}

static bool cut_stretches(wf_plan *plan) {
    uint32_t length = plan->end / (STRETCHES_PER_THREAD * plan->threads);
    uint32_t least = is_eager(plan->world) ? 1 : LEAST_STRETCH_NS / plan->command_ns + 1;
    length = WF_MIN(WF_MAX(length, least), MOST_STRETCH);
    if (!reserve_arrays(plan, WF_MIN(plan->end / length + 1, plan->sections.count))) return false;
    plan->stretch_count = 0;
    for (uint32_t i = 0; i < plan->sections.count;) {
        wf_stretch *stretch = &plan->stretches[plan->stretch_count++];
        stretch->first_section = i;
        stretch->first_effect = plan->sections.items[i].first_effect;
        do {
            stretch->end_effect =
                ++i < plan->sections.count ? plan->sections.items[i].first_effect : plan->end;
        } while (i < plan->sections.count && stretch->end_effect - stretch->first_effect < length);
        stretch->end_section = i;
    }
    plan->bucket_count = WF_MIN(plan->stretch_count, WF_MOST_BUCKETS);
    return true;
}

static bool holds(const wf_section *section, const wf_command *command) {
    uintptr_t offset = (uintptr_t)command - (uintptr_t)section->stream->bytes.data;
    return offset >= section->begin && offset < section->end;
}

// A buffer or a list of links that could not grow is not a fence, since it moves no row.
static void report_failure(const wf_plan *plan, wf_post_player *player) {
    const wf_stretch *failed = plan->stretches;
    for (const wf_stretch *stretch = failed; stretch < plan->stretches + plan->stretch_count;
         stretch++)
        if (stretch->failed < failed->failed) failed = stretch;
    bool of_link = failed->failed == WF_NO_EFFECT;
    const wf_command *command = of_link ? plan->failed_link : plan->effects[failed->failed].command;
    if (!command) return;
    const wf_section *section = plan->sections.items;
    while (!holds(section, command)) section++;
    if (player->scope) player->scope->system = section->stream->system;
    if (of_link)
        wf_no_memory(plan->world, "making a link");
    else
        wf_cell_failed(plan->world, wf_store_of(plan->world)->components.items[command->subject],
                       failed->failure);
    if (player->scope) player->scope->system = plan->sections.items->stream->system;
}

// Moves each stream on past what has been played, and returns how many bytes that is in all.
static size_t advance_streams(const wf_plan *plan) {
    size_t total = 0;
    for (uint32_t i = 0; i < plan->sections.count; i++) {
        const wf_section *section = &plan->sections.items[i];
        wf_stream *stream = section->stream;
        bool fenced = plan->fence && holds(section, plan->fence);
        stream->played = fenced ? (size_t)((char *)plan->fence - stream->bytes.data) : section->end;
        total += stream->played - section->begin;
        if (fenced) break;
    }
    return total;
}

static void update_sites(const wf_plan *plan) {
    for (uint32_t i = 0; i < plan->sections.count; i++) {
        const wf_section *section = &plan->sections.items[i];
        wf_stream *stream = section->stream;
        if (i == 0 || section[-1].stream != stream)
            wf_sites_update(plan->world, stream, section->sequence,
                            stream->real.count - section->sequence);
    }
}

static uint32_t count_effects(const wf_plan *plan) {
    uint32_t count = 0;
    for (const wf_stretch *stretch = plan->stretches;
         stretch < plan->stretches + plan->stretch_count; stretch++)
        count += stretch->end_effect - stretch->first_effect;
    return count;
}

// Returns the bytes played: none if a fence came too soon, or if there is not the memory.
static size_t play_window(wf_plan *plan, wf_post_player *player, wf_stream *stream) {
    weft_world *world = plan->world;
    uint32_t least =
        is_eager(world) ? 1 : WF_MAX(LEAST_WINDOW_NS / plan->command_ns, LEAST_EFFECTS);
    if (!list_sections(plan, player, stream) || plan->end < least || !cut_stretches(plan)) return 0;
    wf_plan_spread(plan, plan->stretch_count, READ_NS, wf_plan_read);
    wf_plan_chain(plan);
    // What is read past a fence is wasted, so the window follows the distance between fences.
    uint32_t effects = count_effects(plan);
    plan->window = plan->fence ? 2 * effects : 4 * plan->window;
    plan->window =
        WF_MIN(WF_MAX(plan->window, WF_MAX(2 * least, LEAST_EAGER_EFFECTS)), MOST_EFFECTS);
    size_t played = 0;
    if (effects >= least) {
        wf_plan_spread(plan, plan->stretch_count, SORT_NS, wf_plan_sort);
        if (wf_plan_apply(plan)) {
            report_failure(plan, player);
            played = advance_streams(plan);
            update_sites(plan);
        }
    }
    while (plan->made.count > 0) wf_group_unpin(world, plan->made.items[--plan->made.count]);
    wf_outgrown_free(world);
    return played;
}

static wf_plan *plan_of(weft_world *world) {
    wf_own_commands *own = world->commands;
    if (!own->plan && (own->plan = wf_alloc(&world->allocator, sizeof *own->plan)))
        *own->plan = (wf_plan){world, .window = MOST_EFFECTS};
    return own->plan;
}

static void choose(wf_post_player *player, wf_pace *pace, wf_stream *stream) {
    weft_world *world = player->world;
    if (pace->timed > 0)
        pace->command_ns = (wj_now_ns() - pace->began_ns) * pace->command_bytes / pace->timed;
    pace->timed = 0;
    uint32_t threads = threads_that_pay(world, pace, pace->command_ns);
    wf_plan *plan = threads > 1 && !wf_handles_need_order(world) ? plan_of(world) : NULL;
    size_t played = 0;
    if (plan) {
        plan->threads = threads;
        plan->command_ns = (uint32_t)WF_MIN(WF_MAX(pace->command_ns, 1), LEAST_WINDOW_NS);
        played = play_window(plan, player, stream);
    }
    pace->left -= WF_MIN(played, pace->left);
    if (played > 0) {
        pace->pause = 0;
        pace->direct = plan->fence ? 1 : 0; // which plays the one command that starts there
    } else if (is_eager(world)) {
        pace->direct = pace->pause++ / LEAST_EAGER_EFFECTS * pace->command_bytes + 1;
    } else {
        pace->pause = WF_MIN(WF_MAX(4 * pace->pause, LEAST_PAUSE), MOST_EFFECTS);
        time_directly(pace, pace->pause);
    }
}

size_t wf_window_play(wf_post_player *player, wf_pace *pace, wf_stream *stream, size_t stop) {
    assert(stream->played < stop && stop <= stream->used);
    if (pace->direct == 0) {
        choose(player, pace, stream);
        return 0;
    }
    size_t bytes = WF_MIN(pace->direct, stop - stream->played);
    pace->direct -= bytes;
    pace->left -= WF_MIN(bytes, pace->left);
    return bytes;
}

void wf_window_free(weft_world *world) {
    wf_plan *plan = world->commands->plan;
    if (!plan) return;
    WF_VEC_FREE(&world->allocator, &plan->sections);
    WF_VEC_FREE(&world->allocator, &plan->made);
    wf_bytes_free(&world->allocator, &plan->arrays);
    wf_bytes_free(&world->allocator, &plan->group_arrays);
    wf_free(&world->allocator, plan, sizeof *plan);
    world->commands->plan = NULL;
}
