// Misusing the terms and calls of act.h.
#include "misuse/scene.h"

#include <weft/act.h>

// clang-format off
typedef struct { uint32_t rank; float load; bool open; } Stall;
// clang-format on

enum { FIELD, CELLS, CLAIM, DEATHS, BIRTHS, BORN_WITH, LABEL, OWN };

static weft_component stall;
static uint32_t counts[4];
static const bool all[WEFT_CHUNK_ROWS] = {true};

static void add_stall(void) {
    stall = WEFT_COMPONENT(world, Stall,
                           .fields = {WEFT_FIELD(Stall, rank, WEFT_U32),
                                      WEFT_FIELD(Stall, load, WEFT_F32),
                                      WEFT_FIELD(Stall, open, WEFT_BOOL)});
    CHECK(WEFT_CREATE(world, {stall}).id);
}

#define BAD_TERMS(text, ...)                                                                       \
    HARMLESS(!TRY_SYSTEM(.terms = {__VA_ARGS__}, .each = do_nothing).id, WEFT_ERROR_ARGUMENT, text)

SCENE_TEST(acts, a_term_that_names_no_suitable_number_is_refused) {
    add_stall();
    BAD_TERMS("an integer for", WEFT_SCATTER(WEFT_COMBINE_OR, stall, Stall, load));
    BAD_TERMS("a number to combine into", WEFT_SCATTER(WEFT_COMBINE_ADD, stall, Stall, open));
    BAD_TERMS("needs a weft_combine", WEFT_SCATTER(5, stall, Stall, rank));
    BAD_TERMS("plain or split", WEFT_SCATTER(WEFT_COMBINE_ADD, team, Team, pace));
    BAD_TERMS("described field", WEFT_SCATTER(WEFT_COMBINE_ADD, stall, weft_batch, step));
    BAD_TERMS("a number to combine", WEFT_SCATTER_ARRAY(WEFT_COMBINE_ADD, counts, 4, WEFT_ENTITY));
    BAD_TERMS("more cells", WEFT_SCATTER_ARRAY(WEFT_COMBINE_ADD, counts, UINT32_MAX, WEFT_U32));
    BAD_TERMS("address", WEFT_SCATTER_ARRAY(WEFT_COMBINE_ADD, NULL, 4, WEFT_U32));
    BAD_TERMS("WEFT_U32 field", WEFT_CLAIM(stall, Stall, load));
    BAD_TERMS("look it up", WEFT_CLAIM(stall, Stall, rank), WEFT_READ_LOOKUP(stall));
    BAD_TERMS("modifier", WEFT_AFRESH(WEFT_CLAIM(stall, Stall, rank)));
    BAD_TERMS("needs a WEFT_BIRTHS", WEFT_BORN_WITH(stall));
    BAD_TERMS("cannot be given at birth", WEFT_BIRTHS, WEFT_BORN_WITH(WEFT_PARENT));
}

SCENE_TEST(acts, queries_and_row_pure_or_exclusive_systems_may_not_act) {
    HARMLESS(!QUERY(WEFT_DEATHS).id, WEFT_ERROR_ARGUMENT, "deaths is for systems only");
    HARMLESS(!TRY_SYSTEM(.terms = {WEFT_BIRTHS}, .each = do_nothing, .row_pure = true).id,
             WEFT_ERROR_ACCESS, "drop row_pure");
    HARMLESS(!TRY_SYSTEM(.terms = {WEFT_DEATHS}, .exclusive = do_nothing).id, WEFT_ERROR_ACCESS,
             "not for exclusive systems");
}

SCENE_TEST(acts, a_null_batch_is_reported_on_stderr) {
    ON_STDERR(weft_batch_scatter(NULL, 0, NULL) == WEFT_ERROR_ARGUMENT, "the batch is NULL");
    ON_STDERR(weft_batch_claim(NULL, 0, NULL) == WEFT_ERROR_ARGUMENT, "the batch is NULL");
    ON_STDERR(weft_batch_deaths(NULL, 0, NULL) == WEFT_ERROR_ARGUMENT, "the batch is NULL");
    ON_STDERR(weft_batch_births(NULL, 0, NULL) == 0, "the batch is NULL");
    ON_STDERR(!weft_batch_newborn(NULL, 0, 4), "the batch is NULL");
}

static const struct mistake {
    weft_status status;
    const char *text;
    bool without_rows;
} MISTAKES[] = {
    {WEFT_ERROR_ACCESS, "WEFT_DEATHS, for weft_batch_deaths"},
    {WEFT_ERROR_ARGUMENT, "needs a descriptor with `entities`"},
    {WEFT_ERROR_ARGUMENT, "needs a descriptor with `cells`"},
    {WEFT_ERROR_TYPE, "are 4 bytes, but the values given are 8"},
    {WEFT_ERROR_ARGUMENT, "has 4 cells, so there is no cell 4"},
    {WEFT_ERROR_ARGUMENT, "either `cells` or `entities`"},
    {WEFT_ERROR_STATE, "have claimed already"},
    {WEFT_ERROR_ARGUMENT, "dies is NULL"},
    {WEFT_ERROR_ACCESS, "only 8 are declared"},
    {WEFT_ERROR_ARGUMENT, "desc is NULL"},
    {WEFT_ERROR_ARGUMENT, "a parent is past the batch's rows"},
    {WEFT_ERROR_ARGUMENT, "at most one of"},
    {WEFT_ERROR_ARGUMENT, "must be alive and have WEFT_PREFAB"},
    {WEFT_ERROR_LIMIT, "past the limit"},
    {WEFT_ERROR_TYPE, "check the type"},
    {WEFT_ERROR_ACCESS, "without hooks"},
    {WEFT_ERROR_ACCESS, "needs a batch with rows", true},
    {WEFT_ERROR_ACCESS, "needs a batch with rows", true},
    {WEFT_ERROR_ACCESS, "needs a batch with rows", true},
};

static void make_mistake(weft_batch *b) {
    uint32_t cells[] = {0, 4};
    switch (*(const uint32_t *)b->user) {
    case 0: weft_batch_scatter(b, DEATHS, &(weft_scatter_desc){1, b->entities}); break;
    case 1: weft_batch_scatter(b, FIELD, NULL); break;
    case 2: weft_batch_scatter(b, CELLS, &(weft_scatter_desc){1, b->entities}); break;
    case 3: weft_batch_scatter(b, FIELD, &(weft_scatter_desc){1, b->entities, .size = 8}); break;
    case 4: weft_batch_scatter(b, CELLS, &(weft_scatter_desc){2, .cells = cells}); break;
    case 5: weft_batch_claim(b, CLAIM, &(weft_claim_desc){cells, b->entities}); break;
    case 6:
        OK(weft_batch_claim(b, CLAIM, &(weft_claim_desc){cells}));
        weft_batch_claim(b, CLAIM, &(weft_claim_desc){cells});
        break;
    case 7: weft_batch_deaths(b, DEATHS, NULL); break;
    case 8: weft_batch_deaths(b, OWN + 1, all); break;
    case 9: weft_batch_births(b, BIRTHS, NULL); break;
    case 10: weft_batch_births(b, BIRTHS, &(weft_births_desc){.count = 2, .parents = cells}); break;
    case 11: weft_batch_births(b, BIRTHS, &(weft_births_desc){all, .prefab = loner}); break;
    case 12: weft_batch_births(b, BIRTHS, &(weft_births_desc){.count = 1, .prefab = loner}); break;
    case 13: weft_batch_births(b, BIRTHS, &(weft_births_desc){.count = UINT32_MAX}); break;
    case 14: WEFT_NEWBORN(b, Position, BORN_WITH)->z = 1; break;
    case 15: WEFT_NEWBORN(b, Label, LABEL)->text = NULL; break;
    case 16: weft_batch_claim(b, CLAIM, &(weft_claim_desc){cells}); break;
    case 17: weft_batch_deaths(b, DEATHS, all); break;
    default: weft_batch_births(b, BIRTHS, &(weft_births_desc){all});
    }
}

SCENE_TEST(acts, a_mistaken_call_says_what_is_wrong_and_does_nothing) {
    add_stall();
    uint32_t entities = entity_count();
    for (uint32_t i = 0; i < COUNT_OF(MISTAKES); i++) {
        weft_system system =
            SYSTEM(.terms = {WEFT_SCATTER(WEFT_COMBINE_ADD, stall, Stall, load),
                             WEFT_SCATTER_ARRAY(WEFT_COMBINE_ADD, counts, 4, WEFT_U32),
                             WEFT_CLAIM(stall, Stall, rank), WEFT_DEATHS, WEFT_BIRTHS,
                             WEFT_BORN_WITH(health), WEFT_BORN_WITH(label), WEFT_READ(stall)},
                   .each = MISTAKES[i].without_rows ? NULL : make_mistake,
                   .once = MISTAKES[i].without_rows ? make_mistake : NULL, .user = &i);
        FAILS(weft_step(world, 0), MISTAKES[i].status, MISTAKES[i].text);
        CHECK(entity_count() == entities && counts[0] == 0);
        OK(weft_system_remove(world, system));
    }
}

static void scatter_into_cell_zero(weft_batch *batch) {
    weft_batch_scatter(batch, 0, &(weft_scatter_desc){1, .cells = &(uint32_t){0}});
}

SCENE_TEST(acts, a_scatter_into_a_lattice_that_is_not_there_is_an_error) {
    add_stall();
    SYSTEM(.terms = {WEFT_AFRESH(WEFT_SCATTER_LATTICE(WEFT_COMBINE_ADD, stall, Stall, rank))},
           .once = scatter_into_cell_zero);
    FAILS(weft_step(world, 0), WEFT_ERROR_MISSING, "Stall has no lattice");
}

static bool spawn_in_a_condition(weft_batch *batch) {
    return weft_batch_births(batch, 0, &(weft_births_desc){.count = 1}) > 0;
}

SCENE_TEST(acts, a_condition_may_not_act) {
    SYSTEM(.terms = {WEFT_BIRTHS}, .once = do_nothing, .condition = spawn_in_a_condition);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "a condition may only read");
}
