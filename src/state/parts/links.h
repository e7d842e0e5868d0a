// The halves of the links part: its copies, its hash, and its blocks in files.
#ifndef WF_STATE_PARTS_LINKS_H
#define WF_STATE_PARTS_LINKS_H

#include "state/file/decode.h"
#include "state/file/encode.h"
#include "state/parts/part.h"
#include "store/links/link.h"

/// An entity's list in a snapshot, which must have had it alive.
weft_links wf_kept_links(const wf_copies *copies, const wf_link *link, weft_entity entity,
                         weft_direction direction);

weft_status wf_links_hash(weft_world *world, uint64_t *hash);
weft_status wf_links_diff(const struct wf_diff *diff, bool first);

/// The rows that an export holds, by chunk id.
typedef uint64_t wf_row_mask[WF_MASK_WORDS];

/// Writes the links of the chosen sources; with NULL, of all.
void wf_put_links(wf_encoder *encoder, wf_row_mask *chosen);

/// What a file's blocks of links hold, under the ids that they were saved with.
typedef struct wf_saved_links {
    wf_link_drafts drafts;
    WF_VEC(wf_link) built; // by kind; a block gives each its change number, and a build its links
} wf_saved_links;

weft_status wf_saved_links_read(wf_decoder *decoder, wf_saved_links *links, wf_cursor *payload);
/// Checks the ends against the decoder's table, and builds every kind.
weft_status wf_saved_links_build(wf_decoder *decoder, wf_saved_links *links);
void wf_saved_links_free(const weft_world *world, wf_saved_links *links);

#endif
