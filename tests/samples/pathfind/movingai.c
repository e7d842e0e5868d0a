// Maps and scenarios read the same however they were saved, and broken ones say where and why.
#include "pathfind/movingai.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(movingai, .timeout = 120);

#define HEADER "type octile\nheight 2\nwidth 4\nmap\n"
#define MAP HEADER ".GS@\nOTW.\n"
#define FIRST "0\tyard.map\t4\t2\t0\t0\t2\t0\t2\n"
#define SCENARIOS "version 1\n" FIRST "1\tyard.map\t4\t2\t1\t0\t3\t1\t2.41421356\n"

static char bytes[1024];

static text open_text(const char *content) {
    size_t size = strlen(content);
    memcpy(bytes, content, size + 1);
    return text_open(bytes, size);
}

static text open_utf16(const char *content, bool big_endian) {
    size_t size = 0;
    for (int i = -1; i < 0 || content[i]; i++, size += 2) {
        bytes[size + big_endian] = i < 0 ? '\xff' : content[i];
        bytes[size + !big_endian] = i < 0 ? '\xfe' : 0;
    }
    return text_open(bytes, size);
}

static void expect_map(text in, size_t form) {
    terrain map;
    cr_assert(movingai_read_map(&in, &map), "form %zu: %s", form, in.error);
    cr_assert(map.width == 4 && map.height == 2);
    for (int i = 0; i < 8; i++)
        cr_assert_eq(terrain_free(&map, (Cell){i % 4, i / 4}), i < 3 || i == 7);
    terrain_release(&map);
}

static void expect_scenarios(text in, size_t form) {
    scenario_list list;
    cr_assert(movingai_read_scenarios(&in, &(terrain){4, 2}, &list), "form %zu: %s", form,
              in.error);
    cr_assert_eq(list.count, 2, "form %zu", form);
    const scenario *last = &list.items[1];
    cr_assert(cell_equal(last->start, (Cell){1, 0}) && cell_equal(last->goal, (Cell){3, 1}));
    cr_assert(list.items[0].published == 2 && last->published == 2.41421356);
    free(list.items);
}

Test(movingai, a_map_reads_the_same_however_it_was_saved) {
    const char *const forms[] = {
        MAP,
        "\xef\xbb\xbf" MAP,
        HEADER ".GS@\nOTW.",
        "type octile\r\nheight 2\r\nwidth 4\r\nmap\r\n.GS@\r\nOTW.\r\n\r\n\x1a",
        "type octile\rheight 2\rwidth 4\rmap\r.GS@\rOTW.\r",
        "# mine\nType\tOctile\nwidth  4 cells\nHEIGHT 2\n\nmap\n  .GS@ \t\nOTW. last\n",
        MAP "\nThe end. Drawn in 2011.\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) expect_map(open_text(forms[i]), i);
    for (int big_endian = 0; big_endian < 2; big_endian++)
        expect_map(open_utf16(MAP, big_endian), 16);
}

Test(movingai, scenarios_read_the_same_however_they_were_saved) {
    const char *const forms[] = {
        SCENARIOS,
        "\xef\xbb\xbfversion 1.0\r\n0 yard.map 4 2 0 0 2 0 2.00\r\n1  yard.map 4 2 1 0 3 1 "
        "2.41421356",
        "version 1\n" FIRST "\n# hard\n1\tmy maps/yard 2.map\t4\t2\t1\t0\t3\t1\t2.41421356 slow\n",
        "version 1\n0 yard 4 2 0 0 2 0 2\n1 yard 4 2 1 0 3 1 2.41421356\t\t\n",
        SCENARIOS "end of file\n",
        SCENARIOS "2 scenarios, made on 2011-04-01\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        expect_scenarios(open_text(forms[i]), i);
    expect_scenarios(open_utf16(SCENARIOS, false), 16);
}

typedef struct fault {
    const char *content;
    size_t line;
    const char *cause;
} fault;

static void expect_fault(const text *in, bool read, fault expected) {
    cr_assert(!read && in->line == expected.line && strstr(in->error, expected.cause),
              "expected line %zu: %s, but got line %zu: %s", expected.line, expected.cause,
              in->line, in->error);
}

Test(movingai, a_broken_map_gets_its_line_and_the_cause) {
    const fault faults[] = {
        {"", 1, "ends before the line \"map\""},
        {"\x89PNG\r\n", 1, "not \"?PNG\""},
        {SCENARIOS, 1, "a scenario file, not a map"},
        {"type hex\n", 1, "must be \"octile\", not \"hex\""},
        {"type octile\nheight -2\n", 2, "height must be a whole number from 1 to 32768"},
        {"type octile\nheight 2\nwidth 99999999999\n", 3, "width must be"},
        {"type octile\r\nheight 2\r\n\r\nmap\r\n", 4, "gives no width"},
        {"height 32768\nwidth 32768\nmap\n", 3, "ends after 0 of 32768 rows"},
        {HEADER "....\n", 5, "ends after 1 of 2 rows"},
        {HEADER "....\n...\n", 6, "3 cells, but the width is 4"},
        {HEADER ".....\n....\n", 5, "5 cells, but the width is 4"},
        {HEADER "....\n..x.\n", 6, "column 3 holds \"x\""},
        {MAP "....\n", 7, "more rows than its height of 2"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        text in = open_text(faults[i].content);
        expect_fault(&in, movingai_read_map(&in, &(terrain){0}), faults[i]);
    }
}

Test(movingai, a_broken_scenario_gets_its_line_and_the_cause) {
    const fault faults[] = {
        {"", 1, "ends before the line \"version 1\""},
        {MAP, 1, "a map, not a scenario file"},
        {FIRST, 1, "expected \"version 1\""},
        {"version 2\n", 1, "must be 1, not \"2\""},
        {"version 1\n0,yard.map,4,2,0,0,2,0,2\n", 2, "split by tabs or spaces"},
        {SCENARIOS "x yard.map 4 2 0 0 2 0 2\n", 4, "bucket must be"},
        {SCENARIOS "2 ya", 4, "ends before the width"},
        {SCENARIOS "2 yard.map 4 2 0 0 2 0\n", 4, "ends before the length"},
        {SCENARIOS "2 yard.map 8 2 0 0 2 0 2\n", 4, "a map of 8 x 2, but this one is 4 x 2"},
        {SCENARIOS "2 yard.map 4 2 0 0 4 0 2\n", 4, "goal x must be a whole number from 0 to 3"},
        {SCENARIOS "2 yard.map 4 2 0 0.5 2 0 2\n", 4, "start y must be"},
        {SCENARIOS "2 yard.map 4 2 0 0 2 0 2,5\n", 4, "such as 12.5, not \"2,5\""},
        {SCENARIOS "2 yard.map 4 2 0 0 2 0 nan\n", 4, "length must be a number"},
        {SCENARIOS "oops\n" FIRST, 4, "this is no scenario"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        text in = open_text(faults[i].content);
        expect_fault(&in, movingai_read_scenarios(&in, &(terrain){4, 2}, &(scenario_list){0}),
                     faults[i]);
    }
}
