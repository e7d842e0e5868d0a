// What parallel playback must keep of the serial kind. tests/stress/playback.c does so at random.
#include "schedule/modes.h"

#include <weft/snapshot.h>

enum { CHUNK = WEFT_CHUNK_ROWS, ROWS = 2 * CHUNK + 10 };

static weft_entity rows[ROWS];

MODE_TEST(parallel_playback, a_death_and_a_birth_mark_the_gaps_chunk_and_the_last_one) {
    _Atomic uint32_t seen = 0;
    spawn_numbered(rows, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position))}, .each = count_rows, .user = (void *)&seen);
    STEP();
    seen = 0;
    OK(weft_defer_destroy(weft_world_commands(world), rows[5]));
    WEFT_DEFER_CREATE(weft_world_commands(world), {position});
    STEP();
    CHECK(seen == CHUNK + 10);
}

MODE_TEST(parallel_playback, a_row_that_leaves_and_comes_back_goes_last_and_keeps_its_values) {
    spawn_numbered(rows, 3, (weft_value){0});
    OK(weft_defer_add(weft_world_commands(world), rows[0], health));
    OK(weft_defer_remove(weft_world_commands(world), rows[0], health));
    OK(weft_flush(world));
    weft_iter it = weft_query_iter(world, QUERY(WEFT_READ(position)));
    CHECK(weft_iter_next(&it) && it.batch.count == 3);
    const Position *p = WEFT_CONST_COLUMN(&it.batch, Position, 0);
    CHECK(p[0].x == 2 && p[1].x == 1 && p[2].x == 0 && it.batch.entities[2].id == rows[0].id);
}

MODE_TEST(parallel_playback, a_handle_from_before_a_restore_names_the_entity_that_is_made_again) {
    weft_snapshot empty = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, empty));
    weft_entity kept = WEFT_CREATE(world, {position});
    OK(weft_snapshot_restore(world, empty));
    weft_commands *commands = weft_world_commands(world);
    OK(weft_defer_add(commands, kept, frozen));
    WEFT_DEFER_CREATE(commands, {position});
    OK(weft_defer_add(commands, kept, health));
    OK(weft_flush(world));
    CHECK(weft_has(world, kept, health) && !weft_has(world, kept, frozen));
    CHECK(weft_world_inspect(world).skipped_commands == 1);
}
