// Outside state as a part of the state. Pieces are matched by name, since they come and go.
#include "state/parts/outside.h"

#include "state/file/decode.h"
#include "state/file/encode.h"
#include "state/hash/diff.h"
#include "state/hash/digest.h"
#include "state/parts/part.h"
#include "state/piece.h"

typedef struct kept_outside {
    char name[WEFT_MAX_NAME + 1];
    wf_piece *piece;
    size_t size;
    wf_piece *next; // reserved by the take under way
    size_t next_size;
    bool unfilled; // that piece is not one that already has the bytes
} kept_outside;

typedef WF_VEC(kept_outside) outside_copy; // in a snapshot, by name

// Snapshots. No stamp says whether the bytes have changed, so they are compared with the latest.

static void truncate_copy(weft_world *world, outside_copy *copy, uint32_t count) {
    while (copy->count > count) {
        kept_outside *kept = &copy->items[--copy->count];
        wf_piece_release(world, kept->piece);
        kept->piece = NULL;
    }
}

static void free_copy(weft_world *world, void *opaque) {
    outside_copy *copy = opaque;
    truncate_copy(world, copy, 0);
    WF_VEC_FREE(&world->allocator, copy);
}

// Those that a callback saves must be in scratch.
static wf_cursor bytes_of(const wf_outside *outside) {
    if (outside->desc.save) return (wf_cursor){outside->scratch.bytes.data, outside->scratch.size};
    return (wf_cursor){outside->desc.data, outside->desc.size};
}

// `*at` starts at zero, and names come in order.
static const kept_outside *find_kept(const outside_copy *copy, const char *name, uint32_t *at) {
    while (copy && *at < copy->count && strcmp(copy->items[*at].name, name) < 0) ++*at;
    bool found = copy && *at < copy->count && strcmp(copy->items[*at].name, name) == 0;
    return found ? &copy->items[*at] : NULL;
}

static void take_cancel(weft_world *world, void *opaque) {
    outside_copy *copy = opaque;
    for (uint32_t i = 0; i < copy->capacity; i++) {
        wf_piece_release(world, copy->items[i].next);
        copy->items[i].next = NULL;
    }
}

static bool holds(const kept_outside *kept, const void *bytes, size_t size) {
    return kept && kept->size == size && memcmp(kept->piece->data, bytes, size) == 0;
}

static weft_status reserve_spare(weft_world *world, wf_outside *outside, kept_outside *kept,
                                 const kept_outside *latest) {
    kept->next_size = latest ? latest->size : 0;
    WF_TRY(wf_outside_save_spare(world, outside, &kept->next_size));
    kept->unfilled = false;
    if (holds(latest, outside->spare->data, kept->next_size)) {
        kept->next = wf_piece_hold(latest->piece);
    } else {
        kept->next = outside->spare;
        outside->spare = NULL;
    }
    return WEFT_OK;
}

static weft_status reserve_piece(weft_world *world, wf_outside *outside, kept_outside *kept,
                                 const kept_outside *latest) {
    if (outside->desc.save_into) return reserve_spare(world, outside, kept, latest);
    if (outside->desc.save) WF_TRY(wf_outside_save(world, outside, &outside->scratch));
    wf_cursor bytes = bytes_of(outside);
    kept->next_size = bytes.left;
    kept->unfilled = !holds(latest, bytes.at, bytes.left);
    if (!kept->unfilled) {
        kept->next = wf_piece_hold(latest->piece);
        return WEFT_OK;
    }
    const wf_piece *last = kept->piece ? kept->piece : latest ? latest->piece : NULL;
    kept->next = wf_piece_for_writing(world, kept->piece, wf_piece_size_after(last, bytes.left), 1);
    return kept->next ? WEFT_OK : wf_no_memory(world, "taking a snapshot");
}

static weft_status take_reserve(weft_world *world, void *opaque) {
    outside_copy *copy = opaque;
    const outside_copy *latest = wf_latest_copy(world, wf_outside_part_index);
    if (!WF_VEC_RESERVE(&world->allocator, copy, wf_outside_count(world)))
        return wf_no_memory(world, "taking a snapshot");
    weft_status status = WEFT_OK;
    for (uint32_t i = 0, at = 0; status == WEFT_OK && i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        const kept_outside *recent = find_kept(latest, outside->desc.name, &at);
        // When names have come or gone, its piece may be one that this take is to overwrite.
        if (latest == copy && at != i) recent = NULL;
        status = reserve_piece(world, outside, &copy->items[i], recent);
    }
    if (status != WEFT_OK) take_cancel(world, copy);
    return status;
}

static void keep(weft_world *world, kept_outside *kept, const char *name, const void *bytes) {
    assert(kept->next_size <= kept->next->size);
    memcpy(kept->name, name, strlen(name) + 1);
    if (kept->unfilled) wf_copy(kept->next->data, bytes, kept->next_size);
    wf_piece_release(world, kept->piece);
    kept->piece = kept->next;
    kept->next = NULL;
    kept->size = kept->next_size;
}

static void take(weft_world *world, void *opaque) {
    outside_copy *copy = opaque;
    truncate_copy(world, copy, wf_outside_count(world));
    copy->count = wf_outside_count(world);
    for (uint32_t i = 0; i < copy->count; i++) {
        wf_outside *outside = wf_outside_at(world, i);
        wf_piece *old = copy->items[i].piece;
        if (outside->desc.save_into && !outside->spare && old && old->holders == 1 &&
            (uintptr_t)old->data % _Alignof(max_align_t) == 0)
            outside->spare = wf_piece_hold(old);
        keep(world, &copy->items[i], outside->desc.name, bytes_of(outside).at);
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
        outside->incoming = kept->piece->data;
        outside->incoming_size = kept->size;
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
    weft_world *world = schema->world;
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
    wf_piece *piece = NULL;
    if (WF_VEC_ROOM(&world->allocator, copy)) piece = wf_piece_create(world, bytes.left, 1);
    if (!piece) return wf_no_memory(world, "loading a save");
    WF_VEC_PUSH(copy, (kept_outside){.next = piece, .next_size = bytes.left, .unfilled = true});
    keep(world, &copy->items[copy->count - 1], outside->desc.name, bytes.at);
    return WEFT_OK;
}

const wf_part wf_outside_part = {
    .copy_size = sizeof(outside_copy),
    .free_copy = free_copy,
    .take_reserve = take_reserve,
    .take_cancel = take_cancel,
    .take = take,
    .restore_reserve = restore_reserve,
    .hash = add_to_hash,
    .diff = compare,
    .block_tag = WF_BLOCK_OUTSIDE,
    .save = save,
    .load = load,
};
