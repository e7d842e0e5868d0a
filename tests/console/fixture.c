// A small world and its console.
#include "console/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

weft_world *world;
weft_console *console;
weft_component position, velocity, team, path, gravity, every;
weft_entity hero, rock;
test_heap heap;
test_log logged;
test_text output;

static char folder[32];

static void move(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    const float *vx = WEFT_CONST_LANE(batch, Velocity, v[0], 1);
    for (uint32_t i = 0; i < batch->count; i++) p[i].x += vx[i];
}

static void hurt(weft_batch *batch) {
    weft_messages hits = weft_batch_messages(batch, 0, sizeof(Hit));
    for (uint32_t i = 0; i < hits.count; i++)
        WEFT_SINGLETON(batch, Gravity, 1)->pull -= (float)((const Hit *)hits.data)[i].damage;
}

static void add_components(void) {
    position = WEFT_COMPONENT(
        world, Position, .enableable = true,
        .fields = {WEFT_FIELD(Position, x, WEFT_F32), WEFT_FIELD(Position, y, WEFT_F32)});
    velocity = WEFT_COMPONENT(world, Velocity, .kind = WEFT_KIND_SPLIT,
                              .fields = {WEFT_FIELD(Velocity, v, WEFT_F32)});
    team = WEFT_COMPONENT(world, Team, .kind = WEFT_KIND_SHARED,
                          .fields = {WEFT_FIELD(Team, side, WEFT_U32)});
    path = WEFT_COMPONENT(world, Path, .kind = WEFT_KIND_BUFFER,
                          .fields = {WEFT_FIELD(Path, at, WEFT_I32)});
    gravity = WEFT_COMPONENT(world, Gravity, .fields = {WEFT_FIELD(Gravity, pull, WEFT_F32)});
    every = WEFT_COMPONENT(
        world, Every,
        .fields = {WEFT_FIELD(Every, flag, WEFT_BOOL), WEFT_FIELD(Every, name, WEFT_CHAR),
                   WEFT_FIELD(Every, i8, WEFT_I8), WEFT_FIELD(Every, i16, WEFT_I16),
                   WEFT_FIELD(Every, i32, WEFT_I32), WEFT_FIELD(Every, i64, WEFT_I64),
                   WEFT_FIELD(Every, u8, WEFT_U8), WEFT_FIELD(Every, u16, WEFT_U16),
                   WEFT_FIELD(Every, u32, WEFT_U32), WEFT_FIELD(Every, u64, WEFT_U64),
                   WEFT_FIELD(Every, f32, WEFT_F32), WEFT_FIELD(Every, f64, WEFT_F64),
                   WEFT_FIELD(Every, friend, WEFT_ENTITY)});
}

void open_console(void) {
    cr_assert(mkdtemp(strcpy(folder, "/tmp/weft-console-XXXXXX")) && chdir(folder) == 0);
    world = weft_world_create(&(weft_world_desc){
        .threads = 1, .allocator = test_heap_allocator(&heap), .logger = test_log_logger(&logged)});
    add_components();
    weft_channel hit = WEFT_CHANNEL(
        world, Hit, .capacity = 8,
        .fields = {WEFT_FIELD(Hit, damage, WEFT_I32), WEFT_FIELD(Hit, from, WEFT_ENTITY)});
    weft_channel_add(world, &(weft_channel_desc){"Ping"});
    hero = WEFT_CREATE(world, {position, &(Position){1, 2}}, {velocity, &(Velocity){{60, 0}}},
                       {team, &(Team){7}}, {path, (Path[]){{4}, {5}}, 2 * sizeof(Path)});
    rock = WEFT_CREATE(world, {position}, {every}, {WEFT_TAG(world, Frozen)});
    weft_system_add(world, &(weft_system_desc){
                               "move", {WEFT_WRITE(position), WEFT_READ(velocity)}, .each = move});
    weft_system_add(world, &(weft_system_desc){"hurt",
                                               {WEFT_RECEIVE(hit), WEFT_WRITE_SINGLETON(gravity)},
                                               .once = hurt,
                                               .phase = WEFT_PHASE_EARLY});
    console = weft_console_create(world, &(weft_console_desc){test_text_writer(&output)});
    cr_assert(console && logged.count == 0, "%s", logged.message);
}

static int remove_file(const char *name, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(name);
}

void close_console(void) {
    weft_console_destroy(console);
    weft_world_destroy(world);
    test_text_free(&output);
    nftw(folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
    // Criterion ignores a failed assertion in a suite's last function.
    if (heap.live_blocks == 0 && logged.count == 0) return;
    cr_log_error("%ld blocks leaked; last error: %s", (long)heap.live_blocks, logged.message);
    abort();
}

const char *ask(const char *line) {
    cr_assert_eq(weft_console_run(console, line), WEFT_OK, "%s: %s", line, logged.message);
    return test_text_take(&output);
}

weft_status script(const char *text) {
    return weft_console_script(console, "moves.txt", text, strlen(text));
}

void run_frames(uint32_t count) {
    while (count-- > 0) {
        OK(weft_console_poll(console));
        OK(weft_step(world, 1.0F / 60));
    }
}

float hero_x(void) {
    return ((const Position *)weft_peek(world, hero, position))->x;
}

float pull(void) {
    Gravity value;
    OK(weft_singleton_get(world, gravity, &value, sizeof value));
    return value.pull;
}
