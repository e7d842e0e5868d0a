// The parts of a world's state other than its entities and its clock.
//
// Each part is one file with one table. The folders beside this one walk the list of tables:
//
//                 take                       save
//   a snapshot ◀──────── the world ────────▶ blocks of a file
//   [one copy     ──────▶ │    ▲                   │ load
//    of each]    restore  │    └───────────── [one copy of each]
//                         ▼          restore
//                     hash, diff
//
// A *copy* is the part's own struct. A snapshot has one for each part. A load reads the file into a
// fresh set and restores that, so a part has one way into the world.
//
// To add a part, write its file and name it in WF_PARTS. While a program does not use the part,
// `hash` must leave the hash alone and `save` must write nothing, so that older hashes and files
// stay as they are. A zeroed copy stands for that unused state, since older files have no block.
#ifndef WF_STATE_PARTS_PART_H
#define WF_STATE_PARTS_PART_H

#include "core/error.h"

struct wf_component;
struct wf_cursor;
struct wf_decoder;
struct wf_diff;
struct wf_encoder;

/// Gets `count` values that lie end to end, and may change them.
typedef void wf_values_fn(const struct wf_component *component, char *values, uint32_t count,
                          void *user);

/// Any function may be NULL. One that returns an error has reported it, and has changed nothing
/// observable.
typedef struct wf_part {
    size_t copy_size; // a copy starts zeroed
    void (*free_copy)(weft_world *world, void *copy);

    // A take reserves in every part, and then calls `take` in every part. If one fails to reserve,
    // those before it are cancelled.
    weft_status (*take_reserve)(weft_world *world, void *copy);
    void (*take_cancel)(weft_world *world, void *copy);
    void (*take)(weft_world *world, void *copy);

    // A restore does likewise, once the entities and the clock are back. Every part's
    // `before_restore` comes before the first `restore`, and its `after_restore` after the last.
    weft_status (*restore_reserve)(weft_world *world, void *copy);
    void (*restore_cancel)(weft_world *world, void *copy);
    void (*before_restore)(weft_world *world, void *copy);
    void (*restore)(weft_world *world, void *copy);
    void (*after_restore)(weft_world *world, void *copy);

    /// One of the four words that every hash starts from. There is no room for another.
    uint64_t (*hash_word)(weft_world *world);
    /// Adds to `*hash` with wf_digest_add.
    weft_status (*hash)(weft_world *world, uint64_t *hash);
    /// Looks from the first world at the second or, if not `first`, the other way, and passes each
    /// difference in what the hash covers to wf_diff_found.
    weft_status (*diff)(const struct wf_diff *diff, bool first);

    uint32_t block_tag; // of its blocks in a save
    weft_status (*check_savable)(const weft_world *world);
    /// A failure goes into the output's status.
    void (*save)(struct wf_encoder *encoder);
    /// Reads one block into the copy.
    weft_status (*load)(struct wf_decoder *decoder, void *copy, struct wf_cursor *payload);
    /// Makes the copy fit to restore, once every block has been read.
    void (*after_load)(weft_world *world, void *copy);

    // An import of all values loads the parts that have these two. It passes the copy's values to
    // `remap`, and puts them in the world beside what is there. `restore_cancel` is not called.
    weft_status (*import_reserve)(weft_world *world, void *copy, wf_values_fn *remap, void *user);
    void (*import)(weft_world *world, void *copy);
} wf_part;

/// In the order of hashes, differences and saves. Outside state stays last: its `restore_reserve`
/// runs the user's load callbacks, and cannot be cancelled.
// clang-format off
#define WF_PARTS(PART) \
    PART(wf_singletons_part) \
    PART(wf_lattices_part) \
    PART(wf_channels_part) \
    PART(wf_systems_part) \
    PART(wf_links_part) \
    PART(wf_outside_part)
// clang-format on

#define WF_DECLARE_PART(name) extern const wf_part name;
#define WF_NUMBER_PART(name) name##_index,
WF_PARTS(WF_DECLARE_PART)
enum { WF_PARTS(WF_NUMBER_PART) WF_PART_COUNT };

extern const wf_part *const wf_parts[WF_PART_COUNT];

/// The index of the part that saves blocks with this tag, or WF_PART_COUNT.
uint32_t wf_part_of_block(uint32_t tag);

/// One copy of each part, by index. They share a block.
typedef struct wf_copies {
    void *of[WF_PART_COUNT];
} wf_copies;

bool wf_copies_init(const weft_world *world, wf_copies *copies);
/// Zeroed ones are ignored.
void wf_copies_free(weft_world *world, wf_copies *copies);

/// The part's copy in the snapshot that was taken or restored last, or NULL. A take may share
/// pieces with it. It may be the very copy that is being taken into.
const void *wf_latest_copy(const weft_world *world, uint32_t part);

// A reserve that succeeds must be followed by its commit, so make it the last step that can fail.

weft_status wf_parts_take_reserve(weft_world *world, const wf_copies *copies);
void wf_parts_take(weft_world *world, const wf_copies *copies);
weft_status wf_parts_restore_reserve(weft_world *world, const wf_copies *copies);
/// It ends by calling the systems that were switched, so all else must have been restored.
void wf_parts_restore(weft_world *world, const wf_copies *copies);

#endif
