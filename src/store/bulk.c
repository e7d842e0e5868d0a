// Changing many entities at once. Full chunks change group without their rows being copied.
//
//   from  [ full ][ full ][ rest ]           to  [ x ][ full ][ full ][ y rest ]
//   to    [ x ][ y ]                   ->
//
// `plan` pins each destination, reserves its rows, makes a target for each full chunk and copies
// the values that are not trivial. Any of that may fail. `commit` cannot.
#include "store/change.h"
#include "store/links/link.h"
#include "store/rows_leave.h"

/// What becomes of one selection.
typedef struct route {
    wf_group *to; // pinned; NULL if the rows are left alone, the same group if they are rewritten
    const wf_copy_plan *plan;
    uint32_t full; // chunks that pass whole
} route;

typedef struct bulk {
    weft_world *world;
    const wf_selection *selections;
    uint32_t count;
    const wf_value *value;
    wf_put put;
    bool removing;
    route *routes;
    wf_chunk **targets;
    uint32_t target_count;
    weft_entity *changed; // those that gain or lose the component, if observers need the list
    size_t changed_count;
    char *cells; // copies of a value that is not trivial, made beforehand and used from the end
    size_t cell_count;
} bulk;

static weft_status plan_route(bulk *job, const wf_selection *selection, route *out) {
    weft_world *world = job->world;
    const wf_component *component = job->value->component;
    wf_group *from = selection->group;
    wf_archetype *archetype = from->archetype;
    out->plan = archetype->plan;
    if (wf_archetype_has(archetype, component->index) == job->removing) {
        const wf_edge *edge;
        WF_TRY(wf_edge_get(world, archetype, component->index, &edge));
        archetype = edge->to;
        out->plan = &edge->plan;
    } else if (job->removing || job->put == WF_PUT_KEEP) {
        return WEFT_OK;
    }
    WF_TRY(wf_group_pin_like(world, archetype, from, job->value, &out->to));
    wf_group *to = out->to;
    if (to == from) return WEFT_OK;
    uint32_t full = selection->entities ? 0 : from->rows / WEFT_CHUNK_ROWS;
    to->incoming += selection->count - full * WEFT_CHUNK_ROWS;
    bool reserved = wf_group_reserve(world, to, to->incoming);
    for (; reserved && out->full < full; out->full++) {
        wf_chunk *target = wf_chunk_create_target(world, to, from->archetype);
        if (!target) return wf_no_room(world, "moving entities");
        job->targets[job->target_count++] = target;
    }
    return reserved ? WEFT_OK : wf_no_room(world, "moving entities");
}

static weft_status plan(bulk *job) {
    weft_world *world = job->world;
    const wf_component *component = job->value->component;
    size_t written = 0;
    for (uint32_t i = 0; i < job->count; i++) {
        WF_TRY(plan_route(job, &job->selections[i], &job->routes[i]));
        if (job->routes[i].to) written += job->selections[i].count;
    }
    // Several selections may share a destination, whose list must take all their chunks.
    for (uint32_t i = 0; i < job->count; i++)
        if (job->routes[i].to) job->routes[i].to->incoming = 0;
    for (uint32_t i = 0; i < job->count; i++) {
        wf_group *to = job->routes[i].to;
        if (!to) continue;
        to->incoming += job->routes[i].full;
        if (!WF_VEC_RESERVE(&world->allocator, &to->chunks, to->chunks.count + to->incoming))
            return wf_no_memory(world, "moving entities");
    }
    if (job->removing || component->cell_size == 0) return WEFT_OK;
    // Even a trivial value is copied aside, since it may lie in one of the rows that move.
    for (size_t count = component->trivial ? 1 : written; job->cell_count < count;
         job->cell_count++) {
        weft_status status =
            wf_cell_make(world, component, job->cells + job->cell_count * component->cell_size,
                         job->value->data, job->value->size);
        if (status != WEFT_OK) return wf_cell_failed(world, component, status);
    }
    return WEFT_OK;
}

typedef void rows_fn(bulk *job, wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count);

static void visit_rows(bulk *job, const wf_selection *selection, rows_fn *visit) {
    const wf_group *group = selection->group;
    uint32_t slot = wf_slot_of(group->archetype, job->value->component->index);
    for (uint32_t i = 0; selection->entities && i < selection->count; i++) {
        wf_row at = wf_row_of_live(job->world, selection->entities[i]);
        visit(job, at.chunk, slot, at.row, 1);
    }
    for (uint32_t i = 0; !selection->entities && i < wf_group_chunk_count(group); i++)
        visit(job, group->chunks.items[i], slot, 0, group->chunks.items[i]->count);
}

static void observe_loss(bulk *job, wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count) {
    wf_observe(job->world, chunk, slot, row, count, false);
}

static void note_change(bulk *job, wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count) {
    (void)slot;
    memcpy(job->changed + job->changed_count, chunk->entities + row, count * sizeof(weft_entity));
    job->changed_count += count;
}

static void destroy_values(bulk *job, wf_chunk *chunk, uint32_t slot, uint32_t row,
                           uint32_t count) {
    const wf_component *component = job->value->component;
    if (component->owns) wf_cells_destroy(job->world, component, wf_cell(chunk, slot, row), count);
}

static void write_values(bulk *job, wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count) {
    const wf_component *component = job->value->component;
    if (job->removing || component->cell_size == 0) return;
    size_t stride = component->trivial ? 0 : component->cell_size;
    if (stride > 0) job->cell_count -= count;
    wf_column_fill(chunk, slot, row, count, job->cells + job->cell_count * stride, stride);
}

static void rewrite(bulk *job, wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count) {
    destroy_values(job, chunk, slot, row, count);
    write_values(job, chunk, slot, row, count);
    if (job->value->component->kind != WEFT_KIND_SHARED)
        wf_column_touch(job->world, &chunk->columns[slot]);
    wf_note_write(job->value->component);
}

static void move_group(bulk *job, wf_group *from, const route *way, wf_chunk *const *targets) {
    wf_group *to = way->to;
    uint32_t slot = wf_slot_of(to->archetype, job->value->component->index);
    if (way->full > 0) wf_group_pass_chunks(job->world, from, to, targets, way->full);
    for (uint32_t i = 0; i < way->full; i++)
        write_values(job, targets[i], slot, 0, WEFT_CHUNK_ROWS);
    uint32_t row = to->rows;
    wf_group_pass_rows(job->world, from, to);
    for (uint32_t length; row < to->rows; row += length) {
        length = wf_run_length(row, to->rows);
        write_values(job, wf_group_chunk(to, row), slot, row % WEFT_CHUNK_ROWS, length);
    }
}

// Moves the first of the entities, and as many more as one run can take. Returns how many.
static uint32_t move_some(weft_world *world, const weft_entity *entities, uint32_t count,
                          const route *way) {
    wf_row first = wf_row_of_live(world, *entities);
    wf_chunk *to = wf_group_open_chunk(way->to);
    if (!to) {
        wf_row_move(world, first, way->to, way->plan);
        return 1;
    }
    wf_leaving run;
    wf_leaving_begin(&run, first.chunk->group);
    wf_way *out = wf_leaving_way(&run, to);
    uint32_t done = 0;
    while (done < WF_MIN(count, run.most) && wf_leave(world, &run, done, out, entities[done]))
        done++;
    wf_leaving_end(world, &run, done);
    return done;
}

static void move_listed(bulk *job, const wf_selection *selection, const route *way) {
    wf_group *to = way->to;
    uint32_t slot = wf_slot_of(to->archetype, job->value->component->index);
    for (uint32_t done = 0, length; done < selection->count; done += length) {
        wf_row at = wf_group_row(to, to->rows);
        length = move_some(job->world, selection->entities + done, selection->count - done, way);
        write_values(job, at.chunk, slot, at.row, length);
    }
}

static void observe_changed(const bulk *job) {
    weft_world *world = job->world;
    const wf_component *component = job->value->component;
    for (size_t i = 0; !job->removing && i < job->changed_count; i++) {
        wf_row at = wf_row_of_live(world, job->changed[i]);
        wf_observe(world, at.chunk, wf_slot_of(at.chunk->archetype, component->index), at.row, 1,
                   true);
    }
    if (wf_makes_templates(world, component))
        wf_observe_prefab_tags(world, job->changed, job->changed_count, !job->removing);
}

static void commit(bulk *job) {
    const wf_component *component = job->value->component;
    // Rows that stay are rewritten before any others arrive among them.
    for (uint32_t i = 0; i < job->count; i++) {
        const wf_selection *selection = &job->selections[i];
        const wf_group *to = job->routes[i].to;
        if (to == selection->group)
            visit_rows(job, selection, rewrite);
        else if (to && job->removing && component->on_remove)
            visit_rows(job, selection, observe_loss);
        if (to && job->changed && to->archetype != selection->group->archetype)
            visit_rows(job, selection, note_change);
    }
    wf_chunk *const *targets = job->targets;
    for (uint32_t i = 0; i < job->count; i++) {
        const wf_selection *selection = &job->selections[i];
        const route *way = &job->routes[i];
        if (!way->to || way->to == selection->group) continue;
        if (job->removing && component->owns) visit_rows(job, selection, destroy_values);
        if (selection->entities)
            move_listed(job, selection, way);
        else
            move_group(job, selection->group, way, targets);
        targets += way->full;
    }
    if (job->changed) observe_changed(job);
}

static weft_status run(bulk *job) {
    assert(job->world->lock == WF_OPEN && !job->value->component->managed);
    weft_world *world = job->world;
    const wf_component *component = job->value->component;
    size_t rows = 0;
    for (uint32_t i = 0; i < job->count; i++) rows += job->selections[i].count;
    bool observed = job->removing ? wf_makes_templates(world, component) : component->on_add;
    size_t targets_at = job->count * sizeof(route);
    size_t changed_at =
        wf_round_up(targets_at + rows / WEFT_CHUNK_ROWS * sizeof(wf_chunk *), sizeof(weft_entity));
    size_t cells_at = wf_round_up(changed_at + (observed ? rows * sizeof(weft_entity) : 0),
                                  component->cell_align);
    uint64_t cells = job->removing ? 0 : component->trivial ? 1 : rows;
    if (!wf_bytes_reserve(&world->allocator, &world->scratch,
                          cells_at + cells * component->cell_size, component->cell_align, 0))
        return wf_no_memory(world, "changing entities");
    char *scratch = world->scratch.data;
    job->routes = memset(scratch, 0, targets_at);
    job->targets = (wf_chunk **)(scratch + targets_at);
    job->changed = observed ? (weft_entity *)(scratch + changed_at) : NULL;
    job->cells = scratch + cells_at;

    weft_status status = plan(job);
    if (status == WEFT_OK) {
        commit(job);
    } else {
        while (job->target_count > 0) wf_chunk_free(world, job->targets[--job->target_count]);
        wf_cells_destroy(world, component, job->cells, (uint32_t)job->cell_count);
    }
    for (uint32_t i = 0; i < job->count; i++) wf_group_release(world, job->routes[i].to);
    return status;
}

weft_status wf_bulk_put(weft_world *world, const wf_selection *selections, uint32_t count,
                        const wf_value *value, wf_put put) {
    return run(&(bulk){world, selections, count, value, put});
}

weft_status wf_bulk_remove(weft_world *world, const wf_selection *selections, uint32_t count,
                           wf_component *component) {
    return run(&(bulk){world, selections, count, &(wf_value){component}, .removing = true});
}

void wf_bulk_destroy(weft_world *world, const wf_selection *selections, uint32_t count) {
    for (uint32_t k = 0; k < count; k++) {
        const wf_selection *selection = &selections[k];
        for (uint32_t i = 0; selection->entities && i < selection->count; i++) {
            wf_row at = wf_row_of(world, selection->entities[i]); // it may have gone with a parent
            if (at.chunk) wf_entity_destroy(world, at);
        }
        if (selection->entities) continue;
        wf_group *group = selection->group;
        assert(!group->archetype->in_hierarchy && selection->count == group->rows);
        uint32_t chunks = wf_group_chunk_count(group);
        for (uint32_t i = 0; i < chunks; i++)
            wf_observe_rows(world, group->chunks.items[i], 0, group->chunks.items[i]->count, false);
        for (uint32_t row = 0; wf_store_of(world)->links.count > 0 && row < group->rows; row++)
            wf_links_forget(world, wf_group_chunk(group, row)->entities[row % WEFT_CHUNK_ROWS]);
        while (chunks-- > 0) {
            wf_chunk *chunk = group->chunks.items[chunks];
            wf_values_destroy(world, chunk, 0, chunk->count);
            wf_table_release_chunk(world, chunk);
        }
        wf_group_truncate(world, group, 0);
    }
}
