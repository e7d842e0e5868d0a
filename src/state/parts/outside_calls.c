// Registering outside state, and calling its callbacks.
#include "state/parts/outside.h"

#include "state/state.h"

uint32_t wf_outside_count(const weft_world *world) {
    return world->state->outsides.count;
}

wf_outside *wf_outside_at(const weft_world *world, uint32_t index) {
    return world->state->outsides.items[index];
}

// The position of the first whose name is not before `name`.
static uint32_t place_of(const weft_world *world, const char *name) {
    uint32_t at = 0;
    while (at < wf_outside_count(world) && strcmp(wf_outside_at(world, at)->desc.name, name) < 0)
        at++;
    return at;
}

wf_outside *wf_outside_find(const weft_world *world, const char *name) {
    uint32_t at = place_of(world, name);
    if (at == wf_outside_count(world)) return NULL;
    return strcmp(wf_outside_at(world, at)->desc.name, name) == 0 ? wf_outside_at(world, at) : NULL;
}

static void outside_free(weft_world *world, wf_outside *outside) {
    if (!outside) return;
    wf_piece_release(world, outside->spare);
    wf_text_free(&world->allocator, outside->desc.name);
    wf_bytes_free(&world->allocator, &outside->scratch.bytes);
    wf_free(&world->allocator, outside, sizeof *outside);
}

static wf_outside *outside_create(weft_world *world, const char *name) {
    wf_outside *outside = wf_alloc(&world->allocator, sizeof *outside);
    if (outside) outside->desc.name = wf_text_copy(&world->allocator, name);
    if (!outside || !outside->desc.name ||
        !WF_VEC_ROOM(&world->allocator, &world->state->outsides)) {
        outside_free(world, outside);
        return NULL;
    }
    uint32_t at = place_of(world, name);
    WF_VEC_INSERT(&world->state->outsides, at, outside);
    return outside;
}

weft_status weft_outside_add(weft_world *world, const weft_outside_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    WF_TRY(wf_check_name(world, desc->name, "piece of outside state"));
    int savers = (desc->save != NULL) + (desc->save_into != NULL);
    bool plain = desc->data && desc->size > 0 && savers == 0 && !desc->load;
    bool called = !desc->data && desc->size == 0 && savers == 1 && desc->load;
    if (!plain && !called)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "outside state \"%s\" needs either data and a size, or save and load; "
                       "save_into may replace save",
                       desc->name);
    wf_outside *outside = wf_outside_find(world, desc->name);
    if (!outside) outside = outside_create(world, desc->name);
    if (!outside) return wf_no_memory(world, "adding outside state");
    const char *name = outside->desc.name;
    outside->desc = *desc;
    outside->desc.name = name;
    return WEFT_OK;
}

weft_status weft_outside_remove(weft_world *world, const char *name) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, name, __func__, "the name"));
    wf_outside *outside = wf_outside_find(world, name);
    if (!outside)
        return wf_fail(world, WEFT_ERROR_MISSING, "%s: no outside state is named \"%s\"", __func__,
                       name);
    uint32_t at = place_of(world, name);
    WF_VEC_ERASE(&world->state->outsides, at);
    outside_free(world, outside);
    return WEFT_OK;
}

void wf_outsides_shrink(weft_world *world) {
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        wf_bytes_free(&world->allocator, &outside->scratch.bytes);
        wf_piece_release(world, outside->spare);
        outside->spare = NULL;
    }
}

void wf_outsides_free(weft_world *world) {
    for (uint32_t i = 0; i < wf_outside_count(world); i++)
        outside_free(world, wf_outside_at(world, i));
    WF_VEC_FREE(&world->allocator, &world->state->outsides);
}

typedef struct sink {
    const weft_allocator *allocator;
    wf_blob *blob;
    bool exhausted;
} sink;

static bool append(const void *data, size_t size, void *user) {
    sink *to = user;
    wf_blob *blob = to->blob;
    if (size > SIZE_MAX / 2 - blob->size ||
        !wf_bytes_reserve(to->allocator, &blob->bytes, blob->size + size, 1, blob->size))
        to->exhausted = true;
    if (to->exhausted) return false;
    wf_copy(blob->bytes.data + blob->size, data, size);
    blob->size += size;
    return true;
}

static weft_status no_room(const weft_world *world, const wf_outside *outside) {
    return wf_fail(world, WEFT_ERROR_MEMORY, "out of memory for outside state \"%s\"",
                   outside->desc.name);
}

static weft_status save_failed(const weft_world *world, const wf_outside *outside) {
    return wf_fail(world, WEFT_ERROR_CALLBACK, "the save callback of outside state \"%s\" failed",
                   outside->desc.name);
}

static size_t call_save_into(weft_world *world, const wf_outside *outside, void *to, size_t room) {
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    size_t size = outside->desc.save_into(to, room, outside->desc.user);
    wf_callback_end(world, &callback);
    return size;
}

// A callback that asks for more than it has just been given has failed.
static weft_status save_into_blob(weft_world *world, const wf_outside *outside, wf_blob *into) {
    size_t size = 1;
    for (int tries = 0; tries < 2 && size <= SIZE_MAX / 2; tries++) {
        if (!wf_bytes_reserve(&world->allocator, &into->bytes, size, _Alignof(max_align_t), 0))
            return no_room(world, outside);
        size = call_save_into(world, outside, into->bytes.data, into->bytes.capacity);
        if (size > into->bytes.capacity) continue;
        into->size = size;
        return WEFT_OK;
    }
    return save_failed(world, outside);
}

weft_status wf_outside_save_spare(weft_world *world, wf_outside *outside, size_t *size) {
    for (int tries = 0; tries < 2 && *size <= SIZE_MAX / 2; tries++) {
        if (!outside->spare || outside->spare->size < *size) {
            size_t room = wf_piece_size_after(outside->spare, *size);
            wf_piece_release(world, outside->spare);
            outside->spare = wf_piece_create(world, room, _Alignof(max_align_t));
            if (!outside->spare) return no_room(world, outside);
        }
        assert(outside->spare->holders == 1);
        *size = call_save_into(world, outside, outside->spare->data, outside->spare->size);
        if (*size <= outside->spare->size) return WEFT_OK;
    }
    return save_failed(world, outside);
}

weft_status wf_outside_save(weft_world *world, const wf_outside *outside, wf_blob *into) {
    const weft_outside_desc *desc = &outside->desc;
    sink to = {&world->allocator, into};
    into->size = 0;
    if (desc->save_into) return save_into_blob(world, outside, into);
    // Even empty state gets a block, so that nobody is handed a null pointer.
    bool saved = append(desc->data, desc->data ? desc->size : 0, &to);
    if (saved && desc->save) {
        wf_callback callback;
        wf_callback_begin(world, &callback, WF_READ_ONLY);
        saved = desc->save(&(weft_writer){append, &to}, desc->user);
        wf_callback_end(world, &callback);
    }
    if (to.exhausted) return no_room(world, outside);
    return saved ? WEFT_OK : save_failed(world, outside);
}

static weft_status call_load(weft_world *world, const wf_outside *outside, const void *data,
                             size_t size, const char *consequence) {
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    bool loaded = outside->desc.load(data, size, outside->desc.user);
    wf_callback_end(world, &callback);
    if (loaded) return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_CALLBACK, "the load callback of outside state \"%s\" failed%s",
                   outside->desc.name, consequence);
}

static bool loads_by_callback(const wf_outside *outside) {
    return outside->loading && outside->desc.load;
}

// Checks the plain ones, and saves each of the others that a later one's failure would undo.
static weft_status prepare_load(weft_world *world) {
    wf_outside *previous = NULL;
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        if (loads_by_callback(outside)) {
            if (previous) WF_TRY(wf_outside_save(world, previous, &previous->scratch));
            previous = outside;
        } else if (outside->loading && outside->incoming_size != outside->desc.size) {
            return wf_fail(world, WEFT_ERROR_SCHEMA,
                           "outside state \"%s\" is %zu bytes, but %zu were stored: give it save "
                           "and load callbacks if its size changes",
                           outside->desc.name, outside->desc.size, outside->incoming_size);
        }
    }
    return WEFT_OK;
}

static weft_status load_by_callbacks(weft_world *world) {
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        const wf_outside *outside = wf_outside_at(world, i);
        if (!loads_by_callback(outside) ||
            call_load(world, outside, outside->incoming, outside->incoming_size, "") == WEFT_OK)
            continue;
        while (i-- > 0) {
            outside = wf_outside_at(world, i);
            if (loads_by_callback(outside))
                call_load(world, outside, outside->scratch.bytes.data, outside->scratch.size,
                          " to take back its own state, so it no longer matches the world");
        }
        return WEFT_ERROR_CALLBACK;
    }
    return WEFT_OK;
}

weft_status wf_outside_load(weft_world *world) {
    weft_status status = prepare_load(world);
    if (status == WEFT_OK) status = load_by_callbacks(world);
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        if (status == WEFT_OK && outside->loading && outside->desc.data)
            memcpy(outside->desc.data, outside->incoming, outside->desc.size);
        outside->loading = false;
    }
    return status;
}

weft_status wf_outside_hash(weft_world *world, wf_outside *outside, uint64_t *out) {
    const weft_outside_desc *desc = &outside->desc;
    if (desc->hash) {
        wf_callback callback;
        wf_callback_begin(world, &callback, WF_READ_ONLY);
        *out = desc->hash(desc->user);
        wf_callback_end(world, &callback);
    } else if (desc->data) {
        *out = wf_hash_bytes(desc->data, desc->size, 0);
    } else {
        WF_TRY(wf_outside_save(world, outside, &outside->scratch));
        *out = wf_hash_bytes(outside->scratch.bytes.data, outside->scratch.size, 0);
    }
    return WEFT_OK;
}
