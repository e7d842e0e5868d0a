// Outside state as a part of the state. Pieces are matched by name, since they come and go.
#include "state/parts/outside.h"

#include "state/file/decode.h"
#include "state/file/encode.h"
#include "state/hash/diff.h"
#include "state/hash/digest.h"
#include "state/parts/part.h"

typedef struct kept_outside {
    char name[WEFT_MAX_NAME + 1];
    wf_blob blob;
} kept_outside;

/// Items past the count keep their memory for a later take.
typedef WF_VEC(kept_outside) outside_copy;

// Snapshots

static void free_copy(weft_world *world, void *opaque) {
    outside_copy *copy = opaque;
    for (uint32_t i = 0; i < copy->capacity; i++)
        wf_bytes_free(&world->allocator, &copy->items[i].blob.bytes);
    WF_VEC_FREE(&world->allocator, copy);
}

// A callback's bytes go to scratch first, since it may fail half way.
static weft_status take_reserve(weft_world *world, void *opaque) {
    outside_copy *copy = opaque;
    if (!WF_VEC_RESERVE(&world->allocator, copy, wf_outside_count(world)))
        return wf_no_memory(world, "taking a snapshot");
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        if (outside->desc.save) WF_TRY(wf_outside_save(world, outside, &outside->scratch));
        size_t size = outside->desc.save ? outside->scratch.size : outside->desc.size;
        wf_blob *kept = &copy->items[i].blob;
        if (!wf_bytes_reserve(&world->allocator, &kept->bytes, size, 1, kept->size))
            return wf_no_memory(world, "taking a snapshot");
    }
    return WEFT_OK;
}

static void keep(kept_outside *kept, const wf_outside *outside, const void *data, size_t size) {
    memcpy(kept->name, outside->desc.name, strlen(outside->desc.name) + 1);
    wf_copy(kept->blob.bytes.data, data, size);
    kept->blob.size = size;
}

static void take(weft_world *world, void *opaque) {
    outside_copy *copy = opaque;
    copy->count = wf_outside_count(world);
    for (uint32_t i = 0; i < copy->count; i++) {
        const wf_outside *outside = wf_outside_at(world, i);
        if (outside->desc.save)
            keep(&copy->items[i], outside, outside->scratch.bytes.data, outside->scratch.size);
        else
            keep(&copy->items[i], outside, outside->desc.data, outside->desc.size);
    }
}

// A load callback can fail, so this does the whole restore.
static weft_status restore_reserve(weft_world *world, void *opaque) {
    const outside_copy *copy = opaque;
    for (uint32_t i = 0; i < copy->count; i++) {
        const kept_outside *kept = &copy->items[i];
        wf_outside *outside = wf_outside_find(world, kept->name);
        if (!outside) continue;
        outside->loading = true;
        outside->incoming = kept->blob.bytes.data;
        outside->incoming_size = kept->blob.size;
    }
    return wf_outside_load(world);
}

// Hashes and differences

static weft_status add_to_hash(weft_world *world, uint64_t *hash) {
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        uint64_t own;
        WF_TRY(wf_outside_hash(world, outside, &own));
        *hash = wf_digest_add(wf_digest_add(*hash, wf_hash_text(outside->desc.name)), own);
    }
    return WEFT_OK;
}

static weft_status compare(const wf_diff *diff, bool first) {
    weft_world *world = wf_diff_world(diff, first), *other = wf_diff_world(diff, !first);
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        const char *name = outside->desc.name;
        wf_outside *twin = wf_outside_find(other, name);
        if (!twin) {
            wf_diff_found(diff, WEFT_PART_OUTSIDE, name, NULL,
                          "outside state \"%s\" is in the %s world only", name,
                          wf_diff_side(first));
            break;
        }
        if (!first) continue;
        uint64_t x = 0, y = 0;
        WF_TRY(wf_outside_hash(world, outside, &x));
        WF_TRY(wf_outside_hash(other, twin, &y));
        if (x == y) continue;
        wf_diff_found(diff, WEFT_PART_OUTSIDE, name, NULL, "outside state \"%s\" differs", name);
        break;
    }
    return WEFT_OK;
}

// Files

static void save(wf_encoder *encoder) {
    wf_output *out = &encoder->out;
    for (uint32_t i = 0; out->status == WEFT_OK && i < wf_outside_count(out->world); i++) {
        wf_outside *outside = wf_outside_at(out->world, i);
        out->status = wf_outside_save(out->world, outside, &outside->scratch);
        wf_block_begin(out, WF_BLOCK_OUTSIDE);
        wf_put_text(out, outside->desc.name);
        wf_put_u64(out, outside->scratch.size);
        wf_put_bytes(out, outside->scratch.bytes.data, outside->scratch.size);
        wf_block_end(out);
    }
}

static void *find_outside(const weft_world *world, const char *name) {
    return wf_outside_find(world, name);
}

static weft_status load(wf_decoder *decoder, void *opaque, wf_cursor *payload) {
    outside_copy *copy = opaque;
    wf_schema *schema = &decoder->schema;
    const weft_allocator *allocator = &schema->world->allocator;
    wf_name name;
    wf_get_name(payload, &name);
    wf_cursor bytes = wf_get_sized(payload);
    WF_TRY(wf_whole(schema->in, payload));
    const wf_outside *outside = wf_schema_find(schema, name.text, find_outside);
    if (!outside)
        return wf_schema_lose(schema,
                              "outside state \"%s\", which this world lacks: add it, give an alias",
                              name.text);
    if (outside->desc.data && outside->desc.size != bytes.left)
        return wf_schema_lose(schema,
                              "outside state \"%s\" as %zu bytes, which are now %zu: give it save "
                              "and load callbacks",
                              name.text, bytes.left, outside->desc.size);
    if (!WF_VEC_ROOM(allocator, copy) ||
        !wf_bytes_reserve(allocator, &copy->items[copy->count].blob.bytes, bytes.left, 1, 0))
        return wf_no_memory(schema->world, "loading a save");
    keep(&copy->items[copy->count++], outside, bytes.at, bytes.left);
    return WEFT_OK;
}

const wf_part wf_outside_part = {
    .copy_size = sizeof(outside_copy),
    .free_copy = free_copy,
    .take_reserve = take_reserve,
    .take = take,
    .restore_reserve = restore_reserve,
    .hash = add_to_hash,
    .diff = compare,
    .block_tag = WF_BLOCK_OUTSIDE,
    .save = save,
    .load = load,
};
