// Putting a draft into the world, all or nothing.
//
// The draft is built in a scratch world, which is saved and then imported. So the core's import
// does what is hard: it reserves before it changes anything, remaps references before observers
// fire, and moves shared and split values into place.
//
// The scratch world has a stand-in for each type: its name, and its bytes with no fields. That of a
// type with hooks is a pointer to the draft's value, which a migration turns into the real one.
// A dead entity of the scratch world stands in for each of the world's own that the draft refers
// to.
#include "draft.h"

typedef struct building {
    ws_draft *draft;
    ws_job *job;
    weft_world *scratch;
    ws_map stand_ins;    // by the world's entity
    ws_map originals;    // by the scratch world's
    ws_map partners;     // by entity and kind, for symmetric kinds with one partner
    ws_bytes migrations; // of weft_migration
} building;

// Scratch calls that return a handle tell their status only to the log.
static void forward_log(weft_status status, const char *message, void *user) {
    ws_fail(user, status, "%s", message);
}

static bool finish_hooked(void *to, const weft_saved *saved, void *user) {
    const ws_type *type = user;
    const weft_hooks *hooks = &type->hooks;
    const ws_value *value;
    memcpy((void *)&value, saved->data, sizeof value);
    if (value->saved.data || (value->live && hooks->copy)) {
        if (value->saved.data
                ? !hooks->load(type->spare, value->saved.data, value->saved.count, type->user)
                : !hooks->copy(type->spare, value->data, type->user))
            return false;
        if (hooks->destroy) hooks->destroy(to, type->user);
        memcpy(to, type->spare, type->size);
    } else if (value->live || !type->opaque) {
        memcpy(to, value->data, type->size);
    }
    for (const weft_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (field->scalar == WEFT_ENTITY)
            memcpy((char *)to + field->offset, value->data + field->offset,
                   field->count * sizeof(weft_entity));
    return true;
}

static bool register_component(building *b, ws_type *type) {
    if (type->stand_in) return true;
    if (type->hooked) {
        weft_migration migration = {type->name, finish_hooked, type};
        type->spare = ws_allocate(b->job, type->size, type->align);
        if (!ws_append(b->job, &b->migrations, &migration, sizeof migration)) return false;
    }
    weft_component_desc desc = {type->name, type->hooked ? sizeof(ws_value *) : type->size,
                                .enableable = type->enableable};
    if (type->kind == WEFT_KIND_BUFFER) desc.kind = WEFT_KIND_BUFFER;
    type->stand_in = weft_component_add(b->scratch, &desc).id;
    return type->stand_in != 0;
}

static bool register_link(building *b, ws_type *type) {
    if (type->stand_in) return true;
    weft_link_desc desc = {type->name, type->many, type->symmetric, WEFT_LINK_KEEP, type->size};
    type->stand_in = weft_link_add(b->scratch, &desc).id;
    return type->stand_in != 0;
}

static weft_entity *keep_entity(ws_job *job, weft_entity entity) {
    weft_entity *kept = WS_NEW(job, weft_entity, 1);
    if (kept) *kept = entity;
    return kept;
}

// From a node's handle, or an entity of the world, to the scratch world's entity.
static bool translate(weft_entity *entity, void *user) {
    building *b = user;
    if (entity->id <= ws_node_count(b->draft)) {
        *entity = ws_node_at(b->draft, entity->id - 1)->entity;
        return true;
    }
    weft_entity *stand_in = ws_map_get(&b->stand_ins, entity->id, NULL, 0);
    if (!stand_in) {
        weft_entity *original = keep_entity(b->job, *entity);
        stand_in = original ? keep_entity(b->job, weft_create(b->scratch, NULL, 0)) : NULL;
        if (!stand_in || !stand_in->id || weft_destroy(b->scratch, *stand_in) != WEFT_OK ||
            !ws_map_put(b->job, &b->stand_ins, entity->id, NULL, 0, stand_in) ||
            !ws_map_put(b->job, &b->originals, stand_in->id, NULL, 0, original))
            return false;
    }
    *entity = *stand_in;
    return true;
}

static weft_entity resolve(weft_world *world, weft_entity saved, void *user) {
    (void)world;
    const weft_entity *original = ws_map_get(&((building *)user)->originals, saved.id, NULL, 0);
    return original ? *original : WEFT_NO_ENTITY;
}

// `*value` must stay where it is until the result has been used.
static weft_value stand_in_value(const ws_value *const *value) {
    const ws_type *type = (*value)->type;
    size_t size = (*value)->count * type->size;
    if (type->hooked) return (weft_value){{type->stand_in}, (const void *)value, sizeof *value};
    return (weft_value){{type->stand_in}, size > 0 ? (*value)->data : NULL, size};
}

static bool create(building *b, ws_node *node) {
    const ws_value *sources[WEFT_MAX_ENTITY_COMPONENTS];
    weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
    uint32_t count = 0;
    for (; count < node->value_count; count++) {
        sources[count] = &node->values[count];
        if (!register_component(b, sources[count]->type)) return false;
        values[count] = stand_in_value(&sources[count]);
    }
    if (node->name.count > 0) {
        values[count] =
            (weft_value){weft_name_component(b->scratch), node->name.data, node->name.count};
        if (!values[count++].component.id) return false;
    }
    weft_spawn_desc desc = {1, .parent = node->parent->entity, .with_list = values,
                            .with_count = count};
    return weft_spawn(b->scratch, &desc, &node->entity) == WEFT_OK;
}

// Setting the link would silently end another.
static bool claim_partner(building *b, const ws_node *node, const ws_type *type, weft_entity end,
                          weft_entity partner) {
    const weft_entity *known = ws_map_get(&b->partners, end.id, &type->link, sizeof type->link);
    if (known)
        return known->id == partner.id ||
               ws_mistake(b->job, ws_node_json(node), WEFT_ERROR_FORMAT,
                          "this gives an entity a second partner by %s, which allows one",
                          type->name);
    weft_entity *kept = keep_entity(b->job, partner);
    return kept && ws_map_put(b->job, &b->partners, end.id, &type->link, sizeof type->link, kept);
}

// Setting the link again would silently replace its value.
static bool check_one_value(building *b, const ws_node *node, const ws_link *link) {
    const ws_type *type = link->type;
    weft_links set =
        weft_link_peek(b->scratch, node->entity, (weft_link){type->stand_in}, WEFT_TO_TARGETS);
    uint32_t place = weft_links_position(set, link->target);
    return place >= set.count ||
           memcmp((const char *)set.values + place * type->size, link->data, type->size) == 0 ||
           ws_mistake(b->job, ws_node_json(node), WEFT_ERROR_FORMAT,
                      "a link by %s is given twice, with different values: give it once%s",
                      type->name, type->symmetric ? ", at either end" : "");
}

static bool set_link(building *b, const ws_node *node, ws_link link) {
    ws_type *type = link.type;
    if (!register_link(b, type) || !translate(&link.target, b) ||
        !ws_each_entity(type, link.data, 1, translate, b))
        return false;
    if (type->symmetric && !type->many &&
        (!claim_partner(b, node, type, node->entity, link.target) ||
         !claim_partner(b, node, type, link.target, node->entity)))
        return false;
    if (type->size > 0 && !check_one_value(b, node, &link)) return false;
    return weft_set_link(b->scratch, node->entity, (weft_link){type->stand_in}, link.target,
                         type->size > 0 ? link.data : NULL, type->size) == WEFT_OK;
}

// What needs every entity to exist.
static bool connect(building *b, const ws_node *node) {
    for (const ws_value *value = node->values; value < node->values + node->value_count; value++) {
        weft_value set = stand_in_value(&value);
        if (value->type->has_entities &&
            (!ws_each_entity(value->type, value->data, value->count, translate, b) ||
             weft_set(b->scratch, node->entity, set.component, set.data, set.size) != WEFT_OK))
            return false;
        if (value->off && weft_enable(b->scratch, node->entity, set.component, false) != WEFT_OK)
            return false;
    }
    for (uint32_t i = 0; i < node->link_count; i++)
        if (!set_link(b, node, node->links[i])) return false;
    return true;
}

static bool ready_global(building *b, const ws_value *value) {
    return register_component(b, value->type) &&
           ws_each_entity(value->type, value->data, value->count, translate, b);
}

static bool set_singleton(building *b, const ws_value *value) {
    if (!ready_global(b, value)) return false;
    weft_value set = stand_in_value(&value);
    return weft_singleton_set(b->scratch, set.component, set.data, set.size) == WEFT_OK;
}

static bool set_lattice(building *b, const ws_lattice *lattice) {
    const ws_value *value = &lattice->cells;
    weft_cells cells;
    if (!ready_global(b, value)) return false;
    weft_value set = stand_in_value(&value);
    if (weft_lattice_set(b->scratch, set.component, &lattice->shape) != WEFT_OK ||
        weft_lattice_open(b->scratch, set.component, 0, true, &cells) != WEFT_OK)
        return false;
    assert(set.data);
    memcpy(weft_cells_edit(&cells, 0, cells.count), set.data, set.size);
    return true;
}

static bool build(building *b, weft_blob *save) {
    const ws_draft *draft = b->draft;
    for (ws_node *node = ws_node_after(&draft->top); node; node = ws_node_after(node))
        if (!create(b, node)) return false;
    for (ws_node *node = ws_node_after(&draft->top); node; node = ws_node_after(node))
        if (!connect(b, node)) return false;
    for (uint32_t i = 0; i < draft->singleton_count; i++)
        if (!set_singleton(b, &draft->singletons[i])) return false;
    for (uint32_t i = 0; i < draft->lattice_count; i++)
        if (!set_lattice(b, &draft->lattices[i])) return false;
    return weft_save(b->scratch, &(weft_save_desc){.blob = save}) == WEFT_OK;
}

bool ws_draft_commit(ws_draft *draft, uint32_t *count) {
    ws_job *job = draft->job;
    weft_world_desc desc = {
        .threads = 1, .allocator = job->allocator, .logger = {forward_log, job}};
    building b = {draft, job, weft_world_create(&desc)};
    weft_blob save = {0};
    bool built = b.scratch && build(&b, &save);
    assert(built || job->status != WEFT_OK);
    weft_world_destroy(b.scratch);
    if (built && job->status == WEFT_OK) {
        weft_import_desc import = {
            .from = {.data = save.data,
                     .size = save.size,
                     .migration_list = (const weft_migration *)b.migrations.data,
                     .migration_count = (uint32_t)(b.migrations.size / sizeof(weft_migration))},
            .parent = draft->parent,
            .resolve = resolve,
            .user = &b,
            .all_values = true,
            .by_index = true,
        };
        ws_check(job, weft_import(job->world, &import, count));
    }
    weft_blob_free(&save);
    ws_map_free(&b.stand_ins);
    ws_map_free(&b.originals);
    ws_map_free(&b.partners);
    ws_bytes_free(job, &b.migrations);
    return job->status == WEFT_OK;
}
