// Lattices as a part of the state. A copy holds a piece for each page, so that takes, restores and
// hashes touch only the pages whose stamps differ.
#include "state/file/decode.h"
#include "state/file/encode.h"
#include "state/hash/diff.h"
#include "state/hash/digest.h"
#include "state/parts/part.h"
#include "state/piece.h"
#include "state/state.h"
#include "store/lattice.h"

typedef struct kept_page {
    wf_piece *values;
    uint64_t stamp;
    wf_piece *next; // reserved by the take under way
    bool fill;      // `next` has yet to get the page's values
} kept_page;

typedef struct kept_lattice {
    weft_lattice_desc shape;
    uint32_t count;          // of cells; zero if the component has no lattice
    WF_VEC(kept_page) pages; // zeroed beyond their count
    wf_lattice *fresh;       // reserved by the restore under way, if the shape changes
} kept_lattice;

typedef WF_VEC(kept_lattice) lattices_copy; // by component index, as far as any has had one

/// What a parallel loop over one lattice's pages needs.
typedef struct page_work {
    const weft_world *world;
    const wf_component *component;
    const kept_lattice *kept;
} page_work;

static wf_component *component_at(const weft_world *world, uint32_t index) {
    return wf_store_of(world)->components.items[index];
}

/// One more than the last index of a component that has a lattice.
static uint32_t lattices_end(const weft_world *world) {
    uint32_t end = wf_store_of(world)->components.count;
    while (end > 1 && !component_at(world, end - 1)->lattice) end--;
    return end > 1 ? end : 0;
}

static uint64_t page_size(const wf_component *component, uint32_t cells, uint32_t page) {
    return (uint64_t)wf_page_cells(cells, page) * component->type.size;
}

static bool cover(const weft_world *world, lattices_copy *copy, uint32_t end) {
    if (!WF_VEC_RESERVE(&world->allocator, copy, end)) return false;
    copy->count = WF_MAX(copy->count, end);
    return true;
}

static void drop_pages(weft_world *world, kept_lattice *kept, uint32_t keep) {
    for (; kept->pages.count > keep; kept->pages.count--) {
        kept_page *last = &kept->pages.items[kept->pages.count - 1];
        wf_piece_release(world, last->values);
        *last = (kept_page){0};
    }
}

static void free_copy(weft_world *world, void *opaque) {
    lattices_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        drop_pages(world, &copy->items[i], 0);
        wf_lattice_free(world, component_at(world, i), copy->items[i].fresh); // an import failed
        WF_VEC_FREE(&world->allocator, &copy->items[i].pages);
    }
    WF_VEC_FREE(&world->allocator, copy);
}

// Taking

// The copy's piece with the page's present content, or NULL. `copy` may be NULL.
static wf_piece *same_page(const lattices_copy *copy, const wf_component *of, uint32_t page) {
    if (!copy || of->index >= copy->count || page >= copy->items[of->index].pages.count)
        return NULL;
    const kept_page *kept = &copy->items[of->index].pages.items[page];
    return kept->stamp == of->lattice->stamps[page] ? kept->values : NULL;
}

static void take_cancel(weft_world *world, void *opaque) {
    lattices_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        for (uint32_t page = 0; page < copy->items[i].pages.capacity; page++) {
            kept_page *kept = &copy->items[i].pages.items[page];
            wf_piece_release(world, kept->next);
            *kept = (kept_page){kept->values, kept->stamp};
        }
    }
}

static bool reserve_pages(weft_world *world, lattices_copy *copy, const wf_component *component) {
    const lattices_copy *latest = wf_latest_copy(world, wf_lattices_part_index);
    const wf_lattice *lattice = component->lattice;
    kept_lattice *kept = &copy->items[component->index];
    if (!WF_VEC_RESERVE(&world->allocator, &kept->pages, lattice->pages)) return false;
    for (uint32_t page = 0; page < lattice->pages; page++) {
        if (same_page(copy, component, page)) continue;
        kept_page *own = &kept->pages.items[page];
        wf_piece *shared = same_page(latest, component, page);
        own->fill = !shared;
        own->next = shared
                        ? wf_piece_hold(shared)
                        : wf_piece_for_writing(world, own->values,
                                               (size_t)page_size(component, lattice->count, page),
                                               component->type.align);
        if (!own->next) return false;
    }
    return true;
}

static weft_status take_reserve(weft_world *world, void *copy) {
    uint32_t end = lattices_end(world);
    bool reserved = cover(world, copy, end);
    for (uint32_t i = 1; reserved && i < end; i++)
        if (component_at(world, i)->lattice)
            reserved = reserve_pages(world, copy, component_at(world, i));
    if (reserved) return WEFT_OK;
    take_cancel(world, copy);
    return wf_no_memory(world, "taking a snapshot");
}

static void fill_pieces(uint32_t begin, uint32_t end, void *user) {
    const page_work *work = user;
    for (uint32_t page = begin; page < end; page++) {
        kept_page *kept = &work->kept->pages.items[page];
        if (!kept->fill) continue;
        memcpy(kept->values->data, wf_lattice_page(work->component, work->component->lattice, page),
               kept->values->size);
        kept->fill = false;
    }
}

static void take(weft_world *world, void *opaque) {
    lattices_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        const wf_lattice *lattice = component_at(world, i)->lattice;
        kept_lattice *kept = &copy->items[i];
        drop_pages(world, kept, lattice ? lattice->pages : 0);
        kept->count = lattice ? lattice->count : 0;
        if (!lattice) continue;
        kept->shape = lattice->shape;
        kept->pages.count = lattice->pages;
        size_t bytes = 0;
        for (uint32_t page = 0; page < lattice->pages; page++) {
            kept_page *own = &kept->pages.items[page];
            if (!own->next) continue;
            wf_piece_release(world, own->values);
            bytes += own->fill ? own->next->size : 0;
            *own = (kept_page){own->next, lattice->stamps[page], NULL, own->fill};
        }
        if (bytes > 0)
            wf_state_spread(world, lattice->pages, bytes, fill_pieces,
                            &(page_work){world, component_at(world, i), kept});
    }
}

// Restoring

static void restore_cancel(weft_world *world, void *opaque) {
    lattices_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        wf_lattice_free(world, component_at(world, i), copy->items[i].fresh);
        copy->items[i].fresh = NULL;
    }
}

static weft_status restore_reserve(weft_world *world, void *opaque) {
    lattices_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        const wf_component *component = component_at(world, i);
        kept_lattice *kept = &copy->items[i];
        bool whole = kept->pages.count == wf_pages_for(kept->count); // a file's may not be
        if (kept->count == 0 || (whole && component->lattice &&
                                 wf_shapes_equal(&kept->shape, &component->lattice->shape)))
            continue;
        kept->fresh = whole ? wf_lattice_create(world, component, &kept->shape) : NULL;
        if (kept->fresh) continue;
        restore_cancel(world, copy);
        return whole ? wf_no_memory(world, "restoring a lattice")
                     : wf_fail(world, WEFT_ERROR_FORMAT,
                               "the file is corrupt: the lattice of %s lacks some cells",
                               component->type.name);
    }
    return WEFT_OK;
}

static void restore_pages(uint32_t begin, uint32_t end, void *user) {
    const page_work *work = user;
    wf_lattice *lattice = work->component->lattice;
    for (uint32_t page = begin; page < end; page++) {
        const kept_page *kept = &work->kept->pages.items[page];
        if (kept->stamp == lattice->stamps[page]) continue;
        memcpy(wf_lattice_page(work->component, lattice, page), kept->values->data,
               kept->values->size);
        lattice->stamps[page] = kept->stamp;
    }
}

static void restore(weft_world *world, void *opaque) {
    lattices_copy *copy = opaque;
    uint32_t end = WF_MAX(lattices_end(world), copy->count);
    for (uint32_t i = 1; i < end; i++) {
        wf_component *component = component_at(world, i);
        kept_lattice none = {0}, *kept = i < copy->count ? &copy->items[i] : &none;
        if (kept->count == 0 || kept->fresh) {
            wf_lattice_free(world, component, component->lattice);
            component->lattice = kept->fresh;
            kept->fresh = NULL;
        }
        size_t bytes = 0;
        for (uint32_t page = 0; component->lattice && page < kept->pages.count; page++)
            if (kept->pages.items[page].stamp != component->lattice->stamps[page])
                bytes += kept->pages.items[page].values->size;
        if (bytes > 0)
            wf_state_spread(world, kept->pages.count, bytes, restore_pages,
                            &(page_work){world, component, kept});
    }
}

// Hashes and differences

static void hash_pages(uint32_t begin, uint32_t end, void *user) {
    const page_work *work = user;
    const wf_lattice *lattice = work->component->lattice;
    for (uint32_t page = begin; page < end; page++) {
        if (lattice->digests[page].stamp == lattice->stamps[page]) continue;
        uint64_t hash = wf_digest_structs(&work->component->type,
                                          wf_lattice_page(work->component, lattice, page),
                                          wf_page_cells(lattice->count, page));
        wf_digest digest = wf_digest_of(work->world, lattice->stamps[page], hash);
        lattice->digests[page] = (wf_page_digest){digest.stamp, digest.hash};
    }
}

static uint32_t wrap_bits(const weft_lattice_desc *shape) {
    return shape->wraps[0] | shape->wraps[1] << 1 | shape->wraps[2] << 2;
}

static uint64_t hash_lattice(const weft_world *world, const wf_component *component) {
    const wf_lattice *lattice = component->lattice;
    size_t bytes = 0;
    for (uint32_t page = 0; page < lattice->pages; page++)
        if (lattice->digests[page].stamp != lattice->stamps[page])
            bytes += (size_t)page_size(component, lattice->count, page);
    if (bytes > 0)
        wf_state_spread(world, lattice->pages, bytes, hash_pages, &(page_work){world, component});
    uint64_t hash = wf_digest_add(
        world->state->digests.components.items[component->index].name,
        wf_hash_bytes(lattice->shape.size, sizeof lattice->shape.size, wrap_bits(&lattice->shape)));
    for (uint32_t page = 0; page < lattice->pages; page++)
        hash = wf_digest_add(hash, lattice->digests[page].hash);
    return hash;
}

// A sum, so that the order in which the components were registered does not show.
static weft_status hash(weft_world *world, uint64_t *total) {
    uint64_t sum = 0;
    uint32_t end = lattices_end(world);
    for (uint32_t i = 1; i < end; i++)
        if (component_at(world, i)->lattice) sum += hash_lattice(world, component_at(world, i));
    if (end > 0) *total = wf_digest_add(*total, sum);
    return WEFT_OK;
}

static void compare_cells(const wf_diff *diff, const wf_component *a, const wf_component *b) {
    const char *name = a->type.name;
    weft_cells cells = wf_lattice_cells(diff->a, a, false, NULL);
    size_t size = a->type.size;
    for (uint32_t cell = 0; cell < cells.count; cell++) {
        const char *of_a = a->lattice->values + cell * size,
                   *of_b = b->lattice->values + cell * size;
        wf_mismatch where;
        if (memcmp(of_a, of_b, size) == 0 || !wf_structs_differ(&a->type, of_a, of_b, &where))
            continue;
        weft_cell_point at = weft_cell_position(&cells, cell);
        wf_diff_found(diff, WEFT_PART_LATTICE, name, where.field, "cell (%d, %d, %d): %s%s", at.x,
                      at.y, at.z, name, where.text);
        return;
    }
}

static weft_status compare(const wf_diff *diff, bool first) {
    const weft_world *world = wf_diff_world(diff, first);
    for (uint32_t i = 1, end = lattices_end(world); i < end; i++) {
        const wf_component *component = component_at(world, i);
        if (!component->lattice) continue;
        const char *name = component->type.name;
        const wf_component *twin = wf_component_named(wf_diff_world(diff, !first), name);
        if (!twin || !twin->lattice)
            wf_diff_found(diff, WEFT_PART_LATTICE, name, NULL,
                          "%s has a lattice in the %s world only", name, wf_diff_side(first));
        else if (!wf_described_alike(component, twin))
            wf_diff_found(diff, WEFT_PART_LATTICE, name, NULL, "lattice %s has two descriptions",
                          name);
        else if (!wf_shapes_equal(&component->lattice->shape, &twin->lattice->shape))
            wf_diff_found(diff, WEFT_PART_LATTICE, name, NULL, "lattice %s has two shapes", name);
        else if (first)
            compare_cells(diff, component, twin);
    }
    return WEFT_OK;
}

// Files: a block for each page, so that a load allocates only for cells that it has really read.

static void save(wf_encoder *encoder) {
    wf_output *out = &encoder->out;
    for (uint32_t i = 1, end = lattices_end(out->world); i < end; i++) {
        const wf_component *component = component_at(out->world, i);
        const wf_lattice *lattice = component->lattice;
        for (uint32_t page = 0; lattice && page < lattice->pages; page++) {
            uint32_t number = wf_describe_component(encoder, component);
            wf_block_begin(out, WF_BLOCK_LATTICE);
            wf_put_u32(out, number);
            wf_put_bytes(out, lattice->shape.size, sizeof lattice->shape.size);
            wf_put_u32(out, wrap_bits(&lattice->shape));
            wf_put_u32(out, page);
            wf_put_values(out, &component->type, wf_lattice_page(component, lattice, page),
                          wf_page_cells(lattice->count, page));
            wf_block_end(out);
        }
    }
}

// The block of one page, before its values.
typedef struct saved_page {
    wf_saved_type *type;
    weft_lattice_desc shape;
    uint32_t count, page;
    wf_column_reader values;
} saved_page;

static weft_status read_page(wf_schema *schema, wf_cursor *payload, saved_page *out) {
    WF_TRY(wf_schema_get(schema, payload, WF_CLASS_COMPONENT, &out->type));
    wf_get_into(payload, out->shape.size, sizeof out->shape.size);
    uint32_t wraps = wf_get_u32(payload);
    out->page = wf_get_u32(payload);
    WF_TRY(wf_whole(schema->in, payload));
    for (int axis = 0; axis < 3; axis++) out->shape.wraps[axis] = wraps >> axis & 1;
    out->count = wf_shape_cells(&out->shape);
    if (wraps > 7 || out->page >= wf_pages_for(out->count) ||
        out->type->encoding != WF_ENCODING_VALUES || out->type->size == 0)
        return wf_corrupt(schema->in, "a lattice has an impossible shape or type");
    return wf_column_open(schema, &out->values, out->type, *payload,
                          wf_page_cells(out->count, out->page));
}

static weft_status load(wf_decoder *decoder, void *opaque, wf_cursor *payload) {
    lattices_copy *copy = opaque;
    wf_schema *schema = &decoder->schema;
    weft_world *world = schema->world;
    saved_page saved = {0};
    WF_TRY(read_page(schema, payload, &saved));
    WF_TRY(wf_schema_plan(schema, saved.type));
    const wf_component *component = saved.type->component;
    if (!component) return WEFT_OK;
    if (wf_lattice_objection(component))
        return wf_schema_lose(schema, "a lattice of %s, which now %s", saved.type->name,
                              wf_lattice_objection(component));
    if (!cover(world, copy, component->index + 1)) return wf_no_memory(world, "loading a save");
    kept_lattice *kept = &copy->items[component->index];
    if (kept->count > 0 && kept->pages.count == wf_pages_for(kept->count))
        return wf_schema_lose(schema, "a second lattice of %s: check the aliases",
                              saved.type->name);
    if (saved.page != kept->pages.count ||
        (saved.page > 0 && !wf_shapes_equal(&saved.shape, &kept->shape)))
        return wf_corrupt(schema->in, "the pages of a lattice do not follow each other");
    kept->shape = saved.shape;
    kept->count = saved.count;
    wf_piece *piece = WF_VEC_ROOM(&world->allocator, &kept->pages)
                          ? wf_piece_create(world, page_size(component, saved.count, saved.page),
                                            component->type.align)
                          : NULL;
    if (!piece) return wf_no_memory(world, "loading a save");
    // The epoch rises as the load is committed, so this stamp is new.
    WF_VEC_PUSH(&kept->pages, (kept_page){piece, world->epoch + 1});
    return wf_values_load(schema, saved.type, saved.values.view,
                          (wf_view){piece->data, component->type.size},
                          wf_page_cells(saved.count, saved.page));
}

static weft_status import_reserve(weft_world *world, void *opaque, wf_values_fn *remap,
                                  void *user) {
    const lattices_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        const kept_lattice *kept = &copy->items[i];
        for (uint32_t page = 0; page < kept->pages.count; page++)
            remap(component_at(world, i), (char *)kept->pages.items[page].values->data,
                  wf_page_cells(kept->count, page), user);
    }
    return restore_reserve(world, opaque);
}

static void import(weft_world *world, void *opaque) {
    lattices_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        wf_component *component = component_at(world, i);
        kept_lattice *kept = &copy->items[i];
        if (kept->fresh) {
            wf_lattice_free(world, component, component->lattice);
            component->lattice = kept->fresh;
            kept->fresh = NULL;
        }
        for (uint32_t page = 0; page < kept->pages.count; page++) {
            const wf_piece *values = kept->pages.items[page].values;
            memcpy(wf_lattice_page(component, component->lattice, page), values->data,
                   values->size);
            component->lattice->stamps[page] = world->epoch;
        }
    }
}

const wf_part wf_lattices_part = {
    .copy_size = sizeof(lattices_copy),
    .free_copy = free_copy,
    .take_reserve = take_reserve,
    .take_cancel = take_cancel,
    .take = take,
    .restore_reserve = restore_reserve,
    .restore_cancel = restore_cancel,
    .restore = restore,
    .hash = hash,
    .diff = compare,
    .block_tag = WF_BLOCK_LATTICE,
    .save = save,
    .load = load,
    .import_reserve = import_reserve,
    .import = import,
};
