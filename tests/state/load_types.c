// Opening a save in a world that knows none of its types.
#include "state/saves.h"

#include <string.h>
#include <weft/reflect.h>

static weft_world *reader;
static weft_blob file;
static weft_entity first, second, gone;

static void open_file(void) {
    open_twins();
    OK(full_world_populate(&one, 1, 200));
    gone = weft_create(one.world, NULL, 0);
    first = WEFT_CREATE(one.world, {one.stats, &(FullStats){3, 2.5, gone}}, {one.health},
                        {one.velocity, &(FullVelocity){{1, 2}, 5}}, {one.label}, {one.handle},
                        {one.team, &(FullTeam){7, 0.5F}}, {one.block, &(FullBlock){{[31] = 9}}});
    second = WEFT_CREATE(one.world,
                         {one.trail, (FullTrail[]){{first, 1}, {first, 2}}, 2 * sizeof(FullTrail)});
    OK(weft_enable(one.world, first, one.health, false));
    OK(weft_set_link(one.world, first, one.knows, second, &(FullTrail){first, 8}, 0));
    OK(weft_set_link(one.world, first, one.hit_by, gone, NULL, 0));
    OK(weft_destroy(one.world, gone));
    file = save_of(one.world);
    reader = open_world();
}

static void close_file(void) {
    weft_world_destroy(reader);
    weft_blob_free(&file);
    close_twins();
}

TestSuite(load_types, .init = open_file, .timeout = 120);

static weft_component twin_of(weft_component component) {
    weft_component_desc desc;
    OK(weft_component_inspect(one.world, component, &desc));
    return weft_component_find(reader, desc.name);
}

static weft_link twin_of_link(weft_link link) {
    weft_link_info info;
    for (uint32_t i = 0; weft_link_at(one.world, i, &info); i++)
        if (info.link.id == link.id) return weft_link_find(reader, info.desc.name);
    return (weft_link){0};
}

static uint32_t components_of(const weft_world *world) {
    uint32_t count = 0;
    while (weft_component_at(world, count, &(weft_component_info){0})) count++;
    return count;
}

Test(load_types, values_come_back_in_the_structs_that_wrote_them) {
    OK(weft_load_types(reader, FROM(file)));
    OK(weft_load(reader, FROM(file, .allow_loss = true)));
    cr_assert_eq(weft_world_inspect(reader).entities, weft_world_inspect(one.world).entities);

    FullStats stats;
    FullVelocity velocity;
    FullTeam team;
    FullBlock block;
    OK(weft_get(reader, first, twin_of(one.stats), &stats, sizeof stats));
    OK(weft_get(reader, first, twin_of(one.velocity), &velocity, sizeof velocity));
    OK(weft_get(reader, first, twin_of(one.team), &team, sizeof team));
    OK(weft_get(reader, first, twin_of(one.block), &block, sizeof block));
    cr_assert(stats.rank == 3 && stats.score == 2.5 && stats.rival.id == gone.id);
    cr_assert(velocity.v[1] == 2 && velocity.gear == 5 && team.side == 7 && block.words[31] == 9);
    weft_span trail = weft_buffer_peek(reader, second, twin_of(one.trail), sizeof(FullTrail));
    cr_assert(trail.count == 2 && ((const FullTrail *)trail.data)[1].step == 2);
    cr_assert(weft_has(reader, first, twin_of(one.health)));
    cr_assert(!weft_enabled(reader, first, twin_of(one.health)));

    weft_links back = weft_link_peek(reader, second, twin_of_link(one.knows), WEFT_TO_TARGETS);
    cr_assert(back.count == 1 && ((const FullTrail *)back.values)->step == 8);
    weft_links history = weft_link_peek(reader, first, twin_of_link(one.hit_by), WEFT_TO_TARGETS);
    cr_assert(history.count == 1 && history.entities[0].id == gone.id);
    close_file();
}

Test(load_types, what_only_its_program_can_read_becomes_a_tag) {
    OK(weft_load_types(reader, FROM(file)));
    weft_component_desc label, handle;
    OK(weft_component_inspect(reader, twin_of(one.label), &label));
    OK(weft_component_inspect(reader, twin_of(one.handle), &handle));
    cr_assert(label.kind == WEFT_KIND_TAG && handle.kind == WEFT_KIND_TAG);
    REFUSED(weft_load(reader, FROM(file)), WEFT_ERROR_SCHEMA, "allow_loss");
    close_file();
}

Test(load_types, a_world_keeps_the_types_that_it_has) {
    weft_name_component(two.world);
    uint32_t before = components_of(two.world);
    OK(weft_load_types(two.world, FROM(file)));
    cr_assert_eq(components_of(two.world), before);
    OK(weft_load(two.world, FROM(file)));
    cr_assert_eq(weft_world_hash(two.world), weft_world_hash(one.world));
    close_file();
}

Test(load_types, a_damaged_file_registers_nothing) {
    weft_name_component(reader); // which any reader of a file with names registers
    uint32_t before = components_of(reader);
    REFUSED(weft_load_types(reader, &(weft_load_desc){.data = file.data, .size = file.size - 1}),
            WEFT_ERROR_FORMAT, "truncated");
    cr_assert_eq(components_of(reader), before);
    close_file();
}

Test(load_types, any_allocation_may_fail_and_a_second_call_finishes_the_work) {
    uint32_t failures = 0;
    for (;; failures++) {
        weft_world_destroy(reader);
        reader = open_world();
        twin_heap.fail_call = twin_heap.calls + failures + 1;
        weft_status status = weft_load_types(reader, FROM(file));
        twin_heap.fail_call = 0;
        if (status == WEFT_OK) break;
        cr_assert(status == WEFT_ERROR_MEMORY && twin_log.count == 1);
        twin_log.count = 0;
        OK(weft_load_types(reader, FROM(file)));
        cr_assert(twin_of(one.trail).id && twin_of_link(one.knows).id);
    }
    cr_assert_gt(failures, 30);
    close_file();
}
