// Making a group's arrivals and departures at once, from several threads.
//
// Every relaxed atomic here is of memory that no thread reads for its value until the parallel loop
// has been joined, or of bits that only the calling thread changes. The join orders them.
#include "store/rows_reorder.h"

enum { FILL_AHEAD = 4 }; // rows between asking for a gap and copying into it

bool wf_reorder_reserve(weft_world *world, wf_reorder *reorder) {
    wf_group *group = reorder->group;
    assert(group->pins > 0 && reorder->departures <= group->rows + reorder->arrivals);
    reorder->before = group->rows;
    reorder->after = group->rows + reorder->arrivals - reorder->departures;
    reorder->base = group->rows - WF_MIN(group->rows, reorder->departures);
    // The arrivals that are not parked take all the new rows, so the parked ones fit behind those.
    return wf_group_reserve(world, group, reorder->arrivals);
}

void wf_reorder_open(weft_world *world, wf_reorder *reorder, uint32_t *indices) {
    size_t length = wf_reorder_length(reorder);
    reorder->rows = indices;
    reorder->names = indices + length;
    reorder->built = indices + 2 * length;
    // New chunks need their ids before records can name them.
    if (reorder->after > reorder->before)
        wf_group_extend(world, reorder->group, reorder->after - reorder->before);
}

void wf_reorder_begin(wf_reorder *reorder) {
    uint32_t base = reorder->base, *rows = reorder->rows, *names = reorder->names;
    for (uint32_t i = 0, count = reorder->before - base; i < count; i++)
        rows[i] = names[i] = base + i;
    reorder->count = reorder->lowest = reorder->highest = reorder->before;
}

void wf_reorder_end(const weft_world *world, wf_reorder *reorder) {
    assert(reorder->count == reorder->after && reorder->lowest < reorder->highest);
    // Each row between the two was the group's last at some time.
    for (uint32_t i = reorder->lowest / WEFT_CHUNK_ROWS; i * WEFT_CHUNK_ROWS < reorder->highest;
         i++)
        wf_chunk_touch(world, reorder->group->chunks.items[i]);
    uint32_t before = reorder->before, parked = WF_MAX(before, reorder->after);
    const uint32_t *rows = reorder->rows + (before - reorder->base);
    uint32_t *built = reorder->built;
    for (uint32_t k = 0, count = reorder->arrivals; k < count; k++) {
        built[k] = rows[k] < before ? parked : rows[k];
        parked += rows[k] < before;
    }
    assert(parked <= reorder->group->room);
}

// Storing only what differs keeps a line that many threads reach from going back and forth.
WF_INLINE void store_shared(uint64_t *to, uint64_t value) {
    if (__atomic_load_n(to, __ATOMIC_RELAXED) != value)
        __atomic_store_n(to, value, __ATOMIC_RELAXED);
}

WF_INLINE void point_record(const weft_world *world, weft_entity entity, wf_row at) {
    wf_page *pages = wf_store_of(world)->table.pages.items;
    wf_page_record(pages, entity)->location = wf_location(at.chunk, at.row);
    store_shared(&pages[(uint32_t)entity.id / WF_PAGE_RECORDS].stamp, world->epoch);
}

wf_row wf_reorder_place(const weft_world *world, const wf_reorder *reorder, uint32_t arrival,
                        weft_entity entity) {
    uint32_t row = reorder->built[arrival];
    assert(arrival < reorder->arrivals && row != WF_DEPARTED);
    wf_row at = wf_group_row(reorder->group, row);
    at.chunk->entities[at.row] = entity;
    if (row < reorder->after) point_record(world, entity, at);
    return at;
}

void wf_row_enable_shared(const wf_column *column, uint32_t row, bool enabled) {
    if (wf_row_enabled(column, row) != enabled)
        __atomic_fetch_xor(&column->off[row / 64], 1ULL << (row % 64), __ATOMIC_RELAXED);
}

void wf_column_touch_shared(const weft_world *world, wf_column *column) {
    store_shared(&column->change, world->clock.change);
    store_shared(&column->stamp, world->epoch);
}

// Cells of two rows never overlap, so a last piece may cover bytes that an earlier one has.
WF_INLINE void copy_cell(char *restrict to, const char *restrict from, size_t size) {
    if (size - 8 <= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size - 17 < 48) {
        for (size_t at = 0; at + 16 < size; at += 16) memcpy(to + at, from + at, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size - 4 < 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size < 4) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    } else {
        memcpy(to, from, size);
    }
}

static void copy_lanes_and_bits(wf_row to, wf_row from, const wf_copy_plan *plan) {
    for (uint32_t i = plan->whole; i < plan->count; i++) {
        wf_copy_step step = wf_copy_plan_steps(plan)[i];
        if (!step.to) continue;
        const wf_column *source = wf_column_at(from.chunk, step.from);
        const wf_column *target = wf_column_at(to.chunk, step.to);
        if (i >= plan->split) {
            wf_row_enable_shared(target, to.row, wf_row_enabled(source, from.row));
            continue;
        }
        const wf_component *component = wf_step_component(from.chunk->archetype, step);
        for (uint32_t k = 0; k < component->lanes.count; k++) {
            size_t offset = component->lanes.items[k].offset, size = component->lanes.items[k].size;
            copy_cell(target->data + offset * to.chunk->lane_rows + size * to.row,
                      source->data + offset * from.chunk->lane_rows + size * from.row, size);
        }
    }
}

void wf_row_copy(wf_row to, wf_row from, const wf_copy_plan *plan) {
    for (const wf_copy_step *step = wf_copy_plan_steps(plan), *end = step + plan->whole; step < end;
         step++) {
        size_t size = step->size;
        if (step->to)
            copy_cell(wf_column_at(to.chunk, step->to)->data + size * to.row,
                      wf_column_at(from.chunk, step->from)->data + size * from.row, size);
    }
    if (plan->whole < plan->count) copy_lanes_and_bits(to, from, plan);
}

static void move_within(const weft_world *world, const wf_group *group, uint32_t to_row,
                        uint32_t from_row) {
    wf_row to = wf_group_row(group, to_row), from = wf_group_row(group, from_row);
    weft_entity entity = to.chunk->entities[to.row] = from.chunk->entities[from.row];
    point_record(world, entity, to);
    wf_row_copy(to, from, group->archetype->plan);
}

// Whether the row that started at `row` is still in the group, and so must be read from there.
WF_INLINE bool is_awaited(const wf_reorder *reorder, uint32_t row) {
    return row >= reorder->base && reorder->rows[row - reorder->base] != WF_DEPARTED;
}

// A filler only ever goes to the gap of a row that has left the group, so no filler waits for
// another. An arrival may end where a filler started, and then follows it on the same thread.
void wf_reorder_fill(const weft_world *world, const wf_reorder *reorder, uint32_t begin,
                     uint32_t end) {
    const wf_group *group = reorder->group;
    uint32_t base = reorder->base, before = reorder->before;
    assert(end <= wf_reorder_length(reorder));
    for (uint32_t i = begin; i < end; i++) {
        if (i + FILL_AHEAD < end && reorder->rows[i + FILL_AHEAD] < before)
            wf_row_prefetch(wf_group_row(group, reorder->rows[i + FILL_AHEAD]));
        uint32_t name = base + i, row = reorder->rows[i];
        if (row >= before || row == name) continue;
        if (name >= before) {
            if (!is_awaited(reorder, row))
                move_within(world, group, row, reorder->built[name - before]);
            continue;
        }
        assert(row < name && !is_awaited(reorder, row));
        move_within(world, group, row, name);
        if (name < reorder->after)
            move_within(world, group, name, reorder->built[reorder->names[i] - before]);
    }
}

void wf_reorder_close(weft_world *world, const wf_reorder *reorder) {
    wf_group *group = reorder->group;
    // Parked rows have left their bits past the last row.
    uint32_t end = reorder->before + reorder->arrivals;
    for (uint32_t row = group->rows; row < end; row += wf_run_length(row, end))
        wf_chunk_clear_bits(wf_group_chunk(group, row), row % WEFT_CHUNK_ROWS);
    wf_group_truncate(world, group, reorder->after);
}
