// Creating entities: from values, or as copies of a prefab's subtree.
//
// Each node of the subtree becomes one run of rows, with a row for each copy. Without a prefab
// there is one node, which copies nothing.
//
//   prefab       3 copies                         1. reserve  rows, ids and scratch: may fail
//   tank         tanks' group  [ .. t0 t1 t2 ]    2. build    values in the reserved rows: may fail
//    '- gun      guns' group   [ .. g0 g1 g2 ]    3. commit   ids; a field of t1 that named `gun`
//                                   '- first_row              names g1
#include "store/recipe.h"
#include "store/spawning.h"

typedef wf_spawn_node node;
typedef wf_spawning spawning;

static const wf_value *given_value(const spawning *job, const node *of, uint32_t slot) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn): pin_root sets every slot
    return of == job->nodes ? job->given[slot] : NULL;
}

static weft_status pin_root(spawning *job, const wf_group *like, wf_set *set) {
    const wf_spawn *spawn = job->spawn;
    const wf_component *names = wf_store_of(job->world)->names;
    wf_set_remove(set, WF_PARENT);
    if (names) wf_set_remove(set, names->index); // see wf_root_copies
    if (spawn->parent.id) WF_TRY(wf_set_add(job->world, set, WF_PARENT));
    for (uint32_t i = 0; i < spawn->value_count; i++)
        WF_TRY(wf_set_add(job->world, set, spawn->values[i].component->index));
    wf_archetype *archetype;
    WF_TRY(wf_archetype_get(job->world, set, &archetype));
    const void *shared[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        shared[slot] = job->given[slot] = NULL;
    for (uint32_t i = 0; like && i < like->archetype->shared_count; i++)
        shared[wf_slot_of(archetype, like->shared[i]->component->index)] = like->shared[i]->data;
    for (uint32_t i = 0; i < spawn->value_count; i++) {
        uint32_t slot = wf_slot_of(archetype, spawn->values[i].component->index);
        job->given[slot] = &spawn->values[i];
        shared[slot] = spawn->values[i].data;
    }
    return wf_group_pin(job->world, archetype, shared, &job->nodes->group);
}

static weft_status reserve_node(spawning *job, node *of) {
    weft_world *world = job->world;
    const wf_group *like = of->source.id ? wf_row_of_live(world, of->source).chunk->group : NULL;
    wf_set set;
    set.count = 0;
    if (like) wf_set_of(&set, like->archetype);
    wf_set_remove(&set, WF_PREFAB);
    if (of == job->nodes) {
        WF_TRY(pin_root(job, like, &set));
    } else {
        wf_archetype *archetype;
        WF_TRY(wf_archetype_get(world, &set, &archetype));
        WF_TRY(wf_group_pin_like(world, archetype, like, NULL, &of->group));
    }
    of->first_row = of->group->rows + of->group->incoming;
    of->group->incoming += job->spawn->count;
    bool reserved = wf_group_reserve(world, of->group, of->group->incoming);
    if (reserved && job->node_count > 1) {
        reserved = wf_map_room(&world->allocator, &job->by_source);
        if (reserved) wf_map_put(&job->by_source, of->source.id, of);
    }
    return reserved ? WEFT_OK : wf_no_room(world, "making room for entities");
}

// Destroys the first `count` cells of a node's column.
static void destroy_built(const spawning *job, const node *of, uint32_t slot, uint32_t count) {
    const wf_component *component = of->group->archetype->slots[slot].component;
    for (uint32_t row = of->first_row; component->owns && row < of->first_row + count; row++)
        wf_cells_destroy(job->world, component,
                         wf_cell(wf_group_chunk(of->group, row), slot, row % WEFT_CHUNK_ROWS), 1);
}

// The value that a node's column is filled with.
static wf_value column_value(const spawning *job, const node *of, uint32_t slot) {
    const wf_value *given = given_value(job, of, slot);
    if (given) return *given;
    wf_component *component = of->group->archetype->slots[slot].component;
    wf_value value = {.component = component};
    if (!of->source.id) return value;
    wf_row at = wf_row_of_live(job->world, of->source);
    uint32_t source = wf_slot_of(at.chunk->archetype, component->index);
    if (source == WF_NO_SLOT) return value;
    if (component->kind == WEFT_KIND_SPLIT) {
        wf_lanes_read(at.chunk, source, at.row, component->spare_cell);
        value.data = component->spare_cell;
    } else if (component->kind == WEFT_KIND_BUFFER) {
        weft_span span = wf_buffer_span(component, wf_cell(at.chunk, source, at.row));
        value.data = span.data;
        value.size = (size_t)span.count * component->type.size;
    } else {
        value.data = wf_cell(at.chunk, source, at.row);
    }
    return value;
}

static weft_status build_column(const spawning *job, const node *of, uint32_t slot) {
    if (of->group->archetype->slots[slot].size == 0) return WEFT_OK;
    wf_value value = column_value(job, of, slot);
    const wf_component *component = value.component;
    size_t stride = value.per_entity ? value.size : 0;
    for (uint32_t done = 0, count = job->spawn->count; done < count;) {
        uint32_t row = of->first_row + done;
        wf_chunk *chunk = wf_group_chunk(of->group, row);
        const char *data = value.data ? (const char *)value.data + stride * done : NULL;
        if (component->trivial) {
            uint32_t length = wf_run_length(row, of->first_row + count);
            wf_column_fill(chunk, slot, row % WEFT_CHUNK_ROWS, length,
                           data ? data : component->defaults, stride);
            done += length;
            continue;
        }
        weft_status status = wf_cell_make(
            job->world, component, wf_cell(chunk, slot, row % WEFT_CHUNK_ROWS), data, value.size);
        if (status != WEFT_OK) {
            destroy_built(job, of, slot, done);
            return wf_cell_failed(job->world, component, status);
        }
        done++;
    }
    return WEFT_OK;
}

// Writes every value into the reserved rows, or on failure leaves none.
static weft_status build(const spawning *job) {
    for (const node *of = job->nodes; of < job->nodes + job->node_count; of++)
        for (uint32_t slot = 0; slot < of->group->archetype->slot_count; slot++) {
            weft_status status = build_column(job, of, slot);
            if (status == WEFT_OK) continue;
            for (const node *built = job->nodes; built <= of; built++) {
                uint32_t slots = built == of ? slot : built->group->archetype->slot_count;
                for (uint32_t i = 0; i < slots; i++)
                    destroy_built(job, built, i, job->spawn->count);
            }
            return status;
        }
    return WEFT_OK;
}

static weft_entity copy_of(const node *of, uint32_t copy) {
    uint32_t row = of->first_row + copy;
    return wf_group_chunk(of->group, row)->entities[row % WEFT_CHUNK_ROWS];
}

typedef struct remapping {
    const spawning *job;
    uint32_t copy_at_row_zero; // wraps below zero in a node's first chunk
} remapping;

static void remap(void *field, uint32_t row, void *user) {
    const remapping *state = user;
    const spawning *job = state->job;
    weft_entity entity;
    memcpy(&entity, field, sizeof entity);
    const node *target = wf_spawn_node_of(job, entity);
    if (!target) return;
    entity = copy_of(target, state->copy_at_row_zero + row);
    memcpy(field, &entity, sizeof entity);
}

// Gives a node's rows their source's enable bits, and points their references at their own copy.
static void finish_copies(const spawning *job, const node *of) {
    const wf_archetype *archetype = of->group->archetype;
    wf_row source = wf_row_of_live(job->world, of->source);
    uint32_t end = of->first_row + job->spawn->count;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        uint32_t from = wf_slot_of(source.chunk->archetype, archetype->slots[slot].index);
        if (from == WF_NO_SLOT) continue;
        bool off = !wf_row_enabled(&source.chunk->columns[from], source.row);
        for (uint32_t row = of->first_row, length; row < end; row += length) {
            wf_chunk *chunk = wf_group_chunk(of->group, row);
            uint32_t first = row % WEFT_CHUNK_ROWS;
            length = wf_run_length(row, end);
            for (uint32_t i = 0; off && i < length; i++)
                wf_row_enable(&chunk->columns[slot], first + i, false);
            if (!given_value(job, of, slot))
                wf_column_refs(chunk, slot, first, length, remap,
                               &(remapping){job, row - first - of->first_row});
        }
    }
}

static void commit(spawning *job, weft_entity *out) {
    weft_world *world = job->world;
    const wf_spawn *spawn = job->spawn;
    const node *end = job->nodes + job->node_count;
    for (const node *of = job->nodes; of < end; of++) {
        wf_group_extend(world, of->group, spawn->count);
        for (uint32_t row = of->first_row, length; row < of->group->rows; row += length) {
            wf_chunk *chunk = wf_group_chunk(of->group, row);
            length = wf_run_length(row, of->group->rows);
            wf_table_take_run(world, chunk, row % WEFT_CHUNK_ROWS, length);
            if (out && of == job->nodes)
                memcpy(out + (row - of->first_row), chunk->entities + row % WEFT_CHUNK_ROWS,
                       length * sizeof *out);
        }
    }
    for (const node *of = job->nodes; spawn->prefab.id && of < end; of++) finish_copies(job, of);
    if (spawn->prefab.id) wf_drafts_commit(world, &job->links);
}

// Regrouping moves new rows, and so may the parent as it gains WF_CHILDREN. So
// from here on the new entities are known by `ids`, not by their rows.
static void attach_and_observe(const spawning *job, weft_entity *ids) {
    weft_world *world = job->world;
    const wf_spawn *spawn = job->spawn;
    bool observed = wf_store_of(world)->observers > 0;
    size_t total = 0;
    for (uint32_t n = 0; n < (observed ? job->node_count : 1); n++)
        for (uint32_t i = 0; i < spawn->count; i++) ids[total++] = copy_of(&job->nodes[n], i);
    if (job->regrouped) wf_regroup_commit(job);
    if (job->parent_group)
        wf_hierarchy_commit(world, spawn->parent, WF_CHILDREN, job->parent_group);
    for (uint32_t i = 0; spawn->parent.id && i < spawn->count; i++)
        wf_child_append(world, ids[i], spawn->parent);
    if (observed && spawn->before_observers) spawn->before_observers(world, spawn->user);
    for (size_t i = 0; observed && i < total; i++) {
        wf_row at = wf_row_of_live(world, ids[i]);
        wf_observe_rows(world, at.chunk, at.row, 1, true);
    }
    if (observed) wf_links_tell(world);
}

static weft_status reserve(spawning *job) {
    weft_world *world = job->world;
    const wf_spawn *spawn = job->spawn;
    for (uint32_t i = 0; i < job->node_count; i++) WF_TRY(reserve_node(job, &job->nodes[i]));
    if (spawn->prefab.id) WF_TRY(wf_regroup_reserve(job));
    if (spawn->parent.id && !wf_hierarchy_peek(world, spawn->parent, WF_CHILDREN))
        WF_TRY(wf_hierarchy_prepare(world, spawn->parent, WF_CHILDREN, &job->parent_group));
    return spawn->prefab.id ? wf_spawn_links_reserve(job) : WEFT_OK;
}

weft_status wf_entities_spawn(weft_world *world, const wf_spawn *spawn, weft_entity *out) {
    assert(world->lock == WF_OPEN && spawn->value_count <= WEFT_MAX_ENTITY_COMPONENTS);
    assert(!spawn->prefab.id || wf_record_of(world, spawn->prefab));
    assert(!spawn->parent.id || wf_record_of(world, spawn->parent));
    if (spawn->count == 0) return WEFT_OK;
    weft_entity prefab = spawn->prefab;
    uint32_t node_count = 1;
    for (weft_entity at = prefab; at.id && (at = wf_subtree_next(world, prefab, at)).id;)
        node_count++;
    uint64_t total = (uint64_t)node_count * spawn->count;
    WF_TRY(wf_table_reserve(world, total));
    bool listing_ids = spawn->parent.id || wf_store_of(world)->observers > 0;
    uint64_t node_bytes = (uint64_t)node_count * sizeof(node);
    if (!wf_bytes_reserve(&world->allocator, &world->scratch,
                          node_bytes + (listing_ids ? total * sizeof(weft_entity) : 0), 1, 0))
        return wf_no_memory(world, "spawning entities");

    spawning job; // `given` is long, and is cleared only as far as it is used
    job.world = world;
    job.spawn = spawn;
    job.nodes = (node *)world->scratch.data;
    job.node_count = node_count;
    job.parent_group = NULL;
    job.regrouped = NULL;
    job.by_source = wf_store_of(world)->spawn_map;
    if (prefab.id) job.links = (wf_link_drafts){0};
    job.nodes[0] = (node){.source = prefab};
    for (uint32_t i = 1; i < node_count; i++)
        job.nodes[i] = (node){.source = wf_subtree_next(world, prefab, job.nodes[i - 1].source)};

    weft_status status = reserve(&job);
    if (status == WEFT_OK) status = build(&job);
    if (status == WEFT_OK) {
        commit(&job, out);
        if (spawn->overwrite) spawn->overwrite(job.nodes->group, job.nodes->first_row, spawn->user);
        if (spawn->count == 1 && !prefab.id && !spawn->parent.id)
            wf_recipe_remember(world, spawn->values, spawn->value_count, job.nodes->group);
        if (listing_ids)
            attach_and_observe(&job, (weft_entity *)(world->scratch.data + node_bytes));
        else if (job.regrouped)
            wf_regroup_commit(&job);
    }
    for (uint32_t i = 0; i < node_count; i++) {
        const node *of = &job.nodes[i];
        if (wf_map_get(&job.by_source, of->source.id))
            wf_map_remove(&job.by_source, of->source.id, of);
        wf_group_release(world, of->group);
    }
    wf_group_release(world, job.parent_group);
    if (prefab.id) wf_drafts_free(world, &job.links);
    if (job.regrouped) wf_regroup_release(&job);
    wf_store_of(world)->spawn_map = job.by_source;
    return status;
}
