// Families of systems, steps, messages and transforms.
#include "growth.h"

#include <weft/transform.h>

enum { K = 1000, FEW_STEPS = 20, HOUSE_PARTS = 9 };

static void step(growth_scene *s) {
    weft_step(s->world, 1.0F / 60);
}

static void step_often(growth_scene *s) {
    for (uint32_t i = 0; i < FEW_STEPS; i++) step(s);
}

static void move(weft_batch *batch) {
    growth_vec3 *at = WEFT_COLUMN(batch, growth_vec3, 0);
    for (uint32_t row = 0; row < batch->count; row++) at[row].x += batch->dt;
}

static weft_system add_mover(growth_scene *s, weft_component tag, weft_system_desc desc) {
    desc.terms[0] = WEFT_WRITE(s->position);
    desc.terms[1] = WEFT_WITH(tag);
    desc.each = move;
    return weft_system_add(s->world, &desc);
}

static void add_systems(growth_scene *s) {
    WEFT_CREATE(s->world, {s->position}, {s->tag});
    for (uint32_t i = 0; i < s->n; i++) add_mover(s, s->tag, (weft_system_desc){0});
    step(s);
}

// Each goes between the first system and the one that was added before it.
static void add_ordered_systems(growth_scene *s) {
    weft_system first = add_mover(s, s->tag, (weft_system_desc){0});
    weft_system last = add_mover(s, s->tag, (weft_system_desc){0});
    for (uint32_t i = 0; i < s->n; i++)
        last = add_mover(s, s->tag, (weft_system_desc){.after = {first}, .before = {last}});
    step(s);
}

// The first shares no row with the others, so it does not order them.
static void add_disjoint_systems(growth_scene *s) {
    add_mover(s, WEFT_DISABLED, (weft_system_desc){0});
    for (uint32_t i = 0; i < s->n; i++)
        s->system = add_mover(s, growth_add_tag(s, i), (weft_system_desc){0});
    step(s);
}

static void compile_again(growth_scene *s) {
    weft_system_enable(s->world, s->system, false);
    step(s);
}

static void spawn_one(weft_batch *batch) {
    const growth_scene *s = batch->user;
    WEFT_DEFER_CREATE(batch->commands, {s->tag});
}

static void add_spawner(growth_scene *s) {
    s->link = WEFT_COMPONENT(s->world, weft_entity, .fields = {{"to", WEFT_ENTITY}});
    weft_spawn(s->world, &(weft_spawn_desc){.count = s->n, .with = {{s->link}}}, NULL);
    weft_system_add(s->world, &(weft_system_desc){.once = spawn_one, .user = s});
    step(s);
}

static void replace_rows(weft_batch *batch) {
    const growth_scene *s = batch->user;
    for (uint32_t row = 0; row < batch->count; row++) {
        weft_defer_destroy(batch->commands, batch->entities[row]);
        WEFT_DEFER_CREATE(batch->commands, {s->position});
    }
}

static void add_replacer(growth_scene *s) {
    growth_populate(s);
    weft_system_add(s->world, &(weft_system_desc){.each = replace_rows, .user = s});
}

static void count_rows(weft_batch *batch) {
    *WEFT_PARTIAL(batch, uint32_t, 0) += batch->count;
}

static void add_reduction(growth_scene *s) {
    growth_populate(s);
    s->other = WEFT_COMPONENT(s->world, uint32_t, .fields = {{"rows", WEFT_U32}});
    weft_system_add(
        s->world, &(weft_system_desc){.terms = {WEFT_REDUCE(s->other, NULL)}, .each = count_rows});
}

static void post_to_mirror(weft_batch *batch) {
    const growth_scene *s = batch->user;
    for (uint32_t i = batch->first; i < batch->first + batch->count; i++)
        weft_batch_post(batch, 0, &(weft_message){.data = &i, .target = s->entities[s->n - 1 - i]});
}

static void read_all(weft_batch *batch) {
    growth_scene *s = batch->user;
    s->sum += weft_batch_messages(batch, 0, sizeof(uint32_t)).count;
}

static void read_inboxes(weft_batch *batch) {
    growth_scene *s = batch->user;
    for (uint32_t row = 0; row < batch->count; row++)
        s->sum += weft_batch_span(batch, 0, row, sizeof(uint32_t)).count;
}

static void add_reader(growth_scene *s) {
    weft_system_add(s->world, &(weft_system_desc){.terms = {WEFT_RECEIVE(s->channel)},
                                                  .once = read_all,
                                                  .user = s,
                                                  .phase = WEFT_PHASE_LATE});
}

static void add_poster(growth_scene *s) {
    growth_populate(s);
    weft_system_add(
        s->world,
        &(weft_system_desc){.terms = {WEFT_POST(s->channel)}, .each = post_to_mirror, .user = s});
}

static void add_poster_and_reader(growth_scene *s) {
    add_poster(s);
    add_reader(s);
}

static void add_poster_and_inboxes(growth_scene *s) {
    add_poster(s);
    weft_system_add(s->world, &(weft_system_desc){.terms = {WEFT_INBOX(s->channel)},
                                                  .each = read_inboxes,
                                                  .user = s,
                                                  .phase = WEFT_PHASE_LATE});
}

static void post_from_outside(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++) weft_post(s->world, &(weft_message){s->channel, &i});
    step(s);
}

// Every step has one message that falls due, however many wait.
static void post_for_later(growth_scene *s) {
    add_reader(s);
    for (uint32_t i = 0; i < s->n; i++)
        weft_post(s->world, &(weft_message){s->channel, &i, .step = s->n + 1 - i});
    step(s);
}

// The keys come in no order.
static void set_inputs(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++)
        weft_input_set(s->world, &(weft_message){s->channel, &i, .step = 1},
                       i * 0x9e3779b97f4a7c15ULL);
    step(s);
}

static void listen(weft_world *world, const weft_message *message, void *user) {
    (void)world;
    ((growth_scene *)user)->sum += message->size;
}

// Only the last listens to the channel that gets messages.
static void add_listeners(growth_scene *s) {
    weft_channel quiet = weft_channel_add(s->world, &(weft_channel_desc){"quiet"});
    for (uint32_t i = 0; i < s->n; i++)
        weft_listener_add(s->world, &(weft_listener_desc){quiet, listen, s});
    weft_listener_add(s->world, &(weft_listener_desc){s->channel, listen, s});
}

static void send(growth_scene *s) {
    for (uint32_t i = 0; i < 10 * GROWTH_REPEATS; i++)
        weft_send(s->world, &(weft_message){s->channel, &i});
}

static weft_spawn_desc parts_of(growth_scene *s, uint32_t count) {
    weft_transform_module module = weft_transform_install(s->world, NULL);
    return (weft_spawn_desc){count, .parent = s->chosen,
                             .with = {{module.transform}, {module.matrix}}};
}

static void build_houses(growth_scene *s) {
    weft_spawn_desc parts = parts_of(s, HOUSE_PARTS);
    for (uint32_t i = 0; i < s->n / (1 + HOUSE_PARTS); i++) {
        s->chosen = parts.parent = weft_create(s->world, parts.with, 2);
        weft_spawn(s->world, &parts, s->entities);
    }
}

static void build_and_place_houses(growth_scene *s) {
    build_houses(s);
    step(s);
}

static void replace_a_part(growth_scene *s) {
    weft_spawn_desc part = parts_of(s, 1);
    for (uint32_t i = 0; i < FEW_STEPS; i++) {
        weft_destroy(s->world, s->entities[0]);
        weft_spawn(s->world, &part, s->entities);
        step(s);
    }
}

#define LINEAR GROWTH_LINEAR
#define CONSTANT GROWTH_CONSTANT

const growth_family growth_steps[] = {
    {"add_systems", "systems", 300, NULL, add_systems, LINEAR, LINEAR},
    {"order_systems", "systems", 300, NULL, add_ordered_systems, LINEAR, LINEAR},
    {"compile_systems", "systems", 300, add_disjoint_systems, compile_again, LINEAR, LINEAR},
    {"run_systems", "systems", 300, add_systems, step_often, LINEAR, LINEAR},
    {"playback", "entities", 30 * K, add_replacer, step, LINEAR, LINEAR},
    {"one_spawn", "entities", 100 * K, add_spawner, step_often, CONSTANT, LINEAR},
    {"reduce", "entities", 100 * K, add_reduction, step_often, LINEAR, LINEAR},
    {"posts", "messages", 50 * K, add_poster_and_reader, step, LINEAR, LINEAR},
    {"inboxes", "messages", 50 * K, add_poster_and_inboxes, step, LINEAR, LINEAR},
    {"outside_posts", "messages", 50 * K, add_reader, post_from_outside, LINEAR, LINEAR},
    {"post_for_later", "messages", 50 * K, NULL, post_for_later, LINEAR, LINEAR},
    {"waiting", "messages", 50 * K, post_for_later, step_often, CONSTANT, LINEAR},
    {"inputs", "keys", 16 * K, add_reader, set_inputs, LINEAR, LINEAR},
    {"listeners", "listeners", 200, add_listeners, send, CONSTANT, LINEAR},
    {"transforms", "nodes", 20 * K, build_houses, step, LINEAR, LINEAR},
    {"transform_edit", "nodes", 20 * K, build_and_place_houses, replace_a_part, CONSTANT, LINEAR},
    {0},
};
