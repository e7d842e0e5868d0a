// The map: up to three numbers for each of a sample of the entities.
//
// An entity is in the sample by a hash of its index, so the same ones stay from step to step
// however rows move. The columns go as base64, and the reply is written by hand, since
// Jansson takes longer to check so much text than it takes to make.
#include "inspector.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/entity.h>
#include <weft/query.h>
#include <weft/world.h>

enum { DEFAULT_POINTS = 20000, MOST_POINTS = 200000 };
enum { FRAME_BYTES = 256, POINT_BYTES = 27 }; // of the reply; a point's 20 bytes take 4/3 as many
enum { GATHERED_BYTES = 1 << 16 };            // at a time, so that they stay in cache

/// Returns how many it stored in `out`.
static uint32_t pick(weft_world *world, weft_query query, uint32_t total, uint32_t limit,
                     weft_entity also, weft_entity *out) {
    static const uint32_t golden = 2654435769U; // spreads any run of indices evenly over 2^32
    // A little under the limit, which would otherwise cut off the last rows.
    double share = total <= limit ? 1 : 0.98 * limit / total;
    uint32_t count = 0, highest = (uint32_t)(share * UINT32_MAX);
    for (weft_iter it = weft_query_iter(world, query); count < limit && weft_iter_next(&it);) {
        for (uint32_t row = 0; row < it.batch.count && count < limit; row++) {
            out[count] = it.batch.entities[row];
            count += (uint32_t)out[count].id * golden <= highest || out[count].id == also.id;
        }
    }
    return count;
}

static void put_text(wi_text *out, const char *text) {
    size_t size = strlen(text);
    assert(size <= out->capacity - out->size);
    memcpy(out->data + out->size, text, size);
    out->size += size;
}

/// In quotes.
static void put_base64(wi_text *out, const void *data, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    put_text(out, "\"");
    char *at = out->data + out->size;
    for (size_t i = 0; i < size; i += 3, at += 4) {
        unsigned char bytes[3] = {0};
        memcpy(bytes, (const char *)data + i, size - i < 3 ? size - i : 3);
        uint32_t bits = (uint32_t)(bytes[0] << 16 | bytes[1] << 8 | bytes[2]);
        for (int k = 0; k < 4; k++) at[k] = digits[bits >> (18 - 6 * k) & 63];
    }
    size_t padding = (3 - size % 3) % 3;
    memset(at - padding, '=', padding);
    out->size = (size_t)(at - out->data);
    put_text(out, "\"");
}

typedef struct sample {
    weft_entity *entities; // this and the next have room for one more than the limit
    float *numbers;
    uint32_t count;
} sample;

/// As floats, with a NaN for an entity that lacks the component. False if memory ran out.
static bool put_column(wi_text *out, const char *key, const weft_world *world,
                       const wi_number *number, const sample *of) {
    put_text(out, key);
    if (!number->component.id) {
        put_text(out, "null");
        return true;
    }
    uint32_t block = (uint32_t)WI_MAX(GATHERED_BYTES / number->size, 1);
    char *values = malloc(block * number->size);
    if (!values) return false;
    for (uint32_t first = 0; first < of->count; first += block) {
        const weft_entity *entities = of->entities + first;
        uint32_t rows = WI_MIN(block, of->count - first);
        bool all = weft_gather(world, entities, rows, number->component, values, 0) == rows;
        for (uint32_t i = 0; i < rows; i++)
            of->numbers[first + i] = all || weft_has(world, entities[i], number->component)
                                         ? (float)wi_number_in(number, values + i * number->size)
                                         : NAN;
    }
    free(values);
    put_base64(out, of->numbers, of->count * sizeof *of->numbers);
    return true;
}

json_t *wi_get_map(weft_inspector *inspector, wi_call *call) {
    weft_world *world = inspector->world;
    wi_number x, y, colour = {0};
    weft_entity also = WEFT_NO_ENTITY;
    uint64_t limit = DEFAULT_POINTS;
    if (!wi_arg_number(world, call, "x", &x) || !wi_arg_number(world, call, "y", &y) ||
        (wi_arg_text(call, "colour") && !wi_arg_number(world, call, "colour", &colour)) ||
        !wi_arg_entity(call, "with", &also) || !wi_arg_whole(call, "limit", 1, MOST_POINTS, &limit))
        return NULL;
    weft_query_desc both = {.terms = {WEFT_WITH(x.component)}};
    if (y.component.id != x.component.id) both.terms[1] = WEFT_WITH(y.component);
    sample of = {malloc(limit * sizeof *of.entities), malloc(limit * sizeof *of.numbers)};
    wi_text *out = &call->encoded;
    out->capacity = FRAME_BYTES + limit * POINT_BYTES;
    out->data = malloc(out->capacity);
    weft_query query =
        of.entities && of.numbers && out->data ? weft_query_create(world, &both) : (weft_query){0};
    call->out_of_memory = true;
    if (query.id) {
        uint32_t total = weft_query_count(world, query);
        of.count = pick(world, query, total, (uint32_t)limit, also, of.entities);
        weft_query_destroy(world, query);
        out->size =
            (size_t)snprintf(out->data, out->capacity,
                             "{\"step\":%" PRIu64 ",\"total\":%u,\"count\":%u,\"entities\":",
                             weft_world_inspect(world).step, total, of.count);
        put_base64(out, of.entities, of.count * sizeof *of.entities);
        call->out_of_memory = !put_column(out, ",\"x\":", world, &x, &of) ||
                              !put_column(out, ",\"y\":", world, &y, &of) ||
                              !put_column(out, ",\"colour\":", world, &colour, &of);
        put_text(out, "}");
    }
    free(of.entities);
    free(of.numbers);
    return NULL;
}
