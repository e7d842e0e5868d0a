// Every place in which an import can meet a reference to an entity.
#include "state/saves.h"

#include <string.h>

TestSuite(import_references, .init = open_twins, .timeout = 120);

// `added` is not described in the exporting world.
typedef struct {
    weft_entity pair[2], added;
} Refs;

enum { PLAIN, SPLIT, SHARED, BUFFER, HOOKED, KINDS, ELEMENTS = 9 };

static bool save_refs(const void *value, const weft_writer *out, void *user) {
    (void)user;
    return out->write(value, sizeof(Refs), out->user);
}

static bool load_refs(void *value, const void *data, size_t size, void *user) {
    (void)user;
    memcpy(value, data, size);
    return true;
}

static weft_component add_refs(weft_world *world, int kind, bool exporting, weft_entity fallback) {
    static const char *const names[] = {"Plain", "Split", "Shared", "Buffer", "Hooked"};
    static const weft_kind kinds[] = {WEFT_KIND_PLAIN, WEFT_KIND_SPLIT, WEFT_KIND_SHARED,
                                      WEFT_KIND_BUFFER, WEFT_KIND_PLAIN};
    weft_component_desc desc = {names[kind], sizeof(Refs), .kind = kinds[kind],
                                .defaults = &(Refs){.added = fallback},
                                .fields = {{"pair", WEFT_ENTITY, 0, 2}}};
    if (kind == HOOKED) desc.hooks = (weft_hooks){.save = save_refs, .load = load_refs};
    if (exporting && kind != HOOKED)
        desc.size = offsetof(Refs, added);
    else
        desc.fields[1] = (weft_field){"added", WEFT_ENTITY, offsetof(Refs, added)};
    return weft_component_add(world, &desc);
}

static weft_component refs[KINDS];
static weft_entity became[4];
static uint32_t observed;

static void note(weft_world *world, weft_entity saved, weft_entity entity, void *user) {
    (void)world, (void)user;
    became[(uint32_t)saved.id] = entity;
}

static Refs refs_of(weft_world *world, weft_entity entity, int kind) {
    Refs value;
    if (kind == BUFFER)
        return ((const Refs *)weft_buffer_peek(world, entity, refs[kind], 0).data)[ELEMENTS - 1];
    OK(weft_get(world, entity, refs[kind], &value, sizeof value));
    return value;
}

// Entity 0 refers to entity 1, which comes after it in the file, and to entity 2, which stays.
static weft_blob export_pair(void) {
    weft_world *world = open_world();
    weft_component chosen = WEFT_TAG(world, Chosen);
    weft_entity holder = WEFT_CREATE(world, {chosen}), inside = weft_create(world, NULL, 0);
    weft_entity outside = weft_create(world, NULL, 0), values[2 * ELEMENTS];
    for (int i = 0; i < 2 * ELEMENTS; i++) values[i] = i % 2 ? outside : inside;
    for (int kind = 0; kind < KINDS; kind++)
        OK(weft_set(world, holder, add_refs(world, kind, true, WEFT_NO_ENTITY), values,
                    kind == BUFFER ? sizeof values : 0));
    OK(weft_add(world, inside, chosen));
    weft_blob blob = {0};
    OK(weft_export(world, weft_query_create(world, &(weft_query_desc){{WEFT_WITH(chosen)}}),
                   INTO(blob)));
    weft_world_destroy(world);
    return blob;
}

static weft_entity stand_in(weft_world *world, weft_entity saved, void *user) {
    (void)world;
    cr_assert_eq((uint32_t)saved.id, 2);
    return *(weft_entity *)user;
}

static void check_real(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)value, (void)user;
    for (int kind = 0; kind < KINDS && weft_has(world, entity, refs[kind]); kind++, observed++)
        cr_assert(weft_alive(world, refs_of(world, entity, kind).pair[0]));
}

Test(import_references, follow_in_every_kind_of_component_and_a_default_is_left_as_it_is) {
    weft_blob blob = export_pair();
    weft_world *world = open_world();
    // These have the ids that the file's entities had.
    weft_entity fallback = weft_create(world, NULL, 0), other = weft_create(world, NULL, 0);
    WEFT_TAG(world, Chosen, .on_add = check_real);
    for (int kind = 0; kind < KINDS; kind++) refs[kind] = add_refs(world, kind, false, fallback);
    OK(weft_import(world, &(weft_import_desc){*FROM(blob), {0}, stand_in, note, &other}, NULL));
    cr_assert_eq(observed, KINDS);
    for (int kind = 0; kind < KINDS; kind++) {
        Refs value = refs_of(world, became[0], kind);
        cr_assert(value.pair[0].id == became[1].id && value.pair[1].id == other.id, "%d", kind);
        cr_assert_eq(value.added.id, kind == HOOKED ? became[1].id : fallback.id, "%d", kind);
    }
    weft_blob_free(&blob);
    weft_world_destroy(world);
    close_twins();
}

static void import_with_provisional(weft_batch *batch) {
    weft_entity fresh = weft_defer_create(batch->commands, NULL, 0);
    OK(weft_import(
        batch->world,
        &(weft_import_desc){*FROM(*(weft_blob *)batch->user), {0}, stand_in, note, &fresh}, NULL));
}

Test(import_references, may_be_resolved_to_an_entity_whose_spawn_is_still_to_be_played) {
    weft_blob blob = export_pair();
    weft_world *world = open_world();
    WEFT_TAG(world, Chosen);
    for (int kind = 0; kind < KINDS; kind++)
        refs[kind] = add_refs(world, kind, false, WEFT_NO_ENTITY);
    weft_system_add(world,
                    &(weft_system_desc){.exclusive = import_with_provisional, .user = &blob});
    OK(weft_step(world, 0));
    for (int kind = 0; kind < KINDS; kind++)
        cr_assert_eq(refs_of(world, became[0], kind).pair[1].id, 1ULL << 32 | 2, "%d", kind);
    weft_blob_free(&blob);
    weft_world_destroy(world);
    close_twins();
}

// The two worlds use the same ids for different entities.
Test(import_references, in_a_saves_singletons_and_messages_stay_out_and_the_worlds_own_stay_put) {
    weft_entity own = {0};
    EACH_TWIN(s) {
        own = WEFT_CREATE(s->world, {s->ember});
        OK(weft_singleton_set(s->world, s->stats, &(FullStats){.rival = own}, 0));
        OK(weft_post(s->world, &(weft_message){s->hits, &(FullHit){own}, 0, own, 9}));
        OK(weft_step(s->world, 0));
    }
    weft_blob save = save_of(one.world);
    OK(weft_import(two.world, &(weft_import_desc){*FROM(save), .imported = note}, NULL));
    cr_assert_neq(became[0].id, own.id);
    OK(weft_destroy(two.world, became[0]));
    OK(weft_destroy(one.world, WEFT_CREATE(one.world, {one.ember})));
    cr_assert_eq(weft_world_hash(two.world), weft_world_hash(one.world));
    weft_blob_free(&save);
    close_twins();
}
