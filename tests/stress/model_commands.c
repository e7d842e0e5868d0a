// Stretches of commands, from the rows of parallel systems or for the world's own stream.
//
// A fence is a command that involves more than its own entity: a hierarchy change, a prefab copy, a
// post, or a value with hooks, heap memory or an observer. Playback may take the commands between
// fences in any way that has the same result, so a stretch has none of them, a few, or many.
#include "stress/model.h"

#include <stdlib.h>

typedef struct stretch {
    uint32_t fence_odds; // one command in this many may be a fence; zero for none
    uint32_t run_odds;   // the same for starting a run
    bool posts;
    name previous; // the last command's entity

    // A run is one change made to many entities of a group, which that may empty.
    change like;
    names targets;
    uint32_t done;
} stretch;

static stretch begin_stretch(model *m, uint32_t length, bool posts) {
    bool fenced = m->fences && (length < 64 || roll(m, 3));
    return (stretch){.fence_odds = fenced ? 1 + roll(m, 1 + length / 8) : 0,
                     .run_odds = length >= 64 && roll(m, 2) ? 1 + roll(m, length / 4) : 0,
                     .posts = posts};
}

static change pick_post(model *m) {
    change what = {POST, pick_entity(m, true), .count = roll(m, CHANNELS)};
    what.values[0].first.seed = roll(m, 1000);
    what.values[0].first.ref = pick_entity(m, true);
    what.step = roll(m, 3) ? 0 : m->state.step + roll(m, 5);
    return what;
}

static void start_run(model *m, stretch *s) {
    static const verb verbs[] = {ADD, ADD, SET, SET, REMOVE, REMOVE, REMOVE, DESTROY};
    const group *from = &m->state.groups.at[roll(m, m->state.groups.count)];
    uint32_t count = from->rows.count, one_in = roll(m, 2) ? 1 : 2 + roll(m, 3), way = roll(m, 3);
    s->targets.count = s->done = 0;
    for (uint32_t i = 0; i < count; i++)
        if (roll(m, one_in) == 0) PUSH(s->targets, from->rows.at[way == 1 ? count - 1 - i : i]);
    for (uint32_t i = s->targets.count; way == 2 && i > 1; i--) {
        name *other = &s->targets.at[roll(m, i)], last = s->targets.at[i - 1];
        s->targets.at[i - 1] = *other;
        *other = last;
    }
    s->like = (change){verbs[roll(m, sizeof verbs / sizeof *verbs)]};
    uint32_t has = m->state.beings.at[from->rows.at[0]]->has;
    kind of = pick_kind(m, s->like.verb == REMOVE ? has : ~has);
    s->like.values[0].kind = of == KINDS ? pick_kind(m, UINT32_MAX) : of;
}

static change continue_run(model *m, stretch *s) {
    change what = s->like;
    what.entity = s->targets.at[s->done++];
    if (what.verb == SET) what.values[0] = pick_value(m, what.values[0].kind);
    if (s->done == s->targets.count && what.verb != DESTROY && roll(m, 2)) {
        s->like.verb = what.verb == REMOVE ? ADD : REMOVE; // which refills the group
        s->done = 0;
    }
    return what;
}

static change pick_single(model *m, stretch *s) {
    if (s->posts && (m->fences || !m->state.listening) && roll(m, m->fences ? 8 : 512) == 0)
        return pick_post(m);
    change what = pick_change(m, true);
    if (what.verb != SPAWN && what.verb != ENABLE && s->previous && roll(m, 4) == 0)
        what.entity = s->previous;
    s->previous = what.verb == SPAWN ? what.first : what.entity;
    return what;
}

static change pick_command(model *m, stretch *s) {
    uint32_t palette = m->palette, observed = m->state.watching == UNWATCHED ? 0 : OBSERVED;
    uint32_t unfenced = palette & ~(BUFFERS | HOOKED | observed);
    bool fences = m->fences;
    m->fences = s->fence_odds > 0 && roll(m, s->fence_odds) == 0;
    if (!m->fences && unfenced) m->palette = unfenced;
    if (s->done == s->targets.count && s->run_odds > 0 && m->state.groups.count > 0 &&
        roll(m, s->run_odds) == 0)
        start_run(m, s);
    change what = !m->fences && s->done < s->targets.count ? continue_run(m, s) : pick_single(m, s);
    m->palette = palette;
    m->fences = fences;
    return what;
}

static uint32_t pick_length(model *m) {
    return roll(m, m->longest_stretch >> roll(m, 4));
}

void defer_stretch(model *m) {
    uint32_t length = pick_length(m);
    stretch s = begin_stretch(m, length, false);
    while (length-- > 0) {
        change what = pick_command(m, &s);
        OK(record(m, weft_world_commands(m->world), &what));
        note_waiting(m, &what);
    }
    free(s.targets.at);
}

// Batches run in any order, so a row's commands use only the handles that the row has made itself,
// and those that were in `provisional` before its system started.
static void plan_speaker(model *m, stretch *s, speaker it, names *made) {
    uint32_t inherited = m->provisional.count;
    if (!m->state.beings.at[s->previous]) s->previous = 0;
    it.first = m->waiting.count;
    for (uint32_t i = 0; i < it.count; i++) {
        change what = pick_command(m, s);
        note_waiting(m, &what);
        if (what.verb == SPAWN) it.spawned = what.first;
    }
    for (uint32_t i = inherited; i < m->provisional.count; i++) PUSH(*made, m->provisional.at[i]);
    m->provisional.count = inherited;
    m->state.beings.at[it.who]->speaker[it.source] = m->speakers.count;
    PUSH(m->speakers, it);
}

// Commands are played in the order of the systems, and then of the rows that recorded them.
static void plan_source(model *m, uint32_t source, const shape *terms, names *made) {
    names rows = list_matches(m, terms);
    uint32_t length = pick_length(m), most = 2U << roll(m, m->longest_stretch < 64 ? 2 : 8);
    uint32_t speakers = 1 + 2 * length / most;
    stretch s = begin_stretch(m, length, true);
    for (uint32_t i = 0; i < rows.count; i++)
        if (roll(m, rows.count) < speakers)
            plan_speaker(m, &s, (speaker){rows.at[i], source, 1 + roll(m, most)}, made);
    free(s.targets.at);
    free(rows.at);
}

void plan_commands(model *m) {
    static const shape all = {.count = 2,
                              .clauses = {{PREFAB, WEFT_TERM_WITH, WEFT_TERM_OPTIONAL},
                                          {DISABLED, WEFT_TERM_WITH, WEFT_TERM_OPTIONAL}}};
    names made = {0};
    for (uint32_t source = 0; source < WORKER; source++) {
        for (uint32_t i = 0; source == FOLLOWER && i < made.count; i++)
            PUSH(m->provisional, made.at[i]);
        m->recorders[source].active = roll(m, 2);
        if (m->recorders[source].active) plan_source(m, source, &all, &made);
    }
    m->provisional.count = 0;
    plan_source(m, WORKER, m->active, &made);
    free(m->provisional.at);
    m->provisional = made;
}

const speaker *speaker_of(const model *m, uint32_t source, weft_entity entity) {
    name who;
    const being *it = being_of(m, entity, &who);
    CHECK(it);
    if (it->speaker[source] >= m->speakers.count) return NULL;
    const speaker *found = &m->speakers.at[it->speaker[source]];
    return found->who == who && found->source == source ? found : NULL;
}

void record_planned(model *m, uint32_t source, weft_batch *batch, uint32_t first_channel) {
    for (uint32_t row = 0; row < batch->count; row++) {
        const speaker *it = speaker_of(m, source, batch->entities[row]);
        for (uint32_t i = 0; it && i < it->count; i++) {
            const change *what = &m->waiting.at[it->first + i];
            if (what->verb == POST)
                post_in_batch(m, batch, first_channel + what->count, what);
            else
                OK(record(m, batch->commands, what));
        }
    }
}

static bool is_recording(weft_batch *batch) {
    const recorder *it = batch->user;
    return it->model->active && it->active;
}

static void record_rows(weft_batch *batch) {
    const recorder *it = batch->user;
    record_planned(it->model, (uint32_t)(it - it->model->recorders), batch, 0);
}

void add_recorders(model *m) {
    static const char *const titles[] = {"first recorder", "second recorder", "follower"};
    weft_system systems[WORKER];
    for (uint32_t source = 0; source < WORKER; source++) {
        m->recorders[source].model = m;
        weft_system_desc desc = {titles[source],
                                 {WEFT_POST(m->channels[HITS]), WEFT_POST(m->channels[NEWS]),
                                  WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB)),
                                  WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))},
                                 .each = record_rows,
                                 .user = &m->recorders[source],
                                 .condition = is_recording,
                                 .batch_rows = roll(m, 2) ? 1 + roll(m, 300) : 0};
        for (uint32_t i = 0; source == FOLLOWER && i < source; i++) desc.after[i] = systems[i];
        systems[source] = weft_system_add(m->world, &desc);
        CHECK(systems[source].id);
    }
}
