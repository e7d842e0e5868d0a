// Entities that act on each other: scatters, claims, and births and deaths by batch.
//
// Each is declared by a term, works from parallel systems, and gives the same bits at any thread
// count. The calls are for the thread that runs the callback, and not for conditions, row-pure
// systems or exclusive ones. They copy what they are given. A call that is refused does nothing,
// and records an error which the step returns.
#ifndef WEFT_ACT_H
#define WEFT_ACT_H

#include <weft/batch.h>
#include <weft/component.h>
#include <weft/lattice.h>

WEFT_BEGIN_C

/// How a scattered value is combined with what its target holds.
typedef enum weft_combine {
    WEFT_COMBINE_ADD, ///< Integers wrap around.
    WEFT_COMBINE_MIN, ///< For this and the next, a scattered NaN changes nothing.
    WEFT_COMBINE_MAX,
    WEFT_COMBINE_OR, ///< Of the bits of integers.
} weft_combine;

/// The rank of a row that claimed nothing. It is greater than every real rank.
#define WEFT_NO_RANK UINT32_MAX

// Internal: where a term's flags keep its weft_combine, and the weft_scalar of an array.
enum { WEFT_TERM_AFRESH_ = 1 << 20, WEFT_COMBINE_SHIFT_ = 21, WEFT_SCALAR_SHIFT_ = 24 };

// clang-format off
/// Scatters into one number of other entities' plain or split component, which must be a described
/// field or an element of one: `WEFT_SCATTER(WEFT_COMBINE_ADD, household, Household, ill)`.
#define WEFT_SCATTER(combine, component, type, member)                                             \
    WEFT_TERM_(WEFT_TERM_SCATTER, (uint32_t)(combine) << WEFT_COMBINE_SHIFT_, component, {0},      \
               NULL, offsetof(type, member), NULL, NULL)
/// The same for the cells of the component's lattice.
#define WEFT_SCATTER_LATTICE(combine, component, type, member)                                     \
    WEFT_TERM_(WEFT_TERM_SCATTER_LATTICE, (uint32_t)(combine) << WEFT_COMBINE_SHIFT_, component,   \
               {0}, NULL, offsetof(type, member), NULL, NULL)
/// Scatters into an array of `count` numbers of one weft_scalar, which must last as long as the
/// system. It conflicts as WEFT_WRITE_MEMORY of that address does. To read the array in the same
/// system, declare WEFT_READ_MEMORY too.
#define WEFT_SCATTER_ARRAY(combine, array, count, scalar)                                          \
    WEFT_TERM_(WEFT_TERM_SCATTER_ARRAY,                                                            \
               (uint32_t)(combine) << WEFT_COMBINE_SHIFT_ | (uint32_t)(scalar) << WEFT_SCALAR_SHIFT_, \
               {0}, {0}, array, (size_t)(count), #array, NULL)
/// For a scatter. Each run first resets all the targets. A field gets its default. An array gets
/// zero, or the type's greatest value for a minimum and its least for a maximum.
#define WEFT_AFRESH(term) weft_term_flagged_(term, WEFT_TERM_AFRESH_)

/// Rows have the component, and their claims' ranks go to its described WEFT_U32 field. If that is
/// an array of two, the second gets the number of claims on the same target.
#define WEFT_CLAIM(component, type, member)                                                        \
    WEFT_TERM_(WEFT_TERM_CLAIM, 0, component, {0}, NULL, offsetof(type, member), NULL, NULL)

#define WEFT_DEATHS WEFT_TERM_(WEFT_TERM_DEATHS, 0, {0}, {0}, NULL, 0, NULL, NULL)
#define WEFT_BIRTHS WEFT_TERM_(WEFT_TERM_BIRTHS, 0, {0}, {0}, NULL, 0, NULL, NULL)
/// All of the system's newborn have the component, even if their parent or prefab lacks it. It
/// picks no rows, and conflicts as WEFT_READ_LOOKUP does.
#define WEFT_BORN_WITH(component) WEFT_ON_COMPONENT_(WEFT_TERM_BORN_WITH, 0, component)
// clang-format on

typedef struct weft_scatter_desc {
    uint32_t count; ///< Of items. It need not be the batch's count.
    /// The targets of a WEFT_SCATTER. One that is null, dead or lacks the component is left out.
    const weft_entity *entities;
    /// The targets in a lattice or an array. WEFT_NO_CELL is left out. If any other is past the
    /// end, the call is refused.
    const uint32_t *cells;
    const void *values;                 ///< Of the target's type. NULL: each is 1.
    size_t size;                        ///< Of one value; checked unless zero.
    size_t target_stride, value_stride; ///< Bytes from one to the next. Zero: they lie end to end.
} weft_scatter_desc;

/// Combines values into their targets. The result, float sums included, is that of a plain loop
/// over the batches, the calls and the items in order. It takes effect when the system ends, or
/// when its pass of weft_batch_each does. If memory runs out, none of that pass's values are
/// combined.
WEFT_API weft_status weft_batch_scatter(weft_batch *batch, uint32_t term,
                                        const weft_scatter_desc *desc);

/// Each array has an item for every row of the batch. Give either `cells` or `entities`.
typedef struct weft_claim_desc {
    const uint32_t *cells;       ///< Any numbers. WEFT_NO_CELL: the row claims nothing.
    const weft_entity *entities; ///< Or any other 64 bits. Null: the row claims nothing.
    const uint32_t *priorities;  ///< The lowest gets rank 0. NULL: all are equal.
    /// Orders equal priorities, lowest first. NULL: the claimants' ids. If these are equal too, the
    /// earlier row comes first.
    const uint64_t *ties;
    /// Orders equal priorities at random instead: by a draw from `seed`, the step, the tick and the
    /// claimant's tie or id. Give each claim of a step its own seed.
    bool shuffle;
    uint64_t seed;
} weft_claim_desc;

/// Makes the claims of the batch's rows; call it once in a callback. When the system or its pass of
/// weft_batch_each ends, each of those rows has its rank among all that claimed the same target,
/// or WEFT_NO_RANK. If memory runs out, all have WEFT_NO_RANK.
WEFT_API weft_status weft_batch_claim(weft_batch *batch, uint32_t term,
                                      const weft_claim_desc *desc);

/// For a WEFT_DEATHS. Destroys each row for which `dies` is true, with its descendants, at the end
/// of the phase: after the births, and before the commands.
WEFT_API weft_status weft_batch_deaths(weft_batch *batch, uint32_t term, const bool *dies);

/// Give at most one of `breeds`, `parents` and `prefab`. With none, the newborn have just the
/// components of the system's WEFT_BORN_WITH terms.
typedef struct weft_births_desc {
    const bool *breeds;      ///< For each row of the batch: whether it gets one copy.
    uint32_t count;          ///< How many are born, unless `breeds` is given.
    const uint32_t *parents; ///< For each of those, the row of the batch that it is a copy of.
    /// What all are copies of. It must have WEFT_PREFAB, which the system must not match.
    weft_entity prefab;
} weft_births_desc;

/// For a WEFT_BIRTHS. Adds entities at the end of the phase, before the commands. Each is what
/// weft_spawn would then copy from its parent or prefab, even if that dies in this phase, except
/// for the columns that were fetched with WEFT_NEWBORN. Returns how many: zero if the call is
/// refused.
WEFT_API uint32_t weft_batch_births(weft_batch *batch, uint32_t term, const weft_births_desc *desc);

/// One column of the entities of this callback's last weft_batch_births, to write in place. `term`
/// is a WEFT_BORN_WITH, or for copies of parents any column that they have. The component is plain
/// or split, with no hooks; either way the column is of whole structs. They start as the present
/// values of the parents or the prefab, or else as defaults. It lasts until the next
/// weft_batch_births or the end of the callback. A refused access gives throwaway memory.
WEFT_API void *weft_batch_newborn(weft_batch *batch, uint32_t term, size_t size);

// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define WEFT_NEWBORN(batch, type, term) ((type *)weft_batch_newborn(batch, term, sizeof(type)))

WEFT_END_C

#endif
