// Loops over arrays of entities, which would be slow in Python.
#include "entities.h"

void wp_test_each(const weft_world *world, wp_test test, const weft_entity *entities, size_t count,
                  weft_component component, bool *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = test == WP_ALIVE ? weft_alive(world, entities[i])
                 : test == WP_HAS ? weft_has(world, entities[i], component)
                                  : weft_enabled(world, entities[i], component);
}

static weft_status set(weft_world *world, weft_entity entity, const weft_array *values, size_t i) {
    size_t first = values->offsets ? (size_t)values->offsets[i] : i;
    size_t count = values->offsets ? (size_t)values->offsets[i + 1] - first : 1;
    const char *data = count ? (const char *)values->data + first * values->size : NULL;
    return weft_set(world, entity, values->component, data, count * values->size);
}

weft_status wp_change_each(weft_world *world, wp_change change, const weft_entity *entities,
                           size_t count, const weft_array *values) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        weft_entity entity = entities[i];
        if (!weft_alive(world, entity)) continue;
        switch (change) {
        case WP_DESTROY: status = weft_destroy(world, entity); break;
        case WP_ADD: status = weft_add(world, entity, values->component); break;
        case WP_REMOVE: status = weft_remove(world, entity, values->component); break;
        case WP_SET: status = set(world, entity, values, i); break;
        case WP_ENABLE:
            status = weft_enable(world, entity, values->component, values->enabled[i]);
            break;
        }
    }
    return status;
}
