// The second pass: linking the effects on each entity, and finding where the window ends.
//
// Most entities have one command, and for those a bucket looks only at keys. A bucket stops at an
// effect that lacks its group. The stepping thread then makes the earliest such group, so that
// archetypes come about just as they would in serial playback, and the buckets go on.
#include "command/plan.h"

enum {
    CHAIN_NS = 5,
    // A window that needs more new groups than this ends there. Making them is serial anyway.
    MOST_NEW_GROUPS = 64,
};

// The tables lie in the order of their buckets, so each can tell where its own starts.
static void open_table(const wf_plan *plan, uint32_t index) {
    uint32_t before = 0, count = 0;
    for (const wf_stretch *stretch = plan->stretches;
         stretch < plan->stretches + plan->stretch_count; stretch++) {
        before += stretch->starts[index] - stretch->first_effect;
        count += stretch->starts[index + 1] - stretch->starts[index];
    }
    wf_bucket *bucket = &plan->buckets[index];
    bucket->table = plan->tables + 4 * (size_t)before;
    bucket->mask = wf_table_length(2 * count) - 1;
    bucket->key = plan->stretches->starts[index];
    if (count > 0) memset(bucket->table, 0, (bucket->mask + 1) * sizeof *bucket->table);
}

// The entry that holds the entity's last key, or else the empty one for its first.
WF_INLINE uint32_t *find_entry(const wf_plan *plan, const wf_bucket *bucket, wf_key key) {
    for (uint32_t at = key.hash;; at++) {
        uint32_t *entry = &bucket->table[at & bucket->mask];
        if (WF_LIKELY(!*entry)) return entry;
        wf_key other = plan->keys[*entry - 1];
        if (other.hash == key.hash &&
            plan->effects[other.effect].entity.id == plan->effects[key.effect].entity.id)
            return entry;
    }
}

static void follow(const wf_plan *plan, uint32_t earlier, uint32_t later) {
    wf_effect *previous = &plan->effects[earlier], *effect = &plan->effects[later];
    effect->dooms |= previous->dooms;
    wf_effect_decide(plan->world, effect, previous->to);
    // A handle whose entity may be yet to come is a fence, so none comes before its spawn.
    assert(effect->command->op != WF_OP_SPAWN);
    previous->next = later;
    effect->first = false;
    effect->entered = previous->to != previous->from ? earlier : previous->entered;
    effect->row = previous->row;
}

// False if the bucket must stop at this key.
WF_INLINE bool take_key(const wf_plan *plan, const wf_bucket *bucket, uint32_t index) {
    wf_key key = plan->keys[index];
    uint32_t *entry = find_entry(plan, bucket, key);
    if (*entry || key.unsettled) {
        wf_effect *effect = &plan->effects[key.effect];
        if (effect->outcome == WF_IS_FENCE && !*entry) return false;
        if (*entry)
            follow(plan, plan->keys[*entry - 1].effect, key.effect);
        else if (effect->outcome == WF_LACKS_GROUP)
            wf_effect_decide(plan->world, effect, effect->from);
        if (effect->outcome == WF_LACKS_GROUP || effect->outcome == WF_IS_FENCE) return false;
    }
    *entry = index + 1;
    return true;
}

static void run_bucket(const wf_plan *plan, uint32_t index) {
    wf_bucket *bucket = &plan->buckets[index];
    if (!bucket->table) open_table(plan, index);
    for (uint32_t key = bucket->key;; key = plan->stretches[bucket->stretch].starts[index]) {
        for (uint32_t end = plan->stretches[bucket->stretch].starts[index + 1]; key < end; key++) {
            if (WF_LIKELY(take_key(plan, bucket, key))) continue;
            bucket->key = key;
            bucket->stop = plan->keys[key].effect;
            return;
        }
        if (++bucket->stretch == plan->stretch_count) break;
    }
    bucket->stop = WF_NO_EFFECT;
}

static bool may_go_on(const wf_plan *plan, const wf_bucket *bucket) {
    return !bucket->table ||
           (bucket->stop != WF_NO_EFFECT && plan->effects[bucket->stop].outcome != WF_IS_FENCE);
}

static void run_buckets(uint32_t begin, uint32_t end, void *user) {
    const wf_plan *plan = user;
    for (uint32_t i = begin; i < end; i++)
        if (may_go_on(plan, &plan->buckets[i])) run_bucket(plan, i);
}

static uint32_t first_stop(const wf_plan *plan) {
    uint32_t stop = WF_NO_EFFECT;
    for (uint32_t i = 0; i < plan->bucket_count; i++) stop = WF_MIN(stop, plan->buckets[i].stop);
    return stop;
}

// Leaves out the stretches after the first that met a fence as it was read.
static void end_at_read_fence(wf_plan *plan) {
    uint32_t last = 0;
    while (last + 1 < plan->stretch_count && !plan->stretches[last].fence) last++;
    plan->stretch_count = last + 1;
    plan->end = plan->stretches[last].end_effect;
    plan->fence = plan->stretches[last].fence;
}

void wf_plan_chain(wf_plan *plan) {
    end_at_read_fence(plan);
    memset(plan->buckets, 0, plan->bucket_count * sizeof *plan->buckets);
    uint32_t stop;
    for (uint32_t made = 0;; made++) {
        wf_plan_spread(plan, plan->bucket_count, CHAIN_NS, run_buckets);
        stop = first_stop(plan);
        if (stop == WF_NO_EFFECT) return;
        wf_effect *effect = &plan->effects[stop];
        if (effect->outcome == WF_LACKS_GROUP && made < MOST_NEW_GROUPS)
            wf_effect_make_group(plan, effect);
        if (effect->outcome == WF_LACKS_GROUP || effect->outcome == WF_IS_FENCE) break;
    }
    // Only a spawn's first copy can stop a bucket first, so no command is cut in two.
    assert(plan->effects[stop].copy == 0);
    while (plan->stretches[plan->stretch_count - 1].first_effect > stop) plan->stretch_count--;
    plan->stretches[plan->stretch_count - 1].end_effect = plan->end = stop;
    plan->fence = plan->effects[stop].command;
}
