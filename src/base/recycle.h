// Two caches of freed memory, which are why a world in a steady state allocates nothing.
// Neither is thread-safe.
//
//   bins    heads[size class] -> block -> block      a free block starts with the next one's
//   address
//
//   slabs   [ # # . # ] [ # # # # . . . . ]          # in use, . free
//   free    the address of each free block, as a stack
#ifndef WF_BASE_RECYCLE_H
#define WF_BASE_RECYCLE_H

#include "base/memory.h"

enum { WF_BIN_COUNT = 320 };

/// Blocks of any size, aligned to WF_LINE, kept by size class. Zeroed is empty.
typedef struct wf_bins {
    void *heads[WF_BIN_COUNT];
} wf_bins;

void *wf_bins_take(const weft_allocator *allocator, wf_bins *bins, uint64_t size);
/// NULL is ignored.
void wf_bins_give(wf_bins *bins, void *block, uint64_t size);
/// Frees the cached blocks.
void wf_bins_drain(const weft_allocator *allocator, wf_bins *bins);

typedef struct wf_slab {
    char *data;
    size_t size, align;
    size_t used;  // blocks in use, as of the last drain
    bool leaving; // its blocks are being packed into other slabs
} wf_slab;

/// Blocks of one size, cut from slabs. Blocks taken one after another lie end to end, so the
/// columns of successive chunks read as one long array. Set `size` and `align`; zero the rest.
typedef struct wf_slabs {
    size_t size, align;
    size_t total;    // blocks in all slabs
    size_t expected; // blocks that are about to be taken, if known; a new slab is made to hold them
                     // all
    WF_VEC(wf_slab) slabs;
    WF_VEC(char *) free; // has room for `total`; the next to be taken is last
} wf_slabs;

void *wf_slabs_take(const weft_allocator *allocator, wf_slabs *slabs);
/// NULL is ignored.
void wf_slabs_give(wf_slabs *slabs, void *block);
/// Frees the slabs that have no block in use, and all bookkeeping once none is left.
void wf_slabs_drain(const weft_allocator *allocator, wf_slabs *slabs);

/// Packing frees the slabs that a few blocks would keep. The fullest slabs stay, as many as the
/// blocks in use can fill, and what is left over gets a new slab of just its size:
///
///   [ a . b c ] [ . d . . ] [ . . . e . . f . ]   ->   [ a d b c ] [ e f ]
///
/// Between the beginning and the end, the owner passes every block in use to wf_slabs_pack, and
/// makes no other call. It cannot fail: without memory, the smallest other slab stays too.
void wf_slabs_pack_begin(const weft_allocator *allocator, wf_slabs *slabs);
/// Where the block is from here on. Its bytes go with it.
void *wf_slabs_pack(wf_slabs *slabs, void *block);
void wf_slabs_pack_end(const weft_allocator *allocator, wf_slabs *slabs);

#endif
