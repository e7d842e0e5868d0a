// Finding the valid name that is nearest to a misspelt one.
#include "json.h"

#include <ctype.h>

// These keep a message quick in a scene with a million names.
enum { COMPARED_BYTES = 40, COMPARED_NAMES = 1 << 16 };

static bool alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static uint32_t least(size_t a, size_t b) {
    return (uint32_t)(a < b ? a : b);
}

// The fewest letters to add, drop, change or swap with a neighbour. Three rows of the table
// suffice.
static uint32_t edits(const char *from, uint32_t from_size, const char *to, uint32_t to_size) {
    uint32_t rows[3][COMPARED_BYTES + 1];
    for (uint32_t i = 0; i <= from_size; i++) {
        uint32_t *row = rows[i % 3];
        const uint32_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (uint32_t k = 0; k <= to_size; k++) {
            row[k] = i + k;
            if (i == 0 || k == 0) continue;
            row[k] = least(above[k - 1] + !alike(from[i - 1], to[k - 1]),
                           least(above[k], row[k - 1]) + 1);
            if (i >= 2 && k >= 2 && alike(from[i - 2], to[k - 1]) && alike(from[i - 1], to[k - 2]))
                row[k] = least(row[k], two_above[k - 2] + 1);
        }
    }
    return rows[from_size % 3][to_size];
}

void ws_consider(ws_nearest *nearest, const char *name, size_t size) {
    // No path can hold a zero byte.
    if (size == 0 || memchr(name, 0, size) || nearest->compared++ >= COMPARED_NAMES) return;
    uint32_t word_size = (uint32_t)strnlen(nearest->word, COMPARED_BYTES);
    uint32_t distance = edits(nearest->word, word_size, name, least(size, COMPARED_BYTES));
    // "Pos" is nearer to "Position" than to "Bot".
    if (word_size >= 3 && size > word_size && edits(nearest->word, word_size, name, word_size) == 0)
        distance = least(distance, 1);
    if (nearest->name && distance >= nearest->distance) return;
    nearest->name = name;
    nearest->size = (uint32_t)size;
    nearest->distance = distance;
}

bool ws_unknown(ws_job *job, ws_json at, const char *owner, const char *what,
                const ws_nearest *nearest) {
    if (!nearest->name)
        return ws_mistake(job, at, WEFT_ERROR_MISSING, "%s has no %s \"%.255s\", nor any other",
                          owner, what, nearest->word);
    bool close = 2 * nearest->distance <= nearest->size;
    return ws_mistake(job, at, WEFT_ERROR_MISSING, "%s has no %s \"%.255s\"; %s \"%.*s\"%s", owner,
                      what, nearest->word, close ? "did you mean" : "the nearest is",
                      (int)nearest->size, nearest->name, close ? "?" : "");
}
