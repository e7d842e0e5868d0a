// The schedule in words, and as Graphviz reads it.
#include "profile/fixture.h"

#include <criterion/redirect.h>

TestSuite(explain, .init = open_alone, .fini = close_world, .timeout = 120);

static void add_flock(void) {
    SYSTEM("input", .once = work, .phase = WEFT_PHASE_FIXED, .every = 2);
    SYSTEM("cells", {WEFT_READ(position), WEFT_WRITE_SINGLETON(grid)}, .once = work);
    SYSTEM("steer", {WEFT_READ_SINGLETON(grid), WEFT_WRITE(velocity)}, .each = work);
    SYSTEM("move", {WEFT_READ(velocity), WEFT_WRITE(position)}, .each = work);
    weft_system sound = SYSTEM("sound", .once = work, .on_stepping_thread = true);
    SYSTEM("music", .once = work, .after = {sound});
    SYSTEM("debug", .once = work, .disabled = true);
    SYSTEM("spawn", .exclusive = work);
    SYSTEM("count", {WEFT_READ(position)}, .each = work, .batch_rows = 64);
}

static const char *graphviz(const char *command) {
    int status = test_filter(command, report(WEFT_REPORT_DOT), &text);
    if (status == 127) cr_skip_test("Graphviz is not installed");
    cr_assert_eq(status, 0);
    return test_text_take(&text);
}

Test(explain, the_text_gives_the_order_the_overlaps_and_the_reasons) {
    add_flock();
    cr_assert_str_eq(report(WEFT_REPORT_SCHEDULE),
                     "phase fixed, once for each tick\n"
                     "  order: input\n"
                     "  stage 1: input (once, every 2 ticks)\n"
                     "    overlaps no other stage\n"
                     "  then commands and posts take effect\n"
                     "phase update\n"
                     "  order: cells, steer, move, sound, music, spawn, count\n"
                     "  disabled: debug\n"
                     "  stage 1: cells (once)\n"
                     "    may overlap sound, music\n"
                     "  stage 2: steer (per batch), move (per batch) run batch by batch together\n"
                     "    steer waits for cells: it reads Grid, which cells writes\n"
                     "    move follows steer in each batch: it reads Velocity, which steer writes\n"
                     "    move waits for cells: it writes Position, which cells reads\n"
                     "    may overlap sound, music\n"
                     "  stage 3: sound (once, on the stepping thread)\n"
                     "    may overlap cells, steer, move\n"
                     "  stage 4: music (once)\n"
                     "    music waits for sound: before or after asks for it\n"
                     "    may overlap cells, steer, move\n"
                     "  stage 5: spawn (exclusive)\n"
                     "    spawn waits for all before it: it is exclusive\n"
                     "  stage 6: count (per batch)\n"
                     "    count waits for spawn, which is exclusive\n"
                     "    count waits for move: it reads Position, which move writes\n"
                     "    overlaps no other stage\n"
                     "  then commands and posts take effect\n");
}

Test(explain, with_no_writer_a_report_goes_to_stdout) {
    add_flock();
    cr_redirect_stdout();
    OK(weft_profile_write(world, WEFT_REPORT_SCHEDULE, NULL));
    cr_assert_stdout_eq_str(report(WEFT_REPORT_SCHEDULE));
}

Test(explain, every_kind_of_access_has_its_words) {
    static int cache;
    SYSTEM("a", {WEFT_WRITE(position), WEFT_WRITE_MEMORY(&cache)}, .once = work);
    SYSTEM("b", {WEFT_READ_LOOKUP(position), WEFT_REDUCE(grid, (weft_fold_fn *)1)}, .once = work);
    SYSTEM("c", {WEFT_WITH(position), WEFT_READ_SINGLETON(grid)}, .once = work);
    SYSTEM("d", {WEFT_READ_MEMORY(&cache)}, .once = work);
    const char *words = report(WEFT_REPORT_SCHEDULE);
    HAS(words, "b waits for a: it looks up Position, which a writes\n");
    HAS(words, "c waits for a: it filters on Position, which a writes\n");
    HAS(words, "c waits for b: it reads Grid, which b reduces into\n");
    HAS(words, "d waits for a: it reads &cache, which a writes\n");
}

Test(explain, a_long_list_of_overlaps_is_cut_short) {
    for (int i = 0; i < 10; i++) SYSTEM((char[]){(char)('a' + i), 0}, .once = work);
    const char *words = report(WEFT_REPORT_SCHEDULE);
    HAS(words, "a (once)\n    may overlap b, c, d, e, f, g, h, i and others\n");
}

Test(explain, graphviz_finds_each_edge_with_its_reason) {
    add_flock();
    cr_assert_str_eq(
        graphviz(
            "edges=$(dot | gvpr 'E { printf(\"%s>%s: %s\\n\", substr(tail.label, 0, 5), "
            "substr(head.label, 0, 5), label) }') && printf '%s\\n' \"$edges\" | LC_ALL=C sort"),
        "cells>move\\: it writes Position,\\nwhich cells reads\n"
        "cells>steer: it reads Grid,\\nwhich cells writes\n"
        "comma>cells: \n"
        "comma>sound: \n"
        "count>comma: \n"
        "input>comma: \n"
        "move\\>count: it reads Position,\\nwhich move writes\n"
        "move\\>spawn: exclusive\n"
        "music>spawn: exclusive\n"
        "sound>music: before or after asks for it\n"
        "spawn>count: exclusive\n"
        "steer>move\\: it reads Velocity,\\nwhich steer writes\n");
}

Test(explain, names_stay_text) {
    weft_phase phase = weft_phase_add(world, &(weft_phase_desc){HOSTILE});
    weft_component odd = weft_component_add(world, &(weft_component_desc){HOSTILE, 4});
    SYSTEM(HOSTILE, {WEFT_WRITE(odd)}, .once = work, .phase = phase);
    SYSTEM("b", {WEFT_READ(odd)}, .once = work, .phase = phase);
    const char *words = report(WEFT_REPORT_SCHEDULE);
    HAS(words, "  order: \"a\\\"b\\\\N <i>&lt;{|}%s\\x0a\\x09\xC3\xA9\\xff\\\\\", b\n");
#define IN_SVG "a&quot;b\\N &lt;i&gt;&amp;lt;{|}%s\\x0a\\x09\xC3\xA9\\xff\\"
    const char *svg = graphviz("dot -Tsvg 2>&1");
    cr_assert_null(strstr(svg, "Warning"), "%s", svg);
    HAS(svg, ">phase " IN_SVG "</text>");
    HAS(svg, ">" IN_SVG "</text>");
    HAS(svg, ">it reads " IN_SVG ",</text>");
    HAS(svg, ">which " IN_SVG " writes</text>");
}

Test(explain, a_world_with_no_systems_has_reports_too) {
    cr_assert_str_eq(report(WEFT_REPORT_SCHEDULE), "no systems\n");
    const char *plain = graphviz("dot -Tplain");
    cr_assert_str_eq(plain, "graph 1 0 0\nstop\n");
}
