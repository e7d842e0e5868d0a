// What every call of the add-on works with: its first failure, its memory and its types.
//
// A function here that returns false or NULL has failed the job: it has logged one message and set
// the status.
#ifndef WS_JOB_H
#define WS_JOB_H

#include <assert.h>
#include <fenv.h>
#include <jansson.h>
#include <locale.h>
#include <string.h>
#include <weft/lattice.h>
#include <weft/link.h>
#include <weft/reflect.h>
#include <weft/scene.h>
#include <weft/weft.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { WS_VERSION = 1, WS_MESSAGE_SIZE = 1024 };

/// Bytes that grow. Zeroed is empty.
typedef struct ws_bytes {
    char *data;
    size_t size, capacity;
} ws_bytes;

typedef struct ws_job {
    weft_world *world;
    weft_allocator allocator;
    weft_logger logger;
    weft_status status;
    const char *source; // starts each message
    struct ws_block *blocks;

    // The JSON that is being read.
    const char *text;
    size_t size;
    json_t *root;

    // The host's, while the job has set its own.
    locale_t host_locale;
    fenv_t host_floats;
} ws_job;

/// Until ws_job_release_host, numbers are read and printed alike whatever the host has set. Call
/// ws_job_end even if this fails.
bool ws_job_begin(ws_job *job, const weft_world *world, const char *call);
/// Gives the thread its locale and its float settings back, as the host's callbacks need.
void ws_job_release_host(ws_job *job);
/// Frees what ws_allocate gave and the JSON, and returns the status.
weft_status ws_job_end(ws_job *job);

bool ws_fail(ws_job *job, weft_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool ws_no_memory(ws_job *job);
/// For the result of a call of the core, which has logged its own failure.
bool ws_check(ws_job *job, weft_status status);

/// Zeroed memory that lasts as long as the job.
void *ws_allocate(ws_job *job, size_t size, size_t align);
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define WS_NEW(job, type, count) ((type *)ws_allocate(job, (count) * sizeof(type), _Alignof(type)))

/// Adds `size` bytes at the end, copied from `data` unless that is NULL, and points at them.
void *ws_append(ws_job *job, ws_bytes *bytes, const void *data, size_t size);
void ws_bytes_free(const ws_job *job, ws_bytes *bytes);

/// Pointers by a scope and up to WEFT_MAX_NAME bytes. Zeroed is empty.
typedef struct ws_map {
    json_t *table;
} ws_map;

void *ws_map_get(const ws_map *map, uint64_t scope, const void *key, size_t size);
bool ws_map_put(ws_job *job, ws_map *map, uint64_t scope, const void *key, size_t size,
                void *value);
void ws_map_free(ws_map *map);

// types.c

/// A component or a kind of link.
typedef struct ws_type {
    weft_component_info info; // first, for ws_type_of
    weft_link link;
    const char *name;
    size_t size, align;
    /// Those that JSON has: "bytes" if none was described, and only the entities of an opaque type.
    const weft_field *fields;
    uint32_t field_count;
    const void *defaults;
    weft_kind kind;
    weft_hooks hooks;
    void *user;
    bool enableable, transient, many, symmetric;
    bool hooked;
    bool opaque;     // hooks look after its bytes, so text may not set them
    bool structural; // the hierarchy or the name, which have keys of their own
    bool has_entities;

    // Of a load.
    uint64_t stand_in; // its handle in the scratch world, or zero
    void *spare;       // room for one value, if it is opaque
} ws_type;

typedef struct ws_types {
    ws_type *components, *links;
    uint32_t component_count, link_count;
    weft_component names; // null if the world has none
} ws_types;

bool ws_types_list(ws_job *job, ws_types *types);
ws_type *ws_type_of(const ws_types *types, weft_component component);
/// Checks a caller's description, and makes a type of it.
bool ws_type_describe(ws_job *job, const weft_scene_value_desc *desc, ws_type *type);

/// Calls `visit` on each entity field of `count` values, until it returns false.
typedef bool ws_entity_fn(weft_entity *entity, void *user);
bool ws_each_entity(const ws_type *type, char *values, size_t count, ws_entity_fn *visit,
                    void *user);

/// What `count` values, or a link, count toward WEFT_MAX_SCENE_BYTES.
static inline uint64_t ws_cost(const ws_type *type, uint64_t count) {
    enum { BOOKKEEPING = 32 };
    return type->size * count + BOOKKEEPING;
}

/// Empty if the entity has none.
weft_span ws_name_of(const ws_job *job, const ws_types *types, weft_entity entity);
weft_entity ws_parent_of(const ws_job *job, weft_entity entity);
weft_entity ws_first_child(const ws_job *job, weft_entity entity);
weft_entity ws_next_sibling(const ws_job *job, weft_entity entity);

// file.c

bool ws_read_file(ws_job *job, const char *path, ws_bytes *out);
bool ws_replace_file(ws_job *job, const char *path, const ws_bytes *text);

#endif
