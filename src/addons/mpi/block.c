// Agents to bytes and back, with components of every kind. records.h has the layout.
#include "records.h"

#include <weft/link.h>
#include <weft/reflect.h>

static bool has_offsets(const wc_type *type) {
    return type->kind == WEFT_KIND_BUFFER || type->hooked;
}

/// The bytes that one step of a column's offsets stands for.
static size_t unit_of(const wc_type *type) {
    return type->hooked ? 1 : type->size;
}

typedef struct sink {
    weft_cluster *cluster;
    wc_bytes *out;
} sink;

static bool append(const void *data, size_t size, void *user) {
    const sink *s = user;
    void *room = wc_bytes_extend(&s->cluster->allocator, s->out, size);
    if (room && size) memcpy(room, data, size);
    return room || wc_fail(s->cluster, WEFT_ERROR_MEMORY, "there is no memory for a value");
}

static bool put_ragged(weft_cluster *c, wc_bytes *out, const wc_type *type,
                       const weft_entity *entities, uint32_t rows) {
    size_t offsets = out->size;
    if (!wc_grow(c, out, (rows + 1) * sizeof(uint64_t))) return false;
    size_t start = out->size;
    sink to = {c, out};
    for (uint32_t row = 0;; row++) {
        uint64_t offset = (out->size - start) / unit_of(type);
        memcpy(out->data + offsets + row * sizeof offset, &offset, sizeof offset);
        if (row == rows) return append(&(uint64_t){0}, wc_padded(out->size) - out->size, &to);
        if (type->hooked) {
            const void *value = weft_peek(c->world, entities[row], type->component);
            if (!type->hooks.save(value, &(weft_writer){append, &to}, type->user))
                return wc_fail(c, WEFT_ERROR_CALLBACK, "the save hook of %s failed", type->name);
        } else {
            weft_span span = weft_buffer_peek(c->world, entities[row], type->component, 0);
            if (!append(span.data, span.count * type->size, &to)) return false;
        }
    }
}

static bool put_column(weft_cluster *c, wc_bytes *out, weft_component component,
                       const weft_entity *entities, uint32_t rows, wc_purpose purpose) {
    wc_type type;
    if (!wc_type_of(c, component, &type) || !wc_type_travels(c, &type)) return false;
    bool saves = !type.hooked || (type.hooks.save && type.hooks.load);
    if (!saves && !type.transient)
        return wc_fail(c, WEFT_ERROR_SCHEMA,
                       "%s has hooks, so it needs `save` and `load` too to cross ranks", type.name);
    uint64_t has_values =
        type.kind != WEFT_KIND_TAG && saves && !(type.transient && purpose == WC_TO_KEEP);
    if (!wc_type_put(c, out, &type) || !wc_put(c, out, &has_values, sizeof has_values))
        return false;
    bool *enabled = type.enableable ? wc_grow(c, out, rows) : NULL;
    for (uint32_t row = 0; enabled && row < rows; row++)
        enabled[row] = weft_enabled(c->world, entities[row], component);
    if (!has_values) return wc_ok(c);
    if (has_offsets(&type)) return put_ragged(c, out, &type, entities, rows);
    if (type.kind == WEFT_KIND_SHARED) rows = 1;
    void *values = wc_grow(c, out, rows * type.size);
    if (values) weft_gather(c->world, entities, rows, component, values, type.size);
    return values != NULL;
}

static bool check_no_links(weft_cluster *c, const weft_entity *entities, uint32_t rows) {
    weft_link_info kind;
    for (uint32_t k = 0; weft_link_at(c->world, k, &kind); k++)
        for (uint32_t row = 0; kind.count > 0 && row < rows; row++)
            if (weft_link_peek(c->world, entities[row], kind.link, WEFT_TO_TARGETS).count ||
                weft_link_peek(c->world, entities[row], kind.link, WEFT_TO_SOURCES).count)
                return wc_fail(c, WEFT_ERROR_SCHEMA,
                               "an agent has a link \"%s\", which cannot cross ranks: store a key "
                               "instead",
                               kind.desc.name);
    return true;
}

static bool is_copied(const weft_cluster *c, weft_component component) {
    for (uint32_t i = 0; i < c->copied_count; i++)
        if (c->desc.copied[i].id == component.id) return true;
    return component.id == c->info.key.id;
}

bool wc_block_put(weft_cluster *c, wc_bytes *out, const weft_entity *entities, uint32_t rows,
                  wc_purpose purpose) {
    weft_component all[WEFT_MAX_ENTITY_COMPONENTS];
    uint32_t count = weft_list_components(c->world, entities[0], all, WEFT_MAX_ENTITY_COMPONENTS);
    wc_head head = {rows};
    for (uint32_t i = 0; i < count; i++)
        if (purpose != WC_TO_COPY || is_copied(c, all[i])) all[head.columns++] = all[i];
    bool good = check_no_links(c, entities, rows) && wc_put(c, out, &head, sizeof head);
    for (uint32_t i = 0; good && i < head.columns; i++)
        good = put_column(c, out, all[i], entities, rows, purpose);
    return good;
}

static bool take_column(weft_cluster *c, wc_reader *reader, uint32_t rows, wc_column *out) {
    *out = (wc_column){0};
    const wc_type *type = &out->type;
    if (!wc_type_take(c, reader, &out->type) || !wc_type_travels(c, type)) return false;
    const uint64_t *has_values = wc_take(reader, 1, sizeof *has_values);
    if (!has_values) return wc_malformed(c);
    if (type->enableable) {
        uint8_t *enabled = wc_take(reader, rows, 1);
        if (!enabled) return wc_malformed(c);
        for (uint32_t row = 0; row < rows; row++) enabled[row] = enabled[row] != 0;
        out->enabled = (bool *)enabled;
    }
    if (!*has_values) return true;
    if (type->kind == WEFT_KIND_TAG || (type->hooked && !type->hooks.load)) return wc_malformed(c);
    uint64_t count = type->kind == WEFT_KIND_SHARED ? 1 : rows;
    if (has_offsets(type)) {
        out->offsets = wc_take(reader, rows + 1, sizeof *out->offsets);
        if (!out->offsets || out->offsets[0] != 0) return wc_malformed(c);
        for (uint32_t row = 0; row < rows; row++)
            if (out->offsets[row + 1] < out->offsets[row]) return wc_malformed(c);
        count = out->offsets[rows];
    }
    out->values = wc_take(reader, count, unit_of(type));
    return out->values || wc_malformed(c);
}

bool wc_block_take(weft_cluster *c, wc_reader *reader, wc_block *out) {
    const wc_head *head = wc_take(reader, 1, sizeof *head);
    out->keys = NULL;
    out->rows = out->column_count = 0;
    if (!head || head->rows > WC_BLOCK_ROWS || head->columns > WEFT_MAX_ENTITY_COMPONENTS)
        return wc_malformed(c);
    for (wc_column *column = out->columns; column < out->columns + head->columns; column++) {
        if (!take_column(c, reader, head->rows, column)) return false;
        if (column->type.component.id == c->info.key.id) out->keys = (void *)column->values;
    }
    if (!out->keys) return wc_malformed(c);
    out->rows = head->rows;
    out->column_count = head->columns;
    return true;
}

wc_value wc_column_value(const wc_column *column, uint32_t row) {
    size_t unit = unit_of(&column->type);
    if (!column->values) return (wc_value){0};
    if (column->offsets)
        return (wc_value){column->values + column->offsets[row] * unit,
                          (column->offsets[row + 1] - column->offsets[row]) * unit};
    return (wc_value){column->values + (column->type.kind == WEFT_KIND_SHARED ? 0 : row * unit),
                      unit};
}

static void unload(weft_cluster *c, const wc_type *type, char *values, uint32_t loaded,
                   uint32_t rows) {
    for (uint32_t row = 0; type->hooks.destroy && row < loaded; row++)
        type->hooks.destroy(values + row * type->size, type->user);
    c->allocator.release(values, rows * type->size, type->align, c->allocator.user);
}

/// The values of a type with hooks, made from their saved bytes. NULL on failure.
static char *load(weft_cluster *c, const wc_column *column, uint32_t rows) {
    const wc_type *type = &column->type;
    char *values = c->allocator.allocate(rows * type->size, type->align, c->allocator.user);
    if (!values) wc_fail(c, WEFT_ERROR_MEMORY, "there is no memory for values of %s", type->name);
    for (uint32_t row = 0; values && row < rows; row++) {
        wc_value saved = wc_column_value(column, row);
        if (type->hooks.load(values + row * type->size, saved.data, saved.size, type->user))
            continue;
        wc_fail(c, WEFT_ERROR_CALLBACK, "the load hook of %s failed", type->name);
        unload(c, type, values, row, rows);
        return NULL;
    }
    return values;
}

bool wc_block_spawn(weft_cluster *c, const wc_block *block, bool copies) {
    weft_value with[WEFT_MAX_ENTITY_COMPONENTS + 2] = {{c->info.copy}, {WEFT_DISABLED}};
    weft_array arrays[WEFT_MAX_ENTITY_COMPONENTS];
    uint32_t with_count = copies ? 2 : 0, rows = block->rows;
    for (uint32_t i = 0; i < block->column_count; i++) {
        const wc_column *column = &block->columns[i];
        const wc_type *type = &column->type;
        arrays[i] = (weft_array){type->component, .enabled = column->enabled};
        if (type->kind == WEFT_KIND_SHARED)
            with[with_count++] = (weft_value){type->component, column->values};
        else if (type->hooked)
            arrays[i].data = column->values && wc_ok(c) ? load(c, column, rows) : NULL;
        else
            arrays[i].data = column->values;
        if (column->offsets && !type->hooked) {
            arrays[i].offsets = column->offsets;
            arrays[i].element_count = column->offsets[rows];
        }
    }
    weft_spawn_desc desc = {rows, .with_list = with_count ? with : NULL, .with_count = with_count};
    if (wc_ok(c))
        wc_check(c, weft_spawn_arrays(c->world, &desc, arrays, block->column_count, NULL),
                 "spawning agents");
    for (uint32_t i = 0; i < block->column_count; i++)
        if (block->columns[i].type.hooked && arrays[i].data)
            unload(c, &block->columns[i].type, arrays[i].data, rows, rows);
    return wc_ok(c);
}

bool wc_agents_walk(weft_cluster *c, wc_record_fn *visit, void *user) {
    wc_bytes block = {0};
    wc_check_positions(c);
    weft_iter it = weft_query_iter(c->world, c->agents);
    while (wc_ok(c) && weft_iter_next(&it)) {
        block.size = 0;
        if (wc_block_put(c, &block, it.batch.entities, it.batch.count, WC_TO_KEEP))
            visit(wc_read(block), user);
    }
    wc_free(c, &block);
    return wc_check(c, it.status, "reading the agents") && wc_ok(c);
}
