// One of the caller's arrays, checked, and copying between it and a stretch of rows.
#ifndef WF_QUERY_ARRAY_H
#define WF_QUERY_ARRAY_H

#include "query/numbering.h"
#include "store/key.h"

#include <weft/rows.h>

typedef struct wf_array {
    weft_array given; // with its size and stride filled in
    wf_component *component;
    wf_member member; // its name is NULL if the items are whole values
    /// For writing values that are not trivial: one for each row, made beforehand since that may
    /// fail. The rows' old values take their places.
    char *cells;
    uint32_t cell_count;
} wf_array;

weft_status wf_array_check(const weft_world *world, const weft_array *given, uint32_t rows,
                           bool writing, const char *call, wf_array *out);

/// Makes the cells, if the array needs any. Release it on failure too.
weft_status wf_array_prepare(const weft_world *world, wf_array *array, uint32_t rows);
void wf_array_release(const weft_world *world, wf_array *array, uint32_t rows);

/// Stores the length of each row's buffer in the offset after its own.
void wf_array_measure(const wf_array *array, const wf_stretch *rows);

/// Different chunks may be copied at the same time. The rows may lack the component.
void wf_array_read(const wf_array *array, const wf_stretch *rows);
void wf_array_write(const weft_world *world, const wf_array *array, const wf_stretch *rows);

#endif
