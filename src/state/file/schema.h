// The types that a file describes, and how their values become those of the world's types.
#ifndef WF_STATE_FILE_SCHEMA_H
#define WF_STATE_FILE_SCHEMA_H

#include "message/bus.h"
#include "state/file/input.h"
#include "store/component.h"

/// Scalars in a row that go from a saved value into a present one.
typedef struct wf_move {
    uint32_t from, to;       // offsets
    weft_scalar from_scalar; // zero to write zeroes
    weft_scalar to_scalar;
    uint32_t count;
} wf_move;

typedef struct wf_saved_type {
    const char *name;
    wf_type_class class;
    wf_encoding encoding;
    uint32_t size;
    WF_VEC(weft_field) fields; // packed
    uint32_t block_flags;      // of all its columns or links together; for weft_load_types

    // What it is in this world. With no `type` it is dropped.
    const wf_type *type;
    wf_component *component; // for a link, its value, with which the kind starts
    wf_channel *channel;

    // Set by wf_schema_plan.
    bool planned;
    bool valueless; // every value is the default
    bool by_hook;   // the load hook reads the values
    bool covered;   // the moves write every byte
    bool verbatim;  // and are together one plain copy
    WF_VEC(wf_move) moves;
    const weft_migration *migration;
    void *value;  // room for one present value
    char *packed; // and for one saved value, if a migration needs it gathered
} wf_saved_type;

typedef struct wf_schema {
    weft_world *world;
    const wf_input_stream *in;
    const weft_load_desc *desc;
    uint32_t version; // the program's, when it saved
    bool migrated;    // something was renamed, converted or dropped
    bool all_values;  // transient components take the file's values too
    wf_map types;     // by number
} wf_schema;

/// Forgets the types.
void wf_schema_free(wf_schema *schema);

/// Reads a type's block. Only with `again` may it replace one of the same number.
weft_status wf_schema_read(wf_schema *schema, wf_cursor *payload, bool again);

/// Reads a type's number, and finds it.
weft_status wf_schema_get(wf_schema *schema, wf_cursor *payload, wf_type_class class,
                          wf_saved_type **out);

/// Works out the conversion, the first time that a value needs it. Data that has no place is an
/// error unless the caller allows its loss.
weft_status wf_schema_plan(wf_schema *schema, wf_saved_type *saved);

/// Whether the bytes at `offset` of a loaded value may come from the file, and not the default.
bool wf_saved_type_fills(const wf_saved_type *saved, uint32_t offset);

/// Finds something by its saved name, or by an alias of that. NULL if there is none.
typedef void *wf_find_fn(const weft_world *world, const char *name);
void *wf_schema_find(wf_schema *schema, const char *name, wf_find_fn *find);
wf_find_fn wf_component_named, wf_channel_named, wf_system_named;

/// Allows or reports a loss. `format` completes "the file has ...".
weft_status wf_schema_lose(wf_schema *schema, const char *format, ...) WF_PRINTF(2);

/// Values in memory: structs `stride` apart, or lanes if `lane_rows` is not zero.
typedef struct wf_view {
    char *data;
    size_t stride;
    uint32_t row, lane_rows;
} wf_view;

/// Fills uninitialised values from saved ones. If they own memory, `count` must be 1; on failure
/// nothing is left to destroy.
weft_status wf_values_load(const wf_schema *schema, const wf_saved_type *saved, wf_view from,
                           wf_view to, uint32_t count);

/// Goes through the rows of one saved column.
typedef struct wf_column_reader {
    wf_saved_type *saved;
    wf_view view;    // for encodings whose rows all have one size
    wf_cursor cells; // for the others
} wf_column_reader;

/// Checks that `data` can hold the rows.
weft_status wf_column_open(const wf_schema *schema, wf_column_reader *column, wf_saved_type *saved,
                           wf_cursor data, uint32_t rows);

/// Fills an uninitialised cell, or a whole struct, from the column's next row. On failure nothing
/// is left to destroy.
weft_status wf_cell_load(wf_schema *schema, wf_column_reader *column, void *cell);

#endif
