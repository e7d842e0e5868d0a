// The console's commands for links.
#include "console/fixture.h"

#include <weft/link.h>

TestSuite(links, .init = open_console, .fini = close_console, .timeout = 120);

typedef struct {
    int32_t trust, years;
} Friendship;

static void add_kind(void) {
    weft_link_add(world, &(weft_link_desc){"Knows", true, .size = sizeof(Friendship),
                                           .fields = {WEFT_FIELD(Friendship, trust, WEFT_I32),
                                                      WEFT_FIELD(Friendship, years, WEFT_I32)}});
}

Test(links, are_made_shown_both_ways_and_ended) {
    ANSWERS("links", "no links\n");
    add_kind();
    ask("link 0 Knows 1 trust=3");
    ask("link 0 knows 1 years=2");
    ANSWERS("links 0 Knows", "  Knows -> 1:1 trust=3 years=2\n");
    MENTIONS("show 1", "  Knows <- 0:1\n");
    MENTIONS("links", "(to many, drop; 1 links");
    REFUSED(weft_console_run(console, "link 0 Know 1"), WEFT_ERROR_MISSING,
            "did you mean \"Knows\"");
    ask("unlink 0 Knows");
    ANSWERS("links 1 Knows", "");
}

Test(links, changes_are_replayed_from_a_journal) {
    add_kind();
    weft_blob journal = {0};
    OK(weft_record_start(world, &(weft_record_desc){.to = {.blob = &journal}}));
    ask("link 0 Knows 1 trust=3");
    ask("link 1 Knows 0");
    ask("unlink 1 Knows 0");
    ask("step");
    OK(weft_record_stop(world));
    ask("unlink 0 Knows");
    OK(weft_replay_start(world, &(weft_load_desc){.data = journal.data, .size = journal.size},
                         NULL));
    OK(weft_replay_step(world, 1, NULL));
    OK(weft_replay_stop(world));
    ANSWERS("links 0 Knows", "  Knows -> 1:1 trust=3 years=0\n");
    weft_blob_free(&journal);
}
