// Adding a file's entities to a live world, under new ids.
//
// The rows are decoded beside the world, their ids are forecast, and their references are remapped.
// Only then do they move in. A shared value is remapped as its rows' group is chosen.
#include "command/stream.h"
#include "state/file/decode.h"
#include "state/parts/links.h"
#include "state/parts/part.h"
#include "store/rows_replace.h"

#include <stdlib.h>

typedef struct newcomer {
    weft_entity saved, entity;
    uint32_t location; // among the decoded chunks
    bool root;         // its parent, if it had one, is not in the file
} newcomer;

// Where the rows of a decoded group go: its roots, and the others. Each is pinned, or NULL.
typedef struct destination {
    wf_group *groups[2];
} destination;

typedef struct importer {
    weft_world *world;
    const weft_import_desc *desc;
    wf_input_stream in;
    wf_decoder decoder;
    WF_VEC(newcomer) newcomers;  // in the order of the decoded chunks
    WF_VEC(newcomer *) by_index; // if they are to be created in that order
    wf_map by_saved;
    wf_map saved_types;               // by the index of the component that each is read into
    WF_VEC(destination) destinations; // by decoded group
    wf_group *parent_group;           // if the parent needs its link
    wf_saved_links links;
    wf_copies parts; // zeroed unless all values are wanted
} importer;

static weft_status no_memory(const importer *job) {
    wf_no_memory(job->world, "importing entities");
    return WEFT_ERROR_MEMORY;
}

static weft_status pass_over(wf_block *block, void *user) {
    importer *job = user;
    if (block->tag == WF_BLOCK_LINK)
        return wf_saved_links_read(&job->decoder, &job->links, &block->payload);
    uint32_t part = wf_part_of_block(block->tag);
    if (block->tag != WF_BLOCK_DEAD && part == WF_PART_COUNT)
        return wf_unknown_block(&job->in, block->tag);
    if (job->in.kind != WF_FILE_SAVE)
        return wf_corrupt(&job->in, "an export holds more than entities");
    if (!job->desc->all_values || part == WF_PART_COUNT || !wf_parts[part]->import) return WEFT_OK;
    return wf_parts[part]->load(&job->decoder, job->parts.of[part], &block->payload);
}

static wf_row locate(weft_entity entity, const void *user) {
    const importer *job = user;
    const newcomer *found = wf_map_get(&job->by_saved, entity.id);
    return found ? wf_decoded_row(&job->decoder, found->location) : (wf_row){0};
}

// The one that is created as number `turn`.
static newcomer *in_turn(const importer *job, uint32_t turn) {
    return job->desc->by_index ? job->by_index.items[turn] : &job->newcomers.items[turn];
}

static int by_saved_index(const void *a, const void *b) {
    uint64_t x = (*(newcomer *const *)a)->saved.id, y = (*(newcomer *const *)b)->saved.id;
    x = x << 32 | x >> 32;
    y = y << 32 | y >> 32;
    return (x > y) - (x < y);
}

static bool sort_newcomers(importer *job) {
    uint32_t count = job->newcomers.count;
    if (!WF_VEC_RESERVE(&job->world->allocator, &job->by_index, count)) return false;
    for (uint32_t i = 0; i < count; i++) WF_VEC_PUSH(&job->by_index, &job->newcomers.items[i]);
    if (count > 0) qsort((void *)job->by_index.items, count, sizeof(newcomer *), by_saved_index);
    return true;
}

// Lists the entities with the ids that the table will give them, taking none yet.
static weft_status list_newcomers(importer *job) {
    weft_world *world = job->world;
    const wf_decoder *decoder = &job->decoder;
    WF_TRY(wf_table_reserve(world, decoder->rows));
    if (!WF_VEC_RESERVE(&world->allocator, &job->newcomers, decoder->rows)) return no_memory(job);
    for (uint32_t i = 0; i < decoder->chunks.count; i++) {
        const wf_chunk *chunk = decoder->chunks.items[i];
        for (uint32_t row = 0; row < chunk->count; row++) {
            newcomer one = {chunk->entities[row], .location = wf_location(chunk, row)};
            if (!(one.saved.id >> 32 & 1) || (uint32_t)one.saved.id >= WEFT_MAX_ENTITIES ||
                wf_map_get(&job->by_saved, one.saved.id))
                return wf_corrupt(&job->in, "an entity's id is impossible, or is used twice");
            if (!wf_map_room(&world->allocator, &job->by_saved)) return no_memory(job);
            wf_map_put(&job->by_saved, one.saved.id, job->newcomers.items + job->newcomers.count);
            WF_VEC_PUSH(&job->newcomers, one);
        }
    }
    if (job->desc->by_index && !sort_newcomers(job)) return no_memory(job);
    wf_id_forecast ids = wf_id_forecast_begin(world);
    for (uint32_t i = 0; i < job->newcomers.count; i++)
        in_turn(job, i)->entity = wf_id_forecast_next(world, &ids);
    return WEFT_OK;
}

static void remap(void *field, uint32_t row, void *user) {
    (void)row;
    const importer *job = user;
    weft_entity entity;
    memcpy(&entity, field, sizeof entity);
    if (!entity.id) return;
    const newcomer *found = wf_map_get(&job->by_saved, entity.id);
    if (found)
        entity = found->entity;
    else if (job->desc->resolve)
        entity = job->desc->resolve(job->world, entity, job->desc->user);
    else
        entity = WEFT_NO_ENTITY;
    memcpy(field, &entity, sizeof entity);
}

static weft_status list_saved_types(importer *job) {
    const wf_map *types = &job->decoder.schema.types;
    for (uint32_t i = 0; i < types->capacity; i++) {
        wf_saved_type *saved = types->entries[i].value;
        if (!saved || !saved->planned || !saved->component) continue;
        if (!wf_map_room(&job->world->allocator, &job->saved_types)) return no_memory(job);
        wf_map_put(&job->saved_types, saved->component->index, saved);
    }
    return WEFT_OK;
}

// A field that the file lacks has its default, which names an entity of this world if it names any.
static bool is_from_file(const importer *job, const wf_component *component, uint32_t offset) {
    const wf_saved_type *saved;
    for (uint32_t at = 0; (saved = wf_map_next(&job->saved_types, component->index, &at));)
        if (wf_saved_type_fills(saved, offset)) return true;
    return false;
}

static void remap_values(const wf_component *component, char *values, uint32_t count, void *user) {
    const wf_type *type = &component->type;
    for (uint32_t k = 0; k < type->entity_offsets.count; k++) {
        uint32_t offset = type->entity_offsets.items[k];
        if (!is_from_file(user, component, offset)) continue;
        for (size_t i = 0; i < count; i++) remap(values + i * type->size + offset, 0, user);
    }
}

static weft_status pin_destination(importer *job, const wf_group *decoded, bool root,
                                   wf_group **out) {
    weft_world *world = job->world;
    wf_archetype *archetype = decoded->archetype;
    if (root && wf_archetype_has(archetype, WF_PARENT) != (job->desc->parent.id != 0)) {
        const wf_edge *edge;
        WF_TRY(wf_edge_get(world, archetype, WF_PARENT, &edge));
        archetype = edge->to;
    }
    size_t size = 1;
    for (uint32_t i = 0; i < archetype->shared_count; i++)
        size += decoded->shared[i]->component->type.size;
    if (!wf_bytes_reserve(&world->allocator, &world->scratch, size, 1, 0)) return no_memory(job);
    const void *values[WEFT_MAX_ENTITY_COMPONENTS];
    char *value = world->scratch.data;
    for (uint32_t i = 0; i < archetype->shared_count; i++) {
        const wf_component *component = decoded->shared[i]->component;
        memcpy(value, decoded->shared[i]->data, component->type.size);
        remap_values(component, value, 1, job);
        values[wf_slot_of(archetype, component->index)] = value;
        value += component->type.size;
    }
    return wf_group_pin(world, archetype, values, out);
}

static wf_group **destination_of(const importer *job, const wf_chunk *chunk) {
    return job->destinations.items[wf_decoded_group_place(&job->decoder, chunk->group)].groups;
}

// Remaps a chunk's references, and counts its rows among their destinations' incoming ones.
static weft_status prepare_chunk(importer *job, wf_chunk *chunk, newcomer *newcomers) {
    const wf_archetype *archetype = chunk->archetype;
    wf_group **groups = destination_of(job, chunk);
    uint32_t link = wf_slot_of(archetype, WF_PARENT);
    for (uint32_t row = 0; row < chunk->count; row++) {
        bool root = link == WF_NO_SLOT || !((weft_parent *)wf_cell(chunk, link, row))->entity.id;
        wf_group **group = &groups[root];
        if (!*group) WF_TRY(pin_destination(job, chunk->group, root, group));
        (*group)->incoming++;
        newcomers[row].root = root;
    }
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        for (uint32_t k = 0; k < component->type.entity_offsets.count; k++) {
            uint32_t offset = component->type.entity_offsets.items[k];
            if (is_from_file(job, component, offset))
                wf_column_refs_at(chunk, slot, offset, 0, chunk->count, remap, job);
        }
    }
    return WEFT_OK;
}

// A link whose target is not in the file, and resolves to nothing that it may name, is left out.
static weft_status remap_links(importer *job, const wf_link *link, wf_link_arrays *arrays) {
    const wf_type *type = &link->value.type;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < arrays->sources.count; i++) {
        const newcomer *source = wf_map_get(&job->by_saved, arrays->sources.items[i].id);
        if (!source) return wf_corrupt(&job->in, "a link names no entity");
        weft_entity *target = &arrays->targets.items[i];
        bool inside = wf_map_get(&job->by_saved, target->id) != NULL;
        remap(target, 0, job);
        if (!inside && !wf_may_target(link, *target)) continue;
        arrays->sources.items[i] = source->entity;
        if (type->size > 0)
            remap_values(&link->value, arrays->values.data + (size_t)i * type->size, 1, job);
        wf_draft_move(link, arrays, kept++, i);
    }
    arrays->sources.count = kept;
    return WEFT_OK;
}

static weft_status prepare_links(importer *job) {
    wf_link_drafts *drafts = &job->links.drafts;
    for (uint32_t i = 0; i < drafts->count; i++)
        WF_TRY(remap_links(job, wf_store_of(job->world)->links.items[i], &drafts->items[i]));
    return wf_drafts_reserve(job->world, drafts) ? WEFT_OK : no_memory(job);
}

static weft_status prepare(importer *job) {
    weft_world *world = job->world;
    wf_decoder *decoder = &job->decoder;
    *decoder = wf_decoder_make(&job->in, &job->desc->from);
    decoder->schema.all_values = job->desc->all_values;
    if (job->desc->all_values && !wf_copies_init(world, &job->parts)) return no_memory(job);
    WF_TRY(wf_decoder_read(decoder, pass_over, job));
    WF_TRY(list_newcomers(job));
    WF_TRY(list_saved_types(job));
    WF_TRY(wf_decoder_check_links(decoder, locate, job));
    if (!WF_VEC_RESERVE(&world->allocator, &job->destinations, decoder->groups.count))
        return no_memory(job);
    job->destinations.count = decoder->groups.count;
    for (uint32_t i = 0, first = 0; i < decoder->chunks.count; i++) {
        WF_TRY(prepare_chunk(job, decoder->chunks.items[i], job->newcomers.items + first));
        first += decoder->chunks.items[i]->count;
    }
    for (uint32_t i = 0; i < 2 * job->destinations.count; i++) {
        wf_group *group = job->destinations.items[i / 2].groups[i % 2];
        if (group && !wf_group_reserve(world, group, group->incoming)) return no_memory(job);
    }
    weft_entity parent = job->desc->parent;
    if (parent.id && decoder->rows > 0 && !wf_hierarchy_peek(world, parent, WF_CHILDREN))
        WF_TRY(wf_hierarchy_prepare(world, parent, WF_CHILDREN, &job->parent_group));
    for (uint32_t i = 0; job->desc->all_values && i < WF_PART_COUNT; i++)
        if (wf_parts[i]->import)
            WF_TRY(wf_parts[i]->import_reserve(world, job->parts.of[i], remap_values, job));
    return prepare_links(job);
}

static void move_in(importer *job, wf_chunk *chunk, const newcomer *newcomers) {
    wf_group **groups = destination_of(job, chunk);
    for (uint32_t row = 0, count; row < chunk->count; row += count) {
        bool root = newcomers[row].root;
        for (count = 1; row + count < chunk->count && newcomers[row + count].root == root;) count++;
        wf_group_adopt_rows(job->world, groups[root], chunk, row, count);
    }
}

static void commit(importer *job) {
    weft_world *world = job->world;
    weft_entity parent = job->desc->parent;
    for (uint32_t i = 0; i < job->by_index.count; i++) {
        const newcomer *one = job->by_index.items[i];
        wf_row at = wf_decoded_row(&job->decoder, one->location);
        wf_group_adopt_rows(world, destination_of(job, at.chunk)[one->root], at.chunk, at.row, 1);
    }
    for (uint32_t i = 0, first = 0; i < job->decoder.chunks.count; i++) {
        wf_chunk *chunk = job->decoder.chunks.items[i];
        if (!job->desc->by_index) move_in(job, chunk, job->newcomers.items + first);
        first += chunk->count;
        chunk->count = 0; // the values are the world's
    }
    for (uint32_t i = 0; job->desc->all_values && i < WF_PART_COUNT; i++)
        if (wf_parts[i]->import) wf_parts[i]->import(world, job->parts.of[i]);
    wf_drafts_commit(world, &job->links.drafts);
    if (job->parent_group) wf_hierarchy_commit(world, parent, WF_CHILDREN, job->parent_group);
    for (uint32_t i = 0; parent.id && i < job->newcomers.count; i++)
        if (in_turn(job, i)->root) wf_child_append(world, in_turn(job, i)->entity, parent);
}

static void announce(const importer *job) {
    weft_world *world = job->world;
    const weft_import_desc *desc = job->desc;
    for (uint32_t i = 0; wf_store_of(world)->observers > 0 && i < job->newcomers.count; i++) {
        wf_row at = wf_row_of_live(world, in_turn(job, i)->entity);
        wf_observe_rows(world, at.chunk, at.row, 1, true);
    }
    wf_links_tell(world);
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_DEFERRING);
    for (uint32_t i = 0; desc->imported && i < job->newcomers.count; i++)
        desc->imported(world, in_turn(job, i)->saved, in_turn(job, i)->entity, desc->user);
    wf_callback_end(world, &callback);
}

static weft_status import(importer *job, uint32_t *count) {
    weft_world *world = job->world;
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    weft_status status = prepare(job);
    if (status == WEFT_OK) commit(job);
    for (uint32_t i = 0; i < 2 * job->destinations.count; i++)
        wf_group_release(world, job->destinations.items[i / 2].groups[i % 2]);
    wf_group_release(world, job->parent_group);
    wf_saved_links_free(world, &job->links);
    wf_copies_free(world, &job->parts);
    wf_decoder_free(&job->decoder);
    wf_callback_end(world, &callback);
    if (status == WEFT_OK) announce(job);
    if (status == WEFT_OK && count) *count = job->newcomers.count;
    WF_VEC_FREE(&world->allocator, &job->newcomers);
    WF_VEC_FREE(&world->allocator, &job->by_index);
    WF_VEC_FREE(&world->allocator, &job->destinations);
    wf_map_free(&world->allocator, &job->by_saved);
    wf_map_free(&world->allocator, &job->saved_types);
    return wf_finish_change(world, status);
}

weft_status weft_import(weft_world *world, const weft_import_desc *desc, uint32_t *count) {
    if (count) *count = 0;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    if (desc->parent.id) WF_TRY(wf_row_get(world, desc->parent, __func__, &(wf_row){0}));
    importer job = {world, desc};
    WF_TRY(wf_input_open(&job.in, world, &desc->from, __func__));
    weft_status status =
        job.in.kind == WF_FILE_JOURNAL ? wf_wrong_file(&job.in) : import(&job, count);
    wf_input_close(&job.in);
    return status;
}
