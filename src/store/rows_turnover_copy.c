// The work on one turnover's rows, which runs beside that on others. See rows_turnover.h.
#include "store/rows_turnover.h"

/// Row `from_rows[i]` of one chunk goes to row `to_rows[i]` of another, or of the same.
typedef struct row_pairs {
    wf_chunk *to, *from;
    const uint16_t *to_rows, *from_rows;
    uint32_t count;
} row_pairs;

WF_INLINE void copy_sized(const row_pairs *pairs, char *to, const char *from, size_t from_stride,
                          size_t size) {
    const uint16_t *to_rows = pairs->to_rows, *from_rows = pairs->from_rows;
    for (uint32_t i = 0, count = pairs->count; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): both lists are so long
        memcpy(to + size * to_rows[i], from + from_stride * from_rows[i], size);
}

static void copy_cells(const row_pairs *pairs, char *to, const char *from, size_t from_stride,
                       size_t size) {
    switch (size) {
    case 1: copy_sized(pairs, to, from, from_stride, 1); break;
    case 2: copy_sized(pairs, to, from, from_stride, 2); break;
    case 4: copy_sized(pairs, to, from, from_stride, 4); break;
    case 8: copy_sized(pairs, to, from, from_stride, 8); break;
    case 12: copy_sized(pairs, to, from, from_stride, 12); break;
    case 16: copy_sized(pairs, to, from, from_stride, 16); break;
    case 24: copy_sized(pairs, to, from, from_stride, 24); break;
    case 32: copy_sized(pairs, to, from, from_stride, 32); break;
    default: copy_sized(pairs, to, from, from_stride, size);
    }
}

// Fills a column from whole structs, which `from_rows` index.
static void copy_structs(const row_pairs *pairs, uint32_t slot, const char *from, size_t stride) {
    const wf_slot *of = &pairs->to->archetype->slots[slot];
    if (!of->split) copy_cells(pairs, pairs->to->columns[slot].data, from, stride, of->size);
    for (uint32_t i = 0; of->split && i < of->component->lanes.count; i++) {
        wf_lane lane = of->component->lanes.items[i];
        copy_cells(pairs, wf_lane_at(pairs->to, slot, lane, 0), from + lane.offset, stride,
                   lane.size);
    }
}

static void copy_column(const row_pairs *pairs, uint32_t slot, uint32_t from_slot) {
    const wf_slot *of = &pairs->to->archetype->slots[slot];
    if (!of->split) copy_structs(pairs, slot, pairs->from->columns[from_slot].data, of->size);
    for (uint32_t i = 0; of->split && i < of->component->lanes.count; i++) {
        wf_lane lane = of->component->lanes.items[i];
        copy_cells(pairs, wf_lane_at(pairs->to, slot, lane, 0),
                   wf_lane_at(pairs->from, from_slot, lane, 0), lane.size, lane.size);
    }
}

// Turnovers that append to one chunk share words of bits. Each has its own bits, so no order is
// needed.
static void copy_bits(const row_pairs *pairs, uint32_t slot, uint32_t from_slot) {
    const wf_column *to = &pairs->to->columns[slot];
    for (uint32_t i = 0; i < pairs->count; i++) {
        uint32_t row = pairs->to_rows[i];
        bool enabled = from_slot == WF_NO_SLOT ||
                       wf_row_enabled(&pairs->from->columns[from_slot], pairs->from_rows[i]);
        if (enabled != wf_row_enabled(to, row))
            __atomic_fetch_xor(&to->off[row / 64], 1ULL << row % 64, __ATOMIC_RELAXED);
    }
}

// All threads store the same stamp, which nothing reads until they are joined.
WF_INLINE wf_record *edit_record(wf_page *pages, uint64_t epoch, weft_entity entity) {
    uint64_t *stamp = &pages[(uint32_t)entity.id / WF_PAGE_RECORDS].stamp;
    if (WF_UNLIKELY(__atomic_load_n(stamp, __ATOMIC_RELAXED) != epoch))
        __atomic_store_n(stamp, epoch, __ATOMIC_RELAXED);
    return wf_page_record(pages, entity);
}

// Stores that miss the cache wait in line, where prefetches overlap.
static void prefetch_records(const wf_page *pages, const weft_entity *entities,
                             const uint16_t *rows, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch(wf_page_record(pages, entities[rows[i]]), 1);
}

// Fetches whole plain columns, if so many of their rows are about to be touched.
static void prefetch_columns(const wf_chunk *chunk, uint32_t touched) {
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++) {
        size_t bytes = (size_t)chunk->archetype->slots[slot].size * chunk->count;
        for (size_t at = 0; bytes <= (size_t)touched * WF_LINE && at < bytes; at += WF_LINE)
            __builtin_prefetch(chunk->columns[slot].data + at, 1);
    }
}

/// Some of a litter's newborn, from number `first` on, which go to one chunk.
typedef void newborn_fn(const wf_turnover_plan *plan, const wf_litter *litter, uint32_t first,
                        const row_pairs *pairs);

static void count_up(uint16_t *rows, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) rows[i] = (uint16_t)(first + i);
}

// `taken` lists the rows that are reused.
static void visit_newborn(const wf_turnover_plan *plan, const wf_turnover *turnover,
                          const uint16_t *taken, newborn_fn *visit) {
    uint16_t appended[WEFT_CHUNK_ROWS], same[WEFT_CHUNK_ROWS];
    for (const wf_litter *litter = turnover->first_litter; litter; litter = litter->next) {
        const uint16_t *parents = (const uint16_t *)((const char *)litter + litter->parents);
        for (uint32_t i = 0; !litter->parents && i < WF_MIN(litter->count, WEFT_CHUNK_ROWS); i++)
            same[i] = (uint16_t)litter->source.row;
        for (uint32_t done = 0; done < litter->count;) {
            row_pairs pairs = {turnover->chunk, litter->source.chunk, taken,
                               litter->parents ? parents + done : same, litter->reused};
            if (done >= litter->reused) {
                uint32_t row = litter->first_row + done - litter->reused;
                pairs.to = wf_group_chunk(litter->group, row);
                pairs.to_rows = appended;
                pairs.count = wf_run_length(row, row + litter->count - done);
                count_up(appended, row % WEFT_CHUNK_ROWS, pairs.count);
            }
            visit(plan, litter, done, &pairs);
            done += pairs.count;
        }
        taken += litter->reused;
    }
}

// NULL if the caller wrote no values of the component.
static const char *given_values(const wf_litter *litter, const wf_component *component) {
    const char *start = (const char *)litter;
    const wf_litter_column *columns = (const wf_litter_column *)(start + litter->columns);
    for (uint32_t i = 0; i < litter->column_count; i++)
        if (columns[i].component == component) return start + columns[i].offset;
    return NULL;
}

static void write_newborn(const wf_turnover_plan *plan, const wf_litter *litter, uint32_t first,
                          const row_pairs *pairs) {
    (void)plan;
    uint16_t in_order[WEFT_CHUNK_ROWS];
    row_pairs from_given = {pairs->to, NULL, pairs->to_rows, in_order, pairs->count};
    if (litter->column_count > 0) count_up(in_order, 0, pairs->count);
    const wf_archetype *archetype = pairs->to->archetype;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_slot *of = &archetype->slots[slot];
        uint32_t source = pairs->from ? wf_slot_of(pairs->from->archetype, of->index) : WF_NO_SLOT;
        if (of->enableable) copy_bits(pairs, slot, source);
        if (of->size == 0) continue;
        const char *given = given_values(litter, of->component);
        size_t size = of->component->type.size;
        if (given)
            copy_structs(&from_given, slot, given + first * size, size);
        else if (source != WF_NO_SLOT)
            copy_column(pairs, slot, source);
        else
            copy_structs(pairs, slot, of->component->defaults, 0);
    }
}

// Moves the first `reused` of the rows that may be reused from `dead` to `taken`.
static void choose_rows(wf_turnover *turnover) {
    for (uint32_t word = 0, left = turnover->reused; word < WF_MASK_WORDS; word++) {
        uint64_t bits = left > 0 ? turnover->dead[word] & ~turnover->parents[word] : 0;
        uint32_t count = wf_count_bits(bits);
        for (; count > left; count--) bits ^= 1ULL << (63 - __builtin_clzll(bits));
        left -= count;
        turnover->taken[word] = bits;
        turnover->dead[word] ^= bits;
    }
}

void wf_turnover_bear(const wf_turnover_plan *plan, wf_turnover *turnover) {
    weft_world *world = plan->world;
    wf_chunk *chunk = turnover->chunk;
    uint16_t rows[WEFT_CHUNK_ROWS];
    if (chunk && chunk->archetype->owns)
        for (uint32_t i = 0, count = wf_list_rows(turnover->dead, rows); i < count; i++)
            wf_values_destroy(world, chunk, rows[i], 1);
    if (!turnover->first_litter) return;
    choose_rows(turnover);
    uint32_t count = wf_list_rows(turnover->taken, rows);
    assert(count == turnover->reused && (chunk || count == 0));
    wf_page *pages = wf_store_of(world)->table.pages.items;
    uint64_t epoch = world->epoch;
    if (chunk) prefetch_records(pages, chunk->entities, rows, count);
    if (chunk) prefetch_columns(chunk, count + turnover->first_litter->count);
    visit_newborn(plan, turnover, rows, write_newborn);
    for (uint32_t i = 0; i < count; i++) {
        weft_entity *entity = &chunk->entities[rows[i]];
        assert(entity->id >> 32 < UINT32_MAX);
        entity->id += 2ULL << 32; // a death and a birth
        edit_record(pages, epoch, *entity)->generation = (uint32_t)(entity->id >> 32);
    }
    if (count > 0) wf_chunk_touch(world, chunk);
}

static void point_at_copy(void *field, uint32_t row, void *user) {
    (void)row;
    const weft_entity *source_and_copy = user;
    if (memcmp(field, source_and_copy, sizeof(weft_entity)) == 0)
        memcpy(field, source_and_copy + 1, sizeof(weft_entity));
}

static void name_newborn(const wf_turnover_plan *plan, const wf_litter *litter, uint32_t first,
                         const row_pairs *pairs) {
    const wf_archetype *archetype = pairs->to->archetype;
    for (uint32_t i = 0; plan->lists_born && i < pairs->count; i++)
        plan->born.items[litter->first_born + first + i] = pairs->to->entities[pairs->to_rows[i]];
    for (uint32_t slot = 0; pairs->from && slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (component->type.entity_offsets.count == 0 || given_values(litter, component)) continue;
        for (uint32_t i = 0; i < pairs->count; i++) {
            weft_entity both[2] = {pairs->from->entities[pairs->from_rows[i]],
                                   pairs->to->entities[pairs->to_rows[i]]};
            wf_column_refs(pairs->to, slot, pairs->to_rows[i], 1, point_at_copy, both);
        }
    }
}

void wf_turnover_name(const wf_turnover_plan *plan, const wf_turnover *turnover) {
    if (!turnover->first_litter) return;
    uint16_t rows[WEFT_CHUNK_ROWS];
    wf_list_rows(turnover->taken, rows);
    visit_newborn(plan, turnover, rows, name_newborn);
}

// Lists up to `most` of a chunk's live rows, after passing over some. Returns how many.
static uint32_t list_fillers(const wf_turnover_plan *plan, const wf_chunk *chunk, uint32_t passed,
                             uint32_t most, uint16_t *rows) {
    const wf_turnover *own = wf_turnover_of(plan, chunk);
    uint32_t count = 0;
    for (uint32_t first = 0; first < chunk->count && count < most; first += 64) {
        uint64_t live = own ? ~own->dead[first / 64] : UINT64_MAX;
        if (chunk->count - first < 64) live &= (1ULL << (chunk->count - first)) - 1;
        uint32_t here = passed > 0 ? wf_count_bits(live) : 64;
        if (passed >= here) {
            passed -= here;
            continue;
        }
        for (; passed > 0; passed--) live &= live - 1;
        for (; live && count < most; live &= live - 1)
            rows[count++] = (uint16_t)(first + (uint32_t)__builtin_ctzll(live));
    }
    return count;
}

static void move_rows(weft_world *world, const row_pairs *pairs) {
    wf_page *pages = wf_store_of(world)->table.pages.items;
    uint64_t epoch = world->epoch;
    weft_entity *to = pairs->to->entities, *from = pairs->from->entities;
    prefetch_records(pages, from, pairs->from_rows, pairs->count);
    uint32_t first_location = wf_location(pairs->to, 0);
    for (uint32_t i = 0, count = pairs->count; i < count; i++) {
        weft_entity entity = to[pairs->to_rows[i]] = from[pairs->from_rows[i]];
        edit_record(pages, epoch, entity)->location = first_location + pairs->to_rows[i];
    }
    const wf_archetype *archetype = pairs->to->archetype;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        if (archetype->slots[slot].size > 0) copy_column(pairs, slot, slot);
        if (archetype->slots[slot].enableable) copy_bits(pairs, slot, slot);
    }
}

void wf_turnover_close(const wf_turnover_plan *plan, wf_turnover *turnover) {
    weft_world *world = plan->world;
    wf_chunk *chunk = turnover->chunk;
    wf_page *pages = wf_store_of(world)->table.pages.items;
    uint64_t epoch = world->epoch;
    uint16_t gaps[WEFT_CHUNK_ROWS], fillers[WEFT_CHUNK_ROWS];
    uint32_t count = wf_list_rows(turnover->dead, gaps), next = 0;
    assert(count == turnover->deaths);
    uint32_t *freed = plan->freed.items, top = plan->freed.count - 1 - turnover->freed_before;
    prefetch_records(pages, chunk->entities, gaps, count);
    prefetch_columns(chunk, 2 * turnover->fills);
    for (uint32_t i = count; i-- > 0;) {
        weft_entity entity = chunk->entities[gaps[i]];
        assert(entity.id >> 32 < UINT32_MAX);
        *edit_record(pages, epoch, entity) = (wf_record){(uint32_t)(entity.id >> 32) + 1, next};
        next = freed[top - i] = (uint32_t)entity.id;
        if (i == count - 1) turnover->last_freed = next;
    }
    turnover->first_freed = next;
    wf_chunk_touch(world, chunk);
    uint32_t place = turnover->filler_chunk, passed = turnover->passed;
    for (uint32_t done = 0; done < turnover->fills; place++, passed = 0) {
        wf_chunk *from = chunk->group->chunks.items[place];
        uint32_t found = list_fillers(plan, from, passed, turnover->fills - done, fillers);
        move_rows(world, &(row_pairs){chunk, from, gaps + done, fillers, found});
        done += found;
    }
}
