// Runs lists of calls, and holds the bad values of each kind of argument.
#include "misuse/sweep.h"

#include <stdio.h>

typedef struct mistake {
    uint64_t value;
    weft_status status; // WEFT_OK: no message
    const char *text;
    const void *pointer;
} mistake;

enum { MOST_MISTAKES = 8, MEMORY_TERM = 0 };
static const uint32_t NO_MISTAKE = UINT32_MAX;

static struct {
    call_list *list;
    enum { PREPARING, CALLING, PASSING } stage;
    uint32_t line, at;
    uint32_t mistakes_to_pass;
    bool prepared, spoilt, visited;
    argument_kind kind;
    mistake made;
    call_need need;
    const char *text;
    int outcome;
} now;

bool sweep_calls(call_need need, const char *text) {
    if (now.at++ != now.line) return false;
    now.need = need;
    now.text = text;
    return now.stage == CALLING;
}

bool sweep_prepares(void) {
    bool due = now.at == now.line && now.stage == PREPARING;
    now.prepared |= due;
    return due;
}

void sweep_got(int outcome) {
    release_stderr();
    now.outcome = outcome;
}

void sweep_now(void) {
    if (now.visited) return;
    now.visited = true;
    now.at = 0;
    now.list();
}

static uint32_t bad_handles(mistake *out, uint64_t old, uint64_t others, weft_status status,
                            const char *text) {
    const uint64_t values[] = {old, others, UINT64_MAX, UINT32_MAX, 0}; // null comes last
    for (uint32_t i = 0; i < COUNT_OF(values); i++) out[i] = (mistake){values[i], status, text};
    return COUNT_OF(values);
}

#define BAD_HANDLES(type) bad_handles(out, stale.type.id, foreign.type.id, WEFT_ERROR_HANDLE, #type)
#define LIST(...)                                                                                  \
    (memcpy(out, (mistake[]){__VA_ARGS__}, sizeof((mistake[]){__VA_ARGS__})),                      \
     COUNT_OF(((mistake[]){__VA_ARGS__})))

static uint32_t bad_entities(mistake *out, weft_status status) {
    *out = (mistake){provisional.id, status, "provisional"};
    return 1 + bad_handles(out + 1, stale.entity.id, foreign.entity.id, status, "entity");
}

static uint32_t mistakes_for(argument_kind kind, mistake *out) {
    static const weft_batch home_made = {.count = 1};
    static char long_name[WEFT_MAX_NAME + 2];
    switch (kind) {
    case IS_OWNER:
    case IS_POINTER: return LIST({0, WEFT_ERROR_ARGUMENT, "is NULL"});
    case IS_ENTITY: return bad_entities(out, WEFT_ERROR_HANDLE);
    case IS_PARENT: return bad_entities(out, WEFT_ERROR_HANDLE) - 1;
    case IS_ASKED: return bad_entities(out, WEFT_OK);
    case IS_LATER: return LIST({0, WEFT_ERROR_HANDLE, "the entity is null"});
    case IS_COMPONENT: return BAD_HANDLES(component);
    case IS_QUERY: return BAD_HANDLES(query);
    case IS_SYSTEM: return BAD_HANDLES(system);
    case IS_PHASE: return BAD_HANDLES(phase);
    case IS_CHANNEL: return BAD_HANDLES(channel);
    case IS_LISTENER: return BAD_HANDLES(listener);
    case IS_OBSERVER: return BAD_HANDLES(observer);
    case IS_SNAPSHOT: return BAD_HANDLES(snapshot);
    case IS_LINK: return BAD_HANDLES(link);
    case IS_INDEX: return BAD_HANDLES(index);
    case IS_SIZE:
        return LIST({1, WEFT_ERROR_TYPE, "byte"}, {SIZE_MAX, WEFT_ERROR_TYPE, "byte"},
                    {(1ULL << 32) + 13, WEFT_ERROR_TYPE, "byte"});
    case IS_COUNT:
        return LIST({UINT32_MAX, WEFT_ERROR_LIMIT, ""}, {1U << 31, WEFT_ERROR_LIMIT, ""});
    case IS_NAME:
        memset(long_name, 'n', WEFT_MAX_NAME + 1);
        return LIST({0, WEFT_ERROR_ARGUMENT, "needs a name"},
                    {0, WEFT_ERROR_ARGUMENT, "needs a name", ""},
                    {0, WEFT_ERROR_LIMIT, "is over 255 bytes", long_name});
    case IS_BATCH:
        return LIST({0, WEFT_ERROR_ARGUMENT, "the batch is NULL"},
                    {0, WEFT_ERROR_ARGUMENT, "not one that Weft made", &home_made});
    case IS_TERM:
        return LIST({MEMORY_TERM, WEFT_ERROR_ACCESS, "declared as memory"},
                    {WEFT_MAX_TERMS, WEFT_ERROR_ACCESS, "term 64, but only"},
                    {UINT32_MAX, WEFT_ERROR_ACCESS, "term 4294967295, but only"});
    default:
        return LIST({1, WEFT_ERROR_ARGUMENT, "row 1 is past"},
                    {UINT32_MAX, WEFT_ERROR_ARGUMENT, "is past"});
    }
}

static bool spoils(argument_kind kind, bool may_be_null) {
    if (now.spoilt || now.mistakes_to_pass == NO_MISTAKE) return false;
    mistake mistakes[MOST_MISTAKES];
    uint32_t count = mistakes_for(kind, mistakes) - may_be_null;
    if (now.mistakes_to_pass >= count) {
        now.mistakes_to_pass -= count;
        return false;
    }
    now.kind = kind;
    now.made = mistakes[now.mistakes_to_pass];
    if (kind == IS_OWNER || kind == IS_BATCH) catch_stderr();
    return now.spoilt = true;
}

uint64_t sweep_pick(argument_kind kind, uint64_t value, bool may_be_null) {
    return spoils(kind, may_be_null) ? now.made.value : value;
}

void *sweep_pick_pointer(argument_kind kind, const void *value) {
    return (void *)(spoils(kind, false) ? now.made.pointer : value);
}

// Opens a scene for a line. False, with none open, past the last.
static bool set_stage(call_list *list, uint32_t line, uint32_t mistakes_to_pass) {
    memset(&now, 0, sizeof now);
    now.list = list;
    now.line = line;
    now.mistakes_to_pass = mistakes_to_pass;
    scene_open();
    list();
    now.stage = CALLING;
    if (!now.text) scene_close();
    return now.text != NULL;
}

static void expect(bool holds, const call_place *place, const char *what) {
    if (holds) return;
    cr_assert_fail("%s, %s%s: %s (it gave %d; %u messages, the last: %s)", now.text, place->name,
                   now.spoilt ? ", with a bad argument" : "", what, now.outcome, messages.count,
                   messages.message);
}

// What a visit leaves if the call is not made. Zero if it leaves no world.
static uint64_t hash_without_the_call(const call_place *place) {
    now.stage = PASSING;
    OK(place->visit());
    uint64_t hash = world ? sound_hash() : 0;
    scene_close();
    return hash;
}

static void expect_refusal(const call_place *place, weft_status around, weft_status status,
                           const char *text, uint64_t hash) {
    bool no_world = now.spoilt && (now.kind == IS_OWNER || now.kind == IS_BATCH);
    expect(now.outcome < 0 || (status != WEFT_OK && now.outcome == (int)status), place,
           "the result is not the error");
    expect(status == WEFT_OK ? messages.count == 0 : test_log_take(&messages, status, text), place,
           "the log is wrong");
    expect(around == (place->in_step && !no_world ? status : WEFT_OK), place,
           "the call around it has the wrong result");
    expect(!world || sound_hash() == hash, place, "the world has changed");
}

static void expect_success(const call_place *place, weft_status around) {
    if (place->ending) messages.count = 0;
    expect(place->ending || now.outcome == WEFT_OK || now.outcome == GAVE_NO_SIGN, place,
           "a correct call fails");
    expect(around == WEFT_OK && messages.count == 0, place, "a correct call is reported");
}

void sweep_arguments(call_list *list, const call_place *place) {
    for (uint32_t line = 0; set_stage(list, line, NO_MISTAKE); line++) {
        uint64_t hash = hash_without_the_call(place);
        for (uint32_t nth = 0; now.need != ENDS && (nth == 0 || now.spoilt); nth++) {
            set_stage(list, line, nth);
            weft_status around = place->visit();
            expect(now.visited, place, "the call was never made");
            if (now.spoilt)
                expect_refusal(place, around, now.made.status, now.made.text, hash);
            else
                expect_success(place, around);
            scene_close();
        }
    }
}

void sweep_place(call_list *list, const call_place *place) {
    set_stage(list, 0, NO_MISTAKE);
    CHECK(!now.prepared);
    uint64_t unprepared_hash = hash_without_the_call(place);
    for (uint32_t line = 0; set_stage(list, line, NO_MISTAKE); line++) {
        weft_status refusal = place->refusals[now.need == ENDS ? IDLE : now.need];
        uint64_t hash = unprepared_hash;
        if (refusal != WEFT_OK && now.prepared) {
            hash = hash_without_the_call(place);
            set_stage(list, line, NO_MISTAKE);
        }
        if (refusal == WEFT_OK && now.need == ENDS) now.stage = PASSING;
        weft_status around = place->visit();
        expect(now.visited, place, "the call was never made");
        char name[64];
        const char *call = strstr(now.text, "weft_");
        snprintf(name, sizeof name, "%.*s", (int)strcspn(call, "("), call);
        // A module is written on the public calls, so a refusal names one of those.
        if (refusal != WEFT_OK)
            expect_refusal(place, around, refusal, strstr(name, "transform") ? "weft_" : name,
                           hash);
        else
            expect_success(place, around);
        scene_close();
    }
}
