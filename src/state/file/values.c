// Turning saved values into those of the world's types.
#include "jobs/fpenv.h"
#include "state/file/schema.h"

// Where one scalar of a view's first row is. `*stride` leads to the same of the next row.
WF_INLINE char *scalar_at(wf_view view, uint32_t offset, uint32_t size, size_t *stride) {
    *stride = view.lane_rows ? size : view.stride;
    return view.data + (size_t)offset * WF_MAX(view.lane_rows, 1) + view.row * *stride;
}

// Copies `count` scalars of `size` bytes that lie in a row in each value.
static void copy_scalars(wf_view to, uint32_t to_offset, wf_view from, uint32_t from_offset,
                         uint32_t size, uint32_t count, uint32_t rows) {
    if (!to.lane_rows && !from.lane_rows) {
        size *= count;
        count = 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        size_t to_stride, from_stride;
        char *target = scalar_at(to, to_offset + i * size, size, &to_stride);
        const char *source = scalar_at(from, from_offset + i * size, size, &from_stride);
        wf_copy_strided(target, to_stride, source, from_stride, size, rows);
    }
}

// Copies values of one type between layouts.
static void copy_fields(wf_view to, wf_view from, const weft_field *fields, uint32_t field_count,
                        uint32_t rows) {
    for (const weft_field *field = fields; field < fields + field_count; field++)
        copy_scalars(to, field->offset, from, field->offset, WEFT_SCALAR_SIZE(field->scalar),
                     field->count, rows);
}

static double number_at(const char *at, weft_scalar scalar) {
    union {
        uint64_t bits;
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        float f32;
        double f64;
    } value = {0};
    memcpy(&value, at, WEFT_SCALAR_SIZE(scalar));
    switch (scalar) {
    case WEFT_BOOL: return value.bits != 0;
    case WEFT_I8: return value.i8;
    case WEFT_I16: return value.i16;
    case WEFT_I32: return value.i32;
    case WEFT_I64: return (double)value.i64;
    case WEFT_F32: return value.f32;
    case WEFT_F64: return value.f64;
    default: return (double)value.bits;
    }
}

double weft_saved_number(const weft_saved *saved, const char *field, uint32_t index,
                         double otherwise) {
    for (uint32_t i = 0; saved && field && i < saved->field_count; i++) {
        const weft_field *of = &saved->field_list[i];
        if (strcmp(of->name, field) == 0 && index < of->count && of->scalar != WEFT_ENTITY)
            return number_at((const char *)saved->data + of->offset +
                                 (size_t)index * WEFT_SCALAR_SIZE(of->scalar),
                             of->scalar);
    }
    return otherwise;
}

// Whatever widens has at most 32 bits, so a double holds it exactly.
static void store_number(char *at, weft_scalar scalar, double number) {
    if (scalar == WEFT_F64)
        memcpy(at, &number, sizeof number);
    else if (scalar == WEFT_F32)
        memcpy(at, &(float){(float)number}, sizeof(float));
    else
        memcpy(at, &(int64_t){(int64_t)number}, WEFT_SCALAR_SIZE(scalar));
}

// Widens, zeroes, or copies booleans, which C allows to be only 0 or 1.
static void convert(const wf_move *move, wf_view from, wf_view to, uint32_t rows) {
    uint32_t from_size = WEFT_SCALAR_SIZE(move->from_scalar);
    uint32_t to_size = WEFT_SCALAR_SIZE(move->to_scalar);
    for (uint32_t i = 0; i < move->count; i++) {
        size_t to_stride, from_stride;
        char *target = scalar_at(to, move->to + i * to_size, to_size, &to_stride);
        const char *source = scalar_at(from, move->from + i * from_size, from_size, &from_stride);
        if (move->to_scalar == WEFT_BOOL) {
            for (size_t row = 0; row < rows; row++)
                target[row * to_stride] = (char)(source[row * from_stride] != 0);
            continue;
        }
        for (size_t row = 0; row < rows; row++)
            store_number(target + row * to_stride, move->to_scalar,
                         from_size ? number_at(source + row * from_stride, move->from_scalar) : 0);
    }
}

static void fill_defaults(const wf_saved_type *saved, wf_view to, uint32_t rows) {
    const wf_type *type = saved->type;
    const wf_component *component = saved->component;
    wf_view defaults = {component ? component->defaults : saved->channel->zeroes};
    if (to.lane_rows)
        copy_fields(to, defaults, type->fields.items, type->fields.count, rows);
    else
        copy_scalars(to, 0, defaults, 0, type->size, 1, rows);
    for (size_t i = 0; component && component->hooks.init && i < rows; i++)
        component->hooks.init(to.data + (to.row + i) * to.stride, component->user);
}

static weft_status migrate(const wf_schema *schema, const wf_saved_type *saved, wf_view from,
                           wf_view to, uint32_t rows) {
    const wf_type *type = saved->type;
    wf_view whole = {saved->value, type->size}, packed = {saved->packed, saved->size};
    weft_saved old = {.name = saved->name,
                      .version = schema->version,
                      .field_count = saved->fields.count,
                      .field_list = saved->fields.items,
                      .size = saved->encoding == WF_ENCODING_HOOKED ? from.stride : saved->size};
    for (uint32_t i = 0; i < rows; i++, from.row++, to.row++) {
        if (from.lane_rows) copy_fields(packed, from, old.field_list, old.field_count, 1);
        if (to.lane_rows) copy_fields(whole, to, type->fields.items, type->fields.count, 1);
        old.data = from.lane_rows ? packed.data : from.data + from.row * from.stride;
        void *value = to.lane_rows ? whole.data : to.data + to.row * to.stride;
        if (!saved->migration->migrate(value, &old, saved->migration->user)) {
            const wf_component *component = saved->component;
            if (component && component->hooks.destroy)
                component->hooks.destroy(value, component->user);
            return wf_fail(schema->world, WEFT_ERROR_CALLBACK, "the migration of %s refused %s",
                           type->name, schema->in->name);
        }
        if (to.lane_rows) copy_fields(to, whole, type->fields.items, type->fields.count, 1);
    }
    return WEFT_OK;
}

weft_status wf_values_load(const wf_schema *schema, const wf_saved_type *saved, wf_view from,
                           wf_view to, uint32_t count) {
    if (count == 0 || saved->type->size == 0) return WEFT_OK;
    bool at_once = saved->verbatim && !from.lane_rows && !to.lane_rows;
    if (at_once)
        copy_scalars(to, 0, from, 0, saved->size, 1, count);
    else if (!saved->covered)
        fill_defaults(saved, to, count);
    wj_fpenv host = wj_fpenv_enter(); // or the host's settings could flush a small float to zero
    for (uint32_t i = 0; i < saved->moves.count; i++) {
        const wf_move *move = &saved->moves.items[i];
        if (move->from_scalar != move->to_scalar || move->to_scalar == WEFT_BOOL)
            convert(move, from, to, count);
        else if (!at_once)
            copy_scalars(to, move->to, from, move->from, WEFT_SCALAR_SIZE(move->to_scalar),
                         move->count, count);
    }
    weft_status status = saved->migration ? migrate(schema, saved, from, to, count) : WEFT_OK;
    wj_fpenv_leave(host);
    return status;
}

weft_status wf_column_open(const wf_schema *schema, wf_column_reader *column, wf_saved_type *saved,
                           wf_cursor data, uint32_t rows) {
    wf_encoding encoding = saved->encoding;
    *column = (wf_column_reader){.saved = saved, .cells = data};
    if (wf_encoding_has_fixed_size(encoding)) {
        bool shared = encoding == WF_ENCODING_SHARED;
        column->view =
            (wf_view){(char *)wf_get(&data, (uint64_t)saved->size * (shared ? 1 : rows)),
                      shared ? 0 : saved->size, 0, encoding == WF_ENCODING_LANES ? rows : 0};
    }
    return wf_whole(schema->in, &data);
}

// The values that the column has for its next row.
static weft_status next_row(const wf_schema *schema, wf_column_reader *column, wf_view *values,
                            uint32_t *count) {
    const wf_saved_type *saved = column->saved;
    *count = 1;
    if (saved->encoding == WF_ENCODING_BUFFER) {
        *count = wf_get_u32(&column->cells);
        *values =
            (wf_view){(char *)wf_get(&column->cells, (uint64_t)*count * saved->size), saved->size};
    } else if (saved->encoding == WF_ENCODING_HOOKED) {
        wf_cursor bytes = wf_get_sized(&column->cells);
        *values = (wf_view){(char *)bytes.at, bytes.left};
    } else {
        *values = column->view;
        column->view.row++;
    }
    return wf_whole(schema->in, &column->cells);
}

static weft_status load_buffer(const wf_schema *schema, const wf_saved_type *saved, wf_view from,
                               uint32_t count, wf_buffer *buffer) {
    const wf_component *component = saved->component;
    *buffer = (wf_buffer){.capacity = component->inline_count};
    if (!wf_buffer_reserve(schema->world, component, buffer, count))
        return wf_cell_failed(schema->world, component, WEFT_ERROR_MEMORY);
    wf_view to = {wf_buffer_data(component, buffer), component->type.size};
    weft_status status = wf_values_load(schema, saved, from, to, count);
    buffer->count = count;
    if (status != WEFT_OK) wf_cells_destroy(schema->world, component, buffer, 1);
    return status;
}

weft_status wf_cell_load(wf_schema *schema, wf_column_reader *column, void *cell) {
    const wf_saved_type *saved = column->saved;
    const wf_component *component = saved->component;
    wf_view from = {0};
    uint32_t count = 0;
    if (!saved->valueless) WF_TRY(next_row(schema, column, &from, &count));
    if (component->kind == WEFT_KIND_BUFFER) return load_buffer(schema, saved, from, count, cell);
    if (count == 0) return wf_cell_make(schema->world, component, cell, NULL, 0);
    if (count > 1)
        WF_TRY(wf_schema_lose(schema, "several %s for one entity: make it a buffer", saved->name));
    if (!saved->by_hook)
        return wf_values_load(schema, saved, from, (wf_view){cell, component->type.size}, 1);
    if (component->hooks.load(cell, from.data, from.stride, component->user)) return WEFT_OK;
    return wf_fail(schema->world, WEFT_ERROR_CALLBACK, "the load hook of %s refused %s",
                   component->type.name, schema->in->name);
}
