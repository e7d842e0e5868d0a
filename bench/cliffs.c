// The cliffs benchmark: what each operation costs as the kind of one component changes.
//
// Every entity has a position and one more component of 12 bytes, which is plain for the subject
// `weft`. The other subjects are named after its kind. `get` and `set` are of that component; the
// other cases add and remove statuses beside it, or create and destroy whole entities.
#include "harness/harness.h"

#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

enum { COUNT = 100000, STATUSES = 3 };

typedef struct triple {
    uint32_t words[3];
} triple;

typedef struct scene {
    weft_world *world;
    weft_component position, extra, statuses[STATUSES];
    size_t extra_size;
    weft_query everyone;
    weft_entity entities[COUNT];
    uint8_t draws[COUNT];
} scene;

static const triple value = {{0, 0, 3}}; // whose first 8 bytes are also the null entity

static bool copy_triple(void *to, const void *from, void *user) {
    (void)user;
    *(triple *)to = *(const triple *)from;
    return true;
}

static void destroy_triple(void *dying, void *user) {
    (void)dying, (void)user;
}

static void *setup(const bench_case *spec, weft_component_desc extra) {
    static const weft_component_desc statuses[STATUSES] = {{"A", 12}, {"B", 4}, {"C", 8}};
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->world = weft_world_create(&(weft_world_desc){.threads = 1});
    s->position = WEFT_COMPONENT(s->world, triple);
    extra.name = "Extra";
    extra.size = s->extra_size = extra.kind == WEFT_KIND_TAG ? 0 : sizeof(triple);
    s->extra = weft_component_add(s->world, &extra);
    for (int i = 0; i < STATUSES; i++) s->statuses[i] = weft_component_add(s->world, &statuses[i]);
    s->everyone =
        weft_query_create(s->world, &(weft_query_desc){.terms = {WEFT_WITH(s->position)}});
    uint64_t state = spec->seed;
    for (uint32_t i = 0; i < COUNT; i++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        s->draws[i] = (uint8_t)((state >> 32) % STATUSES);
    }
    if (s->extra.id) return s;
    weft_world_destroy(s->world);
    free(s);
    return NULL;
}

static void teardown(void *state) {
    scene *s = state;
    weft_world_destroy(s->world);
    free(s);
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (weft_iter it = weft_query_iter(s->world, s->everyone); weft_iter_next(&it);)
        for (uint32_t row = 0; row < it.batch.count; row++) {
            sum = sum * 3 + weft_has(s->world, it.batch.entities[row], s->extra);
            for (int i = 0; i < STATUSES; i++)
                sum = sum * 3 + weft_has(s->world, it.batch.entities[row], s->statuses[i]);
        }
    return sum;
}

#define VALUES(s)                                                                                  \
    WEFT_VALUE((s)->position, &value), {                                                           \
        (s)->extra, &value, (s)->extra_size                                                        \
    }

static void clear(void *state) {
    const scene *s = state;
    weft_bulk_destroy(s->world, s->everyone);
}

static void spawn(void *state) {
    scene *s = state;
    weft_spawn(s->world, &(weft_spawn_desc){.count = COUNT, .with = {VALUES(s)}}, s->entities);
}

static void populate(void *state) {
    clear(state);
    spawn(state);
}

static void populate_with_status(void *state) {
    const scene *s = state;
    populate(state);
    weft_bulk_set(s->world, s->everyone, s->statuses[0], &value, sizeof value);
}

/// Defines a function that runs a statement for each `entity`, and plays any commands.
#define FOR_EACH(name, ...)                                                                        \
    static void name(void *state) {                                                                \
        const scene *s = state;                                                                    \
        weft_commands *commands = weft_world_commands(s->world);                                   \
        for (uint32_t i = 0; commands && i < COUNT; i++) {                                         \
            weft_entity entity = s->entities[i];                                                   \
            (void)entity;                                                                          \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        weft_flush(s->world);                                                                      \
    }

FOR_EACH(create, WEFT_CREATE(s->world, VALUES(s)))
FOR_EACH(destroy, weft_destroy(s->world, entity))
FOR_EACH(add, WEFT_SET(s->world, entity, s->statuses[0], &value))
FOR_EACH(take_away, weft_remove(s->world, entity, s->statuses[0]))
FOR_EACH(set, weft_set(s->world, entity, s->extra, &value, s->extra_size))
FOR_EACH(get, weft_get(s->world, entity, s->extra, &(triple){0}, sizeof(triple)))
FOR_EACH(get_buffer, weft_buffer_peek(s->world, entity, s->extra, sizeof(triple)))
FOR_EACH(get_tag, weft_has(s->world, entity, s->extra))
FOR_EACH(defer_create, WEFT_DEFER_CREATE(commands, VALUES(s)))
FOR_EACH(defer_destroy, weft_defer_destroy(commands, entity))
FOR_EACH(defer_add, WEFT_DEFER_SET(commands, entity, s->statuses[0], &value))
FOR_EACH(defer_mixed, weft_defer_set(commands, entity, s->statuses[s->draws[i]], &value, 0))
FOR_EACH(defer_remove, weft_defer_remove(commands, entity, s->statuses[0]))
FOR_EACH(defer_set, weft_defer_set(commands, entity, s->extra, &value, s->extra_size))

// Each case's name, what prepares it, and what is timed.
// clang-format off
#define CASES(X, ...) \
    X("create", clear, create, __VA_ARGS__) \
    X("destroy", populate, destroy, __VA_ARGS__) \
    X("add", populate, add, __VA_ARGS__) \
    X("remove", populate_with_status, take_away, __VA_ARGS__) \
    X("set", populate, set, __VA_ARGS__) \
    X("deferred_create", clear, defer_create, __VA_ARGS__) \
    X("deferred_destroy", populate, defer_destroy, __VA_ARGS__) \
    X("deferred_add", populate, defer_add, __VA_ARGS__) \
    X("deferred_mixed", populate, defer_mixed, __VA_ARGS__) \
    X("deferred_remove", populate_with_status, defer_remove, __VA_ARGS__) \
    X("deferred_set", populate, defer_set, __VA_ARGS__)

// Each subject's name, how it reads the component, and the component's descriptor.
#define SUBJECTS(X) \
    X(weft, get, .kind = WEFT_KIND_PLAIN) \
    X(split, get, .kind = WEFT_KIND_SPLIT, .fields = {WEFT_FIELD(triple, words, WEFT_U32)}) \
    X(enableable, get, .enableable = true) \
    X(shared, get, .kind = WEFT_KIND_SHARED) \
    X(buffer, get_buffer, .kind = WEFT_KIND_BUFFER, .inline_count = 1) \
    X(tag, get_tag, .kind = WEFT_KIND_TAG) \
    X(reference, get, .fields = {{"entity", WEFT_ENTITY}, {"word", WEFT_U32, 8}}) \
    X(hooks, get, .hooks = {.copy = copy_triple, .destroy = destroy_triple})
// clang-format on

#define TRIAL(name, prepare, run, subject)                                                         \
    {name, setup_##subject, prepare, run, checksum, teardown},
#define TRIALS(subject, read, ...)                                                                 \
    static void *setup_##subject(const bench_case *spec) {                                         \
        return setup(spec, (weft_component_desc){__VA_ARGS__});                                    \
    }                                                                                              \
    static const bench_trial subject##_trials[] = {CASES(TRIAL, subject)                           \
                                                       TRIAL("get", populate, read, subject)};
SUBJECTS(TRIALS)

#define CASE(name, ...) {name, COUNT, .targets = {{BENCH_EVERY_OTHER, .at_most = 1.5}}},
#define SUBJECT(subject, ...)                                                                      \
    {#subject, subject##_trials, sizeof subject##_trials / sizeof *subject##_trials},

int main(int argc, char **argv) {
    static const bench_case cases[] = {CASES(CASE, 0) CASE("get", 0)};
    static const bench_subject subjects[] = {SUBJECTS(SUBJECT)};
    const bench_suite suite = {cases, sizeof cases / sizeof *cases, subjects,
                               sizeof subjects / sizeof *subjects};
    return bench_main(&suite, argc, argv);
}
