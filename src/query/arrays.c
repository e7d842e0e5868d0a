// The public calls that copy whole columns in and out, and spawn from them.
#include "core/spread.h"
#include "query/array.h"

#include <inttypes.h>

enum {
    MOST_ARRAYS = 4096,
    BYTES_PER_NS = 4, // of a copy that misses the cache
};

typedef struct copying {
    weft_world *world;
    const char *call;
    wf_array *arrays;
    uint32_t array_count, rows;
    uint64_t estimated_ns;
    weft_entity *entities;
    wf_numbering numbering; // of a query's rows
    wf_group *group;        // of new rows, which start at `first_row`
    uint32_t first_row;
} copying;

static weft_status check_arrays(copying *job, const weft_array *given, uint32_t count,
                                bool writing) {
    weft_world *world = job->world;
    if (count > MOST_ARRAYS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "%s: %u arrays are over the limit of %d", job->call,
                       count, MOST_ARRAYS);
    if (count > 0) WF_TRY(wf_require(world, given, job->call, "the list of arrays"));
    job->arrays = wf_alloc(&world->allocator, count * sizeof *job->arrays);
    if (!job->arrays) return wf_no_memory(world, "copying arrays");
    job->array_count = count;
    uint64_t row_bytes = sizeof(weft_entity);
    for (uint32_t i = 0; i < count; i++) {
        WF_TRY(wf_array_check(world, &given[i], job->rows, writing, job->call, &job->arrays[i]));
        row_bytes += job->arrays[i].given.size;
    }
    job->estimated_ns = row_bytes / BYTES_PER_NS * job->rows;
    return WEFT_OK;
}

static bool has_term_for(const wf_query *query, const wf_component *component) {
    for (uint32_t i = 0; i < query->term_count; i++)
        if (query->terms[i].component == component && wf_term_matches_rows(&query->terms[i]))
            return true;
    return false;
}

static weft_status begin_with_query(copying *job, weft_query query, const weft_array *given,
                                    uint32_t count, bool writing) {
    WF_TRY(wf_numbering_get(job->world, query, &job->rows, job->call, &job->numbering));
    WF_TRY(check_arrays(job, given, count, writing));
    for (uint32_t i = 0; i < job->array_count; i++)
        if (!has_term_for(job->numbering.query, job->arrays[i].component))
            WF_TRY(wf_query_check_has(job->world, job->numbering.query, job->arrays[i].component,
                                      job->call));
    return WEFT_OK;
}

static weft_status prepare(copying *job) {
    for (uint32_t i = 0; i < job->array_count; i++) {
        WF_TRY(wf_array_prepare(job->world, &job->arrays[i], job->rows));
        wf_note_write(job->arrays[i].component);
    }
    return WEFT_OK;
}

static weft_status finish(copying *job, weft_status status) {
    for (uint32_t i = 0; i < job->array_count; i++)
        wf_array_release(job->world, &job->arrays[i], job->rows);
    wf_free(&job->world->allocator, job->arrays, job->array_count * sizeof *job->arrays);
    wf_numbering_free(job->world, &job->numbering);
    return status;
}

static void spread_batches(copying *job, weft_range_fn *run) {
    wf_spread(job->world, wf_query_batches(job->numbering.query), job->estimated_ns, run, job);
}

static void measure_batches(uint32_t begin, uint32_t end, void *user) {
    const copying *job = user;
    WF_EACH_STRETCH(rows, &job->numbering, begin, end) {
        for (uint32_t i = 0; i < job->array_count; i++)
            if (job->arrays[i].given.offsets) wf_array_measure(&job->arrays[i], &rows);
    }
}

static weft_status find_offsets(copying *job) {
    bool measured = false;
    for (uint32_t i = 0; i < job->array_count; i++) {
        const weft_array *given = &job->arrays[i].given;
        if (!given->offsets) continue;
        for (uint32_t k = 0; k < i; k++)
            if (job->arrays[k].given.offsets == given->offsets)
                return wf_fail(job->world, WEFT_ERROR_ARGUMENT,
                               "%s: give each buffer offsets of its own", job->call);
        if (!measured) spread_batches(job, measure_batches);
        measured = true;
        given->offsets[0] = 0;
        for (uint32_t row = 0; row < job->rows; row++)
            given->offsets[row + 1] += given->offsets[row];
        if (given->data && given->offsets[job->rows] > given->element_count)
            return wf_fail(job->world, WEFT_ERROR_LIMIT,
                           "%s: the rows have %" PRIu64 " elements of %s, but element_count gives "
                           "room for %" PRIu64,
                           job->call, given->offsets[job->rows],
                           job->arrays[i].component->type.name, given->element_count);
    }
    return WEFT_OK;
}

static void read_batches(uint32_t begin, uint32_t end, void *user) {
    const copying *job = user;
    WF_EACH_STRETCH(rows, &job->numbering, begin, end) {
        if (job->entities)
            memcpy(job->entities + rows.first, rows.chunk->entities + rows.row,
                   rows.count * sizeof(weft_entity));
        for (uint32_t i = 0; i < job->array_count; i++) wf_array_read(&job->arrays[i], &rows);
    }
}

weft_status weft_query_read(weft_world *world, weft_query query, const weft_array *arrays,
                            uint32_t array_count, uint32_t rows, weft_entity *entities) {
    WF_TRY(wf_enter(world, WF_NEED_READ, __func__));
    copying job = {world, __func__, .rows = rows, .entities = entities};
    weft_status status = begin_with_query(&job, query, arrays, array_count, false);
    if (status == WEFT_OK) status = find_offsets(&job);
    if (status == WEFT_OK) spread_batches(&job, read_batches);
    return finish(&job, status);
}

static void write_rows(const copying *job, const wf_stretch *rows) {
    for (uint32_t i = 0; i < job->array_count; i++)
        wf_array_write(job->world, &job->arrays[i], rows);
}

static void write_batches(uint32_t begin, uint32_t end, void *user) {
    const copying *job = user;
    WF_EACH_STRETCH(rows, &job->numbering, begin, end) {
        write_rows(job, &rows);
    }
}

weft_status weft_query_write(weft_world *world, weft_query query, const weft_array *arrays,
                             uint32_t array_count, uint32_t rows) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    copying job = {world, __func__, .rows = rows};
    weft_status status = begin_with_query(&job, query, arrays, array_count, true);
    if (status == WEFT_OK) status = prepare(&job);
    if (status == WEFT_OK) spread_batches(&job, write_batches);
    return finish(&job, status);
}

// Item i is the i-th chunk that has new rows.
static void write_new_chunks(uint32_t begin, uint32_t end, void *user) {
    const copying *job = user;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t row =
            WF_MAX((job->first_row / WEFT_CHUNK_ROWS + i) * WEFT_CHUNK_ROWS, job->first_row);
        wf_row at = wf_group_row(job->group, row);
        write_rows(job,
                   &(wf_stretch){at.chunk, at.row, wf_run_length(row, job->first_row + job->rows),
                                 row - job->first_row});
    }
}

static void write_new_rows(wf_group *group, uint32_t first_row, void *user) {
    copying *job = user;
    job->group = group;
    job->first_row = first_row;
    uint32_t chunks = (first_row + job->rows - 1) / WEFT_CHUNK_ROWS - first_row / WEFT_CHUNK_ROWS;
    wf_spread(job->world, chunks + 1, job->estimated_ns, write_new_chunks, job);
}

// Adds each array's component to the values, unless they or the prefab give it.
static weft_status add_components(const copying *job, weft_entity prefab, wf_value *values,
                                  uint32_t *count) {
    const wf_chunk *like = wf_row_of(job->world, prefab).chunk;
    for (uint32_t i = 0; i < job->array_count; i++) {
        wf_component *component = job->arrays[i].component;
        bool given = like && wf_archetype_has(like->archetype, component->index) &&
                     wf_root_copies(job->world, component);
        for (uint32_t k = 0; k < *count; k++) given |= values[k].component == component;
        if (given) continue;
        WF_TRY(wf_check_value_list(job->world, &(weft_value){0}, *count + 1, job->call));
        values[(*count)++] = (wf_value){component};
    }
    return WEFT_OK;
}

static weft_status spawn(copying *job, const weft_spawn_desc *desc, const weft_array *arrays,
                         uint32_t array_count, weft_entity *out) {
    weft_world *world = job->world;
    const weft_value *given;
    wf_value values[WEFT_MAX_ENTITY_COMPONENTS];
    uint32_t count;
    wf_row at;
    WF_TRY(wf_spawn_values(world, desc, job->call, &given, &count));
    if (desc->prefab.id) WF_TRY(wf_row_get(world, desc->prefab, job->call, &at));
    if (desc->parent.id) WF_TRY(wf_row_get(world, desc->parent, job->call, &at));
    for (uint32_t i = 0; i < count; i++)
        WF_TRY(wf_value_check(world, &given[i], job->call, &values[i]));
    WF_TRY(wf_table_reserve(world, desc->count)); // refuses a wild count before an array is read
    job->rows = desc->count;
    WF_TRY(check_arrays(job, arrays, array_count, true));
    WF_TRY(add_components(job, desc->prefab, values, &count));
    WF_TRY(prepare(job));
    return wf_entities_spawn(world,
                             &(wf_spawn){desc->count, desc->prefab, desc->parent, values, count,
                                         .user = job, .overwrite = write_new_rows},
                             out);
}

weft_status weft_spawn_arrays(weft_world *world, const weft_spawn_desc *desc,
                              const weft_array *arrays, uint32_t array_count, weft_entity *out) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    copying job = {world, __func__};
    return wf_finish_change(world, finish(&job, spawn(&job, desc, arrays, array_count, out)));
}
