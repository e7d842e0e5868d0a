// The two formats: a .map is a header and rows of cells, and a .scen has one search on each line.
#include "movingai.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_ground(char c) {
    return c == '.' || c == 'G' || c == 'S';
}

static bool is_water(char c) {
    return c == 'W';
}

static bool is_cell(char c) {
    return is_ground(c) || is_water(c) || c == '@' || c == 'O' || c == 'T';
}

/// How many characters at the start of the line are cells.
static size_t count_cells(slice line) {
    size_t count = 0;
    while (count < line.size && is_cell(line.data[count])) count++;
    return count;
}

static bool read_header_line(text *in, slice key, slice value, Cell *size) {
    if (slice_is(key, "height"))
        return text_whole(in, value, "height", 1, TERRAIN_MAX_SIDE, &size->y);
    if (slice_is(key, "width"))
        return text_whole(in, value, "width", 1, TERRAIN_MAX_SIDE, &size->x);
    if (slice_is(key, "type"))
        return slice_is(value, "octile") ||
               text_fail(in, "the type must be \"octile\", not \"%.*s\"", SLICE_SHOWN(value));
    if (slice_is(key, "version")) return text_fail(in, "this is a scenario file, not a map");
    return text_fail(in, "expected \"type\", \"height\", \"width\" or \"map\", not \"%.*s\"",
                     SLICE_SHOWN(key));
}

static bool read_header(text *in, Cell *size) {
    for (slice line; text_line(in, &line);) {
        slice key = slice_word(&line);
        if (slice_is(key, "map"))
            return (size->x && size->y) ||
                   text_fail(in, "the header gives no %s", size->y ? "width" : "height");
        if (!read_header_line(in, key, slice_word(&line), size)) return false;
    }
    return text_fail(in, "the file ends before the line \"map\"");
}

static bool check_rows(text *in, Cell size) {
    slice line;
    for (int32_t y = 0; y < size.y; y++) {
        if (!text_line(in, &line))
            return text_fail(in, "the file ends after %d of %d rows", y, size.y);
        slice row = slice_word(&line);
        size_t cells = count_cells(row);
        if (cells < row.size)
            return text_fail(in, "column %zu holds \"%c\", which is none of the cells .GS@OTW",
                             cells + 1, row.data[cells]);
        if (cells != (size_t)size.x)
            return text_fail(in, "the row has %zu cells, but the width is %d", cells, size.x);
    }
    // Any text may follow, but one more row means that the header is wrong.
    if (text_line(in, &line) && line.size == (size_t)size.x && count_cells(line) == line.size)
        return text_fail(in, "the map has more rows than its height of %d", size.y);
    return true;
}

static bool read_cells(text *in, bool (*is_free)(char), terrain *out) {
    *out = (terrain){0};
    Cell size = {0};
    if (!read_header(in, &size)) return false;
    // Checking first means that a header alone cannot claim much memory.
    text rows = *in;
    if (!check_rows(in, size)) return false;
    if (!terrain_init(out, size.x, size.y)) return text_fail(in, "out of memory");
    slice row;
    for (int32_t y = 0; y < size.y && text_line(&rows, &row); y++)
        for (int32_t x = 0; x < size.x; x++) terrain_fill(out, y, x, x + 1, is_free(row.data[x]));
    terrain_transpose(out, 0, size.x);
    return true;
}

bool movingai_read_map(text *in, terrain *out) {
    return read_cells(in, is_ground, out);
}

bool movingai_read_water(text *in, terrain *out) {
    return read_cells(in, is_water, out);
}

static bool read_version(text *in) {
    slice line;
    if (!text_line(in, &line)) return text_fail(in, "the file ends before the line \"version 1\"");
    slice key = slice_word(&line), value = slice_word(&line);
    double version;
    if (slice_is(key, "type")) return text_fail(in, "this is a map, not a scenario file");
    if (!slice_is(key, "version"))
        return text_fail(in, "expected \"version 1\", not \"%.*s\"", SLICE_SHOWN(key));
    return (slice_number(value, &version) && version == 1) ||
           text_fail(in, "the version must be 1, not \"%.*s\"", SLICE_SHOWN(value));
}

/// Tells a scenario, even a broken one, from the words that people add at the end of a file. One
/// that is cut short still has a bucket and the start of the map's name, as in the `last` one.
static bool is_scenario(slice line, slice last) {
    double value;
    bool numbered = slice_number(slice_word(&line), &value);
    slice name = slice_word(&line);
    slice_word(&last);
    slice last_name = slice_word(&last);
    if (numbered && (last_name.size == 0 || (name.size <= last_name.size &&
                                             !memcmp(name.data, last_name.data, name.size))))
        return true;
    int numbers = 0;
    for (slice word; (word = slice_word(&line)).size;) numbers += slice_number(word, &value);
    return numbers >= 5;
}

static bool holds_map_suffix(slice word) {
    for (size_t at = 0; at + 4 <= word.size; at++)
        if (memcmp(word.data + at, ".map", 4) == 0) return true;
    return false;
}

/// The name is one word, or all the words up to one that holds ".map".
static slice after_map_name(slice line) {
    slice rest = line;
    double value;
    for (int numbers = 0; rest.size && numbers < 4;) {
        slice word = slice_word(&rest);
        if (holds_map_suffix(word)) return rest;
        numbers = slice_number(word, &value) ? numbers + 1 : 0;
    }
    slice_word(&line);
    return line;
}

static bool read_scenario(text *in, slice line, const terrain *map, scenario *out) {
    int32_t bucket = 0, width = 0, height = 0;
    if (!text_whole(in, slice_word(&line), "bucket", 0, INT32_MAX, &bucket)) return false;
    slice rest = after_map_name(line), name = slice_trim((slice){line.data, line.size - rest.size});
    line = rest;
    if (!text_whole(in, slice_word(&line), "width", 1, TERRAIN_MAX_SIDE, &width) ||
        !text_whole(in, slice_word(&line), "height", 1, TERRAIN_MAX_SIDE, &height))
        return false;
    if (width != map->width || height != map->height)
        return text_fail(in, "the scenario is for a map of %d x %d, but this one is %d x %d", width,
                         height, map->width, map->height);
    *out = (scenario){.map_name = name, .line = in->line};
    if (!text_whole(in, slice_word(&line), "start x", 0, width - 1, &out->start.x) ||
        !text_whole(in, slice_word(&line), "start y", 0, height - 1, &out->start.y) ||
        !text_whole(in, slice_word(&line), "goal x", 0, width - 1, &out->goal.x) ||
        !text_whole(in, slice_word(&line), "goal y", 0, height - 1, &out->goal.y))
        return false;
    slice length = slice_word(&line);
    if (length.size == 0) return text_fail(in, "the line ends before the length");
    return slice_number(length, &out->published) ||
           text_fail(in, "the length must be a number such as 12.5, not \"%.*s\"",
                     SLICE_SHOWN(length));
}

/// Counts the scenarios, and stores them if `out` has room.
static bool read_lines(text *in, const terrain *map, scenario_list *out) {
    size_t stray_line = 0;
    out->count = 0;
    for (slice line, last = {""}; text_line(in, &line);) {
        if (!is_scenario(line, last)) {
            if (!stray_line) stray_line = in->line;
            continue;
        }
        if (stray_line) {
            in->line = stray_line;
            return text_fail(in, "this is no scenario, and more follow: start a comment with #");
        }
        scenario read;
        if (!read_scenario(in, line, map, &read)) return false;
        if (out->count == UINT32_MAX) return text_fail(in, "there are too many scenarios");
        if (out->items) out->items[out->count] = read;
        out->count++;
        last = line;
    }
    if (!stray_line || out->count) return true;
    in->line = stray_line;
    return text_fail(in, "expected a scenario: nine columns, split by tabs or spaces");
}

bool movingai_read_scenarios(text *in, const terrain *map, scenario_list *out) {
    *out = (scenario_list){0};
    if (!read_version(in)) return false;
    text again = *in;
    scenario_list list = {0};
    if (!read_lines(in, map, &list)) return false;
    if (list.count == 0) return true;
    out->items = calloc(list.count, sizeof *out->items);
    return out->items ? read_lines(&again, map, out) : text_fail(in, "out of memory");
}

static slice base_name(slice path) {
    slice name = path;
    for (size_t i = 0; i < path.size; i++)
        if (path.data[i] == '/' || path.data[i] == '\\')
            name = (slice){path.data + i + 1, path.size - i - 1};
    if (name.size > 4 && slice_is((slice){name.data + name.size - 4, 4}, ".map")) name.size -= 4;
    return name;
}

bool movingai_names_map(const scenario *s, const char *path) {
    slice named = base_name(s->map_name), given = base_name((slice){path, strlen(path)});
    return named.size == given.size && strncasecmp(named.data, given.data, named.size) == 0;
}
