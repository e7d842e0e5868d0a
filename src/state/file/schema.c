// Reading the types that a file describes, and matching them with the world's by name.
#include "state/file/schema.h"

#include "query/index/index.h"
#include "schedule/schedule.h"
#include "state/file/encode.h"
#include "store/links/link.h"

#include <stdarg.h>
#include <stdio.h>

static weft_status no_memory(const wf_schema *schema) {
    wf_no_memory(schema->world, "reading a saved type");
    return WEFT_ERROR_MEMORY;
}

static void type_free(const wf_schema *schema, wf_saved_type *saved) {
    const weft_allocator *allocator = &schema->world->allocator;
    for (uint32_t i = 0; i < saved->fields.count; i++)
        wf_text_free(allocator, saved->fields.items[i].name);
    WF_VEC_FREE(allocator, &saved->fields);
    WF_VEC_FREE(allocator, &saved->moves);
    if (saved->type)
        wf_free_aligned(allocator, saved->value, saved->type->size, saved->type->align);
    wf_free(allocator, saved->packed, saved->size);
    wf_text_free(allocator, saved->name);
    wf_free(allocator, saved, sizeof *saved);
}

void wf_schema_free(wf_schema *schema) {
    for (uint32_t i = 0; i < schema->types.capacity; i++)
        if (schema->types.entries[i].value) type_free(schema, schema->types.entries[i].value);
    wf_map_free(&schema->world->allocator, &schema->types);
}

weft_status wf_schema_lose(wf_schema *schema, const char *format, ...) {
    schema->migrated = true;
    if (schema->desc->allow_loss) return WEFT_OK;
    char what[WF_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    return wf_fail(schema->world, WEFT_ERROR_SCHEMA, "%s has %s, or set allow_loss to drop it",
                   schema->in->name, what);
}

void *wf_schema_find(wf_schema *schema, const char *name, wf_find_fn *find) {
    for (uint32_t i = 0; i < schema->in->alias_count; i++) {
        const weft_alias *alias = &schema->in->aliases[i];
        if (alias->in || strcmp(alias->from, name) != 0) continue;
        void *found = find(schema->world, alias->to);
        schema->migrated |= found != NULL;
        if (found) return found;
    }
    return find(schema->world, name);
}

void *wf_component_named(const weft_world *world, const char *name) {
    return wf_map_find_name(&wf_store_of(world)->component_names, name);
}

void *wf_channel_named(const weft_world *world, const char *name) {
    return wf_map_find_name(&world->bus->names, name);
}

void *wf_system_named(const weft_world *world, const char *name) {
    wf_system *system = wf_map_find_name(&world->schedule->system_names, name);
    return system && !system->viewer ? system : NULL;
}

static weft_status read_fields(const wf_schema *schema, wf_cursor *payload, wf_saved_type *saved) {
    const weft_allocator *allocator = &schema->world->allocator;
    uint32_t count = wf_get_u32(payload);
    uint64_t offset = 0;
    if (count > WEFT_MAX_FIELDS) return wf_corrupt(schema->in, "a type has too many fields");
    for (uint32_t i = 0; i < count; i++) {
        wf_name name;
        wf_get_name(payload, &name);
        weft_field field = {.scalar = wf_get_u32(payload), .offset = (uint32_t)offset};
        field.count = wf_get_u32(payload);
        WF_TRY(wf_whole(schema->in, payload));
        if (!wf_is_scalar(field.scalar)) return wf_too_new(schema->in, "a scalar type");
        if (field.count == 0) return wf_corrupt(schema->in, "a field has no elements");
        offset += (uint64_t)WEFT_SCALAR_SIZE(field.scalar) * field.count;
        if (!WF_VEC_ROOM(allocator, &saved->fields) ||
            !(field.name = wf_text_copy(allocator, name.text)))
            return no_memory(schema);
        WF_VEC_PUSH(&saved->fields, field);
    }
    WF_TRY(wf_whole(schema->in, payload));
    if (count > 0 ? offset != saved->size : saved->encoding == WF_ENCODING_LANES)
        return wf_corrupt(schema->in, "a type's fields do not add up to its size");
    return WEFT_OK;
}

static weft_status read_type(wf_schema *schema, wf_cursor *payload, wf_saved_type *saved) {
    uint32_t class = wf_get_u32(payload), encoding = wf_get_u32(payload);
    wf_name name;
    wf_get_name(payload, &name);
    saved->size = wf_get_u32(payload);
    WF_TRY(wf_whole(schema->in, payload));
    if (class > WF_CLASS_LINK ||
        encoding > (class == WF_CLASS_COMPONENT ? WF_ENCODING_HOOKED : WF_ENCODING_VALUES))
        return wf_too_new(schema->in, "a kind of type");
    saved->class = class;
    saved->encoding = encoding;
    bool opaque = wf_encoding_is_opaque(encoding);
    if (saved->size > WEFT_MAX_COMPONENT_SIZE || opaque != (saved->size == 0))
        return wf_corrupt(schema->in, "a type has an impossible size");
    saved->name = wf_text_copy(&schema->world->allocator, name.text);
    if (!saved->name) return no_memory(schema);
    if (class == WF_CLASS_COMPONENT) WF_TRY(wf_names_expect(schema->world, saved->name));
    if (class != WF_CLASS_CHANNEL) {
        saved->component = wf_schema_find(
            schema, saved->name, class == WF_CLASS_LINK ? wf_link_named : wf_component_named);
        saved->type = saved->component ? &saved->component->type : NULL;
    } else {
        saved->channel = wf_schema_find(schema, saved->name, wf_channel_named);
        saved->type = saved->channel ? &saved->channel->type : NULL;
    }
    return read_fields(schema, payload, saved);
}

weft_status wf_schema_read(wf_schema *schema, wf_cursor *payload, bool again) {
    uint32_t number = wf_get_u32(payload);
    wf_saved_type *old = wf_map_get(&schema->types, number), *saved = NULL;
    if (old && !again) return wf_corrupt(schema->in, "two types have one number");
    if (wf_map_room(&schema->world->allocator, &schema->types))
        saved = wf_alloc(&schema->world->allocator, sizeof *saved);
    if (!saved) return no_memory(schema);
    if (old) {
        wf_map_remove(&schema->types, number, old);
        type_free(schema, old);
    }
    weft_status status = read_type(schema, payload, saved);
    if (status == WEFT_OK)
        wf_map_put(&schema->types, number, saved);
    else
        type_free(schema, saved);
    return status;
}

weft_status wf_schema_get(wf_schema *schema, wf_cursor *payload, wf_type_class class,
                          wf_saved_type **out) {
    *out = wf_map_get(&schema->types, wf_get_u32(payload));
    WF_TRY(wf_whole(schema->in, payload));
    if (*out && (*out)->class == class) return WEFT_OK;
    wf_corrupt(schema->in, "it uses a type that it does not describe");
    return WEFT_ERROR_FORMAT;
}

// True if every value of one scalar is a value of the other.
static bool widens(weft_scalar from, weft_scalar to) {
    enum { SIGNED = WEFT_I8 >> 4, UNSIGNED = WEFT_U8 >> 4, FLOAT = WEFT_F32 >> 4 };
    uint32_t from_family = from >> 4, to_family = to >> 4;
    bool larger = WEFT_SCALAR_SIZE(to) > WEFT_SCALAR_SIZE(from);
    if (from == to) return true;
    if (to_family < SIGNED || to_family > FLOAT) return false;
    if (from == WEFT_BOOL) return true;
    if (from_family == UNSIGNED) return larger;
    if (from_family == SIGNED) return larger && to_family != UNSIGNED;
    return from_family == FLOAT && to_family == FLOAT && larger;
}

// Lengthens `last` if the next move goes on where it ends.
static bool merge_moves(wf_move *last, wf_move next) {
    if (last->from_scalar != next.from_scalar || last->to_scalar != next.to_scalar ||
        last->from + last->count * WEFT_SCALAR_SIZE(next.from_scalar) != next.from ||
        last->to + last->count * WEFT_SCALAR_SIZE(next.to_scalar) != next.to)
        return false;
    last->count += next.count;
    return true;
}

static weft_status add_move(const wf_schema *schema, wf_saved_type *saved, wf_move move) {
    uint32_t count = saved->moves.count;
    if (count > 0 && merge_moves(&saved->moves.items[count - 1], move)) return WEFT_OK;
    return WF_VEC_ADD(&schema->world->allocator, &saved->moves, move) ? WEFT_OK : no_memory(schema);
}

// The index of the present field that a saved one goes into, or the count of fields.
static uint32_t find_field(const wf_schema *schema, const wf_type *type, const char *name) {
    for (uint32_t i = 0; i < schema->in->alias_count; i++) {
        const weft_alias *alias = &schema->in->aliases[i];
        if (!alias->in || strcmp(alias->in, type->name) != 0 || strcmp(alias->from, name) != 0)
            continue;
        name = alias->to;
        break;
    }
    uint32_t index = 0;
    while (index < type->fields.count && strcmp(type->fields.items[index].name, name) != 0) index++;
    return index;
}

static weft_status lose_field(wf_schema *schema, const wf_saved_type *saved,
                              const weft_field *field, const char *why) {
    if (saved->migration) return WEFT_OK;
    return wf_schema_lose(schema, "field %s of %s, %s", field->name, saved->name, why);
}

static weft_status plan_fields(wf_schema *schema, wf_saved_type *saved) {
    const wf_type *type = saved->type;
    bool filled[WEFT_MAX_FIELDS] = {0}, same = saved->fields.count == type->fields.count;
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < saved->fields.count; i++) {
        const weft_field *from = &saved->fields.items[i];
        uint32_t index = find_field(schema, type, from->name);
        if (index == type->fields.count || filled[index]) {
            WF_TRY(lose_field(schema, saved, from, "which is gone: give an alias or a migration"));
            continue;
        }
        const weft_field *to = &type->fields.items[index];
        same &= index == i && from->scalar == to->scalar && from->count == to->count &&
                strcmp(from->name, to->name) == 0;
        if (!widens(from->scalar, to->scalar)) {
            WF_TRY(lose_field(schema, saved, from, "whose type is now narrower: give a migration"));
            continue;
        }
        if (from->count > to->count)
            WF_TRY(lose_field(schema, saved, from, "whose array is now shorter: give a migration"));
        uint32_t count = WF_MIN(from->count, to->count);
        WF_TRY(add_move(schema, saved,
                        (wf_move){from->offset, to->offset, from->scalar, to->scalar, count}));
        // Text that filled its old array must not run on into the default's.
        if (to->scalar == WEFT_CHAR && to->count > count)
            WF_TRY(add_move(schema, saved,
                            (wf_move){0, to->offset + count, 0, WEFT_CHAR, to->count - count}));
        filled[index] = true;
        bytes += count * WEFT_SCALAR_SIZE(to->scalar);
    }
    schema->migrated |= !same;
    saved->covered = bytes == type->size;
    saved->verbatim = same && saved->covered;
    return WEFT_OK;
}

// One side or both have no fields, and their sizes agree. Lanes need the fields that there are.
static weft_status plan_bytes(wf_schema *schema, wf_saved_type *saved) {
    const wf_type *type = saved->type;
    const weft_field *fields = saved->fields.count ? saved->fields.items : type->fields.items;
    uint32_t count = saved->fields.count + type->fields.count;
    schema->migrated |= count > 0;
    saved->covered = saved->verbatim = !type->padded;
    if (count == 0) return add_move(schema, saved, (wf_move){0, 0, WEFT_U8, WEFT_U8, type->size});
    for (const weft_field *field = fields; field < fields + count; field++) {
        wf_move move = {field->offset, field->offset, field->scalar, field->scalar, field->count};
        WF_TRY(add_move(schema, saved, move));
    }
    return WEFT_OK;
}

static weft_status plan_values(wf_schema *schema, wf_saved_type *saved) {
    const wf_component *component = saved->component;
    bool hooked = saved->encoding == WF_ENCODING_HOOKED;
    // Bytes from a file never go straight into a value that hooks look after.
    bool guarded = component && wf_has_hooks(component);
    if (hooked && guarded && component->hooks.load && !saved->migration) {
        saved->by_hook = true;
        return WEFT_OK;
    }
    if (!hooked && !guarded && saved->fields.count > 0 && saved->type->fields.count > 0)
        return plan_fields(schema, saved);
    if (!hooked && !guarded && saved->size == saved->type->size) return plan_bytes(schema, saved);
    if (saved->migration) return WEFT_OK;
    saved->valueless = true;
    if (hooked || guarded)
        return wf_schema_lose(schema, "%s, saved %s a save hook: give a migration", saved->name,
                              hooked ? "by" : "without");
    return wf_schema_lose(schema, "%s as %u bytes, which are now %u: give a migration", saved->name,
                          saved->size, saved->type->size);
}

weft_status wf_schema_plan(wf_schema *schema, wf_saved_type *saved) {
    const weft_allocator *allocator = &schema->world->allocator;
    const wf_type *type = saved->type;
    if (saved->planned) return WEFT_OK;
    saved->planned = true;
    if (!type)
        return wf_schema_lose(schema, "%s %s, which this world lacks: register it, give an alias",
                              (const char *[]){"component", "channel", "link"}[saved->class],
                              saved->name);
    const wf_component *component = saved->component;
    schema->migrated |= component ? wf_encoding_of(component) != saved->encoding
                                  : (type->size == 0) != (saved->size == 0);
    saved->value = wf_alloc_aligned(allocator, type->size, type->align);
    if (!saved->value) return no_memory(schema);
    bool transient = component && component->transient && !schema->all_values;
    saved->valueless = saved->encoding == WF_ENCODING_NONE || transient || type->size == 0;
    if (saved->encoding == WF_ENCODING_NONE) return WEFT_OK;
    if (saved->valueless)
        return wf_schema_lose(schema, "values of %s, which %s", saved->name,
                              transient ? "is now transient: undo that"
                                        : "now has none: give it a size");
    for (uint32_t i = 0; !saved->migration && i < schema->in->migration_count; i++)
        if (strcmp(schema->in->migrations[i].name, type->name) == 0)
            saved->migration = &schema->in->migrations[i];
    schema->migrated |= saved->migration != NULL;
    if (saved->migration && saved->encoding == WF_ENCODING_LANES &&
        !(saved->packed = wf_alloc(allocator, saved->size)))
        return no_memory(schema);
    return plan_values(schema, saved);
}

bool wf_saved_type_fills(const wf_saved_type *saved, uint32_t offset) {
    assert(saved->planned && offset < saved->type->size);
    if (saved->valueless) return false;
    bool filled = saved->by_hook || saved->migration;
    for (uint32_t i = 0; !filled && i < saved->moves.count; i++) {
        const wf_move *move = &saved->moves.items[i];
        filled = offset - move->to < move->count * WEFT_SCALAR_SIZE(move->to_scalar);
    }
    return filled;
}
