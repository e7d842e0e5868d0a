// The items of a stage of several systems: each chunk that any of them matches, in order.
#include "schedule/runner.h"

static bool any_matches(const void *owner, const wf_group *group, uint8_t *note) {
    const wf_stage *stage = owner;
    wf_system_set systems = 0;
    for (uint32_t s = 0; s < stage->system_count; s++) {
        uint8_t slots[WEFT_MAX_TERMS];
        if (stage->listed >> s & 1 && wf_query_matches(&stage->systems[s]->query, group, slots))
            systems |= (wf_system_set)(1U << s);
    }
    memcpy(note, &systems, sizeof systems);
    return systems != 0;
}

bool wf_stage_list_items(wf_stage *stage) {
    uint32_t due = 0;
    for (uint32_t s = 0; s < stage->system_count; s++) due |= (uint32_t)stage->systems[s]->due << s;
    if (due & ~stage->listed) {
        wf_matches_clear(&stage->items);
        stage->items.note_size = sizeof(wf_system_set);
        stage->listed |= due;
    }
    return wf_matches_refresh(stage->world, &stage->items, any_matches, stage);
}

uint32_t wf_batches_done(const wf_batches *batches, uint32_t end_item, uint32_t system) {
    if (batches->system_count == 1) return end_item;
    const wf_matches *own = &batches->systems[system]->query.matches;
    wf_entry last = {0};
    wf_entry_seek(batches->items, &last, end_item - 1);
    uint64_t serial = wf_entry_match(batches->items, &last)->serial;
    uint32_t before = wf_matches_before(own, wf_matches_find(own, serial)).batches;
    return before + (wf_item_systems(&last) >> system & 1 ? end_item - last.begin.batches : 0);
}
