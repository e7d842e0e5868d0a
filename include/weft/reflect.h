// Listing components, for tools that were not written for any one program.
#ifndef WEFT_REFLECT_H
#define WEFT_REFLECT_H

#include <weft/types.h>

WEFT_BEGIN_C

typedef struct weft_component_info {
    weft_component component;
    bool has_singleton, has_lattice;
} weft_component_info;

/// Reports on the component that was registered as number `index`, from 0; the built-in ones come
/// first. False, with no message, if there are not so many. Any system may call this.
WEFT_API bool weft_component_at(const weft_world *world, uint32_t index, weft_component_info *out);

/// Stores up to `capacity` of a live entity's components, in the order of registering, and returns
/// how many it has. Zero on error. Any system may call this.
WEFT_API uint32_t weft_list_components(const weft_world *world, weft_entity entity,
                                       weft_component *out, uint32_t capacity);

WEFT_END_C

#endif
