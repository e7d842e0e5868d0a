// The types and the systems of the world that uses every feature.
#include "support/full_world.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LABEL = 64 };

static bool label_make(FullLabel *label, const char *text, size_t length, full_world *scene) {
    label->text = calloc(length + 1, 1);
    if (!label->text) return false;
    memcpy(label->text, text, length);
    scene->labels++;
    return true;
}

static void label_init(void *value, void *user) {
    if (!label_make(value, "nameless", strlen("nameless"), user)) abort();
}

static bool label_copy(void *to, const void *from, void *user) {
    full_world *scene = user;
    if (scene->copies_left > 0 && --scene->copies_left == 0) return false;
    const char *text = ((const FullLabel *)from)->text;
    return label_make(to, text, strlen(text), scene);
}

static void label_destroy(void *value, void *user) {
    free(((FullLabel *)value)->text);
    ((full_world *)user)->labels--;
}

static uint64_t label_hash(const void *value, void *user) {
    (void)user;
    uint64_t hash = 0;
    for (const char *c = ((const FullLabel *)value)->text; *c; c++) hash = hash * 257 + (uint8_t)*c;
    return hash;
}

static bool label_save(const void *value, const weft_writer *out, void *user) {
    (void)user;
    const char *text = ((const FullLabel *)value)->text;
    return out->write(text, strlen(text), out->user);
}

static bool label_load(void *value, const void *data, size_t size, void *user) {
    return size <= LONGEST_LABEL && label_make(value, data, size, user);
}

static void handle_init(void *value, void *user) {
    FullHandle *handle = value;
    handle->owner = calloc(1, sizeof *handle->owner);
    if (!handle->owner) abort();
    ((full_world *)user)->handles++;
}

static bool handle_copy(void *to, const void *from, void *user) {
    handle_init(to, user);
    *((FullHandle *)to)->owner = *((const FullHandle *)from)->owner;
    return true;
}

static void handle_destroy(void *value, void *user) {
    free(((FullHandle *)value)->owner);
    ((full_world *)user)->handles--;
}

static void observe(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity, (void)value;
    ((full_world *)user)->observed++;
}

static bool add_components(full_world *scene, bool backwards) {
#define TYPE(name_) .name = #name_, .size = sizeof(Full##name_), .align = _Alignof(Full##name_)
    const struct {
        weft_component *handle;
        weft_component_desc desc;
    } all[] = {
        {&scene->position,
         {TYPE(Position),
          .fields = {WEFT_FIELD(FullPosition, x, WEFT_F32), WEFT_FIELD(FullPosition, y, WEFT_F32),
                     WEFT_FIELD(FullPosition, z, WEFT_F32)}}},
        {&scene->velocity,
         {TYPE(Velocity), .kind = WEFT_KIND_SPLIT, .defaults = &(FullVelocity){{1, -2}, 3},
          .fields = {WEFT_FIELD(FullVelocity, v, WEFT_F32),
                     WEFT_FIELD(FullVelocity, gear, WEFT_U8)}}},
        {&scene->stats,
         {TYPE(Stats),
          .fields = {WEFT_FIELD(FullStats, rank, WEFT_U8), WEFT_FIELD(FullStats, score, WEFT_F64),
                     WEFT_FIELD(FullStats, rival, WEFT_ENTITY)}}},
        {&scene->block, {TYPE(Block)}},
        {&scene->health,
         {TYPE(Health), .enableable = true, .defaults = &(FullHealth){20},
          .fields = {WEFT_FIELD(FullHealth, points, WEFT_I32)}, .on_add = observe,
          .on_remove = observe, .user = scene}},
        {&scene->team,
         {TYPE(Team), .kind = WEFT_KIND_SHARED,
          .fields = {WEFT_FIELD(FullTeam, side, WEFT_U16), WEFT_FIELD(FullTeam, pace, WEFT_F32)}}},
        {&scene->trail,
         {TYPE(Trail), .kind = WEFT_KIND_BUFFER, .inline_count = 2,
          .fields = {WEFT_FIELD(FullTrail, met, WEFT_ENTITY),
                     WEFT_FIELD(FullTrail, step, WEFT_U32)}}},
        {&scene->label,
         {TYPE(Label),
          .hooks = {label_init, label_copy, label_destroy, label_hash, label_save, label_load},
          .user = scene}},
        {&scene->handle,
         {TYPE(Handle), .transient = true, .hooks = {handle_init, handle_copy, handle_destroy},
          .user = scene}},
        {&scene->census,
         {TYPE(Census), .fields = {WEFT_FIELD(FullCensus, changed, WEFT_U64),
                                   WEFT_FIELD(FullCensus, fixed, WEFT_U64),
                                   WEFT_FIELD(FullCensus, news, WEFT_U64)}}},
        {&scene->marked, {.name = "Marked", .enableable = true}},
        {&scene->ember, {.name = "Ember"}},
    };
    size_t count = sizeof all / sizeof all[0];
    for (size_t i = 0; i < count; i++) {
        size_t at = backwards ? count - 1 - i : i;
        *all[at].handle = weft_component_add(scene->world, &all[at].desc);
        if (!all[at].handle->id) return false;
    }
    return true;
}

static bool add_channels(full_world *scene, bool backwards) {
    weft_channel *handles[] = {&scene->hits, &scene->news, &scene->sounds};
    const weft_channel_desc descs[] = {
        {TYPE(Hit),
         .fields = {WEFT_FIELD(FullHit, from, WEFT_ENTITY), WEFT_FIELD(FullHit, damage, WEFT_I32)}},
        {TYPE(News), .fields = {WEFT_FIELD(FullNews, item, WEFT_U32)}, .budget = 2},
        {.name = "Sound", .transient = true},
    };
#undef TYPE
    for (size_t i = 0; i < 3; i++) {
        size_t at = backwards ? 2 - i : i;
        *handles[at] = weft_channel_add(scene->world, &descs[at]);
        if (!handles[at]->id) return false;
    }
    return true;
}

static bool add_links(full_world *scene, bool backwards) {
    weft_link *handles[] = {&scene->knows, &scene->owned_by, &scene->hit_by};
    const weft_link_desc descs[] = {
        {"Knows", true, true, .size = sizeof(FullTrail),
         .fields = {WEFT_FIELD(FullTrail, met, WEFT_ENTITY),
                    WEFT_FIELD(FullTrail, step, WEFT_U32)}},
        {"OwnedBy", .on_target_death = WEFT_LINK_DESTROY_SOURCE},
        {"HitBy", .on_target_death = WEFT_LINK_KEEP},
    };
    for (size_t i = 0; i < 3; i++) {
        size_t at = backwards ? 2 - i : i;
        *handles[at] = weft_link_add(scene->world, &descs[at]);
        if (!handles[at]->id) return false;
    }
    return true;
}

static uint32_t roll(const weft_batch *batch, uint32_t row, uint32_t sides) {
    uint64_t mixed = (batch->entities[row].id + batch->step * 7919) * 0x9E3779B97F4A7C15ULL;
    return (uint32_t)(mixed >> 40) % sides;
}

static void move(weft_batch *batch) {
    FullPosition *position = WEFT_COLUMN(batch, FullPosition, 0);
    const float *x = WEFT_CONST_LANE(batch, FullVelocity, v[0], 1);
    const float *y = WEFT_CONST_LANE(batch, FullVelocity, v[1], 1);
    float pace = WEFT_SHARED(batch, FullTeam, 2)->pace * batch->dt;
    for (uint32_t i = 0; i < batch->count; i++) {
        position[i].x += x[i] * pace;
        position[i].y += y[i] * pace;
    }
}

static void fight(weft_batch *batch) {
    const full_world *scene = batch->user;
    FullStats *stats = WEFT_COLUMN(batch, FullStats, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        uint32_t die = roll(batch, i, 64);
        stats[i].score += 0.25 * die;
        if (die < 6)
            weft_batch_post(
                batch, 1,
                &(weft_message){.data = &(FullHit){batch->entities[i], (int32_t)die + 4},
                                .target = stats[i].rival,
                                .step = die % 2 ? batch->step + die : 0});
        if (die < 2 && stats[i].rival.id)
            weft_defer_set_link(batch->commands, stats[i].rival, scene->hit_by, batch->entities[i],
                                NULL, 0);
        if (die == 6 && !weft_alive(batch->world, stats[i].rival))
            stats[i].rival = WEFT_DEFER_CREATE(batch->commands, {scene->position}, {scene->health},
                                               {scene->trail}, {scene->handle});
    }
}

static void suffer(weft_batch *batch) {
    FullHealth *health = WEFT_COLUMN(batch, FullHealth, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        weft_span inbox = weft_batch_span(batch, 2, i, sizeof(FullHit));
        if (inbox.count == 0) continue;
        weft_buffer trail = weft_batch_buffer(batch, 1, i, sizeof(FullTrail));
        for (const FullHit *hit = inbox.data; inbox.count-- > 0; hit++) {
            health[i].points -= hit->damage;
            weft_buffer_push(&trail, &(FullTrail){hit->from, (uint32_t)batch->step});
        }
        weft_batch_post(batch, 3, &(weft_message){0});
        if (health[i].points <= 0)
            weft_defer_destroy(batch->commands, batch->entities[i]);
        else if (roll(batch, i, 8) == 0)
            weft_batch_enable(batch, 0, i, false);
    }
}

// Brings what change filters see into the state, so that a wrong tick shows in the hash.
static void watch(weft_batch *batch) {
    WEFT_PARTIAL(batch, FullCensus, 1)->changed += batch->count;
}

static void count_tick(weft_batch *batch) {
    full_world *scene = batch->user;
    WEFT_SINGLETON(batch, FullCensus, 0)->fixed += batch->tick;
    scene->ledger.total += batch->tick;
    for (uint32_t i = 0; i < batch->tick % 3; i++)
        weft_batch_post(batch, 2, &(weft_message){.data = &(FullNews){(uint32_t)batch->tick + i}});
}

static void read_news(weft_batch *batch) {
    full_world *scene = batch->user;
    FullCensus *census = WEFT_SINGLETON(batch, FullCensus, 0);
    weft_messages news = weft_batch_messages(batch, 1, sizeof(FullNews));
    for (const FullNews *item = news.data; news.count-- > 0; item++) {
        census->news = census->news * 31 + item->item;
        scene->history.count %= 16;
        scene->history.items[scene->history.count++] = item->item;
    }
}

static bool add_systems(full_world *s) {
    weft_system unnamed;
    weft_system *handles[] = {&s->move, &s->fight, &s->suffer,   &s->watch,
                              &unnamed, &unnamed,  &s->read_news};
    weft_term census = WEFT_ACCUMULATE(WEFT_REDUCE(s->census, NULL));
    weft_system_desc descs[] = {
        {"move",
         {WEFT_WRITE(s->position), WEFT_READ(s->velocity), WEFT_READ(s->team)},
         .each = move,
         .phase = WEFT_PHASE_FIXED},
        {"fight", {WEFT_WRITE(s->stats), WEFT_POST(s->hits)}, .each = fight},
        {"suffer",
         {WEFT_WRITE(s->health), WEFT_WRITE(s->trail), WEFT_INBOX(s->hits), WEFT_POST(s->sounds)},
         .each = suffer,
         .every = 2},
        {"watch",
         {WEFT_CHANGED(WEFT_READ(s->position)), census},
         .each = watch,
         .phase = WEFT_PHASE_LATE},
        {"watch blocks", {WEFT_CHANGED(WEFT_READ(s->block)), census}, .each = watch, .every = 4},
        {"count ticks",
         {WEFT_WRITE_SINGLETON(s->census), WEFT_WRITE_MEMORY(&s->ledger), WEFT_POST(s->news)},
         .once = count_tick,
         .phase = WEFT_PHASE_FIXED},
        {"read news",
         {WEFT_WRITE_SINGLETON(s->census), WEFT_RECEIVE(s->news), WEFT_WRITE_MEMORY(&s->history)},
         .once = read_news,
         .every = 3},
    };
    for (size_t i = 0; i < sizeof descs / sizeof descs[0]; i++) {
        descs[i].user = s;
        *handles[i] = weft_system_add(s->world, &descs[i]);
        if (!handles[i]->id) return false;
    }
    return true;
}

static bool add_queries(full_world *s) {
    s->everyone =
        weft_query_create(s->world, &(weft_query_desc){{WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB)),
                                                        WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))}});
    s->embers = weft_query_create(s->world, &(weft_query_desc){{WEFT_WITH(s->ember)}});
    s->home_team =
        weft_query_create(s->world, &(weft_query_desc){{WEFT_EQUALS(s->team, &(FullTeam){0, 1})}});
    return s->everyone.id && s->embers.id && s->home_team.id;
}

static bool history_save(const weft_writer *out, void *user) {
    const full_world *scene = user;
    return out->write(scene->history.items, scene->history.count * sizeof(uint32_t), out->user);
}

static bool history_load(const void *data, size_t size, void *user) {
    full_world *scene = user;
    if (size > sizeof scene->history.items || size % sizeof(uint32_t) != 0) return false;
    if (size > 0) memcpy(scene->history.items, data, size);
    scene->history.count = (uint32_t)(size / sizeof(uint32_t));
    return true;
}

bool full_world_create(full_world *scene, const weft_world_desc *desc, bool backwards) {
    *scene = (full_world){.world = weft_world_create(desc)};
    weft_outside_desc ledger = {"ledger", &scene->ledger, sizeof scene->ledger};
    weft_outside_desc history = {"history", .save = history_save, .load = history_load,
                                 .user = scene};
    return scene->world && add_components(scene, backwards) && add_channels(scene, backwards) &&
           add_links(scene, backwards) && add_systems(scene) && add_queries(scene) &&
           weft_outside_add(scene->world, &ledger) == WEFT_OK &&
           weft_outside_add(scene->world, &history) == WEFT_OK;
}

bool full_world_destroy(full_world *scene) {
    weft_world_destroy(scene->world);
    scene->world = NULL;
    return scene->labels == 0 && scene->handles == 0;
}
