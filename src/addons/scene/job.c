// A job's failures, memory and maps.
#include "job.h"

#include <stdarg.h>
#include <stdio.h>

enum { BLOCK_ALIGN = 16, FIRST_BLOCK = 1 << 10, LARGEST_SHARED_BLOCK = 1 << 20 };

typedef struct ws_block {
    struct ws_block *older;
    size_t size, used; // both with this header
} ws_block;

bool ws_job_begin(ws_job *job, const weft_world *world, const char *call) {
    *job = (ws_job){(weft_world *)world, .logger = weft_logger_default(), .source = call};
    if (!world) return ws_fail(job, WEFT_ERROR_ARGUMENT, "the world is NULL");
    weft_world_info info = weft_world_inspect(world);
    job->allocator = info.allocator;
    job->logger = info.logger;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return ws_no_memory(job);
    job->host_locale = uselocale(plain);
    fegetenv(&job->host_floats);
    fesetenv(FE_DFL_ENV);
    return true;
}

void ws_job_release_host(ws_job *job) {
    if (!job->host_locale) return;
    fesetenv(&job->host_floats);
    freelocale(uselocale(job->host_locale));
    job->host_locale = (locale_t)0;
}

weft_status ws_job_end(ws_job *job) {
    ws_job_release_host(job);
    json_decref(job->root);
    for (ws_block *block = job->blocks, *older; block; block = older) {
        older = block->older;
        job->allocator.release(block, block->size, BLOCK_ALIGN, job->allocator.user);
    }
    return job->status;
}

bool ws_fail(ws_job *job, weft_status status, const char *format, ...) {
    if (job->status != WEFT_OK) return false;
    job->status = status;
    char message[2 * WS_MESSAGE_SIZE];
    // A cause that starts with a colon goes on with a line number.
    int used =
        snprintf(message, WS_MESSAGE_SIZE, "%.1000s%s", job->source, *format == ':' ? "" : ": ");
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + used, sizeof message - (size_t)used, format, arguments);
    va_end(arguments);
    // The scene's own text is in it, and must neither break the line nor command a terminal.
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7F) *c = '?';
    job->logger.write(status, message, job->logger.user);
    return false;
}

bool ws_no_memory(ws_job *job) {
    ws_fail(job, WEFT_ERROR_MEMORY, "out of memory");
    return false;
}

bool ws_check(ws_job *job, weft_status status) {
    if (job->status == WEFT_OK) job->status = status;
    return status == WEFT_OK;
}

void *ws_allocate(ws_job *job, size_t size, size_t align) {
    ws_block *block = job->blocks;
    if (!block || size + align > block->size - block->used) {
        size_t usual = block ? 2 * block->size : FIRST_BLOCK, needed = sizeof *block + size + align;
        if (usual > LARGEST_SHARED_BLOCK) usual = LARGEST_SHARED_BLOCK;
        if (needed < usual) needed = usual;
        block = job->allocator.allocate(needed, BLOCK_ALIGN, job->allocator.user);
        if (!block) {
            ws_no_memory(job);
            return NULL;
        }
        *block = (ws_block){job->blocks, needed, sizeof *block};
        job->blocks = block;
    }
    block->used += -((uintptr_t)block + block->used) & (align - 1);
    char *memory = (char *)block + block->used;
    block->used += size;
    return memset(memory, 0, size);
}

void *ws_append(ws_job *job, ws_bytes *bytes, const void *data, size_t size) {
    if (job->status != WEFT_OK) return NULL;
    if (!bytes->data || size > bytes->capacity - bytes->size) {
        ws_bytes grown = {NULL, bytes->size, bytes->size * 2 + size + FIRST_BLOCK};
        grown.data = job->allocator.allocate(grown.capacity, BLOCK_ALIGN, job->allocator.user);
        if (!grown.data) {
            ws_no_memory(job);
            return NULL;
        }
        if (bytes->data) memcpy(grown.data, bytes->data, bytes->size);
        ws_bytes_free(job, bytes);
        *bytes = grown;
    }
    char *added = bytes->data + bytes->size;
    bytes->size += size;
    return data ? memcpy(added, data, size) : added;
}

void ws_bytes_free(const ws_job *job, ws_bytes *bytes) {
    if (bytes->data)
        job->allocator.release(bytes->data, bytes->capacity, BLOCK_ALIGN, job->allocator.user);
    *bytes = (ws_bytes){0};
}

// Jansson's objects serve as hash tables. They are never iterated, so their seed does not show.

typedef struct map_key {
    uint64_t scope;
    char bytes[WEFT_MAX_NAME];
} map_key;

static size_t make_key(map_key *out, uint64_t scope, const void *key, size_t size) {
    assert(size <= sizeof out->bytes);
    out->scope = scope;
    if (size > 0) memcpy(out->bytes, key, size);
    return sizeof scope + size;
}

void *ws_map_get(const ws_map *map, uint64_t scope, const void *key, size_t size) {
    map_key whole;
    size = make_key(&whole, scope, key, size);
    return (void *)(intptr_t)json_integer_value(json_object_getn(map->table, (char *)&whole, size));
}

bool ws_map_put(ws_job *job, ws_map *map, uint64_t scope, const void *key, size_t size,
                void *value) {
    map_key whole;
    size = make_key(&whole, scope, key, size);
    if (!map->table) map->table = json_object();
    json_t *address = json_integer((intptr_t)value);
    return json_object_setn_new_nocheck(map->table, (char *)&whole, size, address) == 0 ||
           ws_no_memory(job);
}

void ws_map_free(ws_map *map) {
    json_decref(map->table);
    map->table = NULL;
}
