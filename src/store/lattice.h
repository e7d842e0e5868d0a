// A component's lattice: one array of values, with a stamp for each page of it.
//
//   values   [ 1,024 cells | 1,024 cells | the rest ][ slack ]
//   stamps         7              9            7
//
// A new lattice has the present stamp on every page, so a page's number and an earlier stamp name
// one content, whatever shapes the component's lattice has had.
#ifndef WF_STORE_LATTICE_H
#define WF_STORE_LATTICE_H

#include "store/component.h"

#include <weft/lattice.h>

/// A page's hash, and the stamp that it is good for. The hash of the world keeps these.
typedef struct wf_page_digest {
    uint64_t stamp, hash;
} wf_page_digest;

typedef struct wf_lattice {
    weft_lattice_desc shape;
    uint32_t count, pages;
    char *values;
    wf_page_digest *digests; // by page; they follow the stamps, in this block
    uint64_t stamps[];
} wf_lattice;

/// Why the component cannot have a lattice, to follow its name. NULL if it can.
const char *wf_lattice_objection(const wf_component *component);

/// The cells of a shape with no zero size. Zero if they are more than WEFT_MAX_CELLS.
uint32_t wf_shape_cells(const weft_lattice_desc *shape);
bool wf_shapes_equal(const weft_lattice_desc *a, const weft_lattice_desc *b);

/// Its values are not initialised, and its stamps are zero. NULL if memory ran out.
wf_lattice *wf_lattice_create(const weft_world *world, const wf_component *component,
                              const weft_lattice_desc *shape);
/// NULL is ignored.
void wf_lattice_free(const weft_world *world, const wf_component *component, wf_lattice *lattice);
/// All that it has allocated.
size_t wf_lattice_bytes(const wf_component *component, const wf_lattice *lattice);

WF_INLINE uint32_t wf_pages_for(uint32_t cells) {
    return (cells + WEFT_PAGE_CELLS - 1) / WEFT_PAGE_CELLS;
}

WF_INLINE uint32_t wf_page_cells(uint32_t cells, uint32_t page) {
    assert(page < wf_pages_for(cells));
    return WF_MIN(cells - page * WEFT_PAGE_CELLS, WEFT_PAGE_CELLS);
}

WF_INLINE char *wf_lattice_page(const wf_component *component, const wf_lattice *lattice,
                                uint32_t page) {
    return lattice->values + (size_t)page * WEFT_PAGE_CELLS * component->type.size;
}

/// Stands for a page where an entity is expected. No entity has a generation of zero.
WF_INLINE weft_entity wf_page_owner(uint32_t page) {
    return (weft_entity){(uint64_t)page + 1};
}

WF_INLINE bool wf_owner_page(weft_entity owner, uint32_t *page) {
    *page = (uint32_t)owner.id - 1;
    return owner.id - 1 < UINT32_MAX;
}

/// Opens the component's lattice, which must exist. `run` is the system's, or NULL.
weft_cells wf_lattice_cells(weft_world *world, const wf_component *component, bool write,
                            void *run);

#endif
