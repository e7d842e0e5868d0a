// Making and opening lattices, and their geometry.
#include "store/lattice.h"

#include "base/os/pages.h"
#include "core/spread.h"

// Filling memory that has never been touched.
enum { FILL_BYTES_PER_NS = 2 };

const char *wf_lattice_objection(const wf_component *component) {
    if (component->kind != WEFT_KIND_PLAIN || component->type.size == 0 || component->managed)
        return "cannot have a lattice, which needs a plain component of your own with a value";
    if (!component->trivial || component->hooks.hash || component->hooks.save)
        return "has hooks, so it cannot have a lattice";
    return component->transient ? "is transient, so it cannot have a lattice" : NULL;
}

uint32_t wf_shape_cells(const weft_lattice_desc *shape) {
    uint64_t cells = 1;
    for (int axis = 0; axis < 3 && cells <= WEFT_MAX_CELLS; axis++) cells *= shape->size[axis];
    return cells <= WEFT_MAX_CELLS ? (uint32_t)cells : 0;
}

bool wf_shapes_equal(const weft_lattice_desc *a, const weft_lattice_desc *b) {
    return memcmp(a->size, b->size, sizeof a->size) == 0 &&
           memcmp(a->wraps, b->wraps, sizeof a->wraps) == 0;
}

static size_t header_size(uint32_t pages) {
    return sizeof(wf_lattice) + pages * (sizeof(uint64_t) + sizeof(wf_page_digest));
}

static size_t values_size(const wf_component *component, uint32_t count) {
    return (size_t)count * component->type.size + WEFT_LATTICE_SLACK;
}

static size_t values_align(const wf_component *component) {
    return WF_MAX(component->type.align, WF_LINE);
}

wf_lattice *wf_lattice_create(const weft_world *world, const wf_component *component,
                              const weft_lattice_desc *shape) {
    uint32_t count = wf_shape_cells(shape), pages = wf_pages_for(count);
    assert(count > 0 && component->type.size > 0);
    if (count > SIZE_MAX / 2 / component->type.size) return NULL;
    size_t size = values_size(component, count);
    char *values = wf_alloc_aligned(&world->allocator, size, values_align(component));
    wf_lattice *lattice = values ? wf_alloc(&world->allocator, header_size(pages)) : NULL;
    if (!lattice) {
        wf_free_aligned(&world->allocator, values, size, values_align(component));
        return NULL;
    }
    wf_pages_prefer_huge(values, size);
    memset(values + size - WEFT_LATTICE_SLACK, 0, WEFT_LATTICE_SLACK);
    *lattice = (wf_lattice){*shape, count, pages, values};
    lattice->digests = (wf_page_digest *)(lattice->stamps + pages);
    return lattice;
}

void wf_lattice_free(const weft_world *world, const wf_component *component, wf_lattice *lattice) {
    if (!lattice) return;
    wf_free_aligned(&world->allocator, lattice->values, values_size(component, lattice->count),
                    values_align(component));
    wf_free(&world->allocator, lattice, header_size(lattice->pages));
}

size_t wf_lattice_bytes(const wf_component *component, const wf_lattice *lattice) {
    return header_size(lattice->pages) + values_size(component, lattice->count);
}

static void fill_pages(uint32_t begin, uint32_t end, void *user) {
    const wf_component *component = user;
    const wf_lattice *lattice = component->lattice;
    for (uint32_t page = begin; page < end; page++) {
        char *values = wf_lattice_page(component, lattice, page);
        size_t size = (size_t)wf_page_cells(lattice->count, page) * component->type.size;
        memcpy(values, component->defaults, component->type.size);
        for (size_t done = component->type.size; done < size; done *= 2)
            memcpy(values + done, values, WF_MIN(done, size - done));
    }
}

static weft_status create_checked(weft_world *world, const wf_component *component,
                                  weft_lattice_desc shape, wf_lattice **out) {
    const char *objection = wf_lattice_objection(component);
    if (objection)
        return wf_fail(world, WEFT_ERROR_TYPE, "weft_lattice_set: %s %s", component->type.name,
                       objection);
    for (int axis = 0; axis < 3; axis++) shape.size[axis] = WF_MAX(shape.size[axis], 1);
    if (wf_shape_cells(&shape) == 0)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "weft_lattice_set: %u by %u by %u cells are more than the limit of %d",
                       shape.size[0], shape.size[1], shape.size[2], WEFT_MAX_CELLS);
    *out = wf_lattice_create(world, component, &shape);
    return *out ? WEFT_OK : wf_no_memory(world, "making a lattice");
}

weft_status weft_lattice_set(weft_world *world, weft_component component,
                             const weft_lattice_desc *desc) {
    wf_component *found;
    wf_lattice *lattice = NULL;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_component_get(world, component, __func__, &found));
    if (desc) WF_TRY(create_checked(world, found, *desc, &lattice));
    wf_lattice_free(world, found, found->lattice);
    found->lattice = lattice;
    if (!lattice) return WEFT_OK;
    for (uint32_t page = 0; page < lattice->pages; page++) lattice->stamps[page] = world->epoch;
    wf_spread(world, lattice->pages, values_size(found, lattice->count) / FILL_BYTES_PER_NS,
              fill_pages, found);
    return WEFT_OK;
}

weft_cells wf_lattice_cells(weft_world *world, const wf_component *component, bool write,
                            void *run) {
    wf_lattice *lattice = component->lattice;
    assert(lattice);
    return (weft_cells){lattice->values,
                        lattice->count,
                        lattice->shape,
                        {lattice->stamps, world->epoch, lattice->values, write ? lattice->count : 0,
                         component->type.size, world, run, component->type.name}};
}

weft_status weft_lattice_open(weft_world *world, weft_component component, size_t size, bool write,
                              weft_cells *out) {
    wf_component *found;
    if (out) *out = (weft_cells){0};
    WF_TRY(wf_enter(world, write ? WF_NEED_OPEN : WF_NEED_READ, __func__));
    WF_TRY(wf_require(world, out, __func__, "out"));
    WF_TRY(wf_component_get(world, component, __func__, &found));
    WF_TRY(wf_type_check(world, &found->type, size));
    if (!found->lattice)
        return wf_fail(world, WEFT_ERROR_MISSING, "%s has no lattice: call weft_lattice_set first",
                       found->type.name);
    *out = wf_lattice_cells(world, found, write, NULL);
    return WEFT_OK;
}

/// Coordinates along one axis: `count` of them from `first`, which go on at zero after the last.
typedef struct reach {
    uint32_t first, count;
} reach;

static reach reach_along(const weft_lattice_desc *shape, int axis, uint32_t at, uint32_t radius) {
    uint32_t size = shape->size[axis];
    if (!shape->wraps[axis]) {
        uint32_t below = WF_MIN(radius, at);
        return (reach){at - below, below + 1 + WF_MIN(radius, size - 1 - at)};
    }
    uint32_t below = WF_MIN(radius, size / 2);
    return (reach){at >= below ? at - below : at + size - below, WF_MIN(2 * below + 1, size)};
}

WF_INLINE uint32_t next_along(uint32_t at, uint32_t size) {
    return at + 1 == size ? 0 : at + 1;
}

uint32_t weft_cells_around(const weft_cells *cells, uint32_t cell, uint32_t radius, uint32_t *out,
                           uint32_t capacity) {
    if (!cells || cell >= cells->count) return 0;
    const uint32_t *size = cells->shape.size;
    weft_cell_point at = weft_cell_position(cells, cell);
    reach xs = reach_along(&cells->shape, 0, (uint32_t)at.x, radius);
    reach ys = reach_along(&cells->shape, 1, (uint32_t)at.y, radius);
    reach zs = reach_along(&cells->shape, 2, (uint32_t)at.z, radius);
    uint32_t stored = 0, room = out ? capacity : 0;
    for (uint32_t k = 0, z = zs.first; k < zs.count && stored < room;
         k++, z = next_along(z, size[2])) {
        for (uint32_t j = 0, y = ys.first; j < ys.count && stored < room;
             j++, y = next_along(y, size[1])) {
            uint32_t row = (z * size[1] + y) * size[0];
            for (uint32_t i = 0, x = xs.first; i < xs.count && stored < room;
                 i++, x = next_along(x, size[0]))
                if (row + x != cell) out[stored++] = row + x;
        }
    }
    return xs.count * ys.count * zs.count - 1;
}
