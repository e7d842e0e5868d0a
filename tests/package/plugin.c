// A plug-in that brings a component and a system to its host's world. Builds of it differ in GAIN.
#include <weft/weft.h>

#ifndef GAIN
#define GAIN 1
#endif

typedef struct Score {
    int32_t points;
} Score;

static void earn(weft_batch *batch) {
    Score *scores = WEFT_COLUMN(batch, Score, 0);
    for (uint32_t i = 0; i < batch->count; i++) scores[i].points += GAIN;
}

weft_status plugin_attach(weft_world *world) {
    weft_component score =
        WEFT_COMPONENT(world, Score, .fields = {WEFT_FIELD(Score, points, WEFT_I32)});
    weft_system_desc desc = {.name = "earn", .terms = {WEFT_WRITE(score)}, .each = earn};
    weft_system earlier = weft_system_find(world, desc.name);
    if (earlier.id) return weft_system_rebind(world, earlier, &desc);
    return weft_system_add(world, &desc).id ? WEFT_OK : WEFT_ERROR_ARGUMENT;
}
