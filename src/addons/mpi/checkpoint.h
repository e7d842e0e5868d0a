// A checkpoint is a folder. Each rank writes one *part*, and then rank 0 renames the *manifest*
// into place, which is the one moment at which the checkpoint changes. Parts are named by a
// generation that rises, so a save touches no file of the checkpoint that it replaces.
//
//     weft-manifest:   head │ an entry for each part │ singletons │ lattices' types │ checksum
//     weft-part-G-N:   head │ piece │ piece │ … │ an entry for each piece
//
// A *piece* is about a megabyte of records. A load deals out pieces, not parts, so that each rank
// reads an equal share however many ranks wrote them.
#ifndef WEFT_MPI_CHECKPOINT_H
#define WEFT_MPI_CHECKPOINT_H

#include "records.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#define WC_MANIFEST "weft-manifest"
#define WC_PART_PREFIX "weft-part-"
#define WC_MANIFEST_MAGIC "WEFTMPI"
#define WC_PART_MAGIC "WEFTPRT"

enum { WC_FORMAT_VERSION = 1, WC_PIECE_BYTES = 1 << 20, WC_PART_NAME = 64 };

typedef struct wc_manifest_head {
    char magic[8];
    uint32_t version, parts;
    uint64_t id; ///< Tells this save from any other.
    uint64_t generation;
    uint32_t singletons, lattices;
    double size[3];
    uint32_t cells[3], wraps[3];
    uint64_t step, tick;
    double time, alpha;
} wc_manifest_head;

typedef struct wc_part_entry {
    uint64_t size, pieces;
    uint64_t checksum; ///< Of its pieces' entries.
} wc_part_entry;

typedef struct wc_part_head {
    char magic[8];
    uint64_t id, part;
} wc_part_head;

typedef struct wc_piece_entry {
    uint64_t offset, size, checksum;
} wc_piece_entry;

static inline void wc_part_name(char name[WC_PART_NAME], uint64_t generation, uint32_t part) {
    snprintf(name, WC_PART_NAME, WC_PART_PREFIX "%" PRIu64 "-%" PRIu32, generation, part);
}

#endif
