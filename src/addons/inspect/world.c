// What the API says of the world as a whole: its clock, types, schedule, channels and memory.
#include "inspector.h"

#include <inttypes.h>
#include <stdlib.h>
#include <weft/jobs.h>
#include <weft/link.h>
#include <weft/profile.h>
#include <weft/reflect.h>
#include <weft/snapshot.h>
#include <weft/world.h>

enum { LISTED_ARCHETYPES = 200 }; // the largest

json_t *wi_get_world(weft_inspector *inspector, wi_call *call) {
    uint64_t hashes = 0;
    if (!wi_arg_whole(call, "hash", 0, 1, &hashes)) return NULL;
    weft_world_info info = weft_world_inspect(inspector->world);
    const wi_history *history = &inspector->history;
    json_t *reply =
        json_pack("{so so so so si si si sb si sb si}", "title", wi_json_name(inspector->title),
                  "step", wi_json_whole(info.step), "tick", wi_json_whole(info.tick), "time",
                  wi_json_real(info.time), "entities", (int)info.entities, "archetypes",
                  (int)info.archetypes, "threads", (int)weft_pool_threads(info.pool), "paused",
                  inspector->paused, "due_steps", (int)inspector->due_steps, "read_only",
                  inspector->desc.read_only, "snapshots", (int)history->count);
    if (hashes)
        call->out_of_memory |=
            json_object_set_new(
                reply, "hash", json_sprintf("%016" PRIx64, weft_world_hash(inspector->world))) != 0;
    return reply;
}

static json_t *scalar_name(weft_scalar scalar) {
    uint32_t bits = 8 * WEFT_SCALAR_SIZE(scalar);
    if (scalar == WEFT_BOOL) return json_string("bool");
    if (scalar == WEFT_CHAR) return json_string("char");
    if (scalar == WEFT_ENTITY) return json_string("entity");
    return json_sprintf("%c%u", scalar >= WEFT_F32 ? 'f' : scalar >= WEFT_U8 ? 'u' : 'i', bits);
}

static json_t *describe_fields(wi_call *call, const weft_field *fields, uint32_t count) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++) {
        json_t *choices = json_array();
        for (const weft_choice *choice = fields[i].choices; choice && choice->name; choice++)
            wi_push(call, choices,
                    json_pack("{so sI}", "name", wi_json_name(choice->name), "value",
                              (json_int_t)choice->value));
        wi_push(call, list,
                json_pack("{so so si so}", "name", wi_json_name(fields[i].name), "type",
                          scalar_name(fields[i].scalar), "count", (int)WI_MAX(fields[i].count, 1),
                          "choices", choices));
    }
    return list;
}

json_t *wi_get_types(weft_inspector *inspector, wi_call *call) {
    static const char *const kinds[] = {"plain", "split", "shared", "buffer", "tag"};
    json_t *components = json_array(), *links = json_array();
    weft_component_info info;
    for (uint32_t i = 0; weft_component_at(inspector->world, i, &info); i++) {
        weft_component_desc type;
        if (weft_component_inspect(inspector->world, info.component, &type) != WEFT_OK) continue;
        wi_push(call, components,
                json_pack("{so ss si sb sb sb so}", "name", wi_json_name(type.name), "kind",
                          kinds[type.kind], "size", (int)type.size, "enableable", type.enableable,
                          "transient", type.transient, "singleton", info.has_singleton, "fields",
                          describe_fields(call, type.field_list, type.field_count)));
    }
    weft_link_info link;
    for (uint32_t i = 0; weft_link_at(inspector->world, i, &link); i++)
        wi_push(call, links,
                json_pack("{so sb sb so}", "name", wi_json_name(link.desc.name), "many",
                          link.desc.many, "symmetric", link.desc.symmetric, "fields",
                          describe_fields(call, link.desc.field_list, link.desc.field_count)));
    return json_pack("{so so}", "components", components, "links", links);
}

json_t *wi_outline(weft_world *world) {
    wi_text text = {SIZE_MAX / 2};
    weft_writer out = wi_text_writer(&text);
    bool written = weft_profile_write(world, WEFT_REPORT_OUTLINE, &out) == WEFT_OK;
    json_t *outline = written ? json_loadb(text.data, text.size, 0, NULL) : NULL;
    free(text.data);
    return outline;
}

json_t *wi_get_schedule(weft_inspector *inspector, wi_call *call) {
    (void)call;
    json_t *outline = wi_outline(inspector->world);
    json_t *reply = json_pack("{sO}", "phases", json_object_get(outline, "phases"));
    json_decref(outline);
    return reply;
}

json_t *wi_get_channels(weft_inspector *inspector, wi_call *call) {
    json_t *outline = wi_outline(inspector->world), *list = outline ? json_array() : NULL;
    const json_t *names = json_object_get(outline, "channels");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        weft_channel channel = weft_channel_find(inspector->world, name);
        weft_channel_info info;
        if (!channel.id || weft_channel_inspect(inspector->world, channel, &info) != WEFT_OK)
            continue;
        wi_push(call, list,
                json_pack("{ss so so so so so so}", "name", name, "delivered",
                          wi_json_whole(info.delivered), "dropped", wi_json_whole(info.dropped),
                          "unread", wi_json_whole(info.unread), "waiting",
                          wi_json_whole(info.waiting), "capacity",
                          wi_json_whole(info.desc.capacity), "fields",
                          describe_fields(call, info.desc.field_list, info.desc.field_count)));
    }
    json_decref(outline);
    return json_pack("{so so}", "step", wi_json_whole(weft_world_inspect(inspector->world).step),
                     "channels", list);
}

typedef struct sized {
    size_t bytes;
    uint32_t index;
} sized;

static int largest_first(const void *a, const void *b) {
    const sized *x = a, *y = b;
    return x->bytes != y->bytes ? (x->bytes < y->bytes ? 1 : -1) : (int)(x->index - y->index);
}

static json_t *describe_archetype(const weft_world *world, wi_call *call, uint32_t index) {
    weft_archetype_info info;
    if (weft_archetype_inspect(world, index, &info) != WEFT_OK) return NULL;
    json_t *names = json_array();
    weft_component_desc type;
    for (uint32_t i = 0; i < info.component_count; i++)
        if (weft_component_inspect(world, info.components[i], &type) == WEFT_OK)
            wi_push(call, names, wi_json_name(type.name));
    return json_pack("{so si si so so}", "components", names, "entities", (int)info.entities,
                     "chunks", (int)info.chunks, "fill", wi_json_real(info.fill), "bytes",
                     wi_json_whole(info.bytes));
}

json_t *wi_get_memory(weft_inspector *inspector, wi_call *call) {
    const weft_world *world = inspector->world;
    uint32_t count = weft_world_inspect(world).archetypes, used = 0;
    sized *order = calloc(count + 1, sizeof *order);
    if (!order) return NULL;
    size_t bytes = 0, history_bytes = 0;
    weft_archetype_info info;
    for (uint32_t i = 0; i < count && weft_archetype_inspect(world, i, &info) == WEFT_OK; i++) {
        bytes += info.bytes;
        if (info.chunks > 0) order[used++] = (sized){info.bytes, i};
    }
    qsort(order, used, sizeof *order, largest_first);
    json_t *archetypes = json_array(), *links = json_array();
    for (uint32_t i = 0; i < WI_MIN(used, LISTED_ARCHETYPES); i++)
        wi_push(call, archetypes, describe_archetype(world, call, order[i].index));
    free(order);
    weft_link_info link;
    for (uint32_t i = 0; weft_link_at(world, i, &link); i++)
        wi_push(call, links,
                json_pack("{so so so}", "name", wi_json_name(link.desc.name), "count",
                          wi_json_whole(link.count), "bytes", wi_json_whole(link.bytes)));
    for (uint32_t i = 0; i < inspector->history.count; i++)
        history_bytes += inspector->history.moments[i].bytes;
    return json_pack("{so si so so so}", "bytes", wi_json_whole(bytes), "total", (int)used,
                     "archetypes", archetypes, "links", links, "history_bytes",
                     wi_json_whole(history_bytes));
}
