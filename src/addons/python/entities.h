// Loops over arrays of entities, which would be slow in Python.
#ifndef WP_ENTITIES_H
#define WP_ENTITIES_H

#include <weft/weft.h>

typedef enum wp_test { WP_ALIVE, WP_HAS, WP_ENABLED } wp_test;

void wp_test_each(const weft_world *world, wp_test test, const weft_entity *entities, size_t count,
                  weft_component component, bool *out);

typedef enum wp_change { WP_DESTROY, WP_ADD, WP_REMOVE, WP_SET, WP_ENABLE } wp_change;

/// Changes each entity that is alive at its turn, and stops at the first failure. `values` has
/// the component's values for WP_SET, and a bool for each entity for WP_ENABLE.
weft_status wp_change_each(weft_world *world, wp_change change, const weft_entity *entities,
                           size_t count, const weft_array *values);

#endif
