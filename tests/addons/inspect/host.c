// A small world with one of everything, under an inspector, for the tests to drive.
//
// usage: inspect-host [--read-only | --deaf | --profiled | --crowd N]
//
// It prints its address, and starts paused. At its end it replays its journal, and fails unless
// that ends in the same state.
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/inspect.h>
#include <weft/journal.h>
#include <weft/link.h>
#include <weft/name.h>
#include <weft/profile.h>
#include <weft/snapshot.h>
#include <weft/weft.h>

#define MARKUP "<img src=x onerror=\"document.title='markup'\">"

// clang-format off
typedef struct { float x, y; } Position;
typedef struct { float v[2]; } Velocity;
typedef struct { int32_t at; } Path;
typedef struct { uint32_t steps; } Score;
typedef struct { int32_t trust; } Knows;
typedef struct { uint64_t serial; weft_entity aim; uint8_t role; bool armed; char note[62]; } Unit;
// clang-format on

static const weft_choice roles[] = {{"scout", 3}, {"guard", 5}, {0}};

static void move(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    const float *vx = WEFT_CONST_LANE(batch, Velocity, v[0], 1);
    for (uint32_t i = 0; i < batch->count; i++) p[i].x += vx[i];
}

static void tally(weft_batch *batch) {
    WEFT_SINGLETON(batch, Score, 0)->steps++;
    for (int i = 0; i < 3; i++) weft_batch_post(batch, 1, &(weft_message){0});
}

/// The entities are 0:1 "fleet", its children 1:1 "scout" and 2:1 MARKUP, and then the crowd, whose
/// x counts up from zero and whose y is 50.
static void populate(weft_world *world, uint32_t crowd) {
    weft_component position = WEFT_COMPONENT(
        world, Position, .enableable = true,
        .fields = {WEFT_FIELD(Position, x, WEFT_F32), WEFT_FIELD(Position, y, WEFT_F32)});
    weft_component velocity = WEFT_COMPONENT(world, Velocity, .kind = WEFT_KIND_SPLIT,
                                             .fields = {WEFT_FIELD(Velocity, v, WEFT_F32)});
    weft_component path = WEFT_COMPONENT(world, Path, .kind = WEFT_KIND_BUFFER,
                                         .fields = {WEFT_FIELD(Path, at, WEFT_I32)});
    weft_component score =
        WEFT_COMPONENT(world, Score, .fields = {WEFT_FIELD(Score, steps, WEFT_U32)});
    weft_component unit = WEFT_COMPONENT(
        world, Unit,
        .fields = {WEFT_FIELD(Unit, serial, WEFT_U64), WEFT_FIELD(Unit, aim, WEFT_ENTITY),
                   WEFT_ENUM(Unit, role, WEFT_U8, roles), WEFT_FIELD(Unit, armed, WEFT_BOOL),
                   WEFT_FIELD(Unit, note, WEFT_CHAR)});
    weft_component marked = weft_component_add(world, &(weft_component_desc){MARKUP});
    weft_link knows =
        weft_link_add(world, &(weft_link_desc){"Knows", true, .size = sizeof(Knows),
                                               .fields = {WEFT_FIELD(Knows, trust, WEFT_I32)}});
    weft_channel ping = weft_channel_add(world, &(weft_channel_desc){"Ping"});
    weft_channel_add(world, &(weft_channel_desc){MARKUP});
    weft_system_add(world, &(weft_system_desc){
                               "move", {WEFT_WRITE(position), WEFT_READ(velocity)}, .each = move});
    weft_system_add(world, &(weft_system_desc){"tally " MARKUP,
                                               {WEFT_WRITE_SINGLETON(score), WEFT_POST(ping),
                                                WEFT_READ_LOOKUP(position)},
                                               .once = tally});

    weft_entity fleet = weft_create(world, NULL, 0);
    weft_entity scout =
        WEFT_CREATE(world, {position, &(Position){0, 0}}, {velocity, &(Velocity){{2, 0}}},
                    {unit, &(Unit){UINT64_MAX, fleet, 3, false, MARKUP}},
                    {path, (Path[]){{4}, {5}}, 2 * sizeof(Path)});
    weft_entity other = WEFT_CREATE(world, {position, &(Position){100, 100}}, {marked});
    weft_name_set(world, fleet, "fleet");
    weft_name_set(world, scout, "scout");
    weft_name_set(world, other, MARKUP);
    weft_set_parent(world, scout, fleet);
    weft_set_parent(world, other, fleet);
    weft_set_link(world, scout, knows, other, &(Knows){7}, 0);
    for (uint32_t i = 0; i < crowd; i++) WEFT_CREATE(world, {position, &(Position){(float)i, 50}});
}

static const char *greet(weft_world *world, const char *const *words, uint32_t count,
                         const weft_writer *out, void *user) {
    (void)world, (void)user;
    if (count != 1) return "name one guest";
    out->write("hello, ", strlen("hello, "), out->user);
    out->write(words[0], strlen(words[0]), out->user);
    out->write("\n", 1, out->user);
    return NULL;
}

static void count_error(weft_status status, const char *message, void *errors) {
    fprintf(stderr, "%s (%s)\n", message, weft_status_name(status));
    ++*(int *)errors;
}

static bool replays(weft_world *world, const weft_blob *journal) {
    uint64_t hash = weft_world_hash(world);
    return weft_record_stop(world) == WEFT_OK &&
           weft_replay_start(world, &(weft_load_desc){.data = journal->data, .size = journal->size},
                             NULL) == WEFT_OK &&
           weft_replay_step(world, UINT64_MAX, NULL) == WEFT_OK && weft_world_hash(world) == hash;
}

int main(int argc, char **argv) {
    static const weft_console_command command = {"greet", "greet NAME", "say hello", greet};
    const char *option = argc > 1 ? argv[1] : "";
    int errors = 0;
    weft_world *world =
        weft_world_create(&(weft_world_desc){.threads = 1, .logger = {count_error, &errors}});
    populate(world, argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 101);
    weft_blob journal = {0};
    weft_record_start(world, &(weft_record_desc){.to = {.blob = &journal}});
    if (strcmp(option, "--profiled") == 0) weft_profile_start(world, NULL);
    bool deaf = strcmp(option, "--deaf") == 0;
    weft_inspector *inspector =
        weft_inspector_create(world, &(weft_inspector_desc){
                                         .title = MARKUP,
                                         .read_only = strcmp(option, "--read-only") == 0,
                                         .timeout_ms = deaf ? 500 : 0,
                                         .commands = &command,
                                         .command_count = 1,
                                     });
    if (!inspector) return 1;
    weft_inspector_pause(inspector, true);
    printf("%s\n", weft_inspector_inspect(inspector).url);
    fflush(stdout);

    // The end of stdin ends it too, so that it never outlives its test.
    struct pollfd input = {0, POLLIN};
    while (!weft_inspector_inspect(inspector).quit && poll(&input, 1, 2) == 0)
        if (!deaf && weft_inspector_serve(inspector)) weft_step(world, 1.0F / 60);
    weft_inspector_destroy(inspector);
    bool same = replays(world, &journal);
    weft_blob_free(&journal);
    weft_world_destroy(world);
    return !same || errors > 0;
}
