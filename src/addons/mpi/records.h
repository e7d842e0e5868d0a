// State as bytes, for exchanges, checkpoints, hashes and comparisons alike. There are two records.
//
//     a block:  head │ column │ column │ …      agents that have the same components
//     a column: type │ has values │ enable bits, a byte each │ offsets │ values
//     a patch:  head │ type │ box │ values      cells of one lattice
//
// A type is its name and a hash of its layout, so worlds may register components in any order. A
// shared component has one value. Buffers and types with hooks have offsets, for values of any
// length.
#ifndef WEFT_MPI_RECORDS_H
#define WEFT_MPI_RECORDS_H

#include "cluster.h"

/// A record's first word. A patch has no rows and no columns.
typedef struct wc_head {
    uint32_t rows, columns;
} wc_head;

static inline bool wc_patch_is_next(const wc_reader *reader) {
    return reader->left >= sizeof(wc_head) && ((const wc_head *)(void *)reader->at)->rows == 0;
}

// block.c

enum { WC_BLOCK_ROWS = 1 << 14 };

typedef enum wc_purpose {
    WC_TO_MOVE, ///< Everything.
    WC_TO_COPY, ///< The key and the components that were asked for.
    WC_TO_KEEP, ///< Everything but the values of transient components.
} wc_purpose;

typedef struct wc_column {
    wc_type type;
    bool *enabled;     ///< NULL unless the type is enableable.
    uint64_t *offsets; ///< NULL, or one more than there are rows: of elements, or saved bytes.
    char *values;      ///< NULL if they were left out, or for a tag.
} wc_column;

typedef struct wc_block {
    uint32_t rows, column_count;
    const uint64_t *keys;
    wc_column columns[WEFT_MAX_ENTITY_COMPONENTS];
} wc_block;

/// Appends up to WC_BLOCK_ROWS entities that have the same components and shared values.
bool wc_block_put(weft_cluster *c, wc_bytes *out, const weft_entity *entities, uint32_t rows,
                  wc_purpose purpose);
/// Checks the next block, whose bytes are not trusted. `out` points into them.
bool wc_block_take(weft_cluster *c, wc_reader *reader, wc_block *out);
bool wc_block_spawn(weft_cluster *c, const wc_block *block, bool copies);

/// One row's bytes in a column. They may be none.
typedef struct wc_value {
    char *data;
    size_t size;
} wc_value;

wc_value wc_column_value(const wc_column *column, uint32_t row);

/// Gets one record, and may change its bytes. A failure of the cluster ends the walk.
typedef void wc_record_fn(wc_reader record, void *user);

/// Gives `visit` all of the rank's agents as blocks, WC_TO_KEEP.
bool wc_agents_walk(weft_cluster *c, wc_record_fn *visit, void *user);

// cells.c

/// The values of a box of cells, with x fastest.
typedef struct wc_patch {
    wc_type type;
    weft_box box;
    char *values;
} wc_patch;

/// Checks that the next record is of a listed lattice, and within `domain`.
bool wc_patch_take(weft_cluster *c, wc_reader *reader, const weft_domain *domain, wc_patch *out);
/// Puts those cells of `part` that lie in `boxes[r]` in the outbox of each rank r but `skipped`.
void wc_patch_post(weft_cluster *c, const wc_patch *from, weft_box part, const weft_box *boxes,
                   uint32_t skipped);
/// Writes a patch into the rank's lattice, which must hold its cells.
void wc_patch_store(weft_cluster *c, const wc_patch *patch);
/// One of the rank's lattices, for reading.
bool wc_lattice_patch(weft_cluster *c, weft_component component, wc_patch *out);
/// The value of a cell that the patch has.
char *wc_patch_at(const weft_domain *domain, const wc_patch *patch, uint32_t x, uint32_t y,
                  uint32_t z);

/// Gives `visit` all of the rank's own cells as patches.
bool wc_cells_walk(weft_cluster *c, wc_record_fn *visit, void *user);
/// Gives the lattices the shape of the held box, and default values.
void wc_lattices_reset(weft_cluster *c);
/// Posts what the rank owned, when it had those boxes, to all that hold it now.
void wc_lattices_post(weft_cluster *c, weft_box owned, weft_box held);
void wc_halos_post(weft_cluster *c);

// hash.c

uint64_t wc_hash_domain(const weft_domain *domain);
/// Makes the block's values canonical, and stores a hash for each agent.
void wc_block_hash(const wc_block *block, uint64_t *out);
/// Appends a listed singleton's canonical value, and returns it. NULL on failure.
char *wc_singleton_put(weft_cluster *c, wc_bytes *out, const wc_type *type);
/// Collective. Fails unless all ranks have the same singletons and clock, whose hash it stores.
bool wc_hash_common(weft_cluster *c, uint64_t *out);

#endif
