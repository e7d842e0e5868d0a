// Keeping a list of matches up to date with the store's groups.
#include "query/matches.h"

static void extent_add(wf_extent *to, wf_extent more) {
    to->batches += more.batches;
    to->rows += more.rows;
}

static uint32_t lowest_bit(uint32_t value) {
    return value & -value;
}

wf_extent wf_matches_before(const wf_matches *matches, uint32_t match) {
    assert(match <= matches->list.count);
    wf_extent sum = {0};
    for (; match > 0; match -= lowest_bit(match)) extent_add(&sum, matches->sums.items[match - 1]);
    return sum;
}

// Makes the sum that ends with a match, from those before it.
static void make_sum(wf_matches *matches, uint32_t match) {
    wf_extent sum = matches->list.items[match].extent;
    for (uint32_t length = 1; length < lowest_bit(match + 1); length *= 2)
        extent_add(&sum, matches->sums.items[match - length]);
    matches->sums.items[match] = sum;
}

uint32_t wf_matches_find(const wf_matches *matches, uint64_t serial) {
    uint32_t low = 0, high = matches->list.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (matches->list.items[middle].serial < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void wf_entry_jump(const wf_matches *matches, wf_entry *entry, uint32_t ordinal) {
    uint32_t count = matches->list.count, match = 0;
    wf_extent before = {0};
    assert(count > 0);
    for (uint32_t step = 1U << (31 - __builtin_clz(count)); step > 0; step /= 2) {
        if (match + step > count) continue;
        wf_extent sum = matches->sums.items[match + step - 1];
        if (before.batches + sum.batches > ordinal) continue;
        extent_add(&before, sum);
        match += step;
    }
    entry->next_match = match;
    entry->end = before;
}

void wf_entry_jump_to_group(const wf_matches *matches, wf_entry *entry, uint64_t serial) {
    entry->next_match = wf_matches_find(matches, serial);
    entry->end = wf_matches_before(matches, entry->next_match);
}

// Reads the match's group again. The result is the change in its extent, which may wrap.
static wf_extent measure(wf_matches *matches, wf_match *match) {
    wf_extent old = match->extent, now = {0};
    wf_group *group = match->group;
    matches->visited++;
    if (group->serial == match->serial) {
        uint32_t rows = group->rows, step = matches->batch_rows;
        assert(rows > 0);
        now = (wf_extent){wf_group_chunk_count(group), rows};
        if (step)
            now.batches = rows / WEFT_CHUNK_ROWS * ((WEFT_CHUNK_ROWS + step - 1) / step) +
                          (rows % WEFT_CHUNK_ROWS + step - 1) / step;
        match->first_chunk = group->chunks.items[0];
        wf_group_watch(group);
    } else {
        matches->gaps++;
    }
    match->extent = now;
    wf_extent change = {now.batches - old.batches, now.rows - old.rows};
    extent_add(&matches->total, change);
    return change;
}

static void close_gaps(wf_matches *matches) {
    size_t size = matches->note_size;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < matches->list.count; i++) {
        if (matches->list.items[i].extent.rows == 0) continue;
        if (kept != i) {
            memcpy(matches->notes.items + kept * size, matches->notes.items + i * size, size);
            matches->list.items[kept] = matches->list.items[i];
        }
        make_sum(matches, kept++);
    }
    matches->list.count = kept;
    matches->gaps = 0;
}

static void measure_all(wf_matches *matches) {
    for (uint32_t i = 0; i < matches->list.count; i++)
        if (matches->list.items[i].extent.rows > 0) measure(matches, &matches->list.items[i]);
    close_gaps(matches);
}

static void measure_logged(wf_matches *matches, const wf_group_log *log) {
    uint32_t count = matches->list.count;
    for (uint64_t at = matches->log_read; at < log->count; at++) {
        uint64_t serial = log->serials[at & log->mask];
        uint32_t index = wf_matches_find(matches, serial);
        wf_match *match = &matches->list.items[index];
        if (index == count || match->serial != serial || match->extent.rows == 0) continue;
        wf_extent change = measure(matches, match);
        for (uint32_t end = index + 1; end <= count; end += lowest_bit(end))
            extent_add(&matches->sums.items[end - 1], change);
    }
    if (matches->gaps > count / 2) close_gaps(matches);
}

static bool append(const weft_world *world, wf_matches *matches, wf_group *group,
                   const uint8_t *note) {
    uint32_t index = matches->list.count;
    size_t at = (size_t)index * matches->note_size;
    if (!WF_VEC_RESERVE(&world->allocator, &matches->notes, at + matches->note_size + 1) ||
        !WF_VEC_RESERVE(&world->allocator, &matches->sums, (size_t)index + 1) ||
        !WF_VEC_ADD(&world->allocator, &matches->list, (wf_match){group, NULL, group->serial}))
        return false;
    memcpy(matches->notes.items + at, note, matches->note_size);
    measure(matches, &matches->list.items[index]);
    make_sum(matches, index);
    return true;
}

// The groups that are new to the list are those at the end of the order.
static bool add_new(const weft_world *world, wf_matches *matches, wf_match_fn *test,
                    const void *owner) {
    wf_group *first = NULL;
    for (wf_group *group = wf_store_of(world)->last_group;
         group && group->serial > matches->seen_serial; group = group->previous)
        first = group;
    for (wf_group *group = first; group; group = group->next) {
        uint8_t note[WEFT_MAX_TERMS];
        matches->visited++;
        if (test(owner, group, note) && !append(world, matches, group, note)) return false;
        matches->seen_serial = group->serial;
    }
    matches->seen_serial = wf_store_of(world)->order_serial;
    return true;
}

bool wf_matches_update(const weft_world *world, wf_matches *matches, wf_match_fn *test,
                       const void *owner) {
    const wf_store *store = wf_store_of(world);
    const wf_group_log *log = &store->group_log;
    assert(matches->note_size <= WEFT_MAX_TERMS && matches->batch_rows < WEFT_CHUNK_ROWS);
    if (matches->order_resets != store->order_resets) wf_matches_clear(matches);
    matches->order_resets = store->order_resets;
    uint64_t behind = log->count - matches->log_read;
    if (behind > matches->list.count || (behind > 0 && !wf_group_log_has(log, matches->log_read)))
        measure_all(matches);
    else if (behind > 0)
        measure_logged(matches, log);
    matches->log_read = log->count;
    if (matches->seen_serial != store->order_serial && !add_new(world, matches, test, owner))
        return false;
    matches->layout_version = world->layout_version;
    return true;
}

void wf_matches_clear(wf_matches *matches) {
    matches->list.count = matches->gaps = 0;
    matches->total = (wf_extent){0};
    matches->layout_version = matches->seen_serial = 0;
}

void wf_matches_free(const weft_world *world, wf_matches *matches) {
    wf_matches_clear(matches);
    WF_VEC_FREE(&world->allocator, &matches->list);
    WF_VEC_FREE(&world->allocator, &matches->notes);
    WF_VEC_FREE(&world->allocator, &matches->sums);
}
