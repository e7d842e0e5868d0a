// The invariants of a component's lattice.
#include "state/hash/digest.h"
#include "store/lattice.h"
#include "support/validate.h"

const char *validate_lattice(const weft_world *world, const wf_component *component) {
    static const char zeroes[WEFT_LATTICE_SLACK];
    const wf_lattice *lattice = component->lattice;
    const uint32_t *size = lattice->shape.size;
    HOLDS(lattice->count > 0 && lattice->count == (uint64_t)size[0] * size[1] * size[2]);
    HOLDS(lattice->pages == (lattice->count - 1) / WEFT_PAGE_CELLS + 1);
    HOLDS((uintptr_t)lattice->values % component->type.align == 0);
    HOLDS(memcmp(lattice->values + (size_t)lattice->count * component->type.size, zeroes,
                 sizeof zeroes) == 0);
    for (uint32_t page = 0; page < lattice->pages; page++) {
        wf_page_digest known = lattice->digests[page];
        HOLDS(lattice->stamps[page] > 0 && lattice->stamps[page] <= world->epoch);
        // Otherwise the page was written without being marked.
        HOLDS(known.stamp != lattice->stamps[page] ||
              known.hash == wf_digest_structs(&component->type,
                                              wf_lattice_page(component, lattice, page),
                                              wf_page_cells(lattice->count, page)));
    }
    return NULL;
}
