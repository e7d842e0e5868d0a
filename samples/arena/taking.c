// Hands gold and items to whoever takes them. One system sees every taking, so none is paid twice.
#include "parts.h"

static void hand_over(const arena *a, weft_world *world, weft_entity from, weft_entity to) {
    const Gold *found = weft_peek(world, from, a->gold), *held = weft_peek(world, to, a->gold);
    if (found) {
        uint64_t sum = (uint64_t)found->amount + (held ? held->amount : 0);
        WEFT_SET(world, from, a->gold, &(Gold){0});
        WEFT_SET(world, to, a->gold, &(Gold){sum < UINT32_MAX ? (uint32_t)sum : UINT32_MAX});
    }
    if (!weft_has(world, from, a->items) || weft_add(world, to, a->items) != WEFT_OK) return;
    weft_span items = weft_buffer_peek(world, from, a->items, sizeof(Item));
    weft_buffer bag = weft_buffer_edit(world, to, a->items, sizeof(Item));
    for (uint32_t i = 0; i < items.count; i++) weft_buffer_push(&bag, (const Item *)items.data + i);
    weft_remove(world, from, a->items);
}

static void settle_takings(weft_batch *b) {
    const arena *a = b->user;
    weft_messages messages = weft_batch_messages(b, 0, sizeof(Taking));
    for (uint32_t m = 0; m < messages.count; m++) {
        Taking taking = ((const Taking *)messages.data)[m];
        weft_entity taken = messages.targets[m];
        const Position *at = weft_peek(b->world, taken, a->position);
        if (!at || !weft_alive(b->world, taking.taker) || taken.id == taking.taker.id) continue;
        Recast next = {*at, taking.ability};
        hand_over(a, b->world, taken, taking.taker);
        if (!weft_has(b->world, taken, a->health)) weft_destroy(b->world, taken);
        if (next.ability)
            weft_post(b->world, &(weft_message){a->recasts, &next, .target = taking.taker});
    }
}

bool taking_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "takings",
         .terms = {WEFT_RECEIVE(a->takings)},
         .exclusive = settle_takings,
         .phase = a->load,
         .disabled = true},
    };
    return ADD_SYSTEMS(a, world, systems);
}
