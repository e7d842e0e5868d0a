// Laying out, handing out and folding the partials of a reduction.
#include "core/spread.h"
#include "query/query.h"

enum {
    // A ring's round has this many bytes for each thread, which stay in its second-level cache,
    ROUND_BYTES = 128 << 10,
    // but at least this many batches for each, so that the threads finish a round together.
    ROUND_BATCHES = 8,
    SLICE_BYTES = 1024,
};

static size_t tag_offset(const wf_type *type) {
    return wf_round_up(type->size, sizeof(uint64_t));
}

// Whole cache lines, since different threads write neighbouring slots.
static size_t slot_stride(const wf_type *type) {
    return wf_round_up(tag_offset(type) + sizeof(uint64_t), WF_MAX(type->align, WF_LINE));
}

static char *slot_at(const wf_term *term, size_t index) {
    return term->partials.bytes.data + index * slot_stride(&term->component->type);
}

static uint64_t *tag_of(const wf_term *term, char *slot) {
    return (uint64_t *)(slot + tag_offset(&term->component->type));
}

#define ADD_ELEMENTS(type)                                                                         \
    for (size_t at = 0; at < size; at += sizeof(type)) {                                           \
        type sum, part;                                                                            \
        memcpy(&sum, total + at, sizeof sum);                                                      \
        memcpy(&part, partial + at, sizeof part);                                                  \
        sum = (type)(sum + part);                                                                  \
        memcpy(total + at, &sum, sizeof sum);                                                      \
    }

// Integers wrap, whatever their sign.
static void add_elements(weft_scalar scalar, char *restrict total, const char *restrict partial,
                         size_t size) {
    switch (scalar) {
    case WEFT_I8:
    case WEFT_U8: ADD_ELEMENTS(uint8_t) break;
    case WEFT_I16:
    case WEFT_U16: ADD_ELEMENTS(uint16_t) break;
    case WEFT_I32:
    case WEFT_U32: ADD_ELEMENTS(uint32_t) break;
    case WEFT_I64:
    case WEFT_U64: ADD_ELEMENTS(uint64_t) break;
    case WEFT_F32: ADD_ELEMENTS(float) break;
    case WEFT_F64: ADD_ELEMENTS(double) break;
    case WEFT_BOOL:
        for (size_t at = 0; at < size; at++) total[at] = (char)((total[at] | partial[at]) != 0);
        break;
    default: break;
    }
}

// Adds the described fields' elements that lie from byte `begin` up to byte `end`.
static void add_fields(const wf_type *type, char *total, const char *partial, size_t begin,
                       size_t end) {
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        size_t size = WEFT_SCALAR_SIZE(field->scalar), from = field->offset;
        size_t to = from + field->count * size;
        // An element belongs to the slice in which it starts.
        if (to > end) to = end > from ? from + wf_round_up(end - from, size) : from;
        if (from < begin) from += wf_round_up(begin - from, size);
        if (from < to) add_elements(field->scalar, total + from, partial + from, to - from);
    }
}

bool wf_term_sums_integers(const wf_term *term) {
    const wf_type *type = &term->component->type;
    for (uint32_t i = 0; i < type->fields.count; i++)
        if (type->fields.items[i].scalar == WEFT_F32 || type->fields.items[i].scalar == WEFT_F64)
            return false;
    return !term->fold;
}

static void choose_layout(const weft_world *world, wf_term *term, uint32_t batches, bool parallel,
                          bool fold_last) {
    wf_partials *partials = &term->partials;
    bool eager = world->mode == WEFT_MODE_EAGER, serial = world->mode == WEFT_MODE_SERIAL;
    partials->slot_count = batches;
    partials->workers = partials->round_length = partials->folded = 0;
    // The serial mode gives every batch a fresh partial, and so shows a callback that does not add.
    partials->kept = (term->flags & WEFT_TERM_ADDS_INTEGERS) && !serial;
    if (batches <= 2) return;
    if (wf_term_sums_integers(term)) {
        bool shared = parallel && !serial && weft_pool_threads(world->pool) > 1;
        uint32_t workers = shared ? weft_pool_slots(world->pool) : 1;
        if (batches <= 2 * workers && !eager && !partials->kept) return;
        partials->workers = workers;
        partials->slot_count = 2 * workers;
        return;
    }
    uint32_t threads = parallel ? wf_spread_threads(world, UINT64_MAX) : 1;
    size_t each = ROUND_BYTES / slot_stride(&term->component->type);
    size_t round_length = eager ? threads : threads * WF_MAX(each, threads > 1 ? ROUND_BATCHES : 1);
    if (fold_last || batches <= 2 * round_length) return;
    partials->round_length = (uint32_t)round_length;
    partials->slot_count = 2 * partials->round_length;
}

bool wf_partials_begin(const weft_world *world, wf_term *term, uint32_t batches, bool parallel,
                       bool fold_last) {
    wf_partials *partials = &term->partials;
    const wf_type *type = &term->component->type;
    choose_layout(world, term, batches, parallel, fold_last);
    partials->first_tag = partials->end_tag + 1;
    partials->end_tag = partials->first_tag + batches;
    size_t stride = slot_stride(type);
    uint64_t size = (partials->slot_count + (uint64_t)(partials->round_length > 0)) * stride;
    if (size <= partials->bytes.capacity) return true;
    if (!wf_bytes_grow(&world->allocator, &partials->bytes, size, WF_MAX(type->align, WF_LINE), 0))
        return false;
    for (size_t i = 0; i < partials->bytes.capacity / stride; i++)
        *tag_of(term, slot_at(term, i)) = 0;
    return true;
}

static void add_to_worker_sum(const wf_term *term, char *sum, const char *partial) {
    const wf_type *type = &term->component->type;
    if (*tag_of(term, sum) >= term->partials.first_tag)
        add_fields(type, sum, partial, 0, type->size);
    else
        memcpy(sum, partial, type->size);
    *tag_of(term, sum) = term->partials.first_tag;
}

void *wf_partial_of(const weft_world *world, const wf_term *term, uint32_t ordinal) {
    const wf_partials *partials = &term->partials;
    size_t index = partials->round_length ? ordinal % partials->slot_count : ordinal;
    if (partials->workers) index = partials->workers > 1 ? 2 * weft_pool_worker(world->pool) : 0;
    assert(index < partials->slot_count);
    char *slot = slot_at(term, index);
    uint64_t *tag = tag_of(term, slot);
    if (*tag == partials->first_tag + ordinal) return slot;
    if (partials->workers && *tag >= partials->first_tag) {
        if (partials->kept) return slot;
        add_to_worker_sum(term, slot_at(term, index + 1), slot);
    }
    if (term->flags & WEFT_TERM_ADDS_INTEGERS)
        memset(slot, 0, term->component->type.size);
    else
        memcpy(slot, term->component->defaults, term->component->type.size);
    *tag = partials->first_tag + ordinal;
    return slot;
}

char *wf_partials_ring_total(const wf_term *term) {
    assert(term->partials.round_length > 0);
    return slot_at(term, term->partials.slot_count);
}

uint32_t wf_partials_most_slices(const wf_term *term) {
    return term->fold ? 1 : WF_MAX(term->component->type.size / SLICE_BYTES, 1);
}

void wf_partials_fold(const wf_term *term, char *total, uint32_t end, uint32_t slice,
                      uint32_t slices, void *user) {
    const wf_partials *partials = &term->partials;
    const wf_type *type = &term->component->type;
    size_t lines = (type->size + WF_LINE - 1) / WF_LINE;
    size_t from = lines * slice / slices * WF_LINE, to = lines * (slice + 1) / slices * WF_LINE;
    if (term->fold ? slice > 0 : from == to) return;
    for (uint32_t i = partials->folded; i < end; i++) {
        char *slot = slot_at(term, partials->round_length ? i % partials->slot_count : i);
        uint64_t tag = *tag_of(term, slot);
        if (partials->workers ? tag < partials->first_tag : tag != partials->first_tag + i)
            continue;
        if (term->fold)
            term->fold(total, slot, user);
        else
            add_fields(type, total, slot, from, to);
    }
}
