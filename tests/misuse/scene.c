// The world that the tests of misuse start from.
#include "misuse/scene.h"

#include "support/validate.h"

#include <stdio.h>
#include <unistd.h>

handles good, stale, foreign;
weft_entity loner, provisional;
weft_world *other_world;
weft_commands *own_commands;
weft_console *console;
weft_blob blob;

static bool discard(const void *data, size_t size, void *user) {
    (void)data, (void)size, (void)user;
    return true;
}

const weft_writer nowhere = {discard};

void do_nothing(weft_batch *batch) {
    (void)batch;
}

void hear_nothing(weft_world *in, const weft_message *message, void *user) {
    (void)in, (void)message, (void)user;
}

void observe_nothing(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)in, (void)entity, (void)value, (void)user;
}

static handles make_handles(weft_world *in) {
    handles made = {.component = WEFT_COMPONENT(in, Position)};
    made.entity = WEFT_CREATE(in, {made.component});
    made.query = weft_query_create(in, &(weft_query_desc){{WEFT_WRITE(made.component)}});
    made.system = weft_system_add(in, &(weft_system_desc){.once = do_nothing});
    made.phase = weft_phase_add(in, &(weft_phase_desc){"extra"});
    made.channel = WEFT_CHANNEL(in, Health);
    made.listener = weft_listener_add(in, &(weft_listener_desc){.listen = hear_nothing});
    made.observer = weft_observer_add(in, &(weft_observer_desc){WEFT_DISABLED, observe_nothing});
    made.snapshot = weft_snapshot_create(in);
    made.link = weft_link_add(in, &(weft_link_desc){"Knows", true, .size = sizeof(Health)});
    weft_component_desc sides;
    OK(weft_component_inspect(world, team, &sides));
    made.index = weft_index_add(in, &(weft_index_desc){weft_component_add(in, &sides), "side"});
    return made;
}

static void make_stale_handles(void) {
    stale = make_handles(world);
    OK(weft_destroy(world, stale.entity));
    OK(weft_query_destroy(world, stale.query));
    OK(weft_system_remove(world, stale.system));
    OK(weft_listener_remove(world, stale.listener));
    OK(weft_observer_remove(world, stale.observer));
    OK(weft_snapshot_destroy(world, stale.snapshot));
    OK(weft_index_remove(world, stale.index));
    stale.component.id += 100;
    stale.phase.id += 100;
    stale.channel.id += 100;
    stale.link.id += 100;
}

void scene_open(void) {
    fixture_open();
    make_stale_handles();
    good = make_handles(world); // its entity takes the slot of the stale one
    const weft_component parts[] = {velocity, team, health, label, target};
    for (uint32_t i = 0; i < COUNT_OF(parts); i++) OK(weft_add(world, good.entity, parts[i]));
    OK(WEFT_SET(world, good.entity, path, &(Waypoint[INLINE_WAYPOINTS + 1]){{1}}));
    SPAWN(NULL, .count = 1, .parent = good.entity);
    own_commands = weft_world_commands(world);
    provisional = weft_defer_create(own_commands, NULL, 0);
    OK(weft_flush(world));
    loner = weft_create(world, NULL, 0);
    OK(weft_singleton_set(world, health, NULL, 0));
    console = weft_console_create(world, &(weft_console_desc){nowhere});

    weft_world_desc desc = fixture_desc();
    other_world = weft_world_create(&desc);
    // An entity's handle does not say whose it is, so this one has an index that `world` lacks.
    OK(weft_spawn(other_world, &(weft_spawn_desc){.count = 15}, NULL));
    foreign = make_handles(other_world);
    CHECK(messages.count == 0);
}

uint64_t sound_hash(void) {
    const char *broken = validate_world(world);
    if (broken) check_failed(__FILE__, __LINE__, broken);
    uint64_t hash = weft_world_hash(world);
    CHECK(hash != 0);
    return hash;
}

void scene_close(void) {
    if (world) sound_hash();
    weft_console_destroy(console);
    weft_world_destroy(other_world);
    weft_world_destroy(world);
    world = NULL;
    weft_blob_free(&blob);
    CHECK(messages.count == 0 && labels_alive == 0 && heap.live_blocks == 0);
}

static FILE *caught;
static int real_stderr;

void catch_stderr(void) {
    caught = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    CHECK(caught && dup2(fileno(caught), STDERR_FILENO) >= 0);
}

void release_stderr(void) {
    if (!caught) return;
    fflush(stderr);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    rewind(caught);
    weft_logger logger = test_log_logger(&messages);
    for (char line[512]; fgets(line, sizeof line, caught);)
        logger.write(WEFT_ERROR_ARGUMENT, line, logger.user);
    fclose(caught);
    caught = NULL;
}
