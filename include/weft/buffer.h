// Buffer components: a growable array for each entity. weft_set replaces a whole array.
#ifndef WEFT_BUFFER_H
#define WEFT_BUFFER_H

#include <weft/types.h>

WEFT_BEGIN_C

/// One entity's buffer, open for writing. It lasts as a pointer from weft_edit does, or to the end
/// of the batch. Resizing through one weft_buffer makes any others for the same buffer stale. After
/// a refused access it is empty, and cannot be resized.
typedef struct weft_buffer {
    void *data;
    uint32_t count;
    struct {
        const weft_world *world;
        const void *type;
        void *cell;
        uint64_t version;
    } internal;
} weft_buffer;

/// The entity's elements, until the buffer or the world's structure changes. Empty, with no
/// message, if the entity is dead or lacks the buffer. `size`, an element's, is checked unless
/// zero.
WEFT_API weft_span weft_buffer_peek(const weft_world *world, weft_entity entity,
                                    weft_component component, size_t size);

/// Opens the buffer for writing, and marks it as changed.
WEFT_API weft_buffer weft_buffer_edit(weft_world *world, weft_entity entity,
                                      weft_component component, size_t size);

/// Sets the length. New elements get the component's default. `data` may move.
WEFT_API weft_status weft_buffer_resize(weft_buffer *buffer, uint32_t count);

/// Appends a copy of one element, which may be one of the buffer's own, or NULL for the default.
/// `data` may move.
WEFT_API weft_status weft_buffer_push(weft_buffer *buffer, const void *element);

WEFT_END_C

#endif
